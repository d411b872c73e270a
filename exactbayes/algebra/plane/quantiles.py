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
from exactbayes.algebra.integrand.neighbourhood import Neighbourhood
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.terms import reading
from exactbayes.algebra.node import (
    HALF,
    NOT_FINITE,
    ZERO,
    Compiled,
    Expr,
    Symbol,
    free_symbols,
    walk,
)
from exactbayes.algebra.plane.pilots import piloted
from exactbayes.algebra.plane.sketches import Sampled, sketched
from exactbayes.algebra.root import FirstWhole, Root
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
    """A series or an integral in the cdf has turned out to be an estimate."""


class _Cdf:
    """A search's two sides, of which the first less the second increases."""

    def __init__(self, node: Root | FirstWhole) -> None:
        x = node.variable
        sides = node.sides() if isinstance(node, Root) else node.body.args[::-1]
        self._own = [Sampled(side, x) for side in sides]
        quick = piloted if isinstance(node, Root) else sketched
        self._quick = [Sampled(quick(side), x) for side in sides]
        self._rough = [Sampled(sketched(side, with_series=True), x) for side in sides]
        self._x = x
        self.has_bounds = all(map(_has_bounds, walk(node.body)))

    @property
    def is_proved(self) -> bool:
        return self.has_bounds and not any(side.is_estimate for side in self._own)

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
        pairs = zip(self._rough, self._own, strict=True)
        has_series = any(rough.expr != sketched(own.expr) for rough, own in pairs)
        is_new = has_series and self._quick is not self._rough
        self._quick, self.has_bounds = self._rough, self.has_bounds and not is_new
        return is_new

    def own(self, place: Real, bits: int) -> Sides:
        return self._own[0](place, bits), self._own[1](place, bits)

    def around(self, place: Real, bits: int) -> Neighbourhood:
        return Neighbourhood(self._own, self._x, place, bits)

    def has_estimated_series(self) -> bool:
        pairs = zip(self._quick, self._own, strict=True)
        return any(quick.is_estimate and quick.expr == own.expr for quick, own in pairs)


class _Proof:
    """The cdf for one search. Each proved value has a neighbourhood, with a bound on the slope."""

    def __init__(self, cdf: _Cdf) -> None:
        self._cdf = cdf
        self._latest: Neighbourhood | None = None

    def __call__(self, place: Real, bits: int) -> Sides:
        if bits < _LEAST_PROVED_BITS:
            sides = self._cdf(place, bits)
            is_estimate = self._cdf.has_estimated_series()
        else:
            self._latest = latest = self._cdf.around(place, bits)
            sides, is_estimate = latest.sides, latest.is_estimate
        if is_estimate or not self._cdf.is_proved:
            raise _NoProof
        return sides

    def slope(self, region: Enclosure, bits: int) -> Enclosure | None:
        return None if self._latest is None else self._latest.slope(region, bits)


class _Solution:
    """The best that is known of one root. Estimates find it; the cdf itself then confirms it."""

    def __init__(self, node: Root) -> None:
        self._node, self.cdf = node, _Cdf(node)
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
        proof = _Proof(self.cdf)
        try:
            return prec, thrifty_crossing(proof, *ends, guess, prec, proof.slope)
        except _NoProof:
            self.cdf.give_up_proof()
            self.cdf.has_bounds = False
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
