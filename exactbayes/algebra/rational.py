"""Rational functions in factored form, at a bounded cost.

Every node is an opaque atom. Denominators stay factored and are cancelled by trial division, so
there is no GCD to blow up. The result is not always in lowest terms, but zero is always found.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import sympy
from sympy.polys.rings import PolyRing

from exactbayes.algebra.elementary import SMALL_EXPONENT, Exp, base_and_exponent, power
from exactbayes.algebra.node import NOT_FINITE, ONE, ZERO, Expr, rational, walk

_Polynomial: TypeAlias = Any
_Product: TypeAlias = tuple[Fraction, dict[_Polynomial, int]]

_MOST_ATOMS = 40
_MOST_TERM_PRODUCTS = 20_000
_MOST_FACTORED = {"terms": 10, "atoms": 4, "degree": 4, "bits": 128}


class _TooLarge(Exception):
    pass


@lru_cache(maxsize=4096)
def factored(expr: Expr) -> tuple[Expr, tuple[tuple[Expr, int], ...]]:
    """A rational coefficient and (base, whole exponent) pairs whose product is the expression.

    An expression that is too large comes back as its own single factor.
    """
    try:
        return _Field(expr).factored()
    except (_TooLarge, ZeroDivisionError):
        return ONE, ((expr, 1),)


def simplified(expr: Expr) -> Expr:
    """Over a common denominator, with common factors cancelled."""
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
        return expr
    coefficient, factors = factored(expr)
    return sympy.Mul(coefficient, *(power(base, exponent) for base, exponent in factors))


def size(expr: Expr) -> int:
    return sum(1 for _ in walk(expr))


@lru_cache(maxsize=_MOST_ATOMS + 1)
def _ring(atoms: int) -> Any:
    return PolyRing([sympy.Symbol(f"x{k}") for k in range(max(1, atoms))], sympy.ZZ)


class _Field:
    """The rational functions in one expression's atoms."""

    def __init__(self, expr: Expr) -> None:
        self.expr = expr
        self.atoms: list[Expr] = []
        self.leaves: dict[Expr, tuple[int, int]] = {}
        self.work = 0
        self._sums: dict[Expr, _Product] = {}
        self._find_atoms(expr)
        self.ring = _ring(len(self.atoms))

    def factored(self) -> tuple[Expr, tuple[tuple[Expr, int], ...]]:
        coefficient, powers = self._read(self.expr)
        if not coefficient:
            return ZERO, ()
        factors = []
        for poly, exponent in powers.items():
            if _reads_better_negated(poly):
                poly, coefficient = -poly, coefficient * (-1) ** (exponent % 2)
            factors.append((poly, exponent))
        for k, (poly, exponent) in enumerate(factors):
            if coefficient < 0 and exponent % 2 and min(poly.values()) < 0:
                factors[k], coefficient = (-poly, exponent), -coefficient
        return rational(coefficient), tuple((self._written(p), e) for p, e in factors)

    def _find_atoms(self, expr: Expr) -> None:
        if expr in NOT_FINITE or len(self.atoms) > _MOST_ATOMS:
            raise _TooLarge
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            for arg in expr.args:
                self._find_atoms(arg)
        elif not expr.is_Rational and expr not in self.leaves:
            atom, exponent = self._as_power_of_atom(expr)
            if atom not in self.atoms:
                self.atoms.append(atom)
            self.leaves[expr] = self.atoms.index(atom), exponent

    def _as_power_of_atom(self, expr: Expr) -> tuple[Expr, int]:
        base, exponent = base_and_exponent(expr)
        if exponent.is_Rational and exponent.q > 1 and abs(exponent.p) <= SMALL_EXPONENT:
            return power(base, ONE / exponent.q), int(exponent.p)
        if isinstance(expr, Exp):
            for atom in self.atoms:
                for multiple in (-1, 2, -2, 3, -3) if isinstance(atom, Exp) else ():
                    if multiple * atom.args[0] == expr.args[0]:
                        return atom, multiple
        return expr, 1

    def _read(self, expr: Expr) -> _Product:
        if expr.is_Rational:
            return Fraction(int(expr.p), int(expr.q)), {}
        if expr in self.leaves:
            position, exponent = self.leaves[expr]
            return Fraction(1), {self.ring.gens[position]: exponent}
        if expr.is_Add:
            if expr not in self._sums:
                self._sums[expr] = self._sum([self._read(arg) for arg in expr.args])
            return self._sums[expr]
        if expr.is_Pow:
            (coefficient, powers), whole = self._read(expr.base), int(expr.exp)
            return coefficient**whole, {poly: e * whole for poly, e in powers.items()}
        return _multiplied([self._read(arg) for arg in expr.args])

    def _sum(self, terms: list[_Product]) -> _Product:
        terms = [term for term in terms if term[0]]
        seen = list(dict.fromkeys(poly for _, powers in terms for poly in powers))
        common = {poly: min(powers.get(poly, 0) for _, powers in terms) for poly in seen}
        denominator = math.lcm(*(coefficient.denominator for coefficient, _ in terms))
        total = self.ring.zero
        for coefficient, powers in terms:
            term = self.ring(int(coefficient * denominator))
            for poly, least in common.items():
                for _ in range(powers.get(poly, 0) - least):
                    self.work += len(term) * len(poly)
                    if self.work > _MOST_TERM_PRODUCTS:
                        raise _TooLarge
                    term = term * poly
            total = total + term
        if not total:
            return Fraction(0), {}
        return _multiplied([(Fraction(1, denominator), common), self._split(total, seen)])

    def _split(self, poly: _Polynomial, suspects: list[_Polynomial]) -> _Product:
        """Takes out the content, the atoms, the suspects that divide it, and any easy factors."""
        content, poly = poly.primitive()
        if poly.LC < 0:
            content, poly = -content, -poly
        lowest = tuple(map(min, zip(*poly, strict=True)))
        powers = {atom: e for atom, e in zip(self.ring.gens, lowest, strict=True) if e}
        poly = poly.quo_term((lowest, self.ring.domain.one))
        for suspect in suspects:
            while 1 < len(suspect) <= 2 * len(poly) and len(poly) > 1:
                quotient, remainder = poly.div(suspect)
                if remainder:
                    break
                poly, powers[suspect] = quotient, powers.get(suspect, 0) + 1
        unit, rest = _easy_factors(poly) if len(poly) > 1 else (1, [])
        return _multiplied([(Fraction(int(content)), powers), (Fraction(int(unit)), dict(rest))])

    def _written(self, poly: _Polynomial) -> Expr:
        return sympy.Add(
            *(
                sympy.Mul(int(c), *(power(a, e) for a, e in zip(self.atoms, m, strict=True) if e))
                for m, c in poly.items()
            )
        )


