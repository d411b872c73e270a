"""A guess at a quantile, from the cdf on the scale where a normal one is straight."""

from __future__ import annotations

import math
from fractions import Fraction
from operator import truediv
from statistics import NormalDist

from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.roots import Scale, settling_zeros

_INTERPOLATED = 4
_MOST_SETBACKS = 2
_NEAREST = 2.0**-36
_LONGEST_STRIDE = 4
"""In the log or the logit. On the whole line, where x is not stretched, there is no limit."""


class Probits:
    """Nothing rests on it. It falls silent where floats end, or where it has been no help."""

    def __init__(self, scale: Scale) -> None:
        self._scale, self._is_line = scale, scale.lower is None and scale.upper is None
        self._samples: dict[float, float] = {}
        """By the distance in probits, the place."""
        self._setbacks = 0
        self._to_beat = math.inf

    def record(self, position: int, x: Real, sides: list[Enclosure]) -> None:
        first, second = map(_probit, sides)
        place = float(Enclosure.of(x, 64)) if self._is_line else position / (1 << self._scale.bits)
        self._setbacks += self._to_beat < math.inf and not abs(first - second) < self._to_beat
        self._to_beat = math.inf
        if math.isfinite(first - second + place):
            self._samples[first - second] = place

    def __bool__(self) -> bool:
        return bool(self._samples) and self._setbacks < _MOST_SETBACKS

    def proposal(self, bracket: dict[int, int]) -> int | None:
        """A position inside the bracket."""
        heights = sorted(self._samples, key=abs)[:_INTERPOLATED]
        if not self or len(heights) < 2 or abs(heights[0]) < _NEAREST:
            return None
        places = [self._samples[height] for height in heights]
        place = list(settling_zeros(places, heights, truediv))[-1][0]
        if not math.isfinite(place):
            return None
        if self._is_line:
            position = self._scale.position(Fraction(place))
        else:
            place = min(max(place, places[0] - _LONGEST_STRIDE), places[0] + _LONGEST_STRIDE)
            position = math.floor(Fraction(place) * (1 << self._scale.bits))
        if not all(sign * position < sign * end for sign, end in bracket.items()):
            return None
        self._to_beat = abs(heights[0]) / 2
        return position


def _probit(chance: Enclosure) -> float:
    is_known = min(chance.accuracy(), (1 - chance).accuracy()) > 1
    return NormalDist().inv_cdf(float(chance)) if is_known and 0 < float(chance) < 1 else math.nan
