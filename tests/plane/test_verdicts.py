"""Convergence in the plane, against integrands that are built so that the answer is known.

As a program, it tries a range of seeds: `test_verdicts.py FIRST LAST`.
"""

import random
import sys
from collections import Counter

import numpy as np
import pytest
import sympy
from plane_cases import LINE, POSITIVE, SAMPLE, a, b, double
from scipy import stats
from sympy import Rational, nan, oo

import exactbayes as eb
from exactbayes.algebra.conditions import Less
from exactbayes.algebra.elementary import Absolute, Exp, Log, expit, power, sqrt
from exactbayes.algebra.gammas import BetaOf, GammaOf
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import HALF
from exactbayes.algebra.plane import double_sum_convergence
from exactbayes.algebra.special import LowerGamma, NormalCdf, UpperGamma
from exactbayes.algebra.substitution import substitute


def _on_the_half_line(rng, u):
    """A function of u > 0, and whether its integral by du/u is finite."""
    p, q = (Rational(rng.randint(-2, 4), 2) for _ in range(2))
    shape, is_finite = rng.choice(
        [
            (power(1 + u, -p - q), p > 0 and q > 0),
            (power(1 + u**2, -(p + q) / 2), p > 0 and q > 0),
            (power(1 - u + u**2, -(p + q) / 2), p > 0 and q > 0),
            (Exp(-u), p > 0),
            (Exp(-1 / u), p < 0),
            (Exp(-u - 1 / u), True),
            (Exp(-(Log(u) ** 2)), True),
            (Exp(q * u - sqrt(u)), p > 0 and q <= 0),
            (Less(u, 2), p > 0),
            (Less(2, u), p < 0),
            (Log(1 + u) * power(1 + u, -p - q), p > -1 and q > 0),
            (GammaOf(u + 1) / GammaOf(u + 3), 0 < p < 2),
            (1 / GammaOf(u), p > -1),
        ]
    )
    return power(u, p) * shape, is_finite


def _on_the_line(rng, u):
    """A function of u, and whether its integral is finite."""
    p, q = (Rational(rng.randint(-1, 3), 2) for _ in range(2))
    rounded = Log(6) - Log(2) - Log(3)
    return rng.choice(
        [
            (power(expit(u), p) * power(expit(-u), q), p > 0 and q > 0),
            (Exp(p * u - Exp(u)), p > 0),
            (Exp(p * u - q * Absolute(u)), q > abs(p)),
            (Exp(p * u) * NormalCdf(-u), p > 0),
            (power(1 + u**2, -p), p > Rational(1, 2)),
            (Exp(p * u - q * u**2), q > 0),
            (Exp((u * sqrt(2) - 1) ** 2 / 2 - u**2 + sqrt(2) * u), False),
            (Exp(rounded * u**2), False),
        ]
    )


def drawn(seed):
    """A double integral of a positive function, and whether it is finite."""
    rng = random.Random(seed)
    while not (m := sympy.Matrix(2, 2, lambda *_: rng.choice([-1, 0, 0, 1, 1, 2]))).det():
        pass
    if seed % 2:
        forms = (m[k, 0] * a + m[k, 1] * b + rng.randint(-1, 1) for k in (0, 1))
        (f, first), (g, second) = (_on_the_line(rng, u) for u in forms)
        return double(f * g, LINE, LINE), bool(first and second)
    forms = (a ** m[k, 0] * b ** m[k, 1] for k in (0, 1))
    (f, first), (g, second) = (_on_the_half_line(rng, u) for u in forms)
    return double(f * g / (a * b), POSITIVE, POSITIVE), bool(first and second)


