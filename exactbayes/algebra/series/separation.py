"""A bound on an inner sum over j, as a function of the outer index k.

Each factor that holds both is bounded by a function of j times a function of k, so that the sum
over j becomes a constant. The inequalities say that a probability is at most 1. For u >= 0:

    Poisson              y**u <= Gamma(u + 1) exp(x y) x**-u
    binomial             1/Gamma(v - u + 1) <= Gamma(u + 1)/Gamma(v + 1) p**-u (1 - p)**(u - v)
    negative binomial    Gamma(u + v) <= Gamma(u + 1) Gamma(v) p**-u (1 - p)**-v

They hold for y, x > 0 and 0 < p < 1, with v >= u in the second and v > 0 in the third. One number,
the tilt, sets x and p, and is chosen to make the bound least.
A larger tilt always helps the sum over j to converge.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from operator import itemgetter

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AtMost, If, Less, conjuncts, negation
from exactbayes.algebra.elementary import Absolute, Exp, base_and_exponent, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import GammaOf, GammaRatio
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    derivative,
    free_symbols,
    rational,
    symbol,
    walk,
)
from exactbayes.algebra.series.factors import by_row, pieces
from exactbayes.algebra.substitution import substitute
from exactbayes.numerics.adaptive_sum import adaptive_sum
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.progress import Work

MOST_TERMS = 64
_TILT = symbol("·tilt")
_MOST_TILT_BITS = 6.0
_TILTS_TRIED = 10
_BITS = 16
_TERM_WORK = 1_000
"""Of setting up a term and bounding its tail."""
_GOLDEN = (5**0.5 - 1) / 2
_ORDERS = (0, 3, 10)
"""Where only k cuts the sum off, it may have a power of j instead, at the price of one of k."""


class NoBound(Exception):
    """The term is of a form that these inequalities do not cover."""


def separated(
    inner: Summation, k: Symbol, start: int, known: Assumptions, work: Work
) -> list[Expr]:
    """Terms in k whose sizes add up to at least that of the sum, for whole k >= start."""
    region = _Region(inner, k, start, known, work)
    products = list(islice(region.products(inner.body, region.known), MOST_TERMS + 1))
    if len(products) > MOST_TERMS:
        raise NoBound
    return [bound for found in products if (bound := region.least_bound(*found)) is not ZERO]


class _Region:
    """Where j and k lie. The range of j is widened to one that does not move, within j >= 0."""

    def __init__(
        self, inner: Summation, k: Symbol, start: int, known: Assumptions, work: Work
    ) -> None:
        self.j, self.k, self.start, self.work = inner.variable, k, start, work
        self.lower, self.upper = known.refined(inner.lower), known.refined(inner.upper)
        least = Evaluation(64).enclosure(substitute(self.lower, {k: rational(start)}))
        if self.j == k or not least.is_finite:
            raise NoBound
        first, last = math.ceil(least.fractions()[0]), None
        if first < 0 or not known.holds(Less(first - 1, self.lower)):
            raise NoBound
        if not depends(self.upper, k) and (most := Evaluation(64).enclosure(self.upper)).is_finite:
            last = math.floor(most.fractions()[1])
        self.span = Cell(first, last)
        within = known.inside(Summation.unfolded(inner.body, self.j, self.lower, self.upper))
        self.known = within.plus(AtMost(first, self.j))

    def _is_coupled(self, expr: Expr) -> bool:
        return depends(expr, self.j) and depends(expr, self.k)

    def products(self, expr: Expr, known: Assumptions) -> Iterator[tuple[Expr, Assumptions]]:
        """Opens the sums and cases that hold both indices. Each comes with what is known in it."""
        factors = sympy.Mul.make_args(known.refined(expr))
        for factor in filter(self._is_coupled, factors):
            rest = sympy.Mul(*(other for other in factors if other is not factor))
            if factor.is_Add and self._plane(factor) is None:
                for part in factor.args:
                    yield from self.products(rest * part, known)
                return
            if isinstance(factor, If):
                test, *branches = factor.args
                for holds, branch in zip((test, negation(test)), branches, strict=True):
                    own = sympy.Mul(*(c for c in conjuncts(holds) if not self._is_coupled(c)))
                    for term, given in self.products(rest * branch, known.plus(holds)):
                        yield own * term, given
                return
            if isinstance(factor, ProductOver) and (rows := by_row(factor)):
                yield from self.products(sympy.Mul(rest, *(power(*row) for row in rows)), known)
                return
        if factors != (ZERO,):
            yield sympy.Mul(*factors), known

    def least_bound(self, term: Expr, known: Assumptions) -> Expr:
        """On the sum of one product: of those found, the least at twice the start."""
        rest, ratios = self._with_ratios_out(term, known)
        factors = [x for factor in self._gathered(rest, known) for x in self._apart(factor, known)]
        best, tried = (math.inf, ZERO), set()
        for order in _ORDERS:
            if order == _ORDERS[-1] and best[0] < math.inf:
                break
            powers = (
                x for u, y in ratios.items() for x in self._geometric_apart(y, u, order, known)
            )
            uncut = sympy.Mul(*factors, *powers, *self._lower_end(order))
            whole = uncut * self._upper_end(order)
            # A power for the upper end can make a bound finite, but hardly makes one less.
            if whole not in tried and (uncut not in tried or best[0] == math.inf):
                tried.add(whole)
                best = min(best, self._at_best_tilt(whole), key=itemgetter(0))
        if best[0] == math.inf:
            raise NoBound
        return best[1]

    def _with_ratios_out(self, term: Expr, known: Assumptions) -> tuple[Expr, dict[Symbol, Expr]]:
        """The rest, and for each index u a positive y in the other, where y**u is a factor."""
        factors, ratios = [], {self.j: ONE, self.k: ONE}
        for factor in sympy.Mul.make_args(term):
            base, exponent = base_and_exponent(factor)
            u = self.k if depends(base, self.j) else self.j
            is_power = self._is_coupled(factor) and not depends(base, u)
            line = slope_and_offset(exponent, u) if is_power else None
            if line and line[0].is_Rational and self._is_positive(base, known):
                ratios[u] *= power(base, line[0])
                factor = power(base, line[1])
            factors.append(factor)
        return sympy.Mul(*factors), ratios

    def _gathered(self, term: Expr, known: Assumptions) -> Iterator[Expr]:
        """Factors at least as large, with Gamma functions a constant apart made one, to cancel.

        For x >= 1 and d >= 0, Gamma(x + d)/Gamma(x) lies between 1/2 and (x + d)**d.
        """
        groups: defaultdict[tuple[Expr, Expr], list[tuple[Expr, Expr]]] = defaultdict(list)
        for factor in sympy.Mul.make_args(term):
            base, exponent = base_and_exponent(factor)
            if not (
                isinstance(base, GammaRatio) and exponent.is_Integer and self._is_coupled(base)
            ):
                yield factor
                continue
            for x, times in base.gammas(*base.args):
                plane = self._plane(x)
                if not self._is_coupled(x):
                    yield power(GammaOf(x), times * exponent)
                elif plane and plane[2].is_Rational and known.holds(AtMost(ONE, x)):
                    groups[plane[:2]].append((plane[2], times * exponent))
                else:
                    raise NoBound
        for (s, t), members in groups.items():
            line, lowest = s * self.j + t * self.k, min(offset for offset, _ in members)
            yield power(GammaOf(line + lowest), sum(times for _, times in members))
            for offset, times in members:
                if offset > lowest:
                    rise = power(line + offset, (offset - lowest) * times)
                    yield rise if times > 0 else power(rational(2), -times)

    def _upper_end(self, order: int) -> Expr:
        """A factor that is at least 1 up to an end that moves, and small beyond it."""
        is_used = order and depends(self.upper, self.k)
        return power(self.upper + 1, order) * power(self.j + 1, -order) if is_used else ONE

    def _lower_end(self, order: int) -> Iterator[Expr]:
        """Likewise."""
        if order and depends(self.lower, self.k):
            yield from (power(1 + 1 / _TILT, self.j), power(1 + 1 / _TILT, -self.lower))

    def _plane(self, expr: Expr) -> tuple[Expr, Expr, Expr] | None:
        """(s, t, d) where it is s j + t k + d, with rational s and t."""
        along_j = slope_and_offset(expr, self.j)
        along_k = along_j and slope_and_offset(along_j[1], self.k)
        if not (along_j and along_k and along_j[0].is_Rational and along_k[0].is_Rational):
            return None
        return along_j[0], *along_k

    def _apart(self, factor: Expr, known: Assumptions) -> list[Expr]:
        """Factors in one index each, whose product is at least as large in size."""
        j, k, (base, exponent) = self.j, self.k, base_and_exponent(factor)
        if not self._is_coupled(factor):
            return [factor]
        if isinstance(factor, Exp):
            parts = sympy.Add.make_args(factor.args[0])
            coupled = [part for part in parts if self._is_coupled(part)]
            return [
                *(Exp(part) for part in parts if part not in coupled),
                *(self._above(Exp(part)) for part in coupled if not known.is_nonnegative(-part)),
            ]
        if isinstance(base, GammaOf) and exponent.is_Integer:
            return self._gamma_apart(base.args[0], exponent, known)
        if exponent.is_Rational and exponent > 0 and (plane := self._plane(base)):
            s, t, d = plane
            return [power(1 + abs(s) * j, exponent), power(1 + abs(t) * k + Absolute(d), exponent)]
        return [self._above(factor)]

    def _gamma_apart(self, x: Expr, times: Expr, known: Assumptions) -> list[Expr]:
        """For an argument from `_gathered`: linear in both, and at least 1."""
        s, t = (derivative(x, index) for index in (self.j, self.k))
        p, q = _TILT / (1 + _TILT), 1 / (1 + _TILT)
        if t > 0 and s > 0 and known.holds(AtMost(ONE, x - s * self.j)):
            u, v = s * self.j, x - s * self.j
            parts, chances = [GammaOf(u + 1), GammaOf(v)], [(p, u), (q, v)] if times > 0 else []
        elif s * t < 0:
            u, p, q = (-s * self.j, p, q) if s < 0 else (-t * self.k, q, p)
            v = x + u - 1
            parts = [GammaOf(v + 1), 1 / GammaOf(u + 1)]
            chances = [(p, u), (q, -u), (q, v)] if times < 0 else []
        else:
            raise NoBound
        return [power(part, times) for part in parts] + [
            power(chance, -abs(times) * count) for chance, count in chances
        ]

    def _geometric_apart(self, y: Expr, u: Symbol, order: int, known: Assumptions) -> list[Expr]:
        """Factors that bound y**u, by the Poisson's inequality or by the negative binomial's."""
        if not free_symbols(y):
            return [power(y, u)]
        size = abs(self._range(y)).upper()
        if size.is_below(1) and size.is_above(Fraction(1, 2**64)):
            return [power(rational(size.fractions()[1]), u)]
        if not known.holds(Less(y, ONE)):
            x = _TILT if u == self.j else 1 / _TILT
            return [GammaOf(u + 1), Exp(x * y), power(x, -u)]
        rising = (1 / (u + i) for i in range(1, order))
        return [math.factorial(order - 1), power(1 - y, -order), *rising] if order else []

    def _is_positive(self, expr: Expr, known: Assumptions) -> bool:
        return known.is_positive(expr) or self._range(expr).is_positive

    def _above(self, factor: Expr) -> Expr:
        return _power_above(abs(self._range(factor)))

    def _range(self, factor: Expr) -> Enclosure:
        """Throughout, from interval arithmetic."""
        if any(isinstance(part, Binder) and self._is_coupled(part) for part in walk(factor)):
            raise NoBound
        everywhere = Enclosure.between(*self.span, 64), Enclosure.between(self.start, None, 64)
        found = Evaluation(64).function(factor, (self.j, self.k))(everywhere)
        return Enclosure.of(found, 64)

    def _at_best_tilt(self, whole: Expr) -> tuple[float, Expr]:
        """The bound's logarithm at twice the start, and the bound."""
        j, k, factors = self.j, self.k, sympy.Mul.make_args(whole)
        if any(map(self._is_coupled, factors)):
            raise NoBound
        outside = sympy.Mul(*(factor for factor in factors if not depends(factor, j)))
        inside = sympy.Mul(*(factor for factor in factors if depends(factor, j)))
        parts = tuple(Absolute(c * piece) for c, piece in pieces(inside, j))

        outer = Evaluation(32).function(outside, (_TILT, k))

        @cache
        def logarithm(position: float) -> float:
            self.work.spend(_TERM_WORK * len(parts))
            total = _tilted_total(parts, j, self.span, _tilt_at(position))
            if total is None:
                return math.inf
            return float(abs(total * outer((_tilt_at(position), 2 * self.start))).log().upper())

        best = _lowest_place(logarithm) if depends(whole, _TILT) else 0
        if (total := _tilted_total(parts, j, self.span, _tilt_at(best))) is None:
            return math.inf, ZERO
        tilted = substitute(outside, {_TILT: rational(_tilt_at(best))})
        return logarithm(best), _power_above(total) * tilted


