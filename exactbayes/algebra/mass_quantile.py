"""A quantile of a count whose every mass is a sum of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from exactbayes.algebra.conditions import AtMost
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.loop_cost import holds_inner_sum
from exactbayes.algebra.node import (
    Compiled,
    Expr,
    Symbol,
    depends,
    exact,
    free_symbols,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.root import FirstWhole
from exactbayes.algebra.series.models import MOST_SUMMANDS
from exactbayes.numerics.adaptive_sum import own_budget
from exactbayes.numerics.enclosure import Enclosure, Exact, Real

_PREC = 32
_SHORTEST_STRIDE = 4
_LONGEST_WAIT = 2
_NONE = Enclosure.of(0, _PREC)

_Mass = Callable[[int], Enclosure]


def quantile_by_masses(mass: Expr, k: Symbol, lower: Expr, upper: Expr, level: Expr) -> Expr | None:
    """For masses that add up to 1 from lower to upper. None unless each is a long sum."""
    is_numeric = level.is_Rational and lower.is_Integer and (upper.is_Integer or upper.is_infinite)
    if not is_numeric or free_symbols(mass) != {k} or mass.has(Integral, Group):
        return None
    if not any(_is_long_sum(part, k) for part in walk(mass)):
        return None
    x = fresh_symbol("x", mass, k)
    return _ByMasses(AtMost(level, Summation.unfolded(mass, k, lower, x)), x, lower, upper)


def _is_long_sum(part: Expr, k: Symbol) -> bool:
    """With k in its terms, and too many of those for a model of it over a range of k."""
    if not (isinstance(part, Summation) and holds_inner_sum(part, k) and depends(part.body, k)):
        return False
    width = part.upper - part.lower
    return bool(not width.is_Integer or width >= MOST_SUMMANDS)


class _ByMasses(FirstWhole):
    """Only a tie, or a level too near 1, needs the cdf from the lower end on."""

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        by_cdf, rough = super().compile(evaluation, variables), Evaluation(_PREC)
        level, cdf = self.body.args
        function = rough.function(cdf.body, (cdf.variable,))
        mass = cache(lambda k: Enclosure.of(function((k,)), 2 * _PREC))
        last = None if self.upper.is_infinite else int(self.upper)

        def found(point: tuple[Real, ...]) -> Real:
            with own_budget("This quantile"):
                place = _from_the_bulk(mass, int(self.lower), last, exact(level))
            if place is None:
                return by_cdf(point)
            if rough.is_estimate:
                evaluation.require_enclosures()
                evaluation.is_estimate = True
            return place

        return found


def _from_the_bulk(mass: _Mass, first: int, last: int | None, level: Exact) -> int | None:
    """A window grows from a peak. The mass to its left is at most what it leaves of 1.

    So the work goes with the distribution's width, and not with its distance from `first`.
    """
    left = right = _near_a_peak(mass, first, last)
    inside, wait = mass(left), 0
    while inside.is_finite:
        unseen = (1 - inside).maximum(0)
        before = _NONE if left == first else unseen if right == last else unseen.hull(0)
        is_passed = before.is_below(level) and (before + inside).is_above(level)
        if is_passed and (place := _crossing(mass, left, before, level)) is not None:
            return place
        is_spent = not unseen.is_positive
        if left == first and (right == last or is_spent or is_passed):
            break
        # A heavy tail on the right may not hold up the left side, which comes to an end.
        is_leftward = right == last or is_spent or wait == _LONGEST_WAIT
        if left > first and (is_leftward or not mass(left).is_below(mass(right))):
            left, wait = left - 1, 0
            inside += mass(left)
        else:
            right, wait = right + 1, wait + 1
            inside += mass(right)
    return None


def _crossing(mass: _Mass, k: int, before: Enclosure, level: Exact) -> int | None:
    """Where a cdf that starts below the level is proved to pass it, if in a single step."""
    cdf = mass(k) + before
    while cdf.is_below(level):
        k += 1
        cdf += mass(k)
    return k if cdf.is_above(level) else None


def _near_a_peak(mass: _Mass, first: int, last: int | None) -> int:
    """By strides that double while the mass rises, and then halve. It affects only the time."""

    def is_higher(j: int) -> bool:
        return first <= j and (last is None or j <= last) and mass(j).is_above(mass(k))

    k, stride = first, _SHORTEST_STRIDE
    while is_higher(k + stride):
        k, stride = k + stride, 2 * stride
    while (stride := stride // 2) >= _SHORTEST_STRIDE:
        k = next(filter(is_higher, (k + stride, k - stride)), k)
    return k
