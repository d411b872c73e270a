"""Trading one unknown for a function of it, with the Jacobian."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import TRUE, AllOf, Less, conjuncts
from exactbayes.algebra.elementary import Absolute, Log, base_and_exponent
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Symbol,
    depends,
    derivative,
    walk,
)
from exactbayes.algebra.signs import NEGATIVE, NONNEGATIVE, POSITIVE
from exactbayes.algebra.solving import inverse, isolated
from exactbayes.algebra.span import Span, stretches
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import is_same, tidy
from exactbayes.display.steps import phrase
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.inference import narration
from exactbayes.inference.joint import Joint
from exactbayes.inference.pieces import flat_where_zero
from exactbayes.integration.cases import has_kink
from exactbayes.integration.changes import Change


def monotone_change(
    function: Expr, x: Symbol, new: Symbol, span: Span, known: Assumptions
) -> Change | None:
    """The change to new = function(x), if that is smooth and one-to-one on the span."""
    inside = known.plus(span.surely_contains(x))
    if has_kink(function, x) or not _is_regular(function, x, inside):
        return None
    direction = inside.direction(tidy(derivative(function, x)))
    if span.is_discrete:  # The real function has to be monotone between the counts too.
        between = known.plus(Span(span.lower, span.upper).contains(x))
        direction = (
            between.direction(tidy(derivative(function, x)))
            if _is_regular(function, x, between)
            else 0
        )
    old = inverse(function, x, new, inside) if direction else None
    if old is None:
        return None
    ends = [
        _limit(function, x, end, side, side * direction, known)
        for end, side in ((span.lower, -1), (span.upper, 1))
    ]
    if None in ends:
        return None
    lower, upper = ends[::direction]
    return Change(x, new, old, function, direction, Span(lower, upper, span.is_discrete))


def _is_regular(function: Expr, x: Symbol, known: Assumptions) -> bool:
    """No pole inside, and no root or logarithm of what may be negative."""
    for part in walk(function):
        base, exponent = (
            (part.args[0], -ONE / 2) if isinstance(part, Log) else base_and_exponent(part)
        )
        if depends(base, x) and not (exponent.is_Integer and exponent > 0):
            signs = known.signs(base)
            if exponent.is_Integer:
                is_allowed = signs in (POSITIVE, NEGATIVE)
            else:
                is_allowed = signs == POSITIVE or (exponent.is_positive and signs == NONNEGATIVE)
            if not is_allowed:
                return False
    return True


def _limit(
    function: Expr, x: Symbol, end: Expr, side: int, image_side: int, known: Assumptions
) -> Expr | None:
    from exactbayes.algebra.asymptotics import Approach, limit

    try:
        value = UNDEFINED if end in NOT_FINITE else substitute(function, {x: end})
    except ModelError:
        value = UNDEFINED
    if value.has(*NOT_FINITE):
        line = slope_and_offset(function, x)
        value = INFINITY if line else limit(function, Approach(x, end, -side), known.sign)
    if value is None:
        return None
    return image_side * INFINITY if value.has(*NOT_FINITE) else tidy(value)


@dataclass(frozen=True)
class Changed:
    joint: Joint
    change: Change


def changed(joint: Joint, x: Symbol, new: Symbol, function: Expr) -> Changed | None:
    """The joint with new = function(...) in the place of x, if x can be solved for."""
    unknown = joint.unknown(x)
    found = stretches(joint.kernel.conditions, x, unknown.is_discrete, joint.known)
    if len(found) != 1 or found[0].unsolved is not TRUE:
        return None
    known = joint.known.plus(found[0].guard)
    if unknown.is_discrete:
        line = slope_and_offset(function, x)
        if not line or line[0] not in (1, -1) or not known.is_whole(line[1]):
            return None
    change = monotone_change(function, x, new, found[0].span, known)
    if change is None and found[0].span == Span():
        change = _along_whole_line(function, x, new)
    steep = None if change is None else where_not_flat(joint, function, x)
    if change is None or steep is None:
        return None
    joint, known = steep, steep.known.plus(found[0].guard)
    support = Kernel.where(found[0].guard, change.new_span.surely_contains(new))
    # The old variable's own bounds tell the signs of the factors that it leaves.
    old_bounds = substitute(found[0].span.surely_contains(x), {x: change.old_formula})
    kernel = support * change.applied_to(joint.kernel, known.plus(old_bounds))
    unknowns = tuple(replace(u, symbol=new) if u == unknown else u for u in joint.unknowns)
    after = replace(joint, kernel=kernel.tidied(), unknowns=unknowns)
    step = narration.change_of_variable(
        change, change.jacobian(known.plus(support.condition)), after
    )
    return Changed(after.noting(step), change)


def each_changed(joint: Joint, new: Symbol, function: Expr) -> Iterator[Joint]:
    """With new = function(...) in the place of each unknown that it can be solved for, in turn."""
    conditional = []  # Those that need a constant not to be 0 come last.
    for x in (x for x in joint.symbols if depends(function, x)):
        if (found := changed(joint, x, new, function)) and found.joint.scope == joint.scope:
            yield found.joint
        elif found:
            conditional.append(found.joint)
    yield from conditional


def _along_whole_line(function: Expr, x: Symbol, new: Symbol) -> Change | None:
    """x/y takes every value once, whichever sign y has."""
    line = slope_and_offset(function, x)
    if line is None:
        return None
    return Change(x, new, tidy((new - line[1]) / line[0]), function, 0, Span())


def where_not_flat(joint: Joint, function: Expr, x: Symbol) -> Joint | None:
    """On condition that c is not 0, for c*x. None if c is a count, so that there is an atom."""
    factors = flat_where_zero(function, x, joint)
    if any(depends(factor, *joint.symbols) for factor in factors):
        return None
    sizes = map(joint.known.nonzero, factors)
    scope = joint.scope.requiring(AllOf(*sizes), UnsupportedError, phrase("A change of variable"))
    return replace(joint, scope=scope)


def folded(joint: Joint, x: Symbol, new: Symbol, function: Expr) -> Joint | None:
    """As `changed`, for a function with two branches: the densities from the two add up."""
    known = joint.inside
    kinks = {part.args[0] for part in walk(function) if isinstance(part, Absolute)}
    if len(kinks) != 1 and has_kink(function, x):
        return None
    odd = (p.base for p in walk(function) if p.is_Pow and p.exp.is_odd and depends(p, x))
    signless = (base for base in odd if not known.direction(base))
    turning = kinks.pop() if kinks else next(signless, None) or tidy(derivative(function, x))
    steep = where_not_flat(joint, turning * x, x) if not depends(turning, x) else joint
    if steep is None:
        return None
    joint = steep
    sides = []
    for side in (Less(turning, ZERO), Less(ZERO, turning)):
        half = replace(joint, kernel=joint.kernel * Kernel.where(isolated(side, x, known)))
        here = known.plus(side, half.kernel.condition)
        found = changed(half, x, new, here.refined(function))
        if found is None:
            return None
        sides.append(found)
    first, second = (side.joint.kernel for side in sides)
    spans = [side.change.new_span for side in sides]
    if is_same(first.formula, second.formula) and first.conditions == second.conditions:
        kernel = first * Kernel.of(2 * ONE, known)
    else:
        span = spans[0].hull(spans[1:], joint.known)
        inside = joint.known.plus(span.surely_contains(new))
        both = Blend(inside.refined(first.expr), inside.refined(second.expr))
        kernel = Kernel(((both, ONE),), conditions=conjuncts(span.surely_contains(new)))
    after = replace(sides[0].joint, kernel=kernel, steps=joint.steps)
    return after.noting(narration.folding([side.change for side in sides], after))
