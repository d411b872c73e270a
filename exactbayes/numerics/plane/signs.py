"""Signs that the ranges of the variables settle."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
    largest,
    product,
    rewritten,
    subformulas,
)
from exactbayes.numerics.plane.polynomials import (
    affine,
    as_squares,
    expanded,
    has_no_root,
    over_one_denominator,
    with_common_factor_out,
)

Span = tuple[Exact | None, Exact | None]
"""An open interval; None is an infinite end."""

_MOST_TERMS_TO_COMBINE = 4


class Box:
    """A product of open intervals, one for each variable."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = tuple(spans)
        self._signs: dict[tuple[Formula, bool], int] = {}

    def sign(self, formula: Formula, strict: bool = False) -> int:
        """1 if it is nowhere negative, -1 if nowhere positive, and 0 if neither is evident.

        A strict sign also promises that it is nowhere zero.
        """
        if (formula, strict) not in self._signs:
            self._signs[formula, strict] = self._find_sign(formula, strict)
        return self._signs[formula, strict]

    def settled(self, formula: Formula) -> Formula:
        """Without the conditions, absolute values and maxima that the ranges decide."""
        return rewritten(formula, self._settle)

    def _settle(self, part: Formula) -> Formula:
        if part.op is Op.STEP and (sign := self.sign(part.args[0], strict=True)):
            return ONE if sign > 0 else ZERO
        if part.op is Op.ABS and (sign := self.sign(part.args[0])):
            return part.args[0] * sign
        if part.op is Op.MAX and len(part.args) == 2:
            sign = self.sign(part.args[0] - part.args[1])
            return part.args[sign < 0] if sign else largest(*part.args)
        if part.op is Op.SUM and len(part.variables) > 1 and not self.sign(part):
            squares = as_squares(part, len(self.spans))
            return squares if squares and self.sign(squares) else part
        if part.op is Op.PRODUCT and any(base.op is Op.PRODUCT for base in part.args):
            return product(pair for factor in part.factors() for pair in self._opened(*factor))
        return part

    def _opened(self, base: Formula, power: Exact) -> list[tuple[Formula, Exact]]:
        """A root of a product of positive factors is the product of their roots."""
        if all(self.sign(inner) > 0 for inner, _ in base.factors()):
            return [(inner, own * power) for inner, own in base.factors()]
        return [(base, power)]

    def _find_sign(self, formula: Formula, strict: bool) -> int:
        if (slopes := affine(formula, len(self.spans))) is not None:
            if strict and not any(slopes):
                return 0
            leasts = {sign: self.least([sign * slope for slope in slopes]) for sign in (1, -1)}
            return next((s for s, least in leasts.items() if least is not None and least >= 0), 0)
        match formula.op:
            case Op.SUM:
                return self._sign_of_sum(formula, strict)
            case Op.PRODUCT:
                result = 1
                for base, power in formula.factors():
                    sign = self.sign(base, strict)
                    result *= sign if power % 2 == 1 else int(bool(sign) or not strict)
                return result
            case Op.EXP:
                return 1
            case Op.ABS:
                return abs(self.sign(formula.args[0], True)) if strict else 1
            case Op.LOG:
                return self.sign(over_one_denominator(formula.args[0] - 1), strict)
            case Op.STEP:
                return int(not strict)
            case Op.MAX:
                signs = [self.sign(arg, strict) for arg in formula.args]
                return max(signs)
            case Op.LOG_SUM:
                return int(any(arg == ZERO or self.sign(arg) > 0 for arg in formula.args))
            case Op.IF:
                then, otherwise = (self.sign(arg, strict) for arg in formula.args[1:])
                return then if then == otherwise else 0
        special = formula.special
        if special is None or formula.op is not Op.SPECIAL:
            return 0
        return int(
            special.is_positive
            or ((special.is_probability or formula.is_inner_integral) and not strict)
        )

    def least(self, slopes: Sequence[Exact]) -> Exact | None:
        """The infimum of an affine function; None if it has none."""
        least = slopes[-1]
        for slope, span in zip(slopes, self.spans, strict=False):
            if slope:
                if (end := span[slope < 0]) is None:
                    return None
                least += slope * end
        return least

    def _sign_of_sum(self, formula: Formula, strict: bool) -> int:
        terms = formula.terms()
        signs = {self.sign(term) * (1 if c > 0 else -1) for term, c in terms}
        if len(signs) == 1 and (sign := signs.pop()):
            return sign if not strict or any(self.sign(term, True) for term, _ in terms) else 0
        if len(formula.args) == 1 and formula.args[0].op is Op.MAX:
            scale = formula.numbers[0]
            shifted = (arg + Fraction(formula.offset) / scale for arg in formula.args[0].args)
            return self.sign(largest(*shifted), strict) * (1 if scale > 0 else -1)
        if len(terms) == 2 and formula.offset == -formula.numbers[0]:
            term, direction = formula.args[0], 1 if formula.offset > 0 else -1
            if term.op is Op.EXP:
                return -direction * self.sign(term.args[0], strict)
            if term.op is Op.STEP or (term.special is not None and term.special.is_probability):
                return 0 if strict else direction
        if [term.op for term, _ in terms] == [Op.EXP] * 2 and sum(formula.numbers) == 0:
            first, second = (term.args[0] * c for term, c in terms)
            return self.sign(first + second, strict)
        if (ends := normal_difference(formula)) is not None:
            return self.sign(ends[0] - ends[1], strict)
        if sign := self._sign_of_quadratic(formula):
            return sign
        if 1 < len(terms) <= _MOST_TERMS_TO_COMBINE:
            for rewrite in (over_one_denominator, with_common_factor_out):
                if (combined := rewrite(formula)) != formula:
                    return self.sign(combined, strict)
        return 0

    def _sign_of_quadratic(self, formula: Formula) -> int:
        """Of a quadratic in one variable that has no real root."""
        polynomial = expanded(formula, len(self.spans)) or {}
        by_degree = {sum(powers): c for powers, c in polynomial.items()}
        if len(formula.variables) != 1 or by_degree.keys() != {0, 1, 2}:
            return 0
        if not has_no_root(by_degree[2], by_degree[1], by_degree[0]):
            return 0
        return 1 if by_degree[0] > 0 else -1


