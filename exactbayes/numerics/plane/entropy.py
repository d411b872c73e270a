"""The entropy of a density whose values are themselves estimates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.plane.arithmetic import DOUBLES
from exactbayes.numerics.plane.chart import Place
from exactbayes.numerics.plane.features import Features
from exactbayes.numerics.plane.formula import ZERO, Range, number
from exactbayes.numerics.plane.line import Line
from exactbayes.numerics.plane.obstacles import Obstacle, Unevaluable
from exactbayes.numerics.plane.profile import Function
from exactbayes.numerics.plane.rules import Estimate
from exactbayes.numerics.plane.section import Section
from exactbayes.numerics.plane.thrift import ROUGH_BITS
from exactbayes.numerics.progress import Work

_MOST_BITS = 42
_MOST_VALUES = 3_000


def entropy(density: Function, ends: Range, landmarks: Sequence[Exact], prec: int) -> Enclosure:
    """The integral of -p log p, by the rules that integrate one line of a plane."""
    if prec > _MOST_BITS:
        raise LimitError("The entropy of a density that is an integral is limited to 10 digits.")
    features = Features([], [], list(map(number, landmarks)))
    section = Section(features, (ends,), (), DOUBLES, lambda _: None)

    def log_at(place: Place, bits: int) -> tuple[float, float]:
        work.spend(1)
        try:
            value = density(((*ends, None)[place[0]] or ZERO).offset + Fraction(place[1]), bits)
        except UnsupportedError:
            raise Unevaluable from None
        if not value.is_positive:
            return -math.inf, 0.0
        return float(value.log()), 2.0 ** (1 - value.accuracy())

    def height(position: float) -> float:
        try:
            log = log_at(section.place(position), ROUGH_BITS)[0]
        except Unevaluable:
            return -math.inf
        return log + section.chart.log_stretch(position)

    def term(place: Place, _: float) -> Estimate:
        log, error = log_at(place, prec)
        if log == -math.inf:
            return Estimate(0.0, 0.0, 0.0)
        size = math.exp(log) * (1 + abs(log))
        return Estimate(-math.exp(log) * log, size, size * error)

    with Work("This estimated entropy", _MOST_VALUES) as work:
        try:
            survey = section.survey(height, prec * math.log(2), 1.0, is_unimodal=False)
            if not (survey.peaks and survey.is_resolved):
                raise Unevaluable
            found = Line(term, section, 2.0**-prec, 0.0).integral(survey)
        except Obstacle as obstacle:
            raise UnsupportedError(f"The entropy is out of reach: {obstacle.fault}.") from None
    return Enclosure.of(Fraction(found.value), prec + 32).widened(Fraction(found.error))
