"""What a search on a mixture's cdf leaves out, and what bounds that."""

from fractions import Fraction

import mpmath
import pytest
from arb_oracle import arb, assert_encloses, ball, flint
from integrand_strategies import x

import exactbayes as eb
from exactbayes.algebra.conditions import If, Less
from exactbayes.algebra.elementary import Exp, Largest
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.bulk import over_the_bulk
from exactbayes.algebra.integrand.limits import Between
from exactbayes.algebra.integrand.neighbourhood import (
    Neighbourhood,
    nonzero_factors,
    with_branches_chosen,
)
from exactbayes.algebra.node import HALF, INFINITY, symbol
from exactbayes.algebra.plane import quantiles
from exactbayes.algebra.plane.pilots import piloted
from exactbayes.algebra.plane.sketches import Sampled
from exactbayes.algebra.special import LowerGamma, NormalCdf
from exactbayes.numerics.enclosure import Enclosure

t = symbol("t")
SUM_OF_NORMALS = Integral(Exp(-(t**2) / 2) * NormalCdf(x - t), t, -INFINITY, INFINITY)


def sum_of_normals(place):
    return (-place / 2).erfc() / 2 * (2 * arb.pi()).sqrt()


def near(place):
    return Enclosure.of(place, 64).widened(Fraction(1, 2**36))


@pytest.mark.parametrize(
    ("integral", "place", "formula"),
    [
        (SUM_OF_NORMALS, 9, sum_of_normals),
        (SUM_OF_NORMALS, -9, sum_of_normals),
        (
            Integral(3 * t**-7 * If(Less(x, t), 2, -1), t, 1, INFINITY),
            40,
            lambda a: (3 * a**-6 - 1) / 2,
        ),
        (
            Integral(Exp(-t) * LowerGamma(1, t - x), t, x, INFINITY),
            1,
            lambda a: (-a).exp() / 2,
        ),
    ],
)
def test_what_is_cut_off_is_within_its_bound(integral, place, formula):
    cut = over_the_bulk(integral, x, near(place), prec=20, rarity=10, tag=1)
    (spill,) = cut.atoms(Between)
    found, kept = (Sampled(form, x)(place, 80) for form in (cut, cut.xreplace({spill: 0})))
    with flint.ctx.workprec(300):
        assert ball(found).contains(formula(arb(place)))
        assert not ball(kept).overlaps(formula(arb(place)))
    assert (found - found).magnitude() < -6


def test_a_factor_with_no_bound_keeps_its_tails():
    integral = Integral(Exp(-(t**2)) * Exp(x * t), t, -INFINITY, INFINITY)
    assert over_the_bulk(integral, x, near(30), prec=20, rarity=10, tag=1) == integral


def test_a_cdf_far_smaller_than_its_weight_still_has_all_its_bits():
    sides = [Sampled(side, x) for side in (SUM_OF_NORMALS, HALF)]
    found = Neighbourhood(sides, x, -16, 60)
    assert_encloses(found.sides[0], sum_of_normals, -16, bits=56)


def test_only_a_branch_that_holds_throughout_is_chosen():
    kinked = Integral(Largest(t, x), t, 0, 1)
    assert with_branches_chosen(kinked, x, near(2)) == Integral(x, t, 0, 1)
    assert with_branches_chosen(kinked, x, near(1)) == kinked
    assert with_branches_chosen(If(Less(1, x), x, 0), x, near(1)) == If(Less(1, x), x, 0)


def test_a_divisor_is_nonzero_only_if_it_is_so_in_every_integral():
    first, second = (Integral(1 / (t - x), t, k, k + 1) for k in (0, 2))
    assert nonzero_factors(first, x, near(Fraction(5, 2))) == {t - x}
    assert not nonzero_factors(first + second, x, near(Fraction(5, 2)))


def test_the_slope_is_not_given_beyond_the_neighbourhood():
    found = Neighbourhood([Sampled(side, x) for side in (SUM_OF_NORMALS, HALF)], x, 1, 60)
    assert found.slope(near(2), 20) is None
    slope = found.slope(near(1), 20)
    assert_encloses(slope, lambda: (-arb(1) / 4).exp() / arb(2).sqrt(), bits=16)


def normal_and_exponential(z):
    root = arb(2).sqrt()
    return ((-z / root).erfc() - (arb(1) / 2 - z).exp() * ((1 - z) / root).erfc()) / 2


