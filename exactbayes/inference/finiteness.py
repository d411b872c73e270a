"""Integrals that are finite only under a condition, and what that means for the posterior."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, AtMost, Less, conjuncts, negation
from exactbayes.algebra.elementary import Absolute
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import polynomial, quadratic_coefficients
from exactbayes.algebra.node import ZERO, Expr, Symbol, depends, derivative, free_symbols
from exactbayes.algebra.rational import simplified
from exactbayes.algebra.solving import is_bound, isolated
from exactbayes.algebra.tidy import with_sums_split
from exactbayes.algebra.witness import witness
from exactbayes.display.steps import phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, LimitError, UnsupportedError
from exactbayes.families.density import Propriety
from exactbayes.inference import narration
from exactbayes.inference.joint import Joint


def with_deferred_settled(joint: Joint) -> Joint:
    """Judges the prior's integrals, now that the data are in: they may rule out where one fails."""
    deferred, joint = joint.deferred or (), replace(joint, deferred=None)
    for x, condition in deferred:
        before = joint
        joint = with_finite_total(joint, condition, x)
        if joint.steps == before.steps and not joint.is_surely_proper:
            joint = joint.noting(narration.excluded_by_data(x, negation(condition)))
    return joint


def with_finite_total(joint: Joint, finite_if: Expr, x: Symbol) -> Joint:
    """Accounts for an integral over x that is infinite wherever a condition fails."""
    open_conditions = joint.inside.refined(finite_if)
    if joint.deferred is not None:
        deferred = ((x, condition) for condition in conjuncts(open_conditions))
        return replace(joint, deferred=(*joint.deferred, *deferred))
    for condition in conjuncts(open_conditions):
        involved = free_symbols(condition) & set(joint.symbols)
        if joint.is_surely_proper:
            joint = joint if involved else replace(joint, implied=(*joint.implied, condition))
            continue
        if involved and _fails_only_on_a_null_set(joint, condition):
            continue  # What is left has a pole there, and its own integral judges that.
        joint, condition = _without_parabola(joint, condition)
        involved = free_symbols(condition) & set(joint.symbols)
        failure = _where_it_fails(joint, condition) if involved else negation(condition)
        if failure is FALSE:
            continue
        reason = narration.infinite_where(x, negation(condition), joint)
        if failure is TRUE:
            joint = replace(joint, improper_because=joint.improper_because or reason)
        else:
            scope = joint.scope.requiring(
                negation(failure), ImproperError, phrase("A proper posterior")
            )
            joint = replace(joint, scope=scope)
        joint = joint.noting(narration.propriety(negation(failure), reason))
        for y in involved:
            if is_bound(isolated(condition, y, joint.known), y):
                joint = replace(joint, kernel=joint.kernel * Kernel.where(condition))
    return joint


def proper_but_for_ties(joint: Joint, by_asymptotics: Callable[[], Propriety]) -> Propriety:
    """Under proper priors the total is finite for almost all data, but perhaps not for tied ones.

    So only a verdict that it is infinite counts, and only where the data have a density.
    """
    is_numeric = joint.kernel.symbols <= set(joint.symbols)
    if joint.data and is_numeric and not joint.majorant:
        with suppress(UnsupportedError, LimitError):
            if (found := by_asymptotics()).finite_if is FALSE:
                return found
    return Propriety(TRUE, phrase("every prior is proper"))


def _fails_only_on_a_null_set(joint: Joint, condition: Expr) -> bool:
    gap = condition.gap if isinstance(condition, Less) else ZERO
    return _is_mostly_positive(gap, joint.reals, joint.inside)


def _is_mostly_positive(expr: Expr, reals: tuple[Symbol, ...], known: Assumptions) -> bool:
    """Evidently so almost everywhere, as a sum of distances from a real unknown is."""
    if known.is_positive(expr):
        return True
    if isinstance(expr, Summation):
        is_filled = known.holds(AtMost(expr.lower, expr.upper))
        return bool(is_filled) and _is_mostly_positive(expr.body, reals, known.inside(expr))
    if isinstance(expr, Absolute) or (expr.is_Pow and expr.exp % 2 == 0):
        slopes = (derivative(expr.args[0], x) for x in reals)
        return any(known.is_positive(side * slope) for slope in slopes for side in (1, -1))
    if not (expr.is_Add or expr.is_Mul):
        return False
    are_positive = [_is_mostly_positive(arg, reals, known) for arg in expr.args]
    pairs = zip(are_positive, expr.args, strict=True)
    is_never_negative = all(found or known.direction(arg) > 0 for found, arg in pairs)
    return all(are_positive) or (expr.is_Add and any(are_positive) and is_never_negative)


def _without_parabola(joint: Joint, condition: Expr) -> tuple[Joint, Expr]:
    """A sum of squares over symbolic data is a parabola in an unknown that ranges over the reals.

    If that opens upwards, it is positive almost everywhere just when its vertex is not below zero.
    """
    involved = free_symbols(condition) & set(joint.symbols)
    is_in_sum = isinstance(condition, Less) and condition.has(Summation) and len(involved) == 1
    if not is_in_sum or depends(joint.kernel.condition, *involved):
        return joint, condition
    by_degree = polynomial(with_sums_split(condition.gap), *involved)
    if not by_degree or max(by_degree) != 2:
        return joint, condition
    a, b, c = quadratic_coefficients(by_degree)
    opens_upwards = Less(ZERO, simplified(a))
    scope = joint.scope.requiring(opens_upwards, UnsupportedError, phrase("The derivation"))
    return replace(joint, scope=scope), AtMost(ZERO, simplified(4 * a * c - b**2))


def _where_it_fails(joint: Joint, condition: Expr) -> Expr:
    """The condition on constants under which it fails for some values of the unknowns."""
    conditions = (*joint.kernel.conditions, negation(condition))
    failure = joint.can_hold(negation(condition))
    if failure is not None:
        return failure
    is_numeric = free_symbols(AllOf(*conditions)) <= set(joint.symbols)
    if (
        is_numeric
        and all(u.is_discrete for u in joint.unknowns)
        and witness(negation(condition), Assumptions(conditions))
    ):
        return TRUE
    raise UnsupportedError(
        f"Whether the posterior is proper is undecided: it needs {to_text(condition)} throughout. "
        "Proper priors would settle it."
    )
