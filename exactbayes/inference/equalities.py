"""Observing the exact value of a function of real unknowns, as in x + y == 1 or min(x, 3) == 2.

Where the function has an atom at that value, as min(x, 3) has at 3, it is an event like any other.
Elsewhere it has probability zero, and what counts is the function's density at the value.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AllOf,
    AnyOf,
    AtMost,
    Comparison,
    Equal,
    If,
    Less,
    negation,
)
from exactbayes.algebra.elementary import Floor
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    derivative,
    free_symbols,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.solving import is_bound, isolated
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Element
from exactbayes.display.steps import Formula, Step, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import UnsupportedError
from exactbayes.families.choice import Choice
from exactbayes.inference import narration
from exactbayes.inference.change_of_variable import changed
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.joint import Joint, impossible
from exactbayes.inference.pieces import MOST_PIECES, Piece, flat_where_zero, moves, pieces_of
from exactbayes.inference.unknown import Unknown
from exactbayes.integration.cases import has_kink


class _Solution(NamedTuple):
    joint: Joint
    """Without the unknown that was solved for."""
    symbol: Symbol
    value: Expr


def with_equalities_solved(joint: Joint) -> tuple[Joint, dict[Symbol, Expr]]:
    """The joint of the unknowns that still vary, and the others in terms of them."""
    fixed: dict[Symbol, Expr] = {}
    while equality := _first_equality(joint):
        if equality.is_atom not in (TRUE, FALSE):
            raise equality.refusal(f"is an atom only if {to_text(equality.is_atom)}")
        joint, more = (equality.as_atom(), {}) if equality.is_atom else equality.as_density()
        fixed = {x: substitute(value, more) for x, value in fixed.items()} | more
    return joint, fixed


def with_equalities_solved_by_row(joint: Joint) -> Joint:
    """Of one row of a plate. Censored data are an atom in some rows, and a density in the rest."""
    equality = _first_equality(joint)
    if equality is None or equality.is_atom in (TRUE, FALSE):
        return with_equalities_solved(joint)[0]
    is_atom = equality.is_atom
    rows = {part.args[1] for part in walk(is_atom) if isinstance(part, Element)}
    readings = equality.as_atom(), equality.as_density()[0]
    ends = [eliminate(with_equalities_solved_by_row(reading)) for reading in readings]
    if not free_symbols(is_atom) <= rows or any(end.unknowns for end in ends):
        raise equality.refusal(f"is an atom only if {to_text(is_atom)}")
    atom, density = (
        end.where(*(r.condition for r in end.scope.beyond(joint.scope))).kernel for end in ends
    )
    either = AnyOf(
        AllOf(is_atom, joint.known.plus(is_atom).refined(atom.condition)),
        AllOf(negation(is_atom), density.condition),
    )
    kernel = Kernel(((If(is_atom, atom.formula, density.formula), ONE),)) * Kernel.where(either)
    why = "Where {}, the row contributes a probability; elsewhere, a density."
    step = Step("censoring", (), phrase(why, is_atom))
    return replace(joint, kernel=kernel, unknowns=()).noting(step)


def _first_equality(joint: Joint) -> _Equality | None:
    """One between counts, or such as floor(x) == 2, is an event like any other."""
    _refuse_alternatives(joint)
    equalities = (c for c in joint.kernel.conditions if isinstance(c, Equal))
    events = [event for event in equalities if _needs_solving(event.gap, joint.reals)]
    if not events:
        return None
    # Solving a smooth one may give another an atom, as x == 2 does min(x, z) == 2.
    event = min(events, key=lambda event: has_kink(event.gap, *joint.reals))
    rest = replace(joint, kernel=joint.kernel.without(Kernel.where(*events)))
    return _Equality(event, rest, tuple(other for other in events if other != event))


def _refuse_alternatives(joint: Joint) -> None:
    """As an event, y == 1 or y == 2 would be called impossible. A Choice's own list is not one."""
    reals = tuple(x for x in joint.reals if not isinstance(joint.unknown(x).prior, Choice))

    def is_null(part: Expr) -> bool:
        return isinstance(part, Equal) and moves(part.gap, reals) and not has_kink(part.gap, *reals)

    for either in joint.kernel.conditions:
        if isinstance(either, AnyOf) and all(map(is_null, either.args)):
            raise UnsupportedError(
                f"{to_text(either)} is a choice of exact values. Observe one of them, or ranges."
            )


def _needs_solving(gap: Expr, reals: tuple[Symbol, ...]) -> bool:
    """Besides what has a density, a sum of steps such as (z > 0) + (z > 1)."""
    steps = [part for part in walk(gap) if isinstance(part, Comparison) and depends(part, *reals)]
    return moves(gap, reals) or (len(steps) > 1 and not gap.has(Floor, Binder))


