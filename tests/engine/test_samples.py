"""Statistics of unknown vectors. Expectations are by hand, by enumeration or from SciPy."""

from fractions import Fraction
from itertools import product
from math import comb, log, sqrt

import pytest
from scipy import integrate, stats
from sympy import Symbol

import exactbayes as eb
from exactbayes import Model

NORMAL = "x[i] ~ Normal(m, var=v) for i in 1..n"
NOISY = "x[i] ~ Normal(0, sd=1) for i in 1..3; y[i] ~ Normal(x[i], sd=1)"
TESTED = "d[i] ~ Bernoulli({}) for i in 1..{}; k[i] ~ Bernoulli(0.9 if d[i] else 0.2)"
COUNTS = "r ~ Gamma(2, rate=1); y[i] ~ Poisson(r) for i in 1..n"


def near(value):
    return pytest.approx(float(value.digits(12)), rel=1e-9)


def test_the_sampling_distributions_of_a_normal_sample():
    assert Model(NORMAL).prior("(n - 1)*var(x)/v") == eb.ChiSquared("n - 1")
    assert Model(NORMAL).prior("(mean(x) - m)/(sd(x)/sqrt(n))") == eb.StudentT("n - 1", 0, 1)
    two = Model("x[i] ~ Normal(0, sd=1) for i in 1..6; y[j] ~ Normal(1, sd=1) for j in 1..9")
    assert stats.f.cdf(2, 5, 8) == near(two.prior("var(x)/var(y)").cdf(2))
    squares = Model(NORMAL, m=3, v=4, n=10).prior("sum(x^2)")
    assert stats.ncx2.cdf(130 / 4, 10, 10 * 9 / 4) == near(squares.cdf(130))


def test_a_variance_needs_two_draws():
    with pytest.raises(eb.ExactBayesError):
        Model(NORMAL).prior("sum((x - mean(x))^2)").entropy().subs(n=1, v=1)


def test_a_product_of_uniforms():
    found = Model("u[i] ~ Uniform(0, 1) for i in 1..5").prior("product(u)").cdf(0.01)
    assert stats.gamma.sf(-log(0.01), 5) == near(found)


def test_one_element_beside_the_total_of_many():
    assert Model("y[i] ~ Poisson(2) for i in 1..500").observe("sum(y) == k")["y[1]"] == eb.Binomial(
        "k", "1/500"
    )
    n = Symbol("n")
    assert Model(NORMAL, m=0, v=1).prior("x[1] - mean(x)").var() == (n - 1) / n
    dice = Model("d[i] ~ DiscreteUniform(1, 6) for i in 1..3").observe()
    assert dice.prob("d[1] == 6 | max(d) == 6") == Fraction(36, 6**3 - 5**3)


def test_a_total_is_not_independent_of_its_elements_children():
    assert Model(NOISY).prior("mean(y) - mean(x)").var() == Fraction(1, 3)
    assert Model(NOISY).observe("y[1] == 2")["sum(x)"].mean() == 1
    assert Model(NOISY).observe("sum(y) == 2")["sum(x)"].mean() == 1
    thinned = Model("x[i] ~ Bernoulli(0.5) for i in 1..3; y[i] ~ Bernoulli(x[i]/2)")
    assert thinned.observe().prob("sum(y) > sum(x)") == 0


def test_many_tied_counts_are_tallied():
    ill = Model(TESTED.format(0.1, 20)).observe("sum(k) == 6")["sum(d)"].mean()
    assert ill == 6 * Fraction(9, 27) + 14 * Fraction(1, 73)
    rolls = [roll for roll in product(range(1, 7), repeat=5) if max(roll) - min(roll) <= 2]
    dice = Model("d[i] ~ DiscreteUniform(1, 6) for i in 1..5").observe("max(d) - min(d) <= 2")
    assert dice.evidence() == Fraction(len(rolls), 6**5)
    assert dice.prob("sum(d) > 20") == Fraction(sum(sum(roll) > 20 for roll in rolls), len(rolls))
    assert dice["sum(d)"].mode() == stats.mode([sum(roll) for roll in rolls]).mode
    with pytest.raises(eb.DataError):
        dice.given("max(d) > 2*sum(d)").evidence()


def test_the_total_of_imperfect_tests_is_sufficient():
    post = Model("p ~ Beta(1, 1); " + TESTED.format("p", 12)).observe("sum(k) == 5")
    total, _ = integrate.quad(lambda p: stats.binom.pmf(5, 12, 0.2 + 0.7 * p), 0, 1)
    assert total == near(post.evidence())


