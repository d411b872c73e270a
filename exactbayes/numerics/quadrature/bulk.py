"""Where all but a negligible share of a function's mass lies."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.quadrature.adaptive import Integrator
from exactbayes.numerics.quadrature.pieces import Place, Remote, leaves

_MORE_OCTAVES = 12
"""Past the pieces that it has. A slower tail is cheaper to expand than to follow."""


class Bulk(NamedTuple):
    lower: Exact | None
    upper: Exact | None
    """None where nothing could be cut off."""
    spill: Enclosure
    """At least the integral of the absolute value over what is cut off."""
    cuts: list[Exact]
    """In rising order. Between neighbours, the function has a good model or little mass."""


def bulk_of(of: Integrator, lower: Place, upper: Place, prec: int, rarity: int) -> Bulk:
    """Cuts off about 2**-rarity of the mass at each end. The pieces are those for `prec` bits."""
    negligible = abs(of.mass(lower, upper, prec).value).upper().times_power_of_two(-rarity)
    pieces = list(leaves(of.roots, lower, upper))
    cuts = _inside({end for piece in pieces for end in (piece.lower, piece.upper)}, lower, upper)
    if not cuts:
        return Bulk(None, None, Enclosure.of(0, prec), [])
    octaves = {
        piece.end.place(piece.start + more)
        for piece in pieces
        if isinstance(piece, Remote)
        for more in range(1, _MORE_OCTAVES + 1)
    }
    places = _inside({*cuts, *octaves}, lower, upper)

    def edge(outward: list[Exact], beyond: Callable[[Exact], Enclosure]) -> Exact | None:
        """The innermost place that will do."""
        if not outward or not beyond(outward[-1]).is_below(negligible):
            return None
        return outward[bisect_left(outward, True, key=lambda x: beyond(x).is_below(negligible))]

    first = edge(places[::-1], lambda x: of.bound(lower, x))
    last = edge(places, lambda x: of.bound(x, upper))
    spill = Enclosure.of(0, prec)
    if first is not None:
        spill += of.bound(lower, first)
    if last is not None:
        spill += of.bound(last, upper)
    start, stop = (cuts[k] if end is None else end for k, end in ((0, first), (-1, last)))
    return Bulk(first, last, spill.upper(), [x for x in places if start <= x <= stop])


def _inside(places: set[Place], lower: Place, upper: Place) -> list[Exact]:
    return sorted(x for x in places if lower < x < upper and not isinstance(x, float))
