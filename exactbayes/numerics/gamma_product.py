"""z**k times powers of Gamma(slope*k + offset): the part of a term that has a recurrence."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple

from exactbayes.numerics.backend import DOWN, UP, from_man_exp
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.gamma_function import gamma as gamma_of
from exactbayes.numerics.gamma_function import log_gamma

# Past these, a step of the recurrence costs more than the Gamma function does.
_MOST_FACTORS_IN_A_STEP = 2_000
_STEEPEST_SLOPE = 256
_LONGEST_RATIO_BITS = 1_000
_ANCHOR_GAP = 64
_SHARING_GAIN = 16  # Using remembered steps is about this much quicker than making them.

Quotients = tuple[Sequence[int], Sequence[int]]
"""Numerators and denominators, at consecutive k."""


class GammaPower(NamedTuple):
    """Gamma(slope*k + offset)**power."""

    slope: Real
    offset: Real
    power: Real

    def argument(self, k: int) -> Real:
        return self.slope * k + self.offset

    def is_positive_at(self, k: int) -> bool:
        x = self.argument(k)
        return x.is_positive if isinstance(x, Enclosure) else x > 0

    def is_positive_on(self, cell: Cell) -> bool:
        if cell.last is None:
            return self.is_positive_at(cell.first) and Enclosure.of(self.slope, 16).is_positive
        return self.is_positive_at(cell.first) and self.is_positive_at(cell.last)

    def log(self, k: int, prec: int) -> Enclosure:
        guard = max(0, Enclosure.of(self.power, 16).magnitude())
        return log_gamma(self.argument(k), prec + guard) * self.power

    def value(self, k: int, prec: int) -> Enclosure:
        """From a remembered value at a round argument, which terms with other offsets share."""
        x = self.argument(k)
        if not (isinstance(x, int) and x >= _ANCHOR_GAP and self.power in (1, -1)):
            return self.log(k, prec).exp()
        rest = x % _ANCHOR_GAP
        found = _gamma_at(x - rest, prec + -prec % 32) * math.perm(x - 1, rest)
        return found if self.power == 1 else 1 / found


_gamma_at = lru_cache(maxsize=4096)(gamma_of)


class _Step(NamedTuple):
    """From k to k + 1, it gains the power of (slope k + low + j unit)/unit for each j < count."""

    slope: int
    low: int
    unit: int
    power: int
    count: int  # type: ignore[assignment]


class GammaProduct:
    """ratio**k times the Gamma powers. The ratio is not zero.

    Those that other terms hold too are given apart as `common`, so that their steps are shared.
    """

    def __init__(
        self, own: Sequence[GammaPower], ratio: Real, common: Sequence[GammaPower] = ()
    ) -> None:
        self.gammas = gammas = [*common, *own]
        self.ratio = ratio
        self.is_trivial = not gammas and ratio == 1
        self.alternates = Enclosure.of(ratio, 16).is_negative
        self._gain = -ratio if self.alternates else ratio
        steps, self._irrational, self._direct = _sorted_by_method(gammas)
        shared = len(_sorted_by_method(common)[0])
        self._steps = tuple(steps[:shared]), tuple(steps[shared:])
        self.steps_in_integers = not (self._irrational or self._direct) and _is_moderate(self._gain)
        irrational = sum(abs(slope) for slope, _, _ in self._irrational)
        in_common, in_own = (sum(abs(s.power) * s.count for s in group) for group in self._steps)
        factors = in_own + in_common // (_SHARING_GAIN if own else 1)
        self.cost = len(steps) // 8 + factors // 64 + irrational + 8 * len(self._direct)
        """Of one value, in simple terms."""
        self._size = sum(
            max((Enclosure.of(gamma[k], 16).magnitude() for gamma in gammas), default=0)
            for k in (0, 2)
        )
        self._reach = max((Enclosure.of(g.offset, 16).magnitude() for g in gammas), default=0)

    def size_bits(self, k: int) -> int:
        """Roughly the magnitude of the largest part of its logarithm, up to k."""
        return 0 if self.is_trivial else max(0, self._size) + max(k.bit_length(), self._reach)

    def regular_within(self, part: Cell) -> Cell | None:
        """The part of a finite range where every Gamma argument is known to be positive."""
        assert part.last is not None
        first, last = part.first, part.last
        for gamma in self.gammas:
            if not gamma.is_positive_at(first):
                first += bisect_left(range(first, last + 1), True, key=gamma.is_positive_at)
            elif not gamma.is_positive_at(last):
                last -= bisect_left(range(last, first, -1), True, key=gamma.is_positive_at)
        return Cell(first, last) if first <= last else None

    def vanishes_on(self, cell: Cell) -> bool:
        """Whether a Gamma function below is at a pole throughout, while none above can be."""
        has_zero = False
        for gamma in self.gammas:
            slope, offset, power = gamma
            if not Enclosure.of(power, 16).is_negative:
                if not gamma.is_positive_on(cell):
                    return False
            elif isinstance(slope, int) and isinstance(offset, int):
                has_zero = has_zero or GammaPower(-slope, 1 - offset, 1).is_positive_on(cell)
        return has_zero

    def values(self, first: int, weights: Sequence[Real], scale: Real, prec: int) -> list[Real]:
        """Times scale * weight, at k = first, first + 1, ... where it is regular."""
        bits = prec + len(weights).bit_length() + 4
        start = self._start(first, scale, bits)
        steps = self.steps(first, len(weights) - 1)
        if self.steps_in_integers and start.is_finite and not start.overlaps(0):
            sizes = _running_products(abs(start), steps, self._gain, weights)
            values = [-size for size in sizes] if start.is_negative else sizes
        else:
            sizes = _running_products(Enclosure.of(1, bits), steps, 1, weights)
            others = self._other_factors(start, first)
            values = [size and size * other for size, other in zip(sizes, others, strict=False)]
        if self.alternates:
            return [-value if k % 2 else value for k, value in enumerate(values, first)]
        return values

    def relative_sizes(self, first: int, count: int, bits: int) -> Iterator[tuple[int, int]]:
        """Of what steps in integers, over its value at `first`: mantissas and exponents."""
        return _rounded_down(1 << bits, -bits, self.steps(first, count - 1), 1, bits)

    def _other_factors(self, held: Enclosure, first: int) -> Iterator[Enclosure]:
        """From `first` on, all but the sign and what steps in integers."""
        for k in itertools.count(first):
            yield math.prod((gamma.value(k, held.prec) for gamma in self._direct), start=held)
            held = held if self._gain == 1 else held * self._gain
            for slope, offset, power in self._irrational:
                for j in range(min(0, slope), max(0, slope)):
                    held *= (offset + (slope * k + j)) ** power

    def total(self, first: int, weights: Quotients, scale: Real, prec: int) -> Real:
        """The sum of the values for rational weights, where it steps in integers.

        Horner's rule runs over the terms of each sign twice, rounding down and then up.
        """
        above, below = weights
        if self.alternates:
            above = [-w if k % 2 else w for k, w in enumerate(above, first)]
        bits = prec + len(above).bit_length() + 4
        places = bits + max(max(below), -min(below)).bit_length()
        tops, bottoms = self.steps(first, len(above) - 1)
        least, most = _ends(self._gain)
        found: Real = 0
        for sign in (1, -1) if min(above) < 0 or min(below) < 0 else (1,):
            floors = [(sign * a << places) // b for a, b in zip(above, below, strict=True)]
            # A weight that is not zero is at least 2**bits units, so the first sets the scale.
            start = next((j for j, floor in enumerate(floors) if floor > 0), None)
            if start is None:
                continue
            rows = [floors[start:], [*tops[start:], 0], [*bottoms[start:], 1]]
            lower, upper = _nested(rows, least, most)
            part = Enclosure.scaled(lower, upper, -places, bits)
            found += part * self._start(first + start, scale, bits) * sign
        return found

    def _start(self, k: int, scale: Real, bits: int) -> Enclosure:
        """Scale times the size of all that steps, at k."""
        logarithm = abs(Enclosure.of(self.ratio, bits + k.bit_length() + 32)).log() * k
        for gamma in self.gammas:
            if gamma not in self._direct:
                logarithm += gamma.log(k, bits + 8)
        return Enclosure.of(logarithm.exp() * scale, bits)

    def steps(self, first: int, count: int) -> Quotients:
        """The ratios from k to k + 1 of the Gamma functions that step in integers, from `first`."""
        common, own = self._steps
        start = _common_steps(common, first, count) if common else ([1] * count, [1] * count)
        return _times_steps(start, own, first, count)


def _ends(ratio: Real) -> tuple[Exact, Exact]:
    return ratio.fractions() if isinstance(ratio, Enclosure) else (ratio, ratio)


def _is_moderate(ratio: Real) -> bool:
    """Whether it is positive, with ends that can be written as fractions."""
    size = Enclosure.of(ratio, 16)
    ends = size.lower(), size.upper()
    is_bounded = size.is_finite and size.is_positive
    return is_bounded and all(abs(end.magnitude()) <= _LONGEST_RATIO_BITS for end in ends)


def _running_products(
    start: Enclosure, steps: Quotients, ratio: Real, weights: Sequence[Real]
) -> list[Real]:
    """Each weight times a product that gains the ratio and one step at a time. Both are positive.

    The lower end is always rounded down and the upper end up, each with an exponent of its own.
    """
    bits = start.prec
    least, most = _ends(ratio)
    lows = _rounded_down(int(start.lo[1]), start.lo[2], steps, least, bits)
    highs = _rounded_down(-int(start.hi[1]), start.hi[2], steps, most, bits)
    values: list[Real] = []
    for (low, down), (high, up), weight in zip(lows, highs, weights, strict=True):
        if type(weight) is Enclosure and weight.lo[1] and weight.hi[1] and not weight.lo[0]:
            low, down = low * weight.lo[1], down + weight.lo[2]
            high, up, weight = high * weight.hi[1], up + weight.hi[2], 1
        held = Enclosure(
            from_man_exp(low, down, bits, DOWN), from_man_exp(-high, up, bits, UP), bits
        )
        values.append(held if weight == 1 else 0 if weight == 0 else held * weight)
    return values


def _rounded_down(
    mantissa: int, exponent: int, steps: Quotients, ratio: Exact, bits: int
) -> Iterator[tuple[int, int]]:
    """A step takes two floors of numbers that are at least 2**bits in size."""
    p, q = ratio.as_integer_ratio()
    yield mantissa, exponent
    for top, bottom in zip(*steps, strict=True):
        top, bottom = top * p * mantissa, bottom * q
        shift = bits + 1 + bottom.bit_length() - top.bit_length()
        mantissa = (top << shift if shift >= 0 else top >> -shift) // bottom
        exponent -= shift
        yield mantissa, exponent


def _nested(rows: list[list[int]], least: Exact, most: Exact) -> tuple[int, int]:
    """Bounds on w0 + z r0 (w1 + z r1 (...)), from the floors of the w and the parts of each r.

    A w that is not positive is left out, and z lies from `least` to `most`.
    """
    (p, q), (r, s) = least.as_integer_ratio(), most.as_integer_ratio()
    lower = upper = 0
    for weight, top, bottom in zip(*map(reversed, rows), strict=True):
        lower = lower * (top * p) // (bottom * q)
        upper = upper * (top * r) // (bottom * s) + 2
        if weight > 0:
            lower += weight
            upper += weight
    return lower, upper


def _times_steps(start: Quotients, steps: Sequence[_Step], first: int, count: int) -> Quotients:
    sides, units = list(start), [1, 1]
    for slope, low, unit, power, factors in steps:
        low += slope * first
        column: Iterable[int] = range(low, low + slope * count, slope)
        if factors > 1 and unit == 1:
            column = map(math.perm, (x + factors - 1 for x in column), itertools.repeat(factors))
        elif factors > 1:
            column = [math.prod(range(x, x + factors * unit, unit)) for x in column]
        if abs(power) > 1:
            column = map(pow, column, itertools.repeat(abs(power)))
        sides[power < 0] = list(map(mul, sides[power < 0], column))
        units[power > 0] *= unit ** (factors * abs(power))
    tops, bottoms = (
        side if unit == 1 else [x * unit for x in side]
        for side, unit in zip(sides, units, strict=True)
    )
    return tops, bottoms


@lru_cache(maxsize=32)
def _common_steps(steps: tuple[_Step, ...], first: int, count: int) -> Quotients:
    return _times_steps(([1] * count, [1] * count), steps, first, count)


def _sorted_by_method(
    gammas: Sequence[GammaPower],
) -> tuple[list[_Step], list[tuple[int, Enclosure, int]], list[GammaPower]]:
    """Those that step in integers, those that step in enclosures, and those that do not step.

    From k to k + 1, Gamma(x) gains x (x + 1) ... (x + s - 1) for a slope s > 0, and loses
    (x + s) ... (x - 1) for s < 0. An integer step holds these times the offset's denominator.
    """
    steps, irrational, direct = [], [], []
    for gamma in gammas:
        slope, offset, power = gamma
        if not (isinstance(slope, int) and slope and isinstance(power, int)) or (
            abs(slope) > _STEEPEST_SLOPE or abs(slope * power) > _MOST_FACTORS_IN_A_STEP
        ):
            direct.append(gamma)
        elif isinstance(offset, Enclosure):
            irrational.append((slope, offset, power if slope > 0 else -power))
        else:
            unit = offset.denominator
            low = offset.numerator + min(0, slope) * unit
            steps.append(_Step(slope * unit, low, unit, power if slope > 0 else -power, abs(slope)))
    return steps, irrational, direct
