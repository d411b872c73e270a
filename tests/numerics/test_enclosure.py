"""Interval arithmetic against Fractions, and its functions against Arb."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from operator import add, mul, sub, truediv

import pytest
from arb_oracle import assert_encloses, ball, flint
from hypothesis import given, settings
from hypothesis import strategies as st

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.rounding import decimal_bounds, nearest_decimal, nearest_float

# Long runs of ones and zeros are what break a rounding.
mantissas = st.integers(-(2**260), 2**260) | st.builds(
    lambda sign, bits, offset: sign * (2**bits + offset),
    st.sampled_from([-1, 1]),
    st.integers(0, 260),
    st.integers(-2, 2),
)
dyadics = st.builds(lambda m, e: m * Fraction(2) ** e, mantissas, st.integers(-700, 300))
precisions = st.integers(8, 200)
rationals = st.fractions(-1000, 1000, max_denominator=10**12)


def holding(first, second, prec):
    """An enclosure that computes at `prec` bits, but whose ends hold many more."""
    return Enclosure.of(Enclosure.between(*sorted([first, second]), 300), prec)


@settings(max_examples=400)
@given(dyadics, dyadics, dyadics, dyadics, precisions, st.sampled_from([add, sub, mul, truediv]))
def test_arithmetic_is_outward_and_tight(a, b, c, d, prec, operation):
    result = operation(holding(a, b, prec), holding(c, d, prec))
    if operation is truediv and c * d <= 0:
        assert not result.is_finite or a == b == 0
        return
    corners = [operation(x, y) for x in (a, b) for y in (c, d)]
    low, high = result.fractions()
    assert 0 <= min(corners) - low <= abs(low) * Fraction(4, 2**prec)
    assert 0 <= high - max(corners) <= abs(high) * Fraction(4, 2**prec)


def test_a_small_term_can_carry_a_long_one_over_a_boundary():
    almost_one, small = 1 - Fraction(1, 2**200), Fraction(2**200 + 1, 2**350)
    total = holding(almost_one, almost_one, 53) + holding(small, small, 53)
    assert total.fractions()[1] >= almost_one + small > 1


def test_infinite_ends():
    line, ray = Enclosure.between(None, None, 53), Enclosure.between(1, None, 53)
    assert ray.is_positive and not ray.is_finite and (-ray).is_negative
    assert (ray - ray).overlaps(-(10**50)) and (ray - ray).overlaps(10**50)
    assert (1 / ray).fractions() == (0, 1)
    assert line.exp().lower().fractions() == (0, 0)
    assert (ray.upper() - ray.upper()).overlaps(0)
    with pytest.raises(ModelError, match="negative"):
        (-ray).log()


@given(rationals.filter(bool), precisions)
def test_exp_and_log(x, prec):
    assert_encloses(Enclosure.of(x, prec + 12).exp(), lambda x: x.exp(), x, bits=prec - 2)
    size = abs(x) + 2
    assert_encloses(Enclosure.of(size, prec).log(), lambda x: x.log(), size, bits=prec - 4)


@given(st.fractions(2, 100, max_denominator=999), st.integers(1, 80))
def test_exp_and_log_reach_the_far_end(x, narrowness):
    far = x + Fraction(1, 2**narrowness)
    interval = Enclosure.between(x, far, 200)
    with flint.ctx.workprec(400):
        assert ball(interval.exp().upper()) > ball(far).exp()
        assert ball(interval.log().upper()) > ball(far).log()


@given(rationals.filter(bool), st.integers(-500, 500), st.integers(1, 40))
def test_decimal_rounding(x, exponent, digits):
    x *= Fraction(10) ** exponent
    top, bottom = Decimal(x.numerator), Decimal(x.denominator)
    nearest = Context(prec=digits).divide(top, bottom)
    assert nearest_decimal(x, digits) == nearest
    up, down = (
        Context(digits, way).divide(top, bottom) for way in (ROUND_HALF_UP, ROUND_HALF_DOWN)
    )
    from_enclosure = nearest_decimal(Enclosure.of(x, 400), digits)
    assert from_enclosure == nearest or (from_enclosure is None and up != down)  # Only at a tie.
    directed = [Context(digits, way).divide(top, bottom) for way in (ROUND_FLOOR, ROUND_CEILING)]
    assert list(decimal_bounds(x, digits)) == directed
    low, high = decimal_bounds(Enclosure.of(x, 400), digits)
    assert low <= directed[0] and directed[1] <= high


@given(rationals, st.integers(-1200, 1000))
def test_nearest_float(x, exponent):
    x *= Fraction(2) ** exponent
    assert nearest_float(Enclosure.of(x, 300)) == float(x)


def test_floats_beyond_the_range():
    assert nearest_float(Enclosure.of(10**9, 60).exp()) == math.inf
    assert nearest_float(Enclosure.of(-(10**9), 60).exp()) == 0
