"""Proof that two expressions are equal wherever both are defined, case by case."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AtMost,
    Comparison,
    Condition,
    Connective,
    Equal,
    If,
    Less,
    Not,
    negation,
)
from exactbayes.algebra.elementary import Absolute, Largest, Log, Smallest, base_and_exponent
from exactbayes.algebra.gammas import Factorial, GammaOf
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    exact,
    free_symbols,
    walk,
)
from exactbayes.algebra.substitution import rebuilt, rewritten, substitute
from exactbayes.algebra.tidy import with_exact_parts
from exactbayes.checks.proving.normal_form import NormalForm, Spellings, has_factorial
from exactbayes.checks.proving.telescoping import telescopings
from exactbayes.checks.proving.terms import OutOfReach
from exactbayes.checks.setting import Setting
from exactbayes.errors import ExactBayesError

_MOST_CASES = 200
_DEEPEST_CASES = 24
_MOST_PEELED = 4
_MOST_VALUES = 12


class Attempt(NamedTuple):
    is_proved: bool
    remainder: Expr | None = None
    """left - right with what cancels gone, if there were no cases to tell apart."""


def prove(left: Expr, right: Expr, setting: Setting) -> Attempt:
    if left == right:
        return Attempt(True)
    known = setting.about(left, right).known.plus(*definedness(left))
    known = known.plus(*(has_factorial(n) for side in (left, right) for n in _factorials(side)))
    try:
        return _Proof(setting).by_cases(left, right, known)
    except (OutOfReach, ExactBayesError):
        return Attempt(False)


class _Proof:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._met = Spellings()
        self._cases = self._depth = 0
        self._may_telescope = True

    def by_cases(self, left: Expr, right: Expr, known: Assumptions) -> Attempt:
        self._cases += 1
        if self._cases > _MOST_CASES or self._depth > _DEEPEST_CASES:
            raise OutOfReach
        if definition := self._definition(known):
            conditions = [substitute(condition, definition) for condition in known.conditions]
            sides = substitute(left, definition), substitute(right, definition)
            return Attempt(FALSE in conditions or self._holds(*sides, Assumptions(conditions)))
        left, right = (with_exact_parts(known.refined(side)) for side in (left, right))
        if left == right:
            return Attempt(True)
        condition = next((c for side in (left, right) for c in _open_cases(side)), None)
        if condition is None:
            attempt = self._by_rewriting(left, right, known)
            is_proved = (
                attempt.is_proved
                or self._by_values(left, right, known)
                or self._by_telescoping(left, right, known)
            )
            return attempt._replace(is_proved=is_proved)
        cases = ((self._opened(condition), TRUE), (self._opened(negation(condition)), FALSE))
        for case, truth in cases:
            sides = _settled(left, condition, truth), _settled(right, condition, truth)
            if not self._holds(*sides, known.plus(case, *_ties(case, known))):
                return Attempt(False)
        return Attempt(True)

    def _holds(self, left: Expr, right: Expr, known: Assumptions) -> bool:
        self._depth += 1
        is_proved = self.by_cases(left, right, known).is_proved
        self._depth -= 1
        return is_proved

    def _by_rewriting(self, left: Expr, right: Expr, known: Assumptions) -> Attempt:
        left, right = _on_common_ranges(left, right, known)
        left, right = _infinite_or_same(left, known), _infinite_or_same(right, known)
        if left in NOT_FINITE or right in NOT_FINITE:
            return Attempt(left == right)
        form = NormalForm(known, self._met)
        if left.is_Mul and form.cancel(left, right):
            return Attempt(True)
        remainder = form.settled(left - right)
        for total, value in _stated_totals(known) if remainder is not ZERO else ():
            scale, atom = form.of(total).as_coeff_Mul()
            if isinstance(atom, Summation):
                remainder = form.settled(remainder.xreplace({atom: value / scale}))
        if remainder is ZERO:
            return Attempt(True)
        direction = known.direction(left)
        if direction and direction == known.direction(right) and _has_roots(remainder):
            return Attempt(form.settled(left**2 - right**2) is ZERO, remainder)
        return Attempt(False, remainder)

    def _by_values(self, left: Expr, right: Expr, known: Assumptions) -> bool:
        """A whole number that has only a few values takes each in turn."""
        for name in sorted(free_symbols(left) | free_symbols(right), key=str):
            lower, upper = known.constant_ends(name)
            is_bounded = lower is not None and upper is not None and upper - lower < _MOST_VALUES
            if is_bounded and known.is_whole(name):
                values = range(math.ceil(exact(lower)), math.floor(exact(upper)) + 1)
                return all(self._holds(left, right, known.plus(Equal(name, k))) for k in values)
        return False

    def _by_telescoping(self, left: Expr, right: Expr, known: Assumptions) -> bool:
        for obligations in telescopings(left, right, known) if self._may_telescope else ():
            self._may_telescope = False  # An obligation is proved without it.
            is_proved = all(self._holds(*obligation) for obligation in obligations)
            self._may_telescope = True
            if is_proved:
                return True
        return False

    def _definition(self, known: Assumptions) -> dict[Symbol, Expr]:
        """A symbol that an equation determines."""
        for equation in (c for c in known.conditions if isinstance(c, Equal)):
            names = free_symbols(equation) - self._setting.sizes.keys()
            for name in sorted(names, key=lambda name: (name != equation.args[0], name.name)):
                line = slope_and_offset(equation.gap, name)
                if line and line[0].is_Rational and line[0] is not ZERO:
                    return {name: -line[1] / line[0]}
        return {}

    def _opened(self, condition: Expr) -> Expr:
        """Without the single value of a density's variable at which an inequality is tied."""
        for x in self._setting.continuous if isinstance(condition, AtMost) else ():
            line = slope_and_offset(condition.gap, x)
            if line and line[0].is_Rational and line[0] is not ZERO:
                return Less(*condition.args)
        return condition