def odds_ratio_cdf(ratio):
    def given(q, _):
        p = ratio * q / (1 - q + ratio * q)
        return 6 * q * (1 - q) * p**3 * (4 - 3 * p)

    return flint.acb.integral(given, 0, 1).real


@pytest.mark.parametrize(
    ("model", "question", "level", "cdf"),
    [
        ("p ~ Beta(3, 2); q ~ Beta(2, 2)", "p/(1 - p)/(q/(1 - q))", "1/40", odds_ratio_cdf),
        ("a ~ Normal(0, sd=1); b ~ Exponential(rate=1)", "a + b", "1e-20", normal_and_exponential),
    ],
)
def test_a_quantile_takes_one_or_two_proved_values(model, question, level, cdf, monkeypatch):
    values = []
    monkeypatch.setattr(
        quantiles, "Neighbourhood", lambda *args: values.append(args) or Neighbourhood(*args)
    )
    found = eb.Model(model).prior(question).quantile(level)
    ends = found.enclosed(48)
    assert found.is_proved and ends.accuracy() >= 54 and 1 <= len(values) <= 2
    with flint.ctx.workprec(200):
        assert cdf(ball(ends.lower())) < ball(level) < cdf(ball(ends.upper()))


def test_the_slope_where_a_pole_of_the_integrand_moves():
    # Gamma(1/2) plus an exponential has the density 2 exp(-x) sqrt(x/pi).
    cdf = Integral(Exp(-t) * LowerGamma(HALF, Largest(0, x - t)), t, 0, INFINITY)
    slope = Neighbourhood([Sampled(side, x) for side in (cdf, HALF)], x, 2, 30).slope(near(2), 16)
    assert_encloses(slope, lambda: 2 * arb(-2).exp() * (2 / arb.pi()).sqrt(), bits=12)


@pytest.mark.parametrize("gap", [Fraction(1, 3), Fraction(1, 2**45) / 3, Fraction(1, 2**70)])
def test_an_estimate_allows_for_the_rounding_of_its_argument(gap):
    integral = Integral(Exp(t * (x - 1)), t, 0, INFINITY)
    found = Sampled(piloted(integral), x)(1 - gap, 24)
    assert_encloses(found, lambda h: 1 / h, gap, bits=20)


@pytest.mark.parametrize(
    ("model", "question", "pole"),
    [
        ("a ~ Normal(2, sd=1); b ~ Normal(3, sd=1)", "a*b + 1", 1),
        ("v ~ Uniform(0, 1); b ~ Normal(3, sd=v)", "b", 3),
        ("a ~ Beta(1/2, 3); b ~ Beta(1/3, 5)", "a - b", 0),
    ],
)
def test_the_mode_of_a_mixture_is_at_its_pole(model, question, pole):
    assert float(eb.Model(model).prior(question).mode()) == pole


def test_a_mixture_whose_integral_converges_has_no_pole():
    # The density of a*b is the integral of 6 (1 - b) phi(x/b - 2), which is finite at 0.
    mode = eb.Model("a ~ Normal(2, sd=1); b ~ Beta(2, 2)").prior("a*b").mode()
    assert float(mode.digits(5)) == 0.54125  # By mpmath: the root of that integral's derivative.


def test_a_density_whose_formula_cancels_near_an_end_has_a_mode():
    model = eb.Model(
        "mu ~ Normal(0, sd=5); tau ~ Uniform(0, 10); t[j] ~ Normal(mu, sd=tau); "
        "y[j] ~ Normal(t[j], sd=s[j])"
    )
    mode = model.observe(y=[28, 8], s=[15, 10])["t[1]"].mode()

    def slope(place):
        def given(tau):
            # Given tau, (t[1], y[1], y[2]) is normal, with 25 in every entry of its covariance.
            own = mpmath.matrix([[1, 1, 0], [1, 1, 0], [0, 0, 1]]) * tau**2
            covariance = 25 * mpmath.ones(3) + own + mpmath.diag([0, 225, 100])
            point = mpmath.matrix([place, 28, 8])
            pull = mpmath.lu_solve(covariance, point)
            return (
                -pull[0] * mpmath.exp(-mpmath.fdot(point, pull) / 2) / mpmath.det(covariance) ** 0.5
            )

        return mpmath.quad(given, [0, 10], method="gauss-legendre")

    found = float(mode.digits(6))
    assert slope(found - 1e-5) > 0 > slope(found + 1e-5)
