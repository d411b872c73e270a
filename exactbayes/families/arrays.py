"""Expressions in double precision, on NumPy arrays: for random draws and for pictures.

There is a row for each draw. A scalar variable is a column. A vector has a column for each
element, and its index is a row.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import sympy

from exactbayes.algebra.conditions import Comparison
from exactbayes.algebra.elementary import Absolute, Exp
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import NOT_FINITE, ZERO, Binder, Expr, Symbol, free_symbols, walk
from exactbayes.algebra.vectors import Data, Element, Length, Vector
from exactbayes.display.optional import needing
from exactbayes.display.text import to_text
from exactbayes.errors import UnsupportedError
from exactbayes.families.heights import has_numerical_total, log_size
from exactbayes.numerics.accumulation import plain
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.values.value import Value

with needing("NumPy"):
    import numpy as np

__all__ = ["Array", "Columns", "evaluated", "log_evaluated", "np", "operations_for"]

Array: TypeAlias = Any
Columns: TypeAlias = Mapping[Symbol, Array]

_MOST_ONE_BY_ONE = 70_000
_TOTAL_COST = 100
_MOST_TERMS = 100_000
_TIE = 2.0**-49
"""Doubles this close are taken for equal, so that 3 * 0.1 == 0.3 holds as it does in a model."""


def _joining(combine: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda *parts: reduce(combine, parts)


def _snapped(x: Array) -> Array:
    """To a whole number that it misses only by rounding."""
    return np.where(abs(x - np.round(x)) < _TIE * abs(x), np.round(x), x)


_accurate_log_gamma = np.vectorize(
    lambda x: math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x), otypes=[float]
)
"""Of the absolute value. It is slower than `_log_gamma`, which densities use."""
_COMPARISONS = {"<": np.less, "<=": np.less_equal, "==": np.equal}
_BY_LABEL: dict[str, Callable[..., Array]] = {
    "Add": _joining(np.add),
    "sum": _joining(np.add),
    "Mul": _joining(np.multiply),
    "product": _joining(np.multiply),
    "max": _joining(np.maximum),
    "or": _joining(np.maximum),
    "min": _joining(np.minimum),
    "and": _joining(np.minimum),
    "all": _joining(np.minimum),
    "Pow": np.power,
    "power": np.power,
    "exp": np.exp,
    "log": np.log,
    "expm1": np.expm1,
    "log1p": np.log1p,
    "atan": np.arctan,
    "tan": np.tan,
    "Phi": np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2, otypes=[float]),
    "abs": np.abs,
    "floor": lambda x: np.floor(_snapped(x)),
    "not": lambda holds: 1 - holds,
    "if": np.where,
    "whole": lambda x: 1.0 * (_snapped(x) % 1 == 0),
}


def evaluated(expr: Expr, columns: Columns) -> Array:
    """A condition gives 0 or 1, and what is undefined gives nan."""
    with np.errstate(all="ignore"):
        return _evaluated(expr, columns)


def log_evaluated(expr: Expr, columns: Columns) -> Array:
    """The logarithm of a product of factors that are never negative, without overflow."""
    with np.errstate(all="ignore"):
        return _log(expr, columns)


def _evaluated(expr: Expr, columns: Columns) -> Array:
    if expr in columns:
        return columns[expr]
    if isinstance(expr, Data):
        return np.array([expr.values], dtype=float)
    if isinstance(expr, Vector):
        parts = (np.atleast_2d(_evaluated(entry, columns)) for entry in expr.args)
        return np.concatenate(np.broadcast_arrays(*parts), axis=1)
    if expr.is_Rational and max(abs(expr.p), expr.q) < 2**53:
        return np.float64(expr.p / expr.q)
    if not free_symbols(expr):
        return np.float64(float(Value.of(expr)))
    if _is_loop(expr):
        return reduce(_BY_LABEL[expr.label], _terms(expr, columns, _evaluated))
    if isinstance(expr, GammaRatio):
        return _gamma_ratio(expr, columns)
    if isinstance(expr, Comparison):
        return 1.0 * _holds(expr, columns)
    if not _has_rule(expr):
        return _one_by_one(expr, columns, lambda number: float(Enclosure.of(number, 64)))
    args = [_evaluated(arg, columns) for arg in expr.args]
    if isinstance(expr, Element):
        return _element(*args)
    if isinstance(expr, Length):
        return np.float64(args[0].shape[1])
    return _BY_LABEL[_label(expr)](*args)


def _holds(comparison: Comparison, columns: Columns) -> Array:
    """The sides tie if they differ only by the rounding of their largest term."""
    left, right = (
        [_evaluated(term, columns) for term in sympy.Add.make_args(side)]
        for side in comparison.args
    )
    low, high = reduce(np.add, left), reduce(np.add, right)
    # A single term ties with neither zero nor infinity.
    if len(left + right) > 2 or {ZERO, *NOT_FINITE}.isdisjoint(comparison.args):
        largest = reduce(np.maximum, map(abs, left + right))
        low = np.where(abs(low - high) < _TIE * largest, high, low)
    return _COMPARISONS[comparison.label](low, high)


def _gamma_ratio(ratio: GammaRatio, columns: Columns) -> Array:
    logarithm, sign = 0, 1
    for argument, times in ratio.gammas(*ratio.args):
        x = _evaluated(argument, columns)
        logarithm = logarithm + times * _accurate_log_gamma(x)
        sign = sign * np.where((x < 0) & (np.floor(x) % 2 == 1), -1.0, 1.0) ** times
    found = sign * np.exp(logarithm)
    is_whole = (_evaluated(arg, columns) % 1 == 0 for arg in ratio.args)
    return np.where(reduce(operator.and_, is_whole, ratio.label != "beta"), found.round(), found)


def _log(expr: Expr, columns: Columns) -> Array:
    """Of its absolute value."""
    if expr in columns:
        return np.log(abs(columns[expr]))
    if not free_symbols(expr):
        return np.float64(log_size(Value.of(Absolute(expr)).enclosed(53)))
    if expr.is_Mul:
        return sum(_log(factor, columns) for factor in expr.args)
    if isinstance(expr, Exp):
        return _evaluated(expr.args[0], columns)
    if _label(expr) in ("Pow", "power"):
        exponent = _evaluated(expr.args[1], columns)
        return np.where(exponent == 0, 0, exponent * _log(expr.args[0], columns))
    if isinstance(expr, GammaRatio):
        return sum(k * _log_gamma(_evaluated(x, columns)) for x, k in expr.gammas(*expr.args))
    if _is_loop(expr) and expr.label == "product":
        return sum(_terms(expr, columns, _log))
    if expr.is_Add and all(map(_is_plainly_positive, expr.args)):
        return reduce(np.logaddexp, (_log(term, columns) for term in expr.args))
    if _is_loop(expr) or _has_rule(expr):
        return np.log(abs(_evaluated(expr, columns)))
    return _one_by_one(expr, columns, lambda number: log_size(abs(Enclosure.of(number, 64))))


def operations_for(node: Expr) -> int:
    """Roughly what it costs at each point, apart from its arguments, in additions."""
    return 60 if isinstance(node, GammaRatio) else 2 if _has_rule(node) else 50_000


def _is_plainly_positive(term: Expr) -> bool:
    factors = term.args if term.is_Mul else (term,)
    return all(isinstance(f, Exp) or (f.is_Rational and f > 0) for f in factors)


def _label(expr: Expr) -> str:
    return getattr(expr, "label", type(expr).__name__)


def _has_rule(expr: Expr) -> bool:
    is_known = isinstance(expr, Comparison | Element | Length) or _label(expr) in _BY_LABEL
    return is_known and not isinstance(expr, Binder)


def _is_loop(expr: Expr) -> bool:
    return isinstance(expr, OverIndex) and not {expr.lower, expr.upper} & set(NOT_FINITE)


def _element(vector: Array, index: Array) -> Array:
    index = np.atleast_2d(index)
    is_inside = (index >= 1) & (index <= vector.shape[1])
    found = np.take_along_axis(vector, np.where(is_inside, index - 1, 0).astype(int), axis=1)
    return np.where(is_inside, found, np.nan)


def _terms(
    loop: OverIndex, columns: Columns, evaluate: Callable[[Expr, Columns], Array]
) -> Iterator[Array]:
    lower, upper = (_evaluated(end, columns) for end in (loop.lower, loop.upper))
    if np.size(lower) > 1 or np.size(upper) > 1 or not 0 <= upper - lower < _MOST_TERMS:
        raise UnsupportedError(
            f"Here {to_text(loop)} needs a fixed range of at most {_MOST_TERMS:,} terms."
        )
    fixed = (part for part in walk(loop.body) if isinstance(part, Data) or part.is_Rational)
    known = {**columns, **{part: _evaluated(part, columns) for part in fixed}}
    for k in np.arange(lower.item(), upper.item() + 1):
        yield evaluate(loop.body, {**known, loop.variable: k})


def _one_by_one(expr: Expr, columns: Columns, as_float: Callable[[Real], float]) -> Array:
    """What NumPy has no function for goes through the package's own evaluation."""
    names = tuple(free_symbols(expr))
    cells = np.broadcast_arrays(*(columns[x] for x in names))
    points, where = np.unique(np.reshape(cells, (len(names), -1)).T, axis=0, return_inverse=True)
    most = _MOST_ONE_BY_ONE // (_TOTAL_COST if has_numerical_total(expr, *names) else 1)
    vectors = (part.args[0] for part in walk(expr) if isinstance(part, Element | Length))
    if len(points) > most or not set(names).isdisjoint(vectors):
        written = to_text(expr).replace("·", "")
        raise UnsupportedError(f"{written} has no closed form that NumPy can take at every point.")
    function = Evaluation(48).function(expr, names)

    def at(point: list[float]) -> float:
        try:
            return as_float(function(tuple(plain(Fraction(x)) for x in point)))
        except (ValueError, ArithmeticError):
            return math.nan

    return np.array([*map(at, points.tolist())])[where].reshape(cells[0].shape)


def _log_gamma(x: Array) -> Array:
    """Stirling's series at x + 8, where its first omitted term is below 1e-11; oo for x <= 0."""
    z = x + 8
    series = np.polyval([-1 / 1680, 1 / 1260, -1 / 360, 1 / 12], 1 / z**2) / z
    rising = np.log(x) + np.log(math.prod((x + k) / z for k in range(1, 8)))
    found = (z - 7.5) * np.log(z) - z + math.log(2 * math.pi) / 2 + series - rising
    return np.where(x > 0, found, np.inf)
