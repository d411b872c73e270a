"""Posteriors with one unknown and no closed form."""

import math
import random
from collections.abc import Callable

import mpmath

import exactbayes as eb
from benchmarks.report import seconds, versus, within

DIGITS = 30
CAUCHY = "theta ~ Flat(); y[i] ~ Cauchy(theta, 1)"
SAMPLE = [1.2, 3.4, 2.2, 0.7, 5.1, 2.9, 2.4, 1.9]
SCHOOLS = """
    mu       ~ Normal(0, sd=5)
    tau      ~ Truncated(Cauchy(0, 5), lower=0)
    theta[j] ~ Normal(mu, sd=tau)
    y[j]     ~ Normal(theta[j], sd=s[j])
"""


def cauchy_sample(count: int) -> list[float]:
    draw = random.Random(count).random
    return [round(3 + math.tan(math.pi * (draw() - 0.5)), 6) for _ in range(count)]


def our_mean(sample: list[float]) -> str:
    return str(eb.Model(CAUCHY).observe(y=sample)["theta"].mean().digits(DIGITS))


def mean_by_quad(sample: list[float], mode: str) -> mpmath.mpf:
    """Scaled by the peak and split there. Finding the mode is not charged to it."""
    with mpmath.workdps(DIGITS):
        ys, peak = [mpmath.mpf(repr(y)) for y in sample], mpmath.mpf(mode)

        def reciprocal(theta: mpmath.mpf) -> mpmath.mpf:
            return mpmath.fprod(1 + (y - theta) ** 2 for y in ys)

        scale, cuts = reciprocal(peak), [-mpmath.inf, peak, mpmath.inf]
        moment = mpmath.quad(lambda theta: theta * scale / reciprocal(theta), cuts)
        return moment / mpmath.quad(lambda theta: scale / reciprocal(theta), cuts)


def schools() -> eb.Posterior:
    return eb.Model(SCHOOLS).observe(
        y=[28, 8, -3, 7, -1, 1, 18, 12], s=[15, 10, 16, 11, 9, 11, 10, 18]
    )


def eight_schools() -> None:
    post = schools()
    for name in ("mu", "tau", "theta[1]"):
        post[name].mean().digits(DIGITS)


def observed(model: str, *facts: str, **data: object) -> eb.Posterior:
    return eb.Model(model).observe(*facts, **{"y": SAMPLE, **data})


MIXTURES: dict[str, Callable[[], eb.Distribution]] = {
    "Eight schools, one effect": lambda: schools()["theta[1]"],
    "Eight schools, a difference of two": lambda: schools()["theta[1] - theta[3]"],
    "Behrens-Fisher": lambda: observed(
        "a ~ Flat(); u ~ Density(1/u, Reals(0, oo)); y[i] ~ Normal(a, var=u); "
        "b ~ Flat(); v ~ Density(1/v, Reals(0, oo)); z[j] ~ Normal(b, var=v)",
        z=[4.1, 2.2, 6.3, 5.5, 3.9, 7.0],
    )["a - b"],
    "Odds ratio of two proportions": lambda: observed(
        "p ~ Beta(1/2, 1/2); q ~ Beta(1/2, 1/2); y ~ Binomial(674, p); z ~ Binomial(680, q)",
        y=39,
        z=22,
    )["q/(1 - q)/(p/(1 - p))"],
    "Product of two normals": lambda: eb.Model("a ~ Normal(2, sd=1); b ~ Normal(3, sd=1)").prior(
        "a*b"
    ),
    "Semi-conjugate normal, a prediction": lambda: observed(
        "m ~ Normal(0, sd=10); v ~ InverseGamma(2, 3); y[i] ~ Normal(m, var=v)"
    ).predict("y"),
    "Truncated normal, a prediction": lambda: observed(
        "m ~ Normal(0, sd=10); y[i] ~ Truncated(Normal(m, sd=2), lower=0)"
    ).predict("y"),
}


def five_observations() -> None:
    theta = eb.Model(CAUCHY).observe(y=[43, 44, 45, 46.5, 47.5])["theta"]
    for value in (theta.mean(), theta.std(), *theta.interval(0.95)):
        value.digits(DIGITS)


def run() -> None:
    sample = cauchy_sample(300)
    mode = str(eb.Model(CAUCHY).observe(y=sample)["theta"].mode().digits(10))
    rival: list[mpmath.mpf] = []
    theirs = seconds(lambda: rival.append(mean_by_quad(sample, mode)))
    ours = seconds(lambda: our_mean(sample), repeats=2)
    with mpmath.workdps(DIGITS):
        assert abs(mpmath.mpf(our_mean(sample)) - rival[0]) < 1e-20, "the two answers differ"
    versus("Cauchy location, 300 observations, mean", ours, "mpmath.quad", theirs, goal=3)
    for count in (1000, 3000, 10_000):
        larger = cauchy_sample(count)
        time_taken = seconds(lambda: our_mean(larger))  # noqa: B023
        within(f"Cauchy location, {count:,} observations, mean", time_taken)
    within("Eight schools, three means", seconds(eight_schools), goal=3)
    within(
        "Cauchy location, 5 observations, mean, sd, interval", seconds(five_observations), goal=1
    )
    for label, law in MIXTURES.items():
        interval = seconds(lambda law=law: [end.digits(15) for end in law().interval(0.95)], 3)
        one_value = seconds(lambda law=law: law().cdf(1.5).digits(15), 3)
        versus(f"{label}, interval", interval, "one cdf", one_value)
