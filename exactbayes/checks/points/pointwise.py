"""The value of an expression at a point, or the finding that it has none there.

`Evaluation` lets 0 * (1/0) pass as a limit. Here any part that is not a finite real number makes
the whole undefined, so that no claim is refuted at a point where it says nothing.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TypeAlias

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import TRUE, AtMost, Comparison, Condition, Connective, If, Whole
from exactbayes.algebra.elementary import Floor, Largest, Log, Power, Smallest
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import ForAll, LargestOver, OverIndex, ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import (
    NOT_FINITE,
    ONE,
    UNDEFINED,
    Expr,
    Node,
    Symbol,
    depends,
    exact,
    free_symbols,
    rational,
)
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.algebra.vectors import Data, Element, Length
from exactbayes.checks.setting import Setting
from exactbayes.errors import DataError, ImproperError, LimitError, ModelError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real

Slot: TypeAlias = "Expr | tuple[Symbol, int]"
"""What takes a value: a symbol, the Length of a vector, or one element of a vector."""
Point: TypeAlias = Mapping[Slot, Exact]

_LONGEST_LOOP = 200
_LARGEST_ARGUMENT_BITS = 256
_MOST_WORK = 150_000
_COST_OF_A_FUNCTION = 10
_COST_OF_NUMERICS = 2_500


class Undefined(Exception):
    """The expression has no value at this point, or none that can be had here."""


class Unassigned(Exception):
    """The point lacks a value that is needed."""


class NotFinite(Undefined):
    """The value is oo or -oo, or is a mean or a total that does not exist."""

    def __init__(self, value: Expr) -> None:
        self.value = value


class Pointwise:
    """Evaluates at one precision, within one limit on the work for all the points together."""

    def __init__(self, setting: Setting, prec: int) -> None:
        self.setting = setting
        self.evaluation = Evaluation(prec)
        self._work = 0
        self._convergent: set[Expr] = set()

    def outcome(self, expr: Expr, point: Point) -> Real | Expr:
        """A finite number, or oo, -oo or nan. Raises Undefined where there is neither."""
        try:
            return self.value(expr, point)
        except NotFinite as found:
            return found.value

    def value(self, expr: Expr, point: Point) -> Real:
        if expr.is_Rational:
            return exact(expr)
        if expr.is_Symbol:
            return _looked_up(expr, point)
        self._spend(1)
        try:
            number = self._compound(expr, point)
        except (ModelError, DataError, ImproperError, ZeroDivisionError):
            raise Undefined from None
        if isinstance(number, Enclosure) and not number.is_finite:
            raise Undefined
        return self.evaluation.shortened(number)

    def holds(self, condition: Expr, point: Point) -> bool:
        truth = self._finite(condition, point)
        if isinstance(truth, Enclosure):
            raise Undefined
        return bool(truth)

    def size(self, vector: Symbol, point: Point) -> int:
        size = self.setting.sizes[vector]
        return self._whole(size, point) if size != Length(vector) else int(_looked_up(size, point))

    def _spend(self, amount: int) -> None:
        self._work += amount
        if self._work > _MOST_WORK:
            raise LimitError(f"Testing a claim is limited to {_MOST_WORK:,} operations.")

    def _finite(self, expr: Expr, point: Point) -> Real:
        try:
            return self.value(expr, point)
        except NotFinite:
            raise Undefined from None

    def _whole(self, expr: Expr, point: Point) -> int:
        number = self._finite(expr, point)
        if isinstance(number, Enclosure) or number.denominator != 1:
            raise Undefined
        return number.numerator

    def _compound(self, expr: Expr, point: Point) -> Real:
        if expr in NOT_FINITE:
            raise NotFinite(expr)
        if not expr.args:
            return self.evaluation.value(expr)
        if expr.is_Add or isinstance(expr, Blend):
            return self._sum(expr.args, point)
        if expr.is_Mul:
            return self._product(expr.args, point)
        if isinstance(expr, If):
            return self.value(expr.args[1 if self.holds(expr.args[0], point) else 2], point)
        if isinstance(expr, Connective):
            is_decided = any(self.holds(part, point) == expr.decisive for part in expr.args)
            return expr.decisive if is_decided else 1 - expr.decisive
        if isinstance(expr, Length):
            return self.size(expr.args[0], point)
        if isinstance(expr, Element):
            return self._element(expr.args[0], self._whole(expr.args[1], point), point)
        if isinstance(expr, OverIndex) and not {expr.lower, expr.upper} & set(NOT_FINITE):
            indices = range(self._whole(expr.lower, point), self._whole(expr.upper, point) + 1)
            if indices.stop < indices.start:
                raise Undefined
            if indices.stop - indices.start <= _LONGEST_LOOP and free_symbols(expr):
                return self._loop(expr, indices, point)
        if expr.is_Pow or type(expr).compile is Node.compile:
            return self._function(expr, point)
        return self._by_numerics(expr, point)

    def _sum(self, terms: tuple[Expr, ...], point: Point) -> Real:
        outcomes = [self.outcome(term, point) for term in terms]
        infinite = [outcome for outcome in outcomes if not isinstance(outcome, Real)]
        if infinite:
            raise NotFinite(infinite[0]) if len(set(infinite)) == 1 else Undefined
        total: Real = sum(outcomes)
        return total

    def _product(self, factors: tuple[Expr, ...], point: Point) -> Real:
        # Where a condition fails, the other factors need no value.
        if not all(self.holds(f, point) for f in factors if isinstance(f, Condition)):
            return 0
        outcomes = [self.outcome(f, point) for f in factors if not isinstance(f, Condition)]
        finite: Real = math.prod(outcome for outcome in outcomes if isinstance(outcome, Real))
        infinite = [outcome for outcome in outcomes if not isinstance(outcome, Real)]
        if infinite:
            sign = _sign(finite)
            raise NotFinite(sign * math.prod(infinite)) if sign else Undefined
        return finite

    def _element(self, vector: Expr, index: int, point: Point) -> Real:
        if not vector.is_Symbol:
            return self.value(Element(vector, index), point)
        if not 1 <= index <= self.size(vector, point):
            raise Undefined
        return _looked_up((vector, index), point)

    def _loop(self, loop: OverIndex, indices: range, point: Point) -> Real:
        inside = ({**point, loop.variable: index} for index in indices)
        if isinstance(loop, ForAll):
            return int(all(self.holds(loop.body, at) for at in inside))
        terms = [self._finite(loop.body, at) for at in inside]
        if isinstance(loop, Summation | ProductOver):
            total: Real = sum(terms) if isinstance(loop, Summation) else math.prod(terms)
            return total
        if not terms:
            raise Undefined
        return self.evaluation.apply(Largest if isinstance(loop, LargestOver) else Smallest, terms)

    def _function(self, expr: Expr, point: Point) -> Real:
        kind = Power if expr.is_Pow else type(expr)
        arguments = [self._finite(arg, point) for arg in expr.args]
        if issubclass(kind, Comparison | Floor | Whole):
            self._require_continuity(expr, arguments)
        if not issubclass(kind, Condition | Log) and not (expr.is_Pow and expr.exp.is_Integer):
            self._spend(_COST_OF_A_FUNCTION)
            growing = arguments[1:] if kind is Power else arguments
            if any(Enclosure.of(x, 16).magnitude() > _LARGEST_ARGUMENT_BITS for x in growing):
                raise Undefined
        if kind is Power and arguments[0] == 0 and not Enclosure.of(arguments[1], 64).is_negative:
            return self.evaluation.apply(kind, [0, _sign(arguments[1])])
        number = self.evaluation.apply(kind, arguments)
        gammas = kind.gammas(*arguments) if issubclass(kind, GammaRatio) else ()
        # At a pole the ratio may be finite, but which limit is meant is a convention.
        if isinstance(number, Enclosure) and any(_may_be_pole(x) for x, _ in gammas):
            raise Undefined
        return number

    def _require_continuity(self, jump: Expr, arguments: list[Real]) -> None:
        if depends(jump, *self.setting.continuous):
            first, last = arguments[0], arguments[-1]
            is_whole = not isinstance(first, Enclosure) and first.denominator == 1
            if first == last if isinstance(jump, Comparison) else is_whole:
                raise Undefined

    def _by_numerics(self, expr: Expr, point: Point) -> Real:
        """An integral, a long sum or a root."""
        values = {name: self._given(name, point) for name in free_symbols(expr)}
        self._spend(_COST_OF_NUMERICS if values else 1)
        closed = substitute(expr, values)
        if closed in NOT_FINITE:
            raise Undefined
        if values and isinstance(closed, OverIndex) and (closed.upper - closed.lower).is_Integer:
            self._spend(max(0, int(closed.upper - closed.lower)))
        if isinstance(closed, Integral | Summation) and closed not in self._convergent:
            if (
                decided(AtMost(closed.lower, closed.upper + isinstance(closed, Summation) * ONE))
                is not TRUE
            ):
                raise Undefined
            verdict = closed.convergence()
            if verdict.is_finite is False:  # It may still converge conditionally.
                raise Undefined if verdict.limit is UNDEFINED else NotFinite(verdict.limit)
            self._convergent.add(closed)
        return self.evaluation.value(closed)

    def _given(self, name: Symbol, point: Point) -> Expr:
        if name not in self.setting.sizes:
            return rational(_looked_up(name, point))
        indices = range(1, self.size(name, point) + 1)
        return Data(name.name, [_looked_up((name, index), point) for index in indices])


def _looked_up(slot: Slot, point: Point) -> Exact:
    if slot not in point:
        raise Unassigned
    return point[slot]


def _may_be_pole(x: Real) -> bool:
    ends = Enclosure.of(x, 64)
    return not ends.is_positive and Whole.enclose(ends, 64) != 0


def _sign(number: Real) -> int:
    ends = Enclosure.of(number, 64)
    if not (ends.is_point or ends.is_positive or ends.is_negative):
        raise Undefined
    return ends.is_positive - ends.is_negative
