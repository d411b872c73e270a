"""Random models of short vectors, with facts and questions that tie their elements together.

Both oracles are exact but for rounding. Counts are enumerated, with Gauss nodes for a chance.
Normal variables are linear in independent standard ones, so a fact is a linear constraint.

As a program, it surveys a range of seeds: `generated_vectors.py FIRST LAST`.
"""

import re
import sys
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np
from generated_questions import report
from scipy import stats

import exactbayes as eb

TOLERANCE = 1e-5


class Rows(np.ndarray):
    """A vector in every world at once, indexed from 1. The worlds run along the last axis."""

    def __getitem__(self, index):
        plain = np.asarray(self)
        return plain[np.asarray(index, dtype=int) - 1, np.arange(plain.shape[1])]


def evaluated(text, worlds):
    """The test's own text, which is Python but for `^` and `[i]`."""
    over = {name: partial(getattr(np, name), axis=0) for name in ("sum", "mean", "max", "min")}
    over["product"] = partial(np.prod, axis=0)
    functions = {name: lambda x, f=f: f(np.asarray(x)) for name, f in over.items()}
    python = text.replace("^", "**").replace("[i]", "")
    return np.asarray(eval(python, functions | worlds), dtype=float)  # noqa: S307


@dataclass
class Case:
    """`numbers` are in the text as symbols, and are given before the derivation or after it."""

    model: str
    facts: list
    values: dict
    numbers: dict
    is_late: bool

    @staticmethod
    def of(random, model, facts, values, numbers):
        if values or random.random() < 0.8:
            model = re.sub(r"\bn\b", str(numbers.pop("n")), model)
        return Case(model, facts, values, numbers, bool(numbers) and random.random() < 0.5)

    def answer(self, question):
        early = {} if self.is_late else self.numbers
        post = eb.Model(self.model).observe(*self.facts, **self.values, **early)
        found = eval(f"post.{question}".replace(".[", "["), {"post": post})  # noqa: S307
        return found.subs(**self.numbers) if self.is_late else found

    def __str__(self):
        late = f", then subs({self.numbers})" if self.is_late else f", **{self.numbers}"
        return f"Model({self.model!r}).observe(*{self.facts}, **{self.values}{late})"


