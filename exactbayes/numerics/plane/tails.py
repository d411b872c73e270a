"""The logarithms of Beta, Gamma and normal tails in floating point, with estimates of their error.

An integrand needs tens of thousands of them, and enclosures would take ten times as long.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count, islice

from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.incomplete_gamma import normal_cdf
from exactbayes.numerics.plane.arithmetic import DOUBLES, Arithmetic, Number, Rounded
from exactbayes.numerics.plane.formula import Special

_TERMS_PER_BIT = 12
_LAST_ERFC = -30
_LEAST_NORMAL_SHAPE = 10


def _continued(
    first: Number, terms: Iterator[tuple[Number, Number]], arithmetic: Arithmetic
) -> Rounded | None:
    """log(first + a/(b + ...)) by Lentz's method; None if it settles too slowly."""
    value = upper = first
    lower = 0
    for steps, (a, b) in enumerate(islice(terms, _TERMS_PER_BIT * arithmetic.bits), 4):
        lower, upper = 1 / (b + a * lower), b + a / upper
        value *= upper * lower
        if steps % 2 and abs(upper * lower - 1) <= 2 * arithmetic.epsilon:
            return arithmetic.log(value), 4 * steps * arithmetic.epsilon
    return None


def _complement(tail: Rounded, arithmetic: Arithmetic) -> Rounded:
    log, error = tail
    other = arithmetic.exp(log)
    doubt = other * error * 2 if error < 1 else arithmetic.exp(min(log + error, 0 * error))
    if not 2 * doubt < 1 - other:
        raise ValueError
    return arithmetic.log1p(-other), doubt / (1 - other) + arithmetic.tiny


def _certain(holds: bool, arithmetic: Arithmetic, *ends: Rounded) -> Rounded:
    if arithmetic is DOUBLES and any(not value and error for value, error in ends):
        raise ValueError  # It may have underflowed, and a small shape leaves mass even there.
    return arithmetic.of(0) if holds else -arithmetic.infinity, arithmetic.of(0)


def _relative(*arguments: Rounded) -> Number:
    return max(error / value for value, error in arguments)


def _nearly_normal(z: Number, shape: Number, arithmetic: Arithmetic) -> Rounded:
    """Near the middle of a distribution with a large shape, where skewness is the error."""
    if not shape > _LEAST_NORMAL_SHAPE:  # So the fraction failed by overflow, or on a nan.
        raise ValueError
    return log_normal_cdf(arithmetic, (z, 2 * (1 + z * z) / arithmetic.sqrt(shape)))


def log_beta_tail(arithmetic: Arithmetic, *arguments: Rounded) -> Rounded:
    """log I_x(a, b) for arguments (a, b, x, 1 - x)."""
    (a, _), (b, _), (x, _), (y, _) = arguments
    if x <= 0 or y <= 0:
        return _certain(x > 0, arithmetic, *arguments[2:])
    if is_upper := x * (b + 1) > y * (a + 1):
        a, b, x, y = b, a, y, x

    def terms() -> Iterator[tuple[Number, Number]]:
        for m in count():
            yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1
            yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1

    if (fraction := _continued(arithmetic.of(1), terms(), arithmetic)) is None:
        z = (x * b - y * a) * arithmetic.sqrt((a + b + 1) / a / b)
        tail = _nearly_normal(z, min(a, b), arithmetic)
    else:
        rising, size = arithmetic.log_rising(max(a, b), min(a, b))
        parts = [a * arithmetic.log(x), b * arithmetic.log(y), -arithmetic.log(a)]
        parts += [-arithmetic.log_gamma(min(a, b)), -fraction[0]]
        size += sum(map(abs, parts)) + a + b
        error = size * (_relative(*arguments) + 2 * arithmetic.epsilon) + fraction[1]
        tail = arithmetic.total([rising, *parts]), error
    return _complement(tail, arithmetic) if is_upper else tail


