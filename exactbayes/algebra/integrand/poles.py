"""Where a density that is an integral is infinite, as that of a product of two normals is at 0."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy

from exactbayes.algebra.asymptotics import Approach, integrability
from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import TRUE, AllOf, AtMost
from exactbayes.algebra.elementary import Absolute
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.integration import prepared
from exactbayes.algebra.integrand.limits import constant_and_rest
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.segments import segments
from exactbayes.algebra.integrand.verdicts import end_verdicts
from exactbayes.algebra.node import INFINITY, Binder, Expr, Symbol, depends, free_symbols, walk
from exactbayes.algebra.singularities import suspects
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.errors import ModelError, UnsupportedError

_MOST_TRIED = 8


@lru_cache(maxsize=16)
def mixture_pole(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> Expr | None:
    """A place where one of the integrals that add up to it diverges. Others may go unseen."""
    found = {
        place
        for node in _integrals(body, x)
        for place in sorted(_candidates(node, x), key=sympy.default_sort_key)[:_MOST_TRIED]
        if _is_within(place, lower, upper) and _diverges(node, x, place)
    }
    if len(found) > 1:
        first, second, *_ = sorted(found)
        raise UnsupportedError(
            f"There is no single maximum: the function is infinite at {first} and at {second}."
        )
    return next(iter(found), None)


def _integrals(body: Expr, x: Symbol) -> Iterator[Integral]:
    moving = constant_and_rest(body, x)[1]
    if isinstance(moving, Blend):
        for term in moving.args:
            yield from _integrals(term, x)
    elif type(moving) is Integral and not moving.is_double:
        yield moving


def _is_within(place: Expr, lower: Expr, upper: Expr) -> bool:
    return decided(AllOf(AtMost(lower, place), AtMost(place, upper))) is TRUE


def _candidates(node: Integral, x: Symbol) -> set[Expr]:
    """Where the mass beside a singular point of the integrand may change its order in size."""
    _, body, t = prepared(node)
    outer = node.lower if not depends(node.lower, x) else -INFINITY
    found: set[Expr] = set()
    for point in suspects(body, t):
        is_inside = point.is_Rational and _is_within(point, outer, INFINITY)
        if not is_inside or (verdict := integrability(body, Approach(t, point))).is_finite:
            continue
        if verdict.condition is not None:
            found |= suspects(verdict.condition, x, with_kinks=True)
            continue
        for part in walk(body):
            if part.is_Add and free_symbols(part) == {x, t} and not part.has(Binder):
                with suppress(ModelError):
                    found |= suspects(Absolute(substitute(part, {t: point})), x, with_kinks=True)
    return {place for place in found if place.is_Rational}


def _diverges(node: Integral, x: Symbol, place: Expr) -> bool:
    _, general, t = prepared(node)
    with suppress(ModelError, NoModel):
        body, lower, upper = (substitute(e, {x: place}) for e in (general, node.lower, node.upper))
        parts = segments(body, t, lower, upper, (lower, upper)) if lower != upper else []
        return any(found.limit is INFINITY for part in parts for found in end_verdicts(part, t))
    return False
