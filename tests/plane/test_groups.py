"""An unknown at each index under one shared unknown, against the trapezoid rule in NumPy."""

import numpy as np
import pytest
from scipy import special, stats
from scipy.interpolate import CubicSpline
from sympy import oo

import exactbayes as eb

COUNTS = np.array([0, 3, 9, 3])
LOG_NORMAL = "; t[i] ~ Normal(0, sd=s); y[i] ~ Poisson(exp(t[i]))"
Z = np.linspace(-9, 9, 3001)


def shown(value, digits=6):
    assert not value.is_proved
    return float(value.digits(digits))


def over_effect(function, mean=0, sd=1):
    """The mean of function(t) for a normal t, at each of an array of means or of sds."""
    t = np.asarray(mean)[..., None] + np.asarray(sd)[..., None] * Z
    return function(t) @ stats.norm.pdf(Z) * (Z[1] - Z[0])


def poisson(y):
    return lambda t: np.exp(y * t - np.exp(np.minimum(t, 50))) / special.factorial(y)


def likelihood(mean=0, sd=1):
    return np.prod([over_effect(poisson(y), mean, sd) for y in COUNTS], axis=0)


def test_a_shared_scale():
    post = eb.Model("s ~ Exponential(rate=1)" + LOG_NORMAL).observe(y=COUNTS)
    u = np.linspace(-24, 3.2, 545)
    s = np.exp(u)
    heights = s * np.exp(-s) * likelihood(sd=s)
    weights = heights / heights.sum()
    assert shown(post.evidence(), 8) == pytest.approx(heights.sum() * (u[1] - u[0]), rel=1e-7)
    assert shown(post["s"].mean(), 8) == pytest.approx(weights @ s, rel=1e-7)
    cdf = CubicSpline(u, weights / (u[1] - u[0])).antiderivative()
    assert shown(post.prob("s < 2")) == pytest.approx(cdf(np.log(2)), rel=1e-5)
    first = over_effect(lambda t: t * poisson(0)(t), sd=s) / over_effect(poisson(0), sd=s)
    assert shown(post["t[1]"].mean()) == pytest.approx(weights @ first, rel=1e-5)
    ahead = weights @ over_effect(poisson(2), sd=s)
    assert shown(post.predict("y").pmf(2)) == pytest.approx(ahead, rel=1e-5)
    assert post.predict("y").mean().expr is oo  # exp(s^2/2) outgrows exp(-s).


def test_a_shared_location_with_a_flat_prior():
    text = "m ~ Flat(); t[i] ~ Normal(m, sd=1); y[i] ~ Poisson(exp(t[i]))"
    m = np.linspace(-6, 7, 131)
    heights = likelihood(mean=m)
    found = eb.Model(text).observe(y=COUNTS)["m"].mean()
    assert shown(found) == pytest.approx(heights @ m / heights.sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("prior", "values", "masses"),
    [
        ("Choice([0.5, 1, 2])", np.array([0.5, 1, 2]), 1),
        ("Geometric(0.9)", np.arange(1, 12), 0.1 ** np.arange(1, 12)),
    ],
)
def test_a_shared_count_or_choice(prior, values, masses):
    heights = masses * likelihood(sd=values)
    found = eb.Model(f"s ~ {prior}" + LOG_NORMAL).observe(y=COUNTS)["s"].mean()
    assert shown(found) == pytest.approx(heights @ values / heights.sum(), rel=1e-5)


def test_each_positive_count_lends_the_scale_one_more_moment():
    model = eb.Model("s ~ Density(1, Reals(0, oo))" + LOG_NORMAL)
    assert model.observe(y=[0, 0, 3]).is_proper is False
    post = model.observe(y=[0, 3, 3])
    assert post.is_proper
    assert post["s"].mean().expr is oo


def test_the_usual_prior_of_a_scale_is_improper_at_zero():
    model = eb.Model("s ~ Density(1/s, Reals(0, oo))" + LOG_NORMAL)
    assert model.observe(y=COUNTS).is_proper is False


def test_a_moment_that_no_bound_settles_is_refused():
    text = "s ~ Lomax(1, 1); t[i] ~ LogNormal(0, sd=s); y[i] ~ Cauchy(0, t[i] + 1/t[i]^s)"
    with pytest.raises(eb.UnsupportedError, match="could not be decided"):
        eb.Model(text).observe(y=[1, 2])["s"].mean()


def test_two_shared_unknowns_are_refused_by_name():
    text = "m ~ Flat(); s ~ Uniform(0, 5); t[i] ~ Normal(m, sd=s); y[i] ~ Poisson(exp(t[i]))"
    with pytest.raises(eb.UnsupportedError, match="at every index inside those over m, s"):
        eb.Model(text).observe(y=COUNTS)


def test_a_count_at_each_index():
    text = "a ~ Gamma(2, rate=1); t[i] ~ Poisson(a); y[i] ~ Normal(t[i], sd=0.5)"
    y, u, t = np.array([0.2, 3.9]), np.linspace(-14, 4, 361), np.arange(30)
    a = np.exp(u)
    groups = stats.poisson.pmf(t, a[:, None]) @ stats.norm.pdf(y, t[:, None], 0.5)
    expected = (a**2 * np.exp(-a) * groups.prod(axis=1)).sum() * (u[1] - u[0])
    post = eb.Model(text).observe(y=y)
    assert shown(post.evidence(), 8) == pytest.approx(expected, rel=1e-7)


def test_cauchy_effects_whose_scale_may_be_near_zero():
    text = "s ~ Exponential(rate=1); t[i] ~ Cauchy(0, s); y[i] ~ Normal(t[i], sd=1)"
    u = np.linspace(-24, 4, 281)
    s = np.exp(u)
    expected = (s * np.exp(-s) * special.voigt_profile(1.5, 1, s) ** 2).sum() * (u[1] - u[0])
    assert shown(eb.Model(text).observe(y=[1.5, 1.5]).evidence()) == pytest.approx(expected, 1e-5)


def test_a_count_at_each_index_under_a_choice_with_other_data():
    model = (
        "a ~ Choice([0.5, 2]); t[i] ~ Poisson(a); y[i] ~ DiscreteUniform(0, t[i]); z ~ Poisson(a)"
    )
    found = eb.Model(model).observe(y=[0, 0, 0], z=1).evidence()
    # E[1/(t + 1)] is (1 - exp(-a))/a.
    expected = sum(((1 - np.exp(-a)) / a) ** 3 * a * np.exp(-a) for a in (0.5, 2)) / 2
    assert float(found.digits(6)) == pytest.approx(expected, rel=1e-5)
