"""Observed values of functions that have atoms, kinks or two branches. By hand, or from SciPy."""

from fractions import Fraction
from math import exp, sqrt

import pytest
from quadrature_oracle import average
from scipy import stats

import exactbayes as eb
from exactbayes import Model

LIFETIMES = "r ~ Gamma(2, rate=1); z[i] ~ Exponential(rate=r); y[i] = min(z[i], c[i])"


@pytest.mark.parametrize(("seen", "shape"), [(2, 3), (3, 2)])
def test_a_value_below_the_cap_is_a_density_and_one_at_it_a_probability(seen, shape):
    model = Model("r ~ Gamma(2, rate=1); z ~ Exponential(rate=r); y = min(z, 3)")
    assert model.observe(y=seen)["r"] == eb.Gamma(shape, rate=1 + seen)
    with pytest.raises(eb.DataError, match="probability zero"):
        model.observe(y=4)["r"]


def test_censored_lifetimes_count_the_failures_and_add_up_all_the_time():
    post = Model(LIFETIMES).observe(y=[3, 1, 2.5, 4], c=[3, 2, 3, 4])
    assert post["r"] == eb.Gamma(2 + 2, rate=1 + 10.5)
    assert post.mle("r") == 2 / Fraction("10.5")
    assert post["z[1]"].mean() == 3 + Fraction("11.5") / 3


def test_a_cap_that_is_unknown_is_refused():
    model = Model("c ~ Gamma(2, rate=1); z[i] ~ Exponential(rate=1); y[i] = min(z[i], c)")
    with pytest.raises(eb.UnsupportedError, match="atom"):
        model.observe(y=[1, 2, 2])


def test_tobit_data():
    post = Model("m ~ Flat(); z[i] ~ Normal(m, sd=1); y[i] = max(z[i], 0)").observe(
        y=[0, 1, 2.5, 0]
    )
    assert float(post["m"].mean()) == average(
        lambda m: m, lambda m: stats.norm.cdf(-m) ** 2 * stats.norm.pdf([1, 2.5], m).prod(), -12, 12
    )


def test_probit_data_through_their_latent_values():
    model = Model("b ~ Normal(0, sd=2); z[i] ~ Normal(b*x[i], sd=1); y[i] = z[i] > 0")
    post = model.observe(y=[0, 1, 0], x=[-1, 2, 0.2])
    assert float(post["b"].mean()) == average(
        lambda b: b,
        lambda b: stats.norm.pdf(b, 0, 2) * stats.norm.cdf([b, 2 * b, -0.2 * b]).prod(),
        -12,
        12,
    )


@pytest.mark.parametrize("fact", ["abs(z) == 2", "z^2 == 4"])
def test_the_densities_of_two_branches_add_up(fact):
    post = Model("z ~ Normal(1, sd=1)").observe(fact)
    assert float(post.prob("z < 0")) == pytest.approx(1 / (1 + exp(4)))


def test_the_first_of_two_failures_may_be_either():
    post = Model("x ~ Exponential(rate=1); z ~ Exponential(rate=2)").observe("min(x, z) == 2")
    assert post.prob("x < z") == Fraction(1, 3)
    assert post["x"].mean() == 2 + Fraction(2, 3)


@pytest.mark.parametrize("effect", ["h*t", "t if h else 0"])
def test_a_spike_and_slab_keeps_its_atom(effect):
    model = Model(f"h ~ Bernoulli(1/2); t ~ Normal(0, sd=1); m = {effect}; y ~ Normal(m, sd=1)")
    post = model.observe(y=2)
    spike, slab = stats.norm.pdf(2), stats.norm.pdf(2, scale=sqrt(2))
    below = (spike + slab * stats.norm.cdf(0, 1, sqrt(1 / 2))) / (spike + slab)
    assert float(post["m"].cdf(0)) == pytest.approx(below)
    assert post.given(m=0).prob("h") == 0
    assert post.given(m=1).prob("h") == 1


def test_a_quantile_may_be_an_atom():
    law = Model("t ~ Normal(1, sd=1)").prior("max(t, 0)")
    assert law.quantile(0.15).expr == 0
    assert float(law.quantile(0.16)) == pytest.approx(stats.norm.ppf(0.16, 1))
    with pytest.raises(eb.UnsupportedError, match="atom at 0"):
        law.pdf(1)


def test_a_shared_count_that_may_flatten_every_row_is_refused():
    model = Model("h ~ Bernoulli(1/2); z[i] ~ Normal(2, sd=1); y[i] = h*z[i]")
    with pytest.raises(eb.UnsupportedError, match="could not be solved"):
        model.observe(y=[0, 0])


def test_a_multiple_of_an_unknown_needs_a_factor_other_than_zero():
    below = Model("t ~ Normal(0, sd=1); u = c^2*t").prior("u").cdf(0)
    assert below.subs(c=2) == Fraction(1, 2)
    with pytest.raises(eb.UnsupportedError, match="c = 0"):
        below.subs(c=0)


def test_a_table_of_losses_is_a_choice():
    law = Model("t ~ Uniform(0, 4)").prior("2.5 if t > 1 else -1")
    assert law == eb.Choice([-1, 2.5], [1, 3])


def test_a_logarithm_of_what_may_be_negative_needs_a_guard():
    post = Model("t ~ Uniform(-1, 3)").observe()
    with pytest.raises(eb.ModelError, match="not a real number"):
        post.prob("log(t) < 0")
    assert post.prob("t > 0 and log(t) < 0") == Fraction(1, 4)


def test_more_censored_data_are_fresh_draws():
    rows = Model(LIFETIMES).observe(y=[3, 1], c=[3, 3]).observe(y=[2, 4, 1], c=[2, 5, 5])
    assert rows["r"] == eb.Gamma(2 + 3, rate=1 + 11)
    single = Model("r ~ Gamma(2, rate=1); z ~ Exponential(rate=r); y = min(z, 3)")
    assert single.observe(y=3).observe(y=3).observe(y=1)["r"] == eb.Gamma(2 + 1, rate=1 + 7)
    # The mean of min(z', 3) is the integral of its tail, (1 + z/2)^-3, up to 3.
    assert single.observe(y=1).predict("y").mean() == 1 - Fraction(2, 5) ** 2


@pytest.mark.parametrize("total", ["t + e", "t + sum(x)"])
def test_a_new_value_is_refused_where_it_is_unclear_what_to_draw(total):
    draws = "t ~ Poisson(1); e ~ Poisson(1); x[i] ~ Poisson(t) for i in 1..3"
    with pytest.raises(eb.UnsupportedError, match="new y"):
        Model(f"{draws}; y = {total}").observe(y=1).predict("y")


def test_two_functions_of_the_same_unknowns():
    model = Model("x ~ Exponential(rate=1); z ~ Exponential(rate=2)")
    post = model.observe("min(x, z) == 1", "x + z == 4")
    assert float(post.prob("x < z")) == pytest.approx(exp(-7) / (exp(-7) + exp(-5)))
    assert float(post.evidence()) == pytest.approx(2 * exp(-7) + 2 * exp(-5))
