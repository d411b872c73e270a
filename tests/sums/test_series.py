import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import sympy
from arb_oracle import arb, assert_encloses, ball, flint
from hypothesis import given
from hypothesis import strategies as st

from exactbayes.algebra.conditions import AtMost, If, Less, Whole
from exactbayes.algebra.elementary import Absolute, Exp, Floor, Log, Smallest, power, sqrt
from exactbayes.algebra.evaluation import Evaluation, exact_value
from exactbayes.algebra.gammas import BetaOf, Choose, Factorial, GammaOf
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.node import HALF, INFINITY, ONE, UNDEFINED, rational, symbol
from exactbayes.algebra.root import FirstWhole
from exactbayes.algebra.special import IncompleteBeta, Kummer, LowerGamma, NormalCdf, UpperGamma
from exactbayes.algebra.vectors import Data, Element
from exactbayes.errors import ImproperError, LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure

k, j, x = map(symbol, "kjx")
R = sympy.Rational
oo = INFINITY


def same_in_every_process(part):
    """A test id: a function's would hold its address."""
    return "" if callable(part) and not isinstance(part, sympy.Basic) else str(part)


def assert_sums_to(expr, formula, prec=100, lost=12):
    evaluation = Evaluation(prec)
    assert_encloses(evaluation.value(expr), formula, bits=prec - lost)
    assert not evaluation.is_estimate


def poisson(rate, count=k):
    return power(sympy.S(rate), count) * Exp(-sympy.S(rate)) / Factorial(count)


def unknown_total(counts):
    """The posterior of a binomial's size, under a prior of 1/k and a uniform chance."""
    n, s = len(counts), sum(counts)
    each = Choose(k, Element(Data("y", counts), j))
    return ProductOver(each, j, 1, n) * BetaOf(s + 1, n * k - s + 1) / k


offsets = st.fractions(Fraction(1, 4), 60, max_denominator=4)
gamma_pairs = st.lists(
    st.tuples(st.sampled_from([1, 1, 2, 5, -1, -3]), offsets, offsets), max_size=2
)
ratios = st.sampled_from([1, 1, -1, Fraction(999, 1000), Fraction(1, 3), Fraction(101, 100)])
EXTRAS = [
    (ONE, lambda n: arb(1)),
    (k - R(1401, 2), lambda n: n - 700.5),
    (1 / (1 + (k - 900) ** 2), lambda n: 1 / (1 + (n - 900) * (n - 900))),
    (power(k + 1, R(-3, 2)), lambda n: (n + 1) ** -1.5),
    (power(k + 3, -sympy.pi), lambda n: (n + 3) ** -arb.pi()),
    (Log(k + 2), lambda n: (n + 2).log()),
    (Exp(-((k - 1500) ** 2) / 5000), lambda n: (-(n - 1500) * (n - 1500) / 5000).exp()),
    (Exp(-3000 / (k + 1)), lambda n: (-3000 / (n + 1)).exp()),
    (power(1 - 1 / (k + 2), 5000), lambda n: (1 - 1 / (n + 2)) ** 5000),
    (
        poisson(700) + poisson(3),
        lambda n: sum(m**n * (-m).exp() for m in map(arb, (700, 3))) / n.fac(),
    ),
    (
        GammaOf(k + sqrt(rational(2))) / Factorial(k),
        lambda n: (n + arb(2).sqrt()).gamma() / n.fac(),
    ),
    (GammaOf(k / 2 + 1) / GammaOf(k / 2 + 4), lambda n: (n / 2 + 1).gamma() / (n / 2 + 4).gamma()),
    (If(Less(k, 777), k + 1, 1 / (k + 1)), lambda n: n + 1 if n < 777 else 1 / (n + 1)),
    (Absolute(k - 1234), lambda n: abs(n - 1234)),
    (NormalCdf((k - 1500) / 100), lambda n: (-(n - 1500) / 100 / arb(2).sqrt()).erfc() / 2),
]


