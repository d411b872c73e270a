"""Where an expression may stop being smooth. Nothing is proved by these: they only guide."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from exactbayes.algebra.conditions import AtMost, Comparison, If
from exactbayes.algebra.data_rows import distinct_rows
from exactbayes.algebra.elementary import Absolute, Largest, Log, Power, Smallest, sqrt
from exactbayes.algebra.evaluation import exact_value
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import OverIndex, Summation
from exactbayes.algebra.linear import polynomial
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, depends, free_symbols, rational
from exactbayes.algebra.rational import factored
from exactbayes.algebra.special import IncompleteBeta, Log1p, LowerGamma, Polygamma, UpperGamma
from exactbayes.algebra.substitution import decided, substitute

HIGHEST_POLYGAMMA = 12
"""Of higher orders, only the range is used."""
_MOST_ROWS = 100
_EXACT_BITS = 4096


def clamped_positions(node: Expr) -> tuple[int, ...]:
    """The arguments in which a special function is constant below zero."""
    if isinstance(node, IncompleteBeta):
        return 2, 3
    return (1,) if isinstance(node, LowerGamma | UpperGamma) else ()


def derivative_family(node: Expr, x: Symbol) -> tuple[object, ...]:
    """Equal for a special function and for any derivative of it that is of the same kind."""
    return type(node), *(arg for arg in node.args if depends(arg, x))


@lru_cache(maxsize=256)
def suspects(expr: Expr, x: Symbol, with_kinks: bool = False) -> frozenset[Expr]:
    """Exact zeros of whatever must not be zero for the expression to be analytic."""
    if not expr.args or not depends(expr, x):
        return frozenset()
    if isinstance(expr, OverIndex):
        return _in_rows(expr, x, with_kinks)
    found = {zero for part in critical_parts(expr, with_kinks) for zero in _zeros(part, x)}
    return frozenset(found).union(*(suspects(arg, x, with_kinks) for arg in expr.args))


def _in_rows(loop: OverIndex, x: Symbol, with_kinks: bool) -> frozenset[Expr]:
    if not (loop.lower.is_Integer and loop.upper.is_Integer):
        found = suspects(loop.body, x, with_kinks)
        return frozenset(place for place in found if not depends(place, loop.variable))
    rows = distinct_rows(loop.body, loop.variable, int(loop.lower), int(loop.upper))
    places: set[Expr] = set()
    for place in suspects(rows.body, x, with_kinks):
        if not depends(place, *rows.symbols):
            places.add(place)
        elif len(rows.counted) <= _MOST_ROWS:
            tables = (zip(rows.symbols, map(rational, r), strict=True) for r, _ in rows.counted)
            places |= {substitute(place, dict(table)) for table in tables}
    return frozenset(place for place in places if place.is_finite is not False)


def critical_parts(expr: Expr, with_kinks: bool = False) -> list[Expr]:
    """What must not be zero for the outermost operation to be analytic."""
    if expr.is_Pow or isinstance(expr, Power):
        return [] if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0 else [expr.args[0]]
    if isinstance(expr, Log | Log1p):
        return [expr.args[0] + isinstance(expr, Log1p) * ONE]
    if isinstance(expr, Polygamma):
        return [expr.args[1]]
    if isinstance(expr, GammaRatio):
        return [argument for argument, _ in expr.gammas(*expr.args)]
    if with_kinks and isinstance(expr, Comparison | Largest | Smallest):
        return [a - b for k, a in enumerate(expr.args) for b in expr.args[:k]]
    if with_kinks and isinstance(expr, Absolute):
        return [expr.args[0]]
    return [expr.args[k] for k in clamped_positions(expr)]


def _zeros(expr: Expr, x: Symbol) -> Iterator[Expr]:
    if not depends(expr, x):
        return
    if expr.is_Mul or expr.is_Pow or isinstance(expr, Power | Absolute | Largest | Smallest):
        for arg in expr.args:
            yield from _zeros(arg, x)
    elif isinstance(expr, If):
        for branch in expr.args[1:]:
            yield from _zeros(branch, x)
    elif isinstance(expr, Summation) and expr.lower.is_Integer and expr.upper.is_Integer:
        # A sum of distances or of squares is zero only where its first term is.
        yield from _zeros(substitute(expr.body, {expr.variable: expr.lower}), x)
    elif isinstance(expr, Log):
        yield from _zeros(expr.args[0] - 1, x)
    elif (coefficients := polynomial(expr, x)) and max(coefficients) == 1:
        yield _plain(-{0: ZERO, **coefficients}[0] / coefficients[1])
    elif expr.is_Add and len(bases := [base for base, _ in factored(expr)[1]]) > 1:
        for base in bases:
            yield from _zeros(base, x)
    elif coefficients and max(coefficients) == 2:
        c, b, a = ({0: ZERO, 1: ZERO, **coefficients}[degree] for degree in range(3))
        square = _plain(b * b - 4 * a * c)
        if not free_symbols(square) and decided(AtMost(ZERO, square)) is ONE:
            yield from (_plain((side * sqrt(square) - b) / (2 * a)) for side in (1, -1))


def _plain(number: Expr) -> Expr:
    value = None if free_symbols(number) else exact_value(number, _EXACT_BITS)
    return number if value is None else rational(value)
