"""Quantiles where every value of the cdf is a sum or an integral of its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial

import sympy

from exactbayes.algebra.conditions import AtMost
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.integration import prepared
from exactbayes.algebra.integrand.limits import Between
from exactbayes.algebra.integrand.neighbourhood import with_branches_chosen, with_tails_cut
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.terms import reading
from exactbayes.algebra.node import (
    HALF,
    NOT_FINITE,
    ZERO,
    Compiled,
    Expr,
    Symbol,
    depends,
    free_symbols,
    walk,
)
from exactbayes.algebra.plane.pilots import piloted
from exactbayes.algebra.plane.sketches import Sampled, sketched
from exactbayes.algebra.root import FirstWhole, Root
from exactbayes.algebra.slopes import slope_if_continuous
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import ExactBayesError, LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.first_whole import first_whole
from exactbayes.numerics.plane.thrift import (
    LADDER,
    ROUGH_BITS,
    SPARE_BITS,
    gap_between,
    thrifty_crossing,
)
from exactbayes.numerics.progress import limited_search
from exactbayes.numerics.roots import Sides

_LEAST_PROVED_BITS = 58
"""A proof costs little more for the digits that are printed than for fewer."""
_GUARD_BITS = 3
_WHOLE_BITS = 64
_NEIGHBOURHOOD_BITS = 24
_SPILL_BITS = 4
_MOST_ESTIMATED_BITS = 64
"""A refusal of more is for the digits, and says nothing against a proof of fewer."""


def with_costly_search(quantile: Expr) -> Expr:
    """The same quantile, by a search that spares its cdf if that holds an integral or a series."""
    if type(quantile) not in (Root, FirstWhole):
        return quantile
    parts = list(walk(quantile.body))
    has_integral = any(isinstance(part, Integral | Group) for part in parts)
    if isinstance(quantile, FirstWhole):
        is_plain = has_integral and isinstance(quantile.body, AtMost)
        return CostlyFirstWhole(*quantile.args) if is_plain else quantile
    has_series = any(isinstance(part, Summation) and part.upper in NOT_FINITE for part in parts)
    return CostlyRoot(*quantile.args) if has_integral or has_series else quantile


def _ends(node: Root | FirstWhole, prec: int) -> tuple[Real | None, Real | None]:
    evaluation = Evaluation(prec)
    lower, upper = (None if e in NOT_FINITE else evaluation.value(e) for e in node.args[2:4])
    return lower, upper


def _has_bounds(part: Expr) -> bool:
    """False for a sum or an integral that can only be estimated, whatever its parameters."""
    if isinstance(part, Group):
        return False
    if not isinstance(part, Integral):
        return not (isinstance(part, Summation) and part.is_over_integrals)
    if part.is_double:
        return False
    unknown = Between(sympy.Rational(1, 3), HALF, ZERO)
    _, general, t = prepared(part)
    body = substitute(general, dict.fromkeys(free_symbols(general) - {t}, unknown))
    try:
        return not reading(body, t).is_crude
    except NoModel:
        return False


class _NoProof(Exception):
    """A series in the cdf has turned out to be an estimate."""


class _Cdf:
    """A search's two sides, of which the first less the second increases."""

    def __init__(self, node: Root | FirstWhole) -> None:
        x = node.variable
        sides = node.sides() if isinstance(node, Root) else node.body.args[::-1]
        self._own = [Sampled(side, x) for side in sides]
        self._quick = [Sampled(sketched(side), x) for side in sides]
        self._rough = [Sampled(sketched(side, with_series=True), x) for side in sides]
        self._x = x
        self._has_bounds = all(map(_has_bounds, walk(node.body)))

    @property
    def is_proved(self) -> bool:
        return self._has_bounds and not any(side.is_estimate for side in self._own)

    def __call__(self, place: Real, bits: int) -> Sides:
        """Proved, if it can be, from `_LEAST_PROVED_BITS` on."""
        if bits < _LEAST_PROVED_BITS or not self.is_proved:
            try:
                return self._quick[0](place, bits), self._quick[1](place, bits)
            except (LimitError, UnsupportedError):
                if not self.is_proved:
                    raise
        return self.own(place, bits)

    def give_up_proof(self) -> bool:
        """Estimates its series from now on. False if there are none that it did not estimate."""
        is_new = [side.expr for side in self._quick] != [side.expr for side in self._rough]
        self._quick, self._has_bounds = self._rough, self._has_bounds and not is_new
        return is_new

    def own(self, place: Real, bits: int) -> Sides:
        return self._own[0](place, bits), self._own[1](place, bits)


