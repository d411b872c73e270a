"""Published exercises, typed as their books state them.

Each expected value is worked out here by hand, by brute force or by SciPy. BDA is Gelman and
others' Bayesian Data Analysis, third edition; Hoff is A First Course in Bayesian Statistical
Methods; Think Bayes is Downey's second edition.
"""

from fractions import Fraction
from math import exp, lgamma

import numpy as np
import pytest
from quadrature_oracle import average
from scipy import stats

import exactbayes as eb
from exactbayes import Model

SCALE = "Density(1/{0}, Reals(0, oo))".format


def near(expected):
    return pytest.approx(expected, rel=1e-9)


def test_bda_1_1_two_normal_hypotheses():
    model = Model("θ ~ Choice([1, 2]); y ~ Normal(θ, sd=σ)")
    assert model.prior("y") == eb.Mixture([1, 1], [eb.Normal(k, sd="sigma") for k in (1, 2)])
    assert float(model.observe(y=1, σ=2).prob("θ = 1")) == near(1 / (1 + exp(-1 / 8)))


def test_bda_section_1_4_haemophilia():
    model = Model("carrier ~ Bernoulli(1/2); y[i] ~ Bernoulli(1/2 if carrier else 0)")
    two_sons = model.observe(y=[0, 0])
    assert two_sons.prob("carrier") == Fraction(1, 5)
    assert two_sons.observe(y=0).prob("carrier") == Fraction(1, 9)


def test_bda_1_6_identical_twins():
    model = Model("""
        kind ~ Choice([0, 1, 2], [1 - 1/125 - 1/300, 1/125, 1/300])
        boys ~ Bernoulli(0 if kind == 0 else 1/4 if kind == 1 else 1/2)
    """)
    assert model.observe(boys=1).prob("kind == 2") == Fraction(1, 600) / Fraction(11, 3000)


def test_bda_1_7_three_boxes():
    model = Model("""
        prize ~ DiscreteUniform(1, 3)
        opens_third ~ Bernoulli(1/2 if prize == 1 else 1 if prize == 2 else 0)
    """)
    post = model.observe(opens_third=1)
    assert post["prize"] == eb.Choice([1, 2], [1, 2])
    assert "prior  likelihood  product  posterior" in str(post.steps())


def test_bda_2_2_spins_until_a_head():
    post = Model("p ~ Choice([0.6, 0.4]); y[i] ~ Bernoulli(p); N ~ Geometric(p)").observe(y=[0, 0])
    assert float(post["N"].mean()) == near((0.16 / 0.6 + 0.36 / 0.4) / 0.52)


def test_bda_2_4_sixes_from_an_unknown_die():
    model = Model("θ ~ Choice([1/12, 1/6, 1/4], [25%, 50%, 25%]); y ~ Binomial(1000, θ)")
    below = stats.binom.cdf(np.arange(1001)[:, None], 1000, [1 / 12, 1 / 6, 1 / 4]) @ [1, 2, 1] / 4
    assert model.prior("y").quantile([0.05, 0.5, 0.95]) == list(
        below.searchsorted([0.05, 0.5, 0.95])
    )


def test_bda_2_5_every_count_is_as_likely():
    assert Model("θ ~ Uniform(0, 1); y ~ Binomial(n, θ)").prior("y") == eb.DiscreteUniform(0, "n")


def test_bda_2_6_moments_of_the_predictive():
    y = Model("θ ~ Gamma(α, rate=β); y ~ Poisson(10*n*θ)").prior("y")
    assert y.mean() == eb.Value("10*n*α/β")
    assert y.var() == eb.Value("10*n*α/β + (10*n)^2*α/β^2")


def test_bda_2_7_flat_on_the_logit():
    model = Model("η ~ Flat(); θ = expit(η); y ~ Binomial(n, θ)")
    assert model.observe("y")["θ"] == eb.Beta("y", "n - y")
    assert model.observe(y=0, n=5).is_proper is False


def test_bda_2_12_jeffreys_for_a_poisson():
    model = Model("θ ~ Jeffreys(); y ~ Poisson(θ)")
    assert model.prior("θ").kernel == eb.Value("θ^(-1/2)")
    assert model.observe("y")["θ"] == eb.Gamma("y + 1/2", rate=1)


def test_bda_2_13_accidents_by_miles_flown():
    y = [24, 25, 31, 31, 22, 21, 26, 20, 16, 22]
    x = [3.863, 4.3, 5.027, 5.481, 5.814, 6.033, 5.877, 6.223, 7.433, 7.107]
    post = Model("θ ~ Density(1, Reals(0, oo)); y[i] ~ Poisson(x[i]*θ)").observe(y=y, x=x)
    expected = stats.nbinom(sum(y) + 1, sum(x) / (sum(x) + 8)).interval(0.95)
    assert post.predict("y", x=8).interval(0.95) == expected


def test_bda_2_17_a_variance_from_a_prior_on_its_root():
    post = Model(f"σ ~ {SCALE('σ')}; v ~ Gamma(n/2, scale=2*σ^2/n)").observe("v")
    assert post["σ^2"] == eb.InverseGamma("n/2", "n*v/2")


