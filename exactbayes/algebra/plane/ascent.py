"""The global maximum of a function of a few variables: a survey, Newton's method, and a proof."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import Less
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import INFINITY, Compiled, Expr, Symbol, derivative
from exactbayes.algebra.plane.lowering import lowered, lowered_range
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane.formula import variable
from exactbayes.numerics.plane.newton import Maximum, Objective, local_maximum
from exactbayes.numerics.plane.summits import Landscape, Summit

Limits = tuple[Symbol, Expr, Expr]

_MOST_VARIABLES = 4
_GUARD_BITS = 64
_ROUGH_BITS = 20


def _log_of(body: Expr, known: Assumptions) -> Expr:
    """Where its conditions hold."""
    kernel = Kernel.of(body, known)
    logs = kernel.logarithm
    for base, exponent in kernel.powers:
        if isinstance(base, ProductOver):
            inside = _log_of(base.body, known.inside(base))
            logs += exponent * Summation(inside, *base.args[1:])
        else:
            logs += Kernel(((base, exponent),)).log
    return logs


def _objective(body: Expr, ranges: Sequence[Limits], prec: int) -> tuple[Objective, bool]:
    """With whether its derivatives are exact; a cdf has no formula for one in its shape."""
    names, evaluation = tuple(name for name, _, _ in ranges), Evaluation(prec)
    known = Assumptions(c for x, lower, upper in ranges for c in (Less(lower, x), Less(x, upper)))
    logs, condition = _log_of(body, known), Kernel.of(body, known).condition
    ends = [
        [None if end in (INFINITY, -INFINITY) else evaluation.value(end) for end in limits[1:]]
        for limits in ranges
    ]
    inside, height = (evaluation.function(expr, names) for expr in (condition, logs))

    def log(point: tuple[Real, ...]) -> Real | None:
        try:
            return height(point) if inside(point) == 1 else None
        except ModelError:
            return None

    try:
        slopes = [derivative(logs, name) for name in names]
        gradient = [evaluation.function(slope, names) for slope in slopes]
        hessian = [[evaluation.function(derivative(g, x), names) for x in names] for g in slopes]
        is_exact = True
    except UnsupportedError:
        fine, axes = Evaluation(2 * prec + _GUARD_BITS).function(logs, names), range(len(names))
        gradient = [_difference(fine, k, prec) for k in axes]
        hessian = [[_difference(slope, k, prec) for k in axes] for slope in gradient]
        is_exact = False
    return Objective(log, gradient, hessian, [(a, b) for a, b in ends], prec), is_exact


def _difference(function: Compiled, k: int, prec: int) -> Compiled:
    """An estimate of a partial derivative at a box's middle, off by about 2**-prec of its size."""

    def slope(point: tuple[Real, ...]) -> Real:
        middle = [Enclosure.of(x, 2 * prec).midpoint().fractions()[0] for x in point]
        size = Enclosure.of(middle[k] or 1, 16).magnitude()
        step = Fraction(2) ** (size - prec // 2 - 8)
        try:
            before, after = (
                function((*middle[:k], middle[k] + move, *middle[k + 1 :]))
                for move in (-step, step)
            )
        except ModelError:
            return Enclosure.between(None, None, prec)
        return (after - before) / (2 * step)

    return slope


@lru_cache(maxsize=16)
def _survey(body: Expr, ranges: tuple[Limits, ...]) -> tuple[list[Summit], bool]:
    meanings = {name: variable(k) for k, (name, _, _) in enumerate(ranges)}
    ends = tuple(lowered_range(lower, upper, {}) for _, lower, upper in ranges)
    landscape = Landscape(lowered(body, meanings), ends)
    return landscape.summits(), landscape.is_log_concave


@lru_cache(maxsize=16)
def global_maximum(
    body: Expr, ranges: tuple[Limits, ...], prec: int
) -> tuple[dict[Symbol, Real], bool]:
    """Its place, and whether that is proved: a log-concave function has no other local maximum."""
    names = [name for name, _, _ in ranges]
    subject = f"The maximum over {', '.join(map(str, names))}"
    if len(ranges) > _MOST_VARIABLES:
        raise UnsupportedError(
            f"{subject} is out of reach: the limit is {_MOST_VARIABLES} unknowns."
        )
    summits, is_log_concave = _survey(body, ranges)
    if not summits:
        raise UnsupportedError(
            f"{subject} was not found: the function is zero where it was sampled."
        )
    objective, is_exact = _objective(body, ranges, prec + _GUARD_BITS)
    climbs = [(summit, local_maximum(objective, summit.point)) for summit in summits]
    reached = [found for _, found in climbs if found is not None]
    best = max(reached, key=lambda found: found.height.fractions()[0], default=None)
    if best is not None and is_log_concave:
        return dict(zip(names, best.point, strict=True)), best.is_verified and is_exact
    for summit, found in climbs:
        if found is None and (best is None or not _is_well_below(summit, best, objective)):
            raise UnsupportedError(f"{subject} {_obstacle(summit, ranges)}.")
    assert best is not None
    if any(found.height.overlaps(best.height) and _is_apart(found, best) for found in reached):
        raise UnsupportedError(f"{subject} is reached at more than one place.")
    return dict(zip(names, best.point, strict=True)), False


def _is_well_below(summit: Summit, best: Maximum, objective: Objective) -> bool:
    """A runaway has all but reached its limit; any other summit may be a little under its top."""
    height = objective.log(summit.point)
    margin = Fraction(1, 2**_ROUGH_BITS) if summit.runaways else Fraction(1, 4)
    return height is not None and best.height.is_above(height + margin)


def _is_apart(first: Maximum, second: Maximum) -> bool:
    pairs = zip(first.point, second.point, strict=True)
    return not all(Enclosure.of(a, _GUARD_BITS).overlaps(b) for a, b in pairs)


def _obstacle(summit: Summit, ranges: Sequence[Limits]) -> str:
    if not summit.runaways:
        return "is out of reach: it is on a kink, a ridge, a pole, or an edge that moves"
    moves = (f"{ranges[k][0]} -> {ranges[k][1 + (side > 0)]}" for k, side in summit.runaways)
    return f"is not attained at one point: the function does not fall as {' and '.join(moves)}"