class Counts:
    """Every world, with its probability."""

    def __init__(self, random):
        self.random, self.size = random, random.choice([2, 3, 3])
        nodes, weights = np.polynomial.legendre.leggauss(14)
        p = (nodes + 1) / 2
        prior, p, weights = random.choice(
            [
                ("Beta(2, 1)", p, weights * p),
                ("Uniform(0, 1)", p, weights / 2),
                ("Choice([0.25, 0.5])", np.array([0.25, 0.5]), np.array([0.5, 0.5])),
            ]
        )
        self.lines, self.worlds, self.weights = [f"p ~ {prior}"], {"p": p}, weights
        self.scalars, self.vectors = [], ["x", "y"]
        self.draw("x[i]", *random.choice([(1, "p"), (1, "p"), (2, "p"), (1, "0.5")]))
        of_y = [(1, "p"), (2, "0.5"), ("x[i]", "p"), ("x[i]", "0.5"), (1, "(1 + x[i])/4")]
        self.draw("y[i]", *random.choice(of_y))
        self.is_plain = random.random() < 0.5
        if not self.is_plain:
            random.choice([self.add_definition, self.add_child, self.add_position])()

    def draw(self, name, trials, chance):
        family = f"Bernoulli({chance})" if trials == 1 else f"Binomial({trials}, {chance})"
        is_vector = name.endswith("[i]")
        self.lines.append(f"{name} ~ {family}" + " for i in 1..n" * is_vector)
        shape = [2 + (trials != 1)] * (self.size if is_vector else 1)
        drawn = self.crossed(np.indices(shape).reshape(len(shape), -1))
        given = (evaluated(str(text), self.worlds) for text in (trials, chance))
        self.weights = self.weights * stats.binom.pmf(drawn, *given).prod(axis=0)
        self.worlds[name[0]] = drawn.view(Rows) if is_vector else drawn[0]

    def crossed(self, outcomes):
        """Each world so far, with each of the outcomes."""
        before, count = len(self.weights), outcomes.shape[-1]
        self.worlds = {name: np.repeat(v, count, axis=-1) for name, v in self.worlds.items()}
        self.weights = np.repeat(self.weights, count)
        return np.tile(outcomes, before)

    def add_definition(self):
        right = self.random.choice(["x[i] + y[i]", "x[i]*y[i]", "x[i] - x[1]", "(y[i] > 0)"])
        self.lines.append(f"d[i] = {right}")
        self.worlds["d"] = evaluated(right, self.worlds).view(Rows)
        self.vectors.append("d")

    def add_child(self):
        self.draw("z", 1, self.random.choice(["sum(x)/8", "(1 + y[1])/4", "max(y)/4", "p"]))
        self.scalars.append("z")

    def add_position(self):
        self.lines.append("k ~ DiscreteUniform(1, n); s = x[k]")
        k = self.crossed(np.arange(1, self.size + 1))
        self.worlds |= {"k": k, "s": self.worlds["x"][k]}
        self.weights = self.weights / self.size
        self.scalars += ["k", "s"]

    def term(self):
        v, choice = self.random.choice(self.vectors), self.random.choice
        forms = [f"sum({v})"] * 3 + [f"{v}[1]", f"{v}[2]", f"max({v})", f"min({v})", f"mean({v})"]
        forms += [f"sum({v}^2)", f"sum({v} > 0)", f"product({v})", "sum(x*y)", *self.scalars]
        forms += [f"sum({v} - {v}[1])", f"max({v}*{v}[2])"]
        return choice(forms)

    def quantity(self):
        operator = self.random.choice(["", "", " + ", " - ", "*"])
        return self.term() + (operator and operator + self.term())

    def cases(self):
        """(case, question, the right answer)."""
        random, weights = self.random, self.weights
        truth = random.choices(range(len(weights)), weights)[0]
        facts, values, numbers = [], {}, {"n": self.size}
        for _ in range(random.choice([0, 1, 1, 2])):
            kind, v = random.random(), random.choice(self.vectors)
            if kind < 0.2 and not values:
                values[v] = [int(x) for x in np.asarray(self.worlds[v])[:, truth]]
                fact = None
                holds = np.asarray(self.worlds[v]) == np.array(values[v])[:, None]
            else:
                left = v if kind < 0.3 else self.quantity()
                sign = "<=" if kind < 0.3 else random.choice(["==", "==", ">=", "<="])
                at = evaluated(left, self.worlds)[..., truth].max()
                if at != int(at):
                    continue
                fact = f"{left} {sign} {int(at)}"
                holds = evaluated(fact, self.worlds)
                if "c" not in numbers and random.random() < 0.3:
                    fact, numbers["c"] = f"{left} {sign} c", int(at)
            weights = weights * np.atleast_2d(holds).all(axis=0)
            facts += [fact] if fact else []
        # A fact about data that have their values would be a second observation.
        if any(re.search(rf"\b{v}\b", fact) for v in values for fact in facts):
            return
        case = Case.of(random, "; ".join(self.lines), facts, values, numbers)

        def mean(text):
            return evaluated(text, self.worlds) @ weights / weights.sum()

        if facts or values:
            yield case, "evidence()", weights.sum()
        yield case, "['p'].mean()", mean("p")
        event = f"{self.quantity()} {random.choice(['<', '==', '>='])} {self.term()}"
        if not re.search(r"mean.*[-+*]|[-+*].*mean", event):  # Rounding would decide a tie.
            yield case, f"prob({event!r})", mean(event)
        quantity = self.quantity()
        if np.ptp(evaluated(quantity, self.worlds)[weights > 0]):
            yield case, f"[{quantity!r}].mean()", mean(quantity)
            yield case, f"[{quantity!r}].cdf(1.01)", mean(f"{quantity} <= 1.01")
        if self.is_plain and "y" in values:
            p = self.worlds["p"]
            ahead = (evaluated("sum(y) <= 1", self.worlds) * self.weights, self.weights, weights)
            hit, prior, posterior = (np.array([w[p == at].sum() for at in set(p)]) for w in ahead)
            yield case, "predict('sum(y)').cdf(1)", (hit / prior) @ posterior / posterior.sum()


