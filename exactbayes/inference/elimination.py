"""Integrating and summing unknowns out, one at a time, in an order that works."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import FALSE, TRUE, conjuncts
from exactbayes.algebra.elementary import Floor
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    INFINITY,
    ONE,
    ZERO,
    Expr,
    Symbol,
    depends,
    free_symbols_of,
    walk,
)
from exactbayes.algebra.rational import size
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, UnsupportedError
from exactbayes.inference import narration
from exactbayes.inference.finiteness import with_finite_total
from exactbayes.inference.joint import Elimination, Joint, impossible
from exactbayes.inference.numeric_core import is_lazy
from exactbayes.inference.unknown import Unknown
from exactbayes.integration.routine import Route

_MOST_LISTED = 32
"""A longer sum is quicker as one formula in the count, left to numerics."""
_MOST_PARTS = 5000
_FEW_UNKNOWNS = 4


@limited_reasoning()
def eliminate(
    joint: Joint,
    keep: Collection[Symbol] = (),
    last: Collection[Symbol] = (),
    worst: Route = Route.SPECIAL,
) -> Joint:
    """Removes every unknown that has a closed form no worse than `worst`, but those kept.

    The one whose integral leaves the simplest kernel goes first; the `last` lose a tie. That can
    tie others together, so if it leaves several, it is tried again with children before parents.
    """
    greedy = _greedily(joint, keep, last, worst)
    is_stuck = len(greedy.unknowns) > 1 and not set(greedy.symbols) <= set(keep)
    if not is_stuck or len(greedy.unknowns) == len(joint.unknowns) or worst < Route.SPECIAL:
        return greedy
    patient = children_first(joint, keep, last)
    return patient if patient and len(patient.unknowns) < len(greedy.unknowns) else greedy


def children_first(
    joint: Joint, keep: Collection[Symbol], last: Collection[Symbol]
) -> Joint | None:
    """As `eliminate`, in the reverse of the model's own order. None if that meets a refusal."""
    try:
        for x in reversed(joint.symbols):
            joint = _greedily(joint, {*keep, *(set(joint.symbols) - {x})}, last)
        return _greedily(joint, keep, last)
    except UnsupportedError:
        return None


def _greedily(
    joint: Joint, keep: Collection[Symbol], last: Collection[Symbol], worst: Route = Route.SPECIAL
) -> Joint:
    while found := _best_elimination(joint, keep, last, worst):
        joint = _applied(joint, found)
    return joint


def _best_elimination(
    joint: Joint, keep: Collection[Symbol], last: Collection[Symbol], worst: Route
) -> Elimination | None:
    options: list[tuple[int, Elimination]] = []
    for unknown in sorted(_in_trial_order(joint), key=lambda unknown: unknown.symbol in last):
        if unknown.symbol in keep:
            continue
        integration = joint.integration(unknown)
        route, found = integration.route, Elimination(unknown, joint.kernel, integration)
        is_useful = route <= worst and not _only_hides_it(found, joint)
        if route <= Route.CHANGED and is_useful:
            return found
        terms = listed_terms(joint, unknown) if worst >= Route.MIXTURE else None
        if terms is not None and sum(size(weight) for _, weight in terms) <= _MOST_PARTS:
            # It can always wait, and may hide another's closed form.
            options.append((Route.NUMERIC, Elimination(unknown, joint.kernel, None, terms)))
        elif is_useful:
            options.append((route, found))
    return min(options, key=lambda option: option[0])[1] if options else None


def _in_trial_order(joint: Joint) -> Sequence[Unknown]:
    """The model's order. Of many, locations and children go first: a shared scale ties them all."""
    if len(joint.unknowns) <= _FEW_UNKNOWNS:
        return joint.unknowns
    bounded = free_symbols_of(joint.kernel.conditions)
    backwards = joint.unknowns[::-1]
    return sorted(backwards, key=lambda unknown: unknown.symbol in bounded)


def _only_hides_it(found: Elimination, joint: Joint) -> bool:
    """A family's tail may itself be a series or an integral, to be redone for each value left."""
    assert found.integration
    if found.integration.route <= Route.CHANGED and not found.unknown.is_discrete:
        return False
    before = obstacles(joint.kernel.formula, joint)
    return bool(obstacles(found.integration.mass.formula, joint) - before)


def listed_terms(
    joint: Joint, unknown: Unknown, most: int = _MOST_LISTED
) -> tuple[tuple[Expr, Expr], ...] | None:
    """Each value of a count that has few, with the part of the kernel that depends on it."""
    x = unknown.symbol
    if not unknown.is_discrete:
        return None
    spans = joint.own_spans(unknown)
    if any(span.count is None for span in spans) or sum(span.count or 0 for span in spans) > most:
        return None
    moving, fixed = joint.kernel.split(x)
    known = joint.known.plus(fixed.condition)
    values = sorted(span.lower + k for span in spans for k in range(span.count or 0))
    kernels = (moving.substituted({x: value}, known) for value in values)
    weights = (replace(k, conditions=conjuncts(known.refined(k.condition))).expr for k in kernels)
    return tuple(
        (value, weight) for value, weight in zip(values, weights, strict=True) if weight is not ZERO
    )


def _applied(joint: Joint, found: Elimination) -> Joint:
    x, integration = found.unknown.symbol, found.integration
    if integration is None:
        weights = [weight for _, weight in found.terms]
        for value in (value for value, weight in found.terms if weight is INFINITY):
            raise ImproperError(f"The posterior is improper: it is infinite at {x.name} = {value}.")
        total = (
            Kernel.of(weights[0], joint.known)
            if len(weights) == 1
            else Kernel(((Blend(*weights), ONE),))
        )
        kernel, finite_if = joint.kernel.split(x)[1] * total, TRUE
    else:
        kernel, finite_if = integration.mass, integration.finite_if
        kernel = kernel.with_gammas_cancelled(joint.known.plus(finite_if))
    if kernel.is_zero:
        raise impossible()
    left = tuple(unknown for unknown in joint.unknowns if unknown != found.unknown)
    after = replace(joint, kernel=kernel, unknowns=left, eliminated=(*joint.eliminated, found))
    if finite_if is FALSE:
        reason = narration.infinite_integral(integration, joint.name)
        raise ImproperError(f"The posterior is improper: {to_text(reason)}.")
    after = with_finite_total(after.with_constant_conditions_stated(), finite_if, x)
    notes = after.steps[len(joint.steps) :]
    return replace(after, steps=(*joint.steps, *narration.eliminated(joint, found, after), *notes))


def obstacles(expr: Expr, joint: Joint, without: Collection[Symbol] = ()) -> set[Expr]:
    """What numerics would rather not meet: inner series, inner integrals and staircases."""
    left, reals = (set(symbols).difference(without) for symbols in (joint.symbols, joint.reals))
    return {
        part
        for part in walk(expr)
        if (is_lazy(part) and depends(part, *left))
        or (isinstance(part, Floor) and depends(part, *reals))
    }
