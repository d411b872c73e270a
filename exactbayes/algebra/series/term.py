"""A term of a sum with numbers for its parameters: its values, bounds and expansions by cell."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from operator import mul

import sympy

from exactbayes.algebra.conditions import Condition
from exactbayes.algebra.data_passes import is_arithmetic, quotients
from exactbayes.algebra.data_rows import Columns, columns
from exactbayes.algebra.loop_cost import holds_inner_sum, is_dear_in_bits, is_smooth, term_cost
from exactbayes.algebra.node import (
    ONE,
    Expr,
    Symbol,
    depends,
    free_symbols,
    symbol,
)
from exactbayes.algebra.series.bounds import FAR_TAILS, Bounds
from exactbayes.algebra.series.by_parts import ByParts, form_of
from exactbayes.algebra.series.factors import read_factors
from exactbayes.algebra.series.log_tail import LogTail, nudged
from exactbayes.algebra.series.models import WIDEST_BLOCK, Scope, signed
from exactbayes.algebra.series.runs import Run
from exactbayes.algebra.series.screening import Screen
from exactbayes.algebra.series.shapes import SURVEY_BITS, Shapes
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import ModelError
from exactbayes.numerics.accumulation import total
from exactbayes.numerics.cells import Cell, Expansion
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.power_sums import BlockSum, TailSum
from exactbayes.numerics.taylor_model import TooWide

_PARAMETER_GUARD_BITS, _INNER_GUARD_BITS, _LEAST_GUARD_BITS = 32, 8, 4
_MOST_NEARNESS_BITS = 512
_COMMON_INDEX = symbol("·k")
_DEAR_TERM = 500
_DEAR_STEP, _STEPPED_LEAF, _LONGEST_WALK = 4, 512, 2048
_DEAREST_EXPANSION = 2_000_000  # In products of 1024-bit integers.
_PRECISIONS_HELD = 6
_ROUGH_PREC = 160  # Where each term must be evaluated, fewer bits would save next to nothing.


@lru_cache(maxsize=256)
def _own_and_common(weight: Expr, k: Symbol, variables: tuple[Symbol, ...]) -> tuple[Expr, Expr]:
    """Apart, the dear factors that the outer variables are not in. A guard keeps them together."""
    factors = sympy.Mul.make_args(weight)
    common = sympy.Mul(*(factor for factor in factors if not depends(factor, *variables)))
    is_guarded = any(isinstance(factor, Condition) for factor in factors)
    if is_guarded or not variables or term_cost(common, k) == 1:
        return weight, ONE
    return sympy.Mul(*(factor for factor in factors if depends(factor, *variables))), common


class SeriesTerm:
    """Implements `numerics.cells.Term`."""

    def __init__(self, expr: Expr, scope: Scope, prec: int, is_endless: bool) -> None:
        self.expr, self.scope, self.prec = expr, scope, prec
        self.shapes = Shapes(expr, scope, is_endless)
        self.product, factors = self.shapes.product, self.shapes.factors
        self.weight = factors.weight
        work = term_cost(self.weight, scope.index)
        self.cost = (work + self.product.cost) * (1 + prec // 1024)
        gammas = sum(group.cost for group in self.shapes.log_gammas)
        parts = work + gammas + len(factors.powers) // 2
        self.cell_cost = 12 * parts if self.shapes.is_smooth else 1
        self.is_dear = self.cost >= _DEAR_TERM
        self._rational_weight = self._as_rational(self.weight)
        self.leaf = 32 if work > 32 else max(128, 1 << prec.bit_length() - 1)
        self.longest_walk, self.walking_cost = self.leaf, float(self.cost)
        if self._rational_weight is not None and self.product.cost < _DEAR_STEP:
            self.leaf = max(self.leaf, _STEPPED_LEAF)
            self.longest_walk = max(self.leaf, _LONGEST_WALK)
            self.walking_cost /= 8
        self._is_blurred = any(
            isinstance(x, Enclosure) and x.accuracy() < 2 * SURVEY_BITS for x in scope.point
        )
        form = form_of(expr, scope.index)
        self._by_parts = None if form is None else ByParts(self, form)
        # Each term has memos of its own, which go when it does.
        self.expansion = lru_cache(maxsize=256)(self._new_expansion)
        self.leaf_total = lru_cache(maxsize=8192)(self._new_leaf_total)
        self.mass = lru_cache(maxsize=2048)(self._new_mass)
        self.bounds, self.screening = Bounds(self), Screen(self)

    def sibling(self, expr: Expr, prec: int) -> SeriesTerm:
        """Another term in the same index, at the same point."""
        return series_term(expr, self.scope.index, self.scope.variables, self.scope.point, prec)

    def _as_rational(self, weight: Expr) -> Columns | None:
        """The weight, where it is a rational function and the whole term steps in integers."""
        if self.product.is_trivial or not self.product.steps_in_integers:
            return None
        # A weight that is zero where the rest is large would leave too few bits.
        closed = None if weight.has(Condition) else self.scope.closed(weight)
        table = None if closed is None else columns(closed, self.scope.index)
        return table if table and table.sources == (None,) and is_arithmetic(table) else None

    @cached_property
    def shared(self) -> tuple[Expr, SeriesTerm] | None:
        """Its own factors; and the weight that it has in common with a total, a cdf or a moment."""
        factors, scope = sympy.Mul.make_args(self.expr), self.scope
        is_guarded = any(isinstance(factor, Condition) for factor in factors)
        if self.shapes.is_smooth or is_guarded or not self.product.is_trivial:
            return None
        plain = self.shapes.factors.others
        own = sympy.Mul(*(f for f in factors if f in plain or depends(f, *scope.variables)))
        weight = sympy.Mul(*(f for f in factors if f not in sympy.Mul.make_args(own)))
        if own is ONE or not depends(weight, scope.index):
            return None
        return own, self.sibling(weight, self.prec)

    def values(self, part: Cell) -> Sequence[Real]:
        assert part.last is not None
        slot = _remembered_values(self, part.first // self.leaf)
        first, held = slot[0]
        stop = first + len(held)
        if part.first > stop or part.last + 1 < first or not held:
            first, held = part.first, self.compute(part.first, part.last)
        elif part.first < first or part.last >= stop:
            held = self.compute(part.first, first - 1) + held + self.compute(stop, part.last)
            first = min(first, part.first)
        slot[0] = first, held
        return held[part.first - first : part.last + 1 - first]

    def compute(self, first: int, last: int) -> list[Real]:
        """The terms, afresh. Where a Gamma function may be at a pole, they are taken as written."""
        if self.shared is not None and first <= last:
            own, shared = self.shared
            values = shared.values(Cell(first, last))
            self.scope.evaluation.is_estimate |= shared.scope.evaluation.is_estimate
            return list(map(mul, values, Run(self.scope, first, last).of(own)))
        regular = self.product.regular_within(Cell(first, last)) if first <= last else None
        if regular is None or regular.last is None:
            return self._near_poles(first, last)
        weights = self._weights(regular.first, regular.last)
        scale = self.shapes.scale
        if self.product.is_trivial:
            return weights if scale == 1 else [weight * scale for weight in weights]
        return [
            *self._near_poles(first, regular.first - 1),
            *self.product.values(regular.first, weights, scale, self.prec + 8),
            *self._near_poles(regular.last + 1, last),
        ]

    def _weights(self, first: int, last: int) -> list[Real]:
        own, common = _own_and_common(self.weight, self.scope.index, self.scope.variables)
        weights = Run(self.scope, first, last).of(own)
        if common is ONE:
            return list(weights)
        shared = self.sibling(common, self.prec + 8)
        values = shared.values(Cell(first, last))
        self.scope.evaluation.is_estimate |= shared.scope.evaluation.is_estimate
        return list(values if own is ONE else map(mul, weights, values))

    def _near_poles(self, first: int, last: int) -> list[Real]:
        if first <= last and self.product.vanishes_on(Cell(first, last)):
            return [0] * (last - first + 1)
        return [
            0 if self.product.vanishes_on(Cell(k, k)) else self.scope.value(self.expr, k)
            for k in range(first, last + 1)
        ]

    def _new_leaf_total(self, part: Cell) -> Real:
        prec, table = self.prec + 8, self._rational_weight
        if self._by_parts and (found := self._by_parts.total(*part)).is_finite:
            return found
        if table is None:
            return total(self.values(part), prec)
        assert part.last is not None
        regular = self.product.regular_within(part)
        if regular is None or regular.last is None:
            return total(self._near_poles(part.first, part.last), prec)
        above, below = list[int](), list[int]()
        for tops, bottoms in quotients(table, regular.first, regular.last):
            above += tops
            below += bottoms or [1] * len(tops)
        if 0 in below:
            return total(self.compute(part.first, part.last), prec)
        stepped = self.product.total(regular.first, (above, below), self.shapes.scale, prec)
        before = self._near_poles(part.first, regular.first - 1)
        return total([*before, stepped, *self._near_poles(regular.last + 1, part.last)], prec)

    @property
    def is_level(self) -> bool:
        return self.product.is_trivial and not depends(self.weight, self.scope.index)

    def peak(self, cell: Cell, is_endless: bool) -> Enclosure | None:
        return self.bounds.over(cell, is_endless).peak

    def screen(self, part: Cell) -> Enclosure | None:
        return self.screening.peak(part)

    def _new_mass(self, cell: Cell, is_endless: bool) -> Enclosure | None:
        if cell.count == self.leaf and self._rational_weight is not None:
            return None  # A bound would cost more than the sum.
        if self._by_parts and self._by_parts.is_quick_on(cell):
            return self._by_parts.mass(cell)
        return self.bounds.over(cell, is_endless).mass(cell)

    def _new_expansion(self, cell: Cell) -> Expansion | None:
        count = cell.count
        if self._by_parts and self._by_parts.is_quick_on(cell):
            return self._by_parts
        # An expansion costs about the square of the precision; nearer terms are cheaper one by one.
        if count is None:
            nearest = max(self.prec**2 // 1024, self.longest_walk // 2)
            if self.shapes.steepness(64).is_steep or cell.first < nearest:
                return None
        elif count * self.cost < self.prec**2 // 128 * (1 + self.prec // 1024):
            return None
        survey = self.shapes.survey(cell)
        if survey is None or not (survey.is_sharp or self._is_blurred):
            if count is not None or self.product.alternates:
                return None
            is_far = 3 * cell.first.bit_length() > self.prec and not self._has_model_further_on()
            return self._log_tail(cell) or (self.bounds.general_tail if is_far else None)
        spread = survey.logarithm.spread()
        if not spread.is_below(WIDEST_BLOCK):
            return None
        # exp may lose three bits for each unit of spread, and a part of the block as many again.
        bits = self.prec + 32 + 6 * int(float(spread))
        order = len(survey.logarithm.coefficients) * bits / survey.logarithm.bits
        if count is not None and order**2 * (bits / 1024) ** 1.6 > _DEAREST_EXPANSION:
            return None  # It could not be interrupted, and a narrower cell has a shorter series.
        shape = self.shapes.shape(cell, bits, survey.cancelling_bits)
        if shape is None:
            return None
        try:
            model = shape.logarithm.exp(bits) * shape.rest
            if count is None:
                return TailSum(model, cell.first, shape.decay, self.product.alternates)
            return BlockSum(model, cell.first + count // 2, count // 2, self.product.alternates)
        except TooWide:
            return None

    def _has_model_further_on(self) -> bool:
        """Large offsets put it off, but the cells up to there cost less than asymptotics do."""
        survey = self.shapes.survey(FAR_TAILS[1])
        return survey is not None and survey.is_sharp

    def _log_tail(self, cell: Cell) -> LogTail | None:
        scope, bits = self.scope, self.prec + _PARAMETER_GUARD_BITS
        step, tails = Fraction(1, 1 << bits), []
        for expr in nudged(self.expr, scope.index, step) or ():
            try:
                term = self.sibling(expr, 2 * bits)
            except ModelError:  # A constant under a logarithm is negative.
                return None
            survey = term.shapes.survey(cell)
            keeps_sign = survey is not None and not survey.rest.range().overlaps(0)
            if not keeps_sign or not isinstance(tail := term.expansion(cell), TailSum):
                return None
            scope.evaluation.is_estimate |= term.scope.evaluation.is_estimate
            tails.append(tail)
        return LogTail(tails[0], tails[1], tails[2], step) if tails else None

    def trend(self, cell: Cell) -> int:
        """From the difference between the logarithms of the terms at k + 1 and at k."""
        if cell.last is None or self.product.alternates:
            return 0
        survey = self.shapes.survey(cell)
        if survey is None or not survey.is_sharp:
            return 0
        bits = SURVEY_BITS + 2 * cell.last.bit_length()
        here, after = (
            self.shapes.shape(Cell(cell.first + j, cell.last + j), bits, survey.cancelling_bits)
            for j in (0, 1)
        )
        if here is None or after is None:
            return 0
        try:
            sign, size = signed(here.rest)
            change = after.logarithm - here.logarithm + ((after.rest * sign) / size).log()
            return sign * signed(change)[0]
        except TooWide:
            return 0


@lru_cache(maxsize=2048)
def _remembered_values(term: SeriesTerm, leaf: int) -> list[tuple[int, list[Real]]]:
    """A slot for one run of terms in a leaf, with its first k. It is replaced whole."""
    return [(0, [])]


def series_term(
    expr: Expr,
    index: Symbol,
    variables: tuple[Symbol, ...],
    point: tuple[Real, ...],
    prec: int,
    is_endless: bool = False,
) -> SeriesTerm:
    """The term at this point, to at least `prec` bits; the same object again where one is held."""
    free = free_symbols(expr) - {index}
    given = {name: x for name, x in zip(variables, point, strict=True) if name in free}
    key = tuple((x.lo, x.hi) if isinstance(x, Enclosure) else x for x in given.values())
    if not free and not is_smooth(expr, index):  # A sum and a mode name their index differently.
        expr, index = substitute(expr, {index: _COMMON_INDEX}), _COMMON_INDEX
    if is_endless:
        is_endless = read_factors(expr, index, True).gammas != read_factors(expr, index).gammas
    remembered = _remembered_outer_terms if holds_inner_sum(expr, index) else _remembered_terms
    slot = remembered(expr, index, tuple(given), key, is_endless)
    for term in slot[0]:
        if prec <= term.prec <= 2 * prec + _ROUGH_PREC:
            return term
    prec, guard = _precision_and_guard(expr, index, prec)
    working = prec + guard + max(map(_nearness_bits, given.values()), default=0)
    values = tuple(Enclosure.of(x, working) if type(x) is Enclosure else x for x in given.values())
    term = SeriesTerm(expr, Scope(working, index, tuple(given), values), prec, is_endless)
    slot[0] = (*slot[0][-_PRECISIONS_HELD:], term)
    return term


def _precision_and_guard(expr: Expr, index: Symbol, least: int) -> tuple[int, int]:
    """Rounded up, so that other questions can use the term too, unless bits are dear."""
    if is_dear_in_bits(expr):
        return least + -least % 8, _LEAST_GUARD_BITS
    if holds_inner_sum(expr, index):  # It is their precision that is rounded, and they guard it.
        return least + -(least + _INNER_GUARD_BITS) % 32, _INNER_GUARD_BITS
    is_dear = term_cost(expr, index) >= _DEAR_TERM
    is_flat_rate = free_symbols(expr) <= {index} and not (is_smooth(expr, index) or is_dear)
    return max(least + -least % 32, _ROUGH_PREC * is_flat_rate), _PARAMETER_GUARD_BITS


def _nearness_bits(x: Real) -> int:
    """To 0 or to 1. A power such as (1 - x)**k matters until k is 1/x, and loses that many bits."""
    distances = (Enclosure.of(x - end, 16) for end in (0, 1))
    nearness = max((-gap.magnitude() for gap in distances if gap.is_finite), default=0)
    return min(max(0, nearness - _PARAMETER_GUARD_BITS // 2), _MOST_NEARNESS_BITS)


def _slot(*key: object) -> list[tuple[SeriesTerm, ...]]:
    """For one term at a few precisions."""
    return [()]


# Apart, or a term's own inner sums would push it out.
_remembered_terms, _remembered_outer_terms = (lru_cache(maxsize=32)(_slot) for _ in range(2))
