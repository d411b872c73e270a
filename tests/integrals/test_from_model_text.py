"""One unknown, from model text: against conjugate answers, and against Arb's own integrator."""

import math
from fractions import Fraction

import pytest
import sympy
from arb_oracle import assert_encloses, ball, flint
from hypothesis import example, given
from hypothesis import strategies as st
from integrand_strategies import few

import exactbayes as eb

BITS = 64
shapes = st.builds(lambda m, e: m * Fraction(10) ** e, st.integers(1, 99), st.integers(-3, 3))
counts = st.builds(lambda m, e: m * 10**e, st.integers(0, 9), st.integers(0, 5))
samples = st.lists(st.integers(-90, 90).map(lambda n: Fraction(n, 10)), min_size=2, max_size=4)
DISGUISE = "(log(2 + 2*t^2) - log(1 + t^2))"
"""A constant that the engine does not see through, so that no family is recognised."""


def numerical(value):
    assert value.expr.has(sympy.Integral)
    found = value.enclosed(BITS)
    assert value.is_proved
    return found


@few
@given(shapes, shapes, counts, counts)
@example(Fraction(1, 1000), Fraction(1, 1000), 0, 10**6)
def test_beta_and_binomial(a, b, hits, misses):
    prior = f"t ~ Density(t^(a - 1) * (1 - t)^(b - 1) * {DISGUISE}, Reals(0, 1))"
    post = eb.Model(f"{prior}; y ~ Binomial(n, t)").observe(a=a, b=b, y=hits, n=hits + misses + 1)
    mean = (a + hits) / (a + b + hits + misses + 1)
    assert_encloses(numerical(post["t"].mean()), lambda exact: exact, mean, bits=BITS)


@few
@given(shapes, shapes, counts, counts)
@example(Fraction(1, 1000), Fraction(1, 1000), 3 * 10**6, 10**6)
def test_gamma_and_poisson(a, b, y, n):
    prior = f"t ~ Density(t^(a - 1) * exp(-b*t) * {DISGUISE}, Reals(0, oo))"
    post = eb.Model(f"{prior}; y ~ Poisson(n*t)").observe(a=a, b=b, y=y, n=n + 1)
    moment = (a + y) * (a + y + 1) / (b + n + 1) ** 2
    assert_encloses(numerical(post["t"].moment(2)), lambda exact: exact, moment, bits=BITS)


@few
@given(shapes, samples)
def test_a_normal_mean(precision, ys):
    prior = f"t ~ Density(exp(-t^2/2) * {DISGUISE}, Reals(-oo, oo))"
    post = eb.Model(f"{prior}; y[i] ~ Normal(t, precision=k)").observe(k=precision, y=ys)
    total = 1 + len(ys) * precision
    mean = precision * sum(ys) / total
    cut = mean + 1 / total

    def tail(distance, total):
        return (distance * (total / 2).sqrt()).erfc() / 2

    assert_encloses(numerical(post["t"].sf(cut)), tail, cut - mean, total, bits=BITS)


LIKELIHOODS = {
    "StudentT(3, t, 2)": lambda t, y: (12 + (y - t) ** 2) ** -2,
    "Cauchy(1, t)": lambda t, y: t / (t * t + (y - 1) ** 2),
    "Normal(t, var=t)": lambda t, y: (-((y - t) ** 2) / (2 * t)).exp() / t.sqrt(),
}


@pytest.mark.parametrize("family", LIKELIHOODS)
@few
@given(samples)
def test_means_agree_with_arb(family, ys):
    post = eb.Model(f"t ~ Truncated(Cauchy(0, 2), lower=1, upper=20); y[i] ~ {family}")
    ours = numerical(post.observe(y=ys)["t"].mean())

    def moment(order):
        def integrand(t, is_analytic):
            if is_analytic and not t.real > 0:  # The square root has a cut there.
                return flint.acb("nan")
            terms = (LIKELIHOODS[family](t, ball(y)) for y in ys)
            return math.prod(terms, start=t**order / (4 + t * t))

        return flint.acb.integral(integrand, 1, 20, abs_tol=2.0**-400).real

    assert_encloses(ours, lambda: moment(1) / moment(0), bits=BITS)


def test_a_laplace_scale_is_integrated_out_although_one_value_of_the_location_is_special():
    model = eb.Model("m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Laplace(m, s)")
    # The density of m is (|m| + |m - 1|)^-2, which has half of its mass between the data.
    assert model.observe(y=[0, 1]).prob("0 < m < 1").digits(12) == 0.5
    assert model.observe(y=[1, 1]).is_proper is False


def test_a_density_with_kinks_inside_special_functions():
    total = eb.Model("a ~ Beta(2, 1); b ~ Uniform(0, 1)").observe()["a + b"]
    found = total.cdf(1.5)
    assert_encloses(found.enclosed(BITS), lambda exact: exact, Fraction(19, 24), bits=BITS)
    assert found.is_proved


def test_the_mode_of_a_mean_from_rounded_data_far_from_zero():
    model = eb.Model("m ~ Flat(); y[i] ~ Normal(m, sd=1)")
    post = model.observe("r[i] - 0.5 < y[i] < r[i] + 0.5", r=[40, 40, 42])
    found = post["m"].mode().enclosed(BITS)

    def slope(m):
        edges = [(r - m - 0.5, r - m + 0.5) for r in (40, 40, 42)]
        root = flint.arb(2).sqrt()
        return sum(
            ((-a * a / 2).exp() - (-b * b / 2).exp()) / ((b / root).erf() - (a / root).erf())
            for a, b in edges
        )

    assert found.accuracy() >= BITS
    with flint.ctx.workprec(300):
        assert slope(ball(found.lower())) > 0 > slope(ball(found.upper()))
