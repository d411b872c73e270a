"""The enclosure of a sum over a long or infinite range."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from exactbayes.algebra.elementary import Absolute
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import (
    INFINITY,
    ZERO,
    Binder,
    Expr,
    Symbol,
    free_symbols,
    rational,
    symbol,
)
from exactbayes.algebra.series.factors import pieces
from exactbayes.algebra.series.growth import tail_convergence
from exactbayes.algebra.series.models import with_values
from exactbayes.algebra.series.periods import strands
from exactbayes.algebra.series.term import SeriesTerm, series_term
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import ImproperError, LimitError, UnsupportedError
from exactbayes.numerics.accumulation import total
from exactbayes.numerics.adaptive_sum import adaptive_sum, is_inside_a_sum
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Real

Point = tuple[Real, ...]
End = int | None
"""An end of a range of integers; None is infinite."""
_Answer = TypeVar("_Answer")


def outward_ranges(first: End, last: End) -> Iterator[tuple[int, Cell]]:
    """(sign, cell) pairs that make up the range, with the index equal to sign * k for k >= 0."""
    if first is None or first < 0:
        nearest = 1 if last is None else max(1, -last)
        if first is None or nearest <= -first:
            yield -1, Cell(nearest, None if first is None else -first)
    if last is None or last >= max(0, first or 0):
        yield 1, Cell(max(0, first or 0), last)


@lru_cache(maxsize=128)
def outward(body: Expr, index: Symbol, sign: int) -> Expr:
    return body if sign > 0 else substitute(body, {index: -index})


@lru_cache(maxsize=128)
def _nameless(body: Expr, index: Symbol, variables: tuple[Symbol, ...]) -> tuple[Expr, list[int]]:
    """The body with the outer variables that it holds numbered; and their places in a point."""
    free = free_symbols(body) - {index}
    places = {name: place for place, name in enumerate(variables) if name in free}
    numbered = {name: symbol(f"·outer{n}") for n, name in enumerate(places)}
    return substitute(body, numbered), list(places.values())


class TermsAt:
    """The body of a binder as numeric terms, where the outer variables are at one point."""

    def __init__(
        self, node: Binder, evaluation: Evaluation, variables: tuple[Symbol, ...], point: Point
    ) -> None:
        self.node, self.evaluation = node, evaluation
        self._variables, self._point = variables, point
        self._used: list[SeriesTerm] = []

    def key(self) -> object | None:
        """The same for the same terms, whatever their variables' names. Only at whole numbers."""
        body, places = _nameless(self.node.body, self.node.variable, self._variables)
        values = tuple(self._point[place] for place in places)
        return (body, self.node.variable, values) if all(type(x) is int for x in values) else None

    def term(self, expr: Expr, cell: Cell, prec: int | None = None) -> SeriesTerm:
        prec = prec or self.evaluation.require_enclosures()
        index = self.node.variable
        term = series_term(expr, index, self._variables, self._point, prec, cell.last is None)
        self._used.append(term)
        return term

    def constant(self, expr: Expr) -> Real:
        return self.evaluation.function(expr, self._variables)(self._point)

    def finished(self, answer: _Answer) -> _Answer:
        """Passes on whether any of the terms rested on an estimate."""
        if any(term.scope.evaluation.is_estimate for term in self._used):
            self.evaluation.is_estimate = True
        return answer

    def estimated(self) -> Real | None:
        """Of an infinite sum that has no bound within reach, if it converges and is smooth."""
        from exactbayes.algebra.plane import compile_count_sum

        with suppress(LimitError, UnsupportedError):
            body, index = self.closed(self.node.body), self.node.variable
            first = rational(
                math.ceil(Enclosure.of(self.constant(self.node.lower), 64).fractions()[0])
            )
            whole = None if body is None else Summation(body, index, first, INFINITY)
            if isinstance(whole, Summation) and whole.convergence().is_finite:
                return compile_count_sum(whole, self.evaluation, ())(())
        return None

    def closed(self, expr: Expr) -> Expr | None:
        return with_values(expr, self.node.variable, self._variables, self._point)


def remembered_sum(terms: TermsAt, lower: Real | None, upper: Real | None) -> Real:
    """The masses of a mixture are sums, and its cdf, mode and hdi all ask for the same ones."""
    key = terms.key()
    if key is None or isinstance(lower, Enclosure) or isinstance(upper, Enclosure):
        return enclosed_sum(terms, lower, upper)
    evaluation = terms.evaluation
    slot = _remembered_sums(key, lower, upper)
    if slot and slot[0][0] >= evaluation.prec:
        return slot[0][1]
    found = enclosed_sum(terms, lower, upper)
    if not evaluation.is_estimate:
        slot[:] = [(evaluation.prec, found)]
    return found


