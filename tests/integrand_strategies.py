"""Functions of one variable, for the tests of integrals, maxima and asymptotics."""

from fractions import Fraction

import sympy
from hypothesis import settings
from hypothesis import strategies as st

from exactbayes.algebra.conditions import If, Less
from exactbayes.algebra.elementary import Absolute, Exp, Largest, Log, expit, power, sqrt
from exactbayes.algebra.gammas import BetaOf, GammaOf
from exactbayes.algebra.indexed import ProductOver, Summation
from exactbayes.algebra.node import HALF, rational, symbol
from exactbayes.algebra.special import (
    Atan,
    IncompleteBeta,
    Kummer,
    LowerGamma,
    NormalCdf,
    Polygamma,
    UpperGamma,
)
from exactbayes.algebra.vectors import Data, Element

x, i = symbol("x"), symbol("i")
few = settings(max_examples=settings().max_examples // 5)
"""For a test whose every example takes a good part of a second."""


def over(kind, body, *columns):
    """A sum or a product of body(row) over the rows of the columns."""
    row = [Element(Data(f"y{k}", column), i) for k, column in enumerate(columns)]
    return kind(body(*row), i, 1, len(columns[0]))


def cauchy_likelihood(values):
    return over(ProductOver, lambda y: 1 / (1 + (y - x) ** 2), values)


def beta_density(a, b):
    a, b = sympy.Rational(a), sympy.Rational(b)
    return power(x, a - 1) * power(1 - x, b - 1) / BetaOf(a, b)


def student_tails(a, z):
    return IncompleteBeta(a, HALF, 1 / (1 + z**2), z**2 / (1 + z**2))


tenths = st.integers(1, 40).map(lambda k: rational(Fraction(k, 10)))
signed_tenths = st.integers(-40, 40).map(lambda k: rational(Fraction(k, 10)))
columns = st.lists(st.integers(0, 6), min_size=2, max_size=4)


def _extended(inner):
    """Each is positive wherever x is."""
    return st.one_of(
        st.builds(lambda f, g: f + g, inner, inner),
        st.builds(lambda f, g: f * g, inner, inner),
        st.builds(lambda f, g: f / g, inner, inner),
        st.builds(power, inner, signed_tenths),
        st.builds(lambda f: Exp(-f), inner),
        st.builds(lambda f: 1 - Exp(-f), inner),
        st.builds(lambda f: Log(1 + f), inner),
        st.builds(lambda f: sqrt(1 + f) - 1, inner),
        st.builds(lambda f, c: 1 - expit(f - c), inner, signed_tenths),
        st.builds(lambda f, c: GammaOf(f + c) / GammaOf(f), inner, tenths),
        st.builds(lambda f, c: Absolute(f - c) + c, inner, tenths),
        st.builds(Largest, inner, inner),
        st.builds(lambda f, g, c: If(Less(x, c), f, g), inner, inner, tenths),
        st.builds(lambda f, c: NormalCdf(c - f), inner, signed_tenths),
        st.builds(
            lambda kind, c, f: kind(c, f), st.sampled_from([LowerGamma, UpperGamma]), tenths, inner
        ),
        st.builds(
            lambda a, b, f: IncompleteBeta(a, b, f / (1 + f), 1 / (1 + f)), tenths, tenths, inner
        ),
        st.builds(lambda a, f, c: student_tails(a, f - c), tenths, inner, tenths),
        st.builds(lambda f, c: NormalCdf(f + c) - NormalCdf(f), inner, tenths),
        st.builds(lambda f, c: 1 + Less(f, c), inner, tenths),
        st.builds(lambda a, c, f: Kummer(a, a + c, 1 - f), tenths, tenths, inner),
        st.builds(Atan, inner),
        st.builds(Polygamma, st.sampled_from([1, 3]), inner),
        st.builds(lambda f: Log(f) - Polygamma(0, f), inner),
    )


_leaves = st.one_of(
    st.builds(lambda a: a * x, tenths),
    st.builds(lambda a, b: (x - a) ** 2 + b, signed_tenths, tenths),
    st.builds(lambda a: a / x, tenths),
    columns.map(cauchy_likelihood),
    columns.map(lambda values: over(ProductOver, lambda y: 1 / (1 + (y - Log(x)) ** 2), values)),
    columns.map(lambda values: over(ProductOver, lambda y: Exp(-Absolute(y - 3 * x) / 2), values)),
    columns.map(lambda values: over(ProductOver, lambda y: power(1 + y / x, -x - 1), values)),
    columns.map(lambda values: over(Summation, lambda y: (y + 1) * Log(1 + x + y), values)),
    columns.map(lambda values: over(Summation, lambda y: 1 / (x + y), values)),
    columns.map(lambda values: over(ProductOver, lambda y: expit(x * (y - 3)), values)),
)


@st.composite
def _nested(draw, depth):
    return draw(_extended(_nested(depth - 1)) if draw(st.integers(0, 2 * depth)) else _leaves)


positive_functions = _nested(2).filter(lambda f: f.has(x))
"""Of x > 0."""

_shapes = st.one_of(
    tenths, st.builds(lambda a, f: a * f, tenths, st.sampled_from([x, 1 / x, 1 + 1 / x, x + 3]))
)
_points = st.one_of(tenths, tenths, st.sampled_from([x, 1 / x]))
moving_shapes = st.one_of(
    st.builds(LowerGamma, _shapes, _points),
    st.builds(UpperGamma, _shapes, _points),
    st.builds(
        lambda a, b, f: IncompleteBeta(a, b, f / (1 + f), 1 / (1 + f)), _shapes, _shapes, _points
    ),
).filter(lambda f: f.has(x))
"""Cdfs whose shapes tend to zero, to a constant or to infinity."""
