"""Verdicts on the cells of a box, which is cut at the lines where a factor vanishes or peaks.

Each cell is shown to be finite by an upper bound, or infinite by a lower bound on some strip, or
left open.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.comparable import comparable
from exactbayes.numerics.plane.concavity import is_concave
from exactbayes.numerics.plane.features import line_features
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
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
from exactbayes.numerics.plane.signs import Box, Span
from exactbayes.numerics.plane.strips import Strip
from exactbayes.numerics.plane.survey import thinned
from exactbayes.numerics.plane.verdict import FINITE, UNDECIDED, Divergence, Verdict

_DEEPEST = 2
_ENOUGH_TO_FORESEE = 3
_DIAGONALS: tuple[Ray, ...] = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_GENERIC_POINTS = ((1.237, 0.811), (0.0137, 43.1), (37.9, 0.0211))
_LEAST_EFFORT, _EFFORT_PER_TERM, _COST_OF_A_FAILURE = 2500, 20, 4
"""A cell costs one for each term of its logarithm, and more if no bound shows it to be finite."""


class _Exhausted(Exception):
    """The cells that are left stay open."""


def on_box(formula: Formula, box: Box) -> Iterator[Verdict]:
    """Verdicts that add up to that on the whole. The effort allowed grows with the data."""
    effort: float = _LEAST_EFFORT

    def spend(amount: float) -> float:
        nonlocal effort
        if (effort := effort - amount) < 0:
            raise _Exhausted
        return effort

    try:
        body = factored(formula, box)
        body = replace(body, log=comparable(body.log, box))
        effort += _EFFORT_PER_TERM * len(body.log.terms())
        yield from _on_cells(body, box, spend)
    except (ModelError, _Exhausted):  # The first, where a change of variable met a pole.
        yield UNDECIDED


def _on_cells(
    body: Factored, box: Box, spend: Callable[[float], float], depth: int = 0
) -> Iterator[Verdict]:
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
    sizes: list[int] = []
    for spans in itertools.product(*pieces):
        cell = Box(spans)
        flat = replace(body, log=_flattened(body.log, cell))
        sizes.append(size := len(flat.log.terms()))
        left, to_come = spend(size), len(pieces[0]) * len(pieces[1]) - len(sizes)
        if len(sizes) >= _ENOUGH_TO_FORESEE and min(sizes) * to_come > left:
            raise _Exhausted
        peakless = _without_its_own_peaks(flat, cell) if depth else flat
        if peakless != flat and is_shown_finite(*_at_origin(peakless, cell)):
            continue
        if (found := _on_cell(flat, cell)).is_finite is None:
            spend(size * _COST_OF_A_FAILURE)
        is_to_be_cut = found.is_finite is None and depth < _DEEPEST
        finer = _on_cells(body, cell, spend, depth + 1) if is_to_be_cut else iter(())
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
def _with_squares_as_one(
    term: Formula, index: int, positive: frozenset[Formula]
) -> tuple[Formula, list[Exact]]:
    """In a log of positive terms, each (variable - root)**2 as 1; and those roots."""
    if term.op is not Op.LOG or any(c < 0 for _, c in term.args[0].terms()):
        return term, []
    parts, roots = [], list[Exact]()
    for part, c in term.args[0].terms():
        kept = []
        for base, power in part.factors():
            if power % 2 and base not in positive:
                return term, []
            if not power % 2 and base.variables == {index} and (form := affine(base)) is not None:
                roots.append(-Fraction(form[-1]) / form[index])
            else:
                kept.append((base, power))
        parts.append((product(kept), c))
    return log(total(parts)), roots


def _positive(cell: Box) -> frozenset[Formula]:
    return frozenset(base for base in (ONE, X, Y) if cell.sign(base) > 0)


def _flattened(logs: Formula, cell: Box) -> Formula:
    """Away from its root such a square is bounded both ways, so many terms become one."""
    terms, positive = logs.terms(), _positive(cell)
    for index, (lower, upper) in enumerate(cell.spans):
        if lower is not None and upper is not None:
            for k, (term, c) in enumerate(terms):
                flat, roots = _with_squares_as_one(term, index, positive)
                if not any(lower <= root <= upper for root in roots):
                    terms[k] = flat, c
    return total(terms)


def _without_its_own_peaks(body: Factored, cell: Box) -> Factored:
    """A factor 1/(1 + square) is at most 1, so the few that peak in the cell may be left out."""
    positive = _positive(cell)

    def is_kept(term: Formula, c: Exact) -> bool:
        if c > 0 or term.op is not Op.LOG or term.args[0].offset <= 0:
            return True
        has_root = any(
            lower is not None
            and upper is not None
            and _with_squares_as_one(term, index, positive)[1]
            for index, (lower, upper) in enumerate(cell.spans)
        )
        return not has_root

    return replace(body, log=total(pair for pair in body.log.terms() if is_kept(*pair)))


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
    body, box = _at_origin(body, cell)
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
