"""How fast a log-density falls along straight rays, where it is nearly piecewise linear.

That covers logistic, probit, Poisson and Laplace regression: a ray on which the rate is zero is a
direction that separates the data.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, pairwise

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.concavity import is_concave
from exactbayes.numerics.plane.formula import ONE, ZERO, Formula, Op, log, total, without_residue
from exactbayes.numerics.plane.polynomials import affine, expanded, is_quadratic
from exactbayes.numerics.plane.signs import Box

Slopes = tuple[Exact, Exact]
"""Of a linear function, along X and along Y."""


@dataclass
class Rates:
    """Some terms as a linear part, hinges c * max(0, linear), and walls, to within a constant.

    Past a wall, where its linear function is positive, they fall faster than at any fixed rate.
    """

    linear: Slopes = (0, 0)
    hinges: list[tuple[Slopes, Exact]] = field(default_factory=list)
    walls: list[Slopes] = field(default_factory=list)
    rest: list[tuple[Formula, Exact]] = field(default_factory=list)
    """The terms that are of no such kind."""

    def _add_linear(self, slopes: Slopes, scale: Exact) -> None:
        self.linear = (
            without_residue(self.linear[0], scale * slopes[0]),
            without_residue(self.linear[1], scale * slopes[1]),
        )

    def add(self, term: Formula, scale: Exact, box: Box) -> None:
        forms = [form[:2] for form in map(affine, term.args) if form is not None]
        slopes = [(a, b) for a, b in forms] if len(forms) == len(term.args) else []
        is_concave_tail = term.special is not None and term.special.is_normal_cdf
        if term.op in (Op.MAX, Op.ABS) and 0 < len(slopes) <= 2:
            (a, b), (c, d) = slopes if len(slopes) == 2 else (slopes[0], _opposite(slopes[0]))
            self._add_linear((a, b), scale)
            self.hinges.append(((c - a, d - b), scale))
        elif term.op is Op.EXP and slopes and scale < 0:
            self.walls.append(slopes[0])
        elif term.op is Op.LOG_SPECIAL and is_concave_tail and slopes and scale > 0:
            self.walls.append(_opposite(slopes[0]))
        elif scale < 0 and (form := _outgrowing(term, box)):
            self.walls.append((form[0], form[1]))
        else:
            self.rest.append((term, scale))

    def add_polynomial(self, box: Box) -> None:
        """Moves the polynomial terms out of `rest`, if together they are a concave quadratic."""
        own = [(term, c) for term, c in self.rest if is_quadratic(term)]
        if not is_concave(total(own), box):
            own = [(term, c) for term, c in own if affine(term) is not None]
        terms = expanded(total(own)) or {}
        xx, xy, yy = (terms.get(powers, 0) for powers in ((2, 0), (1, 1), (0, 2)))
        for row in ((2 * xx, xy), (xy, 2 * yy)):
            self.walls += [row, _opposite(row)]
        self._add_linear((terms.get((1, 0), 0), terms.get((0, 1), 0)), 1)
        taken = dict(own)
        self.rest = [(term, c) for term, c in self.rest if term not in taken]

    def along(self, box: Box) -> list[tuple[Exact, Exact | float]]:
        """(w, the rate along (1 - w, w)) wherever it bends, in a box with its corner at 0."""
        ends = [w for w in (0, 1) if box.spans[w][1] is None]
        zeros = (_zero(slopes) for slopes in (*self.walls, *(s for s, _ in self.hinges)))
        shares = sorted({*ends, *(w for w in zeros if w is not None and len(ends) == 2)})
        # A sweep: each hinge changes the slopes where it starts and where it stops.
        changes: list[list[Exact]] = [[0] * (len(shares) + 1) for _ in range(3)]
        parts = [((1, 1), (*self.linear, 0)), *((wall, (0, 0, 1)) for wall in self.walls)]
        parts += [((a, b), (c * a, c * b, 0)) for (a, b), c in self.hinges]
        for slopes, amounts in parts:
            start, stop = _where_positive(slopes, shares)
            for column, amount in zip(changes, amounts, strict=True):
                column[start] = without_residue(column[start], amount)
                column[stop] = without_residue(column[stop], -amount)
        rows = zip(shares, *(accumulate(c, without_residue) for c in changes), strict=False)
        return [
            (w, -math.inf if walls else without_residue((1 - w) * a, w * b))
            for w, a, b, walls in rows
        ]


def rates_of(terms: Sequence[tuple[Formula, Exact]], box: Box) -> Rates:
    found = Rates()
    for term, scale in terms:
        found.add(term, scale, box)
    return found


def level_shares(rates: list[tuple[Exact, Exact | float]]) -> list[Fraction]:
    """A direction inside each wedge in which the rate is not negative."""
    wedges = ((v, w) for (v, first), (w, second) in pairwise(rates) if min(first, second) >= 0)
    return [Fraction(v + w, 2) for v, w in wedges]


def stirling_argument(term: Formula, box: Box) -> Formula | None:
    """u, where the term is u log(1 + u) and u is not negative."""
    sizes = (factor.args[0] - ONE for factor, _ in term.factors() if factor.op is Op.LOG)
    return next(
        (u for u in sizes if u.terms() and _is_multiple(u * log(u + 1), term) and box.sign(u) > 0),
        None,
    )


def _outgrowing(term: Formula, box: Box) -> tuple[Exact, ...] | None:
    """The affine function z, where the term is max(0, z)**2 or z log(1 + z)."""
    (base, power), *others = term.factors()
    if not others and power == 2 and base.op is Op.MAX and len(base.args) == 2:
        return affine(base.args[0] + base.args[1]) if ZERO in base.args else None
    size = stirling_argument(term, box)
    return affine(size) if size else None


def _is_multiple(formula: Formula, term: Formula) -> bool:
    return [part for part, _ in formula.terms()] == [term]


def _opposite(slopes: Slopes) -> Slopes:
    return -slopes[0], -slopes[1]


def _zero(slopes: Slopes) -> Exact | None:
    a, b = slopes
    return Fraction(a) / (a - b) if a * b < 0 else None


def _where_positive(slopes: Slopes, shares: list[Exact]) -> tuple[int, int]:
    a, b = slopes
    if a <= 0 and b <= 0:
        return 0, 0
    start = 0 if a > 0 else bisect_right(shares, Fraction(a) / (a - b))
    stop = len(shares) if b > 0 else bisect_left(shares, Fraction(a) / (a - b))
    return start, stop
