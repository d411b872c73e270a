"""A model's statements, with what has been observed of them."""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from exactbayes.algebra.conditions import Condition, Equal, conjuncts
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import Expr, Symbol, free_symbols, symbol, walk
from exactbayes.algebra.vectors import Element, Length
from exactbayes.errors import DataError, ExactBayesError, ModelError, near_miss
from exactbayes.inference.building import expressions_in, parts_of, symbols_in
from exactbayes.language import FamilyCall, Statement, canonical_name, parse_expression
from exactbayes.values.conversion import to_data


@contextmanager
def located(statement: Statement) -> Iterator[None]:
    """Errors from within say which line they are about."""
    try:
        yield
    except ExactBayesError as error:
        raise type(error)(f"In {statement.where}: {error}") from None


def names_of(statement: Statement) -> tuple[Symbol, ...]:
    return tuple(map(symbol, statement.names))


def seen_name(name: Symbol) -> Symbol:
    """What holds the values that were given to a vector defined with =."""
    return symbol(f"{name.name}_seen")


def is_random(statement: Statement) -> bool:
    return isinstance(statement.right, FamilyCall)


def used_by(statement: Statement) -> frozenset[Symbol]:
    """The names on its right and in its range, other than its own index."""
    return symbols_in((statement.right, *(statement.bounds or ()))) - {statement.index}


