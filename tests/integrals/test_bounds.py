"""Every bound that a proof rests on holds the value that plain interval arithmetic gives."""

import math
from fractions import Fraction

import mpmath
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from integrand_strategies import moving_shapes, positive_functions, x

from exactbayes.algebra.asymptotics import Approach, Undecided
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.cdfs import normal_rise
from exactbayes.algebra.integrand.terms import reading
from exactbayes.algebra.node import INFINITY, ONE, ZERO, rational
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.patch import Patch, Polynomial
from exactbayes.numerics.quadrature.pieces import fit
from exactbayes.numerics.quadrature.scaled import bounds
from exactbayes.numerics.taylor_model import TaylorModel

APPROACHES = [Approach(x, INFINITY), Approach(x, ZERO), Approach(x, ONE), Approach(x, ONE, -1)]
PLACES = [Fraction(k, 7) for k in (-7, -3, 0, 2, 7)]


def unlimited():
    return Work("A test", 10**12)


def value_at(expr, place):
    return Enclosure.of(Evaluation(500).function(expr, (x,))((place,)), 500)


@given(positive_functions, st.integers(1, 300), st.integers(0, 12), st.sampled_from([40, 120]))
def test_a_model_holds_the_function(f, start, narrowness, bits):
    lower = Fraction(start, 53)
    upper = lower + lower / 2**narrowness
    model = fit(reading(f, x).function, lower, upper, bits, unlimited()).model
    assume(model is not None)
    for u in PLACES:
        assert model.at(u).overlaps(value_at(f, lower + (u + 1) * (upper - lower) / 2))


@pytest.mark.parametrize("functions", [positive_functions, moving_shapes], ids=["any", "shapes"])
@given(st.data(), st.sampled_from(APPROACHES), st.integers(1, 4), st.integers(2, 8))
def test_an_expansion_is_within_its_remainder(functions, data, approach, order, start):
    f, expander = data.draw(functions), approach.expander(order)
    try:
        terms, remainder = expander.expand(f)
    except Undecided:
        assume(False)
    assume(all(holds(start) for holds in expander.requirements))
    evaluation = Evaluation(500)
    for large in (Fraction(2**start), Fraction(3 * 2**start, 2)):
        at = rational(large)
        found = sum(evaluation.enclosure(c * m.at(at)) for m, c in terms) + Enclosure.of(0, 500)
        if remainder:
            found = found.widened(
                remainder.bound(start) * evaluation.enclosure(remainder.monomial.at(at))
            )
        place = large if approach.point is INFINITY else int(approach.point) + approach.side / large
        assert found.overlaps(value_at(f, place))


@given(
    st.lists(st.tuples(*[st.integers(-50, 50)] * 2, st.integers(1, 90)), min_size=1, max_size=40)
)
def test_the_log_of_many_quadratics(rows):
    """(a x + b)**2 + c, on a patch where some roots are near and some far."""
    polynomials = [Polynomial.of([b * b + c, 2 * a * b, a * a]) for a, b, c in rows]
    negatives, model = Patch(2, Fraction(17, 8), 100, unlimited()).log_product(polynomials)
    assert negatives == 0
    for u in PLACES:
        place = 2 + (u + 1) / 16
        logs = (Enclosure.of((a * place + b) ** 2 + c, 300).log() for a, b, c in rows)
        assert model.at(u).overlaps(sum(logs))


coefficients = st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=6)


@given(coefficients, st.integers(0, 6), st.integers(0, 1000))
def test_the_range_of_a_model_holds_its_polynomial(drawn, fall, error):
    model = TaylorModel([c << 30 - fall * k for k, c in enumerate(drawn)], error, 0, 64)
    found = bounds(model)
    for u in (Fraction(k, 16) for k in range(-16, 17)):
        value = sum(c * u**k * 2 ** (30 - fall * k) for k, c in enumerate(drawn))
        assert found.overlaps(value - error) and found.overlaps(value + error)


@pytest.mark.parametrize("side", [-1, 1])
def test_the_normal_rise_holds_at_the_edge_of_its_arguments_error(side):
    z = TaylorModel([3 << 58, 1 << 59, -(1 << 57)], 1 << 30, -60, 64)
    _, change = normal_rise(Patch(0, 1, 64, unlimited()), [z])
    with mpmath.workdps(40):
        for u in map(mpmath.mpf, (-1, -0.5, 0.25, 1)):
            moved = 0.75 + u / 2 - u**2 / 8 + side * mpmath.mpf(2) ** -30
            rise = Fraction(str(mpmath.ncdf(moved) - mpmath.ncdf(0.75)))
            found = change.at(Fraction(float(u)))
            assert found.overlaps(rise) and found.accuracy() > 20


@pytest.mark.parametrize("bits", [24, 60])
def test_a_product_cut_short_counts_the_orders_it_leaves_out(bits):
    # With no signs to cancel at u = 1, the exact product there is the most that can be missed.
    first, second = ([(1 << bits - 3) * k**j // 8**j for j in range(bits)] for k in (5, 6))
    a, b = (TaylorModel(list(c), 1, 0, bits) for c in (first, second))
    product = a * b
    assert len(product.coefficients) < len(a.coefficients) + len(b.coefficients) - 1
    for side in (-1, 1):
        ends = (sum(m.coefficients) + side * m.error << m.exponent + 8 for m in (a, b))
        true = Fraction(math.prod(ends), 2**16) / Fraction(2) ** product.exponent
        assert abs(true - sum(product.coefficients)) <= product.error
    assert all(m.norm >= sum(map(abs, m.coefficients)) for m in (a, -b, product, -a * b))
