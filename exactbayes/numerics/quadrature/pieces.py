"""The real line as a tree of pieces, each remembering what it has learnt about one function.

A piece changes only by the assignment of one finished attribute, so a tree stays consistent when
work on it is interrupted, or goes on in two threads.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactbayes.errors import LimitError
from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.patch import Patch
from exactbayes.numerics.quadrature.scaled import Scaled, plain
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

Place = Exact | float
"""A rational, or an infinite float."""

OFF_CENTRE = Fraction(157, 256)
"""A share of the way along an interval at which no symmetry makes a function vanish."""
FIRST_START = 2
"""Bounds near an end are for X >= 2**start, where start is at least this."""
SURVEY_BITS = 40
_SMOOTH_BITS = 12
_USUAL_LOSS = 14
_MOST_GUARD_BITS = 4000
_SPLITS_BETWEEN_PROBES = 4
_NEAREST_BITS = 1200
_SINGLE_OCTAVES = 32
_MOST_OCTAVES = 100_000


class End(NamedTuple):
    """A point approached from above (side 1) or from below (-1). It may be infinite.

    Nearness is a large X: |x| at infinity, and otherwise 1 / |x - point|.
    """

    point: Place
    side: int

    def place(self, start: int) -> Exact:
        """Where X = 2**start."""
        if isinstance(self.point, float):
            return -self.side << start
        return self.point + Fraction(self.side, 1 << start)

    def large(self, x: Exact) -> Exact:
        if isinstance(self.point, float):
            return -self.side * x
        return self.side / Fraction(x - self.point)


Function = Callable[[Patch], Scaled]
"""Raises TooWide where it has no finite bound."""


class View(NamedTuple):
    """A function between an end and some X."""

    values: Enclosure
    limit: Enclosure
    trend: int | None
    """1 if it stays above its limit at the end, -1 below, 0 at it; None if that is not known."""


Outlook = Callable[[End, int, int], View | None]
"""(end, start, prec): for X >= 2**start, with unbounded values where that is too near to tell."""


class Fit(NamedTuple):
    """A function on a piece. With no model, it has no finite bound there."""

    model: TaylorModel | None
    bits: int
    is_smooth: bool
    """Whether more bits, rather than a narrower piece, are the way to a better model."""
    kinks: Sequence[Fraction] = ()
    is_estimate: bool = False

    @property
    def accuracy(self) -> int:
        if self.model is None:
            return 0
        return self.model.bits - self.model.error.bit_length()

    @property
    def loss(self) -> int:
        return self.bits - self.accuracy


def fit(function: Function, lower: Exact, upper: Exact, bits: int, work: Work) -> Fit:
    patch = Patch(lower, upper, bits, work)
    patch.spend(4)
    try:
        found = Fit(plain(patch, function(patch)), bits, False, patch.kinks, patch.is_estimate)
    except TooWide:
        return Fit(None, bits, False, patch.kinks)
    is_smooth = found.accuracy >= _SMOOTH_BITS and not (patch.is_slow or patch.open_branches)
    return found._replace(is_smooth=is_smooth)


def simplest_between(lower: Exact, upper: Exact) -> Exact:
    """A binary fraction with few bits, strictly inside."""
    if lower < 0 < upper:
        return 0
    unit = Fraction(2) ** (binary_size(upper - lower) + 1)
    while (found := (lower // unit + 1) * unit) >= upper:
        unit /= 2
    return found


def binary_size(number: Exact) -> int:
    """log2 |number|, to within 1."""
    return number.numerator.bit_length() - number.denominator.bit_length()


class Piece:
    """A bounded interval. With `octaves` (end, m, n), it runs from X = 2**m to X = 2**n."""

    def __init__(
        self,
        lower: Exact,
        upper: Exact,
        guard: int = 0,
        octaves: tuple[End, int, int] | None = None,
        unprobed: int = _SPLITS_BETWEEN_PROBES,
    ) -> None:
        self.lower, self.upper = lower, upper
        self.fit: Fit | None = None
        self.children: Sequence[Piece | Remote] = ()
        self.guard = guard
        """The bits that the function is thought to lose here."""
        self._octaves, self._unprobed = octaves, unprobed

    @property
    def depth(self) -> int:
        """How many bits narrower it is than its distance from zero, which counts up to a limit."""
        size = binary_size(max(-self.lower, self.upper))
        return max(size, -_NEAREST_BITS) - binary_size(self.upper - self.lower)

    @staticmethod
    def of_octaves(end: End, first: int, last: int, guard: int = 0) -> Piece:
        lower, upper = sorted((end.place(first), end.place(last)))
        return Piece(lower, upper, guard, (end, first, last) if last > first + 1 else None)

    def surveyed(self, function: Function, work: Work) -> Fit:
        if self.fit is None:
            self.guard = max(self.guard, self.depth - _USUAL_LOSS)  # To tell its ends apart.
            self.fit = fit(function, self.lower, self.upper, SURVEY_BITS + self.guard, work)
        return self.fit

    def improve(self, function: Function, accuracy: int, work: Work) -> bool:
        """Towards that many good bits, by precision or by splitting. False if neither helps."""
        old = self.surveyed(function, work)
        if not old.is_smooth:
            if self._unprobed >= _SPLITS_BETWEEN_PROBES and self._needs_guard(function, work):
                self.fit = None
            else:
                self.split(old.kinks)
        elif old.accuracy >= accuracy:
            self.split(())
        else:
            bits = accuracy + old.loss + 6
            new = fit(function, self.lower, self.upper, bits + -bits % 8, work)
            if new.model is not None and new.accuracy >= accuracy:
                self.fit = new._replace(is_smooth=True)
                return True
            at_point = self._probe(function, new.bits, work).accuracy
            if at_point > new.accuracy + 16 or (
                self._probe(function, new.bits + 32, work).accuracy > at_point + 8
            ):
                self.split(())
            elif new.accuracy > old.accuracy + 8:
                self.fit = new._replace(is_smooth=True)
            else:
                return False  # A constant in the function is not known any better.
        return True

    def _probe(self, function: Function, bits: int, work: Work) -> Fit:
        """At a single point, where only rounding can cost accuracy."""
        point = self.lower + (self.upper - self.lower) * OFF_CENTRE
        return fit(function, point, point, bits, work)

    def _needs_guard(self, function: Function, work: Work) -> bool:
        self._unprobed, bits = 0, SURVEY_BITS + self.guard
        while not (probe := self._probe(function, bits, work)).is_smooth:
            bits *= 2
            if bits > min(_MOST_GUARD_BITS, 8 * (SURVEY_BITS + self.guard) + self._length()):
                return False
        guard = probe.loss if probe.loss > self.guard + _USUAL_LOSS else bits - SURVEY_BITS
        if guard <= self.guard:
            return False
        self.guard = guard
        return True

    def _length(self) -> int:
        """How many bits a point here can lose to cancellation by its size or its length alone."""
        return 4 * max(part.bit_length() for part in self.upper.as_integer_ratio())

    def zoom(self, lower: Exact, upper: Exact) -> None:
        """Splits off a piece not much wider than a very short range inside this one."""
        width = upper - lower
        near = simplest_between(lower - width, lower), simplest_between(upper, upper + width)
        self.cut_at([cut for cut in near if self.lower < cut < self.upper])

    def cut_at(self, cuts: Sequence[Exact]) -> None:
        ends = self.lower, *cuts, self.upper
        self.children = [Piece(a, b, self.guard) for a, b in pairwise(ends)]

    def split(self, kinks: Sequence[Fraction]) -> None:
        lower, upper, guard = self.lower, self.upper, self.guard
        if self._octaves:
            end, first, last = self._octaves
            cuts = pairwise((first, (first + last) // 2, last))
            self.children = [Piece.of_octaves(end, a, b, guard) for a, b in cuts]
            return
        quarter = Fraction(upper - lower, 4)
        middle = simplest_between(lower + quarter, upper - quarter)
        if kinks:
            middle = min(kinks, key=lambda kink: abs(kink - middle))
        halves = (lower, middle), (middle, upper)
        self.children = [Piece(a, b, guard, None, self._unprobed + 1) for a, b in halves]


class Remote:
    """Everything between an end and where X = 2**start. `before` is the piece next to it."""

    def __init__(self, end: End, start: int, before: Piece | None = None) -> None:
        self.end, self.start, self._before = end, start, before
        self.lower, self.upper = sorted((end.point, end.place(start)))
        self.children: Sequence[Piece | Remote] = ()

    def split(self, is_far: bool = False) -> None:
        """Gives up an octave; more once the end is seen to be far, as its bounds have not begun."""
        if self.start > _MOST_OCTAVES:
            raise LimitError(f"A search along the line is limited to {_MOST_OCTAVES:,} octaves.")
        start = self.start + (self.start // 2 if is_far or self.start > _SINGLE_OCTAVES else 1)
        before = self._before and self._before.fit
        guard = max(0, before.loss - _USUAL_LOSS) if before and before.is_smooth else 0
        piece = Piece.of_octaves(self.end, self.start, start, guard)
        self.children = [piece, Remote(self.end, start, piece)]


def line(singular: Sequence[Exact]) -> list[Piece | Remote]:
    """The roots of a tree, for a function that is singular at these points, in rising order."""
    roots: list[Piece | Remote] = []
    far = max([FIRST_START, *(binary_size(point) + 2 for point in singular)])
    for lower, upper in pairwise((-math.inf, *singular, math.inf)):
        near = FIRST_START
        if not isinstance(lower, float) and not isinstance(upper, float):
            near = max(near, 3 - binary_size(upper - lower))
        left, right = (
            Remote(End(point, side), far if isinstance(point, float) else near)
            for point, side in ((lower, 1), (upper, -1))
        )
        roots += [left, Piece(left.end.place(left.start), right.end.place(right.start)), right]
    return roots


def leaves(roots: Sequence[Piece | Remote], lower: Place, upper: Place) -> Iterator[Piece | Remote]:
    """Those that overlap the range, in no particular order."""
    pending = list(roots)
    while pending:
        piece = pending.pop()
        if piece.lower < upper and lower < piece.upper:
            if piece.children:
                pending += piece.children
            else:
                yield piece


def divide(roots: Sequence[Piece | Remote], cuts: Sequence[Exact]) -> None:
    """Cuts the pieces that are still untried at these places, which are in rising order."""
    for piece in roots:
        inside = cuts[bisect_right(cuts, piece.lower) : bisect_left(cuts, piece.upper)]
        if inside and not piece.children:
            if isinstance(piece, Remote):
                piece.split()
            elif piece.fit is None:
                piece.cut_at(inside)
        divide(piece.children, inside)


def heaviest(
    roots: Sequence[Piece | Remote], lower: Place, upper: Place
) -> tuple[Piece, TaylorModel] | None:
    """Of the smooth pieces that overlap the range, about the one with the most mass."""
    fits = ((p, p.fit) for p in leaves(roots, lower, upper) if isinstance(p, Piece))
    smooth = [(p, f.model) for p, f in fits if f and f.is_smooth and f.model]
    return max(
        ((piece, model) for piece, model in smooth if not model.is_zero),
        key=lambda found: found[1].magnitude() + binary_size(found[0].upper - found[0].lower),
        default=None,
    )


def spanning(lower: Place, upper: Place, prec: int) -> Enclosure:
    first, last = (None if isinstance(end, float) else end for end in (lower, upper))
    return Enclosure.between(first, last, prec)


def magnitude(x: Enclosure) -> float:
    """An m with |x| < 2**m; infinite for an unbounded x, and minus infinity for zero."""
    if not x.is_finite:
        return math.inf
    return -math.inf if x.is_point and x.overlaps(0) else x.magnitude()
