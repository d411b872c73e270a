"""A range stretched over the whole line, so that a power at a finite end becomes a tail."""

from __future__ import annotations

import math
from enum import IntEnum

from exactbayes.numerics.plane.arithmetic import Arithmetic, Number, Rounded


class Anchor(IntEnum):
    LOWER = 0
    UPPER = 1
    ORIGIN = 2


Place = tuple[Anchor, Number]
"""A point as an offset, which keeps its digits however near to an end it is."""


class Chart:
    """Positions are the points themselves, their log distance from the one end, or their logit."""

    def __init__(
        self, lower: Rounded | None, upper: Rounded | None, arithmetic: Arithmetic
    ) -> None:
        self.arithmetic, self._lower, self._upper = arithmetic, lower, upper
        self.is_logarithmic = lower is not None or upper is not None
        self.reach = arithmetic.reach if self.is_logarithmic else 1e130
        """No position is larger than this."""
        self._length = upper[0] - lower[0] if lower and upper else None
        self.is_empty = self._length is not None and not self._length > 0
        self.error = 0
        """The relative error of every stretch."""
        self._log_length = 0.0
        if lower and upper and not self.is_empty:
            self.error = (lower[1] + upper[1]) / self._length
            self._log_length = float(arithmetic.log(self._length))

    def place(self, position: Number) -> tuple[Place, Number]:
        """The point, and the stretch there: its derivative by the position."""
        if not self.is_logarithmic:
            return (Anchor.ORIGIN, position), 1
        if self._length is None:
            distance = self.arithmetic.exp(position if self._lower else -position)
            place = (Anchor.LOWER, distance) if self._lower else (Anchor.UPPER, -distance)
            return place, distance
        odds = self.arithmetic.exp(-abs(position))
        distance = self._length * odds / (1 + odds)
        place = (Anchor.LOWER, distance) if position < 0 else (Anchor.UPPER, -distance)
        return place, distance / (1 + odds)

    def log_stretch(self, position: float) -> float:
        if self._length is not None:
            return self._log_length - abs(position) - 2 * math.log1p(math.exp(-abs(position)))
        return position if self._lower else -position if self._upper else 0.0

    def position(self, point: Number, error: Number = 0) -> Number | None:
        """None unless the point is clearly inside the range, and within reach."""
        position = 0 if self.is_logarithmic else point
        for end, side in ((self._lower, 1), (self._upper, -1)):
            if end is not None:
                distance = side * (point - end[0])
                if not distance > 8 * (end[1] + error):
                    return None
                position += side * self.arithmetic.log(distance)
        return position if abs(float(position)) < self.reach else None
