"""The parts of a function that are numbers or exact polynomials, once a row of data is fixed."""

from __future__ import annotations

from exactbayes.algebra.evaluation import Evaluation, NotExact
from exactbayes.algebra.linear import polynomial
from exactbayes.algebra.node import ZERO, Compiled, Expr, Symbol, depends
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.quadrature.patch import Patch, Polynomial
from exactbayes.numerics.quadrature.scaled import Scaled
from exactbayes.numerics.taylor_model import TaylorModel

Row = dict[Symbol, Exact]

_EXACT_BITS = 2048
_HIGHEST_DEGREE = 8
_PRECISION_STEP = 64


class NoModel(Exception):
    """The expression holds something that has no Taylor model. The message names it."""


class Numbers:
    """Compiles each expression once, for all rows."""

    def __init__(self, variable: Symbol) -> None:
        self.variable = variable
        self._evaluations = {0: Evaluation(0, _EXACT_BITS)}
        self._functions: dict[tuple[Expr, tuple[Symbol, ...], int], Compiled] = {}
        self._coefficients: dict[Expr, list[Expr] | None] = {}
        self._varies: dict[Expr, bool] = {}
        self._inexact: set[Expr] = set()

    def varies(self, expr: Expr) -> bool:
        if expr not in self._varies:
            self._varies[expr] = depends(expr, self.variable)
        return self._varies[expr]

    def value(self, expr: Expr, row: Row, prec: int) -> tuple[Real, bool]:
        """With whether it rests on an estimate."""
        if prec not in self._evaluations:
            self._evaluations[prec] = Evaluation(prec)
        evaluation, key = self._evaluations[prec], (expr, tuple(row), prec)
        if key not in self._functions:
            self._functions[key] = evaluation.function(expr, tuple(row))
        return self._functions[key](tuple(row.values())), evaluation.is_estimate

    def exact(self, expr: Expr, row: Row) -> Exact | None:
        if self.varies(expr) or expr in self._inexact:
            return None
        try:
            value = self.value(expr, row, 0)[0]
        except NotExact:
            if not depends(expr, *row):
                self._inexact.add(expr)
            return None
        assert not isinstance(value, Enclosure)
        return value

    def _is_arithmetic(self, expr: Expr) -> bool:
        """If not, it is taken for no polynomial without the cost of multiplying it out."""
        if not self.varies(expr) or expr.is_Symbol:
            return True
        is_power = expr.is_Pow and expr.exp.is_Integer and (expr.exp > 0 or expr.base.is_Symbol)
        return (is_power or expr.is_Add or expr.is_Mul) and all(map(self._is_arithmetic, expr.args))

    def polynomial(self, expr: Expr, row: Row, degree: int = _HIGHEST_DEGREE) -> Polynomial | None:
        """If it is one of at most that degree, with rational coefficients."""
        if expr not in self._coefficients:
            found = polynomial(expr, self.variable) if self._is_arithmetic(expr) else None
            self._coefficients[expr] = (
                None
                if found is None or max(found, default=0) > _HIGHEST_DEGREE
                else [found.get(k, ZERO) for k in range(max(found, default=0) + 1)]
            )
        coefficients = self._coefficients[expr]
        if coefficients is None or len(coefficients) > degree + 1:
            return None
        values = [value for c in coefficients if (value := self.exact(c, row)) is not None]
        return Polynomial.of(values) if len(values) == len(coefficients) else None


class Constant:
    """A term that is free of the variable. It remembers its most precise value."""

    def __init__(self, numbers: Numbers, expr: Expr, row: Row) -> None:
        self._numbers, self._expr, self._row = numbers, expr, row
        self._best: tuple[int, Real, bool] = 0, 0, False
        self._latest: TaylorModel | None = None

    def __call__(self, patch: Patch) -> Scaled:
        best, model = self._best, self._latest
        if best[0] < patch.bits:
            prec = patch.bits + -patch.bits % _PRECISION_STEP
            self._best = best = (prec, *self._numbers.value(self._expr, self._row, prec))
        if model is None or model.bits != patch.bits:
            self._latest = model = TaylorModel.constant(best[1], patch.bits)
        patch.is_estimate |= best[2]
        return Scaled(None, model)
