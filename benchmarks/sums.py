"""Long data and long sums, through the public API."""

import random
import sys
import tracemalloc
from collections.abc import Callable
from decimal import Decimal
from functools import partial

import exactbayes as eb
from benchmarks.report import forget, seconds, versus, within
from benchmarks.routes import binomial, normals, printed

OBSERVATIONS = 10**6
VALUES = 10**5

NORMAL = "mu ~ Flat(); v ~ Density(1/v, Reals(0, oo)); y[i] ~ Normal(mu, var=v)"
POISSON = "r ~ Gamma(2, rate=1); y[i] ~ Poisson(r)"
SLOPE = "b ~ Normal(0, sd=10); y[i] ~ Normal(b*x[i], sd=1)"
PARETO = "a ~ Gamma(2, rate=1); y[i] ~ Pareto(shape=a, minimum=1)"
UNEQUAL = "mu ~ Normal(0, sd=10); y[i] ~ Normal(mu, sd=s[i])"
CHANGE_POINT = f"""
early ~ Exponential(rate=1)
late  ~ Exponential(rate=1)
s     ~ DiscreteUniform(1, {VALUES})
D[t]  ~ Poisson(early if t < s else late)
"""


def posterior_mean(model: str, name: str, data: dict[str, list]) -> Callable[[], object]:
    return lambda: eb.Model(model).observe(**data)[name].mean().digits(15)


def peak_bytes(work: Callable[[], object]) -> int:
    forget()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def own_bytes(column: list) -> int:
    """The list, and each distinct object in it."""
    return sys.getsizeof(column) + sum({id(v): sys.getsizeof(v) for v in column}.values())


def observations() -> None:
    def drawn(draw: Callable[[], float]) -> list:
        return [draw() for _ in range(OBSERVATIONS)]

    normals, others = drawn(lambda: random.gauss(5, 2)), drawn(lambda: random.paretovariate(3))
    polynomial = [
        ("Poisson counts", POISSON, "r", {"y": drawn(lambda: random.randrange(20))}),
        ("Normal floats", NORMAL, "mu", {"y": normals}),
        ("Regression slope", SLOPE, "b", {"y": normals, "x": others}),
    ]
    linear = [
        ("Pareto floats (sum of logs)", PARETO, "a", {"y": others}),
        ("Unequal variances", UNEQUAL, "mu", {"y": normals, "s": others}),
    ]
    for label, model, name, data in polynomial + linear:
        work = posterior_mean(model, name, data)
        values = [v for column in data.values() for v in column]
        reading = seconds(lambda values=values: sum(Decimal(repr(v)) for v in values))
        goal = 1 / 3 if any(label == case[0] for case in polynomial) else None
        versus(f"{label}, a million rows", seconds(work), "a Decimal sum", reading, goal)
        share = peak_bytes(work) / sum(map(own_bytes, data.values()))
        verdict = "met" if share <= 2 else "MISSED"
        print(f"{'  extra memory over the data itself':<52} {share:7.2f} x   [goal 2x: {verdict}]")


def discrete_unknowns() -> None:
    counts = [random.randrange(7 if t < VALUES // 3 else 5) for t in range(VALUES)]
    uniform = f"N ~ DiscreteUniform(1, {VALUES})"
    grid = {"v": [j / VALUES for j in range(1, VALUES)], "y": 140}
    cases = [
        ("Serial numbers", f"{uniform}; y[i] ~ DiscreteUniform(1, N)", "N", {"y": [60, 3000, 12]}),
        ("A thinned count", f"{uniform}; y ~ Binomial(N, 0.01)", "N", {"y": 500}),
        ("A change point", CHANGE_POINT, "s", {"D": counts}),
        ("A list of chances", "p ~ Choice(v); y ~ Binomial(250, p)", "p", grid),
    ]
    for label, model, name, data in cases:

        def questions(model: str = model, name: str = name, data: dict = data) -> object:
            law = eb.Model(model).observe(**data)[name]
            return law.cdf(float(law.median())).digits(15), float(law.mode())

        within(f"{label}: 1e5 values, median, cdf, mode", seconds(questions), goal=3)


def unknown_counts() -> None:
    """From the model's text to the printed answer. The slowest question of each kind is shown."""
    sightings = "p ~ Uniform(0, 1); y[i] ~ Binomial(N, p)", {"y": [15, 20, 21, 23, 26]}
    recaptures = "y ~ Hypergeometric(N, 100, 80)", {"y": 20}
    serials = "y[i] ~ DiscreteUniform(1, N)", {"y": [19, 40, 42, 60]}
    blurred = "t[i] ~ Binomial(N, 0.4); y[i] ~ Normal(t[i], sd=2)", {"y": [7.1, 9, 6.2]}
    reciprocal = "Density(1/N, Integers(1, oo))"
    cases = [
        ("Binomial size, prior 1/N", reciprocal, *sightings),
        ("Binomial size, Poisson prior", "Poisson(100)", *sightings),
        ("Binomial size, negative binomial", "NegativeBinomial(2, 0.02)", *sightings),
        ("Recaptures, prior 1/N", reciprocal, *recaptures),
        ("Recaptures, uniform prior", "DiscreteUniform(100, 5000)", *recaptures),
        ("Serial numbers, prior 1/N", reciprocal, *serials),
        ("Counts seen with noise", "Poisson(20)", *blurred),
    ]
    summaries = {
        "interval": lambda law: law.interval(0.95),
        "mode": lambda law: law.mode(),
        "hdi": lambda law: law.hdi(0.9),
    }
    for label, prior, likelihood, data in cases:
        laws = {"N": lambda post: post["N"]}
        if "Normal" not in likelihood:
            laws["new y"] = lambda post: post.predict("y")
        if "p ~" in likelihood:
            laws["p"] = lambda post: post["p"]
        for name, law in laws.items():

            def answer(ask: Callable, law=law, model=f"N ~ {prior}; {likelihood}", data=data):
                return printed(ask(law(eb.Model(model).observe(**data))))

            times = {key: seconds(partial(answer, ask)) for key, ask in summaries.items()}
            slowest = max(times, key=times.get)
            within(f"{label}: {name}, {slowest}", times[slowest], goal=1)


def growing_counts() -> None:
    size = "N ~ Density(1/N, Integers(1, oo)); p ~ Uniform(0, 1); y[i] ~ Binomial(N, p)"
    for trials in (200, 2_000, 6_000):
        counts = [binomial(trials, 0.3) for _ in range(5)]

        def interval(counts: list[int] = counts) -> object:
            return printed(eb.Model(size).observe(y=counts).predict("y").interval(0.95))

        within(f"A new count near {0.3 * trials:.0f}: interval", seconds(interval))
    blurred = "N ~ Poisson(20); t[i] ~ Binomial(N, 0.4); y[i] ~ Normal(t[i], sd=2)"
    for rows in (3, 10, 30):
        work = posterior_mean(blurred, "N", {"y": normals(rows, mean=8, sd=3)})
        within(f"{rows} counts seen with noise: mean", seconds(work))


def run() -> None:
    unknown_counts()
    growing_counts()
    observations()
    discrete_unknowns()
