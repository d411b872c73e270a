"""What makes a route quicker must leave its bounds and its answers as they were."""

import random
from fractions import Fraction

import mpmath
import pytest

import exactbayes as eb
from exactbayes.algebra.elementary import power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integrand.lowest_terms import in_lowest_terms
from exactbayes.algebra.node import HALF, INFINITY, ZERO, symbol
from exactbayes.numerics.accumulation import total
from exactbayes.numerics.progress import Work, limited_search, require_room


@pytest.mark.parametrize("ends, at", [((ZERO, INFINITY), 3), ((-INFINITY, ZERO), -3)])
def test_a_root_of_a_square_keeps_its_sign_in_lowest_terms(ends, at):
    x, k = symbol("x"), symbol("k")
    loop = Summation(1 / (x**2 + k), k, 1, 40)
    shorter = in_lowest_terms(x * power(x**4 * loop + x**2 * loop + x**2, -HALF), x, *ends)
    expected = at / (90 * sum(1 / (9 + j) for j in range(1, 41)) + 9) ** 0.5
    assert float(Evaluation(64).function(shorter, (x,))((at,))) == pytest.approx(expected)


def test_a_total_of_many_fractions_is_enclosed():
    draw = random.Random(1).randint
    values = [Fraction(draw(-(10**9), 10**9), draw(1, 10**12)) for _ in range(200)]
    found = total(values, 60)
    assert found.overlaps(sum(values)) and found.accuracy() > 55


def test_a_search_is_limited_by_the_work_of_all_its_values():
    def search(values):
        with limited_search():
            for _ in range(values):
                require_room()
                with Work("This value", 100) as work:
                    work.spend(50)

    search(4)
    with pytest.raises(eb.LimitError, match="This search"):
        search(20)
    search(4)


def test_a_median_is_zero_by_symmetry_and_only_so():
    model = eb.Model("m ~ Normal(0, sd=3); y[i] ~ Cauchy(m, 1)")
    assert str(model.observe(y=[-1, 0, 1])["m"].median()) == "0"
    assert model.observe(y=[-1, "1e-25", 1])["m"].median() > 0
    difference = eb.Model("p ~ Beta(3, 4); q ~ Beta(3, 4)").prior("p - q")
    assert str(difference.median()) == "0"
    assert str(difference).startswith("p(p - q),")


def test_the_joint_mle_of_censored_gamma_data():
    y = [1, 2, 4, 7, 11.5]
    model = eb.Model("""
        a ~ Exponential(rate=1); r ~ Exponential(rate=1)
        y[i] ~ Gamma(a, rate=r); z ~ Gamma(a, rate=r)
    """)
    shape = model.observe("z > 9", y=y).mle("a")

    def log(a, r):
        seen = sum(a * mpmath.log(r * t) - r * t - mpmath.loggamma(a) for t in y)
        return seen + mpmath.log(mpmath.gammainc(a, 9 * r, regularized=True))

    slopes = [lambda *at, n=n: mpmath.diff(log, at, n) for n in ((1, 0), (0, 1))]
    expected = mpmath.findroot(slopes, (1.5, 0.25))[0]
    assert float(shape.digits(12)) == pytest.approx(float(expected), rel=1e-11)
    assert not shape.is_proved


def test_a_rate_beside_a_change_point():
    counts = [4, 5, 3, 6] * 10 + [1, 0, 2, 1] * 10
    model = eb.Model("""
        a ~ Exponential(rate=1); b ~ Exponential(rate=1); s ~ DiscreteUniform(1, 80)
        D[t] ~ Poisson(a if t < s else b)
    """)
    below = mass = 0
    for s in range(1, 81):
        early, late = 1 + sum(counts[: s - 1]), 1 + sum(counts[s - 1 :])
        weight = mpmath.gamma(early) / s**early * mpmath.gamma(late) / (82 - s) ** late
        mass += weight
        below += weight * mpmath.gammainc(early, 0, s, regularized=True)
    found = model.observe(D=counts)["a"].cdf(1)
    assert float(found) == pytest.approx(float(below / mass), rel=1e-11, abs=0)
