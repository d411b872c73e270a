"""The normal approximation at the mode."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from operator import methodcaller
from typing import Any

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, If, Less
from exactbayes.algebra.elementary import Largest, Log, sqrt
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import NOT_FINITE, ONE, ZERO, Expr, Symbol, derivative, free_symbols
from exactbayes.algebra.substitution import decided, rewritten, substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.classroom.comparison import Comparison, rounded
from exactbayes.display.steps import Call, Formula, Step, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ModelError, PrecisionError, UnsupportedError
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.normal import Normal
from exactbayes.families.transformed import Transformed
from exactbayes.integration.cases import has_kink
from exactbayes.integration.maximum import log_slope
from exactbayes.values.presentation import briefly
from exactbayes.values.value import Value


def normal_approximation(dist: Distribution) -> NormalApproximation:
    """The Normal whose log-density has the same peak and the same curvature there.

    For counts, the curvature is the second difference of the log-probabilities.

    >>> eb.normal_approximation(eb.Gamma(5, rate=2))
    Normal(2, sd=1)
    """
    if not isinstance(dist, Distribution) or getattr(dist, "is_vector_valued", False):
        raise ModelError(
            'normal_approximation needs the distribution of one number, such as post["theta"].'
        )
    if isinstance(dist, Choice):
        raise UnsupportedError("A list of values has no curvature, so no normal approximation.")
    mode, is_inside = _inner_mode(dist)
    scope = dist.scope.requiring(is_inside, ModelError, phrase("A mode inside the support"))
    x = dist.dummy()
    known = scope.known.plus(dist.span().surely_contains(x))
    if dist.is_discrete:
        curvature = _second_difference(dist, mode)
    else:
        kernel = Kernel.of(dist.density_formula(x), known).split(x)[0]
        _require_smooth(kernel, x, mode)
        curvature = substitute(derivative(log_slope(kernel, x, known), x), {x: mode})
    curvature = tidy(scope.known.refined(unblended(curvature)))
    is_curved = _settled(Less(curvature, ZERO))
    if is_curved is FALSE:
        raise ModelError("The log-density is not curved at its mode, so no Normal matches it.")
    scope = scope.requiring(is_curved, ModelError, phrase("A peak"))
    normal = Normal.of(mode, sqrt(tidy(-1 / curvature)))
    shown = [Value.of(formula, scope) for formula in (mode, curvature, -1 / curvature)]
    step = Step(
        "normal approximation",
        tuple(map(Formula, ("mode", "curvature", "variance"), "===", shown)),
        phrase("The variance is -1 over the curvature of the log-density at the mode."),
    )
    origin = replace(dist.origin.without_source(), steps=Steps((*dist.steps(), step)))
    return NormalApproximation.to(dist, normal.derived(scope, origin))


def _second_difference(dist: Distribution, mode: Expr) -> Expr:
    """Of the log-probabilities at the mode and the values beside it, over the squared spacing."""
    step = ONE
    if isinstance(dist, Transformed):
        u = dist.dummy()
        line = slope_and_offset(dist.forward(u), u)
        if line is None:
            raise UnsupportedError("Values that are not evenly spaced have no curvature.")
        step = line[0]
    points = [mode + k * step for k in (-1, 0, 1)]
    if dist.is_numeric and not all(Value.of(dist.density_at(point)) for point in points):
        raise ModelError("A value beside the mode is impossible, so no Normal matches it there.")
    before, at, after = map(dist.density_formula, points)
    return Log(tidy(before * after / at**2)) / step**2


def _inner_mode(dist: Distribution) -> tuple[Expr, Expr]:
    """The mode, in the case that it lies inside the support, and the condition for that case."""
    mode, span, conditions = dist.mode().formula, dist.span(), []
    if isinstance(mode, If):
        conditions, mode = [mode.args[0]], mode.args[1]

    def not_at_zero(part: Expr) -> Expr:
        if not (isinstance(part, Largest) and len(part.args) == 2 and ZERO in part.args):
            return part
        conditions.append(Less(ZERO, sum(part.args)))
        return sum(part.args)

    mode = rewritten(mode, not_at_zero) if free_symbols(mode) else mode
    if mode in NOT_FINITE:
        raise ModelError(f"{dist} has no single mode, so no normal approximation.")
    is_inside = AllOf(
        *conditions, _settled(Less(span.lower, mode)), _settled(Less(mode, span.upper))
    )
    if is_inside is FALSE:
        raise ModelError(
            f"The mode, {to_text(briefly(Value.of(mode)))}, is at an end of the support, where a "
            "Normal does not match. Approximate a transform, such as its logarithm."
        )
    return mode, dist.scope.known.refined(is_inside)


def _settled(less: Expr) -> Expr:
    """Numbers that cannot be told apart count as equal."""
    found = decided(less)
    if free_symbols(found) or found in (TRUE, FALSE):
        return found
    try:
        return TRUE if Value.of(found.gap) > 0 else FALSE
    except PrecisionError:
        return FALSE


def _require_smooth(kernel: Kernel, x: Symbol, mode: Expr) -> None:
    """The slope must pass through zero, and neither jump nor turn as it does."""
    if not has_kink(kernel.formula, x):
        return
    if free_symbols(mode):
        raise UnsupportedError("A density with corners needs numbers for a normal approximation.")
    centre = Value.of(mode)
    step = (abs(centre) + 1) / 10**20

    def log_density(at: Value) -> Value:
        return Value.of(substitute(unblended(kernel.log), {x: at.formula}))

    # At a smooth peak, the fall is the same multiple of h^2 on both sides and for any small h.
    bends = [
        float((log_density(centre) - log_density(centre + h)) / h**2)
        for h in (step, -step, step / 2)
    ]
    if max(bends) > 1.001 * min(bends):
        raise ModelError(
            "The density has a corner at its mode, or a jump in its curvature, so no Normal "
            "matches it there."
        )


class NormalApproximation(Normal):
    """A Normal that remembers what it approximates."""

    exact: Distribution

    @staticmethod
    def to(exact: Distribution, normal: Normal) -> NormalApproximation:
        made = object.__new__(NormalApproximation)
        made._set(**vars(normal), exact=exact)
        return made

    @classmethod
    def of(cls, *args: Any) -> Any:
        """Whatever is derived from it is a plain Normal."""
        return Normal.of(*args)

    @property
    def normal(self) -> Normal:
        return self.derived(self.scope, self.origin)

    def compare(self, level: object = 0.95) -> Comparison:
        """Its mean, sd and central interval beside the exact ones.

        >>> eb.normal_approximation(eb.Gamma(5, rate=2)).compare()["mean"].error
        -1/2
        """
        measures: dict[str, Callable[[Distribution], Value]] = {
            "mean": methodcaller("mean"),
            "sd": methodcaller("std"),
            "lower end": partial(_end_of_interval, 0, level),
            "upper end": partial(_end_of_interval, 1, level),
        }
        rows = {
            label: (partial(ask, self), partial(ask, self.exact)) for label, ask in measures.items()
        }
        notes: list[object] = []
        if self.is_numeric:
            (lower, upper), span = self.interval(level), self.exact.span()
            held = rounded(100 * (self.exact.cdf(upper) - self.exact.cdf(lower)), 4)
            share = briefly(100 * Value(level))
            notes.append(phrase("Its {}% interval holds {}% of the exact mass.", share, held))
            outside = self.cdf(span.lower) + self.sf(span.upper)
            if outside > Fraction(1, 10**6):
                percent = rounded(100 * outside, 2)
                notes.append(phrase("{}% of it lies beyond the ends of the support.", percent))
        return Comparison("normal", rows, tuple(notes))

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Over the exact density."""
        from exactbayes.classroom.plotting import plot_normal

        return plot_normal(self, ax, **options)

    def sample(self, size: int, seed: object = None) -> Any:
        return self.normal.sample(size, seed)

    def to_scipy(self) -> Any:
        return self.normal.to_scipy()

    def shown(self) -> object:
        if self.is_numeric and not all(len(to_text(arg)) <= 16 for arg in self.args):
            mean, sd = (briefly(Value.of(arg)) for arg in self.args)
            return Call("Normal", (("", mean), ("sd", sd)))
        return self.normal.shown()

    def __eq__(self, other: object) -> bool:
        return self.normal == (other.normal if isinstance(other, NormalApproximation) else other)

    def __hash__(self) -> int:
        return hash(self.normal)


def _end_of_interval(end: int, level: object, law: Distribution) -> Value:
    return law.interval(level)[end]
