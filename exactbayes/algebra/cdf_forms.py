"""Other ways to write a cdf, which have better bounds."""

from __future__ import annotations

import sympy

from exactbayes.algebra.conditions import If, Less
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, depends
from exactbayes.algebra.signs import is_probability
from exactbayes.algebra.singularities import clamped_positions
from exactbayes.algebra.special import IncompleteBeta


def by_complements(total: Expr) -> Expr | None:
    """F(a) - F(b) as S(b) - S(a), or 1 - F as S: the form that does not cancel where F is 1."""
    terms = [term.as_coeff_Mul() for term in total.args]
    if sum(c for c, _ in terms) or not all(f is ONE or is_probability(f) for _, f in terms):
        return None
    return sympy.Add(*(-c * f.complement() for c, f in terms if f is not ONE))


def has_moving_shape(node: Expr, x: Symbol) -> bool:
    """Whether it is a cdf that has no derivative by x for that reason."""
    return any(depends(shape, x) for shape in node.args[: min(clamped_positions(node), default=0)])


def without_moving_shape(node: Expr, x: Symbol) -> Expr:
    """In powers, where one shape of an incomplete beta function is a small whole number."""
    if not (isinstance(node, IncompleteBeta) and has_moving_shape(node, x)):
        return node
    if (inside := node.elementary()) is node:
        return node
    return If(Less(ZERO, node.args[2]), If(Less(ZERO, node.args[3]), inside, ONE), ZERO)
