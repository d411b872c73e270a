"""The one routine that integrates or sums a kernel over one variable.

In order: a named family; one truncated, shifted, scaled or reshaped; a finite mixture; a special
function; a sum or integral that is left to numerics.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import Blend, unblended
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, AnyOf, AtMost, Less, negation
from exactbayes.algebra.elementary import Absolute, base_and_exponent
from exactbayes.algebra.gammas import BetaOf
from exactbayes.algebra.indexed import ProductOver
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    HALF,
    INFINITY,
    ONE,
    ZERO,
    Expr,
    Symbol,
    depends,
    free_symbols,
    walk,
)
from exactbayes.algebra.signs import is_probability
from exactbayes.algebra.span import Span, Stretch, stretches
from exactbayes.algebra.special import Kummer
from exactbayes.algebra.tidy import is_same
from exactbayes.algebra.vectors import Element
from exactbayes.integration.cases import MOST_TERMS, one_level_of_cases
from exactbayes.integration.changes import (
    Change,
    new_variable,
    reshapings,
    shifts_and_scales,
    to_unit_interval,
)
from exactbayes.integration.collection import Collected, Shape, collect
from exactbayes.integration.matching import Family, density_template, solutions


class Route(IntEnum):
    """How an integral was found. The earlier, the simpler what it leaves behind."""

    NAMED = 0
    CHANGED = 1
    MIXTURE = 2
    TRUNCATED = 3
    SPECIAL = 4
    NUMERIC = 5


@dataclass(frozen=True)
class Piece:
    """The kernel on one span, and its mass there."""

    route: Route
    kernel: Kernel
    """The factors that depend on the variable, with any conditions that the span lacks."""
    span: Span
    mass: Kernel
    """Of the whole kernel, constants too. Its conditions say where the piece exists."""
    finite_if: Expr = TRUE
    """Where the mass formula holds. Elsewhere the mass is infinite."""
    member: Family | None = None
    """The family member that the kernel is proportional to, after any change of variable."""
    change: Change | None = None
    sign: int = 1


@dataclass(frozen=True)
class Integration:
    """The pieces add up to the kernel. There are none where it is zero throughout."""

    variable: Symbol
    pieces: tuple[Piece, ...]

    @property
    def route(self) -> Route:
        least = Route.MIXTURE if len(self.pieces) > 1 else Route.NAMED
        return max((least, *(piece.route for piece in self.pieces)))

    @property
    def is_closed(self) -> bool:
        return self.route < Route.NUMERIC

    @property
    def mass(self) -> Kernel:
        if len(self.pieces) <= 1:
            return self.pieces[0].mass if self.pieces else Kernel.where(FALSE)
        common = Kernel.common_to([piece.mass for piece in self.pieces])
        terms = [piece.sign * piece.mass.without(common).expr for piece in self.pieces]
        total = sympy.Add if any(piece.sign < 0 for piece in self.pieces) else Blend
        return common * Kernel(((total(*terms), ONE),))

    @property
    def finite_if(self) -> Expr:
        """For the closed forms. A numeric piece has its own `convergence`."""
        if len(self.pieces) == 1:
            return self.pieces[0].finite_if
        return AllOf(*(AnyOf(negation(p.mass.condition), p.finite_if) for p in self.pieces))


def integrate(
    kernel: Kernel,
    x: Symbol,
    is_discrete: bool,
    known: Assumptions,
    families: Sequence[type[Family]],
    familiar: Sequence[Expr] = (),
    unnamed: Family | None = None,
) -> Integration:
    """`families` are the candidates, all real or all discrete, in order of preference.

    Where two of a family's parameters could be swapped, those in `familiar` keep their places.
    `unnamed` is one more distribution, of no family, that the kernel may be proportional to.
    """
    routine = _Routine(x, is_discrete, known.without(x), families, familiar, unnamed)
    return Integration(x, tuple(routine.pieces(kernel, numerically=True) or ()))


@dataclass
class _Routine:
    x: Symbol
    is_discrete: bool
    known: Assumptions
    families: Sequence[type[Family]]
    familiar: Sequence[Expr]
    unnamed: Family | None
    cases_left: int = 2 * MOST_TERMS

    def pieces(self, kernel: Kernel, numerically: bool) -> list[Piece] | None:
        """None if there is no closed form, unless `numerically`."""
        found: list[Piece] = []
        if kernel.is_zero:
            return found
        elements = (part for part in walk(kernel.formula) if isinstance(part, Element))
        is_table = any(depends(element.args[1], self.x) for element in elements)
        for stretch in stretches(kernel.conditions, self.x, self.is_discrete, self.known):
            may_be_closed = stretch.unsolved is TRUE and (stretch.span.count == 1 or not is_table)
            closed = self._closed(kernel, stretch) if may_be_closed else None
            if closed is None and not numerically:
                return None
            found += [self._numeric(kernel, stretch)] if closed is None else closed
        return found

    def _closed(self, kernel: Kernel, stretch: Stretch) -> list[Piece] | None:
        x, span = self.x, stretch.span
        known = self.known.plus(stretch.guard)
        within = known.plus(span.surely_contains(x))
        moving, fixed = kernel.refined(within).split(x)
        fixed *= Kernel.where(stretch.guard)
        if span.count == 1:  # A sum of one term.
            moving, fixed = Kernel(), fixed * moving.substituted({x: span.lower}, known)
        if moving.is_zero or fixed.is_zero:
            return []
        is_plain = not (moving.conditions or any(isinstance(b, Blend) for b, _ in moving.powers))
        piece = self._single(moving.factors(), span, known) if is_plain else None
        if self.unnamed and not moving.conditions and (not piece or piece.route > Route.TRUNCATED):
            piece = self._as_unnamed(self.unnamed, moving, span, known) or piece
        if piece:
            return [replace(piece, mass=(fixed * piece.mass).tidied())]
        whole = fixed * moving * Kernel.where(span.contains(x))
        cases = one_level_of_cases(whole, x, within)
        self.cases_left -= len(cases or ())
        if cases is None or self.cases_left < 0:
            return None
        found = []
        for sign, case in cases:
            pieces = self.pieces(case, numerically=False)
            if pieces is None:
                return None
            found += [replace(piece, sign=sign * piece.sign) for piece in pieces]
        # Infinite terms of opposite sign may cancel, so they prove nothing.
        may_cancel = any(p.sign < 0 for p in found) and any(p.finite_if is not TRUE for p in found)
        return None if may_cancel else found

    def _as_unnamed(
        self, law: Family, kernel: Kernel, span: Span, known: Assumptions
    ) -> Piece | None:
        within = known.plus(law.domain(), span.surely_contains(self.x))
        density = Kernel.of(law.density_formula(self.x), within).refined(within)
        left, constant = (kernel / density).tidied().split(self.x)
        if left != Kernel() or not _is_within(span, law.span(), known):
            return None
        if _are_same(span, law.span(), known):
            return Piece(Route.NAMED, kernel, span, constant, TRUE, law)
        share = Kernel.of(law.mass_of(span, known), known)
        return Piece(Route.TRUNCATED, kernel, span, constant * share, TRUE, law)

    def _numeric(self, kernel: Kernel, stretch: Stretch) -> Piece:
        moving, fixed = kernel.factors().split(self.x)
        moving *= Kernel.where(stretch.unsolved)
        total = stretch.span.total(unblended(moving.expr), self.x)
        mass = fixed * Kernel(((total, ONE),)) * Kernel.where(stretch.guard)
        return Piece(Route.NUMERIC, moving, stretch.span, mass)

    def _single(self, kernel: Kernel, span: Span, known: Assumptions) -> Piece | None:
        """The best single piece. One that is surely infinite is kept only if none is finite."""
        infinite = None
        if any(is_probability(part) and depends(part, self.x) for part in walk(kernel.formula)):
            return None  # No family's density holds a cdf, under any change of variable.
        if any(_is_entangled(base, self.x) for base, _ in kernel.powers):
            return None  # Nor a different factor for each datum.
        for piece in self._candidates(kernel, span, known):
            if piece.finite_if is not FALSE:
                return replace(piece, kernel=kernel, span=span)
            if not self.is_discrete:  # A sum can be finite outside a family's domain.
                infinite = infinite or replace(piece, kernel=kernel, span=span)
        return infinite

    def _candidates(self, kernel: Kernel, span: Span, known: Assumptions) -> Iterator[Piece]:
        x = self.x
        truncated: list[Piece] = []
        for piece in self._matches(kernel, x, span, known):
            if piece.route is Route.NAMED:
                yield piece
            else:
                truncated.append(piece)
        if self.is_discrete:
            yield from self._changed(kernel, shifts_and_scales(kernel, x, span), known, truncated)
        yield from truncated
        truncated = []
        if not self.is_discrete:
            yield from self._changed(kernel, shifts_and_scales(kernel, x, span), known, truncated)
            yield from self._changed(kernel, reshapings(kernel, x, span, known), known, truncated)
            yield from truncated
            yield from self._confluent(kernel, span, known)

    def _changed(
        self, kernel: Kernel, changes: Iterator[Change], known: Assumptions, truncated: list[Piece]
    ) -> Iterator[Piece]:
        for change in changes:
            changed = change.applied_to(kernel, known)
            for piece in self._matches(changed, change.new, change.new_span, known):
                if piece.route is Route.NAMED:
                    yield replace(piece, route=Route.CHANGED, change=change)
                else:
                    truncated.append(replace(piece, change=change))

    def _matches(
        self, kernel: Kernel, x: Symbol, span: Span, known: Assumptions
    ) -> Iterator[Piece]:
        """Family members that the kernel is proportional to: first those with just this support."""
        collected = collect(kernel, x, self.is_discrete, known.plus(span.surely_contains(x)))
        if collected is None or (self.is_discrete and span.lower is -INFINITY):
            return
        doubtful, cut = [], []
        for family in self.families:
            for member in self._members(family, collected, span, known):
                own, valid = member.span(), _validity(member, span, known)
                if _are_same(own, span, known):
                    if valid is TRUE or not self.is_discrete:
                        yield self._matched(kernel, collected, x, span, member, valid, known)
                    elif valid is not FALSE and span.upper is INFINITY:
                        doubtful.append((member, valid))
                elif valid is TRUE and _is_within(span, own, known):
                    cut.append(member)
        for member, valid in doubtful[:1]:
            yield self._matched(kernel, collected, x, span, member, valid, known)
        for member in cut[:1]:
            whole = self._matched(kernel, collected, x, span, member, TRUE, known)
            share = Kernel.of(member.mass_of(span, known), known)
            yield replace(whole, route=Route.TRUNCATED, mass=whole.mass * share)

    def _members(
        self, family: type[Family], collected: Collected, span: Span, known: Assumptions
    ) -> list[Family]:
        template, parameters = density_template(family), family.general().args
        found = solutions(template, collected, span) if template else ()
        members = (
            family.of(*(_rootless(values[p], known) for p in parameters)) for values in found
        )
        return sorted(members, key=lambda m: -sum(map(operator.eq, m.args, self.familiar)))

    def _matched(
        self,
        kernel: Kernel,
        collected: Collected,
        x: Symbol,
        span: Span,
        member: Family,
        valid: Expr,
        known: Assumptions,
    ) -> Piece:
        """The kernel over the member's density is free of x, and is the integral."""
        known, template = known.plus(valid, member.domain()), density_template(type(member))
        assert template
        if valid is FALSE:
            mass = Kernel()
        elif self.is_discrete:
            first = Kernel.of(member.density_formula(span.lower), known)
            mass = kernel.substituted({x: span.lower}, known) / first
        else:
            values = dict(zip(template.member.args, member.args, strict=True))
            mass = collected.constant / template.collected.constant.substituted(values, known)
        return Piece(Route.NAMED, kernel, span, mass, valid, member)

    def _confluent(self, kernel: Kernel, span: Span, known: Assumptions) -> Iterator[Piece]:
        """The integral of u^(a - 1) (1 - u)^(b - 1) exp(z u) is B(a, b) 1F1(a; a + b; z)."""
        if span.lower is -INFINITY or span.upper is INFINITY:
            return
        change = to_unit_interval(self.x, new_variable(kernel, self.x, span), span)
        u = change.new
        inside = known.plus(change.new_span.surely_contains(u))
        collected = collect(change.applied_to(kernel, known), u, False, inside)
        shapes = Shape("line", (ZERO,)), Shape("line", (-ONE,)), Shape("power", (ONE,))
        if collected and collected.weights.keys() <= set(shapes):
            weights: list[Expr] = [collected.weights.get(shape, ZERO) for shape in shapes]
            left, right, z = weights
            a, b = left + 1, right + 1
            valid = known.refined(AllOf(Less(ZERO, a), Less(ZERO, b)))
            total = ONE if valid is FALSE else BetaOf(a, b) * Kummer(a, a + b, z)
            mass = collected.constant * Kernel.of(total, known.plus(valid))
            yield Piece(Route.SPECIAL, kernel, span, mass, valid)


