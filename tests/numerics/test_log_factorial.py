"""The double-precision log-factorial against Arb."""

import math
from fractions import Fraction

import pytest
from arb_oracle import ball, flint
from hypothesis import example, given
from hypothesis import strategies as st

from exactbayes.errors import LimitError, ModelError
from exactbayes.numerics.log_factorial import approx_log_factorial


@given(st.integers(0, 600) | st.integers(0, 10**30))
@example(256)
@example(257)
def test_within_the_remainder_bound_and_rounding(k):
    found = approx_log_factorial(k)
    remainder = Fraction(1, 360 * k**3) if k > 256 else 0
    rounding = 4 * Fraction(math.ulp(found))
    with flint.ctx.workprec(200):
        excess = ball(found) - ball(k + 1).lgamma()
        assert ball(-rounding) < excess < ball(remainder + rounding)


def test_stirling_takes_over_at_257():
    step = approx_log_factorial(257) - approx_log_factorial(256)
    assert step - math.log(257) == pytest.approx(1 / (360 * 257**3), rel=0.01)


@pytest.mark.parametrize(
    ("k", "error"), [(-1, ModelError), (2.5, ModelError), (10**400, LimitError)]
)
def test_refusals(k, error):
    with pytest.raises(error):
        approx_log_factorial(k)
