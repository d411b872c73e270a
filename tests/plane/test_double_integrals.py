"""Estimates over two variables hold the true value, and verdicts on convergence are right."""

import math
from fractions import Fraction
from itertools import count

import pytest
import sympy
from plane_cases import (
    BETA_BINOMIAL,
    BIOASSAY,
    CAUCHY,
    LINE,
    POSITIVE,
    SEPARATED,
    UNIT,
    a,
    b,
    double,
    drawn,
)
from sympy import Rational, oo

from exactbayes.algebra.conditions import AtMost, Equal, If, Less
from exactbayes.algebra.elementary import Absolute, Exp, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.plane import joint_maximiser
from exactbayes.algebra.special import LowerGamma, UpperGamma
from exactbayes.errors import ImproperError, LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.plane.arithmetic import DOUBLES
from exactbayes.numerics.plane.tails import log_lower_gamma, log_upper_gamma


def assert_estimates(expr, truth, prec=28):
    evaluation = Evaluation(prec)
    found = evaluation.enclosure(expr)
    assert evaluation.is_estimate
    assert found.overlaps(Evaluation(prec + 60).value(sympy.sympify(truth)))
    assert found.accuracy() >= prec - 6


@pytest.mark.parametrize("seed", range(20))
def test_drawn_densities_have_their_known_mass(seed):
    assert_estimates(*drawn(seed))


def test_more_digits_than_doubles_hold():
    assert_estimates(double(Exp(-(a**2) - (b - a) ** 2)), sympy.pi, prec=56)


def test_too_many_digits_are_refused():
    with pytest.raises(LimitError, match="Fewer digits"):
        Evaluation(200).value(double(BIOASSAY))


HYPERPRIOR = power(a + b, Rational(-5, 2))


@pytest.mark.parametrize(
    ("integral", "limit"),
    [
        (double(BIOASSAY), None),
        (double(b**4 * BIOASSAY), None),
        (double(SEPARATED), oo),
        (double(BETA_BINOMIAL * HYPERPRIOR, POSITIVE, POSITIVE), None),
        (double(a * BETA_BINOMIAL * HYPERPRIOR, POSITIVE, POSITIVE), oo),
        (double(BETA_BINOMIAL / (a * b), POSITIVE, POSITIVE), oo),
        (double(CAUCHY / b, LINE, POSITIVE), None),
        (double(CAUCHY * b**4, LINE, POSITIVE), oo),
        (double(CAUCHY * a**5 / b, LINE, POSITIVE), sympy.nan),
        # Each axis falls fast enough; the diagonal does not.
        (double(a * b / (1 + a + b) ** 4, POSITIVE, POSITIVE), oo),
        (double(a * b / (1 + a + b) ** 5, POSITIVE, POSITIVE), None),
    ],
    ids=count(),
)
def test_convergence_in_every_direction(integral, limit):
    verdict = integral.convergence()
    assert verdict.is_finite is (limit is None)
    assert limit is None or verdict.limit is limit


def test_a_divergent_integral_has_no_digits():
    with pytest.raises(ImproperError, match="does not fall"):
        Evaluation(20).value(double(SEPARATED))


@pytest.mark.parametrize(
    ("extra", "added"),
    [
        (If(AtMost(a, 0), 5, 0), 5),
        (If(Equal(a, 3), 5, 0), 5),
        (If(AtMost(a, 0), 1, 0) + If(AtMost(a, 1), 2, 0) + If(Less(a, 4), 3, 0), 17),
    ],
    ids=["first", "one", "several"],
)
def test_terms_that_hold_on_single_counts_are_summed(extra, added):
    term = Integral(Exp(-b) * (power(Rational(1, 2), a) + extra), b, 0, oo)
    assert_estimates(Summation(term, a, 0, oo), 2 + added)


def test_a_sum_of_integrals_with_a_heavy_tail():
    assert_estimates(Summation(Integral(b * Exp(-a * b), b, 0, oo), a, 1, oo), sympy.pi**2 / 6)


def test_a_joint_maximum_is_proved_if_the_function_is_log_concave():
    body = power(a, 3) * Exp(-2 * a - (b - a) ** 2 - Exp(b - 5))
    evaluation = Evaluation(80)
    x, y = (
        float(evaluation.value(place))
        for place in joint_maximiser(body, {a: POSITIVE, b: LINE}).values()
    )
    assert not evaluation.is_estimate
    assert 3 / x - 2 + 2 * (y - x) == pytest.approx(0, abs=1e-12)
    assert 2 * (y - x) + math.exp(y - 5) == pytest.approx(0, abs=1e-12)


def test_separated_data_have_no_maximum():
    with pytest.raises(UnsupportedError, match="maximum"):
        Evaluation(30).value(joint_maximiser(SEPARATED, {a: LINE, b: LINE})[b])


@pytest.mark.parametrize("shape", [0.01, 3.5, 4e4, 6e4, 1e7])
@pytest.mark.parametrize("z", [-7.9, -1, 0, 0.3, 5])
def test_gamma_tails_in_doubles_are_within_their_stated_error(shape, z):
    end = max(shape + z * math.sqrt(shape), shape / 9)
    for rough, exact in ((log_lower_gamma, LowerGamma), (log_upper_gamma, UpperGamma)):
        log, error = rough(DOUBLES, (shape, 0.0), (end, 0.0))
        truth = Enclosure.of(exact.enclose(Fraction(shape), Fraction(end), prec=80), 80).log()
        assert abs(log - float(truth)) <= error < 1e-6


def test_a_funnel_is_not_recentred_on_another_factor():
    body = Exp(-a - Absolute(b) / a) / a / (1 + 2 * Exp(-b))
    mirror = Exp(-a - Absolute(b) / a) / a / (1 + Exp(b) / 2)  # The two fractions add up to 1.
    found = Evaluation(30).enclosure(double(body, POSITIVE) + double(mirror, POSITIVE))
    assert found.overlaps(2) and found.accuracy() > 25


def test_a_pole_at_an_upper_end_keeps_its_digits():
    body = power(1 - a, -Rational(9, 10)) * Exp(-b * a) * a
    found = Evaluation(30).enclosure(double(body, UNIT, POSITIVE))
    assert found.overlaps(10) and found.accuracy() > 25
