"""Whole models from the grammar: a right answer or a refusal, however they are written."""

import re
from dataclasses import replace
from random import Random

import generated_vectors
from generated_models import Oracle, generate
from generated_questions import REFUSALS, outcome, posterior_of, questions
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactbayes as eb

RANDOM = st.integers(0, settings().max_examples ** 2 // 6).map(Random)
FEWER = settings(max_examples=settings().max_examples // 2)


def without_plate_unknowns(random, most_unknowns):
    """Those can take many seconds, and the first test has them."""
    model = generate(random, most_unknowns)
    assume(not model.data[0].hidden)
    return model


def answers(text, facts, values, name):
    """None if they are refused."""
    try:
        post = eb.Model(text).observe(*facts, **values)
        return post.evidence().digits(12), post.prob(f"{name} > 0.45").digits(12)
    except (*REFUSALS, eb.ImproperError):
        return None


@FEWER
@given(RANDOM)
def test_every_answer_agrees_with_brute_force(random):
    model = generate(random, most_unknowns=1)
    oracle = Oracle(model)
    assume(oracle.is_reliable)
    for label, ask, expected in questions(model, oracle, random):
        verdict, answer = outcome(model, ask, expected)
        assert verdict != "wrong", f"{model}.{label} is {answer}, not {expected}"


@FEWER
@given(RANDOM)
def test_questions_about_vectors_agree_with_an_exact_oracle(random):
    for case, question, expected in generated_vectors.cases(random):
        verdict, answer = generated_vectors.outcome(case, question, expected)
        assert verdict != "wrong", f"{case}.{question} is {answer}, not {expected}"


@FEWER
@given(RANDOM)
def test_the_evidence_of_several_unknowns_agrees_with_brute_force(random):
    model = without_plate_unknowns(random, 2)
    oracle = Oracle(model)
    assume(len(model.unknowns) > 1 and oracle.is_reliable and not model.has_improper_prior)
    verdict, answer = outcome(model, lambda post: post.evidence(), oracle.evidence())
    assert verdict != "wrong", f"{model} has evidence {answer}, not {oracle.evidence()}"


@FEWER
@given(RANDOM)
def test_names_and_order_change_nothing(random):
    model = without_plate_unknowns(random, 1)
    assume(Oracle(model).is_reliable)
    names = dict(
        zip("ayz", random.sample(["lambda", "N", "E", "k", "u", "x", "n"], 3), strict=True)
    )

    def renamed(text):
        return re.sub(r"\b[ayz]\b", lambda match: names[match[0]], text)

    data = [replace(d, seen=d.seen[::-1]) if isinstance(d.seen, list) else d for d in model.data]
    statements = random.sample(model.statements, len(model.statements))
    values = {names[name]: seen for name, seen in replace(model, data=data).values.items()}
    other = answers(renamed("\n".join(statements)), map(renamed, model.facts), values, names["a"])
    assert other == answers("; ".join(model.statements), model.facts, model.values, "a")


@FEWER
@given(RANDOM)
def test_another_parameterisation_changes_nothing(random):
    model = without_plate_unknowns(random, 1)
    text = "; ".join(model.statements)
    reciprocal = {"rate": "scale", "scale": "rate", "var": "precision", "precision": "var"}
    other = re.sub(r"(rate|scale|var|precision)=", lambda match: f"{reciprocal[match[1]]}=1/", text)
    assume(other != text and Oracle(model).is_reliable)
    given_the_same = model.facts, model.values, "a"
    assert answers(other, *given_the_same) == answers(text, *given_the_same)


@FEWER
@given(RANDOM)
def test_numbers_may_come_before_or_after_the_derivation(random):
    model = without_plate_unknowns(random, 1)
    assume(Oracle(model).is_reliable and not model.has_improper_prior)
    constants = {}

    def as_symbol(match):
        constants[f"h{len(constants)}"] = match[0]
        return f"h{len(constants) - 1}"

    # Each number that is a whole argument, other than an end of a Density's support.
    argument = r"(?<=[(=])[\d.]+(?=[,)])|(?<=, )[\d.]+(?=\))"
    lines = (s if "Density" in s else re.sub(argument, as_symbol, s) for s in model.statements)
    try:
        before = posterior_of(model).prob("a > 0.45").digits(12)
        symbolic = eb.Model("; ".join(lines)).observe(*model.facts, *model.values)
        after = symbolic.prob("a > 0.45").subs(**model.values, **constants).digits(12)
    except REFUSALS:
        assume(False)
    assert after == before, model
