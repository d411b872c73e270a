"""The error of an average over Markov chains. These are estimates, in floating point."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from fractions import Fraction
from operator import mul
from typing import NamedTuple

from exactbayes.numerics.incomplete_beta import incomplete_beta

Chains = list[list[float]]

_MOST_BATCHES = 1000
_MOST_RANKS = 2000


class Memory(NamedTuple):
    variance: float
    """Of one draw."""
    time: float
    """How many draws are worth one independent draw; at least 1."""
    freedom: int
    """The degrees of freedom behind that figure."""


def mean(chains: Chains) -> float:
    size = sum(map(len, chains))
    return math.fsum(draw / size for chain in chains for draw in chain)


def ranks(chains: Chains) -> Chains:
    """Roughly: they have every moment, whatever the draws have."""
    pooled = sorted(draw for chain in chains for draw in chain)
    marks = pooled[:: max(1, len(pooled) // _MOST_RANKS)]
    return [[bisect_left(marks, x) + bisect_right(marks, x) for x in chain] for chain in chains]


def memory(chains: Chains) -> Memory:
    """Geyer's initial monotone sequence, on the means of short batches.

    All chains are centred on their common mean, so that chains which disagree count as slow.
    """
    size, centre = sum(map(len, chains)), mean(chains)
    scale = max(abs(draw - centre) for chain in chains for draw in chain)
    if all(draw == chains[0][0] for chain in chains for draw in chain):
        return Memory(0.0, 1.0, size)
    centred = [[(draw - centre) / scale for draw in chain] for chain in chains]
    variance = sum(sum(map(mul, chain, chain)) for chain in centred) / size
    width = max(1, min(size // _MOST_BATCHES, max(map(len, chains)) // 50))
    batches = [
        [sum(chain[k : k + width]) / width for k in range(0, len(chain) - width + 1, width)]
        for chain in centred
    ]
    count = sum(map(len, batches))

    def covariance(lag: int) -> float:
        return sum(sum(map(mul, chain, chain[lag:])) for chain in batches) / count

    total, pair, lag = -covariance(0), math.inf, 0
    while (pair := min(pair, covariance(lag) + covariance(lag + 1))) > 0:
        total, lag = total + 2 * pair, lag + 2
    time = max(1.0, total * width / variance)
    return Memory(variance * scale * scale, time, max(1, count // max(1, 2 * lag - 1)))


def two_sided_p(t: float, freedom: int) -> float:
    """P(|T| > |t|) for Student's T."""
    if not math.isfinite(t):
        return 1.0
    square = Fraction(round(min(abs(t), 1e6) * 1000), 1000) ** 2
    x = freedom / (freedom + square)
    return float(incomplete_beta(Fraction(freedom, 2), Fraction(1, 2), x, 1 - x, 24))
