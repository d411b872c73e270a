"""Where an increasing function crosses zero. Interpolation proposes; only signs prove."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import floordiv
from typing import TypeAlias, TypeVar

from exactbayes.numerics.enclosure import Enclosure, Real

Sides: TypeAlias = tuple[Real, Real]
"""The function at a point, as the first less the second. Their ratio steers the search."""

N = TypeVar("N", int, float)

GUARD_BITS = 20
_FARTHEST_LOG_BITS = 62
_ROUGHEST = 56
_INTERPOLATED = 5
_PATIENCE = 30


@dataclass(frozen=True)
class Scale:
    """Stretches an interval over the whole line: by log, logit or asinh, as its ends require.

    A position is an integer in units of 2**-bits.
    """

    lower: Real | None
    upper: Real | None
    size: Enclosure
    bits: int

    def point(self, position: int, prec: int) -> Real:
        growth = Enclosure.scaled(position, position, -self.bits, self.bits + 64)
        growth = Enclosure.of(growth, prec).exp()
        lower, upper = self.lower, self.upper
        if lower is None:
            if upper is None:
                return _short(self.size * (growth - 1 / growth), prec)
            return upper - _short(1 / growth, prec)
        if upper is None:
            return lower + _short(growth, prec)
        if position < 0:
            return lower + _short(growth / (1 + growth), prec) * (upper - lower)
        return upper - _short(1 / (1 + growth), prec) * (upper - lower)

    def position(self, x: Real | None) -> int:
        """The middle for a point that is missing, or not inside."""
        if x is None:
            return 0
        growth = Enclosure.of(1, self.bits)
        if self.lower is not None:
            growth *= x - self.lower
        if self.upper is not None:
            growth /= self.upper - x
        if self.lower is None and self.upper is None:
            ratio = growth * x / (2 * self.size)
            growth = abs(ratio) + (ratio**2 + 1).sqrt()
            growth = 1 / growth if ratio.is_negative else growth
        if not (growth.is_positive and growth.is_finite):
            return 0
        return growth.lower().log().fixed_point(self.bits)[0]


def scale_for(lower: Real | None, upper: Real | None, guess: Real | None, bits: int) -> Scale:
    size = abs(Enclosure.of(1 if guess is None else guess, bits))
    exponent = size.magnitude() if size.is_positive and size.is_finite else 0
    return Scale(lower, upper, Enclosure.scaled(1, 1, min(exponent, 0), 16), bits)


def _short(x: Enclosure, prec: int) -> Real:
    """One point of x; exact, so that 1 - x loses nothing, unless it would be very long."""
    point = Enclosure.of(x.lower(), prec)
    return point.fractions()[0] if abs(point.magnitude()) < 4 * prec else point


def _sign(sides: Sides, prec: int) -> int:
    """1 from zero up, -1 below it, and 0 where it is not known."""
    first, second = sides
    if not isinstance(first, Enclosure) and not isinstance(second, Enclosure):
        return 1 if first >= second else -1
    difference = Enclosure.of(first, prec) - second
    return -1 if difference.is_negative else 0 if difference.lower().is_negative else 1


def _is_nearly_one(x: Enclosure) -> bool:
    return not x.is_point and x.magnitude() in (0, 1) and abs(float(x) - 1) < 1e-5


def settling_zeros(
    places: list[N], heights: list[N], divide: Callable[[N, N], N]
) -> Iterator[tuple[N, N]]:
    """By Neville's interpolation, of rising order, each with its change while that falls."""
    last = None
    for order in range(1, len(heights)):
        previous = places[0]
        places = [
            near + divide((far - near) * heights[k], heights[k] - heights[k + order])
            for k, (near, far) in enumerate(pairwise(places))
        ]
        change = abs(places[0] - previous)
        if last is not None and change > last:
            return
        yield places[0], (last := change)


