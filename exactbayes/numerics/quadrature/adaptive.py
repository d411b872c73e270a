"""The integral over any range, with every error bounded.

Each piece of the line encloses its own share. The piece with the widest enclosure is improved,
until none matters. No part of the range is ever without a bound, so no peak can be missed.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactbayes.errors import LimitError
from exactbayes.numerics.accumulation import total
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.pieces import (
    OFF_CENTRE,
    End,
    Function,
    Piece,
    Place,
    Remote,
    binary_size,
    leaves,
    line,
    magnitude,
)
from exactbayes.numerics.quadrature.scaled import bounds, mean_between

MOST_BITS = 1200
MOST_WORK = 3_000_000
MOST_STEPS = 20_000
NARROWEST_BITS = 160
_FEW_OCTAVES, _FAR_OCTAVES, _FARTHEST_OCTAVES = 10, 64, 20_000
_ZOOM_BITS = 24
_SPARE_BITS = 6
_SLIVER_BITS = 2
_NEGLIGIBLE = -(2**62)
_NOTHING, _UNKNOWN = Enclosure.of(0, 16), Enclosure.between(None, None, 16)


class Unbounded(Exception):
    """The function has no finite bound near `place`, which is not a known singular point."""

    def __init__(self, place: Exact) -> None:
        self.place = place


class OpenEnd(Exception):
    """An end of the range has no expansion that bounds its mass."""


class Mass(NamedTuple):
    value: Enclosure
    size: Enclosure
    """About the integral of the absolute value; at least that, where no tail changes sign."""
    is_estimate: bool = False


Beyond = Callable[[End, Exact, int, int], Mass | None]
"""(end, large, order, prec): the mass from the end to X = large; None if it has no expansion.

