"""The likelihood, and its maximum."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import AtMost, Less, conjuncts
from exactbayes.algebra.elementary import Log, base_and_exponent
from exactbayes.algebra.indexed import ForAll, OverIndex
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    walk,
)
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Element
from exactbayes.display.steps import Formula, Step, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import DataError, ModelError, UnsupportedError
from exactbayes.families.choice import Choice
from exactbayes.inference.assembly import assemble_likelihood
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.joint import Joint
from exactbayes.inference.maximisation import greatest
from exactbayes.inference.numeric_core import nested_total
from exactbayes.inference.observations import Observations
from exactbayes.values.scope import Scope
from exactbayes.values.value import Value


@dataclass(frozen=True)
class Likelihood:
    kernel: Kernel
    scope: Scope
    steps: tuple[Step, ...]


def likelihood(observations: Observations, of: Collection[Symbol] = ()) -> Likelihood:
    """Any unknowns that lie between the data and `of` are integrated out."""
    joint = assemble_likelihood(observations, of)
    if not joint.data:
        raise ModelError("Nothing has been observed, so there is no likelihood.")
    scope = _scope_of_likelihood(observations, joint)
    kernel = joint.kernel
    if joint.unknowns:
        joint = eliminate(replace(joint, scope=scope, is_surely_proper=True))
        needed = (r.condition for r in joint.scope.beyond(scope))
        kernel = (
            Kernel.of(nested_total(joint, ONE), scope.known) if joint.unknowns else joint.kernel
        )
        kernel *= Kernel.where(*needed)
    kernel = kernel.factors() * Kernel.where(scope.known.refined(kernel.condition))
    return Likelihood(kernel, scope, joint.steps)


def _scope_of_likelihood(observations: Observations, joint: Joint) -> Scope:
    """Parameters must be valid. What the data demand of them is a factor, not a requirement."""
    network = observations.network
    sizes = (plate.size for plate in network.plates.values())
    data = network.program.symbolic.union(sizes)
    kept = (
        requirement
        for requirement in joint.scope.requirements
        if requirement.condition not in joint.kernel.conditions
        or requirement.error is not DataError
        or free_symbols(requirement.condition) <= data
    )
    scope = replace(joint.scope, requirements=tuple(kept))
    gone = [*joint.symbols, *(x for v in network.variables if v.plate for x in v.symbols)]
    for variable in network.variables:
        is_in_plate = variable.plate and variable in observations.informed
        if is_in_plate or not variable.unknowns or variable.symbols & set(joint.symbols):
            for condition in conjuncts(variable.domain):
                if not depends(condition, *gone):
                    each = (
                        ForAll(condition, *variable.plate.limits) if variable.plate else condition
                    )
                    scope = scope.requiring(each, ModelError, phrase("{}", variable.law))
    return replace(scope, names=scope.names | (joint.kernel.symbols - set(gone)))


def likelihood_value(observations: Observations) -> Value:
    found = likelihood(observations)
    return Value.of(unblended(found.kernel.expr), found.scope, Steps(found.steps))


def mle(observations: Observations, written: Expr) -> Value:
    """Other unknowns are maximised over too; other constants stay as symbols."""
    network, found = observations.network, likelihood(observations)
    question = network.expanded(written)
    names = free_symbols(question) - network.program.symbolic
    for name in filter(network.is_latent, names & network.plates.keys()):
        raise UnsupportedError(
            f"The likelihood has each element of {name.name} integrated out. For an element's own "
            "MLE, make it a constant of a smaller model."
        )
    if not names & found.kernel.symbols:  # Such as the mean of a hierarchy.
        found = likelihood(observations, names)
    present = found.kernel.symbols
    present = present.union(*(v.symbols for v in network.variables if v.symbols & present))
    if not names & present:
        raise ModelError(f"The likelihood does not depend on {to_text(written)}, so it has no MLE.")
    if names & (observations.dropped or frozenset()):
        raise DataError(f"The summaries are not sufficient for {to_text(written)}.")
    is_asked = written.is_Symbol and written not in network.definitions
    parameters = (present & network.unknowns.keys()) | (
        names if is_asked or not names & network.unknowns.keys() else set()
    )
    on_parameters = [r for r in found.scope.requirements if depends(r.condition, *parameters)]
    scope = Scope(
        tuple(r for r in found.scope.requirements if r not in on_parameters),
        found.scope.names - parameters,
    )
    kernel = found.kernel * Kernel.where(*(r.condition for r in on_parameters))
    kernel = kernel.factors() * Kernel.where(
        *(_unscaled(c, scope.known) for c in kernel.conditions)
    )
    kernel *= _where_it_is_real(kernel, parameters)
    values: dict[Symbol, Expr] = {}
    for variable in network.variables:
        if variable.symbols & parameters and variable.law and variable.law.is_discrete:
            if isinstance(variable.law, Choice):  # The hypotheses are the prior's list.
                values[variable.at] = variable.law.value_at(variable.at)
                kernel = kernel.substituted({variable.at: values[variable.at]}, scope.known)
                kernel *= Kernel.where(
                    Span(ONE, sympy.Integer(variable.law.count), True).contains(variable.at)
                )
            else:
                kernel *= Kernel.where(
                    *(c for c in variable.kernel.conditions if free_symbols(c) <= variable.symbols)
                )
        elif variable.symbols & parameters and getattr(variable.law, "is_vector_valued", False):
            *free, last = variable.at.args
            values[last], parameters = 1 - sympy.Add(*free), parameters - {last}
            kernel = (Kernel.where(*variable.kernel.conditions) * kernel.factors()).substituted(
                values, scope.known
            )
    question = substitute(question, values)
    names = free_symbols(question) - network.program.symbolic
    best, steps = greatest(
        kernel, sorted(parameters, key=lambda x: (x in names, x.name)), names, scope
    )
    estimate = tidy(substitute(question, best))
    if estimate in NOT_FINITE:
        raise ModelError(f"The likelihood is not greatest at a finite value of {to_text(written)}.")
    if depends(estimate, *network.unknowns):
        raise UnsupportedError(f"No one MLE of {to_text(written)} was found; it may not be unique.")
    last_step = (
        Step("maximum", (Formula(phrase("MLE of {}", written), "=", estimate),))
        if not any(isinstance(p, Binder) and not isinstance(p, OverIndex) for p in walk(estimate))
        else Step("maximum", (), phrase("It has no closed form, and is found by a global search."))
    )
    return Value.of(estimate, scope, Steps((*found.steps, *steps, last_step)))


def _where_it_is_real(kernel: Kernel, parameters: Collection[Symbol]) -> Kernel:
    """With logit(p) in the likelihood, p lies between 0 and 1 whatever its prior."""
    conditions = []
    for part in walk(kernel.expr):
        base, exponent = base_and_exponent(part)
        if isinstance(part, Log):
            conditions.append(Less(ZERO, part.args[0]))
        elif exponent.is_Rational and not exponent.is_Integer:
            conditions.append(AtMost(ZERO, base))
    own = (c for c in conditions if free_symbols(c) and free_symbols(c) <= set(parameters))
    return Kernel.where(*own)


def _unscaled(condition: Expr, known: Assumptions) -> Expr:
    """t*x[i] >= 0 as t >= 0, where every x[i] >= 0. If all were 0, there would be no MLE."""
    if not (isinstance(condition, ForAll) and isinstance(condition.body, AtMost)):
        return condition
    inside, factors = known.inside(condition), sympy.Mul.make_args(condition.body.gap)
    kept = [f for f in factors if not (isinstance(f, Element) and inside.is_nonnegative(f))]
    return condition.with_body(AtMost(ZERO, sympy.Mul(*kept))) if kept else condition
