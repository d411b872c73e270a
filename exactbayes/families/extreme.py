"""The largest or the smallest of independent variables."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy

from exactbayes.algebra.conditions import AllOf, Less
from exactbayes.algebra.elementary import Largest, Smallest, power
from exactbayes.algebra.node import ONE, ZERO, Expr
from exactbayes.algebra.span import Span
from exactbayes.display.steps import phrase
from exactbayes.families.distribution import Distribution
from exactbayes.families.law import branch


class Extreme(Distribution):
    """The largest is at most x just when each of them is. Only the engine makes these.

    >>> eb.Model("x[i] ~ Normal(0, sd=1) for i in 1..5").prior("max(x)")
    the largest of 5 draws from Normal(0, sd=1)
    """

    @staticmethod
    def among(draws: Iterable[tuple[Distribution, Expr]], direction: int) -> Extreme:
        """Each distribution comes with its number of variables. Direction 1 is for the largest."""
        groups: dict[object, tuple[Distribution, Expr]] = {}
        for law, count in draws:
            key = type(law), law.args
            groups[key] = law, count + (groups[key][1] if key in groups else 0)
        return Extreme.of(*zip(*groups.values(), strict=True), direction)

    @property
    def _draws(self) -> list[tuple[Distribution, Expr]]:
        laws = (law.derived(self.scope | law.scope, law.origin) for law in self.args[0])
        return list(zip(laws, self.args[1], strict=True))

    @property
    def _is_largest(self) -> bool:
        return bool(self.args[2] > 0)

    def span(self) -> Span:
        spans, pick = (
            [law.span() for law in self.args[0]],
            Largest if self._is_largest else Smallest,
        )
        ends = pick(*(span.lower for span in spans)), pick(*(span.upper for span in spans))
        lower, upper = map(self.scope.known.refined, ends)
        return Span(lower, upper, spans[0].is_discrete)

    def domain(self) -> Expr:
        return AllOf(*(law.domain() for law in self.args[0]))

    def _falls_short(self, law: Distribution, x: Expr) -> Expr:
        """The chance that one of them does not get beyond x, which is in the support."""
        if law.span() == self.span():
            return law.cdf_formula(x) if self._is_largest else law.sf_formula(x)
        return law.below(x) if self._is_largest else law.above(x)

    def _all_fall_short(self, x: Expr) -> Expr:
        return sympy.Mul(*(power(self._falls_short(law, x), n) for law, n in self._draws))

    def cdf_formula(self, x: Expr) -> Expr:
        return self._all_fall_short(x) if self._is_largest else 1 - self._all_fall_short(x)

    def sf_formula(self, x: Expr) -> Expr:
        return 1 - self._all_fall_short(x) if self._is_largest else self._all_fall_short(x)

    def density_formula(self, x: Expr) -> Expr:
        draws, span = self._draws, self.span()
        if span.is_discrete:
            first = ZERO if self._is_largest else ONE
            before = branch(Less(span.lower, x), lambda: self._all_fall_short(x - 1), lambda: first)
            return self.args[2] * (self._all_fall_short(x) - before)

        def through(winner: int) -> Expr:
            """One of these is at x, and all the others fall short."""
            law, count = draws[winner]
            density = law.density_formula(x) if law.span() == span else law.density_at(x)
            others = (
                power(self._falls_short(other, x), n - int(k == winner))
                for k, (other, n) in enumerate(draws)
            )
            return sympy.Mul(count, density, *others)

        return sympy.Add(*map(through, range(len(draws))))

    @property
    def params(self) -> dict[str, Any]:
        return {}

    def shown(self) -> object:
        groups = [law if n == 1 else phrase("{} draws from {}", n, law) for law, n in self._draws]
        among = " and ".join(["{}"] * len(groups))
        return phrase(f"the {'largest' if self._is_largest else 'smallest'} of {among}", *groups)
