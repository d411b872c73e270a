"""Verdicts and hints on claims about distributions and formulas."""

import pickle
from fractions import Fraction
from functools import cache
from math import comb

import pytest
import sympy

import exactbayes as eb

COIN = "theta ~ Beta(a, b); y ~ Binomial(n, theta)"
COUNTS = "lambda ~ Gamma(a, rate=b); y[i] ~ Poisson(lambda) for i in 1..n"
SERIALS = "t ~ Pareto(shape=a, minimum=m); y[i] ~ Uniform(0, t) for i in 1..n"
NORMAL = "mu ~ Flat(); v ~ Density(1/v, Reals(0, oo)); y[i] ~ Normal(mu, var=v) for i in 1..n"
KERNEL = "theta^(a + y - 1) * (1 - theta)^(b + n - y - 1)"


@cache
def post(model, fact="y"):
    return eb.Model(model).observe(fact)


TARGETS = {
    "theta": lambda: post(COIN)["theta"],
    "mean": lambda: post(COIN)["theta"].mean(),
    "mode": lambda: post(COIN)["theta"].mode(),
    "odds": lambda: post(COIN)["theta/(1 - theta)"],
    "likelihood": lambda: post(COIN).likelihood(),
    "rate": lambda: post(COUNTS)["lambda"],
    "rate from a total": lambda: post(COUNTS, "sum(y) == s")["lambda"],
    "with data": lambda: eb.Model(COUNTS).observe(y=[1, 4, 2])["lambda"],
    "limit": lambda: post(SERIALS)["t"],
    "joint": lambda: post(NORMAL)["mu", "v"],
    "share": lambda: eb.Model("t ~ Dirichlet([a, b, 3])").observe()["t[1]"],
    "any one": lambda: post("t[j] ~ Gamma(a, rate=b); y[j] ~ Poisson(t[j])")["t[j]"],
    "half a count": lambda: eb.Model("k ~ NegativeBinomial(1, 1/2)").observe()["k/2"],
    "twice a count": lambda: eb.Model("k ~ Poisson(1)").prior("2*k"),
    "count": lambda: eb.Poisson(1),
    "shifted count": lambda: post("N ~ Poisson(r); y ~ Binomial(N, 1/2)")["N"],
    "pair": lambda: [eb.Value("abs(a)"), eb.Value(2)],
    "die": lambda: eb.Model("s ~ Choice([6, 8, 12]); r ~ DiscreteUniform(1, s)").observe(r=7)["s"],
    "hundred": lambda: eb.Choice(range(100), [1] * 76 + [2] + [1] * 23),
    "normal": lambda: eb.Normal("m", var="v"),
    "numbers": lambda: eb.Normal("6180/41", var="1600/41"),
    "exponential": lambda: eb.Gamma(1, rate="r"),
    "geometric": lambda: eb.Geometric("p"),
    "dirichlet": lambda: eb.Dirichlet([1, 2, "a"]),
    "lomax mean": lambda: eb.Lomax("a", 1).mean(),
    "cauchy mean": lambda: eb.Cauchy(0, 1).mean(),
    "nearly one": lambda: eb.Normal(0, sd=1).cdf(400),
    "sd": lambda: eb.Gamma("a", rate="b").std(),
}