@given(gamma_pairs, ratios, st.sampled_from(EXTRAS), st.integers(0, 600), st.integers(30, 2400))
def test_a_finite_sum_agrees_with_adding_up_its_terms(pairs, ratio, extra, first, count):
    last = first + count
    lines = [(s, a - min(s, 0) * last, b - min(s, 0) * last) for s, a, b in pairs]
    term = power(rational(ratio), k) * extra[0]
    for s, a, b in lines:
        term *= GammaOf(s * k + rational(a)) / GammaOf(s * k + rational(b))
    ours = Enclosure.of(Evaluation(64).value(Summation(term, k, first, last)), 64)
    with flint.ctx.workprec(200):
        terms = [
            math.prod(ball(s * n + a).gamma() / ball(s * n + b).gamma() for s, a, b in lines)
            * (ball(ratio) ** n * extra[1](arb(n)))
            for n in range(first, last + 1)
        ]
        size, true = sum(map(abs, terms)), sum(terms)
        assert true.rad() < size * arb(2) ** -120
        assert ball(ours).overlaps(true)
        assert ball(ours.upper() - ours.lower()) < size * arb(2) ** -52


@given(offsets, offsets, st.fractions(Fraction(1, 50), 20, max_denominator=50))
def test_gauss_sum_with_its_polynomial_tail(a, b, excess):
    c = a + b + excess
    top = GammaOf(k + rational(a)) * GammaOf(k + rational(b))

    def gauss():
        p, q, e = map(ball, (a, b, excess))
        return p.gamma() * q.gamma() * e.gamma() / (q + e).gamma() / (p + e).gamma()

    assert_sums_to(Summation(top / GammaOf(k + rational(c)) / Factorial(k), k, 0, oo), gauss)


@pytest.mark.parametrize(
    "term, first, formula",
    [
        (1 / k**2, 1, lambda: arb.pi() ** 2 / 6),
        (power(k, R(-1001, 1000)), 10**9, lambda: (arb(1001) / 1000).zeta(10**9)),
        (power(k, -sympy.pi), 1, lambda: arb.pi().zeta()),
        (power(-ONE, k) / k**2, 1, lambda: -(arb.pi() ** 2) / 12),
        (1 / (1 + k**2), -oo, lambda: arb.pi() * arb.pi().coth()),
        (Exp(-(k**2) / 10**8), -oo, lambda: arb.pi().sqrt() * 10**4),
        (power(1 - R(1, 10**12), k) / k, 1, lambda: arb(10**12).log()),
        (Exp(-k / 7) * k, 0, lambda: (arb(1) / 7).exp() / (arb(1) / 7).expm1() ** 2),
        (Log(k) / k**2, 1, lambda: -flint.arb_series([2, 1], prec=2).zeta()[1]),
        (Choose(HALF, k), 0, lambda: arb(2).sqrt()),
        (Choose(-3, k) * power(R(-1, 2), k), 0, lambda: arb(8)),
        (Choose(1000, k) * Choose(2000, k), 0, lambda: arb(math.comb(3000, 1000))),
        (power(k / 2, k - 1) * Exp(-k / 2) / Factorial(k), 1, lambda: arb(1)),
        (power(k, k - 1) * Exp(-k) / Factorial(k), 1, lambda: arb(1)),
        (IncompleteBeta(k, 3, R(9, 10), R(1, 10)), 1, lambda: arb(27)),
        (Whole(k / 2) / k**2, 1, lambda: arb.pi() ** 2 / 24),
        ((k - 2 * Floor(k / 2)) / k**2, 1, lambda: arb.pi() ** 2 / 8),
        (
            Smallest(k, 10**9) / (k * (k + 1)),
            1,
            lambda: arb(10**9 + 1).digamma() + arb.const_euler(),
        ),
        (poisson(5), -oo, lambda: arb(1)),
        (
            Log(Choose(k + 1, 2) * 2 / (k + 1)) / k**6,
            1,
            lambda: -flint.arb_series([6, 1], prec=2).zeta()[1],
        ),
        (poisson(10**15) * (k - 10**15) ** 2, 0, lambda: arb(10**15)),
        (poisson(1000), 3000, lambda: arb(1000).gamma_lower(3000, regularized=1)),
        ((1 - power(R(99, 100), k)) / k**2, 1, lambda: arb(2).zeta() - (arb(99) / 100).polylog(2)),
        (power(rational(0), k) / Factorial(k), 0, lambda: arb(1)),
        # Its term is the integral of t (1 - t)**k exp(-5t) from 0 to 1.
        (Kummer(2, k + 3, -5) / ((k + 1) * (k + 2)), 0, lambda: -arb(-5).expm1() / 5),
        (Log(k + 3) / (k + 3) ** 2, -2, lambda: -flint.arb_series([2, 1], prec=2).zeta()[1]),
    ],
    ids=same_in_every_process,
)
def test_infinite_sums_with_known_values(term, first, formula):
    assert_sums_to(Summation(term, k, first, oo), formula)


