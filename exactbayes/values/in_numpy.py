"""What NumPy's functions do with a Value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from exactbayes.algebra.node import Expr
from exactbayes.language.functions import FUNCTIONS


def _method(name: str, shift: int = 0, less: int = 0) -> Callable[[Any], Any]:
    def method(value: Any) -> Any:
        formula: Expr = FUNCTIONS[name].build(value.formula + shift) - less
        return value.of(formula, value.scope)

    return method


class InNumPy:
    """On an object, `np.exp` and its kin call the method of that name, so these stay exact.

    >>> eb.Value(2).log().digits(20)
    Decimal('0.69314718055994530942')
    """

    exp, expm1 = _method("exp"), _method("exp", less=1)
    log, log1p = _method("log"), _method("log", shift=1)
    log2, log10 = _method("log2"), _method("log10")
    sqrt, arctan = _method("sqrt"), _method("atan")

    def round(self: Any, decimals: int = 0, out: None = None) -> Any:
        return type(self)(round(self, decimals))

    rint = round

    def conjugate(self: Any) -> Any:
        return self

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """A function that has no exact form here, such as `np.sin`, gets the nearest double."""
        import numpy as np

        def applied(kind: type) -> Any:
            arrays: Any = (np.array(x, dtype=kind) if isinstance(x, InNumPy) else x for x in inputs)
            return getattr(ufunc, method)(*arrays, **options)

        try:
            return applied(object)
        except (TypeError, AttributeError):
            return applied(float)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        """The same for functions such as `np.isclose`, which need doubles on the way."""
        exactly = getattr(function, "__wrapped__", function)  # It does not call back here.
        try:
            return exactly(*args, **options)
        except (TypeError, AttributeError):
            keywords = {name: _as_doubles(option) for name, option in options.items()}
            return exactly(*_as_doubles(args), **keywords)


def _as_doubles(given: Any) -> Any:
    if type(given) in (list, tuple):
        return type(given)(map(_as_doubles, given))
    return float(given) if isinstance(given, InNumPy) else given  # type: ignore[arg-type]
