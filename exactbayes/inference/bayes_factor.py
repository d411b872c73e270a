"""Two models, compared by their evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from exactbayes.algebra.node import Expr, Symbol, depends, symbol, unprimed
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy, with_sums_split
from exactbayes.algebra.vectors import entries, length
from exactbayes.display.steps import Formula, Step, Steps, phrase
from exactbayes.errors import (
    ModelError,
)
from exactbayes.inference.pieces import moves
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.program import is_random
from exactbayes.integration.cases import has_kink
from exactbayes.values.value import Value


def bayes_factor(first: Posterior, second: Posterior) -> Value:
    """The evidence of the first over that of the second, for the same observations.

    >>> fair = eb.Model("y ~ Binomial(4, 1/2)").observe(y=2)
    >>> biased = eb.Model("p ~ Uniform(0, 1); y ~ Binomial(4, p)").observe(y=2)
    >>> eb.bayes_factor(fair, biased)
    15/8
    """
    if not (isinstance(first, Posterior) and isinstance(second, Posterior)):
        raise ModelError("bayes_factor needs two posteriors, each from Model(...).observe(...).")
    shared = first.program.owner.keys() & second.program.owner.keys()
    if _pooled(first, second) != _pooled(second, first):
        raise ModelError(
            "A Bayes factor compares models on the same observations, but the two have different "
            "data."
        )
    for y in sorted(shared, key=str):
        is_in_batches = any(_batches(post, y)[1:] for post in (first, second))
        if _what_is_known(first, y, is_in_batches) != _what_is_known(second, y, is_in_batches):
            raise ModelError(
                "A Bayes factor compares models on the same observations, but what was observed "
                f"of {y.name} differs."
            )
        if _atoms_of(first, y) != _atoms_of(second, y):
            raise ModelError(
                f"A value of {y.name} may have a probability in one model and a density in the "
                "other. Make both discrete or both continuous, and censor them alike."
            )
    top, bottom = first.evidence(), second.evidence()
    ratio = Value.of(tidy(top.formula / bottom.formula), top.scope | bottom.scope)
    last = Step(
        "Bayes factor", (Formula("B", "=", ratio),), phrase("It is the ratio of the two evidences.")
    )
    return Value.of(ratio.formula, ratio.scope, Steps((*top.steps(), *bottom.steps(), last)))


def _atoms_of(posterior: Posterior, y: Symbol) -> object:
    """True for an observed count. For a censored value, its form without the unknowns' names."""
    network, statement = posterior.observations.network, posterior.program.owner[y]
    if is_random(statement):
        (law,) = (variable.law for variable in network.variables if y in variable.names)
        return (posterior.program.is_observed(y) and law and law.is_discrete) or None
    if not any(depends(fact, y) for fact in posterior.program.facts):
        return None
    form = network.expanded(statement.right, statement.index, network.plates.get(y))
    reals = tuple(x for x, unknown in network.unknowns.items() if not unknown.is_discrete)
    if not (moves(form, reals) and has_kink(form, *reals)):
        return None
    blank = dict.fromkeys(network.unknowns, symbol("·unknown"))
    return substitute(
        form, blank | {network.plates[y].index: symbol("·index")} if statement.index else blank
    )


def _batches(posterior: Posterior, y: Symbol) -> list[Symbol]:
    """The variable, and its copies for later data."""
    return sorted((x for x in posterior.program.owner if unprimed(x) == y), key=str)


def _values(posterior: Posterior, names: Iterable[Symbol]) -> Counter[Expr]:
    given = [posterior.program.given[y] for y in names if y in posterior.program.given]
    return Counter(x for value in given for x in (entries(value) if length(value) else [value]))


def _pooled(posterior: Posterior, other: Posterior) -> Counter[Expr] | None:
    """The data whose names the other model lacks. None if they may stand there as events."""
    if posterior.program.facts or other.program.facts:
        return None
    own = (y for y in posterior.program.owner if unprimed(y) not in other.program.owner)
    return _values(posterior, own)


def _what_is_known(posterior: Posterior, y: Symbol, is_in_batches: bool) -> tuple[object, ...]:
    program, network = posterior.program, posterior.observations.network
    names = _batches(posterior, y)
    about = [fact for fact in program.facts if depends(fact, *names)]
    sizes = [network.plates[x].size for x in names if about and x in network.plates]
    constants = {x: v for x, v in network.values.items() if x not in program.owner}
    facts = {with_sums_split(substitute(fact, constants)) for fact in about}
    values = _values(posterior, names) if is_in_batches else program.given.get(y)
    return values, program.symbolic.intersection(names), facts, sizes
