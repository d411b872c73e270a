"""Numbers that are defined by where something first happens: quantiles, above all."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import sympy

from exactbayes.algebra.conditions import AtMost, Less
from exactbayes.algebra.evaluation import Evaluation, NotExact
from exactbayes.algebra.held import ImplicitRoot, LeastInteger
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.symmetry import is_near_zero, vanishes_at_zero
from exactbayes.algebra.node import (
    INFINITY,
    ZERO,
    Binder,
    Compiled,
    Expr,
    Symbol,
    derivative,
    free_symbols,
    rational,
    walk,
)
from exactbayes.algebra.signs import is_probability
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.algebra.tidy import is_same
from exactbayes.errors import ExactBayesError, LimitError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.first_whole import first_whole
from exactbayes.numerics.roots import GUARD_BITS, Sides, crossing

MOST_WORK = 60_000
_EXACT_SEARCH_PREC = 200
_QUICK_SEARCH_PREC = 72
_TIE_BITS = 400_000
_GUESS_PREC = 64

Point = tuple[Real, ...]


class _Ladder:
    """The expressions under a binder, compiled at whichever precisions a search asks for."""

    def __init__(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> None:
        self._outer = evaluation
        self._work = 0
        """Over all its searches, so that one nested in another is bounded too."""
        self._variables = variables
        self._evaluations: dict[int, Evaluation] = {}
        self._functions: dict[tuple[Expr, int, int], Compiled] = {}

    def value(self, expr: Expr, point: Point, prec: int) -> Real:
        """The point leaves out the bound variable where the expression does."""
        if prec not in self._evaluations:
            self._evaluations[prec] = Evaluation(prec, None if prec else _TIE_BITS)
        evaluation, key = self._evaluations[prec], (expr, prec, len(point))
        if key not in self._functions:
            self._functions[key] = evaluation.function(expr, self._variables[: len(point)])
        self._work += 1 + prec // 256
        if self._work > MOST_WORK:
            raise LimitError(f"A search is limited to {MOST_WORK:,} evaluations of 256 bits.")
        value = self._functions[key](point)
        if evaluation.is_estimate:
            self._outer.is_estimate = True
        return value

    def are_same(self, first: Expr, second: Expr, point: Point) -> bool:
        """Whether they are one formula at this point, as in the quantile of a cdf's own value."""
        exact = [rational(value) for value in point if not isinstance(value, Enclosure)]
        if len(exact) < len(point):
            return False
        numbers = dict(zip(self._variables, exact, strict=True))
        return is_same(
            *(rewritten(substitute(side, numbers), _one_tail) for side in (first, second))
        )

    def exact(self, expr: Expr, point: Point) -> Real | None:
        if any(isinstance(coordinate, Enclosure) for coordinate in point):
            return None
        try:
            return self.value(expr, point, 0)
        except NotExact:
            return None


class _Search(Binder):
    """Over (body, variable, lower, upper) and perhaps a guess, which affects only the time."""

    headroom = 4_000

    def _frame(self, ladder: _Ladder, point: Point, prec: int) -> list[Real | None]:
        """The two ends, None where infinite, and the guess, None where there is none."""
        ends = [
            None if end in (INFINITY, -INFINITY) else ladder.value(end, point, prec + GUARD_BITS)
            for end in (self.lower, self.upper)
        ]
        try:
            return [
                *ends,
                ladder.value(self.args[4], point, _GUESS_PREC) if self.args[4:] else None,
            ]
        except ExactBayesError:
            return [*ends, None]