def normal_difference(formula: Formula) -> tuple[Formula, Formula] | None:
    """(u, v), where the sum is a positive multiple of Phi(u) - Phi(v)."""
    tails = [term for term in formula.args if term.op is Op.SPECIAL and len(formula.args) == 2]
    if len(tails) != 2 or not all(term.special and term.special.is_normal_cdf for term in tails):
        return None
    (a, b), (u, v) = formula.numbers, (tail.args[0] for tail in tails)
    if a == -b and not formula.offset:
        return (u, v) if a > 0 else (v, u)
    if a == b == -formula.offset:  # Phi(v) - 1 is -Phi(-v).
        return (u, -v) if a > 0 else (-v, u)
    return None


def bounding_box(ranges: Sequence[tuple[Formula | None, Formula | None]]) -> Box:
    """Around a region whose ends may depend on the variables before their own."""
    spans: list[Span] = [(None, None)] * len(ranges)
    for k, ends in enumerate(ranges):
        lower, upper = (
            None if end is None else _bound(end, side, Box(spans))
            for end, side in zip(ends, (1, -1), strict=True)
        )
        spans[k] = lower, upper
    return Box(spans)


def _bound(formula: Formula, side: int, box: Box) -> Exact | None:
    """A number below it for side 1, and above it for side -1."""
    if (slopes := affine(formula * side, len(box.spans))) is not None:
        least = box.least(slopes)
        return None if least is None else side * least
    candidates = {arg.offset for part in subformulas(formula) for arg in part.args if arg.is_number}
    candidates |= {0, *(-number for number in candidates)}
    holding = [side * c for c in candidates if side * box.sign(formula - c) > 0]
    return side * max(holding) if holding else None
