"""The summaries of one variable's draws, each tested against its exact value."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from exactbayes.algebra.node import NOT_FINITE
from exactbayes.checks.densities import is_a_count
from exactbayes.checks.draws.monte_carlo import Chains, mean, memory, ranks, two_sided_p
from exactbayes.checks.draws.reading import Rounding
from exactbayes.errors import ExactBayesError
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.values.value import Value

_LEVELS = [Fraction(percent, 100) for percent in (5, 25, 50, 75, 95)]
_FEWEST_IN_A_TAIL = 10
_FARTHEST = 1e70
_COARSEST = 0.1
"""The most that rounding may move a draw, as a share of the interquartile range."""


@dataclass(frozen=True)
class Statistic:
    """One summary of the draws beside its exact value.

    A quantile is tested as the share of the draws up to it, which needs no estimate of a density.
    """

    variable: str
    name: str
    exact: float
    estimate: float
    error: float
    """The Monte Carlo standard error of the estimate."""
    p_value: float


class Sample:
    """A difference that the rounding of the draws could explain does not count against them."""

    def __init__(self, name: str, law: Distribution, chains: Chains) -> None:
        self.name, self._law, self._rounding = name, law, Rounding.of(chains)
        self._is_a_count = is_a_count(law)
        self._chains = self._on_listed_values(chains) if isinstance(law, Choice) else chains
        self._sorted = sorted(draw for chain in self._chains for draw in chain)
        self._bulk = memory(ranks(self._chains))
        self.worth = len(self._sorted) / self._bulk.time
        """How many independent draws they are worth."""

    @cached_property
    def _listed(self) -> list[float]:
        assert isinstance(self._law, Choice)
        return sorted(map(float, self._law.values))

    def _on_listed_values(self, chains: Chains) -> Chains:
        def meant(draw: float) -> float:
            k = bisect_left(self._listed, draw)
            nearest = min(self._listed[max(0, k - 1) : k + 1], key=lambda value: abs(value - draw))
            return nearest if abs(nearest - draw) <= self._rounding.at(nearest) else draw

        return [[*map(meant, chain)] for chain in chains]

    def _slack(self, x: float) -> float:
        if isinstance(self._law, Choice) or self._is_a_count:
            return 0.0
        return self._rounding.at(x)

    def stray(self) -> float | None:
        """A draw that no rounding of a possible value could give."""
        if isinstance(self._law, Choice):
            return min(set(self._sorted).difference(self._listed), default=None)
        least, greatest = self._sorted[0], self._sorted[-1]
        if least + self._slack(least) < float(self._law.support.lower):
            return least
        if greatest - self._slack(greatest) > float(self._law.support.upper):
            return greatest
        fractional = (draw for draw in self._sorted if not draw.is_integer())
        return next(fractional, None) if self._is_a_count else None

    @property
    def is_coarse(self) -> bool:
        """Whether rounding could hide a wrong distribution."""
        _, low, middle, high, _ = map(float, self._quantiles)
        return not self._law.is_discrete and self._slack(middle) > _COARSEST * (high - low)

    def far_out(self) -> tuple[float, float]:
        """The median draw, and a p-value for it that holds however slowly the chains mix.

        Each draw lies in a tail of probability q with just that probability, so by Markov's
        inequality half of them do with probability at most 2q. There are two tails.
        """
        median = self._sorted[len(self._sorted) // 2]
        slack = self._slack(median) or self._rounding.at(median)
        tails = self._law.cdf(median + slack), self._law.sf(median - slack)
        return median, 4 * min(float(tail.digits(3)) for tail in tails)

    def statistics(self) -> Iterator[Statistic]:
        yield from self._moments()
        yield from self._shares()

    def _moments(self) -> Iterator[Statistic]:
        """A moment is tested only if its estimate has a finite variance."""
        law = self._law
        sd = _finite(law.std)
        centre = _finite(law.mean) if sd else None
        if not sd or centre is None:
            return
        # Neither a mean nor a root mean square moves by more than the draws do.
        slack = self._slack(max(-self._sorted[0], self._sorted[-1])) / sd
        scores = [
            [min(max((x - centre) / sd, -_FARTHEST), _FARTHEST) for x in c] for c in self._chains
        ]
        found = mean(scores)
        error, p = self._tested(scores, 1, abs(found) - slack)
        yield Statistic(self.name, "mean", centre, mean(self._chains), error * sd, p)
        kurtosis = _finite(lambda: _kurtosis(law))
        if kurtosis is not None and kurtosis > 1 + 1e-9:
            squares = [[score * score for score in chain] for chain in scores]
            found = mean(squares) ** 0.5
            nearest = min(max(1, found - slack), found + slack)
            error, p = self._tested(squares, kurtosis - 1, abs(nearest * nearest - 1))
            yield Statistic(self.name, "sd", sd, found * sd, error * sd / 2, p)

    @cached_property
    def _quantiles(self) -> list[Value]:
        return [self._law.quantile(level) for level in _LEVELS]

    def _shares(self) -> Iterator[Statistic]:
        law, size = self._law, len(self._sorted)
        cuts = {float(q): (level, q) for level, q in zip(_LEVELS, self._quantiles, strict=True)}
        for cut, (level, quantile) in cuts.items():
            share = float(law.cdf(quantile).digits(10)) if law.is_discrete else float(level)
            if min(share, 1 - share) * self.worth < _FEWEST_IN_A_TAIL:
                continue
            slack = self._slack(cut)
            most = bisect_right(self._sorted, cut + slack) / size
            least = most if law.is_discrete else bisect_left(self._sorted, cut - slack) / size
            below = [[float(draw <= cut) for draw in chain] for chain in self._chains]
            error, p = self._tested(below, share * (1 - share), max(least - share, share - most))
            label = f"share up to the {level * 100}% quantile, {cut:.4g}"
            yield Statistic(self.name, label, share, mean(below), error, p)

    def _tested(self, series: Chains, variance: float, gap: float) -> tuple[float, float]:
        """The error of the series' mean, and the p-value of so large a gap. Both are cautious."""
        own, bulk = memory(series), self._bulk
        error = (max(variance, own.variance) * max(own.time, bulk.time) / len(self._sorted)) ** 0.5
        return error, two_sided_p(max(0, gap) / error, min(own.freedom, bulk.freedom))


def _finite(moment: Callable[[], Value]) -> float | None:
    """None where it does not exist, or is out of reach or of the range of doubles."""
    try:
        value = moment()
        number = math.inf if value.formula in NOT_FINITE else float(value.digits(17))
    except ExactBayesError:
        return None
    return number if math.isfinite(number) else None


def _kurtosis(law: Distribution) -> Value:
    fourth = law.moment(4)
    if fourth.formula in NOT_FINITE:
        return fourth
    m = law.mean()
    return (fourth - 4 * m * law.moment(3) + 6 * m**2 * law.moment(2) - 3 * m**4) / law.var() ** 2