class Search:
    """The positions tried so far, and where to try next."""

    def __init__(self, start: int, bits: int) -> None:
        self.bits = bits
        self.start = self.last = start
        self.bracket: dict[int, int] = {}
        """By sign, the nearest position known to have it."""
        self._samples: list[tuple[int, int]] = []
        self._levels: dict[int, int] = {}
        self._steps: list[int] = []
        self._is_ratio: bool | None = None
        self._exponent = 0

    def record(self, position: int, sign: int, sides: Sides, prec: int) -> None:
        if self.bracket:
            self._steps.append(abs(position - self.last))
        self.last = position
        if sign * position <= sign * self.bracket.get(sign, position):
            self.bracket[sign] = position
        first, second = (Enclosure.of(side, prec) for side in sides)
        height = self._height(first, second)
        if height is None:
            return
        # A probability that has all but reached 1, or any plateau, says nothing of the distance.
        is_far = abs(height) >> 2 * self.bits - 8
        if height in self._levels or (is_far and (_is_nearly_one(first) or _is_nearly_one(second))):
            self._samples = [
                sample for sample in self._samples if sample[0] != self._levels.get(height)
            ]
        else:
            self._samples = [(position, height), *self._samples][:_INTERPOLATED]
        self._levels[height] = position

    def _height(self, first: Enclosure, second: Enclosure) -> int | None:
        """The log of the sides' ratio, which is far straighter in a tail than their difference."""
        ratio = first / second
        is_ratio = ratio.is_positive and ratio.is_finite
        height = ratio.lower().log() if is_ratio else (first - second).lower()
        if is_ratio and second.is_negative:
            height = -height
        if not height.is_finite:
            return None
        if self._is_ratio is None or (is_ratio and not self._is_ratio and len(self._samples) < 2):
            self._is_ratio, self._samples = is_ratio, []
            self._exponent = 0 if is_ratio else height.magnitude()
        if self._is_ratio != is_ratio:
            if self._is_ratio:
                return None
            height = (first - second).lower()
        if height.magnitude() - self._exponent > 4 * self.bits:
            return None
        return height.fixed_point(2 * self.bits - self._exponent)[0]

    def width(self) -> int | None:
        return self.bracket[1] - self.bracket[-1] if len(self.bracket) == 2 else None

    def forget(self) -> None:
        self._samples = []

    def _interpolated(self) -> tuple[int, int] | None:
        heights = [height for _, height in self._samples]
        found = [self._zero(heights)]
        if heights and abs(heights[0]) >> 2 * self.bits + 3:
            # Far out in a Gaussian tail, it is the root of the height that is straight.
            found.append(self._zero([math.isqrt(abs(h)) * (1 if h > 0 else -1) for h in heights]))
        return min(filter(None, found), key=lambda zero: zero[1], default=None)

    def _zero(self, heights: list[int]) -> tuple[int, int] | None:
        """Neville's zero of the highest order that stays in the bracket, and its likely error."""
        if len(set(heights)) < len(heights):
            return None
        best = None
        for zero, change in settling_zeros([at for at, _ in self._samples], heights, floordiv):
            if not all(sign * zero <= sign * end for sign, end in self.bracket.items()):
                break
            best = zero, change
        return best

    def proposal(self) -> tuple[int, int | None]:
        """The next position, and its likely error if it comes from interpolation."""
        found, steps = self._interpolated(), self._steps
        step = abs(found[0] - self.last) if found else 0
        is_closing = found and (len(steps) < 3 or 2 * step < steps[-2])
        if len(self.bracket) == 2:
            return found if found and is_closing else (sum(self.bracket.values()) // 2, None)
        ((sign, end),) = self.bracket.items()
        if not steps and self._samples:
            return end - (sign << self.bits - 22), None
        reach = max(1 << self.bits, 3 * abs(end - self.start))
        if len(steps) > _PATIENCE:
            found = None
        if found and is_closing and (step <= reach or found[1] < step >> 6):
            return found
        stride = min(reach, max(step, 2 * steps[-1])) if found else reach
        return end - sign * stride, None


def crossing(
    function: Callable[[Real, int], Sides],
    lower: Real | None,
    upper: Real | None,
    guess: Real | None,
    prec: int,
) -> Enclosure:
    """Holds the least x at which an increasing function(x, precision) reaches zero.

    None is an infinite end. The result runs from a point where the function is proved negative,
    or the lower end, to one where it is proved not to be, or the upper end. It is wide where the
    function's own enclosures are.
    """
    full = prec + GUARD_BITS
    scale = scale_for(lower, upper, guess, full + 16)
    search = Search(scale.position(guess), scale.bits)
    closest = scale.bits - prec - 2
    tolerance = 1 << closest
    ends = {-1: lower, 1: upper}

    def sign_at(position: int, working: int, is_probe: bool = False) -> int:
        x = scale.point(position, full)
        sides = function(x, working)
        sign = _sign(sides, working)
        if sign:
            search.record(position, sign, sides, working)
            if search.bracket[sign] == position:
                ends[sign] = x
            if sides[0] == sides[1] and not is_probe:
                return 0  # Exactly zero, which leaves only the other side to prove.
        return sign if sign or working == full else sign_at(position, full, is_probe)

    def straddles(position: int) -> bool:
        """Closes in from each side while signs are known; False if the crossing is elsewhere."""
        for side in (-1, 1):
            # The distance is tolerance * 2**shift: too short at `unknown`, enough at `known`.
            unknown, known, shift = -1, scale.bits + _FARTHEST_LOG_BITS, 0
            if side in search.bracket:
                known = (abs(search.bracket[side] - position) - 1 >> closest).bit_length()
            while shift < known and (unknown < 0 or known - unknown > 1 + (unknown < prec) * 3):
                if shift > prec + 12 and side not in search.bracket:
                    break
                sign = sign_at(position + (side << closest + shift), full, is_probe=True)
                if sign == -side:
                    return False
                unknown, known = (unknown, shift) if sign else (shift, known)
                shift = min(2 * unknown + 4, (unknown + known + 1) // 2)
                shift = min(shift, prec + 12) if unknown < prec + 12 else shift
        return True

    farthest = 1 << scale.bits + _FARTHEST_LOG_BITS
    position, error = max(-farthest, min(search.start, farthest)), None
    for _ in range(3 * full + 200):
        is_close = error is not None and error < tolerance << 6
        distance = error if error is not None else search.width()
        if is_close or not sign_at(position, _working(distance, scale.bits, full)):
            if straddles(position):
                break
            search.forget()
        if (width := search.width()) is not None and width <= 2 * tolerance:
            break
        position, error = search.proposal()
        if abs(position) > farthest:
            position, error = farthest if position > 0 else -farthest, None
            if position in search.bracket.values():
                break
    return Enclosure.of(Enclosure.between(ends[-1], ends[1], full), prec)


def _working(error: int | None, bits: int, full: int) -> int:
    """A precision that is enough for a point so far from the crossing, from a short ladder."""
    needed = _ROUGHEST if error is None else max(_ROUGHEST, 5 * (bits - error.bit_length()))
    while full // 3 >= needed:
        full //= 3
    return full