def _gamma_deviate(arithmetic: Arithmetic, shape: Rounded, end: Rounded) -> Rounded:
    """The z with Phi(z) = P(a, x), near the middle: Barndorff-Nielsen's r*, good to a**-1.5."""
    a, root = shape[0], arithmetic.sqrt(shape[0])
    gap = (end[0] - a) / a
    # eta**2 / 2 = gap - log(1 + gap), by its series, which does not cancel.
    terms = ((-gap) ** k / (k + 2) for k in range(1, arithmetic.bits // 4))
    eta = gap * arithmetic.sqrt(1 + 2 * sum(terms))
    z = eta * root + (540 - 45 * eta + eta * eta) / 1620 / root
    rounding = 2 * root * (_relative(shape, end) + arithmetic.epsilon)
    return z, (1 / a + abs(eta) ** 3) / 20 / root + rounding


def _log_gamma_tail(
    arithmetic: Arithmetic, shape: Rounded, end: Rounded, is_lower: bool
) -> Rounded:
    a, x = shape[0], end[0]
    if x <= 0:
        return _certain(not is_lower, arithmetic, end)
    if a > _TERMS_PER_BIT**2 * arithmetic.bits**2 // 8 and (x - a) ** 2 < 64 * a:
        z, error = _gamma_deviate(arithmetic, shape, end)  # The fraction would settle too slowly.
        return log_normal_cdf(arithmetic, (z if is_lower else -z, error))
    if is_below := x < a + 1:
        pairs = (((-(a + m) * x, a + 2 * m + 1), ((m + 1) * x, a + 2 * m + 2)) for m in count())
        fraction = _continued(a, (term for pair in pairs for term in pair), arithmetic)
    else:
        terms = ((m * (a - m), x + 2 * m + 1 - a) for m in count(1))
        fraction = _continued(x + 1 - a, terms, arithmetic)
    if fraction is None:
        tail = _nearly_normal((x - a if is_below else a - x) / arithmetic.sqrt(a), a, arithmetic)
    else:
        parts = [a * arithmetic.log(x), -x, -arithmetic.log_gamma(a), -fraction[0]]
        size = sum(map(abs, parts)) + a + 1
        error = size * (_relative(shape, end) + 2 * arithmetic.epsilon) + fraction[1]
        tail = arithmetic.total(parts), error
    return tail if is_below == is_lower else _complement(tail, arithmetic)


def log_lower_gamma(arithmetic: Arithmetic, shape: Rounded, end: Rounded) -> Rounded:
    return _log_gamma_tail(arithmetic, shape, end, is_lower=True)


def log_upper_gamma(arithmetic: Arithmetic, shape: Rounded, end: Rounded) -> Rounded:
    return _log_gamma_tail(arithmetic, shape, end, is_lower=False)


def log_normal_cdf(arithmetic: Arithmetic, end: Rounded) -> Rounded:
    z, error = -abs(end[0]), end[1]
    if arithmetic is DOUBLES and z > _LAST_ERFC:
        log, own = math.log(math.erfc(-z / math.sqrt(2)) / 2), (z * z + 4) * arithmetic.epsilon
    else:  # Phi(z) is half of Q(1/2, z**2/2).
        half, zero = arithmetic.of(0.5), arithmetic.of(0)
        log, own = log_upper_gamma(arithmetic, (half, zero), (z * z / 2, zero))
        log += arithmetic.log(half)
    tail = log, own + error * (1 - z + error)  # The slope of log Phi is under 1 + |z|.
    return _complement(tail, arithmetic) if end[0] > 0 else tail


def _log_normal_mass(arithmetic: Arithmetic, upper: Rounded, lower: Rounded) -> Rounded:
    if upper[0] + lower[0] > 0:
        upper, lower = (-lower[0], lower[1]), (-upper[0], upper[1])
    (large, error), (small, other) = (log_normal_cdf(arithmetic, end) for end in (upper, lower))
    share, doubt = _complement((small - large, error + other), arithmetic)
    return large + share, error + doubt + 2 * arithmetic.epsilon


def _normal_mass(upper: Real, lower: Real, prec: int) -> Enclosure:
    return normal_cdf(upper, prec) - normal_cdf(lower, prec)


NORMAL_MASS = Special(_normal_mass, _log_normal_mass, cost=8, is_probability=True)
"""Phi(upper) - Phi(lower)."""