def _easy_factors(poly: _Polynomial) -> tuple[int, list[tuple[_Polynomial, int]]]:
    used = [k for k, degree in enumerate(poly.degrees()) if degree]
    measures = {
        "terms": len(poly),
        "atoms": len(used),
        "degree": max(map(sum, poly)),
        "bits": max(int(c).bit_length() for c in poly.values()),
    }
    if measures["degree"] == 1 or any(measures[k] > most for k, most in _MOST_FACTORED.items()):
        return 1, [(poly, 1)]
    # SymPy factors densely, so it is handed only the atoms that occur.
    small = _ring(len(used)).from_dict({tuple(m[k] for k in used): c for m, c in poly.items()})
    unit, factors = small.factor_list()

    def widened(monomial: tuple[int, ...]) -> tuple[int, ...]:
        exponents = dict(zip(used, monomial, strict=True))
        return tuple(exponents.get(k, 0) for k in range(poly.ring.ngens))

    return unit, [
        (poly.ring.from_dict({widened(m): c for m, c in factor.items()}), exponent)
        for factor, exponent in factors
    ]


def _multiplied(products: list[_Product]) -> _Product:
    powers: dict[_Polynomial, int] = {}
    for _, more in products:
        for poly, exponent in more.items():
            powers[poly] = powers.get(poly, 0) + exponent
    coefficient = math.prod((product[0] for product in products), start=Fraction(1))
    return coefficient, {poly: exponent for poly, exponent in powers.items() if exponent}


def _reads_better_negated(poly: _Polynomial) -> bool:
    """b + n - y rather than y - b - n; 1 - t rather than t - 1; n q - s^2 rather than s^2 - n q."""
    balance = sum(1 if coefficient > 0 else -1 for coefficient in poly.values())
    constant = poly.get(poly.ring.zero_monom, 0)
    squares = sum(coefficient for monomial, coefficient in poly.items() if max(monomial) > 1)
    return bool((balance or constant or -squares) < 0)
