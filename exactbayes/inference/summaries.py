"""Data that are known only by summaries, such as their mean and standard deviation."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import (
    FALSE,
    AllOf,
    AtMost,
    Condition,
    Equal,
    Less,
    Whole,
    conjuncts,
)
from exactbayes.algebra.elementary import Absolute, Log
from exactbayes.algebra.indexed import (
    ForAll,
    LargestOver,
    OverIndex,
    ProductOver,
    SmallestOver,
    Summation,
)
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    ZERO,
    Expr,
    Symbol,
    depends,
    derivative,
    free_symbols,
    free_symbols_of,
    symbol,
    walk,
)
from exactbayes.algebra.rational import size
from exactbayes.algebra.solving import inverse, isolated
from exactbayes.algebra.substitution import replaced, substitute
from exactbayes.algebra.tidy import is_same, sum_over, tidy, with_sums_split
from exactbayes.algebra.vectors import Element
from exactbayes.display.steps import Step
from exactbayes.display.text import to_text
from exactbayes.errors import DataError, UnsupportedError
from exactbayes.inference import model_steps
from exactbayes.inference.network import Network
from exactbayes.inference.program import Program, is_random
from exactbayes.inference.totals import law_of_total
from exactbayes.inference.variable import Variable
from exactbayes.integration.collection import log_of


class NoSummary(UnsupportedError):
    """What was said cannot stand in for the data. It may still do as an event."""


def summaries_in(program: Program) -> dict[Symbol, list[Expr]]:
    """The facts about each vector of which nothing but summaries is said."""
    open_names = program.owner.keys() - program.given.keys() - program.symbolic
    found = {}
    for y, statement in program.owner.items():
        is_counted = free_symbols_of(statement.bounds or ()).isdisjoint(open_names)
        if (
            statement.index is not None
            and is_random(statement)
            and y not in program.given
            and is_counted
        ):
            facts = [fact for fact in program.facts if depends(fact, y)]
            if facts and all(_is_summary(fact, y, open_names - {y}) for fact in facts):
                found[y] = facts
    return found


def _is_summary(fact: Expr, y: Symbol, others: Collection[Symbol]) -> bool:
    if not isinstance(fact, Equal) or depends(fact, *others):
        return False
    split = [with_sums_split(side) for side in fact.args]
    found = statistics_in(sympy.Tuple(*split), y)
    rest = (replaced(side, dict.fromkeys(found, symbol("·statistic"))) for side in split)
    return bool(found) and not any(y in _elements_of(side) for side in rest)


def _elements_of(expr: Expr) -> set[Expr]:
    return {part.args[0] for part in walk(expr) if isinstance(part, Element)}


def statistics_in(expr: Expr, y: Symbol) -> list[Expr]:
    """The outermost sums, products and extremes over the vector."""
    if isinstance(expr, OverIndex) and not isinstance(expr, ForAll):
        return [expr] if depends(expr, y) else []
    return list(dict.fromkeys(found for arg in expr.args for found in statistics_in(arg, y)))


def solved_statistics(
    facts: list[Expr], y: Symbol, known: Assumptions
) -> tuple[dict[Expr, Expr], Expr]:
    """The plain sums and extremes that the summaries fix, and the condition that they can hold."""
    sides = [fact.args if depends(fact.args[0], y) else fact.args[::-1] for fact in facts]
    pending = [(with_sums_split(left), right) for left, right in sides]
    values: dict[Expr, Expr] = {}
    conditions = [AtMost(ZERO, right) for left, right in sides if known.is_nonnegative(left)]

    def open_in(expr: Expr) -> list[Expr]:
        return statistics_in(replaced(expr, values), y)

    while pending:
        left, right = min(pending, key=lambda pair: len(open_in(pair[0])))
        # Of several, the most involved is put in terms of the rest, which may then cancel.
        still_open = sorted(open_in(left), key=lambda statistic: -size(statistic))
        pending.remove((left, right))
        if not still_open:
            conditions.append(Equal(tidy(replaced(left, values)), right))
            continue
        marker = symbol("·statistic")
        value = inverse(
            replaced(replaced(left, values), {still_open[0]: marker}), marker, right, known
        )
        if value is None or (depends(value, y) and len(still_open) == 1):
            raise NoSummary(f"The summary {to_text(left)} is out of reach.")
        values = {s: replaced(v, {still_open[0]: value}) for s, v in values.items()}
        values[still_open[0]] = tidy(value)
    return values, AllOf(*conditions, *_between_statistics(values, y))


def _between_statistics(values: dict[Expr, Expr], y: Symbol) -> list[Expr]:
    """What any list of numbers satisfies: min <= mean <= max, and mean^2 <= the mean square."""
    limits = next(iter(values)).args[1:]
    element, count = Element(y, limits[0]), limits[2] - limits[1] + 1
    total = Summation(element, *limits)
    least, most = SmallestOver(element, *limits), LargestOver(element, *limits)
    pairs = [
        (total**2, count * Summation(element**2, *limits)),
        (count * least, total),
        (total, count * most),
        (least, most),
    ]
    gaps = (replaced(right - left, values) for left, right in pairs)
    return [AtMost(ZERO, tidy(gap)) for gap in gaps if not depends(gap, y)]


def _within_the_support(
    values: dict[Expr, Expr], variable: Variable, known: Assumptions
) -> Iterator[Expr]:
    """A sum of terms of one sign has that sign, and is at least as large as any of them."""
    assert variable.plate
    y, inside = variable.names[0], variable.plate.inside(known).plus(variable.kernel.condition)
    fixed = {statistic: value for statistic, value in values.items() if not depends(value, y)}
    for total in (statistic for statistic in fixed if isinstance(statistic, Summation)):
        sign = inside.direction(substitute(total.body, {total.variable: variable.plate.index})) or 0
        extreme = (LargestOver if sign > 0 else SmallestOver)(*total.args)
        one: Expr = fixed.get(extreme, ZERO)
        yield AtMost(sign * one, sign * fixed[total])


@dataclass(frozen=True)
class Summarised:
    kernel: Kernel
    step: Step
    dropped: frozenset[Symbol] | None
    """The constants in a factor that had to be dropped for holding the data; None if none was."""


def from_summaries(
    whole: Kernel, variable: Variable, written: list[Expr], network: Network, is_alone: bool
) -> Summarised:
    """A plate's kernel with the summaries in. `is_alone`: the plate has no other variable."""
    y, plate, known = variable.names[0], variable.plate, network.known
    assert plate
    if any(y in other.kernel.symbols for other in network.variables if other.names != (y,)):
        raise NoSummary(f"Other variables depend on {y.name}, so a summary will not do.")
    facts = [network.expanded(fact) for fact in written]
    impossible = DataError(
        f"No values of {y.name} that the model allows have {to_text(tuple(written))}."
    )
    if FALSE in facts:  # As the sd of one number is.
        raise impossible
    if not all(statistics_in(fact, y) for fact in facts):
        raise NoSummary(f"{y.name} has too few values for a summary.")
    values, consistent = solved_statistics(facts, y, known)
    try:
        kernel, dropped = with_statistics(whole, y, values, network.unknowns, known)
    except DataError as error:
        if all(isinstance(statistic.body, Condition) for statistic in values):
            raise NoSummary(str(error)) from None  # How many of them are 0 is an event.
        raise
    kernel *= Kernel.where(consistent, *_within_the_support(values, variable, known))
    if kernel.is_zero:
        raise impossible
    total = with_sums_split(Summation(Element(y, plate.index), *plate.limits))
    law = (
        law_of_total(variable.law, plate, known)
        if is_alone and list(values) == [total] and not depends(values[total], y)
        else None
    )
    if law is not None:  # The summary has a distribution of its own, so nothing need be dropped.
        marker, known = symbol("·total"), known.plus(kernel.condition)
        statistic = next(side for side in facts[0].args if depends(side, y))
        slope = derivative(replaced(with_sums_split(statistic), {total: marker}), marker)
        size = Absolute(substitute(slope, {marker: values[total]}))
        jacobian = Kernel() if law.is_discrete else Kernel.of(1 / size, known)
        kernel = Kernel.where(kernel.condition) * law.kernel_at(values[total], known) * jacobian
    step = model_steps.summaries_used(y, values, kernel, network.unknowns)
    return Summarised(kernel, step, dropped if law is None else None)