def _conditional(rng, v):
    """A function of b > 0 and v > 0, whose integral by db/b is bounded both ways whatever v is."""
    z, k = (Log(b) - 1) / v, rng.choice([1, 2])
    return rng.choice(
        [
            power(k * b, v) * Exp(-k * b) / GammaOf(v),
            power(v / b, v) * Exp(-v / b) / GammaOf(v),
            v * power(b, v) * Exp(-power(b, v)),
            v * power(b, v) / (1 + power(b, v)) ** 2,
            v * b * power(1 + b, -v - 1),
            power(b, v) * power(1 + b, -v - k * v) / BetaOf(v, k * v),
            b * power(1 + b**2 / v, -(v + 1) / 2) / (sqrt(v) * BetaOf(HALF, v / 2)),
            b * Exp(-((b + v) ** 2) / 2) / NormalCdf(-v),
            b * Exp(-(b**2) / 2) * Less(b, v) / (NormalCdf(v) - NormalCdf(-v)),
            b * Exp(-b) * Less(b, v) / (1 - Exp(-v)),
            b**2 * Exp(-b) * Less(b, v) / LowerGamma(2, v),
            b**2 * Exp(-b) * Less(v, b) / UpperGamma(2, v),
            b * (Exp(-b / v) + Exp(-k * b / v - b**2)) / v,
            b * v * Exp(2 * b * v - (b * v) ** 2),
            Exp(z - Exp(z)) / v,
            1 / (v * (1 + z**2)),
        ]
    )


def drawn_with_a_conditional(seed):
    """Likewise. It is a function of a times a density of b, each perhaps on the log scale."""
    rng = random.Random(seed)
    marginal, is_finite = _on_the_half_line(rng, a)
    body = marginal * _conditional(rng, rng.choice([a, a, 1 / a, a**2, 2 * a + 1]))
    spans = []
    for name in (a, b):
        spans.append(rng.choice([POSITIVE, POSITIVE, LINE]))
        body = substitute(body, {name: Exp(name)}) if spans[-1] is LINE else body / name
    return double(body, *spans), bool(is_finite)


def outcome(node, is_finite):
    if not node.is_double:
        return "undecided"
    found = node.convergence()
    if found.is_finite is None:
        return "undecided"
    return "right" if found.is_finite == is_finite and (is_finite or found.limit is oo) else "wrong"


@pytest.mark.parametrize(
    ("draw", "seeds"), [(drawn, [*range(30), 69, 1561]), (drawn_with_a_conditional, range(20))]
)
def test_no_verdict_is_wrong(draw, seeds):
    outcomes = Counter(outcome(*draw(seed)) for seed in seeds)
    assert not outcomes["wrong"] and outcomes["right"] > len(seeds) * 0.4


LOCATION = "m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ "
SHAPE = "k ~ Density(1, Reals(1, oo)); s ~ Density(1/s, Reals(0, oo)); y[i] ~ "
HALF_CAUCHY = "Truncated(Cauchy(0, 5), lower=0)"


@pytest.mark.parametrize(
    ("text", "proper", "improper"),
    [
        ("m ~ Flat(); l ~ Flat(); y[i] ~ Cauchy(m, exp(l))", [1, 2, 4], [1, 1, 1, 2]),
        (LOCATION + "Mixture([9, 1], [Normal(m, sd=s), Normal(m, sd=5*s)])", [1, 2], [1, 1]),
        (LOCATION + "Mixture([9, 1], [Normal(m, sd=s), Cauchy(m, s)])", [1, 2], [1, 1, 1, 2]),
        (SHAPE + "Gamma(k, rate=k/s)", [2, 2.001], [2, 2]),
        (SHAPE + "Weibull(k, s)", [2, 2.001], [2, 2]),
        ("a ~ Flat(); b ~ Flat(); y[i] ~ Beta(1 + a^2, 1 + b^2)", [0.3, 0.301], [0.3, 0.3]),
    ],
    ids=["log scale", "contaminated", "outliers", "gamma", "weibull", "beta"],
)
def test_tied_data_leave_a_spread_improper(text, proper, improper):
    assert eb.Model(text).observe(y=proper).is_proper
    assert not eb.Model(text).observe(y=improper).is_proper


@pytest.mark.parametrize(("exponent", "is_proper"), [(3.1, True), (3, False)])
def test_truncated_normal_data_may_be_a_far_tail(exponent, is_proper):
    # The likelihood is level along m = -s^2, where the data look exponential.
    text = f"m ~ Flat(); s ~ Density((1 + s)^-{exponent}, Reals(0, oo));"
    model = eb.Model(text + "y[i] ~ Truncated(Normal(m, sd=s), lower=0)")
    assert model.observe(y=[1, 2, 4]).is_proper is is_proper