def test_how_many_are_zero_is_an_event():
    def likelihood(r):
        return stats.binom.pmf(2, 5, stats.poisson.pmf(0, r)) * stats.gamma.pdf(r, 2)

    post = Model(COUNTS).observe("sum(y == 0) == 2", n=5)
    assert integrate.quad(likelihood, 0, 50)[0] == near(post.evidence())


def test_the_evidence_of_a_mean_and_a_standard_deviation_is_their_density():
    post = Model("m ~ Normal(0, sd=1); y[i] ~ Normal(m, sd=2) for i in 1..10")
    density = stats.norm.pdf(1, 0, sqrt(1.4)) * stats.chi.pdf(3, 9, scale=2 / 3)
    assert density == near(post.observe("mean(y) == 1", "sd(y) == 3").evidence())


def test_a_summary_of_one_value_or_of_none():
    post = Model(COUNTS).observe("sum(y) == 5", n=3)
    assert post.observe("sum(y) == 4", n=1)["r"] == eb.Gamma(11, rate=5)
    assert Model(COUNTS).observe("sum(y) == 0", n=0)["r"] == eb.Gamma(2, rate=1)


def test_summaries_outside_the_support_are_refused():
    with pytest.raises(eb.DataError, match="No values"):
        Model(COUNTS).observe("sum(y) == 3", "max(y) == 5", n=3)
    with pytest.raises(eb.DataError, match="No values"):
        Model("r ~ Gamma(2, rate=1); y[i] ~ Beta(r, 1) for i in 1..3").observe("sum(log(y)) == 1")


def test_a_random_walk():
    walk = Model("y[i] ~ Normal(y[i - 1] if i > 1 else 0, sd=1) for i in 1..4")
    assert walk.prior("y[4]") == eb.Normal(0, var=4)
    assert walk.prior("sum(y)").var() == 16 + 9 + 4 + 1


def test_a_name_from_several_batches_is_unclear():
    post = Model(COUNTS).observe(y=[1, 2]).observe(y=[4, 5])
    with pytest.raises(eb.UnsupportedError, match="more than one batch"):
        post.prob("r > max(y)")
    assert post.predict("sum(y)").mean() == 2 * Fraction(14, 5)


def test_a_bare_vector_on_both_sides_of_the_bar_is_unclear():
    with pytest.raises(eb.UnsupportedError, match="Name the elements"):
        Model(TESTED.format(0.1, 3)).observe().prob("d == 1 | k == 1")


def test_a_bayes_factor_counts_every_batch():
    batches = Model(COUNTS).observe(y=[1, 2]).observe(y=[3])
    fixed = Model("y[i] ~ Poisson(1)")
    together = Model(COUNTS).observe(y=[1, 2, 3]).evidence() / fixed.observe(y=[1, 2, 3]).evidence()
    assert float(together) == near(eb.bayes_factor(batches, fixed.observe(y=[1, 2, 3])))
    with pytest.raises(eb.ModelError, match="differs"):
        eb.bayes_factor(batches, fixed.observe(y=[1, 2]))
    flat = Model("p ~ Uniform(0, 1); y ~ Binomial(5, p)").observe(y=2)
    fair = Model("k ~ Binomial(5, 1/2)")
    assert eb.bayes_factor(flat, fair.observe(k=2)) == Fraction(2**5, 6 * comb(5, 2))
    with pytest.raises(eb.ModelError, match="different data"):
        eb.bayes_factor(flat, fair.observe(k=4))


def test_a_sum_of_an_unknown_number_of_draws():
    eggs = Model("N ~ Poisson(r); x[i] ~ Bernoulli(p) for i in 1..N")
    assert eggs.prior("sum(x)") == eb.Poisson("p*r")
    assert Model("N ~ Poisson(2); x[i] ~ Poisson(3) for i in 1..N").prior("sum(x)").var() == 24
    small = Model("N ~ Poisson(2); x[i] ~ Uniform(0, 1) for i in 1..N").observe("x < 1/2")
    assert small.evidence() == eb.Value("exp(-1)")
    dice = Model("N ~ DiscreteUniform(1, 3); x[i] ~ DiscreteUniform(1, 6) for i in 1..N")
    ways = {n: Fraction(comb(3, n - 1), 6**n) for n in (1, 2, 3)}
    assert dice.observe("sum(x) == 4").prob("N == 2") == ways[2] / sum(ways.values())


@pytest.mark.parametrize(
    "ask",
    [
        lambda post: post["max(x)"],
        lambda post: post["x[1]"],
        lambda post: post.predict("sum(x)"),
        lambda post: eb.rejection_sample(post, 10),
    ],
)
def test_what_an_unknown_length_leaves_undefined_is_refused(ask):
    with pytest.raises(eb.UnsupportedError):
        ask(Model("N ~ Poisson(2); x[i] ~ Poisson(1) for i in 1..N").observe("N < 9"))


