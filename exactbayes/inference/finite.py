"""Unknowns with finitely many values: the table of prior, likelihood, product and posterior."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import sympy

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import Less
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import INFINITY, UNDEFINED, ZERO, Expr, Symbol, free_symbols
from exactbayes.algebra.rational import size
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy, with_exact_parts
from exactbayes.algebra.vectors import Data, Element, Vector
from exactbayes.display.steps import DensityOf, Step, Steps, Table, phrase
from exactbayes.errors import DataError, ModelError
from exactbayes.families.bernoulli import Bernoulli
from exactbayes.families.categorical import Categorical
from exactbayes.families.choice import MOST_LISTED, POSITION, Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.origin import Origin
from exactbayes.inference import narration
from exactbayes.inference.elimination import listed_terms
from exactbayes.inference.joint import Joint, impossible
from exactbayes.values.presentation import briefly
from exactbayes.values.value import Value

if TYPE_CHECKING:
    from exactbayes.inference.assembly import Assembled

_Cells: TypeAlias = list[tuple[dict[Symbol, Expr], Expr]]
_MOST_CELLS = 1000
_MOST_ROWS_SHOWN = 24
_MOST_PARTS_STATED = 200
_ABOUT_POSITIONS = ("number the values", "Bayes' rule", "drop constants and collect powers")


def finite_marginal(
    joint: Joint, question: Expr, new: Symbol, assembled: Assembled
) -> Distribution | None:
    """None unless the question has few enough values to list, or is an unknown Choice."""
    if joint.improper_because or not all(unknown.is_discrete for unknown in joint.unknowns):
        return None
    steps, scope = [*joint.steps], joint.scope
    most = _MOST_CELLS if isinstance(question, Element) else MOST_LISTED
    if _is_long_choice(joint, question):
        law = _with_weights_as_a_formula(joint, question)
        steps.append(narration.left_to_numerics(joint))
    elif (cells := _cells(joint, most)) is not None and not any(w is INFINITY for _, w in cells):
        law, total = _listing(joint, question, cells), sympy.Add(*(w for _, w in cells))
        if joint.data and free_symbols(total) and size(total) <= _MOST_PARTS_STATED:
            scope = scope.requiring(Less(ZERO, total), DataError, phrase("What was observed"))
        if len(joint.unknowns) == 1 and len(cells) <= _MOST_ROWS_SHOWN:
            if question.has(Element):  # The table says it all, and without positions.
                steps = [step for step in steps if step.rule not in _ABOUT_POSITIONS]
            steps.append(_table(joint, question, new, cells, assembled.prior))
    else:
        return None
    return law.derived(scope, Origin(new, DensityOf((new,), joint.data), Steps(steps)))


def likeliest_point(joint: Joint) -> dict[Symbol, Expr] | None:
    """Of a few counts with numeric weights; of several that tie, the first. None for any other."""
    is_numeric = not joint.reals and joint.kernel.symbols <= set(joint.symbols)
    cells = _cells(joint) if is_numeric else None
    return max(cells, key=lambda cell: Value.of(cell[1]))[0] if cells else None


def _is_long_choice(joint: Joint, question: Expr) -> bool:
    if not isinstance(question, Element) or joint.symbols != (question.args[1],):
        return False
    values = question.args[0].values if isinstance(question.args[0], Data) else ()
    # Any other list has values out of order, or twice, which a Choice's formulas do not allow.
    return len(values) > MOST_LISTED and all(a < b for a, b in pairwise(values))


def _with_weights_as_a_formula(joint: Joint, question: Element) -> Distribution:
    values, k = question.args
    moving = joint.kernel.split(k)[0]
    known = joint.known.plus(*(c for c in moving.conditions if not c.has(Data)))
    return Choice.of(values, substitute(unblended(known.refined(moving.expr)), {k: POSITION}))


def _cells(joint: Joint, most: int = MOST_LISTED) -> _Cells | None:
    """Every possible point with its weight, without the factor that they all share."""
    cells: list[tuple[dict[Symbol, Expr], Kernel]] = [({}, joint.kernel.split(*joint.symbols)[0])]
    for unknown in joint.unknowns:
        found = []
        for point, kernel in cells:
            terms = listed_terms(
                replace(joint, kernel=Kernel.where(*kernel.conditions)), unknown, most
            )
            if terms is None or len(cells) * len(terms) > _MOST_CELLS:
                return None
            found += [
                (point | {unknown.symbol: v}, kernel.substituted({unknown.symbol: v}, joint.known))
                for v, _ in terms
            ]
        cells = [(point, kernel) for point, kernel in found if not kernel.is_zero]
    weights = (
        with_exact_parts(joint.known.refined(unblended(kernel.expr)), 2000) for _, kernel in cells
    )
    return [(point, w) for (point, _), w in zip(cells, weights, strict=True) if w is not ZERO]


def _listing(joint: Joint, question: Expr, cells: _Cells) -> Distribution:
    """A Choice; or the prior's own family, if that can hold any weights."""
    weights: dict[Expr, Expr] = {}
    for point, weight in cells:
        value = tidy(substitute(question, point))
        if value is UNDEFINED:
            raise ModelError("The quantity is 0/0 with a probability above zero.")
        weights[value] = weights.get(value, ZERO) + weight
    total = sympy.Add(*weights.values())
    if total is ZERO:
        raise impossible()

    def chance(value: int) -> Expr:
        return tidy(weights.get(sympy.Integer(value), ZERO) / total)

    prior = joint.unknowns[0].prior if question.is_Symbol else None
    if isinstance(prior, Bernoulli):
        return Bernoulli.of(chance(1))
    if isinstance(prior, Categorical):
        return Categorical.of(Vector(*(chance(k + 1) for k in range(prior.span().upper))))
    return Choice.listing(Vector(*weights), Vector(*weights.values()))