class Normals:
    """World 0 has every standard normal at 0, and each other world has one of them at 1."""

    def __init__(self, random):
        self.random, self.size = random, random.choice([2, 3, 4])
        self.noise = iter(np.eye(2 * self.size + 3)[1:])
        self.lines, self.worlds, self.scalars, self.vectors = [], {}, ["m"], ["x", "y"]
        self.draw("m", "1")
        self.draw("x[i]", random.choice(["m", "m", "2", "2*m + 1"]))
        self.draw("y[i]", random.choice(["m", "x[i]", "x[i]", "x[i] - m", "x[1]", "mean(x)"]))
        if random.random() < 0.3:
            self.draw("z", random.choice(["m", "sum(x)", "y[2]"]))
            self.scalars.append("z")
        elif random.random() < 0.3:
            right = random.choice(["x[i] + y[i]", "2*y[i] - m"])
            self.lines.append(f"d[i] = {right}")
            self.worlds["d"] = evaluated(right, self.worlds).view(Rows)
            self.vectors.append("d")

    def draw(self, name, centre):
        sd, is_vector = self.random.choice([1, 2]), name.endswith("[i]")
        self.lines.append(f"{name} ~ Normal({centre}, sd={sd})" + " for i in 1..n" * is_vector)
        noise = np.array([next(self.noise) for _ in range(self.size if is_vector else 1)])
        drawn = evaluated(centre, self.worlds) + sd * noise
        self.worlds[name[0]] = drawn.view(Rows) if is_vector else drawn[0]

    def quantity(self, vectors):
        def term():
            v = self.random.choice(vectors)
            forms = [f"sum({v})", f"mean({v})", f"{v}[1]", f"{v}[2]", *self.scalars]
            forms += (
                [f"mean({v} - 2*{v}[1])", "sum(x + y)"] if len(vectors) == len(self.vectors) else []
            )
            return self.random.choice(forms)

        operator = self.random.choice(["", "", " + 2*", " - "])
        return term() + (operator and operator + term())

    def cases(self):
        random, vectors = self.random, list(self.vectors)
        rows, seen, facts, values, numbers = [], [], [], {}, {"n": self.size}
        if random.random() < 0.3:
            v = vectors.pop(random.randrange(len(vectors)))
            seen += values.setdefault(v, [random.randint(-3, 3) for _ in range(self.size)])
            rows += list(np.asarray(self.worlds[v]))
        for left in {self.quantity(vectors): None for _ in range(random.choice([0, 1, 1, 2]))}:
            seen.append(random.randint(-3, 3))
            rows.append(evaluated(left, self.worlds))
            facts.append(f"{left} == {seen[-1]}")
        rows = np.array(rows).reshape(len(seen), len(self.worlds["m"]))
        slopes, gaps = rows[:, 1:] - rows[:, :1], seen - rows[:, 0]
        if seen and np.linalg.matrix_rank(slopes) < len(seen):
            return
        case = Case.of(random, "; ".join(self.lines), facts, values, numbers)
        if seen:
            yield case, "evidence()", stats.multivariate_normal.pdf(gaps, cov=slopes @ slopes.T)
        inverse = np.linalg.pinv(slopes)
        for quantity in ("m", self.quantity(vectors), self.quantity(vectors)):
            row = evaluated(quantity, self.worlds)
            own = row[1:] - row[0]
            mean, spread = row[0] + own @ inverse @ gaps, own - own @ inverse @ slopes
            if (sd := np.linalg.norm(spread)) > TOLERANCE:
                yield case, f"[{quantity!r}].cdf(0.5)", stats.norm.cdf(0.5, mean, sd)


def cases(random):
    return list(random.choice([Counts, Counts, Normals])(random).cases())


def outcome(case, question, expected):
    """One of "right", "refused" and "wrong", and what came back."""
    try:
        answer = case.answer(question)
        answer = sum(map(float, answer.bounds(7))) / 2
    except (eb.UnsupportedError, eb.LimitError) as error:
        return "refused", error
    except eb.ExactBayesError as error:
        return "refused" if "not sufficient" in str(error) else "wrong", error
    return "right" if abs(answer - expected) <= TOLERANCE * (
        abs(expected) + 1e-6
    ) else "wrong", answer


def survey(first, last):
    for seed in range(first, last):
        yield [
            (
                "vectors",
                f"seed {seed}: {case}.{question}, which is {expected}",
                partial(outcome, case, question, expected),
            )
            for case, question, expected in cases(Random(seed))
        ]


if __name__ == "__main__":
    report(survey(*map(int, sys.argv[1:])))
