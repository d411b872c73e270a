"""Passes over numeric data at the speed of the interpreter's own loops.

Ints stay ints, and floats become the Decimals that they stand for. The data go through in
chunks, so a pass needs next to no memory.
"""

from __future__ import annotations

import decimal
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import repeat
from typing import Any, NamedTuple

from exactbayes.algebra.conditions import Comparison
from exactbayes.algebra.data_rows import Columns
from exactbayes.algebra.elementary import Absolute
from exactbayes.algebra.node import Expr, walk
from exactbayes.algebra.vectors import Data
from exactbayes.numerics.enclosure import Enclosure, Exact

Column = Sequence[Any]
_CHUNK = 4096
_HIGHEST_DEGREE = 24


def _context(digits: int) -> decimal.Context:
    """Every field is given, since those left out would be read from the caller's defaults."""
    return decimal.Context(
        digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], []
    )


class _Arithmetic(NamedTuple):
    add: Callable[[Any, Any], Any]
    multiply: Callable[[Any, Any], Any]
    absolute: Callable[[Any], Any]

    def sum(self, column: Column) -> Any:
        return sum(column) if self.add is operator.add else reduce(self.add, column)

    def times(self, left: Column | None, right: Column | None) -> Column | None:
        """None is a column of ones."""
        return list(map(self.multiply, left, right)) if left and right else left or right


def _chunks(
    sources: Sequence[Data | None], first: int, last: int
) -> Iterator[tuple[_Arithmetic, list[Column]]]:
    exact = _context(decimal.MAX_PREC)
    has_floats = [data is not None and float in data.kinds for data in sources]
    arithmetic = (
        _Arithmetic(exact.add, exact.multiply, exact.abs)
        if any(has_floats)
        else _Arithmetic(operator.add, operator.mul, abs)
    )
    for data in filter(None, sources):
        data.require(first, last)
    for start in range(first, last + 1, _CHUNK):
        stop = min(start + _CHUNK, last + 1)
        raw = (range(start, stop) if d is None else d.values[start - 1 : stop - 1] for d in sources)
        yield (
            arithmetic,
            [
                list(map(exact.create_decimal, map(repr, column))) if is_decimal else column
                for column, is_decimal in zip(raw, has_floats, strict=True)
            ],
        )


def _exact(number: int | Decimal) -> Exact:
    return number if isinstance(number, int) else Fraction(*number.as_integer_ratio())


def is_arithmetic(table: Columns) -> bool:
    """Whether the data are decimal, and the body needs only a little + * / abs and comparing."""

    def degree(expr: Expr) -> float:
        if expr.is_Rational or expr in table.symbols:
            return 0 if expr.is_Rational else 1
        if expr.is_Pow and expr.exp.is_Integer:
            return abs(int(expr.exp)) * degree(expr.base)
        is_plain = expr.is_Add or expr.is_Mul or isinstance(expr, Absolute)
        if is_plain or (isinstance(expr, Comparison) and not divides(expr)):
            return sum(map(degree, expr.args))
        return math.inf

    has_fractions = any(data is not None and Fraction in data.kinds for data in table.sources)
    return not has_fractions and degree(table.body) <= _HIGHEST_DEGREE


def divides(expr: Expr) -> bool:
    """By anything other than a constant."""
    return any(part.is_Pow and part.exp < 0 for part in walk(expr))


def monomial_sum(powers: dict[Data | None, int], first: int, last: int) -> Exact:
    """The sum of a product of whole positive powers of the columns."""
    if len(powers) == 1 and max(powers.values()) <= 2:
        ((data, exponent),) = powers.items()
        return _sum_and_squares(data, first, last)[exponent - 1]
    return _monomial_sum(frozenset(powers.items()), first, last)


@lru_cache(maxsize=32)
def _sum_and_squares(data: Data | None, first: int, last: int) -> tuple[Exact, Exact]:
    """Together, since reading the floats is most of the cost of either."""
    values: Exact = 0
    squares: Exact = 0
    for arithmetic, (column,) in _chunks([data], first, last):
        values += _exact(arithmetic.sum(column))
        squares += _exact(arithmetic.sum(list(map(arithmetic.multiply, column, column))))
    return values, squares


