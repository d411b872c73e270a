"""A text before it is parsed: its parts, places in it, and errors that point to them."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from exactbayes.errors import ExactBayesError, ModelError

LINE_BREAK = r"\r\n?|[\n\u2028\u2029]"
_LONGEST_QUOTE = 72


def quoted(text: str, around: int = 0) -> str:
    """The text on one short line of printable characters, keeping the part around an offset."""
    start = max(0, min(around - _LONGEST_QUOTE // 2, len(text) - _LONGEST_QUOTE))
    end = start + _LONGEST_QUOTE
    words = " ".join(text[start:end].split())
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in words)
    return ("..." if text[:start].strip() else "") + shown + ("..." if text[end:].strip() else "")


@dataclass(frozen=True)
class Where:
    """A statement or a call, for a message to name.

    >>> print(Where(3, 1, "y ~ Poisson(r)"))
    line 3 (y ~ Poisson(r))
    """

    line: int
    column: int
    text: str

    def __str__(self) -> str:
        return f"line {self.line} ({self.text})"


class Source:
    """A text. Tokens and trees hold offsets into it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(found.end() for found in re.finditer(LINE_BREAK, text))]

    def where(self, start: int, end: int) -> Where:
        line = bisect_right(self._line_starts, start)
        return Where(line, start - self._line_starts[line - 1] + 1, quoted(self.text[start:end]))

    def error(
        self, offset: int, message: str, kind: type[ExactBayesError] = ModelError
    ) -> ExactBayesError:
        place = self.where(offset, offset)
        line = re.split(LINE_BREAK, self.text)[place.line - 1]
        quote = f" ({quoted(line, place.column)})" if line.strip() else ""
        return kind(f"Line {place.line}, column {place.column}{quote}: {message}")


def between_commas(text: str) -> list[str]:
    """Its parts between the commas that are outside any brackets. It need not parse."""
    parts, depth = [""], 0
    for piece in re.split(r"([][(){},])", text):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts if parts[-1].strip() else parts[:-1]


def entries_of(text: str) -> list[str] | None:
    """The parts of [a, b] or (a, b); None if it is no list."""
    text = text.strip()
    depths = list(accumulate((letter in "([") - (letter in ")]") for letter in text))
    if not text.startswith(("[", "(")) or depths[-1] or 0 in depths[:-1]:
        return None
    entries = between_commas(text[1:-1])
    return None if text[0] == "(" and len(entries) < 2 else entries
