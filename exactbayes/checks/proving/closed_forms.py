"""Integrals, sums and special functions, replaced by closed forms where they have one."""

from __future__ import annotations

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import TRUE, AllOf, AnyOf, AtMost, Equal, If, Less, negation
from exactbayes.algebra.elementary import Exp, Log, base_and_exponent, power
from exactbayes.algebra.gammas import Choose, Factorial
from exactbayes.algebra.indexed import ForAll, OverIndex, ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.kernel import Kernel, without_conditions
from exactbayes.algebra.linear import linear_terms, polynomial, slope_and_offset
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Expr,
    depends,
    free_symbols,
    walk,
)
from exactbayes.algebra.rational import simplified, size
from exactbayes.algebra.solving import isolated
from exactbayes.algebra.span import Span
from exactbayes.algebra.special import IncompleteBeta, LowerGamma, UpperGamma
from exactbayes.algebra.substitution import rebuilt, rewritten, substitute
from exactbayes.algebra.vectors import Element
from exactbayes.checks.proving.terms import E
from exactbayes.checks.setting import vectors_in
from exactbayes.errors import ExactBayesError
from exactbayes.families.catalogue import integrate_by_families
from exactbayes.families.expectation import closed_expectation, may_be_infinite
from exactbayes.families.recognition import distribution_from

_LONGEST_SERIES = 12
_MOST_PARTS = 8
_MOST_WRITTEN_OUT = 600


def closed(expr: Expr, known: Assumptions) -> Expr:
    """An equal expression. A total that may diverge becomes `total if condition else oo`."""
    if not expr.args:
        return expr
    if isinstance(expr, OverIndex) and _is_worth_writing_out(expr):
        return closed(expr.written_out(), known)
    if isinstance(expr, Binder):
        ends = (closed(arg, known) for arg in expr.args[1:])
        expr = rebuilt(expr, [closed(expr.body, known.inside(expr)), *ends])
    elif isinstance(expr, If):
        holds, *branches = expr.args
        cases = zip(branches, (holds, negation(holds)), strict=True)
        branches = [closed(branch, known.plus(case)) for branch, case in cases]
        expr = If(known.refined(closed(holds, known)), *branches)
    else:
        expr = rebuilt(expr, [closed(arg, known) for arg in expr.args])
    if isinstance(expr, Integral | Summation):
        try:
            found = _total(expr, known)
        except ExactBayesError:
            return expr
        return expr if found is None else found
    if isinstance(expr, ProductOver):
        conditions: list[Expr] = []
        body = without_conditions(expr.body, conditions)
        holds = ForAll(AllOf(*conditions), *expr.args[1:])
        return If(closed(holds, known), expr.with_body(body), ZERO)
    if isinstance(expr, ForAll) and known.holds(expr) is None:
        names = sorted(free_symbols(expr.body) - {expr.variable, *vectors_in([expr])}, key=str)
        return isolated(expr, names[0], known) if names else expr
    return _finite_series(expr, known)


def _is_worth_writing_out(loop: OverIndex) -> bool:
    count = loop.upper - loop.lower + 1
    is_innermost = not any(isinstance(part, Binder) for part in walk(loop.body))
    return _is_short(count) and count * size(loop.body) <= _MOST_WRITTEN_OUT and is_innermost


def _total(total: Binder, known: Assumptions) -> Expr | None:
    x = total.variable
    if any(isinstance(part, Element) and depends(part.args[1], x) for part in walk(total.body)):
        return None
    span = Span(total.lower, total.upper, isinstance(total, Summation))
    if depends(span.lower, x) or depends(span.upper, x):
        return None
    known = known.without(x)
    whole = _of_one_term(total.body, x, span, known)
    if whole is None and (scaled := _on_the_unit_interval(total.body, x, span, known)) is not None:
        whole = _of_one_term(scaled, x, Span(ZERO, ONE, False), known)
    terms = linear_terms(total.body, x)
    if whole is not None or not 1 < len(terms) <= _MOST_PARTS:
        return whole
    parts = [_of_one_term(statistic, x, span, known) for statistic in terms]
    if None in parts or any(map(may_be_infinite, parts)):  # Infinities might cancel.
        return None
    return sympy.Add(*(c * part for c, part in zip(terms.values(), parts, strict=True)))


def _on_the_unit_interval(body: Expr, x: Expr, span: Span, known: Assumptions) -> Expr | None:
    """The integrand after a linear change of variable, if the range has symbols in its ends."""
    if span.is_discrete or {span.lower, span.upper} & set(NOT_FINITE):
        return None
    width = span.upper - span.lower
    if not (free_symbols(width) and known.is_positive(width)):
        return None
    moved = substitute(body, {x: span.lower + width * x})
    return width * rewritten(moved, lambda part: simplified(part) if part.is_Add else part)