def in_order(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Each after those that it uses; otherwise by name, so the order typed changes nothing."""
    owner = {name: statement for statement in statements for name in names_of(statement)}
    sorter: graphlib.TopologicalSorter[tuple[str, ...]] = graphlib.TopologicalSorter()
    for statement in owner.values():
        used = (owner[name].names for name in used_by(statement) & owner.keys())
        may_name_itself = is_random(statement) and (
            statement.index is not None or "Density" in _calls(statement)
        )
        sorter.add(
            statement.names, *(n for n in used if n != statement.names or not may_name_itself)
        )
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        circle = " depends on ".join(names[0] for names in reversed(error.args[1]))
        raise ModelError(f"The model goes in a circle: {circle}.") from None
    ordered = []
    while ready := sorted(sorter.get_ready()):
        ordered += [owner[symbol(names[0])] for names in ready]
        sorter.done(*ready)
    return tuple(ordered)


def _calls(statement: Statement) -> set[str]:
    return {part.name for part in parts_of(statement.right) if isinstance(part, FamilyCall)}


@dataclass(frozen=True)
class Program:
    statements: tuple[Statement, ...]
    """In dependency order."""
    values: tuple[tuple[Symbol, Expr], ...] = ()
    """Of data and of constants."""
    symbolic: frozenset[Symbol] = frozenset()
    """Variables that are observed, but have no value yet."""
    facts: tuple[Expr, ...] = ()
    """Events and summaries."""

    @cached_property
    def owner(self) -> dict[Symbol, Statement]:
        return {name: each for each in self.statements for name in names_of(each)}

    @cached_property
    def given(self) -> dict[Symbol, Expr]:
        return dict(self.values)

    @cached_property
    def expressions(self) -> list[Expr]:
        terms = ((each.right, *(each.bounds or ())) for each in self.statements)
        return [*expressions_in(tuple(terms)), *self.facts]

    @cached_property
    def indices(self) -> frozenset[Symbol]:
        """The names that serve as indices, in statements and in facts."""
        own = {each.index for each in self.statements if each.index is not None}
        parts = (part for fact in self.facts for part in walk(fact))
        used = {part.args[1] for part in parts if isinstance(part, Element)}
        in_model = frozenset(self.owner).union(*map(used_by, self.statements))
        return frozenset(own | {name for name in used if name.is_Symbol}) - in_model

    @cached_property
    def vectors(self) -> frozenset[Symbol]:
        parts = (part for expr in self.expressions for part in walk(expr))
        indexed = {part.args[0] for part in parts if isinstance(part, Element | Length)}
        plates = {name for name, each in self.owner.items() if each.index is not None}
        return frozenset(name for name in indexed | plates if name.is_Symbol)

    @cached_property
    def names(self) -> frozenset[Symbol]:
        """Every variable and constant."""
        used = frozenset(self.owner).union(*map(used_by, self.statements))
        more = (*self.facts, *self.given.values())
        return used.union(*map(free_symbols, more)) - self.indices

    def is_observed(self, name: Symbol) -> bool:
        return name in self.owner and (name in self.given or name in self.symbolic)

    def read(self, text: object, what: str) -> Expr:
        """An expression in the model's names."""
        if not isinstance(text, str):
            raise ModelError(f"{what} is written as text, in quotes; {text!r} is not.")
        defined, vectors = ([name.name for name in names] for names in (self.owner, self.vectors))
        expr = parse_expression(text, defined=defined, vectors=vectors)
        self._refuse_loose_index(expr)
        return expr

    def _refuse_loose_index(self, expr: Expr) -> None:
        """In sum(x*i), the i would be a constant, and not the sum's own index."""
        loose = free_symbols(expr) & self.indices
        for total in (part for part in walk(expr) if isinstance(part, OverIndex)):
            in_use = {part.args[1] for part in walk(total.body) if isinstance(part, Element)}
            for index in loose & free_symbols(total.body) - in_use - {total.variable}:
                raise ModelError(
                    f"Where {index.name} is used as a number, give each vector its index, as in "
                    f"sum(x[{index.name}]*{index.name})."
                )

    def news(self, facts: Iterable[object], keywords: Mapping[str, object]) -> Program:
        """What the arguments of `observe` say, with no statements of its own."""
        values = read_values(keywords)
        self._refuse_words(keywords, values)
        symbolic, events = set(), []
        for fact in (part for text in facts for part in conjuncts(self.read(text, "A fact"))):
            name = fact.args[0] if isinstance(fact, Element) and fact.args[1].is_Symbol else fact
            if name.is_Symbol:
                symbolic.add(self._random(name))
            elif self._gives_value(fact) and fact.args[0] not in values:
                values[fact.args[0]] = fact.args[1]
            elif isinstance(fact, Condition) and free_symbols(fact) & self.owner.keys():
                events.append(fact)
            else:
                self._refuse(fact)
        for name in [name for name in values if name in self.owner]:
            index, seen = self.owner[name].index, seen_name(name)
            if not is_random(self.owner[name]) and index is None:
                events.append(Equal(name, values.pop(name)))
            elif not is_random(self.owner[name]):
                values[seen] = values.pop(name)
                events.append(Equal(Element(name, index), Element(seen, index)))
        return Program((), tuple(values.items()), frozenset(symbolic), tuple(events))

    def joined(self, more: Program) -> Program:
        for name, value in more.values:
            if self.given.get(name, value) != value:
                raise DataError(f"{name.name} already has a value, and cannot be given another.")
        values = self.given | more.given
        return Program(
            in_order(self.statements + more.statements) if more.statements else self.statements,
            tuple(sorted(values.items(), key=lambda pair: pair[0].name)),
            (self.symbolic | more.symbolic).difference(values),
            tuple(dict.fromkeys(self.facts + more.facts)),
        )

    def with_data_as_symbols(self) -> Program:
        data = {y for y in self.given if y in self.owner and is_random(self.owner[y])}
        constants = tuple(pair for pair in self.values if pair[0] not in data)
        return replace(self, values=constants, symbolic=self.symbolic | data)

    def _refuse_words(self, keywords: Mapping[str, object], values: dict[Symbol, Expr]) -> None:
        """Text such as "NA" is a slip in the data, not the name of a new symbol."""
        for given, (name, value) in zip(keywords.values(), values.items(), strict=True):
            if isinstance(given, str) and name in self.owner and free_symbols(value) - self.names:
                raise DataError(
                    f"{name.name} must be a number, but it is {given!r}. "
                    f'To leave it as a symbol, write observe("{name.name}").'
                )

    def _gives_value(self, fact: Expr) -> bool:
        if not isinstance(fact, Equal) or fact.args[0] in self.vectors:
            return False
        return fact.args[0] in self.names and not free_symbols(fact.args[1]) & self.owner.keys()

    def _random(self, name: Symbol) -> Symbol:
        if name in self.owner and not is_random(self.owner[name]):
            raise DataError(f"{name.name} is defined with =, so to observe it, give its value.")
        if name not in self.owner:
            hint = near_miss(name.name, (known.name for known in self.owner))
            raise DataError(
                f"{name.name} is not drawn with ~ in the model, so it cannot be observed.{hint}"
            )
        return name

    def _refuse(self, fact: Expr) -> None:
        for name in sorted(free_symbols(fact) - self.names, key=str)[:1]:
            self._random(name)
        raise DataError(
            "A fact is a variable's name, an event about one such as y < 3, or a summary such as "
            "sum(y) == 10."
        )


def read_at_index(statement: Statement) -> set[Symbol]:
    """The vectors that a statement reads at its own index."""
    parts = (part for expr in expressions_in(statement.right) for part in walk(expr))
    return {p.args[0] for p in parts if isinstance(p, Element) and p.args[1] == statement.index}


def read_values(keywords: Mapping[str, object]) -> dict[Symbol, Expr]:
    values = {}
    for keyword, value in keywords.items():
        name = symbol(canonical_name(keyword))
        if name in values:
            raise DataError(f"{name.name} is given twice.")
        values[name] = to_data(value, name.name)
    return values
