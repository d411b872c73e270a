"""The whole numbers at which a term may be greatest, by branch and bound."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactbayes.numerics.adaptive_sum import own_budget
from exactbayes.numerics.cells import Cell, Term
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.progress import Work


class Branch(NamedTuple):
    """The function at sign * k, for k in a range, as a sum of multiples of terms."""

    sign: int
    wanted: Cell
    parts: Sequence[tuple[Real, Term]]

    def values(self, part: Cell) -> Sequence[Real]:
        if len(self.parts) == 1 and self.parts[0][0] == 1:
            return self.parts[0][1].values(part)
        scaled = ([c * value for value in term.values(part)] for c, term in self.parts)
        return [sum(column) for column in zip(*scaled, strict=True)]

    def peak(self, cell: Cell, leaf: int) -> Enclosure | None:
        part = cell.within(self.wanted) if cell.count == leaf else None
        peaks = [
            (c, term.peak(cell, self.wanted.last is None) or (part and term.screen(part)))
            for c, term in self.parts
        ]
        known = [abs(peak * c) for c, peak in peaks if peak is not None]
        return sum(known[1:], known[0]).upper() if len(known) == len(peaks) else None

    def trend(self, cell: Cell) -> int:
        trends = {term.trend(cell) * _sign(c) for c, term in self.parts}
        return trends.pop() if len(trends) == 1 else 0


def _sign(number: Real) -> int:
    enclosure = Enclosure.of(number, 16)
    return int(enclosure.is_positive) - int(enclosure.is_negative)


class _Contenders:
    """The places that no other is known to beat. Of equal exact values, the least place stays."""

    def __init__(self, prec: int) -> None:
        self.prec = prec
        self.floor = Enclosure.between(None, None, prec).lower()
        self._enclosed: dict[int, Enclosure] = {}
        self._exact: tuple[int | Fraction, int] | None = None

    def offer(self, place: int, value: Real) -> None:
        if isinstance(value, Enclosure):
            if not value.is_below(self.floor):
                self._enclosed[place] = value
                self.floor = self.floor.maximum(value.lower())
        elif self._exact is None or (value, -place) > self._exact:
            self._exact = value, -place
            self.floor = self.floor.maximum(Enclosure.of(value, self.prec).lower())

    def places(self) -> list[int]:
        found = {k for k, value in self._enclosed.items() if not value.is_below(self.floor)}
        if self._exact is not None and not self.floor.is_above(self._exact[0]):
            found.add(-self._exact[1])
        return sorted(found)


def contenders(branches: Sequence[Branch], prec: int) -> list[int]:
    """In order, all that this precision cannot rule out. The least maximiser is among them.

    A cell is dropped when its bound is below a value already seen. Where the function is
    monotone, only one end matters; otherwise the cell is halved.
    """
    with own_budget("Finding this mode") as work:
        return _searched(branches, _Contenders(prec), work)


def _searched(branches: Sequence[Branch], best: _Contenders, work: Work) -> list[int]:
    waiting: list[tuple[float, int, int, Cell, Enclosure | None]] = []

    def enqueue(number: int, cell: Cell) -> None:
        branch = branches[number]
        if cell.within(branch.wanted) is not None:
            work.spend(sum(6 * term.cell_cost for _, term in branch.parts))  # And a trend.
            peak = branch.peak(cell, leaf)
            size = math.inf if peak is None else peak.magnitude() if peak.is_positive else -math.inf
            heapq.heappush(waiting, (-size, cell.first, number, cell, peak))

    leaf = min(term.leaf for branch in branches for _, term in branch.parts)
    for number, branch in enumerate(branches):
        enqueue(number, branch.wanted.cover(leaf))
    while waiting:
        _, _, number, cell, peak = heapq.heappop(waiting)
        branch = branches[number]
        part = cell.within(branch.wanted)
        assert part is not None
        if peak is not None and peak.is_below(best.floor):
            continue
        if peak is not None and not peak.is_positive:  # Zero throughout.
            end = part.first if branch.sign > 0 or part.last is None else part.last
            best.offer(branch.sign * end, 0)
            continue
        if cell.count != leaf:
            trend = branch.trend(cell)
            if not trend or part.last is None:
                for half in cell.halves(leaf):
                    enqueue(number, half)
                continue
            end = part.last if trend > 0 else part.first
            part = Cell(end, end)
        work.spend((part.count or 0) * sum(term.cost for _, term in branch.parts))
        for k, value in enumerate(branch.values(part), part.first):
            best.offer(branch.sign * k, value)
    return best.places()
