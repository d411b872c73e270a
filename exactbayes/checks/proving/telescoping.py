"""A claimed value of a sum or a product is its own proof, by induction on the number of terms.

If the claim is that the sum of t(k) from a to b is G(b), it is enough that G(a - 1) = 0 and that
G(j) = G(j - 1) + t(j) for j from a to b. The same goes for a product. Any G will do that has the
claimed value at b, so the way in which G is guessed from the claim needs no justifying.
"""

from __future__ import annotations

from collections.abc import Iterator

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import FALSE, AllOf, AtMost, Whole
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    NOT_FINITE,
    Binder,
    Expr,
    depends,
    free_symbols,
    fresh_symbol,
)
from exactbayes.algebra.substitution import replaced, substitute

Obligation = tuple[Expr, Expr, Assumptions]
"""Two sides that must be equal, and what may be assumed in showing it."""


def telescopings(left: Expr, right: Expr, known: Assumptions) -> Iterator[list[Obligation]]:
    """For each loop that the equation can be solved for, what would prove the equation."""
    j = fresh_symbol("j", left, right, *known.conditions)
    for loop in dict.fromkeys(_outermost_loops(left - right)):
        lower, upper = known.refined(loop.lower), known.refined(loop.upper)
        line = slope_and_offset(replaced(left - right, {loop: j}), j)
        if line is None or not known.holds(_is_an_ordinary_range(lower, upper)):
            continue
        for n in sorted(free_symbols(upper), key=str):
            rest = upper - n
            if depends(rest, n):
                continue
            claimed = -line[1] / line[0]
            start, before, now = (
                substitute(claimed, {n: end - rest}) for end in (lower - 1, j - 1, j)
            )
            within = known.plus(Whole(j), AtMost(lower, j), AtMost(j, upper))
            step = loop.combine(before, substitute(loop.body, {loop.variable: j}))
            yield [(start, loop.combine(), known), (now, step, within)]


def _is_an_ordinary_range(lower: Expr, upper: Expr) -> Expr:
    if {lower, upper} & set(NOT_FINITE):
        return FALSE
    return AllOf(Whole(lower), Whole(upper), AtMost(lower - 1, upper))


def _outermost_loops(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, Summation | ProductOver):
        yield expr
    elif not isinstance(expr, Binder):
        for arg in expr.args:
            yield from _outermost_loops(arg)
