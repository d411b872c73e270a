"""Whether a sum converges absolutely, from a simpler term that has the same size far out."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.asymptotics import Approach, Undecided, behaviour, integrability
from exactbayes.algebra.conditions import TRUE, AllOf, Comparison, If, Less
from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.elementary import Absolute, Exp, Log, base_and_exponent, power
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    INFINITY,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Symbol,
    free_symbols,
)
from exactbayes.algebra.series.factors import Factors, pieces, read_factors
from exactbayes.algebra.series.increments import far_equivalent
from exactbayes.algebra.series.majorant import majorant
from exactbayes.algebra.series.periods import strands
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import decided, rewritten, substitute
from exactbayes.algebra.tidy import canonical, sum_over, with_exact_parts

_ENDS = Convergence(True, "is zero from some point on")


@lru_cache(maxsize=256)
def series_convergence(total: Summation) -> Convergence:
    """The verdict on a sum's infinite ends and its poles. A free factor is taken not to be zero.

    >>> from exactbayes.algebra.gammas import BetaOf
    >>> from exactbayes.algebra.node import symbol
    >>> n = symbol("N")
    >>> series_convergence(Summation(BetaOf(2, n), n, 1, INFINITY)).reason
    'falls like N^-2'
    """
    verdict = tail_convergence(total)
    if verdict.is_finite is not None and (pole := _pole(total)) is not None:
        is_same_way = verdict.is_finite or verdict.limit is pole.limit
        return pole if is_same_way else replace(pole, limit=UNDEFINED)
    return verdict


def tail_convergence(total: Summation) -> Convergence:
    """The verdict on its infinite ends alone."""
    verdict = plain_convergence(total)
    if verdict.is_finite is None and total.upper is INFINITY and not total.lower.is_infinite:
        smooth = strands(total.body, total.variable)
        if all(strand is ZERO or majorant(strand, total.variable) for strand in smooth):
            return Convergence(True, "is at most a term whose sum is finite")
        from exactbayes.algebra.plane import double_sum_convergence

        if (by_pairs := double_sum_convergence(total)) and by_pairs.is_finite is not None:
            return by_pairs
    return verdict


def _pole(total: Summation) -> Convergence | None:
    """A term that is infinite, where a line in its denominator is 0, as that of 1/k^2 is at 0."""
    k = total.variable
    for factor in sympy.Mul.make_args(total.body):
        base, exponent = base_and_exponent(factor)
        line = slope_and_offset(base, k) if exponent.is_Rational and exponent < 0 else None
        if not (line and line[0] and line[0].is_Rational):
            continue
        root = -line[1] / line[0]
        if Span(total.lower, total.upper, is_discrete=True).contains(root) is TRUE:
            sign = Assumptions().sign(substitute(total.body / factor, {k: root}))
            is_one_sided = exponent.is_even or (root == total.lower and line[0] > 0)
            if sign:
                limit = sign * INFINITY if is_one_sided else UNDEFINED
                return Convergence(False, f"is infinite at {k.name} = {root}", limit)
    return None


def plain_convergence(total: Summation) -> Convergence:
    """From the term's own asymptotics."""
    body, index = total.body, total.variable
    ends = [end for end in (total.upper, total.lower) if end.is_infinite]
    smooth = [strand for strand in strands(body, index) if strand is not ZERO]
    verdicts = [_at_end(strand, index, end) for end in ends for strand in smooth]
    return _together(verdicts) if verdicts else Convergence(True, "has finitely many terms")


def _together(verdicts: list[Convergence]) -> Convergence:
    """For parts that cannot cancel: the sum is finite if and only if each is."""
    divergent = [verdict for verdict in verdicts if verdict.is_finite is False]
    doubtful = [verdict for verdict in verdicts if verdict.is_finite is None]
    if divergent:
        limits = {verdict.limit for verdict in divergent}
        if doubtful and not any(verdict.condition is not None for verdict in doubtful):
            return doubtful[0]
        return Convergence(
            False, divergent[0].reason, limits.pop() if len(limits) == 1 else UNDEFINED
        )
    if doubtful:
        conditions = [verdict.condition for verdict in doubtful]
        condition = None if None in conditions else AllOf(*conditions)
        return Convergence(None, doubtful[0].reason, condition=condition)
    return verdicts[0]


