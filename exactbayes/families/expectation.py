"""The mean of a function of one variable: in closed form if it can be, else left to numerics."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AllOf,
    AtMost,
    Condition,
    If,
    Less,
    conjuncts,
    negation,
)
from exactbayes.algebra.convergence import Converges, DivergesTo
from exactbayes.algebra.elementary import Log
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.kernel import Kernel, without_conditions
from exactbayes.algebra.linear import Terms, as_polynomial, linear_terms
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Symbol,
    depends,
    derivative,
    free_symbols,
    fresh_symbol,
    unprimed,
)
from exactbayes.algebra.span import projected, stretches
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import Phrase, phrase
from exactbayes.errors import ExactBayesError, ModelError, UnsupportedError
from exactbayes.families.catalogue import integrate_by_families
from exactbayes.families.law import by_cases
from exactbayes.integration.collection import log_of
from exactbayes.integration.routine import Route
from exactbayes.values.conversion import to_scalar

if TYPE_CHECKING:
    from exactbayes.families.law import Law


def expectation(law: Law, function: Expr, x: Symbol, known: Assumptions) -> Expr:
    closed = closed_expectation(law, function, x, known)
    return numeric_expectation(law, function, x, known) if closed is None else closed


def by_integration(law: Law, function: Expr, x: Symbol, known: Assumptions) -> Expr:
    """As `expectation`, but without the family's own moments, which may be asking."""
    closed = _by_kernel(law, function, x, known)
    return numeric_expectation(law, function, x, known) if closed is None else closed


def closed_expectation(law: Law, function: Expr, x: Symbol, known: Assumptions) -> Expr | None:
    """None where the mean would be a new sum or integral."""
    known = known.without(x).plus(law.domain())
    inside = known.plus(law.span().surely_contains(x))
    function = inside.refined(function)
    if not depends(function, x):
        return function
    if isinstance(function, Condition):
        return probability(law, function, x, known)
    if isinstance(function, If) and set(function.args[1:]) & set(NOT_FINITE):
        return _partly_infinite(law, function, x, known)
    if isinstance(function, If) and not depends(function.args[0], x):
        holds, *branches = function.args
        cases = zip((holds, negation(holds)), branches, strict=True)
        means = [closed_expectation(law, branch, x, known.plus(case)) for case, branch in cases]
        return None if None in means else If(holds, *means)
    terms = _terms(function, x, inside)
    coefficients = as_polynomial(terms, x)
    if coefficients is not None:
        return _of_polynomial(law, coefficients, known)
    whole = _by_kernel(law, function, x, known)
    if whole is not None:
        return whole
    if list(terms) == [function] and not isinstance(function, Log):
        return _of_tail(law, function, x, known)
    means = [_of_statistic(law, statistic, x, known) for statistic in terms]
    if None in means or sum(map(may_be_infinite, means)) > 1:  # Infinities might cancel.
        return None
    return weighted_sum(list(zip(terms.values(), means, strict=True)), known)


def _terms(function: Expr, x: Symbol, known: Assumptions) -> Terms:
    def open_up(part: Expr) -> Terms | None:
        if isinstance(part, If) and not may_be_infinite(part):
            holds, then, otherwise = part.args
            return linear_terms(holds * then + negation(holds) * otherwise, x)
        if isinstance(part, Log):
            return linear_terms(log_of(Kernel.of(part.args[0], known)), x)
        return None

    return linear_terms(function, x, open_up)


def may_be_infinite(mean: Expr) -> bool:
    return any(map(may_be_infinite, mean.args[1:])) if isinstance(mean, If) else mean in NOT_FINITE


