"""Random models, each written twice: as text, and as NumPy and SciPy code that is its oracle."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import special, stats
from scipy.stats import qmc

UNIT, POSITIVE, REAL, COUNT = "unit", "positive", "real", "count"
CONSTANTS = {
    UNIT: [0.1, 0.25, 0.5, 0.7],
    POSITIVE: [0.5, 1, 1.5, 2, 3, 5],
    REAL: [-2, -0.5, 0, 1, 3],
    COUNT: [1, 2, 4, 7, 12],
}


@dataclass(frozen=True)
class Term:
    """An expression: its text, and its value given a dict of arrays by name."""

    text: str
    value: object
    names: frozenset = frozenset()


@dataclass(frozen=True)
class Law:
    """`frozen` gives an object with SciPy's ppf, cdf, sf, and pdf or pmf."""

    text: str
    frozen: object
    kind: str
    names: frozenset = frozenset()
    kernel: object = None
    """Of an improper prior. `frozen` is then only where the oracle draws from."""


# By the kind of value: the text, the kinds of its parameters, and the same law in SciPy.
FAMILIES = {
    UNIT: [
        ("Beta({}, {})", (POSITIVE, POSITIVE), stats.beta),
        ("Uniform(0, 1)", (), stats.uniform),
    ],
    POSITIVE: [
        ("Gamma({}, rate={})", (POSITIVE, POSITIVE), lambda a, b: stats.gamma(a, scale=1 / b)),
        ("Gamma({}, scale={})", (POSITIVE, POSITIVE), lambda a, s: stats.gamma(a, scale=s)),
        ("Exponential(rate={})", (POSITIVE,), lambda r: stats.expon(scale=1 / r)),
        ("InverseGamma({}, {})", (POSITIVE, POSITIVE), lambda a, s: stats.invgamma(a, scale=s)),
        ("LogNormal({}, sd=0.5)", (REAL,), lambda m: stats.lognorm(0.5, scale=np.exp(m))),
        ("Uniform(0, {})", (POSITIVE,), lambda top: stats.uniform(0, top)),
        (
            "Pareto(shape={}, minimum={})",
            (POSITIVE, POSITIVE),
            lambda a, least: stats.pareto(a, scale=least),
        ),
        ("Lomax({}, {})", (POSITIVE, POSITIVE), lambda a, s: stats.lomax(a, scale=s)),
        ("Weibull(2, {})", (POSITIVE,), lambda s: stats.weibull_min(2, scale=s)),
    ],
    REAL: [
        ("Normal({}, sd={})", (REAL, POSITIVE), stats.norm),
        ("Normal({}, var={})", (REAL, POSITIVE), lambda m, v: stats.norm(m, v**0.5)),
        ("Normal({}, precision={})", (REAL, POSITIVE), lambda m, t: stats.norm(m, t**-0.5)),
        ("Laplace({}, {})", (REAL, POSITIVE), stats.laplace),
        ("Cauchy({}, {})", (REAL, POSITIVE), stats.cauchy),
        ("StudentT(4, {}, {})", (REAL, POSITIVE), lambda m, s: stats.t(4, m, s)),
        ("Uniform({0} - 2, {0} + 2)", (REAL,), lambda m: stats.uniform(m - 2, 4)),
    ],
    COUNT: [
        ("Poisson({})", (POSITIVE,), stats.poisson),
        ("Binomial({}, {})", (COUNT, UNIT), stats.binom),
        ("Bernoulli({})", (UNIT,), stats.bernoulli),
        ("Geometric({})", (UNIT,), stats.geom),
        # SciPy's quantile never returns for a size far out in a prior's tail.
        (
            "NegativeBinomial({}, {})",
            (POSITIVE, UNIT),
            lambda size, p: stats.nbinom(np.clip(size, 1e-9, 1e6), np.maximum(p, 1e-6)),
        ),
        ("DiscreteUniform(0, {})", (COUNT,), lambda top: stats.randint(0, top + 1)),
    ],
}

