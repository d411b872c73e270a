import math
import pickle
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactbayes as eb
from exactbayes.classroom.examples import EXAMPLES

HERD = eb.Model("theta ~ Uniform(0, 1); N ~ Density(1/N, Integers(1)); y[i] ~ Binomial(N, theta)")
COIN = eb.Model("p ~ Beta(a, b); y ~ Binomial(n, p)")


def log_choose(n, k):
    log_factorial = eb.approx_log_factorial
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k)


@given(
    counts=st.lists(st.integers(0, 300), min_size=1, max_size=4).filter(any),
    length=st.integers(2, 80),
    stride=st.integers(1, 7),
    steps=st.integers(3, 12),
    data=st.data(),
)
def test_against_doubles(counts, length, stride, steps, data):
    """The sizes lie on both sides of 256, where the table gives way to Stirling's formula."""
    sizes = range(max(counts), max(counts) + length * stride, stride)
    chances = eb.linspace(0, 1, steps + 1)[1:-1]
    cut = data.draw(st.sampled_from(sizes[:-1]))
    logs = {
        (n, t): sum(log_choose(n, y) + y * math.log(t) + (n - y) * math.log(1 - t) for y in counts)
        - math.log(n)
        for n in sizes
        for t in chances
    }
    top = max(logs.values())
    weights = {point: math.exp(log - top) for point, log in logs.items()}
    total = math.fsum(weights.values())
    grid = eb.grid(HERD.observe(y=counts), N=sizes, theta=chances)
    above = math.fsum(w for (n, _), w in weights.items() if n > cut) / total
    mean = math.fsum(w * t for (_, t), w in weights.items()) / total
    # Each of 12 log-factorials is within 1/(360 * 257^3) = 1.7e-10.
    assert float(grid.prob(f"N > {cut}")) == pytest.approx(above, rel=5e-9, abs=1e-300)
    assert float(grid["theta"].mean()) == pytest.approx(mean, rel=5e-9)


@pytest.fixture(scope="module")
def waterbuck():
    post = EXAMPLES["waterbuck"].problems[0].posterior()
    return eb.grid(post, N=range(72, 5001), theta=eb.linspace(0, 1, 101), where="35 < N*theta < 90")


def test_the_textbook_grid_says_how_wrong_it_is(waterbuck):
    points = [(n, k) for n in range(72, 5001) for k in range(101) if 3500 < n * k < 9000]
    assert waterbuck.size == len(points)
    comparison = waterbuck.compare("N > 100")
    entry = comparison["P(N > 100)"]
    assert (f"{entry.approximate:.2%}", f"{entry.exact:.2%}") == ("95.64%", "95.77%")
    assert "2.4% of the posterior lies off the grid, at N > 5000" in repr(comparison)


def test_many_digits_where_doubles_underflow():
    n, y, axis = 10**6, 400_000, eb.linspace("0.398", "0.402", 9)
    with mpmath.workdps(80):
        places = [mpmath.mpf(p.numerator) / p.denominator for p in axis]
        weights = [p ** (y + 1) * (1 - p) ** (n - y + 2) for p in places]
        expected = mpmath.nstr(sum(weights[5:]) / sum(weights), 50, strip_zeros=False)
    grid = eb.grid(COIN.observe(a=2, b=3, n=n, y=y), p=axis)
    assert str(grid.prob("p > 0.4").digits(50)) == expected


def test_an_unknown_with_no_axis_is_integrated_out():
    grid = eb.grid(HERD.observe(y=[2]), N=[2, 3, 5])
    weights = {n: Fraction(1, n * (n + 1)) for n in (2, 3, 5)}
    assert grid["N"].pmf(3) == weights[3] / sum(weights.values())


def test_points_outside_the_support_are_left_out():
    assert eb.grid(HERD.observe(y=[4]), N=range(10), theta=[-1, 0.5, 2]).size == 6


def test_it_is_a_value():
    grid = eb.grid(COIN.observe(a=2, b=3, n=5, y=1), p=eb.linspace(0, 1, 5))
    copy = pickle.loads(pickle.dumps(grid))
    assert copy == grid and hash(copy) == hash(grid)
    assert copy["p"].mean() == grid["p"].mean()
    for comparison in (
        grid.compare("p", "p > 1/2"),
        eb.normal_approximation(eb.Beta(9, 3)).compare(),
    ):
        assert repr(pickle.loads(pickle.dumps(comparison))) == repr(comparison)


@pytest.mark.parametrize(
    ("values", "axes", "words"),
    [
        ({}, {}, "needs an axis"),
        ({}, {"q": [0.5]}, "no q"),
        ({}, {"y": [1]}, "given or constant"),
        ({}, {"p": [0.5, 0.5]}, "twice"),
        ({}, {"p": [2, 3]}, "zero at every point"),
        ({"a": 0.5, "y": 0}, {"p": [0, 0.5]}, "infinite at p = 0"),
        ({}, {"p": range(10**7)}, "limited"),
    ],
)
def test_refusals(values, axes, words):
    with pytest.raises(eb.ExactBayesError, match=words):
        eb.grid(COIN.observe(**{"a": 2, "b": 3, "n": 5, "y": 1} | values), **axes)