@lru_cache(maxsize=2048)
def _remembered_sums(*key: object) -> list[tuple[int, Real]]:
    """A slot for a precision and a proved value."""
    return []


def enclosed_sum(terms: TermsAt, lower: Real | None, upper: Real | None) -> Real:
    """Where an end is itself uncertain, so are the terms that it may or may not take in."""
    body = terms.node.body
    widest_first, first = _ends_within(lower, math.ceil)
    last, widest_last = _ends_within(upper, math.floor)
    are_finite = all(end.is_finite for end in (lower, upper) if isinstance(end, Enclosure))
    if are_finite and widest_first == first and widest_last == last:
        try:
            return terms.finished(_over_range(terms, body, first, last))
        except (LimitError, UnsupportedError) as error:
            is_spent = isinstance(error, LimitError) and is_inside_a_sum()  # The limit is shared.
            is_tail = first is not None and last is None
            if is_spent or not is_tail or (estimate := terms.estimated()) is None:
                raise
            return estimate
    size, prec = Absolute(body), terms.evaluation.prec
    is_empty = isinstance(lower, Enclosure) and first is None
    is_empty = is_empty or (isinstance(upper, Enclosure) and last is None)
    if is_empty or (first is not None and last is not None and first > last):
        doubt = _over_range(terms, size, widest_first, widest_last)
        return terms.finished(Enclosure.of(0, prec).widened(doubt))
    found = Enclosure.of(_over_range(terms, body, first, last), prec)
    if first is not None and widest_first != first:
        found = found.widened(_over_range(terms, size, widest_first, first - 1))
    if last is not None and widest_last != last:
        found = found.widened(_over_range(terms, size, last + 1, widest_last))
    return terms.finished(found)


def _ends_within(end: Real | None, rounding: Callable[[Real], int]) -> tuple[End, End]:
    """The least and the greatest integer that the end may round to."""
    if not isinstance(end, Enclosure):
        whole = None if end is None else rounding(end)
        return whole, whole
    side = 1 if rounding is math.ceil else 0
    low, high = (
        x.fixed_point(0)[side] if x.is_finite else None for x in (end.lower(), end.upper())
    )
    return low, high


def _over_range(terms: TermsAt, body: Expr, first: End, last: End) -> Real:
    smooth = strands(body, terms.node.variable)
    if first is not None and last is not None and last - first < len(smooth) ** 2:
        smooth = (body,)  # It has fewer terms than its strands would cost.
    period = len(smooth)
    parts = [
        _of_smooth(
            terms,
            strand,
            None if first is None else -((r - first) // period),
            None if last is None else (last - r) // period,
        )
        for r, strand in enumerate(smooth)
    ]
    return total(parts, terms.evaluation.prec)


def _of_smooth(terms: TermsAt, body: Expr, first: End, last: End) -> Real:
    index, parts = terms.node.variable, []
    for sign, cell in outward_ranges(first, last) if body is not ZERO else ():
        expr = outward(body, index, sign)
        split = [(c, terms.term(piece, cell)) for c, piece in pieces(expr, index)]
        if cell.last is None and not all(term.bounds.is_summable() for _, term in split):
            split = [(rational(1), terms.term(expr, cell))]
            if len(pieces(expr, index)) == 1 or not split[0][1].bounds.is_summable():
                return _without_a_bound(terms, body, sign)
        parts += [terms.constant(c) * adaptive_sum(term, cell) for c, term in split]
    return total(parts, terms.evaluation.prec)


def _without_a_bound(terms: TermsAt, body: Expr, sign: int) -> Real:
    index, closed = terms.node.variable, terms.closed(body)
    if closed is None:  # Narrower parameters may have a bound.
        return Enclosure.between(None, None, terms.evaluation.prec)
    limits = (0, INFINITY) if sign > 0 else (-INFINITY, 0)
    tail = Summation(closed, index, *limits)
    if not isinstance(tail, Summation):
        return 0
    verdict = tail_convergence(tail)
    if verdict.is_finite is False:
        raise ImproperError(f"The sum over {index.name} diverges: its term {verdict.reason}.")
    if verdict.is_finite is None:
        raise UnsupportedError(
            f"Whether the sum over {index.name} converges could not be decided: "
            f"its term {verdict.reason}."
        )
    raise UnsupportedError(
        f"The sum over {index.name} converges, as its term {verdict.reason}, "
        "but no bound on its tail was found. A finite upper end would help."
    )
