"""One of a list of values."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import Any

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import AnyOf, AtMost, Equal, If, Less
from exactbayes.algebra.elementary import Largest, Log, Smallest, power
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, exact, free_symbols, rational, symbol
from exactbayes.algebra.root import FirstWhole
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import decided, substitute
from exactbayes.algebra.vectors import Data, Datum, Element, Vector, entries, exact_datum, length
from exactbayes.display.steps import Call
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.families.distribution import Distribution
from exactbayes.families.parameters import NONNEGATIVE, Parameter
from exactbayes.values.conversion import to_expr
from exactbayes.values.runs import as_run, digits_held, point_meant
from exactbayes.values.scope import scope_of
from exactbayes.values.value import Value

POSITION = symbol("·j")
"""The weights are a formula in this, so that a long posterior is never written out."""
MOST_LISTED = 64


class Choice(Distribution):
    """Each value with a probability proportional to its weight; without weights, all alike.

    >>> eb.Choice([6, 8, 12], [2, 1, 1]).mean()
    8
    """

    takes_vectors = True

    def __init__(self, values: object, weights: object = None) -> None:
        options = to_expr(values, "values")
        if not length(options):
            raise ModelError("Choice needs a list of values, such as Choice([4, 6, 8]).")
        options = _as_meant(options)
        shares = None if weights is None else to_expr(weights, "weights")
        if shares is not None and length(shares) != length(options):
            raise ModelError(f"Choice has {length(options)} values, so it needs as many weights.")
        self._set(scope=scope_of(values, weights))
        if shares is not None:
            is_data = isinstance(shares, Data)
            for share in [rational(shares.smallest)] if is_data else entries(shares):
                self._checked(Parameter("weight", NONNEGATIVE), share)
            if not any(shares.values if is_data else shares.args):
                raise ModelError("A Choice's weights cannot all be zero.")
        self._set(args=Choice.listing(options, shares).args)

    @staticmethod
    def listing(values: Expr, weights: Expr | None) -> Choice:
        """With numeric values in rising order and each of them once, as the formulas need."""
        if isinstance(values, Vector) and all(value.is_Rational for value in values.args):
            values = Data("values", [exact(value) for value in values.args])
        if isinstance(values, Data):
            is_plain = not isinstance(weights, Vector)
            shares = (
                [1] * len(values.values)
                if weights is None
                else weights.args or map(exact_datum, weights.values)
            )
            pairs = (pair for pair in zip(values.values, shares, strict=True) if pair[1] != 0)
            rising, ordered = list[Datum](), list[Any]()
            for value, share in sorted(pairs, key=itemgetter(0)):
                if rising and value == rising[-1]:
                    ordered[-1] += share
                else:
                    rising.append(value)
                    ordered.append(share)
            values = Data(values.name, list(map(exact_datum, rising)))
            weights = Data("weights", ordered) if is_plain else Vector(*ordered)
            weights = None if len(set(ordered)) == 1 else weights
        return Choice.of(values, ONE if weights is None else Element(weights, POSITION))

    @property
    def count(self) -> int:
        return length(self.args[0]) or 0

    @property
    def is_whole(self) -> bool:
        """Whether all its values are whole numbers."""
        return self.scope.known.is_whole(self.value_at(POSITION))

    def _point(self, given: object, name: str) -> Expr:
        """The floats that made the list still name its values, as in `pmf(values)`."""
        point, digits, values = super()._point(given, name), digits_held(given), self.args[0]
        if not (digits and point.is_Rational and isinstance(values, Data)):
            return point
        return rational(point_meant(exact(point), values.values, digits))  # type: ignore[arg-type]

    def value_at(self, position: Expr) -> Expr:
        return Element(self.args[0], position)

    def weight_at(self, position: Expr) -> Expr:
        """Not normalised."""
        return substitute(self.args[1], {POSITION: position})

    def formulas(self) -> list[Expr]:
        return [self.args[0], Span().total(self.args[1], POSITION)]

    def _sum(self, factor: Any, first: Expr | int = 1, last: Expr | int | None = None) -> Expr:
        """Of weight * factor(value), over these positions."""
        last = self.count if last is None else last
        if self.count <= MOST_LISTED and isinstance(first, int) and isinstance(last, int):
            at = map(sympy.Integer, range(first, last + 1))
            return sympy.Add(*(self.weight_at(j) * factor(self.value_at(j)) for j in at))
        j = symbol("j'")
        return Summation(self.weight_at(j) * factor(self.value_at(j)), j, first, last)

    @cached_property
    def total(self) -> Expr:
        return self._sum(lambda _: ONE)

    @property
    def values(self) -> list[Value]:
        return [self._value(value) for value in entries(self.args[0])]

    @property
    def weights(self) -> list[Value]:
        """They add up to 1."""
        at = map(sympy.Integer, range(1, self.count + 1))
        return [self._value(self.weight_at(j) / self.total) for j in at]

    @property
    def params(self) -> dict[str, Any]:
        return {"values": self.values, "weights": self.weights}

    def span(self) -> Span:
        values = self.args[0]
        if isinstance(values, Data):
            return Span(rational(values.smallest), rational(values.largest), is_discrete=True)
        return Span(Smallest(*values.args), Largest(*values.args), is_discrete=True)

    def values_from(self, end: Expr, step: int) -> Iterator[Expr]:
        return (self.value_at(rational(k)) for k in range(1, self.count + 1)[::step])

    def _rank(self, x: Expr) -> int | None:
        """How many values are at most x, if bisection can tell."""
        values = self.args[0]
        is_known = isinstance(values, Data) and x.is_Rational
        return bisect_right(values.values, exact(x)) if is_known else None

    def possible(self, x: Expr) -> Expr:
        return AnyOf(*(Equal(x, value) for value in entries(self.args[0])))

    def density_formula(self, x: Expr) -> Expr:
        rank = self._rank(x)
        if rank is None:
            return self._sum(lambda value: decided(Equal(x, value))) / self.total
        is_value = rank and self.value_at(rational(rank)) == x
        return self.weight_at(rational(rank)) / self.total if is_value else ZERO

    density_at = density_formula

    def log_density_at(self, x: Expr) -> Expr:
        return Log(self.density_formula(x))

    def below(self, x: Expr) -> Expr:
        rank = self._rank(x)
        if rank is None:
            return self._sum(lambda value: decided(AtMost(value, x))) / self.total
        return self._sum(lambda _: ONE, 1, rank) / self.total

    def above(self, x: Expr) -> Expr:
        rank = self._rank(x)
        if rank is None:
            return self._sum(lambda value: decided(Less(x, value))) / self.total
        return self._sum(lambda _: ONE, rank + 1) / self.total

    cdf_formula, sf_formula = below, above

    def mass_of(self, span: Span, known: Assumptions) -> Expr:
        return self._sum(Span(span.lower, span.upper).contains) / self.total

    def quantile_formula(self, below: Expr, above: Expr) -> Expr:
        if not isinstance(self.args[0], Data):
            raise UnsupportedError("A quantile of a Choice needs values that are rational numbers.")
        k = self.dummy(below)
        reached = AtMost(below, self._sum(lambda _: ONE, 1, k) / self.total)
        return self.value_at(FirstWhole(reached, k, 1, self.count))

    def mode_formula(self) -> Expr:
        from exactbayes.algebra.discrete_mode import BestWhole

        k = self.dummy()
        return self.value_at(BestWhole(self._weight_of_value_at(k), k, 1, self.count))

    def expectation(self, function: Expr, x: Symbol, known: Assumptions) -> Expr:
        return self._sum(lambda value: substitute(function, {x: value})) / self.total

    def moment_formula(self, order: int) -> Expr:
        return self._sum(lambda value: power(value, order)) / self.total

    def entropy_formula(self) -> Expr:
        j = self.dummy()
        term = self.weight_at(j) / self.total * Log(self._weight_of_value_at(j) / self.total)
        return -Summation(If(Less(ZERO, self.weight_at(j)), term, ZERO), j, 1, self.count)

    def _weight_of_value_at(self, position: Expr) -> Expr:
        """Values that are symbols may turn out to be the same."""
        if not free_symbols(self.args[0]):
            return self.weight_at(position)
        values = entries(self.args[0])
        merged = (
            sympy.Add(*(self.weight_at(ONE * k) * Equal(v, value) for k, v in enumerate(values, 1)))
            for value in values
        )
        return Element(Vector(*merged), position)

    def shown(self) -> object:
        from exactbayes.values.presentation import briefly

        if self.count > 20:
            span = self.span()
            return Call(
                "Choice", (("", (span.lower, "…", span.upper)), ("", f"{self.count} weights"))
            )
        weights = () if self.args[1] is ONE else (("", tuple(map(briefly, self.weights))),)
        return Call("Choice", (("", entries(self.args[0])), *weights))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Choice) and self.params == other.params

    def __hash__(self) -> int:
        return hash("Choice")


def _as_meant(values: Expr) -> Expr:
    """From `numpy.linspace(0, 1, 11)`, 0.3 rather than 0.30000000000000004."""
    digits = digits_held(values.values[-1]) if isinstance(values, Data) else None
    is_rising = digits and values.values[0] < values.values[-1]
    run = as_run(values.values, digits) if digits and is_rising else None
    return values if run is None else Data(values.name, run)
