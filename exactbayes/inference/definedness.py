"""Checks that a question has a real value, with probability 1."""

from __future__ import annotations

import itertools

import sympy

from exactbayes.algebra.conditions import (
    TRUE,
    AllOf,
    AnyOf,
    Condition,
    Equal,
    If,
    Less,
    negation,
)
from exactbayes.algebra.elementary import Log, Power, base_and_exponent
from exactbayes.algebra.node import (
    ZERO,
    Binder,
    Expr,
    depends,
)
from exactbayes.algebra.vectors import Vector
from exactbayes.display.text import to_text
from exactbayes.errors import ModelError
from exactbayes.inference.joint import Joint
from exactbayes.inference.pieces import pieces_of


def refuse_undefined(question: Expr, joint: Joint) -> None:
    """A logarithm or a root of what may be negative, or 0/0, with a probability above zero."""
    if question.is_Mul and _may_be_zero_over_zero(question, joint):
        raise ModelError(f"{to_text(question)} is 0/0 with a probability above zero.")
    base, exponent = base_and_exponent(question)
    inside = question.args[0] if isinstance(question, Log) else base
    is_partial = isinstance(question, Log) or (exponent.is_Rational and not exponent.is_Integer)
    is_open = is_partial and depends(inside, *joint.symbols) and -1 in joint.inside.signs(inside)
    if is_open and joint.can_hold(Less(inside, ZERO)) is TRUE:
        raise ModelError(
            f"{to_text(question)} is not a real number where {to_text(Less(inside, ZERO))}, "
            "which has a probability above zero."
        )
    for position, part in enumerate(() if isinstance(question, Binder) else question.args):
        if part.has(Log, Power, sympy.Pow):
            refuse_undefined(part, joint.where(_guard_of(question, position)))


def _may_be_zero_over_zero(product: Expr, joint: Joint) -> bool:
    powers = [base_and_exponent(f) for f in product.args if depends(f, *joint.symbols)]
    tops = [base for base, k in powers if k.is_positive and not isinstance(base, Condition)]
    bottoms = [base for base, k in powers if k.is_negative and 0 in joint.inside.signs(base)]
    guarded = joint.where(*(factor for factor in product.args if isinstance(factor, Condition)))
    for pair in itertools.product(tops, bottoms):
        for piece in pieces_of(Vector(*pair), guarded) or ():
            zeros = (Equal(side, ZERO) for side in piece.formula.args)
            if piece.is_flat and guarded.can_hold(AllOf(piece.region, *zeros)) is TRUE:
                return True
    return False


def _guard_of(expr: Expr, position: int) -> Expr:
    """Where the argument at this position matters."""
    others = expr.args[:position] + expr.args[position + 1 :]
    if isinstance(expr, If):
        return (TRUE, expr.args[0], negation(expr.args[0]))[position]
    if isinstance(expr, AnyOf):
        return AllOf(*map(negation, others))
    is_product = isinstance(expr, AllOf) or expr.is_Mul
    return AllOf(*(other for other in others if is_product and isinstance(other, Condition)))
