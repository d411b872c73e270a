"""An infinite sum that is estimated: its terms are integrals, or its tail has no bound."""

from __future__ import annotations

import math

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import INFINITY, Binder, Compiled, Symbol, free_symbols, rational
from exactbayes.algebra.plane.integration import compile_estimate
from exactbayes.algebra.plane.sketches import sketched
from exactbayes.algebra.singularities import suspects
from exactbayes.errors import LimitError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane.count_sum import MOST_TERMS, TOO_MANY_TERMS, count_sum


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
