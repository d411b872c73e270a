"""A derivation, line by line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import TRUE, AllOf, Comparison
from exactbayes.algebra.indexed import ForAll
from exactbayes.algebra.node import (
    ONE,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    fresh_symbol,
    symbol,
    walk,
)
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Element, Length, length
from exactbayes.checks import reading
from exactbayes.checks.decimals import Printed, judge_printed, printed_in
from exactbayes.checks.formulas import judge_formula
from exactbayes.checks.labels import opening
from exactbayes.checks.limits import MOST_STEPS
from exactbayes.checks.proving.closed_forms import closed
from exactbayes.checks.ranges import oriented, taken_for_granted
from exactbayes.checks.setting import Setting, require_indices, vectors_in
from exactbayes.checks.verdict import Verdict, weakest
from exactbayes.display.steps import Lines, phrase
from exactbayes.errors import LimitError, ModelError, near_miss
from exactbayes.language.elementwise import evident_vectors
from exactbayes.language.syntax import Parser
from exactbayes.values.conversion import to_data
from exactbayes.values.value import Value

_DATA = re.compile(rf"\s*({reading.NAME.pattern})\s*==?\s*(\[[^\[\]]*\])\s*")


@dataclass(frozen=True, repr=False)
class ChainVerdict(Verdict):
    """The verdict on a whole derivation: that of its weakest line, with each line's in `lines`.

    >>> eb.check_steps("(a + b)^2 \\n = a^2 + b^2").lines[2].status
    'refuted'
    """

    lines: Mapping[int, Verdict] = field(default_factory=dict)
    """By number, counting the lines that are not blank from 1."""
    first_error: int | None = None
    """The number of the first line that is refuted."""

    __hash__ = Verdict.__hash__

    def shown(self) -> object:
        lines = (phrase("line {}: {}", *pair) for pair in self.lines.items())
        return Lines((phrase("{}: {}", self.status, self.why), *lines))

    def plain_data(self) -> dict[str, Any]:
        lines = [{"line": number, **line.plain_data()} for number, line in self.lines.items()]
        return super().plain_data() | {"first_error": self.first_error, "lines": lines}


def check_steps(
    text: str, wrt: str | Iterable[str] | None = None, assume: str | Iterable[str] = ()
) -> ChainVerdict:
    """Judges each line of a derivation against the one before, to which = or ∝ joins it.

    `wrt` names the variables that ∝ is about. A name is any real number unless `assume` says more.

    >>> eb.check_steps('''
    ...     binomial(n, y) * t^y * (1 - t)^(n - y) * t^(a - 1)
    ...     ∝ t^(a + y - 1) * (1 - t)^(n - y)
    ...     ∝ t^(a + y - 1)
    ... ''', wrt="t", assume=["0 < t < 1", "y in Integers(0, n)"]).first_error
    3
    """
    chain = Chain(text, wrt, assume)
    rows = reading.rows(text)
    lines: dict[int, Verdict] = {}
    for row, verdict in chain.verdicts():
        number = sum(bool(line.strip()) for line in rows[: row + 1])
        lines[number] = weakest((lines.get(number, verdict), verdict))
    worst = weakest(lines.values())
    number = next(number for number, line in lines.items() if line is worst)
    why = {
        "proved": phrase("every line follows from the one before"),
        "consistent": phrase("no line is wrong, but line {} is not proved", number),
        "undecided": phrase("line {} could not be judged", number),
        "refuted": phrase("the first error is on line {}", number),
    }[worst.status]
    if worst and chain.granted is not TRUE:
        why = phrase("{}, taking for granted that {}", why, chain.granted)
    if worst and chain.unjudged:
        why = phrase("{}; {} is in words, and was not judged", why, chain.unjudged[0].text)
    first_error = number if worst.status == "refuted" else None
    return ChainVerdict(
        worst.status, why, worst.counterexample, worst.slip, lines=lines, first_error=first_error
    )


class Chain:
    """A derivation that has been read. `facts` and `values` are those of a model."""

    def __init__(
        self,
        text: str,
        wrt: str | Iterable[str] | None,
        assume: str | Iterable[str],
        facts: Sequence[Expr] = (),
        values: Mapping[Symbol, Expr] | None = None,
    ) -> None:
        names, assumptions = reading.names(wrt), reading.listed(assume, "assume")
        labels, pieces = opening(text, " ".join((*names, *assumptions, *map(str, facts))))
        _require_steps(pieces)
        self._pieces = pieces
        self.unjudged = [label for label in labels[1:] if label.text]
        data = [found for found in map(_DATA.fullmatch, assumptions) if found]
        assumptions = [text for text in assumptions if not _DATA.fullmatch(text)]
        given = ((reading.names(found[1])[0], found[2]) for found in data)
        values = {**(values or {}), **{symbol(name): to_data(text, name) for name, text in given}}
        texts = [piece.in_place for piece in pieces]
        vectors = evident_vectors(Parser(text).whole_text() for text in texts)
        vectors |= {vector.name for vector in vectors_in(facts)}
        vectors |= {name.name for name, value in values.items() if length(value) is not None}
        said = (reading.condition(c, names, vectors) for c in assumptions)
        assumed = AllOf(*said, *facts)
        vectors |= {vector.name for vector in vectors_in([assumed])}
        lines = [reading.formula(text, names, vectors) for text in texts]
        for line in lines:
            require_indices(line, map(symbol, vectors))
        self._variables = _variables(names, pieces, lines)
        lines = [substitute(line, values) for line in lines]
        wheres = (reading.condition(piece.where, names, vectors) for piece in pieces)
        assumed, *self._wheres = (
            substitute(_of_every_element(condition, vectors), values)
            for condition in (assumed, *wheres)
        )
        self._domains = [
            [substitute(reading.condition(c, names, vectors), values) for c in reading.domain(text)]
            for text in texts
        ]
        stated = Setting.of([assumed], lines)
        _require_possible(stated.conditions)
        self.granted = AllOf(*(c for line in lines for c in taken_for_granted(line, stated)))
        """What the ranges of its sums need, beyond what was assumed."""
        self._setting = stated.plus(self.granted)
        self._lines = [oriented(line, self._setting) for line in lines]

    def verdicts(self) -> Iterator[tuple[int, Verdict]]:
        """The verdict on each step, with the row of the text, from 0, on which it starts."""
        before = self._lines[0]
        for k, (piece, after) in enumerate(zip(self._pieces, self._lines, strict=True)):
            if k == 0:
                continue
            setting = self._setting.plus(*self._wheres[: k + 1])
            if printed := printed_in(piece):
                verdict = _as_rounded(before, printed, setting)
            elif k == 1 and piece.relation == "=" and (start := Printed.read(self._pieces[0].text)):
                verdict = _as_rounded(after, start, setting)
            else:
                verdict = self._step(before, after, setting, piece.relation)
                domain = AllOf(*self._domains[k - 1], *self._domains[k])
                if verdict.status == "refuted" and not setting.known.holds(domain):
                    verdict = self._step(before, after, setting.plus(domain), piece.relation)
                    if verdict:
                        verdict = replace(verdict, proviso=phrase(", where {}", domain))
            yield piece.row, verdict
            # What follows a rounded number goes on from the number that it stands for.
            before = before if printed and verdict else after

    def _step(self, before: Expr, after: Expr, setting: Setting, relation: str) -> Verdict:
        about = self._variables if relation == "∝" else ()
        verdict = judge_formula(before, after, setting, about)
        jumps = [
            part for side in (before, after) for part in walk(side) if isinstance(part, Comparison)
        ]
        real = [
            x
            for x in self._variables
            if any(depends(jump, x) for jump in jumps)
            and not (setting.known.is_whole(x) or x in setting.sizes)
        ]
        if verdict.status == "refuted" and real:
            # Whether a support holds its ends does not matter to a density.
            verdict = judge_formula(before, after, setting.varying(*real), about)
            if verdict:
                why = phrase("apart from single values of {}, {}", tuple(real), verdict.why)
                return replace(verdict, why=why)
        return verdict


def _as_rounded(exact: Expr, printed: Printed, setting: Setting) -> Verdict:
    value = Value.of(closed(setting.measured(exact), setting.known))
    return judge_printed(value, printed, setting)


def _require_possible(conditions: Sequence[Expr]) -> None:
    for k, condition in enumerate(conditions):
        if Assumptions(conditions[:k]).holds(condition) is False:
            raise ModelError("The assumptions cannot all hold.")


def _require_steps(pieces: list[reading.Piece]) -> None:
    if len(pieces) < 2:
        raise ModelError("A derivation needs two formulas or more, joined by = or ∝.")
    if len(pieces) > MOST_STEPS + 1:
        raise LimitError(f"A derivation is limited to {MOST_STEPS} steps.")
    for piece in pieces:
        if piece.relation == "~":
            raise ModelError(
                f"Line {piece.row + 1}: the steps of a derivation are joined by = or ∝."
            )


def _variables(names: list[str], pieces: list[reading.Piece], lines: list[Expr]) -> list[Symbol]:
    used = sorted(name.name for name in free_symbols_of(lines))
    bound = [part.name for line in lines for part in walk(line) if part.is_Symbol]
    for name in names:
        if name not in bound:
            raise ModelError(f"wrt names {name}, which no line has.{near_miss(name, used)}")
    if not names and any(piece.relation == "∝" for piece in pieces[1:]):
        if len(used) != 1:
            raise ModelError('A step with ∝ needs its variable, as in wrt="theta".')
        names = used
    return [symbol(name) for name in names]


def _of_every_element(fact: Expr, vectors: set[str]) -> Expr:
    """y[i] > 0, and y > 0 for a vector, speak of each element."""
    if isinstance(fact, AllOf):
        return AllOf(*(_of_every_element(part, vectors) for part in fact.args))
    index = fresh_symbol("i", fact)
    fact = _indexed(fact, {symbol(name) for name in vectors}, index)
    elements = [p for p in walk(fact) if isinstance(p, Element) and p.args[0].is_Symbol]
    for element in elements:
        vector, at = element.args
        if at == index or (at in free_symbols(fact) and at.name in ("i", "j", "k")):
            return ForAll(substitute(fact, {index: at}), at, ONE, Length(vector))
    return fact


def _indexed(expr: Expr, vectors: set[Symbol], index: Symbol) -> Expr:
    if expr in vectors:
        return Element(expr, index)
    if isinstance(expr, Element | Length | Binder) or not depends(expr, *vectors):
        return expr
    return expr.func(*(_indexed(arg, vectors, index) for arg in expr.args))
