import pytest
import sympy
from integrand_strategies import cauchy_likelihood, over, x
from sympy import Rational, oo

from exactbayes.algebra.asymptotics import Approach, Behaviour, Undecided, behaviour, limit
from exactbayes.algebra.conditions import FALSE, TRUE
from exactbayes.algebra.convergence import Converges
from exactbayes.algebra.elementary import Absolute, Exp, Log, expit, power, sqrt
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import BetaOf, GammaOf
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import ONE, ZERO, symbol
from exactbayes.algebra.special import IncompleteBeta, NormalCdf, UpperGamma
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import ImproperError, UnsupportedError

a, b, k = symbol("a"), symbol("b"), symbol("k")
HALF = Rational(1, 2)
DECAY = power(x, -6) * Exp(-27 / x) * power(Exp(-1 / x) - Exp(-20 / x), -6)
LITTERS = over(
    ProductOver, lambda y, n: BetaOf(x + y, 3 * x + n - y) / BetaOf(x, 3 * x), [0, 2, 5], [9, 8, 5]
)


@pytest.mark.parametrize(
    ("expr", "point", "expected"),
    [
        (x * (1 - Exp(-1 / x)), oo, 1),
        (x**2 * (x * Log(1 + 1 / x) - 1 + 1 / (2 * x)), oo, Rational(1, 3)),
        (power(1 + 3 / x, x), oo, Exp(3)),
        (power(x, x), ZERO, 1),
        (Exp(x) * (1 - expit(x)), oo, 1),
        (GammaOf(x + HALF) / GammaOf(x) / sqrt(x), oo, 1),
        (x * GammaOf(x), ZERO, 1),
        (x * Exp(x * x / 2) * NormalCdf(-x) * sqrt(2 * sympy.pi), oo, 1),
        (IncompleteBeta(2, 3, x, 1 - x) / x**2, ZERO, 6),
        (over(Summation, lambda y: x * Log(1 + y / x), [1, 0, 4, 4]), oo, 9),
        (x**6 * cauchy_likelihood([1, 2.5, 7]), -oo, 1),
        (Log(x) / (x - 1), ONE, 1),
        (Exp(x) - x**9, oo, oo),
        (Log(x), ZERO, -oo),
    ],
    ids=str,
)
def test_limits(expr, point, expected):
    found, expected = limit(expr, Approach(x, point)), sympy.S(expected)
    evaluation = Evaluation(100)
    assert found == expected or evaluation.enclosure(found).overlaps(evaluation.value(expected))


def test_free_symbols_need_their_signs():
    ratio = GammaOf(a * x + 3) / GammaOf(a * x)
    with pytest.raises(Undecided, match="depends on a"):
        behaviour(ratio, Approach(x, oo))
    found = behaviour(ratio, Approach(x, oo), lambda c: 1 if c == a else None)
    assert found == Behaviour(found.coefficient, 3, 0, 0)
    assert Evaluation(64).enclosure(substitute(found.coefficient, {a: 2 * ONE})).overlaps(8)


@pytest.mark.parametrize(
    ("body", "lower", "upper", "expected"),
    [
        (DECAY / x, 0, oo, oo),
        (DECAY / x**2, 0, oo, None),
        (LITTERS / power(x, Rational(3, 2)), 0, oo, None),
        (LITTERS / x, 0, oo, oo),
        (x / (1 + x**2), -oo, oo, sympy.nan),
        (-x / (1 + x**2), 0, oo, -oo),
        (1 / (x * Log(x)), 2, oo, oo),
        (1 / (x * Log(x) ** 2), 2, oo, None),
        (1 / (1 - Exp(-x)), 0, 1, oo),
        (1 / (3 * x - 1) ** 2, 0, 1, oo),
        (1 / (3 * x - 1) ** 2, 1, oo, None),
        (1 / sqrt(Absolute(3 * x - 1)), 0, 1, None),
        (1 / (x**2 - 2), 0, 3, sympy.nan),
        (over(ProductOver, lambda y: 1 / Absolute(x - y), [1, 4, 9]), 3, 5, oo),
        (GammaOf(2 * x) / GammaOf(x) ** 2 / power(4 * ONE, x) / x**2, 1, oo, None),
        (Exp(x**2 / 2) * NormalCdf(-x), 0, oo, oo),
        (UpperGamma(x, 3) * Exp(-x), 0, oo, None),
        (Exp(-x) / UpperGamma(x, 3), 0, oo, oo),
        (sqrt(x) * Exp(-x) / UpperGamma(x, 3), 0, oo, None),
        (IncompleteBeta(x, HALF, HALF, HALF) * power(2 * ONE, x), 1, oo, oo),
        (IncompleteBeta(x, HALF, HALF, HALF) * power(2 * ONE, x) / x, 1, oo, None),
        (over(ProductOver, lambda y: 1 / (y + Log(x)), [1, 2]) / x, 1, oo, None),
        (Log(1 + Log(1 + x)) * Exp(-x), 0, oo, None),
        (power(x, -1 - Rational(1, 10**30)), 1, oo, None),
        (Exp(-x) + Rational(1, 10**300) / (1 + x), 0, oo, oo),
    ],
    ids=lambda part: str(part)[:40],
)
def test_convergence(body, lower, upper, expected):
    """The expected limit, or None where it is finite."""
    integral = Integral(body, x, lower, upper)
    verdict = integral.convergence()
    assert verdict.is_finite is (expected is None)
    if expected is not None:
        assert verdict.limit is expected
        with pytest.raises(ImproperError, match="diverges"):
            Evaluation(64).value(integral)


def test_the_reason_names_the_power():
    assert Integral(x / (1 + x**2), x, 0, oo).convergence().reason == "falls like x^-1"
    assert Integral(1 / (1 - x) ** 2, x, 0, 1).convergence().reason.endswith("^-2 near 1")


def test_a_pole_with_no_formula_is_undecided_and_located():
    integral = Integral(1 / (Exp(x) - 3), x, 0, 2)
    assert integral.convergence().is_finite is None
    for question in (Converges, Evaluation(64).value):
        with pytest.raises(UnsupportedError, match=r"near x = 1\.0986"):
            question(integral)


def test_an_inner_infinite_sum_is_undecided():
    verdict = Integral(Summation(1 / (k + x) ** 2, k, 1, oo), x, 0, oo).convergence()
    assert verdict.is_finite is None


@pytest.mark.parametrize(
    ("shape", "rate", "holds"), [(1, 1, TRUE), (0, 1, FALSE), (1, 0, FALSE), (1, -1, FALSE)]
)
def test_free_symbols_give_a_condition(shape, rate, holds):
    verdict = Integral(power(x, a - 1) * Exp(-b * x), x, 0, oo).convergence()
    assert verdict.is_finite is None
    assert substitute(verdict.condition, {a: shape * ONE, b: rate * ONE}) is holds


def test_no_condition_where_a_pole_may_be_inside():
    assert Integral(Exp(-x) / (x + a), x, 0, oo).convergence().condition is None
