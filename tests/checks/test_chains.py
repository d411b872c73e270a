"""Derivations, line by line."""

import pytest

import exactbayes as eb

POSITIVE = ["a > 0", "b > 0", "t > 0"]
UNIFORMS = "product((0 <= y[i] <= t)/t, i, 1, n)"
NORMALS = "product(exp(-(y[i] - m)^2/(2*v))/sqrt(2*pi*v), i, 1, n)"


@pytest.mark.parametrize(
    ("text", "assume"),
    [
        ("sqrt(x^2) = abs(x)", []),
        ("max(a, b) = (a + b + abs(a - b))/2", []),
        ("sum((y - m)^2) = (len(y) - 1)*var(y) + len(y)*(mean(y) - m)^2", []),
        ("sum(y[i], i, 1, n) = y[1] + sum(y[i], i, 2, n)", []),
        ("sum(E[m]*t, m, 1, n) = t*sum(E)", []),
        ("product(k, k, 1, n) = n!", []),
        ("product(a + k, k, 1, n) = gamma(a + n + 1)/gamma(a + 1)", POSITIVE),
        ("sum(1/(k*(k + 1)), k, 1, n) = n/(n + 1)", []),
        ("sum(k*k!, k, 1, n) = (n + 1)! - 1", []),
        ("(1 - r)^2*sum(k*r^k, k, 1, n) = r*(1 - (n + 1)*r^n + n*r^(n + 1))", []),
        ("product(x[i + 1]/x[i], i, 1, n - 1) = x[n]/x[1]", []),
        ("sum(x[i + 1], i, 0, n - 1) = sum(x[i], i, 1, n)", []),
        ("sum(sum(1, j, i, n), i, 1, n) = n*(n + 1)/2", []),
        ("sum(a, i, 2, n) = (n - 1)*a", []),
        ("sqrt(x)^2 = abs(x)", []),
        ("exp(log(x - 1)) = abs(x - 1)", []),
        ("integral(1/x, x, a, b) = log(b/a)", POSITIVE),
        ("integral(exp(a*x), x, 0, b) = (exp(a*b) - 1)/a", POSITIVE),
        ("integral(u^a*exp(-b*u), u, 0, oo) = integral((u/b)^a*exp(-u)/b, u, 0, oo)", POSITIVE),
        ("integral(exp(-x^2/2), x, -oo, z) = sqrt(2*pi)*Phi(z)", []),
        ("sum(k*binomial(n, k)*p^k*(1 - p)^(n - k), k, 0, n) = n*p", ["0 < p < 1"]),
        ("a*x^2 + 2*b*x = a*(x + m)^2 - a*m^2", ["m = b/a"]),
        ("product(t^y[i]) = t^6", ["y = [1, 2, 3]"]),
        ("0.2*0.9/(0.2*0.9 + 0.8*0.1) = 0.18/0.26 ≈ 0.692 = 69%", []),
        ("E[t] = integral(t * 2*t, t, 0, 1) = 2/3.", []),
        ("(a + b)^2 =\n a^2 + 2*a*b\n + b^2,", []),
    ],
)
def test_right_steps_are_proved(text, assume):
    assert eb.check_steps(text, assume=assume).status == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(x^2) = x",
        "(x^2)^a = x^(2*a)",
        "sqrt((x - 1000)^2) = 1000 - x",
        "(x == 12345) = 0",
        "(x < 1) = (x <= 1)",
        "max(a, b)*c = max(a*c, b*c)",
        "integral(x^a, x, 0, 1) = 1/(a + 1)",
        "integral(1/x^2, x, -1, 1) = -2",
        "integral(1/(x - 3), x, 1, 2) = log(2)",
        "integral(x, x, a, b) = (a^2 - b^2)/2",
        "sum(r^k, k, 0, oo) = 1/(1 - r)",
        "sum(min(k, 100), k, 1, n) = n*(n + 1)/2",
        "sum(x[i]*y[i], i, 1, n) = sum(x[i], i, 1, n) * sum(y[i], i, 1, n)",
        "product(a*y[i], i, 1, n) = a*product(y[i], i, 1, n)",
        "product(y[i]^2, i, 1, n)^(1/2) = product(y[i], i, 1, n)",
        "product(k - 3, k, 1, n) = 1",
        "sum(1/(k*(k + 1)), k, 2, n) = n/(n + 1)",
        "sum(1/(k*(k + 1)) + (k == 50), k, 1, n) = n/(n + 1)",
        "sum(sum(1, j, 5, i), i, 1, n) = sum(i - 4, i, 1, n)",
        "sum(sum(2^j, j, 0, i - 3), i, 1, n) = sum(2^(i - 2) - 1, i, 1, n)",
        "sqrt(x)^2 = 2*x",
        "(x > 0)*log(x) = log(abs(x))",
        "exp(pi*sqrt(163)) = 262537412640768744",
        "erf(30) = 1",
        "1/3 = 0.34",
        "1/3 = 0.33 = 0.330",
    ],
)
def test_wrong_steps_are_refuted(text):
    assert eb.check_steps(text).status == "refuted"