def test_bda_2_19_the_mean_lifetime():
    post = Model("θ ~ Gamma(α, rate=β); y[i] ~ Exponential(rate=θ)").observe("y")
    assert post["1/θ"] == eb.InverseGamma("α + n", "β + sum(y)")


def test_bda_2_20_censored_and_exact():
    model = Model("θ ~ Gamma(α, rate=β); y ~ Exponential(rate=θ)")
    assert model.observe("y ≥ 100")["θ"] == eb.Gamma("α", rate="β + 100")
    assert model.observe(y=100)["θ"] == eb.Gamma("α + 1", rate="β + 100")


def test_bda_3_1_two_shares_of_many():
    post = Model("θ ~ Dirichlet([a, b, c]); y ~ Multinomial(n, θ)").observe(y=[3, 5, 9], n=17)
    assert post["θ[1]/(θ[1] + θ[2])"] == eb.Beta("a + 3", "b + 5")


def test_bda_3_2_a_shift_between_two_polls():
    post = Model("""
        a ~ Dirichlet([1, 1, 1]); before ~ Multinomial(639, a)
        b ~ Dirichlet([1, 1, 1]); after  ~ Multinomial(639, b)
    """).observe(before=[294, 307, 38], after=[288, 332, 19])
    expected = average(stats.beta(289, 333).sf, stats.beta(295, 308).pdf, 0.3, 0.7)
    assert float(post.prob("b[1]/(b[1] + b[2]) > a[1]/(a[1] + a[2])")) == expected


def test_bda_3_3_a_mean_from_its_summaries():
    model = Model(f"μ ~ Flat(); σ ~ {SCALE('σ')}; y[i] ~ Normal(μ, sd=σ), i = 1, ..., 32")
    lower, upper = model.observe("mean(y) = 1.013", "sd(y) = 0.24")["μ"].interval(0.95)
    assert (float(lower), float(upper)) == near(stats.t(31, 1.013, 0.24 / 32**0.5).interval(0.95))


def test_bda_3_4_an_odds_ratio():
    post = Model("""
        p0 ~ Beta(1, 1); y0 ~ Binomial(674, p0)
        p1 ~ Beta(1, 1); y1 ~ Binomial(680, p1)
        odds_ratio = (p1/(1 - p1)) / (p0/(1 - p0))
    """).observe(y0=39, y1=22)
    assert post["odds_ratio"].mean() == Fraction(23, 658) * Fraction(636, 39)


def test_bda_3_9_the_conjugate_normal():
    post = Model("""
        v ~ InverseGamma(ν/2, ν*s^2/2)
        μ | v ~ Normal(m, var=v/κ)
        y[i] ~ Normal(μ, var=v)
    """).observe("y")
    y, (nu, s, m, kappa) = np.array([1.5, 4, 2.25]), (3, 2, 1, 4)
    squares = nu * s**2 + 2 * y.var(ddof=1) + 3 * kappa / (kappa + 3) * (y.mean() - m) ** 2
    scale = (squares / (nu + 3) / (kappa + 3)) ** 0.5
    expected = stats.t(nu + 3, (kappa * m + y.sum()) / (kappa + 3), scale)
    assert float(post["μ"].cdf(2).subs(y=y, ν=nu, s=s, m=m, κ=kappa)) == near(expected.cdf(2))


def test_bda_3_10_a_ratio_of_variances():
    model = Model("u ~ InverseGamma(5/2, 5/2); v ~ InverseGamma(4, 4)")
    assert float(model.prior("u/v").cdf(2)) == near(stats.f(8, 5).cdf(2))


def test_hoff_3_1_eleven_proportions():
    grid = np.arange(11) / 10
    model = Model("θ ~ Choice(grid); y[i] ~ Bernoulli(θ) for i in 1..100", grid=grid)
    weights = stats.binom.pmf(57, 100, grid)
    assert float(model.observe("sum(y) = 57")["θ"].pmf(0.6)) == near(weights[6] / weights.sum())


def test_hoff_3_3_tumour_counts():
    post = Model("""
        A ~ Gamma(120, rate=10); a[i] ~ Poisson(A); next_a ~ Poisson(A)
        B ~ Gamma(12, rate=1);   b[j] ~ Poisson(B); next_b ~ Poisson(B)
    """).observe(
        a=[12, 9, 12, 14, 13, 13, 15, 8, 15, 6], b=[11, 11, 10, 9, 9, 8, 7, 10, 6, 8, 8, 9, 7]
    )
    k = np.arange(200)
    expected = stats.nbinom.pmf(k, 125, 14 / 15) @ stats.nbinom.sf(k, 237, 20 / 21)
    assert float(post.prob("next_b < next_a")) == near(expected)
    rates = average(stats.gamma(125, scale=1 / 14).cdf, stats.gamma(237, scale=1 / 20).pdf, 5, 20)
    assert float(post.prob("B < A")) == rates


