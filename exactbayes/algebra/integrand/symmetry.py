"""Numbers that are zero by symmetry, which no number of digits would show."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import Comparison
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ZERO,
    Binder,
    Expr,
    Node,
    Symbol,
    depends,
    rational,
    symbol,
)
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.algebra.tidy import is_same
from exactbayes.errors import ExactBayesError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real

_MOST_WRITTEN_OUT = 40


@lru_cache(maxsize=64)
def is_odd(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> bool:
    """Whether it is shown to be odd about the middle of the range, which for the line is zero."""
    if (lower, upper) == (-INFINITY, INFINITY):
        mirror = -x
    elif lower in NOT_FINITE or upper in NOT_FINITE:
        return False
    else:
        mirror = lower + upper - x
    body = _opened(body, x)
    return is_same(substitute(body, {x: mirror}), -body)


def _opened(body: Expr, *variables: Symbol) -> Expr:
    def opened(part: Expr) -> Expr:
        if not (isinstance(part, OverIndex) and depends(part, *variables)):
            return part
        count = part.upper - part.lower
        return part.written_out() if count.is_Integer and count < _MOST_WRITTEN_OUT else part

    return rewritten(unblended(body), opened)


def vanishes_at_zero(expr: Expr, x: Symbol) -> bool:
    """Whether it is shown to, given that an even function has half its integral on each side."""

    def halved(part: Expr) -> Expr:
        if not isinstance(part, Integral) or part.is_double:
            return part
        t, lower, upper = symbol("·t"), part.lower, part.upper
        body, reach = substitute(part.body, {part.variable: t}), upper - lower
        if ZERO in (lower, upper) and is_odd(t * body, t, -reach, reach):
            return Integral(body, t, -reach, reach) / 2
        return Integral(body, t, lower, upper)

    return is_same(rewritten(substitute(expr, {x: ZERO}), halved), ZERO)


def is_mirrored(density: Kernel, function: Expr, variables: Sequence[Symbol]) -> bool:
    """Whether the function is distributed like minus itself, by a reflection or by a swap."""
    used = [x for x in variables if depends(function, x)]
    moves = [{x: -x for x in used}, *({x: y, y: x} for x, y in combinations(used, 2))]
    moves += [{**moves[0], x: -x} for x in variables if x not in used]
    moves += [{x: -x} for x in used]
    point = {x: rational(Fraction(3 + k, 7 + 3 * k)) for k, x in enumerate(variables)}

    def keeps_the_formula(move: dict[Symbol, Expr]) -> bool:
        moved = substitute(density.formula, move)
        with suppress(ExactBayesError):  # One value tells most apart, and far sooner.
            gap = Evaluation(32).enclosure(substitute(moved - density.formula, point))
            if not gap.overlaps(0):
                return False
        return is_same(_opened(moved, *variables), _opened(density.formula, *variables))

    def support(move: dict[Symbol, Expr]) -> set[object]:
        moved = (substitute(condition, move) for condition in density.conditions)
        return {(type(c), c.gap) if isinstance(c, Comparison) else c for c in moved}

    return any(
        is_same(substitute(function, move), -function)
        and support(move) == support({})
        and keeps_the_formula(move)
        for move in moves
    )


class Centre(Node):
    """The median or the mode of a distribution that is symmetric about zero.

    It is zero if it is unique, which the search for it has to show.
    """

    label = "centre"

    @classmethod
    def fold(cls, place: Expr) -> Expr | None:
        return None if isinstance(place, Binder) else place

    @classmethod
    def exact(cls, place: Exact, bits: int) -> Exact:
        return place

    @classmethod
    def enclose(cls, place: Real, prec: int) -> Real:
        return 0 if is_near_zero(Enclosure.of(place, prec), prec) else place

    @classmethod
    def in_sympy(cls, place: Expr) -> Expr:
        return place


def is_near_zero(place: Enclosure, prec: int) -> bool:
    return place.is_finite and place.overlaps(0) and place.magnitude() < -prec // 2
