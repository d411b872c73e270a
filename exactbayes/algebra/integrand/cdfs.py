"""Terms for cdfs and other special functions, from their derivatives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from exactbayes.algebra.integrand.operations import Term
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.gamma_function import half_log_two_pi
from exactbayes.numerics.kummer import kummer
from exactbayes.numerics.quadrature.patch import Patch
from exactbayes.numerics.quadrature.scaled import Scaled, at_centre, bounds, plain
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

Rise = Callable[[Patch, Sequence[TaylorModel]], tuple[TaylorModel | None, TaylorModel]]
"""From a function's arguments: the log of its slope's scale, and its change from the centre."""

_USEFUL_BITS = 12
_FARTHEST_KUMMER_STEP = 2


def _is_accurate(x: Scaled) -> bool:
    return x.factor is None or x.loss < x.factor.bits - _USEFUL_BITS


def rise_by(slope: Term) -> Rise:
    def evaluate(patch: Patch, _: Sequence[TaylorModel]) -> tuple[TaylorModel | None, TaylorModel]:
        rate, radius = slope(patch), Fraction(patch.upper - patch.lower, 2)
        return rate.log, plain(patch, rate).integral() * radius

    return evaluate


def _log_normal_density(z: TaylorModel) -> TaylorModel:
    return z * z * Fraction(-1, 2) - half_log_two_pi(z.bits + 63 & -64)


def _normal_tail(z: TaylorModel) -> Scaled | None:
    """The cdf at z = -t is the density times something between 1/(t + 1/t) and 1/t."""
    t = -bounds(z)
    if not t.is_above(1):
        return None
    ratio = (1 / (t.upper() + 1 / t.upper())).hull(1 / t.lower())
    return Scaled(_log_normal_density(z) + ratio.log())


def normal_rise(patch: Patch, models: Sequence[TaylorModel]) -> tuple[TaylorModel, TaylorModel]:
    """Of the normal cdf, with no derivative of its argument z but that of z's polynomial p.

    The cdf at p rises by the integral of density(p) p', and is within max|z - p| times the
    greatest density on z's range of the cdf at z.
    """
    (z,) = models
    log = _log_normal_density(z)
    drift = bounds(log).exp() * Enclosure.scaled(-z.error, z.error, z.exponent, 16)
    if not (slopes := [j * c for j, c in enumerate(z.coefficients)][1:]):
        return log, TaylorModel.constant(drift, patch.bits)
    rate = Scaled(log, TaylorModel(slopes, 0, z.exponent, patch.bits))
    return log, plain(patch, rate).integral() + drift


def kummer_rise(a: Exact, b: Exact) -> Rise:
    """Taylor's series in z. Kummer's function is the mean of exp(z t) over some 0 < t < 1.

    So no derivative exceeds the function, and it grows by at most exp(h) over a distance h.
    """

    def evaluate(patch: Patch, models: Sequence[TaylorModel]) -> tuple[None, TaylorModel]:
        z = models[-1]
        centre = Enclosure.scaled(z.coefficients[0], z.coefficients[0], z.exponent, z.bits + 1)
        step = TaylorModel([0, *z.coefficients[1:]], z.error, z.exponent, z.bits)
        reach = abs(bounds(step)).upper()
        if not reach.is_below(_FARTHEST_KUMMER_STEP):
            raise TooWide
        weight, rest, coefficients = Fraction(1), reach.exp() * reach, list[Enclosure]()
        while rest.is_above(Fraction(1, 1 << patch.bits)):
            patch.spend(5)
            k = len(coefficients) + 1
            weight *= Fraction(a + k - 1) / ((b + k - 1) * k)
            coefficients.append(kummer(a + k, b + k, centre, patch.bits) * weight)
            rest *= reach / (k + 1)
        change = TaylorModel.constant(0, patch.bits)
        for coefficient in reversed(coefficients):
            change = (change + coefficient) * step
        error = rest * kummer(a, b, centre, 16)
        return None, change + error.hull(-error)

    return evaluate


def special(
    enclose: Callable[[Iterable[Real], int], Real],
    arguments: Sequence[Term],
    rise: Rise | None,
    clamped: Sequence[int],
    in_logs: bool,
) -> Term:
    """Its value at the centre plus the integral of its derivative; failing that, its range."""

    def evaluate(patch: Patch) -> Scaled:
        patch.spend(20)
        before = patch.open_branches
        models = [plain(patch, argument(patch)) for argument in arguments]
        is_inside = all(bounds(models[k]).is_positive for k in clamped)
        if rise and is_inside and patch.open_branches == before:
            with suppress(TooWide):
                scale, change = rise(patch, models)
                found = Scaled(None, change + enclose(map(at_centre, models), patch.bits))
                if found.is_steady or (not in_logs and _is_accurate(found)):
                    return found
                if scale and _is_accurate(found):  # A tail keeps pace with its own derivative.
                    found = Scaled(scale, plain(patch, Scaled(-scale, found.factor)))
                    if found.is_steady:
                        return found
        if rise is normal_rise and (tail := _normal_tail(*models)):
            patch.is_slow = True
            return tail
        values = enclose(map(bounds, models), patch.bits)
        if isinstance(values, Enclosure) and values.is_positive:
            return Scaled(TaylorModel.constant(values.log(), patch.bits))
        return Scaled(None, TaylorModel.constant(values, patch.bits))

    return evaluate
