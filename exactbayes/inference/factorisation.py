"""A joint density as a chain of conditional distributions, and a core that is left to numerics."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, Condition, If
from exactbayes.algebra.convergence import Converges
from exactbayes.algebra.elementary import Absolute, Largest, sqrt
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Node,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    walk,
)
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import Step, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, UnsupportedError
from exactbayes.families.density import Density, Propriety
from exactbayes.families.distribution import Distribution
from exactbayes.families.expectation import (
    finite_branch,
    is_bounded,
    may_be_infinite,
    or_its_limit,
    scaled,
    weighted_sum,
)
from exactbayes.families.law import by_cases
from exactbayes.families.origin import Origin
from exactbayes.families.recognition import distribution_from
from exactbayes.inference.elimination import children_first, eliminate, listed_terms, obstacles
from exactbayes.inference.finiteness import proper_but_for_ties
from exactbayes.inference.joint import Elimination, Joint
from exactbayes.inference.narration import left_to_numerics
from exactbayes.inference.numeric_core import MOST_COMBINATIONS, count_of, is_lazy, nested_total
from exactbayes.inference.unknown import Unknown
from exactbayes.values.scope import Scope
from exactbayes.values.value import Value


class Factorisation:
    """Of a joint. Those in `keep` stay in the core; those in `last` are eliminated last."""

    def __init__(
        self,
        joint: Joint,
        keep: Collection[Symbol] = (),
        last: Collection[Symbol] = (),
        core: Joint | None = None,
    ) -> None:
        """`core` is given where the others have been eliminated already."""
        self.joint, self.keep, self.last = replace(joint, eliminated=()), frozenset(keep), last
        self.core = core or eliminate(self.joint, keep, last)
        self._wider: dict[Symbol, Factorisation] = {}

    @property
    def steps(self) -> tuple[Step, ...]:
        core = self.core
        return (*core.steps, left_to_numerics(core)) if core.unknowns else core.steps

    @cached_property
    def _parts(self) -> list[Joint]:
        """The core's independent groups of unknowns."""
        parts: list[Joint] = []
        for x in self.core.symbols:
            if not any(x in part.symbols for part in parts):
                parts.append(self.core.linked_to([x]).without_constant())
        return parts

    @cached_property
    def total(self) -> Expr:
        """The whole mass, where that is finite."""
        constant = self.core.kernel.split(*self.core.symbols)[1]
        return sympy.Mul(
            unblended(constant.formula), *(nested_total(part, ONE) for part in self._parts)
        )

    @cached_property
    def propriety(self) -> Propriety:
        core = self.core
        if core.improper_because:
            return Propriety(FALSE, core.improper_because)
        if not core.is_surely_proper:
            return self._propriety_by_asymptotics()
        return proper_but_for_ties(core, self._propriety_by_asymptotics)

    def _propriety_by_asymptotics(self) -> Propriety:
        core = self.core
        conditions, reason = [], phrase("each integral is finite")
        for part in self._parts:
            for total in sympy.Add.make_args(nested_total(part, ONE)):
                for node in (factor for factor in sympy.Mul.make_args(total) if is_lazy(factor)):
                    verdict = node.convergence()
                    reason = phrase("{} {}", part.name, verdict.reason)
                    if verdict.is_finite is False:
                        return Propriety(FALSE, reason)
                    if verdict.is_finite is None and not free_symbols(node):
                        return Propriety(None, reason)
                    if verdict.is_finite is None:
                        conditions.append(
                            Converges(node) if verdict.condition is None else verdict.condition
                        )
        return Propriety(core.known.refined(AllOf(*conditions)), reason)

    @cached_property
    def scope(self) -> Scope:
        """Raises unless the total is finite, or may be."""
        finite_if, reason = self.propriety.finite_if, to_text(self.propriety.reason)
        if finite_if is FALSE:
            raise ImproperError(f"The posterior is improper: {reason}.")
        if finite_if is None:
            raise UnsupportedError(
                f"Whether the posterior is proper is undecided: {reason}. "
                "Proper priors would settle it."
            )
        return self.core.scope.requiring(finite_if, ImproperError, phrase("A proper posterior"))

    @limited_reasoning()
    def expect(self, function: Expr) -> Expr:
        """The mean of a function of the unknowns. It may be oo, -oo or nan."""
        mean = self._for(function)._mean(function)
        known = self.joint.inside
        is_safe = (
            not self.core.eliminated or known.direction(function) or is_bounded(function, known)
        )
        if is_safe or len(self.joint.unknowns) == 1 or mean is UNDEFINED:
            return mean
        # Taking conditional means first is sound only if the mean of the absolute value is finite.
        if not may_be_infinite(mean):
            if not may_be_infinite(self._mean(function**2)):
                return mean
            root = self._mean(function**2, finish=sqrt)
            if not may_be_infinite(root):
                return mean
            if free_symbols(root):
                return by_cases(root, lambda size: UNDEFINED if size in NOT_FINITE else mean)
            if self._mean(Absolute(function)) not in NOT_FINITE:
                return mean
        return self._by_parts(function, mean)

    def _by_parts(self, function: Expr, mean: Expr) -> Expr:
        """Of a function of either sign whose mean may not be finite. `mean` is the iterated one."""
        if function.is_Add:
            means = [self.expect(term) for term in function.args]
            infinite = [each for each in means if may_be_infinite(each)]
            if len(infinite) <= 1 or set(infinite) in ({INFINITY}, {-INFINITY}):
                return weighted_sum([(ONE, each) for each in means], self.joint.known)
        above, below = (self._mean(Largest(side * function, ZERO)) for side in (1, -1))

        def difference(up: Expr, down: Expr) -> Expr:
            is_finite = up not in NOT_FINITE and down not in NOT_FINITE
            if is_finite:
                return up - down if finite_branch(mean) in NOT_FINITE else finite_branch(mean)
            return (up if up in NOT_FINITE else ZERO) - (down if down in NOT_FINITE else ZERO)

        return by_cases(above, lambda up: by_cases(below, lambda down: difference(up, down)))

    def _for(self, function: Expr) -> Factorisation:
        """Several counts inside one function are quicker to loop over than to take in turn."""
        in_nodes = free_symbols_of(part for part in walk(function) if isinstance(part, Node))
        inside = (unknown for unknown in self.joint.unknowns if unknown.symbol in in_nodes)
        counts = {u.symbol: n for u in inside if (n := count_of(u, self.joint)) is not None}
        if len(counts) < 3 or (len(counts) == 3 and math.prod(counts.values()) > MOST_COMBINATIONS):
            return self
        return Factorisation(self.joint, self.keep.union(counts), self.last)

    def _mean(self, function: Expr, finish: object = None) -> Expr:
        """`finish` is applied after the first conditional mean that changes the function."""
        pushed, gone, is_finite = function, set(), is_bounded(function, self.joint.inside)
        for found in self.core.eliminated:
            x = found.unknown.symbol
            gone.add(x)
            if depends(pushed, x):
                try:
                    mean = self._conditional_mean(found, pushed)
                except UnsupportedError:  # Only here is it known that the function is bounded.
                    if not is_finite:
                        raise
                    return self._keeping(x)._mean(function, finish)
                mean = finite_branch(mean) if is_finite else mean
                if obstacles(mean, self.joint, gone) - obstacles(pushed, self.joint, gone):
                    return self._keeping(x)._mean(function, finish)
                pushed = mean if may_be_infinite(mean) else tidy(mean)
                if callable(finish):
                    pushed, finish = by_cases(pushed, finish), None
        return self._over_core(pushed, function)

    def _is_dominated(self, function: Expr) -> bool:
        """Whether its mean is finite because it is so under the prior, in closed form."""
        prior = self.joint.majorant
        if not (prior and free_symbols(function) <= set(prior.symbols)):
            return False
        found = Factorisation(prior)
        try:
            return not found.core.unknowns and not may_be_infinite(found.expect(function**2))
        except UnsupportedError:
            return False

    def assuming(self, condition: Expr) -> Factorisation:
        """The same, for functions that hold a new symbol of which something is known."""
        joint, core = (replace(j, implied=(*j.implied, condition)) for j in (self.joint, self.core))
        return Factorisation(joint, self.keep, self.last, core)

    def _keeping(self, x: Symbol) -> Factorisation:
        """For when a conditional mean over x has no closed form: x, or less, goes to numerics."""
        if x not in self._wider:
            wider = Factorisation(self.joint, self.keep | {x}, self.last)
            other = children_first(self.joint, self.keep, self.last)
            is_new = other is not None and set(other.symbols) != set(self.core.symbols)
            if other and is_new and len(other.unknowns) < len(wider.core.unknowns):
                wider = Factorisation(self.joint, other.symbols, self.last, other)
            self._wider[x] = wider
        return self._wider[x]

    def _conditional_mean(self, found: Elimination, function: Expr) -> Expr:
        x = found.unknown.symbol
        known = self.core.known.plus(found.kernel.split(x)[1].condition)
        terms = found.terms
        if found.integration and _compares(function, x, set(self.joint.symbols) - {x}):
            # A count's cdf at another unknown is a staircase; its few steps are easier one by one.
            terms = listed_terms(replace(self.core, kernel=found.kernel), found.unknown) or ()
        if terms or found.integration is None:
            total = sympy.Add(*(weight for _, weight in terms))
            cases = ((w, substitute(function, {x: value})) for value, w in terms)
            return scaled(
                weighted_sum([(unblended(w), f) for w, f in cases], known), 1 / unblended(total)
            )
        known = known.plus(found.integration.mass.condition, found.integration.finite_if)
        law = distribution_from(found.integration, found.kernel, known)
        return known.refined(_assuming(law, x, known).expectation(function, x, known))

    def _over_core(self, function: Expr, asked: Expr | None = None) -> Expr:
        """`asked` is what the function is a conditional mean of."""
        involved = free_symbols(function) & set(self.core.symbols)
        if not involved:
            return function
        part = self.core.linked_to(involved).without_constant()
        known = part.inside
        function = known.refined(function)
        if may_be_infinite(function):
            return self._partly_infinite(function)
        total = nested_total(part, function)
        asked = function if asked is None else asked
        if not (is_bounded(asked, self.joint.inside) or is_bounded(function, known)):
            sign = known.direction(function)
            terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(total))
            try:
                total = weighted_sum([(c, or_its_limit(term, sign)) for c, term in terms], known)
            except UnsupportedError:  # Its own form leaves convergence undecided.
                if not self._is_dominated(asked):
                    raise
        return scaled(total, 1 / nested_total(part, ONE))

    def _partly_infinite(self, function: Expr) -> Expr:
        if function in NOT_FINITE:
            return function
        holds, then, otherwise = function.args
        if not depends(holds, *self.core.symbols):
            return If(holds, self._over_core(then), self._over_core(otherwise))
        if may_be_infinite(then) or otherwise not in NOT_FINITE:
            raise UnsupportedError("Whether this mean is finite could not be decided.")
        chance = self._over_core(1 - holds)
        if self.core.known.is_positive(chance) or (
            not free_symbols(chance) and _is_positive(chance)
        ):
            return otherwise
        raise UnsupportedError("Whether this mean is finite could not be decided.")


def _compares(function: Expr, x: Symbol, others: set[Symbol]) -> bool:
    conditions = (part for part in walk(function) if isinstance(part, Condition))
    return any(depends(condition, x) and depends(condition, *others) for condition in conditions)


def _is_positive(number: Expr) -> bool:
    return Value.of(number) > 0


def _assuming(law: Distribution, x: Symbol, known: Assumptions) -> Distribution:
    """A conditional distribution, which takes what is known of the other unknowns for granted."""
    law = law.derived(Scope.assuming(known), Origin(x))
    return law.with_propriety(Propriety(TRUE, phrase(""))) if isinstance(law, Density) else law


def mass_of_kernel(
    kernel: Kernel, unknowns: tuple[Unknown, ...], known: Assumptions
) -> tuple[Kernel, Expr]:
    """A kernel's total over some unknowns, and the condition that it is finite."""
    given = Scope.assuming(known)
    try:
        found = Factorisation(Joint(kernel, unknowns, given))
        scope = found.scope
    except ImproperError:
        return Kernel(), FALSE
    needed = AllOf(*(r.condition for r in scope.beyond(given)))
    return Kernel.of(found.total, known.plus(needed)), needed
