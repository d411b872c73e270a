"""The one place at which an expression is greatest, or the reason why there is none."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from exactbayes.algebra.asymptotics import Undecided
from exactbayes.algebra.asymptotics.constants import Constants
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.integrand import outlook
from exactbayes.algebra.integrand.limits import constant_and_rest, places
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.segments import segments
from exactbayes.algebra.integrand.terms import is_searchable, reading
from exactbayes.algebra.node import NOT_FINITE, ZERO, Expr, Symbol
from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.adaptive import MOST_WORK, OpenEnd, Unbounded
from exactbayes.numerics.quadrature.peaks import Chart, Peak, peaks
from exactbayes.numerics.quadrature.pieces import End, binary_size, fit, spanning
from exactbayes.numerics.quadrature.scaled import bounds

_SPARE_BITS = 8


def maximiser(
    body: Expr, x: Symbol, lower: Expr, upper: Expr, prec: int
) -> tuple[Real, bool] | None:
    """With whether it rests on an estimated constant. None if the body has no bounds."""
    if (summit := _summit(body, x, lower, upper, prec)) is None:
        return None
    found, charts, origins, is_estimate = summit
    where = _single([(peak, origins[peak.chart]) for peak in found], x.name, prec)
    exact = _exact(found, charts[found[0].chart], prec)
    return (where if exact is None else origins[found[0].chart] + exact), is_estimate


def at_every_maximum(
    function: Expr, body: Expr, x: Symbol, lower: Expr, upper: Expr, prec: int
) -> Enclosure | None:
    """Holds the function's values wherever the body is greatest; None if nothing is proved."""
    summit = _summit(body, x, lower, upper, prec)
    if summit is None or summit.is_estimate or any(origin != 0 for origin in summit.origins):
        return None
    values = []
    with Work("This maximum", MOST_WORK) as work:
        for peak in summit.peaks:
            if isinstance(peak.lower, float) or isinstance(peak.upper, float):
                return None
            found = fit(reading(function, x).function, peak.lower, peak.upper, 2 * prec, work)
            if found.model is None or found.is_estimate:
                return None
            values.append(bounds(found.model))
    return reduce(Enclosure.hull, values)


class _Summit(NamedTuple):
    peaks: list[Peak]
    charts: list[Chart]
    origins: list[Real]
    """From which each chart's variable is measured."""
    is_estimate: bool


@lru_cache(maxsize=64)
def _summit(body: Expr, x: Symbol, lower: Expr, upper: Expr, prec: int) -> _Summit | None:
    constant, body = constant_and_rest(body, x)
    try:
        if is_searchable(body, x):
            return _searched(body * Constants().sign(constant), x, lower, upper, prec)
    except Undecided as doubt:
        raise UnsupportedError(f"The maximum is out of reach: the function {doubt}.") from None
    except Unbounded as pole:
        raise UnsupportedError(
            f"The maximum is out of reach: the function may be infinite or undefined near "
            f"{x.name} = {float(Enclosure.of(pole.place, 53)):.6g}."
        ) from None
    except (NoModel, OpenEnd):
        pass
    return None


def _searched(body: Expr, x: Symbol, lower: Expr, upper: Expr, prec: int) -> _Summit:
    evaluation = Evaluation(prec + 64)
    marks = tuple(end for end in (lower, upper) if end not in NOT_FINITE)
    if places(evaluation.value(lower))[1] < 0 < places(evaluation.value(upper))[0]:
        marks += (ZERO,)  # No number of bits would locate a maximum there.
    parts = segments(body, x, lower, upper, (), marks)
    charts = [
        Chart(
            reading(part.body, x).function,
            outlook(part.body, x),
            part.singular,
            places(evaluation.value(part.lower))[0],
            places(evaluation.value(part.upper))[1],
        )
        for part in parts
    ]
    found = peaks(charts, prec + _SPARE_BITS)
    origins = [evaluation.value(part.origin) for part in parts]
    is_estimate = any(peak.is_estimate for peak in found) or evaluation.is_estimate
    return _Summit(found, charts, origins, is_estimate)


def _single(found: list[tuple[Peak, Real]], name: str, prec: int) -> Enclosure:
    def shown(place: Enclosure) -> str:
        return f"{float(place):.6g}"

    spans = (spanning(p.lower, p.upper, prec + _SPARE_BITS) + origin for p, origin in found)
    hull = reduce(Enclosure.hull, spans)
    if any(peak.is_flat for peak, _ in found):
        raise UnsupportedError(
            f"There is no single maximum: the function is greatest, and flat, between "
            f"{name} = {shown(hull.lower())} and {shown(hull.upper())}."
        )
    for peak, _ in found:
        if isinstance(peak.lower, float):
            raise UnsupportedError(
                f"There is no maximum: the function keeps rising as {name} tends to "
                f"{'oo' if peak.lower > 0 else '-oo'}."
            )
    if not hull.is_point and hull.accuracy() < prec // 2:
        raise UnsupportedError(
            f"There is no single maximum: the function is equally great at {name} = "
            f"{shown(hull.lower())} and at {shown(hull.upper())}, as far as "
            f"{prec * 3 // 10} digits can tell."
        )
    return hull


def _exact(found: list[Peak], chart: Chart, prec: int) -> Fraction | None:
    """A short rational among the peaks, if the function is proved to fall on each side of it."""
    if len({peak.chart for peak in found}) > 1:
        return None
    lower = Fraction(min(peak.lower for peak in found))
    upper = Fraction(max(peak.upper for peak in found))
    if lower == upper:
        return lower
    point = lower.limit_denominator(1 << prec // 3)
    if not lower <= point <= upper:
        return None
    start = -binary_size(upper - lower) - 1
    for side, end in ((-1, lower), (1, upper)):
        if end != point:
            view = chart.outlook(End(point, side), start, prec) if start > 1 else None
            if view is None or view.trend != -1:
                return None
    return point