Order 0 is like order 1, but is finite only where the function keeps one sign.
"""


def _error(mass: Mass) -> float:
    return magnitude(mass.value - mass.value) if mass.value.is_finite else math.inf


class Integrator:
    """Keeps its pieces, so that later questions are cheap."""

    def __init__(self, function: Function, beyond: Beyond, singular: Sequence[Exact]) -> None:
        self.function, self.beyond, self.roots = function, beyond, line(singular)

    def mass(self, lower: Place, upper: Place, prec: int) -> Mass:
        """To about `prec` bits of its largest share. With `prec` 0, any finite bound will do."""
        if prec > MOST_BITS:
            raise LimitError(f"An integral is limited to {MOST_BITS * 3 // 10} digits.")
        with Work("This integral", MOST_WORK, "Ask for fewer digits.") as work:
            return _Question(self, lower, upper, prec, work).answer()

    def sliver(self, lower: Place, upper: Place) -> Real:
        """A close `bound`, for an end that is only enclosed."""
        return 0 if lower == upper else self.bound(lower, upper, _SLIVER_BITS)

    def bound(self, lower: Place, upper: Place, prec: int = 0) -> Enclosure:
        """Its upper end is at least the integral of the absolute value."""
        with Work("This integral", MOST_WORK, "Ask for fewer digits.") as work:
            try:
                return _Question(self, lower, upper, prec, work, 0).answer().size
            except Unbounded:
                return _UNKNOWN


class _Question:
    def __init__(
        self, of: Integrator, lower: Place, upper: Place, prec: int, work: Work, order: int = 1
    ) -> None:
        self.of, self.lower, self.upper, self.prec, self.work = of, lower, upper, prec, work
        self.first_order = order
        self.waiting: list[tuple[float, int, Piece | Remote, Mass]] = []
        self.arrivals = itertools.count(0, -1)  # Of equals, the newest first: down to a pole.
        self.scale: float = -math.inf
        """The binary magnitude of the largest share that is known."""
        self.orders: dict[End, int] = {}
        self.steps: dict[End, tuple[int, float]] = {}
        """How near each end has been approached, and the error that was left there."""

    def answer(self) -> Mass:
        self._enqueue(self.of.roots)
        finished = []
        for steps in itertools.count():
            if not self.waiting or not self._matters(-self.waiting[0][0]):
                break
            if steps > MOST_STEPS:
                raise LimitError(f"An integral is limited to {MOST_STEPS:,} refinements.")
            _, _, piece, mass = heapq.heappop(self.waiting)
            if isinstance(piece, Remote):
                self._approach(piece, mass)
            elif not self._improve(piece, mass):
                finished.append(mass)
                continue
            self._enqueue([piece])
        masses = finished + [mass for *_, mass in self.waiting]
        prec = self.prec + 2 * _SPARE_BITS
        value, size = (Enclosure.of(total((m[k] for m in masses), prec), prec) for k in (0, 1))
        return Mass(value, size, any(mass.is_estimate for mass in masses))

    def _tolerance(self) -> float:
        return self.scale - self.prec - _SPARE_BITS

    def _matters(self, error: float) -> bool:
        return error > max(self._tolerance(), _NEGLIGIBLE) if self.prec else error == math.inf

    def _enqueue(self, pieces: Sequence[Piece | Remote]) -> None:
        for piece in leaves(pieces, self.lower, self.upper):
            mass = self._remote(piece) if isinstance(piece, Remote) else self._share(piece)
            if mass.value.accuracy() > 1:
                self.scale = max(self.scale, magnitude(mass.value))
            heapq.heappush(self.waiting, (-_error(mass), next(self.arrivals), piece, mass))

    def _overlap(self, piece: Piece) -> tuple[Fraction, Fraction]:
        return Fraction(max(piece.lower, self.lower)), Fraction(min(piece.upper, self.upper))

    def _share(self, piece: Piece) -> Mass:
        found = piece.surveyed(self.of.function, self.work)
        if found.model is None:
            return Mass(_UNKNOWN, _UNKNOWN)
        if found.model.is_zero:
            return Mass(_NOTHING, _NOTHING)
        lower, upper = self._overlap(piece)
        start, stop = (
            (2 * end - piece.lower - piece.upper) / (piece.upper - piece.lower)
            for end in (lower, upper)
        )
        length = Enclosure.of(upper - lower, found.bits)
        size = abs(bounds(found.model)).upper() * length
        value = mean_between(found.model, start, stop) * length
        if found.is_smooth and value.overlaps(0):  # Its two signs may cancel exactly.
            sample = abs(found.model.at(start + (stop - start) * OFF_CENTRE)).lower()
            self.scale = max(self.scale, magnitude(sample * length) - _SPARE_BITS)
        return Mass(value, size, found.is_estimate)

    def _improve(self, piece: Piece, mass: Mass) -> bool:
        if not mass.value.is_finite:
            if piece.depth > NARROWEST_BITS:
                raise Unbounded(piece.lower)
            return piece.improve(self.of.function, 0, self.work)
        lower, upper = self._overlap(piece)
        if binary_size(piece.upper - piece.lower) - binary_size(upper - lower) > _ZOOM_BITS:
            piece.zoom(lower, upper)
            return True
        needed = self.prec + 2 * _SPARE_BITS
        if self.scale > -math.inf:
            needed = min(int(magnitude(mass.size) - self._tolerance()) + 3, needed + 60)
        return piece.improve(self.of.function, needed, self.work)

    def _remote(self, remote: Remote) -> Mass:
        end, order = remote.end, self.orders.get(remote.end, self.first_order)
        places = max(remote.lower, self.lower), min(remote.upper, self.upper)
        near, far = places if end.side > 0 else places[::-1]
        assert not isinstance(far, float)
        self.work.spend(10 * max(1, order))
        mass = self.of.beyond(end, end.large(far), order, self.prec + 64)
        if isinstance(near, float) or near == end.point:
            if mass is None:
                raise OpenEnd
            return mass
        outside = mass and self.of.beyond(end, end.large(near), order, self.prec + 64)
        if not (mass and outside):
            return Mass(_UNKNOWN, _UNKNOWN)
        value = mass.value - outside.value
        # With no terms, both are bounds about zero, and the sum of their sizes serves.
        return Mass(value, abs(value).upper(), mass.is_estimate)

    def _approach(self, remote: Remote, mass: Mass) -> None:
        """One step nearer; or more terms, if the expansion holds and many steps are left."""
        error = _error(mass)
        last_start, last_error = self.steps.get(remote.end, (0, math.inf))
        self.steps[remote.end] = remote.start, error
        fall = (last_error - error) / max(1, remote.start - last_start)
        is_long = fall * _FEW_OCTAVES < error - self._tolerance()
        may_rise = self.first_order and remote.end not in self.orders
        if may_rise and is_long and mass.value.accuracy() > 4:
            self.orders[remote.end] = min(10, max(3, self.prec // 24))
        else:
            if remote.start > _FAR_OCTAVES and not mass.value.is_finite:
                large, order = 1 << _FARTHEST_OCTAVES, self.first_order
                farthest = self.of.beyond(remote.end, large, order, self.prec + 64)
                if farthest is not None and not farthest.value.is_finite:
                    raise OpenEnd
            remote.split(is_far=not mass.value.is_finite)
