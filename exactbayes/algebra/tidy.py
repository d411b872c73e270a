"""Simplification at a bounded cost, and the test that two expressions are the same."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice

import sympy

from exactbayes.algebra.conditions import Condition
from exactbayes.algebra.elementary import Exp, Log, base_and_exponent, power
from exactbayes.algebra.evaluation import exact_value
from exactbayes.algebra.gammas import GammaOf, GammaRatio, rising
from exactbayes.algebra.indexed import LargestOver, OverIndex, ProductOver, SmallestOver, Summation
from exactbayes.algebra.linear import linear_terms
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    exact,
    free_symbols,
    rational,
    symbol,
    walk,
)
from exactbayes.algebra.rational import factored, simplified, size
from exactbayes.algebra.substitution import rebuilt, rewritten, substitute

EXACT_BITS = 13_000
"""Fractions up to this size are written out: under the 4300 digits that Python will print."""
_LONGEST_SYMBOLIC_SHIFT = 8
_MOST_PARTS = 1000


@lru_cache(maxsize=8192)
def tidy(expr: Expr) -> Expr:
    """An equal expression that is no harder to read: like powers merged, Gammas cancelled."""
    if not expr.args or isinstance(expr, Binder) or _is_past_reading(expr):
        return expr
    expr = rebuilt(expr, [tidy(arg) for arg in expr.args])
    if expr.is_Mul or isinstance(expr, GammaRatio):
        expr = _merged_powers(_cancelled_gammas(expr))
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
        return expr
    candidate = simplified(expr)
    if candidate.is_Mul:
        candidate = _merged_powers(candidate)
    allowance = 2 if _storeys(expr) > 3 else 1  # A tower of fractions reads worse than its size.
    excess = size(candidate) - allowance * size(expr)
    is_better = excess < 0 or (excess < 3 and _minus_signs(candidate) < _minus_signs(expr))
    return candidate if is_better else expr


def _is_past_reading(expr: Expr) -> bool:
    return next(islice(walk(expr), _MOST_PARTS, None), None) is not None


def _minus_signs(expr: Expr) -> int:
    """In front of its terms, and in its factors that would read better the other way round."""
    if expr.is_Add:
        return sum(1 for term in expr.args if term.as_coeff_Mul()[0] < 0 and _storeys(term))
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(expr))
    reversed_sums = (k for base, k in powers if base.is_Add and factored(base) != (1, ((base, 1),)))
    return bool(expr.as_coeff_Mul()[0] < 0) + sum(2 if k.is_negative else 1 for k in reversed_sums)


def _storeys(expr: Expr) -> int:
    """The height of its tower of fractions. Division by a sum counts double."""
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
        return 0
    own = 1 + expr.base.is_Add if expr.is_Pow and expr.exp < 0 else 0
    return int(max(map(_storeys, expr.args)) + own)


def _merged_powers(product: Expr) -> Expr:
    groups: dict[Expr, list[Expr]] = {}
    logarithms = []
    for factor in sympy.Mul.make_args(product):
        if isinstance(factor, Exp):
            logarithms.append(factor.args[0])
        else:
            base, exponent = base_and_exponent(factor)
            groups.setdefault(base, []).append(exponent)
    if len(groups) + min(1, len(logarithms)) == len(sympy.Mul.make_args(product)):
        return product
    powers = (power(base, tidy(sympy.Add(*exponents))) for base, exponents in groups.items())
    return sympy.Mul(Exp(tidy(sympy.Add(*logarithms))), *powers)


def _cancelled_gammas(product: Expr, always: bool = False) -> Expr:
    """Gamma(x + k)/Gamma(x) as a rising product, where that leaves fewer functions."""
    others: list[Expr] = []
    groups: list[tuple[set[Expr], list[Expr]]] = []
    for factor in sympy.Mul.make_args(product):
        base, exponent = base_and_exponent(factor)
        if not (isinstance(base, GammaRatio) and exponent.is_Integer):
            others.append(factor)
            continue
        # Only functions whose arguments differ by a constant can cancel.
        stems = {x.as_coeff_Add()[1] for x, _ in base.gammas(*base.args)} - {ZERO} or {ZERO}
        related = [group for group in groups if group[0] & stems]
        groups = [group for group in groups if not group[0] & stems]
        members = [member for group in related for member in group[1]]
        groups.append((stems.union(*(group[0] for group in related)), [*members, factor]))
    if not groups:
        return product
    return sympy.Mul(*others, *(_cancelled_group(members, always) for _, members in groups))


def _cancelled_group(factors: list[Expr], always: bool) -> Expr:
    others: list[Expr] = []
    gammas: dict[Expr, Expr] = {}
    for base, exponent in map(base_and_exponent, factors):
        for x, sign in base.gammas(*base.args):
            gammas[x] = gammas.get(x, ZERO) + sign * exponent
    anchors: dict[Expr, Expr] = {}
    for x in sorted(gammas, key=lambda x: x.as_coeff_Add()[0]):
        for anchor in anchors:
            ratio = _gamma_ratio(x, anchor)
            if ratio is not None:
                anchors[anchor] += gammas[x]
                others.append(power(ratio, gammas[x]))
                break
        else:
            anchors[x] = gammas[x]
    left = [power(GammaOf(x), exponent) for x, exponent in anchors.items()]
    if always or sum(factor.has(GammaOf) for factor in left) < len(factors):
        return sympy.Mul(*others, *left)
    return sympy.Mul(*factors)


def _gamma_ratio(x: Expr, anchor: Expr) -> Expr | None:
    shift = x - anchor
    if not shift.is_Integer or shift < 0:
        return None
    if anchor.is_Rational:
        value = rising(exact(anchor), int(shift), 256) if anchor > 0 else None
        return None if value is None else rational(value)
    if shift > _LONGEST_SYMBOLIC_SHIFT:
        return None
    return sympy.Mul(*(anchor + k for k in range(shift)))


def with_exact_parts(expr: Expr, bits: int = EXACT_BITS) -> Expr:
    """Each part that is a rational of modest size, replaced by that rational."""
    if not expr.args:
        return expr
    value = None if free_symbols(expr) else exact_value(expr, bits)
    if value is not None:
        return rational(value)
    if isinstance(expr, Binder):
        return expr
    return rebuilt(expr, [with_exact_parts(arg, bits) for arg in expr.args])


def sum_over(body: Expr, index: Symbol, lower: Expr, upper: Expr) -> Expr:
    """The finite sum, multiplied out, with whatever is free of the index outside."""
    terms = linear_terms(body, index).items()
    return sympy.Add(*(c * Summation(statistic, index, lower, upper) for statistic, c in terms))


def _extreme_over(kind: type, body: Expr, limits: tuple[Symbol, Expr, Expr]) -> Expr:
    """The largest of 2*y[i] + c as 2*max(y) + c."""
    terms = linear_terms(body, limits[0])
    offset = terms.pop(ONE, ZERO)
    if len(terms) != 1 or not all(slope.is_Rational for slope in terms.values()):
        return kind(body, *limits)
    ((statistic, slope),) = terms.items()
    is_largest = (kind is LargestOver) == bool(slope > 0)
    return slope * (LargestOver if is_largest else SmallestOver)(statistic, *limits) + offset


def with_sums_split(expr: Expr) -> Expr:
    """Finite sums multiplied out and on one index, so that equal sums look alike."""
    standard = symbol("i")

    def split(part: Expr) -> Expr:
        if isinstance(part, Log) and isinstance(part.args[0], ProductOver):
            return split(Summation(Log(part.args[0].body), *part.args[0].args[1:]))
        if not isinstance(part, OverIndex) or part.upper.is_infinite or part.lower.is_infinite:
            return part
        body, index, lower, upper = part.args
        if standard not in free_symbols(body):
            body, index = substitute(body, {index: standard}), standard
        if isinstance(part, LargestOver | SmallestOver):
            return _extreme_over(type(part), body, (index, lower, upper))
        build = sum_over if isinstance(part, Summation) else type(part)
        return build(body, index, lower, upper)

    return rewritten(expr, split)


@lru_cache(maxsize=4096)
def canonical(expr: Expr) -> Expr:
    """A form in which equal expressions tend to be identical, however unreadable."""

    def normalised(part: Expr) -> Expr:
        if isinstance(part, Condition):
            return part
        if part.is_Mul or isinstance(part, GammaRatio):
            part = _merged_powers(_cancelled_gammas(part, always=True))
        return simplified(part)

    if any(isinstance(part, OverIndex) for part in walk(expr)):
        expr = with_sums_split(expr)
    return rewritten(expr, normalised)


def is_same(a: Expr, b: Expr) -> bool:
    """True if they are shown to be equal. False says nothing."""
    if a == b:
        return True
    if a.is_Number and b.is_Number:
        return False
    if simplified(a - b) is ZERO or canonical(a - b) is ZERO:
        return True
    return b is not ZERO and not b.is_Add and canonical(a / b) is ONE
