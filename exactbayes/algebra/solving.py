"""Equations and inequalities solved for one variable, by undoing one operation at a time."""

from __future__ import annotations

import math

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AllOf,
    AnyOf,
    AtMost,
    Condition,
    Connective,
    Equal,
    If,
    Less,
    Not,
    negation,
)
from exactbayes.algebra.elementary import (
    Absolute,
    Exp,
    Floor,
    Largest,
    Log,
    Power,
    Smallest,
    power,
)
from exactbayes.algebra.indexed import ForAll, LargestOver, SmallestOver
from exactbayes.algebra.linear import linear_terms, polynomial, quadratic_coefficients
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, depends
from exactbayes.algebra.rational import factored
from exactbayes.algebra.tidy import tidy

_LARGEST_EXACT_EXPONENT = 1000


def _with_logs_joined(expr: Expr, x: Symbol) -> Expr:
    """c log(u) - c log(v) as c log(u/v), so that x is inside one function."""
    terms = linear_terms(expr, x)
    constant = terms.pop(ONE, ZERO)
    if len(terms) < 2 or not all(isinstance(statistic, Log) for statistic in terms):
        return expr
    scale = next(iter(terms.values()))
    inside = sympy.Mul(*(power(log.args[0], c / scale) for log, c in terms.items()))
    return constant + scale * Log(inside)


def _as_line(expr: Expr, x: Symbol) -> tuple[Expr, Expr, Expr] | None:
    """(u, a, b) where the expression is a*u + b, and x occurs in u alone."""
    terms = linear_terms(expr, x)
    constant = terms.pop(ONE, ZERO)
    if len(terms) != 1:
        return None
    ((statistic, slope),) = terms.items()
    return statistic, slope, constant


def _exponent_for(value: Expr, base: Expr) -> Expr:
    """A whole one is given exactly, since no enclosure of log(8)/log(2) shows that it is 3."""
    if value.is_Rational and base.is_Rational and value > 0 and base > 0 and base != 1:
        top, bottom = (math.log(number.p) - math.log(number.q) for number in (value, base))
        whole = round(top / bottom) if bottom else 0
        if abs(whole) <= _LARGEST_EXACT_EXPONENT and base**whole == value:
            return sympy.Integer(whole)
    return Log(value) / Log(base)


def inverse(expr: Expr, x: Symbol, target: Expr, known: Assumptions) -> Expr | None:
    """The x at which the expression equals the target, if there can be only one."""
    if expr == x:
        return target
    if isinstance(expr, Exp | Log):
        return inverse(expr.args[0], x, (Log if isinstance(expr, Exp) else Exp)(target), known)
    if expr.is_Pow or isinstance(expr, Power):
        base, exponent = expr.args
        if not depends(base, x):
            return inverse(exponent, x, _exponent_for(target, base), known)
        direction = known.direction(base) if exponent.is_Integer and exponent != -1 else 1
        if depends(exponent, x) or not direction:
            return None
        target *= direction if exponent.is_odd else 1
        if exponent.is_negative:
            target, exponent = tidy(1 / target), -exponent
        return inverse(base, x, direction * power(target, 1 / exponent), known)
    if not (expr.is_Add or expr.is_Mul):
        return None
    line = _as_line(_with_logs_joined(expr, x), x)
    if line is None or line[0] == expr:
        # A ratio of two lines becomes one line when the denominator is cleared.
        tops = [base for base, e in factored(expr - target)[1] if e > 0 and depends(base, x)]
        line, target = _as_line(tops[0], x) if len(tops) == 1 else None, ZERO
    if line is None or line[0] == expr or line[0].is_Mul:
        return None
    return inverse(line[0], x, tidy((target - line[2]) / line[1]), known)


class _Unsolved(Exception):
    pass


def isolated(condition: Expr, x: Symbol, known: Assumptions) -> Expr:
    """An equivalent condition in which x stands alone on one side of each inequality.

    Whatever cannot be solved so is left as it is.
    """
    if not depends(condition, x):
        return condition
    if isinstance(condition, Connective):
        return condition.func(*(isolated(part, x, known) for part in condition.args))
    if isinstance(condition, Not) and isinstance(condition.args[0], Equal):
        left, right = condition.args[0].args
        return isolated(AnyOf(Less(left, right), Less(right, left)), x, known)
    try:
        if isinstance(condition, Equal):
            gap = condition.gap
            return AllOf(_above_zero(gap, AtMost, x, known), _above_zero(-gap, AtMost, x, known))
        if isinstance(condition, Less | AtMost):
            if is_bound(condition, x):
                return condition
            return _above_zero(condition.gap, type(condition), x, known)
        if isinstance(condition, ForAll):
            return _for_all(condition, x, known)
    except _Unsolved:
        pass
    return condition


def is_bound(condition: Expr, x: Symbol) -> bool:
    """Whether it says no more than that x is above or below something else."""
    if not isinstance(condition, Less | AtMost) or x not in condition.args:
        return False
    return not any(depends(side, x) for side in condition.args if side != x)


def _for_all(condition: ForAll, x: Symbol, known: Assumptions) -> Expr:
    limits = condition.args[1:]
    body = isolated(condition.body, x, known.inside(condition))
    if not is_bound(body, x):
        raise _Unsolved
    left, right = body.args
    if left == x:
        return body.func(x, SmallestOver(right, *limits))
    return body.func(LargestOver(left, *limits), x)


