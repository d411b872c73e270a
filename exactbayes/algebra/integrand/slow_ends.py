"""Ends whose mass falls like a power of a logarithm, which no number of octaves would reach."""

from __future__ import annotations

from fractions import Fraction

from exactbayes.algebra.elementary import Exp
from exactbayes.algebra.integrand.integrand import approach_to, tail_of
from exactbayes.algebra.integrand.segments import Segment
from exactbayes.algebra.node import INFINITY, NOT_FINITE, ZERO, Symbol, exact, rational
from exactbayes.algebra.substitution import substitute
from exactbayes.numerics.quadrature.pieces import End, Remote, line


def with_slow_ends_stretched(part: Segment, x: Symbol) -> list[Segment]:
    """Segments with the same total. Near a slow end, the variable is log X from some point on."""
    stretched = []
    for remote in (root for root in line(part.singular) if isinstance(root, Remote)):
        end = remote.end
        approach = approach_to(end, x)
        near, far = (part.lower, part.upper)[:: end.side]
        if approach.point != near or not (far.is_Rational or far in NOT_FINITE):
            continue
        if not (tail := tail_of(part.body, approach, 1)) or not tail.is_logarithmic:
            continue
        cut = end.place(remote.start)
        if far.is_Rational and (exact(far) - cut) * end.side < 0:
            cut = exact(far)
        stretched.append(_beyond(part, x, end, Fraction(cut)))
        lower, upper = (rational(cut), far)[:: end.side]
        part = part._replace(lower=lower, upper=upper)
    return [*stretched, *([part] if part.lower != part.upper else [])]


def _beyond(part: Segment, x: Symbol, end: End, cut: Fraction) -> Segment:
    centre, direction = (0, 1) if isinstance(end.point, float) else (end.point, -1)
    growth = Exp(direction * x)
    place = rational(centre) + rational(cut - centre) * growth
    body = substitute(part.body, {x: place}) * rational(abs(cut - centre)) * growth
    return Segment(body, body, ZERO, INFINITY, ())
