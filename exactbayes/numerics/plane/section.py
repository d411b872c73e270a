"""One variable of an integrand, with those before it fixed: its chart, its breaks, its survey."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from exactbayes.numerics.plane.arithmetic import Arithmetic, Number, Rounded
from exactbayes.numerics.plane.chart import Place
from exactbayes.numerics.plane.features import Features
from exactbayes.numerics.plane.formula import Range, Spend
from exactbayes.numerics.plane.sampler import Reader
from exactbayes.numerics.plane.sign_changes import sign_changes
from exactbayes.numerics.plane.survey import Peak, Survey, Terrain, thinned


class Section:
    def __init__(
        self,
        features: Features,
        ranges: tuple[Range, ...],
        fixed: Sequence[Place],
        arithmetic: Arithmetic,
        spend: Spend,
    ) -> None:
        reader = partial(Reader, ranges=ranges, fixed=fixed, arithmetic=arithmetic, spend=spend)
        points = reader([*features.breaks, *features.landmarks])
        self.chart, found = points.chart(), points.read()
        self.breaks: list[Number] = []
        """The positions, in order, at which the integrand may jump or have a kink."""
        self._landmarks: list[float] = []
        if self.chart.is_empty:
            return
        count = len(features.breaks)
        candidates = sorted({x for x, _ in found[count:] if x == x})
        marks = [at for at in map(self.chart.position, candidates) if at is not None]
        self._landmarks = [float(mark) for mark in marks]
        blurs: dict[Number, Number] = {}
        for point, error in found[:count]:
            if (at := self.chart.position(point)) is not None:
                blurs[at] = error / self.chart.place(at)[1]
        for switch in features.switches:
            function = partial(self._value, reader([switch]))
            blurs |= sign_changes(function, self.chart, [*blurs, *thinned(marks)])
        self.breaks, self._blurs = sorted(blurs), blurs

    def blur(self, positions: Iterable[Number]) -> float:
        """How far rounding may have moved any of these breaks."""
        return max((float(self._blurs[at]) for at in positions), default=0.0)

    def _value(self, reader: Reader, position: Number) -> Rounded:
        reader.move(self.chart.place(position)[0])
        return reader.read()[0]

    def place(self, position: float) -> Place:
        return self.chart.place(self.chart.arithmetic.of(position))[0]

    def survey(
        self,
        height: Callable[[float], float],
        depth: float,
        noise: float,
        is_unimodal: bool,
        hints: Iterable[Peak] = (),
    ) -> Survey:
        chart, breaks = self.chart, [float(at) for at in self.breaks]
        terrain = Terrain(
            chart.is_logarithmic, chart.reach, depth, noise, is_unimodal, self._landmarks, breaks
        )
        return Survey(height, terrain, hints)
