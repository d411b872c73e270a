"""A weight times a cdf whose parameter moves with k, summed by parts.

The sum is the cdf's least value times all the weight, and each of its increments times the weight
that it goes into. An increment is z**j times Gamma functions, so that is a polynomial in z. Only z
changes from one point of a search to the next.
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import sympy

from exactbayes.algebra.conditions import Condition
from exactbayes.algebra.elementary import base_and_exponent
from exactbayes.algebra.gammas import GammaOf
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.loop_cost import is_smooth, term_cost
from exactbayes.algebra.node import ONE, Expr, Symbol, depends
from exactbayes.algebra.series.factors import read_factors
from exactbayes.algebra.series.increments import increments, is_chance, is_regular
from exactbayes.algebra.substitution import substitute
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.gamma_product import GammaPower, GammaProduct

if TYPE_CHECKING:
    from exactbayes.algebra.series.term import SeriesTerm

_MOST_STEPS = 64
_MOST_INCREMENTS = 1 << 13
"""In one cell. Past this, a Taylor model is the quicker."""
_LONGEST_COEFFICIENT_BITS = 12_000
_DEAREST_WEIGHT = 32
_LEAST_PREC = 72  # The rough values of a search and the last ones share their coefficients.


class _Form(NamedTuple):
    weight: Expr
    chance: Expr
    increment: Expr
    """From j to j + 1, where j is `steps` times k."""
    steps: int
    sign: int


@lru_cache(maxsize=128)
def form_of(term: Expr, k: Symbol) -> _Form | None:
    factors = sympy.Mul.make_args(term)
    chance = next((factor for factor in factors if is_chance(factor)), None)
    found = None if chance is None else increments(chance, k)
    if found is None or found.steps > _MOST_STEPS:
        return None
    weight = sympy.Mul(*(factor for factor in factors if factor is not chance))
    if weight.has(Condition) or not is_smooth(weight, k) or term_cost(weight, k) > _DEAREST_WEIGHT:
        return None
    parts = sympy.Mul.make_args(substitute(found.size, {k: k / found.steps}))
    increment = sympy.Mul(*(_as_gammas(part, k) for part in parts))
    is_stepped = read_factors(increment, k).weight is ONE
    return _Form(weight, chance, increment, found.steps, found.sign) if is_stepped else None


def _as_gammas(factor: Expr, k: Symbol) -> Expr:
    base, exponent = base_and_exponent(factor)
    is_reciprocal = exponent == -1 and depends(base, k) and slope_and_offset(base, k)
    return GammaOf(base) / GammaOf(base + 1) if is_reciprocal else factor


class ByParts:
    """Implements `numerics.cells.Expansion`."""

    def __init__(self, term: SeriesTerm, form: _Form) -> None:
        self._term, self._form = term, form
        variables = term.scope.variables
        self._is_shared = depends(form.chance, *variables) and not depends(form.weight, *variables)

    @cached_property
    def _weight(self) -> SeriesTerm:
        return self._term.sibling(self._form.weight, max(_LEAST_PREC, self._term.prec + 8))

    @cached_property
    def _increment(self) -> SeriesTerm:
        return self._term.sibling(self._form.increment, self._term.prec + 8)

    @property
    def _is_stepped(self) -> bool:
        product = self._increment.product
        is_positive = not (product.alternates or self._weight.product.alternates)
        return is_positive and product.steps_in_integers and self._increment.weight is ONE

    def is_quick_on(self, cell: Cell) -> bool:
        if cell.count is None or cell.count * self._form.steps > _MOST_INCREMENTS:
            return False
        if not (self._is_shared or cell.count <= self._term.leaf) or not self._is_stepped:
            return False
        survey = self._weight.shapes.survey(cell)  # Without one, a model would fail too.
        return survey is None or survey.rest.range().is_positive

    def mass(self, cell: Cell) -> Enclosure | None:
        """The weight's, which is remembered, times the cdf's greatest value."""
        assert cell.last is not None
        scope, form = self._term.scope, self._form
        mass = self._weight.bounds.over(cell, False).mass(cell)
        scope.evaluation.is_estimate |= self._weight.scope.evaluation.is_estimate
        if mass is None or not is_regular(form.chance, scope, cell.first, cell.last):
            return mass
        return (mass * scope.value(form.chance, cell.last if form.sign > 0 else cell.first)).upper()

    def total(self, first: int, last: int | None) -> Enclosure:
        """Unbounded, unless the weights are positive and the increments step in integers."""
        assert last is not None
        scope, form, unknown = self._term.scope, self._form, Enclosure.between(None, None, 16)
        if first == last or not (self._is_stepped and is_regular(form.chance, scope, first, last)):
            return unknown
        product, start = self._increment.product, first * form.steps
        gammas = tuple(product.gammas)
        found = _polynomial(self._weight, gammas, Cell(first, last), form.steps, form.sign)
        if found is None:
            return unknown
        least = scope.value(form.chance, first if form.sign > 0 else last)
        (opening,) = self._increment.compute(start, start)
        for part in (self._weight, self._increment):
            scope.evaluation.is_estimate |= part.scope.evaluation.is_estimate
        return found.whole * least + found.at(Enclosure.of(product.ratio, found.bits)) * opening


class _Polynomial(NamedTuple):
    """Each true coefficient is at least one of these times the unit, and each of these is at least
    2**bits. So every floor, here and in `at`, loses less than one part in 2**bits."""

    coefficients: list[int]
    unit: Enclosure
    """It is wide enough for what the weights' own enclosures leave open."""
    whole: Enclosure
    """The sum of the weights."""
    bits: int

    def at(self, z: Enclosure) -> Enclosure:
        """For z > 0. A degree brings two floors from the recurrence, and one from Horner's rule."""
        places = max(0, self.bits + 1 - z.lower().magnitude())
        least, most = z.fixed_point(places)
        value = 0
        for coefficient in reversed(self.coefficients):
            value = (value * least >> places) + coefficient
        one = 1 << self.bits
        slack = Enclosure.scaled(one, one + 8, -self.bits, self.bits + 1) * most / least
        return self.unit * value * (slack ** len(self.coefficients)).hull(1)