def test_an_entropy_with_a_heavy_tail():
    # The term is 1/(2k (2k + 1)), and log(2k + 1) = log 2k + a series in 1/k.
    term = unknown_total([0, 1])
    ways = ProductOver(Choose(k, Element(Data("y", [0, 1]), j)), j, 1, 2)
    total = Summation((Log(ways) + Log(BetaOf(2, 2 * k))) * term * (2 * k + 1) / k, k, 1, oo)

    def formula():
        slope = flint.arb_series([2, 1], prec=2).zeta()[1]
        series = sum((-1) ** n * arb(n + 2).zeta() / (n * arb(2) ** n) for n in range(1, 300))
        return (slope - 2 * arb(2).log() * arb(2).zeta() + series) / 2 + arb(0, 2.0**-290)

    assert_sums_to(total, formula)


def test_a_thousand_digits_of_a_polynomial_tail():
    term = GammaOf(k + HALF) / (Factorial(k) * (2 * k + 1))
    assert_sums_to(Summation(term, k, 0, oo), lambda: arb.pi() ** 1.5 / 2, prec=3330)


def test_a_beta_binomial_over_a_billion_trials_has_its_mean():
    n, a, b = 10**9, R(5, 2), R(7, 2)
    mass = Choose(n, k) * BetaOf(k + a, n - k + b) / BetaOf(a, b)
    assert_sums_to(Summation(k * mass, k, 0, n), lambda: arb(5 * n) / 12)


def test_a_product_over_data_is_a_rational_function_with_a_known_sum():
    # For the counts 0 and 1 the term is 1/(2k (2k + 1)), and those add up to 1 - log 2.
    assert_sums_to(Summation(unknown_total([0, 1]), k, 1, oo), lambda: 1 - arb(2).log())


def test_a_far_tail_is_not_walked_to():
    tail = Summation(unknown_total([0, 1]), k, 10**30, oo)
    assert_sums_to(tail, lambda: (arb(10**30) + 0.5).digamma() / 2 - arb(10**30).digamma() / 2)


def test_many_gamma_functions_a_whole_number_apart():
    # The term is 1/((k + 1) ... (k + 9)) in disguise, which telescopes.
    term = math.prod(
        GammaOf(k + d) ** m for d, m in enumerate([1, 2, -2, 3, -3, 0, 0, 0, 0, -1], 1)
    )
    term *= (k + 2) ** 2 * (k + 4) ** 3
    assert_sums_to(Summation(term, k, 0, oo), lambda: 1 / (8 * arb.fac_ui(8)))
    falling = math.prod(GammaOf(5000 + d - 2 * k) ** (-1) ** d for d in range(6))
    true = sum(Fraction(1, math.prod(5000 + d - 2 * n for d in (0, 2, 4))) for n in range(2400))
    assert_sums_to(Summation(falling, k, 0, 2399), lambda: ball(true))


def test_hundreds_of_counts():
    counts = [40 + (7 * i * i) % 23 for i in range(200)]
    n, s = len(counts), sum(counts)

    def term(size):
        choices = math.prod(arb(math.comb(size, y)) ** counts.count(y) for y in set(counts))
        return choices * arb.fac_ui(s) * arb(n * size - s).fac() / arb(n * size + 1).fac() / size

    total = Summation(unknown_total(counts), k, 62, 1100)
    assert_sums_to(total, lambda: sum(map(term, range(62, 1101))))


