"""When simulated data count as the observed data, and how likely that is.

A list of values is matched by as little of it as tells all there is about the unknowns: its sum or
its maximum where the engine finds that sufficient, else its values in any order where they are
exchangeable, else each value in its place.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from exactbayes.algebra.conditions import AtMost, Equal
from exactbayes.algebra.indexed import LargestOver, Summation
from exactbayes.algebra.node import Expr, Symbol, free_symbols_of, rational
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Data, Element, exact_datum
from exactbayes.display.steps import phrase
from exactbayes.errors import DataError, UnsupportedError
from exactbayes.families.arrays import Array, np
from exactbayes.families.density import Density
from exactbayes.inference.observations import Observations
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.program import Program, used_by
from exactbayes.inference.variable import Variable
from exactbayes.values.value import Value

Term = tuple[int, Callable[[Program], Program]]
"""A multiple of the evidence of a program that is changed in this way."""


@dataclass(frozen=True)
class Match:
    description: object
    statistic: Callable[[Array], Array] = lambda rows: rows
    """Of each row of values."""
    terms: tuple[Term, ...] = ((1, lambda program: program),)
    """Together they give the chance of a match."""


def is_an_open_density(variable: Variable) -> bool:
    """Whether it is a Density with other unknowns in it, or an index."""
    return isinstance(variable.law, Density) and not variable.law.is_numeric


def match_for(post: Posterior, variable: Variable) -> Match:
    """For a variable that has its values."""
    network, (y,), plate = post.observations.network, variable.names, variable.plate
    data = network.values[y]
    if plate is None or not isinstance(data, Data) or len(data.values) < 2 or plate.first != 1:
        return Match(y)
    values, element = [*map(exact_datum, data.values)], Element(y, plate.index)
    used = free_symbols_of(variable.law.formulas())
    in_plates = {x for v in network.variables if v.plate for x in v.symbols}
    if used & in_plates or is_an_open_density(variable):
        return Match(y)
    is_alone = not any(y in used_by(s) for s in network.program.statements)

    def told(fact: Expr) -> Callable[[Program], Program]:
        return lambda program: _with_fact(post, program, y, fact)

    total = Summation(element, *plate.limits)
    by_total = told(Equal(total, rational(sum(values))))
    found = _observations(by_total(network.program)) if is_alone else None
    if found is not None and found.dropped is None:
        return Match(phrase("sum({})", y), _row_sums, ((1, by_total),))
    if plate.index in used:
        return Match(y)
    top = rational(max(values))
    by_top = told(Equal(LargestOver(element, *plate.limits), top))
    if is_alone and variable.law.span().is_discrete and _observations(by_top(network.program)):
        terms = ((1, told(AtMost(element, top))), (-1, told(AtMost(element, top - 1))))
        return Match(phrase("max({})", y), lambda rows: rows.max(axis=1, keepdims=True), terms)
    repeats = math.prod(map(math.factorial, Counter(values).values()))
    orders = math.factorial(len(values)) // repeats
    return Match(phrase("{} in any order", y), np.sort, ((orders, lambda program: program),))


def chance_of(post: Posterior, matches: list[Match]) -> Value:
    """That all of them hold, with the facts."""
    programs = [(1, post.observations.network.program)]
    for match in matches:
        programs = [(j * k, change(p)) for j, p in programs for k, change in match.terms]
    return sum((k * _evidence(post, program, k) for k, program in programs), Value(0))


def _evidence(post: Posterior, program: Program, multiple: int) -> Value:
    try:
        return Posterior.of(post.model, program).evidence()
    except DataError:
        if multiple > 0:
            raise
        return Value(0)  # No values lie below the maximum.


def _row_sums(rows: Array) -> Array:
    return rows.sum(axis=1, keepdims=True)


def _with_fact(post: Posterior, program: Program, y: Symbol, fact: Expr) -> Program:
    """With the fact in place of y's values, whose number stays known."""
    known = post.observations.network.values
    values = {name: value for name, value in known.items() if name not in program.owner}
    values |= {name: value for name, value in program.values if name != y}
    facts = (*(substitute(each, {y: known[y]}) for each in program.facts), fact)
    return replace(program, values=tuple(values.items()), facts=facts)


def _observations(program: Program) -> Observations | None:
    """None unless its summaries are sufficient."""
    try:
        return Observations(program)
    except (DataError, UnsupportedError):
        return None
