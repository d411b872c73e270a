"""Sums, products and integrals as people write them, whose ends may be the wrong way round.

The package's own nodes take their ends to be in order, and those of a sum to be whole.
"""

from __future__ import annotations

from collections.abc import Iterator

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AtMost, If, Whole
from exactbayes.algebra.elementary import Floor, ceiling
from exactbayes.algebra.indexed import OverIndex, ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import NOT_FINITE, Binder, Expr, free_symbols, walk
from exactbayes.algebra.substitution import rebuilt
from exactbayes.checks.setting import Setting


def taken_for_granted(expr: Expr, setting: Setting) -> Iterator[Expr]:
    """A sum runs over whole numbers, and has a term unless it is said that it may have none.

    Nothing is granted about a range that moves with the index of a sum around it.
    """
    for loop in (part for part in walk(expr) if isinstance(part, OverIndex)):
        ends = [end for end in (loop.lower, loop.upper) if end not in NOT_FINITE]
        if all(free_symbols(end) <= free_symbols(expr) for end in ends):
            lower, upper = map(setting.measured, (loop.lower, loop.upper))
            needed = [Whole(setting.measured(end)) for end in ends]
            if not setting.known.holds(AtMost(lower - 1, upper)):
                needed.append(AtMost(lower, upper))
            yield from (condition for condition in needed if not setting.known.holds(condition))


def oriented(expr: Expr, setting: Setting) -> Expr:
    """With a case for each range that may be reversed: an integral changes sign, a sum is empty."""
    return _oriented(setting.measured(expr), setting.known) if expr.has(Binder) else expr


def _oriented(expr: Expr, known: Assumptions) -> Expr:
    inside = known.inside(expr) if isinstance(expr, Binder) else known
    args = [_oriented(arg, known if k else inside) for k, arg in enumerate(expr.args)]
    expr = rebuilt(expr, args)
    if isinstance(expr, Integral):
        body, x, lower, upper = expr.args
        return If(known.refined(AtMost(lower, upper)), expr, -Integral(body, x, upper, lower))
    if isinstance(expr, Summation | ProductOver):
        lower, upper = (
            end if end in NOT_FINITE or known.is_whole(end) else inwards(end)
            for end, inwards in ((expr.lower, ceiling), (expr.upper, Floor))
        )
        loop = type(expr)(expr.body, expr.variable, lower, upper)
        return If(known.refined(AtMost(lower - 1, upper)), loop, expr.combine())
    return expr
