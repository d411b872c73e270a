import math
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from notation_strategies import rational_samples, value_at_point

import exactbayes as eb
from exactbayes.algebra.conditions import AllOf, AtMost, Equal, If, Less, Not, Whole
from exactbayes.algebra.elementary import Exp, Largest, Power
from exactbayes.algebra.evaluation import Evaluation, exact_value
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import symbol
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Data, Element, Length, Vector
from exactbayes.errors import DataError, ModelError
from exactbayes.language import canonical_name, parse_expression, parse_number, parse_term

a, b, i, j, x, y = map(symbol, "abijxy")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2*3^2 - -2^2", 22),
        ("2^3^2", 512),
        ("2**-1*4", 2),
        ("8/4/2", 1),
        ("8/(4/2)", 4),
        ("8/-(4*2)", -1),
        ("1 - 2 - 3", -4),
        ("-3!", -6),
        ("2^3!", 64),
        ("0.1", Fraction(1, 10)),
        (".5 + 1. + 1_000", Fraction(2003, 2)),
        ("95.6%", Fraction(239, 250)),
        ("1e-400", Fraction(1, 10**400)),
        ("10^(-70)", Fraction(1, 10**70)),
        ("1" + "0" * 5000, 10**5000),
        ("1 < 2 < 2", 0),
        ("not 1 > 2 and 2 > 3", 0),
        ("1 < 2 or 1 < 2 and 2 < 1", 1),
        ("1 if 2 < 1 else 2 if 1 < 2 else 3", 2),
        ("3 not in {1, 2} and 3 in Integers(3, 3) and 3 not in Reals(3, oo)", 1),
        ("ceil(2.5) + choose(5, 2)", 13),
        ("var([1, 2, 6])", 7),
        ("sum(k^2 for k in 1..4) + product(k, k, 1, 4)", 54),
        ("sum(1, k, 1/2, 5/2) + sum(k, k, 1/2, 5/2) + len(k for k in 3..1)", 5),
        ("2 × 3² − 6 ÷ 2 + 10⁻¹ · ½ + √4", Fraction(341, 20)),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_numbers_are_exact(text, value):
    assert exact_value(parse_number(text), 10**5) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [("erf(0.3)", math.erf(0.3)), ("log10(2)", math.log10(2)), ("Γ(0.3)", math.gamma(0.3))],
)
def test_functions_agree_with_pythons(text, value):
    lower, upper = Evaluation(80).enclosure(parse_number(text)).fractions()
    assert float(lower) == pytest.approx(value, rel=1e-14) == float(upper)


@settings(max_examples=max(150, settings().max_examples))
@given(rational_samples)
def test_a_generated_text_has_the_value_that_python_gives_it(sample):
    assert value_at_point(parse_expression(sample.text, vectors=["y"])) == sample.value


def test_enormous_numbers_stay_powers():
    assert parse_number("1e-300000") == Power(10, -300000)
    assert parse_number("0.5^(10^9)").args == (sympy.Rational(1, 2), 10**9)


@pytest.mark.parametrize(
    ("text", "expr"),
    [
        ("a > b", Less(b, a)),
        ("a = b", Equal(a, b)),
        ("a ≠ b", Not(Equal(a, b))),
        ("a < x ≤ b", AllOf(Less(a, x), AtMost(x, b))),
        ("x ∈ Integers(a, ∞)", AllOf(Whole(x), AtMost(a, x))),
        ("a if x else b", If(Not(Equal(x, 0)), a, b)),
        ("e^x", Exp(x)),
        ("[a,\n b]", Vector(a, b)),
        ("sum(y)", Summation(Element(y, i), i, 1, Length(y))),
        ("sum(y[j])", Summation(Element(y, i), i, 1, Length(y))),
        ("sum(i*y) + y[1]*0", Summation(i * Element(y, j), j, 1, Length(y))),
        ("integral(x, x, 1, 0)", -Integral(x, x, 0, 1)),
        ("max(a, b)", Largest(a, b)),
    ],
)
def test_nodes(text, expr):
    assert parse_expression(text) == expr


def test_a_defined_name_shadows_a_constant():
    assert parse_expression("e*pi", defined=["e"]) == symbol("e") * sympy.pi


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sum(x*y)", 1 * 4 + 2 * 6 + 3 * 11),
        ("sum((y - mean(y))^2)", 9 + 1 + 16),
        ("sum((y[i] - mean(y))^2)", 26),
        ("sum(y*x[i])", 49),
        ("sum(y - y[1])", 9),
        ("sum(y[x])", 21),
        ("sum(y > 5)", 2),
        ("max(y/x)", 4),
        ("all(y > x)", 1),
        ("sum(sum(x*y[j]), j, 1, 2)", 60),
    ],
)
def test_vectors_work_element_by_element(text, value):
    data = {x: Data("x", [1, 2, 3]), y: Data("y", [4, 6, 11])}
    expr = substitute(parse_expression(text, vectors="xy"), data)
    assert exact_value(expr, 1000) == value