@pytest.mark.parametrize("chance", [Fraction(1, 3), Fraction(1, 300)])
def test_a_mixture_of_incomplete_betas(chance):
    # I_x(1, b) is 1 - (1 - x)**b, so the sum is a difference of dilogarithms.
    p = rational(chance)
    below = Summation(IncompleteBeta(1, 3 * k, p, 1 - p) / k**2, k, 1, oo)
    above = Summation(IncompleteBeta(3 * k, 1, 1 - p, p) / k**2, k, 1, oo)
    assert_sums_to(below, lambda: arb(2).zeta() - ball((1 - chance) ** 3).polylog(2))
    assert_sums_to(above, lambda: ball((1 - chance) ** 3).polylog(2))


def test_incomplete_functions_whose_parameters_move_either_way():
    n, p = 600, R(2, 5)
    # The tail of a binomial summed over its range is its mean, and likewise for a Poisson.
    assert_sums_to(Summation(IncompleteBeta(k, n - k + 1, p, 1 - p), k, 1, n), lambda: arb(240))
    assert_sums_to(Summation(LowerGamma(k, 900), k, 1, oo), lambda: arb(900))
    assert_sums_to(Summation(LowerGamma(2001 - k, 900), k, 1, 2000), lambda: arb(900))
    in_its_argument = Summation(UpperGamma(1, k / 500), k, 1, 3000)
    assert_sums_to(in_its_argument, lambda: -arb(-6).expm1() / (arb(1) / 500).expm1())


@pytest.mark.parametrize("rate", [4, 10**5])
def test_one_count_exceeds_another_by_symmetry(rate):
    below = Summation(poisson(rate, j), j, 0, k - 1)
    total = Summation(poisson(rate) * below, k, 0, oo)
    assert_sums_to(total, lambda: (1 - arb(2 * rate).bessel_i(0, scaled=True)) / 2)


def test_a_wide_parameter_gives_an_enclosure_of_every_value():
    total = Evaluation(64).function(Summation(power(x, k) / (k + 1) ** 2, k, 0, oo), (x,))
    found = total((Enclosure.between(Fraction(1, 2), Fraction(51, 100), 64),))
    for z in (Fraction(1, 2), Fraction(51, 100)):
        assert ball(found).contains(ball(z).polylog(2) / ball(z))
    assert found.accuracy() >= 4


def test_an_uncertain_end_gives_an_enclosure_of_every_value():
    total = Evaluation(64).function(Summation(1 / (k * (k + 1)), k, 1, x), (x,))
    found = total((Enclosure.between(100, 200, 64),))
    assert found.overlaps(Fraction(100, 101)) and found.overlaps(Fraction(200, 201))
    assert found.accuracy() >= 5


