"""The Pareto family."""

from __future__ import annotations

from exactbayes.algebra.conditions import Less
from exactbayes.algebra.elementary import Log, power
from exactbayes.algebra.node import INFINITY, Expr
from exactbayes.algebra.span import Span
from exactbayes.errors import ModelError
from exactbayes.families.kinds import Unimodal, finite_if
from exactbayes.families.parameters import POSITIVE, Parameter, is_a_bare_one
from exactbayes.values.value import Value


class Pareto(Unimodal):
    """On [minimum, oo), with P(X > x) = (minimum/x)^shape. Both keywords are required.

    >>> eb.Pareto(shape=3, minimum=2).mean()
    3
    """

    parameters = (
        Parameter("shape", POSITIVE, is_keyword=True),
        Parameter("minimum", POSITIVE, is_keyword=True),
    )
    reaches_its_ends = True

    def __init__(self, *bare: object, shape: object = None, minimum: object = None) -> None:
        if shape is minimum is None and [*map(is_a_bare_one, bare)] == [True, True]:
            shape = minimum = 1
        elif bare or shape is None or minimum is None:
            first, second = map(Value, bare) if len(bare) == 2 else ("...", "...")
            raise ModelError(
                "Books disagree on the order of Pareto's parameters, so say which you mean: "
                f"Pareto(shape={first}, minimum={second}) or "
                f"Pareto(minimum={first}, shape={second})."
            )
        self._bind(shape, minimum)

    def span(self) -> Span:
        minimum = self.args[1]
        return Span(minimum, INFINITY)

    def density_formula(self, x: Expr) -> Expr:
        shape, minimum = self.args
        return shape * power(minimum, shape) * power(x, -shape - 1)

    def cdf_formula(self, x: Expr) -> Expr:
        return 1 - self.sf_formula(x)

    def sf_formula(self, x: Expr) -> Expr:
        shape, minimum = self.args
        return power(minimum / x, shape)

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        shape, minimum = self.args
        return minimum * power(above, -1 / shape)

    def variance_formula(self) -> Expr:
        shape, minimum = self.args
        return finite_if(
            Less(2, shape), lambda: minimum**2 * shape / ((shape - 1) ** 2 * (shape - 2))
        )

    def moment_formula(self, order: int) -> Expr:
        shape, minimum = self.args
        return finite_if(
            Less(order, shape), lambda: shape * power(minimum, order) / (shape - order)
        )

    def mode_formula(self) -> Expr:
        return self.args[1]

    def entropy_formula(self) -> Expr:
        shape, minimum = self.args
        return 1 + 1 / shape + Log(minimum / shape)
