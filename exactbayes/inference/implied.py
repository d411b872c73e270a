"""A posterior distribution that has no formula of its own: every answer is a posterior mean."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from statistics import NormalDist
from typing import Any

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import TRUE, AllOf, AtMost, Condition, Equal, If, Less, conjuncts
from exactbayes.algebra.elementary import Largest, Log, Smallest, sqrt
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.symmetry import Centre, is_mirrored
from exactbayes.algebra.mass_quantile import quantile_by_masses
from exactbayes.algebra.node import (
    HALF,
    INFINITY,
    NOT_FINITE,
    ONE,
    ZERO,
    Expr,
    Symbol,
    depends,
    free_symbols,
    rational,
    walk,
)
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.algebra.span import Span, projected, stretches
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.display.steps import DensityOf, Phrase, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import UnsupportedError
from exactbayes.families.distribution import Distribution
from exactbayes.families.expectation import may_be_infinite, probability
from exactbayes.families.origin import Origin
from exactbayes.families.support import Support
from exactbayes.inference import narration
from exactbayes.inference.change_of_variable import each_changed
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.factorisation import Factorisation
from exactbayes.inference.grouping import with_parts_named
from exactbayes.inference.joint import Joint
from exactbayes.inference.numeric_core import is_lazy, nested_total
from exactbayes.inference.pieces import pieces_of

_MOST_INNER_SUMS = 100


def _is_long(total: Summation) -> bool:
    width = total.upper - total.lower
    return bool(not width.is_Integer or width > _MOST_INNER_SUMS)


class Implied(Distribution):
    """Of a function of the unknowns, or of one that others could not be integrated away from."""

    @staticmethod
    def of_joint(joint: Joint, question: Expr, new: Symbol) -> Implied:
        found = Factorisation(joint, last=free_symbols(question))
        core = found.core
        steps = [*found.steps]
        if not (core.is_surely_proper and found.propriety.verdict):
            steps.append(narration.propriety(found.propriety.finite_if, found.propriety.reason))
        scope = found.scope if found.propriety.finite_if else core.scope
        origin = Origin(new, DensityOf((new,), joint.data), Steps(steps))
        return Implied.of(found, question, new).derived(scope, origin)

    @property
    def _factorisation(self) -> Factorisation:
        found: Factorisation = self.args[0]
        return found

    @property
    def _joint(self) -> Joint:
        return self._factorisation.joint

    def formulas(self) -> list[Expr]:
        joint = self._joint
        return [*(joint.kernel.symbols | free_symbols(self.args[1])).difference(joint.symbols)]

    def dummy(self, *others: Expr) -> Symbol:
        return super().dummy(*others, *self._joint.symbols)

    @property
    def is_proper(self) -> bool | None:
        return self._factorisation.propriety.verdict and super().is_proper

    def require_proper(self) -> None:
        _ = self._factorisation.scope

    @cached_property
    def _known(self) -> Assumptions:
        return self._joint.inside

    @property
    def is_discrete(self) -> bool:
        joint = self._joint
        used = (u for u in joint.unknowns if u.symbol in free_symbols(self.args[1]))
        return all(u.is_discrete for u in used) or self._known.is_whole(self.args[1])

    def _with_own_variable(self, joint: Joint) -> Iterator[Joint]:
        """The joint with this variable as one of its unknowns, in each way that is possible."""
        _, question, new = self.args
        return iter([joint]) if question.is_Symbol else each_changed(joint, new, question)

    @cached_property
    def _own_joint(self) -> Joint | None:
        return next(self._with_own_variable(self._joint), None)

    @cached_property
    def _exact_span(self) -> Span | None:
        joint, new = self._own_joint, self.args[2]
        if joint is None:
            return None
        others = [(u.symbol, u.is_discrete) for u in reversed(joint.unknowns) if u.symbol != new]
        condition = projected(joint.kernel.conditions, others, joint.known)
        found = (
            []
            if condition is None
            else stretches(conjuncts(condition), new, self.is_discrete, joint.known)
        )
        if not found or any(stretch.unsolved is not TRUE for stretch in found):
            return None
        return found[0].span.hull([stretch.span for stretch in found[1:]], joint.known)

    def span(self) -> Span:
        """It may be wider than the support, where that could not be worked out."""
        sign = self._known.direction(self.args[1])
        loose = Span(
            ZERO if sign > 0 else -INFINITY, ZERO if sign < 0 else INFINITY, self.is_discrete
        )
        return self._exact_span or loose

    @property
    def support(self) -> Support:
        if self._exact_span is None:
            raise UnsupportedError(f"The range of {to_text(self.args[1])} is out of reach.")
        return super().support

    def _chance(self, event: Expr) -> Expr:
        return self._factorisation.expect(event)

    def below(self, x: Expr) -> Expr:
        return self._tail_or_sum(self._chance(AtMost(self.args[1], x)), x, is_upper=False)

    def above(self, x: Expr) -> Expr:
        return self._tail_or_sum(self._chance(Less(x, self.args[1])), x, is_upper=True)

    def _tail_or_sum(self, tail: Expr, x: Expr, is_upper: bool) -> Expr:
        if not self._is_easier_by_masses(tail):
            return tail
        below = self._sum_of_masses(self.span().lower, self.rounded_down(x))
        return 1 - below if is_upper else below

    def _is_easier_by_masses(self, chance: Expr) -> bool:
        """A long sum of inner sums is slow, and has no bound if it is infinite."""
        if not (self.args[1].is_Symbol and self.is_discrete and self.span().lower.is_Integer):
            return False
        return any(
            isinstance(part, Summation) and depends(part, outer.variable)
            for outer in walk(chance)
            if isinstance(outer, Summation) and _is_long(outer)
            for part in walk(outer.body)
        )

    def _sum_of_masses(self, first: Expr, last: Expr) -> Expr:
        k, span = self.dummy(first, last), self.span()
        ends = Largest(first, span.lower), Smallest(last, span.upper)
        return Summation(self.density_formula(k), k, *ends)

    def _inside(self, x: Expr, compare: Any) -> Expr:
        """For an x that is known to be within the support, which lets events be solved."""
        within = self.span().surely_contains(x) if x.is_Symbol else TRUE
        return self._factorisation.assuming(within).expect(compare)

    def cdf_formula(self, x: Expr) -> Expr:
        return self._tail_or_sum(self._inside(x, AtMost(self.args[1], x)), x, is_upper=False)

    def sf_formula(self, x: Expr) -> Expr:
        return self._tail_or_sum(self._inside(x, Less(x, self.args[1])), x, is_upper=True)

    def mass_of(self, span: Span, known: Assumptions) -> Expr:
        chance = self._chance(replace(span, is_discrete=False).contains(self.args[1]))
        if not self._is_easier_by_masses(chance):
            return chance
        if span.upper is INFINITY:
            return self.above(span.lower - 1)
        return self._sum_of_masses(span.lower, span.upper)

    def quantile_at(self, below: Expr, above: Expr) -> Expr:
        if self.is_discrete and not self._known.is_whole(self.args[1]):
            raise UnsupportedError(
                "Quantiles of a fractional function of many counts are out of reach."
            )
        if ZERO in (below, above):
            _ = self.support
        return super().quantile_at(below, above)

    def quantile_guess(self, below: Expr, above: Expr) -> Expr | None:
        """Where the cdf is a sum over counts, a search that overshoots is dear."""
        unknowns = self._factorisation.core.unknowns
        is_over_counts = self.is_numeric and unknowns and all(u.is_discrete for u in unknowns)
        if not (is_over_counts and below.is_Rational and 1e-9 < float(below) < 1 - 1e-9):
            return None
        with suppress(UnsupportedError):
            variance = self.variance_formula()
            if not may_be_infinite(variance) and (self.is_discrete or not variance.has(Integral)):
                z = rational(Fraction(round(100 * NormalDist().inv_cdf(float(below))), 100))
                return self.mean_formula() + z * sqrt(variance) - HALF * int(self.is_discrete)
        return None

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        from exactbayes.algebra.plane.quantiles import with_costly_search

        found = self._by_masses(below) or with_costly_search(super().quantile_formula(below, above))
        found = self._centred(found) if below == HALF else found
        for atom in self._atoms:  # A search would close in on it for ever.
            before, after = (self._chance(c(self.args[1], atom)) for c in (Less, AtMost))
            is_hit = AllOf(Less(before, below), AtMost(below, after))
            found = If(decided(is_hit), atom, found)
        return found

    def _by_masses(self, below: Expr) -> Expr | None:
        if not self._has_cdf_by_masses:
            return None
        x, span = self.dummy(), self.span()
        return quantile_by_masses(self.density_formula(x), x, span.lower, span.upper, below)

    @cached_property
    def _has_cdf_by_masses(self) -> bool:
        x = self.dummy()
        is_count = self.is_discrete and self.is_numeric
        return is_count and self._is_easier_by_masses(self._inside(x, AtMost(self.args[1], x)))

    @cached_property
    def _atoms(self) -> list[Expr]:
        """The numbers at which a continuous function may be flat, as max(x, 0) is at 0."""
        pieces = None if self.is_discrete else pieces_of(self.args[1], self._joint)
        return [piece.formula for piece in pieces or () if not free_symbols(piece.formula)]

    def mode_formula(self) -> Expr:
        from exactbayes.families.hdi_discrete import likeliest_count

        is_count = self.is_numeric and self.is_discrete and self._known.is_whole(self.args[1])
        found = likeliest_count(self) if is_count else None
        return self._centred(super().mode_formula()) if found is None else found

    def _centred(self, place: Expr) -> Expr:
        joint = self._joint
        is_plain = self.is_numeric and not self.is_discrete
        is_centred = is_plain and is_mirrored(joint.kernel, self.args[1], joint.symbols)
        return Centre(place) if is_centred else place

    @cached_property
    @limited_reasoning()
    def _density(self) -> Expr:
        joint, new = self._own_joint, self.args[2]
        if joint is None:
            why = "it could not be solved for any one unknown"
            if self._atoms:
                why = f"it has an atom at {to_text(self._atoms[0])}"
            raise UnsupportedError(
                f"The density of {to_text(self.args[1])} is out of reach, since {why}. "
                "Its cdf, quantiles and moments can still be had."
            )
        rest = eliminate(joint, keep=[new])
        if len(rest.unknowns) > 2:  # Others may have had closed forms before the change.
            reduced = eliminate(self._joint, keep=free_symbols(self.args[1]))
            options = (eliminate(j, keep=[new]) for j in self._with_own_variable(reduced))
            rest = min([rest, *options], key=lambda option: len(option.unknowns))
        others = [x for x in rest.symbols if x != new]
        inside = rest.known.plus(self.span().surely_contains(new))
        return inside.refined(nested_total(rest, ONE, others)) / self._factorisation.total

    def density_formula(self, x: Expr) -> Expr:
        if self.is_discrete and self._own_joint is None:
            return self._chance(Equal(self.args[1], x))
        return substitute(self._density, {self.args[2]: x})

    def density_at(self, x: Expr) -> Expr:
        return self._chance(Equal(self.args[1], x)) if self.is_discrete else super().density_at(x)

    def expectation(self, function: Expr, x: Symbol, known: Assumptions) -> Expr:
        is_about_count = isinstance(function, Condition) and self.args[1] in self._joint.counts
        chance = probability(self, function, x, known) if is_about_count else None
        if chance is not None:
            return chance
        return self._factorisation.expect(substitute(function, {x: self.args[1]}))

    def moment_formula(self, order: int) -> Expr:
        _, question, new = self.args
        if order == 1 and question.is_Add and question.has(Largest, Smallest):
            # As in max(x) - min(x): each term may have a law of its own.
            parts = (with_parts_named(self._joint, term, new) for term in question.args)
            means = [Factorisation(joint, last=[new]).expect(term) for joint, term in parts]
            if not any(map(may_be_infinite, means)):
                return sympy.Add(*means)
        return self._factorisation.expect(self.args[1] ** order)

    def entropy_formula(self) -> Expr:
        """A finite mean of log(1 + x^2) bounds it above."""
        x, span = self.dummy(), self.span()
        density = ZERO if self.is_discrete else unblended(self.density_formula(x))
        if not any(is_lazy(part) and depends(part, x) for part in walk(density)):
            return super().entropy_formula()
        from exactbayes.algebra.plane.profiles import Entropy

        is_bounded = span.lower.is_finite and span.upper.is_finite
        bounds = (self.args[1] ** 2, Log(1 + self.args[1] ** 2))
        if not is_bounded and all(self._factorisation.expect(f) in NOT_FINITE for f in bounds):
            raise UnsupportedError("Whether the entropy is finite could not be decided.")
        return Entropy(density, x, span.lower, span.upper)

    def divergence_reason(self) -> Phrase:
        return phrase(
            "the posterior's tails are too heavy, so the integral that defines it diverges"
        )

    @property
    def params(self) -> dict[str, Any]:
        return {}

    def shown(self) -> object:
        core, question, source = self._factorisation.core, self.args[1], self.origin.source
        name = DensityOf((getattr(source, "written", question),), self.origin.density_name.given)
        is_regrouped = to_text(getattr(source, "asked", question)) != to_text(question)
        how: object = "through its conditional distributions"
        if is_regrouped and depends(question, *core.symbols):  # The user never saw these names.
            how = "by numerical integration"
        elif core.unknowns:
            how = phrase("by numerical integration over {}", core.symbols)
        return phrase("{}, {}{}", name, how, " (improper)" if self.is_proper is False else "")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Implied):
            return False
        ours, theirs = self._joint, other._joint
        return (ours.kernel, self.args[1]) == (theirs.kernel, other.args[1])

    def __hash__(self) -> int:
        return hash("Implied")
