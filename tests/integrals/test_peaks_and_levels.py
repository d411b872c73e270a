from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from arb_oracle import arb, assert_encloses, ball, flint
from hypothesis import given
from hypothesis import strategies as st
from integrand_strategies import beta_density, cauchy_likelihood, over, x
from scipy import stats
from sympy import Rational, oo

import exactbayes as eb
from exactbayes.algebra.conditions import If, Less
from exactbayes.algebra.elementary import Absolute, Exp, Log, expit, power
from exactbayes.algebra.evaluation import Evaluation, exact_value
from exactbayes.algebra.highest_density import highest_density_set
from exactbayes.algebra.indexed import ProductOver
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.maximum import Maximiser
from exactbayes.algebra.node import HALF, ONE, ZERO
from exactbayes.algebra.special import UpperGamma
from exactbayes.errors import UnsupportedError


def value(expr):
    return Evaluation(110).enclosure(expr)


def laplace_likelihood(values):
    return over(ProductOver, lambda y: Exp(-Absolute(y - x)), values)


@given(st.lists(st.integers(-400, 400), min_size=3, max_size=6, unique=True))
def test_the_highest_of_many_modes(tenths):
    ys = [Fraction(n, 10) for n in tenths]
    found = value(Maximiser(cauchy_likelihood(ys) * Exp(-((x - sympy.pi) ** 2) / 900), x, -oo, oo))

    def height(z):
        return -sum(np.log1p((float(y) - z) ** 2) for y in ys) - (z - np.pi) ** 2 / 900

    def slope(z):
        return sum((ball(y) - z) / (1 + (ball(y) - z) ** 2) for y in ys) - (z - arb.pi()) / 900

    assert found.accuracy() >= 100
    assert height(float(found)) >= height(np.linspace(-41, 41, 20_001)).max() - 1e-12
    with flint.ctx.workprec(400):
        assert slope(ball(found.lower())) > 0 > slope(ball(found.upper()))


@pytest.mark.parametrize(
    ("body", "lower", "upper", "expected"),
    [
        (beta_density(438, 544), 0, 1, Fraction(437, 980)),
        (beta_density(5, 2), 0, HALF, Fraction(1, 2)),
        (beta_density(HALF, 3), 0, 1, 0),
        (laplace_likelihood([1, 2.5, 7]), -oo, oo, Fraction(5, 2)),
        (If(Less(x, Rational(1, 3)), x, x / 10), 0, 1, Fraction(1, 3)),
        (Exp(-(x**4)), -oo, oo, 0),
        (-3 * (x - 2) ** 2 * (1 + x**2), -oo, oo, 2),
    ],
    ids=lambda part: str(part)[:30],
)
def test_rational_maximisers_are_exact(body, lower, upper, expected):
    assert exact_value(Maximiser(body, x, lower, upper), 200) == expected


@pytest.mark.parametrize(
    ("body", "lower", "upper", "expected"),
    [
        (3 * Log(x) - sympy.pi * x, 0, oo, lambda: 3 / arb.pi()),
        (x, 0, sympy.pi, arb.pi),
        (Exp(-((x - sympy.pi) ** 4)), -oo, oo, arb.pi),
        (Exp(-Absolute(x - sympy.pi)), -oo, oo, arb.pi),
        (x * Exp(-x / sympy.pi / 10**40), 0, oo, lambda: arb.pi() * 10**40),
        (power(expit(x), 2 * 10**6) * power(1 - expit(x), 10**6), -oo, oo, lambda: arb(2).log()),
        (
            Exp(-(x**2)) + 2 * Exp(-(10**20) * (x - 100 * sympy.pi) ** 2),
            -oo,
            oo,
            lambda: 100 * arb.pi(),
        ),
    ],
    ids=lambda part: "" if callable(part) else str(part)[:30],
)
def test_irrational_maximisers(body, lower, upper, expected):
    assert_encloses(value(Maximiser(body, x, lower, upper)), expected, bits=100)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (cauchy_likelihood([-5, 5]), "equally great at x = -4.89898 and at 4.89898"),
        (laplace_likelihood([1, 2.5, 7, 8]), "flat, between x = 2.5 and 7"),
        (expit(x), "keeps rising as x tends to oo"),
        (-x, "keeps rising as x tends to -oo"),
    ],
)
def test_no_single_maximum(body, message):
    with pytest.raises(UnsupportedError, match=message):
        value(Maximiser(body, x, -oo, oo))