def _tilt_at(position: float) -> Fraction:
    return Fraction(round(2 ** (position + 16)), 2**16)


@lru_cache(maxsize=4096)
def _tilted_total(
    parts: tuple[Expr, ...], j: Symbol, span: Cell, tilt: Fraction
) -> Enclosure | None:
    """None if it may diverge. A total, its moments and their verdicts all ask for the same ones."""
    from exactbayes.algebra.series.term import series_term

    is_endless = span.last is None
    terms = [series_term(part, j, (_TILT,), (tilt,), _BITS, is_endless) for part in parts]
    if is_endless and not all(term.bounds.are_factors_enough for term in terms):
        return None
    total = Enclosure.of(sum(adaptive_sum(term, span) for term in terms), _BITS)
    if any(term.scope.evaluation.is_estimate for term in terms):
        raise NoBound
    return total


def _power_above(size: Enclosure) -> Expr:
    if not size.is_finite:
        raise NoBound
    return power(rational(2), size.magnitude()) if size.upper().is_positive else ZERO


def _lowest_place(function: Callable[[float], float]) -> float:
    """By golden sections, for a convex function that may be infinite on the left."""
    far, near = _MOST_TILT_BITS, -_MOST_TILT_BITS
    best = far - (far - near) * _GOLDEN
    for _ in range(_TILTS_TRIED):
        other = best + (far - best) * (1 - _GOLDEN)
        left, right = sorted((best, other))
        if (left if function(left) < function(right) else right) == other:
            near, best = best, other
        else:
            near, far = other, near
    return best
