"""Roughly where a function of a few variables is highest, by surveys nested in one another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactbayes.errors import UnsupportedError
from exactbayes.numerics.plane.arithmetic import DOUBLES
from exactbayes.numerics.plane.chart import Anchor, Place
from exactbayes.numerics.plane.concavity import is_concave
from exactbayes.numerics.plane.features import line_features
from exactbayes.numerics.plane.formula import ONE, Formula, Op, Range, variable
from exactbayes.numerics.plane.logarithm import Factored, factored
from exactbayes.numerics.plane.obstacles import Obstacle, Unevaluable
from exactbayes.numerics.plane.polynomials import affine
from exactbayes.numerics.plane.sampler import Sampler
from exactbayes.numerics.plane.section import Section
from exactbayes.numerics.plane.signs import bounding_box
from exactbayes.numerics.plane.survey import Peak
from exactbayes.numerics.progress import Work

_MAGNIFICATION = 30
"""A survey resolves heights to about 1, so it is shown them this many times as large."""
_WITHIN = 0.1 / _MAGNIFICATION
_RIVAL_DEPTH = 1.0
_MOST_RIVALS = 8
_REACH = 90.0
_WORK_LIMIT = 10_000_000


class Summit(NamedTuple):
    height: float
    """The log of the function there, less a constant."""
    point: tuple[Fraction, ...]
    runaways: tuple[tuple[int, int], ...]
    """(variable, side) for each along which it had not fallen when the search gave up."""


class Landscape:
    """A function that is not negative, over a box."""

    def __init__(self, formula: Formula, ranges: tuple[Range, ...]) -> None:
        self._ranges, box = ranges, bounding_box(ranges)
        # Unlike an integrand it has no weight: every factor counts towards the height.
        whole = factored(formula, box, has_weight=False)
        self._body = Factored(whole.gate, ONE, whole.log - dict(whole.log.terms()).get(ONE, 0))
        gates = (base for base, _ in whole.gate.factors() if base.variables)
        is_convex = all(gate.op is Op.STEP and affine(gate.args[0], len(ranges)) for gate in gates)
        self.is_log_concave = is_convex and is_concave(whole.log, box)
        parts, shape = (whole.gate, whole.log), ONE if self.is_log_concave else whole.log
        self._features = [line_features(parts, shape, variable(k), box) for k in range(len(ranges))]
        self._hints: list[list[Peak]] = [[] for _ in ranges]

    def summits(self) -> list[Summit]:
        """The highest, and those that come near it. There are none if it is zero throughout."""
        with Work("The search for this maximum", _WORK_LIMIT) as work:
            try:
                return self._best((), work)
            except Obstacle as obstacle:
                raise UnsupportedError(f"The maximum is out of reach: {obstacle.fault}.") from None

    def _best(self, fixed: Sequence[Place], work: Work) -> list[Summit]:
        level, shared = len(fixed), (self._ranges, fixed, DOUBLES, work.spend)
        section = Section(self._features[level], *shared)
        if section.chart.is_logarithmic:
            section.chart.reach = _REACH
        sampler = Sampler(self._body, *shared) if level == len(self._ranges) - 1 else None
        try:
            constant = sampler.level(_WITHIN) if sampler else 0.0
        except Unevaluable:
            return []
        found: dict[float, list[Summit]] = {}

        def height(position: float) -> float:
            place = section.place(position)
            if sampler is None:
                found[position] = self._best((*fixed, place), work)
            else:
                log = constant + sampler.height(place, within=_WITHIN)
                found[position] = [Summit(log, (), ())]
            return _MAGNIFICATION * max((s.height for s in found[position]), default=-math.inf)

        depth = _MAGNIFICATION * 20.0
        survey = section.survey(height, depth, 1.0, self.is_log_concave, self._hints[level])
        self._hints[level] = [
            peak for peak in survey.hints() if abs(peak.centre) + peak.width < 1e20
        ]
        summits = []
        for position, open_sides in survey.tops():
            coordinate = self._coordinate(level, section.place(position))
            runaways = tuple((level, side) for side in open_sides)
            summits += [
                Summit(inner.height, (coordinate, *inner.point), runaways + inner.runaways)
                for inner in found[position]
            ]
        summits.sort(reverse=True)
        return [s for s in summits[:_MOST_RIVALS] if s.height > summits[0].height - _RIVAL_DEPTH]

    def _coordinate(self, level: int, place: Place) -> Fraction:
        end = None if place[0] is Anchor.ORIGIN else self._ranges[level][place[0]]
        return Fraction(place[1]) + (end.offset if end else 0)
