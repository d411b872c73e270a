"""Bounds from double precision, for terms that are dear and have no model, as over long data."""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import mul
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.elementary import Exp, base_and_exponent
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.loop_cost import holds_inner_sum, is_dear_in_bits
from exactbayes.algebra.node import ONE, Expr, depends
from exactbayes.algebra.series.increments import is_chance
from exactbayes.algebra.series.runs import Run
from exactbayes.algebra.series.shapes import SURVEY_BITS
from exactbayes.numerics.cells import MOST_WORK, Cell
from exactbayes.numerics.enclosure import Enclosure

if TYPE_CHECKING:
    from exactbayes.algebra.series.term import SeriesTerm

_WORTH_SCREENING = 5
_FLOAT_ERROR = 2.0**-32
"""The assumed bound on the error of math.log and math.lgamma, beside 1 + |result|."""
_LEAST_FLOAT_BITS = 48


class Screen:
    def __init__(self, term: SeriesTerm) -> None:
        self._term = term
        # A bound on an inner sum would take its value.
        is_rough = not (term.shapes.is_smooth or holds_inner_sum(term.expr, term.scope.index))
        is_worth_it = term.cost >= _WORTH_SCREENING and not is_dear_in_bits(term.expr)
        self._is_useful = is_rough and is_worth_it
        self._highest = lru_cache(maxsize=16384)(self._new_highest)

    def peak(self, part: Cell) -> Enclosure | None:
        """Over a leaf; or over any finite range, where a search can share the work of that."""
        term = self._term
        if not self._is_useful or part.count is None:
            return None
        if term.shared and all(map(is_chance, sympy.Mul.make_args(term.shared[0]))):
            return term.shared[1].screening._highest(part) if part.count <= MOST_WORK else None
        return self._highest(part) if part.count <= term.leaf else None

    def _new_highest(self, part: Cell) -> Enclosure | None:
        leaf = self._term.leaf
        if part.count is not None and part.count <= leaf:
            return self._by_logarithms(part) if self._is_useful else None
        halves = (half.within(part) for half in part.cover(leaf).halves(leaf))
        peaks = [self._highest(half) for half in halves if half is not None]
        known = [peak for peak in peaks if peak is not None]
        return reduce(Enclosure.maximum, known) if len(known) == len(peaks) else None

    def _by_logarithms(self, part: Cell) -> Enclosure | None:
        scope, (own, shared) = self._term.scope, self._term.shared or (self._term.expr, None)
        common = Enclosure.of(1, SURVEY_BITS) if shared is None else shared.screen(part)
        if common is None or part.last is None:
            return None
        run, bounds = Run(scope, part.first, part.last), []
        for factor in sympy.Mul.make_args(own):
            # Other terms, such as those of a mean, share most of these factors.
            is_closed = not depends(factor, *scope.variables)
            slot = _remembered_logs(factor, scope.index, part) if is_closed else []
            found = slot[0] if slot else _log_bounds(run, factor)
            if found is None or scope.evaluation.is_estimate:
                return None
            slot[:] = [array("d", found)]
            bounds.append(found)
        highest = max(map(math.fsum, zip(*bounds, strict=True)))
        return (Enclosure.of(math.ceil(highest) + 1, SURVEY_BITS + 32).exp() * common).upper()


@lru_cache(maxsize=8192)
def _remembered_logs(*key: object) -> list[Sequence[float]]:
    """A slot for bounds on one factor's logarithm within a leaf."""
    return []


def _log_bounds(run: Run, factor: Expr) -> list[float] | None:
    """Floats at or above log|factor|, from double precision; None where that fails."""
    try:
        parts = _log_parts(run, factor, [1.0] * len(run.range))
    except (ValueError, OverflowError):
        return None
    bounds = [0.0] * len(run.range)
    for weights, logs in parts:
        bounds = [
            bound + w * x + abs(w) * (abs(x) + 1) * _FLOAT_ERROR
            for bound, w, x in zip(bounds, weights, logs, strict=True)
        ]
    return bounds if all(map(math.isfinite, bounds)) else None


def _log_parts(
    run: Run, factor: Expr, weights: list[float]
) -> list[tuple[list[float], list[float]]]:
    base, exponent = base_and_exponent(factor)
    if exponent is not ONE:
        return _log_parts(run, base, list(map(mul, weights, _floats(run, exponent))))
    if is_chance(factor) and min(weights) >= 0:
        return []  # It is at most 1, and dearer than all that its value would save.
    if isinstance(factor, Exp):
        return [(weights, _floats(run, factor.args[0]))]
    if not isinstance(factor, GammaRatio):
        return [(weights, list(map(math.log, map(abs, _floats(run, factor)))))]
    parts = []
    for x, multiplicity in factor.gammas(*factor.args):
        if min(arguments := _floats(run, x)) <= 0:
            raise ValueError
        parts.append(([w * multiplicity for w in weights], list(map(math.lgamma, arguments))))
    return parts


def _floats(run: Run, expr: Expr) -> list[float]:
    """Each within a relative error of 2**-47, or zero exactly."""
    column = run.of(expr)
    floats = list(map(float, column))
    for x, rounded in zip(column, floats, strict=True):
        if type(x) is not int and x != 0:
            is_wide = isinstance(x, Enclosure) and x.accuracy() < _LEAST_FLOAT_BITS
            if is_wide or abs(rounded) < sys.float_info.min:
                raise ValueError
    return floats
