"""A density's heights as doubles, for pictures and random draws. They are never answers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import NOT_FINITE, Binder, Expr, Symbol, depends
from exactbayes.errors import ModelError
from exactbayes.families.choice import POSITION, Choice
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.numerics.accumulation import plain
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.values.value import Value

Knot = tuple[Exact, float]
"""A place, and the height there."""

_ENOUGH_BITS = 24
_PRECISIONS = (30, 128, 1024)


def roughly(value: Value, bits: int = _ENOUGH_BITS) -> float:
    """Quicker than float(value), which rounds correctly."""
    if value.formula in NOT_FINITE:
        return float(value)
    return float(Enclosure.of(value.enclosed(bits), bits + 32))


def near(value: Value, bits: int = 53) -> Exact:
    """A rational within about so many bits of a finite value; of an estimate, fewer."""
    number = value.enclosed(bits if value.is_proved else min(bits, 20))
    return number.midpoint().fractions()[0] if isinstance(number, Enclosure) else number


def log_size(number: Real) -> float:
    """Its logarithm, which a double can hold even where the number overflows; nan if unknown."""
    enclosed = Enclosure.of(number, 64)
    if not enclosed.is_finite:
        return math.nan
    return float(enclosed.log()) if enclosed.is_positive else -math.inf


def has_numerical_total(expr: Expr, *variables: Symbol) -> bool:
    """Whether each value costs an integral or an infinite sum."""
    return nesting(expr, *variables) > 0 or expr.has(Group)


def nesting(expr: Expr, *variables: Symbol) -> int:
    """How many integrals and infinite sums in these variables lie one inside another.

    A group's integral does not count, since it is tabulated.
    """
    if not depends(expr, *variables) or isinstance(expr, Group):
        return 0
    is_short = isinstance(expr, OverIndex) and expr.upper.is_Integer
    inside = max((nesting(arg, *variables) for arg in expr.args), default=0)
    return inside + (isinstance(expr, Binder) and not is_short)


class Heights:
    """A numeric distribution's density or mass; for an improper Density, its kernel."""

    def __init__(self, law: Distribution) -> None:
        x = law.dummy()
        if isinstance(law, Density) and law.is_proper is False:
            formula = law.span().contains(x) * law.unnormalised(x)
        else:
            formula = law.density_at(x)
        self.is_discrete = law.is_discrete
        self._logs: dict[Exact, float] = {}
        self.is_costly = has_numerical_total(formula, x)
        self._functions = [Evaluation(p).function(unblended(formula), (x,)) for p in _PRECISIONS]

    def log(self, x: Exact) -> float:
        """nan at a pole, and wherever else the formula is undefined."""
        if x not in self._logs:
            self._logs[x] = self._log(x)
        return self._logs[x]

    def _log(self, x: Exact) -> float:
        for function in self._functions:
            try:
                found = function((plain(x),))
            except (ModelError, ZeroDivisionError):
                return math.nan
            if not isinstance(found, Enclosure) or found.accuracy() >= _ENOUGH_BITS - 6:
                break
            if self.is_costly:
                break
        return log_size(found)

    def __call__(self, x: Exact) -> float:
        return math.exp(min(self.log(x), 700.0))

    def traced(
        self, places: Iterable[Exact], is_close: Callable[[float, float], bool], most: int
    ) -> list[Knot]:
        """Heights at the places and between them, until lines through them follow the density.

        `is_close(width, miss)` judges a line by how far it misses at its middle. Splitting stops
        at `most` knots.
        """
        knots = {x: self(x) for x in sorted(set(places))}
        cells = list(itertools.pairwise(knots))
        for left, right in cells:
            if len(knots) >= most:
                break
            middle = (left + right) // 2 if self.is_discrete else Fraction(left + right, 2)
            if middle == left:
                continue
            knots[middle], share = self(middle), float(Fraction(middle - left, right - left))
            miss = abs(knots[middle] - (1 - share) * knots[left] - share * knots[right])
            if not math.isnan(miss) and not is_close(float(right - left), miss):
                cells += [(left, middle), (middle, right)]
        return sorted(knot for knot in knots.items() if not math.isnan(knot[1]))


def listed_masses(law: Choice) -> list[float]:
    """The probability of each of its values."""
    weight_at = Evaluation(64).function(unblended(law.args[1]), (POSITION,))
    logs = [log_size(weight_at((k + 1,))) for k in range(law.count)]
    top = max(logs)
    total = math.fsum(math.exp(log - top) for log in logs)
    return [math.exp(log - top) / total for log in logs]
