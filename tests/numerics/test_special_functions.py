"""The special functions against Arb, and against each other where Arb is too slow."""

import math
from fractions import Fraction

import pytest
from arb_oracle import arb, assert_encloses
from hypothesis import given, settings
from hypothesis import strategies as st

from exactbayes.errors import LimitError
from exactbayes.numerics import incomplete_beta as beta_module
from exactbayes.numerics import incomplete_gamma as gamma_module
from exactbayes.numerics.elementary_functions import atan, expm1, log1p, tan
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.gamma_function import gamma, log_gamma
from exactbayes.numerics.incomplete_beta import incomplete_beta
from exactbayes.numerics.incomplete_gamma import lower_gamma, normal_cdf, upper_gamma
from exactbayes.numerics.kummer import kummer
from exactbayes.numerics.polygamma import polygamma


def sizes(least, most):
    """Three-digit numbers from 10**least to 10**most."""
    exponents = st.integers(least - 2, most - 3)
    return st.builds(lambda m, e: m * Fraction(10) ** e, st.integers(100, 999), exponents)


def signed(numbers):
    return st.builds(lambda x, sign: x * sign, numbers, st.sampled_from([-1, 1]))


precisions = st.sampled_from([12, 53, 110, 340])
deviations = st.fractions(-40, 40, max_denominator=50)
many = settings(max_examples=3 * settings().max_examples)


def beta_point(a, b, deviation):
    """So many standard deviations from the middle, on the logit scale."""
    spread = min(math.sqrt(1 / a + 1 / b), 3)
    odds = a / b * (1 + Fraction(math.expm1(abs(deviation) * spread))) ** (1 - 2 * (deviation < 0))
    near = Fraction(f"{float(min(odds, 1 / odds) / (1 + min(odds, 1 / odds))):.14e}")
    return near if odds < 1 else 1 - near


def gamma_point(a, deviation):
    return Fraction(f"{a * math.exp(deviation * min(a**-0.5, 0.3)):.14e}")


def arb_beta(a, b, x, y):
    if x < y:
        return x.beta_lower(a, b, regularized=True)
    return 1 - y.beta_lower(b, a, regularized=True)


@many
@given(sizes(-3, 3), sizes(-3, 3), st.fractions(-12, 12, max_denominator=50), precisions)
def test_incomplete_beta(a, b, deviation, prec):
    x = beta_point(a, b, deviation)
    assert_encloses(incomplete_beta(a, b, x, 1 - x, prec), arb_beta, a, b, x, 1 - x, bits=prec - 4)


@many
@given(sizes(-3, 3), deviations, precisions)
def test_incomplete_gamma(a, deviation, prec):
    x = gamma_point(a, deviation)
    for ours, theirs in ((lower_gamma, arb.gamma_lower), (upper_gamma, arb.gamma_upper)):
        formula = lambda a, x, theirs=theirs: theirs(x, a, regularized=True)  # noqa: E731
        assert_encloses(ours(a, x, prec), formula, a, x, bits=prec - 4)


@many
@given(sizes(-3, 30), sizes(-3, 30), deviations, precisions)
def test_beta_recurrence_at_any_size(a, b, deviation, prec):
    """I_x(a, b) - I_x(a + 1, b) = x^a y^b / (a B(a, b)), which Arb has at any size."""
    x = beta_point(a, b, deviation)
    if x * (a + b) > a:
        a, b, x = b, a, 1 - x
    first, second = (incomplete_beta(shape, b, x, 1 - x, prec + 130) for shape in (a, a + 1))
    assert (first + incomplete_beta(b, a, 1 - x, x, prec)).overlaps(1)

    def step(a, b, x, y):
        return (a * x.log() + b * y.log() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()).exp()

    assert_encloses(first - second, step, a, b, x, 1 - x, bits=prec)


@many
@given(sizes(-3, 30), deviations, precisions)
def test_gamma_recurrence_at_any_size(a, deviation, prec):
    x = gamma_point(a, deviation)
    tail = lower_gamma if x < a else upper_gamma
    gap = abs(tail(a, x, prec + 70) - tail(a + 1, x, prec + 70))
    assert_encloses(gap, lambda a, x: (a * x.log() - x - (a + 1).lgamma()).exp(), a, x, bits=prec)


