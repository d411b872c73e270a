"""Searches on a function whose every value is an integral, and costs more with every bit."""

from __future__ import annotations

from collections.abc import Callable

from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.newton import Slope, newton_step
from exactbayes.numerics.probits import Probits
from exactbayes.numerics.roots import Search, Sides, scale_for

ROUGH_BITS = 12
LADDER = (ROUGH_BITS, 28, 40)
"""The precisions that are tried before the full one."""
_BEFORE_NEWTON = (ROUGH_BITS, 34)
SPARE_BITS = 4
_FARTHEST_LOG_BITS = 16
_FIRST_STEP_BITS = 4
_NEWTON_BITS = 44


def gap_between(sides: Sides, prec: int) -> Enclosure:
    return Enclosure.of(sides[0], prec + 32) - sides[1]


def thrifty_crossing(
    function: Callable[[Real, int], Sides],
    lower: Real | None,
    upper: Real | None,
    guess: Real | None,
    prec: int,
    slope: Slope | None = None,
) -> Enclosure:
    """Holds the x at which an increasing function(x, bits) reaches zero. None is an infinite end.

    It asks for few bits while the crossing is far off. Each end of the result is an end of the
    range, or a point at which the function has the right sign at more than `prec` bits. With bounds
    on its `slope`, one such point is enough; the slope is asked for straight after that value.
    """
    full, scale = prec + SPARE_BITS, scale_for(lower, upper, guess, prec + 48)
    search, tolerance = Search(scale.position(guess), scale.bits), 1 << scale.bits - prec - 1
    ladder = [bits for bits in (_BEFORE_NEWTON if slope else LADDER) if bits + 4 < full] + [full]
    sure: dict[int, Enclosure] = {}
    """The function's value, at the positions where it has all its bits."""
    probits, progress = Probits(scale), list[int]()
    nearness = foreseen = 0
    """To how many bits the two sides agree at the last point, and are likely to at the next."""

    is_latest_sure = False

    def sign_at(position: int, least: int) -> int:
        """0 where it is not known."""
        nonlocal nearness, foreseen, is_latest_sure
        x = scale.point(position, prec + 24)
        for bits in (bits for bits in ladder if bits >= min(least, full)):
            sides = [Enclosure.of(side, scale.bits) for side in function(x, bits)]
            if (gap := sides[0] - sides[1]).accuracy() >= 4 and not gap.is_point:
                break
        if sign := gap.is_positive - gap.is_negative:
            first, second = (side.midpoint() if side.is_finite else side for side in sides)
            search.record(position, sign, (first, second), scale.bits)
            if is_latest_sure := bits == full:
                sure[position] = gap
            nearness = max(1, min(first.magnitude(), second.magnitude()) - gap.magnitude())
            probits.record(position, x, sides)
            # Interpolation adds up the bits of its last points, if they have that many.
            progress.append(nearness)
            foreseen = sum(progress[-3:]) if bits > ROUGH_BITS else 0
        return sign

    def step_out(position: int) -> None:
        """From a point where the sign is in doubt, on each side to one where it is not."""
        for side in (-1, 1):
            for shift in range(0, prec + 12, 4):
                known = search.bracket.get(side)
                is_passed = known is not None and side * (known - position) <= tolerance << shift
                if is_passed or sign_at(position + (side * tolerance << shift), full) == side:
                    break

    position, least = search.start, 0
    for turn in range(2 * full + 100):
        if not (sign := sign_at(position, least)):
            step_out(position)
            break
        if (width := search.width()) is not None and width <= 4 * tolerance:
            break
        last, (position, error) = position, search.proposal()
        if slope and is_latest_sure and error is not None:
            here, there = (scale.point(at, prec + 24) for at in (last, position))
            if found := newton_step(here, sure[last], there, slope, prec):
                return found
        least = min(3 * nearness, full)
        if slope and not sure:
            least = full if foreseen >= _NEWTON_BITS else min(least, _BEFORE_NEWTON[-1])
        if not turn:
            short = max(nearness, _FIRST_STEP_BITS if probits else 0)
            position = search.start - sign * max(2 * tolerance, 1 << scale.bits >> short)
        elif not sure and (straight := probits.proposal(search.bracket)) is not None:
            position = straight
        elif error is not None and error < tolerance << 4:
            # Aim just past it, on the side where the bracket is still wide.
            wide = max(
                (-1, 1), key=lambda s: abs(search.bracket.get(s, 1 << 2 * scale.bits) - position)
            )
            position, least = position + wide * tolerance, full
        if abs(position) >> scale.bits + _FARTHEST_LOG_BITS:
            break
    ends = {-1: lower, 1: upper}
    for side, at in list(search.bracket.items()):
        if at in sure or sign_at(at, full) == side:
            ends[side] = scale.point(at, prec + 24)
    return Enclosure.between(ends[-1], ends[1], prec + 24)
