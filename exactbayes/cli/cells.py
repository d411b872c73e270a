"""The cells of a data file as exact numbers, whichever way the file writes its decimals."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactbayes.errors import DataError
from exactbayes.language.source import quoted
from exactbayes.numerics.enclosure import Exact

LONGEST_CELL = 1000
_TRUTH = {"true": 1, "false": 0}
_SPACES = " \u00a0\u202f\u2009'’"


class Cell(NamedTuple):
    text: str
    row: int
    column: str

    def error(self, message: str) -> DataError:
        return DataError(f"Row {self.row}, column {quoted(self.column)}: {message}")


def _pattern(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands}{_SPACES}])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+−]?)(?=[{mark}]?[0-9])(?P<whole>{grouped}|[0-9]*)"
        rf"(?:[{mark}](?P<decimals>[0-9]*))?(?:[eE](?P<exponent>[-+]?[0-9]{{1,3}}))?"
        r"(?:\s?(?P<percent>%)|/(?P<divisor>[1-9][0-9]*))?"
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def number_in(text: str, mark: str) -> Exact | None:
    """The value of a cell under this decimal mark; None if it has none."""
    found = _NUMBER[mark].fullmatch(text) if len(text) <= LONGEST_CELL else None
    if found is None:
        return _TRUTH.get(text.lower())
    sign, whole, gap, decimals, exponent, percent, divisor = found.groups("")
    top = int(whole.replace(gap, "") + decimals) * (-1 if sign in ("-", "−") else 1)
    scale = int(exponent or 0) - len(decimals) - 2 * len(percent)
    top, bottom = top * 10 ** max(scale, 0), int(divisor or 1) * 10 ** max(-scale, 0)
    return Fraction(top, bottom) if top % bottom else top // bottom


def is_number(text: str) -> bool:
    return any(number_in(text, mark) is not None for mark in _NUMBER)


def has_decimal_comma(text: str) -> bool:
    return "," in text and number_in(text, ".") is None and number_in(text, ",") is not None


def numbers_in(cells: Sequence[Cell], mark: str | None, *, doubts_points: bool) -> list[Exact]:
    """Without a `mark`, the cells must settle it: 1,5 does and 1,234 does not.

    1.234 is in doubt only if `doubts_points`, as where semicolons part the columns or another
    column has decimal commas.
    """
    texts = {cell.text for cell in cells}
    in_doubt = doubts_points or any("," in text for text in texts)
    marks = mark or (".," if in_doubt else ".")
    readings = [{text: number_in(text, each) for text in texts} for each in marks]
    readings.sort(key=_failures)
    best, rival = readings[0], readings[-1]
    is_contested = rival is not best and not _failures(rival)
    values = []
    for cell in cells:
        if (value := best[cell.text]) is None:
            raise cell.error(_why_not_a_number(cell.text))
        if is_contested and value != rival[cell.text]:
            raise cell.error(
                f"{cell.text} could have a decimal mark or a thousands mark. "
                "Say which with --decimal point or --decimal comma."
            )
        values.append(value)
    return values


def _failures(reading: dict[str, Exact | None]) -> int:
    return sum(value is None for value in reading.values())


def _why_not_a_number(text: str) -> str:
    if is_number(text):
        return f"{text} has the other decimal mark. Write every number the same way."
    problem = f"{quoted(text)} is not a number." if text else "the cell is empty."
    return f"{problem} Correct it, or delete the row if the value is missing."
