"""An infinite sum that is estimated: its terms are integrals or sums, or its tail has no bound."""

from __future__ import annotations

import math
import operator
from functools import reduce
from itertools import pairwise

from exactbayes.algebra.elementary import Absolute
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import INFINITY, Binder, Compiled, Expr, Symbol, free_symbols, rational
from exactbayes.algebra.plane.integration import compile_estimate
from exactbayes.algebra.plane.lowering import without_whole
from exactbayes.algebra.plane.reading import with_inner_sum_smoothed
from exactbayes.algebra.plane.sketches import sketched
from exactbayes.algebra.singularities import suspects
from exactbayes.algebra.substitution import rewritten
from exactbayes.errors import LimitError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane.count_sum import MOST_TERMS, TOO_MANY_TERMS, count_sum
from exactbayes.numerics.plane.double import double_integral

_STAGES = (0, *(round(1000 * 0.8**k) for k in range(18, -1, -1)))
_SLACK = 256
_ROUGH_BITS = 6


def compile_count_sum(
    node: Binder, evaluation: Evaluation, variables: tuple[Symbol, ...], is_finite: bool = False
) -> Compiled:
    """Of Summation(Integral(body, y, ...), n, first, oo). The width of a result is an estimate.

    The plane overlooks what happens on single lines, such as n == 3 or the edge n == first. So
    the terms up to the last such value of n are taken one by one.

    >>> from exactbayes.algebra.elementary import Exp
    >>> from exactbayes.algebra.indexed import Summation
    >>> from exactbayes.algebra.integral import Integral
    >>> from exactbayes.algebra.node import symbol
    >>> n, y = symbol("n"), symbol("y")
    >>> node = Summation(Integral(y * Exp(-n * y), y, 0, INFINITY), n, 1, INFINITY)
    >>> round(float(compile_count_sum(node, Evaluation(30), ())(())), 7)  # pi**2/6
    1.6449341
    """
    if (twin := with_inner_sum_smoothed(node)) is not None:
        return lambda _: _double_sum(node, twin, evaluation)
    n, term = node.variable, sketched(node.body)
    places = [p for p in suspects(node.body, n, True) if free_symbols(p) <= set(variables)]
    lower, *marks = (evaluation.function(place, variables) for place in (node.lower, *places))
    term_at = evaluation.function(term, (*variables, n))

    def summed(point: tuple[Real, ...]) -> Real:
        prec = evaluation.require_enclosures()
        start = Enclosure.of(lower(point), prec + 64)
        if not start.is_finite or len(firsts := set(map(math.ceil, start.fractions()))) > 1:
            return Enclosure.between(None, None, prec)
        first, found = firsts.pop(), (Enclosure.of(mark(point), prec) for mark in marks)
        last = max([first, *(math.floor(at.fractions()[1]) for at in found if at.is_finite)])
        if last - first > MOST_TERMS:
            raise LimitError(TOO_MANY_TERMS)
        rest = type(node)(node.body, n, rational(last + 1), INFINITY)
        tail = compile_estimate(rest, evaluation, variables, count_sum, is_finite)(point)
        return sum((term_at((*point, k)) for k in range(first, last + 1)), tail)

    return summed


def _double_sum(node: Binder, twin: Binder, evaluation: Evaluation) -> Enclosure:
    """Term by term, until both the latest terms and the integral over the rest are negligible.

    An inner sum need not be a smooth function of a real n, so that integral is never added.
    """
    prec, n, first = evaluation.require_enclosures(), node.variable, int(node.lower)
    evaluation.is_estimate = True
    term_at = evaluation.function(node.body, (n,))
    sizes = rewritten(without_whole(twin.body, n), _of_size)

    def beyond(count: int) -> Enclosure:
        rest = Integral(sizes, n, rational(first + count - 1), INFINITY)
        return abs(Enclosure.of(_roughly(rest), prec))

    def is_negligible(part: Enclosure, whole: Enclosure) -> bool:
        return part.is_finite and part.fractions()[1] * 2**prec <= whole.fractions()[1] * _SLACK

    found = size = Enclosure.of(0, prec + 16)
    for start, stop in pairwise(_STAGES):
        terms = [Enclosure.of(term_at((first + k,)), prec + 16) for k in range(start, stop)]
        latest = reduce(operator.add, map(abs, terms))
        found, size = sum(terms, found), size + latest
        if not size.is_finite:
            return size
        if is_negligible(latest, size) and is_negligible(rest := beyond(stop), size):
            return found.widened((latest + rest) * 2)
        if not start and not is_negligible(beyond(_STAGES[-1]), size + beyond(stop)):
            break
    raise LimitError(f"A sum of sums is limited to {_STAGES[-1]:,} terms that are not negligible.")


def _of_size(part: Expr) -> Expr:
    return part.with_body(Absolute(part.body)) if isinstance(part, Integral) else part


def _roughly(total: Expr) -> Real:
    rough = Evaluation(_ROUGH_BITS)
    if not isinstance(total, Integral):
        return rough.value(total)
    return compile_estimate(total, rough, (), double_integral, is_finite=True)(())