def _at_end(body: Expr, index: Symbol, end: Expr) -> Convergence:
    verdicts = [_of_term(c * term, index, end) for c, term in pieces(body, index)]
    unsettled = [verdict for verdict in verdicts if not verdict.is_finite]
    if len(unsettled) <= 1 and (unsettled or len(verdicts) == 1):
        return (unsettled or verdicts)[0]
    whole = integrability(body, Approach(index, end))  # The pieces may cancel.
    return verdicts[0] if whole.is_finite is None and not unsettled else whole


def _of_term(term: Expr, index: Symbol, end: Expr) -> Convergence:
    outward = index if end is INFINITY else -index
    factors = read_factors(far_equivalent(substitute(term, {index: outward}), index), index, True)
    if any(slope.could_extract_minus_sign() for slope, _ in factors.gammas):
        return _ENDS if _ends(factors) else Convergence(None, "meets the poles of a Gamma function")
    try:
        size, ratio = _equivalent(factors)
    except Undecided as doubt:
        return Convergence(None, str(doubt))
    scale = sympy.Mul(*(c for c in factors.constants if not _is_positive(c)))
    if scale is ZERO:
        return _ENDS
    verdict = integrability(substitute(size, {index: outward}), Approach(index, end))
    if verdict.condition is not None:
        return replace(verdict, condition=rewritten(verdict.condition, _without_logarithm))
    if verdict.is_finite is not False:
        return verdict
    if decided(Less(ratio, ZERO)) is TRUE:
        return Convergence(False, f"changes sign and {verdict.reason}")
    limit = If(decided(Less(scale, ZERO)), -verdict.limit, verdict.limit)
    return Convergence(False, verdict.reason, limit)


def _without_logarithm(part: Expr) -> Expr:
    """log z < 0 reads better as z < 1."""
    if isinstance(part, Comparison) and isinstance(part.args[0], Log) and part.args[1] is ZERO:
        return type(part)(part.args[0].args[0], ONE)
    return part


def _ends(factors: Factors) -> bool:
    """Only the reciprocal of a Gamma function falls, and one does so through whole numbers."""
    falling = [
        (slope, offset, times)
        for (slope, offset), times in factors.gammas.items()
        if slope.could_extract_minus_sign()
    ]
    return all(times.is_negative for _, _, times in falling) and any(
        slope.is_Integer and offset.is_Integer for slope, offset, _ in falling
    )


def _is_positive(constant: Expr) -> bool:
    """By its form, for parameters within the domains that a density gives them."""
    base, exponent = base_and_exponent(constant)
    if not free_symbols(constant):
        return bool(isinstance(base, Exp) or (base.is_Rational and base > 0))
    return isinstance(base, Exp | GammaRatio | ProductOver) or not exponent.is_Integer


def _equivalent(factors: Factors) -> tuple[Expr, Expr]:
    """A term without Gamma functions that is asymptotic to a constant times this one, and its z.

    Where z is negative, the term has |z| in its place.
    """
    k = factors.index
    *rates, weight = _rates(factors)
    factorial, ratio, exponent = (
        with_exact_parts(canonical(r) if free_symbols(r) else r) for r in rates
    )
    steep = Exp(factorial * (k * Log(k) - k) + k * Log(Absolute(ratio)))
    return steep * power(k, exponent) * weight, ratio


def _rates(factors: Factors) -> tuple[Expr, Expr, Expr, Expr]:
    """`far_rates` with the products over symbolic data taken in, and the rest of the weight."""
    factorial, ratio, exponent = factors.far_rates
    ratio *= Exp(factors.rate)
    rest = []
    for factor in sympy.Mul.make_args(factors.weight):
        loop, times = base_and_exponent(factor)
        if not isinstance(loop, ProductOver) or free_symbols(loop) <= {factors.index}:
            rest.append(factor)
            continue
        inner = read_factors(loop.body, factors.index, True)
        if any(slope.could_extract_minus_sign() for slope, _ in inner.gammas):
            raise Undecided("meets the poles of a Gamma function")
        each_factorial, each_ratio, each_exponent, weight = _rates(inner)
        if weight is not ONE:
            leading = behaviour(weight, Approach(factors.index, INFINITY))
            if leading.exponential or leading.log_power is not ZERO:
                raise Undecided("holds a product whose growth is out of reach")
            each_exponent += leading.power
        limits = loop.args[1:]
        factorial += times * sum_over(each_factorial, *limits)
        ratio *= power(ProductOver(each_ratio, *limits), times)
        exponent += times * sum_over(each_exponent, *limits)
    return factorial, ratio, exponent, sympy.Mul(*rest)
