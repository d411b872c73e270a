"""One interval of the variable, at one precision, and exact polynomials on it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.progress import Work
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

_ROW_COST = 0.1
_FACTORS_AT_ONCE = 32


class Polynomial(NamedTuple):
    """sum(numerators[k] * x**k) / denominator, where the denominator is positive."""

    numerators: tuple[int, ...]
    denominator: int

    @staticmethod
    def of(coefficients: Sequence[Exact]) -> Polynomial:
        common = math.lcm(*(c.denominator for c in coefficients))
        numerators = [c.numerator * (common // c.denominator) for c in coefficients]
        while len(numerators) > 1 and not numerators[-1]:
            numerators.pop()
        return Polynomial(tuple(numerators), common)

    def plus(self, whole: int) -> Polynomial:
        first, *rest = self.numerators
        return Polynomial((first + whole * self.denominator, *rest), self.denominator)


class Patch:
    """x = centre + radius * u, for u in [-1, 1]. It notes what an evaluation meets on it."""

    def __init__(self, lower: Exact, upper: Exact, bits: int, work: Work) -> None:
        self.lower, self.upper, self.bits, self.work = lower, upper, bits, work
        common = math.lcm(lower.denominator, upper.denominator)
        first, last = (end.numerator * (common // end.denominator) for end in (lower, upper))
        self._centre, self._radius, self._scale = first + last, last - first, 2 * common
        self.kinks: list[Fraction] = []
        """Points inside it at which a branch changes, or close to which one does."""
        self.open_branches = 0
        """How many choices between branches could not be made."""
        self.is_slow = False
        """A series converged so slowly that halving the patch costs less than more bits would."""
        self.is_estimate = False
        self.memo: dict[Hashable, Any] = {}
        self._unit_cost = 1 + (bits / 160) ** 2.5

    def spend(self, operations: float = 1) -> None:
        self.work.spend(operations * self._unit_cost)

    def absorb(self, other: Patch) -> None:
        """Takes over the notes of another evaluation on the same interval."""
        self.kinks += other.kinks
        self.open_branches += other.open_branches
        self.is_slow |= other.is_slow
        self.is_estimate |= other.is_estimate

    def in_u(self, polynomial: Polynomial) -> Polynomial:
        *rest, leading = polynomial.numerators
        centre, radius, scale = self._centre, self._radius, 1
        shifted = [leading]
        for coefficient in reversed(rest):
            scale *= self._scale
            pairs = zip([*shifted, 0], [0, *shifted], strict=True)
            shifted = [a * centre + b * radius for a, b in pairs]
            shifted[0] += coefficient * scale
        return Polynomial(tuple(shifted), polynomial.denominator * scale)

    def model(self, polynomial: Polynomial) -> TaylorModel:
        numerators, denominator = self.in_u(polynomial)
        if not any(numerators):
            return TaylorModel.constant(0, self.bits)
        shift = max(0, self.bits + denominator.bit_length() - max(numerators, key=abs).bit_length())
        quotients = [(c << shift) // denominator for c in numerators]
        return TaylorModel(quotients, len(quotients), -shift, self.bits)

    def sign(self, polynomial: Polynomial) -> int | None:
        """Of a polynomial of degree at most 2, apart from single points; None if it changes."""
        least, most, _ = _extremes(*_padded(self.in_u(polynomial).numerators))
        if least >= 0 or most <= 0:
            return (most > 0) - (least < 0)
        if len(polynomial.numerators) == 2:
            self.kinks.append(Fraction(-polynomial.numerators[0], polynomial.numerators[1]))
        return None

    def log_product(self, polynomials: Sequence[Polynomial]) -> tuple[int, TaylorModel]:
        """Of polynomials of degree at most 2: how many are negative, and log |their product|.

        One whose roots are near is replaced by its exact range. Raises TooWide at a root.
        """
        self.spend(1 + _ROW_COST * len(polynomials))
        bits = self.bits + 10 + len(polynomials).bit_length()
        negatives, linear, quadratic = 0, [], []
        lows, highs, bottoms = [], [], []
        for polynomial in polynomials:
            numerators, bottom = self.in_u(polynomial)
            a, b, c = _padded(numerators)
            if a < 0:
                a, b, c, negatives = -a, -b, -c, negatives + 1
            low = high = a
            if a and 4 * abs(c) <= a and 2 * abs(b) <= a + 4 * c:  # No root within |u| < 2.
                linear.append((b << bits) // a)
                quadratic.append((c << bits) // a)
            else:
                low, high, scale = _extremes(a, b, c)
                bottom *= scale
                if low <= 0:
                    raise TooWide
            lows.append(low)
            highs.append(high)
            bottoms.append(bottom)
        top = _product(lows, bits)
        level = (top if lows == highs else top.hull(_product(highs, bits))) / _product(
            bottoms, bits
        )
        rise = _log_series(linear, quadratic, bits)
        return negatives, (rise + level.log()).with_bits(self.bits)


def _padded(numerators: tuple[int, ...]) -> tuple[int, ...]:
    return (*numerators, 0, 0)[:3]


def _extremes(a: int, b: int, c: int) -> tuple[int, int, int]:
    """The least and greatest of a + b u + c u**2 on [-1, 1], over a common denominator."""
    ends = a - abs(b) + c, a + abs(b) + c
    if abs(b) >= 2 * abs(c):
        return *ends, 1
    scale = 4 * abs(c)
    vertex = a * scale - (b * b if c > 0 else -b * b)
    return min(ends[0] * scale, vertex), max(ends[1] * scale, vertex), scale


def _product(factors: list[int], bits: int) -> Enclosure:
    result = Enclosure.of(math.prod(factors[:_FACTORS_AT_ONCE]), bits)
    for k in range(_FACTORS_AT_ONCE, len(factors), _FACTORS_AT_ONCE):
        result *= math.prod(factors[k : k + _FACTORS_AT_ONCE])
    return result


def _log_series(linear: list[int], quadratic: list[int], bits: int) -> TaylorModel:
    """The sum of log(1 + b u + c u**2) = -sum(s_k u**k / k), by Newton's recurrence for s_k.

    Both reciprocal roots are at most 1/2 in size, so the recurrence amplifies an error by at most
    sum((k + 1) 2**-k) = 4, and each s_k is within 17 units. Once two in a row are within 25 units
    of zero, all the later ones add up to at most 150; by k = bits they do so in any case.
    """
    older, newer = [2 << bits] * len(linear), [-b for b in linear]
    coefficients, is_quiet = [0], False
    while linear and len(coefficients) <= bits:
        coefficients.append(-sum(newer) // len(coefficients))
        was_quiet, is_quiet = is_quiet, max(newer) <= 8 and min(newer) >= -8
        if was_quiet and is_quiet:
            break
        rows = zip(linear, quadratic, newer, older, strict=True)
        older, newer = newer, [-(b * s + c * r >> bits) for b, c, s, r in rows]
    count = len(coefficients)
    error = len(linear) * (17 * count.bit_length() + 170) + count - 1
    return TaylorModel(coefficients, error, -bits, bits)
