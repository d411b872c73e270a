"""An integrand, line by line.

Each line of constant X is surveyed, centred and scaled by itself, so a ridge may bend and a funnel
narrow. Errors of the lines, of the rules and of rounding are all carried to the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.plane.arithmetic import Arithmetic, Number
from exactbayes.numerics.plane.chart import Anchor, Place
from exactbayes.numerics.plane.formula import ONE, Spend
from exactbayes.numerics.plane.integrand import Integrand
from exactbayes.numerics.plane.line import Line
from exactbayes.numerics.plane.obstacles import OutOfReach, TooSharp, Unevaluable
from exactbayes.numerics.plane.rules import Estimate
from exactbayes.numerics.plane.sampler import Reader, Sampler
from exactbayes.numerics.plane.section import Section
from exactbayes.numerics.plane.survey import Peak, Survey

_HOPELESS = -1e15
_FAR = (20.0, 45.0, 100.0)


class Surveyed(NamedTuple):
    section: Section
    sampler: Sampler
    survey: Survey
    level: float

    @property
    def log_mass(self) -> float:
        return self.survey.log_mass + self.level

    def generous_log_mass(self) -> float:
        """With the weight's size around each peak, and a wide margin."""
        weighted, reach = _heights(self.section, self.sampler, True), self.section.chart.reach
        masses = (
            weighted(peak.centre + k * peak.width) + math.log(peak.breadth)
            for peak in self.survey.peaks
            for k in (-1, 0, 1)
            if abs(peak.centre + k * peak.width) <= reach or not k
        )
        return 6 + self.level + max(masses)


class Sweep:
    """One pass over the lines of an integrand, in one arithmetic."""

    def __init__(
        self, integrand: Integrand, prec: int, arithmetic: Arithmetic, spend: Spend
    ) -> None:
        self._integrand, self.arithmetic, self._spend = integrand, arithmetic, spend
        self.tolerance = arithmetic.of(Fraction(1, 2**prec))
        self._depth = prec * math.log(2) + 25
        self._anywhere = Anchor.LOWER, arithmetic.of(0.5)
        self.has_failed = False
        """Whether the survey passed over a line that could not be evaluated."""
        self._hints: dict[tuple[int, float], list[Peak]] = {}
        self.outer = Section(integrand.features[0], integrand.ranges, (), arithmetic, spend)

    def survey(self) -> Survey:
        """Of the outer variable."""
        outer = self.outer

        def height(position: float) -> float:
            try:
                return self._log_mass(outer.place(position)) + outer.chart.log_stretch(position)
            except TooSharp:  # A sum that meets such a line, where it may matter, will give up.
                self.has_failed = True
                return -math.inf

        survey = outer.survey(height, self._depth, 2.0, self._integrand.is_unimodal)
        self._require_falling(survey, height, outer)
        return survey

    def _log_mass(self, place: Place) -> float:
        if self._integrand.is_idle:
            sampler = self._sampler(place)
            log = sampler.level() + sampler.height(self._anywhere)
            if sampler.has_failed:
                raise Unevaluable
            return log
        if (line := self.line(place)) is None:
            return -math.inf
        if not (line.survey.is_resolved or line.log_mass < _HOPELESS):
            raise TooSharp
        return line.log_mass

    def survey_across(self) -> Survey | None:
        """Of the inner variable, for an integrand that is free of the outer."""
        line = self.line(self.outer.place(0.0))
        return line and line.survey

    def _sampler(self, place: Place) -> Sampler:
        integrand = self._integrand
        return Sampler(integrand.body, integrand.ranges, (place,), self.arithmetic, self._spend)

    def line(self, place: Place) -> Surveyed | None:
        """None where the integrand is zero all along it."""
        integrand, shared = self._integrand, ((place,), self.arithmetic, self._spend)
        guard = integrand.outer_gate
        if guard != ONE and not Reader([guard], integrand.ranges, *shared).read()[0][0]:
            return None  # The ends of Y may be undefined here.
        section = Section(integrand.features[1], integrand.ranges, *shared)
        if section.chart.is_empty:
            return None
        sampler = self._sampler(place)
        if (level := sampler.level()) == -math.inf:
            return None
        here = place[0], float(place[1])
        nearest = min(
            self._hints, key=lambda x: (x[0] != here[0], abs(x[1] - here[1])), default=None
        )
        hints = self._hints[nearest] if nearest else ()
        height = _heights(section, sampler)
        survey = section.survey(height, self._depth, 1.0, integrand.is_unimodal, hints)
        if not survey.peaks:
            if sampler.has_failed:
                raise Unevaluable
            return None
        if survey.hints():
            self._hints[here] = survey.hints()
        return Surveyed(section, sampler, survey, level)

    def across(self, place: Place, scale: int, allowance: Number) -> Estimate:
        """The integral over Y at this X, over exp(scale)."""
        if self._integrand.is_idle:
            return self._sampler(place).value(self._anywhere, scale, self.tolerance / 2, allowance)
        return self.integral(self.line(place), scale, allowance)

    def integral(self, line: Surveyed | None, scale: int, allowance: Number) -> Estimate:
        arithmetic, zero = self.arithmetic, self.arithmetic.of(0)
        if line is None:
            return Estimate(zero, zero, zero)
        section, sampler, survey, level = line
        is_too_sharp = not survey.is_resolved and level - scale > _HOPELESS
        if is_too_sharp and not survey.is_weighed:
            raise TooSharp
        if allowance and line.log_mass - scale < float(arithmetic.log(allowance)):
            generous = line.generous_log_mass()
            if generous - scale < float(arithmetic.log(allowance)) - 2:
                bound = arithmetic.exp(arithmetic.of(generous - scale))
                return Estimate(zero, bound / 400, bound)
        if is_too_sharp:
            raise TooSharp
        self._require_falling(survey, _heights(section, sampler), section)
        tolerance = self.tolerance / 2
        along = Line(
            lambda at, slack: sampler.value(at, scale, tolerance, slack),
            section,
            tolerance,
            allowance,
        )
        return along.integral(survey)

    def _require_falling(
        self, survey: Survey, height: Callable[[float], float], section: Section
    ) -> None:
        if self._integrand.is_known_finite or not survey.peaks:
            return
        for side, peak in ((-1, survey.peaks[0]), (1, survey.peaks[-1])):
            if section.chart.is_logarithmic:
                heights = (height(peak.centre + side * max(1, peak.width) * d) for d in _FAR)
            else:
                unit = side * max(peak.width, abs(peak.centre), 1.0)
                heights = (height(unit * math.exp(d)) + d for d in _FAR)
            if all(far > near - 1.5 for near, far in pairwise(heights)):
                raise OutOfReach

    def result(self, estimate: Estimate, scale: int, prec: int) -> Enclosure:
        log_factor = self._integrand.log_constant + scale
        factor = Enclosure.of(log_factor, prec + 32 + int(log_factor).bit_length()).exp()
        value = Enclosure.of(Fraction(estimate.value), prec + 32)
        return value.widened(Fraction(estimate.error)) * factor


def _heights(
    section: Section, sampler: Sampler, with_weight: bool = False
) -> Callable[[float], float]:
    def height(position: float) -> float:
        if abs(position) > section.chart.reach:
            return -math.inf
        log = sampler.height(section.place(position), with_weight)
        return log + section.chart.log_stretch(position)

    return height
