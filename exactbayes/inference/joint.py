"""An unnormalised density of several unknowns, and the record of how it was reached."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import TRUE, AtMost, Equal, Whole, conjuncts
from exactbayes.algebra.elementary import base_and_exponent
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import Expr, Symbol, depends, free_symbols, rational, walk
from exactbayes.algebra.solving import is_bound
from exactbayes.algebra.span import Span, projected, stretches
from exactbayes.algebra.vectors import Data, Element
from exactbayes.display.steps import DensityOf, Phrase, Step, phrase
from exactbayes.errors import DataError
from exactbayes.families.catalogue import integrate_by_families
from exactbayes.inference.unknown import Unknown
from exactbayes.integration.routine import Integration
from exactbayes.values.scope import Scope


@dataclass(frozen=True)
class Elimination:
    """One unknown gone, and with it its distribution given those that were left."""

    unknown: Unknown
    kernel: Kernel
    """The joint kernel just before."""
    integration: Integration | None
    """None where it was summed term by term."""
    terms: tuple[tuple[Expr, Expr], ...] = ()
    """(value, weight) for each term."""


class _Tried(dict[object, tuple[object, Integration]]):
    """Integrations, each with the prior that broke its ties. A pickle leaves them behind."""

    def __reduce__(self) -> tuple[object, ...]:
        return _Tried, ()


@dataclass(frozen=True)
class Joint:
    """An unnormalised density of some unknowns, and how it was reached."""

    kernel: Kernel
    unknowns: tuple[Unknown, ...]
    scope: Scope
    data: tuple[Expr, ...] = ()
    """What it is conditional on, for display."""
    is_surely_proper: bool = False
    """Every prior is proper, so the total mass is finite without asking."""
    majorant: Joint | None = None
    """A proper prior, where the likelihood is a probability. Its finite means are finite here."""
    improper_because: Phrase | None = None
    implied: tuple[Expr, ...] = ()
    """Conditions on constants that hold because the total is finite, and so need no stating."""
    steps: tuple[Step, ...] = ()
    eliminated: tuple[Elimination, ...] = ()
    deferred: tuple[tuple[Symbol, Expr], ...] | None = None
    """While it is only a prior: where each integral so far is finite. The data will judge."""
    tried: _Tried = field(default_factory=_Tried, compare=False, repr=False)
    """Shared by all that come from one joint, since a question tries several orders."""

    @property
    def known(self) -> Assumptions:
        """Of the constants alone. What is known of the unknowns is in the kernel's conditions."""
        return self.scope.known.plus(*self.implied)

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(unknown.symbol for unknown in self.unknowns)

    @property
    def reals(self) -> tuple[Symbol, ...]:
        return tuple(unknown.symbol for unknown in self.unknowns if not unknown.is_discrete)

    @property
    def counts(self) -> tuple[Symbol, ...]:
        return tuple(unknown.symbol for unknown in self.unknowns if unknown.is_discrete)

    @property
    def inside(self) -> Assumptions:
        """What is known of the constants, and of the unknowns wherever the density is not zero."""
        return self.known.plus(self.kernel.condition)

    def where(self, *conditions: Expr) -> Joint:
        return replace(self, kernel=self.kernel * Kernel.where(*conditions))

    def can_hold(self, condition: Expr) -> Expr | None:
        """When, in terms of the constants, it has a probability above zero. None if unsolved."""
        variables = [(unknown.symbol, unknown.is_discrete) for unknown in reversed(self.unknowns)]
        return projected((*self.kernel.conditions, condition), variables, self.known)

    @property
    def name(self) -> DensityOf:
        return DensityOf(self.symbols, self.data)

    def unknown(self, x: Symbol) -> Unknown:
        return self.unknowns[self.symbols.index(x)]

    def noting(self, *steps: Step) -> Joint:
        return replace(self, steps=self.steps + steps)

    def integration(self, unknown: Unknown) -> Integration:
        x, is_discrete = unknown.symbol, unknown.is_discrete
        key = self.kernel, x, is_discrete, self.known.conditions
        prior, found = self.tried.get(key, (None, None))
        if found is None or prior is not unknown.prior:
            found = integrate_by_families(self.kernel, x, is_discrete, self.known, unknown.prior)
            self.tried[key] = unknown.prior, found
        return found

    def with_constant_conditions_stated(self) -> Joint:
        """The kernel's conditions on constants alone become conditions of the result."""
        moving, fixed = Kernel.where(*self.kernel.conditions).split(*self.symbols)
        scope = self.scope.requiring(fixed.condition, DataError, phrase("What was observed"))
        return replace(self, kernel=self.kernel.factors() * moving, scope=scope)

    def with_whole_totals(self) -> Joint:
        """Where counts add up to a constant, it states that the constant is whole."""
        pairs = (c.args for c in self.kernel.conditions if isinstance(c, Equal))
        sides = (sides for pair in pairs for sides in (pair, pair[::-1]))
        counts = self.known.plus(*map(Whole, self.counts))
        return self.where(
            *(
                Whole(b)
                for a, b in sides
                if not depends(b, *self.symbols) and counts.holds(Whole(a))
            )
        )

    def without_empty_ends(self, questions: Sequence[Expr]) -> Joint:
        """A count at which a factor is 0 is ruled out, or a question's 1/x would cancel that 0."""
        has_pole = any(
            base_and_exponent(part)[1].is_negative for q in questions for part in walk(q)
        )
        return self.where(*self.kernel.nonzero_at(self.counts, self.known, has_pole))

    def own_spans(self, unknown: Unknown) -> list[Span]:
        """Where it may lie, by the conditions that are on it alone."""
        x = unknown.symbol
        own = tuple(c for c in self.kernel.conditions if free_symbols(c) == {x})
        return [stretch.span for stretch in stretches(own, x, unknown.is_discrete, self.known)]

    def with_ranges_of_counts(self) -> Joint:
        """Where b <= a and a <= 3, it states that b <= 3, so that b's values can be listed."""
        kernel = self.kernel
        for x in self.counts:
            linked = (free_symbols(c) for c in kernel.conditions if depends(c, x))
            if any(len(symbols & set(self.symbols)) > 1 for symbols in linked):
                others = [(u.symbol, u.is_discrete) for u in self.unknowns[::-1] if u.symbol != x]
                implied = conjuncts(projected(kernel.conditions, others, self.known) or TRUE)
                ends = (c for c in implied if is_bound(c, x) and free_symbols(c) == {x})
                kernel *= Kernel.where(*ends, *_ends_from_lists(kernel, x))
        return replace(self, kernel=kernel)

    def without_constant(self) -> Joint:
        return replace(self, kernel=self.kernel.split(*self.symbols)[0])

    def linked_to(self, symbols: Collection[Symbol]) -> Joint:
        """Without the unknowns that are independent of these, nor their factors."""
        kernel, mine = self.kernel, set(self.symbols)
        parts = [
            *(sympy.Tuple(*pair) for pair in kernel.powers),
            *sympy.Add.make_args(kernel.logarithm),
            *kernel.conditions,
        ]
        groups = [free_symbols(part) & mine for part in parts]
        linked = mine.intersection(symbols)
        while more := set().union(*(group for group in groups if group & linked)) - linked:
            linked |= more
        if linked == mine:
            return self
        kept = tuple(unknown for unknown in self.unknowns if unknown.symbol in linked)
        return replace(self, kernel=kernel.split(*mine - linked)[1], unknowns=kept)


def _ends_from_lists(kernel: Kernel, x: Symbol) -> Iterator[Expr]:
    """What is at most an entry of a list of numbers is at most the largest of them."""
    for condition in (c for c in kernel.conditions if is_bound(c, x)):
        low, high = condition.args
        if isinstance(high, Element) and isinstance(high.args[0], Data):
            yield AtMost(x, rational(high.args[0].largest))
        if isinstance(low, Element) and isinstance(low.args[0], Data):
            yield AtMost(rational(low.args[0].smallest), x)


def impossible() -> DataError:
    return DataError("What was observed has probability zero under the model.")
