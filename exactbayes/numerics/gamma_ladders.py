"""The logarithm of a product of many Gamma functions, as a Taylor model over a cell.

A product over data brings hundreds of them, a whole number apart. Those are one Gamma function
times a ladder of linear factors, whose logarithms are far cheaper to expand.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import mul

from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.gamma_product import GammaPower
from exactbayes.numerics.stirling import far_log_gamma_model, log_gamma_model
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

_FEWEST_MEMBERS = 4
_BITS_STEP = 16
_RUNGS_PER_GAMMA = 60  # As many logarithms of lines cost what one log Gamma does.


class _Ladder:
    """Gamma(x + d) = Gamma(x) x (x + 1) ... (x + d - 1), where x is the lowest argument."""

    def __init__(self, slope: int, members: Sequence[tuple[Exact, int]]) -> None:
        self.slope, self.lowest = slope, members[0][0]
        self.members = [GammaPower(slope, offset, power) for offset, power in members]
        self.power = above = sum(power for _, power in members)
        self.weights: list[int] = []
        for (offset, power), (following, _) in pairwise(members):
            above -= power
            self.weights += [above] * int(following - offset)

    def log_model(self, cell: Cell, bits: int) -> TaylorModel:
        anchor = _log_model(GammaPower(self.slope, self.lowest, self.power), cell, bits)
        top, unit = self.lowest.numerator, self.lowest.denominator
        rungs = range(top, top + len(self.weights) * unit, unit)
        if cell.count is None:
            reaches = [(rung << bits) // (self.slope * cell.first * unit) for rung in rungs]
            level = Enclosure.of(self.slope, bits).log() * sum(self.weights)
        else:
            radius = cell.count // 2
            centre, reach = cell.first + radius, self.slope * radius * unit << bits
            reaches = [reach // (self.slope * centre * unit + rung) for rung in rungs]
            level = -self.members[0]._replace(power=self.power).log(centre, bits)
            level = sum((member.log(centre, bits) for member in self.members), level)
        return anchor + _log_lines(self.weights, reaches, bits) + level


def _log_lines(weights: list[int], reaches: list[int], bits: int) -> TaylorModel:
    """The sum of w log(1 + g u), where each g is a reach over 2**bits, rounded down.

    For |g| <= 1/2 each power of g is off by under 4 units, and those left out add up to under 16.
    """
    if max(map(abs, reaches)) >= 1 << bits - 1:
        raise TooWide
    coefficients, powers = [0], reaches
    while max(map(abs, powers)) > 4:
        coefficients.append(sum(map(mul, weights, powers)) // len(coefficients))
        powers = [-power * reach >> bits for power, reach in zip(powers, reaches, strict=True)]
    error = (1 + sum(map(abs, weights))) * (4 * len(coefficients) + 16)
    return TaylorModel(coefficients, error, -bits, bits)


@lru_cache(maxsize=2048)
def _log_model(gamma: GammaPower, cell: Cell, bits: int) -> TaylorModel:
    slope, offset, power = gamma
    if cell.count is None:
        return far_log_gamma_model(slope, offset, cell.first, bits) * power
    k = TaylorModel([cell.first + cell.count // 2, cell.count // 2], 0, 0, bits)
    return log_gamma_model(k * slope + offset) * power


class LogGammas:
    def __init__(self, gammas: Sequence[GammaPower]) -> None:
        self._singles: list[GammaPower] = []
        self._ladders: list[_Ladder] = []
        groups: defaultdict[tuple[int, Exact], list[tuple[Exact, int]]] = defaultdict(list)
        for gamma in gammas:
            slope, offset, power = gamma
            if (
                isinstance(slope, int)
                and isinstance(power, int)
                and not isinstance(offset, Enclosure)
            ):
                groups[slope, offset % 1].append((offset, power))
            else:
                self._singles.append(gamma)
        for (slope, _), members in groups.items():
            for run in _runs(sorted(members)):
                if len(run) >= _FEWEST_MEMBERS and run[0][0] < run[-1][0]:
                    self._ladders.append(_Ladder(slope, run))
                else:
                    self._singles += [GammaPower(slope, *member) for member in run]
        rungs = sum(len(ladder.weights) + 4 * len(ladder.members) for ladder in self._ladders)
        self.cost = len(self._singles) + len(self._ladders) + rungs // _RUNGS_PER_GAMMA
        """Of one model, in models of a single log Gamma."""

    def model(self, cell: Cell, bits: int) -> TaylorModel:
        """To at least so many bits. On a tail, see `far_log_gamma_model` for what it leaves out."""
        return _remembered_model(self, cell, bits + -bits % _BITS_STEP)

    def new_model(self, cell: Cell, bits: int) -> TaylorModel:
        parts = [_log_model(gamma, cell, bits) for gamma in self._singles]
        parts += [ladder.log_model(cell, bits) for ladder in self._ladders]
        return sum(parts[1:], parts[0])


log_gammas = lru_cache(maxsize=256)(LogGammas)
_remembered_model = lru_cache(maxsize=2048)(LogGammas.new_model)


def _runs(members: list[tuple[Exact, int]]) -> list[list[tuple[Exact, int]]]:
    """Cut wherever a gap would cost more than a new Gamma function."""
    runs = [[members[0]]]
    for member in members[1:]:
        if member[0] - runs[-1][-1][0] > _RUNGS_PER_GAMMA:
            runs.append([])
        runs[-1].append(member)
    return runs
