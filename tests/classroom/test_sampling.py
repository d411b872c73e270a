"""Draws and SciPy's distributions, against the package's own cdfs."""

import math

import numpy as np
import pytest
from scipy import special, stats

import exactbayes as eb
from exactbayes.families.arrays import evaluated, log_evaluated
from exactbayes.families.catalogue import named_families
from exactbayes.language import parse_expression

SIZE = 20_000
TEXTS = [
    *("Bernoulli(0.3)", "Beta(2, 5)", "BetaBinomial(9, 2, 3)", "BetaNegativeBinomial(3, 5, 2)"),
    *("BetaPrime(3, 5, 2)", "Binomial(12, 0.3)", "Cauchy(1, 2)", "ChiSquared(3)"),
    *("DiscreteUniform(-2, 6)", "Exponential(rate=3)", "Gamma(2.5, rate=3)", "Geometric(0.2)"),
    *("Hypergeometric(30, 12, 9)", "InverseGamma(3, 2)", "Laplace(1, 2)", "LogNormal(1, sd=0.5)"),
    *("Lomax(3, 2)", "NegativeBinomial(2.5, 0.3)", "Normal(1, var=9)", "Poisson(4.5)"),
    *("Pareto(shape=3, minimum=2)", "StudentT(4, 1, 2)", "Uniform(2, 5)", "Weibull(1.5, 2)"),
    *("Categorical([0.2, 0.5, 0.3])", "Choice([1, 4, 9], [3, 1, 2])"),
    "Mixture([1, 3], [Normal(0, sd=1), Normal(9, sd=2)])",
    "Truncated(Normal(0, sd=1), lower=0.5)",
    "Truncated(Normal(0, sd=1), lower=9)",
    "Truncated(Poisson(3), lower=12)",
    "Density(1/(1 + x^4))",
    "Density(1/x^3, Integers(2))",
]


def test_every_named_family_is_listed():
    families = (*named_families(True), *named_families(False))
    assert {family.__name__ for family in families} <= {text.split("(")[0] for text in TEXTS}


@pytest.mark.parametrize("text", TEXTS)
def test_draws_and_scipy_follow_the_cdf(text):
    law = eb.Model(f"x ~ {text}").prior("x")
    draws, frozen = law.sample(SIZE, seed=1), law.to_scipy()
    assert draws.dtype == (np.int64 if law.is_discrete else float)
    for x in np.quantile(draws, [0.05, 0.3, 0.6, 0.95], method="lower").tolist():
        share = float(law.cdf(x))
        assert abs(np.mean(draws <= x) - share) < 2 / math.sqrt(SIZE)
        assert frozen.cdf(x) == pytest.approx(share, rel=1e-9)


def test_a_poisson_rate_at_which_numpy_goes_wrong():
    scores = (eb.Poisson(10**17).sample(SIZE, seed=1) - 10**17) / 10**8.5
    assert stats.kstest(scores, "norm").pvalue > 0.001
    assert scores.std() == pytest.approx(1, abs=0.02)


def test_vectors():
    draws = eb.Dirichlet([1, 2, 7]).sample(SIZE, seed=1)
    assert draws.mean(axis=0) == pytest.approx([0.1, 0.2, 0.7], abs=0.005)
    assert eb.Multinomial(5, [0.5, 0.5]).sample(9, seed=1).sum(axis=1).tolist() == [5] * 9
    assert eb.Dirichlet([1, 3]).to_scipy().mean() == pytest.approx([0.25, 0.75])


def test_a_shifted_count():
    law = eb.Model("N ~ Poisson(10); y ~ Binomial(N, 1/5)").observe(y=4)["N"]
    assert law.sample(SIZE, seed=1).mean() == pytest.approx(12, abs=0.1)
    frozen = law.to_scipy()
    assert frozen.pmf(4) == pytest.approx(math.exp(-8))
    assert frozen.mean() == 12 and frozen.rvs(5, random_state=1).min() >= 4


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (lambda: eb.Beta("a", 1).sample(3), "depends on a"),
        (lambda: eb.Beta("a", 1).to_scipy(), "depends on a"),
        (lambda: eb.Gamma(1, rate="1e-400").to_scipy(), "beyond their range"),
        (lambda: eb.Flat().sample(3), "improper"),
        (lambda: eb.Beta(1, 1).sample(-1), "whole number"),
        (lambda: eb.Beta(1, 1).sample(10**9), "limited"),
    ],
)
def test_refusals(work, words):
    with pytest.raises(eb.ExactBayesError, match=words):
        work()


def test_log_gamma_on_arrays():
    x, points = parse_expression("x"), [1e-30, 0.3, 1, 7.5, 1e3, 1e40]
    found = log_evaluated(parse_expression("gamma(x)"), {x: np.array(points)})
    assert found == pytest.approx([*map(math.lgamma, points)], rel=1e-13, abs=1e-10)


def test_gamma_of_negative_numbers_on_arrays():
    x, points = parse_expression("x"), np.array([-2.5, -1.5, -0.3, 0.3, 4])
    assert evaluated(parse_expression("gamma(x)"), {x: points}) == pytest.approx(
        special.gamma(points)
    )
    chosen = evaluated(parse_expression("binomial(x, 2)"), {x: points})
    assert chosen == pytest.approx(points * (points - 1) / 2)


def test_a_function_that_numpy_lacks():
    x = parse_expression("x")
    found = log_evaluated(parse_expression("gammaincc(1, x)"), {x: np.array([[1.0], [5000.0]])})
    assert found.ravel() == pytest.approx([-1, -5000])
