"""What may be observed and asked, beyond a conjugate posterior."""

from fractions import Fraction
from itertools import product
from math import comb, pi

import numpy as np
import pytest
from quadrature_oracle import average
from scipy import stats

import exactbayes as eb
from exactbayes import Model

BINOMIAL = Model("p ~ Beta(a, b); y ~ Binomial(n, p)")
REGRESSION = (
    "a ~ Flat(); b ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Normal(a + b*x[i], sd=s)"
)
X, Y = [1, 2, 3, 5, 8], [1.5, 2, 4.25, 4, 9]


@pytest.mark.parametrize("spread", ["sd=t", "var=t", "precision=t", "var=t^2", "sd=1/sqrt(t)"])
def test_a_normal_mean_is_student_t_however_the_spread_is_written(spread):
    model = Model(f"m ~ Flat(); t ~ Density(1/t, Reals(0, oo)); y[i] ~ Normal(m, {spread})")
    for m in (model.observe(y=Y)["m"], model.observe("y")["m"].subs(y=Y)):
        assert type(m) is eb.StudentT
        assert float(m.cdf(3)) == pytest.approx(stats.t.cdf(3, 4, np.mean(Y), stats.sem(Y)))


def test_a_regression_slope_agrees_with_least_squares():
    fit = stats.linregress(X, Y)
    expected = stats.t.cdf(1, 3, fit.slope, fit.stderr)
    assert float(Model(REGRESSION).observe(x=X, y=Y)["b"].cdf(1)) == pytest.approx(expected)
    symbolic = Model(REGRESSION).observe("y")["b"].cdf(1)
    assert float(symbolic.subs(x=X, y=Y)) == pytest.approx(expected)
    assert float(Model(REGRESSION).observe(x=X, y=Y).mle("b")) == pytest.approx(fit.slope)


def test_full_conditionals():
    post = Model("m ~ Normal(0, sd=1); v ~ InverseGamma(a, b); y ~ Normal(m, var=v)").observe("y")
    assert post["m"].given("v") == eb.Normal("y/(1 + v)", var="v/(1 + v)")
    assert post["v"].given("m") == eb.InverseGamma("a + 1/2", "b + (y - m)^2/2")


def test_an_autoregression_reads_its_own_past():
    model = Model("f ~ Normal(0, sd=1); y[t] ~ Normal(f*y[t-1], sd=1) for t in 2..n")
    assert model.observe(y=[1, 2, 3])["f"] == eb.Normal("8/6", var="1/6")


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("p ~ Beta(a, b)", "(1 - p)/p", eb.BetaPrime("b", "a")),
        ("p ~ Uniform(0, 1)", "-log(p)", eb.Exponential(rate=1)),
        ("z ~ Normal(0, sd=1)", "z^2", eb.ChiSquared(1)),
        ("z ~ Normal(m, sd=s)", "exp(z)", eb.LogNormal("m", sd="s")),
        ("x ~ Normal(1, var=2); y ~ Normal(5, var=3)", "y - 2*x", eb.Normal(3, var=11)),
        ("x ~ Gamma(a, rate=r); y ~ Gamma(b, rate=r)", "x/(x + y)", eb.Beta("a", "b")),
        ("x ~ Poisson(a); y ~ Poisson(b)", "x + y", eb.Poisson("a + b")),
        ("N ~ Poisson(r); y ~ Binomial(N, p)", "y", eb.Poisson("r*p")),
        ("r ~ Gamma(a, rate=b); y ~ Exponential(rate=r)", "y", eb.Lomax("a", "b")),
    ],
)
def test_functions_and_predictives_are_named(text, question, expected):
    assert Model(text).prior(question) == expected


def test_a_function_that_turns_has_both_branches():
    square = Model("z ~ Normal(1, sd=1)").prior("z^2")
    assert float(square.pdf(2)) == pytest.approx(stats.ncx2.pdf(2, 1, 1))
    assert float(square.cdf(2)) == pytest.approx(stats.ncx2.cdf(2, 1, 1))


