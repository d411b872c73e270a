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


@pytest.mark.parametrize("event", ["x <= max(x)", "x[x[1] + 1] == 1"])
def test_an_element_that_may_be_another_is_refused(event):
    with pytest.raises(eb.UnsupportedError):
        COINS.observe().prob(event)


def test_symbolic_indices_must_differ():
    spread = Model("d[j] ~ Normal(0, sd=1) for j in 1..n").prior("d[1] + d[n]").var()
    assert spread.subs(n=3) == 2
    with pytest.raises(eb.UnsupportedError, match="n = 1"):
        spread.subs(n=1)


def test_new_values_are_refused_where_their_index_or_group_matters():
    trend = Model("b ~ Normal(0, sd=1); y[i] ~ Normal(b*i, sd=1)").observe(y=[1, 2])
    groups = Model("t[j] ~ Gamma(1, rate=1); y[j] ~ Poisson(t[j])").observe(y=[0, 5])
    for ask in (lambda: trend.observe(y=[3]), lambda: trend.predict("y")):
        with pytest.raises(eb.UnsupportedError, match="serves as a number"):
            ask()
    with pytest.raises(eb.UnsupportedError, match="same group"):
        groups.predict("y[2]")


def test_infinite_mass_in_one_row_or_at_one_count():
    with pytest.raises(eb.ImproperError):
        Model("t[j] ~ Density(1/t[j], Reals(0, oo)); y[j] ~ Poisson(t[j])").observe(y=[0, 4])
    assert Model("t ~ Density(1/t^2, Integers(0, oo))").prior("t").is_proper is False


def test_a_short_range_with_a_pole_is_improper():
    assert Model("t ~ Density(1/t, Integers(0, 10))").prior("t").is_proper is False


def test_a_child_needs_to_know_which_parent_it_has():
    chain = Model("r ~ Normal(0, sd=1); a ~ Normal(r, sd=1); b ~ Normal(a + r, sd=1)")
    first = chain.observe(a=1, b=3)
    # Each a, and each b - a, is one reading of r.
    assert first.observe(a=0, b=1)["r"].mean() == Fraction(1 + 2 + 0 + 1, 5)
    with pytest.raises(eb.UnsupportedError, match="more than once"):
        first.observe(a=0).observe(b=1)
