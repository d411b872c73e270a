"""Reading a claim about a distribution: its variable, its support and its form."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from exactbayes.algebra.conditions import FALSE, AllOf, conjuncts
from exactbayes.algebra.node import ONE, Expr, Symbol, depends, unprimed
from exactbayes.algebra.vectors import length
from exactbayes.checks import reading
from exactbayes.checks.densities import Truth, names_around, shape_of
from exactbayes.checks.distributions import judge_call, judge_distribution
from exactbayes.checks.labels import named_variable
from exactbayes.checks.listed import values_of
from exactbayes.checks.verdict import Verdict
from exactbayes.checks.vocabulary import Vocabulary
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.inference.building import symbols_in
from exactbayes.inference.joint_distribution import JointDistribution
from exactbayes.language import FamilyCall, parse_term
from exactbayes.language.syntax import Parser
from exactbayes.values.conversion import to_expr

_IN_LOWER_CASE = ("beta", "gamma", "binomial")


def of_a_distribution(
    target: Any, claim: Any, variables: tuple[Symbol, ...], label: reading.Piece | None
) -> Verdict:
    piece = _with_a_capital(claim) if isinstance(claim, reading.Piece) else None
    words, where = _vocabulary(target, piece, variables, label), None
    if piece and piece.where:  # It gives the support, or assumes something of the constants.
        parts = conjuncts(words.condition(piece.where))
        support = [part for part in parts if depends(part, *words.variables)]
        if support or not reading.symbols(piece.where).isdisjoint(words.variables):
            where = AllOf(*support)
        words = words.assuming(AllOf(*(part for part in parts if part not in support)))
    if piece:
        words, claim = words.read(piece.in_place)
    return words.qualified(_judged_distribution(target, claim, piece, words, where))


def _judged_distribution(
    target: Any, claim: Any, piece: reading.Piece | None, words: Vocabulary, where: Expr | None
) -> Verdict:
    """`claim` is what the piece was read as, or with no piece, the object that was passed."""
    if isinstance(claim, Distribution):
        for formula in claim.formulas():
            words.about().admitted(formula)
        term = claim.substituted(words.values).derived(
            claim.scope.given(words.values), claim.origin
        )
        truth = _truth(target, words, tuple(term.formulas()))
    else:
        term = claim if piece else words.admitted(to_expr(claim, "The claim"))
        truth = _truth(target, words, term)
    if not isinstance(term, Distribution | FamilyCall):
        if isinstance(term, tuple) or length(term) is not None or (piece and piece.relation == "~"):
            raise ModelError("Expected a distribution, a density, or a kernel after ∝.")
        if getattr(target, "is_vector_valued", False):
            raise UnsupportedError(
                "A claim about a vector must name its family, as Dirichlet(...)."
            )
        return truth.judge(term, where, is_kernel=piece is not None and piece.relation == "∝")
    if isinstance(target, JointDistribution):
        raise ModelError("A claim about a joint distribution is its density, or a kernel after ∝.")
    if where is not None:
        raise ModelError("Write a distribution on a smaller support as Truncated(...).")
    if isinstance(term, Distribution):
        return judge_distribution(target, term, truth)
    if term.name != "Density" and words.variables[0] in symbols_in(term):
        raise ModelError(f"The distribution of {words.variables[0]} cannot have it as a parameter.")
    return judge_call(target, term, truth)


def _with_a_capital(piece: reading.Piece) -> reading.Piece:
    """On its own, beta(a, b) is the family, as in Stan, and not the function."""
    if piece.relation == "≈":
        raise ModelError("An approximation to a distribution cannot be proved or refuted.")
    if piece.relation != "∝" and piece.text.startswith(_IN_LOWER_CASE):
        tree = Parser(piece.in_place).whole_text()
        if tree.kind == "call" and tree.text in _IN_LOWER_CASE:
            return replace(piece, text=piece.text[0].upper() + piece.text[1:])
    return piece


def _vocabulary(
    target: Distribution | JointDistribution,
    piece: reading.Piece | None,
    wrt: tuple[Symbol, ...],
    label: reading.Piece | None,
) -> Vocabulary:
    if isinstance(target, JointDistribution):
        words = Vocabulary(target.joint.scope, (target.unnormalised,), target.variables)
        if label:
            named_variable(label, target.variables, words.names)
        return words
    facts = [target.domain()]
    if isinstance(target, Density) and target.propriety.finite_if not in (None, FALSE):
        facts.append(target.propriety.finite_if)
    words = Vocabulary(target.scope, tuple(target.formulas()), facts=tuple(facts))
    source: Any = target.origin.source
    if source and piece:
        words = _with_summaries(words, source.posterior, piece)
    if label:
        names = (target.origin.variable, *([source.written] if source else ()), *wrt)
        named = named_variable(label, names, words.names | names_around(target))
        wrt = wrt or (named if piece and set(named) <= reading.symbols(piece.text) else ())
    if wrt and (len(wrt) > 1 or depends(sympy.Tuple(*target.formulas()), *wrt)):
        raise ModelError("wrt must be one name, and not that of a parameter.")
    if not wrt and piece:
        term = parse_term(piece.in_place, defined=[name.name for name in words.names])
        used = (
            symbols_in(term) if not isinstance(term, FamilyCall) or term.name == "Density" else ()
        )
        own = target.origin.variable
        if not source and len(new := set(used) - words.names) == 1:  # It has no name of its own.
            wrt = tuple(new)
        elif own not in used and (old := unprimed(own)) in used:
            raise ModelError(f"{old.name} is what was observed. Write {own.name} for the new one.")
    return words.about(*(wrt or (target.dummy(),)))


def _with_summaries(words: Vocabulary, posterior: Any, piece: reading.Piece) -> Vocabulary:
    """After observe("sum(y) == 7"), a claim may still speak of sum(y)."""
    whole = posterior.observations.network.scope
    hidden = whole.names - posterior.observations.scope.names - words.names
    if hidden.isdisjoint(reading.symbols(piece.text)):
        return words
    summaries = (fact for fact in posterior.program.facts if depends(fact, *hidden))
    return replace(words, scope=words.scope | whole, facts=(*words.facts, *summaries))


def _truth(target: Distribution | JointDistribution, words: Vocabulary, term: Any) -> Truth:
    variables, setting = words.variables, words.setting(term)
    if isinstance(target, JointDistribution):
        real = target.joint.reals
        density = lambda: target.pdf(*variables).formula  # noqa: E731
        return Truth(variables, target.unnormalised, density, setting.varying(*real))
    (x,) = variables

    def normalised() -> Expr:
        target.require_proper()
        return target.density_at(x)

    shape = ONE if getattr(target, "is_vector_valued", False) else shape_of(target, x)
    setting = setting if target.is_discrete else setting.varying(x)
    listed = (values_of(target), target.density_at) if values_of(target) else None
    return Truth(variables, shape, normalised, setting, target.origin.source, listed)
