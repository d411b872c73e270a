"""Two kinds of floating point behind one interface: doubles, and decimals of any length.

Both are written in C, and are many times faster than enclosures. Neither is a bound.
"""

from __future__ import annotations

import decimal
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import count
from operator import mul
from typing import Any, TypeAlias

from exactbayes.numerics.bernoulli import even_bernoulli
from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.rounding import bits_for, decimal_bounds

Number: TypeAlias = Any
"""A float or a Decimal, according to the arithmetic in use. Only ints mix with both."""
Rounded: TypeAlias = tuple[Number, Number]
"""A value and its error."""


_GRID, _LARGEST_TABLED = Decimal("0.001"), 1000


class Arithmetic:
    bits: int
    slowness: int
    """About what one operation costs, in operations on doubles."""
    reach: float
    """The largest logarithm of a coordinate that leaves room for the rest of a calculation."""
    epsilon: Number
    """A bound on the relative error of one operation."""
    tiny: Number
    """A bound on what underflow loses."""
    nan: Number
    infinity: Number
    exp: Callable[[Number], Number]
    log: Callable[[Number], Number]
    log1p: Callable[[Number], Number]
    sqrt: Callable[[Number], Number]
    total: Callable[[Iterable[Number]], Number]
    log_gamma: Callable[[Number], Number]
    """For a positive argument."""

    def active(self) -> AbstractContextManager[object]:
        """Operators on its numbers are to be used inside this context only."""
        return nullcontext()

    def of(self, value: Exact | float | Decimal) -> Number:
        """The nearest number; nan for a fraction that is out of range."""
        raise NotImplementedError

    def of_enclosure(self, value: Enclosure) -> tuple[Number, Number]:
        """A number inside, and a bound on its distance from the others."""
        digits = self.bits // 3 + 2
        lower, upper = map(self.of, decimal_bounds(value, digits))
        return (lower + upper) / 2, (upper - lower) / 2 + abs(upper) * self.epsilon + self.tiny

    def sinh_and_cosh(self, x: Number) -> tuple[Number, Number]:
        """With an absolute error of epsilon near zero."""
        growth = self.exp(x)
        return (growth - 1 / growth) / 2, (growth + 1 / growth) / 2

    def asinh(self, x: Number) -> Number:
        size = self.log(abs(x) + self.sqrt(x * x + 1))
        return size if x > 0 else -size

    def log_ladder(self, x: Number, counts: Sequence[int]) -> tuple[Number, Number]:
        """The sum of counts[k] * log(x + k), and the size of what was rounded on the way."""
        raise NotImplementedError

    def log_rising(self, x: Number, length: Number) -> tuple[Number, Number]:
        """log Gamma(x + length) - log Gamma(x), and the size of what was rounded on the way."""
        if x < self._stirling_from:
            above, below = self.log_gamma(x + length), self.log_gamma(x)
            return above - below, abs(above) + abs(below) + 4
        growth = length * (self.log(x + length) - 1)
        rest = (2 * x - 1) / 2 * self.log1p(length / x)
        return growth + rest + self._stirling(x + length) - self._stirling(x), growth + rest

    @property
    def _stirling_from(self) -> int:
        return self.bits // 2

    @cached_property
    def _stirling_coefficients(self) -> list[Number]:
        """B(2k) / (2k (2k - 1)), last first: as many as count from `_stirling_from` on."""
        found = []
        for k in count(1):
            coefficient = even_bernoulli(k) / (2 * k * (2 * k - 1))
            if abs(coefficient) * 2**self.bits < self._stirling_from ** (2 * k - 1):
                break
            found.append(self.of(coefficient))
        return found[::-1]

    def _stirling(self, x: Number) -> Number:
        """The end of Stirling's series. Its error is under the first term left out."""
        result, inverse = 0, 1 / x
        square = inverse * inverse
        for coefficient in self._stirling_coefficients:
            result = result * square + coefficient
        return result * inverse


class Doubles(Arithmetic):
    bits, slowness, reach = 53, 1, 300.0
    epsilon, tiny, nan, infinity = 2.0**-52, 1e-305, math.nan, math.inf

    def __init__(self) -> None:
        self.exp, self.log, self.log1p = math.exp, math.log, math.log1p
        self.sqrt, self.total, self.log_gamma = math.sqrt, math.fsum, math.lgamma

    def of(self, value: Exact | float | Decimal) -> Number:
        if type(value) is float or type(value) is Decimal:
            return float(value)
        return float(value) if not value or 1e-300 < max(value, -value) < 1e300 else math.nan

    def log_ladder(self, x: Number, counts: Sequence[int]) -> tuple[Number, Number]:
        logs = [math.log(x + k) for k in range(len(counts))]
        terms = list(map(mul, counts, logs))
        return math.fsum(terms), sum(map(abs, terms))


