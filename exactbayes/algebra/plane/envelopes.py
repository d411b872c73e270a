"""Whether a sum or an integral over a product of groups' integrals is finite.

Each group's integral is replaced by a formula in the shared unknown that bounds it, to within a
constant factor, from above or from below. What results has a verdict of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.asymptotics import Approach, Undecided, behaviour, integrability, limit
from exactbayes.algebra.blend import Blend, unblended
from exactbayes.algebra.conditions import AtMost, Condition, If
from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.data_rows import distinct_rows
from exactbayes.algebra.elementary import Absolute, Exp, base_and_exponent, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group, GroupIntegral, is_over_plane
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    HALF,
    INFINITY,
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    rational,
    walk,
)
from exactbayes.algebra.plane.maximum import Supremum
from exactbayes.algebra.plane.reading import ROUGH_BITS
from exactbayes.algebra.singularities import critical_parts
from exactbayes.algebra.substitution import rebuilt, substitute
from exactbayes.errors import ModelError

_ANYWHERE = sympy.Rational(731, 1009)
_FINITE = Convergence(True, "falls fast enough, by a bound on each group's integral")
_UNDECIDED = Convergence(None, "holds an integral for each group, and no bound on those settles it")

Bound = Callable[[Group, Assumptions], Expr | None]
Pair = tuple[Expr, Expr]


class _Unbounded(Exception):
    """No bound was found."""


@lru_cache(maxsize=64)
def convergence_over_groups(node: Binder) -> Convergence:
    """Of a sum or an integral that has no free symbols."""
    node = node.with_body(_by_rows(node.body))
    if _is_finite(node, _by_ceiling):
        return _FINITE
    bounds = (_by_ceiling, _by_likelihood)
    if all(any(_is_finite(half, bound) for bound in bounds) for half in _halves(node)):
        return _FINITE
    if any(_converges(total) for total in _with_one_group_kept(node)):
        return _FINITE
    return next(_divergences(node), _UNDECIDED)


def _by_rows(expr: Expr) -> Expr:
    """With each product of groups written out, so that a group that divides it cancels."""
    if not (expr.has(Group) and free_symbols(expr)):
        return expr
    if not (isinstance(expr, ProductOver) and expr.lower.is_Integer and expr.upper.is_Integer):
        return rebuilt(expr, [_by_rows(arg) for arg in expr.args])
    rows = distinct_rows(expr.body, expr.variable, int(expr.lower), int(expr.upper))
    tables = ((zip(rows.symbols, map(rational, row), strict=True), n) for row, n in rows.counted)
    return sympy.Mul(*(substitute(rows.body, dict(table)) ** n for table, n in tables))


def _bounded(expr: Expr, bound: Bound, known: Assumptions) -> Expr:
    """With each group's bound in its place, where the size of the expression rises with each."""
    if not expr.has(Group):
        return expr
    if not free_symbols(expr):
        return _sign(expr)
    if isinstance(expr, Group):
        if (found := bound(expr, known)) is None:
            raise _Unbounded
        return found
    if isinstance(expr, Integral | Summation):
        return expr.with_body(_bounded(expr.body, bound, known.inside(expr)))
    if isinstance(expr, If) and not expr.args[0].has(Group):
        return If(expr.args[0], *(_bounded(arg, bound, known) for arg in expr.args[1:]))
    is_sum = isinstance(expr, Blend) or (expr.is_Add and all(map(known.is_nonnegative, expr.args)))
    base, exponent = base_and_exponent(expr)
    if exponent is not ONE and exponent.is_Rational and exponent > 0:
        return power(_bounded(base, bound, known), exponent)
    if not (expr.is_Mul or is_sum):
        raise _Unbounded
    return rebuilt(expr, [_bounded(arg, bound, known) for arg in expr.args])


def _sign(constant: Expr) -> Expr:
    value = Evaluation(ROUGH_BITS).enclosure(constant)
    if value.overlaps(0) and not value.is_point:
        raise _Unbounded
    return rational(value.is_positive - value.is_negative)


def _is_finite(node: Binder, bound: Bound) -> bool:
    with suppress(_Unbounded, ModelError):
        body = unblended(_bounded(node.body, bound, Assumptions().inside(node)))
        return _converges(node.with_body(body))
    return False


