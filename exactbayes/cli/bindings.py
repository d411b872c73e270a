"""The values that --set and --data give to a model's names."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from exactbayes.algebra.node import free_symbols_of, walk
from exactbayes.algebra.vectors import Element, Length, Vector
from exactbayes.cli.data_file import read_columns
from exactbayes.cli.files import read_text
from exactbayes.cli.output import remark
from exactbayes.errors import DataError, ExactBayesError, ModelError, near_miss
from exactbayes.inference.building import expressions_in
from exactbayes.language import FamilyCall, Statement, canonical_name, parse_number
from exactbayes.language.source import between_commas, entries_of, quoted

DECIMAL_MARKS = {"point": ".", "comma": ","}


class Names:
    """The names in a model, by the part that they play."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        exprs = expressions_in(tuple((s.right, s.bounds or ()) for s in statements))
        used = {name.name for name in free_symbols_of(exprs)}
        used -= {s.index.name for s in statements if s.index is not None}
        self.random = [n for s in statements if isinstance(s.right, FamilyCall) for n in s.names]
        self.all = [*self.random, *sorted(used - {n for s in statements for n in s.names})]
        self.outcomes = [name for name in self.random if name not in used] or self.random[-1:]
        """Those on which nothing depends, which is where data usually go."""
        self.indexed = {name for s in statements if s.index is not None for name in s.names}
        self.indexed |= {
            part.args[0].name
            for expr in exprs
            for part in walk(expr)
            if isinstance(part, Element | Length) and not isinstance(part.args[0], Vector)
        }


def given_values(options: Namespace, names: Names) -> dict[str, object]:
    values: dict[str, object] = {
        name: _value(name, text, is_indexed=name in names.indexed)
        for name, text in _pairs(options.set, "--set", "y=53,57,66").items()
    }
    renamed = _pairs(options.column, "--column", "y=count")
    if options.data is None:
        if renamed:
            raise DataError("--column chooses a column of the file given with --data.")
        return values
    for name in renamed:
        if name not in names.all:
            raise DataError(f"The model has no {quoted(name)}.{near_miss(name, names.all)}")
        if name in values:
            raise DataError(f"{name} is given by both --set and --column.")
    return values | _from_file(options, names, [n for n in names.all if n not in values], renamed)


def _pairs(settings: Sequence[str], option: str, example: str) -> dict[str, str]:
    pairs = {}
    for setting in settings:
        name, _, text = (piece.strip() for piece in setting.partition("="))
        if not (name and text):
            raise DataError(f"Write {option} {example}, not {option} {quoted(setting)}.")
        if canonical_name(name) in pairs:
            raise DataError(f"{option} gives {quoted(name)} twice.")
        pairs[canonical_name(name)] = text
    return pairs


def as_list(text: str, *, is_indexed: bool) -> list[str] | None:
    """The entries of a value, with or without brackets; None if it is a single number."""
    entries = entries_of(text) or between_commas(text)
    return entries if is_indexed or entries != [text] else None


def _value(name: str, text: str, *, is_indexed: bool) -> str | list[str]:
    if entries := as_list(text, is_indexed=is_indexed):
        return entries
    try:
        parse_number(text)  # The model would take a word such as NA for a new symbol.
    except ModelError as error:
        raise DataError(f"--set {quoted(name)}: {error}") from None
    return text


def _from_file(
    options: Namespace, names: Names, free: list[str], renamed: dict[str, str]
) -> dict[str, object]:
    text = read_text(options.data, options.encoding)
    outcomes = [name for name in names.outcomes if name in free]
    outcomes = [name for name in outcomes if name in names.indexed] or outcomes
    bare = outcomes[0] if len(outcomes) == 1 else None
    source = "standard input" if options.data == "-" else options.data
    try:
        columns = read_columns(
            text,
            {name: name for name in free} | renamed,
            required=[*renamed] or ([bare] if bare else []),
            bare=bare,
            decimal_mark=DECIMAL_MARKS.get(options.decimal),
        )
    except ExactBayesError as error:
        raise DataError(f"{source}: {error}") from None
    values: dict[str, object] = {}
    for name, (heading, numbers) in columns.items():
        count = f"{len(numbers):,} value{'s' * (len(numbers) > 1)}"
        remark(f"{name}: {count} from column {quoted(heading)} of {source}")
        values[name] = numbers if name in names.indexed or len(numbers) > 1 else numbers[0]
    return values
