"""The probability of what was observed: the total of prior times likelihood."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from exactbayes.algebra.conditions import FALSE
from exactbayes.algebra.node import INFINITY
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import DensityOf, Formula, Step, Steps, phrase
from exactbayes.errors import (
    ImproperError,
    UnsupportedError,
)
from exactbayes.inference.assembly import assemble
from exactbayes.inference.elements import Scalars
from exactbayes.inference.factorisation import Factorisation
from exactbayes.inference.observations import Observations
from exactbayes.values.value import Value


def evidence(observations: Observations) -> Value:
    if observations.dropped is not None:
        observations = _with_density_of_summaries(observations)
    joint = assemble(observations).joint
    symbols = set(joint.symbols) | joint.kernel.symbols
    for variable in observations.network.variables:
        if not variable.is_normalised and (
            variable in observations.informed or variable.symbols & symbols
        ):
            mass, finite_if = observations.normaliser(variable)
            name = variable.names[0].name
            if finite_if is None:
                raise UnsupportedError(f"Whether the prior of {name} is proper is undecided.")
            if finite_if is FALSE:
                raise ImproperError(
                    f"The prior of {name} is improper, so it is fixed only up to an arbitrary "
                    "constant, and so is the evidence. Give it a proper prior."
                )
            scope = joint.scope.requiring(finite_if, ImproperError, phrase("A proper prior"))
            joint = replace(joint, kernel=joint.kernel / mass, scope=scope)
    found = Factorisation(replace(joint, is_surely_proper=True))
    total = tidy(found.total)
    line = Formula(DensityOf(joint.data), "=", Value.of(total, found.scope))
    last = Step(
        "evidence",
        (line,),
        phrase("It is the total of prior times likelihood, constants included."),
    )
    return Value.of(total, found.scope, Steps((*found.steps, last)))


def _with_density_of_summaries(observations: Observations) -> Observations:
    """Where they have a joint distribution of their own, as a normal mean and variance have,
    or can be tallied.
    """
    as_events = observations.with_summaries_as_events
    with suppress(UnsupportedError):
        scalars = Scalars(as_events, as_events.events)
        laws = (variable.law for variable in scalars.variables)
        is_finite = all(law.is_discrete and law.span().upper is not INFINITY for law in laws)
        if is_finite or not scalars.has_elements:
            return as_events
    raise UnsupportedError(
        "These summaries fix the likelihood only up to a constant; the evidence needs the data."
    )
