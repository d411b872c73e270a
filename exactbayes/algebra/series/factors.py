"""A term of a sum, read as a product of factors of the kinds that we know how to treat."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import TypeVar

import sympy

from exactbayes.algebra.data_rows import columns
from exactbayes.algebra.elementary import Absolute, Exp, Log, base_and_exponent, power
from exactbayes.algebra.gammas import Choose, GammaOf, GammaRatio
from exactbayes.algebra.indexed import OverIndex, ProductOver
from exactbayes.algebra.linear import linear_terms, slope_and_offset
from exactbayes.algebra.node import NOT_FINITE, ONE, ZERO, Expr, Symbol, depends, exact, rational
from exactbayes.algebra.substitution import substitute

_Key = TypeVar("_Key")
_MOST_ROWS = 5_000
_MOST_PIECES = 64
_LARGEST_PLAIN_POWER = 8


class Factors:
    """The term is the product of all of these. Only `powers`, `positives` and `others` hold k."""

    def __init__(self, index: Symbol, opaque: frozenset[Expr], is_reflected: bool) -> None:
        self.index = index
        self._opaque = opaque
        self._is_reflected = is_reflected
        self.constants: list[Expr] = []
        self.gammas: dict[tuple[Expr, Expr], Expr] = {}
        """Gamma(slope*k + offset)**power, as the power by (slope, offset)."""
        self.bases: dict[Expr, Expr] = {}
        """base**(slope*k), as the slope by base."""
        self.monomials: dict[Fraction, Expr] = {}
        """exp(coefficient * k**degree), as the coefficient by degree > 0."""
        self.powers: dict[Expr, Expr] = {}
        """base(k)**exponent, as the exponent by base."""
        self.positives: list[Expr] = []
        """Others that are best modelled by their logarithms."""
        self.others: list[Expr] = []
        """The rest, and what may pass through zero."""

    @property
    def is_steep(self) -> bool:
        """Whether it has a factor that grows or falls faster than a power."""
        return bool(self.gammas or self.bases or self.monomials)

    @property
    def rate(self) -> Expr:
        """The c of exp(c k), which is held apart from the bases so that it stays exact."""
        return self.monomials.get(Fraction(1), ZERO)

    @cached_property
    def base(self) -> Expr:
        return _product_of_powers(self.bases)

    @cached_property
    def ratio(self) -> Expr:
        """The z of z**k."""
        return self.base * Exp(self.rate)

    @cached_property
    def weight(self) -> Expr:
        """All but the constants, the Gamma functions and z**k."""
        inside = (c * power(self.index, rational(d)) for d, c in self.monomials.items() if d != 1)
        steep = Exp(sympy.Add(*inside))
        return sympy.Mul(_product_of_powers(self.powers), steep, *self.positives, *self.others)

    @cached_property
    def far_rates(self) -> tuple[Expr, Expr, Expr]:
        """(a, z, p), where the Gamma functions and the bases go like (k/e)**(a k) z**k k**p."""
        by_slope: defaultdict[Expr, Expr] = defaultdict(lambda: ZERO)
        for (slope, _), exponent in self.gammas.items():
            by_slope[slope] += exponent
        bases = dict(self.bases)
        for slope, exponent in by_slope.items():
            _add(bases, slope, slope * exponent)
        return (
            sympy.Add(*(slope * exponent for slope, exponent in by_slope.items())),
            _product_of_powers(bases),
            sympy.Add(*((2 * c - 1) * m / 2 for (_, c), m in self.gammas.items())),
        )

    def read(self, expr: Expr, exponent: Expr = ONE) -> None:
        """Takes in expr**exponent, for an exponent that is free of k."""
        base, inner = base_and_exponent(expr)
        if not depends(expr, self.index):
            self.constants.append(power(expr, exponent))
        elif expr.is_Mul and exponent.is_Integer:
            for factor in expr.args:
                self.read(factor, exponent)
        elif isinstance(expr, Exp):
            self._read_exponent(expr.args[0] * exponent)
        elif isinstance(expr, GammaRatio):
            if not self._read_gammas(expr, exponent):
                self.positives.append(power(expr, exponent))
        elif isinstance(expr, ProductOver) and exponent.is_Integer and (rows := by_row(expr)):
            for factor, count in rows:
                self.read(factor, exponent * count)
        elif inner is not ONE and exponent.is_Integer:
            self._read_power(base, inner * exponent)
        elif exponent.is_Integer and 0 < exponent <= _LARGEST_PLAIN_POWER:
            self.others.append(power(expr, exponent))
        else:
            _add(self.powers, expr, exponent)

    def drop_signs(self) -> None:
        """Makes this the absolute value of the term."""
        self.constants = [Absolute(constant) for constant in self.constants]
        self.others = [Absolute(other) for other in self.others + self.positives]
        self.positives = []
        for table in (self.bases, self.powers):
            entries = list(table.items())
            table.clear()
            for base, exponent in entries:
                _add(table, Absolute(base), exponent)

    def _read_power(self, base: Expr, exponent: Expr) -> None:
        if not depends(exponent, self.index):
            self.read(base, exponent)
            return
        line = None if depends(base, self.index) else slope_and_offset(exponent, self.index)
        if base is ZERO or base in self._opaque or (line is None and base.is_negative):
            self.others.append(power(base, exponent))
        elif line is not None:
            _add(self.bases, base, line[0])
            self.constants.append(power(base, line[1]))
        elif base.is_Rational:
            self._read_exponent(exponent * Log(base))
        else:
            self.positives.append(power(base, exponent))

    def _read_exponent(self, exponent: Expr) -> None:
        for statistic, coefficient in linear_terms(exponent, self.index).items():
            base, degree = base_and_exponent(statistic)
            if statistic is ONE:
                self.constants.append(Exp(coefficient))
            elif base == self.index and degree.is_Rational and degree > 0:
                _add(self.monomials, Fraction(exact(degree)), coefficient)
            elif isinstance(statistic, Log):
                self.read(statistic.args[0], coefficient)
            else:
                self.positives.append(Exp(coefficient * statistic))

    def _read_gammas(self, ratio: GammaRatio, exponent: Expr) -> bool:
        """False, with nothing taken in, unless each argument is linear in k."""
        top, bottom = ratio.args[0], ratio.args[-1]
        if isinstance(ratio, Choose) and top.is_Integer and top < 0 and bottom == self.index:
            self.read(power(-ONE, bottom) * Choose(bottom - top - 1, bottom), exponent)
            return True
        lines = []
        for x, multiplicity in ratio.gammas(*ratio.args):
            line = slope_and_offset(x, self.index)
            if line is None or (line[0] is ZERO and GammaOf(line[1]) in NOT_FINITE):
                return False
            lines.append((*line, multiplicity * exponent))
        for slope, offset, times in lines:
            if slope is ZERO:
                self.constants.append(power(GammaOf(offset), times))
            elif self._is_reflected and _reflects(slope, offset, times):
                # Gamma(c - s k) = (-1)**(s k) Gamma(c) Gamma(1 - c) / Gamma(1 - c + s k).
                self.constants.append(power(GammaOf(offset) * GammaOf(1 - offset), times))
                _add(self.bases, -ONE, slope * times)
                _add(self.gammas, (-slope, 1 - offset), -times)
            else:
                _add(self.gammas, (slope, offset), times)
        return True


@lru_cache(maxsize=32)
def by_row(loop: OverIndex) -> tuple[tuple[Expr, int], ...]:
    """The body at each distinct row, with its count; empty where there are too many."""
    if not (loop.lower.is_Integer and loop.upper.is_Integer):
        return ()
    table, first, last = columns(loop.body, loop.variable), int(loop.lower), int(loop.upper)
    if table.distinct_count(first, last) > _MOST_ROWS:
        return ()
    return tuple(
        (substitute(table.body, dict(zip(table.symbols, map(rational, row), strict=True))), count)
        for row, count in table.counted(first, last)
    )


def _reflects(slope: Expr, offset: Expr, times: Expr) -> bool:
    is_falling = slope.is_Integer and slope < 0
    return bool(is_falling and times.is_Integer and offset.is_Rational and not offset.is_Integer)


def _add(table: dict[_Key, Expr], key: _Key, amount: Expr) -> None:
    table[key] = table.get(key, ZERO) + amount
    if table[key] is ZERO:
        del table[key]


def _product_of_powers(table: dict[Expr, Expr]) -> Expr:
    return sympy.Mul(*(power(base, exponent) for base, exponent in table.items()))


@lru_cache(maxsize=128)
def read_factors(
    term: Expr, index: Symbol, is_endless: bool = False, opaque: frozenset[Expr] = frozenset()
) -> Factors:
    """For a sum that `is_endless`, falling Gamma functions are turned round where they can be.

    A base in `opaque` may be zero, so its powers are not taken apart.
    """
    factors = Factors(index, opaque, is_endless)
    factors.read(term.args[0] if isinstance(term, Absolute) else term)
    if isinstance(term, Absolute):
        factors.drop_signs()
    return factors


@lru_cache(maxsize=128)
def pieces(body: Expr, index: Symbol) -> tuple[tuple[Expr, Expr], ...]:
    """(coefficient, term) pairs that add up to the body. Only sums of steep terms are opened."""
    fixed, choices = [], []
    for factor in sympy.Mul.make_args(body):
        if not depends(factor, index):
            fixed.append(factor)
        elif factor.is_Add and any(read_factors(part, index).is_steep for part in factor.args):
            choices.append([piece for part in factor.args for piece in pieces(part, index)])
        else:
            choices.append([(ONE, factor)])
    if prod(map(len, choices)) > _MOST_PIECES:
        return ((ONE, body),)
    return tuple(
        (sympy.Mul(*fixed, *(c for c, _ in chosen)), sympy.Mul(*(term for _, term in chosen)))
        for chosen in product(*choices)
    )
