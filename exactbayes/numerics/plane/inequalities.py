"""Inequalities that bound a logarithm by one of a form that can be decided.

Each takes a logarithm over a box with its corner at the origin, and gives one that is no smaller,
but for a constant.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import ONE, Formula, Op, exp, log, product, total
from exactbayes.numerics.plane.logarithm import log_of_size
from exactbayes.numerics.plane.newton_polygon import as_quotient
from exactbayes.numerics.plane.polynomials import affine, multiplied_out, over_one_denominator
from exactbayes.numerics.plane.signs import Box
from exactbayes.numerics.plane.tails import NORMAL_MASS
from exactbayes.numerics.plane.tangents import by_tangents_to_bends, by_tangents_to_stirling

_MOST_BRANCHES = 16
_ANY_POWER = 10**9
_SMALL_POWER = Fraction(1, 64)
_MOST_PARTNERS = 4


def upper_bounds(logs: Formula, box: Box) -> Iterator[Formula]:
    """To be tried in turn, starting with the plainest."""
    logs, seen = _without_squared_logs(logs), set()
    tangents = by_tangents_to_stirling(logs, box), by_tangents_to_bends(logs, box)
    for first in itertools.chain([logs], *tangents):
        for bound in _variants(first, box):
            if bound not in seen:
                seen.add(bound)
                yield bound


def _variants(logs: Formula, box: Box) -> Iterator[Formula]:
    yield logs
    yield _by_normal_density(logs)
    yield _with_mixtures_rational(logs, box)
    paired = with_logs_paired(logs, box)
    yield (paired := _by_chords(paired, box))
    yield _by_small_powers(paired, box)


def branches(logs: Formula) -> list[Formula]:
    """Logarithms of which the greatest is this one: one for each component of a mixture."""
    mixtures = [(term, c) for term, c in logs.terms() if term.op is Op.MAX and c > 0]
    if math.prod(len(term.args) for term, _ in mixtures) > _MOST_BRANCHES:
        return [logs]
    rest = logs - total(mixtures)
    choices = ([(arg, c) for arg in term.args] for term, c in mixtures)
    return [rest + total(chosen) for chosen in itertools.product(*choices)]


def _outside_and_inside(term: Formula) -> tuple[Formula, Formula] | None:
    """(u, w), where the term is u log w and u is not constant."""
    logs = [base for base, power in term.factors() if base.op is Op.LOG and power == 1]
    return (term / logs[0], logs[0].args[0]) if len(logs) == 1 and term.op is Op.PRODUCT else None


def with_logs_paired(logs: Formula, box: Box) -> Formula:
    """The same formula, with -u log(v + w) as -u log v - u log(1 + w/v) where u log v is in it too.

    So what cancels is gone, and what is left has an evident sign and size.
    """
    terms = [(term, c, _outside_and_inside(term)) for term, c in multiplied_out(logs).terms()]
    raised: dict[Formula, list[Formula]] = {}
    for _, c, found in terms:
        if found and c > 0:
            raised.setdefault(found[0], []).append(found[1])

    def paired(term: Formula, u: Formula, whole: Formula) -> Formula:
        bases = raised.get(u, [])[:_MOST_PARTNERS]
        parts = [t * c for t, c in whole.terms() if all(b in bases for b, _ in t.factors())]
        for v in (*parts, *bases):
            if box.sign(v, strict=True) > 0 and box.sign(whole - v) > 0:
                return multiplied_out(u * (log_of_size(v, box) + log((whole - v) / v + 1)))
        return term

    return total((paired(term, *found) if found and c < 0 else term, c) for term, c, found in terms)


def _by_chords(logs: Formula, box: Box) -> Formula:
    """u log w <= u (w - 1) for u >= 0; and likewise with 1/w. It is used where w <= 1."""

    def bound(term: Formula, c: Exact) -> Formula:
        if (found := _outside_and_inside(term)) and box.sign(term) * c < 0:
            u, w = found
            if as_quotient(u * w):
                return u * (w - 1) if box.sign(u) * c > 0 else u * (w - 1) / w
        return term

    return total((bound(term, c), c) for term, c in logs.terms())


def _by_small_powers(logs: Formula, box: Box) -> Formula:
    """u log w <= u w**e / e, for u >= 0 and any e > 0; and likewise with 1/w."""

    def bound(term: Formula, c: Exact) -> Formula:
        if (found := _outside_and_inside(term)) and (sign := box.sign(found[0])):
            u, w = found
            side = sign if c > 0 else -sign
            if box.sign(term) * c >= 0:
                return u * w ** (side * _SMALL_POWER) / (side * _SMALL_POWER)
        return term

    return total((bound(term, c), c) for term, c in logs.terms())


def _with_mixtures_rational(logs: Formula, box: Box) -> Formula:
    """max(f, g) <= log(exp f + exp g); and in each, exp(-q) <= 1/(1 + q) for q >= 0."""

    def factor(term: Formula, c: Exact) -> Formula:
        if term.op is Op.LOG:
            return term.args[0] ** c
        if box.sign(term) * c >= 0:
            return exp(term * c)
        q = term * -c
        return over_one_denominator(q + 1) ** -1 if as_quotient(q) else ONE

    def bound(term: Formula, c: Exact) -> Formula:
        if term.op is not Op.MAX or c < 0 or all(map(affine, term.args)):
            return term
        sizes = (product((factor(*pair), 1) for pair in arg.terms()) for arg in term.args)
        return log(total((size, 1) for size in sizes))

    return total((bound(term, c), c) for term, c in logs.terms())


def _without_squared_logs(logs: Formula) -> Formula:
    """-(log u - m)**2 <= -k log(u + 1/u) for any k: a log-normal falls faster than every power."""
    terms = []
    for term, c in logs.terms():
        (base, power), *others = term.factors()
        moving = [part for part, _ in base.terms() if part.variables]
        if c < 0 and power == 2 and not others and [part.op for part in moving] == [Op.LOG]:
            u = moving[0].args[0]
            term, c = log(u + u**-1), -_ANY_POWER
        terms.append((term, c))
    return total(terms)


def _by_normal_density(logs: Formula) -> Formula:
    """Phi(m + h) - Phi(m - h) <= h exp(-d**2/2), where d = max(0, |m| - h).

    And d**2 >= m**2/16 - h**2/15, which leaves rounded data with the kernel of exact ones.
    """
    terms = []
    for term, c in logs.terms():
        if term.op is Op.LOG_SPECIAL and term.special is NORMAL_MASS and c > 0:
            upper, lower = term.args
            middle, half = (over_one_denominator((upper + lower * side) / 2) for side in (1, -1))
            term = log(half) + half**2 / 30 - middle**2 / 32
        terms.append((term, c))
    return total(terms)
