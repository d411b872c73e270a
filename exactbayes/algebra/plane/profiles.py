"""Estimated modes, highest-density sets and entropies of functions that hold a sum or integral."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from operator import attrgetter

import sympy

from exactbayes.algebra.conditions import Condition
from exactbayes.algebra.data_rows import columns
from exactbayes.algebra.elementary import Absolute, Floor, Largest, Smallest
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.limits import constant_and_rest, with_values
from exactbayes.algebra.node import (
    HALF,
    NOT_FINITE,
    Binder,
    Compiled,
    Expr,
    Symbol,
    depends,
    free_symbols,
    rational,
    walk,
)
from exactbayes.algebra.plane.lowering import lowered_range
from exactbayes.algebra.plane.pilots import piloted
from exactbayes.algebra.plane.reading import rough_parts
from exactbayes.algebra.plane.sketches import Sampled, sketched
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.errors import ExactBayesError, LimitError, ModelError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.plane.double import outer_peaks
from exactbayes.numerics.plane.entropy import entropy
from exactbayes.numerics.plane.formula import CONSTANT_BITS
from exactbayes.numerics.plane.integrand import Integrand
from exactbayes.numerics.plane.level_set import highest_set
from exactbayes.numerics.plane.profile import Profile
from exactbayes.numerics.plane.whole_peaks import best_whole
from exactbayes.numerics.progress import limited_search

_FIRST_PREC = 28
_TERMS_KEPT = 24
_ROUGH_PLACE_BITS = 24
_BLENDED = Fraction(2, 3)
"""exp(-1/s**2), for a spread s of 1.6."""
_GUARD_BITS = 4
"""Of those that the caller has added, so many are not worth their cost here."""


def _is_over_a_count(part: Expr) -> bool:
    """Whether it is a sum, and no pass over data."""
    return isinstance(part, Summation) and columns(part.body, part.variable).sources == (None,)


def _thinned(part: Expr) -> Expr:
    """Of a long sum without cases, a few evenly spaced terms."""
    if not _is_over_a_count(part) or part.body.has(Condition):
        return part
    k, width = part.variable, part.upper - part.lower
    if not (width.is_Integer and width > 2 * _TERMS_KEPT):
        return part
    spaced = substitute(part.body, {k: part.lower + width // _TERMS_KEPT * k})
    return Summation(spaced, k, 0, _TERMS_KEPT - 1) + substitute(part.body, {k: part.upper})


def _landmarks(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> list[Exact]:
    """Those at which an integral of the body would look for narrow features.

    Where that would be a triple integral, those of the two unknowns inside stand in for them.
    """
    doubles = [part for part in walk(body) if isinstance(part, Integral) and part.is_double]
    points: set[Exact] = set()
    for node in [part for part in doubles if depends(part, x)] or [Integral(body, x, lower, upper)]:
        with suppress(LimitError, ModelError, UnsupportedError):
            parts = rough_parts(substitute(node, {x: HALF}))
            for part in parts:
                integrand = Integrand(part.formula, part.ranges, is_known_finite=True)
                marks = (p for found in integrand.features for p in found.breaks + found.landmarks)
                points |= {mark.offset for mark in marks if mark.is_number}
                if len(parts) > 1 and not part.is_line:  # A mixture, taken apart.
                    points.update(outer_peaks(integrand))
    return sorted(points)


def _blends(total: Summation, x: Symbol, place: Real) -> bool:
    """Whether its terms there are spread so widely over the index that they make no ripples.

    By Poisson's summation formula, smooth terms with a spread of s leave about exp(-20 s**2).
    """
    k, ends = total.variable, (total.lower, total.upper)
    is_smooth = not total.body.has(Condition, Absolute, Floor, Largest, Smallest)
    is_fixed = all(end.is_Integer or end.is_infinite for end in ends)
    if not (is_smooth and is_fixed and free_symbols(total) == {x}) or isinstance(place, Enclosure):
        return False
    first, last = (None if end.is_infinite else int(end) for end in ends)
    term = cache(Sampled(sketched(substitute(total.body, {x: rational(place)})), k))
    with suppress(ExactBayesError):
        peak = best_whole(term, first, last)
        if peak not in (first, last):
            middle = math.floor(Enclosure.of(peak, 64).fractions()[0])
            before, at, after = (term(middle + step, _FIRST_PREC) for step in (-1, 0, 1))
            return (before * after / at**2).is_above(_BLENDED)
    return False


@lru_cache(maxsize=16)
def _profile(body: Expr, x: Symbol, lower: Expr, upper: Expr, by_mass: bool) -> Profile:
    evaluation = Evaluation(CONSTANT_BITS)
    low, high = (None if end in NOT_FINITE else evaluation.value(end) for end in (lower, upper))
    function, few = Sampled(piloted(body), x), rewritten(body, _thinned)
    profile = Profile(function, (low, high), _landmarks(few, x, lower, upper), by_mass)
    if few != body and not profile.has_one_peak:  # Each term may have its own.
        profile = Profile(function, (low, high), _landmarks(body, x, lower, upper), by_mass)
    top = profile.x(max(profile.turns, key=attrgetter("log")).position, _ROUGH_PLACE_BITS)
    sums = (part for part in walk(body) if _is_over_a_count(part) and depends(part, x))
    if not all(_blends(total, x, top) for total in sums) and profile.climb_ripples() and by_mass:
        raise UnsupportedError("This highest-density set is out of reach: it has many close peaks.")
    return profile


@lru_cache(maxsize=16)
def _mode(body: Expr, x: Symbol, lower: Expr, upper: Expr, prec: int) -> Enclosure | int:
    """No number of bits would tell it from a zero that symmetry makes exact."""
    if prec > _FIRST_PREC:
        found = _mode(body, x, lower, upper, _FIRST_PREC)
        if not isinstance(found, Enclosure) or found.overlaps(0):
            return found
    return _profile(body, x, lower, upper, False).mode(prec - _GUARD_BITS)


@limited_search()
def estimated_maximiser(body: Expr, x: Symbol, lower: Expr, upper: Expr, prec: int) -> Real:
    """Of a body that is not negative."""
    found = _mode(constant_and_rest(body, x)[1], x, lower, upper, prec)
    if isinstance(found, Enclosure):
        return found
    end = upper if found > 0 else lower
    if end in NOT_FINITE:
        raise UnsupportedError(
            f"There is no maximum: the function seems to keep rising as {x.name} tends to {end}."
        )
    return Evaluation(prec).value(end)


@lru_cache(maxsize=16)
def estimated_best_whole(body: Expr, k: Symbol, first: int | None, last: int | None) -> Real:
    """The whole number at which a body that is not negative is greatest."""
    body = constant_and_rest(body, k)[1]
    return best_whole(cache(Sampled(sketched(body), k)), first, last)


@lru_cache(maxsize=16)
@limited_search()
def estimated_edges(
    density: Expr, x: Symbol, lower: Expr, upper: Expr, level: Expr, cdf: Expr, prec: int
) -> list[Enclosure | Expr]:
    """The ends of the intervals of the highest-density set; `lower` and `upper` as themselves."""
    profile, mass = _profile(density, x, lower, upper, True), Evaluation(prec + 32).value(level)
    edges = highest_set(profile, Sampled(piloted(cdf), x), mass, prec - _GUARD_BITS)
    return [e if isinstance(e, Enclosure) else upper if e > 0 else lower for e in edges]


class Entropy(Binder):
    """Of the body, which is a normalised density from lower to upper."""

    label = "entropy"
    headroom = 12

    @classmethod
    def in_sympy(cls, density: Expr, *limits: Expr) -> Expr:
        return sympy.Integral(-density * sympy.log(density, evaluate=False), limits)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        def found(point: tuple[Real, ...]) -> Real:
            prec = evaluation.require_enclosures()
            evaluation.is_estimate = True
            body, x, lower, upper = with_values(self, evaluation, variables, point)
            ends, marks = lowered_range(lower, upper, {}), _landmarks(body, x, lower, upper)
            return entropy(Sampled(sketched(body), x), ends, marks, prec - _GUARD_BITS)

        return found
