"""Whatever a user passes as a number or a vector, as an exact expression."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy

from exactbayes.algebra.elementary import power
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
    UNDEFINED,
    Expr,
    exact,
    free_symbols,
    rational,
    symbol,
)
from exactbayes.algebra.sympy_form import from_sympy
from exactbayes.algebra.vectors import Data, Datum, Vector, exact_datum
from exactbayes.errors import DataError, ExactBayesError, LimitError, ModelError
from exactbayes.language import canonical_name, parse_expression, parse_number

_LARGEST_EXACT_DOUBLE = 2**53
MOST_VALUES = 10**7
"""Of a range, which unlike a list need not fit in memory to be passed."""


def is_vector(given: object) -> bool:
    if isinstance(given, str | bytes | bytearray | sympy.Basic | int | float):
        return False
    return isinstance(given, Iterable) and getattr(given, "ndim", 1) > 0


def to_expr(given: Any, name: str = "The value", fault: type[ExactBayesError] = ModelError) -> Expr:
    """A number, a formula, or a vector of them. `name` is what an error calls it."""
    if isinstance(given, int):
        return sympy.Integer(int(given))
    if isinstance(given, float):
        if math.isfinite(given):
            return rational(exact_datum(float(given)))
        return UNDEFINED if math.isnan(given) else INFINITY if given > 0 else -INFINITY
    if isinstance(given, sympy.Basic):
        return from_sympy(given, lambda spelling: symbol(canonical_name(spelling)))
    kind = getattr(getattr(given, "dtype", None), "kind", "")
    if isinstance(given, numbers.Rational) and kind != "m":  # NumPy takes a duration for one.
        return sympy.Rational(int(given.numerator), int(given.denominator))
    if hasattr(given, "formula"):
        return given.formula
    if isinstance(given, str):
        return parse_expression(given)
    if isinstance(given, Decimal):
        return parse_number(str(given)) if given.is_finite() else to_expr(float(given))
    if hasattr(given, "_mpf_"):
        sign, mantissa, exponent, _ = given._mpf_
        if not mantissa:
            return to_expr(float(given))
        return (-1) ** sign * int(mantissa) * power(sympy.Integer(2), int(exponent))
    if is_vector(given):
        return to_vector(given, name)
    if kind in ("b", "i", "u", "f") and not getattr(given, "mask", False):
        # A float32 means its own shortest decimal, which is not that of the double it widens to.
        return to_expr(Decimal(str(given)) if kind == "f" else int(given))
    raise _no_number(name, given, fault)


def to_scalar(given: object, name: str) -> Expr:
    expr = to_expr(given, name)
    if isinstance(expr, Data | Vector):
        raise ModelError(f"{name} must be a single number, not a list.")
    if expr is UNDEFINED:
        raise ModelError(f"{name} must be a number, but it is nan.")
    return expr


def to_vector(given: Any, name: str) -> Expr:
    if isinstance(given, Mapping | Set):
        raise DataError(f"{name} must be a list of numbers in order, not a {type(given).__name__}.")
    if isinstance(given, range) and given[MOST_VALUES:]:
        raise LimitError(f"{name} is limited to {MOST_VALUES:,} values.")
    is_native = getattr(given, "dtype", None) in ("int64", "float64")
    items = given.tolist() if is_native else given if isinstance(given, Sequence) else list(given)
    if _are_plain_data(items):
        return Data(name, items)
    parts = [_entry(item, f"{name}[{position}]") for position, item in enumerate(items, 1)]
    if all(part.is_Rational for part in parts):
        return Data(name, [exact(part) for part in parts])
    return Vector(*parts)


def to_data(given: object, name: str) -> Expr:
    """The value of a model's variable: finite, and a number wherever it is given as text."""
    if is_vector(given):
        items: Any = list(given) if isinstance(given, Iterator) else given
        vector = to_vector(items, name)
        if isinstance(vector, Vector):
            for position, (item, entry) in enumerate(zip(items, vector.args, strict=True), 1):
                if isinstance(item, str) and free_symbols(entry):
                    raise _no_number(f"{name}[{position}]", str(item))
        return vector
    expr = to_expr(given, name, DataError)
    if isinstance(expr, Vector) and all(entry.is_Rational for entry in expr.args):
        return Data(name, [exact(entry) for entry in expr.args])
    if expr is UNDEFINED:
        raise _no_number(name, given)
    return expr


def _are_plain_data(items: Sequence[Datum]) -> bool:
    kinds = set(map(type, items))
    if kinds <= {int, Fraction}:
        return True
    if not kinds <= {int, float}:
        return False
    is_too_large = int in kinds and max(max(items), -min(items)) > _LARGEST_EXACT_DOUBLE
    return not is_too_large and all(map(math.isfinite, items))


def _entry(item: object, name: str) -> Expr:
    if is_vector(item):
        raise DataError(f"{name} must be a single number, but it is {reprlib.repr(item)}.")
    try:
        expr = to_expr(item, name, DataError)
    except ModelError as error:
        raise _no_number(name, item) from error
    if expr in NOT_FINITE:
        raise DataError(f"{name} must be a finite number, but it is {reprlib.repr(item)}.")
    return expr


def _no_number(name: str, given: object, fault: type[ExactBayesError] = DataError) -> Exception:
    return fault(f"{name} must be a number, but it is {reprlib.repr(given)}.")
