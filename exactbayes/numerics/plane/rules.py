"""Two quadrature rules, each with an estimate of its error that is meant to be too large."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from exactbayes.errors import LimitError
from exactbayes.numerics.plane.arithmetic import Arithmetic, Number

_MOST_PANELS = 600
_LOW_ORDER = 8


class Unsettled(LimitError):
    """No longer arithmetic would help, so it is no Obstacle."""


class Estimate(NamedTuple):
    value: Number
    size: Number
    """The same sum with every term taken as positive."""
    error: Number

    def times(self, factor: Number) -> Estimate:
        return Estimate(self.value * factor, self.size * abs(factor), self.error * abs(factor))


Function = Callable[[Number], Estimate]
Target = Callable[[Number], Number]
"""The error that will do, given the size."""


def added(parts: Iterable[Estimate], arithmetic: Arithmetic) -> Estimate:
    columns = list(zip(*parts, strict=True)) or [(), (), ()]
    value, size, error = map(arithmetic.total, columns)
    return Estimate(value, size, error + size * arithmetic.epsilon)


def trapezoid(
    function: Function, lower: Number, upper: Number, target: Target, arithmetic: Arithmetic
) -> Estimate | None:
    """For a smooth function that has died away at both ends, which are multiples of 1/2.

    Halving the step about squares the error. The estimate is the last change, which is the error
    of the coarser sum. None if the changes do not fall as they would for a smooth function.
    """
    count, step = int(2 * (upper - lower)), arithmetic.of(0.5)
    terms = [function(lower + k * step) for k in range(count + 1)]
    coarse, change = added(terms, arithmetic).times(step), None
    for level in range(7):
        step /= 2
        terms += [function(lower + k * step) for k in range(1, 2 * count, 2)]
        fine, count = added(terms, arithmetic).times(step), 2 * count
        before, change = change, abs(fine.value - coarse.value)
        enough = max(target(fine.size), 2 * fine.error)
        # Two sums may agree by chance; then the change before is too large for its square.
        is_plausible = fine.size < enough if before is None else before**3 <= enough * fine.size**2
        if change <= enough and is_plausible:
            return fine._replace(error=fine.error + change)
        if level >= 3 and before is not None and 12 * change > before:
            break
        coarse = fine
    return None


class _Rule(NamedTuple):
    nodes: list[Number]
    weights: list[Number]
    coefficients: list[list[Number]]
    """What gives two Legendre coefficients of middle degree, and the two of highest."""
    ends: list[list[Number]]
    """What gives the values at -1 and 1 of the polynomial through the nodes."""


@lru_cache(maxsize=32)
def _gauss_legendre(order: int, arithmetic: Arithmetic) -> _Rule:
    nodes, weights, rows = [], [], []
    for k in range(order):
        x = arithmetic.of(-math.cos(math.pi * (k + 0.75) / (order + 0.5)))
        for _ in range(arithmetic.bits.bit_length() + 1):
            values = [1, x]
            for n in range(1, order):
                values.append(((2 * n + 1) * x * values[n] - n * values[n - 1]) / (n + 1))
            slope = order * (values[order - 1] - x * values[order]) / (1 - x * x)
            x -= values[order] / slope
        nodes.append(x)
        weights.append(2 / ((1 - x * x) * slope * slope))
        rows.append([(2 * n + 1) * weights[k] * values[n] / 2 for n in range(order)])
    degrees = (order // 2 - 1, order // 2, order - 2, order - 1)
    ends = [[sum(c * side**n for n, c in enumerate(row)) for row in rows] for side in (-1, 1)]
    return _Rule(nodes, weights, [[row[n] for row in rows] for n in degrees], ends)


class _Panel(NamedTuple):
    priority: Number
    lower: Number
    upper: Number
    order: int
    estimate: Estimate


def gauss_panels(
    function: Function,
    edges: Sequence[Number],
    breaks: Sequence[Number],
    target: Target,
    order: int,
    arithmetic: Arithmetic,
) -> Estimate:
    """Between the first edge and the last, halving the worst panel. It may jump at the breaks.

    A panel's error is of the size of its Legendre coefficient of degree 2 * order. The estimate
    follows their decay only to degree 1.25 * order. A kink between the last node and the edge
    would go unseen, so the function is also compared there with the panel's polynomial.
    """

    def panel(lower: Number, upper: Number, order: int) -> _Panel:
        rule, half = _gauss_legendre(order, arithmetic), (upper - lower) / 2
        columns = list(zip(*(function(lower + half * (1 + x)) for x in rule.nodes), strict=True))
        value, size, inherited = (arithmetic.total(map(mul, rule.weights, c)) for c in columns)
        found = [abs(sum(map(mul, row, columns[0]))) for row in rule.coefficients]
        middle, error = found[0] + found[1], 2 * (found[2] + found[3])
        if 0 < error < middle:
            error *= max(arithmetic.sqrt(error / middle), arithmetic.of(0.002))
        for edge, row in zip((lower, upper), rule.ends, strict=True):
            if edge not in breaks:
                mismatch = abs(function(edge).value - sum(map(mul, row, columns[0])))
                error += mismatch * (1 + rule.nodes[0])
        inherited += size * arithmetic.epsilon * 4
        reducible = error * half if error > inherited else 0
        estimate = Estimate(value, size, inherited + error).times(half)
        return _Panel(-reducible, lower, upper, order, estimate)

    points = sorted({*edges, *breaks})
    is_crowded = len(breaks) > 4
    panels = [panel(*ends, _LOW_ORDER if is_crowded else order) for ends in pairwise(points)]
    heapq.heapify(panels)
    for _ in range(_MOST_PANELS + 2 * len(panels)):
        size = sum(part.estimate.size for part in panels)
        if -sum(part.priority for part in panels) <= target(size):
            return added((part.estimate for part in panels), arithmetic)
        worst = heapq.heappop(panels)
        middle = (worst.lower + worst.upper) / 2
        if worst.upper - middle < 512 * arithmetic.epsilon * abs(middle):
            break
        cuts = [worst.lower, *[middle] * (worst.order == order), worst.upper]
        for ends in pairwise(cuts):
            heapq.heappush(panels, panel(*ends, order))
    raise Unsettled(
        "This estimated integral does not settle: its integrand is too rough or too "
        "singular inside the range."
    )
