import decimal
import math
import random
from decimal import Decimal
from fractions import Fraction
from statistics import NormalDist

import pytest

from exactbayes.numerics.plane.arithmetic import DOUBLES, decimals
from exactbayes.numerics.plane.chart import Anchor
from exactbayes.numerics.plane.formula import ONE, ZERO, Demand, Formula, Op, X, Y, exp, log, number
from exactbayes.numerics.plane.inner_integral import inner_integral
from exactbayes.numerics.plane.sampler import Reader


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


def _normal(z, sd):
    return exp(-((z / sd) ** 2) / 2) / sd


@pytest.mark.parametrize("seed", [0, 56, 86])
def test_a_tabulated_integral_is_within_its_error(seed):
    """A wide and a narrow normal in a mixture, under a normal effect: their variances add."""
    rng = random.Random(seed)
    centre = Fraction(rng.randint(-900, 900), 100)
    own, narrow, wide = (Fraction(rng.randint(1, 30), scale) for scale in (300, 300, 3))
    body = _normal(Y - X, own) * (_normal(Y - centre, narrow) / 100 + _normal(Y, wide))
    table = inner_integral(body, (None, None)).rough_log
    for _ in range(150):
        x = centre + rng.gauss(0, rng.choice([0.1, 1]))
        parts = ((0.01, x - centre, narrow), (1, x, wide))
        exact = 2 * math.pi * sum(w * NormalDist(0, math.hypot(own, s)).pdf(z) for w, z, s in parts)
        found, error = table(DOUBLES, (x, 0.0), Demand(24, lambda _: None))
        assert abs(found - math.log(exact)) <= error < 2**-20


@pytest.mark.parametrize(
    ("formula", "x", "y", "truth"),
    [
        (Formula(Op.LOG_SUM, (-X, ZERO)) * exp(Y) * Y**90, 750, 100, math.exp(-650 + 180 * 2.3026)),
        (X**2 * Y**2, 1e-170, 1e150, 1e-40),
        ((X**2 * Fraction(1, 10**200) + Y**-9 * Fraction(1, 10**200)) * Y**9, 1e-70, 1e30, 1e-70),
    ],
    ids=["log-sum", "product", "sum"],
)
def test_an_underflow_shows_in_the_error(formula, x, y, truth):
    whole = ((None, None),) * 2
    reader = Reader([formula], whole, [(Anchor.ORIGIN, x)], DOUBLES, lambda _: None)
    reader.move((Anchor.ORIGIN, y))
    [(value, error)] = reader.read()
    assert abs(value - truth) <= error + truth / 100
