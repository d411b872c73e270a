"""Every route to a posterior, with its usual questions: on textbook inputs, and larger ones."""

import contextlib
import io
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import exp
from statistics import median

import exactbayes as eb
from benchmarks.report import seconds, shown, within
from exactbayes.cli import main

SCALES = (1, 10, 1000)
ALLOWANCE = 6
"""Seconds. On larger inputs, a route that has used them is asked no more questions."""

Question = Callable[[eb.Posterior], object]


@dataclass
class Route:
    name: str
    model: str
    data: Callable[[int], dict[str, object]]
    questions: dict[str, Question]
    facts: tuple[str, ...] = ()
    is_planar: bool = False


def binomial(trials: int, chance: float) -> int:
    return sum(random.random() < chance for _ in range(trials))


def counts(size: int, mean: float) -> list[int]:
    return [binomial(20, mean / 20) for _ in range(size)]


def normals(size: int, mean: float = 5, sd: float = 2) -> list[float]:
    return [round(random.gauss(mean, sd), 3) for _ in range(size)]


def lifetimes(size: int) -> list[float]:
    return [round(0.01 + random.gammavariate(2, 3), 2) for _ in range(size)]


def doses(scale: int) -> dict[str, object]:
    x = [-0.8, -0.3, 0.1, 0.7]
    deaths = (binomial(5 * scale, 1 / (1 + exp(-2 * dose))) for dose in x)
    # Both outcomes at each dose, so that the posterior is proper.
    return {"x": x, "n": 5 * scale + 2, "y": [1 + died for died in deaths]}


def sightings(scale: int) -> dict[str, object]:
    return {"y": [binomial(200, 0.3) for _ in range(5 * scale)]}


def litters(scale: int) -> dict[str, object]:
    n = [random.randint(15, 25) for _ in range(20 * scale)]
    return {"n": n, "y": [binomial(size, random.betavariate(2, 8)) for size in n]}


SUMMARIES = {
    "mean": lambda law: law.mean(),
    "std": lambda law: law.std(),
    "interval": lambda law: law.interval(0.95),
    "mode": lambda law: law.mode(),
    "hdi": lambda law: law.hdi(0.9),
}


def about(name: str, methods: str = "mean std interval mode hdi") -> dict[str, Question]:
    return {
        f"{name}: {method}": lambda post, ask=SUMMARIES[method]: ask(post[name])
        for method in methods.split()
    }


def chance(event: str) -> dict[str, Question]:
    return {event: lambda post: post.prob(event)}


def predicted(name: str, methods: str = "mean interval") -> dict[str, Question]:
    return {
        f"new {name}: {method}": lambda post, ask=SUMMARIES[method]: ask(post.predict(name))
        for method in methods.split()
    }


def likeliest(name: str) -> dict[str, Question]:
    return {f"{name}: mle": lambda post: post.mle(name)}


EVIDENCE = {"evidence": lambda post: post.evidence()}

UNKNOWN_SIZE = (
    "theta ~ Uniform(0, 1); lambda ~ Density(1/lambda, Reals(0, oo)); "
    "N ~ Poisson(lambda/theta); y[i] ~ Binomial(N, theta)"
)

