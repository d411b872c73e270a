"""A network with its facts sorted out, and each plate's data reduced to one factor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import FALSE, TRUE, Equal
from exactbayes.algebra.indexed import ForAll, OverIndex
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ONE, Expr, Symbol, depends, free_symbols, free_symbols_of
from exactbayes.algebra.substitution import rebuilt, replaced, substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Element, Length
from exactbayes.display.steps import Step
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, ModelError, UnsupportedError, near_miss
from exactbayes.families.bernoulli import Bernoulli
from exactbayes.inference import model_steps
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.equalities import with_equalities_solved_by_row
from exactbayes.inference.factorisation import mass_of_kernel
from exactbayes.inference.fresh_draws import refuse_several_batches
from exactbayes.inference.groups import group_likelihood, is_for_groups
from exactbayes.inference.joint import Joint, impossible
from exactbayes.inference.network import Network
from exactbayes.inference.numeric_core import nested_total
from exactbayes.inference.plates import Plate
from exactbayes.inference.positions import with_positions
from exactbayes.inference.program import Program, seen_name
from exactbayes.inference.summaries import NoSummary, from_summaries, summaries_in
from exactbayes.inference.unrolling import MOST_UNROLLED
from exactbayes.inference.validity import refuse_indexed_scalars
from exactbayes.inference.variable import Variable
from exactbayes.values.scope import Scope


@dataclass(frozen=True)
class PlateFactor:
    """A plate's data, with its own unknowns integrated out."""

    each: Kernel
    """At one index, before that."""
    mass: Kernel
    """At one index, after."""
    whole: Kernel
    variables: tuple[Variable, ...]
    steps: tuple[Step, ...]


