"""The scales on which functions of a large X are compared."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cmp_to_key
from typing import NamedTuple

import sympy

from exactbayes.algebra.asymptotics.constants import BOUND_BITS, Constants, Undecided, product
from exactbayes.algebra.elementary import Exp, Log, power
from exactbayes.algebra.node import HALF, ONE, ZERO, Expr
from exactbayes.numerics import backend
from exactbayes.numerics.enclosure import Enclosure

Bound = Callable[[int], Enclosure]
"""From `start`, a number that serves for all X >= 2**start. It may be infinite."""
UNBOUNDED = Enclosure.between(0, None, BOUND_BITS)


class Monomial(NamedTuple):
    """X**power * log(X)**log_power * exp(sum of c*m), where each m outgrows log X."""

    power: Expr = ZERO
    log_power: Expr = ZERO
    exponent: frozenset[tuple[Monomial, Expr]] = frozenset()

    def times(self, other: Monomial) -> Monomial:
        exponent = self.exponent or other.exponent
        if self.exponent and other.exponent:
            exponent = frozenset(collected([*self.exponent, *other.exponent]).items())
        return Monomial(self.power + other.power, self.log_power + other.log_power, exponent)

    def raised(self, exponent: Expr) -> Monomial:
        inside = frozenset((m, product(c, exponent)) for m, c in self.exponent)
        return Monomial(product(self.power, exponent), product(self.log_power, exponent), inside)

    def over(self, other: Monomial) -> Monomial:
        return self.times(other.raised(-ONE))

    def slope(self) -> list[Term]:
        """The terms of the derivative of its logarithm."""
        terms = [(Monomial(-ONE), self.power), (Monomial(-ONE, -ONE), self.log_power)]
        for m, c in self.exponent:
            terms += [(m.times(n), product(c, d)) for n, d in m.slope()]
        return list(collected(terms).items())

    def constants(self) -> list[Expr]:
        inside = (part for m, c in self.exponent for part in (c, *m.constants()))
        return [self.power, self.log_power, *inside]

    def at(self, large: Expr) -> Expr:
        inside = sympy.Add(*(c * m.at(large) for m, c in self.exponent))
        return power(large, self.power) * power(Log(large), self.log_power) * Exp(inside)


Term = tuple[Monomial, Expr]
UNIT, LARGE, LOGARITHM = Monomial(), Monomial(ONE), Monomial(ZERO, ONE)
LOG_LOG_BOUND = Monomial(ZERO, HALF)
"""0 < log log X < sqrt(log X)"""


def collected(terms: Iterable[Term]) -> dict[Monomial, Expr]:
    groups: dict[Monomial, list[Expr]] = {}
    for monomial, coefficient in terms:
        groups.setdefault(monomial, []).append(coefficient)
    sums = ((m, group[0] if len(group) == 1 else sympy.Add(*group)) for m, group in groups.items())
    return {monomial: total for monomial, total in sums if total is not ZERO}


class Scales:
    """Order and bounds among monomials."""

    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        self._orders: dict[tuple[Monomial, Monomial], int] = {}
        self._suprema: dict[tuple[Monomial, Monomial], Bound] = {}

    def compare(self, first: Monomial, second: Monomial = UNIT) -> int:
        """1 if the first outgrows the second, -1 if it is negligible beside it, 0 if equal."""
        if (first, second) not in self._orders:
            signs = map(self.constants.sign, self.rates(first.over(second)))
            self._orders[first, second] = next((sign for sign in signs if sign), 0)
        return self._orders[first, second]

    def rates(self, monomial: Monomial) -> list[Expr]:
        """Its coefficients, of which the first that is not zero says whether it grows or falls."""
        inside = (c for _, c in self.descending(monomial.exponent))
        return [*inside, monomial.power, monomial.log_power]

    def descending(self, terms: Iterable[Term]) -> list[Term]:
        def order(first: Term, second: Term) -> int:
            if found := self.compare(second[0], first[0]):
                return found
            raise Undecided("has two terms that cannot be told apart")

        return sorted(terms, key=cmp_to_key(order))

    def supremum(self, top: Monomial, bottom: Monomial) -> Bound:
        """For start >= 2, on a ratio that does not grow."""
        if (top, bottom) not in self._suprema:
            ratio = top.over(bottom)
            found = self._exponential(ratio) if ratio.exponent else self._algebraic(ratio)
            self._suprema[top, bottom] = cache(found)
        return self._suprema[top, bottom]

    def _most(self, constant: Expr) -> Enclosure:
        return self.constants.enclosure(constant).upper()

    def _algebraic(self, monomial: Monomial) -> Bound:
        if monomial.log_power is ZERO and monomial.power.is_Integer and monomial.power.p <= 0:
            return lambda start: Enclosure.scaled(1, 1, monomial.power.p * start, BOUND_BITS)
        p, q = self._most(monomial.power), self._most(monomial.log_power)

        def bound(start: int) -> Enclosure:
            logarithm = _LOG_2 * start
            if p.is_positive or (q.is_positive and not p.is_negative):
                return UNBOUNDED
            if q.is_positive:  # It rises until log X = -q/p.
                logarithm = logarithm.maximum(-q / p)
            if monomial.log_power is ZERO:
                return (p * logarithm).exp().upper()
            return (p * logarithm + q * logarithm.log()).exp().upper()

        return bound

    def _exponential(self, monomial: Monomial) -> Bound:
        """Its logarithm is b*(c + smaller terms / b), and 0 < log log X < log X."""
        (leader, coefficient), *rest = self.descending(monomial.exponent)
        rest += [(LOGARITHM, monomial.power), (LOGARITHM, monomial.log_power)]
        rising = [(size, m) for m, c in rest if (size := self._most(c)).is_positive]
        others = [(size, self.supremum(m, leader)) for size, m in rising]
        first, reciprocal = self._most(coefficient), self.supremum(UNIT, leader)

        def bound(start: int) -> Enclosure:
            rate = first + most_of_products((size, ratio(start)) for size, ratio in others)
            if not rate.is_negative:
                return UNBOUNDED
            return (rate.upper() / reciprocal(start).upper()).exp().upper()

        return bound


def most_of_products(pairs: Iterable[tuple[Enclosure, Enclosure]]) -> Enclosure:
    """An upper bound on the sum of products of numbers that are not negative."""
    total = backend.ZERO
    for first, second in pairs:
        if backend.ZERO in (first.hi, second.hi):
            continue
        if not (first.is_finite and second.is_finite):
            return UNBOUNDED
        term = backend.multiply(first.hi, second.hi, BOUND_BITS, backend.UP)
        total = backend.add(total, term, BOUND_BITS, backend.UP)
    return Enclosure(total, total, BOUND_BITS)


_LOG_2 = Enclosure.of(2, BOUND_BITS).log()
