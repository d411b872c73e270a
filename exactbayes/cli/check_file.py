"""The format of a check file: sections, each opened by a heading such as `model:`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from exactbayes.checks import reading
from exactbayes.checks.limits import require_short
from exactbayes.errors import LimitError, ModelError, near_miss
from exactbayes.language.source import quoted

MOST_CLAIMS = 60
MOST_DERIVATIONS = 10
MOST_LINES = 120

_HEADINGS = ("model", "observe", "assume", "wrt", "claims", "steps")
_HEADING = re.compile(r"\s*([A-Za-z]+)\s*:(?!=)")


class Line(NamedTuple):
    number: int
    """In the file, from 1."""
    text: str


@dataclass(frozen=True)
class CheckFile:
    """Lines are without their comments and headings, and none is blank."""

    model: tuple[Line, ...] = ()
    observe: tuple[Line, ...] = ()
    assume: tuple[Line, ...] = ()
    wrt: tuple[Line, ...] = ()
    claims: tuple[Line, ...] = ()
    derivations: tuple[tuple[Line, ...], ...] = ()

    @staticmethod
    def read(text: str) -> CheckFile:
        require_short(text)
        sections: list[tuple[str, list[Line]]] = []
        for number, row in enumerate(reading.rows(text), 1):
            row = row.partition("#")[0]
            if heading := _HEADING.match(row):
                name = heading[1].lower()
                if name not in _HEADINGS:
                    hint = near_miss(name, _HEADINGS) or f" There are {', '.join(_HEADINGS)}."
                    raise ModelError(f"Line {number}: there is no section {quoted(name)}.{hint}")
                sections.append((name, []))
                row = " " * heading.end() + row[heading.end() :]
            if row.strip():
                if not sections:
                    raise ModelError(f"Line {number}: expected a heading such as model: or steps:.")
                sections[-1][1].append(Line(number, row))
        joined = {
            heading: tuple(line for name, lines in sections if name == heading for line in lines)
            for heading in _HEADINGS[:-1]
        }
        derivations = tuple(tuple(lines) for name, lines in sections if name == "steps" and lines)
        if len(joined["claims"]) > MOST_CLAIMS or len(derivations) > MOST_DERIVATIONS:
            raise LimitError(
                f"A file is limited to {MOST_CLAIMS} claims and {MOST_DERIVATIONS} derivations."
            )
        if any(len(lines) > MOST_LINES for lines in derivations):
            raise LimitError(f"A section of steps is limited to {MOST_LINES} lines.")
        return CheckFile(**joined, derivations=derivations)


def as_text(lines: tuple[Line, ...]) -> str:
    """With each line where it stood in the file."""
    by_number = dict(lines)
    return "\n".join(by_number.get(number, "") for number in range(1, max(by_number) + 1))
