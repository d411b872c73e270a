"""A weight times a cdf, summed by parts, against Arb's incomplete functions."""

from fractions import Fraction

import pytest
import sympy
from arb_oracle import arb, assert_encloses, ball, flint

from exactbayes.algebra.elementary import power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import Factorial
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import symbol
from exactbayes.algebra.series.by_parts import ByParts, form_of
from exactbayes.algebra.series.term import series_term
from exactbayes.algebra.special import IncompleteBeta, LowerGamma, UpperGamma
from exactbayes.numerics.enclosure import Enclosure

k, x = map(symbol, "kx")
R = sympy.Rational
CHANCES = {
    "beta, rising": (
        IncompleteBeta(R(7, 2), 3 * k - 4, x, 1 - x),
        lambda n, z: z.beta_lower(arb(7) / 2, 3 * n - 4, regularized=True),
    ),
    "beta, falling": (
        IncompleteBeta(2 * k + 1, 9, 1 - x, x),
        lambda n, z: (1 - z).beta_lower(2 * n + 1, 9, regularized=True),
    ),
    "beta, with a parameter that falls": (
        IncompleteBeta(4, 400 - k, x, 1 - x),
        lambda n, z: z.beta_lower(4, 400 - n, regularized=True),
    ),
    "binomial": (
        IncompleteBeta(k, 400 - k, x, 1 - x),
        lambda n, z: z.beta_lower(n, 400 - n, regularized=True),
    ),
    "lower gamma": (LowerGamma(k, 300 * x), lambda n, z: (300 * z).gamma_lower(n, 1)),
    "upper gamma": (UpperGamma(2 * k, 300 * x), lambda n, z: (300 * z).gamma_upper(2 * n, 1)),
}
WEIGHT = power(R(20), k) / Factorial(k) / (k + 1)


def weight(n):
    return Fraction(20**n, int(sympy.factorial(n)) * (n + 1))


@pytest.mark.parametrize("name", CHANCES)
@pytest.mark.parametrize("place", [Fraction(1, 7), Fraction(9, 10)])
def test_the_bound_holds_to_its_last_bit(name, place):
    """A sum would round it, and hide an error in the last twenty."""
    chance, true = CHANCES[name]
    term = series_term(WEIGHT * chance, k, (x,), (place,), 96)
    found = ByParts(term, form_of(WEIGHT * chance, k)).total(3, 50)
    assert_encloses(
        found, lambda z: sum(ball(weight(n)) * true(n, z) for n in range(3, 51)), place, bits=96
    )


@pytest.mark.parametrize("name", CHANCES)
def test_a_wide_parameter_gives_a_sum_that_holds_both_its_ends(name):
    chance, true = CHANCES[name]
    ends = Fraction(1, 4), Fraction(1, 4) + Fraction(1, 2**20)
    function = Evaluation(64).function(Summation(WEIGHT * chance, k, 3, 60), (x,))
    found = function((Enclosure.between(*ends, 64),))
    assert found.accuracy() > 8
    with flint.ctx.workprec(600):
        for z in map(ball, ends):
            assert ball(found).contains(sum(ball(weight(n)) * true(n, z) for n in range(3, 61)))


def test_weights_of_both_signs_go_the_usual_way():
    chance, true = CHANCES["beta, rising"]
    function = Evaluation(64).function(Summation((k - 200) * chance, k, 3, 300), (x,))
    place = Fraction(1, 100)
    formula = lambda z: sum((n - 200) * true(n, z) for n in range(3, 301))  # noqa: E731
    assert_encloses(function((place,)), formula, place, bits=56)
