"""Quick estimates of integrals with a parameter, for searches that try many values of it."""

from __future__ import annotations

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group, is_over_plane
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import INFINITY, Compiled, Expr, Symbol, free_symbols
from exactbayes.algebra.plane.integration import compile_estimate
from exactbayes.algebra.substitution import rebuilt
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane.double import double_integral, single_integral
from exactbayes.numerics.progress import require_room


class Sketch(Integral):
    """An integral that is known to be finite, and is estimated even where it could be proved."""

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        method = double_integral if is_over_plane(self) else single_integral
        return compile_estimate(self, evaluation, variables, method, is_finite=True)


class SketchedSeries(Summation):
    """Likewise, of an infinite sum."""

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        from exactbayes.algebra.plane.counts import compile_count_sum

        return compile_count_sum(self, evaluation, variables, is_finite=True)


def sketched(expr: Expr, with_series: bool = False) -> Expr:
    """With each integral or sum of integrals that has a parameter sketched; any series if asked."""
    if not free_symbols(expr) or isinstance(expr, Group):
        return expr
    if isinstance(expr, Summation) and expr.is_over_integrals:
        return SketchedSeries(*expr.args)
    if isinstance(expr, Integral):
        return Sketch(*expr.args)
    if with_series and isinstance(expr, Summation) and expr.upper is INFINITY:
        return expr if expr.lower.is_infinite else SketchedSeries(*expr.args)
    return rebuilt(expr, [sketched(arg, with_series) for arg in expr.args])


class Sampled:
    """An expression as a function of (x, precision), compiled once for each precision."""

    def __init__(self, expr: Expr, x: Symbol) -> None:
        self.expr, self._x = expr, x
        self._compiled: dict[int, tuple[Evaluation, Compiled]] = {}

    def __call__(self, place: Real, bits: int) -> Enclosure:
        require_room()
        if bits not in self._compiled:
            evaluation = Evaluation(bits)
            self._compiled[bits] = evaluation, evaluation.function(self.expr, (self._x,))
        return Enclosure.of(self._compiled[bits][1]((place,)), bits + 32)

    @property
    def is_estimate(self) -> bool:
        return any(evaluation.is_estimate for evaluation, _ in self._compiled.values())
