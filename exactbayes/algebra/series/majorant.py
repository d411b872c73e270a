"""Plain terms whose sizes add up to more than a term that holds cdfs or inner sums."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import TRUE, AtMost, Less, Whole
from exactbayes.algebra.elementary import Absolute, base_and_exponent, power
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.node import (
    INFINITY,
    ONE,
    ZERO,
    Expr,
    Symbol,
    depends,
    free_symbols,
    rational,
    walk,
)
from exactbayes.algebra.series.factors import by_row
from exactbayes.algebra.series.increments import Increments, falling_ratio, increments, is_chance
from exactbayes.algebra.series.separation import MOST_TERMS, NoBound, separated
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.errors import ExactBayesError
from exactbayes.numerics.adaptive_sum import own_budget
from exactbayes.numerics.progress import Work

_STARTS = (32, 512)


class Majorant(NamedTuple):
    """For whole k >= start, |term| is at most the sum of the sizes of these."""

    terms: tuple[Expr, ...]
    start: int


@lru_cache(maxsize=64)
def majorant(term: Expr, k: Symbol) -> Majorant | None:
    """One whose terms have finite sums; None if none is found, or the term is plain already."""
    from exactbayes.algebra.series.growth import plain_convergence

    if free_symbols(term) != {k}:
        return None
    with own_budget("Bounding this sum") as work:
        for start in _STARTS:
            with suppress(NoBound, ExactBayesError):
                terms = _Bounds(k, start, work).above(term)
                if terms == [term]:
                    return None
                sums = (Summation.unfolded(x, k, start, INFINITY) for x in terms)
                if all(plain_convergence(total).is_finite for total in sums):
                    return Majorant(tuple(terms), start)
    return None


class _Bounds:
    def __init__(self, k: Symbol, start: int, work: Work) -> None:
        self.k, self.start, self.work = k, start, work
        self.known = Assumptions([Whole(k), AtMost(start, k)])

    def above(self, expr: Expr) -> list[Expr]:
        expr = self.known.refined(expr)
        base, exponent = base_and_exponent(expr)
        if not any(map(self._is_hard, walk(expr))):
            return [] if expr is ZERO else [expr]
        if expr.is_Add:
            return self._of_sum(expr.args)
        if expr.is_Mul:
            return _multiplied([self.above(factor) for factor in expr.args])
        if isinstance(expr, ProductOver) and (rows := by_row(expr)):
            return _multiplied([self.above(power(body, count)) for body, count in rows])
        if not exponent.is_Rational:
            raise NoBound
        if exponent < 0:
            return [power(self._below(base), exponent)]
        if exponent is not ONE:  # A sum of n terms is at most n times the largest.
            parts = self.above(base)
            sizes = parts if exponent.is_Integer else map(Absolute, parts)
            return [power(len(parts) * size, exponent) for size in sizes]
        if isinstance(expr, Summation):
            return separated(expr, self.k, self.start, self.known, self.work)
        return [self._of_chance(expr)]

    def _is_hard(self, part: Expr) -> bool:
        if isinstance(part, ProductOver):  # Its cdfs may show their limits only row by row.
            return depends(part, self.k) and any(map(is_chance, walk(part)))
        return depends(part, self.k) and (
            isinstance(part, Summation) or self._limit(part) is not None
        )

    def _limit(self, part: Expr) -> int | None:
        """Of a cdf that moves steadily to 0 or to 1."""
        found = increments(part, self.k) if is_chance(part) else None
        return None if found is None else found.limit

    def _of_sum(self, parts: tuple[Expr, ...]) -> list[Expr]:
        """Cdfs that tend to 1 may cancel. A product of them is short of 1 by less than the sum."""
        limits, rest = [], []
        for part in parts:
            others, gaps = [], []
            for factor in sympy.Mul.make_args(part):
                base, times = base_and_exponent(factor)
                if times.is_Integer and times > 0 and self._limit(base) == 1:
                    gaps.append(times * base.complement())
                else:
                    others.append(factor)
            limits.append(sympy.Mul(*others))
            rest += [limits[-1] * gap for gap in gaps]
        return [
            term
            for x in (*sympy.Add.make_args(sympy.Add(*limits)), *rest)
            for term in self.above(x)
        ]

    def _of_chance(self, chance: Expr) -> Expr:
        """One that tends to 0 is the sum of its increments, which is below a geometric series."""
        found = self._increments(chance)
        if found.limit == 1:
            return ONE
        return found.size / self._positive_at_start(1 - falling_ratio(chance))

    def _below(self, chance: Expr) -> Expr:
        found = self._increments(chance)
        return self._positive_at_start(chance) if found.limit else found.size

    def _increments(self, chance: Expr) -> Increments:
        found = increments(chance, self.k)
        if found is None or found.limit is None:
            raise NoBound
        for parameter in chance.args:  # None of them falls.
            self._positive_at_start(parameter)
        return found

    def _positive_at_start(self, expr: Expr) -> Expr:
        value = substitute(expr, {self.k: rational(self.start)})
        if decided(Less(ZERO, value)) is not TRUE:
            raise NoBound
        return value


def _multiplied(choices: list[list[Expr]]) -> list[Expr]:
    if prod(map(len, choices)) > MOST_TERMS:
        raise NoBound
    return [sympy.Mul(*chosen) for chosen in product(*choices)]
