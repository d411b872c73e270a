"""The highest-density set of a density with any number of modes."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.integrand import integrator, outlook
from exactbayes.algebra.integrand.limits import constant_and_rest, places, with_values, written
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.segments import segments
from exactbayes.algebra.integrand.terms import is_searchable
from exactbayes.algebra.node import ZERO, Binder, Compiled, Expr, Symbol, fresh_symbol
from exactbayes.algebra.plane.profiles import estimated_edges
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import PrecisionError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane.level_set import UNSETTLED
from exactbayes.numerics.quadrature.adaptive import OpenEnd, Unbounded
from exactbayes.numerics.quadrature.levels import Landscape
from exactbayes.numerics.quadrature.pieces import Place, spanning

_FIRST_PREC = 64
_FIRST_ESTIMATED_PREC = 28
_RANGE_GUARD_BITS = 64


class _Edge(NamedTuple):
    """Where the set begins or ends: from `first` to `last`, and perhaps at an end of the range."""

    first: Place
    last: Place
    limit: Expr | None = None


def highest_density_set(
    density: Expr,
    x: Symbol,
    lower: Expr,
    upper: Expr,
    level: Expr,
    cdf_of: Callable[[], Expr] | None = None,
) -> list[tuple[Expr, Expr]]:
    """The intervals, in rising order, on which the density is highest and that hold `level`.

    The density need not be normalised, but its integral must be finite; 0 < level < 1. Where it
    has no proved bounds the ends are estimates, which `cdf_of()`, its cdf at x, makes cheaper.

    >>> from exactbayes.algebra.node import HALF, ONE, symbol
    >>> x = symbol("x")
    >>> [(low, high)] = highest_density_set(x, x, ZERO, ONE, HALF)
    >>> round(float(Evaluation(64).enclosure(low)), 6), high
    (0.707107, 1)
    """
    arguments = constant_and_rest(density, x)[1], x, lower, upper, level
    try:
        ends = _proved_ends(*arguments)
    except (NoModel, OpenEnd, Unbounded):
        if cdf_of is not None:
            cdf = cdf_of()
        else:
            t = fresh_symbol("t", density, x)
            body = substitute(arguments[0], {x: t})
            cdf = Integral(body, t, lower, x) / Integral(body, t, lower, upper)
        edges = enumerate(estimated_edges(*arguments, cdf, _FIRST_ESTIMATED_PREC))
        bound = Bound(cdf, x, lower, upper)
        ends = [
            EstimatedDensityEnd(*arguments, k, bound) if isinstance(edge, Enclosure) else edge
            for k, edge in edges
        ]
    return list(zip(ends[::2], ends[1::2], strict=True))


def _proved_ends(*arguments: Expr) -> list[Expr]:
    ends = []
    for k, edge in enumerate(_edges(*arguments, _FIRST_PREC)[0]):
        known = written(edge.first) if edge.first == edge.last else HighestDensityEnd(*arguments, k)
        ends.append(known if edge.limit is None else edge.limit)
    return ends


class HighestDensityEnd(Binder):
    """Over (density, x, lower, upper, level, k): end number k of the set, counted from 0."""

    label = "hdi_end"
    headroom = 200

    @classmethod
    def in_sympy(cls, density: Expr, x: Symbol, *rest: Expr) -> Expr:
        return sympy.Function(cls.label, real=True)(sympy.Lambda(x, density), *rest)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        def found(point: tuple[Real, ...]) -> Real:
            prec = max(_FIRST_PREC, evaluation.require_enclosures())
            *arguments, k = with_values(self, evaluation, variables, point)
            try:
                edges, is_estimate = _edges(*arguments, prec)
            except (OpenEnd, Unbounded):
                raise PrecisionError("This highest-density set has no more digits.") from None
            evaluation.is_estimate |= is_estimate
            return spanning(*edges[int(k)][:2], prec)

        return found


class Bound(Binder):
    """Carries the cdf as a function, so that its variable is not free. It has no value."""

    label = "cdf"

    @classmethod
    def in_sympy(cls, cdf: Expr, x: Symbol, *_: Expr) -> Expr:
        return sympy.Lambda(x, cdf)


class EstimatedDensityEnd(HighestDensityEnd):
    """With the cdf as a last argument."""

    headroom = 24

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        def found(point: tuple[Real, ...]) -> Real:
            prec = max(_FIRST_ESTIMATED_PREC, evaluation.require_enclosures())
            evaluation.is_estimate = True
            *arguments, k, cdf = with_values(self, evaluation, variables, point)
            first = estimated_edges(*arguments, cdf.body, _FIRST_ESTIMATED_PREC)
            edges = estimated_edges(*arguments, cdf.body, prec)
            if list(map(type, first)) != list(map(type, edges)):
                raise PrecisionError(UNSETTLED)
            return edges[int(k)]

        return found


@lru_cache(maxsize=32)
def _edges(
    body: Expr, x: Symbol, lower: Expr, upper: Expr, level: Expr, prec: int
) -> tuple[list[_Edge], bool]:
    """With whether they rest on an estimated constant."""
    evaluation = Evaluation(prec + _RANGE_GUARD_BITS)
    starts, stops = places(evaluation.value(lower)), places(evaluation.value(upper))
    if not is_searchable(body, x):
        raise OpenEnd
    part, *others = segments(body, x, lower, upper, (lower, upper))
    if others or part.origin is not ZERO:
        raise OpenEnd
    of = integrator(body, x, part.singular)
    excess = of.sliver(*starts) + of.sliver(*stops)
    landscape = Landscape(of, outlook(body, x), starts[0], stops[1], excess)
    runs = landscape.highest(evaluation.value(level), prec)
    sure = [run for run in runs if run.side]
    edges = [_Edge(starts[0], sure[0].lower, lower if sure[0] is runs[0] else None)]
    edges = edges if sure[0].side > 0 else []
    for before, after in pairwise(sure):
        if before.side == after.side:
            raise PrecisionError(UNSETTLED)
        edges.append(_Edge(before.upper, after.lower))
    if sure[-1].side > 0:
        edges.append(_Edge(sure[-1].upper, stops[1], upper if sure[-1] is runs[-1] else None))
    return edges, evaluation.is_estimate or of.mass(starts[0], stops[1], 0).is_estimate
