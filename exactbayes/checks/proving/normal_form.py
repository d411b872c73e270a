"""A normal form in which the difference of equal expressions is usually zero.

Each rule is an identity wherever its left side is defined and the assumptions hold. Powers and
logarithms are split over factors of known sign, Gamma functions are shifted to a common argument,
and sums and products are multiplied out. Any other function is an atom, and atoms whose arguments
are shown to be equal are given one spelling: the first that was met.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import AllOf, AnyOf, If, Less, Whole, negation
from exactbayes.algebra.elementary import Absolute, Exp, Log, Power, base_and_exponent, power
from exactbayes.algebra.gammas import Choose, GammaOf, GammaRatio
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    HALF,
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Expr,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.rational import factored, simplified
from exactbayes.algebra.signs import is_probability
from exactbayes.algebra.vectors import Element, Length, Vector
from exactbayes.checks.proving.bound_forms import binder_form
from exactbayes.checks.proving.terms import UNIT, Arithmetic, E, OutOfReach, Quotient, Sum, Term

_MOST_WORK = 4_000
_LONGEST_SHIFT = 64
_LARGEST_TRIAL_PRIME = 1000
_PASSES = 3

_Factor = tuple[Expr, Expr]


@dataclass
class Spellings:
    """What one proof has met so far, and the work that it has done."""

    atoms: list[Expr] = field(default_factory=list)
    gammas: list[Expr] = field(default_factory=lambda: [ONE, HALF])
    sums: list[Sum] = field(default_factory=list)
    work: int = 0

    def spend(self) -> None:
        self.work += 1
        if self.work > _MOST_WORK:
            raise OutOfReach


class NormalForm:
    def __init__(self, known: Assumptions, met: Spellings) -> None:
        self.known, self.met = known, met
        self.arithmetic = Arithmetic(self.of, met.spend)
        self._read: dict[Expr, Quotient] = {}

    def of(self, expr: Expr) -> Expr:
        """Raises OutOfReach where the expression is too large, or has an infinite part."""
        return expr if expr.is_Rational or expr.is_Symbol else self.read(expr).expr

    def settled(self, expr: Expr) -> Expr:
        """`of`, repeated: writing a form out can bring like powers together."""
        for _ in range(_PASSES):
            expr, before = self.of(expr), expr
            if expr == before:
                break
        return expr

    def are_equal(self, a: Expr, b: Expr) -> bool:
        if a == b or {a, b} & set(NOT_FINITE):
            return bool(a == b)
        return self.of(a - b) is ZERO

    def cancel(self, a: Expr, b: Expr) -> bool:
        """Whether two products are equal factor by factor, with no sum multiplied out."""
        try:
            below = ((base, -exponent) for base, exponent in self._all_factors(b))
            return self.arithmetic.term(ONE, (*self._all_factors(a), *below)) == UNIT[0]
        except OutOfReach:
            return False

    def inside(self, binder: Binder) -> NormalForm:
        return NormalForm(self.known.inside(binder), self.met)

    def read(self, expr: Expr) -> Quotient:
        if expr not in self._read:
            self.met.spend()
            self._read[expr] = self._quotient(expr)
        return self._read[expr]

    def _quotient(self, expr: Expr) -> Quotient:
        if expr in NOT_FINITE:
            raise OutOfReach
        if _is_rational_function(expr):
            return Quotient.of(simplified(expr))
        if expr.is_Add or isinstance(expr, Blend):
            return self.arithmetic.sum(map(self.read, expr.args))
        if expr.is_Mul:
            return self.arithmetic.product(map(self.read, expr.args))
        if expr.is_Pow or isinstance(expr, Power):
            return self._power(expr.args[0], self.of(expr.args[1]))
        if isinstance(expr, Absolute):
            return self._power(power(expr.args[0], 2), HALF)
        if isinstance(expr, Exp):
            return self._exponential(self.of(expr.args[0]))
        if isinstance(expr, Log):
            return self._logarithm(expr.args[0])
        if isinstance(expr, Choose) and self.known.holds(_chooses_too_many(*expr.args)):
            return Quotient.of(ZERO)
        if isinstance(expr, GammaRatio) and self._is_ratio_of_gammas(expr):
            gammas = expr.gammas(*expr.args)
            return self.arithmetic.product(
                self.arithmetic.raised(self._gamma(self.of(x)), k) for x, k in gammas
            )
        if isinstance(expr, If):
            holds, then, otherwise = expr.args
            holds = self.known.refined(holds)
            return self.read(holds * then + negation(holds) * otherwise)
        if isinstance(expr, Binder):
            return binder_form(expr, self)
        return Quotient.of(self._atom(expr))

    def _atom(self, node: Expr) -> Expr:
        if isinstance(node, Element | Length):
            return node.func(node.args[0], *map(self.of, node.args[1:]))
        if isinstance(node, Vector):
            raise OutOfReach
        options = [(node, ZERO, ONE)]
        if is_probability(node):
            options.append((node.complement(), ONE, -ONE))
        for option, offset, sign in options:
            for atom in self.met.atoms:
                is_alike = type(atom) is type(option) and len(atom.args) == len(option.args)
                if is_alike and all(map(self.are_equal, atom.args, option.args)):
                    return offset + sign * atom
        self.met.atoms.append(node)
        return node

    def _is_ratio_of_gammas(self, expr: Expr) -> bool:
        """binomial(n, k) at a negative whole n is a limit, which breaks the ratio's symmetry."""
        if not isinstance(expr, Choose):
            return True
        n = expr.args[0]
        return self.known.is_positive(n + 1) or self.known.holds(has_factorial(n)) is True

    def _gamma(self, x: Expr) -> Quotient:
        for anchor in self.met.gammas:
            shift = self.of(x - anchor)
            if shift.is_Integer and abs(shift) <= _LONGEST_SHIFT:
                steps = [anchor + k for k in range(min(0, shift), max(0, shift))]
                if ZERO in steps:
                    raise OutOfReach
                ratio = self.read(power(sympy.Mul(*steps), 1 if shift > 0 else -1))
                gamma = GammaOf(anchor)
                first = Quotient.of(gamma) if isinstance(gamma, GammaOf) else self.read(gamma)
                return self.arithmetic.product((first, ratio))
        self.met.gammas.append(x)
        return self._gamma(x)

    def _power(self, base: Expr, exponent: Expr) -> Quotient:
        if exponent.is_Integer:
            return self.arithmetic.raised(self.read(base), int(exponent))
        if self.of(base) is ZERO:
            return Quotient.of(self._atom(power(ZERO, exponent)))
        factors = self.factors(base, self.known.is_whole(exponent))
        return Quotient((self.arithmetic.term(ONE, ((b, e * exponent) for b, e in factors)),))

    def _exponential(self, argument: Expr) -> Quotient:
        """exp(c log(u) + rest) is u^c exp(rest)."""
        powers = []
        stand_in = fresh_symbol("·log", argument)
        for log in _logarithms(argument):
            line = slope_and_offset(argument.xreplace({log: stand_in}), stand_in)
            if line:
                powers.append((log.args[0], line[0]))
                argument = line[1]
        return Quotient((self.arithmetic.term(ONE, (*powers, (E, argument))),))

    def _logarithm(self, argument: Expr) -> Quotient:
        if self.of(argument) is ZERO:
            raise OutOfReach
        logs = ((ONE if b == E else Log(b), e) for b, e in self.factors(argument) if b is not ONE)
        return self.arithmetic.sum(
            self.arithmetic.product((Quotient.of(log), self.read(e))) for log, e in logs
        )

    def factors(self, expr: Expr, regardless_of_sign: bool = False) -> list[_Factor]:
        """Powers whose product is the expression. At most one base may be negative."""
        signed: list[_Factor] = []
        unsigned: list[_Factor] = []
        is_negated = False
        merged: dict[Expr, Expr] = {}
        for base, exponent in self._all_factors(expr):
            merged[base] = merged.get(base, ZERO) + exponent
        for base, exponent in merged.items():
            direction = self.known.direction(base)
            if direction < 0 and exponent.is_Integer:
                base, direction, is_negated = -base, 1, is_negated ^ bool(exponent % 2)
            if direction > 0 or (exponent.is_Rational and not exponent.is_Integer):
                signed += _primes(base, exponent) if base.is_Rational else [(base, exponent)]
            elif not exponent.is_Integer:
                unsigned.append((base, exponent))
            else:
                if base.could_extract_minus_sign():
                    base, is_negated = -base, is_negated ^ bool(exponent % 2)
                if exponent % 2 or regardless_of_sign:
                    unsigned.append((base, exponent))
                else:
                    signed.append((power(base, 2), exponent / 2))
        sign = -ONE if is_negated else ONE
        if regardless_of_sign:
            return [*signed, *unsigned, (sign, ONE)]
        if len(unsigned) == 1 and unsigned[0][1].is_Integer:
            return [*signed, (sign * unsigned[0][0], unsigned[0][1])]
        return [*signed, (sympy.Mul(sign, *(power(*pair) for pair in unsigned)), ONE)]

    def _all_factors(self, expr: Expr) -> list[_Factor]:
        if expr.is_Mul:
            return [factor for arg in expr.args for factor in self._all_factors(arg)]
        whole, times = base_and_exponent(expr)
        if times.is_Integer and times is not ONE:
            return [(base, exponent * times) for base, exponent in self._all_factors(whole)]
        factors = []
        for terms, side in zip(self.read(expr), (ONE, -ONE), strict=True):
            if not terms:
                raise OutOfReach
            term = terms[0] if len(terms) == 1 else self._as_one_term(terms)
            coefficient, wholes = factored(term.coefficient)
            pairs = ((coefficient, ONE), *wholes, *term.powers.items())
            factors += [(base, side * exponent) for base, exponent in pairs if base is not ONE]
        return factors

    def _as_one_term(self, terms: Sum) -> Term:
        """A multiple of a sum that has been met, so that 1 + e^x and 1 + e^-x share a base."""
        for other in self.met.sums:
            if ratio := self.arithmetic.multiple(terms, other):
                break
        else:
            self.met.sums.append(terms)
            ratio, other = UNIT[0], terms
        return Term(ratio.coefficient, {**ratio.powers, Quotient(other).expr: ONE})


