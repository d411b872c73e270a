"""Where a kernel of several parameters is greatest."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import TRUE, AtMost, Less, Whole, conjuncts
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.maximum import at_maximum
from exactbayes.algebra.node import Expr, Symbol, depends
from exactbayes.algebra.solving import is_bound
from exactbayes.algebra.span import Span, stretches
from exactbayes.display.steps import Formula, Step, phrase
from exactbayes.errors import UnsupportedError
from exactbayes.integration.cases import has_kink
from exactbayes.integration.maximum import log_slope, maximiser, peak_by_slope
from exactbayes.values.scope import Scope


def greatest(
    kernel: Kernel, parameters: list[Symbol], wanted: Collection[Symbol], scope: Scope
) -> tuple[dict[Symbol, Expr], list[Step]]:
    """Profiles out each parameter that has a closed form, and searches over the rest."""
    known, steps = scope.known, []
    peaks: list[tuple[Symbol, Expr]] = []
    left = list(parameters)
    while options := list(filter(None, (_peak(kernel, x, left, known) for x in left))):
        # One that is the same whatever the others are leaves the simplest profile.
        best = min(options, key=lambda option: depends(option.at, *left))
        steps.append(best.step)
        peaks.append((best.variable, best.at))
        left.remove(best.variable)
        if not depends(_resolved(peaks, wanted), *left):
            left = []
        if left:
            profile = kernel.factors().substituted({best.variable: best.at}, best.known)
            kernel = Kernel.where(best.guard) * profile.tidied()
    if len(left) == 1:
        peaks.append(
            (left[0], maximiser(kernel, left[0], Whole(left[0]) in kernel.conditions, known))
        )
    elif left:
        peaks += _searched(kernel, left, scope).items()
    return {x: _resolved(peaks, [x]).args[0] for x, _ in peaks}, steps


@dataclass(frozen=True)
class _Peak:
    variable: Symbol
    at: Expr
    guard: Expr
    known: Assumptions
    step: Step


def _peak(kernel: Kernel, x: Symbol, others: list[Symbol], known: Assumptions) -> _Peak | None:
    """Over one real parameter with the others fixed, if the slope shows where it is."""
    found = [] if Whole(x) in kernel.conditions else stretches(kernel.conditions, x, False, known)
    if len(found) != 1 or found[0].unsolved is not TRUE:
        return None
    span, guard = found[0].span, found[0].guard
    reals = [other for other in others if Whole(other) not in kernel.conditions]
    known = known.plus(*(_opened(condition, reals) for condition in conjuncts(guard)))
    moving = kernel.refined(known.plus(span.surely_contains(x))).split(x)[0]
    if others[1:] and not depends(moving.formula, x):  # It may yet bound another.
        return None
    try:
        at = peak_by_slope(moving, x, span, known)
    except UnsupportedError:  # The slope has no formula.
        return None
    return (
        None if at is None else _Peak(x, at, guard, known, _slope_step(moving, x, span, at, known))
    )


def _opened(condition: Expr, parameters: list[Symbol]) -> Expr:
    return (
        Less(*condition.args)
        if isinstance(condition, AtMost)
        and depends(condition, *parameters)
        and any(side.is_Number for side in condition.args)
        else condition
    )


def _resolved(peaks: list[tuple[Symbol, Expr]], wanted: Collection[Symbol]) -> Expr:
    found = sympy.Tuple(*wanted)
    for x, peak in peaks:
        found = sympy.Tuple(*(at_maximum(part, x, peak) for part in found))
    return found


def _searched(kernel: Kernel, parameters: list[Symbol], scope: Scope) -> dict[Symbol, Expr]:
    from exactbayes.algebra.plane import joint_maximiser

    if any(Whole(x) in kernel.conditions for x in parameters):
        names = ", ".join(x.name for x in parameters)
        raise UnsupportedError(f"A joint maximum over {names} needs each to be a real number.")
    moving, ranges = kernel.split(*parameters)[0], {}
    for x in parameters:
        bounds = (c for c in moving.conditions if is_bound(c, x))
        own = Kernel.where(*(c for c in bounds if not depends(c, *set(parameters) - {x})))
        for stretch in stretches(own.conditions, x, False, scope.known):
            ranges[x] = stretch.span.lower, stretch.span.upper
        moving = moving.without(own)
    return joint_maximiser(unblended(moving.expr), ranges)


def _slope_step(kernel: Kernel, x: Symbol, span: Span, peak: Expr, known: Assumptions) -> Step:
    if peak in (span.lower, span.upper):
        why = "The slope never changes sign, so the maximum is on the boundary, at {}."
    else:
        why = "The slope falls through zero once, so the maximum is at {}."
    lines = []
    if not has_kink(kernel.formula, x):
        slope = log_slope(kernel, x, known.plus(span.surely_contains(x)))
        lines.append(Formula(phrase("d/d{} of the logarithm", x), "=", slope))
    return Step("differentiate", tuple(lines), phrase(why, Formula(x, "=", peak)))