def _of_one_term(body: Expr, x: Expr, span: Span, known: Assumptions) -> Expr | None:
    coefficients = polynomial(body, x)
    is_finite = not {span.lower, span.upper} & set(NOT_FINITE)
    if is_finite and coefficients is not None and max(coefficients) <= _LONGEST_SERIES:
        return sympy.Add(*(c * _of_power(degree, span) for degree, c in coefficients.items()))
    if span.is_discrete and (geometric := _geometric(body, x, span)) is not None:
        return geometric
    is_stretch = is_finite and not span.is_discrete
    if is_stretch and (elementary := _by_antiderivative(body, x, span, known)) is not None:
        return elementary
    inside = known.plus(span.surely_contains(x))
    factors = sympy.Mul.make_args(body)
    constant = sympy.Mul(*(factor for factor in factors if not depends(factor, x)))
    weights = [f for f in factors if depends(f, x) and inside.is_nonnegative(f)]
    for kept in dict.fromkeys((tuple(weights), tuple(f for f in weights if not polynomial(f, x)))):
        rest = sympy.Mul(*(f for f in factors if depends(f, x) and f not in kept))
        if (total := _weighted(rest, sympy.Mul(*kept), x, span, known)) is not None:
            return constant * total
    return None


def _geometric(body: Expr, k: Expr, span: Span) -> Expr | None:
    """Of a product of constants and their powers, with exponents that are linear in k."""
    ratio = ONE
    for factor in (factor for factor in sympy.Mul.make_args(body) if depends(factor, k)):
        base, exponent = (
            (E, factor.args[0]) if isinstance(factor, Exp) else base_and_exponent(factor)
        )
        line = slope_and_offset(exponent, k)
        if line is None or depends(base, k) or span.lower is -INFINITY:
            return None
        ratio *= power(base, line[0])
    first, count = substitute(body, {k: span.lower}), span.upper - span.lower + 1
    if span.upper is INFINITY:
        converges = AllOf(Less(-ONE, ratio), Less(ratio, ONE))
        return None if ratio is ONE else If(converges, first / (1 - ratio), span.total(body, k))
    if ratio is ONE:
        return first * count
    return first * If(Equal(ratio, ONE), count, (1 - power(ratio, count)) / (1 - ratio))


def _by_antiderivative(body: Expr, x: Expr, span: Span, known: Assumptions) -> Expr | None:
    """Of a multiple of exp(u), or of a power of a positive u, where u is linear in x."""
    moving = sympy.Mul(*(factor for factor in sympy.Mul.make_args(body) if depends(factor, x)))
    u, exponent = (moving.args[0], None) if isinstance(moving, Exp) else base_and_exponent(moving)
    line = slope_and_offset(u, x)
    if line is None or line[0] is ZERO:
        return None
    low, high = (substitute(u, {x: end}) for end in (span.lower, span.upper))
    if exponent is None:
        rise = Exp(high) - Exp(low)
    elif depends(exponent, x) or not (known.is_positive(low) and known.is_positive(high)):
        return None
    elif exponent == -1:
        rise = Log(high) - Log(low)
    else:
        powers = (power(high, exponent + 1) - power(low, exponent + 1)) / (exponent + 1)
        rise = If(known.refined(Equal(exponent, -ONE)), Log(high) - Log(low), powers)
    level = substitute(moving, {x: span.lower}) * (span.upper - span.lower)
    return body / moving * If(known.refined(Equal(line[0], ZERO)), level, rise / line[0])


def _weighted(signed: Expr, weight: Expr, x: Expr, span: Span, known: Assumptions) -> Expr | None:
    """The total of signed * weight, as the weight's mass times a mean."""
    kernel = Kernel.where(span.contains(x)) * Kernel.of(weight, known.plus(span.surely_contains(x)))
    found = integrate_by_families(kernel, x, span.is_discrete, known)
    if not found.is_closed:
        return None
    mass = unblended(found.mass.expr)
    if signed is ONE:
        # A series can converge outside the domain of the family that it resembles.
        beyond = span.total(weight, x) if span.is_discrete else INFINITY
        exists = found.pieces[0].mass.condition if len(found.pieces) == 1 else TRUE
        return If(AnyOf(negation(exists), found.finite_if), mass, beyond)
    if found.finite_if is not TRUE or len(found.pieces) != 1 or not found.pieces[0].member:
        return None
    mean = closed_expectation(distribution_from(found, kernel, known), signed, x, known)
    return None if mean is None else mass * unblended(mean)


def _of_power(degree: int, span: Span) -> Expr:
    """The integral or the sum of x^degree; Bernoulli's polynomials do for sums what powers do."""
    x = sympy.Dummy()
    rising = sympy.bernoulli(degree + 1, x) if span.is_discrete else x ** (degree + 1)
    ends = span.upper + span.is_discrete * ONE, span.lower
    high, low = (substitute(rising, {x: end}) for end in ends)
    return (high - low) / (degree + 1)


def _finite_series(tail: Expr, known: Assumptions) -> Expr:
    """The incomplete gamma and beta functions are elementary at a whole parameter."""
    if isinstance(tail, LowerGamma | UpperGamma):
        a, x = tail.args
        if _is_short(a) and known.is_nonnegative(x):
            above = Exp(-x) * sympy.Add(*(power(x, k) / Factorial(k) for k in range(a)))
            return above if isinstance(tail, UpperGamma) else 1 - above
    if isinstance(tail, IncompleteBeta):
        a, b, x, y = tail.args
        if known.holds(AllOf(AtMost(ZERO, x), AtMost(ZERO, y))):
            if _is_short(b) and known.is_positive(a):
                terms = (Choose(a + k - 1, k) * power(y, k) for k in range(b))
                return power(x, a) * sympy.Add(*terms)
            if _is_short(a) and known.is_positive(b):
                return 1 - _finite_series(tail.complement(), known)
    return tail


def _is_short(count: Expr) -> bool:
    return bool(count.is_Integer and 1 <= count <= _LONGEST_SERIES)