@pytest.mark.parametrize(
    ("text", "fact", "expected"),
    [
        ("x ~ Poisson(r); y ~ Poisson(s)", "x + y == 4", eb.Binomial(4, "r/(r + s)")),
        ("x ~ Normal(0, sd=1); y ~ Normal(0, sd=2)", "x + y == 1", eb.Normal(0.2, var=0.8)),
        ("x ~ Uniform(0, 1); y ~ Uniform(0, 1)", "x + y > 1", eb.Beta(2, 1)),
        (
            "x ~ DiscreteUniform(1, 6); y ~ DiscreteUniform(1, 6)",
            "x + y > 10",
            eb.Choice([5, 6, 6]),
        ),
    ],
)
def test_facts_about_several_unknowns(text, fact, expected):
    assert Model(text).observe(fact)["x"] == expected


def test_a_defined_quantity_is_observed_with_its_jacobian():
    noise = Model("m ~ Normal(0, sd=1); z[i] ~ Normal(0, sd=1); y[i] = m + 2*z[i]").observe(
        y=[2, 3]
    )
    assert noise["m"] == eb.Normal("5/6", var="2/3")
    expected = stats.multivariate_normal([0, 0], [[5, 1], [1, 5]]).pdf([2, 3])
    assert float(noise.evidence()) == pytest.approx(expected)


def test_two_lists_of_hypotheses_are_exact_fractions():
    post = Model("k ~ Choice([1, 2, 5]); p ~ Choice([0.2, 0.5]); y ~ Binomial(k, p)").observe(y=1)
    cells = product([1, 2, 5], [Fraction(1, 5), Fraction(1, 2)])
    weights = {(k, p): k * p * (1 - p) ** (k - 1) for k, p in cells}
    total = sum(weights.values())
    assert post["k*p"].mean().expr == sum(k * p * w for (k, p), w in weights.items()) / total
    assert post["k", "p"].pmf(2, 0.5) == weights[2, Fraction(1, 2)] / total


def test_a_comparison_of_betas_is_an_exact_fraction():
    chance = Model("A ~ Beta(2, 1); B ~ Beta(1, 3)").observe().prob("A > B")
    assert chance.expr == 1 - Fraction(2, 20)  # 1 - the integral of 2a (1 - a)^3.


def test_a_rate_that_may_be_zero_is_not_taken_for_a_scale():
    post = Model("k ~ Bernoulli(1/2); x ~ Uniform(0, 1); y ~ Bernoulli(exp(-k*x))").observe(y=1)
    assert float(post.prob("k == 0")) == pytest.approx(1 / (2 - np.exp(-1)))


def test_evidence_and_bayes_factor():
    spread = BINOMIAL.observe(a=1, b=1, n=10, y=8)
    fair = Model("y ~ Binomial(10, 1/2)").observe(y=8)
    assert eb.bayes_factor(spread, fair) == Fraction(1, 11) / Fraction(comb(10, 8), 2**10)
    with pytest.raises(eb.ImproperError, match="arbitrary constant"):
        Model("m ~ Flat(); y ~ Normal(m, sd=1)").observe(y=0).evidence()


def test_jeffreys_prior_for_a_proportion():
    post = Model("p ~ Jeffreys(); y ~ Binomial(1, p)").observe(y=1)
    assert post["p"] == eb.Beta(1.5, 0.5)
    assert float(post.before_data["p"].pdf(0.5)) == pytest.approx(2 / pi)
    assert "Fisher information" in [step.rule for step in post.steps()]


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: Model("p ~ Betta(1, 1)"), eb.ModelError, "line 1.*Did you mean Beta"),
        (lambda: Model("a ~ Poisson(b); b ~ Poisson(a)"), eb.ModelError, "circle"),
        (lambda: Model("r ~ Gamma(2, 3)"), eb.ModelError, "rate=.*scale="),
        (lambda: Model("p ~ Normal(0, sd=1); y ~ Bernoulli(p)"), eb.ModelError, "Truncated"),
        (lambda: BINOMIAL.observe(y=30, n=10), eb.DataError, "y = 30"),
        (lambda: BINOMIAL.observe(yy=3), eb.DataError, "Did you mean y"),
        (lambda: BINOMIAL.observe(y="NA"), eb.DataError, "must be a number"),
        (lambda: BINOMIAL.observe(y=[1, 2]), eb.DataError, r"y\[i\]"),
        (lambda: BINOMIAL.observe("y > 5", n=5), eb.DataError, "probability zero"),
        (lambda: BINOMIAL.observe(y=3)["pp"], eb.ModelError, "Did you mean p"),
        (lambda: BINOMIAL.observe(y=3)["p"].mean().digits(3), eb.ModelError, "a, b"),
        (lambda: BINOMIAL.observe(y=3).prob("p"), eb.ModelError, "an event"),
        (lambda: Model("y[i] ~ Poisson(r)").observe(y=[1, -2]), eb.DataError, r"y\[2\] = -2"),
        (lambda: Model(REGRESSION).observe(x=X, y=Y[1:]), eb.DataError, "4 values"),
        (
            lambda: Model("m ~ Flat(); y[i] ~ Cauchy(m, 1)").observe("mean(y) == 1", n=4),
            eb.DataError,
            "not sufficient",
        ),
        (
            lambda: (
                Model("a ~ Cauchy(0, 1); b ~ Cauchy(0, 1); c ~ Cauchy(0, 1); y ~ Cauchy(a*b*c, 1)")
                .observe(y=1)
                .evidence()
            ),
            eb.UnsupportedError,
            "a, b, c",
        ),
    ],
)
def test_an_error_names_its_cause(action, error, message):
    with pytest.raises(error, match=message):
        action()


