"""Substitution that respects bound variables and never starts an unbounded evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from exactbayes.algebra.conditions import FALSE, TRUE, Condition, Connective, If
from exactbayes.algebra.elementary import power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import ZERO, Binder, Expr, Symbol, depends, free_symbols, fresh_symbol
from exactbayes.algebra.vectors import Vector
from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Enclosure

_DECIDING_PRECISIONS = (64, 256)


def rebuilt(expr: Expr, args: Sequence[Expr]) -> Expr:
    """The same kind of expression, with other arguments."""
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return power(*args) if expr.is_Pow else expr.func(*args)


def rewritten(expr: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """The rule applied to every subexpression, leaves first."""
    return rule(rebuilt(expr, [rewritten(arg, rule) for arg in expr.args]))


def replaced(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """With whole subexpressions swapped for others, outermost first."""
    if expr in values:
        return values[expr]
    if isinstance(expr, Binder):  # In its body, a part that holds its variable is another thing.
        outer = {old: new for old, new in values.items() if not depends(old, expr.variable)}
        rest = (replaced(arg, values) for arg in expr.args[2:])
        return rebuilt(expr, [replaced(expr.body, outer), expr.variable, *rest])
    return rebuilt(expr, [replaced(arg, values) for arg in expr.args])


def decided(condition: Expr) -> Expr:
    """TRUE or FALSE for a condition on numbers that enclosures settle; otherwise unchanged."""
    if isinstance(condition, Condition) and not free_symbols(condition):
        for prec in _DECIDING_PRECISIONS:
            evaluation = Evaluation(prec)
            holds = evaluation.value(condition)
            if evaluation.is_estimate:
                break
            if not isinstance(holds, Enclosure):
                return TRUE if holds else FALSE
    return condition


def substitute(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """The expression with its free symbols replaced, all at once."""
    if not expr.args:
        return values.get(expr, expr)
    if isinstance(expr, Binder):
        return _into_binder(expr, values)
    if isinstance(expr, Vector) and not depends(expr, *values):  # It may be long.
        return expr
    if isinstance(expr, If):
        condition = decided(substitute(expr.args[0], values))
        if condition in (TRUE, FALSE):
            return substitute(expr.args[1 if condition is TRUE else 2], values)
    if isinstance(expr, Connective):
        return _into_connective(expr, values)
    guards = [arg for arg in expr.args if isinstance(arg, Condition)] if expr.is_Mul else []
    if any(substitute(guard, values) is FALSE for guard in guards):
        return ZERO
    result = rebuilt(expr, [substitute(arg, values) for arg in expr.args])
    return result if result is expr else decided(result)


def _into_connective(connective: Connective, values: Mapping[Symbol, Expr]) -> Expr:
    """One part may be undefined where another settles it, as in y > 1 and sqrt(y - 1) < 2."""
    parts, undefined = [], None
    for part in connective.args:
        try:
            parts.append(substitute(part, values))
        except ModelError as error:
            undefined = error
    if undefined and connective.decisive not in parts:
        raise undefined
    return connective.func(*parts)


def _into_binder(binder: Binder, values: Mapping[Symbol, Expr]) -> Expr:
    free = free_symbols(binder)
    outer = {name: value for name, value in values.items() if name in free}
    if not outer:
        return binder
    variable = binder.variable
    inner = {name: value for name, value in outer.items() if name != variable}
    if any(depends(value, variable) for value in inner.values()):
        variable = fresh_symbol(variable.name, binder, *inner.values())
        inner[binder.variable] = variable
    rest = (substitute(arg, outer) for arg in binder.args[2:])
    return decided(type(binder)(substitute(binder.body, inner), variable, *rest))