ROUTES = [
    Route(
        "conjugate",
        "p ~ Beta(2, 3); y ~ Binomial(n, p)",
        lambda k: {"n": 50 * k, "y": binomial(50 * k, 0.3)},
        about("p") | chance("p > 0.3") | predicted("y") | EVIDENCE | likeliest("p"),
    ),
    Route(
        "several unknowns",
        "m ~ Normal(0, var=10*v); v ~ InverseGamma(2, 3); y[i] ~ Normal(m, var=v)",
        lambda k: {"y": normals(20 * k)},
        about("m") | about("sqrt(v)") | predicted("y") | EVIDENCE | likeliest("v"),
    ),
    Route(
        "finite table",
        "s ~ Choice([4, 6, 8, 12, 20]); d[i] ~ DiscreteUniform(1, s)",
        lambda k: {"d": [random.randint(1, 6) for _ in range(6 * k)]},
        about("s") | predicted("d") | EVIDENCE | likeliest("s"),
    ),
    Route(
        "long Choice",
        "p ~ Choice(v); y ~ Binomial(250, p)",
        lambda k: {"v": [j / (100 * k) for j in range(1, 100 * k)], "y": binomial(250, 0.56)},
        about("p", "mean interval mode") | EVIDENCE,
    ),
    Route(
        "infinite sum",
        UNKNOWN_SIZE,
        sightings,
        about("N", "interval mode hdi") | chance("N > 200"),
    ),
    Route(
        "mixed over a sum",
        UNKNOWN_SIZE,
        sightings,
        about("theta", "mean interval mode") | predicted("y"),
    ),
    Route("a count and a real", UNKNOWN_SIZE, sightings, chance("lambda > 60"), is_planar=True),
    Route(
        "change point",
        "a ~ Exponential(rate=1); b ~ Exponential(rate=1); s ~ DiscreteUniform(1, n); "
        "D[t] ~ Poisson(a if t < s else b)",
        lambda k: {"n": 100 * k, "D": counts(40 * k, 3) + counts(60 * k, 1)},
        about("s") | about("a", "mean interval") | EVIDENCE,
    ),
    Route(
        "mixture",
        "p ~ Mixture([3/4, 1/4], [Beta(2, 8), Beta(8, 2)]); y ~ Binomial(n, p)",
        lambda k: {"n": 40 * k, "y": binomial(40 * k, 0.4)},
        about("p") | predicted("y") | EVIDENCE,
    ),
    Route(
        "censoring",
        "r ~ Gamma(2, rate=1); y[i] ~ Exponential(rate=r); z[j] ~ Exponential(rate=r)",
        lambda k: {"y": lifetimes(10 * k), "c": lifetimes(5 * k)},
        about("r") | EVIDENCE | likeliest("r"),
        facts=("z[j] > c[j]",),
    ),
    Route(
        "capped values",
        "r ~ Gamma(2, rate=1); z[i] ~ Exponential(rate=r); y[i] = min(z[i], 8)",
        lambda k: {"y": [min(z, 8) for z in lifetimes(15 * k)]},
        about("r") | predicted("y", "mean") | EVIDENCE | likeliest("r"),
    ),
    Route(
        "extreme",
        "x[i] ~ Normal(0, sd=1) for i in 1..n",
        lambda k: {"n": 10 * k},
        about("max(x)") | chance("max(x) > 2"),
    ),
    Route(
        "event",
        "p ~ Beta(4, 4); y ~ Binomial(n, p)",
        lambda k: {"n": 10 * k, "c": 1 + binomial(8 * k, 0.4)},
        about("p") | EVIDENCE,
        facts=("y < c",),
    ),
    Route(
        "one integral",
        "m ~ Normal(0, sd=10); y[i] ~ Cauchy(m, 1)",
        lambda k: {"y": normals(8 * k)},
        about("m") | chance("m > 5") | EVIDENCE | likeliest("m"),
    ),
    Route(
        "hierarchy",
        "mu ~ Normal(0, sd=5); tau ~ Truncated(Cauchy(0, 5), lower=0); "
        "t[j] ~ Normal(mu, sd=tau); y[j] ~ Normal(t[j], sd=s[j])",
        lambda k: {"y": normals(8 * k, 8, 12), "s": [random.randint(9, 18) for _ in range(8 * k)]},
        about("tau", "mean interval") | about("t[1]", "mean interval") | chance("t[1] > t[3]"),
    ),
    Route(
        "rows in groups",
        "mu ~ Flat(); tau ~ Uniform(0, 20); t[j] ~ Normal(mu, sd=tau) for j in 1..6; "
        "y[i] ~ Normal(t[g[i]], sd=2)",
        lambda k: {"y": normals(30 * k), "g": [1 + row % 6 for row in range(30 * k)]},
        about("tau", "mean interval") | about("t[1]", "mean") | chance("t[1] > t[3]"),
    ),
    Route(
        "comparison",
        "p ~ Beta(1, 1); q ~ Beta(1, 1); y ~ Binomial(n, p); z ~ Binomial(n, q)",
        lambda k: {"n": 50 * k, "y": binomial(50 * k, 0.3), "z": binomial(50 * k, 0.3)},
        chance("p > q") | about("p - q", "mean interval") | about("p/q", "mean interval"),
    ),
    Route(
        "two unknowns",
        "a ~ Flat(); b ~ Flat(); y[i] ~ Binomial(n, expit(a + b*x[i]))",
        doses,
        about("b", "mean interval") | chance("b > 2") | likeliest("b"),
        is_planar=True,
    ),
    Route(
        "random effects",
        "s ~ Exponential(rate=1); t[i] ~ Normal(1, sd=s); y[i] ~ Poisson(exp(t[i]))",
        lambda k: {"y": [binomial(40, random.betavariate(2, 18)) for _ in range(12 * k)]},
        about("s", "mean interval") | about("t[1]", "mean") | EVIDENCE,
        is_planar=True,
    ),
    Route(
        "hierarchy of two",
        "a, b ~ Density((a + b)^(-5/2), Reals(0, oo), Reals(0, oo)); "
        "p[j] ~ Beta(a, b); y[j] ~ Binomial(n[j], p[j])",
        litters,
        about("a/(a + b)", "mean") | about("p[1]", "mean"),
        is_planar=True,
    ),
]
# Routes whose question is also put to the command, and the unknown that is asked for.
FROM_THE_COMMAND = {"conjugate": "p", "finite table": "s", "one integral": "m"}


