"""What one pass through the body of a loop costs, so that limits on work hold when loops nest."""

from __future__ import annotations

from functools import lru_cache

from exactbayes.algebra.conditions import Condition, If
from exactbayes.algebra.data_rows import columns
from exactbayes.algebra.elementary import Absolute, Exp, Floor, Largest, Log, Power, Smallest
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import OverIndex, Summation
from exactbayes.algebra.node import Binder, Expr, Node, Symbol, depends, free_symbols, walk
from exactbayes.algebra.vectors import Element

SHORT_SUM = 24
"""A sum this short is added up as it stands, which keeps it exact where it can be."""

_CHEAP_NODES = (Condition, If, Absolute, Floor, Largest, Smallest, Element)
_ELEMENTARY_NODES = (Exp, Log, Power, GammaRatio)
# In quarters of a simple term.
_ELEMENTARY_FUNCTION = 6
_SPECIAL_FUNCTION = 160
_UNKNOWN_LOOP = 200
_OTHER_BINDER = 8_000


@lru_cache(maxsize=256)
def term_cost(body: Expr, index: Symbol) -> int:
    """In simple terms, roughly."""
    return 1 + _cost(body, index) // 4


def _cost(expr: Expr, index: Symbol) -> int:
    from exactbayes.algebra.running_sums import is_tabulated

    if not depends(expr, index):
        return 0
    if isinstance(expr, OverIndex) and not _is_interpolated(expr):
        if isinstance(expr, Summation) and is_tabulated(expr):
            return 1
        if isinstance(expr, Summation) and index not in free_symbols(expr.body) - {expr.variable}:
            return _SPECIAL_FUNCTION  # Only its ends move, and its cells are remembered.
        return _passes(expr) * (1 + max(_cost(expr.body, expr.variable), _cost(expr.body, index)))
    if isinstance(expr, Binder):
        return _SPECIAL_FUNCTION if _is_interpolated(expr) else _OTHER_BINDER
    own = 0
    if isinstance(expr, Node) and not isinstance(expr, _CHEAP_NODES):
        own = _ELEMENTARY_FUNCTION if isinstance(expr, _ELEMENTARY_NODES) else _SPECIAL_FUNCTION
    return own + sum(_cost(arg, index) for arg in expr.args)


def _is_interpolated(part: Expr) -> bool:
    """As an integral is that is estimated from a table: it is cheap, but only at single points."""
    return getattr(part, "is_estimated", False)


@lru_cache(maxsize=256)
def is_dear_in_bits(body: Expr) -> bool:
    """Whether it holds a table of estimates, which is cheap only within a double's precision."""
    return any(map(_is_interpolated, walk(body)))


def _passes(loop: OverIndex) -> int:
    """A long sum counts its own work as it goes. Setting it up costs what a short one does."""
    table, is_sum = columns(loop.body, loop.variable), isinstance(loop, Summation)
    is_series = is_sum and table.sources == (None,)
    if not (loop.lower.is_Integer and loop.upper.is_Integer):
        return SHORT_SUM if is_series else _UNKNOWN_LOOP
    first, last = int(loop.lower), int(loop.upper)
    return min(last - first + 1, SHORT_SUM) if is_series else table.distinct_count(first, last)


@lru_cache(maxsize=256)
def holds_inner_sum(body: Expr, index: Symbol) -> bool:
    """One that moves with the index, other than a pass over data or a look-up in a table."""
    from exactbayes.algebra.running_sums import is_tabulated

    def is_over_data(loop: Summation) -> bool:
        return loop.upper.is_Integer and columns(loop.body, loop.variable).sources != (None,)

    sums = (part for part in walk(body) if isinstance(part, Summation) and depends(part, index))
    return not all(is_tabulated(loop) or is_over_data(loop) for loop in sums)


@lru_cache(maxsize=256)
def is_smooth(body: Expr, index: Symbol) -> bool:
    """Whether the body can tell anything about a whole range of the index at once."""
    from exactbayes.algebra.running_sums import is_tabulated

    def is_rough(part: Expr) -> bool:
        if isinstance(part, Element):
            return depends(part.args[1], index)
        if _is_interpolated(part):
            return depends(part, index)
        if not (isinstance(part, Summation) and depends(part, index)):
            return False
        has_moving_body = index in free_symbols(part.body) - {part.variable}
        return is_tabulated(part) or (has_moving_body and depends(part.upper - part.lower, index))

    return not any(map(is_rough, walk(body)))