# From one kind of value to another.
TRANSFORMS = {
    (UNIT, UNIT): [("(1 - {})", lambda p: 1 - p), ("{}^2", np.square), ("({}/2)", lambda p: p / 2)],
    (UNIT, POSITIVE): [("(4*{})", lambda p: 4 * p), ("({0}/(1 - {0}))", lambda p: p / (1 - p))],
    (UNIT, REAL): [("logit({})", special.logit)],
    (POSITIVE, POSITIVE): [
        ("(2*{})", lambda r: 2 * r),
        ("(1/{})", lambda r: 1 / r),
        ("({} + 1)", lambda r: r + 1),
        ("sqrt({})", np.sqrt),
    ],
    (POSITIVE, UNIT): [("(1/(1 + {}))", lambda r: 1 / (1 + r)), ("exp(-{})", lambda r: np.exp(-r))],
    (POSITIVE, REAL): [("log({})", np.log), ("{}", lambda r: r)],
    (REAL, REAL): [("(2*{} - 1)", lambda m: 2 * m - 1), ("abs({})", np.abs)],
    (REAL, POSITIVE): [("exp({}/2)", lambda m: np.exp(m / 2)), ("(1 + {}^2)", lambda m: 1 + m**2)],
    (REAL, UNIT): [("expit({})", special.expit)],
    (COUNT, COUNT): [("({} + 2)", lambda k: k + 2)],
    (COUNT, POSITIVE): [("({} + 1)", lambda k: k + 1.0)],
    (COUNT, REAL): [("{}", lambda k: k)],
    (COUNT, UNIT): [("(0.8 if {} > 1 else 0.3)", lambda k: np.where(k > 1, 0.8, 0.3))],
}


def density(frozen, x):
    return frozen.pmf(x) if hasattr(frozen, "pmf") else frozen.pdf(x)


@dataclass
class Above:
    """A distribution, given that it is at least `lower`, which is not a whole number."""

    base: object
    lower: float

    def ppf(self, u):
        return self.base.isf((1 - u) * self.base.sf(self.lower))

    def sf(self, x):
        return self.base.sf(max(x, self.lower)) / self.base.sf(self.lower)

    def pdf(self, x):
        return (x >= self.lower) * density(self.base, x) / self.base.sf(self.lower)


@dataclass
class Either:
    """The first distribution with probability 1/4, and otherwise the second."""

    first: object
    second: object

    def ppf(self, u):
        return np.where(u < 0.25, self.first.ppf(4 * u), self.second.ppf((4 * u - 1) / 3))

    def sf(self, x):
        return self.first.sf(x) / 4 + 3 * self.second.sf(x) / 4

    def pdf(self, x):
        return density(self.first, x) / 4 + 3 * density(self.second, x) / 4


@dataclass
class Listed:
    values: object
    weights: object = (1, 2, 1)

    def ppf(self, u):
        below = np.cumsum(self.weights) / np.sum(self.weights)
        return np.array(self.values)[np.searchsorted(below[:-1], u)]


LOGARITHMIC = Listed(range(1, 50), [0.5**k / k for k in range(1, 50)])
RISING, WIDE = stats.beta(2, 1), stats.fisk(0.5)

# Priors that are no named family.
OTHER_PRIORS = {
    UNIT: [
        Law("Density(1 + 6*{0}, Reals(0, 1))", lambda _: Either(stats.uniform(), RISING), UNIT),
        Law(
            "Density(1/{0}, Reals(0, 1))", lambda _: stats.beta(0.3, 1), UNIT, kernel=np.reciprocal
        ),
    ],
    POSITIVE: [
        Law("Density(exp(-{0}^2/2), Reals(0, oo))", lambda _: stats.halfnorm(), POSITIVE),
        Law("Density(1/{0}, Reals(0, oo))", lambda _: WIDE, POSITIVE, kernel=np.reciprocal),
    ],
    REAL: [
        Law("Density(exp(-{0})/(1 + exp(-{0}))^2)", lambda _: stats.logistic(), REAL),
        Law("Flat()", lambda _: stats.cauchy(0, 3), REAL, kernel=np.ones_like),
    ],
    COUNT: [Law("Density(2^-{0}/{0}, Integers(1, oo))", lambda _: LOGARITHMIC, COUNT)],
}


def constant(random, kind):
    number = random.choice(CONSTANTS[kind])
    return Term(f"({number})" if number < 0 else str(number), lambda _: number)


def term_in(random, name, own_kind, kind):
    """A function of one unknown that is of the wanted kind, if there is any."""
    options = TRANSFORMS.get((own_kind, kind), [])
    if own_kind == kind and random.random() < 0.7:
        options = [("{}", lambda x: x)]
    if not options:
        return None
    text, function = random.choice(options)
    return Term(text.format(name), lambda values: function(values[name]), frozenset([name]))