def test_counts_of_one_say_nothing_against_a_tiny_rate():
    text = "a ~ Flat(); b ~ Flat(); y[i] ~ Truncated(Poisson(exp(a + b*x[i])), lower=1)"
    assert eb.Model(text).observe(x=[-1, 0, 1], y=[2, 1, 3]).is_proper
    assert eb.Model(text).observe(x=[-1, 0, 1], y=[1, 1, 3]).is_proper is False


def test_a_half_cauchy_scale_gains_one_moment_from_weibull_data():
    # With a shape near 1/log(s), the likelihood falls only like a power of log(s).
    text = f"k ~ Gamma(2, rate=1); s ~ {HALF_CAUCHY}; y[i] ~ Weibull(k, s)"
    scale = eb.Model(text).observe(y=SAMPLE)["s"]
    k, u = np.exp(np.linspace(-9, 3, 241))[:, None], np.sinh(np.linspace(-4, 6, 801))
    z = np.minimum(k[..., None] * (np.log(SAMPLE) - u[:, None]), 50)
    logs = (z - np.exp(z)).sum(-1) + (len(SAMPLE) + 2) * np.log(k) - k
    logs += u - np.logaddexp(np.log(25), 2 * u) + np.log(np.hypot(1, u))
    expected = np.exp(logs + u).sum() / np.exp(logs).sum()
    assert float(scale.mean().digits(6)) == pytest.approx(expected, rel=1e-5)
    assert scale.moment(2).expr is oo


def test_degrees_of_freedom_have_the_moments_of_their_prior():
    post = eb.Model("k ~ Lomax(1.5, 1); s ~ Exponential(rate=1); y[i] ~ StudentT(k, 0, s)")
    freedom = post.observe(y=[1, -2])["k"]
    assert freedom.mean().expr is not oo
    assert freedom.moment(2).expr is oo


@pytest.mark.parametrize(("curvature", "is_finite"), [(-1, True), (0, False)])
def test_a_power_of_one_variable_by_the_other(curvature, is_finite):
    # Over b it is Gamma(a + 1), which a normal tail outruns.
    node = double(power(b, a) * Exp(curvature * a**2 - a - b), POSITIVE, POSITIVE)
    assert node.convergence().is_finite is is_finite


def test_one_term_of_a_sum_may_be_infinite_alone():
    text = "n ~ Density(1/n, Integers(1, oo)); s ~ Uniform(0, 1); y ~ Cauchy(n, s)"
    assert eb.Model(text).observe(y=3.5).is_proper
    assert eb.Model(text).observe(y=3).is_proper is False
    folded = eb.Model(text.replace("Cauchy(n", "Cauchy(abs(n - 9)"))
    assert folded.observe(y=3.5).is_proper
    assert folded.observe(y=3).is_proper is False


@pytest.mark.parametrize(("offset", "is_finite"), [(HALF, True), (3, False)])
def test_one_row_of_a_double_sum_may_be_infinite_alone(offset, is_finite):
    inner = Summation(1 / (a * (1 + (a * (b - offset)) ** 2)), b, 1, oo)
    assert double_sum_convergence(Summation(inner, a, 1, oo)).is_finite is is_finite


def test_two_unbounded_counts():
    text = "a ~ Poisson(5); b ~ NegativeBinomial(1, 0.5); y[i] ~ Cauchy(b, a + 1)"
    post = eb.Model(text).observe(y=[4.8, 12.6])
    first, second = np.arange(60)[:, None], np.arange(100)
    weights = stats.poisson.pmf(first, 5) * 0.5**second
    weights *= stats.cauchy.pdf(4.8, second, first + 1) * stats.cauchy.pdf(12.6, second, first + 1)
    expected = weights[first < second].sum() / weights.sum()
    assert float(post.prob("a < b").digits(6)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("weight", "limit"), [(a, nan), (-(a**2), -oo), (Absolute(a), oo)])
def test_the_sign_of_an_infinite_integral(weight, limit):
    assert double(weight * Exp(-(b**2)) / (1 + a**2)).convergence().limit is limit


if __name__ == "__main__":
    for draw in (drawn, drawn_with_a_conditional):
        outcomes = {seed: outcome(*draw(seed)) for seed in range(*map(int, sys.argv[1:]))}
        print(Counter(outcomes.values()), [seed for seed in outcomes if outcomes[seed] == "wrong"])