@lru_cache(maxsize=64)
def _polynomial(
    weight: SeriesTerm, gammas: tuple[GammaPower, ...], part: Cell, steps: int, sign: int
) -> _Polynomial | None:
    """Of the increments over the first one, each times the weight that it goes into."""
    assert part.last is not None
    bits = weight.prec + 20
    weights = [Enclosure.of(w, bits) for w in weight.compute(part.first, part.last)]
    if not all(w.is_positive and w.is_finite for w in weights):
        return None
    product, start = GammaProduct((), 1, gammas), part.first * steps
    span = Cell(start, part.last * steps - 1)
    if product.regular_within(span) != span:
        return None
    sizes = list(product.relative_sizes(start, span.count or 0, bits))
    magnitudes, exponents = [w.lower().magnitude() for w in weights], [e for _, e in sizes]
    if sum(max(x) - min(x) for x in (magnitudes, exponents)) > _LONGEST_COEFFICIENT_BITS:
        return None
    places, lowest = bits + 1 - min(magnitudes), min(exponents)
    lows, highs = zip(*(w.fixed_point(places) for w in weights), strict=True)
    doubt = max((high << bits) // low for low, high in zip(lows, highs, strict=True)) + 1
    shares = list(accumulate(lows[:0:-1]))[::-1] if sign > 0 else list(accumulate(lows[:-1]))
    coefficients = [
        size * shares[j // steps] << exponent - lowest >> bits
        for j, (size, exponent) in enumerate(sizes)
    ]
    unit = Enclosure.scaled(1 << bits, doubt, lowest - places, bits + 1)
    whole = Enclosure.scaled(sum(lows), sum(highs), -places, bits)
    return _Polynomial(coefficients, unit, whole, bits)
