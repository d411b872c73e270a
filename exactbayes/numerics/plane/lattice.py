"""Whether a sum of integrals, or a double sum, is finite.

The bounds that show an integral to be finite vary slowly inside each cell, so there a sum behaves
as the integral does. The lines where that may fail are judged one by one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.decision import verdict
from exactbayes.numerics.plane.formula import ONE, ZERO, Formula, Range, X, Y, number, substituted
from exactbayes.numerics.plane.integrand import Integrand
from exactbayes.numerics.plane.signs import bounding_box
from exactbayes.numerics.plane.verdict import UNDECIDED, Divergence, Verdict

_MOST_LINES = 200


def verdict_on_sum(formula: Formula, ranges: tuple[Range, Range]) -> Verdict:
    """X runs over whole numbers, from a whole lower end."""
    (lower, upper), inner = ranges
    if lower is None:
        return UNDECIDED
    rest = _if_far(verdict(formula, ((lower + 1, upper), inner), frozenset({0})), 0)

    def on_term(at: Formula) -> Verdict:
        start, stop = (end and substituted(end, {X: at}) for end in inner)
        return verdict(substituted(formula, {X: at}), ((ZERO, ONE), (start, stop)))

    return rest + _on_lines(on_term, 0, _lines(formula, ranges, rest, 0))


def verdict_on_double_sum(formula: Formula, ranges: tuple[Range, Range]) -> Verdict:
    """Both run over whole numbers. A range that moves is widened, which can only show it finite."""
    (first, _), (second, _) = bounding_box(ranges).spans
    if first is None or second is None:
        return UNDECIDED
    x, y = (number(math.ceil(end)) for end in (first, second))
    widened = (x, None), (y, None)
    found = _if_far(verdict(formula, ((x + 1, None), (y + 1, None)), frozenset({0, 1})), 0, 1)

    def on_row(at: Formula) -> Verdict:
        return _on_series(substituted(formula, {X: at}), y)

    def on_column(at: Formula) -> Verdict:
        return _on_series(substituted(formula, {X: Y, Y: at}), x)

    found += _on_lines(on_row, 0, _lines(formula, widened, found, 0))
    found += _on_lines(on_column, 1, _lines(formula, widened, found, 1))
    return found if found.is_finite or ranges == widened else UNDECIDED


def _on_series(term: Formula, lower: Formula) -> Verdict:
    """Of the tail of a sum over Y."""
    return _if_far(verdict(term, ((ZERO, ONE), (lower + 1, None)), frozenset({1})), 1)


def _if_far(found: Verdict, *counts: int) -> Verdict:
    """Infinite mass at a finite value of a count may lie between whole numbers."""
    is_far = all(place.ends[k] == math.inf for place in found.divergences for k in counts)
    return found if is_far else replace(found, is_finite=None, divergences=())


def _lines(formula: Formula, ranges: tuple[Range, Range], found: Verdict, k: int) -> list[Exact]:
    """The first value of variable k, and each whole one at which a term may stand alone.

    One term may be infinite where the plane has no infinite mass: 1/sd, at a datum that is whole.
    """
    first = (ranges[k][0] or ZERO).offset
    features = Integrand(formula, ranges, is_known_finite=True).features[k]
    points = {point.offset for point in features.breaks + features.landmarks if point.is_number}
    points |= {at for index, at in found.edges if index == k}
    return [first, *sorted(at for at in points if at.denominator == 1 and at > first)]


def _on_lines(judge: Callable[[Formula], Verdict], k: int, lines: list[Exact]) -> Verdict:
    """The judge is given the value of variable k, and takes Y for the other."""
    if len(lines) > _MOST_LINES:
        return UNDECIDED

    def placed(place: Divergence, at: Exact) -> Divergence:
        return Divergence(place.sign, (place.ends[1], at) if k else (at, place.ends[1]))

    found = Verdict(True)
    for at in lines:
        try:
            own = judge(number(at))
        except ModelError:
            own = UNDECIDED
        places = tuple(placed(place, at) for place in own.divergences)
        found += replace(own, divergences=places, edges=frozenset())
    return found
