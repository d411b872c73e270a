"""Upper bounds on a logarithm, from tangents to its concave terms.

Any tangent gives a true bound. The one chosen undoes the terms that grow, which settles the shape
parameters of Gamma, Beta and Weibull data, and the scale of logistic and Gumbel data.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import (
    ONE,
    Formula,
    Op,
    exp,
    log,
    number,
    product,
    size_of,
    total,
)
from exactbayes.numerics.plane.logarithm import log_of_size
from exactbayes.numerics.plane.polynomials import affine, multiplied_out
from exactbayes.numerics.plane.rates import stirling_argument
from exactbayes.numerics.plane.signs import Box

_SLIGHT = Fraction(1, 2**30)
_MOST_SHAPES = 3


class _Bend(NamedTuple):
    """A term that is at most -k z, but for a constant, for each k from 0 to `steepest`."""

    z: Formula
    steepest: Exact | float


def by_tangents_to_bends(logs: Formula, box: Box) -> Iterator[Formula]:
    """-exp(z) <= -k z + a constant for every k >= 0, and -max(0, z) <= -k z for k up to 1.

    The slopes add up to what cancels a term that the z share, or to slightly more or less. The
    greatest z are given the most, so that the spread of the data is left over as a fall.
    """
    bends, rest = _bends(logs)
    shared = (term for bend in bends for term, _ in bend.z.terms() if affine(term) is None)
    if (pivot := max(shared, key=lambda term: len(term.variables), default=None)) is None:
        return
    side = next((_share(z, pivot) for z, most in bends if most == math.inf), 0) or 1
    alike, turned = [], []
    for z, steepest in bends:
        share = Fraction(_share(z, pivot)) / side
        if share < 0 and not isinstance(steepest, float):  # max(0, z) = z + max(0, -z)
            turned.append((z, -steepest))
        elif share <= 0:
            continue
        alike.append(_Bend(z / share, steepest * size_of(share)))
    rest = total([(rest, 1), *turned])
    alike.sort(key=lambda bend: -sum(c * box.sign(t) for t, c in bend.z.terms() if t.variables))
    needed = Fraction(_share(rest, pivot)) / side
    for tilt in (0, _SLIGHT, -_SLIGHT) if needed > 0 else (1,):
        left, tangents = max(needed, Fraction(0)) * (1 + tilt) or Fraction(1), []
        for z, steepest in alike:
            slope = left if left <= steepest else Fraction(steepest)
            tangents.append((z, -slope))
            left -= slope
        yield total([(rest, 1), *tangents])


def _share(formula: Formula, term: Formula) -> Exact:
    return dict(formula.terms()).get(term, 0)


def _bends(logs: Formula) -> tuple[list[_Bend], Formula]:
    """Its exponentials and kinks that bend down, but for those of affine functions; the rest."""
    bends, rest = [], []
    for term, c in multiplied_out(logs).terms():
        is_bent = c < 0 and not all(map(affine, term.args))
        if is_bent and term.op is Op.EXP:
            bends.append(_Bend(multiplied_out(term.args[0]), math.inf))
        elif is_bent and term.op in (Op.ABS, Op.MAX) and len(term.args) <= 2:
            first, second = (*term.args, -term.args[0])[:2]
            bends.append(_Bend(multiplied_out(second - first), -c))
            rest.append((multiplied_out(first), c))
        else:
            rest.append((term, c))
    return bends, total(rest)


def by_tangents_to_stirling(logs: Formula, box: Box) -> Iterator[Formula]:
    """Young's inequality: u F - u log u <= exp(F + e - 1) - e u, for u >= 0 and any F and e.

    F is all that multiplies u. With e = 0 nothing is lost at the best u, and e = 1 is Gibbs's
    inequality for a Beta density. A slight e leaves a fall in u; a slight share of the logarithm
    itself then brings back any fall in F.
    """
    shapes, others = [], []
    for term, c in logs.terms():
        if (u := stirling_argument(term, box)) is None:
            others.append((term, c))
            continue
        count = Fraction(c) / _share(u * log(u + 1), term)
        if count < 0:
            shapes.append((multiplied_out(u), -count))
        else:  # u log(1 + u) - u log u lies between 0 and 1.
            others.append((u * log_of_size(u, box), count))
    if not 0 < len(shapes) <= _MOST_SHAPES:
        return
    rest, peaks = multiplied_out(total(others)), []
    taken = frozenset(index for u, _ in shapes for index in u.variables)
    for u, count in sorted(shapes, key=lambda shape: -len(shape[0].terms())):
        elsewhere = {term for v, _ in shapes if v != u for term, _ in v.terms()}
        moving = [pair for pair in u.terms() if pair[0].variables]
        pivot, unit = min(moving, key=lambda pair: pair[0] in elsewhere)
        factor = _multiplier(rest, pivot, taken) / unit
        rest -= multiplied_out(u * factor)
        peaks.append((_exponential(factor / count - 1), count))

    def bound(e: Exact) -> Formula:
        return multiplied_out(rest + total(peaks) * exp(number(e)) - total(shapes) * e)

    yield from map(bound, (0, 1))
    yield (falling := bound(_SLIGHT))
    yield falling + (logs - falling) * _SLIGHT**2


def _multiplier(logs: Formula, pivot: Formula, taken: frozenset[int]) -> Formula:
    """The numbers, logarithms and variables not taken by which the pivot is multiplied."""
    ratios = ((term / pivot, c) for term, c in logs.terms() if pivot.variables <= term.variables)
    return total(
        (ratio, c)
        for ratio, c in ratios
        if ratio == ONE
        or ratio.op in (Op.LOG, Op.LOG_SUM)
        or (ratio.op is Op.VARIABLE and not ratio.variables <= taken)
    )


def _exponential(logs: Formula) -> Formula:
    def factor(term: Formula, c: Exact) -> tuple[Formula, Exact]:
        if term.op is Op.LOG_SUM:
            return total((_exponential(arg), 1) for arg in term.args), c
        return (term.args[0], c) if term.op is Op.LOG else (exp(term * c), 1)

    return product(factor(term, c) for term, c in logs.terms())
