"""The most probable values of a discrete distribution. Values that tie are all in, or all out."""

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
from exactbayes.algebra.loop_cost import term_cost
from exactbayes.algebra.node import ONE, UNDEFINED, ZERO, Expr, depends, rational, walk
from exactbayes.algebra.running_sums import is_tabulated
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.algebra.vectors import entries
from exactbayes.errors import LimitError, PrecisionError, UnsupportedError
from exactbayes.families.beta_binomial import BetaBinomial
from exactbayes.families.categorical import Categorical
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.kinds import Unimodal
from exactbayes.families.transformed import Transformed
from exactbayes.numerics.cells import MOST_WORK, Cell
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.first_whole import first_whole
from exactbayes.numerics.roots import Sides
from exactbayes.values.value import Value

MOST_RANKED = 50_000
_MOST_RANKING_WORK = 3 * MOST_WORK
_WORK_OF_A_SEARCH = MOST_WORK // 5
"""Roughly, of finding the highest among masses that are sums."""
_PREC = 64
_Pmf = Callable[[Expr], Expr]


def highest_counts(law: Distribution, level: Expr) -> list[tuple[Expr, Expr]]:
    """Runs of neighbouring values, each from its first to its last."""
    if isinstance(law, Transformed):
        runs = [(law.forward(a), law.forward(b)) for a, b in highest_counts(law.base, level)]
        return sorted((_ordered(run) for run in runs), key=lambda run: Value.of(run[0]))
    if isinstance(law, Choice | Categorical):
        if isinstance(law, Choice):
            values = sorted(entries(law.args[0]), key=Value.of)
        else:
            values = [rational(k + 1) for k in range(law.size)]
        masses = [law.density_at(value) for value in values]
        heights = [Evaluation(_PREC).enclosure(mass) for mass in masses]
        return _runs(values, _most_probable(law.density_at, values, heights, level) or [])
    if isinstance(law, Unimodal) and decided(law.is_unimodal()) is TRUE:
        least = law.span().lower
        if law.mode_formula() == least and _falls_from(law, least):
            return [(least, law.quantile_at(level, 1 - level))]
        lower, upper = _Hill(law, level, law.mode_formula(), 1).ends()
        return [(rational(lower), rational(upper))]
    if isinstance(law, BetaBinomial):
        return _beside_a_trough(law, level)
    return _by_ranking(_Masses(law), level, _MOST_RANKING_WORK)


def _beside_a_trough(law: BetaBinomial, level: Expr) -> list[tuple[Expr, Expr]]:
    """The shortest run of least probable values that is too much to leave out, less its top."""
    first, last = map(rational, _Hill(law, level, law.turn(), -1).ends())
    slope = Value.of(law.density_at(last) / law.density_at(first) - 1).sign()
    left, right, n = first - int(slope > 0), last + int(slope < 0), law.span().upper
    if right - left <= 1:
        return [(ZERO, n)]
    return [run for run in ((ZERO, left), (right, n)) if run[0] <= run[1]]


def _falls_from(law: Distribution, k: Expr) -> bool:
    return Value.of(law.density_at(k + 1) / law.density_at(k)) < 1


def _ordered(run: tuple[Expr, Expr]) -> tuple[Expr, Expr]:
    return run if Value.of(run[0]) <= Value.of(run[1]) else (run[1], run[0])


def _whole(expr: Expr) -> int | None:
    return None if expr.is_infinite else int(Value.of(expr))


def _compared(pmf: _Pmf, first: Expr, second: Expr, heights: Sequence[Real]) -> int:
    """The sign of pmf(first) - pmf(second), whose enclosures are given."""
    gap = Enclosure.of(heights[0], _PREC) - heights[1]
    if gap.is_positive or gap.is_negative or gap.is_point or first == second:
        return gap.is_positive - gap.is_negative
    return 0 if pmf(first) == pmf(second) else Value.of(pmf(first) / pmf(second) - 1).sign()


