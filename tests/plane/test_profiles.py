"""Modes, highest-density sets and quantiles of marginals with hidden closed forms."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, stats
from sympy import Rational, oo

from exactbayes.algebra.conditions import Less
from exactbayes.algebra.discrete_mode import BestWhole
from exactbayes.algebra.elementary import Absolute, Exp, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import Factorial
from exactbayes.algebra.highest_density import highest_density_set
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.maximum import Maximiser
from exactbayes.algebra.node import symbol
from exactbayes.algebra.plane.profiles import estimated_maximiser
from exactbayes.algebra.plane.quantiles import with_costly_search
from exactbayes.algebra.root import Root
from exactbayes.algebra.special import NormalCdf
from exactbayes.errors import UnsupportedError

x, t = symbol("x"), symbol("t")


def hidden(density):
    """The same function of x, as an integral."""
    return Integral(density * Exp(-((t - x) ** 2)), t, -oo, oo)


def estimated(expr, prec=28):
    evaluation = Evaluation(prec)
    found = evaluation.enclosure(expr)
    assert evaluation.is_estimate
    return found


def bump(centre, sd=1):
    return Exp(-(((x - centre) / sd) ** 2) / 2) / sd


@pytest.mark.parametrize(
    ("density", "lower", "upper", "mode"),
    [
        (power(x, Rational(7, 3)) * Exp(-x), 0, oo, Rational(7, 3)),
        (power(x, 4000) * power(1 - x, 9000), 0, 1, Rational(4, 13)),
        (bump(-5000, Rational(1, 100)), -oo, oo, -5000),
        (Exp(-Absolute(x - 3) - x / 3), -oo, oo, 3),
        (Exp(x) * Less(x, 2) + Exp(-x), 0, 5, 2),
        (bump(-300) + bump(700, Rational(9, 10)), -oo, oo, 700),
        ((1 + x) * Exp(-x * Rational(99, 100)), 0, oo, Rational(1, 99)),
        ((1 + x) * Exp(-x * Rational(101, 100)), 0, oo, 0),
        (power(1 - x, Rational(-1, 2)) * bump(0), 0, 1, 1),
    ],
    ids=["skew", "sharp", "far", "kink", "jump", "second", "shoulder", "end", "pole"],
)
def test_modes(density, lower, upper, mode):
    found = estimated(Maximiser(hidden(density), x, lower, upper))
    assert found.overlaps(Evaluation(90).value(Rational(mode)))
    assert found.accuracy() >= 19


def test_twin_peaks_are_refused():
    with pytest.raises(UnsupportedError, match="equally great"):
        estimated(Maximiser(hidden(bump(-9) + bump(9)), x, -oo, oo))


def test_the_most_probable_count():
    term = Integral(power(t, x + 40) * Exp(-t * Rational(13, 10)) / Factorial(x), t, 0, oo)
    counts = np.arange(1000)
    mode = int(np.argmax(stats.nbinom.logpmf(counts, 41, 3 / 13)))
    assert estimated(BestWhole(term, x, 0, oo)).fractions() == (mode, mode)


def ends_of(density, lower, upper, level, cdf=None):
    intervals = highest_density_set(hidden(density), x, lower, upper, level, cdf)
    return [float(Evaluation(28).enclosure(end)) for pair in intervals for end in pair]


def test_the_highest_density_interval_is_the_shortest():
    law = stats.gamma(3.5)

    def imbalance(tail):
        return law.logpdf(law.ppf(tail)) - law.logpdf(law.ppf(tail + 0.9))

    tail = optimize.brentq(imbalance, 1e-6, 0.09, xtol=1e-14)
    found = ends_of(power(x, Rational(5, 2)) * Exp(-x), Rational(0), oo, Rational(9, 10))
    assert found == pytest.approx(law.ppf([tail, tail + 0.9]), rel=1e-6)


def test_a_falling_density_starts_at_its_end():
    found = ends_of(power(x, Rational(-1, 2)) * Exp(-x), Rational(0), oo, Rational(4, 5))
    assert found == pytest.approx([0, stats.gamma(0.5).ppf(0.8)], rel=1e-6)


def test_two_peaks_give_two_intervals_of_one_height():
    def cdf():
        return (NormalCdf(x + 6) + NormalCdf((x - 7) / 2)) / 2

    ends = np.array(ends_of(bump(-6) + bump(7, 2), -oo, oo, Rational(9, 10), cdf))
    laws = stats.norm(-6), stats.norm(7, 2)
    heights = sum(law.pdf(ends) for law in laws)
    assert heights == pytest.approx([heights[0]] * 4, rel=1e-5)
    assert sum(law.cdf(ends) for law in laws) @ [-1, 1, -1, 1] / 2 == pytest.approx(0.9, rel=1e-6)


@pytest.mark.parametrize("level", [Rational(1, 10**9), Rational(1, 3)])
def test_a_quantile_found_by_estimates_is_then_proved(level):
    cdf = Integral((1 - Exp(-x * t)) * t * Exp(-t), t, 0, oo)  # 1 - 1/(1 + x)^2
    evaluation = Evaluation(70)
    found = evaluation.enclosure(with_costly_search(Root(cdf - level, x, 0, oo)))
    assert not evaluation.is_estimate
    assert found.overlaps(Evaluation(200).value(power(1 - level, Rational(-1, 2)) - 1))
    assert found.accuracy() >= 66


def test_a_far_peak_of_a_mixture_inside_one_integral_is_found():
    mixture = sum(bump(100 * k, 1 - Rational(k, 50)) for k in range(14))  # Too many to take apart.
    assert estimated(Maximiser(hidden(mixture), x, -oo, oo), prec=16).overlaps(1300)


def test_narrow_peaks_that_move_through_a_long_sum_are_found():
    mixture = Summation((1 + 1 / (1 + (t - 50) ** 2)) * Exp(-((x - 100 * t) ** 2)), t, 0, 70)
    assert estimated_maximiser(mixture, x, -oo, oo, 16).overlaps(5000)


def rippled(rate, sd):
    """The density of a Poisson count with normal noise, less its constants."""
    noise = Exp(-((x - t) ** 2) / (2 * sd**2))
    return Summation(power(rate, t) / Factorial(t) * noise, t, 0, oo)


def test_the_highest_of_many_shallow_peaks_is_found():
    counts = np.arange(100)
    weights = stats.poisson(30.5).pmf(counts)
    true = optimize.brentq(
        lambda z: weights * (counts - z) @ np.exp(-2 * (z - counts) ** 2), 29.9, 30.1
    )
    assert estimated_maximiser(rippled(Rational(61, 2), Rational(1, 2)), x, -oo, oo, 24).overlaps(
        Fraction(true)
    )


def test_a_set_with_a_piece_for_each_ripple_is_refused():
    with pytest.raises(UnsupportedError, match="many close peaks"):
        highest_density_set(rippled(Rational(61, 2), Rational(1, 2)), x, -oo, oo, Rational(1, 2))
