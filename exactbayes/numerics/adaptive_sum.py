"""The sum of a term over a range of any length, with every error bounded.

Cells are taken up in order of the mass they may hold. One is summed at once where the term is
smooth across it, term by term where it is a leaf, and otherwise halved. The work stops when all
that is left is bounded below the last bit wanted, and that bound joins the error.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from exactbayes.numerics.accumulation import total
from exactbayes.numerics.cells import MOST_WORK, Cell, Term, budget
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.progress import Work

_FAR_BITS = 32  # Models over a cell this far out cost twice as much.
_SPARE_BITS = 4
_WORK_BEFORE_A_FORECAST = MOST_WORK // 50
_INHERITED_LOSS_BITS = 10
_enclosing: ContextVar[Work | None] = ContextVar("enclosing", default=None)


@contextmanager
def own_budget(task: str) -> Iterator[Work]:
    """The sums inside it count against one new limit, so that sums of sums end in time too."""
    with budget(task) as work:
        token = _enclosing.set(work)
        try:
            yield work
        finally:
            _enclosing.reset(token)


def is_inside_a_sum() -> bool:
    return _enclosing.get() is not None


def adaptive_sum(term: Term, wanted: Cell) -> Real:
    if (work := _enclosing.get()) is not None:
        return _refined(term, wanted, work)
    with own_budget("This sum") as work:
        return _refined(term, wanted, work)


def _refined(term: Term, wanted: Cell, work: Work) -> Real:
    waiting: list[tuple[float, int, Cell, Cell]] = []
    parts: list[Real] = []
    largest: float = -math.inf  # The binary magnitude of the largest part so far.
    walked = 0.0

    def enqueue(cell: Cell) -> None:
        part = cell.within(wanted)
        if part is None:
            return
        work.spend(term.cell_cost * (1 + cell.first.bit_length() / _FAR_BITS))
        if part == wanted and cell.count == term.leaf:  # It has nothing to be negligible beside.
            waiting.append((-math.inf, cell.first, cell, part))
            return
        mass = term.mass(cell, wanted.last is None)
        if mass is None and part.count is not None and (peak := term.screen(part)) is not None:
            work.spend(min(part.count, term.leaf))
            mass = peak * part.count
        if mass is None or mass.is_positive:
            size = math.inf if mass is None else mass.magnitude()
            heapq.heappush(waiting, (-size, cell.first, cell, part))

    enqueue(wanted.cover(term.leaf))
    while waiting:
        negligible = largest - term.prec - _SPARE_BITS
        if -waiting[0][0] + len(waiting).bit_length() <= negligible:
            parts.append(Enclosure.scaled(-len(waiting), len(waiting), -int(waiting[0][0]), 16))
            break
        if walked > _WORK_BEFORE_A_FORECAST and (heaviest := -waiting[0][0]) < math.inf:
            walked, least = -math.inf, max(largest, heaviest) - term.prec - _SPARE_BITS
            if _is_out_of_reach(term, wanted, least, work):
                work.spend(math.inf)
        _, _, cell, part = heapq.heappop(waiting)
        if cell.count is not None and cell.count <= term.longest_walk:
            work.spend(amount := (part.count or 0) * term.walking_cost)
            walked += amount
            found: Real | None = term.leaf_total(part)
        else:
            found = _at_once(term, cell, part, negligible, work)
        if found is None:
            for half in cell.halves(term.leaf):
                enqueue(half)
            continue
        parts.append(found)
        size = abs(Enclosure.of(found, 16))
        if not size.is_finite:
            return Enclosure.between(None, None, term.prec)
        if size.upper().is_positive:
            largest = max(largest, size.magnitude())
    return total(parts, term.prec)


def _is_out_of_reach(term: Term, wanted: Cell, negligible: float, work: Work) -> bool:
    """Whether it would still be taken term by term, further out than the limit on work allows."""

    def is_walked(k: int) -> bool:
        cell = wanted.cover(term.leaf)
        while (part := cell.within(wanted)) is not None:
            mass = term.mass(cell, wanted.last is None)
            if mass is not None and not (mass.is_positive and mass.magnitude() > negligible):
                return False
            if cell.count is not None and cell.count <= term.longest_walk:
                return mass is not None
            if _at_once(term, cell, part, negligible, work) is not None:
                return False
            cell = next(half for half in cell.halves(term.leaf) if half.within(Cell(k, k)))
        return False

    reach = math.ceil(MOST_WORK / term.walking_cost)
    places = (wanted.first + reach, wanted.first + 2 * reach)
    return all(wanted.within(Cell(k, k)) and is_walked(k) for k in places)


def _at_once(term: Term, cell: Cell, part: Cell, negligible: float, work: Work) -> Enclosure | None:
    """The part's sum from an expansion, if that is as accurate as it needs to be or can be."""
    expansion = term.expansion(cell)
    if expansion is None:
        return None
    bits = term.prec + cell.first.bit_length()
    work.spend(term.cell_cost * (2 + bits**2 // 8192) * (1 + bits // 1024))
    found = expansion.total(*part)
    if not found.is_finite:
        return None
    width = found.upper() - found.lower()
    if found.is_point or found.accuracy() >= term.prec or width.magnitude() <= negligible:
        return found
    # Parameters that are themselves wide make every term wide, and halving would not help.
    (sample,) = term.values(Cell(part.first, part.first))
    if not isinstance(sample, Enclosure) or sample.accuracy() >= term.prec:
        return None
    return found if found.accuracy() >= sample.accuracy() - _INHERITED_LOSS_BITS else None
