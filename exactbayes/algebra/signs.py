"""The signs and bounds that an expression has by its form alone, given those of its parts."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING, TypeAlias

import sympy

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import AtMost, Condition, If, Less, negation
from exactbayes.algebra.elementary import (
    Absolute,
    Exp,
    Floor,
    Largest,
    Log,
    Power,
    Smallest,
)
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import LargestOver, ProductOver, SmallestOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import ONE, ZERO, Expr, rational
from exactbayes.algebra.vectors import Data, Element, Length, Vector

if TYPE_CHECKING:
    from exactbayes.algebra.assumptions import Assumptions

Signs: TypeAlias = frozenset[int]
ANY: Signs = frozenset({-1, 0, 1})
POSITIVE: Signs = frozenset({1})
NEGATIVE: Signs = frozenset({-1})
NONNEGATIVE: Signs = frozenset({0, 1})


def is_probability(expr: Expr) -> bool:
    """Whether it is a node for a cdf or a tail. Those alone have a complement."""
    return hasattr(expr, "complement")


def _of_product(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def _of_sum(a: Signs, b: Signs) -> Signs:
    if any(x * y < 0 for x in a for y in b):
        return ANY
    return frozenset(x or y for x in a for y in b)


def _of_power(base: Signs, exponent: Expr, known: Assumptions) -> Signs:
    if exponent.is_Integer:
        signs = base if exponent % 2 else frozenset(map(abs, base))
        return signs - {0} if exponent < 0 else signs
    if -1 in base and not exponent.is_Rational:
        return ANY
    return NONNEGATIVE if 0 in base and not known.is_positive(-exponent) else POSITIVE


def signs_by_form(expr: Expr, known: Assumptions) -> Signs:
    if expr.is_Add or expr.is_Mul:
        return reduce(_of_sum if expr.is_Add else _of_product, map(known.signs, expr.args))
    if isinstance(expr, Blend):
        return NONNEGATIVE
    if expr.is_Pow or isinstance(expr, Power):
        return _of_power(known.signs(expr.args[0]), expr.args[1], known)
    if expr is sympy.pi or isinstance(expr, Exp):
        return POSITIVE
    if isinstance(expr, Log):
        return known.signs(expr.args[0] - 1)
    if isinstance(expr, Absolute):
        return frozenset(map(abs, known.signs(expr.args[0])))
    if isinstance(expr, Condition | Length) or is_probability(expr):
        return NONNEGATIVE
    if isinstance(expr, GammaRatio):
        is_regular = all(known.is_positive(x) for x, _ in expr.gammas(*expr.args))
        return POSITIVE if is_regular else ANY
    if isinstance(expr, If):
        condition, then, otherwise = expr.args
        return known.plus(condition).signs(then) | known.plus(negation(condition)).signs(otherwise)
    if isinstance(expr, Largest | Smallest):
        pick = max if isinstance(expr, Largest) else min
        options = map(known.signs, expr.args)
        return reduce(lambda a, b: frozenset(pick(x, y) for x in a for y in b), options)
    if isinstance(expr, Element) and isinstance(expr.args[0], Vector):
        return frozenset().union(*map(known.signs, expr.args[0].args))
    if isinstance(expr, LargestOver | SmallestOver):
        return known.inside(expr).signs(expr.body)
    if isinstance(expr, Summation | ProductOver | Integral):
        signs = known.inside(expr).signs(expr.body)
        if isinstance(expr, ProductOver):
            return ANY if -1 in signs else signs | POSITIVE
        is_filled = (AtMost if isinstance(expr, Summation) else Less)(expr.lower, expr.upper)
        return _of_sum(signs, signs) | (frozenset() if known.holds(is_filled) else {0})
    return ANY


def bounds_on(term: Expr, known: Assumptions) -> list[Expr]:
    """Inequalities, beyond its sign, that hold for the term."""
    if isinstance(term, Condition) or is_probability(term):
        return [AtMost(term, ONE)]
    if isinstance(term, Largest | Smallest):
        return [AtMost(ZERO, term.direction * (term - arg)) for arg in term.args]
    if isinstance(term, Floor):
        return [AtMost(term, term.args[0]), Less(term.args[0], term + 1)]
    if isinstance(term, Element) and isinstance(term.args[0], Data) and term.args[0].values:
        data = term.args[0]
        return [AtMost(rational(data.smallest), term), AtMost(term, rational(data.largest))]
    if isinstance(term, Exp):
        logarithm = known.signs(term.args[0])
    elif (term.is_Pow or isinstance(term, Power)) and known.is_nonnegative(term.args[0]):
        logarithm = _of_product(known.signs(term.args[0] - 1), known.signs(term.args[1]))
    else:
        return []
    compare = AtMost if 0 in logarithm else Less
    facts = [] if 1 in logarithm else [compare(term, ONE)]
    return facts + ([] if -1 in logarithm else [compare(ONE, term)])