@lru_cache(maxsize=32)
def _monomial_sum(powers: frozenset[tuple[Data | None, int]], first: int, last: int) -> Exact:
    sources, exponents = zip(*powers, strict=True)
    total: Exact = 0
    for arithmetic, chunk in _chunks(sources, first, last):
        product = None
        for column, times in zip(chunk, exponents, strict=True):
            for _ in range(times):
                product = arithmetic.times(product, column)
        total += _exact(arithmetic.sum(product or ()))
    return total


def _quotient(
    expr: Expr, arithmetic: _Arithmetic, chunk: dict[Expr, Column]
) -> tuple[Column | None, Column | None]:
    """The exact numerators and denominators of an expression, down one chunk of the data."""
    ones = [1] * len(next(iter(chunk.values())))
    if expr.is_Rational:
        above, below = ([int(n)] * len(ones) for n in (expr.p, expr.q))
        return None if expr.p == 1 else above, None if expr.q == 1 else below
    if expr.is_Symbol:
        return chunk[expr], None
    if isinstance(expr, Comparison):
        gaps = _quotient(expr.gap, arithmetic, chunk)[0] or ones
        return [int((gap < 0) - (gap > 0) in expr.accepts) for gap in gaps], None
    if expr.is_Pow:
        top, bottom = _quotient(expr.base, arithmetic, chunk)
        parts = [(top, bottom) if expr.exp > 0 else (bottom, top)] * abs(int(expr.exp))
    else:
        parts = [_quotient(arg, arithmetic, chunk) for arg in expr.args]
    (top, bottom), times = parts[0], arithmetic.times
    if isinstance(expr, Absolute):
        return (
            top and list(map(arithmetic.absolute, top)),
            bottom and list(map(arithmetic.absolute, bottom)),
        )
    for other_top, other_bottom in parts[1:]:
        if expr.is_Add:
            left, right = times(top, other_bottom) or ones, times(other_top, bottom) or ones
            top = list(map(arithmetic.add, left, right))
        else:
            top = times(top, other_top)
        bottom = times(bottom, other_bottom)
    return top, bottom


def quotients(table: Columns, first: int, last: int) -> Iterator[tuple[Column, Column | None]]:
    """The body's numerators and denominators, a chunk at a time. None is a column of ones."""
    for arithmetic, chunk in _chunks(table.sources, first, last):
        by_symbol = dict(zip(table.symbols, chunk, strict=True))
        top, bottom = _quotient(table.body, arithmetic, by_symbol)
        yield top or [1] * len(chunk[0]), bottom


def exactly(table: Columns, first: int, last: int, combine: Callable[[Any], Any]) -> Exact:
    """The sum, min or max of a body that divides only by constants."""
    add, results = _context(decimal.MAX_PREC).add, []
    for top, bottom in quotients(table, first, last):
        result = reduce(add, top, Decimal(0)) if combine is sum else combine(top)
        results.append(Fraction(_exact(result), int(bottom[0]) if bottom else 1))
    found: Exact = combine(results)
    return found


def _rounding(prec: int, count: int) -> tuple[decimal.Context, Fraction]:
    """A context, and a bound under 2**-prec on the relative error of 2 * count steps in it."""
    digits = math.ceil((prec + count.bit_length()) * math.log10(2)) + 3
    return _context(digits), Fraction(2 * count, 10 ** (digits - 1))


def rational_sum(table: Columns, first: int, last: int, prec: int) -> Enclosure | None:
    """None if a denominator is zero."""
    context, error = _rounding(prec, last - first + 1)
    total = size = Decimal(0)
    for top, bottom in quotients(table, first, last):
        terms = list(map(context.divide, top, bottom or repeat(1)))
        total = reduce(context.add, terms, total)
        size = reduce(context.add, map(Decimal.copy_abs, terms), size)
    if not size.is_finite():
        return None
    return Enclosure.of(_exact(total), prec + 4).widened(_exact(size) * error)


def positive_product(table: Columns, first: int, last: int, prec: int) -> Enclosure | None:
    """None unless every numerator and denominator is positive."""
    context, error = _rounding(prec, last - first + 2)
    parts = [Decimal(1), Decimal(1)]
    for chunk in quotients(table, first, last):
        for k, column in enumerate(chunk):
            if column and min(column) <= 0:
                return None
            parts[k] = reduce(context.multiply, column or (), parts[k])
    product = context.divide(*parts)
    exponent = product.adjusted()
    mantissa = Enclosure.of(_exact(context.scaleb(product, -exponent)), prec + 8)
    return mantissa.widened(mantissa * error) * Enclosure.of(10, prec + 72) ** exponent