@pytest.mark.parametrize(
    "term, first, last, value",
    [
        (1 / (k * (k + 3)), 1, oo, Fraction(11, 18)),
        (1 / (k * (k + 1)), 1, 10**12, 1 - Fraction(1, 10**12 + 1)),
        (k**2 * power(R(1, 3), k), 0, oo, Fraction(3, 2)),
        (Choose(k + 4, k) * power(R(1, 3), k), 0, oo, Fraction(3, 2) ** 5),
        (1 / Choose(k, 5), 60, oo, Fraction(5, 4 * math.comb(59, 4))),
        (k**2, -(10**9), 10**9, 10**9 * (10**9 + 1) * (2 * 10**9 + 1) // 3),
        (Choose(10**9, k) * BetaOf(k + 2, 10**9 - k + 3), 0, 10**9, Fraction(1, 12)),
        (Choose(40, k) / (k + 1), 0, 40, Fraction(2**41 - 1, 41)),
        (Choose(3000, k) ** 2 * k, 0, 3100, 1500 * math.comb(6000, 3000)),
        (
            Choose(k, 40) * power(HALF, k) / (k + 1),
            0,
            99,
            sum(Fraction(math.comb(n, 40), 2**n * (n + 1)) for n in range(100)),
        ),
        (Choose(10**5, k) * BetaOf(k + HALF, 10**5 + HALF - k) / (k + 1), 0, 50_000, None),
        (1 / k**2, 1, oo, None),
        (poisson(3), 0, oo, None),
    ],
)
def test_exact_values(term, first, last, value):
    assert exact_value(Summation(term, k, first, last), 20_000) == value


def test_a_quantile_on_a_tie_is_settled():
    cdf = Summation(1 / (k * (k + 1)), k, 1, x) / Summation(1 / (k * (k + 1)), k, 1, oo)
    assert Evaluation(64).value(FirstWhole(AtMost(R(999, 1000), cdf), x, 1, oo)) == 999


@pytest.mark.parametrize(
    "term, first, is_finite, reason, limit",
    [
        (unknown_total([53, 57, 66]), 66, True, "falls like k^-2", UNDEFINED),
        (k * unknown_total([53, 57, 66]), 66, False, "falls like k^-1", oo),
        (-1 / sqrt(k), 1, False, "falls like k^(-1/2)", -oo),
        (Choose(2 * k, k) * power(R(1, 4), k), 1, False, "falls like k^(-1/2)", oo),
        (k / (1 + k**2), -oo, False, "falls like k^-1", UNDEFINED),
        (power(-ONE, k) / k, 1, False, "changes sign and falls like k^-1", UNDEFINED),
        (Factorial(k) * power(R(1, 10**9), k), 1, False, "grows faster than any power of k", oo),
        (Choose(7, k) * Factorial(k), 0, True, "is zero from some point on", UNDEFINED),
        (1 / k - 1 / (k + 1), 1, True, "falls like k^-2", UNDEFINED),
    ],
    ids=same_in_every_process,
)
def test_convergence(term, first, is_finite, reason, limit):
    total = Summation(term, k, first, oo)
    verdict = total.convergence()
    assert (verdict.is_finite, verdict.reason, verdict.limit) == (is_finite, reason, limit)
    if not is_finite:
        with pytest.raises(ImproperError, match="diverges: its term .*(falls|grows)"):
            Evaluation(64).value(total)


def test_convergence_with_symbolic_data_and_sample_size():
    y, n, i = map(symbol, "yni")
    s = Summation(Element(y, i), i, 1, n)
    term = ProductOver(Choose(k, Element(y, j)), j, 1, n) * BetaOf(s + 1, n * k - s + 1) / k
    assert Summation(term, k, 1, oo).convergence().reason == "falls like k^-2"
    assert Summation(k * term, k, 1, oo).convergence().limit is oo


@pytest.mark.parametrize(
    "term, finite_at, infinite_at",
    [
        (power(k, -x), [Fraction(101, 100)], [1, -3]),
        (BetaOf(k, x), [Fraction(3, 2)], [1, Fraction(1, 2)]),
        (power(x, k) / k, [Fraction(9, 10), Fraction(-1, 2)], [1, -1, 2]),
        (power(x, k) / k**2, [1, Fraction(1, 2)], [Fraction(11, 10)]),
    ],
    ids=same_in_every_process,
)
def test_a_free_parameter_gives_a_condition(term, finite_at, infinite_at):
    verdict = Summation(term, k, 1, oo).convergence()
    holds = Evaluation(64).function(verdict.condition, (x,))
    assert verdict.is_finite is None
    assert [holds((value,)) for value in finite_at + infinite_at] == [1] * len(finite_at) + [
        0
    ] * len(infinite_at)


def test_a_sum_out_of_reach_is_refused():
    with pytest.raises(UnsupportedError, match="could not be decided"):
        Evaluation(64).value(Summation(1 / (k * Log(k) * Log(Log(k)) ** 2), k, 3, oo))
    with pytest.raises(LimitError, match="limited to"):
        Evaluation(64).value(ProductOver(1 + 1 / k**2, k, 1, 10**9))


def test_threads_share_the_memos():
    def cdf(last):
        return Evaluation(64).value(Summation(1 / ((k + 7) * (k + 8)), k, 0, last))

    lasts = [37 * 3**i for i in range(12)] * 2
    with ThreadPoolExecutor(4) as pool:
        for last, found in zip(lasts, pool.map(cdf, lasts), strict=True):
            assert Enclosure.of(found, 64).overlaps(Fraction(1, 7) - Fraction(1, last + 8))


def test_a_ratio_next_to_one_keeps_its_digits_at_low_precision():
    total = Summation(k**2 * power(1 - x, 5 * k), k, 1, oo)
    gap = Fraction(3, 10**25)
    ratio = (1 - gap) ** 5
    found = Evaluation(12).function(total, (x,))((gap,))
    assert found.overlaps(ratio * (1 + ratio) / (1 - ratio) ** 3)
    assert found.accuracy() >= 10
