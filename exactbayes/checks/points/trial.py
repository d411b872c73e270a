"""Two sides of an equation, put to the test at admissible points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from exactbayes.algebra.node import Expr, bit_size, rational
from exactbayes.checks.points.pointwise import Point, Pointwise, Unassigned, Undefined
from exactbayes.checks.points.sampler import Sampler
from exactbayes.checks.verdict import Verdict, place
from exactbayes.display.steps import Phrase, phrase
from exactbayes.errors import ExactBayesError, LimitError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.rounding import nearest_decimal

_SHOWN_DIGITS = (6, 20)
_SHORT_BITS = 24
_MOST_SIMPLIFIED = 16
_ROUNDING = Fraction(1, 100)


@dataclass
class Tally:
    """What one run over the points found."""

    prec: int
    admissible: int = 0
    defined: int = 0
    agreeing: int = 0
    """The points at which the sides share at least three quarters of the working precision."""
    refutation: Verdict | None = None
    doubt: Phrase | None = None
    """A difference that was seen, but only in estimates."""
    obstacle: Phrase | None = None

    def verdict(self, fewest: int) -> Verdict:
        """Where there is no proof."""
        if self.refutation is not None:
            return self.refutation
        count, digits = self.agreeing, self.prec * 9 // 40
        is_all = count == self.admissible and not self.obstacle
        if not self.doubt and count and (count >= fewest or is_all):
            where = phrase(" at {} admissible points", count) if count > 1 else ""
            why = phrase("the sides agree to {} digits{}, but no proof was found", digits, where)
            return Verdict("consistent", why)
        if not self.admissible:
            why = phrase("no values were found that meet the assumptions")
        elif not self.defined:
            why = phrase("no admissible point was found at which both sides have a value")
        else:
            why = phrase("no proof was found, and too few points could be compared")
        return Verdict("undecided", self.doubt or self.obstacle or why)


class Trial:
    def __init__(self, sampler: Sampler, count: int) -> None:
        self._sampler = sampler
        self._fresh = sampler.points(count)
        self._used: list[Point] = []
        self._refuting: list[Point] = []
        self._evaluators: dict[int, Pointwise] = {}

    def run(
        self,
        sides: tuple[Expr, Expr],
        prec: int,
        until: int | None = None,
        remainders: Sequence[Expr] = (),
    ) -> Tally:
        """Stops at a difference, or once both sides have been defined at `until` points.

        `remainders` are their difference after cancelling, which shows what rounding would hide.
        """
        at, tally = self._evaluator(prec), Tally(prec)
        try:
            for point in self._points():
                tally.admissible += 1
                try:
                    left, right = (at.outcome(side, point) for side in sides)
                except Undefined:
                    continue
                tally.defined += 1
                if why := _difference(left, right, at, point, remainders):
                    self._record(tally, why, point, at.evaluation.is_estimate)
                    break
                tally.agreeing += _are_close(left, right, prec)
                if tally.defined == until:
                    break
        except ExactBayesError as error:
            tally.obstacle = phrase("{}", str(error).rstrip("."))
        return tally

    def simplify_refutation(self, sides: tuple[Expr, Expr], prec: int) -> None:
        """Moves the point at which the sides differ to smaller numbers, one at a time."""
        at, (point,) = self._evaluator(prec), self._refuting

        def differ(point: Point) -> bool:
            try:
                left, right = (at.outcome(side, point) for side in sides)
            except (Unassigned, Undefined):
                return False
            return _difference(left, right, at, point, ()) is not None

        with suppress(ExactBayesError):
            for slot in 2 * [*point][:_MOST_SIMPLIFIED]:
                point = next(filter(differ, self._sampler.simpler(point, slot)), point)
        self._refuting = [point]

    def agrees(
        self, sides: tuple[Expr, Expr], instead_of: tuple[Expr, Expr], count: int, prec: int
    ) -> bool:
        """They must agree nearly as often as the original sides had values, not just seldom."""
        tally = self.run(sides, prec, until=count)
        if tally.refutation is not None or not tally.agreeing:
            return False
        visited = islice(self._points(), tally.admissible)
        original = sum(self._values(instead_of, point) is not None for point in visited)
        return 3 * tally.agreeing >= 2 * original

    def is_refuted_where(self, condition: Expr) -> bool:
        truths = (self._values((condition,), point) for point in self._refuting)
        return any(truth and truth[0].is_positive for truth in truths)

    def differ_as_if_rounded(self, sides: tuple[Expr, Expr]) -> bool:
        for values in (self._values(sides, point) for point in self._refuting):
            return values is not None and abs(values[0] - values[1]).is_below(
                abs(values[0]) * _ROUNDING
            )
        return False

    def finds_nonzero(self, *exprs: Expr) -> bool:
        """Whether at some point none of them is zero."""
        found = (self._values(exprs, point) for point in self._points())
        return any(values and not any(value.overlaps(0) for value in values) for values in found)

    def lone_zero(self, zero: Expr, other: Expr) -> Verdict | None:
        """A refutation of ∝: a point where one side alone is 0, and by no accident."""

        def is_alone(point: Point) -> bool:
            values = self._values((zero,), point)
            if not (values and values[0].is_point and values[0].overlaps(0)):
                return False
            values = self._values((other,), point)
            return values is not None and not values[0].overlaps(0)

        for point in self._points():
            if is_alone(point) and is_alone(self._sampler.nudged(point)):
                values = self._sampler.counterexample(point)
                why = phrase("it is 0{}, where the other side is not", place(values))
                return Verdict("refuted", why, values)
        return None

    def _values(self, exprs: Sequence[Expr], point: Point) -> list[Enclosure] | None:
        prec = min(self._evaluators)
        try:
            return [Enclosure.of(self._evaluator(prec).value(e, point), prec) for e in exprs]
        except (Unassigned, Undefined, ExactBayesError):
            return None

    def _evaluator(self, prec: int) -> Pointwise:
        if prec not in self._evaluators:
            self._evaluators[prec] = Pointwise(self._sampler.setting, prec)
        return self._evaluators[prec]

    def _points(self) -> Iterator[Point]:
        yield from self._refuting + [point for point in self._used if point not in self._refuting]
        for point in self._fresh:
            self._used.append(point)
            yield point

    def _record(self, tally: Tally, why: Phrase, point: Point, is_estimate: bool) -> None:
        self._refuting = self._refuting or [point]
        values = self._sampler.counterexample(point)
        why = phrase("{}{}", why, place(values))
        if is_estimate:
            tally.doubt = phrase("{}, but that rests on an estimate", why)
        else:
            tally.refutation = Verdict("refuted", why, values)


def _are_close(left: Real | Expr, right: Real | Expr, prec: int) -> bool:
    """For two sides that could not be told apart."""
    if not isinstance(left, Enclosure) and not isinstance(right, Enclosure):
        return True
    gap, size = Enclosure.of(left, prec) - right, Enclosure.of(left, 32).hull(right)
    scale = 0 if size.overlaps(0) else size.magnitude()
    return bool(gap.is_point or gap.magnitude() < scale - prec * 3 // 4)


def _difference(
    left: Real | Expr, right: Real | Expr, at: Pointwise, point: Point, remainders: Sequence[Expr]
) -> Phrase | None:
    """What shows that the sides differ, if their enclosures are disjoint."""
    if not (isinstance(left, Real) and isinstance(right, Real)):
        return None if left is right else _contrast(left, right) or phrase("one side is not finite")
    gap = left - right
    for remainder in remainders:
        if isinstance(gap, Enclosure) and gap.overlaps(0):
            with suppress(Undefined):
                gap = at.value(remainder, point)
    if Enclosure.of(gap, 32).overlaps(0):
        return None
    size = _brief(gap, 2)
    by_size = phrase("the sides differ") if size is None else phrase("it is off by {}", size)
    return _contrast(left, right) or by_size


def _contrast(left: Real | Expr, right: Real | Expr) -> Phrase | None:
    for digits in _SHOWN_DIGITS:
        ours, theirs = _brief(left, digits), _brief(right, digits)
        if ours is None or theirs is None:
            continue
        rounded = {nearest_decimal(n, digits) if isinstance(n, Real) else n for n in (left, right)}
        if len(rounded) == 2:
            return phrase("it is {}, not {}", ours, theirs)
    return None


def _brief(number: Real | Expr, digits: int) -> object:
    """None where the digits are not certain."""
    if not isinstance(number, Real):
        return number
    if not isinstance(number, Enclosure) and bit_size(number) < _SHORT_BITS:
        return rational(number)
    try:
        return nearest_decimal(number, digits)
    except LimitError:  # Its exponent is too long to write.
        return None
