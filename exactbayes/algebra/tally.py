"""The exact total weight of each value of some statistics, over all values of a few counts.

The counts are taken one at a time. Two partial combinations are merged once they agree in their
running sums and extremes, and in the counts that a later term still needs.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from exactbayes.algebra.conditions import AllOf, AnyOf, Condition, Less
from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.evaluation import Evaluation, NotExact
from exactbayes.algebra.node import ZERO, Binder, Expr, Symbol, free_symbols, symbol
from exactbayes.algebra.substitution import rebuilt
from exactbayes.errors import DataError, ModelError
from exactbayes.numerics.enclosure import Exact

MOST_IN_A_TERM = 3
_MOST_MOVES = 1_000_000
_EXACT_BITS = 20_000
_COMBINED_BY: dict[type, Callable[[Any, Any], Any]] = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    Largest: max,
    Smallest: min,
    AllOf: min,
    AnyOf: max,
}

Row = tuple[Exact, ...]


class _Running(NamedTuple):
    """A total of terms that each hold few counts."""

    combine: Callable[[Any, Any], Any]
    terms: Sequence[Expr]


def tally(
    ranges: Mapping[Symbol, Sequence[int]], factors: Sequence[Expr], statistics: Sequence[Expr]
) -> dict[Row, Exact] | None:
    """A combination weighs the product of the factors. None if it is not exact, or too long."""
    running: dict[Symbol, _Running] = {}
    # Conditions come first: where one fails, the other factors may be undefined.
    factors = sorted(factors, key=lambda factor: not isinstance(factor, Condition))
    near = [factor for factor in factors if _is_local(factor)]
    far = [_in_totals(factor, running) for factor in factors if factor not in near]
    outer = [_in_totals(statistic, running) for statistic in statistics]
    evaluation, totals = Evaluation(0, _EXACT_BITS), defaultdict[Row, Any](int)
    try:
        states = _swept(ranges, near, list(running.values()), evaluation)
        weight_at = evaluation.function(sympy.Mul(*far), tuple(running))
        values_at = [evaluation.function(expr, tuple(running)) for expr in outer]
        for state, weight in (states or {}).items():
            if more := weight_at(state):
                totals[tuple(value(state) for value in values_at)] += weight * more  # type: ignore[misc]
    except (NotExact, ModelError, DataError, ZeroDivisionError):
        return None
    return None if states is None else dict(totals)


def standing_for(expr: Expr, number: Expr) -> Expr:
    """A condition's value is 0 or 1, but what takes its place must still be a condition."""
    return Less(ZERO, number) if isinstance(expr, Condition) else number


def _is_local(expr: Expr) -> bool:
    return len(free_symbols(expr)) <= MOST_IN_A_TERM


def _in_totals(expr: Expr, running: dict[Symbol, _Running]) -> Expr:
    """In terms of running totals, which are added to those given."""

    def named(total: _Running) -> Symbol:
        name = next((x for x in running if running[x] == total), symbol(f"·{len(running)}"))
        running[name] = total
        return name

    if not free_symbols(expr):
        return expr
    if type(expr) in _COMBINED_BY and len(free_symbols(expr)) > 2:
        is_term = [0 < len(free_symbols(arg)) <= 2 for arg in expr.args]
        terms = [arg for arg, is_near in zip(expr.args, is_term, strict=True) if is_near]
        others = [_in_totals(arg, running) for arg in expr.args if arg not in terms]
        if terms:
            name = named(_Running(_COMBINED_BY[type(expr)], terms))
            others.append(standing_for(expr, name))
        return expr.func(*others)
    if len(free_symbols(expr)) <= 2 or isinstance(expr, Binder):
        return standing_for(expr, named(_Running(operator.add, [expr])))
    return rebuilt(expr, [_in_totals(arg, running) for arg in expr.args])


def _swept(
    ranges: Mapping[Symbol, Sequence[int]],
    factors: Sequence[Expr],
    running: Sequence[_Running],
    evaluation: Evaluation,
) -> dict[Row, Exact] | None:
    """The weight of each set of final totals."""
    terms = [
        *((None, f) for f in factors),
        *((k, t) for k, r in enumerate(running) for t in r.terms),
    ]
    states: dict[tuple[tuple[int, ...], tuple[Any, ...]], Any] = {((), (None,) * len(running)): 1}
    live: tuple[Symbol, ...] = ()
    moves, denominator = 0, 1
    for x in _in_linked_order(list(ranges), [free_symbols(term) for _, term in terms]):
        moves += len(states) * len(ranges[x])
        if moves > _MOST_MOVES:
            return None
        live = (*live, x)
        due = [(k, term) for k, term in terms if free_symbols(term) <= set(live)]
        terms = [pair for pair in terms if pair not in due]
        kept = [n for n, y in enumerate(live) if any(y in free_symbols(t) for _, t in terms)]
        compiled = [(k, evaluation.function(term, live)) for k, term in due]
        points = dict.fromkeys(point for point, _ in states)
        moves_from = {p: [_move((*p, v), compiled, kept) for v in ranges[x]] for p in points}
        # Weights stay whole numbers, over one denominator: that is several times quicker.
        common = math.lcm(*(m.factor.denominator for each in moves_from.values() for m in each))
        denominator *= common
        whole = {
            point: [m._replace(factor=int(m.factor * common)) for m in each if m.factor]
            for point, each in moves_from.items()
        }
        before, states = states, defaultdict(int)
        for (point, totals), weight in before.items():
            for factor, changes, left in whole[point]:
                after = list(totals)
                for k, term in changes:
                    after[k] = term if after[k] is None else running[k].combine(after[k], term)
                states[left, tuple(after)] += weight * factor
        live = tuple(live[n] for n in kept)
    return {totals: Fraction(weight, denominator) for (_, totals), weight in states.items()}


class _Move(NamedTuple):
    factor: Exact
    changes: list[tuple[int, Exact]]
    """A term for each running total that gains one."""
    left: tuple[int, ...]
    """The values of the counts that stay live."""


def _move(point: tuple[int, ...], due: Sequence[tuple[int | None, Any]], kept: list[int]) -> _Move:
    factor: Any = 1
    for function in (function for k, function in due if k is None):
        factor = factor and factor * function(point)
    changes = [(k, function(point)) for k, function in due if factor and k is not None]
    return _Move(factor, changes, tuple(point[n] for n in kept))


def _in_linked_order(counts: list[Symbol], links: Sequence[frozenset[Symbol]]) -> list[Symbol]:
    """Next comes one that shares a term with the latest possible, so that few stay live."""
    neighbours = {x: set().union(*(link for link in links if x in link)) for x in counts}
    order: list[Symbol] = []
    while counts:
        near = (x for last in reversed(order) for x in counts if x in neighbours[last])
        order.append(next(near, counts[0]))
        counts.remove(order[-1])
    return order