class _Hill:
    """A pmf with one peak, so that each height cuts out one run, which bisection finds.

    With `rise` -1 it has one trough, and all that is said here of heights is upside down.
    """

    def __init__(self, law: Distribution, level: Expr, turn: Expr, rise: int) -> None:
        self.law, self.level, self.rise, span = law, level, rise, law.span()
        self.mode = int(Value.of(turn))
        self.limits = {-1: _whole(span.lower), 1: _whole(span.upper)}
        self.prec = _PREC + 4 * abs(self.mode).bit_length()
        k = law.dummy()
        self.height = Evaluation(self.prec).function(law.density_formula(k), (k,))

    def ends(self) -> tuple[int, int]:
        """The critical height is that of a value on one side or the other: the greater wins."""
        first, second = (self._run(self._innermost(side)) for side in (-1, 1))
        runs = [run for run in (first, second) if self._holds_enough(run)[0]]
        if not runs:
            raise PrecisionError("The highest-density set could not be settled.")
        return min(runs, key=lambda run: run[1] - run[0])

    def _room(self, side: int) -> int | None:
        limit = self.limits[side]
        return None if limit is None else side * (limit - self.mode)

    def _settled(self, steps: Real) -> int:
        if isinstance(steps, Enclosure):
            raise PrecisionError("The highest-density set could not be settled.")
        return int(steps)

    def _reach(self, k: int, side: int) -> int:
        """The last value on this side that is at least as probable as k."""
        floor = self.height((k,))

        def drops_after(steps: int) -> tuple[bool, Sides]:
            after = self.mode + side * (steps + 1)
            height = self.height((after,))
            sign = _compared(self.law.density_at, rational(after), rational(k), (height, floor))
            return sign == -self.rise, (floor, height) if self.rise > 0 else (height, floor)

        room, guess = self._room(side), abs(k - self.mode)
        last = first_whole(
            lambda n: drops_after(n) if n != room else (True, (0, 0)), 0, room, guess, self.prec
        )
        return self.mode + side * self._settled(last)

    def _run(self, k: int) -> tuple[int, int]:
        return self._reach(k, -1), self._reach(k, 1)

    def _holds_enough(self, run: tuple[int, int]) -> tuple[bool, Sides]:
        left_out = self.law.below(rational(run[0] - 1)) + self.law.above(rational(run[1]))
        outside = Value.of(left_out)
        allowed = Value.of(1 - self.level if self.rise > 0 else self.level)
        is_enough = outside <= allowed if self.rise > 0 else outside < allowed
        return is_enough, (allowed.enclosed(30), outside.enclosed(30))

    def _innermost(self, side: int) -> int:
        """The value nearest the mode on this side whose height cuts out enough; else the last."""
        tail = (1 - self.level) / 2
        guess = self.law.quantile_at(*(tail, 1 - tail)[::-side])
        start = abs(Evaluation(self.prec).enclosure(guess) - self.mode)

        def is_enough(steps: int) -> tuple[bool, Sides]:
            k = self.mode + side * steps
            return (True, (0, 0)) if self.height((k,)) == 0 else self._holds_enough(self._run(k))

        steps = first_whole(is_enough, 0, self._room(side), start, self.prec)
        k = self.mode + side * self._settled(steps)
        return self.mode if self.height((k,)) == 0 else k


def likeliest_count(law: Distribution) -> Expr | None:
    """The mode of a count whose masses are sums, proved by the mass that the others leave over.

    None if they are not sums, or if too many would be needed.
    """
    masses = _Masses(law)
    with suppress(LimitError, UnsupportedError):
        return _by_ranking(masses, ZERO, _WORK_OF_A_SEARCH)[0][0] if masses.are_sums else None
    return None


class _Masses:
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

    def within(self, window: range) -> list[Enclosure]:
        """As the terms of a sum, which follow from one another and are remembered."""
        shift = min(0, window[0])
        term = substitute(self._formula, {self._k: self._k + shift})
        cell = Cell(window[0] - shift, window[-1] - shift)
        masses, evaluation = term_values(term, self._k, cell, _PREC, 0)
        self.are_estimates |= evaluation.is_estimate
        return [Enclosure.of(mass, _PREC) for mass in masses]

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
        evaluation = Evaluation(_PREC)
        with suppress(UnsupportedError, LimitError):
            if floor.is_above(evaluation.value(highest)):
                least = rational(floor.fractions()[0])
                return Less(highest, least) if evaluation.is_estimate else TRUE
        return FALSE


