"""Questions put to a generated model, each held against the oracle.

As a program, it surveys a range of seeds: `generated_questions.py FIRST LAST [MOST_UNKNOWNS]`.
"""

import signal
import sys
from collections import Counter
from functools import partial
from random import Random

import numpy as np
from generated_models import POSITIVE, REAL, UNIT, Oracle, generate, term_in

import exactbayes as eb

REFUSALS = (eb.UnsupportedError, eb.LimitError, eb.PrecisionError)
MOST_SECONDS = 5
COMBINATIONS = {"max(a, b)": np.maximum, "min(a, b)": np.minimum, "a*b": np.multiply}


def questions(model, oracle, random):
    """(label, a function of the posterior that gives a Value, the oracle's estimate and error)."""
    name, law = random.choice(list(model.unknowns.items()))

    def own(values):
        return values[name]

    def chance(event):
        estimate, error = oracle.mean(event)
        return estimate, error + 1e-3

    cut = oracle.cut(own, random.choice([0.2, 0.5, 0.8]))
    below = chance(lambda values: own(values) <= float(cut))
    if not model.has_improper_prior:
        yield "evidence()", lambda post: post.evidence(), oracle.evidence()
    yield f"prob('{name} <= {cut}')", lambda post: post.prob(f"{name} <= {cut}"), below
    yield f"['{name}'].cdf('{cut}')", lambda post: post[name].cdf(cut), below

    bounded = term_in(random, name, law.kind, UNIT)
    text = bounded.text
    yield f"['{text}'].mean()", lambda post: post[text].mean(), oracle.mean(bounded.value)

    # A heavy tail would fool the oracle, so the plain mean is asked only where none is in sight.
    mean, error = oracle.mean(own)
    if error < abs(mean) / 200 and oracle.mean(lambda values: own(values) ** 4)[1] < mean**4 / 10:
        yield f"['{name}'].mean()", lambda post: post[name].mean(), (mean, 2 * error)

    changed = term_in(random, name, law.kind, random.choice([REAL, POSITIVE]))
    level = oracle.cut(changed.value, 0.6)
    above = chance(lambda values: changed.value(values) > float(level))
    label = f"['{changed.text}'].sf('{level}')"
    yield label, lambda post: post[changed.text].sf(level), above

    datum = model.data[0]
    seen = float(np.max(datum.seen))
    ahead = chance(lambda values: datum.average(lambda frozen: frozen.sf(seen), values))
    yield f"predict('y').sf({seen})", lambda post: post.predict("y").sf(seen), ahead

    if len(model.unknowns) > 1:
        ordered = chance(lambda values: values["a"] < values["b"])
        yield "prob('a < b')", lambda post: post.prob("a < b"), ordered
        joined, combine = random.choice(list(COMBINATIONS.items()))

        def both(values):
            return combine(values["a"], values["b"])

        middle = oracle.cut(both, 0.5)
        within = chance(lambda values: both(values) <= float(middle))
        yield f"['{joined}'].cdf('{middle}')", lambda post: post[joined].cdf(middle), within


def posterior_of(model):
    return eb.Model("; ".join(model.statements)).observe(*model.facts, **model.values)


def outcome(model, ask, expected):
    """One of "right", "refused", "improper" and "wrong", and what came back."""
    try:
        answer = float(ask(posterior_of(model)).digits(6))
    except REFUSALS as error:
        return "refused", error
    except eb.ImproperError as error:  # The oracle cannot tell whether that is so.
        return "improper" if model.has_improper_prior else "wrong", error
    estimate, error = expected
    return "right" if abs(answer - estimate) <= error else "wrong", answer


class CutOff(BaseException):
    pass


def _cut_off(*_):
    raise CutOff


def report(models):
    """Each model is a list of (group, description, a function that gives `outcome`)."""
    counts, asked = Counter(), 0
    signal.signal(signal.SIGVTALRM, _cut_off)
    for trials in filter(None, models):
        asked += 1
        for group, description, judge in trials:
            signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
            try:
                verdict, answer = judge()
            except CutOff:
                verdict, answer = "slow", None
            except Exception as error:
                verdict, answer = "failed", repr(error)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            counts[group, verdict] += 1
            if verdict != "right":
                print(f"{verdict}, {description}: {answer}", flush=True)
    print(asked, "models")
    for (group, verdict), count in sorted(counts.items()):
        print(f"{group}, {verdict}: {count}")


def survey(first, last, most_unknowns=3):
    for seed in range(first, last):
        random = Random(seed)
        model = generate(random, most_unknowns)
        oracle, group = Oracle(model), f"{len(model.unknowns)} unknowns"
        asked = questions(model, oracle, random) if oracle.is_reliable else ()
        yield [
            (
                group,
                f"seed {seed}: {model}.{label}, near {near[0]:.4g}",
                partial(outcome, model, ask, near),
            )
            for label, ask, near in asked
        ]


if __name__ == "__main__":
    report(survey(*map(int, sys.argv[1:])))
