"""A distribution's formulas, as expressions in and expressions out.

A family overrides the `..._formula` methods for which it has a closed form. The defaults here
derive the rest from the density, once for all of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import count, islice
from typing import Any, ClassVar, Self

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, AtMost, Equal, If, Less
from exactbayes.algebra.elementary import Exp, Floor, Largest, Log
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    HALF,
    INFINITY,
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Symbol,
    free_symbols,
    fresh_symbol,
    symbol,
)
from exactbayes.algebra.root import FirstWhole, Root
from exactbayes.algebra.span import Span
from exactbayes.algebra.special import Log1p
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.errors import LimitError, ModelError
from exactbayes.families.origin import Origin
from exactbayes.families.parameters import Parameter
from exactbayes.values.closed_form import decided_by_gap, with_ones_apart
from exactbayes.values.frozen import Frozen
from exactbayes.values.scope import NO_SCOPE, Scope

_NO_ORIGIN = Origin()
_MOST_EMPTY = 1000
_NEARLY_NOTHING = sympy.Rational(1, 10**6)


class Law(Frozen):
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    """A named family declares them. That alone makes the engine recognise it."""
    reaches_its_ends: ClassVar[bool] = False
    """For a real variable: whether a datum exactly at an end of the support is possible."""

    vanishes_at_its_ends: ClassVar[bool] = False
    """Whether the density tends to 0 at an end where its formula is undefined."""

    args: tuple[Any, ...]
    """The parameters' expressions, in order. A wrapper also holds other distributions here."""
    scope: Scope = NO_SCOPE
    origin: Origin = _NO_ORIGIN

    @classmethod
    def of(cls, *args: Any) -> Self:
        """From the engine's own expressions, unchecked."""
        member = object.__new__(cls)
        member._set(args=args)
        return member

    @classmethod
    @cache
    def general(cls) -> Self:
        """The member whose parameters are symbols that no user can write."""
        return cls.of(*(symbol(f"·{parameter.name}") for parameter in cls.parameters))

    def derived(self, scope: Scope, origin: Origin) -> Self:
        """The same distribution, with the conditions and the story of its derivation."""
        member = self.of(*self.args)
        member._set(scope=scope, origin=origin)
        return member

    # What a family declares.

    def span(self) -> Span:
        raise NotImplementedError

    def density_formula(self, x: Expr) -> Expr:
        """The density or the mass, for x in the support."""
        raise NotImplementedError

    def constraint(self) -> Expr:
        """What the parameters must satisfy together, beyond their own domains."""
        return TRUE

    # What it overrides where it can. In each, x is in the support, and whole for a count.

    def cdf_formula(self, x: Expr) -> Expr:
        span = self.span()
        return self._mass_by_integration(Span(span.lower, x, span.is_discrete))

    def sf_formula(self, x: Expr) -> Expr:
        span = self.span()
        return self._mass_by_integration(
            Span(x + span.is_discrete * ONE, span.upper, span.is_discrete)
        )

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        """Where 0 < below < 1. `above` is 1 - below, passed too so that it keeps its digits."""
        x, span = self.dummy(below), self.span()
        in_lower_tail = decided(AtMost(below, HALF)) is not FALSE
        small, large = (
            (below, self.cdf_formula(x)) if in_lower_tail else (self.sf_formula(x), above)
        )
        guess = self.quantile_guess(below, above)
        search = (x, span.lower, span.upper, *(() if guess is None else (guess,)))
        if span.is_discrete:
            return FirstWhole(AtMost(small, large), *search)
        return Root(large - small, *search)

    def quantile_guess(self, below: Expr, above: Expr) -> Expr | None:
        """Where the search for a quantile starts."""
        return None

    def mean_formula(self) -> Expr:
        return self.moment_formula(1)

    def variance_formula(self) -> Expr:
        return variance_from(self.mean_formula(), self.moment_formula(2))

    def moment_formula(self, order: int) -> Expr:
        """E[x^order], for a whole order from 1."""
        from exactbayes.families.expectation import by_integration

        x = self.dummy()
        return by_integration(self, x**order, x, self.scope.known)

    def mode_formula(self) -> Expr:
        from exactbayes.families.peaks import mode_of

        return mode_of(self)

    def entropy_formula(self) -> Expr:
        x = self.dummy()
        logarithm = with_ones_apart(self.kernel_at(x, self.scope.known).log, Evaluation(64))
        return self.expectation(-logarithm, x, self.scope.known)

    def generating_formula(self, s: Expr) -> Expr | None:
        """E[s^x] for a count, near s = 1, and E[exp(s x)] otherwise, near s = 0.

        From it the engine derives the distribution of a sum. None where it is not elementary.
        """
        return None

    # The rest follows.

    @property
    def is_discrete(self) -> bool:
        return self.span().is_discrete

    def domain(self) -> Expr:
        """The condition that the parameters are valid."""
        pairs = zip(self.parameters, self.args, strict=False)
        return AllOf(*(p.domain.holds_for(value) for p, value in pairs), self.constraint())

    def possible(self, x: Expr) -> Expr:
        """The condition that x can be observed."""
        span = self.span()
        return span.contains(x) if self.reaches_its_ends else span.surely_contains(x)

    def density_at(self, x: Expr) -> Expr:
        """For any x."""
        return branch(self._has_density(x), lambda: self.density_formula(x), lambda: ZERO)

    def _has_density(self, x: Expr) -> Expr:
        if x in NOT_FINITE:
            return FALSE
        return self.possible(x) if self.vanishes_at_its_ends else self.span().contains(x)

    def kernel_at(self, x: Expr, known: Assumptions) -> Kernel:
        """The whole density, constants too, at a value that can be observed."""
        support = Kernel.where(self.possible(x))
        if support.is_zero:
            return support
        known = known.plus(self.domain(), support.condition)
        return support * Kernel.of(self.density_formula(x), known)

    def below(self, x: Expr) -> Expr:
        """P(X <= x), for any x."""
        return self._tail(x, self.cdf_formula, ZERO)

    def above(self, x: Expr) -> Expr:
        """P(X > x), for any x."""
        return self._tail(x, self.sf_formula, ONE)

    def _tail(self, x: Expr, formula: Any, before: Expr) -> Expr:
        span = self.span()
        if x.is_Rational and _is_surely_inside(x, span):
            return formula(self.rounded_down(x))
        is_before = (Less if span.is_discrete else AtMost)(x, span.lower)
        inside = self.rounded_down(x)
        return branch(
            TRUE if x is -INFINITY else is_before,
            lambda: before,
            lambda: branch(AtMost(span.upper, x), lambda: 1 - before, lambda: formula(inside)),
        )

    def rounded_down(self, x: Expr) -> Expr:
        """The point at which the cdf's formula gives cdf(x)."""
        return x if x.is_Integer or not self.is_discrete else self.scope.known.refined(Floor(x))

    def mass_of(self, span: Span, known: Assumptions) -> Expr:
        """The probability of a span that is not empty, from whichever tails are small."""
        before = span.lower - 1 if span.is_discrete else span.lower
        if span.count == 1:
            return known.refined(self.density_at(span.lower))
        left, right = known.refined(self.below(before)), known.refined(self.above(span.upper))
        if right is ZERO:
            is_inside = not span.is_discrete and self._has_formula_at(before)
            return known.refined((self.sf_formula if is_inside else self.above)(before))
        if left is not ZERO and decided(Less(HALF, left)) is TRUE:
            return known.refined(self.above(before)) - right
        return known.refined(self.below(span.upper)) - left

    def _has_formula_at(self, x: Expr) -> bool:
        """Whether x is max(lower end, ...), where the tail's formula holds at that end too."""
        lower = self.span().lower
        if not (self.parameters and isinstance(x, Largest) and lower in x.args):
            return False
        with suppress(ModelError):
            return self.sf_formula(lower) is ONE
        return False

    def quantile_at(self, below: Expr, above: Expr) -> Expr:
        """For any probability, 0 and 1 too."""
        return branch(
            AtMost(below, ZERO),
            lambda: self.first_with_mass(self.span().lower, 1),
            lambda: branch(
                AtMost(above, ZERO),
                self.greatest_value,
                lambda: self.quantile_formula(below, above),
            ),
        )

    def greatest_value(self) -> Expr:
        """The quantile at 1: the support's end, unless a parameter leaves no mass there."""
        return self.first_with_mass(self.span().upper, -1)

    def first_with_mass(self, end: Expr, step: int) -> Expr:
        """A derived span is only known to hold the support."""
        if self.parameters or not (self.is_discrete and self.is_numeric and end.is_Rational):
            return end
        for value in islice(self.values_from(end, step), _MOST_EMPTY):
            if decided(Equal(self.density_at(value), ZERO)) is not TRUE:
                return value
        raise LimitError(f"No mass was found within {_MOST_EMPTY:,} values of the support's end.")

    def values_from(self, end: Expr, step: int) -> Iterator[Expr]:
        """Of a count: those that it may have, inwards from one end."""
        return (end + step * k for k in count())

    def log_density_at(self, x: Expr) -> Expr:
        return branch(
            self._has_density(x), lambda: _log(self.density_formula(x)), lambda: -INFINITY
        )

    def expectation(self, function: Expr, x: Symbol, known: Assumptions) -> Expr:
        """E[function], where x has this distribution. It may be oo, -oo or nan."""
        from exactbayes.families.expectation import expectation

        return expectation(self, function, x, known)

    def _mass_by_integration(self, span: Span) -> Expr:
        x = self.dummy(span.lower, span.upper)
        return span.total(self.density_formula(x), x)

    def formulas(self) -> list[Expr]:
        """Every expression that it is built from."""
        return _flattened(self.args)

    def dummy(self, *others: Expr) -> Symbol:
        """A symbol for its variable that clashes with nothing in it, nor in the others."""
        return fresh_symbol(self.origin.variable.name, *self.formulas(), *others)

    def substituted(self, values: dict[Symbol, Expr]) -> Law:
        return self.of(*_substituted(self.args, values))

    @property
    def is_numeric(self) -> bool:
        return not any(map(free_symbols, self.formulas()))