def verdict_on(name, claim):
    return eb.check(TARGETS[name](), claim)


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("theta", "theta | y ~ Beta(y + a, n - y + b)."),
        ("theta", "beta(a + y, b + n - y)"),
        ("theta", f"p(theta | y) propto {KERNEL} for 0 < theta < 1"),
        ("theta", f"∝ {KERNEL} for n > 0"),
        ("theta", f"{KERNEL} * gamma(a + b + n)/(gamma(a + y) * gamma(b + n - y))"),
        ("theta", f"Density({KERNEL}, Reals(0, 1))"),
        ("theta", "Truncated(Beta(a + y, b + n - y), lower=0)"),
        ("mean", "E[theta | y] = (a + b)/(a + b + n) * a/(a + b) + n/(a + b + n) * y/n"),
        ("mode", "(a + y - 1)/(a + b + n - 2) for a > 1, b > 1"),
        ("odds", "∝ x^(a + y - 1)/(1 + x)^(a + b + n)"),
        ("likelihood", "binomial(n, y) * theta^y * (1 - theta)^(n - y)"),
        ("rate", "Gamma(a + n*mean(y), scale=1/(b + n))"),
        ("rate from a total", "Gamma(a + sum(y), rate=b + n)"),
        ("with data", "∝ λ^(a - 1) * exp(-b*λ) * product(λ^y[i] * exp(-λ), i, 1, n)"),
        ("limit", "∝ t^(-a - n - 1) for t > m, t > max(y)"),
        ("joint", "∝ v^(-n/2 - 1) * exp(-((n - 1)*var(y) + n*(mu - mean(y))^2)/(2*v))"),
        ("share", "∝ t[1]^(a - 1) * (1 - t[1])^(b + 2)"),
        ("any one", "∝ t[j]^(a + y[j] - 1) * exp(-(b + 1)*t[j])"),
        ("half a count", "4^(-x)/2"),
        ("twice a count", "∝ 1/(x/2)! for x = 0, 2, 4, ..."),
        ("twice a count", "∝ 1/(x/2)! for x >= 0"),
        ("count", "∝ 1/x! for x = 0, 1, 2, 3, 4, ..."),
        ("shifted count", "∝ (r/2)^N/(N - y)! for N >= y"),
        ("shifted count", "∝ (r/2)^N/(N - y)! for N = y, y + 1, ..."),
        ("count", "∝ 1/x! for x = 0, 1, ..., oo, x >= 0"),
        ("pair", "(a, 2) for a > 0"),
        ("die", "∝ 1/s"),
        ("die", "Choice([6, 8, 12], [0, 3, 2])"),
        ("normal", "Normal(m, precision=1/v)"),
        ("exponential", "Weibull(1, 1/r)"),
        ("exponential", "r * exp(-r*t) for t >= 0"),
        ("geometric", "∝ (1 - p)^k for k = 1, 2, ..."),
        ("dirichlet", "Dirichlet([1, 2, a])"),
        ("lomax mean", "1/(a - 1) if a > 1 else oo"),
        ("cauchy mean", "undefined"),
    ],
)
def test_right_claims_are_proved(name, claim):
    assert verdict_on(name, claim).status == "proved"


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("theta", "Beta(a + y, b + n - y + (n > 1000))"),
        ("theta", "Beta(a + y, b + n - y + (y == 17))"),
        ("theta", f"∝ (a > 1) * {KERNEL}"),
        ("theta", f"∝ y * {KERNEL}"),
        ("theta", f"∝ {KERNEL} = theta^y"),
        ("theta", "∝ 0"),
        ("theta", "Flat()"),
        ("mean", "(a + y)/(a + b + n) + 10^(-200)"),
        ("mean", "0.5"),
        ("mean", "nan"),
        ("limit", "∝ t^(-a - n - 1) for t > m"),
        ("half a count", "NegativeBinomial(1, 3/4)"),
        ("half a count", "∝ 4^(-x) for x = 0, 1, ..."),
        ("die", "∝ 1/s for s in {6, 8, 12}"),
        ("die", "∝ s - 8"),
        ("count", "∝ 1/x! for x = 0, 2, 4, ..."),
        ("twice a count", "∝ 1/(x/2)! for x = 0, 1, ..."),
        ("twice a count", "∝ 1/(x/2)! for x = 0, 2, ..., 10"),
        ("hundred", "DiscreteUniform(0, 99)"),
        ("hundred", "∝ 1"),
        ("normal", "Normal(abs(m), var=v)"),
        ("normal", "Truncated(Normal(m, var=v), lower=-10^9)"),
        ("exponential", "∝ exp(-r*x) for x in Reals()"),
        ("geometric", "Exponential(rate=p)"),
        ("dirichlet", "Dirichlet([1, a, 2])"),
        ("cauchy mean", "0"),
        ("nearly one", "1"),
    ],
)
def test_wrong_claims_are_refuted(name, claim):
    verdict = verdict_on(name, claim)
    assert verdict.status == "refuted" and not verdict
    assert verdict.counterexample is not None


