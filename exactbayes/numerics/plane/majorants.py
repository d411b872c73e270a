"""Upper bounds on an integrand, down to the form that Newton polygons decide.

The box has its corner at the origin. Logarithms are compared up to an added constant, and factors
that grow like a power of a logarithm are left out, since the test of the polygons is strict.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import (
    ONE,
    Formula,
    Op,
    X,
    Y,
    log,
    product,
    substituted,
    total,
)
from exactbayes.numerics.plane.inequalities import branches, upper_bounds
from exactbayes.numerics.plane.logarithm import Factored, log_of_size
from exactbayes.numerics.plane.newton_polygon import (
    QUADRANT,
    Quotient,
    as_quotient,
    converges,
    is_regular,
)
from exactbayes.numerics.plane.rates import rates_of
from exactbayes.numerics.plane.signs import Box

_MOST_DENOMINATORS = 4


def to_quadrant(box: Box) -> tuple[dict[Formula, Formula], Formula]:
    """The substitution that stretches the box over the quadrant, and the log of its Jacobian."""
    bounded = {v: upper for v, (_, upper) in zip((X, Y), box.spans, strict=True) if upper}
    values = {v: v / (v + 1) * upper for v, upper in bounded.items()}
    return values, total((log(v + 1), -2) for v in bounded)


def is_shown_finite(body: Factored, box: Box) -> bool:
    """For a body whose logarithm is `comparable`."""
    values, jacobian = to_quadrant(box)
    weight = _majorant(substituted(body.weight, values))
    if weight is None:
        return False

    def is_finite(logs: Formula) -> bool:
        return any(
            _is_finite_on_quadrant(substituted(rest, values) + jacobian + log(weight), line)
            for bound in upper_bounds(logs, box)
            for rest, line in _with_rates_replaced(bound, box)
        )

    parts = branches(body.log)
    return is_finite(body.log) or (len(parts) > 1 and all(map(is_finite, parts)))


def _with_rates_replaced(logs: Formula, box: Box) -> Iterator[tuple[Formula, Formula]]:
    """The terms that have no rate, and a line of which some multiple bounds those that have.

    Polynomials count first as the one kind, and then as the other.
    """
    for has_polynomials in (True, False):
        rates = rates_of(logs.terms(), box)
        if has_polynomials:
            rates.add_polynomial(box)
        along = rates.along(box)
        level = {w for w, rate in along if rate >= 0}
        unbounded = [w for w in (0, 1) if box.spans[w][1] is None]
        if any(rate > 0 for _, rate in along):
            slopes = dict.fromkeys(unbounded, 1)
        else:  # A variable may be level on the other's axis only.
            slopes = {w: -1 for w in unbounded if level <= {1 - w}}
        yield total(rates.rest), total(((X, Y)[w], slope) for w, slope in slopes.items())


def _is_bounded_above(formula: Formula) -> bool:
    return all(_is_bounded_term(term, c) for term, c in formula.terms())


def _is_bounded_term(term: Formula, scale: Exact) -> bool:
    if not term.variables or QUADRANT.sign(term) * scale < 0 or term.op is Op.STEP:
        return True
    if term.op in (Op.MAX, Op.LOG_SUM, Op.IF):
        branches = term.args[term.op is Op.IF :]
        combine = any if scale < 0 and term.op is not Op.IF else all
        return combine(_is_bounded_above(branch * scale) for branch in branches)
    if term.op is Op.PRODUCT:
        return all(_is_bounded_power(base, power) for base, power in term.factors())
    if term.op is Op.LOG:
        inside = term.args[0]
        inside = inside.args[0] if inside.op is Op.ABS and scale > 0 else inside
        return _is_bounded_power(inside, scale)
    if term.op is Op.EXP:
        return _is_bounded_above(term.args[0])
    return term.special is not None and term.special.is_probability and scale > 0


def _is_bounded_power(base: Formula, power: Exact) -> bool:
    if power > 0:
        return _is_bounded_above(base) and _is_bounded_above(-base)
    floor = dict(base.terms()).get(ONE, 0)
    return floor > 0 and QUADRANT.sign(base - floor) > 0


def _is_finite_on_quadrant(logs: Formula, line: Formula) -> bool:
    gathered: dict[Formula, Exact] = {}
    rational: list[Formula] = []
    for term, c in logs.terms():
        inside = term.args[0] if term.op is Op.LOG else None
        inside = inside.args[0] if inside and inside.op is Op.ABS else inside
        inside = _majorant(inside) if inside and c > 0 else inside
        if inside and (quotient := as_quotient(inside)) is not None:
            for base, power in quotient:
                gathered[base] = gathered.get(base, 0) + power * c
        elif term.variables and as_quotient(term) is not None:
            rational.append(term * c)
        elif not _is_bounded_term(term, c):
            return False
    powers = [
        (base, power)
        for base, power in gathered.items()
        if power > 0 or (power and (is_regular(base) or not _is_bounded_term(log(base), power)))
    ]
    lines = [line.factors()] if line.variables else []
    return any(converges(powers, [*exponents, *lines]) for exponents in _groupings(rational))


def _groupings(terms: list[Formula]) -> Iterator[list[Quotient]]:
    """Term by term, without those that are negative but may vanish; then as one fraction."""
    quotients = [as_quotient(term) or [] for term in terms]
    yield [
        quotient
        for term, quotient in zip(terms, quotients, strict=True)
        if QUADRANT.sign(term) >= 0 or all(is_regular(base) for base, _ in quotient)
    ]
    below = {base for quotient in quotients for base, power in quotient if power < 0}
    if len(terms) > 1 and len(below) <= _MOST_DENOMINATORS:
        whole = as_quotient(total((term, 1) for term in terms))
        if whole is not None:
            yield [whole]


def _majorant(weight: Formula) -> Formula | None:
    """A quotient that bounds its size, but for logarithms."""
    if as_quotient(weight) is not None:
        return weight
    if weight.op is Op.LOG:
        quotient = as_quotient(weight.args[0])
        if quotient is not None:
            return ONE if all(is_regular(base) for base, _ in quotient) else None
        opened = log_of_size(weight.args[0], QUADRANT)
        return None if opened.op is Op.LOG else _majorant(opened)
    if weight.op is Op.STEP:
        return ONE
    parts = [part for part in map(_majorant, weight.args) if part is not None]
    if len(parts) < len(weight.args):
        return None
    if weight.op is Op.PRODUCT:
        factors = zip(parts, weight.args, weight.numbers, strict=True)
        is_sound = all(power > 0 or part == base for part, base, power in factors)
        return product(zip(parts, weight.numbers, strict=True)) if is_sound else None
    if weight.op not in (Op.SUM, Op.MAX, Op.ABS, Op.IF, Op.LOG_SUM, Op.LOG_GAMMA):
        return None
    # Squares do not cancel.
    size = total([(ONE, 1), *((part**2, 1) for part in parts)])
    return size if weight.op is Op.LOG_GAMMA else size ** Fraction(1, 2)
