"""log Gamma as a Taylor model, from Stirling's series.

For real x > 0 that series is off by less than the first term left out (DLMF 5.11.ii).
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from itertools import count, zip_longest

from exactbayes.numerics.bernoulli import even_bernoulli
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.gamma_function import half_log_two_pi, log_gamma
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

_FLOAT_SLACK = 0.01


def log_gamma_model(x: TaylorModel) -> TaylorModel:
    if len(x.coefficients) == 1:  # A constant may be too small for the series.
        return TaylorModel.constant(log_gamma(x.range(), x.bits), x.bits)
    return (x - Enclosure.scaled(1, 1, -1, x.bits)) * x.log() - x + _correction(x, 0)


def far_log_gamma_model(slope: Real, offset: Real, start: int, bits: int) -> TaylorModel:
    """What is left of log Gamma(s k + c) after the parts that grow, in u = start/k in (0, 1].

    Those are s (k log k - k) + k s log s + (c - 1/2) log k. With g = c/(s start), what is left is
    (c + (c - 1/2) g u) log(1 + g u)/(g u) - c + (c - 1/2) log s, and Stirling's correction.
    """
    s, c = Enclosure.of(slope, bits), Enclosure.of(offset, bits)
    reach = c / (s * start)
    if not (s.is_positive and (abs(reach) * 2).is_below(1)):
        raise TooWide
    shifted = c - Enclosure.scaled(1, 1, -1, bits)
    line = TaylorModel.constant(shifted * reach, bits).times_u() + c
    x_times_u = TaylorModel.constant(c, bits).times_u() + s * start
    return line * _log_ratio(reach, bits) + (shifted * s.log() - c) + _correction(x_times_u, 1)


def _log_ratio(g: Enclosure, bits: int) -> TaylorModel:
    """log(1 + g u)/(g u) = sum((-g u)**j/(j + 1)), for |g| < 1/2. Its slope in g is under 2."""
    lower, upper = g.fixed_point(bits)
    power, coefficients = 1 << bits, list[int]()
    while abs(power) > 2:  # Each power is off by under 2, and those left out add up to under 8.
        coefficients.append(power // (len(coefficients) + 1))
        power = -lower * power >> bits
    return TaylorModel(coefficients, 3 * len(coefficients) + 8 + 2 * (upper - lower), -bits, bits)


def _correction(bottom: TaylorModel, shift: int) -> TaylorModel:
    """log Gamma(x) - (x - 1/2) log x + x, for x = bottom / u**shift, as precisely as x is held."""
    total = TaylorModel.constant(half_log_two_pi(bottom.bits + 63 & -64), bottom.bits)
    if len(bottom.coefficients) == 2 and 0 < abs(bottom.coefficients[1]) < bottom.coefficients[0]:
        return total + _series_along_a_line(bottom, shift)
    square = bottom * bottom
    bits = max(16, bottom.bits - 2 * bottom.magnitude() + 8)
    power = TaylorModel.constant(1, bits) / bottom
    previous = None
    for i in count(1):
        term = power * _weight(i)
        size = term.magnitude()
        if size <= bottom.exponent or (previous is not None and size >= previous):
            break
        total, previous = total + term.with_bits(total.bits).times_u(shift * (2 * i - 1)), size
        power = power.with_bits(size - bottom.exponent + 16) / square
    return total + TaylorModel([0], 1, size, bottom.bits)


def _series_along_a_line(bottom: TaylorModel, shift: int) -> TaylorModel:
    """Stirling's series where the bottom is X (1 + g u), by the binomial series of each power.

    One coefficient of (1 + g u)**-m gives the next. A unit lost in any, or left over at the end,
    changes those from there on by at most (1 - |g|)**-m in all. The correction's slope is under
    1/(12 x**2), so an error e in the bottom adds less than e/bottom**2.
    """
    values, (lead, rise) = bottom.range(), bottom.coefficients
    if not values.is_positive:
        raise TooWide
    # In bits, rounded up: of 1/bottom, and of 1/(1 - |g|).
    smallness = float(-Enclosure.of(values.lower(), 53).log()) / math.log(2) + _FLOAT_SLACK
    growth = math.log2(lead) - math.log2(lead - abs(rise)) + _FLOAT_SLACK
    terms, left_out = 0, _weight_bits(1) + smallness
    while left_out > bottom.exponent:
        following = _weight_bits(terms + 2) + (2 * terms + 3) * smallness
        if following >= left_out:
            break
        terms, left_out = terms + 1, following
    places = math.ceil(2 * terms * growth - left_out) + 12
    series, error = [0], 0
    for i in range(1, terms + 1):
        m, weight = 2 * i - 1, _weight(i)
        scale = places - m * bottom.exponent
        own = [
            (weight.numerator << max(scale, 0)) // (weight.denominator * lead**m) >> max(-scale, 0)
        ]
        while abs(own[-1]) > 1 and len(own) < 2 * bottom.bits:
            own.append(-own[-1] * rise * (m + len(own) - 1) // (lead * len(own)))
        error += len(own) + abs(own[-1]) << math.ceil(m * growth)
        series = [a + b for a, b in zip_longest(series, [0] * (shift * m) + own, fillvalue=0)]
    found = TaylorModel(series, error, -places, bottom.bits)
    found += TaylorModel([0], 1, math.ceil(left_out), bottom.bits)
    return found + TaylorModel([0], bottom.error, bottom.exponent + math.ceil(2 * smallness), 32)


@lru_cache(maxsize=4096)
def _weight(i: int) -> Fraction:
    """Of x**(1 - 2i) in Stirling's series."""
    return even_bernoulli(i) / (2 * i * (2 * i - 1))


def _weight_bits(i: int) -> float:
    weight = _weight(i)
    return math.log2(abs(weight.numerator)) - math.log2(weight.denominator) + _FLOAT_SLACK