def weighted_sum(pairs: list[tuple[Expr, Expr]], known: Assumptions) -> Expr:
    """The sum of weight * mean, with the cases in which a mean is infinite kept at the top."""
    for position, (weight, mean) in enumerate(pairs):
        if isinstance(mean, If) and may_be_infinite(mean):
            holds, *branches = mean.args
            cases = zip((holds, negation(holds)), branches, strict=True)
            before, after = pairs[:position], pairs[position + 1 :]
            sums = (
                weighted_sum(
                    [(w, known.plus(c).refined(m)) for w, m in (*before, (weight, b), *after)],
                    known.plus(c),
                )
                for c, b in cases
            )
            return If(holds, *sums)
    for position, (weight, mean) in enumerate(pairs):
        if mean in NOT_FINITE and _may_vanish(weight, known):
            there = known.nonzero(weight)
            without = weighted_sum(pairs[:position] + pairs[position + 1 :], known)
            return If(there, _sum_of(pairs, known.plus(there)), without)
    return _sum_of(pairs, known)


def _may_vanish(weight: Expr, known: Assumptions) -> bool:
    return bool(free_symbols(weight)) and 0 in known.signs(weight)


def _sum_of(pairs: list[tuple[Expr, Expr]], known: Assumptions) -> Expr:
    infinite = [_times(weight, mean, known) for weight, mean in pairs if mean in NOT_FINITE]
    if len(infinite) == 1:
        return infinite[0]
    if infinite and not all(part in NOT_FINITE for part in infinite):
        raise UnsupportedError("The mean is a sum of infinite terms whose signs depend on symbols.")
    return sympy.Add(*infinite) if infinite else sympy.Add(*(w * mean for w, mean in pairs))


def _times(weight: Expr, infinite: Expr, known: Assumptions) -> Expr:
    direction = known.direction(weight)
    return direction * infinite if direction else If(Less(weight, ZERO), -infinite, infinite)


def _of_polynomial(law: Law, coefficients: dict[int, Expr], known: Assumptions) -> Expr:
    """The highest power decides whether it is finite."""

    def moment(degree: int) -> Expr:
        found = (
            ONE if not degree else law.mean_formula() if degree == 1 else law.moment_formula(degree)
        )
        return known.refined(found)

    degree = max(coefficients)

    def total(top: Expr) -> Expr:
        if top in NOT_FINITE:
            infinite = _times(coefficients[degree], top, known)
            if not _may_vanish(coefficients[degree], known):
                return infinite
            rest = {0: ZERO} | {d: c for d, c in coefficients.items() if d != degree}
            there = known.nonzero(coefficients[degree])
            return If(there, infinite, _of_polynomial(law, rest, known))
        lower = (c * finite_branch(moment(d)) for d, c in coefficients.items() if d != degree)
        return sympy.Add(coefficients[degree] * top, *lower)

    return by_cases(moment(degree), total)


def finite_branch(mean: Expr) -> Expr:
    if not (isinstance(mean, If) and may_be_infinite(mean)):
        return mean
    then, otherwise = map(finite_branch, mean.args[1:])
    finite = [branch for branch in (then, otherwise) if branch not in NOT_FINITE]
    return If(mean.args[0], *finite) if len(finite) == 2 else (finite or [otherwise])[0]


def _partly_infinite(law: Law, function: If, x: Symbol, known: Assumptions) -> Expr | None:
    """A function that is infinite on an event has a finite mean only if that never happens."""
    holds, then, otherwise = function.args
    if then in NOT_FINITE:
        holds, then, otherwise = negation(holds), otherwise, then
    if depends(holds, x):
        never = _never(law, negation(holds), x, known)
        if never is None:
            return None
        holds = known.refined(never)
    rest = otherwise if holds is FALSE else closed_expectation(law, then, x, known.plus(holds))
    return None if rest is None else If(holds, rest, otherwise)


def _never(law: Law, event: Expr, x: Symbol, known: Assumptions) -> Expr | None:
    """The condition that the event has probability zero."""
    if law.parameters and not law.is_discrete:  # A family's density is positive on its range.
        possible = projected((*conjuncts(law.span().contains(x)), event), [(x, False)], known)
        return None if possible is None else negation(possible)
    chance = probability(law, event, x, known)
    return None if chance is None else AtMost(chance, ZERO)


