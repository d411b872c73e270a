"""Changes of one variable at a time, which leave an integral as it is and may make it plainer."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import (
    ONE,
    Formula,
    Op,
    X,
    Y,
    exp,
    log,
    number,
    product,
    rewritten,
    size_of,
    subformulas,
    substituted,
    total,
)
from exactbayes.numerics.plane.logarithm import with_logs_opened
from exactbayes.numerics.plane.polynomials import affine
from exactbayes.numerics.plane.signs import Box, Span

End = Exact | float

_LARGEST_EXPONENT = 200


class Change(NamedTuple):
    """The old variable as a rising function of the new one, which takes over its name."""

    old: Formula
    slope: Formula
    span: Span
    """Of the new variable."""
    back: Callable[[End], End]
    """`old` at one value, for messages."""


def changed(formula: Formula, changes: tuple[Change, Change]) -> tuple[Formula, Box]:
    """The integrand and its range in the new variables."""
    first, second = changes
    box = Box([first.span, second.span])
    moved = rewritten(substituted(formula, {X: first.old, Y: second.old}), _with_powers_out)
    return with_logs_opened(moved, box) * first.slope * second.slope, box


def changes_to_try(
    formula: Formula, box: Box, fixed: frozenset[int]
) -> list[tuple[Change, Change]]:
    """Of both variables and then of each, but for those whose index is in `fixed`."""
    parts = subformulas(formula)
    options = []
    for index, (v, span) in enumerate(zip((X, Y), box.spans, strict=True)):
        found = () if index in fixed else (_to_power(parts, v, span), _to_log(parts, v, span))
        options.append([*filter(None, found), Change(v, ONE, span, lambda end: end)])
    return list(itertools.product(options[0], options[1]))[:-1]


def is_on_a_log_scale(formula: Formula) -> bool:
    """Whether it has inner exponentials, and each is of one variable. Then a change comes first."""
    exponents = _inner_exponents(subformulas(formula))
    return bool(exponents) and all(len(z.variables) == 1 and affine(z) for z in exponents)


def _with_powers_out(part: Formula) -> Formula:
    """exp(k log v + z) as v**k exp(z), for a variable v."""
    if part.op is not Op.EXP:
        return part
    terms = dict(part.args[0].terms())
    powers = [(v, terms.pop(log(v))) for v in (X, Y) if log(v) in terms]
    return product([*powers, (exp(total(terms.items())), 1)])


def _to_power(parts: list[Formula], v: Formula, span: Span) -> Change | None:
    """To exp(k v), where the formula holds that: a scale that was given by its logarithm."""
    slopes = (dict(z.terms()).get(v) for z in _inner_exponents(parts))
    if (k := min(map(size_of, filter(None, slopes)), default=None)) is None:
        return None
    if any(end is not None and size_of(end * k) > _LARGEST_EXPONENT for end in span):
        return None
    lower, upper = (None if end is None else exp(number(end * k)).offset for end in span)
    unit = 1 / Fraction(k)

    def back(end: End) -> End:
        return math.log(end) * unit if end else -math.inf

    return Change(log(v) * unit, v**-1 * unit, (lower or 0, upper), back)


def _inner_exponents(parts: list[Formula]) -> list[Formula]:
    """Of the last part, which is the whole: all but that of the exponential that multiplies it."""
    own = [base for base, _ in parts[-1].factors()]
    return [part.args[0] for part in parts if part.op is Op.EXP and part not in own]


def _to_log(parts: list[Formula], v: Formula, span: Span) -> Change | None:
    """To log v, or to the log of its odds, where the formula holds that logarithm."""
    lower, upper = span
    inside = (part.args[0] for part in parts if part.op is Op.LOG)
    bases = {base for arg in inside for base, _ in arg.factors() if base.variables == v.variables}
    if lower != 0 or v not in bases:
        return None
    if upper is None:
        return Change(exp(v), exp(v), (None, None), math.exp)
    lines = filter(None, map(affine, bases))
    if not any(form[int(v.offset)] * upper + form[-1] == 0 for form in lines):
        return Change(exp(v) * upper, exp(v) * upper, (None, 0), lambda end: upper * math.exp(end))
    old = exp(v) / (exp(v) + 1) * upper
    return Change(old, old / (exp(v) + 1), (None, None), lambda end: upper / (1 + math.exp(-end)))
