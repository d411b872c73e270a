"""A kernel's value at each point of a grid.

A factor in one variable is evaluated once for each value on its axis; along the rows, by a
recurrence where the values are consecutive whole numbers. A power whose exponent is linear along a
row is a geometric sequence there. So most points cost two multiplications.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import sympy

from exactbayes.algebra.asymptotics import Approach, limit
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.elementary import Exp, power
from exactbayes.algebra.evaluation import NotExact
from exactbayes.algebra.index_loops import term_values
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.loop_cost import term_cost
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    Compiled,
    Expr,
    depends,
    free_symbols,
    rational,
)
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.errors import ModelError
from exactbayes.families.heights import has_numerical_total
from exactbayes.inference.lattice.points import GridEvaluation, Point, Points
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.progress import Work

_USUAL_BITS = 160
"""Up to here the cost hardly depends on the precision, so one table serves up to 40 digits."""
_GUARD_BITS = 24
_MOST_WORK = 8_000_000
_MOST_EXACT_BITS = 4_000_000
_SHORTEST_RECURRENCE = 32
_LIMIT_COST = 500
_NUDGE = sympy.Rational(1, 10**40)


@dataclass(frozen=True)
class Table:
    values: list[Real]
    """In the order of the points."""
    prec: int
    is_estimate: bool


class Weights:
    """Remembers its most precise table, and its exact one."""

    def __init__(self, kernel: Kernel, points: Points) -> None:
        """The kernel's conditions say from which side to approach an end of the support."""
        self.kernel, self.points = kernel, points
        self.formula = unblended(kernel.formula)
        self._enclosed: Table | None = None
        self._exact: Table | None = None
        self._too_few_exact_bits = 0
        self.is_costly = has_numerical_total(self.formula, *points.variables)

    def __reduce__(self) -> tuple[object, ...]:
        return Weights, (self.kernel, self.points)

    def enclosed(self, prec: int) -> Table:
        table = self._enclosed
        if table is None or table.prec < prec:
            prec = prec if self.is_costly else max(prec + 16, _USUAL_BITS)
            evaluation = GridEvaluation(self.points.variables, prec + _GUARD_BITS)
            values = list(self._values(evaluation))
            table = self._enclosed = Table(values, prec, evaluation.is_estimate)
        return table

    def exact(self, bits: int) -> Table:
        """Raises NotExact unless each is a rational of about so many bits at most."""
        bits = min(bits, _MOST_EXACT_BITS // len(self.points))
        if self._exact is None:
            if bits <= self._too_few_exact_bits:
                raise NotExact
            evaluation = GridEvaluation(self.points.variables, 0, bits)
            try:
                values = [evaluation.shortened(value) for value in self._values(evaluation)]
            except NotExact:
                self._too_few_exact_bits = bits
                raise
            self._exact = Table(values, 0, is_estimate=False)
        return self._exact

    def _values(self, evaluation: GridEvaluation) -> Iterator[Real]:
        points, x = self.points, self.points.variables[-1]
        across, along, geometric, ratio, mixed = self._factors()
        advice = "Use fewer points, or ask for fewer digits."
        scale = 1 + (evaluation.prec / 600) ** 1.5
        with Work("This grid", _MOST_WORK, advice) as work:
            work.spend(scale * len(points) * (1 + (mixed is not ONE) * term_cost(mixed, x)))
            work.spend(scale * len(points.positions()) * term_cost(along, x))
            work.spend(
                scale * len(points.rows) * sum(term_cost(across, y) for y in points.variables)
            )
            on_axis = self._along_axis(along, evaluation)
            first_at, ratio_at, mixed_at = (
                evaluation.function(expr, points.variables)
                for expr in (across * geometric, ratio, mixed)
            )
            gaps = (b - a for a, b in itertools.pairwise(points.axis))
            is_one_step_on = [False, *(gap == self._step for gap in gaps)]
            for start, positions in points.rows:
                row_ratio = _defined(ratio_at, start)
                running: Real = 0
                previous = -2
                for k in positions:
                    point = (*start, points.axis[k])
                    if k != previous + 1 or not is_one_step_on[k] or row_ratio is None:
                        first = _defined(first_at, point)
                        running, previous = (0, -2) if first is None else (first, k)
                    else:
                        running = running if ratio is ONE else running * row_ratio
                        running, previous = evaluation.shortened(running), k
                    own = on_axis[k]
                    rest = 1 if mixed is ONE else _defined(mixed_at, point)
                    if previous < 0 or own is None or rest is None:
                        yield self._at_singular(point, evaluation, work)
                    else:
                        yield running * own if mixed is ONE else running * own * rest

    @property
    def _step(self) -> Exact:
        axis = self.points.axis
        return axis[1] - axis[0] if len(axis) > 1 else 0

    def _factors(self) -> tuple[Expr, Expr, Expr, Expr, Expr]:
        """Constant on a row; in its variable alone; geometric on it, and the ratio; the rest."""
        x = self.points.variables[-1]
        across = along = geometric = ratio = mixed = ONE
        exponentials = ((Exp(ONE), term) for term in sympy.Add.make_args(self.kernel.logarithm))
        for base, exponent in (*self.kernel.powers, *exponentials):
            base = unblended(base)
            factor = power(base, exponent)
            if not depends(factor, x):
                across *= factor
            elif free_symbols(factor) == {x}:
                along *= factor
            elif not depends(base, x) and (line := slope_and_offset(exponent, x)):
                geometric *= factor
                ratio *= power(base, line[0] * rational(self._step))
            else:
                mixed *= factor
        return across, along, geometric, ratio, mixed

    def _along_axis(self, factor: Expr, evaluation: GridEvaluation) -> dict[int, Real | None]:
        x, axis = self.points.variables[-1], self.points.axis
        value_at, found = evaluation.function(factor, (x,)), dict[int, Real | None]()
        runs = itertools.groupby(enumerate(self.points.positions()), lambda p: axis[p[1]] - p[0])
        for _, numbered in runs:
            run = [k for _, k in numbered]
            first, last = axis[run[0]], axis[run[-1]]
            is_counted = isinstance(first, int) and first >= 0 and len(run) >= _SHORTEST_RECURRENCE
            if is_counted and evaluation.prec and depends(factor, x):
                span = Cell(int(first), int(last))
                values, own = term_values(factor, x, span, evaluation.prec, evaluation.exact_bits)
                evaluation.is_estimate |= own.is_estimate
                found.update(zip(run, map(_finite, values), strict=True))
            else:
                found.update((k, _defined(value_at, (axis[k],))) for k in run)
        return found

    def _at_singular(self, point: Point, evaluation: GridEvaluation, work: Work) -> Real:
        """Where a factor is undefined, as at a scale of 0, the weight is the density's limit."""
        values = self.points.values_at(point)
        for x, side in itertools.product(values, (1, -1)):
            beside = values | {x: values[x] + side * _NUDGE}
            if decided(substitute(self.kernel.condition, beside)) is not ONE:
                continue
            work.spend(_LIMIT_COST)
            others = {y: value for y, value in values.items() if y != x}
            found = limit(substitute(self.formula, others), Approach(x, values[x], side))
            if found is not None and found not in NOT_FINITE:
                return evaluation.value(found)
            fault = "infinite" if found is INFINITY else "undefined"
            break
        else:
            fault = "undefined"
        raise ModelError(
            f"The posterior density is {fault} at {self.points.described(point)}. "
            "Leave that point out of the grid."
        )


def _finite(value: Real) -> Real | None:
    return None if isinstance(value, Enclosure) and not value.is_finite else value


def _defined(function: Compiled, point: Point) -> Real | None:
    try:
        return _finite(function(point))
    except (ModelError, ZeroDivisionError):
        return None
