"""The distribution of one unknown, or of a function of unknowns."""

from __future__ import annotations

from dataclasses import replace

from exactbayes.algebra.conditions import FALSE, Condition
from exactbayes.algebra.elementary import base_and_exponent
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ZERO, Expr, Symbol, depends, free_symbols, fresh_symbol, walk
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Element, Vector
from exactbayes.display.steps import DensityOf, Formula, Step, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, UnsupportedError
from exactbayes.families.bernoulli import Bernoulli
from exactbayes.families.categorical import Categorical
from exactbayes.families.choice import Choice
from exactbayes.families.density import Density, Propriety, propriety_of
from exactbayes.families.discrete_uniform import DiscreteUniform
from exactbayes.families.distribution import Distribution
from exactbayes.families.origin import Origin
from exactbayes.families.recognition import distribution_from
from exactbayes.families.transformed import Transformed
from exactbayes.inference import narration
from exactbayes.inference.assembly import Assembled, assemble
from exactbayes.inference.change_of_variable import changed, folded, monotone_change, where_not_flat
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.factorisation import Factorisation
from exactbayes.inference.finite import finite_marginal
from exactbayes.inference.finiteness import proper_but_for_ties
from exactbayes.inference.grouping import by_groups, given_the_rest, reduced_to, with_parts_named
from exactbayes.inference.implied import Implied
from exactbayes.inference.joint import Joint, impossible
from exactbayes.inference.observations import Observations
from exactbayes.inference.pieces import moves, pieces_of
from exactbayes.inference.simplex import plain_shapes
from exactbayes.integration.cases import has_kink
from exactbayes.integration.routine import Integration, Route


@limited_reasoning()
def marginal(assembled: Assembled, written: Expr) -> Distribution:
    """Of the one question, which the user wrote as `written`."""
    joint, (question,) = assembled.joint, assembled.questions
    joint, question = by_groups(joint.linked_to(free_symbols(question)), question)
    symbols = free_symbols(question) & set(joint.symbols)
    named = [x for x in (*assembled.questions, written) if x.is_Symbol]
    new = named[0] if named else fresh_symbol("x", joint.kernel.expr, question)
    if isinstance(question, Condition):
        found = Factorisation(joint, last=symbols)
        origin = Origin(new, DensityOf((written,), joint.data), Steps(found.core.steps))
        return Bernoulli.of(found.expect(question)).derived(found.scope, origin)
    if listed := _by_regions(joint, question, new):
        return listed
    if simpler := given_the_rest(joint, question, new):
        joint, question, symbols = simpler, new, frozenset([new])
    reduced = eliminate(joint, keep=symbols)
    is_listed = any(isinstance(p, Element) and depends(p, *symbols) for p in walk(question))
    closed = None if is_listed else closed_marginal(reduced, question, new)
    table = None
    if closed is None or not _reads_better_than_a_table(closed, reduced):
        table = finite_marginal(reduced, question, new, assembled)
    law = table or closed or _through_its_parts(replace(assembled, joint=joint), question, new)
    return law if named else law.derived(law.scope, replace(law.origin, variable=new))


def _by_regions(joint: Joint, question: Expr, new: Symbol) -> Distribution | None:
    """A function of real unknowns that has only a few values, as a table of losses has."""
    is_stepped = depends(question, *joint.reals) and not moves(question, joint.reals)
    pieces = pieces_of(question, joint) if is_stepped else None
    if not pieces or any(free_symbols(piece.formula) for piece in pieces):
        return None
    found = Factorisation(joint, last=free_symbols(question))
    weights: dict[Expr, Expr] = {}
    for piece in pieces:
        weights[piece.formula] = weights.get(piece.formula, ZERO) + found.expect(piece.region)
    law = Choice.listing(Vector(*weights), Vector(*weights.values()))
    return law.derived(found.scope, Origin(new, DensityOf((new,), joint.data), Steps(found.steps)))


def _through_its_parts(assembled: Assembled, question: Expr, new: Symbol) -> Distribution:
    joint, simpler = with_parts_named(assembled.joint, question, new)
    if simpler == question:
        return Implied.of_joint(joint, question, new)
    return marginal(Assembled(joint, (simpler,), assembled.prior), new)


def _reads_better_than_a_table(law: Distribution, joint: Joint) -> bool:
    """A few values fit some shifted family by accident, so only the prior's counts."""
    priors = {type(unknown.prior) for unknown in joint.unknowns}
    if isinstance(law, Transformed):
        return type(law.base) in priors - {DiscreteUniform}
    return bool(law.parameters) and not priors & {Bernoulli, Categorical}


def closed_marginal(joint: Joint, question: Expr, new: Symbol) -> Distribution | None:
    """From a joint in which all else that can go is gone. None if another integral would remain."""
    if joint.kernel.formula.has(Group):
        return None
    if question.is_Symbol:
        return of_last_unknown(joint) if len(joint.unknowns) == 1 else None
    symbols = [x for x in joint.symbols if x in free_symbols(question)]
    for rest in reduced_to(joint, question, new, set(), Route.SPECIAL):
        route = rest.integration(rest.unknowns[0]).route
        is_plain = all(
            e.integration and e.integration.route <= Route.CHANGED
            for e in rest.eliminated[len(joint.eliminated) :]
        )
        if route is Route.NAMED or (len(symbols) > 1 and is_plain and route < Route.SPECIAL):
            return of_last_unknown(rest)
    return _transformed(joint, question, new) if len(joint.unknowns) == 1 else None


