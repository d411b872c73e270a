"""Whether an integral over two variables is finite, in whichever coordinates show it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from exactbayes.errors import ModelError
from exactbayes.numerics.plane.cells import on_box
from exactbayes.numerics.plane.coordinates import Change, changed, changes_to_try, is_on_a_log_scale
from exactbayes.numerics.plane.formula import (
    ONE,
    Formula,
    Range,
    X,
    Y,
    subformulas,
    substituted,
)
from exactbayes.numerics.plane.polynomials import affine
from exactbayes.numerics.plane.signs import Box, bounding_box
from exactbayes.numerics.plane.verdict import FINITE, Divergence, Verdict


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
    """Each choice is dropped as soon as it leaves a cell open."""
    changes = changes_to_try(formula, box, counts)
    first = 1 if changes and is_on_a_log_scale(formula) else 0
    if found := _after_a_change(formula, changes[:first]):
        return found
    cells = on_box(formula, box)
    found, is_whole = _until_undecided(cells)
    if is_whole:
        return found
    if found.is_finite is None and _is_finite_along_ridges(formula, box):
        return FINITE
    return _after_a_change(formula, changes[first:]) or sum(cells, found)


def _after_a_change(formula: Formula, choices: list[tuple[Change, Change]]) -> Verdict | None:
    for changes in choices:
        with suppress(ModelError, OverflowError):
            found, is_whole = _until_undecided(on_box(*changed(formula, changes)))
            if is_whole:
                places = (_changed_back(place, changes) for place in found.divergences)
                return replace(found, divergences=tuple(places))
    return None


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
            return all(cell.is_finite for cell in on_box(moved, box))
    return False


def _unplaced(found: Verdict) -> Verdict:
    places = (Divergence(part.sign, (part.ends[0], None)) for part in found.divergences)
    return replace(found, divergences=tuple(places))
