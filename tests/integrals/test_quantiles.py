"""Quantiles of a cdf that is an integral, from one value of it and a bound on its slope."""

from fractions import Fraction

import pytest
from arb_oracle import arb, assert_encloses, ball, flint
from integrand_strategies import x

import exactbayes as eb
from exactbayes.algebra.conditions import AtMost, If
from exactbayes.algebra.elementary import Exp
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.integration import heaviest_place
from exactbayes.algebra.node import INFINITY, symbol
from exactbayes.algebra.slopes import slope_if_continuous
from exactbayes.algebra.special import Atan, IncompleteBeta
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.newton import newton_step

t = symbol("t")
NEAR_ROOT_OF_TWO = Fraction(1414213562373, 10**12)


def step_to_root_of_two(guess):
    value = Enclosure.of(NEAR_ROOT_OF_TWO**2 - 2, 80)
    return newton_step(NEAR_ROOT_OF_TWO, value, guess, lambda region, _: 2 * region, 64)


def test_one_step_encloses_the_root():
    found = step_to_root_of_two(NEAR_ROOT_OF_TWO + Fraction(1, 10**13))
    assert_encloses(found, lambda: arb(2).sqrt(), bits=64)


def test_a_step_that_leaves_its_region_proves_nothing():
    assert step_to_root_of_two(NEAR_ROOT_OF_TWO + Fraction(1, 10**16)) is None


@pytest.mark.parametrize("body", [AtMost(t, x), If(AtMost(t, x), t, 2 * x), Atan(1 / (x - t))])
def test_a_jump_has_no_slope(body):
    assert slope_if_continuous(Integral(body * Exp(-t), t, 0, 3), x) is None


@pytest.mark.parametrize(
    ("body", "expected"),
    [(If(AtMost(t, x), t, x), 2), (IncompleteBeta(2, 3, 2 * x - t, 1 - 2 * x + t), 2)],
)
def test_the_slope_across_a_kink_or_the_end_of_a_support(body, expected):
    slope = slope_if_continuous(Integral(body, t, 0, 3), x)
    found = Evaluation(40).function(slope, (x,))((1,))
    assert found.overlaps(expected) and found.accuracy() > 30


def test_a_predictive_quantile_agrees_with_arb():
    model = eb.Model("s ~ Uniform(1, 2); y ~ Normal(0, var=s + s^2)")
    found = model.prior("y").quantile(0.1)
    ends = found.enclosed(100)
    assert found.is_proved and ends.accuracy() >= 100

    def cdf(end):
        def given(s, _):
            return (-ball(end) / (2 * s + 2 * s * s).sqrt()).erfc() / 2

        return sum(flint.acb.integral(given, arb(k) / 8, arb(k + 1) / 8).real for k in range(8, 16))

    with flint.ctx.workprec(250):
        assert cdf(ends.lower()) < arb(1) / 10 < cdf(ends.upper())


def test_a_search_far_from_zero_starts_in_the_bulk():
    body = Exp(-(((x - 10**6) / 3) ** 4))
    assert abs(heaviest_place(Integral(body, x, -INFINITY, INFINITY)) - 10**6) < 5
