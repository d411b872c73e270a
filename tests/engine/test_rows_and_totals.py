"""Facts and questions that tie elements together. Expectations are by enumeration or by hand."""

from fractions import Fraction
from itertools import product
from math import comb, log

import pytest
from scipy import stats

import exactbayes as eb
from exactbayes import Model

COINS = Model("""
    p ~ Beta(1, 1)
    x[i] ~ Bernoulli(p) for i in 1..3
    y[i] ~ Bernoulli(p) for i in 1..3
""")


@pytest.mark.parametrize(
    ("facts", "holds"),
    [
        (["sum(x) == sum(y)"], lambda x, y: sum(x) == sum(y)),
        (["sum(x) == y[1]"], lambda x, y: sum(x) == y[0]),
        (["x == y"], lambda x, y: x == y),
        (["x >= x[1]"], lambda x, y: min(x) == x[0]),
        (["x[i] >= mean(x)"], lambda x, y: min(x) == max(x)),
        (["sum(x) == 2", "x[1] == 1"], lambda x, y: sum(x) == 2 and x[0] == 1),
    ],
)
def test_the_evidence_of_facts_about_several_elements(facts, holds):
    outcomes = (both for both in product((0, 1), repeat=6) if holds(both[:3], both[3:]))
    expected = sum(Fraction(1, 7 * comb(6, sum(both))) for both in outcomes)
    assert COINS.observe(*facts).evidence() == expected


@pytest.mark.parametrize(("other", "values"), [("x[1]", [2, 3]), ("sum(x)", [4, 5])])
def test_a_defined_vector_that_reads_across_its_index(other, values):
    model = Model(f"x[i] ~ Poisson(1) for i in 1..2; r[i] = x[i] + {other}")
    assert model.observe(r=values).prob("x[1] == 1 and x[2] == 2") == 1


def test_effects_that_are_centred_on_their_own_mean():
    model = Model("t[i] ~ Normal(0, sd=1) for i in 1..2; y[i] ~ Normal(t[i] - mean(t), sd=1)")
    # With d = t[1] - t[2], of variance 2, y[1] - y[2] is d plus noise of variance 2.
    assert model.observe(y=[3, -1])["t[1] - t[2]"] == eb.Normal(2, sd=1)


def test_a_summary_that_holds_an_unknown_keeps_its_own_density():
    model = Model("m ~ Uniform(0, 1); x[i] ~ Uniform(0, 1) for i in 1..4")
    assert model.observe("max(x) == m")["m"] == eb.Beta(4, 1)


def test_a_function_of_a_summary_has_its_jacobian():
    model = Model("m ~ Normal(1, sd=1); x[i] ~ Normal(m, sd=1) for i in 1..4")
    evidence = model.observe("exp(mean(x)) == 2").evidence()
    assert float(evidence) == pytest.approx(stats.norm.pdf(log(2), 1, 1.25**0.5) / 2)


def test_the_extremes_are_sufficient_for_a_uniform_location():
    model = Model("m ~ Flat(); x[i] ~ Uniform(m - 1, m + 1) for i in 1..3")
    assert model.observe("max(x) == 1.5", "min(x) == 0")["m"] == eb.Uniform(0.5, 1)


@pytest.mark.parametrize(
    ("event", "cause"), [("x <= max(x)", "bare name"), ("x[x[1] + 1] == 1", "unknown index")]
)
def test_an_element_that_may_be_another_is_refused(event, cause):
    with pytest.raises(eb.UnsupportedError, match=cause):
        COINS.observe().prob(event)


def test_symbolic_indices_must_differ():
    spread = Model("d[j] ~ Normal(0, sd=1) for j in 1..n").prior("d[1] + d[n]").var()
    assert spread.subs(n=3) == 2
    with pytest.raises(eb.UnsupportedError, match="n = 1"):
        spread.subs(n=1)
