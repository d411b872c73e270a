"""Digits through the public API: against Arb, and in the places where digits usually get lost."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
import sympy
from arb_oracle import arb, assert_encloses
from family_strategies import sizes
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbayes as eb

TINY = "1e-300000"


def arb_beta(a, b, x):
    return x.beta_lower(a, b, regularized=True)


TAILS = {
    "BetaPrime": (
        lambda a, b, x: eb.BetaPrime(a, b).cdf(x),
        lambda a, b, x: arb_beta(a, b, x / (1 + x)),
    ),
    "ChiSquared": (
        lambda a, b, x: eb.ChiSquared(a).sf(x),
        lambda a, b, x: (x / 2).gamma_upper(a / 2, regularized=True),
    ),
    "InverseGamma": (
        lambda a, b, x: eb.InverseGamma(a, b).logcdf(x),
        lambda a, b, x: (b / x).gamma_upper(a, regularized=True).log(),
    ),
    "StudentT": (
        lambda a, b, x: eb.StudentT(a, scale=b).sf(x),
        lambda a, b, x: arb_beta(a / 2, arb(0.5), a / (a + (x / b) ** 2)) / 2,
    ),
    "LogNormal": (
        lambda a, b, x: eb.LogNormal(a, var=b).cdf(x),
        lambda a, b, x: ((a - x.log()) / (2 * b).sqrt()).erfc() / 2,
    ),
    "Weibull": (
        lambda a, b, x: eb.Weibull(a, 100).cdf(x),
        lambda a, b, x: -(-((x / 100) ** a)).expm1(),
    ),
    "Lomax": (
        lambda a, b, x: eb.Lomax(a, b).cdf(x),
        lambda a, b, x: -(-a * (x / b).log1p()).expm1(),
    ),
    "Cauchy": (
        lambda a, b, x: eb.Cauchy(a, b).sf(x),
        lambda a, b, x: arb.atan2(b, x - a) / arb.pi(),
    ),
}


@pytest.mark.parametrize("name", TAILS)
@given(sizes(-3, 2), sizes(-1, 2), sizes(-1, 2), st.sampled_from([10, 100, 330]))
def test_enclosures_meet_arb(name, a, b, x, bits):
    ours, theirs = TAILS[name]
    assert_encloses(ours(a, b, x).enclosed(bits), theirs, a, b, x, bits=bits)


def test_a_thousand_digits():
    x = Fraction(4321, 10**4)
    assert_encloses(
        eb.Beta(43.7, 54.3).cdf(x).enclosed(3330), arb_beta, "43.7", "54.3", x, bits=3330
    )
    root = eb.Gamma(2.5, rate=1).quantile(0.1).digits(1000)
    assert abs(eb.Gamma(2.5, rate=1).cdf(root) - 0.1) < eb.Value("1e-999")


@pytest.mark.parametrize(
    ("value", "leading_term"),
    [
        (lambda: eb.Exponential(rate=3).cdf(TINY), "3e-300000"),
        (lambda: eb.Exponential(rate=4).quantile(TINY), "2.5e-300001"),
        (lambda: eb.Lomax(356, 0.01).cdf(TINY), "3.56e-299996"),
        (lambda: eb.Lomax(2.5, 1).quantile(TINY), "4e-300001"),
        (lambda: eb.Weibull(2, 1).cdf(TINY), "1e-600000"),
        (lambda: eb.Geometric(TINY).cdf(5), "5e-300000"),
        (lambda: eb.Poisson(TINY).logcdf(1), "-5e-600001"),
        (lambda: 1 - eb.Poisson(TINY).cdf(1), "5e-600001"),
        (lambda: eb.Poisson("r").logcdf(1).subs(r=TINY), "-5e-600001"),
        (lambda: eb.Beta(2, 2.5).quantile(f"4.375*{TINY}"), "1e-150000"),
        (lambda: eb.StudentT(2).isf(f"{TINY}/2"), "1e150000"),
        (lambda: eb.StudentT(4).quantile(f"1/2 + 3*{TINY}"), "8e-300000"),
        (lambda: 1 - eb.Beta(2.5, 2).isf(f"4.375*{TINY}"), "1e-150000"),
        (lambda: (eb.Normal(0, sd=1).cdf(TINY) - 0.5) * eb.Value("sqrt(2*pi)"), TINY),
        (lambda: eb.LogNormal(0, sd="1e-9000").var(), "1e-18000"),
        (lambda: eb.Beta(2, 2.5).logsf(TINY), "-4.375e-600000"),
    ],
)
def test_what_is_tiny_keeps_its_digits(value, leading_term):
    """Each expected value is the first term of a series whose second is negligible."""
    assert value().digits(25) == Decimal(leading_term)


def test_the_entropy_of_a_nearly_certain_count():
    mean = eb.Value(f"2000*{TINY}")
    expected = mean * eb.Value(f"1 - log(2000) - log({TINY})")
    assert eb.Binomial(2000, TINY).entropy().digits(25) == expected.digits(25)


def test_a_narrow_interval_is_its_width_times_the_density():
    dist = eb.Gamma(10**9, rate=1)
    mass = dist.cdf("1e9 + 1e-200") - dist.cdf(10**9)
    assert mass.digits(40) == (dist.pdf(10**9) / 10**200).digits(40)


@pytest.mark.parametrize(
    ("dist", "median"),
    [
        (eb.Binomial(10**15 + 1, 0.5), 5 * 10**14),
        (eb.NegativeBinomial(10**9, 0.5), 10**9 - 1),
        (eb.BetaBinomial(10**6 + 1, 2.5, 2.5), 500_000),
        (eb.Hypergeometric(2 * 10**9, 10**9, 10**6 + 1), 500_000),
        (eb.DiscreteUniform(1, 10**30), 5 * 10**29),
        (eb.Geometric(0.5), 1),
    ],
    ids=str,
)
def test_a_median_at_an_exact_tie(dist, median):
    assert dist.median() == dist.isf(0.5) == median
    assert dist.cdf(median) == 0.5
    assert dist.quantile("1/2 + 1e-60") == median + 1


@pytest.mark.parametrize(
    ("dist", "x"),
    [
        (eb.Poisson(3), 1),
        (eb.Poisson(30.5), 40),
        (eb.Binomial(10**8, 0.3), 30_001_000),
        (eb.Beta(2.5, 3.1), 0.75),
    ],
    ids=str,
)
def test_a_quantile_of_the_cdf_itself(dist, x):
    assert dist.quantile(dist.cdf(x)) == x and dist.isf(dist.sf(x)) == x


@pytest.mark.parametrize(
    "dist",
    [eb.Beta(2.5, 3.5), eb.Gamma(2.5, rate=3), eb.Normal(1, sd=2), eb.StudentT(3.5, 1, 2)],
    ids=str,
)
def test_the_cdf_of_a_quantile_itself(dist):
    for p in (Fraction(1, 8), Fraction(7, 8)):
        assert dist.cdf(dist.quantile(p)) == p == 1 - dist.sf(dist.quantile(p))
        assert dist.cdf(dist.quantile(p)) < eb.Value("1e-60") + p


def test_the_top_quantile_when_one_value_is_certain():
    certain = (
        eb.Binomial(5, 0),
        eb.Poisson(0),
        eb.Bernoulli(0),
        eb.Geometric(1),
        eb.Categorical([1, 0]),
    )
    assert [dist.quantile(1) for dist in certain] == [0, 0, 0, 1, 1]
    assert eb.Categorical(["p", "1 - p"]).quantile(1).subs(p=1) == 1


def test_a_rounding_tie_goes_to_the_even_digit():
    assert eb.Beta(2, 3).cdf(0.5).digits(3) == Decimal("0.688")
    assert eb.Beta(2, 2).quantile("5/32").digits(1) == Decimal("0.2")


def test_huge_constants_print():
    for value in (
        eb.Binomial(10**6, 0.3).pmf(300_000),
        eb.Beta(10**5, 10**5).pdf(0.49),
        eb.BetaPrime(0.49, 0.624, 0.206).pdf("0.00020313226387861012835"),
        eb.Binomial(900, 0.123456789).pmf(400),
    ):
        assert len(repr(value)) < 200 and len(str(value.expr)) < 500


def test_small_whole_shapes_show_their_closed_forms():
    assert str(eb.Gamma(2, rate=2).sf(3).expr) == "7*exp(-6)"
    assert eb.Poisson(2).cdf(1) == eb.Value("3*exp(-2)")


@pytest.mark.parametrize(
    ("question", "error", "words"),
    [
        (lambda: eb.Beta(2, 3.5).cdf(0.3).digits(10**6), eb.LimitError, "10,000 digits"),
        (lambda: eb.Gamma("1e5000", rate=1).cdf(3).digits(5), eb.LimitError, "Shape parameters"),
        (lambda: eb.Normal(0, sd=1).cdf(-(10**12)).digits(5), eb.LimitError, "numbers between"),
        (lambda: eb.Beta(1e9, 1e9).cdf(0.50001).digits(10_000), eb.LimitError, "4,000,000 terms"),
        (lambda: eb.Beta(2.5, 3).entropy().digits(5000), eb.LimitError, "8,000 bits"),
        (lambda: eb.Poisson(1).moment(10**6), eb.LimitError, "order 200"),
        (lambda: eb.Pareto(2, 3), eb.ModelError, r"shape=2, minimum=3.*minimum=2, shape=3"),
        (lambda: eb.Gamma(2, numpy.array([1, 2])), eb.ModelError, "single number"),
        (lambda: eb.Multinomial(3, [0.5, 0.5]).pmf({1, 2}), eb.ModelError, "needs a list"),
        (lambda: eb.Geometric(0), eb.ModelError, "above 0"),
        (lambda: eb.Hypergeometric(5, 6, 2), eb.ModelError, "successes <= population"),
        (lambda: eb.Beta(2, 3).hdi(TINY), eb.LimitError, "1e-30 or more"),
        (lambda: eb.Beta(2, 3).cdf({0.5}), eb.ModelError, "not a set"),
        (lambda: eb.Beta(2, 3).hdi(0), eb.ModelError, "above 0"),
        (lambda: eb.Gamma("a", rate=1).hdi(), eb.ModelError, "needs numbers"),
        (lambda: eb.Categorical([0.3, 0.3]), eb.ModelError, "add up to 1"),
        (lambda: eb.Dirichlet([1, -2]), eb.ModelError, r"alpha\[2\]"),
        (lambda: eb.Dirichlet([1, 2]).cdf(0.5), eb.UnsupportedError, "component"),
        (lambda: eb.Dirichlet([1, 2]).pdf([0.5, 0.25, 0.25]), eb.DataError, "2 components"),
    ],
)
def test_refusals_name_their_cause(question, error, words):
    with pytest.raises(error, match=words):
        question()


def test_highest_density_sets_in_several_parts():
    mixture = eb.Mixture([1, 1], [eb.Poisson(3), eb.Poisson(40)])
    masses = {
        k: (3**k * math.exp(-3) + 40**k * math.exp(-40)) / 2 / math.factorial(k) for k in range(99)
    }
    ranked = sorted(masses, key=masses.get, reverse=True)
    count = next(n for n in range(99) if sum(map(masses.get, ranked[:n])) >= 0.9)
    runs = mixture.hdi(0.9)
    assert len(runs) == 2
    assert [k for low, high in runs for k in range(int(low), int(high) + 1)] == sorted(
        ranked[:count]
    )
    assert eb.Choice([1.5, 2, 7, 9], [5, 1, 3, 1]).hdi(0.8) == [(1.5, 1.5), (7, 7)]
    assert eb.Poisson(3).hdi(0.1) == [(2, 3)]


def test_multinomial_against_its_outcomes():
    chances = [Fraction(1, 6), Fraction(1, 3), Fraction(1, 2)]
    dist, masses = eb.Multinomial(5, chances), {}
    for trials in itertools.product(range(3), repeat=5):
        counts = tuple(map(trials.count, range(3)))
        masses[counts] = masses.get(counts, 0) + math.prod(chances[k] for k in trials)
    assert dist.pmf(list(masses)) == list(masses.values())
    assert dist.pmf([1, 1, 1]) == 0
    means = [sum(p * counts[k] for counts, p in masses.items()) for k in range(3)]
    assert dist.mean() == means
    products = [
        [sum(p * c[j] * c[k] for c, p in masses.items()) for k in range(3)] for j in range(3)
    ]
    assert dist.cov() == [
        [products[j][k] - means[j] * means[k] for k in range(3)] for j in range(3)
    ]
    assert masses[tuple(map(int, dist.mode()))] == max(masses.values())
    assert float(dist.entropy()) == pytest.approx(-sum(p * math.log(p) for p in masses.values()))


def test_dirichlet_against_scipy():
    from scipy import stats

    alpha, point = [1.5, 2, 4], [0.2, 0.3, 0.5]
    ours, theirs = eb.Dirichlet(alpha), stats.dirichlet(alpha)
    assert float(ours.pdf(point)) == pytest.approx(theirs.pdf(point))
    assert ours.pdf([0.2, 0.3, 0.4]) == 0
    assert float(ours.entropy()) == pytest.approx(theirs.entropy())
    assert [float(c) for row in ours.cov() for c in row] == pytest.approx(theirs.cov().flatten())
    assert ours.mode() == [Fraction(1, 9), Fraction(2, 9), Fraction(2, 3)]


@pytest.mark.parametrize(
    "value",
    [
        lambda: eb.NegativeBinomial(69_100_000, 0.556).cdf(2),
        lambda: eb.StudentT(10**7).cdf(0.9),
        lambda: eb.StudentT(10**5, 3).quantile(0.9),
        lambda: eb.Normal(1, sd=1).quantile(TINY),
        lambda: eb.Poisson(10**7).quantile(0.9) + eb.Poisson(10**7).sf(10**7),
        lambda: eb.Laplace("7e-25", 21400).moment(150),
    ],
)
def test_sympy_can_print_and_carry_what_it_could_not_evaluate(value):
    doubled = -2 * value().expr
    assert len(str(doubled)) > 10 and sympy.latex(doubled)
    assert Decimal(str(doubled.evalf(20))) == (-2 * value()).digits(20)
    assert eb.Value(doubled).digits(20) == (-2 * value()).digits(20)


def test_a_logarithm_of_what_is_too_small_to_hold():
    assert eb.Weibull(500, 1).logpdf(1000).digits(20) == Decimal("-1e1500")
    assert eb.Laplace(0, 1).logcdf("-1e1500").digits(20) == Decimal("-1e1500")


def test_a_quantile_past_every_exponent_is_still_a_double():
    small, large = eb.Gamma("1e-26", rate=1).median(), eb.InverseGamma("1e-26", 1).median()
    assert (float(small), float(large)) == (0, math.inf)
    for value in (small, large):
        with pytest.raises(eb.LimitError, match="numbers between"):
            value.digits(5)


def test_the_wait_for_a_very_rare_event_is_exponential():
    rare = eb.Geometric("1e-2000")
    [(first, last)] = rare.hdi(0.5)
    assert first == 1
    assert last.digits(30) == rare.median().digits(30) == eb.Value("1e2000*log(2)").digits(30)


def test_the_steps_of_a_summary_end_with_it():
    posterior = eb.Model("m ~ Normal(0, sd=1); y ~ Normal(m, sd=1)").observe(y=3)["m"]
    *earlier, last = posterior.mean().steps()
    assert earlier == list(posterior.steps()) and str(last).endswith("E[m | y] = 3/2")
    assert str(eb.Normal(0, sd="s").std()) == "s"


@settings(max_examples=settings().max_examples // 2)
@given(st.integers(1, 24), *[st.sampled_from(["1/10", "1/2", "9/10"])] * 2, st.integers(1, 99))
def test_a_trough_against_ranking_every_value(n, a, b, percent):
    dist, level = eb.BetaBinomial(n, a, b), Fraction(percent, 100)
    masses = [Fraction(str(mass.expr)) for mass in dist.pmf(range(n + 1))]
    floor = max(h for h in masses if sum(m for m in masses if m >= h) >= level)
    found = [k for low, high in dist.hdi(level) for k in range(int(low), int(high) + 1)]
    assert found == [k for k, mass in enumerate(masses) if mass >= floor]


def test_a_long_trough_tends_to_that_of_its_beta():
    (_, left), (right, _) = eb.BetaBinomial(10**6, 0.5, 0.5).hdi(0.5)
    assert left + right == 10**6
    assert abs(int(left) - 10**6 * math.sin(math.pi / 8) ** 2) < 2


def test_a_highest_density_interval_next_to_one_mirrors_that_next_to_zero():
    [(left, right)], [(low, high)] = (eb.Beta(*ab).hdi(0.95) for ab in ((30, 1.01), (1.01, 30)))
    assert [(1 - right).digits(20), (1 - left).digits(20)] == [low.digits(20), high.digits(20)]


def test_all_the_mass_leaves_out_what_has_none():
    assert eb.Binomial(5, 1).hdi(1) == [(5, 5)] and eb.Poisson(0).hdi(1) == [(0, 0)]
    assert eb.Categorical([0.5, 0, 0.5]).hdi(1) == [(1, 1), (3, 3)]