def _rootless(value: Expr, known: Assumptions) -> Expr:
    """sqrt(s^2) as s, where s is positive."""
    if base_and_exponent(value)[1] is not HALF or not free_symbols(value):
        return value
    kernel = Kernel.of(value, known)
    is_whole = all(k.is_Integer and not base.has(Absolute) for base, k in kernel.powers)
    return kernel.formula if is_whole and not kernel.conditions else value


def _validity(member: Family, span: Span, known: Assumptions) -> Expr:
    """Signs take 1/u to be positive where u >= 0, so a scale of 1/u also needs u > 0."""
    if span.is_discrete and span.upper is not INFINITY:  # A finite sum is continuous in u.
        return known.refined(member.domain())
    powers = (base_and_exponent(part) for arg in member.args for part in walk(arg))
    divisors = (base for base, exponent in powers if exponent.is_Rational and exponent < 0)
    needed = [member.domain()]
    for base in filter(free_symbols, divisors):
        if direction := known.direction(base):
            needed.append(Less(ZERO, direction * base))
        elif base.is_Symbol and 0 in known.plus(member.domain()).signs(base):
            needed.append(Less(ZERO, Absolute(base)))
    return known.refined(AllOf(*needed))


def _are_same(a: Span, b: Span, known: Assumptions) -> bool:
    ends = (a.lower, b.lower), (a.upper, b.upper)
    return all(is_same(known.refined(left), right) for left, right in ends)


def _is_within(inner: Span, outer: Span, known: Assumptions) -> bool:
    return bool(
        known.holds(AllOf(AtMost(outer.lower, inner.lower), AtMost(inner.upper, outer.upper)))
    )


def _is_entangled(base: Expr, x: Symbol) -> bool:
    """A product over data of a sum such as x^2 + s[i]^2, which no factoring takes apart."""
    if not (isinstance(base, ProductOver) and base.body.is_Add):
        return False
    terms = base.body.args
    is_plain = all(not (depends(t, x) and depends(t, base.variable)) for t in terms)
    return is_plain and depends(base.body, x) and depends(base.body, base.variable)
