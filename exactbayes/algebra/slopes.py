"""Derivatives in the forms that bounds need."""

from __future__ import annotations

from collections.abc import Collection

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AllOf, AtMost, Condition, If, Less
from exactbayes.algebra.elementary import Floor, Largest, Smallest, power, sqrt
from exactbayes.algebra.gammas import BetaOf
from exactbayes.algebra.linear import polynomial
from exactbayes.algebra.node import (
    HALF,
    ZERO,
    Expr,
    Node,
    Symbol,
    depends,
    derivative,
    free_symbols,
    walk,
)
from exactbayes.algebra.singularities import clamped_positions, critical_parts
from exactbayes.algebra.special import IncompleteBeta
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.errors import UnsupportedError


def slope_of(expr: Expr, x: Symbol) -> Expr:
    """The derivative, away from kinks and jumps."""
    root = _root_of_odds(expr)
    if root is None:
        return derivative(rewritten(expr, _as_cases), x)
    a, b, inside, _ = expr.args
    return -2 * power(inside, a + HALF) / BetaOf(a, b) * slope_of(root, x)


def positive_positions(node: Expr) -> tuple[int, ...]:
    """The arguments that must be positive for `slope_of` to hold."""
    return clamped_positions(node) if _root_of_odds(node) is None else (2,)


def _root_of_odds(expr: Expr) -> Expr | None:
    """For IncompleteBeta(a, 1/2, x, z**2 r), as in Student's t: w = |z| sqrt(r/x).

    With x = 1/(1 + w**2) it is smooth in w, even at zero, where it is not smooth in x.
    """
    if not isinstance(expr, IncompleteBeta) or expr.args[1] is not HALF:
        return None
    for factor in sympy.Mul.make_args(expr.args[3]):
        if factor.is_Pow and factor.exp == 2 and not factor.base.is_Number:
            z = factor.base
            return If(AtMost(ZERO, z), z, -z) * sqrt(expr.args[3] / factor / expr.args[2])
    return None


def slope_if_continuous(expr: Expr, x: Symbol, nonzero: Collection[Expr] = ()) -> Expr | None:
    """The derivative, if the expression is seen to be its integral wherever that is bounded.

    `nonzero` holds factors that are known to have no zero.
    """
    marked = rewritten(expr, lambda part: _marked(part, x))
    if any(_may_jump(part, x, nonzero) for part in walk(marked) if depends(part, x)):
        return None
    try:
        slope = derivative(marked, x)
    except UnsupportedError:
        return None
    return rewritten(slope, lambda part: part.plain() if isinstance(part, _Marker) else part)


def _may_jump(part: Expr, x: Symbol, nonzero: Collection[Expr]) -> bool:
    """Inside an integral, a pole that moves with x can hide a jump: atan(1/(x - t))."""
    bases = () if clamped_positions(part) else critical_parts(part)
    factors = (f for base in bases for f in sympy.Mul.make_args(base) if f not in nonzero)
    has_pole = any(free_symbols(f) > {x} and not Assumptions().is_positive(f) for f in factors)
    return has_pole or isinstance(part, Condition | Floor)


def _marked(part: Expr, x: Symbol) -> Expr:
    if clamped_positions(part):
        return _Clamped(part)
    if isinstance(part, If) and isinstance(part.args[0], Less | AtMost):
        gap, branches = part.args[0].gap, part.args[1:]
        line = {0: ZERO, **(polynomial(gap, x) or {})}
        if max(line) == 1 and line[1].is_Rational:
            root = -line[0] / line[1]
            if substitute(branches[0], {x: root}) == substitute(branches[1], {x: root}):
                return _Joined(gap, *branches)
    return part


class _Marker(Node):
    """Stands in while a derivative is taken."""

    def plain(self) -> Expr:
        raise NotImplementedError


class _Clamped(_Marker):
    """A cdf, whose formula for the derivative holds only inside its support."""

    @classmethod
    def fold(cls, cdf: Expr) -> Expr | None:
        return None if clamped_positions(cdf) else cdf

    def plain(self) -> Expr:
        return self.args[0]

    def _eval_derivative(self, variable: Symbol) -> Expr:
        cdf = self.plain()
        inside = AllOf(*(Less(ZERO, cdf.args[k]) for k in positive_positions(cdf)))
        return inside * slope_of(cdf, variable)


class _Joined(_Marker):
    """Of (gap, where that is positive, elsewhere): two branches that meet."""

    def plain(self) -> Expr:
        return If(AtMost(ZERO, self.args[0]), *self.args[1:])

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return derivative(self.plain(), variable)


def _as_cases(expr: Expr) -> Expr:
    if not isinstance(expr, Largest | Smallest):
        return expr
    first, rest = expr.args[0], _as_cases(type(expr)(*expr.args[1:]))
    return If(AtMost(ZERO, expr.direction * (first - rest)), first, rest)
