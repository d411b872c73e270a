"""The names that a claim about a result may use, and what is known of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from exactbayes.algebra.conditions import TRUE, AllOf
from exactbayes.algebra.node import (
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    symbol,
)
from exactbayes.algebra.rational import size
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.algebra.vectors import Element, length
from exactbayes.checks import reading
from exactbayes.checks.limits import MOST_FAMILIES, MOST_PARTS, within_limits
from exactbayes.checks.ranges import oriented, taken_for_granted
from exactbayes.checks.setting import Setting, require_indices, vectors_in
from exactbayes.checks.verdict import Verdict
from exactbayes.display.steps import phrase
from exactbayes.errors import LimitError, ModelError, near_miss
from exactbayes.inference.building import expressions_in, mapped, parts_of
from exactbayes.language import FamilyCall, parse_term
from exactbayes.values.scope import Scope


@dataclass(frozen=True)
class Vocabulary:
    scope: Scope
    formulas: tuple[Expr, ...]
    """Those of the result itself."""
    variables: tuple[Symbol, ...] = ()
    facts: tuple[Expr, ...] = ()
    """What holds beyond the scope's requirements."""
    assumed: Expr = TRUE

    @cached_property
    def _conditions(self) -> tuple[Expr, ...]:
        return (*(requirement.condition for requirement in self.scope.requirements), *self.facts)

    @cached_property
    def values(self) -> dict[Symbol, Expr]:
        return {name: value for name, value in self.scope.values if name not in self.variables}

    @cached_property
    def names(self) -> frozenset[Symbol]:
        used = map(free_symbols, (*self.formulas, *self._conditions))
        return self.scope.names.union(self.variables, self.values, *used)

    @cached_property
    def _vectors(self) -> list[Symbol]:
        given = (name for name, value in self.values.items() if length(value) is not None)
        return [*vectors_in((*self.formulas, *self._conditions)), *given]

    def about(self, *variables: Symbol) -> Vocabulary:
        return replace(self, variables=variables)

    def assuming(self, condition: Expr) -> Vocabulary:
        """What a claim says after `for`, about the constants."""
        return replace(self, assumed=AllOf(self.assumed, condition))

    def read(self, text: str) -> tuple[Vocabulary, Any]:
        """A formula, a list or the call of a family; and what is assumed once it is read."""
        term = parse_term(text, **self._spellings)
        families = sum(isinstance(part, FamilyCall) for part in parts_of(term))
        if families > MOST_FAMILIES or sum(map(size, expressions_in(term))) > MOST_PARTS:
            raise LimitError(
                f"A claim is limited to {MOST_PARTS:,} parts and {MOST_FAMILIES} families."
            )
        term = mapped(term, self.admitted)
        if not any(expr.has(Binder) for expr in expressions_in(term)):
            return self, term
        stated = self.setting(term)
        needed = (c for expr in expressions_in(term) for c in taken_for_granted(expr, stated))
        words = self.assuming(AllOf(*(c for c in needed if not depends(c, *self.variables))))
        setting = words.setting(term)
        return words, mapped(term, lambda expr: oriented(expr, setting))

    def condition(self, text: str) -> Expr:
        return self.admitted(reading.condition(text, **self._spellings))

    def admitted(self, expr: Expr) -> Expr:
        """With the values that were given in place of their names."""
        expr = rewritten(expr, self._as_one_name)
        for name in sorted(free_symbols(expr) - self.names, key=str):
            known = sorted(known.name for known in self.names)
            listing = f" Its names are {', '.join(known)}." if known else ""
            hint = near_miss(name.name, known) or listing
            raise ModelError(f"The claim uses {name.name}, which the result does not have.{hint}")
        if expr not in self._vectors:
            require_indices(expr, self._vectors)
        for name in vectors_in([expr]):
            if name not in self._vectors:
                raise ModelError(f"The claim uses {name.name} as a vector, but it is one number.")
        return substitute(within_limits(expr), self.values)

    def _as_one_name(self, part: Expr) -> Expr:
        """The unknown t[1] is a symbol of its own."""
        name = symbol("{}[{}]".format(*part.args)) if _is_entry(part) else None
        return name if name in self.names else part

    def setting(self, *terms: Any) -> Setting:
        exprs = [*self.formulas, *expressions_in(terms)]
        own = free_symbols_of(self.formulas).difference(self.variables)
        setting = Setting.of((*self._conditions, self.assumed), exprs)
        return replace(setting, is_possible=self.assumed is TRUE, reported=own)

    def qualified(self, verdict: Verdict) -> Verdict:
        """A claim that is right only as far as it goes says how far that is."""
        if self.assumed is TRUE or not verdict:
            return verdict
        return replace(verdict, proviso=phrase(", where {}{}", self.assumed, verdict.proviso or ""))

    @property
    def _spellings(self) -> dict[str, list[str]]:
        return {"defined": _spelled(self.names), "vectors": _spelled(self._vectors)}


def _is_entry(part: Expr) -> bool:
    return isinstance(part, Element) and all(arg.is_Symbol or arg.is_Integer for arg in part.args)


def _spelled(names: Iterable[Symbol]) -> list[str]:
    return [name.name for name in names]