@dataclass(frozen=True)
class _Equality:
    event: Equal
    joint: Joint
    """Without the event, and without the other equalities, which leave nothing any probability."""
    others: tuple[Expr, ...]

    @cached_property
    def _sides(self) -> tuple[Expr, Expr]:
        """The function of the unknowns, and its value."""
        function, value = self.event.args
        if not depends(function, *self.joint.symbols):
            return value, function
        return (
            (function - value, ZERO) if depends(value, *self.joint.symbols) else (function, value)
        )

    @cached_property
    def _pieces(self) -> list[Piece]:
        pieces = pieces_of(self._sides[0], self.joint)
        if pieces is None:
            raise self.refusal(f"has more than {MOST_PIECES} cases")
        return pieces

    @property
    def _atoms(self) -> list[tuple[Expr, Expr]]:
        """Each flat region, with the condition that the function has the value there."""
        return [(p.region, Equal(p.formula, self._sides[1])) for p in self._pieces if p.is_flat]

    @cached_property
    def is_atom(self) -> Expr:
        """A condition on the constants."""
        if all(piece.is_flat for piece in self._pieces):
            return TRUE
        conditions = []
        for region, is_hit in self._atoms:
            if depends(is_hit, *self.joint.symbols):
                is_hit = self.joint.where(region).can_hold(is_hit)
            if is_hit is None:
                raise self.refusal("may or may not be an atom")
            conditions.append(is_hit)
        return self.joint.known.refined(AnyOf(*conditions))

    def as_atom(self) -> Joint:
        return self.joint.where(AnyOf(*(AllOf(*atom) for atom in self._atoms)), *self.others)

    def as_density(self) -> tuple[Joint, dict[Symbol, Expr]]:
        solutions = [
            solution
            for piece in self._pieces
            if not piece.is_flat
            for solution in self._solved(self.joint.where(piece.region), piece.formula)
            if not solution.joint.kernel.is_zero
        ]
        if not solutions:
            raise impossible()
        (joint, x, value), *others = solutions
        joint, fixed = self._either(solutions) if others else (joint, {x: value})
        joint = joint.where(*(substitute(other, fixed) for other in self.others))
        if joint.kernel.is_zero:
            raise impossible()
        return joint.with_constant_conditions_stated(), fixed

    def _solved(self, joint: Joint, function: Expr) -> list[_Solution]:
        """One solution; or two, if the function turns once."""
        used = (x for x in reversed(joint.reals) if depends(function, x))
        reals = [x for x in used if not flat_where_zero(function, x, joint)]
        for x in reals:
            if solution := self._solved_for(joint, function, x):
                return [solution]
        for x in reals:
            slope = tidy(derivative(function, x))
            sides = (isolated(Less(ZERO, side * slope), x, joint.inside) for side in (-1, 1))
            found = [self._solved_for(joint.where(side), function, x) for side in sides]
            if None not in found:
                return list(filter(None, found))
        raise self.refusal("could not be solved for one real unknown")

    def _solved_for(self, joint: Joint, function: Expr, x: Symbol) -> _Solution | None:
        new, value = fresh_symbol("s", joint.kernel.expr, self.event), self._sides[1]
        found = changed(joint, x, new, function)
        if found is None:
            return None
        kernel, prior = found.joint.kernel, joint.unknown(x).prior
        if (
            prior
            and slope_and_offset(function, x)
            and (prior.reaches_its_ends or prior.span() == Span())
        ):
            kernel = _with_ends(kernel, new)
        kernel = kernel.substituted({new: value}, joint.known)
        unknowns = tuple(unknown for unknown in joint.unknowns if unknown.symbol != x)
        after = replace(found.joint, kernel=kernel, unknowns=unknowns)
        at = ZERO if kernel.is_zero else tidy(substitute(found.change.old_formula, {new: value}))
        return _Solution(after, x, at)

    def _either(self, solutions: list[_Solution]) -> tuple[Joint, dict[Symbol, Expr]]:
        """A new count says which solution holds. Their densities add up.

        An unknown that only some of them fix runs idly over (0, 1) in those.
        """
        joint, solved = self.joint, {solution.symbol for solution in solutions}
        has_idle = len(solved) > 1
        case = fresh_symbol("case", joint.kernel.expr, self.event)
        kernels = [
            solution.joint.kernel
            * Kernel.where(Span(ZERO, ONE).surely_contains(solution.symbol) if has_idle else TRUE)
            for solution in solutions
        ]
        common = Kernel.common_to(kernels)
        fixed: dict[Symbol, Expr] = {x: x if has_idle else ZERO for x in solved}
        terms = []
        for k, (solution, kernel) in enumerate(zip(solutions, kernels, strict=True), 1):
            is_this = Equal(case, k * ONE)
            terms.append((kernel.without(common) * Kernel.where(is_this)).expr)
            fixed[solution.symbol] = If(is_this, solution.value, fixed[solution.symbol])
        cases = Kernel.where(Span(ONE, len(solutions) * ONE, True).contains(case))
        kept = (u for u in joint.unknowns if has_idle or u.symbol not in solved)
        after = replace(
            joint,
            kernel=common * cases * Kernel(((Blend(*terms), ONE),)),
            unknowns=(*kept, Unknown(case, True)),
        )
        ways = tuple(Formula(solution.symbol, "=", solution.value) for solution in solutions)
        why = phrase("{} holds in these cases: {}. Their densities add up.", self.event, ways)
        return after.noting(Step("split into cases", (narration.kernel_of(after),), why)), fixed

    def refusal(self, problem: str) -> UnsupportedError:
        return UnsupportedError(f"{to_text(self.event)} {problem}. Observe a narrow range instead.")


def _with_ends(kernel: Kernel, x: Symbol) -> Kernel:
    """They have probability zero, but a datum may lie on one, as a lifetime of 0 does."""
    closed = (AtMost(*c.args) if is_bound(c, x) else c for c in kernel.conditions)
    return kernel.factors() * Kernel.where(*closed)