class Root(_Search):
    """The least x in (lower, upper) at which a body that increases in x reaches zero.

    Write the body as a difference of positive parts, and in the smaller tail: cdf(x) - p, or
    q - sf(x).
    """

    label = "root"

    @classmethod
    def fold(cls, body: Expr, x: Symbol, lower: Expr, upper: Expr, *guess: Expr) -> Expr | None:
        return lower if lower == upper else None

    @classmethod
    def in_sympy(cls, body: Expr, x: Symbol, lower: Expr, upper: Expr, *guess: Expr) -> Expr:
        return ImplicitRoot(sympy.Lambda(x, body), lower, upper)

    def sides(self) -> tuple[Expr, Expr]:
        """(first, second) with body = first - second, by the signs of its terms as written."""
        terms = sympy.Add.make_args(self.body)
        taken = [term for term in terms if getattr(term.as_coeff_Mul()[0], "p", 0) < 0]
        added = [term for term in terms if term not in taken]
        return sympy.Add(*added), sympy.Add(*(-term for term in taken))

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        ladder = _Ladder(evaluation, (*variables, self.variable))
        first, second = self.sides()
        # An exact evaluation looks for a short rational; harder, the more bits it may spend.
        is_thorough = evaluation.exact_bits >= _TIE_BITS
        prec = evaluation.prec or (_EXACT_SEARCH_PREC if is_thorough else _QUICK_SEARCH_PREC)

        def solved(point: Point) -> Real:
            if not evaluation.prec and _is_never_exact(self.body):
                raise NotExact

            def sides(x: Real, working: int) -> Sides:
                at = (*point, x)
                return ladder.value(first, at, working), ladder.value(second, at, working)

            lower, upper, guess = self._frame(ladder, point, prec)
            found = self._from_last(sides, (lower, upper, guess), prec, evaluation)
            if evaluation.prec:
                is_zero = not variables and is_near_zero(found, prec)
                return 0 if is_zero and vanishes_at_zero(self.body, self.variable) else found
            candidate = _simplest_within(found, prec)
            if candidate is None:
                raise NotExact
            at = (*point, candidate)
            if ladder.exact(self.body, at) != 0 and not ladder.are_same(first, second, at):
                raise NotExact
            return candidate

        return solved

    def _from_last(
        self,
        sides: Callable[[Real, int], Sides],
        frame: tuple[Real | None, Real | None, Real | None],
        prec: int,
        evaluation: Evaluation,
    ) -> Enclosure:
        """The last answer serves again if the root is a constant, and else it is a good guess."""
        lower, upper, guess = frame
        last: Enclosure | None = self.__dict__.get("last")
        if last is not None and not free_symbols(self) and last.accuracy() >= prec:
            return Enclosure.of(last, prec)
        if last is not None and not any(map(free_symbols, self.args[4:])):
            guess = last.lower()
        if guess is None and not free_symbols(self):
            guess = self._in_the_bulk()
        found = crossing(sides, lower, upper, guess, prec)
        if found.accuracy() > GUARD_BITS and not evaluation.is_estimate:
            self.__dict__["last"] = found
        return found

    def _in_the_bulk(self) -> Real | None:
        """Where the cdf is an integral up to x: far out in a tail, each of its values is dear."""
        from exactbayes.algebra.integrand.integration import heaviest_place

        for part in walk(self.body):
            if type(part) is Integral and self.variable in (part.lower, part.upper):
                whole = Integral(part.body, part.variable, self.lower, self.upper)
                return None if free_symbols(whole) or whole.is_double else heaviest_place(whole)
        return None

    def _eval_derivative(self, variable: Symbol) -> Expr:
        slope = -derivative(self.body, variable) / derivative(self.body, self.variable)
        return substitute(slope, {self.variable: self})


class FirstWhole(_Search):
    """The least integer from lower to upper at which a condition holds; it holds from there on.

    It is taken to hold at a finite upper end.
    """

    label = "first"
    tests_first_argument = True

    @classmethod
    def fold(cls, holds: Expr, k: Symbol, lower: Expr, upper: Expr, *guess: Expr) -> Expr | None:
        return lower if lower == upper or holds == 1 else upper if holds is ZERO else None

    @classmethod
    def in_sympy(cls, holds: Expr, k: Symbol, lower: Expr, upper: Expr, *guess: Expr) -> Expr:
        return LeastInteger(sympy.Lambda(k, holds), lower, upper)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        ladder = _Ladder(evaluation, (*variables, self.variable))
        condition = self.body
        prec = evaluation.prec or _EXACT_SEARCH_PREC

        def test(at: Point, working: int) -> tuple[bool | None, Sides]:
            sides: Sides = 0, 0
            if isinstance(condition, Less | AtMost):
                left, right = (ladder.value(side, at, working) for side in condition.args)
                holds = Evaluation(working).apply(type(condition), [left, right])
                sides = right, left
            else:
                holds = ladder.value(condition, at, working)
            if isinstance(holds, Enclosure):
                if working < prec:
                    return test(at, prec + GUARD_BITS)
                settled = ladder.exact(condition, at)
                is_order = isinstance(condition, Less | AtMost)
                if (
                    settled is None
                    and is_order
                    and ladder.are_same(condition.args[0], condition.args[1], at)
                ):
                    settled = isinstance(condition, AtMost)
                return None if settled is None else bool(settled), sides
            return bool(holds), sides

        def found(point: Point) -> Real:
            lower, upper, guess = self._frame(ladder, point, prec)
            if isinstance(lower, Enclosure) or isinstance(upper, Enclosure):
                return Enclosure.between(lower, upper, evaluation.require_enclosures()).widened(1)
            first = first_whole(
                lambda k: test((*point, k), min(_GUESS_PREC + k.bit_length(), prec) & -32 or prec),
                None if lower is None else math.ceil(lower),
                None if upper is None else math.floor(upper),
                guess,
                prec,
            )
            if isinstance(first, Enclosure):
                evaluation.require_enclosures()
            return first

        return found

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return ZERO  # Away from its jumps.


def _one_tail(expr: Expr) -> Expr:
    """Of a tail and its complement, always the same one."""
    other = expr.complement() if is_probability(expr) else expr
    is_first = expr is other or sympy.default_sort_key(expr) <= sympy.default_sort_key(other)
    return expr if is_first else 1 - other


def _is_never_exact(body: Expr) -> bool:
    return any(isinstance(part, Root | Integral) for part in walk(body))


def _simplest_within(found: Enclosure, prec: int) -> Fraction | None:
    """A short rational in a narrow enclosure, if there is one."""
    if not found.is_finite or abs(found.magnitude()) > 4 * prec:
        return None
    if found.overlaps(0):
        return Fraction(0) if is_near_zero(found, prec) else None
    if found.accuracy() < prec // 2:
        return None
    longest = 1 << max(0, prec // 3 - min(0, found.magnitude()))
    candidate = found.fractions()[0].limit_denominator(longest)
    return candidate if found.overlaps(candidate) else None
