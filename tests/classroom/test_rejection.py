import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import exactbayes as eb

COUNTS = "l ~ Gamma(2, rate=1); y[i] ~ Poisson(l)"
COIN = eb.Model("p ~ Uniform(0, 1); y ~ Binomial(9, p)").observe(y=6)


@pytest.mark.parametrize(
    ("model", "facts", "values", "question", "matching"),
    [
        (COUNTS, (), {"y": [1, 3, 2, 0]}, "l", "sum(y)"),
        (COUNTS + " for i in 1..5", ("sum(y) == 10",), {}, "l", "sum(y) == 10"),
        (COUNTS.replace("(l)", "(l*x[i])"), (), {"y": [1, 3], "x": [1, 2.5]}, "l", "sum(y)"),
        ("N ~ DiscreteUniform(1, 30); y[i] ~ DiscreteUniform(1, N)", (), {"y": [3, 9]}, "N", "max"),
        ("N ~ DiscreteUniform(1, 9); y[i] ~ DiscreteUniform(1, N)", (), {"y": [1, 1]}, "N", "max"),
        ("N ~ Poisson(6); y[i] ~ Binomial(N, 0.5)", (), {"y": [3, 2, 3]}, "N", "y in any order"),
        ("p ~ Beta(4, 4); y ~ Binomial(10, p)", ("y < 3",), {}, "p/(1 - p)", "y < 3"),
        ("t ~ Gamma(2, rate=1); y[i] ~ Exponential(rate=t)", ("y[i] > 1",), {"n": 2}, "t", "y[i]"),
        ("t ~ Dirichlet([1, 1, 1]); y ~ Multinomial(6, t)", (), {"y": [3, 2, 1]}, "t[1]", "y"),
        ("l[i] ~ Gamma(2, rate=1); y[i] ~ Poisson(l[i])", (), {"y": [0, 3]}, "l[2]", "y."),
        ("m ~ Normal(0, sd=1); y[i] ~ Bernoulli(expit(m*i))", (), {"y": [1, 0, 1]}, "m", "y."),
        ("p ~ Density(p*(1 - p)^2, Reals(0, 1)); y ~ Binomial(5, p)", (), {"y": 4}, "p", "y"),
        ("p ~ Choice([0.2, 0.5], [1, 3]); y ~ Geometric(p)", (), {"y": 3}, "p", "y"),
        ("p ~ Beta(1, 1); a ~ Binomial(5, p); b ~ Binomial(a, p)", (), {"a": 4, "b": 2}, "p", "a"),
        ("p ~ Beta(2, 2); y[i] ~ Density(p^y[i], Integers(0))", (), {"y": [1, 0]}, "p", "y."),
        ("a ~ Poisson(3); b ~ Poisson(1); s = a + b", (), {"s": 5}, "a", "s == 5"),
    ],
)
def test_simulation_and_derivation_agree(model, facts, values, question, matching):
    sample = eb.rejection_sample(eb.Model(model).observe(*facts, **values), 4000, 10**6, seed=3)
    assert f"matching {matching}" in repr(sample)
    assert len(sample[question]) == 4000 and not sample.stopped_short
    estimate = sample.mean(question)
    assert abs(estimate.value - float(estimate.exact)) < 4 * estimate.error
    rate = sample.kept / sample.draws
    assert float(sample.acceptance_probability) == pytest.approx(rate, rel=4 / math.sqrt(4000))


@pytest.mark.parametrize(
    ("prior", "mean"),
    [
        ("a, b ~ Density(a < b, Reals(0, 1), Reals(0, 1))", 2 / 3 - 1 / 3),
        ("a, b ~ Density(a + 2*b, Reals(0, 1), Reals(0, 1))", 11 / 18 - 5 / 9),
        ("a, b ~ Density(1/(a + b), Integers(1, 1), Integers(1, 2))", 2 / 5),
        ("a ~ Gamma(5, rate=1); b ~ Density(exp(-a*b), Reals(0))", 1 / 4 - 5),
        # The mean of b is a^(1/4)/sqrt(2).
        ("a ~ Choice([1, 16]); b ~ Density(1/(a + b^4), Reals(0))", 1.5 / math.sqrt(2) - 8.5),
    ],
)
def test_a_density_of_several_unknowns(prior, mean):
    gaps = eb.rejection_sample(eb.Model(prior).observe(), 40_000, seed=3)["b - a"]
    assert abs(gaps.mean() - mean) < 4 * gaps.std() / 200