def _is_surely_inside(x: Expr, span: Span) -> bool:
    """For a rational x: in integers, which is many times quicker than building conditions."""
    lower, upper = span.lower, span.upper
    is_above = lower is -INFINITY or (lower.is_Rational and lower.p * x.q < x.p * lower.q)
    is_below = upper is INFINITY or (upper.is_Rational and x.p * upper.q < upper.p * x.q)
    return bool(is_above and is_below)


def branch(condition: Expr, then: Any, otherwise: Any) -> Expr:
    """If, building only the branches that are needed."""
    condition = decided_by_gap(condition)
    if condition in (TRUE, FALSE):
        return then() if condition is TRUE else otherwise()
    return If(condition, then(), otherwise())


def log_probability(p: Expr, rest: Expr) -> Expr:
    """log p, where rest = 1 - p. Next to 1 it is taken from the rest, which holds the digits."""
    if not free_symbols(rest) and decided(Less(rest, _NEARLY_NOTHING)) is TRUE:
        return Log1p(-rest)
    return by_cases(p, _log)


def _log(product: Expr) -> Expr:
    """Its exponentials are taken out: one may be too small to hold, where its exponent is not."""
    factors = sympy.Mul.make_args(product)
    exponents = [factor.args[0] for factor in factors if isinstance(factor, Exp)]
    return sympy.Add(Log(sympy.Mul(*(f for f in factors if not isinstance(f, Exp)))), *exponents)


