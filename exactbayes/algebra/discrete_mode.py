"""The whole number at which an expression is greatest."""

from __future__ import annotations

import math

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AtMost
from exactbayes.algebra.elementary import Largest, power
from exactbayes.algebra.evaluation import Evaluation, NotExact, exact_value
from exactbayes.algebra.gammas import Choose, Factorial, GammaOf
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import (
    INFINITY,
    ZERO,
    Binder,
    Compiled,
    Expr,
    Symbol,
    depends,
    rational,
    walk,
)
from exactbayes.algebra.series.factors import pieces, read_factors
from exactbayes.algebra.series.summation import End, Point, TermsAt, outward, outward_ranges
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import is_same
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.numerics.best_whole import Branch, contenders
from exactbayes.numerics.enclosure import Enclosure, Real

_LEAST_PREC = 128
_TIE_BITS = 200_000
_MOST_TIED = 2_000


class BestWhole(Binder):
    """The least integer from lower to upper at which the body is greatest. Ends may be infinite.

    >>> from exactbayes.algebra.node import symbol
    >>> k = symbol("k")
    >>> exact_value(BestWhole(power(rational(5), k) / Factorial(k), k, 0, INFINITY), 1000)
    4
    """

    label = "argmax"
    headroom = 1_000

    @classmethod
    def fold(cls, body: Expr, k: Symbol, lower: Expr, upper: Expr) -> Expr | None:
        is_level = not depends(body, k) and lower is not -INFINITY
        return lower if lower == upper or is_level else None

    @classmethod
    def in_sympy(cls, body: Expr, k: Symbol, lower: Expr, upper: Expr) -> Expr:
        return sympy.Function("argmax", integer=True)(sympy.Lambda(k, body), lower, upper)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        rough = evaluation if evaluation.prec else Evaluation(_LEAST_PREC)
        ends = [
            None if end.is_infinite else evaluation.function(end, variables)
            for end in (self.lower, self.upper)
        ]

        def best(point: Point) -> Real:
            lower, upper = (end and end(point) for end in ends)
            if isinstance(lower, Enclosure) or isinstance(upper, Enclosure):
                return Enclosure.between(lower, upper, evaluation.prec)
            terms = TermsAt(self, rough, variables, point)
            first = None if lower is None else math.ceil(lower)
            last = None if upper is None else math.floor(upper)
            body = terms.closed(self.body) if _is_by_totals(self) else None
            if body is not None and first is not None and _never_rises(body, self.variable, first):
                return first
            if body is not None and last is None:
                from exactbayes.algebra.plane.profiles import estimated_best_whole

                evaluation.require_enclosures()
                evaluation.is_estimate = True
                return estimated_best_whole(body, self.variable, first, last)
            places = _contenders(terms, first, last)
            if len(places) > 1 and (winner := _among_ties(terms, places)) is not None:
                places = [winner]
            if len(places) > 1:
                return Enclosure.between(places[0], places[-1], evaluation.require_enclosures())
            if rough.is_estimate and not evaluation.prec:
                raise NotExact
            return places[0]

        return best

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return ZERO  # Away from its jumps.


def _never_rises(body: Expr, k: Symbol, first: int) -> bool:
    """As a multiple of a sum from k on does not, if no term is negative."""
    inner = sympy.Mul(*(factor for factor in sympy.Mul.make_args(body) if depends(factor, k)))
    if not isinstance(inner, Summation) or inner.variable == k:
        return False
    starts = inner.lower.args if isinstance(inner.lower, Largest) else (inner.lower,)
    fixed = [inner.body, inner.upper, *(x - k for x in starts if depends(x, k))]
    if any(depends(part, k) for part in fixed):
        return False
    known = Assumptions([AtMost(first, k)])
    return known.inside(inner).is_nonnegative(inner.body) and known.is_nonnegative(body / inner)


def _is_by_totals(node: Binder) -> bool:
    """Whether each value takes an integral or an infinite sum."""
    inner = (p for p in walk(node.body) if isinstance(p, Binder) and depends(p, node.variable))
    return any(isinstance(part, Integral) or part.upper is INFINITY for part in inner)


def _contenders(terms: TermsAt, first: End, last: End) -> list[int]:
    body, k = terms.node.body, terms.node.variable
    prec = max(_LEAST_PREC, terms.evaluation.prec)
    branches = []
    for sign, cell in outward_ranges(first, last):
        split = pieces(outward(body, k, sign), k)
        parts = [(terms.constant(c), terms.term(piece, cell, prec)) for c, piece in split]
        if len(parts) == 1 and Enclosure.of(parts[0][0], 16).is_positive:
            parts = [(1, parts[0][1])]
        if len(parts) == 1 and parts[0][1].is_level and first is not None:
            return [first]
        if cell.last is None and not all(term.bounds.falls_faster_than(0) for _, term in parts):
            raise UnsupportedError(
                f"The greatest value over {k.name} is out of reach: "
                f"the term could not be shown to die away as {k.name} grows in size."
            )
        branches.append(Branch(sign, cell, parts))
    if not branches:
        raise ModelError(f"There is no whole number for {k.name} to take.")
    return terms.finished(contenders(branches, prec))


def _among_ties(terms: TermsAt, places: list[int]) -> int | None:
    """The least of the greatest, from exact ratios; None where those cannot be had."""
    body, k = terms.closed(terms.node.body), terms.node.variable
    if body is None or len(places) > _MOST_TIED:
        return None
    best = places[0]
    if not Enclosure.of(terms.constant(substitute(body, {k: rational(best)})), 16).is_positive:
        return None
    for place in places[1:]:
        ratio = exact_value(_ratio(body, k, best, place), _TIE_BITS)
        if ratio is None and not is_same(
            *(substitute(body, {k: rational(j)}) for j in (best, place))
        ):
            return None
        best = place if ratio is not None and ratio > 1 else best
    return best


def _ratio(body: Expr, k: Symbol, start: int, end: int) -> Expr:
    """body(end)/body(start), with the Gamma functions of whole slope cancelled, however large."""
    factors = read_factors(body, k)
    before, after = (substitute(factors.weight, {k: rational(j)}) for j in (start, end))
    parts = [after / before, power(factors.ratio, end - start)]
    for (slope, offset), times in factors.gammas.items():
        low, high = slope * start + offset, slope * end + offset
        if (high - low).is_Integer:
            low, high, times = (low, high, times) if slope > 0 else (high, low, -times)
            parts.append(power(Choose(high - 1, high - low) * Factorial(high - low), times))
        else:
            parts.append(power(GammaOf(high) / GammaOf(low), times))
    return sympy.Mul(*parts)
