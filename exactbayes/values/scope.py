"""The conditions under which a result holds, and their checking when values arrive."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.book_form import with_sides_apart
from exactbayes.algebra.conditions import FALSE, TRUE, Equal, conjuncts
from exactbayes.algebra.indexed import ForAll
from exactbayes.algebra.node import Expr, Symbol, depends, free_symbols, rational, symbol, walk
from exactbayes.algebra.substitution import decided, rewritten, substitute
from exactbayes.algebra.sympy_form import to_sympy
from exactbayes.algebra.vectors import Data, Element, Length, length
from exactbayes.display.shown import Shown
from exactbayes.display.steps import Phrase, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import DataError, ExactBayesError, ModelError, near_miss
from exactbayes.language import canonical_name
from exactbayes.values.conversion import to_data


@dataclass(frozen=True, repr=False)
class Requirement(Shown):
    """One condition on the symbols of a result."""

    condition: Expr
    error: type[ExactBayesError] = ModelError
    needed_by: Phrase = Phrase("The result")

    @property
    def expr(self) -> Expr:
        """The condition as a SymPy Boolean."""
        return to_sympy(self.condition, as_truth=True)

    def shown(self) -> object:
        return with_sides_apart(self.condition)

    def given(self, values: Mapping[Symbol, Expr]) -> Expr:
        """What is left of it once these values are in. Raises its error if it fails."""
        left = decided(substitute(self.condition, values))
        if left is FALSE:
            raise self.failure(values)
        return left

    def failure(self, values: Mapping[Symbol, Expr]) -> ExactBayesError:
        """Names the condition and the values at fault; for data, the first position."""
        from exactbayes.algebra.data_reduction import first_failure

        condition, values = self.condition, dict(values)
        for data in condition.atoms(Data):  # Data are named, so that a position can be.
            condition, values[symbol(data.name)] = unfolded(condition, data), data
        if isinstance(condition, ForAll):
            # Built unfolded: folded, it would be FALSE, which no longer says where.
            args = (substitute(arg, values) for arg in condition.args)
            closed = sympy.Expr.__new__(ForAll, *args)
            position = None if free_symbols(closed) else first_failure(closed)
            if position is not None:
                condition = substitute(condition.body, {condition.variable: rational(position)})
        parts = [p for p in walk(condition) if isinstance(p, Element | Length) or p in values]
        found = {part: substitute(part, values) for part in sorted(parts, key=to_text)}
        facts = [
            phrase("{} = {}", part, value)
            for part, value in found.items()
            if length(value) is None and value != part and not free_symbols(value)
        ]
        template = "{} needs {}, but {}." if facts else "{} needs {}, which does not hold{}."
        return self.error(to_text(phrase(template, self.needed_by, condition, tuple(facts))))


def unfolded(expr: Expr, data: Data) -> Expr:
    """With the data's name for the data."""
    return rewritten(expr, lambda part: symbol(data.name) if part == data else part)


