"""The joint density that one question needs, put together from a network's factors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from exactbayes.algebra.conditions import Equal
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import Expr, Symbol, free_symbols, free_symbols_of
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import entries, length
from exactbayes.display.steps import Step
from exactbayes.families.choice import Choice
from exactbayes.inference import model_steps, narration
from exactbayes.inference.change_of_variable import changed
from exactbayes.inference.convolution import with_counts_combined
from exactbayes.inference.definedness import refuse_undefined
from exactbayes.inference.elements import Scalars
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.equalities import with_equalities_solved
from exactbayes.inference.finiteness import with_deferred_settled
from exactbayes.inference.joint import Joint, impossible
from exactbayes.inference.observations import Observations
from exactbayes.inference.positions import with_positions
from exactbayes.inference.program import used_by
from exactbayes.inference.simplex import as_gammas, with_free_components, without_last
from exactbayes.inference.tabulation import is_a_large_network, with_counts_tabulated
from exactbayes.inference.validity import nonzero_constants
from exactbayes.inference.variable import Variable
from exactbayes.integration.routine import Route


@dataclass(frozen=True)
class Assembled:
    joint: Joint
    questions: tuple[Expr, ...]
    """In the joint's unknowns."""
    prior: Kernel
    """The priors' share of the kernel."""


@limited_reasoning()
def assemble(
    observations: Observations, questions: Sequence[Expr] = (), held: Collection[Symbol] = ()
) -> Assembled:
    """Prior times likelihood, over what the questions and the data bear on.

    Every unknown of the result is a real or a whole number that varies by itself, except that
    those `held` stay as they are written.
    """
    return _Assembler(observations.reaching(questions), questions, held).posterior()


def assemble_likelihood(observations: Observations, of: Collection[Symbol] = ()) -> Joint:
    """Its unknowns have yet to be integrated.

    They are what was observed through an event, and whatever lies between the data and `of`.
    """
    return _Assembler(observations, (), ()).likelihood(of)


