"""A plainer logarithm that differs from an integrand's own by a bounded amount.

So it serves to show that an integral is infinite as well as to show that it is finite.
"""

from __future__ import annotations

from fractions import Fraction

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import ONE, ZERO, Formula, Op, largest, log, total
from exactbayes.numerics.plane.logarithm import gamma_groups, log_of_size
from exactbayes.numerics.plane.polynomials import multiplied_out, over_one_denominator
from exactbayes.numerics.plane.signs import Box
from exactbayes.numerics.plane.tails import (
    NORMAL_MASS,
    log_beta_tail,
    log_lower_gamma,
    log_normal_cdf,
    log_upper_gamma,
)


def comparable(logs: Formula, box: Box) -> Formula:
    """Without log-Gammas, log-sums, or probabilities that divide.

    Throughout u > 0, and to within a constant, log Gamma(u) = u log(1 + u) - u + log(1 + u)/2 -
    log u, and log Gamma(u + d) - log Gamma(u) = log u + (d - 1) log(1 + u).
    """
    others = ((term, c) for term, c in logs.terms() if term.op is not Op.LOG_GAMMA)
    terms = [(_plainer(term, c, box), c) for term, c in others]
    for moving, shifts in gamma_groups(logs).items():
        least, count = min(shifts), sum(shifts.values())
        least = 0 if least > 0 and box.sign(moving) > 0 else least
        u = moving + least
        near, far = log_of_size(u, box), log(u + 1)
        terms += [(u * far - u + far / 2 - near, count)]
        terms += [(near + far * (d - least - 1), c) for d, c in shifts.items() if d != least]
    return _with_squares_completed(total(terms))


def _with_squares_completed(logs: Formula) -> Formula:
    """c t - d t**2 as -d (t - c/2d)**2, where t holds an exponential, as a fitted curve may."""
    curved = total((term, c) for term, c in logs.terms() if _has_exponential(term))
    terms, squares = dict(multiplied_out(curved).terms()), []
    for t in list(terms):
        if t.variables and t in terms and terms.get(t**2, 0) < 0:
            c, d = terms.pop(t), -terms.pop(t**2)
            squares.append(((t - Fraction(c) / (2 * d)) ** 2, -d))
    return total([(logs - curved, 1), *terms.items(), *squares]) if squares else logs


def _has_exponential(term: Formula) -> bool:
    return any(part.op is Op.EXP for base, _ in term.factors() for part, _ in base.terms())


def _plainer(term: Formula, scale: Exact, box: Box) -> Formula:
    if term.op is Op.LOG_SUM:
        return _greatest([comparable(arg, box) for arg in term.args], box)
    if term.op is Op.LOG_SPECIAL and scale < 0:
        return _log_of_tail(term, box) or term
    if term.op is Op.LOG and (u := _hazard(term.args[0], box)) is not None:
        return _saturating(u, box)
    return term


def _log_of_tail(term: Formula, box: Box) -> Formula | None:
    """Of a probability that divides, as it does where data are truncated."""
    kind, args = term.special and term.special.rough_log, term.args
    if term.special is NORMAL_MASS:
        return _normal_mass(args[0], args[1], box)
    if kind is log_normal_cdf:
        return _normal_tail(args[0])
    if not (args[0].is_number and all(box.sign(arg, strict=True) > 0 for arg in args)):
        return None
    shape = args[0].offset
    if kind is log_lower_gamma:  # P(k, u) is like min(u, 1)**k.
        return _saturating(args[1], box) * shape
    if kind is log_upper_gamma:  # Q(k, u) is like (1 + u)**(k - 1) exp(-u).
        return comparable(log_of_size(args[1] + 1, box), box) * (shape - 1) - args[1]
    if kind is log_beta_tail and args[1].is_number:  # I_x(a, b) is like x**a.
        return comparable(log_of_size(args[2], box), box) * shape
    return None


def _saturating(u: Formula, box: Box) -> Formula:
    """log(u/(1 + u)). That quotient is within a factor of 2 of min(u, 1), and of 1 - exp(-u)."""
    return -comparable(log_of_size(u**-1 + 1, box), box)


def _greatest(logs: list[Formula], box: Box) -> Formula:
    """Without their constants, so that a narrow component gives way to a wide one."""
    kept: list[Formula] = []
    for own in logs:
        own -= dict(own.terms()).get(ONE, 0)
        if not any(box.sign(other - own) > 0 for other in kept):
            kept = [*(other for other in kept if box.sign(own - other) <= 0), own]
    return largest(*kept)


def _normal_tail(z: Formula) -> Formula:
    """Mills's ratio: Phi(z) is within a constant factor of exp(-d**2/2)/(1 + d), d = max(0, -z).

    And d**2 = z**2 - max(0, z)**2, of which the first part cancels against a normal density.
    """
    return (largest(ZERO, z) ** 2 - z**2) / 2 - log(largest(ZERO, -z) + 1)


def _normal_mass(upper: Formula, lower: Formula, box: Box) -> Formula:
    """An interval of width h at a distance d from 0 holds about exp(-d**2/2) min(h, 1/(1 + d))."""
    width = over_one_denominator(upper - lower)
    depth = largest(ZERO, lower) + largest(ZERO, -upper)
    return log_of_size(width, box) - depth**2 / 2 - log(width * (depth + 1) + 1)


def _hazard(chance: Formula, box: Box) -> Formula | None:
    """u, where the chance is 1 - exp(-u) and u is not negative."""
    rest = ONE - chance
    return -rest.args[0] if rest.op is Op.EXP and box.sign(rest.args[0]) < 0 else None