def has_factorial(n: Expr) -> Expr:
    """The condition that n is no negative integer."""
    return AnyOf(Less(-ONE, n), negation(Whole(n)))


def _chooses_too_many(n: Expr, k: Expr) -> Expr:
    return AllOf(Whole(n), Whole(k), Less(-ONE, n), Less(n, k))


def _is_rational_function(expr: Expr) -> bool:
    """Of symbols, pi and data alone."""
    return all(
        part.is_Add
        or part.is_Mul
        or (part.exp.is_Integer if part.is_Pow else not part.args and part not in NOT_FINITE)
        for part in walk(expr)
    )


def _logarithms(expr: Expr) -> list[Expr]:
    """Those outside any other function."""
    if isinstance(expr, Log):
        return [expr]
    inner = expr.args if expr.is_Add or expr.is_Mul else ()
    return list(dict.fromkeys(log for arg in inner for log in _logarithms(arg)))


def _primes(number: Expr, exponent: Expr) -> list[_Factor]:
    """Of a positive rational. What has no small factor stays whole."""
    factors = []
    for whole, side in ((int(number.p), 1), (int(number.q), -1)):
        for prime in range(2, min(whole + 1, _LARGEST_TRIAL_PRIME)):
            if whole % prime == 0:
                count = sympy.multiplicity(prime, whole)
                factors.append((sympy.Integer(prime), side * count * exponent))
                whole //= prime**count
        factors.append((sympy.Integer(whole), side * exponent))
    return factors