@dataclass(frozen=True)
class Scope:
    """A result's requirements, and the names that `subs` accepts for it."""

    requirements: tuple[Requirement, ...] = ()
    names: frozenset[Symbol] = frozenset()
    values: tuple[tuple[Symbol, Expr], ...] = field(default=(), compare=False)
    """The names that have been given values already."""

    @cached_property
    def known(self) -> Assumptions:
        return Assumptions(requirement.condition for requirement in self.requirements)

    def __getstate__(self) -> dict[str, object]:
        return {"requirements": self.requirements, "names": self.names, "values": self.values}

    def __or__(self, other: Scope) -> Scope:
        if other is self or not (other.requirements or other.names or other.values):
            return self
        values = tuple((dict(other.values) | dict(self.values)).items())
        return Scope(self.requirements, self.names | other.names, values)._with(other.requirements)

    def requiring(self, condition: Expr, error: type[ExactBayesError], needed_by: Phrase) -> Scope:
        """With a condition that may be assumed from now on. Raises if it cannot hold."""
        scope = self
        for part in conjuncts(condition):
            part = scope.known.without_signed_factors(part)
            requirement = Requirement(part, error, needed_by)
            verdict = scope.known.holds(part)
            if verdict is False:
                raise requirement.failure({})
            if verdict is None:
                scope = scope._with([requirement])
        return scope

    def _with(self, more: Iterable[Requirement]) -> Scope:
        by_condition = {requirement.condition: requirement for requirement in self.requirements}
        for requirement in more:
            by_condition.setdefault(requirement.condition, requirement)
        return replace(self, requirements=tuple(by_condition.values()))

    def beyond(self, other: Scope) -> list[Requirement]:
        """Its requirements that the other lacks."""
        return [r for r in self.requirements if r not in other.requirements]

    def without(self, *names: Symbol) -> Scope:
        """With no mention of these."""
        kept = tuple(r for r in self.requirements if not depends(r.condition, *names))
        return Scope(kept, self.names.difference(names), self.values)

    @staticmethod
    def assuming(known: Assumptions) -> Scope:
        """For work inside the engine, which takes these conditions for granted."""
        return Scope(tuple(map(Requirement, known.conditions)))

    def values_for(self, given: Mapping[str, object], *exprs: Expr) -> dict[Symbol, Expr]:
        """Keywords as values by symbol. A vector also gives the symbol that is its length."""
        conditions = [requirement.condition for requirement in self.requirements]
        names = self.names.union(*map(free_symbols, (*exprs, *conditions)))
        values: dict[Symbol, Expr] = {}
        for keyword, value in given.items():
            name = symbol(canonical_name(keyword))
            if name not in names:
                hint = near_miss(name.name, (known.name for known in names))
                raise ModelError(f"There is no symbol {keyword} here to give a value to.{hint}")
            if name in values:
                raise ModelError(f"{name} is given twice.")
            values[name] = to_data(value, name.name)
        parts = [part for expr in (*exprs, *conditions) for part in walk(expr)]
        check_shapes(values, {p.args[0] for p in parts if isinstance(p, Element | Length)})
        return values | implied_lengths(conditions, values)

    def given(self, values: Mapping[Symbol, Expr]) -> Scope:
        """After substitution: what can be decided is checked, and the rest is carried."""
        left = (
            replace(requirement, condition=part)
            for requirement in self.requirements
            for part in conjuncts(requirement.given(values))
            if part is not TRUE
        )
        names = (self.names - values.keys()).union(*map(free_symbols, values.values()))
        return Scope((), names, (*self.values, *values.items()))._with(left)


NO_SCOPE = Scope()


def scope_of(*given: object) -> Scope:
    """The conditions that come with any Values or Distributions among a user's arguments."""
    scope = NO_SCOPE
    for item in given:
        if isinstance(item, list | tuple):
            scope |= scope_of(*(entry for entry in item if hasattr(entry, "scope")))
        else:
            scope |= getattr(item, "scope", NO_SCOPE)
    return scope


def check_shapes(values: Mapping[Symbol, Expr], vectors: Iterable[Symbol]) -> None:
    for name, value in values.items():
        is_list = length(value) is not None
        if name in vectors and not is_list and not value.is_Symbol:
            raise DataError(f"{name} is a vector, so it needs a list, not {to_text(value)}.")
        if is_list and name not in vectors:
            raise DataError(
                f"{name} is a single number here, but it was given {length(value)} values. "
                f"For a list of them, write {name}[i] in the model."
            )


def implied_lengths(
    conditions: Iterable[Expr], values: Mapping[Symbol, Expr]
) -> dict[Symbol, Expr]:
    """Where len(y) == n is required and y is given, n need not be."""
    lengths: dict[Symbol, Expr] = {}
    for condition in conditions:
        if isinstance(condition, Equal) and isinstance(condition.args[0], Length):
            measured, size = substitute(condition.args[0], values), condition.args[1]
            if size.is_Symbol and size not in values and measured.is_Integer:
                lengths.setdefault(size, measured)
    return lengths
