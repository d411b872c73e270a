"""The integral over Y and then over X, with an estimate of its error.

Each line of constant X is surveyed, centred and scaled by itself, so a ridge may bend and a funnel
narrow. Errors of the lines, of the rules and of rounding are all carried to the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.plane.arithmetic import DOUBLES, Arithmetic, Number, decimals
from exactbayes.numerics.plane.chart import Anchor, Place
from exactbayes.numerics.plane.concavity import is_concave
from exactbayes.numerics.plane.features import Features, line_features, outer_features, spine
from exactbayes.numerics.plane.formula import (
    CONSTANT_BITS,
    ONE,
    ZERO,
    Formula,
    X,
    Y,
    product,
    subformulas,
    substituted,
)
from exactbayes.numerics.plane.line import Line
from exactbayes.numerics.plane.logarithm import Factored, factored, split_at
from exactbayes.numerics.plane.obstacles import Obstacle, OutOfReach, TooSharp
from exactbayes.numerics.plane.polynomials import affine
from exactbayes.numerics.plane.rules import Estimate
from exactbayes.numerics.plane.sampler import Range, Reader, Sampler
from exactbayes.numerics.plane.section import Section
from exactbayes.numerics.plane.signs import Box, bounding_box
from exactbayes.numerics.plane.survey import Peak, Survey
from exactbayes.numerics.progress import Work

WORK_LIMIT = 30_000_000
MOST_BITS_IN_DOUBLES = 45
_MOST_BITS = CONSTANT_BITS - 64
_TRIAL_BITS = 24
_TRIAL_WORK_OF_A_TABLE = 60_000
_HOPELESS = -1e15
_FAR = (20.0, 45.0, 100.0)


@dataclass(frozen=True)
class Integrand:
    formula: Formula
    ranges: tuple[Range, Range]
    is_known_finite: bool
    """If not, its tails have to be seen to fall, far beyond where they cease to count."""

    @cached_property
    def box(self) -> Box:
        return bounding_box(self.ranges)

    @cached_property
    def body(self) -> Factored:
        """Without its constant factor."""
        whole = factored(self.formula, self.box)
        return Factored(whole.gate, whole.weight, whole.log - self.log_constant)

    @cached_property
    def is_idle(self) -> bool:
        """Whether the integral over Y changes nothing, as in a plain sum over X."""
        return self.ranges[1] == (ZERO, ONE) and 1 not in self.formula.variables

    @cached_property
    def outer_gate(self) -> Formula:
        """The conditions on X alone."""
        return product(pair for pair in self.body.gate.factors() if pair[0].variables == {0})

    @cached_property
    def log_constant(self) -> Fraction:
        return Fraction(dict(factored(self.formula, self.box).log.terms()).get(ONE, 0))

    @cached_property
    def is_unimodal(self) -> bool:
        """Whether the kernel is log-concave on a convex region; then so are its marginals."""
        is_convex = all(affine(end) is not None for end in self.ranges[1] if end)
        return is_convex and self.body.gate.is_number and is_concave(self.body.log, self.box)

    @cached_property
    def features(self) -> tuple[Features, Features]:
        body = self.body
        parts = body.gate, body.weight, body.log
        shape = ONE if self.is_unimodal else body.log
        inner = line_features(parts, shape, Y, self.box)
        ends = [end for end in self.ranges[1] if end]
        return outer_features(parts, shape, ends, inner, self.box), inner


def _better_order(integrand: Integrand) -> Integrand:
    """With the variable that has more narrow features inside, where each line finds its own."""
    (outer, inner), formula = integrand.ranges, integrand.formula
    is_rectangle = not any(end and end.variables for end in inner)
    is_cheap = all(part.special is None or part.special.rough_log for part in subformulas(formula))
    tabulated = {
        k for part in subformulas(formula) if part.is_inner_integral for k in part.variables
    }
    if integrand.is_unimodal or integrand.is_idle or not (is_rectangle and is_cheap):
        return integrand
    swapped = replace(integrand, formula=substituted(formula, {X: Y, Y: X}), ranges=(inner, outer))
    if tabulated:  # Outside, they are looked up once for each line.
        return integrand if 0 in tabulated else swapped

    def narrow_features(candidate: Integrand) -> int:
        features, (lower, upper) = candidate.features[1], candidate.box.spans[1]
        marks = (point.offset for point in features.landmarks if point.is_number)
        inside = ((lower is None or lower < at) and (upper is None or at < upper) for at in marks)
        return len(features.breaks) + sum(inside)

    return swapped if narrow_features(swapped) > narrow_features(integrand) + 1 else integrand


def recentred(integrand: Integrand) -> Integrand:
    """With Y measured from its spine, so that a ridge or a funnel stays within resolution."""
    if integrand.ranges[1] != (None, None):
        return integrand
    if (centre := spine(integrand.body.log)) is None:
        centre = spine(split_at(integrand.body.log, 0)[0])  # The neck of a funnel.
        if centre is None or not centre.is_number:
            return integrand
    return replace(integrand, formula=substituted(integrand.formula, {Y: Y + centre}))


class Surveyed(NamedTuple):
    section: Section
    sampler: Sampler
    survey: Survey
    level: float

    @property
    def log_mass(self) -> float:
        return self.survey.log_mass + self.level


class Sweep:
    """One pass over the lines of an integrand, in one arithmetic."""

    def __init__(
        self,
        integrand: Integrand,
        prec: int,
        arithmetic: Arithmetic,
        spend: Callable[[float], None],
    ) -> None:
        self._integrand, self.arithmetic, self._spend = integrand, arithmetic, spend
        self.tolerance = arithmetic.of(Fraction(1, 2**prec))
        self._depth = prec * math.log(2) + 25
        self._anywhere = Anchor.LOWER, arithmetic.of(0.5)
        self._hints: dict[tuple[int, float], list[Peak]] = {}
        self.outer = Section(integrand.features[0], integrand.ranges, (), arithmetic, spend)

    def survey(self) -> Survey:
        """Of the outer variable."""
        outer = self.outer

        def height(position: float) -> float:
            try:
                if self._integrand.is_idle:
                    sampler = self._sampler(outer.place(position))
                    log = sampler.level() + sampler.height(self._anywhere)
                    return log + outer.chart.log_stretch(position)
                line = self.line(outer.place(position))
            except TooSharp:
                line = None
            # A sum that meets a line which is not resolved, and may matter, will give up.
            if line is None or not (line.survey.is_resolved or line.log_mass < _HOPELESS):
                return -math.inf
            return line.log_mass + outer.chart.log_stretch(position)

        survey = outer.survey(height, self._depth, 2.0, self._integrand.is_unimodal)
        self._require_falling(survey, height, outer)
        return survey

    def survey_across(self) -> Survey | None:
        """Of the inner variable, for an integrand that is free of the outer."""
        line = self.line(self.outer.place(0.0))
        return line and line.survey

    def _sampler(self, place: Place) -> Sampler:
        integrand = self._integrand
        return Sampler(integrand.body, integrand.ranges, (place,), self.arithmetic, self._spend)

    def line(self, place: Place) -> Surveyed | None:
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
            weighted = _heights(section, sampler, with_weight=True)
            generous = (
                6
                + level
                + max(
                    weighted(peak.centre + k * peak.width) + math.log(peak.breadth)
                    for peak in survey.peaks
                    for k in (-1, 0, 1)
                    if abs(peak.centre + k * peak.width) <= section.chart.reach or not k
                )
            )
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


Total = Callable[[Sweep, Survey, int], Estimate]
Surveyor = Callable[[Sweep], Survey | None]


def _heights(
    section: Section, sampler: Sampler, with_weight: bool = False
) -> Callable[[float], float]:
    def height(position: float) -> float:
        if abs(position) > section.chart.reach:
            return -math.inf
        log = sampler.height(section.place(position), with_weight)
        return log + section.chart.log_stretch(position)

    return height


class _CountedWork(Work):
    spent = 0.0

    def spend(self, amount: float) -> None:
        self.spent += amount
        super().spend(amount)


def _arithmetics(prec: int) -> list[Arithmetic]:
    digits = math.ceil(prec * math.log10(2))
    longer = [decimals(digits + 7), decimals(digits + 20)]
    return [DOUBLES, *longer] if prec <= MOST_BITS_IN_DOUBLES else longer


def estimated(
    integrand: Integrand, prec: int, total: Total, survey_of: Surveyor = Sweep.survey
) -> Enclosure:
    """Runs `total`, which adds up the lines over exp(scale), in the first arithmetic that does."""
    tables = sum(part.is_inner_integral for part in subformulas(integrand.formula))
    advice = f"Fewer digits{', or fewer distinct groups,' if tables else ''} would help."
    with _CountedWork("This estimated integral", WORK_LIMIT, advice) as work:
        if prec > _MOST_BITS:
            work.spend(math.inf)
        # The work is foretold where it can be, so that a refusal need not wait for the limit.
        growth = (prec / _TRIAL_BITS) ** 2 * _arithmetics(prec)[0].slowness
        if tables * _TRIAL_WORK_OF_A_TABLE * growth > WORK_LIMIT:
            work.spend(math.inf)
        if prec > MOST_BITS_IN_DOUBLES and survey_of is Sweep.survey and not tables:
            _by_any_arithmetic(integrand, _TRIAL_BITS, total, survey_of, work)
            if work.spent * growth > WORK_LIMIT:
                work.spend(math.inf)
        return _by_any_arithmetic(integrand, prec, total, survey_of, work)


def _by_any_arithmetic(
    integrand: Integrand, prec: int, total: Total, survey_of: Surveyor, work: Work
) -> Enclosure:
    fault = ""
    for arithmetic in _arithmetics(prec):
        try:
            with arithmetic.active():
                sweep = Sweep(integrand, prec, arithmetic, work.spend)
                if sweep.outer.chart.is_empty or integrand.body.gate == ZERO:
                    return Enclosure.of(0, prec)
                survey = survey_of(sweep)
                if survey is None or not survey.peaks:
                    return _nothing(integrand, prec)
                scale = round(survey.log_mass)
                estimate = total(sweep, survey, scale)
                if estimate.error**2 > estimate.size**2 * sweep.tolerance:
                    raise TooSharp
                return sweep.result(estimate, scale, prec)
        except ArithmeticError:
            fault = TooSharp.fault
        except Obstacle as obstacle:
            fault = obstacle.fault
    raise UnsupportedError(f"An estimated integral is out of reach: {fault}.")


def _nothing(integrand: Integrand, prec: int) -> Enclosure:
    if integrand.body.gate.is_number or any(part.switches for part in integrand.features):
        raise UnsupportedError("The integrand is zero or undefined wherever it was sampled.")
    return Enclosure.of(0, prec)  # Every piece between its breaks was sampled.


def double_integral(integrand: Integrand, prec: int) -> Enclosure:
    """Aims at an error of 2**-prec times the integral of the absolute value."""

    def total(sweep: Sweep, survey: Survey, scale: int) -> Estimate:
        along = Line(
            lambda place, slack: sweep.across(place, scale, slack),
            sweep.outer,
            sweep.tolerance,
            sweep.arithmetic.of(0),
        )
        return along.integral(survey)

    return estimated(recentred(_better_order(integrand)), prec, total)


def single_integral(integrand: Integrand, prec: int) -> Enclosure:
    """Over Y, of an integrand that is free of X."""

    def total(sweep: Sweep, _: Survey, scale: int) -> Estimate:
        return sweep.across(sweep.outer.place(0.0), scale, sweep.arithmetic.of(0))

    return estimated(integrand, prec, total, Sweep.survey_across)


def outer_peaks(integrand: Integrand) -> list[Fraction]:
    """Roughly the values of X around which the mass lies."""
    with Work("This survey", WORK_LIMIT) as work, suppress(Obstacle, ArithmeticError):
        sweep = Sweep(integrand, _TRIAL_BITS, DOUBLES, work.spend)
        places = [sweep.outer.place(peak.centre) for peak in sweep.survey().peaks]
        ends = (*integrand.ranges[0], None)
        return [Fraction(offset) + (ends[anchor] or ZERO).offset for anchor, offset in places]
    return []
