"""The Normal family."""

from __future__ import annotations

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.elementary import Exp, Log, base_and_exponent, sqrt
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import HALF, Expr, Symbol
from exactbayes.algebra.special import LowerGamma, NormalCdf
from exactbayes.algebra.special.guesses import NormalGuess
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import Call
from exactbayes.families.distribution import Distribution
from exactbayes.families.kinds import Symmetric
from exactbayes.families.parameters import POSITIVE, REAL, Parameter, one_spelling


class NormalParameters(Distribution):
    """A mean and a spread, which books give in three ways."""

    parameters = (Parameter("mean", REAL), Parameter("sd", POSITIVE, is_keyword=True))

    def __init__(
        self,
        mean: object,
        _: object = None,
        *,
        sd: object = None,
        var: object = None,
        precision: object = None,
    ) -> None:
        spellings = {"sd": sd, "var": var, "precision": precision}
        name, given = one_spelling(type(self).__name__, "mean, ", _, spellings)
        value = self._checked(Parameter(name, POSITIVE), given)
        self._bind(mean, value if name == "sd" else sqrt(value if name == "var" else 1 / value))

    def shown(self) -> object:
        mean, sd = self.args
        has_root = any(not base_and_exponent(f)[1].is_Integer for f in sympy.Mul.make_args(sd))
        spread = ("var", tidy(sd**2)) if has_root else ("sd", tidy(sd))
        return Call(type(self).__name__, (("", tidy(mean)), spread))


class Normal(NormalParameters, Symmetric):
    """The normal distribution. Say sd=, var= or precision=.

    >>> eb.Normal(0, var=4)
    Normal(0, sd=2)
    """

    def density_formula(self, x: Expr) -> Expr:
        mean, sd = self.args
        return Exp(-((x - mean) ** 2) / (2 * sd**2)) / (sd * sqrt(2 * sympy.pi))

    def cdf_formula(self, x: Expr) -> Expr:
        mean, sd = self.args
        return NormalCdf((x - mean) / sd)

    def expectation(self, function: Expr, x: Symbol, known: Assumptions) -> Expr:
        """Phi(a*x + b) is the chance that Z - a*x < b, and that difference is normal too."""
        line = slope_and_offset(function.args[0], x) if isinstance(function, NormalCdf) else None
        if line is None:
            return super().expectation(function, x, known)
        (mean, sd), (a, b) = self.args, line
        return NormalCdf((a * mean + b) / sqrt(1 + a**2 * sd**2))

    def standard_isf(self, tail: Expr) -> Expr:
        guess = NormalGuess(0, 1, 1 - tail, tail)
        return self._isf_by_search(
            tail, lambda z: NormalCdf(-z), lambda z: LowerGamma(HALF, z * z / 2), guess
        )

    def standard_moment(self, order: int) -> Expr:
        return sympy.factorial2(order - 1)

    def entropy_formula(self) -> Expr:
        sd = self.args[1]
        return (1 + Log(2 * sympy.pi * sd**2)) / 2

    def generating_formula(self, s: Expr) -> Expr:
        mean, sd = self.args
        return Exp(mean * s + sd**2 * s**2 / 2)
