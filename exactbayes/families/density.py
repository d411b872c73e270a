"""Any other distribution, given by its kernel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.book_form import with_factorials
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, Less
from exactbayes.algebra.convergence import Converges
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Expr,
    Symbol,
    free_symbols,
    fresh_symbol,
    symbol,
)
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.witness import witness
from exactbayes.display.steps import Call, Formula, Phrase, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, ModelError, UnsupportedError
from exactbayes.families.catalogue import integrate_by_families
from exactbayes.families.distribution import Distribution
from exactbayes.families.law import Law
from exactbayes.families.origin import Origin
from exactbayes.families.support import Reals, Support
from exactbayes.integration.routine import Integration, Route
from exactbayes.language import canonical_name
from exactbayes.values.conversion import to_scalar
from exactbayes.values.scope import Scope, scope_of
from exactbayes.values.value import Value

_BOUND = symbol("·x")


@dataclass(frozen=True)
class Propriety:
    """Whether a total mass is finite."""

    finite_if: Expr | None
    """TRUE, FALSE, a condition on symbols, or None where it is undecided."""
    reason: Phrase

    @property
    def verdict(self) -> bool | None:
        return {TRUE: True, FALSE: False}.get(self.finite_if)


def propriety_of(integration: Integration, name: object) -> Propriety:
    """`name` is what the reason calls the density."""
    conditions, reason = [integration.finite_if], phrase("{} has a finite total", name)
    for piece in integration.pieces:
        if piece.route is Route.NUMERIC:
            total = piece.span.total(unblended(piece.kernel.expr), integration.variable)
            if not hasattr(total, "convergence"):
                continue
            verdict = total.convergence()
            reason = phrase("{} {}", name, verdict.reason)
            if verdict.is_finite is False or (
                verdict.is_finite is None and not free_symbols(total)
            ):
                return Propriety(None if verdict.is_finite is None else FALSE, reason)
            if verdict.is_finite is None:
                conditions.append(
                    Converges(total) if verdict.condition is None else verdict.condition
                )
        elif piece.finite_if is not TRUE:
            form = piece.member or phrase("its integral")
            reason = phrase("{} has the form of {}", name, form)
            if piece.finite_if is FALSE:
                reason = phrase("{}, whose total mass is infinite", reason)
    return Propriety(AllOf(*conditions), reason)


class Density(Distribution):
    """Proportional to a kernel on a support: normalised if it can be, and otherwise improper.

    The variable is the kernel's only name, or else `x`, unless `variable` says otherwise.

    >>> eb.Density("x*(1 - x)", eb.Reals(0, 1)).pdf(0.5)
    3/2
    >>> eb.Density("1/n", eb.Integers(1)).is_proper
    False
    """

    reaches_its_ends = True
    known_propriety: Propriety | None = None
    """Set where the derivation has already settled it."""

    def __init__(self, kernel: object, support: Support | None = None, variable: str | None = None):
        support = Reals() if support is None else support
        if not isinstance(support, Support):
            raise ModelError(
                "Density's support must be Reals(lower, upper) or Integers(lower, upper)."
            )
        body = to_scalar(kernel, "Density's kernel")
        names = free_symbols(body)
        x = (
            symbol(canonical_name(variable or "x"))
            if isinstance(variable, str | None)
            else variable
        )
        if variable is None and names and x not in names:
            if len(names) > 1:
                raise ModelError(
                    'Say which name is the variable, as in Density(..., variable="t").'
                )
            (x,) = names
        self._set(args=self.over(body, x, support.span).args, origin=Origin(x))
        self._set(scope=scope_of(kernel, support))
        self.require_nonnegative(self.scope.known)

    @staticmethod
    def over(body: Expr, x: Symbol, span: Span) -> Density:
        bound = substitute(body, {x: _BOUND})
        return Density.of(bound, span.lower, span.upper, span.is_discrete)._but(origin=Origin(x))

    def require_nonnegative(self, known: Assumptions) -> None:
        x = self.dummy()
        negative = Less(self.unnormalised(x), ZERO)
        point = witness(negative, known.plus(self.span().surely_contains(x)), only=x)
        if point is not None:
            where = f" at {x.name} = {to_text(point[x])}" if x in point else ""
            fault = f"{to_text(self.unnormalised(x))} is{where}"
            raise ModelError(
                f"A density cannot be negative, but {fault.replace('·', '')}. Give its support, "
                "as in Density(kernel, Reals(0, oo))."
            )

    def derived(self, scope: Scope, origin: Origin) -> Density:
        return super().derived(scope, origin)._but(known_propriety=self.known_propriety)

    def with_propriety(self, propriety: Propriety | None) -> Density:
        return super().derived(self.scope, self.origin)._but(known_propriety=propriety)

    def span(self) -> Span:
        return Span(*self.args[1:])

    def formulas(self) -> list[Expr]:
        return [Span().total(self.args[0], _BOUND), *self.args[1:3]]

    def unnormalised(self, x: Expr) -> Expr:
        return substitute(self.args[0], {_BOUND: x})

    def _integration(self, span: Span, known: Assumptions) -> Integration:
        x = self.dummy(span.lower, span.upper)
        inside = known.plus(span.surely_contains(x))
        kernel = Kernel.where(span.contains(x)) * Kernel.of(self.unnormalised(x), inside)
        return integrate_by_families(kernel, x, span.is_discrete, known)

    @cached_property
    def _whole(self) -> Integration:
        return self._integration(self.span(), self.scope.known.plus(self.span().is_filled()))

    @cached_property
    def propriety(self) -> Propriety:
        return self.known_propriety or propriety_of(self._whole, self.origin.density_name)

    @cached_property
    def total(self) -> Expr:
        """The kernel's whole mass, where that is finite."""
        if not self._whole.pieces:
            raise ModelError("The kernel is zero on all of its support.")
        return unblended(self._whole.mass.formula)

    @property
    def is_proper(self) -> bool | None:
        verdict = self.propriety.verdict
        return verdict and super().is_proper

    def require_proper(self) -> None:
        if self.propriety.finite_if is FALSE:
            raise ImproperError(f"The distribution is improper: {to_text(self.propriety.reason)}.")
        if self.propriety.finite_if is None:
            raise UnsupportedError(
                "Whether the distribution is proper is undecided: "
                f"{to_text(self.propriety.reason)}."
            )

    def _value(
        self, formula: Expr, scope: Scope | None = None, reason: Phrase | None = None
    ) -> Value:
        scope = scope or self.scope
        scope = scope.requiring(self.propriety.finite_if, ImproperError, phrase("A finite total"))
        return super()._value(formula, scope, reason)

    def kernel_at(self, x: Expr, known: Assumptions) -> Kernel:
        kernel = super().kernel_at(x, known)
        return kernel * Kernel.where(*kernel.nonzero_at([x], known)) if self.is_discrete else kernel

    def density_formula(self, x: Expr) -> Expr:
        return self.unnormalised(x) / self.total

    @cached_property
    def _named(self) -> Distribution | None:
        """The same distribution as a member of a family, whose closed forms then serve."""
        if self._whole.route is not Route.NAMED or not self._whole.pieces:
            return None
        member = cast(Distribution, self._whole.pieces[0].member)
        return member.derived(self.scope, self.origin)

    def moment_formula(self, order: int) -> Expr:
        return self._named.moment_formula(order) if self._named else super().moment_formula(order)

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        formula = self._named.quantile_formula if self._named else super().quantile_formula
        return formula(below, above)

    def _closed_mass(self, span: Span) -> Expr | None:
        known = self.scope.known.plus(self.propriety.finite_if or TRUE, self.span().is_filled())
        own = self.span()
        ends = (end for end in (span.lower, span.upper) if end not in (own.lower, own.upper))
        found = self._integration(span, known.plus(*map(own.surely_contains, ends)))
        return unblended(found.mass.expr) if found.is_closed and found.finite_if is TRUE else None

    def _mass_by_integration(self, span: Span) -> Expr:
        if self._whole.is_closed:
            mass, own = self._closed_mass(span), self.span()
            if mass is not None:
                return tidy(mass / self.total)
            step = ONE * own.is_discrete
            is_tail = span.upper == own.upper
            ends = (own.lower, span.lower - step) if is_tail else (span.upper + step, own.upper)
            rest = self._closed_mass(Span(*ends, own.is_discrete))
            if rest is not None:
                return 1 - tidy(rest / self.total)
        x = self.dummy(span.lower, span.upper)
        known = self.scope.known.plus(self.span().surely_contains(x))
        moving, fixed = Kernel.of(self.unnormalised(x), known).split(x)
        return unblended(span.total(moving.expr, x) * fixed.formula) / self.total

    def substituted(self, values: dict[Symbol, Expr]) -> Law:
        return super().substituted(values)._but(origin=self.origin)

    @property
    def params(self) -> dict[str, Any]:
        return {"kernel": self.kernel, "support": self.support}

    def shown(self) -> object:
        x = fresh_symbol(self.origin.variable.name, *self.formulas())
        where = self.span().surely_contains(x)
        kernel = with_factorials(self.unnormalised(x), self.scope.known.plus(where))
        formula = Formula(self.origin.density_name, "∝", kernel, where)
        is_improper = (self.known_propriety or self.propriety).finite_if is FALSE
        return phrase("{} (improper)", formula) if is_improper else formula

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Density) or self.support != other.support:
            return False
        known = Assumptions([self.span().surely_contains(_BOUND)])
        ours, theirs = (Kernel.of(density.args[0], known) for density in (self, other))
        ratio = (ours.factors() / theirs.factors()).tidied().split(_BOUND)[0]
        is_constant = _BOUND not in free_symbols(tidy(ratio.formula))
        return is_constant and set(ours.conditions) == set(theirs.conditions)

    def __hash__(self) -> int:
        return hash("Density")


class Flat(Density):
    """Constant on all the reals: improper.

    >>> eb.Flat().is_proper
    False
    """

    def __init__(self) -> None:
        super().__init__(1)

    def shown(self) -> object:
        return Call("Flat", ())