@pytest.mark.parametrize(
    ("name", "claim", "hint"),
    [
        ("rate", "Gamma(a + sum(y), scale=b + n)", "the rate, not the scale"),
        ("normal", "Normal(m, sd=v)", "the variance, not the sd"),
        ("sd", "a/b^2", "variance for sd"),
        ("rate", "Gamma(a + sum(y) - 1, rate=b + n)", "off by one"),
        ("theta", "Beta(a + y - 1, b + n - y - 1)", "each parameter is one too small"),
        ("theta", "Beta(b + n - y, a + y)", "swapped"),
        ("theta", "∝ theta^y * (1 - theta)^(n - y)", "prior was forgotten"),
        ("odds", "∝ x^(a + y - 1)/(1 + x)^(a + b + n - 2)", "Jacobian"),
        ("limit", "Pareto(shape=a + n, minimum=m)", "support"),
        ("theta", f"∝ {KERNEL} for 0 < theta < 1/2", "support"),
        ("geometric", "NegativeBinomial(1, p)", "support"),
        ("theta", KERNEL, "normalising constant"),
        ("lomax mean", "1/(a - 1)", "holds where a > 1"),
        ("numbers", "Normal(150.73, sd=6.25)", "rounded"),
    ],
)
def test_the_hint_names_the_slip(name, claim, hint):
    assert hint in verdict_on(name, claim).hint


def test_a_correction_that_works_by_chance_is_no_hint():
    assert "v^2" not in verdict_on("normal", "∝ exp(-(x - m)^2/v)").hint  # 2*v is v^2 at v = 2.
    assert "swapped" not in eb.check(eb.Binomial("n", "p"), "Binomial(n, 1 - p)").hint


def test_a_counterexample_is_small_and_admissible_and_shows_the_difference():
    point = verdict_on("mean", "(a + min(y, 3))/(a + b + n)").counterexample
    a, b, n, y = (Fraction(point[name]) for name in "abny")
    assert a > 0 and b > 0 and 3 < y <= n and y.denominator == n.denominator == 1
    assert max(abs(x.numerator) + x.denominator for x in (a, b, n, y)) <= 8


def test_without_a_proof_it_is_only_consistent():
    doubled = "2^(2*a - 1) * gamma(a) * gamma(a + 1/2)/sqrt(pi)"
    verdict = eb.check(eb.Value("gamma(2*a)"), f"{doubled} for a > 0")
    assert verdict.status == "consistent" and verdict


def test_a_claim_under_impossible_conditions_is_not_proved():
    for claim in ("7 for a < 0", "0.3 for y > 1, y < 1"):
        assert verdict_on("mean", claim).status == "undecided"


def test_the_verdict_repeats_a_claims_own_conditions():
    assert "where a == b" in verdict_on("mean", "(b + y)/(2*a + n) for a == b").reason


def test_the_ranges_in_a_claim():
    verdict = eb.check(eb.Value("n/(n + 1)"), "sum(1/(k*(k + 1)), k, 1, n)")
    assert verdict.status == "proved" and "where n = 1, 2, ..." in verdict.reason
    either_way = "integral(exp(-x^2/2), x, a, b)/sqrt(2*pi)"
    assert eb.check(eb.Value("Phi(b) - Phi(a)"), either_way).status == "proved"


def test_claims_may_be_objects():
    a, b, n, y = sympy.symbols("a b n y")
    assert verdict_on("mean", (a + y) / (a + b + n))
    assert verdict_on("theta", eb.Beta(a + y, "b + n - y"))
    assert not verdict_on("theta", eb.Beta(2, 3))
    tail = Fraction(sum(comb(11, k) for k in range(8)), 2**11)
    assert eb.check(eb.Beta(8, 4).sf("1/2"), tail).status == "proved"


@pytest.mark.parametrize(
    ("name", "claim", "message"),
    [
        ("theta", "Beta(a + x, b)", "uses x"),
        ("theta", "1 - theta ~ Beta(a + y, b + n - y)", "is about 1 - theta"),
        ("theta", f"p(y | theta) ∝ {KERNEL}", "is about y"),
        ("theta", "Beta(theta, 1)", "as a parameter"),
        ("rate", "Gamma(a + y, rate=b + n)", "y is a vector"),
        ("rate", "Gamma(a + sum(y), b + n)", "rate="),
        ("mean", "Beta(a, b)", "one number or formula"),
        ("count", "∝ 1/x! for x = 1, 2, 4, ...", "not evenly spaced"),
        ("mean", "≈ y/n", "only a decimal"),
        ("mean", "__import__('os').getcwd()", "Line 1"),
    ],
)
def test_what_is_no_claim_is_an_error(name, claim, message):
    with pytest.raises(eb.ModelError, match=message):
        verdict_on(name, claim)


def test_a_posterior_is_no_target():
    with pytest.raises(eb.ModelError, match="Ask it a question"):
        eb.check(post(COIN), "Beta(a, b)")


def test_a_verdict_pickles_and_hashes():
    verdict = verdict_on("theta", "Beta(b + n - y, a + y)")
    assert {pickle.loads(pickle.dumps(verdict))} == {verdict}
