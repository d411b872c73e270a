"""The Categorical family."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AtMost, Equal, Less
from exactbayes.algebra.elementary import Largest, power
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, exact, rational
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Element
from exactbayes.families.kinds import surprise
from exactbayes.families.parameters import PROBABILITY, Parameter
from exactbayes.families.vector import VectorParameter, total_of


class Categorical(VectorParameter):
    """The number of a category, from 1, whose probabilities are p.

    >>> eb.Categorical([0.5, 0.25, 0.25]).mean()
    7/4
    """

    parameters = (Parameter("p", PROBABILITY),)

    def __init__(self, p: object) -> None:
        self._bind_chances(p)

    def constraint(self) -> Expr:
        return Equal(tidy(total_of(self.args[0])), ONE)

    def span(self) -> Span:
        return Span(ONE, rational(self.size), is_discrete=True)

    def _average(self, function: Callable[[Expr], Expr]) -> Expr:
        pairs = enumerate(self.shares, 1)
        return sympy.Add(*(p * function(rational(k)) for k, p in pairs if p is not ZERO))

    def density_formula(self, x: Expr) -> Expr:
        if x.is_Integer and 1 <= x.p <= self.size:
            return self.shares[x.p - 1]
        return sympy.Mul(*(power(p, Equal(x, k)) for k, p in enumerate(self.shares, 1)))

    def cdf_formula(self, x: Expr) -> Expr:
        if x.is_Integer:
            return sympy.Add(*self.shares[: x.p])
        return self._average(lambda k: AtMost(k, x))

    def sf_formula(self, x: Expr) -> Expr:
        if x.is_Integer:
            return sympy.Add(*self.shares[x.p :])
        return self._average(lambda k: Less(x, k))

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        if not all(p.is_Rational for p in (below, *self.shares)):
            return super().quantile_formula(below, above)
        return rational(1 + bisect_left(list(accumulate(map(exact, self.shares))), exact(below)))

    def greatest_value(self) -> Expr:
        return Largest(*(k * Less(ZERO, p) for k, p in enumerate(self.shares, 1)))

    def moment_formula(self, order: int) -> Expr:
        return self._average(lambda k: power(k, order))

    def mode_formula(self) -> Expr:
        from exactbayes.algebra.discrete_mode import BestWhole

        k = self.dummy()
        return BestWhole(Element(self.args[0], k), k, 1, self.size)

    def entropy_formula(self) -> Expr:
        return sympy.Add(*(surprise(p, 1 - p) for p in self.shares))

    def generating_formula(self, s: Expr) -> Expr:
        return self._average(lambda k: power(s, k))

    def expectation(self, function: Expr, x: Symbol, known: Assumptions) -> Expr:
        return self._average(lambda k: substitute(function, {x: k}))
