"""Single and double integrals with an estimate of their error, in an arithmetic that suffices."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.plane.arithmetic import DOUBLES, Arithmetic, decimals
from exactbayes.numerics.plane.formula import CONSTANT_BITS, ZERO, subformulas
from exactbayes.numerics.plane.integrand import Integrand, in_better_order, recentred
from exactbayes.numerics.plane.line import Line
from exactbayes.numerics.plane.obstacles import Obstacle, TooSharp
from exactbayes.numerics.plane.rules import Estimate
from exactbayes.numerics.plane.survey import Survey
from exactbayes.numerics.plane.sweep import Sweep
from exactbayes.numerics.progress import Work

WORK_LIMIT = 30_000_000
MOST_BITS_IN_DOUBLES = 45
_MOST_BITS = CONSTANT_BITS - 64
_TRIAL_BITS = 24
_PRINTED_BITS, _WORK_OF_A_TABLE = 28, 170_000
"""In doubles, for the printed digits. In decimals it grows like the cube of the bits."""

Total = Callable[[Sweep, Survey, int], Estimate]
Surveyor = Callable[[Sweep], Survey | None]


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
    if prec > MOST_BITS_IN_DOUBLES:
        advice += " float(value) needs 17; float(value.digits(8)) is far cheaper."
    with _CountedWork("This estimated integral", WORK_LIMIT, advice) as work:
        if prec > _MOST_BITS:
            work.spend(math.inf)
        # The work is foretold where it can be, so that a refusal need not wait for the limit.
        growth = 1.3 * (prec / _PRINTED_BITS) ** 3 if prec > MOST_BITS_IN_DOUBLES else 1
        if tables * _WORK_OF_A_TABLE * growth > WORK_LIMIT:
            work.spend(math.inf)
        if prec > MOST_BITS_IN_DOUBLES and survey_of is Sweep.survey and not tables:
            _by_any_arithmetic(integrand, _TRIAL_BITS, total, survey_of, work)
            growth = (prec / _TRIAL_BITS) ** 2 * _arithmetics(prec)[0].slowness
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
                    return _nothing(integrand, sweep, prec)
                scale = round(survey.log_mass)
                estimate = total(sweep, survey, scale)
                if not 0 < float(estimate.size) < math.inf:  # The survey and the rules disagree.
                    raise TooSharp
                if estimate.error**2 > estimate.size**2 * sweep.tolerance:
                    raise TooSharp
                return sweep.result(estimate, scale, prec)
        except ArithmeticError:
            fault = TooSharp.fault
        except Obstacle as obstacle:
            fault = obstacle.fault
    raise UnsupportedError(f"An estimated integral is out of reach: {fault}.")


def _nothing(integrand: Integrand, sweep: Sweep, prec: int) -> Enclosure:
    is_unexplained = sweep.has_failed or integrand.body.gate.is_number
    if is_unexplained or any(part.switches for part in integrand.features):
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

    return estimated(recentred(in_better_order(integrand)), prec, total)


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
