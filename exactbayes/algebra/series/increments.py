"""Factors that are themselves running totals: a cdf as a function of one of its parameters."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import sympy

from exactbayes.algebra.conditions import TRUE, Less
from exactbayes.algebra.elementary import Exp, Floor, base_and_exponent, power
from exactbayes.algebra.gammas import BetaOf, GammaOf
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import INFINITY, ONE, ZERO, Expr, Symbol, depends
from exactbayes.algebra.special import IncompleteBeta, LowerGamma, NormalCdf, UpperGamma
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.numerics.enclosure import Enclosure

if TYPE_CHECKING:
    from exactbayes.algebra.series.models import Scope


class Increments(NamedTuple):
    """From k to k + 1/steps, the function changes by sign * size(k), where size(k) > 0."""

    size: Expr
    steps: int
    sign: int
    limit: int | None
    """The function's value at infinity, if it is known and is approached monotonically."""


def is_chance(factor: Expr) -> bool:
    """Whether it lies from 0 to 1 by its kind."""
    return isinstance(factor, IncompleteBeta | LowerGamma | NormalCdf | UpperGamma)


@lru_cache(maxsize=256)
def increments(expr: Expr, k: Symbol) -> Increments | None:
    """The recurrences of the incomplete functions are DLMF 8.17.19 to 8.17.21, and 8.8.5."""
    if isinstance(expr, IncompleteBeta):
        a, b, x, y = expr.args
        slope_a, slope_b = _whole_slope(a, k), _whole_slope(b, k)
        if slope_a is None or slope_b is None or depends(x, k) or depends(y, k):
            return None
        front = power(x, a) * power(y, b) / BetaOf(a, b)
        if not slope_a:
            return _by_unit_steps(front / b, 1, slope_b, k, 1)
        if not slope_b:
            return _by_unit_steps(front / a, -1, slope_a, k, 0)
        return (
            _by_unit_steps(front / (a * y), -1, slope_a, k, None) if slope_a == -slope_b else None
        )
    if isinstance(expr, LowerGamma | UpperGamma) and not depends(expr.args[1], k):
        (a, x), is_upper = expr.args, isinstance(expr, UpperGamma)
        size = power(x, a) * Exp(-x) / GammaOf(a + 1)
        return _by_unit_steps(size, 1 if is_upper else -1, _whole_slope(a, k), k, int(is_upper))
    if isinstance(expr, Summation) and (expr.variable == k or not depends(expr.body, k)):
        if not depends(expr.lower, k):
            size = substitute(expr.body, {expr.variable: expr.upper + 1})
            return _by_unit_steps(size, 1, _whole_end_slope(expr.upper, k), k, None)
        if not depends(expr.upper, k):
            size = substitute(expr.body, {expr.variable: expr.lower})
            return _by_unit_steps(size, -1, _whole_end_slope(expr.lower, k), k, None)
    return None


@lru_cache(maxsize=256)
def far_equivalent(term: Expr, k: Symbol) -> Expr:
    """The term without the incomplete functions that tend to 0 or 1, but of the same size far out.

    One that tends to 0 is the sum of its increments, which fall at least geometrically.
    """
    factors = []
    for factor in sympy.Mul.make_args(term):
        base, exponent = base_and_exponent(factor)
        found = increments(base, k) if exponent.is_Rational else None
        fixed = [arg for arg in base.args if not depends(arg, k)]
        if (
            found is None
            or found.limit is None
            or any(decided(Less(ZERO, x)) is not TRUE for x in fixed)
        ):
            factors.append(factor)
        elif found.limit == 0:
            factors.append(power(found.size, exponent))
    return sympy.Mul(*factors)


def falling_ratio(chance: Expr) -> Expr:
    """Of one that tends to 0: no increment from here on is more than this times the one before."""
    if isinstance(chance, IncompleteBeta):
        a, b, x, _ = chance.args
        return x * (1 + b / (a + 1))
    a, x = chance.args
    return x / (a + 1)


def is_regular(expr: Expr, scope: Scope, first: int, last: int) -> bool:
    """Whether its increments hold from first to last."""
    values = (scope.value(x, k) for x in must_be_positive(expr) for k in (first, last))
    return all(Enclosure.of(value, 16).is_positive for value in values)


def must_be_positive(expr: Expr) -> tuple[Expr, ...]:
    """What the increments of this function need, throughout. Each is monotone in k."""
    if not isinstance(expr, Summation):
        return tuple(expr.args)
    gap = expr.upper - expr.lower  # One end is whole, and the other may not be.
    return (gap if gap.is_infinite or gap.has(INFINITY) else Floor(gap) + 2,)


def _whole_slope(parameter: Expr, k: Symbol) -> int | None:
    line = slope_and_offset(parameter, k)
    return int(line[0]) if line is not None and line[0].is_Integer else None


def _whole_end_slope(end: Expr, k: Symbol) -> int | None:
    line = slope_and_offset(end, k)
    return _whole_slope(end, k) if line is not None and line[1].is_Integer else None


def _by_unit_steps(
    size: Expr, sign: int, slope: int | None, k: Symbol, limit: int | None
) -> Increments | None:
    """For a function that changes by sign * size when a parameter with this slope gains 1."""
    if not slope:
        return None
    if slope > 0:
        return Increments(size, slope, sign, limit)
    return Increments(substitute(size, {k: k - ONE / slope}), -slope, -sign, None)