def test_hoff_3_4_a_mixture_written_as_a_density():
    model = Model("θ ~ Density(3*θ*(1-θ)^7 + θ^7*(1-θ), Reals(0, 1)); y ~ Binomial(43, θ)")
    theta = model.observe(y=15)["θ"]
    assert set(theta.components) == {eb.Beta(17, 36), eb.Beta(23, 30)}
    expected = average(
        lambda t: t, lambda t: (3 * (1 - t) ** 6 + t**6) * t**16 * (1 - t) ** 29, 0, 1
    )
    assert float(theta.mean()) == expected


def test_hoff_3_9_the_galenshore_family():
    post = Model("""
        θ ~ Density(θ^(2*c - 1) * exp(-d^2*θ^2), Reals(0, oo))
        y[i] ~ Density(y[i]^(2*a - 1) * exp(-θ^2*y[i]^2), Reals(0, oo))
    """).observe(y=[1, 2], a=1.5, c=2, d=3)
    assert float(post["θ"].mean()) == near(exp(lgamma(5.5) - lgamma(5)) / 14**0.5)


def test_hoff_3_10_the_density_of_a_logarithm():
    density = Model("θ ~ Gamma(a, rate=b)").prior("log(θ)").pdf(0.5).subs(a=3, b=2)
    assert float(density) == near(stats.gamma(3, scale=1 / 2).pdf(exp(0.5)) * exp(0.5))


def test_hoff_section_5_3_midge_wings():
    y = np.array([1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08])
    post = Model("""
        τ ~ Gamma(1/2, rate=0.01/2)
        θ ~ Normal(1.9, precision=τ)
        y[i] ~ Normal(θ, precision=τ)
    """).observe(y=y)
    squares = 0.01 + 8 * y.var(ddof=1) + 0.9 * (y.mean() - 1.9) ** 2
    assert float(post["1/τ"].median()) == near(stats.invgamma(5, scale=squares / 2).median())


def test_think_bayes_the_train():
    post = Model("N ~ Density(1/N, Integers(1, 1000)); y[i] ~ DiscreteUniform(1, N)")
    sizes = np.arange(90, 1001.0)
    below = np.cumsum(sizes**-4) / np.sum(sizes**-4)
    assert list(post.observe(y=[60, 30, 90])["N"].interval(0.9)) == list(
        sizes[below.searchsorted([0.05, 0.95])]
    )


def test_think_bayes_the_grizzly_bears():
    post = Model("N ~ DiscreteUniform(50, 500); k ~ Hypergeometric(N, 23, 19)").observe(k=4)
    sizes = np.arange(50, 501)
    weights = stats.hypergeom.pmf(4, sizes, 23, 19)
    assert float(post["N"].mean()) == near(sizes @ weights / weights.sum())


def test_think_bayes_the_world_cup():
    post = Model("""
        f ~ Gamma(1.4, rate=1); france  ~ Poisson(f); f2 ~ Poisson(f)
        c ~ Gamma(1.4, rate=1); croatia ~ Poisson(c); c2 ~ Poisson(c)
    """).observe(france=4, croatia=2)
    k = np.arange(200)
    tie = stats.nbinom.pmf(k, 5.4, 2 / 3) @ stats.nbinom.pmf(k, 3.4, 2 / 3)
    assert float(post.prob("f2 == c2")) == near(tie)


def test_think_bayes_randomised_response():
    post = Model("x ~ Uniform(0, 1); yes ~ Binomial(100, 1/2 + x/2)").observe(yes=80)
    expected = average(lambda x: x, lambda x: stats.binom.pmf(80, 100, (1 + x) / 2), 0, 1)
    assert float(post["x"].mean()) == expected


def test_think_bayes_the_lincoln_index():
    post = Model("""
        N ~ DiscreteUniform(32, 350); p ~ Uniform(0, 1); q ~ Uniform(0, 1)
        first ~ Binomial(N, p); both ~ Binomial(first, q); second_only ~ Binomial(N - first, q)
    """).observe(first=20, both=3, second_only=12)
    sizes = np.arange(32, 351)
    weights = stats.betabinom.pmf(12, sizes - 20, 4, 18) / (sizes + 1)
    assert float(post["N"].mean()) == near(sizes @ weights / weights.sum())


@pytest.mark.parametrize("count", [12, 50])
def test_a_change_point_in_a_rate(count):
    y = np.array([4, 5, 3, 1, 6] * 4 + [1, 0, 2] * 10)[20 - count // 3 :][:count]
    post = Model("""
        k ~ DiscreteUniform(1, n - 1); a ~ Gamma(1, rate=1); b ~ Gamma(1, rate=1)
        y[i] ~ Poisson(a if i <= k else b) for i in 1..n
    """).observe(y=y)
    k, early = np.arange(1, len(y)), y.cumsum()[:-1] + 1
    rest, late = len(y) - k, y.sum() + 2 - early
    logs = [lgamma(s) + lgamma(t) for s, t in zip(early, late, strict=True)]
    weights = np.exp(logs - early * np.log(k + 1) - late * np.log(rest + 1))
    chances = stats.betaprime.sf(2, early, late, scale=(rest + 1) / (k + 1))
    assert float(post["a"].mean()) == near(weights @ (early / (k + 1)) / weights.sum())
    assert float(post.prob("a > 2*b")) == near(weights @ chances / weights.sum())
