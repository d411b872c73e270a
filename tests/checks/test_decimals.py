"""A printed number is judged at the digits that it shows."""

from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

import mpmath
import numpy
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import exactbayes as eb

MEAN = eb.Beta(9, 5).mean()  # 9/14 = 0.642857...


@pytest.mark.parametrize(
    ("claim", "digits"),
    [
        ("0.6", 1),
        (".643", 3),
        ("64.3 %", 3),
        ("64%", 2),
        ("6.43e-1", 3),
        ("6.43 × 10⁻¹", 3),
        ("6.43*10^(-1)", 3),
        ("≈ 0.64286", 5),
        ("(0.643)", 3),
        (0.643, 3),
        (Decimal("0.6429"), 4),
        (sympy.Float("0.643", 3), 3),
    ],
    ids=repr,
)
def test_the_verdict_says_how_many_digits(claim, digits):
    verdict = eb.check(MEAN, claim)
    assert (verdict.status, verdict.digits) == ("proved", digits)


@pytest.mark.parametrize(
    ("claim", "reason", "hint"),
    [
        ("64.2%", "it is 64.3%", "cut off"),
        ("0.640", "it is 0.643", ""),
        ("0.357", "it is 0.643", "one minus"),
        ("64.3", "it is 0.6", "percentage"),
        ("1", "it is 9/14", ""),
        ("643/1000", "it is 9/14", "rounded"),
    ],
)
def test_a_wrong_number_is_shown_the_right_one(claim, reason, hint):
    verdict = eb.check(MEAN, claim)
    assert verdict.status == "refuted"
    assert reason in verdict.reason and hint in verdict.hint


@given(st.fractions(-1000, 1000, max_denominator=10**6), st.integers(1, 25))
def test_against_the_decimal_module(number, digits):
    assume(number)
    context = Context(prec=digits, rounding=ROUND_HALF_EVEN)
    rounded = context.divide(number.numerator, number.denominator)
    assert eb.check(eb.Value(number), f"{rounded:.{digits - 1}e}").status == "proved"
    for wrong in (context.next_plus(rounded), context.next_minus(rounded)):
        is_a_tie = Fraction(wrong) + Fraction(rounded) == 2 * number
        assert bool(eb.check(eb.Value(number), f"{wrong:.{digits - 1}e}")) == is_a_tie


@pytest.mark.parametrize(
    ("value", "claim", "is_right"),
    [
        ("1/8", "0.12", True),
        ("1/8", "0.13", True),
        ("6e-6", "1e-5", False),
        ("6e-6", "0.00001", True),
        ("9.96e-6", "1.0e-5", True),
        ("1e-400", "0", False),
        ("1e-400", "0.000", True),
        ("1234567", "1.2e6", True),
        ("1234567", "1200000", False),
        ("oo", "667.35", False),
    ],
)
def test_ties_and_powers_of_ten(value, claim, is_right):
    assert eb.check(eb.Value(value), claim).status == ("proved" if is_right else "refuted")


def test_a_float_is_right_if_no_other_is_nearer():
    with mpmath.workdps(40):
        long, off = mpmath.mpf(9) / 14, mpmath.mpf(9) / 14 + mpmath.mpf(10) ** -38
    for claim in (9 / 14, numpy.float32(9 / 14), sympy.Float(9 / 14), long):
        assert eb.check(MEAN, claim).status == "proved"
    for claim in (numpy.nextafter(9 / 14, 2) + 2**-52, off, float("nan"), float("inf")):
        assert eb.check(MEAN, claim).status == "refuted"


def test_intervals_and_regions():
    law = eb.Normal(0, sd=1)
    for claim in ("(-1.96, 1.96)", "[-1.960, 2.0,]", (-1.96, 1.96)):
        assert eb.check(law.interval(0.95), claim) and eb.check(law.hdi(0.95), claim)
    assert eb.check(law.hdi(0.95), "[(-1.96, 1.96)]")
    assert "entry 2" in eb.check(law.interval(0.95), "(-1.96, 1.64)").reason


def test_an_estimate_neither_proves_nor_refutes():
    model = eb.Model("a ~ Normal(0, 1); b ~ Normal(0, 1); y[i] ~ Binomial(5, expit(a + b*x[i]))")
    # The data are the same when x is negated, so the mean of b is 0 and that of b + 7 is 7.
    mean = model.observe(x=[-1, 1], y=[2, 2])["b"].mean() + 7
    assert not mean.is_proved
    assert (eb.check(mean, "7.0").status, eb.check(mean, "8.0").status) == (
        "consistent",
        "undecided",
    )