class Observations:
    def __init__(self, program: Program, *, summaries_are_events: bool = False) -> None:
        self._program = program
        self._summaries = {} if summaries_are_events else summaries_in(program)
        events = [fact for fact in program.facts if not depends(fact, *self._summaries)]
        self.network = Network(replace(program, symbolic=program.symbolic.union(self._summaries)))
        refuse_indexed_scalars(self.network, program.expressions)
        self.scope = self.network.scope.without(*self._summaries)
        self.dropped: frozenset[Symbol] | None = None
        """Not None if summaries fix the likelihood only up to a factor, which has these names."""
        self._normalisers: dict[tuple[Symbol, ...], tuple[Kernel, Expr | None]] = {}
        self._events: dict[Plate | None, list[Expr]] = {}
        for event in events:
            self._sort_event(self.with_indices(event, is_event=True))
        observed = (v.names[0] for v in self.network.variables if not v.unknowns)
        self.data = (
            *(y for y in observed if y not in self._summaries),
            *map(_as_given, program.facts),
        )
        plates = dict.fromkeys(variable.plate for variable in self.informed if variable.plate)
        self.plate_factors = {plate: self._plate_factor(plate) for plate in plates}

    @staticmethod
    def of(program: Program) -> Observations:
        try:
            return Observations(program)
        except NoSummary:
            return Observations(program, summaries_are_events=True)

    def read(self, text: object, what: str = "A question") -> Expr:
        """A question about the model. It may use the model's names and no others."""
        expr = self._program.read(text, what)
        self.check_names(expr)
        refuse_several_batches(self._program, self.network.inlined(expr))
        return expr

    @cached_property
    def with_summaries_as_events(self) -> Observations:
        """The values behind a summary are then unknowns, which is slower and reaches less far."""
        return Observations(self._program, summaries_are_events=True)

    def reaching(self, questions: Sequence[Expr]) -> Observations:
        """In a form that can answer questions about the values behind a summary."""
        network = self.network
        names = free_symbols_of(map(network.inlined, map(self.with_indices, questions)))
        hidden = (x for x in names if x in self._summaries or network.is_latent(x))
        plates = {network.plates[y] for y in self._summaries}
        is_needed = any(network.plates.get(x) in plates for x in hidden)
        return self.with_summaries_as_events if is_needed else self

    def refuse_summarised(self, needed: frozenset[Symbol]) -> None:
        for y in needed & self._summaries.keys():
            raise NoSummary(
                f"That needs the values of {y.name}, which is known only by summaries; predict "
                "gives a new one."
            )

    def check_names(self, expr: Expr) -> None:
        program = self.network.program
        names = program.names | self._program.indices | self.network.size_names
        for name in sorted(free_symbols(expr) - names, key=str):
            hint = near_miss(name.name, (known.name for known in names))
            raise ModelError(f"The model has no {name.name}.{hint}")
        refuse_indexed_scalars(self.network, [expr])

    def with_indices(self, expr: Expr, is_event: bool = False) -> Expr:
        """A vector's bare name stands for any one of its elements; in an event, for each."""
        plates, statement = self.network.plates, self._program.owner.get(expr)
        if statement and expr in plates:
            return Element(expr, plates[expr].index)
        if statement and statement.index is not None and is_event:  # It has been written out.
            return Element(expr, statement.index)
        if isinstance(expr, Element | OverIndex | Length):
            return expr
        return rebuilt(expr, [self.with_indices(arg, is_event) for arg in expr.args])

    @property
    def events(self) -> list[Expr]:
        """Those that do not run over an index."""
        return self._events.get(None, [])

    def is_observed_by_event(self, variable: Variable, events: list[Expr] | None = None) -> bool:
        """Whether it is data rather than a parameter: an event is about it, and nothing uses it."""
        others = (v for v in self.network.variables if v is not variable)
        if any(variable.symbols & other.kernel.symbols for other in others):
            return False
        return any(variable.symbols & free_symbols(event) for event in events or self.events)

    def _sort_event(self, event: Expr) -> None:
        network = self.network
        running = [
            element
            for element in _elements_outside_sums(event)
            if element.args[0] in network.plates and element.args[1] in network.program.indices
        ]
        plate = network.plates[running[0].args[0]] if running else None
        expanded = network.expanded(event, running[0].args[1] if running else None, plate)
        if network.known.holds(expanded) is False:
            raise impossible()
        self.refuse_summarised(free_symbols(expanded))
        if plate is None:
            self._events.setdefault(None, []).append(self._for_every_entry(expanded))
        elif self._reaches_across(expanded, {network.plates[e.args[0]] for e in running}):
            for each in self._at_each_index(event, plate):
                self._sort_event(each)
        else:
            self._events.setdefault(plate, []).append(expanded)

    def _for_every_entry(self, event: Expr) -> Expr:
        """r > c[j], for a list c that is in no plate."""
        for element in _elements_outside_sums(event):
            values, index = element.args
            if index in self._program.indices:
                return self._for_every_entry(ForAll(event, index, ONE, Length(values)))
        return event

    def _reaches_across(self, event: Expr, plates: set[Plate]) -> bool:
        """Whether it is about more than one row of one plate, as x[i] > x[1] is."""
        network = self.network
        is_own = len(plates) == 1 and any(v.plate in plates for v in network.variables)
        vectors = free_symbols(event) & network.plates.keys()
        return not is_own or any(map(network.is_latent, vectors))

    def _at_each_index(self, event: Expr, plate: Plate) -> list[Expr]:
        indices = free_symbols(event) & self.network.program.indices
        if len(indices) > 1 or not plate.size.is_Integer or plate.size > MOST_UNROLLED:
            raise UnsupportedError(
                f"{to_text(event)} ties the elements together, so it needs one index and a known "
                f"length of at most {MOST_UNROLLED}."
            )
        positions = range(int(plate.first), int(plate.size) + 1)
        return [substitute(event, dict.fromkeys(indices, k * ONE)) for k in positions]

    @cached_property
    def informed(self) -> list[Variable]:
        """The observed variables, and the unknown ones that the plates' observations bear on."""
        variables = self.network.variables
        used = [variable.kernel.symbols for variable in variables if not variable.unknowns]
        used += [free_symbols(e) for plate, events in self._events.items() if plate for e in events]
        used += [free_symbols(plate.size) for plate in self._events if plate]
        wanted = self.network.ancestry(frozenset().union(*used))
        return [variable for variable in variables if not variable.unknowns or variable in wanted]

    def _plate_factor(self, plate: Plate) -> PlateFactor:
        network = self.network
        variables = tuple(variable for variable in self.informed if variable.plate == plate)
        each = Kernel.product(variable.kernel for variable in variables)
        each *= Kernel.where(*self._events.get(plate, ()))
        known = plate.inside(network.known.without(*(x for v in variables for x in v.symbols)))
        steps = model_steps.densities(variables, network.unknowns)
        mass = each
        if any(variable.unknowns for variable in variables):
            mass, inner_steps = self._without_own_unknowns(plate, each, variables, known)
            steps += [*inner_steps, model_steps.plate_marginal(variables, mass, network.unknowns)]
        coin = self._summarised_coin(variables, mass, known)
        whole = (coin.kernel if coin else mass).over(plate.limits, known)
        if whole.is_zero:
            raise impossible()
        steps += model_steps.plate_product(variables, mass, whole, network.unknowns, known)
        for variable in variables:
            if variable.names[0] in self._summaries:
                facts = self._summaries[variable.names[0]]
                is_alone = bool(coin) or len(variables) == 1
                found = from_summaries(whole, coin or variable, facts, network, is_alone)
                whole = found.kernel
                steps.append(found.step)
                if found.dropped is not None:
                    self.dropped = found.dropped.union(self.dropped or ())
        return PlateFactor(each, mass, whole, variables, tuple(steps))

    def _summarised_coin(
        self, variables: tuple[Variable, ...], mass: Kernel, known: Assumptions
    ) -> Variable | None:
        """A Bernoulli is one still, once the unknowns of its row are gone. So its sum suffices."""
        y, *others = [variable for variable in variables if not variable.unknowns] or variables
        is_mixed = y.names[0] in self._summaries and len(variables) > 1 and not others
        is_plain = all(v.is_normalised for v in variables) and y.plate not in self._events
        if not (is_mixed and is_plain and isinstance(y.law, Bernoulli)):
            return None
        law = Bernoulli.of(tidy(known.refined(unblended(replaced(mass.expr, {y.at: ONE})))))
        return replace(y, law=law, kernel=law.kernel_at(y.at, known))

    def _without_own_unknowns(
        self, plate: Plate, each: Kernel, variables: tuple[Variable, ...], known: Assumptions
    ) -> tuple[Kernel, tuple[Step, ...]]:
        own = tuple(unknown for variable in variables for unknown in variable.unknowns)
        given, is_proper = Scope.assuming(known), all(v.is_normalised for v in variables)
        joint = Joint(each, own, given, is_surely_proper=is_proper)
        joint = eliminate(with_equalities_solved_by_row(with_positions(joint, variables)[0]))
        shared = joint.kernel.symbols & self.network.unknowns.keys() - {u.symbol for u in own}
        needed = []
        for new in joint.scope.beyond(given):
            if new.error is ImproperError and not depends(new.condition, *self.network.unknowns):
                everywhere = ForAll(new.condition, *plate.limits)
                if everywhere is FALSE:
                    raise ImproperError(
                        f"The posterior is improper: each row needs {to_text(new.condition)}."
                    )
                self.scope = self.scope.requiring(everywhere, ImproperError, new.needed_by)
            else:
                needed.append(new.condition)
        mass = joint.kernel
        if is_for_groups(joint, [self.network.unknowns[x] for x in shared]):
            events = self._events.get(plate, [])
            mass = group_likelihood(joint, variables, events, shared)
        elif joint.unknowns:
            mass = Kernel.of(nested_total(joint, ONE), known)
        return Kernel.where(*needed) * mass, joint.steps

    def normaliser(self, variable: Variable) -> tuple[Kernel, Expr | None]:
        """The total of a bare Density, and the condition that it is finite; None if undecided."""
        network = self.network
        has_parents = variable.kernel.symbols & network.unknowns.keys() - variable.symbols
        if not variable.unknowns or variable.plate or has_parents:
            return Kernel(), FALSE  # It would have been normalised already, if it could be.
        if variable.names not in self._normalisers:
            try:
                found = mass_of_kernel(variable.kernel, variable.unknowns, network.scope.known)
            except UnsupportedError:
                found = Kernel(), None
            self._normalisers[variable.names] = found
        return self._normalisers[variable.names]

    def are_proper(self, variables: list[Variable]) -> bool:
        """Whether each is known to have a finite total. An observed root does not count."""
        unknowns = self.network.unknowns.keys()
        relevant = (v for v in variables if v.unknowns or v.kernel.symbols & unknowns)
        bare = (variable for variable in relevant if not variable.is_normalised)
        return all(self.normaliser(variable)[1] is TRUE for variable in bare)


def _as_given(fact: Expr) -> Expr:
    """The values of a defined vector show by its name, as other data do."""
    if isinstance(fact, Equal) and all(isinstance(side, Element) for side in fact.args):
        name, values = (side.args[0] for side in fact.args)
        return name if name.is_Symbol and values == seen_name(name) else fact
    return fact


def _elements_outside_sums(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, Element):
        yield expr
    elif not isinstance(expr, OverIndex):
        for arg in expr.args:
            yield from _elements_outside_sums(arg)