def _converges(total: Expr) -> bool:
    """Of a total that holds no group, and may have folded."""
    if not isinstance(total, Binder) or total.has(Group):
        return total is ZERO
    return bool(total.convergence().is_finite)


def _halves(node: Binder) -> list[Expr]:
    """Cut in the shared unknown, since one bound suits its small values and another its large."""
    body, x, lower, upper = node.args
    if not any(depends(part, x) for part in walk(body) if isinstance(part, Group)):
        inner = [part for part in sympy.Mul.make_args(body) if part.has(Group)]
        if len(inner) == 1 and type(inner[0]) is Integral:
            return [node.with_body(body / inner[0] * half) for half in _halves(inner[0])]
    if isinstance(node, Summation):
        return [node]
    cut = _inside(lower, upper, ONE)
    return [Integral(body, x, lower, cut), Integral(body, x, cut, upper)]


def _with_one_group_kept(node: Binder) -> Iterator[Expr]:
    """As a double integral, with the others at their ceilings. That suits a shared location."""
    factors = (base_and_exponent(factor) for factor in sympy.Mul.make_args(node.body))
    groups = [base for base, count in factors if isinstance(base, GroupIntegral) and count >= 1]
    for group in [] if is_over_plane(node) else dict.fromkeys(groups[:2] + groups[-2:]):
        with suppress(_Unbounded, ModelError):
            rest = _bounded(node.body / group, _by_ceiling, Assumptions().inside(node))
            yield node.with_body(rest * group.total)


def _inside(lower: Expr, upper: Expr, distance: Expr) -> Expr:
    if lower is -INFINITY:
        return distance if upper is INFINITY else upper - distance
    return lower + distance if upper is INFINITY else lower + (upper - lower) * _ANYWHERE


def _by_ceiling(group: Group, known: Assumptions) -> Expr | None:
    """The prior's total is 1, which leaves the greatest value of the likelihood."""
    ceiling = group.ceiling
    if not isinstance(ceiling, Supremum):
        return None if ceiling is INFINITY else ceiling
    if (found := _apart(ceiling.body, ceiling.variable, known.inside(ceiling))) is None:
        return None
    return found[0] if _is_bounded(found[1], ceiling.variable, *_hull(ceiling, known)) else None


def _by_likelihood(group: Group, known: Assumptions) -> Expr | None:
    """Where the likelihood has a finite integral, this leaves the greatest value of the prior."""
    if (found := _apart(group.body, group.variable, known.inside(group))) is not None:
        rest = group.plain(unblended(found[1]), group.variable, *_hull(group, known))
        if _converges(rest):
            return found[0]
    return _by_ceiling(group, known)


def _hull(binder: Binder, known: Assumptions) -> Pair:
    """Numbers on both sides of its range."""
    lower, upper = binder.lower, binder.upper
    if free_symbols(lower):
        lower = ZERO if known.is_nonnegative(lower) else -INFINITY
    return lower, INFINITY if free_symbols(upper) else upper


def _apart(expr: Expr, t: Symbol, known: Assumptions) -> Pair | None:
    """(A, B), where A is free of t, B holds t alone, and |expr| is at most a multiple of |A B|."""
    if not depends(expr, t):
        return expr if free_symbols(expr) else ONE, ONE
    if free_symbols(expr) == {t}:
        return ONE, expr
    base, exponent = base_and_exponent(expr)
    if expr.is_Mul:
        return _joined(sympy.Mul, [_apart(factor, t, known) for factor in expr.args])
    if expr.is_Add or isinstance(expr, Blend | If):
        terms = [term for term in expr.args[isinstance(expr, If) :] if term is not ZERO]
        sizes = partial(_sum_of_sizes, known)
        return _joined(sizes, [_apart(term, t, known) for term in terms])
    if isinstance(expr, Exp) and (terms := sympy.Add.make_args(expr.args[0]))[1:]:
        return _joined(sympy.Mul, [_apart(Exp(term), t, known) for term in terms])
    if exponent.is_Add and known.is_positive(base):
        return _joined(sympy.Mul, [_apart(power(base, k), t, known) for k in exponent.args])
    if isinstance(expr, Condition) or known.holds(AtMost(Absolute(expr), ONE)):
        return ONE, ONE
    if exponent is not ONE and exponent.is_Rational and exponent > 0:
        found = _apart(base, t, known)
        return found and (power(found[0], exponent), power(found[1], exponent))
    if base.is_Add and known.is_nonnegative(-exponent) and not depends(exponent, t):
        fixed = sympy.Add(*(term for term in base.args if not depends(term, t)))
        if known.is_positive(fixed) and known.is_nonnegative(base - fixed):
            return power(fixed, exponent), ONE
    return None