def plain_law(random, kind, parents):
    """Each parent, a (name, kind), goes into a parameter if one can take it."""
    text, kinds, family = random.choice(FAMILIES[kind])
    terms = [constant(random, wanted) for wanted in kinds]
    for name, own_kind in parents:
        free = [k for k, term in enumerate(terms) if not term.names]
        random.shuffle(free)
        for k in sorted(free, key=lambda k: kinds[k] != own_kind)[:1]:
            terms[k] = term_in(random, name, own_kind, kinds[k]) or terms[k]
    return Law(
        text.format(*(term.text for term in terms)),
        lambda values: family(*(term.value(values) for term in terms)),
        kind,
        frozenset().union(*(term.names for term in terms)),
    )


def random_law(random, kind, parents):
    law, wrapper = plain_law(random, kind, parents), random.random()
    if wrapper < 0.08 and not law.text.startswith(("Uniform", "DiscreteUniform", "Binomial")):
        text = f"Truncated({law.text}, lower=0.3)"
        return replace(law, text=text, frozen=lambda values: Above(law.frozen(values), 0.3))
    if wrapper < 0.16:
        other = plain_law(random, kind, ())
        text = f"Mixture([1, 3], [{law.text}, {other.text}])"
        return replace(law, text=text, frozen=lambda v: Either(law.frozen(v), other.frozen(v)))
    return law


def root_law(random, name):
    kind, choice = random.choice(list(FAMILIES)), random.random()
    if choice < 0.1:
        values = sorted(random.sample(CONSTANTS[kind], 3))
        return Law(f"Choice({values}, [1, 2, 1])", lambda _: Listed(values), kind)
    if choice < 0.3:
        law = random.choice(OTHER_PRIORS[kind])
        return replace(law, text=law.text.format(name))
    return random_law(random, kind, ())


def law_using(random, parents):
    """Of any kind. It depends on at least the first of the parents."""
    for _ in range(50):
        law = random_law(random, random.choice([*FAMILIES, COUNT]), parents)
        if parents[0][0] in law.names:
            return law
    name = parents[0][0]
    return Law(f"Normal({name}, sd=1)", lambda v: stats.norm(v[name]), REAL, frozenset([name]))


@dataclass(frozen=True)
class Datum:
    """One number, a list of them, or the event that the variable is above `seen`."""

    name: str
    law: Law
    seen: object
    is_event: bool = False
    hidden: Law | None = None
    """The law of t[i], an unknown that each of the numbers has to itself."""
    cap: float | None = None
    """A larger number is recorded as this."""

    @property
    def statements(self):
        index = "[i]" if isinstance(self.seen, list) else ""
        if self.cap is not None:
            drawn = f"w{index}"
            return [f"{drawn} ~ {self.law.text}", f"{self.name}{index} = min({drawn}, {self.cap})"]
        own = f"{self.name}{index} ~ {self.law.text}"
        return [own, f"t[i] ~ {self.hidden.text}"] if self.hidden else [own]

    def average(self, function, values):
        """Of a function of the datum's law, over any hidden unknown."""
        if not self.hidden:
            return function(self.law.frozen(values))
        if self.hidden.kind == COUNT:
            counts = np.arange(100)[:, None]
            each = np.nan_to_num(function(self.law.frozen({"t[i]": counts})))
            masses = density(self.hidden.frozen(values), counts)
            return (masses * each).sum(axis=0) + (1 - masses.sum(axis=0)) * each[-1]
        # A different lattice for each draw, so that its errors average out.
        shifts = np.random.default_rng(0).random(len(values["a"]))
        hidden = self.hidden.frozen(values).ppf((np.arange(40)[:, None] + shifts) / 40)
        return np.nan_to_num(function(self.law.frozen({"t[i]": hidden}))).mean(axis=0)

    def likelihood(self, values):
        if self.is_event:
            return self.average(lambda frozen: frozen.sf(self.seen), values)
        each = (self.average(partial(self._chance, y), values) for y in np.atleast_1d(self.seen))
        return np.prod(list(each), axis=0)

    def _chance(self, y, frozen):
        return frozen.sf(y) if y == self.cap else density(frozen, y)


