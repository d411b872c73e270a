import math
import pickle

import mpmath
import pytest
from scipy import stats

import exactbayes as eb


def test_a_beta_with_symbols():
    normal = eb.normal_approximation(eb.Beta("a", "b"))
    assert normal.mean() == eb.Value("(a - 1)/(a + b - 2)")
    assert normal.var() == eb.Value("(a - 1)*(b - 1)/(a + b - 2)^3")
    with pytest.raises(eb.ModelError):
        normal.subs(a=0.5, b=0.5)


def test_a_posterior_with_no_family():
    y = [43, 44, 45, 46.5, 47.5]
    post = eb.Model("t ~ Uniform(0, 100); y[i] ~ Cauchy(t, 1)").observe(y=y)

    def log_density(t):
        return -sum(mpmath.log(1 + (t - each) ** 2) for each in y)

    mode = mpmath.findroot(lambda t: mpmath.diff(log_density, t), 44.9)
    normal = eb.normal_approximation(post["t"])
    assert float(normal.mean()) == pytest.approx(float(mode), rel=1e-12)
    assert float(normal.var()) == pytest.approx(float(-1 / mpmath.diff(log_density, mode, 2)))


def test_counts_use_the_second_difference():
    normal = eb.normal_approximation(eb.Poisson(10.5))
    assert normal.mean() == 10
    assert float(normal.var()) == pytest.approx(1 / math.log(11 / 10))


def test_a_multiple_of_a_count_uses_its_own_spacing():
    normal = eb.normal_approximation(eb.Model("k ~ Poisson(10.5)").prior("1 - k/2"))
    assert normal.mean() == -4
    assert float(normal.var()) == pytest.approx(1 / math.log(11 / 10) / 4)


def test_a_corner_away_from_the_mode_does_no_harm():
    post = eb.Model("m ~ Laplace(0, 1); y ~ Normal(m, sd=1)").observe(y=3)
    normal = eb.normal_approximation(post["m"])
    assert (float(normal.mean()), float(normal.std())) == (2, 1)


def test_it_says_how_wrong_it_is():
    comparison = eb.normal_approximation(eb.Beta(9, 3)).compare()
    normal, exact = stats.norm(0.8, 0.016**0.5), stats.beta(9, 3)
    gap = normal.ppf(0.975) - exact.ppf(0.975)
    assert float(comparison["upper end"].error) == pytest.approx(gap)
    assert f"{normal.sf(1):.1%} of it lies beyond" in repr(comparison)


def test_it_serves_as_a_normal():
    normal = pickle.loads(pickle.dumps(eb.normal_approximation(eb.Gamma(5, rate=2))))
    assert normal == eb.Normal(2, sd=1) == normal and normal.exact == eb.Gamma(5, rate=2)
    assert list(normal.sample(3, seed=1)) == list(eb.Normal(2, sd=1).sample(3, seed=1))
    assert normal.to_scipy().std() == 1


@pytest.mark.parametrize(
    ("law", "words"),
    [
        (lambda: eb.Exponential(rate=1), "end of the support"),
        (lambda: eb.Uniform(0, 1), "no single mode"),
        (lambda: eb.Laplace(0, 1), "corner"),
        (lambda: eb.Density("exp(-abs(x) - x^2)"), "corner"),
        (lambda: eb.Density("exp(-x^2*(1 if x > 0 else 4))"), "jump in its curvature"),
        (lambda: eb.Categorical([0, 0.7, 0.3]), "beside the mode is impossible"),
        (lambda: eb.Density("exp(-x^4)"), "not curved"),
        (lambda: eb.Dirichlet([2, 3]), "one number"),
        (eb.Flat, "improper"),
    ],
)
def test_refusals(law, words):
    with pytest.raises(eb.ExactBayesError, match=words):
        eb.normal_approximation(law())