def _sum_of_sizes(known: Assumptions, *terms: Expr) -> Expr:
    return sympy.Add(*(known.refined(Absolute(term)) for term in terms))


def _joined(combine: Callable[..., Expr], pairs: list[Pair | None]) -> Pair | None:
    found = [pair for pair in pairs if pair is not None]
    if len(found) < len(pairs):
        return None
    return combine(*(first for first, _ in found)), combine(*(second for _, second in found))


@lru_cache(maxsize=1024)
def _is_bounded(expr: Expr, t: Symbol, lower: Expr, upper: Expr) -> bool:
    """It has no pole between the ends, and a finite limit at each."""
    known = Assumptions().inside(Integral(t, t, lower, upper))
    critical = (c for part in walk(expr) for c in critical_parts(part) if depends(c, t))
    if not all(map(known.is_positive, critical)):
        return False
    ends = (limit(unblended(expr), end) for end in (Approach(t, lower), Approach(t, upper, -1)))
    return all(end is not None and end not in NOT_FINITE for end in ends)


def _divergences(node: Binder) -> Iterator[Convergence]:
    """From the mass of each group's integrand beside one curve, as the shared unknown nears an end.

    The curve has a generic constant, so its neighbours give the same order; by Jensen's inequality
    the integral across them is at least that large.
    """
    x, inside = node.variable, Assumptions().inside(node)
    sign = ZERO if is_over_plane(node) else inside.direction(node.body)
    ends = [Approach(x, node.upper, -1), Approach(x, node.lower)]
    ends = [end for end in ends if isinstance(node, Integral) or end.point in NOT_FINITE]
    for end in ends if sign else ():
        with suppress(_Unbounded, ModelError):
            least = _bounded(node.body, partial(_from_below, end), inside)
            if (verdict := integrability(unblended(least), end)).is_finite is False:
                reason = f"is no smaller than a function that {verdict.reason}"
                yield Convergence(False, reason, sign * INFINITY)


def _from_below(end: Approach, group: Group, known: Assumptions) -> Expr | None:
    """Beside the curve that gives most."""
    orders: dict[Expr, tuple[int, float]] = {}
    for place, width in _curves(group, known):
        with suppress(Undecided, ModelError):
            mass = unblended(substitute(group.body, {group.variable: place})) * width
            lead = behaviour(mass, end)
            if lead.coefficient is not ZERO:
                size = 0 if lead.exponential else float(Evaluation(ROUGH_BITS).value(lead.power))
                orders[mass] = lead.exponential, size
    return max(orders, key=orders.__getitem__, default=None)


def _curves(group: Group, known: Assumptions) -> Iterator[Pair]:
    """(t, the width of the strip): a power of the shared unknown from an end, or from a centre."""
    t, lower, upper = group.limits
    if isinstance(group, Summation):
        yield from ((lower + k, ONE) for k in range(3))
        return
    if not (lower.is_infinite or upper.is_infinite):
        yield _inside(lower, upper, ONE), upper - lower
        return
    squared = (part.args[0] for part in walk(group.body) if part.is_Pow or type(part) is Absolute)
    lines = (slope_and_offset(base, t) for base in squared if depends(base, t))
    centres = dict.fromkeys([ZERO, *(-line[1] / line[0] for line in lines if line)])
    for spread in (ZERO, ONE, HALF, -ONE):
        width = power(known.refined(Absolute(group.shared)), spread) * _ANYWHERE
        if lower.is_infinite and upper.is_infinite:
            yield from ((centre + side * width, width) for centre in centres for side in (1, -1))
        else:
            yield _inside(lower, upper, width), width