class Decimals(Arithmetic):
    reach = 1e6
    nan, infinity = Decimal("NaN"), Decimal("Infinity")
    tiny = Decimal(f"1e{decimal.MIN_EMIN}")

    def __init__(self, digits: int) -> None:
        self._context = decimal.Context(
            digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], []
        )
        self.bits = bits_for(digits)
        self.slowness = 2 + digits * digits // 300
        self.epsilon = Decimal(f"3e{1 - digits}")
        self.exp, self.sqrt, self.total = self._exp, Decimal.sqrt, _decimal_sum
        self.log, self.log1p, self.log_gamma = self._log, self._log1p, self._log_gamma
        # Decimal's own ln and exp are slow, so they only fill tables. Short series do the rest.
        self._tabled_log, self._tabled_exp = map(
            lru_cache(4096), (self._context.ln, self._context.exp)
        )
        with self.active():
            self._atanh_series = [Decimal(2) / (2 * k + 1) for k in range(digits // 4 + 1, -1, -1)]
            self._exp_series = [
                1 / Decimal(math.factorial(k)) for k in range(digits // 3 + 2, 0, -1)
            ]

    def active(self) -> AbstractContextManager[object]:
        return decimal.localcontext(self._context)

    def of(self, value: Exact | float | Decimal) -> Number:
        if isinstance(value, Fraction):
            return Decimal(value.numerator) / value.denominator
        return +Decimal(value)

    def log_ladder(self, x: Number, counts: Sequence[int]) -> tuple[Number, Number]:
        result = self.log(math.prod([(x + k) ** power for k, power in enumerate(counts)]))
        return result, abs(result) + len(counts)

    def _log(self, x: Number) -> Number:
        """log c + 2 atanh((x - c)/(x + c)), for a c so near that the ratio is under 0.003."""
        if not (x.is_finite() and x > 0):
            return x.ln()
        decades = 0 if -1 <= x.adjusted() <= 0 else x.adjusted()
        x = x.scaleb(-decades)
        near = x.quantize(_GRID) if abs(x - 1) > 5 * _GRID else Decimal(1)  # Or they would cancel.
        ratio, series = (x - near) / (x + near), 0
        square = ratio * ratio
        for coefficient in self._atanh_series:
            series = series * square + coefficient
        return self._tabled_log(near) + ratio * series + decades * self._tabled_log(10)

    def _exp(self, x: Number) -> Number:
        """exp(c) exp(x - c), where c is x to three decimals."""
        if not -_LARGEST_TABLED < x < _LARGEST_TABLED:
            return x.exp()
        near = x.quantize(_GRID)
        whole, rest, series = near.to_integral_value(), x - near, 0
        for coefficient in self._exp_series:
            series = (series + coefficient) * rest
        table = self._tabled_exp(whole) * self._tabled_exp(near - whole)
        return table + table * series

    def _log1p(self, x: Number) -> Number:
        rounded = 1 + x  # Its own rounding error cancels in the quotient.
        return x if rounded == 1 else self._log(rounded) * x / (rounded - 1)

    def _log_gamma(self, x: Number) -> Number:
        longer = decimals(self._context.prec + 3)  # The shift cancels that many digits.
        with longer.active():
            shifts = max(0, self._stirling_from - int(min(x, self._stirling_from)))
            result = -longer.log(math.prod([x + k for k in range(shifts)])) if shifts else 0
            x += shifts
            return (
                result
                + (2 * x - 1) / 2 * longer.log(x)
                - x
                + self._stirling(x)
                + self._log_root_two_pi
            )

    @cached_property
    def _log_root_two_pi(self) -> Number:
        return self.of_enclosure((Enclosure.pi(self.bits + 20) * 2).log() / 2)[0]


def _decimal_sum(terms: Iterable[Number]) -> Number:
    return sum(terms, Decimal(0))


DOUBLES = Doubles()


@lru_cache(maxsize=32)
def decimals(digits: int) -> Arithmetic:
    return Decimals(digits)
