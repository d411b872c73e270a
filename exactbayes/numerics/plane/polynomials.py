"""Formulas read as polynomials and as quotients."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
    X,
    Y,
    product,
    total,
    variable,
    without_residue,
)

Polynomial = dict[tuple[Exact, ...], Exact]
"""The coefficient for each tuple of powers, which may be negative or fractional."""

_HIGHEST_POWER = 12
_MOST_PRODUCTS = 4000
_MOST_SPREAD_TERMS = 20_000


def _collected(terms: Iterable[tuple[tuple[Exact, ...], Exact]]) -> Polynomial:
    sums: Polynomial = {}
    for powers, coefficient in terms:
        sums[powers] = without_residue(sums.get(powers, 0), coefficient)
    return {powers: coefficient for powers, coefficient in sums.items() if coefficient}


@lru_cache(maxsize=8192)
def expanded(formula: Formula, count: int = 2) -> Polynomial | None:
    """As a polynomial in `count` variables; None if it is none, or a very long one."""
    constant = (0,) * count
    if formula.op is Op.VARIABLE:
        return {tuple(int(k == formula.offset) for k in range(count)): 1}
    if formula.op not in (Op.SUM, Op.PRODUCT):
        return None
    parts = []
    for arg, number in zip(formula.args, formula.numbers, strict=True):
        if (part := expanded(arg, count)) is None:
            return None
        parts.append((part, number))
    if formula.op is Op.SUM:
        scaled = [(powers, scale * c) for part, scale in parts for powers, c in part.items()]
        return _collected([*scaled, (constant, formula.offset)])
    result: Polynomial = {constant: 1}
    for (part, power), arg in zip(parts, formula.args, strict=True):
        if arg.op is Op.VARIABLE:
            part, power = {tuple(k * power for k in powers): 1 for powers in part}, 1
        if power.denominator > 1 or not 0 < power <= _HIGHEST_POWER:
            return None
        for _ in range(abs(power.numerator)):
            if len(result) * len(part) > _MOST_PRODUCTS:
                return None
            result = _collected(
                (tuple(map(operator.add, first, second)), a * b)
                for first, a in result.items()
                for second, b in part.items()
            )
    return result


def affine(formula: Formula, count: int = 2) -> tuple[Exact, ...] | None:
    """The slope in each variable and then the constant, if that is all there is to it."""
    polynomial = expanded(formula, count)
    units = [tuple(int(j == k) for j in range(count)) for k in range(count + 1)]
    if polynomial is None or not polynomial.keys() <= set(units):
        return None
    return tuple(polynomial.get(unit, 0) for unit in units)


def is_quadratic(formula: Formula, count: int = 2) -> bool:
    """Whether it is an ordinary polynomial of degree at most two."""
    polynomial = expanded(formula, count)
    return polynomial is not None and all(
        set(powers) <= {0, 1, 2} and sum(powers) <= 2 for powers in polynomial
    )


def has_no_root(a: Exact, b: Exact, c: Exact) -> bool:
    """Whether a x**2 + b x + c has no real root, by more than rounded constants could blur."""
    return without_residue(4 * a * c, -b * b) > 0


def quadratic_in(formula: Formula, atom: Formula) -> list[Formula] | None:
    """The coefficients of 1, atom and atom**2, as far as they go, if it has no other terms.

    The atom is a variable or a function of one, and the coefficients are free of that variable.
    """
    if formula.variables.isdisjoint(atom.variables):
        return [formula]
    if formula == atom:
        return [ZERO, ONE]
    if formula.op is Op.SUM:
        columns: list[list[tuple[Formula, Exact]]] = [[], [], []]
        for term, scale in formula.terms():
            if (part := quadratic_in(term, atom)) is None:
                return None
            for column, coefficient in zip(columns, part, strict=False):
                column.append((coefficient, scale))
        result = [total(column) for column in columns]
        while len(result) > 1 and result[-1] == ZERO:
            result.pop()
        return result
    if formula.op is not Op.PRODUCT:
        return None
    result = [ONE]
    for base, power in formula.factors():
        if base.variables.isdisjoint(atom.variables):
            result = [coefficient * base**power for coefficient in result]
            continue
        part = quadratic_in(base, atom)
        if part is None or power not in (1, 2) or len(result) + power * (len(part) - 1) > 3:
            return None
        for _ in range(int(power)):
            result = [
                total((a * part[k - j], 1) for j, a in enumerate(result) if 0 <= k - j < len(part))
                for k in range(len(result) + len(part) - 1)
            ]
    return result


@lru_cache(maxsize=8192)
def over_one_denominator(formula: Formula) -> Formula:
    """A sum as a product: a numerator, and the powers that its terms divide by."""
    below: dict[Formula, Exact] = {}
    for term, _ in formula.terms():
        for base, power in term.factors():
            if power < 0:
                below[base] = max(below.get(base, 0), -power)
    if not below:
        return formula
    above = total((product([(term, 1), *below.items()]), c) for term, c in formula.terms())
    return product([(above, 1), *((base, -power) for base, power in below.items())])


def as_squares(formula: Formula, count: int = 2) -> Formula | None:
    """A quadratic as multiples of squares of affine functions, plus a constant, if it is that."""
    if not is_quadratic(formula, count):
        return None
    rest, squares = formula, []
    for k in range(count):
        terms = expanded(rest, count) or {}
        if curvature := terms.get(tuple(2 * (j == k) for j in range(count)), 0):
            linear = (
                (product((variable(j), p - (j == k)) for j, p in enumerate(powers)), Fraction(c))
                for powers, c in terms.items()
                if powers[k] == 1
            )
            base = variable(k) + total((term, c / (2 * curvature)) for term, c in linear)
            squares.append((base**2, curvature))
            rest -= base**2 * curvature
    terms = expanded(rest, count) or {}
    constant = terms.get((0,) * count, 0)
    return total([*squares, (ONE, constant)]) if len(terms) == bool(constant) else None


@lru_cache(maxsize=8192)
def multiplied_out(formula: Formula) -> Formula:
    """With each product spread over the sums among its factors, unless they are very long."""
    terms = []
    for term, c in formula.terms():
        factors = term.factors() if term.op is Op.PRODUCT else []
        sums = [base for base, power in factors if base.op is Op.SUM and power == 1]
        if sums and math.prod(len(base.terms()) for base in sums) <= _MOST_SPREAD_TERMS:
            rest = term / sums[0]
            term = multiplied_out(total((rest * part, own) for part, own in sums[0].terms()))
        terms.append((term, c))
    return total(terms)


def gathered(formula: Formula) -> Formula:
    """With its polynomial terms as a sum of monomials, so that none of them cancel."""
    own = total((term, c) for term, c in formula.terms() if expanded(term))
    monomials = (expanded(own) or {}).items()
    return formula - own + total((X**i * Y**j, c) for (i, j), c in monomials)


def with_common_factor_out(formula: Formula) -> Formula:
    """A sum as a product, where every term has the same factors."""
    first, *others = (set(term.factors()) for term, _ in formula.terms())
    common = product(first.intersection(*others))
    return common * total((term / common, c) for term, c in formula.terms())
