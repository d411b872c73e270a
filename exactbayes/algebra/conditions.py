"""Conditions, as expressions that are 1 where they hold and 0 elsewhere.

So a condition is its own indicator function: it can multiply a density, or sit in an exponent.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import sympy

from exactbayes.algebra.elementary import base_and_exponent
from exactbayes.algebra.node import (
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Compiled,
    Expr,
    Node,
    Symbol,
    derivative,
)
from exactbayes.numerics.enclosure import Enclosure, Exact, Real

if TYPE_CHECKING:
    from exactbayes.algebra.evaluation import Evaluation

TRUE, FALSE = ONE, ZERO


def undecided(prec: int) -> Enclosure:
    """The value of a condition that this precision cannot settle."""
    return Enclosure.between(0, 1, prec)


def as_boolean(condition: Expr) -> Expr:
    """SymPy's truth value for an argument that is already in SymPy's spelling."""
    return sympy.true if condition is TRUE else sympy.false if condition is FALSE else condition


class Condition(Node):
    """Its `in_sympy` is a SymPy Boolean."""

    def negated(self) -> Expr:
        return Not(self)

    def _eval_power(self, exponent: Expr) -> Expr | None:
        return self if exponent.is_Rational and exponent > 0 else None

    def _eval_derivative(self, variable: Symbol) -> Expr:
        return ZERO  # Away from its jumps, which callers split at.


def negation(condition: Expr) -> Expr:
    return 1 - condition if condition in (TRUE, FALSE) else condition.negated()


class Comparison(Condition):
    """Of args (left, right). `label` is its operator."""

    accepts: ClassVar[frozenset[int]]
    """The signs of left - right for which it holds."""

    @cached_property
    def has_finite_sides(self) -> bool:
        return not any(side in NOT_FINITE for side in self.args)

    @cached_property
    def gap(self) -> Expr:
        """right - left."""
        return self.args[1] - self.args[0]

    @classmethod
    def fold(cls, left: Expr, right: Expr) -> Expr | None:
        if UNDEFINED in (left, right):
            return FALSE
        if left == right:
            return sympy.Integer(0 in cls.accepts)
        if left.is_Rational and right.is_Rational:
            return None
        if any(isinstance(side, If) for side in (left, right)):
            return None
        if left in NOT_FINITE or right in NOT_FINITE:
            left, right = (side if side in NOT_FINITE else ZERO for side in (left, right))
        difference = left - right
        if difference.is_Number and difference is not UNDEFINED:
            return sympy.Integer(int(sympy.sign(difference)) in cls.accepts)
        return None

    @classmethod
    def exact(cls, left: Exact, right: Exact, bits: int) -> Exact:
        return int((left > right) - (left < right) in cls.accepts)

    @classmethod
    def enclose(cls, left: Real, right: Real, prec: int) -> Real:
        difference = Enclosure.of(left, prec) - right
        signs = {0} if difference.overlaps(0) else set()
        signs |= {-1} if difference.lower().is_negative else set()
        signs |= {1} if difference.upper().is_positive else set()
        return 1 if signs <= cls.accepts else undecided(prec) if signs & cls.accepts else 0

    @classmethod
    def in_sympy(cls, left: Expr, right: Expr) -> Expr:
        return sympy.Rel(left, right, cls.label, evaluate=False)


class Less(Comparison):
    label = "<"
    accepts = frozenset({-1})

    def negated(self) -> Expr:
        return AtMost(*reversed(self.args))


class AtMost(Comparison):
    label = "<="
    accepts = frozenset({-1, 0})

    def negated(self) -> Expr:
        return Less(*reversed(self.args))


class Equal(Comparison):
    label = "=="
    accepts = frozenset({0})


class Whole(Condition):
    """The argument is an integer."""

    label = "whole"

    @classmethod
    def fold(cls, x: Expr) -> Expr | None:
        return FALSE if x in NOT_FINITE else None

    @classmethod
    def exact(cls, x: Exact, bits: int) -> Exact:
        return int(x.denominator == 1)

    @classmethod
    def enclose(cls, x: Enclosure, prec: int) -> Real:
        if not x.is_finite or x.magnitude() > prec:
            return undecided(prec)
        below = x.upper().fixed_point(0)[0]
        return 0 if x.is_above(below) else 1 if x.is_point else undecided(prec)

    @classmethod
    def in_sympy(cls, x: Expr) -> Expr:
        return sympy.Eq(sympy.floor(x, evaluate=False), x, evaluate=False)


class Not(Condition):
    """Built by `negation`, which turns inequalities round instead."""

    label = "not"

    @classmethod
    def exact(cls, holds: Exact, bits: int) -> Exact:
        return 1 - holds

    @classmethod
    def enclose(cls, holds: Real, prec: int) -> Real:
        return undecided(prec)

    @classmethod
    def in_sympy(cls, holds: Expr) -> Expr:
        return sympy.Not(as_boolean(holds), evaluate=False)

    def negated(self) -> Expr:
        return self.args[0]


class Connective(Condition):
    decisive: ClassVar[int]
    """The value of one part that settles the whole."""

    @classmethod
    def fold(cls, *args: Expr) -> Expr | None:
        flat = (part for arg in args for part in (arg.args if type(arg) is cls else (arg,)))
        parts = [part for part in dict.fromkeys(flat) if part != 1 - cls.decisive]
        if cls.decisive in parts:
            return sympy.Integer(cls.decisive)
        if len(parts) <= 1:
            return parts[0] if parts else sympy.Integer(1 - cls.decisive)
        return sympy.Expr.__new__(cls, *parts)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        parts = [evaluation.function(part, variables) for part in self.args]

        def connected(point: tuple[Real, ...]) -> Real:
            result: Real = 1 - self.decisive
            for part in parts:
                value = part(point)
                if value == self.decisive:
                    return value
                if isinstance(value, Enclosure):
                    result = value
            return result

        return connected


class AllOf(Connective):
    label = "and"
    decisive = 0

    @classmethod
    def in_sympy(cls, *parts: Expr) -> Expr:
        return sympy.And(*map(as_boolean, parts), evaluate=False)

    def negated(self) -> Expr:
        return AnyOf(*map(negation, self.args))


class AnyOf(Connective):
    label = "or"
    decisive = 1

    @classmethod
    def in_sympy(cls, *parts: Expr) -> Expr:
        return sympy.Or(*map(as_boolean, parts), evaluate=False)

    def negated(self) -> Expr:
        return AllOf(*map(negation, self.args))


def positive(expr: Expr) -> Expr:
    """The condition that it is positive; for a root, that what is under the root is."""
    base, exponent = base_and_exponent(expr)
    return Less(ZERO, base if exponent.is_Rational and not exponent.is_Integer else expr)


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    """The separate conditions that together make this one."""
    if isinstance(condition, AllOf):
        return tuple(condition.args)
    return () if condition is TRUE else (condition,)


class If(Node):
    """If(condition, then, otherwise). The branch that is not taken may be undefined."""

    label = "if"
    tests_first_argument = True

    @classmethod
    def fold(cls, condition: Expr, then: Expr, otherwise: Expr) -> Expr | None:
        if condition is TRUE or then == otherwise:
            return then
        return otherwise if condition is FALSE else None

    @classmethod
    def in_sympy(cls, condition: Expr, then: Expr, otherwise: Expr) -> Expr:
        return sympy.Piecewise((then, as_boolean(condition)), (otherwise, True), evaluate=False)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        condition, then, otherwise = (evaluation.function(arg, variables) for arg in self.args)

        def chosen(point: tuple[Real, ...]) -> Real:
            holds = condition(point)
            if isinstance(holds, Enclosure):
                return evaluation.either(then, otherwise, point)
            return then(point) if holds else otherwise(point)

        return chosen

    def _eval_derivative(self, variable: Symbol) -> Expr:
        condition, *branches = self.args
        return If(condition, *(derivative(branch, variable) for branch in branches))