def _above_zero(gap: Expr, compare: type[Less | AtMost], x: Symbol, known: Assumptions) -> Expr:
    """compare(0, gap), solved for x."""
    verdict = known.holds(compare(ZERO, gap))
    if verdict is not None or not depends(gap, x):
        return compare(ZERO, gap) if verdict is None else TRUE if verdict else FALSE
    line = _as_line(_with_logs_joined(gap, x), x)
    if line and not line[0].is_Mul and len(known.signs(line[1])) == 1:
        statistic, slope, offset = line
        if 0 in known.signs(slope):
            return known.refined(compare(ZERO, offset))
        return _beyond(statistic, known.direction(slope), tidy(-offset / slope), compare, x, known)
    coefficient, factors = factored(gap)
    sign, open_factors = sympy.sign(coefficient), []
    for base, exponent in factors:
        signs = known.signs(power(base, exponent))
        if len(signs) == 1:
            sign *= next(iter(signs))
        else:
            open_factors.append((base, exponent))
    if len(open_factors) == 1 and open_factors[0][1] == 1 and len(factors) > 1:
        return _above_zero(sign * open_factors[0][0], compare, x, known)
    if len(open_factors) == 1 and open_factors[0][1] == -1:
        return _above_zero(sign * open_factors[0][0], Less, x, known)
    if len(open_factors) == 2 and {exponent for _, exponent in open_factors} == {-1, 1}:
        (top, _), (bottom, _) = sorted(open_factors, key=lambda pair: -pair[1])

        def both(side: int) -> Expr:
            above = _above_zero(side * sign * top, compare, x, known)
            return AllOf(above, _above_zero(side * bottom, Less, x, known))

        return AnyOf(both(1), both(-1))
    if line and line[0] == x and line[1].as_coeff_Mul()[1].is_Symbol:  # Its slope has either sign.
        _, slope, offset = line
        level = tidy(-offset / slope)
        sides = (
            AllOf(Less(ZERO, side * slope), _beyond(x, side, level, compare, x, known))
            for side in (1, -1)
        )
        return known.refined(AnyOf(*sides, AllOf(Equal(slope, ZERO), compare(ZERO, offset))))
    return _quadratic(gap, compare, x, known)


def _quadratic(gap: Expr, compare: type[Less | AtMost], x: Symbol, known: Assumptions) -> Expr:
    coefficients = polynomial(gap, x)
    if not coefficients or max(coefficients) != 2 or not known.sign(coefficients[2]):
        raise _Unsolved
    a, b, c = quadratic_coefficients(coefficients)
    centre = tidy(-b / (2 * a))
    return _beyond(
        (x - centre) ** 2, known.direction(a), tidy(centre**2 - c / a), compare, x, known
    )


def _beyond(
    u: Expr, side: int, level: Expr, compare: type[Less | AtMost], x: Symbol, known: Assumptions
) -> Expr:
    """u above the level (side 1) or below it (side -1), solved for x."""

    def inner(part: Expr, part_side: int, part_level: Expr) -> Expr:
        return _above_zero(part_side * (part - part_level), compare, x, known)

    def for_positive(solved: Expr) -> Expr:
        """For a u that is never negative, whose solution needs a level that is not either."""
        reached = known.refined(AtMost(ZERO, level))
        return AnyOf(negation(reached), solved) if side > 0 else AllOf(reached, solved)

    if u == x:
        return compare(level, x) if side > 0 else compare(x, level)
    if isinstance(u, Log):
        return inner(u.args[0], side, Exp(level))
    if isinstance(u, Largest | Smallest):
        join = AnyOf if u.direction == side else AllOf
        return join(*(inner(arg, side, level) for arg in u.args))
    if isinstance(u, If | Condition):
        holds, then, otherwise = u.args if isinstance(u, If) else (u, ONE, ZERO)
        cases = (holds, then), (negation(holds), otherwise)
        return AnyOf(*(AllOf(isolated(c, x, known), inner(v, side, level)) for c, v in cases))
    if isinstance(u, Floor):
        steps_up = (compare is Less) == (side > 0)
        edge = Floor(level) + 1 if steps_up else -Floor(-level)
        return _above_zero(side * (u.args[0] - edge), AtMost if side > 0 else Less, x, known)
    if isinstance(u, Exp) and known.is_positive(level):
        return inner(u.args[0], side, Log(level))
    if isinstance(u, Absolute):
        join = AnyOf if side > 0 else AllOf
        return join(inner(u.args[0], side, level), inner(-u.args[0], side, level))
    if not (u.is_Pow or isinstance(u, Power)):
        raise _Unsolved
    base, exponent = u.args
    if not depends(base, x) and known.is_positive(level) and known.sign(base - 1):
        return inner(exponent, side * known.direction(base - 1), _exponent_for(level, base))
    if depends(exponent, x) or not known.sign(exponent):
        raise _Unsolved
    if exponent.is_even and not known.is_nonnegative(base):
        base = Absolute(base)
    if not known.is_nonnegative(base):
        raise _Unsolved
    if known.is_positive(level):
        return inner(base, side * known.direction(exponent), power(level, 1 / exponent))
    if not known.is_positive(exponent):
        raise _Unsolved
    root = power(known.refined(Largest(level, ZERO)), 1 / exponent)
    return for_positive(inner(base, side, root))