def _by_ranking(masses: _Masses, level: Expr, work: int) -> list[tuple[Expr, Expr]]:
    """Ranks the values in a window, which grows until none outside it can be as probable."""
    law, span = masses.law, masses.law.span()
    most = min(MOST_RANKED, work // masses.cost)
    tail = (1 - level) / 2
    lower, upper = _whole(law.quantile_at(tail, 1 - tail)), _whole(law.quantile_at(1 - tail, tail))
    least, greatest = _whole(span.lower), _whole(span.upper)
    while lower is not None and upper is not None and upper - lower < most:
        window = range(lower, upper + 1)
        values, heights = [rational(j) for j in window], masses.within(window)
        kept = _most_probable(masses.at, values, heights, level)
        is_settled = kept and heights[kept[-1]].is_above(1 - sum(heights))
        closed = [
            TRUE if is_settled or at_end else FALSE
            for at_end in (lower == least, upper == greatest)
        ]
        # A search among sums for the highest beyond an end costs as much as many more masses.
        is_long = not masses.are_sums or len(window) * masses.cost > _WORK_OF_A_SEARCH
        if not is_settled and (is_long or FALSE not in closed):
            whole = law.below(values[-1]) - law.below(values[0] - 1)
            if not Evaluation(32).enclosure(whole).overlaps(sum(heights)):
                raise UnsupportedError(
                    "This highest-density set needs values that are whole numbers."
                )
            for j, (start, side) in enumerate(((lower - 1, -1), (upper + 1, 1))):
                if kept and closed[j] is FALSE:
                    closed[j] = masses.stay_below(start, side, heights[kept[-1]])
        if kept and FALSE not in closed:
            # A condition that rests on an estimate marks the ends as estimates too.
            closed += [Less(ZERO, masses.at(values[kept[0]]))] if masses.are_estimates else []
            holds, runs = AllOf(*closed), _runs(values, kept)
            return [(If(holds, a, UNDEFINED), If(holds, b, UNDEFINED)) for a, b in runs]
        more = 2 + len(window) // 2 if masses.are_sums else len(window)
        if closed[0] is FALSE:
            lower = lower - more if least is None else max(least, lower - more)
        if closed[1] is FALSE:
            upper = upper + more if greatest is None else min(greatest, upper + more)
    raise LimitError(f"This highest-density set is limited to ranking {most:,} values.")


def _most_probable(
    pmf: _Pmf, values: Sequence[Expr], heights: Sequence[Enclosure], level: Expr
) -> list[int] | None:
    """Positions, most probable first, until they hold the level; None if all of them do not."""

    def order(j: int, k: int) -> int:
        return _compared(pmf, values[k], values[j], (heights[k], heights[j]))

    possible = (j for j, height in enumerate(heights) if height.upper().is_positive)
    ranked = sorted(possible, key=cmp_to_key(order))
    if level is ONE:
        return ranked
    target, total = Evaluation(_PREC).enclosure(level), Enclosure.of(0, _PREC)
    for count, j in enumerate(ranked, 1):
        total += heights[j]
        if total.is_below(target) or (count < len(ranked) and order(j, ranked[count]) == 0):
            continue
        masses = (pmf(values[k]) for k in ranked[:count])
        if total.is_above(target) or Value.of(sympy.Add(*masses)) >= Value.of(level):
            return ranked[:count]
    return None


def _runs(values: Sequence[Expr], kept: Sequence[int]) -> list[tuple[Expr, Expr]]:
    chosen = set(kept)
    firsts = (values[j] for j in sorted(chosen) if j - 1 not in chosen)
    return list(
        zip(firsts, (values[j] for j in sorted(chosen) if j + 1 not in chosen), strict=True)
    )
