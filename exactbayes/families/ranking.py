"""Values of a discrete distribution, ranked by their masses until they hold enough."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cmp_to_key

import sympy

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, If, Less
from exactbayes.algebra.discrete_mode import BestWhole
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.index_loops import term_values
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.loop_cost import is_dear_in_bits, term_cost
from exactbayes.algebra.node import ONE, UNDEFINED, ZERO, Expr, depends, rational, walk
from exactbayes.algebra.running_sums import is_tabulated
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Data, entries
from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.families.categorical import Categorical
from exactbayes.families.choice import POSITION, Choice
from exactbayes.families.distribution import Distribution
from exactbayes.numerics.cells import MOST_WORK, Cell
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.values.value import Value

MOST_RANKED = 50_000
PREC = 64
_PREC_OF_SUMS = 24
"""Near ties are settled apart, and a quantile has met the same sums at so few bits."""
_MOST_RANKING_WORK = 3 * MOST_WORK
WORK_OF_A_SEARCH = MOST_WORK // 5
"""Roughly, of finding the highest among masses that are sums."""

_Pmf = Callable[[Expr], Expr]
Runs = list[tuple[Expr, Expr]]
"""Of neighbouring values, each from its first to its last."""


def ranked_list(law: Choice | Categorical, level: Expr) -> Runs:
    evaluation = Evaluation(PREC)
    if isinstance(law, Choice) and isinstance(law.args[0], Data):  # They are in rising order.
        values, total = entries(law.args[0]), evaluation.enclosure(law.total)
        weights, _ = term_values(unblended(law.args[1]), POSITION, Cell(1, law.count), PREC, 0)
        heights = [weight / total for weight in weights]
    else:
        listed = entries(law.args[0]) if isinstance(law, Choice) else range(1, law.size + 1)
        values = tuple(sorted((ZERO + x for x in listed), key=Value.of))
        heights = [evaluation.enclosure(law.density_at(value)) for value in values]
    kept = _most_probable(law.density_at, values, heights, level) or []
    mark = Less(ZERO, law.density_at(values[kept[0]])) if kept and evaluation.is_estimate else TRUE
    return _runs(values, kept, mark)


class Masses:
    """Of a distribution on the whole numbers."""

    def __init__(self, law: Distribution) -> None:
        self.law, self._k = law, law.dummy()
        self._formula = unblended(law.density_formula(self._k))
        self.cost = term_cost(self._formula, self._k)
        self.are_sums = any(
            isinstance(part, Summation) and depends(part, self._k) and not is_tabulated(part)
            for part in walk(self._formula)
        )
        self.at = cache(lambda k: substitute(self._formula, {self._k: k}))
        self.are_estimates = False
        self.prec = _PREC_OF_SUMS if self.are_sums else PREC
        if is_dear_in_bits(self._formula):
            self.prec = PREC // 2

    def within(self, window: range) -> list[Enclosure]:
        """As the terms of a sum, which follow from one another and are remembered."""
        shift = min(0, window[0])
        term = substitute(self._formula, {self._k: self._k + shift})
        cell = Cell(window[0] - shift, window[-1] - shift)
        masses, evaluation = term_values(term, self._k, cell, self.prec, 0)
        self.are_estimates |= evaluation.is_estimate
        return [Enclosure.of(mass, PREC) for mass in masses]

    def stay_below(self, start: int, side: int, floor: Enclosure) -> Expr:
        """That every value from the start outward is less probable than the floor.

        TRUE where it is proved; a condition that holds, where that rests on an estimate; or FALSE.
        """
        law, span = self.law, self.law.span()
        tail = law.above(rational(start - 1)) if side > 0 else law.below(rational(start))
        if Evaluation(32).enclosure(tail).is_below(floor):
            return TRUE
        ends = (rational(start), span.upper) if side > 0 else (span.lower, rational(start))
        highest = self.at(BestWhole(self._formula, self._k, *ends))
        evaluation = Evaluation(self.prec)
        with suppress(UnsupportedError, LimitError):
            if floor.is_above(evaluation.value(highest)):
                least = rational(floor.fractions()[0])
                return Less(highest, least) if evaluation.is_estimate else TRUE
        return FALSE


def ranked_counts(masses: Masses, level: Expr, work: int = _MOST_RANKING_WORK) -> Runs:
    """Ranks the values in a window, which grows until none outside it can be as probable."""
    law, span = masses.law, masses.law.span()
    most = min(MOST_RANKED, work // masses.cost)
    tail = (1 - level) / 2
    lower, upper = whole(law.quantile_at(tail, 1 - tail)), whole(law.quantile_at(1 - tail, tail))
    least, greatest = whole(span.lower), whole(span.upper)
    while lower is not None and upper is not None and upper - lower < most:
        window = range(lower, upper + 1)
        values, heights = [rational(j) for j in window], masses.within(window)
        kept = _most_probable(masses.at, values, heights, level)
        floor = heights[kept[-1]] if kept else None
        left, right = _closed_sides(masses, window, heights, floor, (least, greatest))
        if kept and FALSE not in (left, right):
            mark = Less(ZERO, masses.at(values[kept[0]])) if masses.are_estimates else TRUE
            return _runs(values, kept, AllOf(left, right, mark))
        more = 2 + len(window) // 2 if masses.are_sums else len(window)
        if left is FALSE:
            lower = lower - more if least is None else max(least, lower - more)
        if right is FALSE:
            upper = upper + more if greatest is None else min(greatest, upper + more)
    raise LimitError(f"This highest-density set is limited to ranking {most:,} values.")


def _closed_sides(
    masses: Masses,
    window: range,
    heights: list[Enclosure],
    floor: Enclosure | None,
    limits: tuple[int | None, int | None],
) -> list[Expr]:
    """That no value left of the window reaches the floor, and that none right of it does."""
    inside, ends = sum(heights), (window[0], window[-1])
    if floor is not None and floor.is_above(1 - inside):
        return [TRUE, TRUE]
    closed = [TRUE if end == limit else FALSE for end, limit in zip(ends, limits, strict=True)]
    if masses.are_sums and len(window) * masses.cost <= WORK_OF_A_SEARCH and FALSE in closed:
        return closed  # More masses cost less than a search for the highest among the rest.
    between = masses.law.below(rational(ends[1])) - masses.law.below(rational(ends[0] - 1))
    if not Evaluation(32).enclosure(between).overlaps(inside):
        raise UnsupportedError("This highest-density set needs values that are whole numbers.")
    return [
        known if known is TRUE or floor is None else masses.stay_below(end + side, side, floor)
        for known, end, side in zip(closed, ends, (-1, 1), strict=True)
    ]


def whole(expr: Expr) -> int | None:
    """None for an infinite end."""
    return None if expr.is_infinite else int(Value.of(expr))


def compared(pmf: _Pmf, first: Expr, second: Expr, heights: Sequence[Real]) -> int:
    """The sign of pmf(first) - pmf(second), whose enclosures are given."""
    gap = Enclosure.of(heights[0], PREC) - heights[1]
    if gap.is_positive or gap.is_negative or gap.is_point or first == second:
        return gap.is_positive - gap.is_negative
    return 0 if pmf(first) == pmf(second) else Value.of(pmf(first) / pmf(second) - 1).sign()


def _most_probable(
    pmf: _Pmf, values: Sequence[Expr], heights: Sequence[Enclosure], level: Expr
) -> list[int] | None:
    """Positions, most probable first, until they hold the level; None if all of them do not."""

    def order(j: int, k: int) -> int:
        return compared(pmf, values[k], values[j], (heights[k], heights[j]))

    possible = (j for j, height in enumerate(heights) if height.upper().is_positive)
    ranked = sorted(possible, key=cmp_to_key(order))
    if level is ONE:
        return ranked
    target, total = Evaluation(PREC).enclosure(level), Enclosure.of(0, PREC)
    for count, j in enumerate(ranked, 1):
        total += heights[j]
        if total.is_below(target) or (count < len(ranked) and order(j, ranked[count]) == 0):
            continue
        masses = (pmf(values[k]) for k in ranked[:count])
        if total.is_above(target) or Value.of(sympy.Add(*masses)) >= Value.of(level):
            return ranked[:count]
    return None


def _runs(values: Sequence[Expr], kept: Sequence[int], holds: Expr) -> Runs:
    """The condition is true. If that rests on an estimate, the ends are marked as estimates too."""
    chosen = set(kept)
    firsts, lasts = (
        [If(holds, values[j], UNDEFINED) for j in sorted(chosen) if j + side not in chosen]
        for side in (-1, 1)
    )
    return list(zip(firsts, lasts, strict=True))
