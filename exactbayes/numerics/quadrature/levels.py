"""Where a function is above a level, and the level above which a given share of its mass lies."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import count, groupby
from typing import NamedTuple

from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.adaptive import (
    MOST_STEPS,
    MOST_WORK,
    NARROWEST_BITS,
    Integrator,
    OpenEnd,
    Unbounded,
)
from exactbayes.numerics.quadrature.pieces import Outlook, Piece, Place, Remote, heaviest, leaves
from exactbayes.numerics.quadrature.scaled import bounds
from exactbayes.numerics.roots import Sides, crossing
from exactbayes.numerics.taylor_model import TaylorModel, horner

_SPARE_BITS = 12
_FARTHEST = 20_000  # In octaves.


class Run(NamedTuple):
    lower: Place
    upper: Place
    side: int
    """1 where the function is above the level, -1 where it is below, 0 where that is not known."""


class Landscape(NamedTuple):
    """A function that is nowhere negative, on a range."""

    integrator: Integrator
    outlook: Outlook
    lower: Place
    upper: Place
    excess: Real
    """At most this much of the mass is not the function's, since the range was rounded outward."""

    def highest(self, share: Real, prec: int) -> list[Run]:
        """The runs at the level above which that share of the mass lies.

        The level is bracketed by one with provably more mass above it and one with provably less.
        """
        whole = self.integrator.mass(self.lower, self.upper, prec + _SPARE_BITS).value
        whole = whole.widened(self.excess)
        with Work("This highest-density set", MOST_WORK, "Ask for fewer digits.") as work:

            def sides(level: Real, bits: int) -> Sides:
                runs = self._runs(Enclosure.of(level, bits), bits + _SPARE_BITS, work)
                return whole * share, self._mass(runs, bits)

            level = crossing(sides, 0, None, self._first_guess(), prec)
            runs = self._runs(level, prec + _SPARE_BITS, work)
        if self._mass(runs, prec).accuracy() < prec // 3:
            raise UnsupportedError(
                "There is no single highest-density set: the density is flat at its threshold."
            )
        return runs

    def _first_guess(self) -> Enclosure | None:
        found = heaviest(self.integrator.roots, self.lower, self.upper)
        return None if found is None else bounds(found[1]).upper().times_power_of_two(-3)

    def _mass(self, runs: list[Run], prec: int) -> Enclosure:
        total = Enclosure.of(0, prec)
        for lower, upper, side in runs:
            if side >= 0:
                mass = self.integrator.mass(lower, upper, prec if side else 2)
                total += mass.value if side else mass.value.hull(0)
        return total.widened(self.excess)

    def _runs(self, level: Enclosure, prec: int, work: Work) -> list[Run]:
        pending, runs = list(leaves(self.integrator.roots, self.lower, self.upper)), list[Run]()
        for steps in count():
            if not pending:
                break
            if steps > MOST_STEPS:
                raise LimitError(f"A level set is limited to {MOST_STEPS:,} refinements.")
            piece = pending.pop()
            if isinstance(piece, Remote):
                found = self._remote(piece, level, prec)
            else:
                found = self._piece(piece, level, prec, work)
            runs += found
            if not found:
                pending += leaves([piece], self.lower, self.upper)
        clipped = (Run(max(a, self.lower), min(b, self.upper), side) for a, b, side in sorted(runs))
        groups = groupby((run for run in clipped if run.lower < run.upper), lambda run: run.side)
        return [Run(run[0].lower, run[-1].upper, side) for side, g in groups if (run := list(g))]

    def _remote(self, remote: Remote, level: Enclosure, prec: int) -> list[Run]:
        view = self.outlook(remote.end, remote.start, prec)
        if view is None and self.lower <= remote.lower and remote.upper <= self.upper:
            raise OpenEnd
        if view:
            side = _side(view.values, level)
            if side or view.trend == 0 or remote.start > _FARTHEST:
                return [Run(remote.lower, remote.upper, side)]
        remote.split()
        return []

    def _piece(self, piece: Piece, level: Enclosure, prec: int, work: Work) -> list[Run]:
        """Its runs; none if it has been improved instead."""
        function = self.integrator.function
        found = piece.surveyed(function, work)
        model = found.model
        if model is None and piece.depth > NARROWEST_BITS:
            raise Unbounded(piece.lower)
        if model and ((side := _side(bounds(model), level)) or piece.depth > prec):
            return [Run(piece.lower, piece.upper, side)]
        if model is None or not found.is_smooth:
            piece.improve(function, 0, work)
            return []
        slopes = [k * abs(c) for k, c in enumerate(model.coefficients)]
        is_flat = sum(slopes) <= model.error << _SPARE_BITS
        if not is_flat and 4 * sum(slopes[2:]) > 3 * slopes[1]:
            piece.split(())
        elif found.accuracy >= prec or not piece.improve(function, prec, work):
            if is_flat:
                return [Run(piece.lower, piece.upper, 0)]
            return list(_monotone_runs(piece.lower, piece.upper, model, level))
        return []


def _side(values: Enclosure, level: Enclosure) -> int:
    return 1 if values.is_above(level) else -1 if values.is_below(level) else 0


def _monotone_runs(
    lower: Exact, upper: Exact, model: TaylorModel, level: Enclosure
) -> Iterator[Run]:
    """For a polynomial whose slope stays within 3/4 of its slope at the centre."""
    coefficients, direction = model.coefficients, 1 if model.coefficients[1] > 0 else -1
    slopes = [k * c for k, c in enumerate(coefficients)][1:]
    error = model.error + len(coefficients)
    low, high = level.minimum(bounds(model).upper() * 2).fixed_point(-model.exponent)
    one = 1 << model.bits + 4  # u is held in units of 1/one.
    cuts = []
    for target, outward in ((low - error, -direction), (high + error, direction)):
        u, miss = 0, coefficients[0] - target
        for _ in range(model.bits):
            previous, u = u, max(-one, min(one, u - miss * one // horner(slopes, u, one)))
            miss = horner(coefficients, u, one) - target
            if abs(miss) <= error or u == previous:
                break
        if abs(u) < one or miss * direction * u > 0:
            # The slope is at least a quarter of that at the centre, so this passes the target.
            u += outward * (4 * (abs(miss) + 1) * one // abs(slopes[0]) + 1)
        cuts.append(lower + Fraction(max(-one, min(one, u)) + one, 2 * one) * (upper - lower))
    first, last = sorted(cuts)
    yield from (Run(lower, first, -direction), Run(first, last, 0), Run(last, upper, direction))
