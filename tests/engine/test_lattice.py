"""Which points of a grid satisfy a condition, against a count in whole numbers."""

from itertools import product

import pytest

import exactbayes as eb


@pytest.mark.parametrize("axis", [[1, 2], [1, 2, 3, 4]], ids=["along a", "along b"])
@pytest.mark.parametrize(
    ("where", "holds"),
    [
        ("log(a) <= log(2)", lambda a, b: a <= 2),
        ("sqrt(a)*sqrt(2) < 2", lambda a, b: a < 2),
        ("sqrt(2)*a <= sqrt(2)*b", lambda a, b: a <= b),
        ("(a - 2)*b >= 0", lambda a, b: a >= 2),
        ("(a - 2)*b < 2", lambda a, b: (a - 2) * b < 2),
    ],
)
def test_a_tie_is_decided_whichever_axis_is_the_longest(where, holds, axis):
    post = eb.Model("a ~ Gamma(2, rate=1); b ~ Gamma(2, rate=1)").observe()
    expected = sum(holds(a, b) for a, b in product([1, 2, 3], axis))
    assert eb.grid(post, a=[1, 2, 3], b=axis, where=where).size == expected
