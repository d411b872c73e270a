"""The whole numbers k >= 0, halved again and again, and what a term can tell about each piece.

Every question about a term meets the same cells, so what is learnt about one serves the next.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.progress import Work

MOST_WORK = 1_000_000
"""For one question, in units of one cheap term at a low precision."""


class Cell(NamedTuple):
    """first <= k <= last, where None is infinity."""

    first: int
    last: int | None

    @property
    def count(self) -> int | None:  # type: ignore[override]
        return None if self.last is None else self.last - self.first + 1

    def halves(self, leaf: int) -> tuple[Cell, Cell]:
        """A tail gives up its first octave."""
        middle = self.first + (max(self.first, leaf) if self.count is None else self.count // 2)
        return Cell(self.first, middle - 1), Cell(middle, self.last)

    def within(self, other: Cell) -> Cell | None:
        ends = [last for last in (self.last, other.last) if last is not None]
        first, last = max(self.first, other.first), min(ends, default=None)
        return Cell(first, last) if last is None or first <= last else None

    def cover(self, leaf: int) -> Cell:
        """The smallest cell of the halving that holds this range."""
        if (
            self.last is None
            or self.first.bit_length() < self.last.bit_length() >= leaf.bit_length()
        ):
            return Cell(0 if self.first < leaf else 1 << self.first.bit_length() - 1, None)
        size = max(leaf, 1 << (self.first ^ self.last).bit_length())
        first = self.first - self.first % size
        return Cell(first, first + size - 1)


class Expansion(Protocol):
    def total(self, first: int, last: int | None) -> Enclosure: ...


class Term(Protocol):
    """A function of k >= 0, at one precision."""

    prec: int
    leaf: int
    """A power of two. Cells of this size are evaluated term by term."""
    longest_walk: int
    """Over a cell no longer than this, `leaf_total` is quicker than an expansion."""
    cost: int
    """The work of one term."""
    walking_cost: float
    """The same within a total, which need not make an enclosure of each."""
    cell_cost: int
    """The work of bounding it over one cell."""

    def values(self, part: Cell, /) -> Sequence[Real]:
        """At each k of a range within one leaf."""

    def leaf_total(self, part: Cell, /) -> Real:
        """Over a range within one leaf, or within one cell up to the longest walk."""

    def peak(self, cell: Cell, is_endless: bool, /) -> Enclosure | None:
        """A point at or above |term| throughout the cell; None if none is known.

        Where the question `is_endless`, a bound on a tail is worth more effort.
        """

    def screen(self, part: Cell, /) -> Enclosure | None:
        """A peak for a finite range, where that is much cheaper than its values."""

    def mass(self, cell: Cell, is_endless: bool, /) -> Enclosure | None:
        """A point at or above the sum of |term| over the cell; None if none is known."""

    def expansion(self, cell: Cell, /) -> Expansion | None:
        """A way to sum over any part of the cell at once, if the term is smooth enough there."""

    def trend(self, cell: Cell, /) -> int:
        """1 if the term is proved to rise throughout the cell, -1 to fall; otherwise 0."""


def budget(task: str) -> Work:
    """It counts the work of one question, whether or not that was remembered from another."""
    return Work(task, MOST_WORK, "Fewer digits, or a shorter range, would help.")
