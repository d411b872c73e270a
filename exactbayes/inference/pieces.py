"""Where a function of the unknowns varies smoothly, and where it is flat and so has an atom."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

import sympy

from exactbayes.algebra.conditions import FALSE, AllOf, Condition, Equal, Less
from exactbayes.algebra.elementary import Floor, base_and_exponent
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import ZERO, Expr, Symbol, depends, derivative
from exactbayes.algebra.tidy import tidy
from exactbayes.inference.joint import Joint
from exactbayes.integration.cases import has_kink, smooth_pieces

MOST_PIECES = 16


class Piece(NamedTuple):
    region: Expr
    formula: Expr
    is_flat: bool
    """Whether the real unknowns change it only in steps, if at all."""


def moves(expr: Expr, reals: tuple[Symbol, ...]) -> bool:
    """Whether it varies with these otherwise than in steps."""
    if isinstance(expr, Floor | Condition):
        return False
    return expr in reals or any(moves(arg, reals) for arg in expr.args)


def pieces_of(function: Expr, joint: Joint) -> list[Piece] | None:
    """Disjoint, and without those shown to have probability zero. None if there are too many."""
    smooth = smooth_pieces(function, joint.symbols, joint.inside)
    found = (
        pair for region, formula in smooth for pair in _apart_from_zero(region, formula, joint)
    )
    pairs = list(islice(found, MOST_PIECES + 1))
    if len(pairs) > MOST_PIECES:
        return None
    possible = (pair for pair in pairs if not pairs[1:] or joint.can_hold(pair[0]) is not FALSE)
    return [Piece(region, formula, not moves(formula, joint.reals)) for region, formula in possible]


def _apart_from_zero(region: Expr, formula: Expr, joint: Joint) -> list[tuple[Expr, Expr]]:
    """h*x is flat where a count h is 0."""
    for x in joint.reals:
        line = slope_and_offset(formula, x)
        if line and not moves(line[1], joint.reals):
            for h in vanishing_factors(line[0], joint.where(region)):
                if depends(h, *joint.counts):
                    sides = [(AllOf(region, Less(ZERO, side * h)), formula) for side in (1, -1)]
                    return [(AllOf(region, Equal(h, ZERO)), line[1]), *sides]
    return [(region, formula)]


def vanishing_factors(slope: Expr, joint: Joint) -> list[Expr]:
    """Those that may be 0 on more than a null set: not the smooth functions of a real unknown."""
    powers = map(base_and_exponent, sympy.Mul.make_args(slope))
    bases = (base for base, exponent in powers if not exponent.is_negative)
    return [
        base
        for base in bases
        if not depends(base, *joint.reals)
        or depends(base, *joint.counts)
        or has_kink(base, *joint.reals)
        if 0 in joint.inside.signs(base)
    ]


def flat_where_zero(function: Expr, x: Symbol, joint: Joint) -> list[Expr]:
    """The function does not vary with x wherever one of these is 0."""
    return vanishing_factors(tidy(derivative(function, x)), joint)