def test_a_flat_top_does_not_hide_what_is_the_same_all_along_it():
    post = eb.Model("m ~ Flat(); b ~ Exponential(rate=1); y[i] ~ Laplace(m, b)")
    post = post.observe(y=[1, 2, 4, 7.5])
    assert post.mle("b").digits(30) == Decimal(7.5 + 4 - 2 - 1) / 4
    for question in ("m", "m + b"):
        with pytest.raises(UnsupportedError, match="flat, between m = 2 and 4"):
            post.mle(question).digits(5)


def test_a_maximum_without_bounds_is_labelled():
    evaluation = Evaluation(64)
    found = float(evaluation.enclosure(Maximiser(UpperGamma(x, 3) * Exp(-x), x, 0, oo)))
    grid = np.linspace(0.01, 10, 100_001)
    assert evaluation.is_estimate
    assert found == pytest.approx(grid[np.argmax(stats.gamma.logsf(3, grid) - grid)], abs=1e-4)


def test_two_intervals_have_equal_heights_and_the_right_mass():
    density = beta_density(20, 80) + beta_density(70, 30) / 2
    found = highest_density_set(density, x, ZERO, ONE, Rational(9, 10))
    assert len(found) == 2
    with flint.ctx.workprec(300):
        ends = [ball(value(end)) for pair in found for end in pair]

        def height(z, a, b):
            return (
                z ** (a - 1) * (1 - z) ** (b - 1) * arb.fac_ui(99) / arb(a).gamma() / arb(b).gamma()
            )

        heights = [height(z, 20, 80) + height(z, 70, 30) / 2 for z in ends]
        below = [
            (z.beta_lower(20, 80, regularized=True) + z.beta_lower(70, 30, regularized=True) / 2)
            for z in ends
        ]
        mass = (below[1] - below[0] + below[3] - below[2]) * 2 / 3
        assert all(h.overlaps(heights[0]) and h.rel_accuracy_bits() > 90 for h in heights)
        assert mass.overlaps(arb(9) / 10) and mass.rel_accuracy_bits() > 80


def test_poles_at_both_ends():
    (zero, first), (second, one) = highest_density_set(beta_density(HALF, HALF), x, ZERO, ONE, HALF)
    assert (zero, one) == (0, 1)
    assert_encloses(value(first), lambda: (arb.pi() / 8).sin() ** 2, bits=100)
    assert_encloses(value(second), lambda: (arb.pi() / 8).cos() ** 2, bits=100)


def test_an_end_at_a_jump_is_exact():
    [(start, stop)] = highest_density_set(Less(1, x) * Exp(-x), x, ZERO, oo, HALF)
    assert start == 1
    assert_encloses(value(stop), lambda: 1 + arb(2).log(), bits=100)


def test_an_estimated_constant_makes_the_set_an_estimate():
    rate = Integral(UpperGamma(x, 3), x, 1, 2)
    [(_, stop)] = highest_density_set(Exp(-rate * x), x, ZERO, oo, HALF)
    evaluation = Evaluation(30)
    assert evaluation.enclosure(stop * rate).overlaps(evaluation.value(Log(2)))
    evaluation = Evaluation(30)
    evaluation.value(stop)
    assert evaluation.is_estimate


def test_a_flat_threshold_is_refused():
    with pytest.raises(UnsupportedError, match="flat"):
        highest_density_set(1 + Less(x, HALF), x, ZERO, ONE, HALF)
