"""Extremes, totals and ratios of several unknowns. Expectations are by hand, or from SciPy."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from quadrature_oracle import area
from scipy import special, stats

import exactbayes as eb
from exactbayes import Model
from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.node import symbol
from exactbayes.algebra.special import NormalCdf

NORMALS = "x ~ Normal(0, sd=1); y ~ Normal(0, sd=1); z ~ Normal(0, sd=1)"
TABLE = Model("p ~ Dirichlet([1, 1, 1, 1]); y ~ Multinomial(29, p)").observe(y=[10, 4, 3, 12])


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("x[i] ~ Uniform(0, 1) for i in 1..n", "max(x)", eb.Beta("n", 1)),
        ("x[i] ~ Exponential(rate=2) for i in 1..500", "min(x)", eb.Exponential(rate=1000)),
        (
            "x ~ Exponential(rate=a); y ~ Exponential(rate=b)",
            "min(x, y)",
            eb.Exponential(rate="a + b"),
        ),
        ("x[i] ~ Normal(0, sd=1) for i in 1..4", "sum(x^2)", eb.ChiSquared(4)),
        (NORMALS, "x/y", eb.Cauchy(0, 1)),
        (NORMALS, "z/sqrt((x^2 + y^2)/2)", eb.StudentT(2)),
    ],
)
def test_a_named_result(text, question, expected):
    assert Model(text).prior(question) == expected


def test_the_largest_of_many_normals():
    law = Model("x[i] ~ Normal(0, sd=1) for i in 1..1000").prior("max(x)")
    assert float(law.median()) == pytest.approx(stats.norm.ppf(0.5**0.001))
    assert float(law.mean()) == area(lambda x: 1 - stats.norm.cdf(x) ** 1000, 0, 12)


def test_the_best_of_several_proportions():
    post = Model("p[i] ~ Beta(1, 1); x[i] ~ Binomial(20, p[i])").observe(x=[5, 9, 12])
    laws = stats.beta([6, 10, 13], [16, 12, 9])
    assert float(post["max(p)"].mean()) == area(lambda t: 1 - laws.cdf(t).prod(), 0, 1)


def test_extremes_on_different_ranges():
    law = Model("x ~ Uniform(0, 2); y ~ Uniform(1, 4)").prior("min(x, y)")
    assert law.pdf(0.5) == Fraction(1, 2)
    assert law.pdf(1.5) == Fraction(1, 2) * Fraction(5, 6) + Fraction(1, 3) * Fraction(1, 4)


@pytest.mark.parametrize("extreme", ["max", "min"])
def test_the_extreme_of_future_counts(extreme):
    post = Model("r ~ Gamma(2, rate=1); y[i] ~ Poisson(r)").observe(y=[1, 2, 3])
    tail = stats.poisson.cdf if extreme == "max" else stats.poisson.sf
    assert float(post.predict(f"{extreme}(y)", n=5).pmf(2)) == area(
        lambda r: abs(tail(2, r) ** 5 - tail(1, r) ** 5) * stats.gamma.pdf(r, 8, scale=1 / 4), 0, 30
    )


def test_a_bound_on_the_largest_is_a_bound_on_each():
    post = Model("m ~ Normal(0, sd=1); x[i] ~ Normal(m, sd=1) for i in 1..5").observe("max(x) < 2")
    assert float(post.evidence()) == area(
        lambda m: stats.norm.pdf(m) * stats.norm.cdf(2 - m) ** 5, -12, 12
    )


def test_the_odds_ratio_of_a_table():
    first, second = stats.betaprime(11, 5), stats.betaprime(4, 13)
    ratio = "p[1]*p[4]/(p[2]*p[3])"
    assert float(TABLE[ratio].cdf(8)) == area(lambda v: second.pdf(v) * first.cdf(8 * v), 0, np.inf)
    assert float(TABLE.prob("p[1]*p[4] > p[2]*p[3]")) == area(
        lambda v: second.pdf(v) * first.sf(v), 0, np.inf
    )
    assert float(TABLE[f"log({ratio})"].mean()) == pytest.approx(
        special.digamma([11, 5, 4, 13]) @ [1, -1, -1, 1]
    )


def test_components_keep_their_scale_where_it_matters():
    assert TABLE["p[1] + p[2] + p[3]"].mean() == Fraction(20, 33)


def test_a_total_of_a_function_of_each_draw():
    squares = Model("y[i] ~ Normal(m, var=v) for i in 1..n").prior("sum((y - m)^2)/v")
    assert squares.as_family(eb.ChiSquared) == eb.ChiSquared("n")
    signs = Model("y[i] ~ Uniform(0, 4) for i in 1..500").prior("sum(y > 1)")
    assert signs == eb.Binomial(500, Fraction(3, 4))


@pytest.mark.parametrize(
    "event", ["x == min(x, y, z)", "x <= min(x, y, z)", "max(-x, -y, -z) == -x"]
)
def test_the_chance_of_being_first(event):
    model = Model("x ~ Exponential(rate=1); y ~ Exponential(rate=2); z ~ Exponential(rate=4)")
    assert model.observe().prob(event) == Fraction(1, 7)


def test_a_derivation_of_too_many_cases_is_refused(monkeypatch):
    monkeypatch.setattr("exactbayes.algebra.reasoning_limit.MOST_REASONING", 20_000)
    with pytest.raises(eb.LimitError, match="too many cases"):
        Model("x[i] ~ Uniform(0, 1) for i in 1..5").prior("sum(x)").pdf(2)


def test_a_product_of_normals_is_proved():
    below = Model(NORMALS).prior("x*y").cdf(1)
    assert below.is_proved
    assert float(below) - 0.5 == area(lambda t: special.k0(t) / np.pi, 0, 1)


def test_the_mean_of_a_normal_cdf_under_a_normal():
    x = symbol("x")
    mean = eb.Normal(1, sd=2).expectation(NormalCdf(3 * x - 1), x, Assumptions())
    assert isinstance(mean, NormalCdf)
    assert float(eb.Value.of(mean)) == area(
        lambda t: stats.norm.cdf(3 * t - 1) * stats.norm.pdf(t, 1, 2), -20, 20
    )


@pytest.mark.parametrize(
    ("question", "function"),
    [("sum(d)", sum), ("max(d)", max), ("sum(d) - min(d)", lambda d: sum(d) - min(d))],
)
def test_functions_of_several_dice(question, function):
    values = list(map(function, product(range(1, 7), repeat=4)))
    found = Model("d[i] ~ DiscreteUniform(1, 6) for i in 1..4").prior(question)
    assert found.pmf(5) == Fraction(values.count(5), len(values))
    assert found.mean() == Fraction(sum(values), len(values))


def test_a_total_of_draws_that_share_an_unknown():
    post = Model("t ~ Beta(1, 1); y[i] ~ Bernoulli(t) for i in 1..10").observe("y[1] == 1")
    # The other nine total k with probability (k + 1)/55.
    assert post.prob("sum(y) >= 5") == Fraction(sum(range(5, 11)), 55)


def test_too_many_combinations_are_refused():
    dice = Model("d[i] ~ DiscreteUniform(1, 6) for i in 1..10")
    with pytest.raises(eb.LimitError, match="combinations"):
        dice.prior("sum(d[i]*sqrt(i))*max(d)").var()
