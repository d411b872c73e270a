"""An expression at a run of consecutive k, a whole column at a time.

A part that occurs twice is then evaluated once, and the interpreter's own loops do the adding.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from exactbayes.algebra.conditions import Comparison, Condition, If
from exactbayes.algebra.elementary import Exp, Largest, Log, Power, Smallest, base_and_exponent
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import ONE, Expr, Node, depends
from exactbayes.algebra.series.increments import Increments, increments, is_regular
from exactbayes.algebra.series.models import Scope
from exactbayes.algebra.substitution import rebuilt, substitute
from exactbayes.algebra.vectors import Data, Element, exact_datum
from exactbayes.numerics import backend
from exactbayes.numerics.accumulation import total
from exactbayes.numerics.enclosure import Enclosure, Real

_LONGEST_PRODUCT_BITS = 12_000
_SHORTEST_STEPPED, _MOST_STEPS = 8, 10


def _exact_quotient(top: int, bottom: int) -> Real:
    return top if bottom == 1 else Fraction(top, bottom)


class Run:
    def __init__(self, scope: Scope, first: int, last: int) -> None:
        self.scope, self.range = scope, range(first, last + 1)
        self._columns: dict[Expr, Sequence[Real]] = {scope.index: self.range}

    def of(self, expr: Expr) -> Sequence[Real]:
        if expr not in self._columns:
            self._columns[expr] = self._evaluated(expr) if self.range else ()
        return self._columns[expr]

    def _evaluated(self, expr: Expr) -> Sequence[Real]:
        scope, run = self.scope, self.range
        if not depends(expr, scope.index):
            return [scope.value(expr)] * len(run)
        if expr.is_Add:
            return self._combined(add, [self.of(arg) for arg in expr.args])
        if (expr.is_Mul or expr.is_Pow) and not any(isinstance(a, Condition) for a in expr.args):
            return self._product(sympy.Mul.make_args(expr))
        if isinstance(expr, Exp | Log | Power | GammaRatio | Comparison):
            return self._applied(type(expr), expr.args)
        if isinstance(expr, If) and (holds := set(self.of(expr.args[0]))) in ({0}, {1}):
            return self.of(expr.args[1 if 1 in holds else 2])
        if (
            isinstance(expr, Element)
            and isinstance(expr.args[0], Data)
            and expr.args[1] == scope.index
        ):
            expr.args[0].require(run[0], run[-1])
            return list(map(exact_datum, expr.args[0].values[run[0] - 1 : run[-1]]))
        if isinstance(expr, Summation) and (plain := self._with_plain_ends(expr)) is not expr:
            return self.of(plain)
        found = increments(expr, scope.index) if len(run) >= _SHORTEST_STEPPED else None
        if found and found.steps <= _MOST_STEPS and is_regular(expr, scope, run[0], run[-1]):
            return self._stepped(expr, found)
        function, point = scope.function(expr), scope.point
        return [function((*point, k)) for k in run]

    def _with_plain_ends(self, inner: Summation) -> Expr:
        """Where an end such as max(60, k) is one of its arguments throughout the run."""
        ends = [inner.lower, inner.upper]
        for side, end in enumerate(ends):
            if isinstance(end, Largest | Smallest) and depends(end, self.scope.index):
                column = list(self.of(end))
                ends[side] = next((x for x in end.args if list(self.of(x)) == column), end)
        return rebuilt(inner, [inner.body, inner.variable, *ends])

    def _stepped(self, expr: Expr, found: Increments) -> Sequence[Real]:
        """One value, at the smaller end, and the increments from there."""
        from exactbayes.algebra.series.term import series_term

        scope, first, last, steps = self.scope, self.range[0], self.range[-1], found.steps
        size = substitute(found.size, {scope.index: scope.index / steps})
        term = series_term(size, scope.index, scope.variables, scope.point, scope.evaluation.prec)
        sizes = term.compute(first * steps, last * steps - 1)[:: found.sign]
        scope.evaluation.is_estimate |= term.scope.evaluation.is_estimate
        values = [scope.value(expr, first if found.sign > 0 else last)]
        for j in range(0, len(sizes), steps):
            values.append(total([values[-1], *sizes[j : j + steps]], scope.evaluation.prec))
        return values[:: found.sign]

    def _applied(self, kind: type[Node], args: Sequence[Expr]) -> list[Real]:
        apply, columns = self.scope.evaluation.apply, list(map(self.of, args))
        if issubclass(kind, Comparison) and not any(Enclosure in map(type, c) for c in columns):
            return [kind.exact(a, b, 0) for a, b in zip(*columns, strict=True)]
        return [apply(kind, list(row)) for row in zip(*columns, strict=True)]

    def _combined(
        self, operation: Callable[[Any, Any], Real], parts: list[Sequence[Real]]
    ) -> Sequence[Real]:
        return reduce(lambda left, right: list(map(operation, left, right)), parts)

    def _product(self, factors: Sequence[Expr]) -> Sequence[Real]:
        """Large whole powers of short fractions are multiplied out, and rounded once."""
        parts = []
        raised: list[tuple[Sequence[Any], int]] = []
        for factor in factors:
            base, exponent = base_and_exponent(factor)
            if exponent is ONE:
                parts.append(self.of(factor))
            elif exponent.is_Integer and self._is_short(base, exponent):
                raised.append((self.of(base), int(exponent)))
            else:
                parts.append(self._applied(Power, (base, exponent)))
        if raised:
            tops, bottoms = ([1] * len(self.range) for _ in range(2))
            for column, times in raised:
                above = [x.numerator ** abs(times) for x in column]
                units = [x.denominator for x in column]
                below = list(
                    map({unit: unit ** abs(times) for unit in set(units)}.__getitem__, units)
                )
                tops = list(map(mul, tops, above if times > 0 else below))
                bottoms = list(map(mul, bottoms, below if times > 0 else above))
            is_small = not any(isinstance(factor, Power) for factor in factors)
            quotient = _exact_quotient if is_small else self._quotient
            parts.append(list(map(quotient, tops, bottoms)))
        return self._combined(mul, parts)

    def _is_short(self, base: Expr, exponent: Expr) -> bool:
        most = _LONGEST_PRODUCT_BITS // abs(int(exponent))
        column: Sequence[Any] = self.of(base)
        if Enclosure in set(map(type, column)):
            return False
        tops, bottoms = [x.numerator for x in column], [x.denominator for x in column]
        longest = max(map(abs, tops)).bit_length() + max(bottoms).bit_length()
        return longest <= most and bool(exponent > 0 or all(tops))

    def _quotient(self, top: int, bottom: int) -> Real:
        prec = self.scope.evaluation.prec
        if bottom < 0:
            top, bottom = -top, -bottom
        return Enclosure(*backend.quotient_bounds(top, bottom, prec), prec) if top else 0
