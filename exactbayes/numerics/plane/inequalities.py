"""Classical inequalities that bound the log-densities of Gamma, Beta, Weibull and their kin.

Each takes a logarithm over a box with its corner at the origin, and gives one that is no smaller,
but for a constant.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import Formula, Op, X, Y, log, number, product, total
from exactbayes.numerics.plane.polynomials import affine, over_one_denominator
from exactbayes.numerics.plane.tails import NORMAL_MASS

_MOST_BRANCHES = 16
_ANY_POWER = 10**9
_ALL_BUT = 1 - Fraction(1, 2**40)


def upper_bounds(logs: Formula) -> Iterator[Formula]:
    """To be tried in turn, starting with the plainest."""
    yield (logs := _without_squared_logs(logs))
    opened = multiplied_out(logs)
    bounds: tuple[Formula, ...] = (
        with_logs_merged(logs),
        _by_tangents(logs),
        _by_young(opened),
        _by_gibbs(opened),
    )
    bounds += _without_shifts(opened), _by_normal_density(logs), _by_a_small_square(opened)
    yield from (bound for bound in dict.fromkeys(bounds) if bound not in (logs, opened))


def branches(logs: Formula) -> list[Formula]:
    """Logarithms of which the greatest is this one: one for each component of a mixture."""
    mixtures = [(term, c) for term, c in logs.terms() if term.op is Op.MAX and c > 0]
    if math.prod(len(term.args) for term, _ in mixtures) > _MOST_BRANCHES:
        return [logs]
    rest = logs - total(mixtures)
    choices = ([(arg, c) for arg in term.args] for term, c in mixtures)
    return [rest + total(chosen) for chosen in itertools.product(*choices)]


def multiplied_out(formula: Formula) -> Formula:
    """With each product that holds a logarithm spread over its sums."""
    terms = []
    for term, c in formula.terms():
        factors = term.factors() if term.op is Op.PRODUCT else []
        inner = (part for base, _ in factors for part, _ in base.terms())
        sums = [base for base, power in factors if base.op is Op.SUM and power == 1]
        if sums and any(part.op is Op.LOG for part in inner):
            spread = total((term / sums[0] * part, own) for part, own in sums[0].terms())
            term = multiplied_out(spread)
        terms.append((term, c))
    return total(terms)


def with_logs_merged(logs: Formula) -> Formula:
    """u log v - u log w as u log(v/w), whose sign and size may then be evident."""
    groups: dict[Formula, list[tuple[Formula, Exact]]] = {}
    terms = []
    for term, c in multiplied_out(logs).terms():
        inside = [base for base, power in term.factors() if base.op is Op.LOG and power == 1]
        if len(inside) == 1 and term.op is Op.PRODUCT:
            groups.setdefault(term / inside[0], []).append((inside[0].args[0], c))
        else:
            terms.append((term, c))
    for outside, parts in groups.items():
        unit = Fraction(
            math.gcd(*(c.numerator for _, c in parts)), math.lcm(*(c.denominator for _, c in parts))
        )
        terms.append((outside * log(product((base, c / unit) for base, c in parts)), unit))
    return total(terms)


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


def _by_tangents(logs: Formula) -> Formula:
    """-c exp(z) <= -k c z for any k > 0, chosen to undo a term of z that stands outside."""
    inside, outside = [], []
    for term, c in logs.terms():
        parts = _spread(term) if c < 0 else []
        if parts and all(part.op is Op.EXP and own > 0 for part, own in parts):
            inside += [(part.args[0], c * own) for part, own in parts]
        else:
            outside.append((term, c))
    tangents, rest = multiplied_out(total(inside)), multiplied_out(total(outside))
    present = dict(rest.terms())
    ratios = (
        -Fraction(present.get(term, 0)) / c for term, c in tangents.terms() if not affine(term)
    )
    return rest + tangents * next((k for k in ratios if k > 0), 1)


def _spread(term: Formula) -> list[tuple[Formula, Exact]]:
    """The terms of a product that has one sum among its factors."""
    sums = [base for base, power in term.factors() if base.op is Op.SUM and power == 1]
    if len(sums) != 1:
        return term.terms()
    rest = term / sums[0]
    return total((rest * part, own) for part, own in sums[0].terms()).terms()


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


def _without_shifts(logs: Formula) -> Formula:
    """-u log(v + c) <= -u log v, for a variable u and c > 0: a negative binomial's power."""
    terms = []
    for term, c in logs.terms():
        for u, v in ((X, Y), (Y, X)) if c < 0 and term.op is Op.PRODUCT else ():
            rest = term / u
            form = affine(rest.args[0]) if rest.op is Op.LOG else None
            if form and rest.variables == v.variables and min(form) >= 0:
                term = u * log(v) + u * log(number(form[int(v.offset)]))
        terms.append((term, c))
    return total(terms)


def _by_a_small_square(logs: Formula) -> Formula:
    """u log w <= e u**2 + e w for any e > 0, where u is a variable and w is affine and positive."""
    terms = []
    for term, c in logs.terms():
        for u in (X, Y) if c > 0 and term.op is Op.PRODUCT else ():
            rest = term / u
            if rest.op is Op.LOG and min(affine(rest.args[0]) or (-1,)) >= 0:
                term = (u**2 + rest.args[0]) * (1 - _ALL_BUT)
        terms.append((term, c))
    return total(terms)


def _slopes(logs: Formula) -> tuple[Exact, ...]:
    return affine(total((term, c) for term, c in logs.terms() if affine(term))) or (0, 0, 0)


def _by_young(logs: Formula) -> Formula:
    """u log v <= u log u - u - u log k + k v, with k as large as the slope in v allows."""
    terms = dict(logs.terms())
    for u, v in ((X, Y), (Y, X)):
        count, slope = terms.get(u * log(v), 0), _slopes(logs)[int(v.offset)]
        if count > 0 > slope:
            k = -slope * _ALL_BUT / count
            return logs + (u * log(u + 1) - u - u * log(number(k)) + v * k - u * log(v)) * count
    return logs


def _by_gibbs(logs: Formula) -> Formula:
    """(X + Y) log(X + Y) - X log X - Y log Y <= -X log p - Y log(1 - p), at the best p."""
    entropy = multiplied_out((X + Y) * log(X + Y + 1) - X * log(X + 1) - Y * log(Y + 1))
    count = dict(logs.terms()).get(X * log(X + Y + 1), 0)
    if count <= 0:
        return logs
    first, second, _ = _slopes(logs)
    odds = Fraction(math.exp(max(-500.0, min(float((first - second) / count), 500.0))))
    return logs + (X * log(number(1 + 1 / odds)) + Y * log(number(1 + odds)) - entropy) * count
