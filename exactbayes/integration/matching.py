"""A family's parameters, found by matching its own collected density with a kernel's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import Protocol, Self, TypeAlias

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.elementary import Power
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import NOT_FINITE, ZERO, Expr, Symbol, free_symbols, symbol, walk
from exactbayes.algebra.solving import inverse
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import is_same, tidy
from exactbayes.errors import ModelError
from exactbayes.integration.collection import Collected, Shape, collect

Equation: TypeAlias = tuple[Expr, Expr]
"""An expression in a family's parameters, and what it has to equal."""


class Family(Protocol):
    """What the routine needs to know of a named distribution."""

    @classmethod
    def general(cls) -> Self:
        """The member whose parameters are symbols that no user can write."""

    @classmethod
    def of(cls, *args: Expr) -> Self: ...

    @property
    def args(self) -> tuple[Expr, ...]: ...

    def span(self) -> Span: ...

    def domain(self) -> Expr: ...

    def density_formula(self, x: Expr) -> Expr: ...

    def mass_of(self, span: Span, known: Assumptions) -> Expr: ...


@dataclass(frozen=True)
class Template:
    member: Family
    collected: Collected
    known: Assumptions


@lru_cache(maxsize=128)
def density_template(family: type[Family]) -> Template | None:
    member, x = family.general(), symbol("·")
    span = member.span()
    known = Assumptions([member.domain(), span.surely_contains(x)])
    collected = collect(Kernel.of(member.density_formula(x), known), x, span.is_discrete, known)
    return None if collected is None else Template(member, collected, known)


def solutions(
    template: Template, observed: Collected, span: Span | None = None
) -> Iterator[dict[Symbol, Expr]]:
    """Parameters for which the two agree. The span's ends fill in any that are left open."""
    ours, theirs = template.collected.weights, observed.weights
    own = template.member.span()
    ends = [(own.lower, span.lower), (own.upper, span.upper)] if span else []
    pairings = _root_pairings if Shape("ratio") in ours else _term_pairings
    for equations in pairings(ours, theirs):
        solution = _solved(equations, ends, template)
        if solution is not None:
            yield solution


def _term_pairings(ours: dict[Shape, Expr], theirs: dict[Shape, Expr]) -> Iterator[list[Equation]]:
    """Each of their terms is one of ours. Ours that are left over have weight zero."""
    for chosen in permutations(ours, len(theirs)):
        pairs = list(zip(chosen, theirs, strict=True))
        if all(a.kind == b.kind for a, b in pairs):
            yield [
                *(pair for a, b in pairs for pair in zip(a.constants, b.constants, strict=True)),
                *((ours[a], theirs[b]) for a, b in pairs),
                *((ours[a], ZERO) for a in ours if a not in chosen),
            ]


def _root_pairings(ours: dict[Shape, Expr], theirs: dict[Shape, Expr]) -> Iterator[list[Equation]]:
    """Each of their roots is one of ours. Ours that are left over cancel, above with below."""
    ratio = ours[Shape("ratio")], theirs.get(Shape("ratio"), ZERO)
    if sum(abs(m) for shape, m in theirs.items() if shape.kind == "root") > 8:
        return
    our_top, our_bottom, top, bottom = (_roots(w, side) for w in (ours, theirs) for side in (1, -1))
    if not 0 <= len(our_top) - len(top) == len(our_bottom) - len(bottom):
        return
    for above in permutations(our_top):
        for below in permutations(our_bottom):
            spare = zip(above[len(top) :], below[len(bottom) :], strict=True)
            yield [
                ratio,
                *zip(above, top, strict=False),
                *zip(below, bottom, strict=False),
                *((a - b, ZERO) for a, b in spare),
            ]


def _roots(weights: dict[Shape, Expr], side: int) -> list[Expr]:
    roots = ((shape.constants[0], m) for shape, m in weights.items() if shape.kind == "root")
    return [root for root, multiplicity in roots for _ in range(side * multiplicity)]


def _solved(
    equations: Sequence[Equation], fallbacks: Sequence[Equation], template: Template
) -> dict[Symbol, Expr] | None:
    """One parameter at a time, from an equation in which it is the only one still open."""
    parameters = set(template.member.args)
    solution: dict[Symbol, Expr] = {}
    pending = list(equations)
    while True:
        for left, right in [
            e for e in pending if free_symbols(e[0]) & parameters <= solution.keys()
        ]:
            if not is_same(substitute(left, solution), right):
                return None
            pending.remove((left, right))
        if solution.keys() == parameters:
            return solution
        for left, right in (*pending, *fallbacks):
            still_open = free_symbols(left) & parameters - solution.keys()
            if len(still_open) == 1:
                (parameter,) = still_open
                value = _value_of(parameter, substitute(left, solution), right, template.known)
                if value is not None:
                    solution[parameter] = value
                    pending = [equation for equation in pending if equation != (left, right)]
                    break
        else:
            return None


def _value_of(parameter: Symbol, left: Expr, right: Expr, known: Assumptions) -> Expr | None:
    try:
        value = inverse(left, parameter, right, known)
    except ModelError:  # The root of a negative number.
        return None
    if value is None or value.has(*NOT_FINITE):
        return None
    may_be_infinite = any(isinstance(p, Power) and p.args[0] is ZERO for p in walk(value))
    return None if may_be_infinite else tidy(value)
