"""Where an integrand may jump, kink or have a narrow peak, read off its formula."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from exactbayes.errors import ModelError
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
    X,
    Y,
    absolute,
    exp,
    product,
    subformulas,
    substituted,
    total,
    variable,
)
from exactbayes.numerics.plane.polynomials import affine, over_one_denominator, quadratic_in
from exactbayes.numerics.plane.signs import Box

_MOST_CROSSED_SWITCHES = 16
_MOST_CROSSED_LANDMARKS = 8


@dataclass(frozen=True)
class Features:
    """Of one variable, as formulas in those before it. A value that is nan stands for no point."""

    breaks: list[Formula]
    switches: list[Formula]
    """Their changes of sign are breaks too, and have to be searched for. Inner ones come first."""
    landmarks: list[Formula]


def _switches(formulas: Iterable[Formula], box: Box) -> list[Formula]:
    found: list[Formula] = []
    for part in subformulas(*formulas):
        if part.op in (Op.STEP, Op.ABS):
            found.append(part.args[0])
        elif part.op is Op.MAX:
            found += [first - second for first, second in combinations(part.args, 2)]
        elif part.special is not None:
            found += _applied(part.special.switches, part)
    return _irreducible(found, box)


def _applied(formulas: Iterable[Formula], part: Formula) -> list[Formula]:
    """A special function's own formulas, at the arguments that it has here."""
    arguments = {variable(k): arg for k, arg in enumerate(part.args)}
    return [substituted(formula, arguments) for formula in formulas]


def singular_points(formula: Formula, box: Box) -> list[Formula]:
    """The values of X at which a factor, a logarithm, a root or a divisor vanishes for all Y."""
    terms = (term for base, _ in formula.factors() for term, _ in base.terms() if term != X)
    found = [base for term in (formula, *terms) for base, _ in term.factors()]
    for part in subformulas(formula):
        if part.op in (Op.LOG, Op.LOG_GAMMA):
            found.append(part.args[0])
        found += [base for base, power in part.factors() if power < 0 or power.denominator > 1]
    return _features(_irreducible(found, box), (), X).breaks


def _irreducible(formulas: Iterable[Formula], box: Box) -> list[Formula]:
    """The factors, above and below the line, that may change sign."""
    bases = (base for formula in formulas for base, _ in over_one_denominator(formula).factors())
    return [base for base in dict.fromkeys(bases) if base.variables and not box.sign(base, True)]


def _roots(formula: Formula, unknown: Formula, with_vertex: bool = False) -> list[Formula] | None:
    """None unless it is at most a quadratic in the unknown, or in its logarithm."""
    if (coefficients := quadratic_in(formula, unknown)) is None:
        if unknown.op is Op.LOG:
            return None
        logs = _roots(formula, Formula(Op.LOG, (unknown,)), with_vertex)
        return None if logs is None else [exp(root) for root in logs]
    if len(coefficients) < 3:
        return [-coefficients[0] / slope for slope in coefficients[1:] if slope != ZERO]
    constant, slope, curvature = coefficients
    vertex = -slope / curvature / 2
    square = vertex**2 - constant / curvature
    if square.is_number and square.offset < 0:
        return [vertex] * with_vertex
    half_gap = square ** Fraction(1, 2)
    return [vertex - half_gap, vertex + half_gap, *[vertex] * with_vertex]


def _slope(formula: Formula, unknown: Formula) -> Formula | None:
    """The derivative of a formula made of sums, products and logarithms."""
    if formula == unknown or formula.variables.isdisjoint(unknown.variables):
        return ONE if formula == unknown else ZERO
    slopes = [_slope(arg, unknown) for arg in formula.args]
    if formula.op not in (Op.SUM, Op.PRODUCT, Op.LOG) or any(s is None for s in slopes):
        return None
    parts = zip(formula.args, filter(None, slopes), formula.numbers or (1,), strict=True)
    if formula.op is Op.SUM:
        return total((slope, c) for _, slope, c in parts)
    whole = formula if formula.op is Op.PRODUCT else ONE
    return total((product([(whole, 1), (slope, 1), (arg, -1)]), c) for arg, slope, c in parts)


def _shapes(logs: Formula, unknown: Formula) -> list[Formula]:
    """The sums inside it, and the slopes of the components of its mixtures."""
    found = []
    for part in subformulas(logs):
        if part.op is Op.SUM:
            found.append(part)
        elif part.op is Op.LOG_SUM:
            for slope in filter(None, (_slope(arg, unknown) for arg in part.args)):
                found += [base for base, _ in over_one_denominator(slope).factors()]
        elif part.special is not None:
            found += _applied(part.special.shapes, part)
    return found


def _features(switches: Sequence[Formula], shapes: Iterable[Formula], unknown: Formula) -> Features:
    def is_own(formula: Formula) -> bool:
        return max(formula.variables, default=-1) == unknown.offset

    breaks, searched = [], []
    for switch in filter(is_own, switches):
        if (roots := _roots(switch, unknown)) is None:
            searched.append(switch)
        breaks += roots or []
    landmarks = (
        root for shape in filter(is_own, shapes) for root in _roots(shape, unknown, True) or []
    )
    return Features(list(dict.fromkeys(breaks)), searched, list(dict.fromkeys(landmarks)))


def _crossings(curves: Sequence[Formula], most: int) -> list[Formula]:
    chosen = curves[:: -(-len(curves) // most) or 1]
    return [first - second for first, second in combinations(chosen, 2)]


def spine(logs: Formula) -> Formula | None:
    """The one straight line Y = f(X) on which every sum that is linear in Y vanishes, if any."""
    sums = (part for part in subformulas(logs)[:-1] if part.op is Op.SUM)
    lines = (quadratic_in(part, Y) or [] for part in sums)
    roots = {over_one_denominator(-line[0] / line[1]) for line in lines if len(line) == 2}
    mixed = subformulas(*(term for term, _ in logs.terms() if len(term.variables) > 1))
    if any(pair in ((Y, 2), (absolute(Y), 1)) for term in mixed for pair in term.factors()):
        roots.add(ZERO)  # A funnel's neck is there already.
    return roots.pop() if len(roots) == 1 and all(map(affine, roots)) else None


def line_features(parts: Sequence[Formula], logs: Formula, unknown: Formula, box: Box) -> Features:
    """Of a function made of these parts, whose kernel has this logarithm."""
    return _features(_switches(parts, box), _shapes(logs, unknown), unknown)


def outer_features(
    parts: Sequence[Formula], logs: Formula, ends: Sequence[Formula], inner: Features, box: Box
) -> Features:
    """Of the integral over Y, between these finite ends, as a function of X.

    It is not smooth where a break in Y appears, meets another, or meets an end.
    """
    meetings = _crossings(inner.breaks, _MOST_CROSSED_SWITCHES) + _crossings(ends, 2)
    meetings += [curve - end for curve in inner.breaks for end in ends]
    for curve in subformulas(*inner.breaks):  # A root runs off to infinity, or turns complex.
        meetings += [base for base, power in curve.factors() if power < 1]
    for switch, end in itertools.product(inner.switches, ends):
        with suppress(ModelError):  # It has a pole there.
            meetings.append(substituted(switch, {Y: end}))
    switches = _switches([*parts, *ends], box) + _irreducible(meetings, box)
    ridges = _irreducible(_crossings(inner.landmarks, _MOST_CROSSED_LANDMARKS), box)
    return _features(switches, _shapes(logs, X) + ridges, X)
