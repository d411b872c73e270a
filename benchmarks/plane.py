"""Posteriors with two unknowns and no closed form, each timed from its model text."""

from collections.abc import Callable

import exactbayes as eb
from benchmarks.report import seconds, within

BIOASSAY = "a ~ Flat(); b ~ Flat(); y[i] ~ Binomial(5, expit(a + b*x[i]))"
NORMAL = "m ~ Normal(0, sd=10); v ~ InverseGamma(2, 3); y[i] ~ Normal(m, var=v)"
CAUCHY = "m ~ Flat(); s ~ Density(1/s, Reals(0, oo)); y[i] ~ Cauchy(m, s)"
WATERBUCK = "theta ~ Uniform(0, 1); N ~ Density(1/N, Integers(1, oo)); y[i] ~ Binomial(N, theta)"
GROUPS = "s ~ Exponential(rate=1); t[i] ~ Normal(0, sd=s); y[i] ~ Poisson(exp(t[i]))"
COUNTS = [0, 1, 2, 3, 4, 5, 7, 9, 12, 15]
RATE = (
    "theta ~ Uniform(0, 1); lambda ~ Density(1/lambda, Reals(0, oo)); "
    "N ~ Poisson(lambda/theta); y[i] ~ Binomial(N, theta)"
)
HERDS = [53, 57, 66, 67, 72]
SAMPLE = [1.2, 3.4, 2.2, 0.7, 5.1, 2.9, 2.4, 1.9]


def bioassay() -> eb.Posterior:
    """The data of Racine and others (1986), as in Bayesian Data Analysis, section 3.7."""
    return eb.Model(BIOASSAY).observe(x=[-0.86, -0.30, -0.05, 0.73], y=[0, 1, 3, 5])


QUESTIONS: dict[str, Callable[[], object]] = {
    "Bioassay, a mean": lambda: bioassay()["b"].mean(),
    "Bioassay, a median": lambda: bioassay()["b"].median(),
    "Bioassay, a mode": lambda: bioassay()["b"].mode(),
    "Bioassay, a highest-density interval": lambda: bioassay()["b"].hdi(0.95),
    "Cauchy location and scale, a mean": lambda: eb.Model(CAUCHY).observe(y=SAMPLE)["m"].mean(),
    "Semi-conjugate normal, predictive interval": lambda: (
        eb.Model(NORMAL).observe(y=SAMPLE).predict("y").interval(0.95)
    ),
    "Ten groups, a mean": lambda: eb.Model(GROUPS).observe(y=COUNTS)["s"].mean(),
    "Ten groups, a median": lambda: eb.Model(GROUPS).observe(y=COUNTS)["s"].median(),
    "Ten groups, one group's mean": lambda: eb.Model(GROUPS).observe(y=COUNTS)["t[1]"].mean(),
    "Waterbuck, median of theta": lambda: eb.Model(WATERBUCK).observe(y=HERDS)["theta"].median(),
    "Waterbuck, median of lambda": lambda: eb.Model(RATE).observe(y=HERDS)["lambda"].median(),
    "Waterbuck, mode of lambda": lambda: eb.Model(RATE).observe(y=HERDS)["lambda"].mode(),
    "Waterbuck, median of N*theta": lambda: eb.Model(RATE).observe(y=HERDS)["N*theta"].median(),
}


def run() -> None:
    within("Bioassay, a mean to 10 digits", seconds(lambda: bioassay()["b"].mean().digits(10)), 5)
    for label, question in QUESTIONS.items():
        within(f"{label}, as printed", seconds(lambda: repr(question())))  # noqa: B023