def _of_statistic(law: Law, statistic: Expr, x: Symbol, known: Assumptions) -> Expr | None:
    if not isinstance(statistic, Log):
        return closed_expectation(law, statistic, x, known)
    # E[log u] is the slope of E[u^s] at s = 0, where that is finite on both sides of 0.
    s = fresh_symbol("s", statistic, x, *law.formulas())
    kernel = law.kernel_at(x, known) * Kernel(((statistic.args[0], s),))
    found = integrate_by_families(kernel, x, law.is_discrete, known, law)
    if len(found.pieces) != 1 or found.pieces[0].member is None or found.route > Route.CHANGED:
        return None
    if not known.holds(substitute(found.finite_if, {s: ZERO})):
        return None
    return tidy(substitute(derivative(found.mass.log, s), {s: ZERO}))


def _of_tail(law: Law, function: Expr, x: Symbol, known: Assumptions) -> Expr | None:
    """A tail that is a finite series, as a Beta's or a Gamma's of whole shape is: term by term."""
    if not hasattr(function, "as_series"):
        return None
    k = fresh_symbol("k", function, x, *law.formulas())
    options = [(tail.as_series(k), tail != function) for tail in (function, function.complement())]
    finite = [
        pair for pair in options if isinstance(pair[0], Summation) and pair[0].upper.is_Integer
    ]
    if not finite:
        return None
    series, is_complement = min(finite, key=lambda pair: pair[0].upper)
    each = _by_kernel(law, series.body, x, known.inside(series))
    if each is None or may_be_infinite(each):
        return None
    return 1 - series.with_body(each) if is_complement else series.with_body(each)


def probability(law: Law, event: Expr, x: Symbol, known: Assumptions) -> Expr | None:
    """From the cdf, if the event can be solved for x."""
    span = law.span()
    found = stretches(Kernel.where(span.contains(x), event).conditions, x, span.is_discrete, known)
    if any(stretch.unsolved is not TRUE for stretch in found):
        return None
    return sympy.Add(*(If(s.guard, law.mass_of(s.span, known.plus(s.guard)), ZERO) for s in found))


def _by_kernel(law: Law, function: Expr, x: Symbol, known: Assumptions) -> Expr | None:
    """A function of one sign joins the kernel, which may then be recognised again."""
    known = known.plus(law.domain())
    inside = known.plus(law.span().surely_contains(x))
    sign = inside.direction(function)
    if not sign:
        return None
    kernel = law.kernel_at(x, known) * Kernel.of(sign * function, inside)
    if law.is_discrete:  # The first term must not be zero, for the ratio to the next.
        lower = law.span().lower
        while lower.is_Integer and lower < law.span().lower + 8 and _vanishes(function, x, lower):
            lower += 1
        kernel *= Kernel.where(AtMost(lower, x))
    found = integrate_by_families(kernel, x, law.is_discrete, known, law)
    if not found.is_closed:
        return None
    if found.finite_if is FALSE:
        return sign * INFINITY
    return If(found.finite_if, sign * tidy(unblended(found.mass.expr)), sign * INFINITY)


def _vanishes(function: Expr, x: Symbol, at: Expr) -> bool:
    try:
        return substitute(function, {x: at}) is ZERO
    except ModelError:
        return False


def is_bounded(function: Expr, known: Assumptions) -> bool:
    """Whether it is shown to lie between two numbers."""
    if isinstance(function, Condition) or not free_symbols(function):
        return function not in NOT_FINITE
    if function.is_Symbol and None not in known.constant_ends(function):
        return True
    is_product = function.is_Mul or (function.is_Pow and function.exp > 0)
    parts = function.args[1:] if isinstance(function, If) else function.args
    if (is_product or function.is_Add or isinstance(function, If)) and all(
        is_bounded(part, known) for part in parts
    ):
        return True
    return bool(known.holds(AllOf(AtMost(-ONE, function), AtMost(function, ONE))))


