"""Convergence in the plane, against integrands that are built so that the answer is known.

As a program, it tries a range of seeds: `test_verdicts.py FIRST LAST`.
"""

import random
import sys
from collections import Counter

import pytest
import sympy
from plane_cases import LINE, POSITIVE, a, b, double
from sympy import Rational, nan, oo

import exactbayes as eb
from exactbayes.algebra.conditions import Less
from exactbayes.algebra.elementary import Absolute, Exp, Log, expit, power, sqrt
from exactbayes.algebra.gammas import GammaOf
from exactbayes.algebra.special import NormalCdf


def _on_the_half_line(rng, u):
    """A function of u > 0, and whether its integral by du/u is finite."""
    p, q = (Rational(rng.randint(-2, 4), 2) for _ in range(2))
    shape, is_finite = rng.choice(
        [
            (power(1 + u, -p - q), p > 0 and q > 0),
            (power(1 + u**2, -(p + q) / 2), p > 0 and q > 0),
            (power(1 - u + u**2, -(p + q) / 2), p > 0 and q > 0),
            (Exp(-u), p > 0),
            (Exp(-1 / u), p < 0),
            (Exp(-u - 1 / u), True),
            (Exp(-(Log(u) ** 2)), True),
            (Exp(q * u - sqrt(u)), p > 0 and q <= 0),
            (Less(u, 2), p > 0),
            (Less(2, u), p < 0),
            (Log(1 + u) * power(1 + u, -p - q), p > -1 and q > 0),
            (GammaOf(u + 1) / GammaOf(u + 3), 0 < p < 2),
            (1 / GammaOf(u), p > -1),
        ]
    )
    return power(u, p) * shape, is_finite


def _on_the_line(rng, u):
    """A function of u, and whether its integral is finite."""
    p, q = (Rational(rng.randint(-1, 3), 2) for _ in range(2))
    rounded = Log(6) - Log(2) - Log(3)
    return rng.choice(
        [
            (power(expit(u), p) * power(expit(-u), q), p > 0 and q > 0),
            (Exp(p * u - Exp(u)), p > 0),
            (Exp(p * u - q * Absolute(u)), q > abs(p)),
            (Exp(p * u) * NormalCdf(-u), p > 0),
            (power(1 + u**2, -p), p > Rational(1, 2)),
            (Exp(p * u - q * u**2), q > 0),
            (Exp((u * sqrt(2) - 1) ** 2 / 2 - u**2 + sqrt(2) * u), False),
            (Exp(rounded * u**2), False),
        ]
    )


def drawn(seed):
    """A double integral of a positive function, and whether it is finite."""
    rng = random.Random(seed)
    while not (m := sympy.Matrix(2, 2, lambda *_: rng.choice([-1, 0, 0, 1, 1, 2]))).det():
        pass
    if seed % 2:
        forms = (m[k, 0] * a + m[k, 1] * b + rng.randint(-1, 1) for k in (0, 1))
        (f, first), (g, second) = (_on_the_line(rng, u) for u in forms)
        return double(f * g, LINE, LINE), bool(first and second)
    forms = (a ** m[k, 0] * b ** m[k, 1] for k in (0, 1))
    (f, first), (g, second) = (_on_the_half_line(rng, u) for u in forms)
    return double(f * g / (a * b), POSITIVE, POSITIVE), bool(first and second)


def outcome(seed):
    node, is_finite = drawn(seed)
    if not node.is_double:
        return "undecided"
    found = node.convergence()
    if found.is_finite is None:
        return "undecided"
    return "right" if found.is_finite == is_finite and (is_finite or found.limit is oo) else "wrong"


def test_no_verdict_is_wrong():
    outcomes = Counter(map(outcome, [*range(30), 69, 1561]))
    assert not outcomes["wrong"] and outcomes["right"] > 15


@pytest.mark.parametrize(("curvature", "is_finite"), [(-1, True), (0, False)])
def test_a_power_of_one_variable_by_the_other(curvature, is_finite):
    # Over b it is Gamma(a + 1), which a normal tail outruns.
    node = double(power(b, a) * Exp(curvature * a**2 - a - b), POSITIVE, POSITIVE)
    assert node.convergence().is_finite is is_finite


def test_one_term_of_a_sum_may_be_infinite_alone():
    text = "n ~ Density(1/n, Integers(1, oo)); s ~ Uniform(0, 1); y ~ Cauchy(n, s)"
    assert eb.Model(text).observe(y=3.5).is_proper
    assert eb.Model(text).observe(y=3).is_proper is False


@pytest.mark.parametrize(("weight", "limit"), [(a, nan), (-(a**2), -oo), (Absolute(a), oo)])
def test_the_sign_of_an_infinite_integral(weight, limit):
    assert double(weight * Exp(-(b**2)) / (1 + a**2)).convergence().limit is limit


if __name__ == "__main__":
    outcomes = {seed: outcome(seed) for seed in range(*map(int, sys.argv[1:]))}
    print(Counter(outcomes.values()), [seed for seed in outcomes if outcomes[seed] == "wrong"])
