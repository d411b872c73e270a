"""Sums, products, extremes and conditions over a whole-number index from lower to upper.

The range may be empty (upper = lower - 1), but is never reversed further than that.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import sympy

from exactbayes.algebra.conditions import TRUE, AllOf, Condition
from exactbayes.algebra.elementary import Largest, Smallest, power
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Compiled,
    Expr,
    Symbol,
    depends,
    derivative,
    walk,
)
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Element, Vector

if TYPE_CHECKING:
    from exactbayes.algebra.convergence import Convergence
    from exactbayes.algebra.evaluation import Evaluation


class OverIndex(Binder):
    combine: ClassVar[type]
    """What it becomes when it is written out term by term."""

    @classmethod
    def of_constant(cls, body: Expr, count: Expr) -> Expr | None:
        return body

    @classmethod
    def fold(cls, body: Expr, index: Symbol, lower: Expr, upper: Expr) -> Expr | None:
        from exactbayes.algebra.data_reduction import reduced

        count = upper - lower + 1
        if count.is_Number and count <= 0:
            return cls.combine()
        if count is ONE:
            return substitute(body, {index: lower})
        if not depends(body, index):
            return cls.of_constant(body, count)
        if not count.is_Integer:
            return None
        loop = cls.unfolded(body, index, lower, upper)
        # Nothing could be solved for a symbol that stayed hidden in a list.
        lists = (p.args[0] for p in walk(body) if isinstance(p, Element) and p.args[1] == index)
        is_of_symbols = any(
            isinstance(v, Vector) and all(x.is_Symbol for x in v.args) for v in lists
        )
        return loop.written_out() if is_of_symbols else reduced(loop)

    @classmethod
    def unfolded(cls, body: Expr, index: Symbol, lower: Expr | int, upper: Expr | int) -> Any:
        """The loop itself, even where it would fold."""
        return sympy.Expr.__new__(cls, body, index, ZERO + lower, ZERO + upper)

    def written_out(self) -> Expr:
        """Term by term; the number of terms must be a known integer."""
        count = int(self.upper - self.lower + 1)
        terms = (substitute(self.body, {self.variable: self.lower + k}) for k in range(count))
        return self.combine(*terms)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        from exactbayes.algebra.index_loops import compile_loop

        return compile_loop(self, evaluation, variables)


class Summation(OverIndex):
    """Its ends may be infinite."""

    label = "sum"
    combine = sympy.Add
    headroom = 700

    @classmethod
    def of_constant(cls, body: Expr, count: Expr) -> Expr | None:
        return ZERO if body is ZERO else None if count in NOT_FINITE else body * count

    @classmethod
    def in_sympy(cls, body: Expr, *limits: Expr) -> Expr:
        return sympy.Sum(body, limits)

    def convergence(self) -> Convergence:
        if self.is_over_integrals:
            from exactbayes.algebra.plane import double_convergence

            return double_convergence(self)
        from exactbayes.algebra.series import series_convergence

        return series_convergence(self)

    @property
    def is_over_integrals(self) -> bool:
        """Whether it is an infinite sum of integrals, and so has two unknowns."""
        is_endless = self.upper is INFINITY and not self.lower.is_infinite
        return is_endless and any(
            isinstance(part, Integral) and depends(part, self.variable) for part in walk(self.body)
        )

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        if self.is_over_integrals:
            from exactbayes.algebra.plane import compile_count_sum

            return compile_count_sum(self, evaluation, variables)
        return super().compile(evaluation, variables)

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return self.with_body(derivative(self.body, variable))


class ProductOver(OverIndex):
    label = "product"
    combine = sympy.Mul

    @classmethod
    def of_constant(cls, body: Expr, count: Expr) -> Expr:
        return power(body, count)

    @classmethod
    def in_sympy(cls, body: Expr, *limits: Expr) -> Expr:
        return sympy.Product(body, limits)

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return self * Summation(derivative(self.body, variable) / self.body, *self.args[1:])


class LargestOver(OverIndex):
    label = "max"
    combine = Largest

    @classmethod
    def in_sympy(cls, *args: Expr) -> Expr:
        return sympy.Function("max_over", real=True)(*args)


class SmallestOver(OverIndex):
    label = "min"
    combine = Smallest

    @classmethod
    def in_sympy(cls, *args: Expr) -> Expr:
        return sympy.Function("min_over", real=True)(*args)


class ForAll(OverIndex, Condition):
    label = "all"
    combine = AllOf

    @classmethod
    def fold(cls, body: Expr, index: Symbol, lower: Expr, upper: Expr) -> Expr | None:
        if body is TRUE:
            return TRUE
        if isinstance(body, AllOf):
            return AllOf(*(ForAll(part, index, lower, upper) for part in body.args))
        return super().fold(body, index, lower, upper)

    @classmethod
    def in_sympy(cls, body: Expr, *limits: Expr) -> Expr:
        indicator = sympy.Piecewise((1, body), (0, True), evaluate=False)
        return sympy.Eq(sympy.Product(indicator, limits), 1, evaluate=False)
