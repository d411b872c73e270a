"""The factor that a step with ∝ leaves out, written as simply as it can be."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.elementary import Exp, base_and_exponent, power
from exactbayes.algebra.indexed import ProductOver
from exactbayes.algebra.kernel import without_conditions
from exactbayes.algebra.node import NOT_FINITE, ZERO, Expr, Symbol, depends
from exactbayes.algebra.tidy import tidy
from exactbayes.checks.proving.closed_forms import closed
from exactbayes.checks.proving.normal_form import NormalForm, Spellings
from exactbayes.checks.proving.proof import prove
from exactbayes.checks.proving.terms import OutOfReach
from exactbayes.checks.setting import Setting
from exactbayes.errors import ExactBayesError


def ratio(left: Expr, right: Expr, setting: Setting) -> Expr:
    """left / right where neither is cut off, with what cancels gone."""
    support: list[Expr] = []
    sides = [closed(unblended(setting.measured(side)), setting.known) for side in (left, right)]
    top, bottom = (without_conditions(setting.known.refined(side), support) for side in sides)
    try:
        return tidy(NormalForm(setting.known.plus(*support), Spellings()).settled(top / bottom))
    except (OutOfReach, ExactBayesError):
        return top / bottom


def dropped(left: Expr, right: Expr, variables: Sequence[Symbol], setting: Setting) -> Expr | None:
    """The c with left = c * right, for sides that are proportional; None if it is not found."""
    top, bottom = (_evident_constant(side, variables) for side in (left, right))
    if bottom is not ZERO:
        evident = setting.measured(tidy(top / bottom))
        ours, theirs = (closed(setting.measured(s), setting.known) for s in (left, evident * right))
        if evident not in NOT_FINITE and prove(ours, theirs, setting).is_proved:
            return evident
    found = ratio(left, right, setting)
    return None if depends(found, *variables) else found


def _evident_constant(expr: Expr, variables: Sequence[Symbol]) -> Expr:
    """The factors in which the variables do not appear, as a person would pick them out."""
    if not depends(expr, *variables):
        return expr
    if expr.is_Mul:
        return sympy.Mul(*(_evident_constant(factor, variables) for factor in expr.args))
    if isinstance(expr, ProductOver):
        return expr.with_body(_evident_constant(expr.body, variables))
    if isinstance(expr, Exp):
        terms = sympy.Add.make_args(expr.args[0])
        return Exp(sympy.Add(*(term for term in terms if not depends(term, *variables))))
    base, exponent = base_and_exponent(expr)
    if base.is_Mul and not depends(exponent, *variables):
        return power(_evident_constant(base, variables), exponent)
    return sympy.S.One
