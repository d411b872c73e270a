"""An integrand at a point: in the working arithmetic, or in a longer one where that falls short."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from exactbayes.numerics.plane.arithmetic import DOUBLES, Arithmetic, Number, Rounded, decimals
from exactbayes.numerics.plane.chart import Anchor, Chart, Place
from exactbayes.numerics.plane.formula import ONE, ZERO, Demand, Formula, Range, Spend
from exactbayes.numerics.plane.logarithm import Factored, for_decimals, for_doubles, split_at
from exactbayes.numerics.plane.obstacles import Unevaluable
from exactbayes.numerics.plane.rules import Estimate
from exactbayes.numerics.plane.tape import Tape

_MORE_DIGITS = (16, 60, 180)
_OVERHEAD = 5
_HUGE = 1e9
_ANYWHERE = 0.37
_ROUGH_ERROR = 0.05
_ROUGH_BITS = 7
_MOST_INNER_BITS_IN_DOUBLES = 40


@lru_cache(maxsize=64)
def _tape(outputs: tuple[Formula, ...], ranges: tuple[Range, ...], arithmetic: Arithmetic) -> Tape:
    ends = [end or ZERO for pair in ranges for end in (*pair, None)]
    return Tape([*ends, *outputs], arithmetic, ranges)


@lru_cache(maxsize=32)
def _prepared(logs: Formula, last: int, may_overflow: bool) -> tuple[Formula, ...]:
    return tuple(map(for_doubles if may_overflow else for_decimals, split_at(logs, last)))


class Reader:
    """Some formulas in one arithmetic, with the leading variables fixed."""

    def __init__(
        self,
        outputs: Sequence[Formula],
        ranges: tuple[Range, ...],
        fixed: Sequence[Place],
        arithmetic: Arithmetic,
        spend: Spend,
        inner_bits: int = _ROUGH_BITS,
    ) -> None:
        self._tape = _tape(tuple(outputs), ranges, arithmetic)
        self._values, self._errors = self._tape.registers(Demand(inner_bits, spend))
        self._slots = self._tape.outputs[3 * len(ranges) :]
        self._arithmetic, self._spend = arithmetic, spend
        self._range, self._stage = ranges[len(fixed)], 0
        with arithmetic.active():
            for place in fixed:
                self.move(place)
                self._stage += 1

    def _anchor(self, anchor: Anchor) -> Rounded:
        slot = self._tape.outputs[3 * self._stage + anchor]
        return self._values[slot], self._errors[slot]

    def chart(self) -> Chart:
        """Of the first variable that is not fixed."""
        lower, upper = (
            self._anchor(end) if self._range[end] else None for end in (Anchor.LOWER, Anchor.UPPER)
        )
        if any(end and end[0] != end[0] for end in (lower, upper)):
            raise Unevaluable
        return Chart(lower, upper, self._arithmetic)

    def move(self, place: Place) -> None:
        """Puts the first variable that is not fixed at this place."""
        arithmetic, (start, error) = self._arithmetic, self._anchor(place[0])
        point = start + arithmetic.of(place[1])
        error += abs(point) * arithmetic.epsilon + arithmetic.tiny
        self._spend(self._tape.costs[self._stage] + _OVERHEAD)
        self._tape.advance(self._stage, place, (point, error), self._values, self._errors)

    def read(self) -> list[Rounded]:
        return [(self._values[slot], self._errors[slot]) for slot in self._slots]


class Sampler:
    """The integrand as a function of the last variable, with the others fixed."""

    def __init__(
        self,
        body: Factored,
        ranges: tuple[Range, ...],
        fixed: Sequence[Place],
        arithmetic: Arithmetic,
        spend: Spend,
    ) -> None:
        self._body, self._ranges, self._fixed, self._spend = body, ranges, fixed, spend
        self._arithmetic = arithmetic
        digits = arithmetic.bits * 3 // 10
        longer = [decimals(digits + more) for more in _MORE_DIGITS]
        self._rough = [DOUBLES, *longer]
        # Doubles do for the many points that weigh little, whatever the precision.
        self._fine = [*dict.fromkeys((DOUBLES, arithmetic)), *longer]
        self._readers: dict[tuple[Arithmetic, int], Reader] = {}
        self._rough_bits = _ROUGH_BITS + body.inner_integrals.bit_length()
        self._gate, self._is_joined = None, False
        self._level: float | None = None
        self.has_failed = False
        """Whether some log of -oo stood for one that could not be had."""
        if body.gate != ONE:
            self._gate = Reader([body.gate], ranges, fixed, arithmetic, spend)

    def _sign(self, place: Place) -> Number:
        if self._gate is None:
            return 1
        self._gate.move(place)
        return self._gate.read()[0][0]

    def _reader(self, arithmetic: Arithmetic, inner_bits: int = 0) -> Reader:
        """Of the log that moves along the line, the log that does not, and the weight."""
        if (reader := self._readers.get((arithmetic, inner_bits))) is None:
            # The longest decimals are the last resort, and are called where the others overflow.
            may_overflow = arithmetic is DOUBLES or arithmetic in self._rough[-2:]
            logs = _prepared(self._body.log, len(self._fixed), may_overflow)
            outputs = *logs, self._body.weight
            bits = max(inner_bits, self._rough_bits)
            reader = Reader(outputs, self._ranges, self._fixed, arithmetic, self._spend, bits)
            self._readers[arithmetic, inner_bits] = reader
        return reader

    def _roughly(self, log_in: Callable[[Arithmetic], Rounded], within: float) -> float:
        for arithmetic in self._rough:
            with arithmetic.active():
                log, error = log_in(arithmetic)
                if log == -arithmetic.infinity and (arithmetic is not DOUBLES or not error):
                    break
                is_close = error < arithmetic.of(within) + abs(log) / 10**13
                if is_close and log < arithmetic.infinity:
                    return min(float(log), 1e300)
        else:
            self.has_failed = True
        return -math.inf

    def level(self, within: float = _ROUGH_ERROR) -> float:
        """Roughly the log of the kernel's factors that are constant along the line.

        It is 0 where they are huge and the others cancel them, or where they cannot be had but a
        condition may rule the line out. `height` then takes in both.
        """
        if self._level is not None:
            return self._level
        level = self._roughly(lambda arithmetic: self._reader(arithmetic).read()[1], within)
        if self.has_failed:
            if self._body.gate.is_number:
                raise Unevaluable
            self._is_joined, self.has_failed = True, False  # No matter, if the gate is shut.
        elif _HUGE < abs(level) < math.inf:
            with self._arithmetic.active():
                chart = self._reader(self._arithmetic).chart()
                middle = chart.place(self._arithmetic.of(_ANYWHERE))[0]
            moving = self._roughly(partial(self._log, middle, False), within)
            self._is_joined = abs(moving + level) < abs(level) / 1000
        self._level = 0.0 if self._is_joined else level
        return self._level

    def height(
        self, place: Place, with_weight: bool = False, within: float = _ROUGH_ERROR
    ) -> float:
        """Roughly the log of its other factors; -oo where they are zero or cannot be had."""
        if not self._sign(place):
            return -math.inf
        return self._roughly(partial(self._log, place, with_weight), within)

    def _log(self, place: Place, with_weight: bool, arithmetic: Arithmetic) -> Rounded:
        reader = self._reader(arithmetic)
        reader.move(place)
        (log, error), (level, level_error), (weight, weight_error) = reader.read()
        if self._is_joined:
            log, error = log + level, error + level_error
        if with_weight:
            log += arithmetic.log(abs(weight) + weight_error + arithmetic.tiny)
        return log, error

    def value(self, place: Place, scale: int, tolerance: Number, allowance: Number) -> Estimate:
        """The integrand over exp(scale), to either a relative or an absolute error."""
        working, sign = self._arithmetic, self._sign(place)
        if not sign:
            return Estimate(sign, abs(sign), abs(sign))
        bits = 0
        if self._body.inner_integrals:
            bits = self._inner_bits(place, scale, float(tolerance), float(allowance))
            # No longer arithmetic would mend their share of the error.
            tolerance = max(tolerance, working.of(self._body.inner_integrals * 2.0 ** (3 - bits)))
        for arithmetic in self._fine:
            if arithmetic is working:
                value, error = self._scaled(place, scale, arithmetic, bits)
            else:
                with arithmetic.active():
                    found = self._scaled(place, scale, arithmetic, bits)
                value, error = map(working.of, found)
            if error <= allowance or error <= abs(value) * tolerance < working.infinity:
                break
        if not (error < working.infinity and sign == sign):
            raise Unevaluable
        return Estimate(sign * value, abs(value), error)

    def _inner_bits(self, place: Place, scale: int, tolerance: float, allowance: float) -> int:
        """Few, where the integrand is small: they are what costs."""
        log = self.level() + self.height(place, with_weight=True) - scale
        needed = min(-math.log2(tolerance), (log - math.log(allowance + 1e-300)) / math.log(2))
        bits = 4 * math.ceil((max(needed, 0) + self._body.inner_integrals.bit_length()) / 4)
        bits = max(bits, self._rough_bits)
        return min(bits, _MOST_INNER_BITS_IN_DOUBLES) if self._arithmetic is DOUBLES else bits

    def _scaled(self, place: Place, scale: int, arithmetic: Arithmetic, inner_bits: int) -> Rounded:
        reader = self._reader(arithmetic, inner_bits)
        reader.move(place)
        (log, error), (level, level_error), (weight, weight_error) = reader.read()
        log, error = log + level, error + level_error
        if log == -arithmetic.infinity and (arithmetic is not DOUBLES or not error):
            return arithmetic.of(0), arithmetic.of(0)
        log -= scale
        error += (abs(log) + 2) * arithmetic.epsilon
        try:
            kernel = arithmetic.exp(log)
            spread = kernel * error * (1 + error) if error < 1 else arithmetic.exp(log + error)
        except OverflowError:
            return math.nan, math.nan
        spread += arithmetic.tiny
        return kernel * weight, spread * abs(weight) + (kernel + spread) * weight_error
