"""The recurrence of a product of Gamma functions, against Arb."""

from fractions import Fraction

from arb_oracle import ball, flint
from hypothesis import given
from hypothesis import strategies as st

from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.gamma_product import GammaPower, GammaProduct

numbers = st.fractions(-9, 9, max_denominator=7).filter(bool)
gammas = st.builds(
    GammaPower,
    st.sampled_from([1, 3, -1, Fraction(1, 2)]),
    st.fractions(40, 60, max_denominator=3),
    st.sampled_from([1, -1, 2]),
)


@given(st.lists(gammas, max_size=3), numbers, numbers, st.lists(numbers, min_size=1), st.booleans())
def test_values_hold_the_true_ones(powers, ratio, scale, weights, are_enclosed):
    """With few bits, a rounding in the wrong direction would show."""
    weights, first, prec = weights[:30], 5, 12
    given_as = (lambda x: Enclosure.of(x, 24)) if are_enclosed else (lambda x: x)
    product = GammaProduct(powers, given_as(ratio))
    values = product.values(first, list(map(given_as, weights)), scale, prec)
    with flint.ctx.workprec(200):
        for k, (value, weight) in enumerate(zip(values, weights, strict=True), first):
            true = ball(ratio**k * scale * weight)
            for slope, offset, power in powers:
                true *= ball(slope * k + offset).gamma() ** power
            assert ball(value).overlaps(true) and value.accuracy() >= prec - 2
