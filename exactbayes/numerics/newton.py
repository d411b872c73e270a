"""A root from one value of a function, and bounds on its slope."""

from __future__ import annotations

from collections.abc import Callable

from exactbayes.numerics.enclosure import Enclosure, Real

Slope = Callable[[Enclosure, int], Enclosure | None]
"""(region, bits): holds the derivative throughout the region, if that can be proved."""

_NARROWEST_USEFUL = 33
_SPARE_BITS = 3
_LEAST_BITS = 8


def newton_step(
    x: Real, value: Enclosure, guess: Real, slope: Slope, prec: int
) -> Enclosure | None:
    """Holds the root of a function that has this value at x. None if x is too far from it.

    By the mean value theorem the root is x - value/s for some slope s on the way, if all such
    points are in the region where the slope is bounded. The `guess` only says how wide that is.
    """
    here = Enclosure.of(x, 2 * prec)
    margin = abs(here - guess).upper().times_power_of_two(-1)
    region = here.hull(guess).widened(
        margin + Enclosure.scaled(1, 1, here.magnitude() - prec, prec)
    )
    known = region.accuracy()
    if known < max(_NARROWEST_USEFUL, prec // 2 + _SPARE_BITS):
        return None
    needed = min(prec - known, value.accuracy())
    rate = slope(region, max(_LEAST_BITS, needed + _SPARE_BITS))
    if rate is None or rate.accuracy() < max(1, needed - _SPARE_BITS):
        return None
    found = here - value / rate
    return found if found.is_above(region.lower()) and found.is_below(region.upper()) else None
