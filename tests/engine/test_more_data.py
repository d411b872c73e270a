"""Second batches, predictions, and what is known by a summary."""

from fractions import Fraction
from math import exp

import pytest

import exactbayes as eb
from exactbayes import Model

COIN = Model("t ~ Beta(1, 1); y[i] ~ Bernoulli(t)")
CENTRED = Model("a ~ Flat(); b ~ Flat(); y[i] ~ Normal(a + b*(x[i] - mean(x)), sd=1)")


def test_a_summary_that_is_stated_again_is_a_new_batch():
    first = COIN.observe("sum(y) == 6", n=10)
    assert first.observe("sum(y) == 6")["t"] == eb.Beta(13, 9)
    assert first.observe("sum(y) == 1", n=3).observe(y=[1, 1])["t"] == eb.Beta(10, 7)
    assert COIN.observe("sum(y) == 6", "len(y) == 9")["t"] == eb.Beta(7, 4)


def test_a_condition_is_never_a_new_draw():
    post = Model("d ~ Bernoulli(1%); t ~ Bernoulli(95% if d else 5%)").observe(t=1)
    assert post.prob("d | t = 1") == post.prob("d | t") == Fraction(95, 95 + 5 * 99)
    assert post.before_data.prob("d | t = 1") == post.prob("d")
    with pytest.raises(eb.DataError, match="already has a value"):
        post.prob("d | t = 0")


def test_a_prediction_may_be_of_a_whole_new_set():
    post = COIN.observe(y=[1, 0, 1])
    assert post.predict("sum(y)", n=5) == eb.BetaBinomial(5, 3, 2)
    assert post.predict("sum(y)") == eb.BetaBinomial(3, 3, 2)
    votes = Model("t ~ Dirichlet([1, 1, 1]); y ~ Multinomial(n, t)").observe(y=[1, 2, 3], n=6)
    assert votes.predict("y[1]", n=2) == eb.BetaBinomial(2, 2, 7)


def test_a_covariate_stays_centred_on_its_old_mean():
    post = CENTRED.observe(x=[1, 2, 3, 4], y=[2, 4, 5, 9])
    assert post.predict("y", x=10) == eb.Normal(5 + 2.2 * 7.5, var=1 + 1 / 4 + 7.5**2 / 5)
    with pytest.raises(eb.UnsupportedError, match="all the data at once"):
        post.observe(x=[10], y=[20])


def test_a_bayes_factor_needs_the_same_observations():
    total = Model("r ~ Gamma(2, rate=1); y[j] ~ Poisson(r) for j in 1..3").observe("sum(y) == 6")
    fixed = Model("y[i] ~ Poisson(2)")
    expected = (6**6 * exp(-6) / 720) / (7 * (1 / 4) ** 2 * (3 / 4) ** 6)
    assert float(eb.bayes_factor(fixed.observe("sum(y) == 6", n=3), total)) == pytest.approx(
        expected
    )
    for other in (fixed.observe(y=[1, 2, 3]), fixed.observe("mean(y) == 2", n=3)):
        with pytest.raises(eb.ModelError, match="same observations"):
            eb.bayes_factor(other, total)


def test_summaries_with_a_known_parameter():
    mean = Model("m ~ Flat(); y[i] ~ Normal(m, sd=s)").observe("mean(y) == ybar")["m"]
    assert mean == eb.Normal("ybar", var="s^2/n")
    spread = Model("v ~ InverseGamma(2, 3); y[i] ~ Normal(5, var=v) for i in 1..5")
    assert spread.observe("sum((y - 5)^2) == 10")["v"] == eb.InverseGamma(4.5, 8)


def test_the_steps_name_every_sufficient_statistic():
    model = Model("v ~ InverseGamma(2, 3); w ~ Normal(0, var=v); y[i] ~ Normal(w, var=v)")
    [step] = [s for s in model.observe(y=[1, 2, 6]).steps() if s.rule == "sufficient statistic"]
    assert {formula.right for formula in step.formulas} == {9, 41}


@pytest.mark.parametrize(
    ("text", "facts", "values", "name", "worth"),
    [
        ("t ~ Beta(2, 8); y[i] ~ Bernoulli(t)", ["sum(y) == 15"], {"n": 43}, "t", 10),
        ("t ~ Gamma(2, rate=3); y[i] ~ Poisson(t)", ["mean(y) == 2"], {"n": 10}, "t", 3),
        ("t ~ Gamma(2, rate=3); y[i] ~ Poisson(x[i]*t)", ["y"], {}, "t", 3),
        ("t ~ Normal(9, sd=4); y[i] ~ Normal(t, sd=2)", ["mean(y) == m"], {}, "t", 0.25),
        ("t ~ Dirichlet([1, 2, 3]); y ~ Multinomial(10, t)", [], {"y": [1, 2, 7]}, "t[1]", 6),
    ],
)
def test_the_priors_worth_does_not_depend_on_how_the_data_came(text, facts, values, name, worth):
    assert Model(text).observe(*facts, **values).shrinkage(name).prior_sample_size == worth


def test_new_values_are_refused_where_their_index_or_group_matters():
    trend = Model("b ~ Normal(0, sd=1); y[i] ~ Normal(b*i, sd=1)").observe(y=[1, 2])
    groups = Model("t[j] ~ Gamma(1, rate=1); y[j] ~ Poisson(t[j])").observe(y=[0, 5])
    for ask in (lambda: trend.observe(y=[3]), lambda: trend.predict("y")):
        with pytest.raises(eb.UnsupportedError, match="serves as a number"):
            ask()
    with pytest.raises(eb.UnsupportedError, match="same group"):
        groups.predict("y[2]")


def test_a_child_needs_to_know_which_parent_it_has():
    chain = Model("r ~ Normal(0, sd=1); a ~ Normal(r, sd=1); b ~ Normal(a + r, sd=1)")
    first = chain.observe(a=1, b=3)
    # Each a, and each b - a, is one reading of r.
    assert first.observe(a=0, b=1)["r"].mean() == Fraction(1 + 2 + 0 + 1, 5)
    with pytest.raises(eb.UnsupportedError, match="more than once"):
        first.observe(a=0).observe(b=1)
