"""The exact value of a long sum, where that is a rational and cheap to get."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, chain

import sympy

from exactbayes.algebra.elementary import power
from exactbayes.algebra.evaluation import Evaluation, NotExact
from exactbayes.algebra.gammas import GammaOf
from exactbayes.algebra.loop_cost import term_cost
from exactbayes.algebra.node import Expr, Symbol, bit_size, rational
from exactbayes.algebra.series.factors import pieces, read_factors
from exactbayes.algebra.series.summation import End, TermsAt, outward, outward_ranges
from exactbayes.algebra.series.telescoping import telescoped
from exactbayes.algebra.tidy import canonical
from exactbayes.numerics.cells import Cell
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.gamma_product import GammaPower, GammaProduct

MOST_EXACT_WORK = 150_000
"""In simple terms. An exact attempt is only ever an extra, so it gives up sooner."""
_SHORT_BITS = 3_000  # Fractions cost the square of their length, beyond this.


def affordable(values: Iterable[Real]) -> Iterator[Real]:
    """The values, until their length has cost too much; then NotExact."""
    work = 0
    for value in values:
        work += bit_size(_exact(value)) ** 2 // _SHORT_BITS**2
        if work > MOST_EXACT_WORK:
            raise NotExact
        yield value


def exact_sum(terms: TermsAt, first: End, last: End) -> Real:
    """Raises NotExact."""
    body = terms.closed(terms.node.body)
    bits = terms.evaluation.exact_bits
    found = None if body is None else _attempt(body, terms.node.variable, first, last, bits)
    if found is None:
        raise NotExact
    return found


@lru_cache(maxsize=256)
def _attempt(body: Expr, k: Symbol, first: End, last: End, bits: int) -> Real | None:
    """A failure is remembered too, since it is asked for again at every precision."""
    evaluation, parts = Evaluation(0, bits), []
    try:
        for sign, cell in outward_ranges(first, last):
            for coefficient, term in pieces(outward(body, k, sign), k):
                found = telescoped(term, k, cell) or _walked(term, k, cell, evaluation)
                parts += [_with_gammas_cancelled(coefficient * x, evaluation) for x in found]
        return evaluation.shortened(sum(parts))
    except NotExact:
        return None


def _exact(value: Real) -> Exact:
    assert not isinstance(value, Enclosure)
    return value


def _with_gammas_cancelled(expr: Expr, evaluation: Evaluation) -> Exact:
    try:
        return _exact(evaluation.value(expr))
    except NotExact:
        return _exact(evaluation.value(canonical(expr)))


def _walked(term: Expr, k: Symbol, cell: Cell, evaluation: Evaluation) -> list[Expr]:
    """Expressions that add up to the sum. Gamma functions are evaluated once, and then stepped."""
    factors = read_factors(term, k)
    weight = factors.weight
    if cell.last is None or (cell.last - cell.first) * term_cost(weight, k) > MOST_EXACT_WORK:
        raise NotExact
    gammas = [GammaPower(*map(evaluation.value, (*x, m))) for x, m in factors.gammas.items()]
    ratio = _exact(evaluation.value(factors.ratio))
    product = GammaProduct(gammas, ratio)
    regular = product.regular_within(cell) if ratio and product.steps_in_integers else None

    def added(values: Iterable[Real]) -> Expr:
        totals = accumulate(chain([0], values), lambda a, b: evaluation.shortened(a + b))
        (total,) = deque(affordable(totals), maxlen=1)
        return rational(_exact(total))

    def as_written(first: int, last: int) -> Expr:
        places = (j for j in range(first, last + 1) if not product.vanishes_on(Cell(j, j)))
        function = evaluation.function(term, (k,))
        return added(function((j,)) for j in places)

    if regular is None or regular.last is None:
        return [as_written(cell.first, cell.last)]
    start, stop = regular.first, regular.last + 1

    def relative_to_start() -> Iterator[Real]:
        function, held = evaluation.function(weight, (k,)), Fraction(1)
        for j in range(start, stop):
            yield held * function((j,))
            if j + 1 < stop and not product.is_trivial:
                (top,), (bottom,) = product.steps(j, 1)
                held *= Fraction(top, bottom) * ratio

    # The term as written may be short where its separate Gamma functions are not.
    try:
        first_term, first_weight = (evaluation.function(x, (k,))((start,)) for x in (term, weight))
    except NotExact:
        first_weight = 0
    if first_weight:
        at_start = rational(Fraction(_exact(first_term)) / _exact(first_weight))
    else:
        at_start = sympy.Mul(
            *factors.constants,
            power(factors.ratio, start),
            *(power(GammaOf(s * start + c), m) for (s, c), m in factors.gammas.items()),
        )
    return [
        as_written(cell.first, start - 1),
        at_start * added(relative_to_start()),
        as_written(stop, cell.last),
    ]