def test_a_case_split_leaves_the_normalising_sum_alone():
    model = Model("k ~ Density(2^-k/k, Integers(1, oo)); y ~ Bernoulli(0.8 if k > 1 else 0.3)")
    k = np.arange(1.0, 80)
    weights = 2**-k / k * np.where(k > 1, 0.8, 0.3)
    assert float(model.observe(y=1)["k"].mean()) == pytest.approx(k @ weights / weights.sum())


def test_an_mle_stays_where_the_likelihood_is_defined():
    post = Model("p ~ Beta(2, 2); y[i] ~ Normal(logit(p), sd=1)").observe(y=[1, 2])
    assert float(post.mle("p")) == pytest.approx(1 / (1 + np.exp(-1.5)))


def test_a_joint_mode():
    post = Model("m ~ Flat(); v ~ Density(1/v, Reals(0, oo)); y[i] ~ Normal(m, var=v)").observe(y=Y)
    expected = [np.mean(Y), np.var(Y) * len(Y) / (len(Y) + 2)]
    assert list(map(float, post["m", "v"].mode())) == pytest.approx(expected)


def test_hypotheses_from_linspace_are_the_points_that_were_meant():
    points = np.linspace(0, 1, 11)
    prior = Model("p ~ Choice(points)", points=points).prior("p")
    assert prior.cdf(0.3) == Fraction(4, 11)
    assert prior.pmf(points) == [Fraction(1, 11)] * 11


def test_a_dirichlet_of_many_components_goes_in_one_integral():
    model = Model("t ~ Dirichlet(alpha); y ~ Multinomial(80, t)", alpha=[1] * 40)
    share = model.observe(y=[2] * 40)["t[1]"]
    assert share == eb.Beta(3, 117)
    assert len(share.steps()) < 10


def test_censoring_at_a_symbol_adds_it_to_the_exposure():
    model = Model("r ~ Gamma(a, rate=b); c[j] ~ Exponential(rate=r) for j in 1..m")
    assert model.observe("c[j] > T")["r"] == eb.Gamma("a", rate="b + m*max(0, T)")


def test_counts_thinned_at_each_index_are_poisson_again():
    model = Model("r ~ Gamma(3, rate=2); N[i] ~ Poisson(r); y[i] ~ Binomial(N[i], 0.1)")
    assert model.observe(y=[1, 0, 1])["r"] == eb.Gamma(5, rate=2.3)


def test_any_catch_rules_out_a_population_smaller_than_the_sample():
    post = Model("N ~ DiscreteUniform(1, 90); k ~ Hypergeometric(N, 20, 30)").observe(k=4)
    weights = {n: stats.hypergeom.pmf(4, n, 20, 30) for n in range(46, 91)}
    expected = sum(n * w for n, w in weights.items()) / sum(weights.values())
    assert float(post["N"].mean()) == pytest.approx(expected)


def test_the_reciprocal_of_a_normal_has_a_branch_on_each_side():
    law = Model("t ~ Normal(1, sd=1)").prior("1/t")
    for x in (-2, 0.5):
        assert float(law.pdf(x)) == pytest.approx(stats.norm.pdf(1 / x, 1) / x**2)


def test_jeffreys_prior_for_a_location_is_flat():
    post = Model("t ~ Jeffreys(); y[i] ~ Cauchy(t, 1)").observe(y=[1, 2, 4])
    assert float(post["t"].mean()) == average(
        lambda t: t, lambda t: stats.cauchy.pdf([1, 2, 4], t).prod(), -np.inf, np.inf
    )