@pytest.mark.parametrize("fact", ["p + q - 0.3 == 0", "floor(10*(p + q)) == 3", "p + q <= 0.3"])
def test_rounding_does_not_decide_an_event(fact):
    post = eb.Model("p ~ Choice([0.1, 0.7]); q ~ Choice([0.2, 0.5])").observe(fact)
    estimate = eb.rejection_sample(post, 100, seed=1).mean("p")
    assert (estimate.value, estimate.error) == (0.1, 0)


def test_it_says_when_it_stopped_short():
    post = eb.Model("l ~ Gamma(2, rate=0.1); S ~ Poisson(5*l)").observe(S=10)
    sample = eb.rejection_sample(post, seed=1)
    chance = 11 * Fraction(1, 51) ** 2 * Fraction(50, 51) ** 10  # A negative binomial mass.
    assert sample.acceptance_probability == chance
    assert sample.draws == 100_000 and abs(sample.kept - 100_000 * chance) < 75
    assert sample.stopped_short and "stopped short" in repr(sample)


def test_the_draws_are_counted_up_to_the_last_one_kept():
    prior = eb.Model("z ~ Normal(0, sd=1)").observe()
    assert eb.rejection_sample(prior, target=7).draws == 7


def test_nothing_kept():
    post = eb.Model("p ~ Beta(1, 1000); y ~ Binomial(50, p)").observe(y=50)
    sample = eb.rejection_sample(post, max_draws=100, seed=0)
    assert sample["p"].shape == (0,) and "Kept 0 of 100" in repr(sample)
    with pytest.raises(eb.LimitError, match="Raise max_draws"):
        sample.mean("p")


def test_a_seed_fixes_it_and_its_draws_cannot_be_changed():
    sample = eb.rejection_sample(COIN, 50, seed=4)
    sample["p"][:] = 0
    assert sample == eb.rejection_sample(COIN, 50, seed=np.random.default_rng(4))
    assert sample == pickle.loads(pickle.dumps(sample)) != eb.rejection_sample(COIN, 50, seed=5)
    assert sample.prob("p > 1/2").value == np.mean(sample["p"] > 0.5)


@pytest.mark.parametrize(
    ("model", "values", "error", "words"),
    [
        ("l ~ Density(1/l, Reals(0)); y ~ Poisson(l)", {"y": 2}, eb.ImproperError, "prior of l"),
        ("m ~ Normal(0, sd=1); y ~ Normal(m, sd=1)", {"y": 1}, eb.ModelError, "y is continuous"),
        ("a ~ Beta(1, 1); b ~ Beta(1, 1); s = a + b", {"s": 1}, eb.ModelError, "continuous"),
        (
            "a ~ Beta(1, 1); b ~ Density(exp(-b)/(a + b^4), Reals(1))",
            {},
            eb.UnsupportedError,
            "Given a",
        ),
        ("p ~ Beta(a, 1); y ~ Binomial(5, p)", {"y": 4}, eb.ModelError, "depends on a"),
    ],
)
def test_refusals(model, values, error, words):
    with pytest.raises(error, match=words):
        eb.rejection_sample(eb.Model(model).observe(**values))


@pytest.mark.parametrize("options", [{"target": 0}, {"max_draws": 2.5}, {"seed": "one"}])
def test_bad_options(options):
    with pytest.raises(eb.ModelError, match="whole number"):
        eb.rejection_sample(COIN, **options)
