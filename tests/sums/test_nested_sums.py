"""Infinite sums whose terms hold inner sums or cdfs, and the bounds that let them be summed."""

import math
from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate

import pytest
import sympy
from arb_oracle import arb, assert_encloses, ball

import exactbayes as eb
from exactbayes.algebra.conditions import AtMost, If
from exactbayes.algebra.elementary import Exp, Largest, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import BetaOf, Choose, Factorial, GammaOf
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import HALF, INFINITY, symbol
from exactbayes.algebra.series.majorant import majorant
from exactbayes.algebra.series.term import series_term
from exactbayes.algebra.special import IncompleteBeta, LowerGamma, UpperGamma
from exactbayes.errors import LimitError
from exactbayes.numerics import cells
from exactbayes.numerics.adaptive_sum import adaptive_sum
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.progress import Work

k, j = map(symbol, "kj")
R, oo = sympy.Rational, INFINITY
FALLING = power(R(1, 8), k)
BOUNDED = {
    "binomial": FALLING * Summation(Choose(k, j) * power(R(3, 2), j) / (j + 1), j, 0, k),
    "binomial in its size": Summation(Choose(j, k) * power(R(1, 5), j), j, Largest(3, k), oo),
    "Poisson": FALLING * Summation(power(k + 1, j) / Factorial(j) / (j + 2), j, 0, oo),
    "Poisson in its mean": Summation(power(j, k) * Exp(-3 * j), j, 1, oo) / Factorial(k),
    "negative binomial": FALLING * Summation(Choose(k + j, j) * power(HALF, j), j, 0, oo),
    "geometric": FALLING * Summation((j + 1) * power(k, j) * power(k + 1, -j), j, 0, oo),
    "uniform": FALLING * Summation((j + k) ** 2, j, 0, k + 2),
    "reciprocal": FALLING * Summation(GammaOf(k - j + 1) / GammaOf(k + j + 1), j, 0, k),
    "beta-binomial": FALLING * Summation(Choose(k, j) * BetaOf(j + 2, k - j + HALF + 1), j, 0, k),
    "cases": FALLING * Summation(If(AtMost(j, k), Choose(k, j), power(HALF, j)), j, 0, oo),
    "cdfs that cancel": k * (UpperGamma(k + 1, 3) ** 7 - UpperGamma(k, 3) ** 7),
    "a ratio of cdfs": IncompleteBeta(k, 5, R(1, 5), R(4, 5)) / IncompleteBeta(k, 2, HALF, HALF),
    "a cdf that falls late": LowerGamma(k, 100),
}


@pytest.mark.parametrize("name", BOUNDED)
def test_a_majorant_is_above_its_term(name):
    found, evaluation = majorant(BOUNDED[name], k), Evaluation(700)
    rough = Evaluation(24) if BOUNDED[name].has(Summation) else evaluation
    for n in (found.start, found.start + 1, 2 * found.start + 5):
        term = abs(Enclosure.of(rough.function(BOUNDED[name], (k,))((n,)), 64))
        sizes = (abs(Enclosure.of(evaluation.function(x, (k,))((n,)), 64)) for x in found.terms)
        assert term.is_below(sum(sizes))


@pytest.mark.parametrize(
    "term, formula",
    [
        # By the binomial theorem the inner sum is 3**k, and by the exponential series e**k.
        (FALLING * Summation(Choose(k, j) * power(R(2), j), j, 0, k), lambda: arb(8) / 5),
        (FALLING * Summation(power(k, j) / Factorial(j), j, 0, oo), lambda: 8 / (8 - arb(1).exp())),
        (Summation(Choose(j, k) * power(R(1, 5), j), j, k, oo), lambda: arb(5) / 3),
    ],
    ids=["binomial", "Poisson", "swapped"],
)
def test_a_sum_of_sums_is_proved(term, formula):
    total, evaluation = Summation(term, k, 0, oo), Evaluation(30)
    assert total.convergence().is_finite
    assert_encloses(evaluation.value(total), formula, bits=24)
    assert not evaluation.is_estimate


def test_a_divergent_sum_of_sums_is_not_called_finite():
    term = power(R(1, 3), k) * Summation(Choose(k, j) * power(R(2), j), j, 0, k)
    assert not Summation(term, k, 0, oo).convergence().is_finite


def test_the_mean_of_a_maximum():
    def formula():
        masses = [arb(3) ** n / arb.fac_ui(n) * arb(-3).exp() for n in range(120)]
        return sum(1 - sum(masses[: n + 1]) ** 7 for n in range(120))

    total = Summation(BOUNDED["cdfs that cancel"], k, 1, oo)
    assert_encloses(Evaluation(64).value(total), formula, bits=50)


