"""One expression in one variable, with what has been learnt about it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from exactbayes.algebra.asymptotics import Approach, Tail, Undecided, Vicinity
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.terms import reading
from exactbayes.algebra.node import INFINITY, Expr, Symbol, rational
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.adaptive import MOST_WORK, Integrator, Mass
from exactbayes.numerics.quadrature.pieces import End, Outlook, Place, View, binary_size, fit

_NEARBY_BITS = 48
_TEST_BITS = 96


def approach_to(end: End, variable: Symbol) -> Approach:
    if isinstance(end.point, float):
        return Approach(variable, -end.side * INFINITY)
    return Approach(variable, rational(end.point), end.side)


def ends_within(singular: Sequence[Exact], lower: Place, upper: Place) -> Iterator[End]:
    """Every way of approaching a singular point or infinity from inside the range."""
    for point in (-math.inf, *singular, math.inf):
        if lower <= point < upper:
            yield End(point, 1)
        if lower < point <= upper:
            yield End(point, -1)


@lru_cache(maxsize=4096)
def is_singular(body: Expr, variable: Symbol, lower: Exact, upper: Exact) -> bool:
    """Whether the body fails to be smooth just beside a point that lies from lower to upper.

    A kink or a jump at an exact point does not count: the pieces can be split there.
    """
    step = Fraction(2) ** ((binary_size(lower) if lower else 0) - _NEARBY_BITS)
    function, is_crude = reading(body, variable)
    with Work("This integral", MOST_WORK) as work:
        sides = (lower - step, upper), (lower, upper + step)
        fits = (fit(function, a, b, _TEST_BITS, work) for a, b in sides)
        return not all(found.model if is_crude else found.is_smooth for found in fits)


@lru_cache(maxsize=256)
def tail_of(body: Expr, approach: Approach, order: int) -> Tail | None:
    first = tail_of(body, approach, 1) if order > 1 else None
    if first and first.is_exponential:  # Another octave is cheaper than another term.
        return first
    try:
        return Tail(body, approach, order)
    except Undecided:
        return tail_of(body, approach, order // 2) if order > 1 else None


@lru_cache(maxsize=256)
def _vicinity(body: Expr, approach: Approach) -> Vicinity | None:
    try:
        return Vicinity(body, approach)
    except Undecided:
        return None


def outlook(body: Expr, variable: Symbol) -> Outlook:
    def look(end: End, start: int, prec: int) -> View | None:
        found = _vicinity(body, approach_to(end, variable))
        if found is None:
            return None
        limit = Evaluation(prec).enclosure(found.limit)
        return View(found.values(start, prec), limit, found.trend(start))

    return look


@lru_cache(maxsize=64)
def integrator(body: Expr, variable: Symbol, singular: tuple[Exact, ...]) -> Integrator:
    """Raises NoModel."""
    evaluations: dict[int, Evaluation] = {}

    def beyond(end: End, large: Exact, order: int, prec: int) -> Mass | None:
        if (tail := tail_of(body, approach_to(end, variable), order)) is None:
            return None
        evaluation = evaluations.setdefault(prec, Evaluation(prec))
        value = tail.beyond(large, evaluation)
        return Mass(value, abs(value).upper(), evaluation.is_estimate)

    return Integrator(reading(body, variable).function, beyond, singular)
