"""What writing an expression as text and as LaTeX have in common: its shape and its brackets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from enum import IntEnum, auto
from typing import ClassVar, NamedTuple

import sympy

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import (
    AllOf,
    AnyOf,
    Comparison,
    Condition,
    Equal,
    Not,
    Whole,
)
from exactbayes.algebra.elementary import Exp, Log, Power
from exactbayes.algebra.node import INFINITY, ONE, UNDEFINED, Expr, free_symbols, symbol, walk
from exactbayes.algebra.vectors import Data, Element
from exactbayes.display.numerals import Scientific, abbreviated, clearer_as_decimal, scientific
from exactbayes.display.order import (
    Between,
    WholeBetween,
    averaged,
    grouped,
    is_negative,
    is_variable,
    listed_values,
    ordered_terms,
    quotient,
)


class Level(IntEnum):
    """How tightly a piece of writing holds together."""

    CHOICE = auto()
    OR = auto()
    AND = auto()
    COMPARISON = auto()
    SUM = auto()
    OPEN = auto()
    """A sign such as Σ, which reaches over the factors to its right."""
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


class Written(NamedTuple):
    text: str
    level: Level = Level.ATOM
    is_bulky: bool = False
    """It reads better with space around the operator beside it."""


_TURNED_ROUND = {"<": ">", "<=": ">=", "==": "==", "!=": "!="}
_LONGEST_LISTED = 3
_PLAINLY = {"log1p": lambda x: Log(1 + x), "expm1": lambda x: Exp(x) - 1}
"""These exist for accuracy, and no book writes them."""


class Writer(ABC):
    """A subclass supplies the spelling."""

    words: ClassVar[Mapping[str, str]] = {}
    """Its spelling of signs and keywords, where that differs from the notation's."""
    _subjects: Sequence[Expr] = ()
    _whole_statement: Expr = ONE

    def word(self, word: str) -> str:
        return self.words.get(word, word)

    def text(self, expr: Expr, at_least: Level = Level.CHOICE) -> str:
        return self.held(self.number(expr), at_least)

    def listed(self, exprs: Iterable[Expr]) -> str:
        return ", ".join(map(self.text, exprs))

    def held(self, written: Written, at_least: Level) -> str:
        return written.text if written.level >= at_least else self.bracketed(written.text)

    def statement(self, expr: Expr, about: Sequence[Expr] = ()) -> str:
        """An expression that stands alone, where a condition is a claim and not a 0 or a 1."""
        self._subjects, self._whole_statement = about, expr
        if isinstance(expr, Condition):
            return self.condition(expr, stands_alone=True).text
        return self.text(expr)

    def number(self, expr: Expr) -> Written:
        if is_negative(expr):
            return Written("-" + self.held(self._unsigned(expr), Level.OPEN), Level.SUM)
        if expr.is_Add or isinstance(expr, Blend):
            first, *rest = ordered_terms(expr) if expr.is_Add else expr.args
            signed = (
                f" {'-' if is_negative(t) else '+'} {self.held(self._unsigned(t), Level.OPEN)}"
                for t in rest
            )
            return Written(self.text(first, Level.SUM) + "".join(signed), Level.SUM)
        return self._unsigned(expr)

    def _unsigned(self, expr: Expr) -> Written:
        if expr.is_Add or isinstance(expr, Blend):
            return self.number(expr)
        if expr.is_Symbol or isinstance(expr, Data):
            return Written(self.name(expr.name))
        if expr in (INFINITY, -INFINITY):
            return Written(self.word("oo"))
        if expr in (UNDEFINED, sympy.zoo):
            return Written(self.word("nan"))
        if expr is sympy.pi:
            is_shadowed = symbol("pi") in walk(self._whole_statement)
            return Written(self.word("pi()" if is_shadowed else "pi"))
        if expr.is_Rational or expr.is_Mul or expr.is_Pow or isinstance(expr, Power):
            return self._product(expr)
        if isinstance(expr, Condition):
            return self.indicator(self.condition(expr))
        if plainly := _PLAINLY.get(label_of(expr)):
            return self.number(plainly(*expr.args))
        return self.node(expr)

    def _product(self, expr: Expr) -> Written:
        factors = quotient(expr)
        vector = averaged(factors)
        coefficient, *sides = factors
        above, below = (
            [self.number(b) if k is ONE else self.power(b, k) for b, k in side] for side in sides
        )
        above += [] if vector is None else [self.mean(vector)]
        if not coefficient.is_Rational:
            return self.product([self._unsigned(coefficient), *above], below)
        top, bottom = int(coefficient.p), int(coefficient.q)
        decimal = clearer_as_decimal(top, bottom) if bottom > 1 else None
        if decimal and (top > 1 or expr.is_Rational or decimal.exponent):
            return self.product([self.decimal(decimal), *above], below)
        above = [self._whole(top), *above] if top != 1 or not above else above
        return self.product(above, [self._whole(bottom), *below] if bottom > 1 else below)

    def fraction(self, number: Expr) -> str:
        """A rational number, even one that would be clearer as a decimal on its own."""
        top, bottom = self._whole(abs(number.p)), self._whole(number.q)
        return "-" * bool(number.p < 0) + self.product([top], [bottom]).text

    def _whole(self, whole: int) -> Written:
        if decimal := clearer_as_decimal(whole, 1):
            return self.decimal(decimal)
        parts = abbreviated(whole)
        return Written(str(whole) if parts is None else self.abbreviation(*parts))

    def digits(self, number: Decimal) -> str:
        """A rounded number, with exactly the digits that it has."""
        sign, digits, exponent = number.as_tuple()
        if isinstance(exponent, str):
            return "-" * sign + self.word("nan" if number.is_nan() else "oo")
        written = "".join(map(str, digits))
        if exponent > 0:  # Padding with zeros would pass them off as digits.
            point = f"{written[0]}.{written[1:]}".rstrip(".")
            return "-" * sign + self.decimal(Scientific(point, exponent + len(written) - 1)).text
        return "-" * sign + self.decimal(scientific(written, exponent)).text

    def condition(self, expr: Expr, *, stands_alone: bool = False) -> Written:
        if isinstance(expr, AnyOf):
            if found := listed_values(expr):
                x, values = self.text(found[0], Level.SUM), self.listed(found[1])
                braced = f"{self.word('{')}{values}{self.word('}')}"
                return Written(f"{x} {self.word('in')} {braced}", Level.COMPARISON)
            parts = [self.condition(part) for part in expr.args]
            return self._joined("or", parts, Level.OR)
        if isinstance(expr, AllOf | Whole):
            groups = grouped(expr.args if isinstance(expr, AllOf) else [expr])
            return self._joined("and", [self._group(g, stands_alone) for g in groups], Level.AND)
        if isinstance(expr, Comparison):
            return self._comparison(expr.label, *expr.args)
        if isinstance(expr, Not):
            if isinstance(inner := expr.args[0], Equal):
                return self._comparison("!=", *inner.args)
            negated = self.bracketed(self.condition(inner).text)
            return Written(f"{self.word('not')} {negated}", Level.AND)
        return self.node(expr) if isinstance(expr, Condition) else self._comparison("!=", expr, 0)

    def _joined(self, word: str, parts: Sequence[Written], level: Level) -> Written:
        if len(parts) == 1:
            return parts[0]
        return Written(f" {self.word(word)} ".join(self.held(p, Level.AND) for p in parts), level)

    def _comparison(self, sign: str, left: Expr, right: Expr | int) -> Written:
        right = sympy.Integer(right) if isinstance(right, int) else right
        if self._prominence(right) > self._prominence(left):
            sign, left, right = _TURNED_ROUND[sign], right, left
        return self._chain([left, right], [sign])

    def _prominence(self, side: Expr) -> tuple[bool, ...]:
        """The subject of a comparison goes first: a > 0, y[i] > theta, z > theta."""
        is_subject, is_named = side in self._subjects, bool(free_symbols(side))
        return is_subject, is_named, isinstance(side, Element), side.is_Symbol, is_variable(side)

    def _chain(self, operands: Sequence[Expr], signs: Sequence[str]) -> Written:
        first, *rest = (self.text(operand, Level.SUM) for operand in operands)
        links = (f" {self.word(sign)} {text}" for sign, text in zip(signs, rest, strict=True))
        return Written(first + "".join(links), Level.COMPARISON)

    def _group(self, group: Expr | Between | WholeBetween, stands_alone: bool) -> Written:
        if isinstance(group, Between):
            operands = [*group.lower.args, group.upper.args[1]]
            return self._chain(operands, [group.lower.label, group.upper.label])
        if not isinstance(group, WholeBetween):
            return self.condition(group)
        x, lower, upper = self.text(group.x, Level.SUM), group.lower, group.upper
        count = upper - lower + 1
        if not (stands_alone and lower.is_Integer) or (count.is_Number and count < 1):
            return Written(self.among_integers(x, lower, upper), Level.COMPARISON)
        if count.is_Integer and count <= _LONGEST_LISTED:
            values = self.listed(lower + k for k in range(count))
        else:
            values = f"{self.listed([lower, lower + 1])}, {self.word('...')}"
            values += "" if upper is INFINITY else f", {self.text(upper)}"
        return Written(f"{x} = {values}", Level.COMPARISON)

    @abstractmethod
    def name(self, name: str) -> str: ...

    @abstractmethod
    def bracketed(self, text: str) -> str: ...

    @abstractmethod
    def decimal(self, number: Scientific) -> Written: ...

    @abstractmethod
    def abbreviation(self, first: str, left_out: int, last: str) -> str: ...

    @abstractmethod
    def product(self, above: Sequence[Written], below: Sequence[Written]) -> Written: ...

    @abstractmethod
    def power(self, base: Expr, exponent: Expr) -> Written: ...

    @abstractmethod
    def mean(self, vector: Expr) -> Written: ...

    @abstractmethod
    def indicator(self, condition: Written) -> Written:
        """A condition used as a number."""

    @abstractmethod
    def among_integers(self, x: str, lower: Expr, upper: Expr) -> str: ...

    @abstractmethod
    def node(self, expr: Expr) -> Written:
        """A function, a vector, an element, a choice or a binder."""


def arguments_of(expr: Expr) -> tuple[Expr, ...]:
    """Without those that only help evaluation, such as a root's guess and betainc's 1 - x."""
    kept = {"integral": 4, "sum": 4, "root": 4, "first": 4, "betainc": 3}
    return tuple(expr.args[: kept.get(label_of(expr))])


def label_of(expr: Expr) -> str:
    return str(getattr(expr, "label", "") or type(expr).__name__)
