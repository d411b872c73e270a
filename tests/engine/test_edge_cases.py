"""Edges at which a formula that is right elsewhere fails. Expectations are by hand."""

import pickle
from fractions import Fraction
from math import exp, log, sqrt

import pytest
from scipy import integrate, stats
from sympy import nan, oo

import exactbayes as eb
from exactbayes import Model

HEAVY = "Pareto(shape=1, minimum=1)"


def test_a_dirichlet_given_one_component_or_a_tie():
    model = Model("p ~ Dirichlet([2, 3, 4, 5])")
    assert model.observe("p[1] == 1/2")["p[2]"].mean() == Fraction(1, 2) * Fraction(3, 12)
    assert float(model.observe("p[1] == 1/2").evidence()) == pytest.approx(
        stats.beta.pdf(0.5, 2, 12)
    )
    assert model.observe("p[2] - p[3] == 0")["p[1]"] == eb.Beta(2, 3 + 4 - 1 + 5)


@pytest.mark.parametrize(
    ("function", "k", "expected"),
    [("k*x", 2, 0.25), ("k*x", -1, 1), ("1 + k*x", -1, 0.5), ("x^k", 2, sqrt(0.5)), ("x^k", -1, 0)],
)
def test_a_constant_of_either_sign_may_come_after_the_derivation(function, k, expected):
    below = Model(f"x ~ Uniform(0, 1); y = {function}").prior("y").cdf(0.5)
    assert float(below.subs(k=k)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("t ~ Exponential(rate=1); y = exp(k*t)", {"k": 3}, oo),
        (f"t ~ {HEAVY}; y = k*t", {"k": -1}, -oo),
        ("t ~ Cauchy(0, 1); y ~ Normal(k*t, sd=1)", {"k": 0}, 0),
        ("y ~ Mixture([w, 1 - w], [Normal(0, sd=1), Cauchy(0, 1)])", {"w": 1}, 0),
        ("x ~ Normal(m, sd=1); z ~ Exponential(rate=1); y = x/z", {"m": 0}, nan),
        ("x ~ Normal(1, sd=1); z ~ Exponential(rate=1); y = x/z", {}, nan),
        (f"x ~ {HEAVY}; z ~ {HEAVY}; y = x - z", {}, nan),
        (f"x ~ Uniform(-1, 2); z ~ {HEAVY}; y = x - z", {}, -oo),
    ],
)
def test_means_that_may_not_be_finite(text, values, expected):
    assert Model(text).prior("y").mean().subs(**values).expr == expected


def test_tied_data_can_make_a_posterior_improper_under_proper_priors():
    model = Model("m ~ Normal(0, sd=1); s ~ Exponential(rate=1); y[i] ~ Normal(m, sd=s)")
    assert model.observe(y=[1, 1, 2]).is_proper is True
    tied = model.observe(y=[1, 1, 1])
    assert tied.is_proper is False
    for name in "ms":
        with pytest.raises(eb.ImproperError):
            tied[name].mean()


def test_propriety_depends_on_a_coefficient_that_may_be_zero():
    assert Model("b ~ Flat(); y ~ Normal(b*x, sd=1)").observe(y=1).is_proper is None


@pytest.mark.parametrize("law", ["Poisson(1)", "Binomial(2, 1/2)", "Choice([0, 1.5])"])
def test_zero_over_zero_is_refused(law):
    with pytest.raises(eb.ModelError, match="0/0"):
        Model(f"x ~ {law}; y ~ {law}").prior("x/(x + y)").mean()


def test_censored_data_on_the_edge_of_the_support():
    model = Model("t ~ Gamma(2, rate=1); z[i] ~ Pareto(shape=t, minimum=1); y[i] = min(z[i], 3)")
    assert float(model.observe(y=[1, 2])["t"].mean()) == pytest.approx(4 / (1 + log(2)))
    assert model.observe(y=[])["t"] == eb.Gamma(2, rate=1)


def test_ordered_categories():
    model = Model("m ~ Normal(0, sd=1); z[i] ~ Normal(m, sd=1); y[i] = (z[i] > 0) + (z[i] > 1)")

    def weight(m):
        low, high = stats.norm.cdf([0, 1], m)
        return stats.norm.pdf(m) * low * (high - low) * (1 - high) ** 2

    evidence = model.observe(y=[0, 1, 2, 2]).evidence()
    assert float(evidence) == pytest.approx(integrate.quad(weight, -9, 9)[0])


def test_a_bayes_factor_needs_the_same_censoring():
    def capped(cap):
        return Model(f"z[i] ~ Exponential(rate=1); y[i] = min(z[i], {cap})").observe(y=[3, 1])

    assert eb.bayes_factor(capped(3), capped(3)) == 1
    with pytest.raises(eb.ModelError, match="censor"):
        eb.bayes_factor(capped(3), capped(4))
    count, real = (Model(f"y ~ {law}").observe(y=1) for law in ("Poisson(1)", "Lomax(1, 1)"))
    with pytest.raises(eb.ModelError, match="discrete"):
        eb.bayes_factor(count, real)


