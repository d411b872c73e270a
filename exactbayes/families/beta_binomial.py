"""The BetaBinomial family."""

from __future__ import annotations

from exactbayes.algebra.conditions import AnyOf, AtMost, If, Less
from exactbayes.algebra.elementary import Largest, Smallest, ceiling
from exactbayes.algebra.gammas import Choose, beta_ratio, falling_factorial
from exactbayes.algebra.node import ONE, ZERO, Expr
from exactbayes.algebra.span import Span
from exactbayes.families.beta import Beta
from exactbayes.families.kinds import Count
from exactbayes.families.law import branch
from exactbayes.families.parameters import COUNT, POSITIVE, Parameter


class BetaBinomial(Count):
    """The number of successes in n trials whose one chance of success is Beta(a, b).

    >>> eb.BetaBinomial(10, 1, 1).pmf(3)
    1/11
    """

    parameters = (Parameter("n", COUNT), Parameter("a", POSITIVE), Parameter("b", POSITIVE))

    def __init__(self, n: object, a: object, b: object) -> None:
        self._bind(n, a, b)

    def span(self) -> Span:
        n = self.args[0]
        return Span(ZERO, n, is_discrete=True)

    def density_formula(self, x: Expr) -> Expr:
        n, a, b = self.args
        return Choose(n, x) * beta_ratio(a, b, x, n - x)

    def variance_formula(self) -> Expr:
        n, a, b = self.args
        return n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1))

    def factorial_moment(self, order: int) -> Expr:
        n, a, b = self.args
        return falling_factorial(n, order) * Beta.of(a, b).moment_formula(order)

    def mode_formula(self) -> Expr:
        n, a, b = self.args
        return branch(Less(2, a + b), self.turn, lambda: If(Less(b, a), n, ZERO))

    def turn(self) -> Expr:
        """Where the pmf stops rising, if a + b > 2; or falling, if a + b < 2."""
        n, a, b = self.args
        return Smallest(Largest(ceiling((n * (a - 1) + 1 - b) / (a + b - 2)), ZERO), n)

    def is_unimodal(self) -> Expr:
        return AnyOf(*(AtMost(ONE, shape) for shape in self.args[1:]))

    def is_symmetric(self) -> bool:
        return bool(self.args[1] == self.args[2])
