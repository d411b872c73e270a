"""Convergence over the positive quadrant, of powers of polynomials times exp(a rational function).

Along X = T**p, Y = T**q a polynomial is as large as its terms on one face of its Newton polygon,
unless those can cancel. So the order of the integrand is piecewise linear in (p, q), and what
holds on the finitely many rays where it bends holds in every direction.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import Formula, Op, X, Y, rewritten
from exactbayes.numerics.plane.polynomials import (
    Polynomial,
    expanded,
    has_no_root,
    over_one_denominator,
)
from exactbayes.numerics.plane.signs import Box

Ray = tuple[int, int]
Quotient = list[tuple[Formula, Exact]]
"""Polynomials, each with its exponent."""

QUADRANT = Box([(0, None), (0, None)])
AXES: tuple[Ray, ...] = ((1, 0), (0, 1), (-1, 0), (0, -1))


def ray_through(p: Exact, q: Exact) -> Ray:
    first, second = p.numerator * q.denominator, q.numerator * p.denominator
    divisor = math.gcd(first, second)
    return first // divisor, second // divisor


def in_order(rays: Iterable[Ray]) -> list[Ray]:
    """Anticlockwise from (1, 0)."""

    def turn(ray: Ray) -> Fraction:
        share = Fraction(ray[0], abs(ray[0]) + abs(ray[1]))
        return 1 - share if ray[1] >= 0 else 3 + share

    return sorted(set(rays), key=turn)


def as_quotient(formula: Formula) -> Quotient | None:
    combined = rewritten(formula, lambda p: over_one_denominator(p) if p.op is Op.SUM else p)
    pending, found = combined.factors(), []
    while pending:
        base, power = pending.pop()
        if base.factors() != [(base, 1)]:
            pending += [(inner, own * power) for inner, own in base.factors()]
        elif expanded(base):
            found.append((base, power))
        else:
            return None
    return found


def _terms(base: Formula) -> Polynomial:
    return expanded(base) or {}


def _normals(base: Formula) -> set[Ray]:
    """Of the edges of its Newton polygon, outward, by a monotone chain."""
    found, points = set(), sorted(_terms(base))
    for chain in (points, points[::-1]):
        hull: list[tuple[Exact, ...]] = []
        for x, y in chain:
            while len(hull) > 1:
                (a, b), (c, d) = hull[-2:]
                if (c - a) * (y - b) > (d - b) * (x - a):
                    break
                hull.pop()
            hull.append((x, y))
        found |= {
            ray_through(end[1] - start[1], start[0] - end[0]) for start, end in pairwise(hull)
        }
    return found


def bends(bases: Iterable[Formula]) -> list[Ray]:
    """The axes, and the rays at which the order of any of these polynomials bends."""
    return in_order(set(AXES).union(*map(_normals, bases)))


def _order(base: Formula, ray: Ray) -> Exact:
    return max(i * ray[0] + j * ray[1] for i, j in _terms(base))


def _degree(quotient: Quotient, ray: Ray) -> Exact:
    return sum(power * _order(base, ray) for base, power in quotient)


def _face_sign(base: Formula, ray: Ray) -> int:
    """The sign of its leading terms along the ray; 0 if they may cancel."""
    top = _order(base, ray)
    face = sorted(
        item for item in _terms(base).items() if item[0][0] * ray[0] + item[0][1] * ray[1] == top
    )
    signs = [1 if coefficient > 0 else -1 for _, coefficient in face]
    if len(set(signs)) == 1:
        return signs[0]
    if len(face) == 3:
        (first, a), (middle, b), (last, c) = face
        is_quadratic = all(i + k == 2 * j for i, j, k in zip(first, middle, last, strict=True))
        return signs[0] if is_quadratic and has_no_root(a, b, c) else 0
    return 0


def is_regular(base: Formula) -> bool:
    """Whether it is everywhere within a constant factor of its largest term."""
    is_one_signed = len({coefficient > 0 for coefficient in _terms(base).values()}) == 1
    if is_one_signed:
        return True
    return bool(QUADRANT.sign(base, strict=True)) and all(
        _face_sign(base, r) for r in bends([base])
    )


def _is_negative_along(quotient: Quotient, ray: Ray) -> bool:
    signs = [(_face_sign(base, ray), power) for base, power in quotient]
    is_known = all(sign > 0 or (sign and power.denominator == 1) for sign, power in signs)
    return is_known and sum(power for sign, power in signs if sign < 0) % 2 == 1


def converges(powers: Quotient, exponents: Sequence[Quotient]) -> bool:
    """Whether the powers times exp(the sum of the exponents) are shown to be integrable."""
    everything = [*powers, *(factor for exponent in exponents for factor in exponent)]
    if not all(is_regular(base) for base, power in everything if power < 0):
        return False
    measure, terms = [*powers, (X, 1), (Y, 1)], [[], *exponents]  # The first term is a constant.
    rays = bends({base for base, _ in everything})
    pending = list(pairwise([*rays, rays[0]]))
    while pending:
        left, right = pending.pop()
        at_left, at_right = ([_degree(term, ray) for term in terms] for ray in (left, right))
        top_left, top_right = max(at_left), max(at_right)
        if top_left > 0:
            leading = (term for term, at in zip(terms, at_left, strict=True) if at == top_left)
            if not all(_is_negative_along(term, left) for term in leading):
                return False
        elif _degree(measure, left) >= 0:
            return False
        if (top_left, top_right) not in zip(at_left, at_right, strict=True):
            # No one term leads throughout, so the ray where the lead changes hands counts too.
            lead = top_left - at_left[at_right.index(top_right)]
            lag = top_right - at_right[at_left.index(top_left)]
            middle = ray_through(*(lag * a + lead * b for a, b in zip(left, right, strict=True)))
            pending += [(left, middle), (middle, right)]
    return True
