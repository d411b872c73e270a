"""What is assumed of the names in a comparison."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import FALSE, AllOf, AtMost, Equal, Whole, conjuncts
from exactbayes.algebra.elementary import Largest
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import (
    ONE,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    walk,
)
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.algebra.vectors import Element, Length
from exactbayes.errors import ModelError


@dataclass(frozen=True)
class Setting:
    conditions: tuple[Expr, ...] = ()
    sizes: Mapping[Symbol, Expr] = field(default_factory=dict)
    """The length of each symbolic vector: a formula, or a Length that is free to vary."""
    continuous: frozenset[Symbol] = frozenset()
    """The variables of densities, whose values at single points do not matter."""
    is_possible: bool = False
    """Whether the conditions are trusted not to contradict one another, as a model's are."""
    reported: frozenset[Symbol] = frozenset()
    """Names that every counterexample gives, so that it can be substituted into the result."""

    @staticmethod
    def of(conditions: Iterable[Expr], exprs: Iterable[Expr]) -> Setting:
        """With the lengths of the vectors in the expressions, as stated or as their sums imply."""
        stated = conjuncts(AllOf(*conditions))
        everything = (*stated, *exprs)
        sized = Setting(sizes=_sizes(stated, everything))
        free = (size for size in sized.sizes.values() if isinstance(size, Length))
        within = (
            AllOf(Whole(index), AtMost(ONE, index), AtMost(index, sized.sizes[vector]))
            for expr in everything
            for vector, index, _ in _reaches(sized.measured(expr))
            if not isinstance(index, Length)
        )
        return sized.plus(*stated, *(AtMost(ONE, size) for size in free), *within)

    @cached_property
    def known(self) -> Assumptions:
        return Assumptions(self.conditions)

    def plus(self, *conditions: Expr) -> Setting:
        more = (part for condition in conditions for part in conjuncts(self.measured(condition)))
        return replace(self, conditions=tuple(dict.fromkeys((*self.conditions, *more))))

    def varying(self, *variables: Symbol) -> Setting:
        return replace(self, continuous=self.continuous.union(variables))

    def measured(self, expr: Expr) -> Expr:
        """With each len(y) as that vector's size."""
        if not expr.has(Length):
            return expr
        return rewritten(
            expr, lambda p: self.sizes.get(p.args[0], p) if isinstance(p, Length) else p
        )

    def with_copies(self, copies: Mapping[Symbol, Symbol]) -> Setting:
        """What is assumed of some variables, assumed also of a second copy of them."""
        sizes = {copies[vector]: size for vector, size in self.sizes.items() if vector in copies}
        doubled = replace(self, sizes={**self.sizes, **sizes})
        doubled = doubled.varying(*(copies[x] for x in self.continuous if x in copies))
        about = (c for c in self.conditions if depends(c, *copies))
        return doubled.plus(*(substitute(condition, copies) for condition in about))

    def about(self, *exprs: Expr) -> Setting:
        """Only the conditions that bear, however indirectly, on these expressions."""
        names = free_symbols_of(exprs)
        while True:
            kept = tuple(c for c in self.conditions if depends(c, *names) or c is FALSE)
            sizes = {vector: size for vector, size in self.sizes.items() if vector in names}
            more = names.union(*map(free_symbols, (*kept, *sizes.values())))
            if more == names:
                return replace(self, conditions=kept, sizes=sizes)
            names = more


def vectors_in(exprs: Iterable[Expr]) -> list[Symbol]:
    parts = (part for expr in exprs for part in walk(expr) if isinstance(part, Element | Length))
    return sorted({part.args[0] for part in parts if part.args[0].is_Symbol}, key=str)


def require_indices(expr: Expr, vectors: Iterable[Symbol]) -> None:
    """Refuses a vector that stands where a number should."""
    vectors = set(vectors)
    if expr in vectors:
        name = expr.name
        raise ModelError(f"{name} is a vector: write {name}[i], sum({name}) or the like.")
    for arg in expr.args[isinstance(expr, Element | Length) :]:
        require_indices(arg, vectors)


def _reaches(expr: Expr, loops: tuple[Binder, ...] = ()) -> Iterator[tuple[Symbol, Expr, bool]]:
    """Each vector with the last index that is asked of it, and whether a loop asks."""
    if isinstance(expr, Element) and expr.args[0].is_Symbol:
        vector, index = expr.args
        around = [loop for loop in loops if depends(index, loop.variable)]
        if not around:
            yield vector, index, False
        elif index == around[-1].variable and isinstance(around[-1], OverIndex):
            last = around[-1].upper
            if not last.is_infinite and not depends(last, *(loop.variable for loop in loops)):
                yield vector, last, True
    for position, arg in enumerate(expr.args):
        is_body = isinstance(expr, Binder) and position == 0
        yield from _reaches(arg, (*loops, expr) if is_body else loops)


def _sizes(stated: tuple[Expr, ...], exprs: tuple[Expr, ...]) -> dict[Symbol, Expr]:
    """Vectors that are combined element by element share their length."""
    groups = {vector: frozenset({vector}) for vector in vectors_in(exprs)}
    equalities = [c for c in stated if isinstance(c, Equal)]
    for joint in (*equalities, *(p for e in exprs for p in walk(e) if isinstance(p, Largest))):
        if all(isinstance(arg, Length) and arg.args[0] in groups for arg in joint.args):
            together = frozenset().union(*(groups[arg.args[0]] for arg in joint.args))
            groups |= dict.fromkeys(together, together)
    reaches = [reach for expr in exprs for reach in _reaches(expr) if not reach[1].has(Length)]
    sizes = {}
    for vector, group in groups.items():
        given = [
            size
            for equality in equalities
            for length, size in (equality.args, equality.args[::-1])
            if isinstance(length, Length) and length.args[0] in group and not size.has(Length)
        ]
        ends = {index for name, index, is_loop in reaches if is_loop and name in group}
        beyond = (index - end for name, index, _ in reaches if name in group for end in ends)
        if len(ends) == 1 and not any(step.is_Number and step > 0 for step in beyond):
            given += ends
        sizes[vector] = given[0] if given else Length(min(group, key=str))
    return sizes
