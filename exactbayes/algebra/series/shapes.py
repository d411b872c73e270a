"""A term's factors with numbers for their parameters, as Taylor models over cells."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy

from exactbayes.algebra.elementary import power
from exactbayes.algebra.loop_cost import is_smooth
from exactbayes.algebra.node import Expr, depends, rational
from exactbayes.algebra.series.factors import Factors, read_factors
from exactbayes.algebra.series.models import Modeller, Scope, signed
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.gamma_ladders import log_gammas
from exactbayes.numerics.gamma_product import GammaPower, GammaProduct
from exactbayes.numerics.steep_tail import Steepness
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

SURVEY_BITS = 24
_GUARD_BITS = 16
_MOST_GUARD_BITS = 4096


class Shape(NamedTuple):
    """The term over a cell is u**decay * exp(logarithm) * rest, and on a tail what is steep."""

    logarithm: TaylorModel
    rest: TaylorModel
    decay: Real
    cancelling_bits: int = 0
    """How many more bits it took, because large parts cancel."""

    @property
    def accuracy(self) -> int:
        """About how many bits of the term it knows."""
        logarithm, rest = self.logarithm, self.rest
        relative = rest.bits - rest.error.bit_length()
        if not logarithm.error:
            return relative
        return min(relative, -logarithm.exponent - logarithm.error.bit_length())

    @property
    def is_sharp(self) -> bool:
        return self.accuracy >= SURVEY_BITS // 2


class Shapes:
    def __init__(self, expr: Expr, scope: Scope, is_endless: bool) -> None:
        self.scope = scope
        self.is_smooth = is_smooth(expr, scope.index)
        self.factors, self.scale = self._read(expr, is_endless)
        # Terms at other points, as in a search or an outer sum, share what the point is not in.
        common, own = list[GammaPower](), list[GammaPower]()
        for line, times in self.factors.gammas.items():
            is_own = any(depends(x, *scope.variables) for x in (*line, times))
            (own if is_own else common).append(GammaPower(*map(scope.value, (*line, times))))
        self.product = GammaProduct(own, scope.value(self.factors.ratio), common)
        self.log_gammas = [log_gammas(tuple(group)) for group in (common, own) if group]
        self._far_rates = self.factors.far_rates
        self._others = sympy.Mul(*self.factors.others)
        self.survey = lru_cache(maxsize=2048)(self._new_survey)

    def _read(self, expr: Expr, is_endless: bool) -> tuple[Factors, Real]:
        """Taking a power apart needs a base that is not zero, and a constant that is finite."""
        index, value = self.scope.index, self.scope.value
        factors = read_factors(expr, index, is_endless)
        opaque = frozenset(b for b in factors.bases if Enclosure.of(value(b), 64).overlaps(0))
        if opaque:
            factors = read_factors(expr, index, is_endless, opaque)
        scale = value(sympy.Mul(*factors.constants))
        if not Enclosure.of(scale, 64).is_finite:
            factors, scale = Factors(index, opaque, False), 1
            factors.others.append(expr)
        return factors, scale

    def _new_survey(self, cell: Cell) -> Shape | None:
        """A rough shape, for bounds, and to tell whether a precise one is worth its cost."""
        if not self.is_smooth or cell == (0, None):
            return None
        far = cell.last or cell.first
        far_bits = max(far.bit_length(), self.product.size_bits(far) - _GUARD_BITS // 2)
        shape = self.shape(cell, SURVEY_BITS, 0)
        may_cancel = self.factors.others or self.factors.positives or self.factors.powers
        if may_cancel and far_bits > _GUARD_BITS and (shape is None or not shape.is_sharp):
            shape = self.shape(cell, SURVEY_BITS, 2 * far_bits)
        if shape is None or not shape.is_sharp:
            return shape
        lost = max(0, SURVEY_BITS - shape.accuracy)
        return shape._replace(cancelling_bits=shape.cancelling_bits + lost)

    def shape(self, cell: Cell, bits: int, cancelling_bits: int) -> Shape | None:
        """With a logarithm that is good to about 2**-bits, however large its parts."""
        bits += _GUARD_BITS
        try:
            rest = Modeller(self.scope, cell, bits + cancelling_bits).of(self._others)
            if rest.model.is_zero:
                return Shape(rest.model, rest.model, 0)
            guard = max(cancelling_bits, self.product.size_bits(cell.last or cell.first))
            shape = self._without_others(Modeller(self.scope, cell, bits + guard))
            if (size := shape.logarithm.magnitude()) > guard + _GUARD_BITS:
                guard = min(size, _MOST_GUARD_BITS)
                shape = self._without_others(Modeller(self.scope, cell, bits + guard))
        except TooWide:
            return None
        model = rest.model.with_bits(bits) * shape.rest
        return Shape(shape.logarithm, model, shape.decay - rest.degree, cancelling_bits)

    def _without_others(self, modeller: Modeller) -> Shape:
        factors, value, cell, bits = self.factors, self.scope.value, modeller.cell, modeller.bits
        parts = (group.model(cell, bits) for group in self.log_gammas)
        logarithm, sign = sum(parts, modeller.constant(0)), 1
        decay: Real = 0
        if cell.last is None:
            decay = -value(self._far_rates[2])
            logarithm += Enclosure.of(cell.first, bits).log() * -decay
        else:
            k = modeller.k.model
            logarithm += k * abs(Enclosure.of(value(factors.base), bits)).log()
            for degree, coefficient in factors.monomials.items():
                logarithm += modeller.bounded(coefficient * power(factors.index, rational(degree)))
        for base, exponent in factors.powers.items():
            base_degree, model = modeller.of(base)
            base_sign, size = signed(model)
            times = value(exponent)
            if base_sign < 0 and not isinstance(times, int):
                raise TooWide
            sign *= -1 if isinstance(times, int) and base_sign < 0 and times % 2 else 1
            logarithm += size.log() * times
            decay = decay - times * base_degree if base_degree else decay
        for positive in factors.positives:
            logarithm += modeller.log(positive).in_degree(0)
        return Shape(logarithm, modeller.constant(self.scale) * sign, decay)

    def steepness(self, bits: int) -> Steepness:
        factorial, ratio, _ = self._far_rates
        monomials = {d: self.scope.value(c) for d, c in self.factors.monomials.items()}
        base = self.scope.value(ratio)
        if base not in (1, -1):
            rate = abs(Enclosure.of(base, bits + self.scope.evaluation.prec)).log()
            monomials[Fraction(1)] = rate + monomials.get(Fraction(1), 0)
        return Steepness(self.scope.value(factorial), monomials, bits)