def test_jeffreys_prior_is_not_taken_from_a_hidden_variable():
    with pytest.raises(eb.UnsupportedError, match="partly observed"):
        Model("m ~ Jeffreys(); z[i] ~ Normal(m, sd=1); y[i] = z[i] > 0").observe(y=[1, 1])


def test_the_mle_of_a_category_that_was_never_seen():
    post = Model("p ~ Dirichlet([1, 1, 1]); y[i] ~ Categorical(p)").observe(y=[1, 1, 3])
    assert [post.mle(f"p[{k}]") for k in (1, 2, 3)] == [Fraction(2, 3), 0, Fraction(1, 3)]


def test_the_mle_of_a_hierarchy_integrates_its_groups_out():
    model = Model("b[j] ~ Normal(mu, sd=1); y[i] ~ Normal(b[g[i]], sd=1)")
    # The group means are 2 and 6, with variances 3/2 and 2.
    assert model.observe(y=[1, 3, 6], g=[1, 1, 2]).mle("mu") == Fraction(26, 7)


def test_the_mean_range():
    draws = Model("x[i] ~ Uniform(0, 1) for i in 1..5")
    assert draws.prior("max(x) - min(x)").mean() == Fraction(5 - 1, 5 + 1)


def test_a_fixed_length_holds_for_later_summaries():
    post = Model("p ~ Beta(2, 2); y[i] ~ Bernoulli(p) for i in 1..3").observe("sum(y) == 1")
    assert post.observe("sum(y) == 2")["p"] == eb.Beta(2 + 3, 2 + 3)
    assert post.predict("sum(y)") == eb.BetaBinomial(3, 3, 4)


def test_values_of_a_choice_may_turn_out_the_same():
    law = Model("k ~ Choice([a, b, 3], [2, 2, 3])").prior("k")
    assert law.mode().subs(a=1, b=1) == 1
    assert float(law.entropy().subs(a=1, b=1)) == pytest.approx(stats.entropy([4, 3]))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("t ~ Gamma(2, rate=1); y[i] ~ Poisson(t*x[i])", {"y": [1, 3], "x": [0, 2]}),
        ("t ~ Poisson(2); y ~ Binomial(t, q)", {"y": 1, "q": 0}),
        ("t ~ Bernoulli(w); y ~ Bernoulli(a if t else b)", {"y": 1, "w": 0, "a": 1, "b": 0}),
    ],
)
def test_impossible_data_are_refused_after_the_derivation_too(text, values):
    with pytest.raises(eb.DataError):
        Model(text).observe("y")["t"].mean().subs(**values)


def test_the_likeliest_path_need_not_pass_through_the_likeliest_state():
    model = Model("a ~ Bernoulli(0.4); b ~ Bernoulli(1 if a else 0.5)")
    assert model.prior("a").mode() == 0
    assert model.prior("a", "b").mode() == [1, 1]


def test_a_power_prior_is_improper_whatever_its_exponent():
    post = Model("t ~ Density(t^(-k), Reals(0, oo)); y ~ Poisson(t)").observe("y")
    with pytest.raises(eb.ImproperError):
        post.evidence().subs(k=0.5, y=0)


def test_powers_of_a_count():
    tosses = Model("t ~ Geometric(1/2)")
    assert tosses.observe().prob("2^t <= 8") == Fraction(7, 8)
    assert tosses.prior("min(2^t, 1024)").mean() == 10 + 1
    assert float(tosses.prior("(-1)^t").mean()) == pytest.approx(-1 / 3)


def test_the_least_of_tied_modes_under_a_falling_function():
    assert Model("t ~ Poisson(2)").prior("-t").mode() == -2


def test_a_sector_of_a_disc():
    disc = Model("x, y ~ Density(x^2 + y^2 < 1, Reals(-1, 1), Reals(-1, 1))").observe()
    assert float(disc.prob("x > 0 and y > x").digits(8)) == pytest.approx(1 / 8)


THINNED = "t ~ Poisson(r); y ~ Binomial(t, q)"


def test_the_ends_of_a_support_follow_a_value_that_empties_them():
    largest = Model(THINNED).observe("y")["t"].quantile(1)
    assert largest.subs(r=2, q=0.5, y=3) == oo
    assert largest.subs(r=2, q=1, y=3) == 3
    assert largest.subs(r=0).subs(q=0.5, y=0) == 0
    assert pickle.loads(pickle.dumps(largest)).subs(r=0, q=0.5, y=0) == 0
    assert Model(THINNED).observe("y")["t"].quantile("p").subs(r=0, q=0.5, y=0).subs(p=1) == 0


