"""An integral that has no closed form."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.conditions import Condition
from exactbayes.algebra.elementary import Floor
from exactbayes.algebra.node import ZERO, Binder, Compiled, Expr, Symbol, depends, derivative, walk
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import UnsupportedError

if TYPE_CHECKING:
    from exactbayes.algebra.convergence import Convergence
    from exactbayes.algebra.evaluation import Evaluation


class Integral(Binder):
    """Of the body from lower to upper, where lower <= upper and either may be infinite."""

    label = "integral"
    headroom = 200

    @classmethod
    def fold(cls, body: Expr, variable: Symbol, lower: Expr, upper: Expr) -> Expr | None:
        return ZERO if body is ZERO or lower == upper else None

    @classmethod
    def in_sympy(cls, body: Expr, *limits: Expr) -> Expr:
        return sympy.Integral(body, limits)

    @property
    def is_double(self) -> bool:
        """Whether the body holds an estimate, or an integral that depends on the variable."""
        return any(
            getattr(part, "is_estimated", False)
            or (isinstance(part, Integral) and depends(part, self.variable))
            for part in walk(self.body)
        )

    def convergence(self) -> Convergence:
        """From the asymptotics at the ends and at singular points, and a bound in between.

        >>> from exactbayes.algebra.node import INFINITY, symbol
        >>> x = symbol("x")
        >>> verdict = Integral(x / (1 + x**2), x, 0, INFINITY).convergence()
        >>> verdict.limit, verdict.reason
        (oo, 'falls like x^-1')
        """
        if self.is_double:
            from exactbayes.algebra.plane import double_convergence

            return double_convergence(self)
        from exactbayes.algebra.integrand.verdicts import convergence

        return convergence(*self.args)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        if self.is_double:
            from exactbayes.algebra.plane import compile_double

            return compile_double(self, evaluation, variables)
        from exactbayes.algebra.integrand.integration import compile_integral

        return compile_integral(self, evaluation, variables)

    def _eval_derivative(self, variable: Symbol) -> Expr:
        """Leibniz's rule."""
        body, x, lower, upper = self.args[:4]
        inside = ZERO
        if variable != x:
            jumps = (part for part in walk(body) if isinstance(part, Condition | Floor))
            if any(depends(jump, variable) and depends(jump, x) for jump in jumps):
                raise UnsupportedError("The derivative of an integral by a jump is out of reach.")
            inside = self.with_body(derivative(body, variable))
        ends = (
            sign * substitute(body, {x: end}) * derivative(end, variable)
            for sign, end in ((-1, lower), (1, upper))
            if depends(end, variable)
        )
        return sympy.Add(inside, *ends)
