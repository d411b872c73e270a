"""Proved enclosures of an expression, and of its mass, next to a point or far out."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

import sympy

from exactbayes.algebra.asymptotics.behaviour import Approach
from exactbayes.algebra.asymptotics.constants import BOUND_BITS, Cancelled
from exactbayes.algebra.asymptotics.expansions import Expansion
from exactbayes.algebra.asymptotics.monomials import UNBOUNDED, UNIT, Monomial
from exactbayes.algebra.asymptotics.rules import Expander
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import NOT_FINITE, ONE, ZERO, Expr
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.quadrature.pieces import FIRST_START

_SETTLED = Fraction(3, 2)


class Tail:
    """The mass of an integrable expression between the point and where X is large.

    The error falls like X**-order beside a power of X. Order 0 is order 1, with bounds only where
    the expression keeps one sign. Raises Undecided.
    """

    def __init__(self, expr: Expr, approach: Approach, order: int) -> None:
        def question(expander: Expander) -> tuple[Expander, Expansion]:
            mass = approach.mass(expr, expander)
            if mass.terms:
                mass = expander.leading(mass)
                if not order:
                    expander.sign(mass)  # Requires that the first term outweighs the rest.
            elif mass.remainder:
                borderline = Monomial(-ONE, -ONE)
                if expander.scales.compare(mass.remainder.monomial, borderline) >= 0:
                    raise Cancelled("has terms that cancel beyond those computed")
            return expander, expander.integral_to_infinity(mass)

        self._expander, self._mass = approach.until_known(question, order=max(1, order))
        scale = self._expander.size(self._mass).monomial
        self.is_exponential = bool(scale.exponent)
        self.is_logarithmic = not scale.exponent and scale.power is ZERO and scale != UNIT
        self._large = large = sympy.Dummy("X", real=True)
        self._terms = sympy.Add(*(c * m.at(large) for m, c in self._mass.terms))
        self._last = 0, UNBOUNDED, False

    def beyond(self, large: Real, evaluation: Evaluation) -> Enclosure:
        """The mass beyond X = large; the whole line where that is too near for the bounds."""
        prec, remainder = evaluation.prec, self._mass.remainder
        bound = self._bound(Enclosure.of(large, BOUND_BITS).lower().magnitude() - 1)
        if not bound.is_finite:
            return Enclosure.between(None, None, prec)
        point = (Enclosure.of(large, prec),)
        error: Real = 0
        if remainder:
            scale = evaluation.function(remainder.monomial.at(self._large), (self._large,))
            error = bound * scale(point)
        value = evaluation.function(self._terms, (self._large,))(point)
        return Enclosure.of(value, prec).widened(error)

    def _bound(self, start: int) -> Enclosure:
        """On the remainder. Once it has stopped falling, it serves for all later starts."""
        last_start, last, is_settled = self._last
        if is_settled and start >= last_start:
            return last
        if start < FIRST_START or not all(holds(start) for holds in self._expander.requirements):
            return UNBOUNDED
        remainder = self._mass.remainder
        bound = remainder.bound(start) if remainder else Enclosure.of(0, BOUND_BITS)
        if start > last_start and bound.is_finite:
            self._last = start, bound, last.is_below(bound * _SETTLED)
        return bound


class Vicinity:
    """The values that an expression takes between the point and where X is large.

    Raises Undecided.
    """

    def __init__(self, expr: Expr, approach: Approach) -> None:
        self._expander, self.limit, self._small = approach.until_known(partial(_split, expr))
        """What is small is the distance to the limit, or the reciprocal of what grows."""
        self._size = self._expander.supremum(self._small)
        self._needed_for_size = len(self._expander.requirements)
        self._sign = self._expander.sign(self._small)

    def trend(self, start: int) -> int | None:
        """For X >= 2**start: 1 if it is above its limit, -1 if below, 0 if at it; else None."""
        if not all(holds(start) for holds in self._expander.requirements):
            return None
        return -self._sign if self.limit in NOT_FINITE else self._sign

    def values(self, start: int, prec: int) -> Enclosure:
        """For X >= 2**start; the whole line where that is too near to tell."""
        unknown, trend = Enclosure.between(None, None, prec), self.trend(start)
        if not all(holds(start) for holds in self._expander.requirements[: self._needed_for_size]):
            return unknown
        size, limit = self._size(start).upper(), Evaluation(prec).enclosure(self.limit)
        if not size.is_finite or (trend is None and not limit.is_finite):
            return unknown
        if trend is None:
            return limit.widened(size)
        return limit.hull(limit + size * trend if limit.is_finite else -trend / size)


def _split(expr: Expr, expander: Expander) -> tuple[Expander, Expr, Expansion]:
    value = expander.expand(expr)
    limit = expander.limit(value)
    small = expander.power(value, -ONE) if limit in NOT_FINITE else expander.split(value)[2]
    return expander, limit, expander.leading(small)
