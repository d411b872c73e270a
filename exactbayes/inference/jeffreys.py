"""Jeffreys' prior, derived from the Fisher information of the variables that depend on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import TRUE, AllOf, AtMost, Equal, Less, Whole, conjuncts
from exactbayes.algebra.indexed import ForAll, OverIndex, Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, depends, derivative, symbol
from exactbayes.algebra.rational import simplified
from exactbayes.algebra.span import Span, stretches
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Vector
from exactbayes.display.steps import DensityOf, Formula, Step, phrase
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.families.catalogue import integrate_by_families
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.expectation import may_be_infinite
from exactbayes.families.multinomial import Multinomial
from exactbayes.families.recognition import distribution_from
from exactbayes.inference.building import build, symbols_in
from exactbayes.inference.plates import Plate
from exactbayes.inference.program import is_random, names_of
from exactbayes.inference.unknown import element_symbol
from exactbayes.integration.cases import has_kink
from exactbayes.integration.maximum import log_slope
from exactbayes.language import FamilyCall

if TYPE_CHECKING:
    from exactbayes.inference.network import Network


def jeffreys_prior(
    network: Network, theta: Symbol, term: FamilyCall
) -> tuple[Distribution, tuple[Step, ...]]:
    """Proportional to the root of the information, with any other unknowns held fixed."""
    if term.args or term.keywords or network.program.owner[theta].index is not None:
        raise ModelError("Jeffreys() takes no arguments, and is for one unknown with no index.")
    children = _children(network, theta)
    if not children:
        raise ModelError(
            f"Jeffreys() comes from the likelihood, but nothing depends on {theta.name}."
        )
    for fact in filter(lambda fact: isinstance(fact, Equal), network.program.facts):
        drawn = [y for y, _, _ in children if depends(network.inlined(fact), y)]
        if drawn and has_kink(network.inlined(fact).gap, *drawn) and not fact.has(OverIndex):
            raise UnsupportedError(
                f"Jeffreys() is out of reach where {drawn[0].name} is only partly observed. "
                "Write the prior with Density."
            )
    needs = [
        (Less(*c.args) if isinstance(c, AtMost) and depends(c, theta) else c, plate)
        for _, law, plate in children
        for c in conjuncts(AllOf(*(requirement.condition for requirement in law.conditions)))
    ]
    domain = AllOf(*(ForAll(c, *p.limits) if p and depends(c, p.index) else c for c, p in needs))
    known = network.known.plus(*(condition for condition, _ in needs))
    own = tuple(condition for condition in conjuncts(domain) if depends(condition, theta))
    found = stretches(own, theta, False, known.without(theta))
    if len(found) != 1 or found[0].unsolved is not TRUE:
        raise UnsupportedError(f"The range of {theta.name} could not be worked out for Jeffreys().")
    span = found[0].span
    inside = known.plus(span.surely_contains(theta))
    steps, information = [], ZERO
    for y, law, plate in children:
        each, step = _information(law, y, theta, inside)
        information += each if plate is None else Summation(each, *plate.limits)
        steps.append(step)
    kernel = (
        Kernel.of(simplified(information), inside).raised(sympy.S.Half).split(theta)[0].factors()
    )
    kernel *= Kernel.where(span.surely_contains(theta))
    integration = integrate_by_families(kernel, theta, False, known)
    is_named = integration.is_closed and integration.finite_if is TRUE
    law = (
        distribution_from(integration, kernel, known)
        if is_named
        else Density.over(kernel.formula, theta, span)
    )
    root = phrase("{}({})", "sqrt", phrase("I({})", theta))
    why = phrase("It is proportional to {}, where I is the Fisher information.", root)
    steps.append(
        Step(
            "Jeffreys' prior",
            (Formula(DensityOf((theta,)), "∝", kernel.formula, kernel.condition),),
            why,
        )
    )
    return law, tuple(steps)


def _children(network: Network, theta: Symbol) -> list[tuple[Symbol, Distribution, Plate | None]]:
    """Its first observations only: a replicate or a prediction does not change the prior."""
    found = []
    for statement in network.program.statements:
        y = names_of(statement)[0]
        if not is_random(statement):
            network.define(statement)
        elif y != theta and not y.name.endswith("'"):
            term = network.term_of(statement)
            if theta in symbols_in(term):
                found.append((y, build(term, symbol(f"·{y.name}")), network.plates.get(y)))
    return found


def _information(
    law: Distribution, y: Symbol, theta: Symbol, known: Assumptions
) -> tuple[Expr, Step]:
    span = law.span()
    if depends(span.lower, theta) or depends(span.upper, theta) or Whole(theta) in known.conditions:
        raise UnsupportedError(
            f"The Fisher information needs the range of {y.name} not to depend on {theta.name}, "
            f"and {theta.name} to be continuous. Write the prior with Density."
        )
    shares = law.shares if isinstance(law, Multinomial) else []
    # The curvature is linear in a multinomial's counts, so their means can stand for them.
    means = {element_symbol(y, ONE * k): law.args[0] * p for k, p in enumerate(shares, 1)}
    kernel = law.kernel_at(Vector(*means) if means else y, known)
    score = log_slope(kernel, theta, known.plus(kernel.condition))
    is_smooth = not has_kink(kernel.formula, theta)
    if means and not is_smooth:
        raise UnsupportedError(f"Jeffreys() needs the chances of {y.name} to be smooth.")
    curvature = -derivative(score, theta) if is_smooth else tidy(score**2)
    mean = substitute(curvature, means) if means else law.expectation(curvature, y, known)
    information = known.refined(mean)
    if span == Span() and not depends(tidy(substitute(kernel.formula, {y: y + theta})), theta):
        information = substitute(information, {theta: ZERO})  # A shift leaves it as it is.
    if may_be_infinite(information):
        raise UnsupportedError(
            f"The Fisher information of {y.name} about {theta.name} is not finite."
        )
    name = phrase("I({})", theta)
    lines = (
        Formula(name, "=", phrase("E[{}]", curvature)),
        Formula(name, "=", simplified(information)),
    )
    why = phrase(
        "It is the mean of minus the second derivative of log {} by {}.",
        DensityOf((y,), (theta,)),
        theta,
    )
    return information, Step("Fisher information", lines, why)