class _Assembler:
    def __init__(
        self, observations: Observations, written: Sequence[Expr], held: Collection[Symbol]
    ) -> None:
        self.observations, self.held = observations, set(held)
        self.network = network = observations.network
        expanded = [network.expanded(observations.with_indices(expr)) for expr in written]
        self.scalars = scalars = Scalars(observations, [*expanded, *observations.events])
        self.questions = scalars.expressions[: len(written)]
        self.events = scalars.expressions[len(written) :]
        used = (
            *map(free_symbols, scalars.expressions),
            *(v.kernel.symbols for v in scalars.variables),
        )
        needed = [*observations.informed, *network.ancestry(frozenset().union(*used))]
        self.variables = [v for v in network.variables if not v.plate and v in needed]
        self.variables += scalars.variables
        self.observed = [variable for variable in self.variables if not variable.unknowns]
        self.plates = list(observations.plate_factors.values())
        self.data = Kernel.product(
            [
                *(variable.kernel for variable in self.observed),
                *(factor.whole for factor in self.plates),
                scalars.correction,
                Kernel.where(*self.events),
            ]
        )

    def _described(self, variables: Sequence[Variable]) -> list[Step]:
        unknowns = {*self.network.unknowns, *(x for v in self.variables for x in v.symbols)}
        children = (v for v in variables if v.kernel.symbols & unknowns - v.symbols)
        by_event = list(filter(self._is_observed_by_event, children))
        return model_steps.densities(variables, unknowns, by_event)

    def _of_priors(self, priors: Sequence[Variable]) -> Joint:
        kernel = Kernel.product(variable.kernel for variable in priors)
        unknowns = tuple(unknown for variable in priors for unknown in variable.unknowns)
        in_plates = [variable for factor in self.plates for variable in factor.variables]
        is_proper = self.observations.are_proper([*self.variables, *in_plates])
        steps = tuple(self._described(priors))
        return Joint(kernel, unknowns, self.scalars.scope, (), is_proper, steps=steps, deferred=())

    def _with_data(self, prior: Joint) -> Joint:
        kernel = prior.kernel * self.data
        if kernel.is_zero:
            raise impossible()
        steps = (*self._described(self.observed), *(s for f in self.plates for s in f.steps))
        joint = replace(prior, kernel=kernel, data=self.observations.data, eliminated=())
        return joint.noting(*steps)

    @property
    def _is_likelihood_a_probability(self) -> bool:
        """An equality may be read as a density, so none is allowed."""
        observed = [v for v in self.network.variables if not v.unknowns]
        are_counts = all(variable.law and variable.law.is_discrete for variable in observed)
        has_equality = any(fact.has(Equal) for fact in self.network.program.facts)
        return are_counts and not has_equality

    def _is_observed_by_event(self, variable: Variable) -> bool:
        return self.observations.is_observed_by_event(variable, self.events)

    def likelihood(self, of: Collection[Symbol]) -> Joint:
        hidden, above = [], set(of)
        for variable in (v for v in self.variables if v.unknowns):
            is_between = not (variable.kernel.symbols - variable.symbols).isdisjoint(above)
            if is_between:
                above |= variable.symbols
            if is_between or self._is_observed_by_event(variable):
                hidden.append(variable)
        subjects = self._of_priors(hidden)
        joint = with_equalities_solved(replace(self._with_data(subjects), deferred=None))[0]
        return with_counts_tabulated(*with_counts_combined(joint, ()), ())[0]

    def posterior(self) -> Assembled:
        prior = self._of_priors([variable for variable in self.variables if variable.unknowns])
        for name, x in self._reparameterisations(prior):
            prior = self._reparameterised(prior, name, x)
        prior = self._with_choices_listed(prior)
        if not is_a_large_network(prior):
            prior = eliminate(prior, keep=self._needed_after_the_prior(), worst=Route.CHANGED)
        joint = self._with_data(prior).where(*nonzero_constants(self.data, self.network))
        joint = joint.with_whole_totals().with_constant_conditions_stated()
        joint = joint.noting(*narration.bayes_rule(joint, prior.kernel, self.data))
        if joint.is_surely_proper and self._is_likelihood_a_probability:
            joint = replace(joint, majorant=replace(prior, deferred=None))
        joint, fixed = with_equalities_solved(self._with_free_components(joint))
        self.questions = [substitute(question, fixed) for question in self.questions]
        joint = with_deferred_settled(joint)
        self.observations.refuse_summarised(joint.kernel.symbols | free_symbols_of(self.questions))
        joint, questions = with_counts_combined(joint, self.questions)
        joint, questions = with_counts_tabulated(joint, questions, self.held)
        joint = joint.without_empty_ends(questions).with_ranges_of_counts()
        for question in questions:
            refuse_undefined(question, joint)
        return Assembled(joint, tuple(questions), prior.kernel)

    def _needed_after_the_prior(self) -> frozenset[Symbol]:
        """What neither data nor question mentions goes within the prior, as one would do by hand.

        A parent of several stays, since it would tie them together.
        """
        by_event = filter(self._is_observed_by_event, self.variables)
        vectors = (variable for variable in self.variables if variable.is_vector)
        whole = (v.kernel.symbols for v in (*by_event, *vectors, *self.scalars.variables))
        priors = (variable for variable in self.variables if variable.unknowns)
        children = Counter(x for v in priors for x in v.kernel.symbols - v.symbols)
        shared = (x for x, count in children.items() if count > 1)
        return self.data.symbols.union(free_symbols_of(self.questions), shared, *whole)

    def _substitute(self, values: dict[Symbol, Expr], joint: Joint) -> None:
        """In the data and the questions."""
        if values:
            self.data = self.data.substituted(values, joint.inside)
            self.questions = [substitute(question, values) for question in self.questions]

    def _with_choices_listed(self, prior: Joint) -> Joint:
        prior, values = with_positions(
            prior, (v for v in self.variables if not v.symbols & self.held)
        )
        self._substitute(values, prior)
        for variable in self.variables:
            if isinstance(variable.law, Choice) and variable.symbols & self.held:
                own = variable.law.kernel_at(variable.at, prior.known) / variable.kernel
                prior = replace(prior, kernel=prior.kernel * own)
        return prior

    def _reparameterisations(self, joint: Joint) -> Iterator[tuple[Symbol, Symbol]]:
        """(name, x) where name = f(x, other unknowns), and the model uses x in no other way."""
        program = self.network.program
        for name, definition in self.network.definitions.items():
            involved = free_symbols(self.network.expanded(definition.right)) & set(joint.symbols)
            is_one_number = definition.index is None and length(definition.right) is None
            if len(involved) < 2 or not is_one_number:
                continue
            for x in sorted(involved & program.owner.keys() - self.held, key=str):
                users = [
                    s for s in program.statements if x in used_by(s) and s is not program.owner[x]
                ]
                if users == [program.owner[name]] and not joint.unknown(x).is_discrete:
                    yield name, x
                    break

    def _reparameterised(self, prior: Joint, name: Symbol, x: Symbol) -> Joint:
        """With the name in the place of x, if it is asked for or then has a closed form."""
        function = self.network.expanded(name)
        involved = free_symbols(function) & self.network.unknowns.keys()
        found = changed(prior, x, name, function) if involved <= set(prior.symbols) else None
        if found is None:
            return prior
        joint, values = found.joint, {x: found.change.old_formula}
        data = self.data.substituted(values, joint.inside)
        route = replace(joint, kernel=joint.kernel * data).integration(joint.unknown(name)).route
        if function not in self.questions and route > Route.CHANGED:
            return prior
        self.data = data
        self.questions = [
            name if q == function else tidy(substitute(q, values)) for q in self.questions
        ]
        priors = [variable for variable in self.variables if variable.symbols & involved]
        step = narration.with_priors_changed(joint.steps[-1], found.change, priors, prior)
        return replace(joint, steps=(*joint.steps[:-1], step))

    def _with_free_components(self, joint: Joint) -> Joint:
        for variable in self.variables:
            if variable.is_vector and variable.symbols - self.held:
                components = entries(variable.at)
                if variable.law.is_discrete:
                    joint, fixed = without_last(joint, components, variable.law.args[0])
                elif gammas := as_gammas(joint, components, self.questions):
                    joint, fixed = gammas, {}
                else:
                    wanted = free_symbols_of(self.questions)
                    joint, fixed = with_free_components(joint, components, wanted)
                self.questions = [substitute(question, fixed) for question in self.questions]
        return joint
