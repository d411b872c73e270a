"""Whether an integral in one variable is finite."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.asymptotics import Approach, Undecided, integrability
from exactbayes.algebra.asymptotics.constants import Constants
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, Less
from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.integrand import approach_to, ends_within, integrator
from exactbayes.algebra.integrand.limits import constant_and_rest
from exactbayes.algebra.integrand.rows import NoModel
from exactbayes.algebra.integrand.segments import Segment, segments
from exactbayes.algebra.node import UNDEFINED, Expr, Symbol, depends, free_symbols, walk
from exactbayes.algebra.singularities import critical_parts
from exactbayes.numerics.quadrature.adaptive import OpenEnd, Unbounded

_RANGE_BITS = 80


@lru_cache(maxsize=256)
def convergence(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> Convergence:
    constant, body = constant_and_rest(body, x)
    free = (free_symbols(body) - {x}) | free_symbols(lower) | free_symbols(upper)
    if free:
        names = ", ".join(sorted(name.name for name in free))
        return Convergence(None, f"depends on {names}", condition=_condition(body, x, lower, upper))
    try:
        verdict = _numeric(body, x, lower, upper)
        if verdict.is_finite is False:
            sign = Constants().sign(constant)
            return replace(verdict, limit=verdict.limit * sign) if sign else _ZERO
    except Undecided as doubt:
        return Convergence(None, str(doubt))
    except NoModel as unread:
        return Convergence(None, f"holds an inner {unread}")
    return verdict


_ZERO = Convergence(True, "is zero")


def _numeric(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> Convergence:
    parts = segments(body, x, lower, upper, (lower, upper))
    verdicts = [verdict for part in parts for verdict in end_verdicts(part, x)]
    infinite = [verdict for verdict in verdicts if verdict.is_finite is False]
    open_ends = [verdict for verdict in verdicts if verdict.is_finite is None]
    limits = {verdict.limit for verdict in infinite}
    if len(limits) > 1:
        other = next(verdict for verdict in infinite if verdict.limit != infinite[0].limit)
        reason = f"{infinite[0].reason}, and with the other sign it {other.reason}"
        return Convergence(False, reason, UNDEFINED)
    if infinite and (not open_ends or _inside(x, lower, upper).direction(body)):
        return infinite[-1]
    if open_ends:
        return open_ends[0]
    for part in parts:
        (start, _), (_, stop) = part.ends()
        try:
            integrator(part.body, x, part.singular).mass(start, stop, 0)
        except Unbounded as pole:
            return Convergence(None, unbounded_near(pole, part, x))
        except OpenEnd:
            return Convergence(None, "has an end near which it could not be bounded")
    return verdicts[-1] if verdicts else Convergence(True, "is bounded, on a bounded range")


def unbounded_near(pole: Unbounded, part: Segment, x: Symbol) -> str:
    place = Evaluation(_RANGE_BITS).enclosure(part.origin) + pole.place
    return f"may be infinite or undefined near {x.name} = {float(place):.6g}"


def end_verdicts(part: Segment, x: Symbol) -> Iterator[Convergence]:
    """One for each side of each singular point in the segment, and for each infinite end."""
    (first, surely_first), (surely_last, last) = part.ends()
    sure = set(ends_within(part.singular, surely_first, surely_last))
    for end in ends_within(part.singular, first, last):
        approach = approach_to(end, x)
        verdict = integrability(part.whole, approach._replace(point=approach.point + part.origin))
        if verdict.is_finite is False and end not in sure:
            verdict = Convergence(None, "is infinite at a point that may be just out of range")
        yield verdict


def _inside(x: Symbol, lower: Expr, upper: Expr) -> Assumptions:
    return Assumptions([Less(lower, x), Less(x, upper)])


def _condition(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> Expr | None:
    """From the two ends, where the body is seen to be analytic in between."""
    known = _inside(x, lower, upper)
    critical = (c for part in walk(body) for c in critical_parts(part) if depends(c, x))
    if not all(map(known.is_positive, critical)):
        return None
    conditions = []
    for approach in (Approach(x, lower, 1), Approach(x, upper, -1)):
        verdict = integrability(body, approach)
        if verdict.is_finite is None and verdict.condition is None:
            return None
        conditions.append({True: TRUE, False: FALSE, None: verdict.condition}[verdict.is_finite])
    return AllOf(*conditions)
