"""A nested integral as a list of integrands over X and Y, which add up to it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group, is_over_plane
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.kernel import without_conditions
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.plane.lowering import lowered, lowered_range, without_whole
from exactbayes.algebra.substitution import substitute
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane import formula as f
from exactbayes.numerics.plane.formula import Formula, Range, X, Y
from exactbayes.numerics.plane.integrand import components

ROUGH_BITS = 24

Given = tuple[tuple[Expr, Exact], ...]
"""The values of the free symbols, and of the costly constants."""


class Part(NamedTuple):
    constant: Expr
    """A factor with no free symbols."""
    formula: Formula
    ranges: tuple[Range, Range]
    names: tuple[Symbol, Symbol]
    is_sum: bool
    """Whether the outer variable runs over whole numbers."""
    is_line: bool
    """Whether it stands for a single integral, over Y. X then runs idly from 0 to 1."""


@lru_cache(maxsize=64)
def costly_constants(node: Binder) -> list[Expr]:
    """The constants in it that hold an integral, and so cannot be had to hundreds of bits.

    They may depend on its free symbols. A closed factor of the whole integrand is not among them:
    it never enters a formula.
    """

    def within(expr: Expr) -> Iterator[Expr]:
        if not free_symbols(expr) <= given:
            for arg in expr.args:
                yield from within(arg)
        elif any(isinstance(part, Integral | Group) for part in walk(expr)):
            yield expr

    (x, *parts), terms = _outer_and_inner(node)
    given = free_symbols(node) - {x, *(y for _, y, _, _ in terms)}
    for body, _, lower, upper in terms:
        parts += [lower, upper, *filter(free_symbols, sympy.Mul.make_args(body))]
    return list(dict.fromkeys(found for part in parts for found in within(part)))


@lru_cache(maxsize=64)
def parts_of(node: Binder, given: Given = ()) -> tuple[Part, ...]:
    """The node is an integral, or a sum with an integral in its body."""
    meanings = {name: f.number(value) for name, value in given}
    (x, *ends), terms = _outer_and_inner(node)
    outer, found = lowered_range(ends[0], ends[1], meanings), []
    is_sum, is_line = not isinstance(node, Integral), x != node.variable
    if is_sum and outer[0] is not None:
        outer = f.number(math.ceil(outer[0].offset)), outer[1]
    for body, y, lower, upper in terms:
        ranges = outer, lowered_range(lower, upper, {**meanings, x: X})
        factors = sympy.Mul.make_args(body)
        moving = [factor for factor in factors if free_symbols(factor)]
        constant = sympy.Mul(*(factor for factor in factors if factor not in moving))
        formula = f.product((lowered(factor, {**meanings, x: X, y: Y}), 1) for factor in moving)
        apart = components(formula, ranges)
        found += [Part(constant, term, ranges, (x, y), is_sum, is_line) for term in apart]
    return tuple(found)


def with_inner_sum_smoothed(node: Binder) -> Summation | None:
    """An infinite sum of sums with no free symbols, as a sum of integrals; None for any other."""
    sums = [factor for factor in sympy.Mul.make_args(node.body) if type(factor) is Summation]
    sums = [inner for inner in sums if not (inner.upper - inner.lower).is_Integer]
    if len(sums) != 1 or free_symbols(node) or node.has(Integral, Group):
        return None
    (inner,) = sums
    smooth = Integral(without_whole(inner.body, inner.variable), *inner.limits)
    twin = Summation(node.body / inner * smooth, *node.limits)
    return twin if isinstance(twin, Summation) and twin.is_over_integrals else None


def rough_parts(node: Binder) -> tuple[Part, ...]:
    """Of a node with no free symbols, where only the shape of the integrand matters."""
    rough = Evaluation(ROUGH_BITS)
    given = ((c, rough.enclosure(c).fractions()[0]) for c in costly_constants(node))
    return parts_of(node, tuple(given))


@lru_cache(maxsize=64)
def _outer_and_inner(node: Binder) -> tuple[tuple[Expr, ...], list[tuple[Expr, ...]]]:
    """The outer limits, and each inner integral's arguments."""
    x, body = node.variable, node.body
    if not isinstance(node, Integral):
        body = without_whole(body, x)
    elif not is_over_plane(node):
        return (fresh_symbol("x", node), ZERO, ONE), [node.args]
    return node.limits, list(_inner_integrals(body, x))


def _inner_integrals(body: Expr, x: Symbol) -> Iterator[tuple[Expr, Symbol, Expr, Expr]]:
    """A term that is no multiple of one integral is integrated over a second variable in (0, 1)."""
    for term in body.args if body.is_Add or isinstance(body, Blend) else (body,):
        guards: list[Expr] = []
        factors = [*sympy.Mul.make_args(without_conditions(term, guards)), *guards]
        integrals = (factor for factor in factors if isinstance(factor, Integral))
        inner = [one for one in integrals if depends(one, x) and not isinstance(one, Group)]
        y = fresh_symbol("y", term, x)
        if len(inner) != 1:
            yield term, y, ZERO, ONE
            continue
        inside, name, lower, upper = inner[0].args
        rest = sympy.Mul(*(factor for factor in factors if factor is not inner[0]))
        y = y if depends(rest, name) or name == x else name
        yield rest * (inside if y is name else substitute(inside, {name: y})), y, lower, upper
