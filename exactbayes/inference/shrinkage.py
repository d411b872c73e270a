"""A posterior mean as a weighted average of the prior mean and the MLE."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.conditions import Equal, If
from exactbayes.algebra.elementary import power
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import NOT_FINITE, Expr, Symbol, depends, symbol
from exactbayes.algebra.rational import factored, simplified
from exactbayes.algebra.substitution import replaced, substitute
from exactbayes.algebra.tidy import canonical, tidy, with_sums_split
from exactbayes.algebra.vectors import Element
from exactbayes.display.shown import Shown
from exactbayes.display.steps import Formula, Lines, Step, Steps, phrase
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.families.expectation import finite_branch
from exactbayes.inference.program import Program
from exactbayes.values.scope import Scope
from exactbayes.values.value import Value

if TYPE_CHECKING:
    from exactbayes.inference.posterior import Posterior


@dataclass(frozen=True, repr=False)
class Shrinkage(Shown):
    """posterior mean = prior_weight * prior_mean + (1 - prior_weight) * mle."""

    prior_weight: Value
    prior_mean: Value
    mle: Value
    prior_sample_size: Value
    """What the prior is worth, in the units that the MLE divides by: trials, or observations."""
    _steps: Steps = field(compare=False)

    def steps(self) -> Steps:
        return self._steps

    def shown(self) -> object:
        names = ("prior_weight", "prior_mean", "mle", "prior_sample_size")
        return Lines(tuple(Formula(name, "=", getattr(self, name)) for name in names))


def _with_data_as_symbols(posterior: Posterior) -> tuple[Program, dict[Symbol, Expr]]:
    """Any one number is a weighted average of two others, so numbers would show nothing."""
    program, network = posterior.program, posterior.observations.network
    numbers = {y: value for y, value in program.values if y in program.owner}
    general = Program(program.statements, (), program.symbolic.union(numbers))
    for k, fact in enumerate(program.facts):
        if not isinstance(fact, Equal):
            raise UnsupportedError("Shrinkage needs values or summaries of the data, not an event.")
        statistic, value = fact.args if depends(fact.args[0], *program.owner) else fact.args[::-1]
        if statistic.has(OverIndex):
            marker = symbol(f"summary{k + 1}")
            numbers[marker], fact = network.expanded(value), Equal(statistic, marker)
        general = replace(general, facts=(*general.facts, fact))
    names = (general.names | network.size_names) - program.owner.keys()
    constants = tuple(pair for pair in network.values.items() if pair[0] in names)
    return replace(general, values=constants), numbers


def shrinkage(posterior: Posterior, name: str) -> Shrinkage:
    program, numbers = _with_data_as_symbols(posterior)
    general = posterior.of(posterior.model, program)
    values = general[name].mean(), posterior.before_data[name].mean(), general.mle(name)
    scope = values[0].scope | values[1].scope | values[2].scope
    if values[1].formula in NOT_FINITE:
        raise UnsupportedError(f"The prior mean of {name} is not finite, so it has no weight.")
    if isinstance(values[1].formula, If):
        finite_if = values[1].formula.args[0]
        scope = scope.requiring(finite_if, ModelError, phrase("A finite prior mean"))
    data = [*program.symbolic, *numbers]
    mean, prior_mean, mle = (
        _with_totals_in(finite_branch(scope.known.refined(value.formula)), scope)
        for value in values
    )
    weight = simplified(canonical(with_sums_split((mean - mle) / (prior_mean - mle))))
    if depends(weight, *data) or weight.has(*NOT_FINITE):
        raise UnsupportedError(
            f"The posterior mean of {name} is not linear in the MLE, so it is no fixed weighted "
            "average of that and the prior mean."
        )
    worth = simplified(_units(general, mle) * weight / (1 - weight))
    final = scope.given(numbers)
    found = [tidy(substitute(expr, numbers)) for expr in (weight, prior_mean, mle, worth)]
    average = phrase(
        "{} × {} + {} × {}",
        *(_bracketed(part) for part in (found[0], found[1], simplified(1 - found[0]), found[2])),
    )
    why = phrase(
        "The weight on the prior mean does not depend on the data. "
        "The prior counts for {} observations.",
        found[3],
    )
    step = Step("weighted average", (Formula(tidy(substitute(mean, numbers)), "=", average),), why)
    steps = Steps((*posterior[name].steps(), *posterior.mle(name).steps()[-2:], step))
    weight_value, prior_value, mle_value, worth_value = (Value.of(e, final, steps) for e in found)
    return Shrinkage(weight_value, prior_value, mle_value, worth_value, steps)


def _bracketed(expr: Expr) -> object:
    return phrase("({})", expr) if expr.is_Add else expr


def _with_totals_in(expr: Expr, scope: Scope) -> Expr:
    """Counts that have to add up to n, with the last of them in terms of the rest."""
    for condition in (c for c in scope.known.conditions if isinstance(c, Equal)):
        terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(condition.gap))
        for coefficient, count in [pair for pair in terms if isinstance(pair[1], Element)][-1:]:
            expr = replaced(expr, {count: count - condition.gap / coefficient})
    return expr


def _units(general: Posterior, mle: Expr) -> Expr:
    """The n of an MLE that is a total over n. A summary may be that mean, or that total."""
    network, program = general.observations.network, general.program
    totals = {f.args[1]: with_sums_split(network.expanded(f.args[0])) for f in program.facts}
    coefficient, factors = factored(substitute(mle, totals))
    fixed = (power(base, k) for base, k in factors if not depends(base, *program.owner))
    return 1 / sympy.Mul(coefficient, *fixed)