def by_cases(expr: Expr, function: Any) -> Expr:
    """function(expr), taken inside any If at the top, whose branches may be infinite."""
    if isinstance(expr, If):
        return If(expr.args[0], *(by_cases(branch, function) for branch in expr.args[1:]))
    return function(expr)


def variance_from(mean: Expr, second_moment: Expr) -> Expr:
    """oo where the second moment is, even if the mean is infinite; nan where the mean is."""

    def variance(first: Expr, second: Expr) -> Expr:
        if first is UNDEFINED:
            return UNDEFINED
        return INFINITY if first in NOT_FINITE or second in NOT_FINITE else second - first**2

    return by_cases(mean, lambda m: by_cases(second_moment, lambda s: variance(m, s)))


def _flattened(args: tuple[Any, ...]) -> list[Expr]:
    found = []
    for arg in args:
        if isinstance(arg, sympy.Basic):
            found.append(arg)
        elif isinstance(arg, Law | tuple):
            found += arg.formulas() if isinstance(arg, Law) else _flattened(arg)
    return found


def _substituted(arg: Any, values: dict[Symbol, Expr]) -> Any:
    if isinstance(arg, tuple):
        return tuple(_substituted(part, values) for part in arg)
    if isinstance(arg, Law):
        return arg.substituted(values)
    return substitute(arg, values) if isinstance(arg, sympy.Basic) else arg
