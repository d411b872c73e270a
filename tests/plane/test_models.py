"""Textbook models with two unknowns, from model text, against a plain grid in NumPy."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from scipy.interpolate import CubicSpline
from sympy import nan, oo

import exactbayes as eb

Y = np.array([1.2, 3.4, 2.2, 0.7, 5.1, 2.9])
X, HITS = np.array([-1.2, -0.3, 0.2, 0.9, 1.4, 2.1]), np.array([0, 1, 0, 1, 0, 1])
HOURS, FAULTS = np.array([94.3, 15.7, 62.9, 5.24, 1.05]), np.array([5, 1, 5, 3, 1])
ROUNDED = np.array([10, 10, 12, 11, 9, 8, 13])


class Grid:
    """The trapezoid rule in u and v, where a = exp(u), and b = exp(v) or v."""

    def __init__(self, log_density, u_range, v_range, is_positive):
        self.u, v = np.linspace(*u_range, 301), np.linspace(*v_range, 301)
        self.a = np.exp(self.u)[:, None, None]
        self.b = (np.exp(v) if is_positive else v)[None, :, None]
        with np.errstate(all="ignore"):
            heights = np.exp(log_density(self.a, self.b)) * self.a * self.b**is_positive
        self.weights = np.nan_to_num(heights) / np.nansum(heights)
        self.marginal = CubicSpline(self.u, self.weights.sum((1, 2)) / (self.u[1] - self.u[0]))

    def mean(self, values):
        return (self.weights * values).sum()

    def cdf(self, a):
        return self.marginal.integrate(self.u[0], np.log(a))

    def pdf(self, a):
        return self.marginal(np.log(a)) / a


def over_data(logs):
    return logs.sum(-1, keepdims=True)


def rounded(a, b):
    distance = np.abs(ROUNDED - b)
    mass = special.ndtr((0.5 - distance) / a) - special.ndtr((-0.5 - distance) / a)
    return over_data(np.log(mass)) - np.log(a)


MODELS = {
    "weibull": (
        "a ~ Gamma(2, rate=1); b ~ Gamma(2, rate=1); y[i] ~ Weibull(a, b)",
        [], {"y": Y},
        lambda a, b: over_data(stats.weibull_min.logpdf(Y, a, scale=b)) + np.log(a * b) - a - b,
        (-3, 3), (-4, 4), True,
    ),
    "logistic": (
        "a ~ Exponential(rate=1); b ~ Normal(0, sd=2); y[i] ~ Bernoulli(expit(b + a*x[i]))",
        [], {"x": X, "y": HITS},
        lambda a, b: over_data(special.log_expit((2 * HITS - 1) * (b + a * X))) - a - b**2 / 8,
        (-20, 3), (-12, 10), False,
    ),
    "pumps": (
        "a ~ Exponential(rate=1); b ~ Gamma(2, rate=1); r[i] ~ Gamma(a, rate=b);"
        "y[i] ~ Poisson(r[i]*t[i])",
        [], {"t": HOURS, "y": FAULTS},
        lambda a, b: over_data(stats.nbinom.logpmf(FAULTS, a, b / (b + HOURS))) + np.log(b) - a - b,
        (-7, 3), (-10, 4), True,
    ),
    "robust": (
        "a ~ Exponential(rate=1); b ~ Normal(0, sd=2); y[i] ~ StudentT(3, b + a*x[i], 1)",
        [], {"x": X, "y": Y},
        lambda a, b: over_data(stats.t.logpdf(Y - b - a * X, 3)) - a - b**2 / 8,
        (-20, 3), (-12, 12), False,
    ),
    "rounded": (
        "a ~ Density(1/a, Reals(0, oo)); b ~ Flat(); z[i] ~ Normal(b, sd=a)",
        ["y[i] - 0.5 < z[i] < y[i] + 0.5"], {"y": ROUNDED},
        rounded,
        (-2, 5), (-40, 60), False,
    ),
}  # fmt: skip


def both(name):
    text, facts, data, *grid = MODELS[name]
    return eb.Model(text).observe(*facts, **data), Grid(*grid)


def shown(value):
    assert not value.is_proved
    return float(value.digits(6))


@pytest.mark.parametrize("name", MODELS)
def test_means_and_probabilities(name):
    post, grid = both(name)
    assert post.is_proper
    assert shown(post["a"].mean()) == pytest.approx(grid.mean(grid.a), rel=1e-4)
    assert shown(post["a"].cdf(1.5)) == pytest.approx(grid.cdf(1.5), rel=1e-4)


def test_quantile_mode_and_highest_density_interval():
    post, grid = both("pumps")
    assert grid.cdf(shown(post["a"].quantile(0.9))) == pytest.approx(0.9, rel=1e-5)
    peak = optimize.minimize_scalar(lambda a: -grid.pdf(a), bounds=(0.1, 3))
    assert shown(post["a"].mode()) == pytest.approx(peak.x, rel=1e-4)
    [(lower, upper)] = [map(shown, ends) for ends in post["a"].hdi(0.9)]
    assert grid.pdf(lower) == pytest.approx(grid.pdf(upper), rel=1e-4)
    assert grid.cdf(upper) - grid.cdf(lower) == pytest.approx(0.9, rel=1e-5)


def test_the_entropy_of_a_marginal():
    post, grid = both("pumps")
    logs = np.log(grid.pdf(grid.a))
    assert shown(post["a"].entropy()) == pytest.approx(-grid.mean(logs), rel=1e-4)


def test_an_eliminated_unknown():
    post, grid = both("pumps")
    expected = grid.mean((grid.a + FAULTS[0]) / (grid.b + HOURS[0]))
    assert shown(post["r[1]"].mean()) == pytest.approx(expected, rel=1e-5)


def test_a_count_beside_a_real_unknown():
    text = "p ~ Truncated(Normal(0.5, sd=0.2), lower=0, upper=1); N ~ Poisson(30)"
    post = eb.Model(text + "; y[i] ~ Binomial(N, p)").observe(y=[13, 17, 11])
    counts, p = np.arange(17, 120), np.linspace(0, 1, 2001)[:, None]
    weights = stats.norm.pdf(p, 0.5, 0.2) * stats.poisson.pmf(counts, 30)
    weights *= np.prod([stats.binom.pmf(y, counts, p) for y in (13, 17, 11)], axis=0)
    masses = weights.sum(0) / weights.sum()
    assert shown(post["N"].mean()) == pytest.approx(masses @ counts, rel=1e-5)
    assert shown(post["N"].mode()) == counts[masses.argmax()]
    assert shown(post["N"].quantile(0.9)) == counts[np.searchsorted(masses.cumsum(), 0.9)]


def test_the_cdf_of_a_count_that_is_mixed_over_another():
    text = "p ~ Beta(2, 2); N ~ Poisson(6); y[i] ~ Binomial(N, p)"
    future = eb.Model(text).observe(y=[2, 3]).predict("y")
    counts, p = np.arange(3, 60), np.linspace(0, 1, 2001)[:, None]
    weights = p * (1 - p) * stats.poisson.pmf(counts, 6)
    weights *= stats.binom.pmf(2, counts, p) * stats.binom.pmf(3, counts, p)
    expected = (weights * stats.binom.sf(4, counts, p)).sum() / weights.sum()
    assert float(future.sf(4)) == pytest.approx(expected, rel=1e-5)


def test_the_difference_of_two_student_t_means():
    post = eb.Model("""
        a ~ Flat(); u ~ Density(1/u, Reals(0, oo)); x[i] ~ Normal(a, var=u)
        b ~ Flat(); v ~ Density(1/v, Reals(0, oo)); y[j] ~ Normal(b, var=v)
    """).observe(x=X, y=Y)
    assert shown(post["b - a"].mode()) == pytest.approx(Y.mean() - X.mean(), rel=1e-5)


def test_infinite_and_undefined_means():
    post = eb.Model("""
        a, b ~ Density((a + b)^(-5/2), Reals(0, oo), Reals(0, oo))
        p[j] ~ Beta(a, b); y[j] ~ Binomial(20, p[j])
    """).observe(y=[0, 1, 4, 2, 9])
    assert post["a"].mean().expr is oo
    assert both("logistic")[0]["1/b"].mean().expr is nan


def test_a_hierarchy_in_terms_of_mean_and_concentration():
    post = eb.Model("""
        m ~ Uniform(0, 1); k ~ Pareto(shape=1.5, minimum=1)
        p[j] ~ Beta(m*k, (1 - m)*k); y[j] ~ Binomial(20, p[j])
    """).observe(y=[1, 4, 2])
    # The likelihood levels off as k grows, so k has just the moments that its prior has.
    assert post["k"].mean().expr is not oo
    assert post["k"].var().expr is oo


def test_a_location_and_a_scale_from_many_observations_are_proper():
    model = eb.Model("m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Cauchy(m, s)")
    assert model.observe(y=range(60)).is_proper
    # With over half of the data at one point, the mass near s = 0 is infinite.
    assert model.observe(y=[*range(20), *[7] * 30]).is_proper is False


def test_robust_regression_with_flat_priors_is_proper():
    model = eb.Model("a ~ Flat(); b ~ Flat(); y[i] ~ StudentT(3, a + b*x[i], 1)")
    assert model.observe(x=X, y=Y).is_proper


def test_an_estimate_where_the_likelihood_levels_off_by_cancellation():
    counts = np.array([1, 0, 2, 3, 2, 5, 4, 9, 12, 11])
    text = "k ~ Gamma(1, rate=1); m ~ Gamma(1, rate=1); y[i] ~ NegativeBinomial(k, k/(k + m))"

    def slope(k):
        gammas = special.digamma(counts + k) - special.digamma(k)
        return gammas.mean() + np.log(k / (k + counts.mean()))

    found = eb.Model(text).observe(y=counts).mle("k")
    assert shown(found) == pytest.approx(optimize.brentq(slope, 0.1, 10), rel=1e-5)


def test_separated_data_leave_flat_priors_improper():
    model = eb.Model("a ~ Flat(); b ~ Flat(); y[i] ~ Bernoulli(expit(a + b*x[i]))")
    post = model.observe(x=[-1, -0.5, 0.5, 1], y=[0, 0, 1, 1])
    assert post.is_proper is False
    with pytest.raises(eb.ImproperError, match="does not fall"):
        post["b"].mean()


def test_three_unknowns_are_refused_by_name():
    text = "a ~ Cauchy(0, 1); b ~ Cauchy(0, 1); c ~ Cauchy(0, 1); y ~ Bernoulli(expit(a + b*c))"
    with pytest.raises(eb.UnsupportedError, match="3 unknowns .* a, b, c"):
        eb.Model(text).observe(y=1).evidence()


def test_the_joint_mass_of_two_choices():
    model = eb.Model("k ~ Choice([1, 2, 5]); p ~ Choice([0.2, 0.5, 0.9]); y ~ Binomial(k, p)")
    joint = model.observe(y=1)["k", "p"]
    total = sum(stats.binom.pmf(1, k, p) for k in (1, 2, 5) for p in (0.2, 0.5, 0.9))
    assert float(joint.pdf(2, 0.5)) == pytest.approx(0.5 / total)
    assert joint.pdf(3, 0.5) == 0


def test_an_inner_range_that_holds_only_under_a_condition():
    text = "a ~ Gamma(2, rate=1); b ~ Uniform(log(a) - 2, log(a) + 2); y ~ Beta(exp(b/2), a)"
    u, (nodes, weights) = np.linspace(-12, 4, 321)[:, None], np.polynomial.legendre.leggauss(30)
    a = np.exp(u)
    heights = a**2 * np.exp(-a) * stats.beta.pdf(0.4, np.exp(u / 2 + nodes), a) @ weights / 2
    assert shown(eb.Model(text).observe(y=0.4).evidence()) == pytest.approx(
        heights.sum() / 20, 1e-5
    )


def test_an_underflow_beside_a_huge_factor_makes_no_peak():
    # Far out, log(1 + exp(-b)) underflows while its coefficient exp(a/2) is past every double.
    text = "a ~ Cauchy(1, 5); b ~ Normal(1, sd=3); z[i] ~ NegativeBinomial(exp(a/2), expit(b))"
    a, b = np.arange(-40, 70, 0.05)[:, None] + 0.025, np.arange(-14, 32, 0.1)
    r = np.exp(a / 2)
    logs = sum(np.log(r + k) for z in (3, 2) for k in range(z))
    logs = logs + 2 * r * special.log_expit(b) + 5 * special.log_expit(-b)
    masses = (np.exp(logs) * stats.cauchy.pdf(a, 1, 5) * stats.norm.pdf(b, 1, 3)).sum(axis=1)
    expected = masses[a[:, 0] > 2].sum() / masses.sum()
    assert shown(eb.Model(text).observe(z=[3, 2]).prob("a > 2")) == pytest.approx(expected, 1e-4)
