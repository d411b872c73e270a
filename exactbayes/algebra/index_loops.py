"""The value of a sum, product, extreme or condition over an index: which way each one goes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import tee

from exactbayes.algebra.conditions import undecided
from exactbayes.algebra.data_reduction import enclosed_in_one_pass, exact_in_one_pass
from exactbayes.algebra.data_rows import columns
from exactbayes.algebra.elementary import Largest, Power, Smallest
from exactbayes.algebra.evaluation import Evaluation, NotExact
from exactbayes.algebra.indexed import ForAll, LargestOver, OverIndex, ProductOver, Summation
from exactbayes.algebra.loop_cost import SHORT_SUM, term_cost
from exactbayes.algebra.node import INFINITY, Compiled, Expr, Symbol, free_symbols
from exactbayes.algebra.running_sums import compile_tabulated
from exactbayes.algebra.series.exact_sums import MOST_EXACT_WORK, affordable, exact_sum
from exactbayes.algebra.series.summation import Point, TermsAt, enclosed_sum, remembered_sum
from exactbayes.algebra.series.term import series_term
from exactbayes.errors import LimitError
from exactbayes.numerics.accumulation import plain
from exactbayes.numerics.cells import MOST_WORK, Cell
from exactbayes.numerics.enclosure import Enclosure, Real

_MANY_ROWS = 64
_MOST_VALUES_SHARED = 1 << 17


def compile_loop(
    node: OverIndex, evaluation: Evaluation, variables: tuple[Symbol, ...]
) -> Compiled:
    loop = _Loop(node, evaluation, variables)
    is_sum = isinstance(node, Summation)
    looked_up = compile_tabulated(node, evaluation, variables) if is_sum else None
    if looked_up is None:
        return loop.value
    return lambda point: loop.value(point) if (found := looked_up(point)) is None else found


class _Loop:
    def __init__(
        self, node: OverIndex, evaluation: Evaluation, variables: tuple[Symbol, ...]
    ) -> None:
        self.node, self.evaluation, self.variables = node, evaluation, variables
        self.table = columns(node.body, node.variable)
        self.has_data = self.table.sources != (None,)
        self.is_closed = free_symbols(node.body) <= {node.variable}
        self.body = evaluation.function(self.table.body, (*variables, *self.table.symbols))
        self.ends = [evaluation.function(end, variables) for end in (node.lower, node.upper)]

    def value(self, point: Point) -> Real:
        node, evaluation = self.node, self.evaluation
        lower = None if node.lower is -INFINITY else self.ends[0](point)
        upper = None if node.upper is INFINITY else self.ends[1](point)
        terms = TermsAt(node, evaluation, self.variables, point)
        if isinstance(lower, Enclosure | None) or isinstance(upper, Enclosure | None):
            return self._long(terms, lower, upper)
        first, last = math.ceil(lower), math.floor(upper)
        if self.has_data and first <= last:
            return self._over_data(terms, point, first, last)
        if isinstance(node, Summation):
            is_long = last - first > SHORT_SUM
        else:
            work = (last - first) * term_cost(node.body, node.variable)
            is_long = work > (MOST_WORK if evaluation.prec else MOST_EXACT_WORK)
        if is_long:
            return self._long(terms, first, last)
        return self.folded(point, (((k,), 1) for k in range(first, last + 1)))

    def _over_data(self, terms: TermsAt, point: Point, first: int, last: int) -> Real:
        node, prec = self.node, self.evaluation.prec
        if self.is_closed and (found := self._in_one_pass(first, last)) is not None:
            return found
        count = self.table.distinct_count(first, last)
        if not prec:
            _require_affordable(node.body, node.variable, count)
        elif self.is_closed and count > SHORT_SUM:
            # A sum of mostly distinct values keeps them, for a cdf or a mode.
            if isinstance(node, Summation) and last - first < min(2 * count, _MOST_VALUES_SHARED):
                return enclosed_sum(terms, first, last)
            found, is_estimate = _closed_value(node, first, last, prec + -prec % 64)
            self.evaluation.is_estimate |= is_estimate
            return found
        return self.folded(point, self.table.counted(first, last))

    def _in_one_pass(self, first: int, last: int) -> Real | None:
        prec = self.evaluation.prec
        found = exact_in_one_pass(self.node, first, last)
        if found is not None:
            return plain(self.evaluation.shortened(found))
        if prec and self.table.distinct_count(first, last) > _MANY_ROWS:
            return enclosed_in_one_pass(self.node, first, last, prec + -prec % 64)
        return None

    def _long(self, terms: TermsAt, lower: Real | None, upper: Real | None) -> Real:
        is_sum = isinstance(self.node, Summation)
        if is_sum and not self.evaluation.prec:
            assert not isinstance(lower, Enclosure) and not isinstance(upper, Enclosure)
            ends = (
                None if lower is None else math.ceil(lower),
                None if upper is None else math.floor(upper),
            )
            return plain(exact_sum(terms, *ends))
        prec = self.evaluation.require_enclosures()
        if is_sum:
            return remembered_sum(terms, lower, upper)
        if isinstance(lower, Enclosure) or isinstance(upper, Enclosure):
            is_condition = isinstance(self.node, ForAll)
            return undecided(prec) if is_condition else Enclosure.between(None, None, prec)
        raise LimitError(f"A {self.node.label} is limited to {MOST_WORK:,} simple terms.")

    def folded(self, point: Point, rows: Iterable[tuple[Point, int]]) -> Real:
        node, evaluation = self.node, self.evaluation
        places, counts = tee(rows)
        found = (self.body((*point, *row)) for row, _ in places)
        limited = found if evaluation.prec else affordable(found)
        values = zip(limited, (count for _, count in counts), strict=True)
        result: Real
        if isinstance(node, Summation):
            result = 0
            for value, count in values:
                result = evaluation.shortened(result + (value if count == 1 else value * count))
        elif isinstance(node, ProductOver | ForAll):
            result = 1
            for value, count in values:
                if value == 0 and isinstance(node, ForAll):
                    return 0
                raised = value if count == 1 else evaluation.apply(Power, [value, count])
                result = evaluation.shortened(result * raised)
        else:
            kind = Largest if isinstance(node, LargestOver) else Smallest
            extreme = None
            for value, _ in values:
                extreme = value if extreme is None else evaluation.apply(kind, [extreme, value])
            result = evaluation.value(kind()) if extreme is None else extreme
        return plain(result)


def _require_affordable(body: Expr, index: Symbol, count: int) -> None:
    if count * term_cost(body, index) > MOST_EXACT_WORK:
        raise NotExact


@lru_cache(maxsize=64)
def _closed_value(node: OverIndex, first: int, last: int, prec: int) -> tuple[Real, bool]:
    """A pass over many rows is made once. The second part is whether it is an estimate."""
    evaluation = Evaluation(prec)
    loop = _Loop(node, evaluation, ())
    return loop.folded((), loop.table.counted(first, last)), evaluation.is_estimate


def term_values(
    term: Expr, index: Symbol, span: Cell, prec: int, exact_bits: int
) -> tuple[list[Real], Evaluation]:
    """A closed term's values over a finite range, and the pass that gave them."""
    first, last = span.first, span.last or 0
    if not prec:
        _require_affordable(term, index, last - first)
    if not prec or term_cost(term, index) == 1:
        evaluation = Evaluation(prec, None if prec else exact_bits)
        table = columns(term, index)
        found = map(evaluation.function(table.body, table.symbols), table.rows(first, last))
        return list(found if prec else affordable(found)), evaluation
    shared = series_term(term, index, (), (), prec)
    values: list[Real] = []
    for start in range(first - first % shared.leaf, last + 1, shared.leaf):
        values += shared.values(Cell(max(first, start), min(last, start + shared.leaf - 1)))
    return values, shared.scope.evaluation
