"""The verdict on an integral over two variables, in words."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.node import INFINITY, Binder, Symbol, free_symbols
from exactbayes.algebra.plane.envelopes import convergence_over_groups
from exactbayes.algebra.plane.reading import ROUGH_BITS, Part, rough_parts
from exactbayes.errors import LimitError, ModelError, UnsupportedError
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import ONE, ZERO, Formula, X, number, substituted
from exactbayes.numerics.plane.integrand import Integrand
from exactbayes.numerics.plane.verdict import UNDECIDED, Divergence, Verdict, verdict

_MOST_SINGLE_TERMS = 200


def double_convergence(node: Binder) -> Convergence:
    """Of Integral(Integral(body, y, ...), x, ...), in every direction; or of a sum of integrals.

    >>> from exactbayes.algebra.integral import Integral
    >>> from exactbayes.algebra.node import symbol
    >>> a, b = symbol("a"), symbol("b")
    >>> node = Integral(Integral(1 / (1 + a + b) ** 2, b, 0, INFINITY), a, 0, INFINITY)
    >>> double_convergence(node).reason
    'falls only like a^-2 as a -> oo and b -> oo'
    """
    if unset := free_symbols(node):
        return Convergence(None, f"depends on {', '.join(sorted(map(str, unset)))}")
    if node.has(Group):
        return convergence_over_groups(node)
    try:
        parts = rough_parts(node)
    except (LimitError, UnsupportedError) as error:
        return Convergence(None, f"is out of reach ({str(error).rstrip('.')})")
    verdicts = [(part, verdict_on(part)) for part in parts]
    return described([pair for pair in verdicts if not pair[1].is_finite])


def verdict_on(part: Part) -> Verdict:
    """A sum over the outer variable behaves as the integral does, past its first term."""
    (lower, upper), inner = part.ranges
    if part.is_line:
        return UNDECIDED
    if not part.is_sum:
        return verdict(part.formula, part.ranges)
    if lower is None:
        return UNDECIDED
    rest = verdict(part.formula, ((lower + 1, upper), inner))
    if any(place.ends[0] != math.inf for place in rest.divergences):
        rest = UNDECIDED
    # One term may be infinite where the plane has no infinite mass: 1/sd, at a datum that is whole.
    found = Integrand(part.formula, part.ranges, is_known_finite=True).features[0]
    points = (point.offset for point in found.breaks + found.landmarks if point.is_number)
    wholes = {at for at in points if at.denominator == 1 and at > lower.offset}
    if len(wholes) > _MOST_SINGLE_TERMS:
        return rest + UNDECIDED
    return sum((_on_term(part, number(at)) for at in (lower.offset, *sorted(wholes))), rest)


def _on_term(part: Part, at: Formula) -> Verdict:
    try:
        lower, upper = (end and substituted(end, {X: at}) for end in part.ranges[1])
        found = verdict(substituted(part.formula, {X: at}), ((ZERO, ONE), (lower, upper)))
    except ModelError:
        return UNDECIDED
    places = (Divergence(place.sign, (at.offset, place.ends[1])) for place in found.divergences)
    return replace(found, divergences=tuple(places))


def described(doubtful: list[tuple[Part, Verdict]]) -> Convergence:
    """From the parts that were not shown to be finite."""
    if not doubtful:
        return Convergence(True, "falls fast enough in every direction")
    reasons: dict[int, str] = {}
    possible: list[set[int]] = []
    for part, found in doubtful:
        constant = Evaluation(ROUGH_BITS).enclosure(part.constant)
        sign = constant.is_positive - constant.is_negative
        possible.append({sign * own for own in found.open_signs})
        reasons |= {sign * place.sign: _reason(place, part.names) for place in found.divergences}
    signs = set().union(*possible)
    if not reasons or (len(doubtful) > 1 and len(signs) > 1):  # The parts might cancel.
        return Convergence(None, "is of a form whose fall in every direction is not decided here")
    if {-1, 1} <= reasons.keys():
        return Convergence(False, f"is positive and {reasons[1]}, and negative and {reasons[-1]}")
    reason = next(iter(reasons.values()))
    if signs in ({1}, {-1}):
        return Convergence(False, reason, signs.pop() * INFINITY)
    return Convergence(None, f"{reason}, and its part of the other sign is undecided")


def _reason(place: Divergence, names: tuple[Symbol, Symbol]) -> str:
    moves = [(name, end) for name, end in zip(names, place.ends, strict=True) if end is not None]
    where = " and ".join(f"{name} -> {_shown(end)}" for name, end in moves)
    where = f"as {where}" if where else "near an end of the inner range"
    if place.power is None or isinstance(place.power, float) and place.power < 0:
        return f"has infinite mass {where}"
    if place.power >= 0:
        return f"{'grows' if place.power else 'does not fall'} {where}"
    name = next(name for name, end in moves if math.isinf(end))
    return f"falls only like {name}^{_shown(place.power)} {where}"


def _shown(number: Exact | float) -> str:
    if isinstance(number, float) or Fraction(number).denominator > 100:
        return f"{float(number):.6g}".replace("inf", "oo")
    return str(number)
