"""Claims that give a density or a kernel as a formula, and the slips that are made with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from exactbayes.algebra.conditions import TRUE, AllOf, AtMost, Equal, If, Less, Whole, conjuncts
from exactbayes.algebra.indexed import ForAll
from exactbayes.algebra.kernel import without_conditions
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    ZERO,
    Expr,
    Symbol,
    depends,
    derivative,
    free_symbols,
    symbol,
    walk,
)
from exactbayes.algebra.solving import inverse
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.checks import slips
from exactbayes.checks.comparison import Comparison
from exactbayes.checks.formulas import usual_slip
from exactbayes.checks.listed import at_each
from exactbayes.checks.setting import Setting
from exactbayes.checks.verdict import Verdict
from exactbayes.display.steps import Phrase, phrase
from exactbayes.errors import ExactBayesError
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.truncated import Truncated


def shape_of(law: Distribution, x: Symbol) -> Expr:
    """Proportional to the density, for any x, and free of a costly normalising constant."""
    if isinstance(law, Density):
        return If(law.span().contains(x), law.unnormalised(x), ZERO)
    if isinstance(law, Truncated):
        base, lower, upper = law.args
        return If(AllOf(AtMost(lower, x), AtMost(x, upper)), shape_of(base, x), ZERO)
    return law.density_at(x)


def is_a_count(law: Distribution) -> bool:
    """Whether its values are evidently whole numbers. Half a count is discrete, and is not one."""
    x = law.dummy()
    return law.is_discrete and Whole(x) in cut_apart(shape_of(law, x), (x,))[1]


def names_around(law: Distribution) -> frozenset[Symbol]:
    """Its own names, and those of the model that it came from."""
    source: Any = law.origin.source
    return law.scope.names.union(source.posterior.program.names if source else ())


def cut_apart(expr: Expr, variables: Iterable[Symbol]) -> tuple[Expr, tuple[Expr, ...]]:
    """The formula, and the conditions on the variables outside which the whole is zero."""
    conditions: list[Expr] = []
    formula = without_conditions(expr, conditions)
    parts = conjuncts(AllOf(*conditions))
    moving = tuple(part for part in parts if depends(part, *variables))
    return If(AllOf(*(part for part in parts if part not in moving)), formula, ZERO), moving


@dataclass(frozen=True)
class Truth:
    """The distribution that a claim is about, of one variable or of several."""

    variables: tuple[Symbol, ...]
    shape: Expr
    density: Callable[[], Expr]
    setting: Setting
    source: Any = None
    """The question that was put to a posterior, if there was one."""
    listed: tuple[tuple[Expr, ...], Callable[[Expr], Expr]] | None = None
    """The values of a Choice, and the probability of each."""

    @property
    def support(self) -> tuple[Expr, ...]:
        return cut_apart(self.shape, self.variables)[1]

    def judge(self, claim: Expr, where: Expr | None, is_kernel: bool) -> Verdict:
        """`where` is the claim's whole support. Without it, an end left unsaid is granted."""
        if not self.listed:
            return self._as_a_function(claim, where, is_kernel)
        (x,), whole = self.variables, claim if where is None else If(where, claim, ZERO)
        values, probability = self.listed
        if where is not None:  # It may list other values too.
            stated = (part.args for part in walk(where) if isinstance(part, Equal))
            values = (*values, *(a if b == x else b for a, b in stated if x in (a, b)))
        claimed = lambda value: substitute(whole, {x: value})  # noqa: E731
        verdict = at_each(x, values, probability, claimed, self.setting, is_kernel)
        if where is None or not verdict:
            return verdict
        return self._as_a_function(claim, where, is_kernel)

    def _as_a_function(self, claim: Expr, where: Expr | None, is_kernel: bool) -> Verdict:
        if where is None:
            stated = {end for c in cut_apart(claim, self.variables)[1] for end in self._ends(c)}
            granted = [c for c in self.support if stated.isdisjoint(self._ends(c))]
        else:
            claim = If(where, claim, ZERO)
            granted = list(self._spacing_granted(where))
        setting = self.setting.plus(*granted)
        if is_kernel:
            comparison = Comparison(self.shape, claim, setting, self.variables)
        else:
            comparison = Comparison(self.density(), claim, setting)
        verdict = comparison.verdict()
        if verdict.status == "refuted":
            slip = self.slip(claim, is_normalised=not is_kernel) or usual_slip(comparison)
            return replace(verdict, slip=slip)
        if verdict.status != "proved":
            return verdict
        why = phrase("it is proportional to the density" if is_kernel else "it is the density")
        if not all(isinstance(condition, Whole) for condition in granted):
            why = phrase("{}, on the support {}", why, self._stated_support)
        return replace(verdict, why=why)

    def _spacing_granted(self, where: Expr) -> Iterator[Expr]:
        """That a count is whole; and any other spacing of its values, unless the claim has one."""
        has_its_own = where.has(Whole, Equal)
        for condition in (c for c in self.support if isinstance(c, Whole)):
            offsets = {x: condition.args[0] - x for x in self.variables}
            counts = [x for x, offset in offsets.items() if self.setting.known.is_whole(offset)]
            yield from map(Whole, counts)
            if counts or not has_its_own:
                yield condition

    def slip(
        self, claim: Expr, likely: Iterable[slips.Correction] = (), is_normalised: bool = False
    ) -> Phrase | None:
        """`likely` are corrections to try first. All are tried within the true support."""
        formula = cut_apart(claim, self.variables)[0]
        inside = self.setting.plus(*self.support)
        comparison = Comparison(self.shape, formula, inside, self.variables)
        if comparison.is_evidently_wrong():
            corrections = ((cut_apart(meant, self.variables)[0], slip) for meant, slip in likely)
            forgotten = chain(self._with_prior(formula), self._with_jacobian(formula))
            return slips.first_that_works(comparison, chain(corrections, forgotten))
        if not comparison.verdict():
            return None
        if cut_apart(claim, self.variables)[1]:
            everywhere = Comparison(self.shape, claim, self.setting, self.variables)
            if everywhere.verdict().status == "refuted":
                support = "the whole line" if self._stated_support is TRUE else self._stated_support
                return phrase("the form is right, but the support is {}", support)
        if is_normalised and Comparison(self.density(), formula, inside).is_evidently_wrong():
            return phrase("the form is right, but not the normalising constant; ∝ would do")
        return None

    @property
    def _stated_support(self) -> Expr:
        """Without the conditions that the others imply."""
        kept = list(self.support)
        for condition in self.support:
            if self.setting.known.plus(*(c for c in kept if c != condition)).holds(condition):
                kept.remove(condition)
        return AllOf(*kept)

    def _ends(self, condition: Expr) -> Iterator[tuple[Symbol, int]]:
        """Each variable that it bounds, with 1 for from below and -1 for from above."""
        body = condition.body if isinstance(condition, ForAll) else condition
        for x in (x for x in self.variables if depends(body, x) and body != Whole(x)):
            line = slope_and_offset(body.gap, x) if isinstance(body, Less | AtMost) else None
            direction = self.setting.known.direction(line[0]) if line else 0
            yield from ((x, side) for side in ((direction,) if direction else (1, -1)))

    def _with_prior(self, formula: Expr) -> Iterator[slips.Correction]:
        if self.source is None:
            return
        try:
            prior = self.source.posterior.before_data.distribution_of(self.source.written)
        except ExactBayesError:
            return
        weight = cut_apart(shape_of(prior, self.variables[0]), self.variables)[0]
        yield formula * weight, phrase("the prior was forgotten: that is the likelihood alone")
        yield formula / weight, phrase("the prior was counted twice")

    def _with_jacobian(self, formula: Expr) -> Iterator[slips.Correction]:
        if self.source is None:
            return
        (x,), posterior = self.variables, self.source.posterior
        asked = posterior.observations.network.expanded(self.source.written)
        for name in sorted(free_symbols(asked) & set(map(symbol, posterior.unknowns)), key=str):
            old = None if asked == name else inverse(asked, name, x, self.setting.known)
            if old is not None:
                jacobian = tidy(derivative(old, x))
                yield formula * jacobian, phrase("the Jacobian, |{}|, was forgotten", jacobian)
                yield formula * jacobian**2, phrase("the Jacobian, |{}|, is upside down", jacobian)