def _open_cases(expr: Expr) -> Iterator[Expr]:
    """The comparisons on which the form of the expression turns."""
    if not isinstance(expr, Binder):
        for arg in expr.args:
            yield from _open_cases(arg)
    if isinstance(expr, Largest | Smallest):
        yield Less(*expr.args[:2])
    elif isinstance(expr, Absolute):
        yield Less(expr.args[0], ZERO)
    elif isinstance(expr, Condition) and not isinstance(expr, Connective | Not):
        yield expr


def _settled(expr: Expr, condition: Expr, truth: Expr) -> Expr:
    if expr == condition:
        return truth
    if isinstance(expr, Binder):
        return expr
    if isinstance(expr, If) and (holds := _settled(expr.args[0], condition, truth)).is_Number:
        return _settled(expr.args[1 if holds else 2], condition, truth)
    args = [_settled(arg, condition, truth) for arg in expr.args]
    return ZERO if expr.is_Mul and ZERO in args else rebuilt(expr, args)


def _ties(case: Expr, known: Assumptions) -> list[Expr]:
    is_tied = isinstance(case, Comparison) and known.plus(case).signs(case.gap) == {0}
    return [Equal(*case.args)] if is_tied else []


def _stated_totals(known: Assumptions) -> Iterator[tuple[Expr, Expr]]:
    for equation in (c for c in known.conditions if isinstance(c, Equal)):
        yield from (pair for pair in (equation.args, equation.args[::-1]) if pair[0].has(Summation))


def _infinite_or_same(expr: Expr, known: Assumptions) -> Expr:
    """oo times a factor of known sign."""
    coefficient, rest = expr.as_coeff_Mul()
    if coefficient in (INFINITY, -INFINITY) and known.signs(rest) in ({1}, {-1}):
        return coefficient * known.direction(rest)
    return expr


def _has_roots(expr: Expr) -> bool:
    return any(base_and_exponent(part)[1].as_coeff_Add()[0].q == 2 for part in walk(expr))


def _on_common_ranges(left: Expr, right: Expr, known: Assumptions) -> tuple[Expr, Expr]:
    """A sum or product with a few more terms than another gives them up, so that both are alike."""
    loops = [p for s in (left, right) for p in walk(s) if isinstance(p, Summation | ProductOver)]

    def peeled(loop: Expr) -> Expr:
        if not isinstance(loop, Summation | ProductOver):
            return loop
        body, i, lower, upper = loop.args
        first = _excess([other.lower - lower for other in loops])
        last = _excess([upper - other.upper for other in loops])
        if not (first or last) or not known.is_nonnegative(upper - lower + 1 - first - last):
            return loop
        indices = [*(lower + k for k in range(first)), *(upper - k for k in range(last))]
        terms = (substitute(body, {i: index}) for index in indices)
        return loop.combine(type(loop)(body, i, lower + first, upper - last), *terms)

    return (rewritten(left, peeled), rewritten(right, peeled)) if len(loops) > 1 else (left, right)


def _excess(differences: list[Expr]) -> int:
    return max((int(d) for d in differences if d.is_Integer and 0 < d <= _MOST_PEELED), default=0)


def _unconditional_parts(expr: Expr) -> Iterator[Expr]:
    """Those that must have a value for the whole to have one."""
    yield expr
    is_guarded = expr.is_Mul and any(isinstance(arg, Condition) for arg in expr.args)
    if not (is_guarded or isinstance(expr, If | Binder | Connective)):
        for arg in expr.args:
            yield from _unconditional_parts(arg)


def definedness(expr: Expr) -> Iterator[Expr]:
    """What its logarithms and roots need."""
    for part in _unconditional_parts(expr):
        base, exponent = base_and_exponent(part)
        if isinstance(part, Log):
            yield Less(ZERO, part.args[0])
        elif exponent.is_Rational and not exponent.is_Integer:
            yield (Less if exponent < 0 else AtMost)(ZERO, base)


def _factorials(expr: Expr) -> Iterator[Expr]:
    for part in _unconditional_parts(expr):
        if isinstance(part, Factorial | GammaOf):
            yield part.gammas(*part.args)[0][0] - ONE
