"""Upper bounds on a term over a cell: from its factors, from larger terms, or from asymptotics."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.algebra.node import Expr
from exactbayes.algebra.series.factors import pieces
from exactbayes.algebra.series.general_tail import GeneralTail
from exactbayes.algebra.series.majorant import majorant
from exactbayes.algebra.series.shapes import SURVEY_BITS
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.steep_tail import Steepness

if TYPE_CHECKING:
    from exactbayes.algebra.series.term import SeriesTerm

FAR_TAILS = [Cell(1 << bits, None) for bits in (9, 32, 128, 512)]
_ZERO = Enclosure.of(0, SURVEY_BITS)


class Bound(NamedTuple):
    """|term| <= peak over the cell, and on a tail |term| <= peak (first/k)**fall."""

    peak: Enclosure | None
    fall: Enclosure = _ZERO

    def falls_faster_than(self, power: int) -> bool:
        return self.peak is not None and (self.fall.is_above(power) or not self.peak.is_positive)

    def mass(self, cell: Cell) -> Enclosure | None:
        """On a tail, the sum is at most the peak plus the integral."""
        peak, fall = self
        if peak is None or not peak.is_positive:
            return peak
        if cell.count is not None:
            return (peak * cell.count).upper()
        return (peak * (1 + cell.first / (fall - 1))).upper() if fall.is_above(1) else None


class Bounds:
    def __init__(self, term: SeriesTerm) -> None:
        self._term = term
        self._by_factors = lru_cache(maxsize=2048)(self._new_by_factors)
        self._far_out: tuple[Steepness, Real] | None = None

    def over(self, cell: Cell, is_endless: bool) -> Bound:
        """In an endless sum, what the factors never bound is left to the slower ways."""
        is_tail = cell.last is None
        is_enough = not is_endless or (is_tail and self._by_factors(cell).falls_faster_than(1))
        if is_enough or self.are_factors_enough:
            return self._by_factors(cell)
        if (is_tail or self._term.is_dear) and self._larger is not None:
            start, parts = self._larger
            return self._by_larger(cell, parts) if cell.first >= start else Bound(None)
        general = self.general_tail if is_tail else None
        found = general and general.peak_and_fall(cell.first)
        if not found:
            return self._by_factors(cell)
        return Bound(found[0], Enclosure.of(found[1], SURVEY_BITS))

    def falls_faster_than(self, power: int) -> bool:
        """Whether it is shown to fall faster than k**-power."""
        return any(self.over(tail, True).falls_faster_than(power) for tail in FAR_TAILS)

    def is_summable(self) -> bool:
        """Whether its tail can be bounded, or summed, from some point on."""
        if self.falls_faster_than(1):
            return True
        return self.general_tail is not None and self.general_tail.total(*FAR_TAILS[-1]).is_finite

    @cached_property
    def are_factors_enough(self) -> bool:
        """To show that it falls faster than 1/k."""
        return any(self._by_factors(tail).falls_faster_than(1) for tail in FAR_TAILS)

    @cached_property
    def general_tail(self) -> GeneralTail | None:
        scope = self._term.scope
        closed = scope.closed(self._term.expr)
        return None if closed is None else GeneralTail(closed, scope.index, scope.evaluation)

    @cached_property
    def _larger(self) -> tuple[int, list[tuple[Expr, SeriesTerm]]] | None:
        """From where it is below the multiples of some plain terms, and those."""
        term, index = self._term, self._term.scope.index
        closed = term.scope.closed(term.expr)
        found = None if closed is None else majorant(closed, index)
        if found is None:
            return None
        parts = (pair for larger in found.terms for pair in pieces(larger, index))
        return found.start, [(c, term.sibling(piece, SURVEY_BITS)) for c, piece in parts]

    def _by_larger(self, cell: Cell, parts: list[tuple[Expr, SeriesTerm]]) -> Bound:
        total, least = _ZERO, Enclosure.between(None, None, SURVEY_BITS).upper()
        for coefficient, term in parts:
            peak, fall = term.bounds.over(cell, True)
            if peak is None or term.scope.evaluation.is_estimate:
                return Bound(None)
            if peak.is_positive:
                total += abs(peak * self._term.scope.value(coefficient))
                least = least.minimum(fall)
        return Bound(total.upper() if total.is_finite else None, least)

    def _is_rising_at(self, k: int) -> bool:
        """As another tail suggests. It spares a survey at each octave below a far peak."""
        if self._far_out is None or not k:
            return False
        steepness, decay = self._far_out
        return steepness.least_fall(k, decay).is_negative

    def _new_by_factors(self, cell: Cell) -> Bound:
        shapes = self._term.shapes
        if shapes.product.vanishes_on(cell):
            return Bound(_ZERO)
        if cell.last is None and self._is_rising_at(cell.first):
            return Bound(None)
        shape = shapes.survey(cell)
        if shape is None or shape.rest.is_zero:
            return Bound(None if shape is None else _ZERO)
        logarithm, fall = shape.logarithm.range().upper(), _ZERO
        if cell.last is None:
            steepness = shapes.steepness(shape.logarithm.bits)
            fall = steepness.least_fall(cell.first, shape.decay)
            self._far_out = (steepness, shape.decay) if steepness.is_steep else None
            if fall.is_negative:
                return Bound(None)
            logarithm += steepness.logarithm(cell.first)
        peak = Enclosure.of(logarithm.upper(), SURVEY_BITS).exp() * abs(shape.rest.range())
        return Bound(peak.upper() if peak.is_finite else None, fall)
