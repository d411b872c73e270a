"""Exact values of long sums that telescope, by Gosper's algorithm.

The term is P(k) h(k), with a polynomial P and h(k + 1)/h(k) = A(k)/B(k). If a polynomial X has
A(k) X(k + 1) - B(k - 1) X(k) = P(k), then the term is the difference of B(k - 1) X(k) h(k).
"""

from __future__ import annotations

import math
from collections import Counter
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import zip_longest
from typing import NamedTuple

import sympy

from exactbayes.algebra.elementary import power
from exactbayes.algebra.evaluation import Evaluation, NotExact
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.linear import polynomial
from exactbayes.algebra.node import INFINITY, Expr, Symbol, depends, rational
from exactbayes.algebra.rational import factored
from exactbayes.algebra.series.factors import read_factors
from exactbayes.algebra.substitution import substitute
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Exact

Polynomial = list[Fraction]
"""Coefficients from the constant up, with no zero at the top."""
_HIGHEST_DEGREE = 60
_COEFFICIENT_BITS = 2_000
_LONGEST_HEAD = 200


class _Certificate(NamedTuple):
    """The sum from k on is multiplier(k)/P(k) times the term at k, from `start` to `stop`."""

    multiplier: Polynomial
    factor: Polynomial
    start: int
    stop: int | None


def telescoped(term: Expr, k: Symbol, cell: Cell) -> list[Expr] | None:
    """A few expressions that add up to the sum over the cell; None if it does not telescope."""
    found = _certificate(term, k)
    start = max(cell.first, found.start) if found else 0
    if found is None or start - cell.first > _LONGEST_HEAD:
        return None

    def at(j: int) -> Expr:
        return substitute(term, {k: rational(j)})

    def onward(j: int) -> Expr:
        return rational(_value(found.multiplier, j) / _value(found.factor, j)) * at(j)

    end = (
        cell.last
        if found.stop is None
        else found.stop
        if cell.last is None
        else min(found.stop, cell.last)
    )
    while not _value(found.factor, start):
        start += 1
    if end is None:
        # If the term is summable, `onward` has a limit. That is 0 if onward(k)/k is summable too.
        degree = len(found.multiplier) - len(found.factor)
        slowest = Summation.unfolded(term * power(k, max(0, degree - 1)), k, start, INFINITY)
        is_summable = slowest.convergence().is_finite
        return [*map(at, range(cell.first, start)), onward(start)] if is_summable else None
    while not _value(found.factor, end):
        end -= 1
    if cell.last is None or end < start or cell.last - end > _LONGEST_HEAD:
        return None
    singly = [*range(cell.first, start), *range(end, cell.last + 1)]
    return [*map(at, singly), onward(start), -onward(end)]


@lru_cache(maxsize=64)
def _certificate(term: Expr, k: Symbol) -> _Certificate | None:
    try:
        return _solved(term, k)
    except NotExact:
        return None


def _solved(term: Expr, k: Symbol) -> _Certificate:
    evaluation = Evaluation(0, _COEFFICIENT_BITS)

    def number(expr: Expr) -> Fraction:
        value = evaluation.value(expr)
        assert not isinstance(value, Enclosure)
        return Fraction(value)

    factors = read_factors(term, k)
    ratio, factor = number(factors.ratio), [Fraction(1)]
    shifts: Counter[Fraction] = Counter()  # The ratio of h holds (k + shift)**count.
    poles: list[Fraction] = []
    stops: list[Fraction] = []
    for (slope, offset), times in factors.gammas.items():
        if not (slope.is_Integer and times.is_Integer) or abs(slope * times) > _HIGHEST_DEGREE:
            raise NotExact
        s, c, m = int(slope), number(offset), int(times)
        (poles if s > 0 else stops).append(-c / s)
        for j in range(min(0, s), max(0, s)):
            shifts[(c + j) / s] += m if s > 0 else -m
        ratio *= Fraction(s) ** (s * m)
    for base, exponent in factored(factors.weight)[1]:
        coefficients = polynomial(base, k)
        if not depends(base, k):
            continue
        if coefficients is None or abs(exponent) * max(coefficients) > _HIGHEST_DEGREE:
            raise NotExact
        p = [number(coefficients.get(d, sympy.S.Zero)) for d in range(max(coefficients) + 1)]
        if exponent > 0:
            factor = reduce(_times, [p] * exponent, factor)
        elif len(p) == 2:
            poles.append(-p[0] / p[1])
            shifts[p[0] / p[1]] -= exponent
            shifts[p[0] / p[1] + 1] += exponent
        else:
            raise NotExact

    above, below = sorted((+shifts).elements()), sorted((-shifts).elements(), reverse=True)
    for a in above[:]:  # (k + a)/(k + b), with a - b whole and positive, is a polynomial's ratio.
        b = next((b for b in below if b < a and (a - b).denominator == 1), None)
        if b is not None and a - b <= _HIGHEST_DEGREE:
            if len(factor) + a - b > _HIGHEST_DEGREE:
                raise NotExact
            above.remove(a)
            below.remove(b)
            factor = reduce(_times, ([b + j, Fraction(1)] for j in range(int(a - b))), factor)
    if max(len(above), len(below), len(factor)) > _HIGHEST_DEGREE:
        raise NotExact
    top = reduce(_times, ([a, Fraction(1)] for a in above), [ratio])
    bottom = reduce(_times, ([b - 1, Fraction(1)] for b in below), [Fraction(1)])
    multiplier = [-c for c in _times(bottom, _solution(top, bottom, factor))]
    start = max((math.floor(pole) + 1 for pole in poles), default=0)
    return _Certificate(
        multiplier, factor, start, min((math.ceil(s) - 1 for s in stops), default=None)
    )


def _solution(top: Polynomial, bottom: Polynomial, wanted: Polynomial) -> Polynomial:
    """X with top(k) X(k + 1) - bottom(k) X(k) = wanted(k), by elimination on the degrees."""
    images: dict[int, tuple[Polynomial, Polynomial]] = {}

    def reduced(image: Polynomial, source: Polynomial) -> tuple[Polynomial, Polynomial]:
        while len(image) in images:
            other, its_source = images[len(image)]
            scale = -image[-1] / other[-1]
            image, source = _plus(image, other, scale), _plus(source, its_source, scale)
        return image, source

    plain, shifted = [Fraction(1)], [Fraction(1)]
    for _ in range(len(wanted) + 2):
        image, source = reduced(_plus(_times(top, shifted), _times(bottom, plain), -1), plain)
        if image:
            images[len(image)] = image, source
        plain, shifted = [Fraction(0), *plain], _times(shifted, [Fraction(1)] * 2)
    rest, negated = reduced(wanted, [])
    if rest:
        raise NotExact
    return [-c for c in negated]


def _plus(p: Polynomial, q: Polynomial, scale: Exact) -> Polynomial:
    total = [Fraction(a + scale * b) for a, b in zip_longest(p, q, fillvalue=0)]
    while total and not total[-1]:
        total.pop()
    return total


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    product = [Fraction(0)] * (len(p) + len(q) - 1)
    for i, a in enumerate(p):
        for j, b in enumerate(q):
            product[i + j] += a * b
    return product


def _value(p: Polynomial, k: int) -> Fraction:
    return reduce(lambda value, c: value * k + c, reversed(p), Fraction(0))
