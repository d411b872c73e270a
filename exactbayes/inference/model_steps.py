"""The steps that state a model's densities, and multiply them over a plate."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AllOf, AtMost
from exactbayes.algebra.indexed import LargestOver, ProductOver, SmallestOver, Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import linear_terms
from exactbayes.algebra.node import ONE, Expr, Symbol, depends, free_symbols, symbol
from exactbayes.algebra.solving import is_bound, isolated
from exactbayes.algebra.substitution import rewritten
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Data, Element
from exactbayes.display.steps import DensityOf, Formula, Step, phrase
from exactbayes.families.choice import Choice
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.truncated import Truncated
from exactbayes.inference.narration import conditions_on
from exactbayes.inference.totals import law_of_total
from exactbayes.integration.collection import log_of, statistics

if TYPE_CHECKING:
    from exactbayes.inference.plates import Plate
    from exactbayes.inference.variable import Variable


def _named(expr: Expr) -> Expr:
    """With data by name, so that a sum over them shows as one."""
    return rewritten(expr, lambda part: symbol(part.name) if isinstance(part, Data) else part)


def _density_name(variable: Variable, unknowns: Collection[Symbol]) -> DensityOf:
    own = (
        variable.names
        if not variable.plate
        else (Element(variable.names[0], variable.plate.index),)
    )
    parents = sorted(variable.kernel.symbols.intersection(unknowns) - variable.symbols, key=str)
    return DensityOf(own, tuple(parents))


def densities(
    variables: Sequence[Variable], unknowns: Collection[Symbol], by_event: Collection[Variable] = ()
) -> list[Step]:
    """`by_event` are data too, though they have no value."""
    return [s for v in variables for s in _density(v, unknowns, not v.unknowns or v in by_event)]


def _density(variable: Variable, unknowns: Collection[Symbol], is_data: bool) -> list[Step]:
    """A prior or a likelihood, as the model gives it."""
    name, law, kernel = _density_name(variable, unknowns), variable.law, variable.kernel
    is_new = variable.names[0].name.endswith("'")
    rule = "likelihood" if is_data else "new observation" if is_new else "prior"
    about = variable.symbols or frozenset(unknowns)
    formula = Formula(
        name, "=" if variable.is_normalised else "∝", kernel.formula, conditions_on(kernel, about)
    )
    if isinstance(law, Choice) and variable.unknowns:
        return [Step(rule, (Formula(name.of[0], "~", law),))]
    why = (
        None
        if law is None or isinstance(law, Density)
        else phrase("{}.", Formula(name.of[0], "~", law))
    )
    steps = [*variable.steps, Step(rule, (formula,), why)]
    if isinstance(law, Truncated) and not isinstance(law.args[0], Density):
        z = law.dummy(variable.at)
        z = z if z.name != "x" else symbol("Z")
        _, lower, upper = law.args
        kept = DensityOf((AllOf(AtMost(lower, z), AtMost(z, upper)),))
        why = phrase(
            "Only values with {} occur, where {}, so the density is divided by their probability.",
            kept.of[0],
            Formula(z, "~", law.args[0]),
        )
        steps.insert(-1, Step("condition on the range", (Formula(kept, "=", tidy(law.kept)),), why))
    return steps


def plate_marginal(
    variables: Sequence[Variable], mass: Kernel, unknowns: Collection[Symbol]
) -> Step:
    own = [x for variable in variables for x in variable.symbols]
    data = tuple(_density_name(v, unknowns).of[0] for v in variables if not v.unknowns)
    name = DensityOf(
        data or (symbol("event"),), tuple(sorted(mass.symbols.intersection(unknowns), key=str))
    )
    why = phrase(
        "The same integral serves for every index, so {} is gone for all of them.", tuple(own)
    )
    return Step("across the plate", (Formula(name, "=", mass.formula),), why)


def plate_product(
    variables: Sequence[Variable],
    each: Kernel,
    whole: Kernel,
    unknowns: Collection[Symbol],
    known: Assumptions,
) -> list[Step]:
    plate = variables[0].plate
    assert plate
    data = tuple(v.names[0] for v in variables if not v.unknowns) or tuple(
        v.names[0] for v in variables[-1:]
    )
    parents = tuple(sorted(whole.symbols.intersection(unknowns), key=str))
    name = DensityOf(data, parents)
    product = sympy.Expr.__new__(ProductOver, each.formula, *plate.limits)
    formulas = (
        Formula(name, "=", product),
        Formula(name, "=", whole.formula, conditions_on(whole, parents)),
    )
    steps = [
        Step(
            "multiply",
            formulas,
            phrase("The observations are independent, so their densities multiply."),
        )
    ]
    found = _sufficient_statistics(each, plate, data, parents, known) if parents else []
    if not found:
        return steps
    shown = [_named(statistic) for statistic in found]
    values = [statistic.func(*statistic.args) for statistic in found]
    lines = [Formula(s, "=", v) for s, v in zip(shown, values, strict=True) if v.is_Rational]
    why = phrase("The likelihood depends on the data only through {}.", tuple(shown))
    if len(variables) == 1 and shown == [Summation(Element(data[0], plate.index), *plate.limits)]:
        law = law_of_total(variables[0].law, plate, known)
        if law is not None:
            lines.append(Formula(shown[0], "~", law))
            why = phrase("{} It is a constant times the likelihood of that total.", why)
    return [*steps, Step("sufficient statistic", tuple(lines), why)]


def _sufficient_statistics(
    each: Kernel,
    plate: Plate,
    data: Sequence[Symbol],
    parents: Sequence[Symbol],
    known: Assumptions,
) -> list[Expr]:
    """Unfolded sums and extremes over the data; none if no few of them carry the likelihood."""
    moving = each.split(*parents)[0]
    # A coefficient counts once it multiplies a function of some parent.
    pending, terms = [(log_of(moving.factors()), False)], []
    for x in parents:
        split = (
            (statistics(term, x, known.plus(each.condition)), counts) for term, counts in pending
        )
        pairs = [(s, c, counts) for found, counts in split for s, c in found.items()]
        pending = [(c, counts or s is not ONE) for s, c, counts in pairs]
        terms += [s for s, _, _ in pairs if depends(s, plate.index)]
    terms += [term for term, counts in pending if counts]
    found = [(Summation, s) for term in terms for s in linear_terms(term, plate.index)]
    for condition in (c for c in moving.conditions if depends(c, plate.index)):
        x = min(free_symbols(condition).intersection(parents), key=str)
        bound = isolated(condition, x, known)
        if not is_bound(bound, x):
            return []
        found.append(
            (SmallestOver, bound.args[1]) if bound.args[0] == x else (LargestOver, bound.args[0])
        )
    found = [(kind, s) for kind, s in dict.fromkeys(found) if depends(_named(s), *data)]
    if any(depends(statistic, *parents) for _, statistic in found):
        return []
    return [sympy.Expr.__new__(kind, statistic, *plate.limits) for kind, statistic in found]


def summaries_used(
    y: Symbol, values: dict[Expr, Expr], kernel: Kernel, unknowns: Collection[Symbol]
) -> Step:
    parents = tuple(sorted(kernel.symbols.intersection(unknowns), key=str))
    lines = [Formula(statistic, "=", value) for statistic, value in values.items()]
    lines.append(
        Formula(
            DensityOf((y,), parents),
            "∝",
            kernel.split(*parents)[0].formula,
            conditions_on(kernel, parents),
        )
    )
    return Step(
        "use the summaries",
        tuple(lines),
        phrase("They fix all that the likelihood needs of {}.", y),
    )


def extreme(name: Symbol, law: Distribution) -> Step:
    why = "It falls short of a value just when each of them does, so their chances multiply."
    return Step("take the extreme", (Formula(name, "~", law),), phrase(why))


def total(name: Symbol, law: Distribution) -> Step:
    why = phrase(
        "The generating function of a sum of independent terms is the product of theirs, "
        "and this product is that of {}.",
        law,
    )
    return Step("add up", (Formula(name, "~", law),), why)


def of_normal_sample(name: Symbol, law: Distribution) -> Step:
    why = "A normal sample's mean is normal, and its variance is an independent scaled chi-square."
    return Step("normal sample", (Formula(name, "~", law),), phrase(why))
