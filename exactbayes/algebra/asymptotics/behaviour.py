"""Leading terms, limits, and whether an end has finite mass."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

import sympy

from exactbayes.algebra.asymptotics.constants import Cancelled, Constants, KnownSign, Undecided
from exactbayes.algebra.asymptotics.expansions import Expansion, constant
from exactbayes.algebra.asymptotics.monomials import LARGE, Monomial
from exactbayes.algebra.asymptotics.rules import Expander
from exactbayes.algebra.conditions import FALSE, AllOf, AnyOf, Equal, Less
from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.node import INFINITY, NOT_FINITE, ONE, ZERO, Expr, Symbol, free_symbols
from exactbayes.algebra.substitution import decided

Answer = TypeVar("Answer")
_ORDERS = (1, 3, 6, 12)
_BORDERLINE = Monomial(-ONE, -ONE)


class Approach(NamedTuple):
    """The variable tends to the point; to a finite one, from above (side 1) or below (-1).

    Everything is measured in a large X: |variable| at infinity, else 1 / |variable - point|.
    """

    variable: Symbol
    point: Expr
    side: int = 1

    def expander(self, order: int, known: KnownSign | None = None) -> Expander:
        if self.point in NOT_FINITE:
            position = Expansion(((LARGE, sympy.sign(self.point)),))
        else:
            step = Monomial(-ONE), sympy.Integer(self.side)
            position = Expansion((*constant(self.point).terms, step))
        return Expander(self.variable, position, order, Constants(known))

    def mass(self, expr: Expr, expander: Expander) -> Expansion:
        """The expression as a density in X."""
        value = expander.expand(expr, is_whole=True)
        return (
            value if self.point in NOT_FINITE else expander.scaled(value, ONE, Monomial(-2 * ONE))
        )

    def until_known(
        self, question: Callable[[Expander], Answer], known: KnownSign | None = None, order: int = 1
    ) -> Answer:
        """Asks again with more terms for as long as they cancel."""
        *first, last = order, *(more for more in _ORDERS if more > order)
        for terms in first:
            try:
                return question(self.expander(terms, known))
            except Cancelled:
                continue
        return question(self.expander(last, known))

    def describe(self, monomial: Monomial, trend: int, is_bound: bool = False) -> str:
        """Words to follow "it"; `trend` is the sign of the monomial's growth."""
        name = self.variable.name
        if self.point is INFINITY:
            distance, exponent, place = name, monomial.power, ""
        elif self.point is -INFINITY:
            distance, exponent, place = f"|{name}|", monomial.power, f" as {name} tends to -oo"
        else:
            point = _short(self.point)
            distance, exponent, place = f"|{name} - {point}|", -monomial.power, f" near {point}"
            if self.point is ZERO:
                distance = name if self.side > 0 else f"|{name}|"
        verb = "grows" if trend > 0 else "falls"
        if monomial.exponent:
            return f"{verb} faster than any power of {distance}{place}"
        if not trend:
            return ("stays bounded" if is_bound else "tends to a constant other than zero") + place
        parts = [(distance, exponent), (f"|log {distance}|", monomial.log_power)]
        form = " ".join(
            base if k is ONE else f"{base}^{_short(k, True)}" for base, k in parts if k is not ZERO
        )
        return f"{'is at most a multiple of' if is_bound else verb + ' like'} {form}{place}"


def _short(number: Expr, is_exponent: bool = False) -> str:
    if number.is_Rational and abs(number.p) + number.q < 10**6:
        return f"({number})" if is_exponent and number.q > 1 else str(number)
    if free_symbols(number):
        return f"({number})"
    return f"{float(Constants().enclosure(number)):.6g}"


@dataclass(frozen=True)
class Behaviour:
    """The expression is asymptotic to coefficient * X**power * log(X)**log_power * exp(...).

    A zero coefficient says that it is exactly zero near the point.
    """

    coefficient: Expr
    power: Expr
    log_power: Expr
    exponential: int
    """The sign of what is inside the exp, which outgrows log X; 0 where there is none."""


def behaviour(expr: Expr, approach: Approach, known: KnownSign | None = None) -> Behaviour:
    """The leading term. Raises Undecided; `known` gives the signs that free symbols leave open."""

    def question(expander: Expander) -> Behaviour:
        terms = expander.leading(expander.expand(expr)).terms
        monomial, coefficient = terms[0] if terms else (Monomial(), ZERO)
        exponential = expander.scales.compare(Monomial(exponent=monomial.exponent))
        return Behaviour(coefficient, monomial.power, monomial.log_power, exponential)

    return approach.until_known(question, known)


def limit(expr: Expr, approach: Approach, known: KnownSign | None = None) -> Expr | None:
    """The exact limit, which may be infinite; None where it is undecided.

    >>> from exactbayes.algebra.elementary import Exp
    >>> from exactbayes.algebra.node import symbol
    >>> x = symbol("x")
    >>> limit(x * (Exp(-1 / x) - Exp(-20 / x)), Approach(x, INFINITY))
    19
    """
    try:
        return approach.until_known(lambda expander: expander.limit(expander.expand(expr)), known)
    except Undecided:
        return None


@lru_cache(maxsize=512)
def integrability(expr: Expr, approach: Approach, known: KnownSign | None = None) -> Convergence:
    """Whether the expression has finite mass next to the point.

    Every monomial is monotone in the end, so at infinity this also decides the sum over integers.
    """

    def question(expander: Expander) -> Convergence:
        mass, compare = approach.mass(expr, expander), expander.scales.compare
        with suppress(Undecided):  # A bound is enough, if it is small enough.
            mass = expander.leading(mass)
        if mass == Expansion():
            return Convergence(True, "vanishes there")
        scale = expander.size(mass).monomial
        try:
            is_finite = compare(scale, _BORDERLINE) < 0
        except Undecided as doubt:
            expander.leading(mass)
            condition = _falls(expander.scales.rates(scale.over(_BORDERLINE)))
            return Convergence(None, str(doubt), condition=condition)
        size = scale if approach.point in NOT_FINITE else scale.times(Monomial(2 * ONE))
        reason = f"has {'finite' if is_finite else 'infinite'} mass there"
        with suppress(Undecided):
            reason = approach.describe(size, compare(size), not mass.terms)
        if is_finite:
            return Convergence(True, reason)
        return Convergence(False, reason, expander.sign(mass) * INFINITY)

    try:
        return approach.until_known(question, known)
    except Undecided as doubt:
        return Convergence(None, str(doubt))


def _falls(rates: list[Expr]) -> Expr:
    """The first of them that is not zero is negative."""
    condition = FALSE
    for rate in reversed(rates):
        later = AllOf(decided(Equal(rate, ZERO)), condition)
        condition = AnyOf(decided(Less(rate, ZERO)), later)
    return condition
