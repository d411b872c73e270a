"""A monotone function of a variable whose distribution is known."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AllOf, If, Less
from exactbayes.algebra.elementary import Floor
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import ZERO, Expr, Symbol, derivative, fresh_symbol, symbol
from exactbayes.algebra.root import FirstWhole
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import Formula, phrase
from exactbayes.families.distribution import Distribution

_BOUND = symbol("·u")


class Transformed(Distribution):
    """A shifted, scaled or otherwise reshaped distribution. Only the engine makes these.

    >>> eb.Model("N ~ Poisson(10); y ~ Binomial(N, 1/5)").observe(y=1)["N"]
    U + 1, where U ~ Poisson(8)
    """

    @staticmethod
    def by(
        base: Distribution,
        u: Symbol,
        forward: Expr,
        direction: int,
        span: Span,
        backward: tuple[Symbol, Expr],
    ) -> Transformed:
        """`forward` is a function of u; `backward` is a variable and u as a function of that."""
        there, back = (
            substitute(forward, {u: _BOUND}),
            substitute(backward[1], {backward[0]: _BOUND}),
        )
        if isinstance(base, Transformed):
            there, back = tidy(substitute(there, {_BOUND: base.args[1]})), tidy(base.backward(back))
            base, direction = base.args[0], direction * base.args[3]
        return Transformed.of(base, there, back, direction, span.lower, span.upper)

    @cached_property
    def base(self) -> Distribution:
        base: Distribution = self.args[0]
        return base.derived(self.scope, base.origin)

    def forward(self, u: Expr) -> Expr:
        return substitute(self.args[1], {_BOUND: u})

    def backward(self, x: Expr) -> Expr:
        return substitute(self.args[2], {_BOUND: x})

    @property
    def _rises(self) -> bool:
        return bool(self.args[3] > 0)

    def formulas(self) -> list[Expr]:
        maps = (Span().total(formula, _BOUND) for formula in self.args[1:3])
        return [*self.args[0].formulas(), *maps, *self.args[4:]]

    def span(self) -> Span:
        return Span(self.args[4], self.args[5], self.args[0].is_discrete)

    def domain(self) -> Expr:
        return self.args[0].domain()

    def require_proper(self) -> None:
        self.base.require_proper()

    @property
    def is_proper(self) -> bool | None:
        return self.base.is_proper

    def density_formula(self, x: Expr) -> Expr:
        if self.is_discrete:
            return self.base.density_formula(self.backward(x))
        slope = substitute(tidy(self.args[3] * derivative(self.args[2], _BOUND)), {_BOUND: x})
        return self.base.density_formula(self.backward(x)) * slope

    def _within(self, x: Expr) -> Expr:
        """The values of a function of a count need not be whole."""
        return Span(*self.args[4:]).contains(x)

    def possible(self, x: Expr) -> Expr:
        if not self.is_discrete:
            return super().possible(x)
        return AllOf(self._within(x), self.base.possible(self.backward(x)))

    def density_at(self, x: Expr) -> Expr:
        if not self.is_discrete:
            return super().density_at(x)
        return (
            ZERO
            if self._within(x) is ZERO
            else If(self._within(x), self.base.density_at(self.backward(x)), ZERO)
        )

    def _edge(self, x: Expr) -> Expr:
        """The base's value u for which X <= x is U <= u, or U > u where the function falls."""
        u = self.backward(x)
        return -Floor(-u) - 1 if self.is_discrete and not self._rises else u

    def cdf_formula(self, x: Expr) -> Expr:
        return (self.base.below if self._rises else self.base.above)(self._edge(x))

    def sf_formula(self, x: Expr) -> Expr:
        return (self.base.above if self._rises else self.base.below)(self._edge(x))

    def rounded_down(self, x: Expr) -> Expr:
        return x

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        if self._rises:
            return self.forward(self.base.quantile_formula(below, above))
        if not self.is_discrete:
            return self.forward(self.base.quantile_formula(above, below))
        u, span = self.base.dummy(below), self.base.span()
        return self.forward(
            FirstWhole(Less(self.base.sf_formula(u), below), u, span.lower, span.upper)
        )

    def first_with_mass(self, end: Expr, step: int) -> Expr:
        own, inwards = self.base.span(), step if self._rises else -step
        start = own.lower if inwards > 0 else own.upper
        found = self.base.first_with_mass(start, 1) if inwards > 0 else self.base.greatest_value()
        return end if found == start else self.forward(found)

    def expectation(self, function: Expr, x: Symbol, known: Assumptions) -> Expr:
        u = self.base.dummy(function, *self.formulas())
        return self.base.expectation(substitute(function, {x: self.forward(u)}), u, known)

    def moment_formula(self, order: int) -> Expr:
        x = self.dummy()
        return self.expectation(x**order, x, self.scope.known)

    def mode_formula(self) -> Expr:
        # The least of a tie is the base's greatest.
        if self.is_discrete and self.is_numeric and not self._rises:
            from exactbayes.algebra.discrete_mode import BestWhole

            k, own = self.base.dummy(), self.base.span()
            best = BestWhole(self.base.density_formula(-k), k, -own.upper, -own.lower)
            return self.forward(-best)
        if self.is_discrete or slope_and_offset(self.args[1], _BOUND):
            return self.forward(self.base.mode_formula())
        return super().mode_formula()

    def entropy_formula(self) -> Expr:
        return self.base.entropy_formula() if self.is_discrete else super().entropy_formula()

    @property
    def params(self) -> dict[str, Any]:
        return {"dist": self.base, "function": self._value(self.forward(self._letter))}

    @property
    def _letter(self) -> Symbol:
        return fresh_symbol("U", *self.formulas())

    def shown(self) -> object:
        u = self._letter
        return phrase("{}, where {}", self.forward(u), Formula(u, "~", self.args[0]))
