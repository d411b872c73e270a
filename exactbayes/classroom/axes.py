"""A grid's axes: from what a user passes, floats included, to the exact points that were meant."""

from __future__ import annotations

from collections.abc import Sized
from fractions import Fraction
from typing import Any

from exactbayes.algebra.node import exact
from exactbayes.algebra.vectors import Data, exact_datum
from exactbayes.display.text import to_text
from exactbayes.errors import LimitError, ModelError
from exactbayes.inference.lattice.points import MOST_POINTS
from exactbayes.numerics.accumulation import plain
from exactbayes.numerics.enclosure import Exact
from exactbayes.values.conversion import is_vector, to_scalar, to_vector
from exactbayes.values.numeric import whole_number
from exactbayes.values.runs import as_run, digits_held, even_run, tidied


def linspace(start: object, stop: object, count: int) -> list[Fraction]:
    """So many evenly spaced points, both ends included, as exact fractions.

    >>> [str(x) for x in eb.linspace(0, 0.3, 4)]
    ['0', '1/10', '1/5', '3/10']
    """
    ends = [to_scalar(end, "An end of linspace") for end in (start, stop)]
    if not all(end.is_Rational for end in ends):
        raise ModelError(f"linspace needs ends that are rational, not {to_text(tuple(ends))}.")
    count = whole_number(count, "The number of points", 2)
    if count > MOST_POINTS:
        raise LimitError(f"linspace is limited to {MOST_POINTS:,} points.")
    return even_run(exact(ends[0]), exact(ends[1]), count)


def read_axis(name: str, given: Any) -> tuple[Exact, ...]:
    """Its points, rising."""
    if not is_vector(given) or not isinstance(given, Sized):
        raise ModelError(f"{name} needs a list of values, such as linspace(0, 1, 101) or a range.")
    if isinstance(given, range) and given[MOST_POINTS:] or len(given) > MOST_POINTS:
        raise LimitError(f"An axis is limited to {MOST_POINTS:,} values.")
    vector = to_vector(given, name)
    if not isinstance(vector, Data) or not vector.values:
        raise ModelError(f"The axis of {name} needs one or more rational numbers.")
    rising = sorted(vector.values)
    digits = min(filter(None, map(digits_held, given)), default=0)  # type: ignore[call-overload]
    points = as_run(rising, digits) if digits else None
    if points is None:
        points = [tidied(x, digits) if digits else x for x in map(exact_datum, rising)]
        if len(set(points)) < len(points):
            raise ModelError(f"The axis of {name} has a value twice.")
    return tuple(map(plain, points))  # type: ignore[arg-type]
