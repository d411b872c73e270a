"""A mixture's cdf over only the bulk of its weight.

The weight is the same for every argument of the cdf. So its pieces are found once, and its tails
bound those of every such integral, whose own ends then need no expansion.
"""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import Condition, If
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.integration import compile_integral, plain_integrator, prepared
from exactbayes.algebra.integrand.limits import Between, constant_and_rest, places, written
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.node import Compiled, Expr, Symbol, depends, exact, rational
from exactbayes.algebra.signs import is_probability
from exactbayes.numerics.enclosure import Enclosure, Exact
from exactbayes.numerics.quadrature.adaptive import OpenEnd, Unbounded
from exactbayes.numerics.quadrature.bulk import Bulk, bulk_of

_PLACING_BITS = 80


class Divided(Integral):
    """Its further arguments are where to cut it into pieces, and affect only the time."""

    @classmethod
    def fold(cls, body: Expr, variable: Symbol, lower: Expr, upper: Expr, *_: Expr) -> Expr | None:
        return super().fold(body, variable, lower, upper)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        cuts = list(map(exact, self.args[4:]))
        return compile_integral(Integral(*self.args[:4]), evaluation, variables, cuts)


def over_the_bulk(
    node: Integral, x: Symbol, region: Enclosure, prec: int, rarity: int, tag: int
) -> Expr:
    """At each x in the region, it equals the integral for some value of the `Between` in it.

    What is cut off is at most the greatest size of the factors that hold x, times the mass that
    the other factors have there.
    """
    constant, body, t = prepared(node)
    weight, share = constant_and_rest(body, x)
    if (most := _greatest(share)) is None or not depends(weight, t):
        return node
    evaluation = Evaluation(_PLACING_BITS)
    limits = node.lower, node.upper
    starts, stops = (places(evaluation.function(end, (x,))((region,))) for end in limits)
    widest = zip(limits, (starts[0], stops[1]), strict=True)
    ends = (written(place) if depends(end, x) else end for end, place in widest)
    if not starts[1] < stops[0] or (bulk := _bulk(weight, t, *ends, prec, rarity)) is None:
        return node
    edges = [starts[1], *(edge for edge in (bulk.lower, bulk.upper) if edge is not None), stops[0]]
    if edges != sorted(edges):
        return node
    lower = node.lower if bulk.lower is None else rational(bulk.lower)
    upper = node.upper if bulk.upper is None else rational(bulk.upper)
    size = written(places(bulk.spill * most)[1])
    kept = Divided(body, t, lower, upper, *map(rational, bulk.cuts))
    return constant * (kept + Between(-size, size, tag))


@lru_cache(maxsize=64)
def _bulk(weight: Expr, t: Symbol, lower: Expr, upper: Expr, prec: int, rarity: int) -> Bulk | None:
    with suppress(NoModel, OpenEnd, Unbounded):
        if found := plain_integrator(weight, t, lower, upper):
            return bulk_of(*found, prec, rarity)
    return None


def _greatest(expr: Expr) -> Exact | None:
    """A bound on its size, if its form shows one."""
    if expr.is_Rational:
        return abs(Fraction(exact(expr)))
    if is_probability(expr) or isinstance(expr, Condition):
        return 1
    if not (expr.is_Add or expr.is_Mul or isinstance(expr, Blend | If)):
        return None
    parts = expr.args[1:] if isinstance(expr, If) else expr.args
    sizes = [size for part in parts if (size := _greatest(part)) is not None]
    if len(sizes) < len(parts):
        return None
    return math.prod(sizes) if expr.is_Mul else sum(sizes)
