"""Functions on a patch as exp(one Taylor model) times another.

A likelihood is a low polynomial in its logarithm long before it is one itself. Where a series
would not serve, an operation falls back on the range of values, which is crude but still a bound.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import count, zip_longest
from operator import mul
from typing import NamedTuple

from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.quadrature.patch import Patch
from exactbayes.numerics.taylor_model import TaylorModel, TooWide, horner

_WIDEST_EXP = 10
_STEEPEST_TILT = 6
_NEWTON_STEPS, _MARGIN_BITS = 5, 4
_BITS_LOST_IN_EXP = 3  # For each unit by which the argument varies.


class Scaled(NamedTuple):
    """exp(log) * factor. None is a log of 0, or a factor of 1."""

    log: TaylorModel | None = None
    factor: TaylorModel | None = None

    @property
    def is_zero(self) -> bool:
        return self.factor is not None and self.factor.is_zero

    @property
    def is_steady(self) -> bool:
        return self.factor is None or is_steady(self.factor)

    @property
    def loss(self) -> int:
        """How many of the factor's bits are wrong."""
        return 0 if self.factor is None else self.factor.error.bit_length()


def bounds(model: TaylorModel) -> Enclosure:
    """Its range: from its ends if it is monotone, else with the first three terms taken exactly."""
    coefficients, error = model.coefficients, model.error
    a, b, c = (*coefficients, 0, 0)[:3]
    if _bend(coefficients) <= abs(b):
        even, odd = sum(coefficients[::2]), abs(sum(coefficients[1::2]))
        return Enclosure.scaled(even - odd - error, even + odd + error, model.exponent, model.bits)
    rest = sum(map(abs, coefficients[3:])) + error
    least, most = a - abs(b) + c, a + abs(b) + c
    if abs(b) < 2 * abs(c):
        vertex = a - b * b // (4 * c)
        least, most = min(least, vertex - 1), max(most, vertex)
    return Enclosure.scaled(least - rest, most + rest, model.exponent, model.bits)


def _bend(coefficients: list[int]) -> int:
    """How far the slope can stray from that at the centre."""
    return sum(map(mul, count(2), map(abs, coefficients[2:])))


def sign_on(patch: Patch, x: Scaled) -> int | None:
    """None where it may change. If that is at one place, it notes a point close on each side."""
    if x.factor is None or x.is_zero:
        return 0 if x.is_zero else 1
    values, coefficients = bounds(x.factor), x.factor.coefficients
    if values.is_positive or values.is_negative:
        return 1 if values.is_positive else -1
    if len(coefficients) > 1 and 2 * _bend(coefficients) < abs(coefficients[1]):
        one, u = 1 << x.factor.bits, 0
        slopes = [k * c for k, c in enumerate(coefficients)][1:]
        for _ in range(_NEWTON_STEPS):
            step = horner(coefficients, u, one) * one // (horner(slopes, u, one) or 1)
            u = max(-one, min(one, u - step))
        margin = abs(step) + (x.factor.error + 1 << _MARGIN_BITS) * one // abs(coefficients[1])
        unit = margin.bit_length()
        for side in (-1, 2):
            if abs(near := Fraction((u >> unit) + side << unit, one)) < 1:
                patch.kinks.append(patch.lower + (near + 1) * (patch.upper - patch.lower) / 2)
    return None


def at_centre(model: TaylorModel) -> Enclosure:
    middle, error = model.coefficients[0], model.error
    return Enclosure.scaled(middle - error, middle + error, model.exponent, model.bits)


def is_steady(model: TaylorModel) -> bool:
    """Whether it stays far enough from zero for its log and reciprocal to have a series."""
    return 5 * (model.norm + model.error) < 9 * abs(model.coefficients[0])


def total(models: Sequence[TaylorModel], bits: int) -> TaylorModel:
    models = [model for model in models if not model.is_zero]
    if len(models) <= 1:
        return models[0] if models else TaylorModel.constant(0, bits)
    unit = max(model.magnitude() for model in models) - bits - 8
    rows, error = [], 0
    for model in models:
        up, down = max(0, model.exponent - unit), max(0, unit - model.exponent)
        rows.append([c << up >> down for c in model.coefficients])
        error += (model.error << up >> down) + 1 + len(model.coefficients)
    return TaylorModel(list(map(sum, zip_longest(*rows, fillvalue=0))), error, unit, bits)


def product(patch: Patch, parts: Sequence[Scaled]) -> Scaled:
    logs = [part.log for part in parts if part.log is not None]
    factor = None
    for _, other in parts:
        if other is not None:
            patch.spend()
            factor = other if factor is None else factor * other
    return Scaled(total(logs, patch.bits) if logs else None, factor)


def plain(patch: Patch, x: Scaled, bits: int | None = None) -> TaylorModel:
    """As a single model, good to `bits` bits."""
    if x.log is None or x.is_zero:
        return x.factor or TaylorModel.constant(1, patch.bits)
    patch.spend(3)
    spread, bits = x.log.spread(), bits or patch.bits
    if bits < 0 or not spread.is_below(_WIDEST_EXP):
        size = TaylorModel.constant(bounds(x.log).exp(), patch.bits)
    else:
        size = x.log.exp(bits + 8 + int(_BITS_LOST_IN_EXP * float(spread))).with_bits(patch.bits)
    return size if x.factor is None else size * x.factor


def exp(patch: Patch, x: Scaled) -> Scaled:
    if x.log and x.factor and not x.log.spread().is_below(_WIDEST_EXP):
        # One model of x would lose its least size beside its greatest, and only that one matters.
        height = (bounds(x.log).exp() * bounds(x.factor)).upper()
        if height.is_below(-patch.bits):
            return _at_most(patch, height)
    return Scaled(plain(patch, x))


