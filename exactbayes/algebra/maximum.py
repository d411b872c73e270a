"""Where a function of one real variable is greatest."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.node import Binder, Compiled, Expr, Symbol, free_symbols
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Real

if TYPE_CHECKING:
    from exactbayes.algebra.evaluation import Evaluation

_EXACT_SEARCH_PREC = 96


class Maximiser(Binder):
    """The x from lower to upper at which the body reaches or approaches its supremum.

    The body is a density, a likelihood or the log of one. Evaluation raises UnsupportedError
    where the supremum is at infinity, or is at more than one place.

    >>> from exactbayes.algebra.evaluation import exact_value
    >>> from exactbayes.algebra.node import symbol
    >>> x = symbol("x")
    >>> exact_value(Maximiser(x**3 * (1 - x) ** 4, x, 0, 1), 100)
    Fraction(3, 7)
    """

    label = "argmax"
    headroom = 200

    @classmethod
    def fold(cls, body: Expr, variable: Symbol, lower: Expr, upper: Expr) -> Expr | None:
        return lower if lower == upper else None

    @classmethod
    def in_sympy(cls, body: Expr, variable: Symbol, lower: Expr, upper: Expr) -> Expr:
        return sympy.Function("argmax", real=True)(sympy.Lambda(variable, body), lower, upper)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        from exactbayes.algebra.integrand.limits import with_values
        from exactbayes.algebra.integrand.maxima import maximiser
        from exactbayes.algebra.integrand.poles import mixture_pole
        from exactbayes.algebra.plane.profiles import estimated_maximiser

        def estimated(body: Expr, x: Symbol, lower: Expr, upper: Expr) -> Real:
            prec, pole = evaluation.require_enclosures(), mixture_pole(body, x, lower, upper)
            return (
                estimated_maximiser(body, x, lower, upper, prec)
                if pole is None
                else evaluation.value(pole)
            )

        def found(point: tuple[Real, ...]) -> Real:
            body, x, lower, upper = with_values(self, evaluation, variables, point)
            proved = maximiser(body, x, lower, upper, evaluation.prec or _EXACT_SEARCH_PREC)
            place, is_estimate = proved or (estimated(body, x, lower, upper), True)
            evaluation.is_estimate |= is_estimate
            if isinstance(place, Enclosure):
                evaluation.require_enclosures()
            return place

        return found


class AtEveryMaximum(Binder):
    """Over (function, x, lower, upper, maximiser): the one value it has at all of a tied top."""

    label = "at_argmax"
    headroom = 200

    @classmethod
    def in_sympy(cls, function: Expr, x: Symbol, lower: Expr, upper: Expr, place: Expr) -> Expr:
        return sympy.Subs(function, x, place)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        from exactbayes.algebra.integrand.maxima import at_every_maximum

        def found(_: tuple[Real, ...]) -> Real:
            prec = evaluation.require_enclosures()
            values = at_every_maximum(self.body, self.args[4].body, *self.limits, prec)
            return Enclosure.between(None, None, prec) if values is None else values

        return found


def at_maximum(function: Expr, x: Symbol, place: Expr) -> Expr:
    """The function at that place. A tie for the maximum is harmless if it makes no difference."""
    from exactbayes.algebra.integrand.maxima import at_every_maximum, maximiser
    from exactbayes.algebra.integrand.rows import NoModel

    is_numeric = not free_symbols(place) and free_symbols(function) == {x}
    if type(place) is Maximiser and is_numeric and function != x:
        search = place.body, *place.limits, _EXACT_SEARCH_PREC
        try:
            maximiser(*search)
        except UnsupportedError:
            with suppress(NoModel, UnsupportedError):
                values = at_every_maximum(function, *search)
                if values is not None and values.accuracy() > _EXACT_SEARCH_PREC // 2:
                    return AtEveryMaximum(function, *place.limits, place)
    return substitute(function, {x: place})
