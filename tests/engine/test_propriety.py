"""Whether a posterior's mass, or its mean, is finite. Verdicts are by hand."""

import numpy as np
import pytest
from scipy import special

import exactbayes as eb
from exactbayes import Model


@pytest.mark.parametrize(
    ("text", "data", "verdict"),
    [
        ("m ~ Flat(); y[i] ~ Bernoulli(expit(m))", {"y": [1, 1]}, False),
        ("m ~ Flat(); y[i] ~ Bernoulli(expit(m))", {"y": [1, 0]}, True),
        ("m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Normal(m, sd=s)", {"y": [1]}, False),
        (
            "m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Normal(m, sd=s)",
            {"y": [2, 2]},
            False,
        ),
        ("m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Normal(m, sd=s)", {"y": [1, 2]}, True),
        ("b ~ Flat(); y[i] ~ Normal(b*x[i], sd=1)", {"y": [1, 2], "x": [0, 0]}, False),
        ("N ~ Density(1, Integers(1, oo)); y[i] ~ DiscreteUniform(1, N)", {"y": [7]}, False),
        ("N ~ Density(1, Integers(1, oo)); y[i] ~ DiscreteUniform(1, N)", {"y": [7, 2]}, True),
    ],
)
def test_propriety_is_decided(text, data, verdict):
    assert Model(text).observe(**data).is_proper is verdict


def test_propriety_that_depends_on_symbols_is_stated_and_checked():
    post = Model("p ~ Density(1/(p*(1 - p)), Reals(0, 1)); y ~ Binomial(n, p)").observe("y")
    assert post.is_proper is None
    assert "proper if 0 < y < n" in str(post.steps())
    with pytest.raises(eb.ImproperError):
        post["p"].mean().subs(y=0, n=3)


def test_infinite_mass_in_one_row_or_at_one_count():
    with pytest.raises(eb.ImproperError):
        Model("t[j] ~ Density(1/t[j], Reals(0, oo)); y[j] ~ Poisson(t[j])").observe(y=[0, 4])
    assert Model("t ~ Density(1/t^2, Integers(0, oo))").prior("t").is_proper is False


def test_a_short_range_with_a_pole_is_improper():
    assert Model("t ~ Density(1/t, Integers(0, 10))").prior("t").is_proper is False


def test_a_mean_that_the_prior_has_stays_finite_under_counts():
    model = Model(
        "w ~ Beta(1, 1); r ~ Gamma(2, rate=1); z[i] ~ Bernoulli(w); y[i] ~ Poisson(r*z[i])"
    )
    post = model.observe(y=[0, 0, 3, 2, 0, 4])
    # (1 - w + w exp(-r))^3 multiplied out, with k of the zeros from the Poisson.
    k = np.arange(4)
    weights = special.comb(3, k) * special.beta(4 + k, 4 - k) / (4.0 + k) ** 11
    expected = np.average(11 / (4 + k), weights=weights)
    assert float(post["r"].mean().digits(6)) == pytest.approx(expected, rel=1e-5)