@given(sizes(5, 7), sizes(5, 7), st.fractions(-3, 3, max_denominator=50))
def test_taylor_agrees_with_the_series(a, b, deviation):
    x, t = beta_point(a, b, deviation), gamma_point(a, deviation)
    by_taylor = incomplete_beta(a, b, x, 1 - x, 100), lower_gamma(a, t, 100)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(beta_module, "_LONG_SERIES", 10**9)
        patch.setattr(gamma_module, "_LONG_SERIES", 10**9)
        by_series = incomplete_beta(a, b, x, 1 - x, 160), lower_gamma(a, t, 160)
    for first, second in zip(by_taylor, by_series, strict=True):
        assert first.overlaps(second) and first.accuracy() > 95


@many
@given(sizes(-2, 6), sizes(-2, 6), deviations, st.integers(1, 70), st.integers(0, 2))
def test_an_enclosed_argument_covers_its_ends(a, b, deviation, narrowness, position):
    def ends_are_covered(function, *arguments):
        low = arguments[position]
        high = low * (1 + Fraction(1, 2**narrowness))
        before, after = arguments[:position], arguments[position + 1 :]
        whole = function(*before, Enclosure.between(low, high, 100), *after, 90)
        return all(whole.overlaps(function(*before, end, *after, 150)) for end in (low, high))

    x = beta_point(a, b, deviation)
    assert ends_are_covered(lambda a, b, x, prec: incomplete_beta(a, b, x, 1 - x, prec), a, b, x)
    t = gamma_point(a, deviation)
    assert ends_are_covered(lambda a, x, y, prec: upper_gamma(a, x + y, prec), a, t / 2, t / 2)
    assert ends_are_covered(lambda a, b, c, prec: log_gamma(a + b + c, prec), a, b, x)
    assert ends_are_covered(kummer, x, 2 + t % 50, deviation or 1)


def test_a_narrow_argument_gives_a_narrow_value():
    """The whole line would cover any ends."""
    a = Enclosure.between(3, 3 + Fraction(1, 2**70), 100)
    x = a / 10
    values = incomplete_beta(a, a, x, 1 - x, 90), upper_gamma(a, a, 90), log_gamma(a, 90)
    assert all(value.accuracy() > 55 for value in (*values, kummer(x, a, a, 90)))


def test_arguments_far_beyond_a_double():
    tiny, huge = Enclosure.scaled(1, 1, -(10**9), 100), Enclosure.scaled(1, 1, 10**9, 100)
    half = Fraction(1, 2)
    arcsine = incomplete_beta(half, half, tiny, 1 - tiny, 100)
    assert_encloses(arcsine, lambda x: 2 * x.sqrt().asin() / arb.pi(), tiny, bits=90)
    assert_encloses(lower_gamma(half, tiny, 100), lambda x: x.sqrt().erf(), tiny, bits=90)
    assert upper_gamma(3, huge, 100).is_below(tiny)
    assert_encloses(log_gamma(huge, 100), arb.lgamma, huge, bits=90)
    with pytest.raises(LimitError, match="Shape parameters"):
        lower_gamma(10**2000, 1, 50)


@given(signed(sizes(-20, 6)), precisions)
def test_normal_cdf(z, prec):
    assert_encloses(
        normal_cdf(z, prec), lambda z: (-z / arb(2).sqrt()).erfc() / 2, z, bits=prec - 4
    )


@many
@given(sizes(-3, 3), sizes(-3, 3) | st.just(1), signed(sizes(-3, 4) | sizes(9, 12)), precisions)
def test_kummer(a, gap, z, prec):
    value = kummer(a, a + gap, z, prec)
    assert_encloses(value, lambda a, b, z: z.hypgeom_1f1(a, b), a, a + gap, z, bits=prec - 4)


@given(sizes(-30, 30), precisions | st.just(3400))
def test_gamma(x, prec):
    assert_encloses(gamma(x, prec), lambda x: x.lgamma().exp(), x, bits=prec - 4)


@given(st.integers(0, 5), sizes(-3, 12), precisions)
def test_polygamma(order, x, prec):
    def formula(x):
        return -arb(order + 1).zeta(x) * (-1) ** order * math.factorial(order)

    assert_encloses(polygamma(order, x, prec), formula if order else arb.digamma, x, bits=prec - 4)


@given(signed(sizes(-150, 0)), precisions)
def test_functions_through_the_origin(x, prec):
    pairs = (log1p, arb.log1p), (expm1, arb.expm1), (atan, arb.atan), (tan, arb.tan)
    for ours, theirs in pairs:
        assert_encloses(ours(x, prec), theirs, x, bits=prec - 4)
