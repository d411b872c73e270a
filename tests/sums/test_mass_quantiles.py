"""Quantiles of counts whose masses are sums, found from the bulk outward."""

import math
from fractions import Fraction
from itertools import accumulate

import pytest
import sympy

from exactbayes.algebra.elementary import Exp, Largest, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import Choose, Factorial
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.mass_quantile import quantile_by_masses
from exactbayes.algebra.node import HALF, INFINITY, ZERO, symbol
from exactbayes.numerics import cells

k, n = map(symbol, "kn")
R = sympy.Rational
LEVELS = [R(1, 1000), R(1, 40), R(3, 10), R(3, 5), R(39, 40)]


def poisson(rate, count):
    return power(R(rate), count) * Exp(-R(rate)) / Factorial(count)


def halved(prior):
    """The mass of a Binomial(n, 1/2), mixed over n."""
    return Summation(prior * Choose(n, k) * power(HALF, n), n, k, INFINITY)


def poisson_mass(rate, count):
    return math.exp(count * math.log(rate) - rate - math.lgamma(count + 1))


def first_to_reach(level, masses):
    return next(count for count, cdf in enumerate(accumulate(masses)) if cdf >= level)


def quantile(mass, level, upper=INFINITY):
    return Evaluation(64).value(quantile_by_masses(mass, k, ZERO, upper, level))


@pytest.mark.parametrize("level", LEVELS)
def test_a_second_peak_is_not_overlooked(level):
    """Half of a Poisson count is a Poisson count."""
    mass = halved(poisson(6, n) / 3 + 2 * poisson(70, n) / 3)
    true = (poisson_mass(3, j) / 3 + 2 * poisson_mass(35, j) / 3 for j in range(200))
    assert quantile(mass, level) == first_to_reach(level, true)


def test_the_masses_far_below_the_bulk_are_not_needed(monkeypatch):
    monkeypatch.setattr(cells, "MOST_WORK", 200_000)
    true = first_to_reach(0.025, (poisson_mass(200, j) for j in range(400)))
    assert quantile(halved(poisson(400, n)), R(1, 40)) == true


def test_a_level_on_a_step_of_the_cdf():
    mass = Summation(Choose(n, k) * power(HALF, n), n, Largest(1, k), 30) / 30
    masses = (sum(Fraction(math.comb(m, j), 30 << m) for m in range(1, 31)) for j in range(4))
    step = R(sum(masses))
    assert quantile(mass, step, R(30)) == 3
    assert quantile(mass, step + R(1, 10**15), R(30)) == 4