def test_the_next_ball_from_an_urn():
    urn = Model(
        "K ~ DiscreteUniform(0, 10); k ~ Hypergeometric(10, K, 4); z ~ Bernoulli((K - k)/6)"
    )
    assert urn.observe(k=3).prob("z") == Fraction(3 + 1, 4 + 2)


def test_logistic_data_with_an_unknown_scale_are_normalised():
    model = Model("s ~ Choice([1, 2]); y ~ Density(exp(-y/s)/(1 + exp(-y/s))^2)")
    one, two = stats.logistic.pdf(3, scale=[1, 2])
    assert one / (one + two) == near(model.observe(y=3).prob("s == 1"))


def test_an_element_inside_a_total_is_one_of_its_terms():
    model = Model(NORMAL, m=1, v=4, n=5)
    assert model.prior("sum((x - x[1])^2)").mean() == 4 * (4 + 4)
    first_is_largest = Model("x[i] ~ Uniform(0, 1) for i in 1..4").observe("x[1] == max(x)")
    assert first_is_largest.evidence() == Fraction(1, 4)


def test_an_index_beside_a_bare_vector_is_refused():
    model = Model(NORMAL, m=1, v=4, n=5)
    assert model.prior("var(x[i] + i)").mean() == 4 + Fraction(5, 2)
    with pytest.raises(eb.ModelError, match="give each vector its index"):
        model.prior("var(x + i)")


def test_the_evidence_of_a_total_of_dice():
    dice = Model("d[i] ~ DiscreteUniform(1, 6) for i in 1..4").observe("sum(d) == 20")
    ways = sum(sum(roll) == 20 for roll in product(range(1, 7), repeat=4))
    assert dice.evidence() == Fraction(ways, 6**4)


def test_the_prevalence_that_best_explains_imperfect_tests():
    post = Model("p ~ Beta(1, 1); " + TESTED.format("p", 8)).observe("sum(k) == 5")
    assert float((Fraction(5, 8) - Fraction(2, 10)) / Fraction(7, 10)) == near(post.mle("p"))


def test_a_long_chain():
    links = (f"x{k} ~ Bernoulli(0.9 if x{k - 1} else 0.2)" for k in range(1, 31))
    post = Model("x0 ~ Bernoulli(0.5); " + "; ".join(links)).observe(x30=1)
    fading = Fraction(7, 10) ** 30
    from_one, from_zero = (Fraction(2, 3) + (start - Fraction(2, 3)) * fading for start in (1, 0))
    assert post.prob("x0 == 1") == post["x0"].mean() == from_one / (from_one + from_zero)


def test_a_total_over_two_samples_is_made_of_their_own():
    model = Model("x[i] ~ Normal(0, sd=1) for i in 1..4; y[i] ~ Normal(0, sd=2) for i in 1..4")
    assert model.prior("sum(x + y) - sum(y)").var() == 4
    assert model.prior("sum(x + y) + 4*mean(x) - y[1]").var() == 4 * 4 + 3 * 4
    assert model.prior("sum(x*y[1])").var() == 4 * 4
    assert model.prior("sum(x - mean(y)) + sum(y)").var() == 4


@pytest.mark.parametrize("size", [100, 1200])
def test_an_entry_of_a_long_list_that_is_out_of_order(size):
    values = [k * k % 37 for k in range(size)]
    entry = Model(f"k ~ DiscreteUniform(1, {size}); x = v[k]", v=values).prior("x")
    assert entry.cdf(10) == Fraction(sum(value <= 10 for value in values), size)
    assert entry.pmf(4) == Fraction(values.count(4), size)
    assert entry.median() == sorted(values)[size // 2 - 1]


def test_a_condition_on_every_element_is_not_independent_of_their_total():
    flips = Model("y[i] ~ Bernoulli(0.5) for i in 1..3").observe()
    assert flips.prob("all(y > 0) and sum(y) < 3") == 0
    assert flips.prob("all(y > 0) and sum(y) == 3") == Fraction(1, 8)


def test_an_element_as_a_position_in_a_list():
    model = Model("y[i] ~ DiscreteUniform(1, 3) for i in 1..3; z[i] = c[y[i]]", c=[10, 20, 60])
    assert model.prior("z[1]").mean() == 30
    coins = Model("y[i] ~ Bernoulli(0.5) for i in 1..3; z[i] = c[y[i] + 1]", c=[0, 1])
    assert coins.prior("sum(y) - z[1]").var() == Fraction(1, 2)
