"""Columns of numbers from a CSV file, as spreadsheets and people save it.

Whatever could change the data gets an error that names its row. Only blank rows, and the words
above the header, are passed over.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import dropwhile, islice
from typing import NamedTuple

from exactbayes.cli.cells import Cell, has_decimal_comma, is_number, numbers_in
from exactbayes.errors import DataError, near_miss
from exactbayes.language import canonical_name
from exactbayes.language.source import quoted
from exactbayes.numerics.enclosure import Exact

_DELIMITERS = "\t;,| "
"""The first suits a file of one column, whose commas and spaces belong to its numbers."""
_HEADER_WITHIN = 100
_FROM_FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "0123456789.+-%"}
_PREAMBLE = re.compile(r"# |sep=")
_SUMMARY = re.compile(r"(grand |sub-?)?totals?\b.*|(sum|mean|average|avg|median)\W*", re.IGNORECASE)


class Column(NamedTuple):
    heading: str
    values: list[Exact]


class _Row(NamedTuple):
    number: int
    cells: list[str]


class _Header(NamedTuple):
    delimiter: str
    row: _Row
    positions: dict[str, list[int]]
    """The cells that match each variable."""

    @property
    def width(self) -> int:
        return max(position for position, cell in enumerate(self.row.cells, 1) if cell)


def read_columns(
    text: str,
    headings: Mapping[str, str],
    *,
    required: Collection[str] = (),
    bare: str | None = None,
    decimal_mark: str | None = None,
) -> dict[str, Column]:
    """The column of each variable whose heading is in the file.

    Each variable in `required` must have one. A file of one column with no header belongs to
    the variable `bare`.

    >>> read_columns("Day;Count\\nMon;53\\nTue;5,5\\n", {"y": "count"})
    {'y': Column(heading='Count', values=[53, Fraction(11, 2)])}
    """
    text = text.translate(_FROM_FULL_WIDTH)
    header = _best_header(text, headings)
    if header is None:
        return _bare_column(text, headings, required, bare, decimal_mark)
    for variable in required:
        if variable not in header.positions:
            raise _no_column(variable, headings[variable], header.row.cells)
    rows = _body(text, header)
    cells = [
        Cell(row.cells[k] if k < len(row.cells) else "", row.number, header.row.cells[k])
        for row in rows
        for (k,) in header.positions.values()
    ]
    doubts_points = header.delimiter == ";" or any(
        has_decimal_comma(cell) for row in rows for cell in row.cells
    )
    values = numbers_in(cells, decimal_mark, doubts_points=doubts_points)
    return {
        variable: Column(header.row.cells[k], values[first :: len(header.positions)])
        for first, (variable, (k,)) in enumerate(header.positions.items())
    }


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """Those that are not blank. A lone "" is no blank row: it is how one empty cell is saved."""
    lines = io.StringIO(text, newline=None).readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            stripped = [cell.strip() for cell in cells]
            if any(stripped) or lines[reader.line_num - 1].strip() == '""':
                yield _Row(number, stripped)
    except csv.Error as error:
        raise DataError(f"Row {number + 1} cannot be read ({error}). Check its quotes.") from None


def _first_rows(text: str, delimiter: str) -> Iterator[_Row]:
    try:
        yield from islice(_rows(text, delimiter), _HEADER_WITHIN)
    except DataError:
        return  # With the right delimiter, reading the body reports it.


def _loosely(heading: str) -> str:
    return re.sub(r"[\s_.-]+", "_", canonical_name(heading.strip()).casefold())


def _matches(cells: Sequence[str], headings: Mapping[str, str]) -> dict[str, list[int]]:
    """Letter case decides only between names that differ in nothing else, such as n and N."""
    exact = [canonical_name(cell) for cell in cells]
    wanted = {variable: canonical_name(heading.strip()) for variable, heading in headings.items()}
    loose = [None if cell in wanted.values() else _loosely(cell) for cell in exact]
    found = {}
    for variable, heading in wanted.items():
        among, sought = (exact, heading) if heading in exact else (loose, _loosely(heading))
        if sought in among:
            found[variable] = [k for k, cell in enumerate(among) if cell == sought]
    return found


def _best_header(text: str, headings: Mapping[str, str]) -> _Header | None:
    """The row that names the most variables. A title may name one too, but no numbers follow it."""
    best, best_score = None, (0, False)
    for delimiter in _DELIMITERS:
        rows = list(_first_rows(text, delimiter))
        for row, below in zip(rows, [*rows[1:], None], strict=False):
            positions = _matches(row.cells, headings)
            under = below.cells if below else []
            has_data = any(k < len(under) and is_number(under[k]) for k, *_ in positions.values())
            is_split_title = delimiter == " " and not (has_data and len(under) == len(row.cells))
            if positions and not is_split_title and (len(positions), has_data) > best_score:
                best, best_score = _Header(delimiter, row, positions), (len(positions), has_data)
    return best


def _body(text: str, header: _Header) -> list[_Row]:
    for variable, positions in header.positions.items():
        if len(positions) > 1:
            places = " and ".join(str(k + 1) for k in positions[:2])
            raise DataError(f"Row {header.row.number}: columns {places} both match {variable}.")
    width, body = header.width, []
    for row in _rows(text, header.delimiter):
        if row.number > header.row.number:
            _check_row(row, width, is_spaced=header.delimiter == " ")
            body.append(row)
        elif row.number < header.row.number and _is_data(row, header):
            raise DataError(
                f"Row {row.number} has data, but the header is row {header.row.number}."
            )
    if not body:
        raise DataError(f"There are no data below the header in row {header.row.number}.")
    return body


def _is_data(row: _Row, header: _Header) -> bool:
    return all(is_number(cell) for cell in row.cells) and len(row.cells) >= header.width


def _check_row(row: _Row, width: int, *, is_spaced: bool) -> None:
    if any(row.cells[width:]) or (is_spaced and not all([*row.cells, ""][:width])):
        raise DataError(
            f"Row {row.number} has {len(row.cells)} cells and the header has {width}. "
            "A cell with the separator in it needs quotes."
        )
    if label := next(filter(_SUMMARY.fullmatch, row.cells), None):
        raise DataError(
            f"Row {row.number} ({quoted(label)}) looks like a summary of the data. "
            "Delete it; or if it is data, change that cell."
        )


def _no_column(variable: str, heading: str, cells: Sequence[str]) -> DataError:
    present = [quoted(cell) for cell in cells if cell]
    return DataError(
        f"No column is called {quoted(heading)}; the file has {quoted(', '.join(present))}."
        f"{near_miss(heading, present)} Choose one with --column {variable}=HEADING."
    )


def _is_preamble(row: _Row) -> bool:
    """A comment or a spreadsheet's directive, which cannot be a mistyped value."""
    return bool(_PREAMBLE.match(row.cells[0]))