def with_statistics(
    kernel: Kernel,
    y: Symbol,
    values: dict[Expr, Expr],
    unknowns: Collection[Symbol],
    known: Assumptions,
) -> tuple[Kernel, frozenset[Symbol]]:
    """The kernel of all the data, with the statistics' values in. It refuses if they fall short."""

    def rewrite(expr: Expr) -> Expr:
        split = with_sums_split(expr)
        logs = {
            s: Log(values[p])
            for p in values
            if isinstance(p, ProductOver)
            for s in [with_sums_split(Log(p))]
        }
        return replaced(split, values | logs)

    products = Kernel(tuple(pair for pair in kernel.powers if depends(pair[0], y)))
    rest = kernel.factors() / products
    parts = [Kernel(((base, rewrite(exponent)),)) for base, exponent in rest.powers]
    terms = sympy.Add.make_args(
        sympy.expand_mul(rewrite(rest.logarithm + log_of(products)), deep=False)
    )
    parts += [Kernel(logarithm=term) for term in terms]
    for condition in kernel.conditions:
        about = sorted(free_symbols(condition).intersection(unknowns), key=str)
        solved = isolated(condition, about[0], known) if about else condition
        parts += [
            Kernel.where(rewrite(part))
            for part in (*conjuncts(solved), *_consequences(condition, y))
        ]
    moving, fixed = Kernel.product(parts).split(*unknowns)
    moving, more = moving.tidied().split(*unknowns)
    fixed = (fixed * more).tidied()
    implied = [rewrite(c) for condition in kernel.conditions for c in _consequences(condition, y)]
    left = (c for c in moving.conditions if not any(is_same(c, other) for other in implied))
    needed = [moving.formula, *left]
    if any(depends(expr, y) for expr in needed):
        missing = tuple(dict.fromkeys(s for expr in needed for s in statistics_in(expr, y)))
        is_simple = missing and not free_symbols(sympy.Tuple(*missing)).intersection(unknowns)
        what = to_text(missing) if is_simple else f"the values of {y.name} one by one"
        raise DataError(
            f"The summary of {y.name} is not sufficient: the likelihood also depends on {what}."
        )
    unusable, usable = (moving * fixed).split(y)
    return usable, unusable.factors().symbols - {y}


def _consequences(condition: Expr, y: Symbol) -> list[Expr]:
    """What a condition on each value implies for their sum and their extremes."""
    if not isinstance(condition, ForAll):
        return []
    body, limits, element = condition.body, condition.args[1:], Element(y, condition.variable)
    ends = [extreme(element, *limits) for extreme in (SmallestOver, LargestOver)]
    if isinstance(body, Whole) and body.args[0] == element:
        return [Whole(statistic) for statistic in (Summation(element, *limits), *ends)]
    if not isinstance(body, Less | AtMost):
        return []
    marker = symbol("·element")
    gap = replaced(body.gap, {element: marker})
    is_plain = slope_and_offset(gap, marker) and not depends(gap, condition.variable)
    at_ends = [body.func(ZERO, substitute(gap, {marker: end})) for end in ends] if is_plain else []
    return [body.func(ZERO, sum_over(body.gap, *limits)), *at_ends]
