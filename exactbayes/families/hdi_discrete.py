"""The most probable values of a discrete distribution. Values that tie are all in, or all out."""

from __future__ import annotations

from contextlib import suppress

from exactbayes.algebra.conditions import TRUE
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import ZERO, Expr, rational
from exactbayes.algebra.substitution import decided
from exactbayes.errors import LimitError, PrecisionError, UnsupportedError
from exactbayes.families.beta_binomial import BetaBinomial
from exactbayes.families.categorical import Categorical
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.kinds import Unimodal
from exactbayes.families.ranking import (
    PREC,
    WORK_OF_A_SEARCH,
    Masses,
    Runs,
    compared,
    ranked_counts,
    ranked_list,
    whole,
)
from exactbayes.families.transformed import Transformed
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.first_whole import first_whole
from exactbayes.numerics.roots import Sides
from exactbayes.values.value import Value


def highest_counts(law: Distribution, level: Expr) -> Runs:
    if isinstance(law, Transformed):
        runs = [(law.forward(a), law.forward(b)) for a, b in highest_counts(law.base, level)]
        return sorted((_ordered(run) for run in runs), key=lambda run: Value.of(run[0]))
    if isinstance(law, Choice | Categorical):
        return ranked_list(law, level)
    if isinstance(law, Unimodal) and decided(law.is_unimodal()) is TRUE:
        least = law.span().lower
        if law.mode_formula() == least and _falls_from(law, least):
            return [(least, law.quantile_at(level, 1 - level))]
        lower, upper = _Hill(law, level, law.mode_formula(), 1).ends()
        return [(rational(lower), rational(upper))]
    if isinstance(law, BetaBinomial):
        return _beside_a_trough(law, level)
    return ranked_counts(Masses(law), level)


def _beside_a_trough(law: BetaBinomial, level: Expr) -> Runs:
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


class _Hill:
    """A pmf with one peak, so that each height cuts out one run, which bisection finds.

    With `rise` -1 it has one trough, and all that is said here of heights is upside down.
    """

    def __init__(self, law: Distribution, level: Expr, turn: Expr, rise: int) -> None:
        self.law, self.level, self.rise, span = law, level, rise, law.span()
        self.mode = int(Value.of(turn))
        self.limits = {-1: whole(span.lower), 1: whole(span.upper)}
        self.prec = PREC + 4 * abs(self.mode).bit_length()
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
            sign = compared(self.law.density_at, rational(after), rational(k), (height, floor))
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
    masses = Masses(law)
    with suppress(LimitError, UnsupportedError):
        return ranked_counts(masses, ZERO, WORK_OF_A_SEARCH)[0][0] if masses.are_sums else None
    return None