@pytest.mark.parametrize("short", [x, y])
def test_vectors_of_unequal_length_are_never_truncated(short):
    data = {x: Data("x", [1, 2, 3]), y: Data("y", [4, 6, 11]), short: Data("short", [1, 2])}
    with pytest.raises(DataError, match="short has 2 values"):
        exact_value(substitute(parse_expression("sum(x*y)", vectors="xy"), data), 1000)


@pytest.mark.parametrize(("m", "n"), [(2, 6), (6, 2), (0, 1), (9, 9)])
def test_a_range_that_turns_out_reversed_is_empty(m, n):
    counted = sum(len(range(k, m + 1)) for k in range(1, n + 1))
    assert eb.Value("sum(sum(1, j, k, m), k, 1, n)").subs(m=m).subs(n=n) == counted
    assert eb.Value("product(2, j, 5, n)").subs(n=n) == 2 ** len(range(5, n + 1))


def test_names():
    assert parse_expression("λ + lambda_ + 𝜆") == 3 * symbol("lambda")
    assert [*map(canonical_name, ["µ", "ϕ0", "σ_θ", "N"])] == ["mu", "phi0", "sigma_theta", "N"]


def test_terms_nest():
    mixture = parse_term("Mixture([1/4, 3/4], [Beta(2, 8), Truncated(Flat(), lower=a)])")
    weights, (first, second) = mixture.args
    assert weights == Vector(sympy.Rational(1, 4), sympy.Rational(3, 4))
    assert (first.name, first.args) == ("Beta", (2, 8))
    assert (second.args[0].name, second.keywords) == ("Flat", (("lower", a),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x", r"column 2 .*\* is missing between 2 and x"),
        ("(a + b)(a - b)", r"\* is missing"),
        ("n(1 - p)", r"\* is missing"),
        ("Nλ", r"N\*λ"),
        ("a +\n expp(b)", r"Line 2, column 2 .*Did you mean exp\?"),
        ("(a + b", "column 1 .*never closed"),
        ("a + b)", "column 6 .*closes nothing"),
        ("1/(2 - 2)", "divides by zero"),
        ("0^-1", "divides by zero"),
        ("oo - oo", "undefined"),
        ("1 + log(-2)", "column 5 .*negative"),
        ("x == 1 or 2", "Expected a condition"),
        ("x in [0, 1]", "closed interval"),
        ("[1, 2]*3", "not a list"),
        ("[1, 2][3]", "no number 3"),
        ("sum(a*b)", "which vector"),
        ("binomial(3)", r"binomial\(a, b\)"),
        ("n!!", "Expected the end"),
        ("|x|", "abs"),
        ("2*Beta(1, 1)", "distribution"),
        ("__import__('os')", "character '"),
        ("", "Expected a number"),
        (None, "Expected text"),
    ],
)
def test_errors_say_where_and_why(text, message):
    with pytest.raises(ModelError, match=message):
        parse_expression(text)


def test_a_name_is_not_a_number():
    with pytest.raises(ModelError, match="abc is not a number"):
        parse_number("abc")


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("betainc(2.5, 3.5, 0.3)", lambda: mpmath.betainc(2.5, 3.5, 0, "0.3", regularized=True)),
        ("gammainc(2.5, 3)", lambda: mpmath.gammainc(2.5, 0, 3, regularized=True)),
        ("gammaincc(2.5, 3)", lambda: mpmath.gammainc(2.5, 3, regularized=True)),
        ("hyp1f1(1.5, 4, -2)", lambda: mpmath.hyp1f1(1.5, 4, -2)),
        ("polygamma(1, 2.5)", lambda: mpmath.psi(1, 2.5)),
        ("tan(1)", lambda: mpmath.tan(1)),
    ],
)
def test_the_special_functions_that_results_print(text, reference):
    assert float(eb.Value(text)) == pytest.approx(float(reference()), rel=1e-13)


@pytest.mark.parametrize("text", ["tan(2)", "hyp1f1(3, 1, 2)", "gammaincc(-1/2, 2)"])
def test_a_special_function_outside_its_domain(text):
    with pytest.raises(eb.ModelError, match="defined only for"):
        eb.Value(text)
