"""Arithmetic on asymptotic expansions in a large X, with a proved bound on every remainder.

The coefficients are exact expressions, so what cancels is seen to cancel. The bounds are lazy:
they are worked out, for X >= 2**start, only when somebody asks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import sympy

from exactbayes.algebra.asymptotics.constants import (
    BOUND_BITS,
    Cancelled,
    Constants,
    Undecided,
    logarithm,
    product,
)
from exactbayes.algebra.asymptotics.monomials import (
    LOG_LOG_BOUND,
    LOGARITHM,
    UNIT,
    Bound,
    Monomial,
    Scales,
    Term,
    collected,
    most_of_products,
)
from exactbayes.algebra.elementary import Exp, power
from exactbayes.algebra.node import INFINITY, ONE, ZERO, Expr, rational
from exactbayes.numerics.enclosure import Enclosure

Requirement = Callable[[int], bool]
"""It must hold of `start` for any of the bounds to be valid."""

_MOST_LARGE_TERMS = 24
_MOST_PRODUCTS = 50_000
"""Of two terms, each counted by the length of its coefficients."""
_PRODUCTS_FOR_A_ROW = 1_000
_NOTHING = Enclosure.of(0, BOUND_BITS)


class Remainder(NamedTuple):
    """Something no larger in size than bound * monomial."""

    monomial: Monomial
    bound: Bound

    def times(self, other: Remainder) -> Remainder:
        return Remainder(
            self.monomial.times(other.monomial),
            lambda start: self.bound(start) * other.bound(start),
        )


class Expansion(NamedTuple):
    """Terms in falling order, all of which outgrow the remainder. With none, it is exact."""

    terms: tuple[Term, ...] = ()
    remainder: Remainder | None = None

    def scaled(self, coefficient: Expr, monomial: Monomial, constants: Constants) -> Expansion:
        if coefficient is ZERO:
            return Expansion()
        factor = Remainder(monomial, lambda _: constants.size(coefficient))
        terms = tuple((m.times(monomial), product(c, coefficient)) for m, c in self.terms)
        return Expansion(terms, self.remainder and self.remainder.times(factor))


def constant(value: Expr) -> Expansion:
    return Expansion(() if value is ZERO else ((UNIT, value),))


class Calculus:
    """Operations that keep `order` small terms."""

    def __init__(self, order: int, constants: Constants) -> None:
        self.order, self.constants, self.scales = order, constants, Scales(constants)
        self.requirements: list[Requirement] = []
        self._products_left = _MOST_PRODUCTS

    def allow_products(self, rows: int) -> None:
        self._products_left += rows * _PRODUCTS_FOR_A_ROW

    def gather(self, terms: Iterable[Term], remainders: Iterable[Remainder | None]) -> Expansion:
        compare = self.scales.compare
        errors = [remainder for remainder in remainders if remainder]
        floor = None
        for error in errors:
            floor = error.monomial if not floor or compare(error.monomial, floor) > 0 else floor
        kept: list[Term] = []
        dropped: list[Term] = []
        for term in collected(terms).items():
            (dropped if floor and compare(term[0], floor) <= 0 else kept).append(term)
        kept = self.scales.descending(kept)
        if len(kept) > self.order:
            count = self.order + sum(self._may_be_large(m) for m, _ in kept[:_MOST_LARGE_TERMS])
            if len(kept) > count:
                kept, dropped, floor = kept[:count], dropped + kept[count:], kept[count][0]
        return Expansion(tuple(kept), floor and self._beside(floor, dropped, errors))

    def _may_be_large(self, monomial: Monomial) -> bool:
        try:
            return self.scales.compare(monomial) >= 0
        except Undecided:
            return True

    def _beside(
        self, scale: Monomial, terms: Sequence[Term], errors: Sequence[Remainder]
    ) -> Remainder:
        """Terms and remainders, none of which outgrows the scale, as one remainder."""

        @cache
        def parts() -> tuple[list[Enclosure], list[Bound]]:
            monomials = [m for m, _ in (*terms, *errors)]
            sizes = [self.constants.size(c) for _, c in terms]
            return sizes, [self.scales.supremum(m, scale) for m in monomials]

        @cache
        def bound(start: int) -> Enclosure:
            sizes, ratios = parts()
            sizes = [*sizes, *(error.bound(start) for error in errors)]
            return most_of_products(zip(sizes, (ratio(start) for ratio in ratios), strict=True))

        return Remainder(scale, bound)

    def size(self, x: Expansion) -> Remainder:
        """The whole expansion as a remainder."""
        if not x.terms:
            return x.remainder or Remainder(UNIT, lambda _: _NOTHING)
        return self._beside(x.terms[0][0], x.terms, [x.remainder] if x.remainder else [])

    def supremum(self, x: Expansion) -> Bound:
        """Of the size of an expansion that does not grow."""
        return self._beside(UNIT, x.terms, [x.remainder] if x.remainder else []).bound

    def add(self, *parts: Expansion) -> Expansion:
        terms = [term for part in parts for term in part.terms]
        return self.gather(terms, (part.remainder for part in parts))

    def scaled(self, x: Expansion, coefficient: Expr, monomial: Monomial = UNIT) -> Expansion:
        return x.scaled(coefficient, monomial, self.constants)

    def multiply(self, x: Expansion, y: Expansion) -> Expansion:
        for single, other in ((x, y), (y, x)):
            if not single.remainder and len(single.terms) <= 1:
                monomial, coefficient = single.terms[0] if single.terms else (UNIT, ZERO)
                return self.scaled(other, coefficient, monomial)
        left, right = (sum(self.constants.length(c) for _, c in z.terms) for z in (x, y))
        self._products_left -= left * len(y.terms) + right * len(x.terms) + 1
        if self._products_left < 0:
            raise Undecided("has an expansion that is past the limit on its work")
        terms = [(m.times(n), product(c, d)) for m, c in x.terms for n, d in y.terms]
        errors = [a.remainder and a.remainder.times(self.size(b)) for a, b in ((x, y), (y, x))]
        return self.gather(terms, errors)

    def leading(self, x: Expansion) -> Expansion:
        """The same, with a first coefficient that is not zero, unless it is exactly zero."""
        terms = x.terms
        while terms and not self.constants.sign(terms[0][1]):
            terms = terms[1:]
        if not terms and x.remainder:
            raise Cancelled("has terms that cancel beyond those computed")
        return Expansion(terms, x.remainder)

    def factored(self, x: Expansion) -> tuple[Expr, Monomial, Expansion]:
        """(c, m, s) with x = c m (1 + s), where s is small and is required to be under 1."""
        x = self.leading(x)
        if not x.terms:
            raise Undecided("divides by zero, or takes its logarithm")
        (monomial, coefficient), *rest = x.terms
        small = Expansion(tuple(rest), x.remainder)
        small = self.scaled(small, 1 / coefficient, UNIT.over(monomial))
        if rest or x.remainder:
            size = self.supremum(small)
            self.requirements.append(lambda start: size(start).is_below(1))
        return coefficient, monomial, small

    def sign(self, x: Expansion) -> int:
        return self.constants.sign(self.factored(x)[0]) if self.leading(x).terms else 0

    def split(self, x: Expansion) -> tuple[list[Term], Expr, Expansion]:
        """Its growing terms, its constant, and what tends to zero."""
        compare = self.scales.compare
        if x.remainder and compare(x.remainder.monomial) >= 0:
            raise Cancelled("has terms that cancel beyond those computed")
        large = [(m, c) for m, c in x.terms if compare(m) > 0 and not self._is_zero(c)]
        level = sympy.Add(*(c for m, c in x.terms if compare(m) == 0))
        return large, level, Expansion(tuple(t for t in x.terms if compare(t[0]) < 0), x.remainder)

    def limit(self, x: Expansion) -> Expr:
        if x.terms and self.scales.compare(x.terms[0][0]) > 0:
            x = self.leading(x)
            if x.terms and self.scales.compare(x.terms[0][0]) > 0:
                return self.constants.sign(x.terms[0][1]) * INFINITY
        return self.split(x)[1]

    def _is_zero(self, coefficient: Expr) -> bool:
        try:
            return self.constants.sign(coefficient) == 0
        except Undecided:
            return False

    def taylor(
        self,
        coefficients: Sequence[Expr],
        small: Expansion,
        lagrange: Callable[[Enclosure], Enclosure],
    ) -> Expansion:
        """f(small). Where |s| <= size, f(s) is within lagrange(size) |s|**n of its n terms."""
        parts, raised = [constant(coefficients[0])], small
        if not small.terms and not small.remainder:
            return parts[0]
        for coefficient in coefficients[1:]:
            parts.append(self.scaled(raised, coefficient))
            raised = self.multiply(raised, small)
        size = self.supremum(small)
        error = self.size(raised).times(Remainder(UNIT, lambda start: lagrange(size(start))))
        return self.add(*parts, Expansion((), error))

    def exp(self, x: Expansion) -> Expansion:
        if x.remainder and self.scales.compare(x.remainder.monomial) >= 0:
            return self._exp_bound(x)
        large, level, small = self.split(x)
        inside = dict(large)
        exponent = inside.pop(LOGARITHM, ZERO)
        if any(self.scales.compare(m, LOGARITHM) <= 0 for m in inside):
            raise Undecided("lies between every power and every power of a logarithm")
        count = self.order + 1
        coefficients = [rational(Fraction(1, math.factorial(k))) for k in range(count)]
        series = self.taylor(coefficients, small, lambda size: size.exp() / math.factorial(count))
        return self.scaled(series, Exp(level), Monomial(exponent, ZERO, frozenset(inside.items())))

    def _exp_bound(self, x: Expansion) -> Expansion:
        """Only a bound, for an argument that is not known to within a small error."""
        size = self.size(x)
        if self.scales.compare(size.monomial) <= 0:
            most = self.supremum(x)
            return Expansion((), Remainder(UNIT, lambda start: most(start).exp()))
        coefficient, monomial, small = self.factored(x)
        if self.constants.sign(coefficient) > 0:
            raise Cancelled("has terms that cancel beyond those computed")
        rest = self.supremum(small)
        self.requirements.append(lambda start: rest(start).is_below(Fraction(1, 2)))
        return Expansion((), self.size(self.exp(Expansion(((monomial, coefficient / 2),)))))

    def log(self, x: Expansion) -> Expansion:
        coefficient, monomial, small = self.factored(x)
        if self.constants.sign(coefficient) < 0:
            raise Undecided("takes the logarithm of a negative number")
        log_log = None
        if monomial.log_power is not ZERO:
            size_of = self.constants.size
            log_log = Remainder(LOG_LOG_BOUND, lambda _: size_of(monomial.log_power))
        count = self.order + 1
        coefficients = [logarithm(coefficient)]
        coefficients += [rational(Fraction((-1) ** (k + 1), k)) for k in range(1, count)]
        series = self.taylor(coefficients, small, lambda size: (1 - size) ** -count / count)
        terms = [*monomial.exponent, (LOGARITHM, monomial.power), *series.terms]
        return self.gather(terms, [series.remainder, log_log])

    def power(self, x: Expansion, exponent: Expr) -> Expansion:
        if exponent.is_Integer and 0 < exponent <= 4:
            return x if exponent is ONE else self.multiply(x, self.power(x, exponent - 1))
        if not x.terms and self.constants.sign(exponent) > 0:
            if not (error := x.remainder):
                return x
            raised = self.constants.enclosure
            return Expansion(
                (),
                Remainder(
                    error.monomial.raised(exponent),
                    lambda start: (error.bound(start) ** raised(exponent)).upper(),
                ),
            )
        coefficient, monomial, small = self.factored(x)
        if not exponent.is_Integer and self.constants.sign(coefficient) < 0:
            raise Undecided("takes a fractional power of a negative number")
        count, binomials = self.order + 1, [ONE]
        for k in range(count):
            binomials.append(binomials[-1] * (exponent - k) / (k + 1))
        last, size_of = binomials.pop(), self.constants.size

        def lagrange(size: Enclosure) -> Enclosure:
            """|log(1 + s)| <= size / (1 - size)."""
            return size_of(last) * (size_of(exponent - count) * size / (1 - size)).exp()

        series = self.taylor(binomials, small, lagrange)
        return self.scaled(series, power(coefficient, exponent), monomial.raised(exponent))

    def integral_to_infinity(self, x: Expansion) -> Expansion:
        """From X on, by parts. Each monomial must be integrable."""
        found: list[Term] = []
        for _ in range(len(x.terms) + self.order):
            if x.terms:
                monomial, coefficient = x.terms[0]
                (scale, factor), excess = self._primitive(monomial)
                found.append((scale, -coefficient * factor))
                rest = Expansion(x.terms[1:], x.remainder)
                x = self.add(rest, self.scaled(excess, -coefficient, monomial))
        if not x.terms and not x.remainder:
            return self.gather(found, [])
        left = self.size(x)
        (scale, factor), excess = self._primitive(left.monomial)
        size = self.supremum(excess)
        self.requirements.append(lambda start: size(start).is_below(1))
        error = Remainder(
            scale, lambda start: left.bound(start) * self.constants.size(factor) / (1 - size(start))
        )
        return self.gather(found, [error])

    def _primitive(self, monomial: Monomial) -> tuple[Term, Expansion]:
        """A term whose derivative is monomial * (1 + s), and that small s."""
        reciprocal = Monomial(-ONE)
        if self.scales.compare(monomial, Monomial(-ONE, -ONE)) >= 0:
            raise Undecided("holds an integral that grows without bound")
        if monomial.exponent:
            pace = self.scales.descending(monomial.slope())[0][0]
        else:
            pace = reciprocal if self.constants.sign(monomial.power + 1) else Monomial(-ONE, -ONE)
        scale = monomial.over(pace)
        slope = self.leading(Expansion(tuple(self.scales.descending(scale.slope()))))
        (first, rate), *rest = slope.terms
        if first != pace:
            raise Undecided("has two terms that cannot be told apart")
        return (scale, 1 / rate), self.scaled(Expansion(tuple(rest)), 1 / rate, UNIT.over(pace))