def test_a_prediction_mixed_over_an_unknown_count():
    counts, sizes = [3, 5, 4], range(5, 120)

    def weight(n, ys):
        ways, total = math.prod(math.comb(n, y) for y in ys), sum(ys)
        beta = Fraction(1, (n * len(ys) + 1) * math.comb(n * len(ys), total)) if ways else 0
        return ways * beta * Fraction(8**n, math.factorial(n))

    masses = [sum(weight(n, [*counts, y]) for n in sizes) for y in range(40)]
    masses = [mass / sum(weight(n, counts) for n in sizes) for mass in masses]
    ranked = sorted(range(40), key=masses.__getitem__, reverse=True)
    kept = next(ranked[:n] for n in range(40) if sum(masses[y] for y in ranked[:n]) >= 0.9)

    model = eb.Model("N ~ Poisson(8); p ~ Uniform(0, 1); y[i] ~ Binomial(N, p)")
    law = model.observe(y=counts).predict("y")
    ((lower, upper),) = law.hdi(0.9)
    assert (lower, upper, law.mode()) == (min(kept), max(kept), ranked[0])
    assert lower.is_proved and law.mode().is_proved
    assert abs(ball(Fraction(law.cdf(4).digits(20)) - sum(masses[:5]))) < 1e-19


def test_an_inner_sum_whose_range_starts_between_whole_numbers():
    inner = Summation(1 / Factorial(j), j, R(11, 2), k)
    true = sum(Fraction(1, math.factorial(m) << n) for n in range(4, 41) for m in range(6, n + 1))
    found = Evaluation(64).value(Summation(inner * power(HALF, k), k, 4, 40))
    assert_encloses(found, lambda: ball(true), bits=52)


def test_a_branch_that_is_never_taken_may_be_undefined():
    inner = Summation(If(AtMost(j + 50, k), power(k - 10, HALF), 1) * j, j, 0, 40)
    assert Enclosure.of(Evaluation(64).value(Summation(inner, k, 0, 30)), 64).overlaps(31 * 820)


def test_a_new_serial_number_is_likeliest_at_the_start():
    model = eb.Model("N ~ Density(1/N, Integers(1, oo)); y ~ DiscreteUniform(1, N)")
    ((lower, upper),) = model.observe(y=60).predict("y").hdi(0.9)
    # The mass at y is the sum of 1/N**3 from max(y, 60) on.
    held, last = 60 * arb(3).zeta(60), 60
    while held < arb(2).zeta(60) * 9 / 10:
        held, last = held + arb(3).zeta(last + 1), last + 1
    assert (lower, upper) == (1, last) and upper.is_proved


def test_the_highest_density_set_of_a_long_list():
    chances = [Fraction(n, 2000) for n in range(1, 2000)]
    law = eb.Model("p ~ Choice(v); y ~ Binomial(25, p)").observe(v=chances, y=14)["p"]
    weights = {p: p**14 * (1 - p) ** 11 for p in chances}
    ranked, wanted = sorted(chances, key=weights.get, reverse=True), sum(weights.values()) * 9 / 10
    count = bisect_left(list(accumulate(map(weights.get, ranked))), wanted) + 1
    assert law.hdi(0.9) == [(min(ranked[:count]), max(ranked[:count]))]


def test_inner_sums_count_against_the_outer_limit(monkeypatch):
    monkeypatch.setattr(cells, "MOST_WORK", 12_000)
    inner = Summation(Exp(-(j**2) / (k + 10**4)), j, 0, k)
    assert Evaluation(30).value(Summation(inner, k, 139, 163)).is_positive  # Each on its own.
    with pytest.raises(LimitError, match="limit of 12,000"):
        Evaluation(30).value(Summation(inner, k, 100, 163))


def test_a_sum_that_cannot_end_in_time_gives_up_early(monkeypatch):
    """It falls like k**-2, and has no model anywhere."""
    spent = []
    spend = Work.spend
    monkeypatch.setattr(Work, "spend", lambda work, x: (spend(work, x), spent.append(x)))
    term = IncompleteBeta(3, k, 1 / k, 1 - 1 / k) / k**2
    with pytest.raises(LimitError):
        adaptive_sum(series_term(term, k, (), (), 64), cells.Cell(2, 10**9))
    assert sum(spent) < cells.MOST_WORK / 10