def test_a_maximum_is_refused_for_values_that_leave_none():
    estimate = Model("t ~ Gamma(2, rate=1); y ~ Exponential(rate=t)").observe("y > c").mle("t")
    with pytest.raises(eb.ModelError, match="does not depend on t"):
        estimate.subs(c=-1)
    mode = Model("t ~ Uniform(0, 3); y ~ Uniform(0, t)").observe("y")["t"].mode()
    assert mode.subs(y=2) == 2
    with pytest.raises(eb.ImproperError):
        mode.subs(y=0)


@pytest.mark.parametrize(
    "ask", [lambda p: p["t"].mean(), lambda p: p["t"].cdf(0.5), lambda p: p.prob("t > 0.5")]
)
def test_a_value_that_makes_the_observed_event_impossible_is_a_data_error(ask):
    answer = ask(Model("t ~ Beta(1, 1); y ~ Binomial(3, t)").observe("y >= c"))
    with pytest.raises(eb.DataError):
        answer.subs(c=4)


@pytest.mark.parametrize(
    ("text", "y", "expected"),
    [
        ("p ~ Beta(2, 2); y ~ Binomial(5, p/2)", 5, False),
        ("p ~ Gamma(2, rate=1); y ~ Poisson(p + 1)", 0, False),
        ("p ~ Gamma(2, rate=1); y ~ Poisson(p)", 0, True),
        ("p ~ Dirichlet([1, 2, 3]); y[i] ~ Categorical(p)", [3, 1], True),
    ],
)
def test_a_datum_that_keeps_the_family_by_accident_is_not_conjugacy(text, y, expected):
    assert Model(text).observe(y=y).is_conjugate("p") is expected


def test_a_count_that_the_data_rule_out_has_no_part_in_a_mean():
    weights = {b: stats.poisson.pmf(b, 3) * stats.poisson.pmf(1, b) for b in range(1, 60)}
    expected = pytest.approx(sum(w / b for b, w in weights.items()) / sum(weights.values()))
    model = Model("b ~ Poisson(3); y ~ Poisson(b)")
    assert float(model.observe(y=1)["1/b"].mean()) == expected
    assert float(model.observe("y")["1/b"].mean().subs(y=1)) == expected
    assert eb.Density("k/2^k", eb.Integers(0, oo)).expect("1/k") == Fraction(1, 2)


def test_the_outermost_quantiles_of_a_count_have_mass():
    grid = Model("b ~ DiscreteUniform(0, 100); y ~ Binomial(5, b/100)").observe(y=2)
    assert grid["b"].interval(1) == (1, 99)
    assert eb.Truncated(eb.Choice([1, 5, 9]), lower=2, upper=7).interval(1) == (5, 5)
    assert Model("a ~ Truncated(Choice([1, 5, 9]), upper=7)").prior("-a/2").quantile(0) == -2.5


def test_jeffreys_prior_with_an_offset_for_each_row():
    post = Model("t ~ Jeffreys(); y[i] ~ Poisson(t + b[i])").observe(y=[1, 2], b=[1, 3])

    def moment(k):
        def term(t):
            return t**k * sqrt(1 / (t + 1) + 1 / (t + 3)) * (t + 1) * (t + 3) ** 2 * exp(-2 * t)

        return integrate.quad(term, -1, 60)[0]

    assert float(post["t"].mean().digits(8)) == pytest.approx(moment(1) / moment(0), rel=1e-6)


def test_jeffreys_prior_of_a_multinomial():
    model = Model("t ~ Jeffreys(); y ~ Multinomial(10, [t^2, 2*t*(1 - t), (1 - t)^2])")
    assert model.observe(y=[2, 5, 3])["t"] == eb.Beta(9.5, 11.5)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.observe(y=2)["1 - p"].expect("p"),
        lambda model: model.observe("y").predict("y").expect("y^2"),
        lambda model: eb.check(
            model.observe(y=2).predict("y"), "binomial(5, y)*beta(3 + y, 9 - y)"
        ),
    ],
)
def test_a_name_of_the_model_is_not_taken_for_another_variable(ask):
    with pytest.raises(eb.ModelError, match="Write"):
        ask(Model("p ~ Beta(1, 1); y ~ Binomial(5, p)"))


def test_sympy_does_not_decide_whether_an_inner_integral_converges():
    model = Model("s ~ Exponential(rate=1); y ~ Density(exp(-y/s - exp(-y^3/s)))")
    assert model.observe(y=1).evidence().expr.function != 0


def test_a_slope_that_the_data_fix_at_zero_is_not_divided_by():
    coins = "a ~ Bernoulli(0.5); b ~ Bernoulli(0.5); u ~ Binomial(a, 0.5); v ~ Binomial(b, 0.5)"
    post = Model(coins).observe("min(u, v) <= 0", "a + 2*b == 1")
    assert post.prob("b == a*u + b*v") == Fraction(1, 2)
