"""Taylor models: a function of u in [-1, 1] as a polynomial and a bound on what that misses.

Division and exp compute a series, and then bound its error from the residual that it leaves in
the defining equation. So the bound holds wherever the series is cut off.
"""

from __future__ import annotations

from functools import reduce
from itertools import accumulate, zip_longest
from operator import mul, or_

from exactbayes.numerics.enclosure import Enclosure, Exact, Real

_SPARE_ORDER = 24
_NOISE = 8  # Two coefficients this small together are rounding error, and a series can stop.
_WIDEST_EXP = 40
_ORDERS_AT_ONCE = 8


class TooWide(Exception):
    """The function varies too much over the interval, or is singular too near it."""


class TaylorModel:
    """f(u) is within error * 2**exponent of sum(coefficients[j] * u**j) * 2**exponent.

    The integers are kept `bits` long. An operation has the precision of its left operand.
    """

    __slots__ = ("bits", "coefficients", "error", "exponent", "norm")

    def __init__(self, coefficients: list[int], error: int, exponent: int, bits: int) -> None:
        norm = _norm(coefficients)
        excess = (norm + error).bit_length() - bits
        coefficients, error = _rescaled(coefficients, error, excess)
        if excess > 0:  # Rounding down adds under a unit to the size of each, if it is inexact.
            norm = (norm >> excess) + (len(coefficients) if error else 0)
        else:
            norm <<= -excess
        noise, longest = 1 + (error >> 10), bits + _SPARE_ORDER
        while len(coefficients) > 1 and (
            abs(coefficients[-1]) <= noise or len(coefficients) > longest
        ):
            error += abs(coefficients.pop())
        self.coefficients = coefficients
        self.error = error
        self.exponent = exponent + excess
        self.bits = bits
        self.norm = norm if len(coefficients) > 1 else abs(coefficients[0])
        """At least the sum of the coefficients' sizes."""

    @staticmethod
    def constant(number: Real, bits: int) -> TaylorModel:
        """Any function whose values stay within the number's enclosure."""
        if isinstance(number, int):
            return TaylorModel([number], 0, 0, bits)
        if not isinstance(number, Enclosure):
            top, bottom = number.as_integer_ratio()
            shift = max(0, bits + bottom.bit_length() - top.bit_length())
            quotient, rest = divmod(top << shift, bottom)
            return TaylorModel([quotient], int(rest > 0), -shift, bits)
        if not number.is_finite:
            raise TooWide
        shift = bits - number.magnitude()
        lower, upper = number.fixed_point(shift)
        middle = (lower + upper) // 2
        return TaylorModel([middle], upper - middle, -shift, bits)

    def with_bits(self, bits: int) -> TaylorModel:
        if bits == self.bits:
            return self
        return TaylorModel(self.coefficients, self.error, self.exponent, bits)

    def times_u(self, power: int = 1) -> TaylorModel:
        return TaylorModel([0] * power + self.coefficients, self.error, self.exponent, self.bits)

    @property
    def is_zero(self) -> bool:
        return not self.error and not any(self.coefficients)

    def magnitude(self) -> int:
        """An m with |f| <= 2**m throughout."""
        return self.exponent + self.bits

    def range(self) -> Enclosure:
        middle, radius = self.coefficients[0], self._swing + self.error
        return Enclosure.scaled(middle - radius, middle + radius, self.exponent, self.bits)

    def at(self, u: Exact) -> Enclosure:
        value = horner(self.coefficients, u.numerator, u.denominator)
        error = self.error + len(self.coefficients)
        return Enclosure.scaled(value - error, value + error, self.exponent, self.bits)

    def spread(self) -> Enclosure:
        """How far the polynomial can stray from its value at 0."""
        return Enclosure.scaled(self._swing, self._swing, self.exponent, self.bits).upper()

    @property
    def _swing(self) -> int:
        return self.norm - abs(self.coefficients[0])

    def _model(self, other: TaylorModel | Real) -> TaylorModel:
        return other if isinstance(other, TaylorModel) else TaylorModel.constant(other, self.bits)

    def __neg__(self) -> TaylorModel:
        return TaylorModel([-c for c in self.coefficients], self.error, self.exponent, self.bits)

    def __add__(self, other: TaylorModel | Real) -> TaylorModel:
        other = self._model(other)
        if self.is_zero or other.is_zero:
            return other.with_bits(self.bits) if self.is_zero else self
        exponent = max(self.magnitude(), other.magnitude()) - self.bits
        (left, left_error), (right, right_error) = (
            _rescaled(part.coefficients, part.error, exponent - part.exponent)
            for part in (self, other)
        )
        sums = [a + b for a, b in zip_longest(left, right, fillvalue=0)]
        return TaylorModel(sums, left_error + right_error, exponent, self.bits)

    def __sub__(self, other: TaylorModel | Real) -> TaylorModel:
        return self + -self._model(other)

    def __mul__(self, other: TaylorModel | Real) -> TaylorModel:
        other = self._model(other)
        long, short = sorted((self.coefficients, other.coefficients), key=len, reverse=True)
        error = self.error * (other.norm + other.error) + other.error * self.norm
        if len(short) == 1:
            product = [c * short[0] for c in long]
        else:
            backward, size = short[::-1], len(short)
            product = [sum(map(mul, long, backward[-j:])) for j in range(1, size)]
            product += [sum(map(mul, long[j:], backward)) for j in range(len(long) - size + 1)]
            # The higher orders are worked out only while they matter beside the error.
            for start in range(len(long) - size + 1, len(long), _ORDERS_AT_ONCE):
                if (rest := _spill(short[len(product) - len(long) + 1 :], long)) <= error >> 3:
                    error += rest
                    break
                orders = range(start, min(start + _ORDERS_AT_ONCE, len(long)))
                product += [sum(map(mul, long[j:], backward)) for j in orders]
        return TaylorModel(product, error, self.exponent + other.exponent, self.bits)

    def __truediv__(self, other: TaylorModel | Real) -> TaylorModel:
        """a/b - q = (a - b q)/b, so the residual over the least |b| bounds the error."""
        other = self._model(other).with_bits(self.bits)
        zeros = 0 if other.error else _common_zeros(other.coefficients)  # Short ints are quicker.
        least, scale = other._least_size() >> zeros, self.bits - zeros
        lead, *rest = (c >> zeros for c in other.coefficients)
        top = [c << scale for c in self.coefficients]
        quotient: list[int] = []
        shortest = max(len(top), len(rest) + 1)
        longest = max(shortest, self.bits + _SPARE_ORDER) if rest else shortest
        for order, wanted in enumerate(top + [0] * max(0, longest - len(top)), 1):
            quotient.append((wanted - sum(map(mul, rest, reversed(quotient)))) // lead)
            if order >= shortest and abs(quotient[-1]) <= _NOISE and _is_noise(quotient):
                break
        residual = len(quotient) * abs(lead) + _spill(rest, quotient)
        residual += (self.error << scale) + other.error * _norm(quotient)
        exponent = self.exponent - other.exponent - self.bits
        return TaylorModel(quotient, -(-residual // least), exponent, self.bits)

    def __pow__(self, exponent: int) -> TaylorModel:
        if exponent <= 1:
            one = TaylorModel.constant(1, self.bits)
            return self if exponent == 1 else (one / self) ** -exponent if exponent else one
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def log(self) -> TaylorModel:
        """The integral of p'/p for the polynomial p; the error adds at most error/min(f)."""
        least, lead = self._least_size(), self.coefficients[0]
        if lead < 0:
            raise TooWide
        middle = Enclosure.scaled(lead, lead, self.exponent, self.bits).log()
        middle = middle.widened(Enclosure.of(self.error, 16) / least)
        if len(self.coefficients) == 1:
            return self._model(middle)
        slopes = [j * c for j, c in enumerate(self.coefficients)][1:]
        rate = TaylorModel(slopes, 0, 0, self.bits) / TaylorModel(
            self.coefficients, 0, 0, self.bits
        )
        return rate.integral() + middle

    def integral(self) -> TaylorModel:
        """From 0 to u."""
        rise = [0, *(c // j for j, c in enumerate(self.coefficients, 1))]
        return TaylorModel(rise, self.error + len(rise), self.exponent, self.bits)

    def exp(self, bits: int) -> TaylorModel:
        """With p(0) = 0, (q exp(-p))' = (q' - p'q) exp(-p).

        So the series q misses exp(p) by at most max|q' - p'q| times exp(2 max|p|).
        """
        if len(self.coefficients) == 1 or not self.spread().is_below(_WIDEST_EXP):
            return TaylorModel.constant(self.range().exp(), bits)
        powers, rounding = _rescaled(self.coefficients[1:], 0, -self.exponent - bits)
        lead, doubt = self.coefficients[0], self.error
        doubt += _rescaled([], rounding, self.exponent + bits)[1]
        middle = Enclosure.scaled(lead - doubt, lead + doubt, self.exponent, max(bits, self.bits))
        slopes = [j * c for j, c in enumerate(powers, 1)]
        series = [1 << bits]
        for order in range(1, max(len(slopes) + 1, bits + _SPARE_ORDER)):
            series.append(last := (sum(map(mul, slopes, reversed(series))) >> bits) // order)
            if abs(last) <= _NOISE and order >= len(slopes) and _is_noise(series):
                break
        residual = len(series) ** 2 + (_spill(slopes, series) >> bits) + 1
        growth = 3 * _norm(powers) >> bits  # exp(2x) < 2**(3x)
        return TaylorModel(series, residual << (growth + 1), -bits, bits) * middle.exp()

    def _least_size(self) -> int:
        least = abs(self.coefficients[0]) - self._swing - self.error
        if least <= 0:
            raise TooWide
        return least


def horner(coefficients: list[int], top: int, bottom: int) -> int:
    """The polynomial at top/bottom, with one unit of rounding for each coefficient."""
    value = 0
    for coefficient in reversed(coefficients):
        value = value * top // bottom + coefficient
    return value


def _is_noise(series: list[int]) -> bool:
    return _norm(series[-2:]) <= _NOISE


def _norm(coefficients: list[int]) -> int:
    return sum(map(abs, coefficients))


def _rescaled(coefficients: list[int], error: int, shift: int) -> tuple[list[int], int]:
    """The same function in units 2**shift times as large."""
    if not shift:
        return coefficients[:], error
    if shift < 0:
        return [c << -shift for c in coefficients], error << -shift
    is_exact = not error and _common_zeros(coefficients) >= shift
    error = 0 if is_exact else (error >> shift) + 1 + len(coefficients)
    return [c >> shift for c in coefficients], error


def _common_zeros(coefficients: list[int]) -> int:
    """How many of the lowest bits are zero in all of them."""
    merged = reduce(or_, coefficients, 0)
    return max(0, (merged & -merged).bit_length() - 1)


def _spill(weights: list[int], series: list[int]) -> int:
    """Bounds the terms of (w1 u + w2 u**2 + ...) * series that lie past the series' own order."""
    return sum(map(mul, map(abs, weights), accumulate(map(abs, reversed(series)))))
