"""Cutting a person's text at its relations, so that each piece is one formula."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from exactbayes.algebra.conditions import TRUE, AllOf, Condition
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, symbol
from exactbayes.algebra.vectors import Vector
from exactbayes.checks.limits import MOST_ASSUMPTIONS, require_short, within_limits
from exactbayes.errors import LimitError, ModelError
from exactbayes.language import canonical_name, parse_expression
from exactbayes.language.functions import OVER_A_VECTOR, SYNONYMS
from exactbayes.language.source import LINE_BREAK, quoted
from exactbayes.language.syntax import Parser

NAME = re.compile(r"[^\W\d][\w']*")
_MARK = re.compile(
    r"(?P<comment>#[^\r\n\u2028\u2029]*)|(?P<open>[(\[{])|(?P<close>[)\]}])"
    r"|(?P<relation>∝|\\?\bpropto\b|[~∼≈]|(?<![<>=!:])=(?!=))|(?P<where>,?[ \t]*\bfor\b)"
)
_NAMES_A_DENSITY = re.compile(
    # p(1 - p) is no name, but a product that lacks its *.
    r"(?<![\w'])(?:[pPfqL]|Pr|pi|π)(?:_\w+)?\((?:[\w'\s,]+\)|(?:[^()]|\([^()]*\))*?[|<>=≤≥])"
    r"|(?<![\w'])(?:E|Var|SD)\(|^(?:E|Var|SD)\[(?!\d+\]|[ijk]\])"
)
_ONE_CALL = re.compile(r"\w+[(\[]((?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*)[)\]]")
_PUNCTUATION = re.compile(r"(?:[,;]|(?<![\d.])\.)$")
_GIVEN_A_VALUE = re.compile(r"\s*[^|~∼=\s][^|~∼=\n]*\|[^~∼\n]*[~∼]")
_END = r"[^,=<>]{1,80}?"
_COUNTING = re.compile(
    rf"(?<![\w'])([\w']{{1,40}}) ?= ?((?:{_END},){{1,6}}) ?(?:\.\.\.|…)"
    rf"(?:,({_END})(?= and |,|\s*$))?"
)
_LISTING = re.compile(r"(?<![\w'])([\w']{1,40}) ?= ?(-?[\d./]+(?:, ?-?[\d./]+)+)(?= and |\s*$)")


@dataclass(frozen=True)
class Piece:
    """`relation text for where`. The relation is =, ≈, ∝ or ~, or empty at the start."""

    relation: str
    text: str
    where: str
    row: int
    """Of the start of its text, from 0."""
    column: int

    @property
    def has_a_name(self) -> bool:
        """Whether it holds p(y | theta), E[theta] or the like, which has no value of its own."""
        return _NAMES_A_DENSITY.search(self.text) is not None

    @property
    def is_a_name(self) -> bool:
        """Whether it is just one of those, which says what follows and claims nothing."""
        is_named = _NAMES_A_DENSITY.match(self.text) or "|" in self.text
        return bool(is_named and _ONE_CALL.fullmatch(self.text))

    @property
    def subject(self) -> str:
        """The theta of p(theta | y), or of theta | y."""
        call = _ONE_CALL.fullmatch(self.text) if self.is_a_name else None
        return (call[1] if call else self.text).partition("|")[0].strip()

    @property
    def in_place(self) -> str:
        """The text, where it stood, so that an error has the right line and column."""
        return "\n" * self.row + " " * self.column + self.text

    @property
    def alone(self) -> str:
        """As a claim of its own, still in its place."""
        before = "\n" * self.row + self.relation.ljust(self.column)
        return before + self.text + (f" for {self.where}" if self.where else "")


def pieces(text: str) -> list[Piece]:
    require_short(text)
    text = _MARK.sub(lambda mark: "" if mark["comment"] else mark.group(), text)
    return list(_pieces(re.sub(LINE_BREAK, "\n", text)))


def from_the_first(later: Iterable[Piece]) -> Iterator[Piece]:
    """Each with the relation that joins it to the start of the chain: after one ∝, always ∝."""
    is_loose = False
    for piece in later:
        is_loose |= piece.relation == "∝"
        yield replace(piece, relation="∝") if is_loose and piece.relation != "~" else piece


def _pieces(text: str) -> Iterator[Piece]:
    relation, start, depth = "", 0, 0
    where: re.Match[str] | None = None

    def piece(end: int) -> Piece:
        body = text[start : where.start() if where else end]
        first = start + len(body) - len(body.lstrip())
        row, column = text.count("\n", 0, first), first - text.rfind("\n", 0, first) - 1
        parts = body, text[where.end() : end] if where else ""
        body, condition = (_PUNCTUATION.sub("", part.strip()).rstrip() for part in parts)
        return Piece(relation, body, condition, row, column)

    for mark in _MARK.finditer(text):
        depth += bool(mark["open"]) - bool(mark["close"])
        if depth <= 0 and mark["where"]:
            where = where or mark
        elif depth <= 0 and mark["relation"]:
            if where and "\n" not in text[where.end() : mark.start()]:
                continue  # As in: for N = 1, 2, ...
            if mark.group() == "=" and _GIVEN_A_VALUE.match(text, start):
                continue  # As in: theta | y = 7 ~ ...
            yield piece(mark.start())
            relation = {"=": "=", "≈": "≈", "~": "~", "∼": "~"}.get(mark.group(), "∝")
            start, where = mark.end(), None
    yield piece(len(text))


def formula(text: str, defined: Collection[str], vectors: Collection[str]) -> Expr:
    expr = parse_expression(text, defined=defined, vectors=vectors)
    if isinstance(expr, Vector):
        raise ModelError(f"Expected one formula, not the list {quoted(text)}.")
    return within_limits(expr)


def condition(text: str, defined: Collection[str], vectors: Collection[str]) -> Expr:
    """Commas may join several, and a count may be written N = 1, 2, ... or k = 0, 1."""
    require_short(text)
    if not text.strip():
        return TRUE
    text = _COUNTING.sub(lambda found: _counted(*found.groups()), text)
    text = _LISTING.sub(r"\1 in {\2}", text)
    parts = parse_expression(f"[{text}]", defined=defined, vectors=vectors).args
    if not all(isinstance(part, Condition) or part in (0, 1) for part in parts):
        raise ModelError(f"Expected a condition such as a > 0, not {quoted(text)}.")
    return within_limits(AllOf(*parts))


def _counted(x: str, firsts: str, last: str | None) -> str:
    """x = 0, 2, 4, ..., n in the notation. The terms that are written out give the step."""
    terms = firsts.split(",")[:-1]
    steps = {parse_expression(f"({b}) - ({a})") for a, b in pairwise(terms)}
    if steps <= {ONE}:
        return f"{x} in Integers({terms[0]}, {last or 'oo'})"
    if len(steps) > 1 or ZERO in steps:
        raise ModelError(f"The values {quoted(firsts)} ... are not evenly spaced.")

    def position(value: str) -> str:
        return f"(({value}) - ({terms[0]}))/(({terms[1]}) - ({terms[0]}))"

    return f"{position(x)} in Integers(0, {position(last) if last else 'oo'})"


def listed(given: object, what: str) -> list[str]:
    """One text or several, where `what` is the argument's name."""
    items = [] if given is None else [given] if isinstance(given, str) else given
    texts: list[Any] = list(items) if isinstance(items, Iterable) else [items]
    if not all(isinstance(text, str) for text in texts):
        raise ModelError(f"{what} takes text, or a list of texts.")
    if len(texts) > MOST_ASSUMPTIONS:
        raise LimitError(f"{what} is limited to {MOST_ASSUMPTIONS} entries.")
    return texts


def names(wrt: object) -> list[str]:
    return [canonical_name(name) for name in " ".join(listed(wrt, "wrt")).replace(",", " ").split()]


def symbols(text: str) -> set[Symbol]:
    """Every word in it, without parsing."""
    return {symbol(canonical_name(word)) for word in NAME.findall(text)}


def rows(text: str) -> list[str]:
    return re.split(LINE_BREAK, text)


def domain(text: str) -> list[str]:
    """What its roots and logarithms need, which is lost once sqrt(x)^2 has been read as x.

    Nothing is said of a formula with cases, since they may guard a root.
    """
    whole = Parser(text).whole_text()
    if any(tree.kind in ("compare", "if") for tree in whole.walk()):
        return []
    needs, pending = [], [whole]
    while pending:
        tree = pending.pop()
        name = SYNONYMS.get(tree.text, tree.text) if tree.kind == "call" else ""
        if name in ("sqrt", "log"):
            (argument,) = tree.parts
            needs.append(
                f"{text[argument.start : argument.end]} {'>' if name == 'log' else '>='} 0"
            )
        if name not in OVER_A_VECTOR and name != "integral":  # Those bind a name.
            pending += tree.parts
    return needs
