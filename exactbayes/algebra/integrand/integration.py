"""The value of an integral in one variable: proved where it can be, and otherwise estimated."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import sympy

from exactbayes.algebra.asymptotics import Approach, integrability
from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.elementary import power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.integrand import integrator
from exactbayes.algebra.integrand.limits import (
    bindings,
    constant_and_rest,
    places,
    require_values,
)
from exactbayes.algebra.integrand.lowest_terms import in_lowest_terms
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.segments import Segment, segments
from exactbayes.algebra.integrand.slow_ends import with_slow_ends_stretched
from exactbayes.algebra.integrand.symmetry import is_odd
from exactbayes.algebra.integrand.terms import reading
from exactbayes.algebra.integrand.verdicts import end_verdicts, unbounded_near
from exactbayes.algebra.linear import polynomial
from exactbayes.algebra.node import (
    NOT_FINITE,
    ZERO,
    Binder,
    Compiled,
    Expr,
    Symbol,
    depends,
    free_symbols,
    symbol,
)
from exactbayes.algebra.plane.integration import compile_line
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import ImproperError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.quadrature.adaptive import Integrator, OpenEnd, Unbounded
from exactbayes.numerics.quadrature.pieces import Place, divide, heaviest

_LEAST_PARAMETER_BITS = 32
_ROUGH_BITS = 8


def compile_integral(
    node: Binder, evaluation: Evaluation, variables: tuple[Symbol, ...], cuts: Sequence[Exact] = ()
) -> Compiled:
    """The `cuts` are where pieces are likely to end."""
    if not evaluation.prec and (primitive := _of_polynomial(*node.args)) is not None:
        return evaluation.function(primitive, variables)
    constant, general, x = prepared(node)
    front = evaluation.function(constant, variables)
    estimated = compile_line(node, evaluation, variables)
    parameters = free_symbols(general) - {x}
    fixed_ends = tuple(end for end in (node.lower, node.upper) if not depends(end, *variables))

    def integral(point: tuple[Real, ...]) -> Real:
        prec = evaluation.require_enclosures()
        require_values(node, evaluation, variables)
        given = dict(zip(variables, point, strict=True))
        inexact = [v for name in parameters if isinstance(v := given[name], Enclosure)]
        if any(not v.is_point and v.accuracy() < _LEAST_PARAMETER_BITS for v in inexact):
            return Enclosure.between(None, None, prec)
        values = bindings(variables, point)
        body = substitute(general, {name: values[name] for name in parameters})
        lower, upper = (substitute(end, values) for end in (node.lower, node.upper))
        factor = front(point)
        if factor == 0 or lower == upper:
            return 0
        value = _value(body, x, lower, upper, fixed_ends, cuts, evaluation)
        value = Enclosure.of(estimated(point), prec) if value is None else value * factor
        return 0 if value.overlaps(0) and is_odd(body, x, lower, upper) else value

    return integral


def prepared(node: Binder) -> tuple[Expr, Expr, Symbol]:
    """(constant, body, variable). A cdf over t' shares the pieces of its normaliser over t."""
    constant, body = constant_and_rest(in_lowest_terms(*node.args), node.variable)
    plain = symbol(node.variable.name.rstrip("'"))
    if body.has(plain):
        return constant, body, node.variable
    return constant, substitute(body, {node.variable: plain}), plain


def plain_integrator(
    body: Expr, x: Symbol, lower: Expr, upper: Expr
) -> tuple[Integrator, Place, Place] | None:
    """With a range that holds this one, if the integral is finite and takes no change of variable.

    Raises NoModel.
    """
    part, *others = segments(body, x, lower, upper, (lower, upper))
    if others or part.origin is not ZERO or reading(body, x).is_crude:
        return None
    is_finite = all(verdict.is_finite for verdict in end_verdicts(part, x))
    if not is_finite or with_slow_ends_stretched(part, x) != [part]:
        return None
    (first, _), (_, last) = part.ends()
    return integrator(body, x, part.singular), first, last


def heaviest_place(node: Binder) -> Exact | None:
    """Somewhere in the bulk of an integral's mass, if it has bounds. Nothing rests on it."""
    _, body, x = prepared(node)
    with suppress(NoModel, OpenEnd, Unbounded):
        if whole := plain_integrator(body, x, node.lower, node.upper):
            of, lower, upper = whole
            of.mass(lower, upper, _ROUGH_BITS)
            if found := heaviest(of.roots, lower, upper):
                return Fraction(max(lower, found[0].lower) + min(upper, found[0].upper)) / 2
    return None


def _of_polynomial(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> Expr | None:
    """Only for exact arithmetic, which settles a tie. In enclosures its terms would cancel."""
    if lower in NOT_FINITE or upper in NOT_FINITE or (terms := polynomial(body, x)) is None:
        return None
    ends = ((c / (k + 1), sympy.Integer(k + 1)) for k, c in terms.items())
    return sympy.Add(*(c * (power(upper, k) - power(lower, k)) for c, k in ends))


def _value(
    body: Expr,
    x: Symbol,
    lower: Expr,
    upper: Expr,
    fixed_ends: tuple[Expr, ...],
    cuts: Sequence[Exact],
    evaluation: Evaluation,
) -> Enclosure | None:
    """None if it cannot be proved."""
    try:
        parts = segments(body, x, lower, upper, fixed_ends, is_shared=not cuts)
        verdicts = [verdict for part in parts for verdict in end_verdicts(part, x)]
        _refuse_if_infinite(verdicts)
        if all(verdict.is_finite for verdict in verdicts) and not reading(body, x).is_crude:
            nothing = Enclosure.of(0, evaluation.prec)
            parts = [piece for part in parts for piece in with_slow_ends_stretched(part, x)]
            return sum((_proved(part, x, cuts, evaluation) for part in parts), nothing)
    except (NoModel, OpenEnd):
        ends = Approach(x, lower, 1), Approach(x, upper, -1)
        _refuse_if_infinite([integrability(body, end) for end in ends if end.point in fixed_ends])
    return None


def _refuse_if_infinite(verdicts: list[Convergence]) -> None:
    for verdict in verdicts:
        if verdict.is_finite is False:
            raise ImproperError(f"The integral diverges: its integrand {verdict.reason}.")


def _proved(part: Segment, x: Symbol, cuts: Sequence[Exact], evaluation: Evaluation) -> Enclosure:
    """An end that is only enclosed adds, as an error, all the mass within its enclosure."""
    of, prec = integrator(part.body, x, part.singular), evaluation.prec
    starts, stops = (places(evaluation.value(end)) for end in (part.lower, part.upper))
    start, stop = _finite_one(starts), _finite_one(stops)
    if start is None or stop is None:
        return Enclosure.between(None, None, prec)
    if part.body == part.whole:
        divide(of.roots, cuts)
    try:
        mass = of.mass(min(start, stop), max(start, stop), prec)
    except Unbounded as pole:
        reason = unbounded_near(pole, part, x)
        raise UnsupportedError(f"The integral is out of reach: its integrand {reason}.") from None
    evaluation.is_estimate |= mass.is_estimate
    value = mass.value if start <= stop else -mass.value
    return Enclosure.of(value.widened(of.sliver(*starts) + of.sliver(*stops)), prec)


def _finite_one(ends: tuple[Place, Place]) -> Place | None:
    """One point of an enclosure, which is infinite only if all of it is."""
    return next((end for end in ends if not isinstance(end, float) or ends[0] == ends[1]), None)