@pytest.mark.parametrize(
    ("text", "wrt", "is_right"),
    [
        (f"{NORMALS} ∝ exp(-n*(m - mean(y))^2/(2*v))", "m", True),
        (f"{NORMALS} ∝ exp(-sum((y - m)^2)/(2*v))", "m, v", False),
        (f"{UNIFORMS} ∝ (t > max(y))/t^n", "t", True),
        (f"{UNIFORMS} ∝ 1/t^n for t > max(y)", "t", True),
        (f"{UNIFORMS} ∝ 1/t^n", "t", False),
        ("(N >= 3)/N ∝ (N > 3)/N", "N", False),
        ("exp(t) ∝ a*exp(t)", "t", True),
        ("exp(t) ∝ (a > 0)*exp(t)", "t", False),
        ("t ∝ 0", "t", False),
        ("0 ∝ t", "t", False),
        ("posterior ∝ t*t^2 ∝ 3*t^3", "t", True),
        ("p(t | y) ∝ t*t^2 for t > 0\np(t | y) = 4*t^3", "t", True),
        ("p(t | y) = t*t^2\np(t | y) = 4*t^3", "t", False),
    ],
)
def test_proportion(text, wrt, is_right):
    assume = ["v > 0", "t > 0", "N in Integers(1, oo)", *["y[i] > 0"] * ("product" in text)]
    status = eb.check_steps(text, wrt=wrt, assume=assume).status
    assert status == ("proved" if is_right else "refuted")


def test_an_inner_range_may_be_empty():
    assert eb.check_steps("sum(sum(1, j, i, m), i, 1, n) = sum(min(j, n), j, 1, m)")


def test_each_line_has_its_verdict_and_blank_ones_do_not_count():
    verdict = eb.check_steps(
        """
        p(t | y) ∝ p(y | t) * p(t)

          ∝ binomial(n, y) * t^y * (1 - t)^(n - y) * 6*t*(1 - t)
          ∝ t^(y + 1) * (1 - t)^(n - y + 1)

          ∝ t^(y + 1)
          = t * t^y
        """,
        wrt="t",
        assume=["0 < t < 1", "n in Integers(0, oo)", "y in Integers(0, n)"],
    )
    statuses = {number: line.status for number, line in verdict.lines.items()}
    assert statuses == {3: "proved", 4: "refuted", 5: "proved"}
    assert verdict.first_error == 4 and not verdict
    assert verdict.lines[3].constant.subs(n=5, y=2) == 60
    assert "(1 - t)^(n - y + 1) was dropped" in verdict.hint


def test_what_was_not_judged_is_said():
    verdict = eb.check_steps("p(t | y) ∝ p(y | t) * p(t) ∝ 2*t ∝ t", wrt="t")
    assert "p(y | t) * p(t) is in words" in verdict.reason


def test_a_missing_assumption_is_the_hint():
    assert "x > 0" in eb.check_steps("sqrt(x^2) = x").hint


@pytest.mark.parametrize(
    ("text", "assume"),
    [("log(-x^2 - 1) = 3", []), ("x = x + 1", ["x > 0", "exp(x) < x"])],
)
def test_nothing_is_proved_for_want_of_points(text, assume):
    assert eb.check_steps(text, assume=assume).status == "undecided"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x + 1", {}, "two formulas"),
        ("a*t ∝ t", {}, "needs its variable"),
        ("a*theta ∝ theta", {"wrt": "thetaa"}, "Did you mean theta"),
        ("x = x", {"assume": ["x > 1", "x < 0"]}, "cannot all hold"),
        ("x\n= 2 x", {}, "Line 2"),
        ("p(1 - p) = p + p^2 = p*(1 + p)", {}, "Line 1"),
        ("p(t) = 2*t\np(y | t) = t", {}, "Line"),
    ],
)
def test_errors(text, options, message):
    with pytest.raises(eb.ModelError, match=message):
        eb.check_steps(text, **options)
