"""Whether an integral over two variables is finite.

The range is cut into cells, at the lines along which a factor vanishes or peaks. Each cell is then
shown to be finite by an upper bound, or infinite by a lower bound on some strip, or left open.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.comparable import comparable
from exactbayes.numerics.plane.concavity import is_concave
from exactbayes.numerics.plane.coordinates import Change, changed, changes_to_try
from exactbayes.numerics.plane.features import line_features
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
    Range,
    X,
    Y,
    log,
    product,
    subformulas,
    substituted,
    total,
)
from exactbayes.numerics.plane.inequalities import with_logs_paired
from exactbayes.numerics.plane.logarithm import Factored, factored
from exactbayes.numerics.plane.majorants import is_shown_finite, to_quadrant
from exactbayes.numerics.plane.newton_polygon import (
    AXES,
    QUADRANT,
    Ray,
    as_quotient,
    bends,
    in_order,
)
from exactbayes.numerics.plane.polynomials import affine, expanded, gathered
from exactbayes.numerics.plane.rates import level_shares, rates_of
from exactbayes.numerics.plane.signs import Box, Span, bounding_box
from exactbayes.numerics.plane.strips import Strip
from exactbayes.numerics.plane.survey import thinned

_DEEPEST = 2
_DIAGONALS: tuple[Ray, ...] = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_GENERIC_POINTS = ((1.237, 0.811), (0.0137, 43.1), (37.9, 0.0211))


@dataclass(frozen=True)
class Divergence:
    sign: int
    """Of the integrand there; 0 if it is not known."""
    ends: tuple[Exact | float | None, Exact | float | None]
    """What each variable tends to; None where it stays, or follows a curve."""
    power: Exact | float | None = None
    """Of the first variable that grows without bound, if the integrand is like one."""


@dataclass(frozen=True)
class Verdict:
    is_finite: bool | None
    divergences: tuple[Divergence, ...] = ()
    open_signs: frozenset[int] = frozenset()
    """The signs that the integrand may have where it was not shown to be finite."""
    edges: frozenset[tuple[int, Exact]] = frozenset()
    """(a variable's index, its value) for the lines between cells, of which nothing was shown."""

    def __add__(self, other: Verdict) -> Verdict:
        """Of two parts of a range, or of two terms that do not cancel."""
        both = {self.is_finite, other.is_finite}
        is_finite = False if False in both else None if None in both else True
        signs = self.open_signs | other.open_signs
        return Verdict(
            is_finite, self.divergences + other.divergences, signs, self.edges | other.edges
        )


FINITE = Verdict(True)
UNDECIDED = Verdict(None, open_signs=frozenset({-1, 1}))


@lru_cache(maxsize=64)
def verdict(
    formula: Formula, ranges: tuple[Range, Range], counts: frozenset[int] = frozenset()
) -> Verdict:
    """A variable whose index is in `counts` stands for a count, and is never rescaled."""
    box = bounding_box(ranges)
    lower, upper = ranges[1]
    found = _in_any_coordinates(formula, box, counts)
    if found.is_finite or not any(end and end.variables for end in (lower, upper)):
        return found
    if lower and upper:
        formula = substituted(formula, {Y: lower + (upper - lower) * Y}) * (upper - lower)
    else:
        formula = substituted(formula, {Y: lower + Y if lower else (upper or ONE) - Y})
    box = Box([box.spans[0], (0, 1 if lower and upper else None)])
    return _unplaced(_in_any_coordinates(formula, box, counts))


def _in_any_coordinates(formula: Formula, box: Box, counts: frozenset[int]) -> Verdict:
    """Other coordinates are tried as soon as one cell is left open, and dropped likewise."""
    cells = _on_box(formula, box)
    found, is_whole = _until_undecided(cells)
    if is_whole:
        return found
    if found.is_finite is None and _is_finite_along_ridges(formula, box):
        return FINITE
    for changes in changes_to_try(formula, box, counts):
        with suppress(ModelError):
            other, is_whole = _until_undecided(_on_box(*changed(formula, changes)))
            if is_whole:
                places = (_changed_back(place, changes) for place in other.divergences)
                return replace(other, divergences=tuple(places))
    return sum(cells, found)


def _until_undecided(cells: Iterator[Verdict]) -> tuple[Verdict, bool]:
    """Their sum as far as the first that is undecided, and whether there was none such."""
    found = FINITE
    for cell in cells:
        found += cell
        if cell.is_finite is None:
            return found, False
    return found, True


def _changed_back(place: Divergence, changes: tuple[Change, Change]) -> Divergence:
    pairs = zip(place.ends, changes, strict=True)
    first, second = (None if end is None else change.back(end) for end, change in pairs)
    return Divergence(place.sign, (first, second))


def _is_finite_along_ridges(formula: Formula, box: Box) -> bool:
    """On the whole plane, with two of its squared affine functions as the variables."""
    if box.spans != ((None, None),) * 2:
        return False
    formula = box.settled(formula)
    bases = (base for part in subformulas(formula) for base, power in part.factors() if power == 2)
    forms = [form for form in map(affine, bases) if form is not None]
    for (a, b, c), (d, e, f) in itertools.product(forms[:1], forms[1:]):
        if determinant := Fraction(a * e - b * d):
            u, v = (X - c) / determinant, (Y - f) / determinant
            moved = substituted(formula, {X: u * e - v * b, Y: v * a - u * d})
            return all(cell.is_finite for cell in _on_box(moved, box))
    return False


def _unplaced(found: Verdict) -> Verdict:
    places = (Divergence(part.sign, (part.ends[0], None)) for part in found.divergences)
    return replace(found, divergences=tuple(places))


def _on_box(formula: Formula, box: Box) -> Iterator[Verdict]:
    try:
        body = factored(formula, box)
        body = replace(body, log=comparable(body.log, box))
        yield from _on_cells(body, box)
    except ModelError:  # A change of variable met a pole.
        yield UNDECIDED


def _on_cells(body: Factored, box: Box, depth: int = 0) -> Iterator[Verdict]:
    """Cut first where the sign may change; then, where that is not enough, at some of the peaks."""
    shapes = box.settled(body.log) if depth else body.weight
    pieces = [
        _pieces(span, _cuts(body, shapes, v, box), is_thinned=depth > 0)
        for span, v in zip(box.spans, (X, Y), strict=True)
    ]
    if depth and len(pieces[0]) * len(pieces[1]) == 1:
        return
    edges = ((k, lower) for k, spans in enumerate(pieces) for lower, _ in spans[1:])
    yield Verdict(True, edges=frozenset((k, at) for k, at in edges if at is not None))
    for spans in itertools.product(*pieces):
        cell = Box(spans)
        if depth and _is_finite_without_its_own_peaks(body, cell):
            continue
        found = _on_cell(body, cell)
        is_to_be_cut = found.is_finite is None and depth < _DEEPEST
        finer = _on_cells(body, cell, depth + 1) if is_to_be_cut else iter(())
        yield next(finer, found)
        yield from finer


def _cuts(body: Factored, shapes: Formula, unknown: Formula, box: Box) -> set[Exact]:
    found = line_features([body.gate], shapes, unknown, box)
    points = {point.offset for point in (*found.breaks, *found.landmarks) if point.is_number}
    return {0, *points, *([1] if log(unknown) in subformulas(body.weight) else [])}


def _pieces(span: Span, cuts: set[Exact], is_thinned: bool) -> list[Span]:
    lower, upper = span
    inside = (c for c in cuts if (lower is None or lower < c) and (upper is None or c < upper))
    kept = sorted(set(thinned(sorted(inside)))) if is_thinned else sorted(inside)
    return list(itertools.pairwise([lower, *kept, upper]))


@lru_cache(maxsize=4096)
def _with_squares_as_one(term: Formula, index: int) -> tuple[Formula, list[Exact]]:
    """In a log of positive terms, each (variable - root)**2 as 1; and those roots."""
    if term.op is not Op.LOG or any(c < 0 for _, c in term.args[0].terms()):
        return term, []
    parts, roots = [], list[Exact]()
    for part, c in term.args[0].terms():
        kept = []
        for base, power in part.factors():
            if power % 2 and base != ONE:
                return term, []
            if base.variables == {index} and (form := affine(base)) is not None:
                roots.append(-Fraction(form[-1]) / form[index])
            else:
                kept.append((base, power))
        parts.append((product(kept), c))
    return log(total(parts)), roots


def _flattened(logs: Formula, cell: Box) -> Formula:
    """Away from its root such a square is bounded both ways, so many terms become one."""
    terms = logs.terms()
    for index, (lower, upper) in enumerate(cell.spans):
        if lower is not None and upper is not None:
            for k, (term, c) in enumerate(terms):
                flat, roots = _with_squares_as_one(term, index)
                if not any(lower <= root <= upper for root in roots):
                    terms[k] = flat, c
    return total(terms)


def _is_finite_without_its_own_peaks(body: Factored, cell: Box) -> bool:
    """A factor 1/(1 + square) is at most 1, so the few that peak in the cell may be left out."""

    def is_kept(term: Formula, c: Exact) -> bool:
        if c > 0 or term.op is not Op.LOG or term.args[0].offset <= 0:
            return True
        has_root = any(
            lower is not None and upper is not None and _with_squares_as_one(term, index)[1]
            for index, (lower, upper) in enumerate(cell.spans)
        )
        return not has_root

    logs = total(pair for pair in _flattened(body.log, cell).terms() if is_kept(*pair))
    return is_shown_finite(*_at_origin(replace(body, log=logs), cell))


def _at_origin(body: Factored, cell: Box) -> tuple[Factored, Box]:
    """The cell has a finite end for each variable, which becomes the origin."""
    moves, spans = {}, []
    for v, (lower, upper) in zip((X, Y), cell.spans, strict=True):
        moves[v] = -v + (upper or 0) if lower is None else v + lower
        spans.append((0, None if lower is None or upper is None else upper - lower))
    box = Box(spans)
    parts = (box.settled(substituted(part, moves)) for part in (body.gate, body.weight, body.log))
    return Factored(*parts), box


def _on_cell(body: Factored, cell: Box) -> Verdict:
    body, box = _at_origin(replace(body, log=_flattened(body.log, cell)), cell)
    if body.gate == ZERO or is_shown_finite(body, box):
        return FINITE
    sign = box.sign(body.gate * body.weight)
    found = _divergences(body, box, cell, sign)
    return Verdict(False if found else None, found, frozenset({sign} if sign else {-1, 1}))


def _divergences(body: Factored, box: Box, cell: Box, sign: int) -> tuple[Divergence, ...]:
    """One for each sign that is found."""
    rates = rates_of(body.log.terms(), box)
    rates.add_polynomial(box)
    along = rates.along(box)
    values, jacobian = to_quadrant(box)
    gate, weight, logs = (substituted(part, values) for part in (body.gate, body.weight, body.log))
    stretched = Factored(gate, weight, gathered(with_logs_paired(logs, QUADRANT)) + jacobian)
    points = [*_GENERIC_POINTS, *((float(1 - w), float(w)) for w in level_shares(along)[:3])]
    found: dict[int, Divergence] = {}
    for ray, point in itertools.product(_rays(stretched), points):
        if (growth := Strip(ray, point).divergence(stretched)) is not None:
            power = (
                None
                if values or max(ray) <= 0
                else growth.order / Fraction(next(p for p in ray if p > 0))
            )
            found.setdefault(growth.sign, Divergence(growth.sign, _ends(cell, ray), power))
            if sign or len(found) == 2:
                break
    level = next((w for w, rate in along if rate >= 0), None)
    if not found and level is not None and _is_log_concave(body, rates.rest, box):
        return (Divergence(sign, _ends(cell, (int(level < 1), int(level > 0)))),)
    return tuple(found.values())


def _is_log_concave(body: Factored, rest: list[tuple[Formula, Exact]], box: Box) -> bool:
    """Then, along a ray on which it has no negative rate, it does not fall at all."""
    weight = expanded(body.weight)
    is_plain = body.gate.is_number and bool(weight) and min(map(min, weight or ())) >= 0
    logs = [term.args[0] if term.op is Op.LOG else ZERO for term, _ in rest]
    is_slow = all(affine(inside) and box.sign(inside, strict=True) > 0 for inside in logs)
    return is_plain and is_slow and is_concave(body.log, box)


def _rays(body: Factored) -> list[Ray]:
    sums = [part for part in subformulas(body.gate, body.weight, body.log) if part.op is Op.SUM]
    small = (part for part in sums if len(part.args) <= 6)
    bases = {base for part in small for base, _ in as_quotient(part) or ()}
    bases.add(total((t, 1) for t, _ in [*body.log.terms(), (ONE, 1)] if expanded(t)))
    return in_order([*AXES, *_DIAGONALS, *bends(bases)])


def _ends(cell: Box, ray: Ray) -> tuple[Exact | float | None, Exact | float | None]:
    ends: list[Exact | float | None] = []
    for (lower, upper), speed in zip(cell.spans, ray, strict=True):
        near, far = (
            (upper, -math.inf) if lower is None else (lower, math.inf if upper is None else upper)
        )
        ends.append(far if speed > 0 else near if speed < 0 else None)
    return ends[0], ends[1]
