import decimal
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from exactbayes.numerics.plane.arithmetic import decimals
from exactbayes.numerics.plane.formula import ONE, ZERO, X, exp, log, number


def test_rounded_constants_that_cancel_leave_nothing():
    # A residue over X would be taken for a pole at 0, and the integral for infinite.
    rounded = log(ONE - exp(log(number(Fraction(7, 10)))))
    assert rounded != log(number(Fraction(3, 10)))
    assert rounded / X - log(number(Fraction(3, 10))) / X == ZERO


def test_a_small_difference_that_is_real_stays():
    assert log(number(3 + Fraction(1, 10**40))) - log(number(3)) != ZERO


@pytest.mark.parametrize("digits", [11, 27, 90])
def test_decimal_logs_and_exponentials_keep_their_error_bound(digits):
    arithmetic, exact, rng = decimals(digits), decimal.Context(digits + 20), random.Random(digits)
    for _ in range(300):
        with arithmetic.active():
            small = arithmetic.of(rng.uniform(-1, 1)) / 3 * Decimal(10) ** rng.randint(-8, 3)
            pairs = [(arithmetic.exp(small), exact.exp(small))]
            for x in (abs(small), abs(1 + small)):
                pairs.append((arithmetic.log(x), exact.ln(x)))
        for found, expected in pairs:
            assert abs(exact.subtract(found, expected)) <= abs(expected) * arithmetic.epsilon
