"""The integral over Y as a function of X, to stand inside another integrand.

A likelihood with an unknown at each index is a product of such functions. Their logarithms are
tabulated, so that every question about one posterior shares the same few hundred integrals.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache, partial

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.plane.arithmetic import DOUBLES, Arithmetic, Number, Rounded, decimals
from exactbayes.numerics.plane.chart import Chart, Place
from exactbayes.numerics.plane.count_sum import sum_across
from exactbayes.numerics.plane.double import MOST_BITS_IN_DOUBLES, WORK_LIMIT
from exactbayes.numerics.plane.features import singular_points
from exactbayes.numerics.plane.formula import Demand, Formula, Range, Special, Spend, X, number
from exactbayes.numerics.plane.integrand import Integrand, components, recentred
from exactbayes.numerics.plane.obstacles import Obstacle, OutOfReach
from exactbayes.numerics.plane.rules import Estimate, Unsettled, added
from exactbayes.numerics.plane.sweep import Sweep
from exactbayes.numerics.plane.table import Table
from exactbayes.numerics.progress import Work

_MOST_LANDMARKS = 6
_COST_OF_A_LOOK_UP = 12
_GUARD_BITS = 4
_STRIDE = 16
_VANISHING = -(10**13)
"""So low a logarithm is taken from the survey, with a wide error. It has no digits to give."""
_STEEPEST = 8
"""By the position, the log is taken to change at most this many times as fast as it is large."""


@lru_cache(maxsize=1024)
def inner_integral(formula: Formula, ends: Range, is_sum: bool = False) -> Special:
    """Of a formula that is never negative. A sum runs from a whole number to infinity."""
    whole = Integrand(formula, ((None, None), ends), is_known_finite=True)
    outer = whole.features[0]
    marks = outer.landmarks[:_MOST_LANDMARKS]
    return Special(
        None,
        _InnerIntegral(whole, [mark.offset for mark in marks if mark.is_number], is_sum).log,
        _COST_OF_A_LOOK_UP,
        switches=(*outer.switches, *(X - point for point in outer.breaks)),
        shapes=tuple(X - mark for mark in marks),
        digest=hash(formula),
    )


class _InnerIntegral:
    """The range of X is cut where the formula is not smooth, and each cell has its own chart."""

    def __init__(self, whole: Integrand, landmarks: list[Exact], is_sum: bool) -> None:
        self._whole, self._landmarks, self._is_sum = whole, landmarks, is_sum
        points = singular_points(whole.formula, whole.box) + whole.features[0].breaks
        cuts = {point.offset for point in points if point.is_number}
        if whole.features[0].switches:
            searched = Sweep(whole, 1, DOUBLES, lambda _: None).outer.breaks
            cuts |= {Fraction(at) for at in searched if at not in map(float, cuts)}
        self._cuts = sorted(cuts)
        self._chart, self._table = cache(self._charted), cache(self._tabulated)
        self._integrands = cache(self._on_cell)

    def log(self, arithmetic: Arithmetic, x: Rounded, demand: Demand) -> Rounded:
        digits = math.ceil(demand.bits / _STRIDE) * 5 + 6
        own = DOUBLES if demand.bits <= MOST_BITS_IN_DOUBLES else decimals(digits)
        if not abs(x[0]) < arithmetic.infinity:
            raise ValueError
        cell = bisect_left(self._cuts, x[0], key=arithmetic.of)
        chart = self._chart(cell, arithmetic)
        if (position := chart.position(x[0], x[1])) is None:
            raise ValueError
        shift = x[1] / chart.place(position)[1] + chart.error
        with own.active():
            found = self._table(cell, own).at(own.of(position), demand)
        log, error = map(arithmetic.of, found)
        if log == -arithmetic.infinity:
            return log, error
        return log, error + (1 + abs(log)) * (_STEEPEST * shift + arithmetic.epsilon)

    def _ends(self, cell: int) -> list[Exact | None]:
        return [None, *self._cuts, None][cell : cell + 2]

    def _charted(self, cell: int, arithmetic: Arithmetic) -> Chart:
        ends = (None if end is None else arithmetic.of(end) for end in self._ends(cell))
        lower, upper = (None if x is None else (x, abs(x) * arithmetic.epsilon) for x in ends)
        return Chart(lower, upper, arithmetic)

    def _tabulated(self, cell: int, arithmetic: Arithmetic) -> Table:
        chart = self._chart(cell, arithmetic)
        marks = (chart.position(arithmetic.of(mark)) for mark in self._landmarks)
        function = partial(self._directly, cell, arithmetic)
        return Table(function, [float(at) for at in marks if at is not None], arithmetic)

    def _on_cell(self, cell: int) -> list[Integrand]:
        lower, upper = (None if end is None else number(end) for end in self._ends(cell))
        ranges = (lower, upper), self._whole.ranges[1]
        # A sum meets its narrow peaks term by term.
        apart = [self._whole.formula] if self._is_sum else components(self._whole.formula, ranges)
        parts = (replace(self._whole, formula=part, ranges=ranges) for part in apart)
        return [part if self._is_sum else recentred(part) for part in parts]

    def _directly(
        self, cell: int, arithmetic: Arithmetic, position: Number, demand: Demand
    ) -> Rounded:
        with suppress(Obstacle, Unsettled, ArithmeticError, ModelError):
            place = self._chart(cell, arithmetic).place(position)[0]
            parts = [self._part(one, place, arithmetic, demand) for one in self._integrands(cell)]
            if not (parts := [(found, log) for found, log in parts if found.error]):
                return -arithmetic.infinity, arithmetic.of(0)
            top, of = max(log for _, log in parts), arithmetic.of
            shares = (found.times(arithmetic.exp(of(log - top))) for found, log in parts)
            value, _, error = added(shares, arithmetic)
            if value > 2 * error:
                log = arithmetic.log(value) + of(top)
                doubt = of(1e-6) if top < _VANISHING // 2 else arithmetic.epsilon
                return log, error / (value - error) + abs(log) * doubt
        return arithmetic.nan, arithmetic.nan

    def _part(
        self, integrand: Integrand, place: Place, arithmetic: Arithmetic, demand: Demand
    ) -> tuple[Estimate, Fraction]:
        """One component's total, over the exp of the second."""
        # In decimals, one value to all the bits costs less than several as more are asked for.
        prec = demand.bits if arithmetic is DOUBLES else demand.bits + -demand.bits % _STRIDE
        across = sum_across if self._is_sum else _integral_across
        try:
            found, scale = across(integrand, place, prec, arithmetic, demand.spend)
        except OutOfReach:  # A power that is barely integrable has mass beyond any double.
            with (wider := decimals(prec // 3 + 7)).active():
                at = place[0], wider.of(place[1])
                found, scale = across(integrand, at, prec, wider, demand.spend)
        return Estimate(*map(arithmetic.of, found)), scale + integrand.log_constant


def _integral_across(
    integrand: Integrand, place: Place, prec: int, arithmetic: Arithmetic, spend: Spend
) -> tuple[Estimate, int]:
    """At this X, the integral over exp(scale); and the scale."""
    sweep = Sweep(integrand, prec, arithmetic, spend)
    line = sweep.line(place)
    scale = round(line.log_mass) if line else 0
    if scale < _VANISHING:
        return Estimate(*map(arithmetic.of, (1, 1, 0.25))), scale
    return sweep.integral(line, scale, arithmetic.of(0)), scale


def enclosed(special: Special, x: Real, prec: int) -> Enclosure | None:
    """One value of an inner integral. None where it is zero, on a cut, or out of reach."""
    assert special.rough_log is not None
    arithmetic, point = decimals(prec // 3 + 20), Enclosure.of(x, prec + 64)
    work = Work("This estimated integral", WORK_LIMIT)
    with work, arithmetic.active(), suppress(ValueError, ArithmeticError):
        at = arithmetic.of_enclosure(point)
        log, error = special.rough_log(arithmetic, at, Demand(prec + _GUARD_BITS, work.spend))
        return Enclosure.of(Fraction(log), prec + 64).widened(Fraction(error)).exp()
    return None