def _table(joint: Joint, question: Expr, new: Symbol, cells: _Cells, priors: Kernel) -> Step:
    (x,) = joint.symbols
    constant = unblended(joint.kernel.split(x)[1].formula)
    products = {point[x]: weight * constant for point, weight in cells}
    total = sympy.Add(*products.values())

    def row(k: Expr, *before: Expr) -> tuple[object, ...]:
        product = products.get(k, ZERO)
        return substitute(question, {x: k}), *map(_Cell, (*before, product, product / total))

    prior = _prior_masses(joint, priors) if joint.data else None
    if prior is None:
        table = Table((new, "product", "probability"), tuple(map(row, products)))
        return Step("normalise", (table,), phrase("Divide each product by their sum."))
    rows = (row(k, p, products.get(k, ZERO) / p) for k, p in prior.items())
    table = Table((new, "prior", "likelihood", "product", "posterior"), tuple(rows))
    why = phrase("Each posterior is the product, divided by the products' sum, {}.", _Cell(total))
    return Step("tabulate", (table,), why)


def _prior_masses(joint: Joint, priors: Kernel) -> dict[Expr, Expr] | None:
    """Of the only unknown left, unless its prior involves one that was eliminated."""
    (x,) = joint.symbols
    own = priors.factors().split(x)[0]
    if own.symbols.intersection(found.unknown.symbol for found in joint.eliminated):
        return None
    own *= Kernel.where(*(c for c in priors.conditions if free_symbols(c) == {x}))
    terms = listed_terms(replace(joint, kernel=own), joint.unknowns[0], MOST_LISTED)
    total = sympy.Add(*(weight for _, weight in terms or ()))
    return {k: weight / total for k, weight in terms} if terms else None


@dataclass(frozen=True)
class _Cell:
    """A number in a table. Its digits are found only if the table is shown."""

    formula: Expr

    def shown(self) -> object:
        return briefly(Value.of(self.formula))