def printed(answer: object) -> object:
    """A Value shows 15 proved digits, or 6 estimated ones."""
    if not isinstance(answer, eb.Value):
        return list(map(printed, answer))
    return str(answer)


def solve(route: Route, data: dict[str, object]) -> None:
    given = [f"--set={name}={str(value).strip('[]')}" for name, value in data.items()]
    with contextlib.redirect_stdout(io.StringIO()):
        status = main(
            ["solve", route.model, *given, "--ask", f"mean({FROM_THE_COMMAND[route.name]})"]
        )
    if status:
        raise RuntimeError(f"The command failed on the route {route.name!r}.")


def jobs(route: Route, scale: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each starts from the model's text."""
    data = route.data(scale)
    for label, ask in route.questions.items():
        yield (
            label,
            lambda ask=ask: printed(ask(eb.Model(route.model).observe(*route.facts, **data))),
        )
    if route.name in FROM_THE_COMMAND:
        yield "the command", lambda: solve(route, data)


def timed(route: Route, scale: int) -> dict[str, float]:
    times: dict[str, float] = {}
    for label, job in jobs(route, scale):
        if scale > 1 and sum(times.values()) > ALLOWANCE:
            break
        answers: list[object] = []

        def attempt(job: Callable[[], object] = job, answers: list[object] = answers) -> None:
            with contextlib.suppress(eb.LimitError, eb.UnsupportedError):
                answers.append(job())

        taken = seconds(attempt)
        is_refused = not answers or "no digits" in str(answers)
        times[f"{label} (refused)" if is_refused else label] = taken
    return times


def run() -> None:
    timed(ROUTES[0], 1)  # It pays for the imports.
    print(f"{'':<19}" + "".join(f"{f'x{scale}: asked, median, slowest':<50}" for scale in SCALES))
    slowest = dict.fromkeys(SCALES, 0.0)
    for route in ROUTES:
        print(f"{route.name:<19}", end="")
        for scale in SCALES:
            times = timed(route, scale)
            worst = max(times, key=times.get)
            cell = f"{len(times):2} {shown(median(times.values()))} {shown(times[worst])} {worst}"
            print(f"{cell:<50}", end="", flush=True)
            slowest[scale] = max(slowest[scale], 0 if route.is_planar else times[worst])
        print()
    for scale, taken in slowest.items():
        within(f"The slowest but double integrals, x{scale}", taken, 1 if scale == 1 else 10)
