"""A Value's digits, and its place among Python's numbers."""

import decimal
import math
from fractions import Fraction

import numpy as np
import pytest
from family_strategies import SCALAR, members
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbayes as eb
from exactbayes.errors import PrecisionError

levels = st.integers(1, 999).map(lambda n: Fraction(n, 1000))


@settings(max_examples=4 * settings().max_examples)
@given(st.sampled_from(SCALAR).flatmap(members), levels, st.integers(1, 60), st.integers(0, 4))
def test_twenty_more_digits_round_to_the_same(dist, level, count, choice):
    x = dist.quantile(level).digits(8)
    method, at = [("quantile", level), ("pdf", x), ("cdf", x), ("logsf", x), ("logpdf", x)][choice]
    try:
        short, long = (getattr(dist, method)(at).digits(n) for n in (count, count + 20))
    except PrecisionError:
        assert abs(getattr(dist, method)(at).bounds(5)[1]) < 1e-500  # A zero in disguise.
        return
    assert decimal.Context(count, decimal.ROUND_HALF_EVEN).plus(long) == short


@given(st.integers(1, 600) | st.integers(1, 10**7), st.integers(1, 600) | st.integers(1, 10**7))
def test_beta_integrals_against_double_precision(a, b):
    arguments = a - 1, b - 1, a + b - 1
    first, second, both = map(eb.approx_log_factorial, arguments)
    allowed = sum(1 / (360 * k**3) for k in arguments if k > 256) + 16 * math.ulp(max(both, 1))
    logarithm = float(eb.beta_integral(a, b).digits(30).ln(decimal.Context(30)))
    assert abs(logarithm - (first + second - both)) <= allowed


@given(st.fractions(max_denominator=2000), st.integers(-2, 5))
def test_rounding_is_that_of_fractions(number, places):
    value = eb.Value(number)
    for whole in (int, round, math.floor, math.ceil, math.trunc):
        assert whole(value) == whole(number)
    assert Fraction(round(value, places)) == round(number, places)


@given(st.fractions(max_denominator=50), st.fractions(max_denominator=50).filter(bool))
def test_division_with_a_remainder_is_that_of_fractions(a, b):
    assert (
        (eb.Value(a) // b, eb.Value(a) % b) == (a // eb.Value(b), a % eb.Value(b)) == divmod(a, b)
    )


def test_rounding_sees_past_a_double():
    assert math.ceil(eb.Value("1 + exp(-200)")) == 2 and round(eb.Value("1/2 + exp(-200)")) == 1


def test_formats():
    pi = eb.Value("pi")
    assert f"{pi:.20f} {pi:9.2e} {pi / 8:.1%}" == "3.14159265358979323846   3.14e+0 39.3%"
    assert f"{eb.Value(0):.2e}" == "0.00e+0"
    with pytest.raises(eb.LimitError, match="10,000 digits"):
        format(pi, ".100000000f")
    with pytest.raises(eb.ModelError, match="not a format"):
        format(pi, "d")


def test_equality_knows_the_length_of_the_data():
    found = eb.Model("r ~ Gamma(a, rate=b); y[i] ~ Exponential(rate=r)").observe("y")["r"]
    assert found == eb.Gamma("a + n", rate="b + sum(y)") == found
    assert found != eb.Gamma("a + n", rate="b + 2*sum(y)")


def test_numpy_functions_stay_exact_where_they_can():
    tiny, third = eb.Value("exp(-1000)"), eb.Value("1/3")
    assert np.log(tiny) == -1000 and np.exp(eb.Value(-1000)) == tiny
    assert np.log1p(np.expm1(third)) == third and np.sqrt(third * third) == third
    assert np.round(third, 3) == 0.333 and list(np.round([third, 2 * third], 1)) == [0.3, 0.7]
    assert np.float64(3) * third == 1 and list(np.array([3, 6]) * third) == [1, 2]
    assert np.std([third, 3 * third]) == third
    assert np.sin(third) == np.sin(1 / 3) and not np.isnan(third)


def test_it_can_be_compared_within_a_tolerance():
    third = eb.Value("1/3")
    assert np.isclose(0.33333333, third) and not np.allclose([1 / 3, 0.34], third)
    assert np.percentile([0, 3], 100 * third) == pytest.approx(1)
    assert third == pytest.approx(0.33333333) and third != pytest.approx(0.34)


@pytest.mark.parametrize(
    "given",
    [
        lambda: np.array(["1", "NA"]),
        lambda: iter(["1", "NA"]),
        lambda: np.ma.array([1, 2], mask=[0, 1], dtype="int32"),
        lambda: [1, np.timedelta64(2, "s")],
    ],
    ids=["array of text", "iterator", "masked", "duration"],
)
def test_what_is_no_number_is_no_datum(given):
    with pytest.raises(eb.DataError, match=r"y\[2\] must be a number"):
        eb.Value("sum(y)").subs(y=given())