def _transformed(joint: Joint, question: Expr, new: Symbol) -> Distribution | None:
    (x,) = joint.symbols
    if any(
        base.is_negative and depends(k, x) for base, k in map(base_and_exponent, walk(question))
    ):
        return None  # It alternates in sign.
    if not has_kink(question, x):
        joint = where_not_flat(joint, question, x) or joint
    base = of_last_unknown(joint)
    span = base.span()
    change = monotone_change(question, x, new, span, base.scope.known.plus(*joint.implied))
    if change is None:
        both = None if span.is_discrete else folded(joint, x, new, question)
        return of_last_unknown(both) if both else None
    found = None if span.is_discrete else changed(joint, x, new, question)
    if found and base.is_proper is False:
        return of_last_unknown(found.joint)
    law = Transformed.by(
        base, x, question, change.direction, change.new_span, (new, change.old_formula)
    )
    why = phrase(
        "{} is monotone in {}, so its quantiles are that function of {}'s.", question, x, x
    )
    steps = (
        *base.steps(),
        found.joint.steps[-1]
        if found
        else Step("change of variable", (Formula(new, "=", question),), why),
    )
    return law.derived(base.scope, Origin(new, DensityOf((new,), joint.data), Steps(steps)))


def of_last_unknown(joint: Joint) -> Distribution:
    """The distribution of a joint's only unknown."""
    (unknown,) = joint.unknowns
    x, integration = unknown.symbol, joint.integration(unknown)
    if not integration.pieces:
        raise impossible()
    exists = Kernel.where(*integration.mass.conditions)
    joint = replace(joint, kernel=joint.kernel * exists).with_constant_conditions_stated()
    law = distribution_from(integration, joint.kernel, joint.known)
    propriety, verdict = _propriety(joint, integration)
    if propriety.finite_if is FALSE and not isinstance(law, Density):
        law = Density.over(joint.kernel.split(x)[0].formula, x, law.span())
    scope = joint.scope
    if propriety.finite_if:
        scope = scope.requiring(propriety.finite_if, ImproperError, phrase("A proper posterior"))
    origin = Origin(x, joint.name)
    law = law.derived(scope, origin)
    law = law.with_propriety(propriety) if isinstance(law, Density) else law
    is_improper = propriety.finite_if is FALSE
    steps = (
        [] if is_improper else narration.recognised(joint, integration, law, type(unknown.prior))
    )
    return law.derived(scope, replace(origin, steps=Steps((*joint.steps, *steps, *verdict))))


def _propriety(joint: Joint, integration: Integration) -> tuple[Propriety, list[Step]]:
    """With a step to say so, unless it goes without saying."""
    if joint.is_surely_proper and integration.finite_if is not FALSE:
        found = proper_but_for_ties(joint, lambda: propriety_of(integration, joint.name))
        return found, [] if found.verdict else [narration.propriety(FALSE, found.reason)]
    found = propriety_of(integration, joint.name)
    found = replace(found, finite_if=found.finite_if and joint.known.refined(found.finite_if))
    if joint.improper_because:
        also = ", so the rest has infinite mass too" if found.verdict is False else ""
        why = phrase("Apart from that, {}{}.", found.reason, also)
        return Propriety(FALSE, joint.improper_because), [Step("tail", (), why)]
    return found, [narration.propriety(found.finite_if, found.reason)]


def vector_marginal(observations: Observations, written: Expr, vector: Vector) -> Distribution:
    """Of proportions or counts as a whole."""
    variable = next((v for v in observations.network.variables if v.at == vector), None)
    if variable is None:
        raise UnsupportedError(f"Ask for one element at a time, such as {written}[1].")
    assembled, components = assemble(observations, [written], held=variable.symbols), vector.args
    prior: Distribution = variable.law
    if not assembled.joint.data and len(assembled.joint.unknowns) == len(components):
        return prior.derived(observations.scope, Origin(written))
    joint = eliminate(assembled.joint.linked_to(components), keep=components)
    shapes, name = plain_shapes(joint.kernel, components), to_text(written).rstrip("'")
    if joint.unknowns[0].is_discrete or not len(shapes) == len(components) == len(joint.unknowns):
        raise UnsupportedError(
            f"No family fits {written} as a whole. Ask for its components, such as {name}[1]."
        )
    law = prior.of(Vector(*(tidy(shape) for shape in shapes.values())))
    why = phrase("It is a product of powers of the components, as the kernel of {} is.", law)
    step = Step(
        "recognise",
        (Formula(phrase("{} | {}", written, joint.data) if joint.data else written, "~", law),),
        why,
    )
    return law.derived(
        joint.scope, Origin(written, DensityOf((written,), joint.data), Steps((*joint.steps, step)))
    )
