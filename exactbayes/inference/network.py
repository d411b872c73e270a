"""A program's variables, each with its distribution and its factor of the joint density."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AllOf,
    AtMost,
    Equal,
    Less,
    conjuncts,
)
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    ONE,
    Binder,
    Expr,
    Symbol,
    free_symbols,
    symbol,
)
from exactbayes.algebra.substitution import rebuilt, rewritten, substitute
from exactbayes.algebra.vectors import Element, Length, Vector, entries, length
from exactbayes.display.steps import Step, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import DataError, ExactBayesError, LimitError, ModelError, UnsupportedError
from exactbayes.families.choice import Choice
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.support import Reals, Support
from exactbayes.inference import validity
from exactbayes.inference.building import build, family_named, mapped, parts_of
from exactbayes.inference.factorisation import mass_of_kernel
from exactbayes.inference.plates import Plate, find_plates
from exactbayes.inference.program import Program, is_random, located, names_of
from exactbayes.inference.unknown import Unknown, element_symbol
from exactbayes.inference.unrolling import read_across, unrolled
from exactbayes.inference.variable import Variable
from exactbayes.language import FamilyCall, Statement
from exactbayes.values.scope import Scope

MOST_COMPONENTS = 300


class Network:
    """Builds the variables in order, and checks parameters and data as it goes."""

    def __init__(self, program: Program, is_draft: bool = False) -> None:
        """A draft leaves out what waits for a list or a length, such as Dirichlet(alpha)."""
        if is_draft:
            program = replace(program, symbolic=frozenset(read_across(program)))
        self.program = program = unrolled(program)
        self._is_draft = is_draft
        self.plates, implied, self.size_names = find_plates(program)
        self.values = _resolved(program.given | implied)
        validity.check_names(self)
        self.definitions: dict[Symbol, Statement] = {}
        self.variables: list[Variable] = []
        self.scope = Scope(
            (),
            (program.names | self.size_names) - self.values.keys() - program.owner.keys()
            | program.symbolic,
            tuple(self.values.items()),
        )
        validity.require_sizes(self)
        self._supports = Assumptions()
        for statement in program.statements:
            with located(statement):
                if not is_random(statement):
                    self.define(statement)
                elif not (is_draft and self._waits_for_list(statement)):
                    self.variables.append(self._variable(statement))

    @property
    def unknowns(self) -> dict[Symbol, Unknown]:
        return {u.symbol: u for variable in self.variables for u in variable.unknowns}

    @property
    def known(self) -> Assumptions:
        """The conditions on constants, and the unknowns' supports."""
        return self.scope.known.plus(*self._supports.conditions)

    def ancestry(self, symbols: Iterable[Symbol]) -> list[Variable]:
        """The variables of these unknowns, and of all that they depend on, in order."""
        wanted, found = set(symbols), []
        for variable in reversed(self.variables):
            if variable.symbols & wanted:
                found.append(variable)
                wanted |= variable.kernel.symbols
        return found[::-1]

    def expanded(self, expr: Expr, index: Symbol | None = None, plate: Plate | None = None) -> Expr:
        """With definitions and values in, and a plate's unknowns as symbols at its own index."""
        if plate and index != plate.index:
            expr = substitute(expr, {index: plate.index})
        expr = self.inlined(expr)
        validity.refuse_lists_as_numbers(expr, self.values)
        expr = substitute(expr, self.values)

        def with_unknowns(part: Expr, index: Symbol) -> Expr:
            if isinstance(part, Binder) and part.variable == index:  # It runs over them all.
                return part
            if isinstance(part, Element) and part.args[1] == index and self.is_latent(part.args[0]):
                return element_symbol(*part.args)
            return rebuilt(part, [with_unknowns(arg, index) for arg in part.args])

        return with_unknowns(expr, plate.index) if plate else expr

    def inlined(self, expr: Expr) -> Expr:
        def inline(part: Expr) -> Expr:
            vector = part.args[0] if isinstance(part, Element | Length) else None
            if isinstance(part, Length) and vector in self.plates:
                return self.plates[vector].size
            if vector in self.definitions and self.definitions[vector].index is not None:
                return substitute(
                    self.definitions[vector].right, {self.definitions[vector].index: part.args[1]}
                )
            return part

        scalars = {name: s.right for name, s in self.definitions.items() if s.index is None}
        return substitute(rewritten(expr, inline), scalars)

    def is_latent(self, name: Expr) -> bool:
        statement = self.program.owner.get(name)
        return bool(statement and is_random(statement) and not self.program.is_observed(name))

    def define(self, statement: Statement) -> None:
        right = self.inlined(statement.right)
        self.definitions[names_of(statement)[0]] = replace(statement, right=right)

    def require(self, condition: Expr, error: type[ExactBayesError], needed_by: object) -> None:
        self.scope = self.scope.requiring(condition, error, phrase("{}", needed_by))

    def _waits_for_list(self, statement: Statement) -> bool:
        if statement.right.name == "Multinomial":  # Costly while each count is an unknown.
            return True
        calls = (part for part in parts_of(statement.right) if isinstance(part, FamilyCall))
        listed = (
            c
            for c in calls
            if c.name == "Mixture" or getattr(family_named(c.name), "takes_vectors", False)
        )
        lists = (call.args for call in listed)
        return any(
            getattr(arg, "is_Symbol", False) and arg not in self.values
            for args in lists
            for arg in args
        )

    def term_of(self, statement: Statement) -> FamilyCall:
        """Its right side, expanded."""
        own, plate = names_of(statement), self.plates.get(names_of(statement)[0])
        plate = plate if statement.index is not None else None
        # A Density's kernel names its own variable, which must stay a symbol even if observed.
        marks = {name: symbol(f"·{name.name}") for name in own}

        def expand(expr: Expr) -> Expr:
            if statement.right.name in ("Density", "Truncated", "Mixture"):
                element = Element(own[0], statement.index) if plate else None
                expr = rewritten(expr, lambda part: own[0] if part == element else part)
                expr = substitute(expr, marks)
            return self.expanded(expr, statement.index, plate)

        term: FamilyCall = mapped(statement.right, expand)
        return term

    def _variable(self, statement: Statement) -> Variable:
        names, term = names_of(statement), self.term_of(statement)
        plate = self.plates[names[0]] if statement.index is not None else None
        if plate:
            validity.check_unknown_length(self, plate)
        if len(names) > 1:
            return self._joint_density(names, term, plate)
        name, steps = names[0], tuple[Step, ...]()
        if term.name == "Jeffreys":
            from exactbayes.inference.jeffreys import jeffreys_prior

            law, steps = jeffreys_prior(self, name, term)
        else:
            validity.refuse_lists(self, term)
            law = build(term, symbol(f"·{name.name}"))
        if not isinstance(law, Distribution):
            raise ModelError(f"{term.name} is a support, not a distribution; see Density.")
        at, unknowns = self._value_and_unknowns(name, law, plate)
        known = plate.inside(self.known) if plate else self.known
        domain = AllOf(*(requirement.condition for requirement in law.conditions))
        if not unknowns:
            validity.check_data(self, name, law, plate)
        known = known.plus(domain, *(self.scope.known.conditions))
        law = law.derived(Scope.assuming(known), law.origin)
        is_bare = isinstance(law, Density)
        if isinstance(law, Density):
            support = Kernel.where(law.span().contains(at))
            kernel = support * Kernel.of(
                law.unnormalised(at), known.plus(law.span().surely_contains(at))
            )
        elif isinstance(law, Choice) and unknowns and law.is_numeric:
            # Its weights come in with its position, so that a long list is never written out.
            kernel = Kernel.where(replace(law.span(), is_discrete=law.is_whole).contains(at))
        else:
            kernel = law.kernel_at(at, known)
        if kernel.is_zero:
            raise DataError(f"{name.name} = {to_text(at)} has probability zero under {law}.")
        kernel = kernel if isinstance(law, Choice) else _opened(kernel, unknowns)
        data = kernel.conditions if not unknowns else self._true_of_any_datum(law)
        restriction = validity.restriction(self, domain, law, plate, data)
        variable = Variable(
            names, law, at, kernel * restriction, unknowns, plate, not is_bare, steps, domain
        )
        return self._registered(self._normalised_if_needed(variable))

    def _true_of_any_datum(self, law: Distribution) -> tuple[Expr, ...]:
        """A draft leaves to the data what any of them would rule out, as t < 0 in Uniform(0, t)."""
        is_open = self._is_draft and law.parameters and not getattr(law, "is_vector_valued", False)
        return conjuncts(law.span().is_filled()) if is_open else ()

    def _value_and_unknowns(
        self, name: Symbol, law: Any, plate: Plate | None
    ) -> tuple[Expr, tuple[Unknown, ...]]:
        is_vector = getattr(law, "is_vector_valued", False)
        if is_vector and plate:
            raise UnsupportedError(f"A {type(law).__name__} with an index is out of reach.")
        if self.program.is_observed(name):
            value: Expr = self.values.get(name, name)
            expected = law.size if is_vector else None
            if not plate and not value.is_Symbol and length(value) != expected:
                wanted = (
                    f"{expected} values"
                    if is_vector
                    else f"one number (for a list, write {name.name}[i] in the model)"
                )
                raise DataError(f"{name.name} needs {wanted}, but was given {length(value) or 1}.")
            return Element(value, plate.index) if plate else value, ()
        symbols = [element_symbol(name, plate.index) if plate else name]
        if is_vector and law.size > MOST_COMPONENTS:
            raise LimitError(f"An unknown vector is limited to {MOST_COMPONENTS} components.")
        if is_vector:
            symbols = [element_symbol(name, sympy.Integer(k + 1)) for k in range(law.size)]
            self.values[name] = Vector(*symbols)
        is_whole = law.is_whole if isinstance(law, Choice) else law.is_discrete
        unknowns = tuple(Unknown(x, is_whole, law) for x in symbols)
        return self.values[name] if is_vector else symbols[0], unknowns

    def _joint_density(
        self, names: tuple[Symbol, ...], term: FamilyCall, plate: Plate | None
    ) -> Variable:
        supports = [build(arg) for arg in term.args[1:]] or [Reals()] * len(names)
        body = term.args[0] if term.args else ONE
        is_well_formed = len(supports) == len(names) and all(
            isinstance(s, Support) for s in supports
        )
        if (
            term.name not in ("Density", "Flat")
            or not is_well_formed
            or plate
            or term.keywords
            or isinstance(body, FamilyCall | tuple)
        ):
            raise ModelError(
                "Several names take Density(kernel, one support for each), with no index."
            )
        at = {symbol(f"·{name.name}"): self.values.get(name, name) for name in names}
        spans = (
            support.span.contains(value)
            for support, value in zip(supports, at.values(), strict=True)
        )
        unknowns = tuple(
            Unknown(name, support.is_discrete)
            for name, support in zip(names, supports, strict=True)
            if not self.program.is_observed(name)
        )
        support = _opened(Kernel.where(*(substitute(span, at) for span in spans)), unknowns)
        if support.is_zero:
            raise DataError("The values given lie outside the Density's support.")
        kernel = support * Kernel.of(substitute(body, at), self.known.plus(support.condition))
        variable = Variable(names, None, Vector(*at.values()), kernel, unknowns, None, False)
        return self._registered(self._normalised_if_needed(variable))

    def _normalised_if_needed(self, variable: Variable) -> Variable:
        """A Density's constant cannot wait if it depends on other unknowns, or weighs data."""
        has_parents = variable.kernel.symbols & self.unknowns.keys()
        if variable.is_normalised or not (has_parents or variable.plate or not variable.unknowns):
            return variable
        kernel, unknowns = variable.kernel, variable.unknowns
        if variable.law is not None and not unknowns:
            x, span = variable.law.dummy(), variable.law.span()
            kernel = Kernel.where(span.surely_contains(x))
            kernel *= Kernel.of(variable.law.unnormalised(x), self.known.plus(kernel.condition))
            unknowns = (Unknown(x, span.is_discrete),)
        elif len(unknowns) < len(variable.names):
            return variable
        known = variable.plate.inside(self.known) if variable.plate else self.known
        mass, finite_if = mass_of_kernel(kernel, unknowns, known)
        if finite_if is FALSE:
            return variable
        restriction = validity.restriction(
            self, finite_if, variable.law or Density(1), variable.plate, ()
        )
        return replace(
            variable, kernel=variable.kernel * restriction / mass.factors(), is_normalised=True
        )

    def _registered(self, variable: Variable) -> Variable:
        conditions = variable.kernel.conditions if variable.unknowns else ()
        is_simplex = (
            getattr(variable.law, "is_vector_valued", False)
            and variable.unknowns
            and not variable.law.is_discrete
        )
        whole = Equal(sympy.Add(*entries(variable.at)), ONE) if is_simplex else TRUE
        shares = entries(variable.at) if is_simplex and len(variable.unknowns) > 1 else ()
        self._supports = self._supports.plus(*conditions, whole, *(Less(t, ONE) for t in shares))
        return variable


def _opened(kernel: Kernel, unknowns: tuple[Unknown, ...]) -> Kernel:
    """Without the ends of a real unknown's support, which have probability zero."""
    real = {unknown.symbol for unknown in unknowns if not unknown.is_discrete}
    opened = (
        Less(*c.args) if isinstance(c, AtMost) and real & set(c.args) else c
        for c in kernel.conditions
    )
    return kernel.factors() * Kernel.where(*opened)


def _resolved(values: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
    """One value may be written in terms of another."""
    for _ in values:
        if not any(free_symbols(value) & values.keys() for value in values.values()):
            return values
        values = {name: substitute(value, values) for name, value in values.items()}
    for name in values:
        raise DataError(f"The value of {name.name} is written in terms of itself.")
    return values