@dataclass(frozen=True)
class Generated:
    unknowns: dict
    data: list

    @property
    def statements(self):
        priors = [f"{name} ~ {law.text}" for name, law in self.unknowns.items()]
        return priors + [statement for datum in self.data for statement in datum.statements]

    @property
    def facts(self):
        return [f"{datum.name} > {datum.seen}" for datum in self.data if datum.is_event]

    @property
    def values(self):
        return {datum.name: datum.seen for datum in self.data if not datum.is_event}

    def __repr__(self):
        return f"Model({'; '.join(self.statements)!r}).observe(*{self.facts}, **{self.values})"

    @property
    def has_improper_prior(self):
        return any(law.kernel for law in self.unknowns.values())

    def weights(self, values):
        weights = np.prod([datum.likelihood(values) for datum in self.data], axis=0)
        for name, law in self.unknowns.items():
            if law.kernel:
                weights = weights * law.kernel(values[name]) / law.frozen(values).pdf(values[name])
        return weights

    def prior_draws(self, uniforms):
        values = {}
        for column, (name, law) in zip(uniforms.T, self.unknowns.items(), strict=True):
            values[name] = law.frozen(values).ppf(column)
        return values


def generate(random, most_unknowns=3):
    unknowns = {}
    for name in "abc"[: random.choice([1, 1, 1, 2, 2, 3])][:most_unknowns]:
        parents = [(x, law.kind) for x, law in unknowns.items() if random.random() < 0.5]
        unknowns[name] = law_using(random, parents) if parents else root_law(random, name)
    model = Generated(unknowns, [])

    def uniforms(count):
        return np.array([random.randint(10, 90) / 100.3 for _ in range(count)])

    with np.errstate(all="ignore"):
        truth = model.prior_draws(uniforms(len(unknowns))[None])
        for name in "yz"[: random.choice([1, 1, 2])]:
            parents = [(x, law.kind) for x, law in reversed(unknowns.items())]
            law = law_using(random, parents[::-1] if name == "z" else parents)
            count, hidden = random.choice([1, 1, 2, 3, 4]), None
            if name == "y" and count > 1 and random.random() < 0.2:
                hidden, law = law, law_using(random, [("t[i]", law.kind)])
                truth["t[i]"] = hidden.frozen(truth).ppf(uniforms(count))
            drawn = np.nan_to_num(law.frozen(truth).ppf(uniforms(count)), nan=1).clip(-1e4, 1e4)
            seen = [int(y) if law.kind == COUNT else float(f"{y:.3g}") for y in drawn]
            is_event = count == 1 and random.random() < 0.35
            seen = seen if count > 1 else seen[0] - (is_event and law.kind == COUNT)
            cap = None
            if name == "z" and law.kind != COUNT and not is_event and random.random() < 0.3:
                cap = float(np.median(seen)) + random.choice([0, 1])
                seen = np.minimum(seen, cap).tolist()
            model.data.append(Datum(name, law, seen, is_event, hidden, cap))
    return model


class Oracle:
    """Weights the prior's quasi-random draws by the likelihood, in several independent rounds."""

    def __init__(self, model, rounds=6):
        # A hidden count is summed to 100 only.
        self.is_cut_short = bool(model.data[0].hidden) and np.max(model.data[0].seen) > 50
        self.rounds, size = [], 2**11 if model.data[0].hidden else 2**13
        for seed in range(rounds):
            uniforms = qmc.Sobol(len(model.unknowns), seed=seed).random(size)
            values, weights = {}, np.zeros(size)
            with np.errstate(all="ignore"), suppress(OverflowError):  # From SciPy, far in a tail.
                values = model.prior_draws(uniforms.clip(1e-12, 1 - 1e-12))
                weights = model.weights(values)
            self.rounds.append((values, np.nan_to_num(weights, posinf=0)))

    @property
    def is_reliable(self):
        """Whether enough draws carry weight."""
        return not self.is_cut_short and all(
            w.sum() > 0 and w.sum() ** 2 > 200 * (w**2).sum() for _, w in self.rounds
        )

    def evidence(self):
        return _with_error([weights.mean() for _, weights in self.rounds])

    def mean(self, function):
        """An estimate, and a generous bound on its error."""
        with np.errstate(all="ignore"):
            totals = [np.nansum(w * function(values)) / w.sum() for values, w in self.rounds]
        return _with_error(totals)

    def cut(self, function, share):
        """A short number with about this share of the posterior below it."""
        values, weights = self.rounds[0]
        with np.errstate(all="ignore"):
            points = function(values)
        order = np.argsort(points)
        point = points[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())]
        return Fraction(f"{point:.2g}") + Fraction(1, 1000)


def _with_error(estimates):
    centre = np.mean(estimates)
    return centre, 5 * np.std(estimates, ddof=1) + 2e-3 * abs(centre)