def _at_most(patch: Patch, height: Enclosure) -> Scaled:
    """Any function whose size is at most exp(height)."""
    return Scaled(TaylorModel.constant(height, patch.bits), TaylorModel([0], 1, 0, patch.bits))


def add(patch: Patch, parts: Sequence[Scaled]) -> Scaled:
    """The largest part sets the scale, and the others are needed to fewer bits."""
    patch.spend(len(parts) / 4)
    parts = [part for part in parts if not part.is_zero]
    if len(parts) == 1:
        return parts[0]
    if all(part.log is None for part in parts):
        return Scaled(None, total([plain(patch, part) for part in parts], patch.bits))
    sizes = [_binary_size(part, at_centre) for part in parts]
    largest = parts[sizes.index(max(sizes))]
    level = _binary_size(Scaled(None, largest.factor), bounds)
    models = []
    for part in parts:
        if part is largest:
            part = Scaled(None, part.factor)
        elif largest.log is not None:
            part = Scaled(-largest.log if part.log is None else part.log - largest.log, part.factor)
        needed = patch.bits + min(0, _binary_size(part, bounds) - level)
        models.append(plain(patch, part, max(needed, 16) if needed > 0 else -1))
    return Scaled(largest.log, total(models, patch.bits))


def _binary_size(x: Scaled, measure: Callable[[TaylorModel], Enclosure]) -> int:
    """Roughly log2 |x|."""
    size = 0 if x.factor is None else x.factor.magnitude()
    if x.log is None:
        return size
    height = measure(x.log).upper()
    height = height.times_power_of_two(min(0, 4096 - height.magnitude()))
    return size + height.fixed_point(0)[1] * 1443 // 1000


def steadied(patch: Patch, x: Scaled) -> Scaled:
    """The same function; where that makes its factor steady, with exp(k u) moved out of it.

    A high power varies too much to have a log or a reciprocal, but its log is nearly straight.
    """
    if x.factor is None or is_steady(x.factor):
        return x
    a, b, c = (*x.factor.coefficients, 0, 0)[:3]
    is_bent = abs(2 * a * c - b * b) > a * a  # The log's second coefficient is over 1/2.
    if is_bent or abs(b) >= _STEEPEST_TILT * abs(a) or x.factor.error << 10 > abs(a):
        return x
    tilt = TaylorModel([0, (b << 4) // a], 0, -4, patch.bits)
    factor = plain(patch, Scaled(-tilt, x.factor))
    return Scaled(tilt + (x.log or 0), factor) if is_steady(factor) else x


def uncertainty(x: Scaled) -> int:
    """Roughly log2 of the error in x, at the centre."""
    if x.factor is None:
        return _binary_size(x, at_centre) - (x.log.bits if x.log else 0)
    return _binary_size(x, at_centre) - x.factor.bits + x.loss


def signed_log(patch: Patch, x: Scaled) -> tuple[int, TaylorModel]:
    """The sign and log |x|. Raises TooWide where x may be zero."""
    x = steadied(patch, x)
    if x.factor is None:
        return 1, x.log or TaylorModel.constant(0, patch.bits)
    patch.spend(3)
    sign = -1 if x.factor.coefficients[0] < 0 else 1
    size = x.factor if sign > 0 else -x.factor
    if is_steady(size):
        logarithm = _watched(patch, size.log())
    elif (values := bounds(size)).is_positive:
        logarithm = TaylorModel.constant(values.log(), patch.bits)
    else:
        raise TooWide
    return sign, logarithm if x.log is None else logarithm + x.log


def from_log(patch: Patch, sign: int, logarithm: TaylorModel) -> Scaled:
    return Scaled(logarithm, None if sign > 0 else TaylorModel.constant(-1, patch.bits))


def reciprocal(patch: Patch, x: Scaled) -> Scaled:
    x = steadied(patch, x)
    logarithm = x.log and -x.log
    if x.factor is None:
        return Scaled(logarithm)
    patch.spend(2)
    if is_steady(x.factor):
        return Scaled(logarithm, _watched(patch, TaylorModel.constant(1, patch.bits) / x.factor))
    return Scaled(logarithm, TaylorModel.constant(1 / bounds(x.factor), patch.bits))


def _watched(patch: Patch, series: TaylorModel) -> TaylorModel:
    patch.is_slow |= len(series.coefficients) > patch.bits
    return series


def power_bound(patch: Patch, base: Scaled, exponent: TaylorModel) -> Scaled:
    """No more than a bound on the size of a positive power, for a base that may be zero."""
    powers = bounds(exponent)
    if not powers.is_positive:
        raise TooWide
    if base.is_zero:
        return base
    most = abs(bounds(base.factor)).upper().log() if base.factor else 0
    return _at_most(patch, ((bounds(base.log) + most if base.log else most) * powers).upper())


def either(patch: Patch, first: TaylorModel, second: TaylorModel) -> TaylorModel:
    """Holds any function that is one or the other at each point."""
    patch.open_branches += 1
    return first + bounds(second - first).hull(0)


def mean_between(model: TaylorModel, start: Fraction, stop: Fraction) -> Enclosure:
    """Its average from u = start to u = stop, however close they are."""
    width = stop - start
    extra = max(0, width.denominator.bit_length() - width.numerator.bit_length()) + 2
    rise = [0, *((c << extra) // k for k, c in enumerate(model.coefficients, 1))]
    if width == 2:
        change = 2 * sum(rise[1::2])
    else:
        change = horner(rise, *stop.as_integer_ratio()) - horner(rise, *start.as_integer_ratio())
    middle = change * width.denominator // width.numerator >> extra
    error = model.error + 3 * len(rise) + 2
    return Enclosure.scaled(middle - error, middle + error, model.exponent, model.bits)
