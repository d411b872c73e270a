"""A cdf in a form that holds only close to one place, where it is simpler and cheaper."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

import sympy

from exactbayes.algebra.conditions import Comparison
from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.bulk import over_the_bulk
from exactbayes.algebra.node import ONE, ZERO, Binder, Expr, Symbol, depends, free_symbols, walk
from exactbayes.algebra.singularities import critical_parts
from exactbayes.algebra.substitution import rebuilt
from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Enclosure

Box = dict[Symbol, Enclosure]
"""It holds the values of each symbol."""

_BITS = 64
_ANYTHING = Enclosure.between(None, None, _BITS)


def with_branches_chosen(expr: Expr, x: Symbol, region: Enclosure) -> Expr:
    """Without the choices in x that go one way throughout the region, and any integral's range."""

    def chosen(part: Expr, box: Box) -> Expr:
        if not depends(part, x):
            return part
        part = rebuilt(part, [chosen(arg, inner) for arg, inner in _arguments(part, box)])
        if isinstance(part, Comparison) and (holds := _range(part, box)).is_point:
            return ONE if holds.is_positive else ZERO
        for best in part.args if isinstance(part, Largest | Smallest) else ():
            leads = (part.direction * (best - other) for other in part.args if other != best)
            if all(_range(lead, box).is_positive for lead in leads):
                return best
        return part

    return chosen(expr, {x: region})


def nonzero_factors(expr: Expr, x: Symbol, region: Enclosure) -> set[Expr]:
    """Of the divisors and the like that hold x, those that have no zero wherever they stand."""
    verdicts: dict[Expr, bool] = {}

    def visit(part: Expr, box: Box) -> None:
        for factor in (f for base in critical_parts(part) for f in sympy.Mul.make_args(base)):
            if depends(factor, x) and verdicts.get(factor, True):
                verdicts[factor] = not _range(factor, box).overlaps(0)
        for arg, inner in _arguments(part, box):
            if depends(arg, x):
                visit(arg, inner)

    visit(expr, {x: region})
    return {factor for factor, is_nonzero in verdicts.items() if is_nonzero}


def _arguments(expr: Expr, box: Box) -> Iterator[tuple[Expr, Box]]:
    """Each with the box in which it is evaluated."""
    inner = box
    if isinstance(expr, Binder):
        inner = {name: values for name, values in box.items() if name != expr.variable}
        if isinstance(expr, Integral):
            inner[expr.variable] = _range(expr.lower, box).hull(_range(expr.upper, box))
    for position, arg in enumerate(expr.args):
        yield arg, box if position else inner


def _range(expr: Expr, box: Box) -> Enclosure:
    if free_symbols(expr) <= box.keys() and not any(isinstance(p, Binder) for p in walk(expr)):
        with suppress(ModelError):  # It may be in a branch that is not taken.
            function = Evaluation(_BITS).function(expr, tuple(box))
            return Enclosure.of(function(tuple(box.values())), _BITS)
    return _ANYTHING


def with_tails_cut(expr: Expr, x: Symbol, region: Enclosure, prec: int, rarity: int) -> Expr:
    """With each mixture in it as `over_the_bulk` gives it."""
    tags = count(1)

    def cut(part: Expr) -> Expr:
        if not depends(part, x):
            return part
        if not isinstance(part, Binder):
            return rebuilt(part, list(map(cut, part.args)))
        if type(part) is Integral and part.variable != x and depends(part.body, x):
            return over_the_bulk(part, x, region, prec, rarity, next(tags))
        return part

    return cut(expr)