class _LocalCdf(_Cdf):
    """It proves a value by a formula for the neighbourhood, whose slope it then bounds."""

    def __init__(self, node: Root) -> None:
        super().__init__(node)
        self._region, self._nearby = Enclosure.between(None, None, _WHOLE_BITS), self._own
        self._cuts_tails = True
        if self.is_proved:
            self._quick = [Sampled(piloted(side.expr), self._x) for side in self._quick]

    def __call__(self, place: Real, bits: int) -> Sides:
        sides, pairs = super().__call__(place, bits), zip(self._quick, self._own, strict=True)
        if self.is_proved and any(a.is_estimate and a.expr == b.expr for a, b in pairs):
            self.give_up_proof()
            self._has_bounds = False
            raise _NoProof
        return sides

    def own(self, place: Real, bits: int) -> Sides:
        if bits < _LEAST_PROVED_BITS or not self.is_proved:
            self._nearby = self._own
            return super().own(place, bits)
        here, x = Enclosure.of(place, _WHOLE_BITS), self._x
        self._region = region = here.widened(here.times_power_of_two(-_NEIGHBOURHOOD_BITS))
        sides = [with_branches_chosen(side.expr, x, region) for side in self._own]
        levels = (side(place, bits) for side in self._own if not depends(side.expr, x))
        rarity = bits + _SPILL_BITS + max([0, *(-level.magnitude() for level in levels)])
        if self._cuts_tails:
            sides = [with_tails_cut(side, x, region, bits, rarity) for side in sides]
            sides = [with_branches_chosen(side, x, region) for side in sides]
        self._nearby = [
            old if side == old.expr else Sampled(side, x)
            for side, old in zip(sides, self._own, strict=True)
        ]
        first, second = (side(place, bits) for side in self._nearby)
        self._has_bounds &= not any(side.is_estimate for side in self._nearby)
        is_wide = min(first.accuracy(), second.accuracy()) < bits - _SPILL_BITS
        if is_wide and self._cuts_tails and any(side.has(Between) for side in sides):
            self._cuts_tails = False  # The weight's mass was no measure of the cdf's size.
            return self.own(place, bits)
        return first, second

    def slope(self, region: Enclosure, bits: int) -> Enclosure | None:
        """Of the formula that gave the last value.

        What was cut from its tails is a constant in it, and each value of that constant gives a
        root within the Newton step. The cdf agrees with one of them at each x, so its sign is
        known on both sides of the step.
        """
        is_nearby = region.is_above(self._region.lower()) and region.is_below(self._region.upper())
        if not is_nearby:
            return None
        formula = slope_if_continuous(self._nearby[0].expr - self._nearby[1].expr, self._x)
        if formula is None:
            return None
        density = Sampled(formula, self._x)
        try:
            found = density(region, bits)
        except ExactBayesError:
            return None
        return None if density.is_estimate else found


class _Solution:
    """The best that is known of one root. Estimates find it; the cdf itself then confirms it."""

    def __init__(self, node: Root) -> None:
        self._node, self.cdf = node, _LocalCdf(node)
        self._best: tuple[int, Enclosure] | None = None

    @limited_search()
    def to(self, prec: int) -> Enclosure:
        best = self._best
        # No number of bits would tell it from a zero that symmetry makes exact.
        if best is None or (best[0] < prec and not best[1].overlaps(0)):
            ends = _ends(self._node, prec + _WHOLE_BITS)
            guess = best[1].midpoint() if best and best[1].is_finite else self._guess()
            best = self._proved(ends, guess, prec) if self.cdf.is_proved else None
            if best is None:
                best = prec, thrifty_crossing(self.cdf, *ends, guess, prec - _GUARD_BITS)
            self._best = best
        return best[1]

    def _proved(
        self, ends: tuple[Real | None, Real | None], guess: Real | None, prec: int
    ) -> tuple[int, Enclosure] | None:
        prec = max(prec, _LEAST_PROVED_BITS)
        self._prove_constants(prec + SPARE_BITS)
        try:
            return prec, thrifty_crossing(self.cdf, *ends, guess, prec, self.cdf.slope)
        except _NoProof:
            return None

    def _prove_constants(self, bits: int) -> None:
        """A normaliser is then not refined again at each step of the ladder."""
        evaluation = Evaluation(bits)
        for part in walk(self._node.body):
            if isinstance(part, Integral) and not free_symbols(part):
                with suppress(ExactBayesError):  # It may be in a branch that is never taken.
                    evaluation.value(part)

    def _guess(self) -> Real | None:
        with suppress(ExactBayesError):
            return next(map(Evaluation(ROUGH_BITS).value, self._node.args[4:]), None)
        return None


_solution = lru_cache(maxsize=64)(_Solution)


class CostlyRoot(Root):
    headroom = 40

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        if free_symbols(self):
            return super().compile(evaluation, variables)

        def solved(_: tuple[Real, ...]) -> Real:
            prec = evaluation.require_enclosures()
            solution = _solution(self)
            try:
                found = solution.to(prec)
            except (LimitError, UnsupportedError):
                if prec > _MOST_ESTIMATED_BITS or not solution.cdf.give_up_proof():
                    raise
                found = solution.to(prec)
            evaluation.is_estimate |= not solution.cdf.is_proved
            return found

        return solved


@lru_cache(maxsize=64)
@limited_search()
def _first(node: FirstWhole) -> tuple[Real, bool]:
    cdf = _Cdf(node)

    def test(function: Callable[[Real, int], Sides], k: int) -> tuple[bool | None, Sides]:
        for bits in LADDER:
            sides = function(k, bits)
            if (gap := gap_between(sides, bits)).accuracy():
                return not gap.is_negative, sides
        return None, sides

    lower, upper = (
        None if end is None else math.floor(Enclosure.of(end, _WHOLE_BITS).fractions()[1])
        for end in _ends(node, _WHOLE_BITS)
    )
    found = first_whole(partial(test, cdf), lower, upper, None, _WHOLE_BITS)
    if cdf.is_proved:
        found = first_whole(partial(test, cdf.own), lower, upper, found, _WHOLE_BITS)
    return found, not cdf.is_proved


class CostlyFirstWhole(FirstWhole):
    headroom = 0

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        if free_symbols(self):
            return super().compile(evaluation, variables)

        def found(_: tuple[Real, ...]) -> Real:
            evaluation.require_enclosures()
            first, is_estimate = _first(self)
            evaluation.is_estimate |= is_estimate
            return first

        return found
