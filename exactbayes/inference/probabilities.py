"""The posterior probability of an event."""

from __future__ import annotations

from exactbayes.algebra.conditions import TRUE, AtMost, Condition, Equal, Less
from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, depends, free_symbols, fresh_symbol
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import DensityOf, Formula, Step, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ModelError
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.expectation import probability
from exactbayes.inference.assembly import Assembled
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.factorisation import Factorisation
from exactbayes.inference.grouping import by_groups, given_the_rest, with_parts_named
from exactbayes.inference.joint import Joint
from exactbayes.inference.marginals import closed_marginal, marginal
from exactbayes.values.value import Value

_MOST_COMPARED = 2
"""With more real unknowns than this, a comparison would be a double integral."""
_SUM = "Add up the probabilities of {} where {}."
_INTEGRAL = "Integrate the density of {} where {}."


@limited_reasoning()
def posterior_probability(assembled: Assembled, written: Expr) -> Value:
    joint, event = assembled.joint, _without_own_rival(_as_event(assembled, written))
    if depends(event, *joint.symbols):
        joint, event = by_groups(joint.linked_to(free_symbols(event)), event)
    for function, z, about_z in _comparisons(joint, event):
        if simpler := given_the_rest(joint, function, z):
            joint, event = simpler, about_z
            break
        if len(free_symbols(function) & set(joint.reals)) > _MOST_COMPARED:
            fewer, rest = with_parts_named(joint, function, z)
            if rest != function:
                joint, event = fewer, substitute(about_z, {z: rest})
                break
    symbols = free_symbols(event) & set(joint.symbols)
    name = DensityOf((written,), joint.data)
    for law, x, about_x in _one_variable_forms(assembled, joint, event, symbols):
        law.require_proper()
        chance = None if hasattr(law, "values") else probability(law, about_x, x, law.scope.known)
        chance = law.expectation(about_x, x, law.scope.known) if chance is None else chance
        why = phrase(_SUM if law.is_discrete else _INTEGRAL, x, about_x)
        return _with_last_step(law._value(chance), law.steps(), name, why)
    found = Factorisation(joint, last=symbols)
    scope = found.scope
    why = phrase("Average its probability given the other unknowns over their posterior.")
    return _with_last_step(Value.of(found.expect(event), scope), found.steps, name, why)


def _as_event(assembled: Assembled, written: Expr) -> Expr:
    """A variable that is 0 or 1 stands for the event that it is 1."""
    (event,), joint = assembled.questions, assembled.joint
    if isinstance(event, Condition) or event in (ZERO, ONE):
        return event
    if joint.inside.holds(Span(ZERO, ONE, True).contains(event)):
        return Equal(event, ONE)
    raise ModelError(f"prob needs an event such as {to_text(written)} > 0, not a quantity.")


def _without_own_rival(event: Expr) -> Expr:
    """x == max(x, y, z) as x >= max(y, z)."""
    for extreme, x in (event.args, event.args[::-1]) if isinstance(event, AtMost | Equal) else ():
        if isinstance(extreme, Largest | Smallest) and x in extreme.args:
            rest = extreme.func(*(arg for arg in extreme.args if arg != x))
            is_best = AtMost(*(rest, x)[:: extreme.direction])
            is_asked = isinstance(event, Equal) or event.args == (extreme, x)[:: extreme.direction]
            return is_best if is_asked else TRUE
    return event


def _with_last_step(value: Value, steps: tuple[Step, ...], name: DensityOf, why: object) -> Value:
    last = Step("probability", (Formula(name, "=", value),), phrase("{}", why))
    return Value.of(value.formula, value.scope, Steps((*steps, last)))


def _one_variable_forms(
    assembled: Assembled, joint: Joint, event: Expr, symbols: frozenset[Expr]
) -> list[tuple[Distribution, Expr, Expr]]:
    """The event as one about a single variable with a distribution of its own, if it is one."""
    if not symbols:
        return []
    reduced = eliminate(joint, keep=symbols)
    if len(reduced.unknowns) == 1:
        (x,) = symbols
        law = marginal(Assembled(reduced, (x,), assembled.prior), x)
        return [(law, x, event)]
    for function, z, about_z in _comparisons(joint, event):
        found = closed_marginal(reduced, function, z)
        if found is not None and not isinstance(found, Density):
            return [(found, z, about_z)]
    return []


def _comparisons(joint: Joint, event: Expr) -> list[tuple[Expr, Symbol, Expr]]:
    """a < b as 0 < z for z = b - a, and as 1 < z for z = b/a."""
    if not isinstance(event, Less | AtMost) or len(free_symbols(event) & set(joint.symbols)) < 2:
        return []
    (left, right), z = event.args, fresh_symbol("z", joint.kernel.expr, event)
    forms = [(right - left, z, event.func(ZERO, z))]
    if not left.is_Number and joint.inside.is_positive(left):
        forms.append((tidy(right / left), z, event.func(ONE, z)))
    return forms
