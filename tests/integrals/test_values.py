"""Integrals against closed forms and against Arb's own integrator."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import sympy
from arb_oracle import arb, assert_encloses, ball, flint
from hypothesis import given
from hypothesis import strategies as st
from integrand_strategies import cauchy_likelihood, few, over, student_tails, x
from sympy import Rational, oo

from exactbayes.algebra.conditions import Less
from exactbayes.algebra.elementary import Absolute, Exp, Floor, Largest, Log, expit, power, sqrt
from exactbayes.algebra.evaluation import Evaluation, exact_value
from exactbayes.algebra.gammas import GammaOf
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import HALF, ONE, derivative, rational, symbol
from exactbayes.algebra.root import Root
from exactbayes.algebra.special import IncompleteBeta, Kummer, NormalCdf, UpperGamma
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import LimitError, ModelError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.progress import Work

t, k = symbol("t"), symbol("k")
PREC, BITS = 110, 100
shapes = st.builds(lambda m, e: m * Fraction(10) ** e, st.integers(1, 99), st.integers(-3, 5))
scales = st.builds(lambda m, e: m * Fraction(10) ** e, st.integers(1, 9), st.integers(-30, 30))
samples = st.lists(st.integers(-300, 300).map(lambda n: Fraction(n, 10)), min_size=2, max_size=6)


def proved(expr, prec=PREC):
    evaluation = Evaluation(prec)
    value = evaluation.enclosure(expr)
    assert not evaluation.is_estimate
    return value


@few
@given(shapes, shapes)
def test_beta_kernels(a, b):
    kernel = power(x, rational(a - 1)) * power(1 - x, rational(b - 1))
    beta = lambda a, b: (a.lgamma() + b.lgamma() - (a + b).lgamma()).exp()  # noqa: E731
    assert_encloses(proved(Integral(kernel, x, 0, 1)), beta, a, b, bits=BITS)


@few
@given(shapes, scales, st.sampled_from([1, -1]))
def test_gamma_and_inverse_gamma_kernels(shape, rate, sign):
    kernel = power(x, rational(sign * shape - 1)) * Exp(-rational(rate) * x**sign)
    found = proved(Integral(kernel, x, 0, oo))
    assert_encloses(found, lambda a, b: a.gamma() / b**a, shape, rate, bits=BITS)


@given(scales, scales)
def test_a_normal_kernel_is_found_wherever_it_is(mean, sd):
    kernel = Exp(-(((x - rational(mean)) / rational(sd)) ** 2) / 2)
    found = proved(Integral(kernel, x, -oo, oo))
    assert_encloses(found, lambda sd: sd * (2 * arb.pi()).sqrt(), sd, bits=BITS)


@given(shapes)
def test_student_kernels(df):
    kernel = power(1 + x**2 / rational(df), rational(-(df + 1) / 2))

    def constant(n):
        return (n * arb.pi()).sqrt() * ((n / 2).lgamma() - ((n + 1) / 2).lgamma()).exp()

    assert_encloses(proved(Integral(kernel, x, -oo, oo)), constant, df, bits=BITS)


@pytest.mark.parametrize("z", [-3, 5, 40, 1000, 10**6])
def test_tails_keep_their_relative_accuracy(z):
    found = proved(Integral(Exp(-(x**2)), x, z, oo))
    assert_encloses(found, lambda z: z.erfc() * arb.pi().sqrt() / 2, z, bits=BITS)


def assert_agrees_with_arb(found, function, lower, upper):
    assert found.accuracy() >= BITS
    with flint.ctx.workprec(180):
        theirs = flint.acb.integral(function, lower, upper, abs_tol=ball(found).mid() / 2**140).real
        assert theirs.rel_accuracy_bits() > BITS + 10
        assert theirs.overlaps(ball(found))


def product(factors):
    return math.prod(factors, start=flint.acb(1))


@few
@given(samples, st.integers(-30, 30))
def test_cauchy_locations_agree_with_arb(ys, upper):
    found = proved(Integral(cauchy_likelihood(ys), x, -40, upper))
    assert_agrees_with_arb(
        found, lambda z, _: product(1 / (1 + (ball(y) - z) ** 2) for y in ys), -40, upper
    )


@few
@given(samples)
def test_logistic_slopes_agree_with_arb(doses):
    likelihood = over(ProductOver, lambda u: expit(x * u / 10), doses)
    found = proved(Integral(x**2 * Exp(-(x**2) / 8) * likelihood, x, -3, 9))

    def function(z, _):
        chances = (1 / (1 + (-z * ball(u) / 10).exp()) for u in doses)
        return z**2 * (-z * z / 8).exp() * product(chances)

    assert_agrees_with_arb(found, function, -3, 9)


@few
@given(st.lists(st.integers(0, 30), min_size=2, max_size=3))
def test_dispersions_agree_with_arb(counts):
    likelihood = over(ProductOver, lambda y: GammaOf(x + y) / GammaOf(x) / power(x + 4, y), counts)

    def function(z, _):
        return product((z + j) / (z + 4) for y in counts for j in range(y))

    assert_agrees_with_arb(proved(Integral(likelihood, x, 0, 20)), function, 0, 20)


@pytest.mark.parametrize(
    ("body", "lower", "upper", "expected"),
    [
        (Log(x) * Log(1 - x), 0, 1, lambda: 2 - arb.pi() ** 2 / 6),
        (Exp(-(Log(x) ** 2) / 18) / x, 0, oo, lambda: 3 * (2 * arb.pi()).sqrt()),
        (1 / (x * Log(x) ** 2), 2, oo, lambda: 1 / arb(2).log()),
        (1 / (x * (1 + Log(x) ** 2)), 0, oo, arb.pi),
        (1 / ((x - 3) * (1 + Log(3 - x) ** 2)), 2, 3, lambda: -arb.pi() / 2),
        (Exp(-Absolute(x - sympy.pi)), -oo, oo, lambda: arb(2)),
        (Largest(0, 1 - Absolute(3 * x - 1)), -5, 5, lambda: arb(1) / 3),
        (Less(Exp(x), 3) * x, 0, 2, lambda: arb(3).log() ** 2 / 2),
        (Floor(x) * Exp(-x), 0, oo, lambda: 1 / (arb(1).exp() - 1)),
        (1 / sqrt(2 - x**2), -sqrt(2 * ONE), sqrt(2 * ONE), arb.pi),
        (1 / sqrt(Absolute(4 * x - 1)), 0, 1, lambda: (1 + arb(3).sqrt()) / 2),
        (x**3 / (Exp(x) - 1), 0, oo, lambda: arb.pi() ** 4 / 15),
        (GammaOf(x) / GammaOf(x + 3), 1, oo, lambda: (arb(4) / 3).log() / 2),
        (power(expit(x), 3) * power(1 - expit(x), 5), -oo, oo, lambda: arb(1) / 105),
        (Exp(-(x**2) / 2) * power(NormalCdf(x), 20), -oo, oo, lambda: (2 * arb.pi()).sqrt() / 21),
        (UpperGamma(Rational(5, 2), x), -1, oo, lambda: arb(7) / 2),
        (
            IncompleteBeta(x, 2, HALF, HALF),
            0,
            oo,
            lambda: (1 + 1 / arb(4).log()) / arb(2).log(),
        ),
        (
            Kummer(2, 5, x),
            -3,
            2,
            lambda: 4 * (arb(2).hypgeom_1f1(1, 4) - arb(-3).hypgeom_1f1(1, 4)),
        ),
        (student_tails(2, x - 1), -oo, oo, lambda: arb(1)),
        (NormalCdf(x + 3) - NormalCdf(x), -oo, oo, lambda: arb(3)),
        (IncompleteBeta(2, 3, x, 1 - x), -1, 2, lambda: arb(8) / 5),
        (
            Exp(-(x**2)) + 10**9 * Exp(-(10**18) * (x - 10**6) ** 2),
            -oo,
            oo,
            lambda: 2 * arb.pi().sqrt(),
        ),
    ],
    ids=lambda part: "" if callable(part) else str(part)[:40],
)
def test_closed_forms(body, lower, upper, expected):
    assert_encloses(proved(Integral(body, x, lower, upper)), expected, bits=BITS)


def test_a_polynomial_that_is_far_larger_just_outside_the_range():
    ks = list(range(1, 71))
    found = proved(
        Integral(over(ProductOver, lambda k: 1 - x + x / power(2 * ONE, k), ks), x, 0, 1)
    )
    coefficients = [Fraction(1)]
    for k in ks:
        slope = Fraction(1, 2**k) - 1
        pairs = zip([*coefficients, 0], [0, *coefficients], strict=True)
        coefficients = [a + b * slope for a, b in pairs]
    assert found.accuracy() >= BITS
    assert found.overlaps(sum(c / (n + 1) for n, c in enumerate(coefficients)))


@pytest.mark.parametrize(
    ("body", "lower", "upper"),
    [
        (x * Exp(-(x**4)), -oo, oo),
        (x * cauchy_likelihood([-2.5, -1, 0, 1, 2.5]), -oo, oo),
        (x**3 * (Exp(-((x - 2) ** 2)) + Exp(-((x + 2) ** 2))), -oo, oo),
        (Log(x) - Log(1 - x), 0, 1),
    ],
)
def test_an_odd_integrand_gives_an_exact_zero(body, lower, upper):
    assert Evaluation(64).value(Integral(body, x, lower, upper)) == 0


def test_a_polynomial_has_an_exact_integral():
    assert exact_value(Integral(x**2 * (1 - x / 2) ** 2, x, -1, 1), 100) == Fraction(23, 30)


def test_any_other_zero_is_enclosed_beside_the_size_of_its_halves():
    found = proved(Integral((x - 1) * Exp(-x), x, 0, oo))
    assert not found.is_point
    assert found.overlaps(0) and found.magnitude() < -BITS


def test_a_quantile_at_the_far_end_of_a_tiny_shape():
    kernel = power(x, Rational(-999, 1000)) * Exp(-x)
    cdf = Integral(kernel, x, 0, t) / Integral(kernel, x, 0, oo)
    found = proved(Root(cdf - Rational(1, 40), t, 0, oo))
    assert_encloses(found, lambda a: ((a + 1).gamma() / 40) ** 1000, Fraction(1, 1000), bits=90)


@pytest.mark.parametrize("accuracy", [3, 60])
def test_enclosed_ends_and_parameters_are_covered(accuracy):
    wide = Enclosure.between(1, 1 + Fraction(1, 2**accuracy), PREC)
    function = Evaluation(PREC).function(Integral(Exp(-t * x), x, 0, t), (t,))
    found = function((wide,))
    for end in (wide.lower(), wide.upper()):
        assert found.overlaps((1 - (-end * end).exp()) / end)
    assert found.accuracy() >= accuracy - 10


def test_an_inner_infinite_sum_gives_a_labelled_estimate():
    evaluation = Evaluation(30)
    found = evaluation.value(Integral(Summation(power(x, k) / k**2, k, 1, oo), x, 0, ONE / 2))
    assert evaluation.is_estimate

    def expected():
        return (arb.pi() ** 2 / 12 - arb(2).log() ** 2 / 2 + arb(2).log() - 1) / 2

    assert_encloses(found, expected, bits=24)


def test_leibniz_rule():
    slope = derivative(Integral(Exp(-t * x), x, t, 2), t)

    def expected(t):
        value = ((-t * t).exp() - (-2 * t).exp()) / t
        return -2 * (-t * t).exp() + 2 * (-2 * t).exp() / t - value / t

    assert_encloses(proved(substitute(slope, {t: ONE / 2})), expected, Fraction(1, 2), bits=BITS)


def test_refusals():
    with pytest.raises(ModelError, match="t has no value"):
        proved(Integral(Exp(-t * x), x, 0, 1))
    with pytest.raises(LimitError, match="360 digits"):
        proved(Integral(Exp(-x), x, 0, 1), 5000)


@pytest.mark.parametrize("patience", [3, 40, 200])
def test_an_interruption_leaves_the_pieces_usable(monkeypatch, patience):
    integral = Integral(1 / (patience**2 + x**2), x, -oo, oo)
    calls, spend = iter(range(patience)), Work.spend

    def interrupted(work, amount):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        spend(work, amount)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Work, "spend", interrupted)
        proved(integral)
    assert_encloses(proved(integral), lambda: arb.pi() / patience, bits=BITS)


def test_threads_share_the_pieces():
    body = 1 / (49 + x**2)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda end: proved(Integral(body, x, -oo, end)), range(8)))
    for end, value in enumerate(found):
        assert_encloses(value, lambda z: ((z / 7).atan() + arb.pi() / 2) / 7, end, bits=BITS)
