"""Checks of another library's floating-point answers against proved ones.

Every float here stands for its exact binary value, since that is what the other library was given.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from exactbayes.algebra.node import NOT_FINITE
from exactbayes.errors import ModelError, near_miss
from exactbayes.families.catalogue import exported
from exactbayes.families.distribution import Distribution
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.values.conversion import is_vector
from exactbayes.values.functions import binary
from exactbayes.values.value import Value

__all__ = ["assert_close", "reference", "ulp_error"]

METHODS = (
    *("pdf", "pmf", "logpdf", "logpmf", "cdf", "sf", "logcdf", "logsf", "quantile", "ppf", "isf"),
    *("mean", "var", "std", "median", "mode", "entropy", "moment"),
)
"""Those that give one number. From `mean` to `entropy` they take no input."""
_WITHOUT_INPUT = METHODS[METHODS.index("mean") : -1]
_DEFAULT_ULPS = 4
_BITS = 128
_LEAST_EXPONENT, _MANTISSA_BITS, _MOST_EXPONENT = -1074, 53, 1024

Family = Callable[..., Distribution] | str


def reference(family: Family, method: str, *inputs: object, **parameters: object) -> Value:
    """The exact value of family(**parameters).method(*inputs), with floats read as binary.

    >>> from exactbayes.testing import reference
    >>> reference(eb.Uniform, "cdf", 0.1, lower=0, upper=1).digits(20)
    Decimal('0.10000000000000000555')
    """
    member = _member(family, {name: _as_binary(value) for name, value in parameters.items()})
    return answer_of(member, method, *map(_as_binary, inputs))


def answer_of(distribution: Distribution, method: str, *inputs: object) -> Value:
    """The method, called by its name."""
    if method not in METHODS:
        hint = near_miss(str(method), METHODS) or f" Choose from {', '.join(METHODS)}."
        raise ModelError(f"{method!r} is not a method that gives a number.{hint}")
    wanted = int(method not in _WITHOUT_INPUT)
    if len(inputs) != wanted:
        raise ModelError(
            f"{method} takes {'one input' if wanted else 'no input'}, not {len(inputs)}."
        )
    answer = getattr(distribution, method)(*inputs)
    if not isinstance(answer, Value):
        raise ModelError(f"Here {method} gives a list; ask for one number at a time.")
    return answer


def ulp_error(
    answer: float, family: Family, method: str, *inputs: object, **parameters: object
) -> float:
    """How far the answer is from the true value, in units of the last place of a double there.

    A correctly rounded answer is off by at most 0.5. A wrong infinity or nan is off by inf.

    >>> from exactbayes.testing import ulp_error
    >>> round(ulp_error(1 / 3, eb.Beta, "mean", a=1, b=2), 3)
    0.333
    """
    return _errors(answer, reference(family, method, *inputs, **parameters))[0]


def assert_close(
    answer: float,
    family: Family,
    method: str,
    *inputs: object,
    ulps: float | None = None,
    rtol: float | None = None,
    **parameters: object,
) -> None:
    """Raises AssertionError unless the answer is within `ulps`, or `rtol`; by default, 4 ulps.

    The correctly rounded double always passes, even where it has underflowed to 0.

    >>> from exactbayes.testing import assert_close
    >>> assert_close(0.6875, eb.Beta, "cdf", 0.5, a=2, b=3)
    >>> assert_close(0.6876, eb.Beta, "cdf", 0.5, a=2, b=3, rtol=1e-6)
    Traceback (most recent call last):
    AssertionError: Beta(a=2, b=3).cdf(0.5) is 0.68750000000000000000, not 0.6876: ...
    """
    __tracebackhide__ = True
    if ulps is not None and rtol is not None:
        raise ModelError("Give ulps or rtol, not both.")
    allowed = rtol if rtol is not None else _DEFAULT_ULPS if ulps is None else ulps
    if not (isinstance(allowed, Real) and float(allowed) >= 0):
        raise ModelError(f"The tolerance must be a number from 0, not {allowed!r}.")
    truth = reference(family, method, *inputs, **parameters)
    in_ulps, relative = _errors(answer, truth)
    if (in_ulps if rtol is None else relative) <= allowed or float(answer) == float(truth):
        return
    settings = ", ".join(f"{name}={value!r}" for name, value in parameters.items())
    given = ", ".join(map(repr, inputs))
    call = f"{getattr(family, '__name__', family)}({settings}).{method}({given})"
    limit = f"{allowed:g} ulps" if rtol is None else f"rtol={allowed:g}"
    raise AssertionError(
        f"{call} is {truth.digits(20)}, not {float(answer)!r}: off by {in_ulps:.3g} ulps, "
        f"a relative error of {relative:.3g}, where {limit} is allowed."
    )


def _as_binary(given: Any) -> object:
    if is_vector(given):
        return [_as_binary(entry) for entry in given]
    is_float = isinstance(given, float) or getattr(getattr(given, "dtype", None), "kind", "") == "f"
    return binary(given) if is_float else given


def _member(family: Family, parameters: dict[str, object]) -> Distribution:
    if isinstance(family, Distribution):
        raise ModelError(
            "Pass the family and its parameters apart, as in eb.Beta, ..., a=0.1, b=2: "
            "a finished distribution has already read its floats as decimals."
        )
    build = exported().get(family) if isinstance(family, str) else family
    if not callable(build) or isinstance(build, type) and not issubclass(build, Distribution):
        raise ModelError(f"There is no family {family!r}.{near_miss(str(family), exported())}")
    try:
        member: Distribution = build(**parameters)
    except TypeError as error:
        raise ModelError(f"The parameters do not fit the family: {error}.") from error
    return member


def _errors(answer: float, truth: Value) -> tuple[float, float]:
    """In ulps, and relative to the truth."""
    if not hasattr(answer, "__float__") or is_vector(answer):
        raise ModelError(f"The answer must be one float, not {answer!r}.")
    answer = float(answer)
    if truth.formula in NOT_FINITE or not math.isfinite(answer):
        is_right = repr(answer) == repr(float(truth))
        return (0.0, 0.0) if is_right else (math.inf, math.inf)
    value = Enclosure.of(truth.enclosed(_BITS), 2 * _BITS).midpoint()
    gap = abs(value - binary(answer).enclosed(_BITS))
    size = min(value.magnitude(), _MOST_EXPONENT) if not value.overlaps(0) else _LEAST_EXPONENT
    last_place = max(size - _MANTISSA_BITS, _LEAST_EXPONENT)
    relative = 0.0 if gap.overlaps(0) else float((gap / abs(value)).upper())
    return float(gap.times_power_of_two(-last_place)), relative
