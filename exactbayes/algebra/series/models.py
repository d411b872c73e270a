"""An expression in k as a Taylor model over a cell.

On a finite cell, u = (k - centre)/radius. On a tail, u = first/k, and the expression is
u**-degree times the model. A part that has no model enters as its range over the cell.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul
from typing import NamedTuple

from exactbayes.algebra.conditions import Condition, If
from exactbayes.algebra.elementary import Absolute, Exp, Largest, Log, Smallest, base_and_exponent
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import ONE, Compiled, Expr, Symbol, depends, free_symbols, rational
from exactbayes.algebra.series.factors import by_row
from exactbayes.algebra.series.increments import Increments, increments, must_be_positive
from exactbayes.algebra.special import Expm1, Kummer, Log1p, LowerGamma, NormalCdf, UpperGamma
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import ExactBayesError, ModelError
from exactbayes.numerics.accumulation import plain
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.gamma_ladders import log_gammas
from exactbayes.numerics.gamma_product import GammaPower
from exactbayes.numerics.power_sums import BlockSum
from exactbayes.numerics.stirling import log_gamma_model
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

WIDEST_BLOCK = 28
"""How far a logarithm may stray within one block."""
# log(1/u) is at most 6 u**(-1/16).
_LOG_DEGREE, _LOG_FACTOR = Fraction(1, 16), 6
_LARGEST_REPEATED_PRODUCT = 64
MOST_SUMMANDS = 500
_LONGEST_POINT = 10_000


class Scope:
    """An index, inside variables that have their values."""

    def __init__(
        self, prec: int, index: Symbol, variables: tuple[Symbol, ...], point: tuple[Real, ...]
    ) -> None:
        self.evaluation = Evaluation(prec)
        self.index, self.point = index, point
        self.variables = variables
        self._functions: dict[Expr, Compiled] = {}

    def function(self, expr: Expr) -> Compiled:
        """Of the point followed by k."""
        if expr not in self._functions:
            self._functions[expr] = self.evaluation.function(expr, (*self.variables, self.index))
        return self._functions[expr]

    def value(self, expr: Expr, k: Real = 0) -> Real:
        return plain(self.function(expr)((*self.point, k)))

    def closed(self, expr: Expr) -> Expr | None:
        return with_values(expr, self.index, self.variables, self.point)


def with_values(
    expr: Expr, index: Symbol, variables: tuple[Symbol, ...], point: tuple[Real, ...]
) -> Expr | None:
    """The expression with the outer variables put in; None unless those it holds are exact."""
    free, values = free_symbols(expr) - {index}, {}
    for name, x in zip(variables, point, strict=True):
        if name in free:
            if isinstance(x, Enclosure) and not (
                x.is_point and x.is_finite and abs(x.magnitude()) < _LONGEST_POINT
            ):
                return None
            values[name] = rational(x.fractions()[0] if isinstance(x, Enclosure) else x)
    try:
        return substitute(expr, values)
    except ModelError:  # It may be in a branch that no value of the index takes.
        return None


class Scaled(NamedTuple):
    """u**-degree * model. On a finite cell the degree is 0."""

    degree: Exact
    model: TaylorModel

    def __add__(self, other: Scaled) -> Scaled:  # type: ignore[override]
        degree = max(self.degree, other.degree)
        return Scaled(degree, self.in_degree(degree) + other.in_degree(degree))

    def __mul__(self, other: Scaled) -> Scaled:  # type: ignore[override]
        return Scaled(self.degree + other.degree, self.model * other.model)

    def in_degree(self, degree: Exact) -> TaylorModel:
        """The model of the same function beside a degree that is at least its own."""
        gap = degree - self.degree
        if gap < 0:
            raise TooWide
        if gap.denominator == 1 and gap <= self.model.bits:
            return self.model.times_u(int(gap)) if gap else self.model
        return TaylorModel.constant(self.model.range().hull(0), self.model.bits)


class Modeller:
    def __init__(self, scope: Scope, cell: Cell, bits: int) -> None:
        self.scope, self.cell, self.bits = scope, cell, bits
        if cell.count is None:
            self.k = Scaled(1, self.constant(cell.first))
        else:
            radius = cell.count // 2
            self.k = Scaled(0, TaylorModel([cell.first + radius, radius], 0, 0, bits))

    def constant(self, number: Real) -> TaylorModel:
        return TaylorModel.constant(number, self.bits)

    def of(self, expr: Expr) -> Scaled:
        if not depends(expr, self.scope.index):
            return Scaled(0, self.constant(self.scope.value(expr)))
        try:
            return self._by_form(expr)
        except TooWide:
            if expr.is_Add:
                raise
            return Scaled(0, self.constant(self._range(expr)))

    def bounded(self, expr: Expr) -> TaylorModel:
        return self.of(expr).in_degree(0)

    def _range(self, expr: Expr) -> Real:
        try:
            everywhere = Enclosure.between(*self.cell, self.scope.evaluation.prec)
            return self.scope.value(expr, everywhere)
        except ExactBayesError:  # Undefined somewhere in the cell, perhaps outside the sum.
            raise TooWide from None

    def _by_form(self, expr: Expr) -> Scaled:
        base, exponent = base_and_exponent(expr)
        if expr.is_Symbol:
            return self.k
        if expr.is_Add or expr.is_Mul:
            guards = (self._range(arg) for arg in expr.args if isinstance(arg, Condition))
            if expr.is_Mul and any(guard == 0 for guard in guards):
                return Scaled(0, self.constant(0))
            return reduce(add if expr.is_Add else mul, map(self.of, expr.args))
        if exponent is not ONE and exponent.is_Rational:
            degree, model = self.of(base)
            number = Fraction(int(exponent.p), int(exponent.q))
            if exponent.is_Integer and abs(number) <= _LARGEST_REPEATED_PRODUCT:
                return Scaled(degree * number, model ** int(number))
            return Scaled(degree * number, (model.log() * number).exp(self.bits))
        if exponent is not ONE or isinstance(expr, Exp | GammaRatio):
            return Scaled(0, self.log(expr).in_degree(0).exp(self.bits))
        if isinstance(expr, Log):
            return self.log(expr.args[0])
        if isinstance(expr, Absolute):
            degree, model = self.of(expr.args[0])
            return Scaled(degree, signed(model)[1])
        if isinstance(expr, If) and not isinstance(holds := self._range(expr.args[0]), Enclosure):
            return self.of(expr.args[1 if holds else 2])
        if isinstance(expr, Summation) and (rows := by_row(expr)) and len(rows) <= MOST_SUMMANDS:
            return self._weighted(self.of, rows)
        if isinstance(expr, Largest | Smallest):
            best = expr.args[0]
            for arg in expr.args[1:]:
                best = arg if signed(self.of(arg - best).model)[0] == expr.direction else best
            return self.of(best)
        if isinstance(expr, Log1p | Expm1):
            x = expr.args[0]
            return self.of(Log(1 + x) if isinstance(expr, Log1p) else Exp(x) - 1)
        if (found := increments(expr, self.scope.index)) is not None:
            return Scaled(0, self._running_total(expr, found))
        if isinstance(expr, NormalCdf | LowerGamma | UpperGamma):
            return Scaled(0, self._from_density(expr))
        if isinstance(expr, Kummer):
            return Scaled(0, self._kummer(*expr.args))
        raise TooWide

    def _weighted(
        self, model: Callable[[Expr], Scaled], rows: Iterable[tuple[Expr, int]]
    ) -> Scaled:
        return reduce(add, (model(expr) * Scaled(0, self.constant(count)) for expr, count in rows))

    def _running_total(self, expr: Expr, found: Increments) -> TaylorModel:
        """A model that holds at whole k: the sum of the increments, from the smaller end."""
        first, count = self.cell.first, self.cell.count
        if not all(map(self._is_positive, must_be_positive(expr))):
            raise TooWide
        if count is None:
            if found.limit is None:
                raise TooWide
            start = Enclosure.of(self.scope.value(expr, first), self.bits)
            return self.constant(start.hull(found.limit))
        size = self._steep(found.size)
        rise = BlockSum(size, 0, count // 2 * found.steps, False).running_total()
        return self._through_an_end(expr, rise * found.sign, found.sign)

    def _from_density(self, expr: Expr) -> TaylorModel:
        """A cdf of an argument that is linear in k, as the integral of its density."""
        *shape, x = expr.args
        line = slope_and_offset(x, self.scope.index)
        if line is None or self.cell.count is None:
            raise TooWide
        if shape and (depends(shape[0], self.scope.index) or not self._is_positive(x)):
            raise TooWide
        scale, density = expr.partial(len(shape)).as_coeff_Mul()
        rate = self.constant(self.scope.value(scale * line[0]) * (self.cell.count // 2))
        rise = (self._steep(density) * rate).integral()
        return self._through_an_end(expr, rise, signed(rate)[0])

    def _kummer(self, a: Expr, b: Expr, z: Expr) -> TaylorModel:
        """By its series, where only b moves, and each term is under half the one before."""
        if depends(a, self.scope.index) or depends(z, self.scope.index):
            raise TooWide
        shape, place = (Enclosure.of(self.scope.value(x), self.bits) for x in (a, z))
        if not (2 * abs(place) * abs(shape).maximum(1)).is_below(self._range(b)):
            raise TooWide
        total = term = self.constant(1)
        for n in range(self.bits):
            term = term * self.bounded(1 / (b + n)) * ((shape + n) * place / (n + 1))
            total += term
            if term.magnitude() < -self.bits:
                break
        return total + TaylorModel([0], 1, term.magnitude(), self.bits)

    def _is_positive(self, expr: Expr) -> bool:
        return Enclosure.of(self._range(expr), 16).is_positive

    def _steep(self, positive: Expr) -> TaylorModel:
        """With the extra bits that large logarithms and a wide range of values use up."""
        guard = 16 + self.cell.first.bit_length()
        logarithm = Modeller(self.scope, self.cell, 12 + guard).log(positive).model
        if not logarithm.spread().is_below(WIDEST_BLOCK):
            raise TooWide
        bits = self.bits + 3 * math.ceil(float(logarithm.spread()))
        guard = max(guard, logarithm.magnitude())
        return Modeller(self.scope, self.cell, bits + guard).log(positive).model.exp(bits)

    def _through_an_end(self, expr: Expr, rise: TaylorModel, sign: int) -> TaylorModel:
        """The model that differs from `rise` by a constant, and meets the lower end's value."""
        first, count = self.cell.first, self.cell.count or 0
        k = first if sign > 0 else first + count - 1
        try:
            value = self.scope.value(expr, k)
        except ExactBayesError:
            raise TooWide from None
        return rise - rise.at(Fraction(2 * (k - first) - count, count)) + value

    def log(self, expr: Expr) -> Scaled:
        """Products are taken apart, since a factor may vary hugely where its logarithm does not."""
        base, exponent = base_and_exponent(expr)
        if depends(expr, self.scope.index):
            if isinstance(expr, Exp):
                return self.of(expr.args[0])
            if exponent is not ONE:
                return self.of(exponent) * self.log(base)
            if isinstance(expr, GammaRatio):
                return Scaled(0, self._log_gammas(expr))
            if expr.is_Mul and self.cell.last is not None:
                return reduce(add, map(self.log, expr.args))
            if isinstance(expr, ProductOver) and self.cell.last is not None and by_row(expr):
                return self._weighted(self.log, by_row(expr))
        degree, model = self.of(expr)
        if not degree:
            return Scaled(0, model.log())
        growing = Enclosure.between(0, _LOG_FACTOR, self.bits) * degree
        return Scaled(_LOG_DEGREE, self.constant(growing + model.log().range().hull(0)))

    def _log_gammas(self, ratio: GammaRatio) -> TaylorModel:
        """Where the arguments are lines in k, other terms have met the same functions."""
        lines = _gamma_lines(ratio, self.scope.index) if self.cell.last is not None else None
        if lines is None:
            gammas = ratio.gammas(*ratio.args)
            return reduce(add, (log_gamma_model(self.bounded(x)) * m for x, m in gammas))
        value = self.scope.value
        powers = tuple(GammaPower(value(slope), value(offset), m) for slope, offset, m in lines)
        return log_gammas(powers).model(self.cell, self.bits)


@lru_cache(maxsize=256)
def _gamma_lines(ratio: GammaRatio, k: Symbol) -> list[tuple[Expr, Expr, int]] | None:
    found = [(slope_and_offset(x, k), m) for x, m in ratio.gammas(*ratio.args)]
    lines = [(*line, m) for line, m in found if line is not None]
    return lines if len(lines) == len(found) else None


def signed(model: TaylorModel) -> tuple[int, TaylorModel]:
    """The sign of a model that keeps one, and its absolute value."""
    values = model.range()
    if values.overlaps(0):
        raise TooWide
    return (1, model) if values.is_positive else (-1, -model)
