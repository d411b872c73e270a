"""The points of a grid, in rows, and which of them satisfy a condition."""

from __future__ import annotations

import itertools
import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from exactbayes.algebra.conditions import AtMost, Less, conjuncts
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import Compiled, Expr, Symbol, depends, free_symbols, rational
from exactbayes.algebra.substitution import substitute
from exactbayes.display.text import to_text
from exactbayes.errors import LimitError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.values.value import Value

MOST_POINTS = 1_000_000
_DECIDING_BITS = 128

Point = tuple[Exact, ...]
Row = tuple[Point, Sequence[int]]
"""The values of all variables but the last, and rising positions on the last one's axis."""


class GridEvaluation(Evaluation):
    """Evaluates a part that lacks some of the grid's variables once for each value of its own."""

    def __init__(self, variables: tuple[Symbol, ...], prec: int, exact_bits: int | None = None):
        super().__init__(prec, exact_bits)
        self._variables = variables

    def function(self, expr: Expr, variables: tuple[Symbol, ...]) -> Compiled:
        compiled, own = super().function(expr, variables), self._variables
        is_at_top = variables[: len(own)] == own and len(set(variables)) == len(variables)
        if not (expr.args and is_at_top and set() < free_symbols(expr) < set(own)):
            return compiled
        key_of = operator.itemgetter(*(own.index(x) for x in free_symbols(expr)))
        found: dict[object, Real] = {}

        def remembered(point: tuple[Real, ...]) -> Real:
            key = key_of(point)
            value = found.get(key)
            if value is None:
                value = found[key] = compiled(point)
            return value

        return remembered


@dataclass(frozen=True)
class Points:
    """Some of the points of a product of axes. The longest is last, and runs along the rows."""

    variables: tuple[Symbol, ...]
    axis: tuple[Exact, ...]
    """The last variable's values, rising."""
    rows: tuple[Row, ...]

    @staticmethod
    def product(axes: Mapping[Symbol, tuple[Exact, ...]]) -> Points:
        *outer, inner = sorted(axes, key=lambda x: len(axes[x]))
        _require_few(math.prod(len(axes[x]) for x in outer))
        starts = itertools.product(*(axes[x] for x in outer))
        whole = range(len(axes[inner]))
        return Points((*outer, inner), axes[inner], tuple((start, whole) for start in starts))

    def __len__(self) -> int:
        return sum(len(positions) for _, positions in self.rows)

    def __iter__(self) -> Iterator[Point]:
        _require_few(len(self))
        return ((*start, self.axis[k]) for start, positions in self.rows for k in positions)

    def values_at(self, point: Point) -> dict[Symbol, Expr]:
        return dict(zip(self.variables, map(rational, point), strict=True))

    def described(self, point: Point) -> str:
        values = self.values_at(point).items()
        return ", ".join(f"{x.name} = {to_text(value)}" for x, value in values)

    def evaluator(self, expr: Expr) -> Compiled:
        """Exact where that is cheap."""
        return GridEvaluation(self.variables, _DECIDING_BITS).function(expr, self.variables)

    def test(self, condition: Expr) -> Callable[[Point], bool]:
        holds = self.evaluator(condition)

        def decided(point: Point) -> bool:
            verdict = holds(point)
            if isinstance(verdict, Enclosure):
                return bool(Value.of(substitute(condition, self.values_at(point))))
            return bool(verdict)

        return decided

    def where(self, condition: Expr) -> Points:
        """Bounds are found by bisection, and come first; the rest is tested point by point."""
        points, left = self, []
        for part in conjuncts(condition):
            if not depends(part, self.variables[-1]):
                holds, any_last = self.test(part), self.axis[0]
                points = points._with([row for row in points.rows if holds((*row[0], any_last))])
            elif (bounded := points._bounded(part)) is not None:
                points = bounded
            else:
                left.append(part)
        for part in left:
            points = points._tested(part)
        return points

    def _with(self, rows: Sequence[Row]) -> Points:
        return replace(self, rows=tuple(row for row in rows if row[1]))

    def _bounded(self, condition: Expr) -> Points | None:
        """For an inequality that is linear along the rows, with rational coefficients."""
        is_inequality = isinstance(condition, Less | AtMost)
        line = slope_and_offset(condition.gap, self.variables[-1]) if is_inequality else None
        if line is None:
            return None
        slope_at, offset_at = map(self.evaluator, line)
        is_strict, rows = isinstance(condition, Less), list[Row]()
        for start, positions in self.rows:
            slope, offset = slope_at(start), offset_at(start)
            if isinstance(slope, Enclosure) or isinstance(offset, Enclosure):
                return None
            if not slope:
                rows.append((start, positions if offset > 0 or not (offset or is_strict) else ()))
                continue
            search = bisect_right if is_strict == (slope > 0) else bisect_left
            root: Exact = Fraction(-offset) / slope
            cut = search(positions, root, key=lambda k: Fraction(self.axis[k]))
            rows.append((start, positions[cut:] if slope > 0 else positions[:cut]))
        return self._with(rows)

    def _tested(self, condition: Expr) -> Points:
        holds, axis = self.test(condition), self.axis
        if free_symbols(condition) == {self.variables[-1]} and self.rows:
            any_start = self.rows[0][0]
            failing = {k for k in self.positions() if not holds((*any_start, axis[k]))}
            if not failing:
                return self
            return self._with([(s, [k for k in row if k not in failing]) for s, row in self.rows])
        _require_few(len(self))
        return self._with([(s, [k for k in row if holds((*s, axis[k]))]) for s, row in self.rows])

    def positions(self) -> list[int]:
        """Those on the last axis that some row has."""
        _require_few(len(self))
        return sorted(set().union(*(positions for _, positions in self.rows)))


def _require_few(count: int) -> None:
    if count > MOST_POINTS:
        raise LimitError(
            f"A grid is limited to {MOST_POINTS:,} points, and this one has {count:,} or more. "
            "Use shorter axes, or bound them with where=."
        )
