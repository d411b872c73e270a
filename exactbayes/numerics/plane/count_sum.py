"""Infinite sums, over X of the integrals over Y or over Y at one X, with an estimate of its error.

The first terms are added one by one. Past them the term is a smooth function, and Gregory's
formula makes the rest an integral and a few differences of the terms where it starts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise

from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.plane.arithmetic import Arithmetic
from exactbayes.numerics.plane.chart import Anchor, Place
from exactbayes.numerics.plane.double import double_integral, estimated
from exactbayes.numerics.plane.formula import ZERO, Range, Spend, Y, number, substituted
from exactbayes.numerics.plane.integrand import Integrand
from exactbayes.numerics.plane.logarithm import Factored, factored
from exactbayes.numerics.plane.obstacles import TooSharp, Unevaluable
from exactbayes.numerics.plane.rules import Estimate, added
from exactbayes.numerics.plane.sampler import Sampler
from exactbayes.numerics.plane.section import Section
from exactbayes.numerics.plane.survey import Survey
from exactbayes.numerics.plane.sweep import Surveyed, Sweep

MOST_TERMS = 5_000
TOO_MANY_TERMS = f"An estimated sum is limited to {MOST_TERMS:,} terms that are not smooth."
_SMOOTH_WIDTH = 4
_ROUGH_BITS = 6
_HEAVY_TAIL = 16


def count_sum(integrand: Integrand, prec: int) -> Enclosure:
    """X runs from its lower end, a whole number, to infinity."""
    lower, inner = integrand.ranges[0][0], integrand.ranges[1]
    if lower is None:
        raise UnsupportedError("A sum of integrals needs a first term: its lower end is -oo.")
    count, is_tail_heavy = 0, False

    def head(sweep: Sweep, survey: Survey, scale: int) -> Estimate:
        nonlocal count, is_tail_heavy
        count, arithmetic = _rough_terms(sweep.outer, survey, prec), sweep.arithmetic
        if count > MOST_TERMS:
            raise LimitError(TOO_MANY_TERMS)
        terms, largest = [], arithmetic.of(0)
        for k in range(count + prec // 3):
            allowance = largest * sweep.tolerance / count
            terms.append(sweep.across((Anchor.LOWER, arithmetic.of(k)), scale, allowance))
            largest = max(largest, terms[-1].size)
        found = added([*terms[:count], _gregory(terms[count:], arithmetic)], arithmetic)
        is_tail_heavy = terms[-1].size > largest / _HEAVY_TAIL
        # Its error is to be judged beside the whole sum, which is near 1 on this scale.
        return found._replace(size=max(found.size, arithmetic.of(1)))

    first = estimated(replace(integrand, is_known_finite=False), prec, head)
    rest = replace(integrand, ranges=((number(lower.offset + count), None), inner))
    if is_tail_heavy:
        return first + double_integral(rest, prec)
    tail = double_integral(rest, _ROUGH_BITS)  # It shows how many bits are needed.
    needed = prec if first.overlaps(0) else min(prec, prec + tail.magnitude() - first.magnitude())
    return first + (double_integral(rest, needed) if needed > _ROUGH_BITS else tail)


def sum_across(
    integrand: Integrand, place: Place, prec: int, arithmetic: Arithmetic, spend: Spend
) -> tuple[Estimate, int]:
    """At this X, the sum over Y from its whole lower end, over exp(scale); and the scale."""
    sweep, of = Sweep(integrand, prec, arithmetic, spend), arithmetic.of
    outer, (lower, _) = integrand.ranges
    if lower is None or (line := sweep.line(place)) is None:
        raise Unevaluable
    # The line's range is open, so what was settled on it may not hold at the first term.
    edge = Sampler(_at_lower_end(integrand), integrand.ranges, (place,), arithmetic, spend)
    origin, (first, skipped) = (Anchor.LOWER, of(0)), _first_alive(line, prec)
    scale = round(max(line.log_mass, edge.level() + edge.height(origin)))
    end = max(first + 1, _rough_terms(line.section, line.survey, prec))
    if end - first > MOST_TERMS:
        raise TooSharp
    opening = edge.value(origin, scale, sweep.tolerance, of(0))
    terms, allowance = [], opening.size * sweep.tolerance / (end - first)
    for k in range(first, end + prec // 3):
        terms.append(line.sampler.value((Anchor.LOWER, of(k)), scale, sweep.tolerance, allowance))
        allowance = max(allowance, terms[-1].size * sweep.tolerance / (end - first))
    rest = Sweep(_from(integrand, (outer, (lower + end, None))), prec, arithmetic, spend)
    tail = rest.across(place, scale, allowance * (end - first))
    tail = tail._replace(error=tail.error + of(math.exp(skipped + line.level - scale)))
    head, beyond = terms[: end - first], terms[end - first :]
    return added([opening, *head, _gregory(beyond, arithmetic), tail], arithmetic), scale


def _first_alive(line: Surveyed, prec: int) -> tuple[int, float]:
    """The first term that is worth adding, and roughly the log of those before it."""
    survey, first, skipped = line.survey, 1, -math.inf
    level = survey.log_mass - prec - 10
    for position, height in zip(survey.positions, survey.heights, strict=True):
        if height > level or line.section.breaks:
            break
        first, skipped = max(1, math.floor(math.exp(min(position, 50)))), max(skipped, height + 4)
    return (first, skipped) if first > 2 * prec else (1, -math.inf)


@lru_cache(maxsize=256)
def _at_lower_end(integrand: Integrand) -> Factored:
    first = substituted(integrand.formula, {Y: integrand.ranges[1][0] or ZERO})
    body = factored(first, integrand.box)
    return replace(body, log=body.log - integrand.log_constant)


@lru_cache(maxsize=256)
def _from(integrand: Integrand, ranges: tuple[Range, Range]) -> Integrand:
    return replace(integrand, ranges=ranges)


def _rough_terms(section: Section, survey: Survey, prec: int) -> int:
    """How many terms there are before the last break, and the last narrow peak, are well past."""
    count = 2.0 * prec
    for position in section.breaks:
        count = max(count, math.exp(min(position, 50)) + 2)
    for peak in survey.peaks:
        centre = math.exp(min(peak.centre, 50))
        width = centre * peak.width
        is_near = centre - 12 * width < count and width < prec
        if width < _SMOOTH_WIDTH or is_near:
            count = max(count, centre + 16 * width)
    return math.ceil(count)


@cache
def _gregory_weight(n: int) -> Fraction:
    """The Taylor coefficient of x / log(1 + x)."""
    earlier = (_gregory_weight(k) * (-1) ** (n - k) / (n - k + 1) for k in range(n))
    return -Fraction(sum(earlier)) if n else Fraction(1)


def _gregory(terms: Sequence[Estimate], arithmetic: Arithmetic) -> Estimate:
    """The sum less the integral, from the first term on; cut where two corrections are least."""
    differences, noise = [term.value for term in terms], max(term.error for term in terms)
    corrections = []
    for n in range(1, len(terms) + 1):
        weight = arithmetic.of(_gregory_weight(n))
        correction = weight * differences[0]
        corrections.append(
            Estimate(correction, abs(correction), abs(weight) * noise * 2 ** (n - 1))
        )
        differences = [after - before for before, after in pairwise(differences)]
    candidates = []
    for n in range(2, len(corrections)):
        kept = added(corrections[: n + 1], arithmetic)
        last = corrections[n - 1].size + corrections[n].size
        candidates.append(kept._replace(error=kept.error + 4 * last))
    return min(candidates, key=lambda candidate: candidate.error)
