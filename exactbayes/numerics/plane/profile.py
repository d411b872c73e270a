"""The peaks and troughs of a function of one variable whose values are themselves estimates.

A survey finds them. Between one and the next, the function is taken to be monotone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from operator import mul
from typing import NamedTuple

from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.plane.survey import Survey, Terrain
from exactbayes.numerics.plane.thrift import ROUGH_BITS
from exactbayes.numerics.progress import require_room
from exactbayes.numerics.roots import scale_for

Function = Callable[[Real, int], Enclosure]
"""(x, precision): its value."""

REACH = 80.0
FINE_BITS = 24
_POSITION_BITS = 400
_DEPTH = 10
_MAGNIFICATION = 2
"""A survey resolves heights to about 1, so it is shown them this many times as large."""
_NEAR_AN_END = 12
_RIVAL_DEPTH = 0.7
_MOST_STENCILS = 60
_NOISE_BITS = 4
"""Without them, values only as good as was asked would fail every stencil, however fine."""
_MOST_CLIMBS = 200
_RUNGS = (0.023, 0.047, 0.094, 0.19, 0.38, 0.76)

# Taylor coefficients 1, 2, ... at the middle of seven values: from all, and from the inner five.
_WIDE = (
    (60, (-1, 9, -45, 0, 45, -9, 1)),
    (360, (2, -27, 270, -490, 270, -27, 2)),
    (48, (1, -8, 13, 0, -13, 8, -1)),
    (144, (-1, 12, -39, 56, -39, 12, -1)),
    (240, (-1, 4, -5, 0, 5, -4, 1)),
    (720, (1, -6, 15, -20, 15, -6, 1)),
)
_NARROW = (
    (12, (0, 1, -8, 0, 8, -1, 0)),
    (24, (0, -1, 16, -30, 16, -1, 0)),
    (12, (0, -1, 2, 0, -2, 1, 0)),
    (24, (0, 1, -4, 6, -4, 1, 0)),
)


class Sample(NamedTuple):
    position: float
    """The logit, the log or the asinh of x, as the ends of the range require."""
    log: float
    error: float = 0.0


class Profile:
    """Of a function that is not negative. None is an infinite end.

    With `by_mass`, it is a density, and is surveyed wherever it has mass, however low it is there.
    """

    def __init__(
        self,
        function: Function,
        ends: tuple[Real | None, Real | None],
        landmarks: Sequence[Exact] = (),
        by_mass: bool = False,
    ) -> None:
        self.function, self.ends = function, ends
        self._scale = scale_for(*ends, None, _POSITION_BITS)
        self.samples: dict[float, Sample] = {}

        def height(position: float) -> float:
            log = (self._level_before(position) or self._sample(position)).log
            return _MAGNIFICATION * (log + by_mass * self._stretch(position))

        marks = sorted({self._scale.position(mark) / 2**_POSITION_BITS for mark in landmarks})
        survey = Survey(height, Terrain(True, REACH, _MAGNIFICATION * _DEPTH, 1, False, marks, ()))
        if survey.peaks and survey.is_resolved:
            for side, peak in ((-1, survey.peaks[0]), (1, survey.peaks[-1])):
                self._probe_end(side, peak.centre)
        self.turns = _turns(sorted(self.samples.values()))
        """In order: the outermost sample on each side, and each peak and trough in between."""
        if len(self.turns) < 2 or not survey.is_resolved:
            raise UnsupportedError(
                "The peaks of this function are out of reach: it is level, undefined or too sharp "
                "where it was sampled."
            )
        self._polished: set[float] = set()

    def bulk(self) -> Sample:
        """Where the mass is thickest."""
        return max(self.samples.values(), key=lambda s: s.log + self._stretch(s.position))

    def x(self, position: float | Fraction, prec: int = 64) -> Real:
        return self._scale.point(round(Fraction(position) * 2**_POSITION_BITS), prec)

    def _stretch(self, position: float) -> float:
        """The log of dx/dposition, to within a constant."""
        lower, upper = (end is not None for end in self.ends)
        if lower != upper:
            return position if lower else -position
        size = abs(position)
        if lower:
            return -size - 2 * math.log1p(math.exp(-size))
        return size + math.log1p(math.exp(-2 * size))

    def _sample(self, position: float, bits: int = ROUGH_BITS) -> Sample:
        """Where the function cannot be had, as happens far out, no sample is kept."""
        require_room()
        with suppress(UnsupportedError, LimitError):
            value = self.function(self.x(position), bits)
            if value.accuracy() and not value.is_negative:
                log = float(value.log()) if value.is_positive else -math.inf
                self.samples[position] = Sample(position, log, 2.0 ** (1 - value.accuracy()))
        return self.samples.get(position, Sample(position, -math.inf))

    def _level_before(self, position: float) -> Sample | None:
        """The outermost sample, if the function has levelled off on its way to this position."""
        side = 1 if position > 0 else -1
        outer = sorted(self.samples.values(), reverse=side > 0)[:2]
        if len(outer) < 2 or not _NEAR_AN_END < side * outer[0].position < side * position:
            return None
        is_apart = abs(outer[0].position - outer[1].position) > 3
        return outer[0] if is_apart and abs(outer[0].log - outer[1].log) < 1e-3 else None

    def _probe_end(self, side: int, peak: float) -> None:
        """There may be a pole; or the function may level off, after rising a little higher."""
        far = side * min(max(side * peak, 0) + 2 * _NEAR_AN_END, REACH)
        is_new = all(side * (far - at) > 0 for at in self.samples) and not self._level_before(far)
        if is_new and self.ends[side > 0] is not None:
            self._sample(far)
        last, *inward = sorted(self.samples.values(), reverse=side > 0)
        fallen = next((sample for sample in inward if abs(sample.log - last.log) > 0.05), None)
        if fallen is not None and fallen is not inward[0] and last.log > -math.inf:
            for at in (last.position, *(fallen.position + side * d for d in (1, 2, 3, 5, 7, 9))):
                self._sample(side * min(side * at, side * last.position), FINE_BITS)

    @property
    def has_one_peak(self) -> bool:
        return sum(map(self.is_peak, range(len(self.turns)))) == 1

    def is_peak(self, k: int) -> bool:
        return self.turns[k].log > self.turns[k - 1 if k else 1].log

    def polish(self, k: int) -> None:
        """Moves a turn from the best sample to the very top or bottom."""
        position, log, _ = self.turns[k]
        if position not in self._polished and log > -math.inf:
            self._polished.add(position)
            if 0 < k < len(self.turns) - 1:
                position = float(sum(self._summit(k, FINE_BITS // 2 + 2)) / 2)
            self.turns[k] = self._sample(position, FINE_BITS)
            self._polished.add(position)

    def climb_ripples(self) -> bool:
        """From peak to peak, until none lies unseen next to the highest. Whether any was new.

        A mixture over a count may have a peak for each value, too shallow for the survey to see.
        """
        known, checked = len(self.turns), math.inf
        for _ in range(_MOST_CLIMBS):
            before, best = len(self.turns), max(range(len(self.turns)), key=self._log_of_turn)
            for k in (best - 2, best, best + 2):
                if 0 < k < before - 1:
                    self.polish(k)
            if (centre := self.turns[best].position) == checked or not 0 < best < before - 1:
                return before > known
            for side, reach in self._reaches(best):
                for share in _RUNGS:
                    self._sample(centre + side * share * reach, FINE_BITS)
            self.turns = _turns(sorted(self.samples.values()))
            checked = centre if len(self.turns) == before else math.inf
        raise UnsupportedError("The peaks of this function are out of reach: it has too many.")

    def _log_of_turn(self, k: int) -> float:
        return self.turns[k].log

    def _reaches(self, k: int) -> list[tuple[int, float]]:
        """On each side, the distance to the next peak; or where there is none, well down."""
        top = self.turns[k]
        gaps = {
            side: abs(self.turns[k + 2 * side].position - top.position)
            for side in (-1, 1)
            if 0 <= k + 2 * side < len(self.turns)
        }
        fallen = (s for s in self.samples.values() if s.log < top.log - _RIVAL_DEPTH)
        shoulder = min((abs(s.position - top.position) for s in fallen), default=1.0)
        beyond = max([shoulder, *(2 * gap for gap in gaps.values())])
        return [(side, gaps.get(side, beyond)) for side in (-1, 1)]

    def mode(self, prec: int) -> Enclosure | int:
        """Or -1 or 1, where the function rises all the way to its lower or its upper end."""
        turns = self.turns
        least = max(turn.log for turn in turns) - _RIVAL_DEPTH
        peaks = [k for k, turn in enumerate(turns) if self.is_peak(k) and turn.log > least]
        for k in peaks if len(peaks) > 1 else ():
            self.polish(k)
        best, *rivals = sorted(peaks, key=lambda k: -turns[k].log)
        if rivals and turns[best].log - turns[rivals[0]].log < 2 ** (4 - FINE_BITS):
            first, second = (float(self.x(turns[k].position)) for k in sorted((best, rivals[0])))
            raise UnsupportedError(
                f"There is no single maximum: the function seems equally great at {first:.6g} "
                f"and at {second:.6g}."
            )
        if best in (0, len(turns) - 1):
            return self.end_beyond(best)
        lower, upper = (self.x(position, prec + 32) for position in self._summit(best, prec))
        return Enclosure.between(lower, upper, prec + 16)

    def end_beyond(self, k: int) -> int:
        """The side of an outermost turn, which is to stand for the end of the range."""
        side = 1 if k else -1
        if side * self.turns[k].position < _NEAR_AN_END:
            raise UnsupportedError("This function could not be followed to the end of its range.")
        return side

    def _summit(self, k: int, prec: int) -> tuple[Fraction, Fraction]:
        """Positions on both sides of a turn.

        Polynomials through seven points and through five each place it, and twice their difference
        stands for the error. At a kink or a jump, that falls only as fast as the spacing does.
        """
        start, sign = self.turns[k], 1 if self.is_peak(k) else -1
        fall = min(0.3, *(abs(start.log - self.turns[j].log) / 2 for j in (k - 1, k + 1)))
        slopes = (s for s in self.samples.values() if abs(s.log - start.log) > fall)
        width = min(1.0, *(abs(s.position - start.position) for s in slopes))
        centre, step, is_first = Fraction(start.position), width / 8, True
        for _ in range(_MOST_STENCILS):
            # On the whole line, a position near zero needs an error that is relative to it.
            size = min(1.0, max(abs(float(centre)), width / 256)) if self.ends == (None,) * 2 else 1
            tolerance = min(size / 2**prec, width / 2**10)
            needed = math.ceil(math.log2(width / tolerance * width / step / fall)) + _NOISE_BITS
            bits = FINE_BITS if is_first else max(FINE_BITS, needed)
            places = (self.x(centre + j * Fraction(step), bits + 64) for j in range(-3, 4))
            values = [self.function(x, bits) for x in places]
            unit = max(values, key=lambda value: value.magnitude() - 1e99 * value.is_point)
            shares = [
                (value / unit.midpoint()).midpoint().fixed_point(bits + 32)[0] for value in values
            ]
            best = max(range(7), key=lambda j: (sign * shares[j], -abs(j - 3))) - 3
            offset, error = _vertex(values, sign, bits) or (Fraction(best), 1.0)
            centre += offset * Fraction(step)
            if abs(offset) == 3:
                step *= 1.5
                continue
            if error * step <= tolerance:
                return centre - Fraction(error * step), centre + Fraction(error * step)
            step *= max(min((tolerance / error / step) ** 0.25 / 2, 0.3), min(error, 0.3), 1 / 256)
            is_first = False
        raise UnsupportedError("The peak of this function is out of reach: it is flat, or rough.")


def _vertex(values: Sequence[Enclosure], sign: int, bits: int) -> tuple[Fraction, float] | None:
    """Of the logs of seven values, in steps from the middle one; with its error."""
    if not all(value.is_positive for value in values):
        return None
    logs = [(Enclosure.of(value, bits + 32) / values[3].midpoint()).log() for value in values]
    heights = [sign * log.midpoint().fractions()[0] for log in logs]
    found = []
    for stencil in (_NARROW, _WIDE):
        series = [sum(map(mul, weights, heights)) / divisor for divisor, weights in stencil]
        u = Fraction(0)
        for _ in range(bits.bit_length() + 1):
            slope = sum(n * c * u ** (n - 1) for n, c in enumerate(series, 1))
            bend = sum(n * (n - 1) * c * u ** (n - 2) for n, c in enumerate(series[1:], 2))
            if bend >= 0 or abs(u) > 2:
                return None
            u = Fraction(round((u - slope / bend) * 2**bits), 2**bits)
        found.append(u)
    noise = max(float((log - log).upper()) for log in logs)
    roughness = 16 * float(abs(series[4]) + abs(series[5]))  # At a kink the two may agree.
    error = 2 * abs(float(found[1] - found[0])) + (noise + roughness) / float(-bend) + 2.0**-bits
    return (found[1], error) if error < 1 and abs(u) <= 2 else None


def _turns(samples: Sequence[Sample]) -> list[Sample]:
    """A change of direction counts only if it exceeds the errors."""
    turns, direction = list(samples[:1]), 0
    for sample in samples[1:]:
        rise = sample.log - turns[-1].log
        if direction * rise > sample.error - turns[-1].error and direction:
            turns[-1] = sample
        elif abs(rise) > sample.error + turns[-1].error:
            turns.append(sample)
            direction = 1 if rise > 0 else -1
    return [*turns[:-1], samples[-1]] if direction else []