def _bare_column(
    text: str,
    headings: Mapping[str, str],
    required: Collection[str],
    variable: str | None,
    decimal_mark: str | None,
) -> dict[str, Column]:
    if not text.strip():
        raise DataError("The file is empty.")
    samples = (row for delimiter in _DELIMITERS[:-1] for row in _first_rows(text, delimiter))
    widest = max(
        ([*filter(None, row.cells)] for row in samples if not _is_preamble(row)),
        key=len,
        default=[],
    )
    sought = next(iter(required), variable or next(iter(headings), "y"))
    if len(widest) > 1 and not all(map(is_number, widest)):
        raise _no_column(sought, headings.get(sought, sought), widest)
    rows = dropwhile(_is_preamble, _rows(text, _DELIMITERS[0]))
    cells = [Cell(" ".join(row.cells).rstrip(",; "), row.number, "1") for row in rows]
    for cell in cells:
        if cell is cells[0] and re.search(r"[^\W\d]", cell.text) and not is_number(cell.text):
            raise cell.error(
                f"{quoted(cell.text)} is neither a number nor {headings.get(sought, sought)}. "
                f"If the column has a heading, name it with --column {sought}=HEADING."
            )
        if re.search("[0-9][;| ]" if decimal_mark else "[0-9][;| ,]", cell.text):
            raise DataError(
                f"Row {cell.row} has several columns, and no header names them. Add one; or, if "
                "a comma there is inside one number, give --decimal point or --decimal comma."
            )
    if variable is None or not cells:
        raise DataError("The column has no header. Add a first line with its variable's name.")
    return {variable: Column("1", numbers_in(cells, decimal_mark, doubts_points=False))}
