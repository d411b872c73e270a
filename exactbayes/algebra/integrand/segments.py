"""A range cut into segments on which every singular point is rational."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.integrand import is_singular
from exactbayes.algebra.integrand.limits import places
from exactbayes.algebra.node import INFINITY, NOT_FINITE, ZERO, Expr, Symbol, exact, rational
from exactbayes.algebra.singularities import suspects
from exactbayes.algebra.substitution import substitute
from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.quadrature.pieces import Place, simplest_between

_PLACING_BITS = 80
_FARTHEST_BITS = 50_000
_FEW = 8


class Segment(NamedTuple):
    """The body from lower to upper, in a variable that is measured from `origin`."""

    whole: Expr
    """The body as it was, before its variable was moved."""
    body: Expr
    lower: Expr
    upper: Expr
    singular: tuple[Exact, ...]
    origin: Expr = ZERO

    def ends(self) -> list[tuple[Place, Place]]:
        """Places on both sides of each."""
        return [places(Evaluation(_PLACING_BITS).value(end)) for end in (self.lower, self.upper)]


@lru_cache(maxsize=4096)
def _where(place: Expr) -> Enclosure:
    return Evaluation(_PLACING_BITS).enclosure(place)


def _is_singular(body: Expr, x: Symbol, place: Expr) -> bool:
    if place.is_Rational:
        return is_singular(body, x, exact(place), exact(place))
    where = _where(place)
    is_placed = where.is_finite and abs(where.magnitude()) < _FARTHEST_BITS
    return is_placed and is_singular(body, x, *where.fractions())


def _within(place: Expr, lower: Expr, upper: Expr) -> bool:
    where = _where(place)
    return not (where.is_below(_where(lower)) or where.is_above(_where(upper)))


def _singular_places(
    body: Expr, x: Symbol, lower: Expr, upper: Expr, ends: tuple[Expr, ...], is_shared: bool
) -> list[Expr]:
    """Rational ones beyond the range too, if they are few, so that other ranges share the work."""
    found = {ZERO, *suspects(body, x), *ends} - set(NOT_FINITE)
    are_few = is_shared and len(found) <= _FEW
    near = (p for p in found if (are_few and p.is_Rational) or _within(p, lower, upper))
    return [place for place in near if _is_singular(body, x, place)]


def segments(
    body: Expr,
    x: Symbol,
    lower: Expr,
    upper: Expr,
    fixed_ends: tuple[Expr, ...],
    marks: tuple[Expr, ...] = (),
    is_shared: bool = True,
) -> list[Segment]:
    """Around an irrational singular point, the variable is measured from that point.

    Of the two ends only the `fixed_ends` are suspected of being singular. The `marks` are
    treated as singular whether they are or not. Unless `is_shared`, no other range will be asked.
    """
    special = list({*_singular_places(body, x, lower, upper, fixed_ends, is_shared), *marks})
    points = tuple(sorted(exact(place) for place in special if place.is_Rational))
    found = []
    irrational = [place for place in special if not place.is_Rational]
    for place in sorted(irrational, key=lambda place: _where(place).fractions()):
        others = [p for p in (*special, lower, upper) if p not in (place, INFINITY, -INFINITY)]
        below, above = _neighbourhood(_where(place), list(map(_where, others)))
        start = lower if place == lower or _where(lower).overlaps(_where(place)) else below
        stop = upper if place == upper or _where(upper).overlaps(_where(place)) else above
        if start != lower:
            found.append(Segment(body, body, lower, start, points))
        shifted = substitute(body, {x: x + place})
        found.append(Segment(body, shifted, start - place, stop - place, (0,), place))
        lower = stop
    return found if lower == upper else [*found, Segment(body, body, lower, upper, points)]


def _neighbourhood(where: Enclosure, others: list[Enclosure]) -> tuple[Expr, Expr]:
    """Rationals on both sides, less than half the way to any other place."""
    low, high = where.fractions()
    gaps = (abs(other - where).fractions()[0] for other in others if not other.overlaps(where))
    step = min([1 + abs(low), *gaps]) / 4
    return (
        rational(simplest_between(low - 2 * step, low - step)),
        rational(simplest_between(high + step, high + 2 * step)),
    )
