"""A binomial with unknown N, and a first homework."""

from fractions import Fraction
from functools import partial
from math import comb, factorial, prod

import mpmath
import pytest
import sympy

import exactbayes as eb

UNKNOWN_N = """
    theta  ~ Uniform(0, 1)
    lambda ~ Density(1/lambda, Reals(0, oo))
    mu = lambda / theta
    N      ~ Poisson(mu)
    y[i]   ~ Binomial(N, theta)
"""
WATERBUCK = [53, 57, 66, 67, 72]


def term(size, counts):
    """p(N | y) up to a constant, derived by hand."""
    total, trials = sum(counts), len(counts) * size
    beta = Fraction(factorial(total) * factorial(trials - total), factorial(trials + 1))
    return prod(comb(size, y) for y in counts) * beta / size


def smooth_term(size, counts):
    """The same, for a real size."""
    total, trials = sum(counts), len(counts) * size
    beta = mpmath.beta(total + 1, trials - total + 1)
    return prod(mpmath.binomial(size, y) for y in counts) * beta / size


def rules(steps):
    return [step.rule for step in steps]


def test_the_implied_prior_is_one_over_n():
    prior = eb.Model(UNKNOWN_N).prior("N")
    assert str(prior) == "p(N) ∝ 1/N for N = 1, 2, ... (improper)"
    assert prior.is_proper is False
    assert {"change of variable", "integrate out mu"} <= set(rules(prior.steps()))
    assert "N = 0 has infinite mass" in str(prior.steps())


@pytest.mark.parametrize("counts", [WATERBUCK, [3, 1, 4], [7]])
def test_the_masses_are_those_derived_by_hand(counts):
    size = eb.Model(UNKNOWN_N).observe(y=counts)["N"]
    first, later = max(counts), max(counts) + 31
    ratio = size.pmf(later) / size.pmf(first)
    assert ratio.digits(30) == eb.Value(term(later, counts) / term(first, counts)).digits(30)
    assert size.pmf(first - 1) == 0


def test_the_tail_agrees_with_richardson_extrapolation():
    counts = [3, 1, 4]
    with mpmath.workdps(60):
        each = partial(smooth_term, counts=counts)
        expected = 1 - sum(map(each, range(4, 11))) / mpmath.nsum(each, [4, mpmath.inf])
        chance = eb.Model(UNKNOWN_N).observe(y=counts).prob("N > 10")
        assert abs(mpmath.mpf(str(chance.digits(40))) - expected) < 1e-30
    assert chance.is_proved


def test_the_posterior_is_proper_and_its_mean_infinite():
    post = eb.Model(UNKNOWN_N).observe(y=WATERBUCK)
    assert post.is_proper is True
    assert post["N"].mean().expr is sympy.oo
    assert "N^-2" in str(post["N"].mean())


def test_a_far_quantile_is_where_the_tail_crosses():
    size = eb.Model(UNKNOWN_N).observe(y=WATERBUCK)["N"]
    far = size.isf(1e-7)
    # Far out the term is c/N^2, so the mass beyond N is c/N.
    with mpmath.workdps(40):
        c = 10**24 * smooth_term(10**12, WATERBUCK)
        head = sum(smooth_term(n, WATERBUCK) for n in range(72, 500))
        rest = mpmath.quad(lambda n: smooth_term(n, WATERBUCK), [499.5, 10**4, 10**8, 10**12])
    assert float(far) == pytest.approx(float(c / (head + rest)) / 1e-7, rel=1e-5)
    assert size.sf(far) <= 1e-7 < size.sf(far - 1)


def test_all_zeros_leave_it_improper():
    post = eb.Model(UNKNOWN_N).observe(y=[0, 0, 0])
    assert post.is_proper is False
    with pytest.raises(eb.ImproperError, match="N = 0"):
        post.prob("N > 3")


def test_symbolic_data_give_the_same_kernel():
    kernel = eb.Model(UNKNOWN_N).observe("y")["N"].kernel
    ratio = kernel.subs(y=[3, 1, 4], N=9) / kernel.subs(y=[3, 1, 4], N=5)
    assert ratio == term(9, [3, 1, 4]) / term(5, [3, 1, 4])


def test_the_binomial_mean_is_a_weighted_average():
    model = eb.Model("theta ~ Beta(a, b); y ~ Binomial(n, theta)")
    a, b, n, y = (model.symbols[name] for name in "abny")
    post = model.observe("y")
    found = post.shrinkage("theta")
    assert post["theta"] == eb.Beta(a + y, b + n - y)
    assert (found.prior_weight, found.prior_mean) == ((a + b) / (a + b + n), a / (a + b))
    assert (found.mle, found.prior_sample_size) == (y / n, a + b)
    assert rules(post.steps()) == [
        "prior",
        "likelihood",
        "Bayes' rule",
        "drop constants and collect powers",
        "recognise",
    ]


def test_a_mean_that_is_not_linear_has_no_shrinkage():
    model = eb.Model("p ~ Mixture([1, 1], [Beta(1, 3), Beta(3, 1)]); y ~ Binomial(4, p)")
    with pytest.raises(eb.UnsupportedError, match="not linear"):
        model.observe(y=1).shrinkage("p")


def test_exponential_data_add_to_a_gamma_prior():
    post = eb.Model("r ~ Gamma(a, rate=b); y[i] ~ Exponential(rate=r)").observe("y")
    assert str(post["r"]) == "Gamma(a + n, rate=b + sum(y))"


def test_one_family_as_another():
    assert eb.Uniform(0, 1).as_family(eb.Beta) == eb.Beta(1, 1)
    assert eb.Exponential(rate="r").as_family(eb.Gamma) == eb.Gamma(1, rate="r")
    with pytest.raises(eb.ModelError, match="not a member"):
        eb.Uniform(0, 2).as_family(eb.Beta)


DETECTION = "theta ~ Gamma(a, rate=b); y ~ Truncated(Exponential(rate=lambda), lower=theta)"


def test_a_detection_limit_has_its_mle_on_the_boundary():
    model = eb.Model(DETECTION)
    post = model.observe("y")
    assert post.mle("theta") == post["theta"].support.upper == model.symbols["y"]
    assert post.is_conjugate("theta") is False
    assert {"condition on the range", "conjugacy"} <= set(rules(post.steps()))
    assert post.likelihood().subs(y=2, theta=3, λ=1) == 0


@pytest.mark.parametrize("rate", [1, 2, 5])
def test_its_constant_is_right_for_every_sign_of_the_rate(rate):
    density = eb.Model(DETECTION).observe("y")["theta"].pdf(1).subs(a=2.5, b=2, y=3, λ=rate)

    def kernel(theta):
        return theta**1.5 * mpmath.exp((rate - 2) * theta)

    assert float(density) == pytest.approx(float(kernel(1) / mpmath.quad(kernel, [0, 3])))


def test_poisson_counts_act_through_their_total():
    model = eb.Model("r ~ Gamma(a, rate=b); y[i] ~ Poisson(r) for i in 1..N")
    assert model.observe("sum(y) == S")["r"] == eb.Gamma("a + S", rate="b + N")
    assert model.prior("sum(y)") == eb.NegativeBinomial("a", "b/(b + N)")
    assert "sum(y) ~ Poisson(r*N)" in str(model.observe("y").steps())