def numeric_expectation(law: Law, function: Expr, x: Symbol, known: Assumptions) -> Expr:
    span = law.span()
    inside = known.without(x).plus(law.domain(), span.surely_contains(x))
    moving, fixed = law.kernel_at(x, known).split(x)
    # Conditions in the function narrow the range, rather than make the integrand jump.
    events: list[Expr] = []
    function = without_conditions(inside.refined(function), events)
    parts = []
    for stretch in stretches((*moving.conditions, *events), x, span.is_discrete, known.without(x)):
        body = If(stretch.unsolved, unblended(moving.formula) * function, ZERO)
        total = stretch.span.total(body, x)
        if not is_bounded(function, inside):
            total = or_its_limit(total, inside.direction(function))
        parts.append((ONE, If(stretch.guard, total, ZERO)))
    return scaled(weighted_sum(parts, known), unblended(fixed.formula))


def scaled(mean: Expr, factor: Expr) -> Expr:
    """mean * factor, for a factor that is positive."""
    if not may_be_infinite(mean):
        return mean * factor
    return by_cases(mean, lambda branch: branch if branch in NOT_FINITE else branch * factor)


def or_its_limit(total: Expr, sign: int) -> Expr:
    """A sum or an integral where it converges; elsewhere oo, -oo or nan."""
    if not hasattr(total, "convergence"):
        return total
    verdict = total.convergence()
    if verdict.is_finite is not None:
        return total if verdict.is_finite else verdict.limit
    finite_if = Converges(total) if verdict.condition is None else verdict.condition
    either = If(DivergesTo(total, 1), INFINITY, If(DivergesTo(total, -1), -INFINITY, UNDEFINED))
    return If(finite_if, total, sign * INFINITY if sign else either)


def tail_reason(law: Law) -> Phrase:
    """Why a mean is not finite: how the density falls, if that is slowly."""
    kind = "sum" if law.is_discrete else "integral"
    try:
        x = law.dummy()
        body = law.kernel_at(x, law.scope.known).split(x)[0].formula
        span = law.span()
        is_two_tailed = span.lower is -INFINITY and span.upper is INFINITY
        tails = (replace(span, upper=ZERO), replace(span, lower=ZERO)) if is_two_tailed else (span,)
        totals = (tail.total(unblended(body), x) for tail in tails)
        verdicts = {total.convergence() for total in totals if hasattr(total, "convergence")}
    except ExactBayesError:
        verdicts = set()
    reasons = {
        verdict.reason for verdict in verdicts if verdict.is_finite and "^" in verdict.reason
    }
    if len(reasons) == 1 and all(verdict.is_finite for verdict in verdicts):
        return phrase("{} {}, so the {} diverges", law.origin.density_name, *reasons, kind)
    return phrase("the {} that defines it diverges", kind)


def function_and_variable(law: Law, function: object) -> tuple[Expr, Symbol]:
    """The function is of the distribution's own variable, or else of its only new name."""
    if callable(function) and not isinstance(function, sympy.Basic):
        raise ModelError('expect needs the function as text, such as "x^2", or in SymPy.')
    formula, own = to_scalar(function, "The function"), law.origin.variable
    new = free_symbols(formula).difference(*map(free_symbols, law.formulas()))
    if own in new:
        return formula, own
    asked = law.origin.source.asked if law.origin.source else own
    # In the law of x + y, x is not the variable. Nor is the old y that of a new one.
    is_a_part = not asked.is_Symbol and depends(asked, *new)
    is_old = not new and unprimed(own) != own and depends(formula, unprimed(own))
    if len(new) > 1 or is_a_part or is_old:
        raise ModelError(f"Write the function in terms of {own.name}, which is the variable here.")
    return formula, next(iter(new)) if new else law.dummy(formula)
