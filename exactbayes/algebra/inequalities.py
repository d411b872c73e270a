"""Whether linear inequalities can all hold, by Fourier-Motzkin elimination."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import sympy

from exactbayes.algebra.node import ONE, Expr, exact
from exactbayes.algebra.reasoning_limit import spend
from exactbayes.numerics.enclosure import Exact

_MOST_ROWS = 200


@dataclass(frozen=True)
class Inequality:
    """constant + sum(coefficient * term) >= 0, or > 0 if strict. Terms are opaque."""

    coefficients: dict[Expr, Exact]
    constant: Exact
    is_strict: bool

    @staticmethod
    @lru_cache(maxsize=8192)
    def of(expr: Expr, is_strict: bool) -> Inequality:
        pairs = (term.as_coeff_Mul(rational=True) for term in sympy.Add.make_args(expr))
        coefficients = {term: exact(coefficient) for coefficient, term in pairs}
        constant = coefficients.pop(ONE, 0)
        return Inequality(coefficients, constant, is_strict)

    def cancelled_with(self, other: Inequality, term: Expr) -> Inequality:
        scale = Fraction(self.coefficients[term]) / -other.coefficients[term]
        combined = dict(self.coefficients)
        for name, coefficient in other.coefficients.items():
            combined[name] = combined.get(name, 0) + scale * coefficient
        return Inequality(
            {name: coefficient for name, coefficient in combined.items() if coefficient},
            self.constant + scale * other.constant,
            self.is_strict or other.is_strict,
        )


def is_contradictory(inequalities: Iterable[Inequality]) -> bool:
    """True only if no real values of the terms satisfy them all. It gives up on large systems."""
    rows = list(inequalities)
    while len(rows) <= _MOST_ROWS:
        above: dict[Expr, list[Inequality]] = {}
        below: dict[Expr, list[Inequality]] = {}
        for row in rows:
            if not row.coefficients and (row.constant < 0 or (row.is_strict and not row.constant)):
                return True
            for term, coefficient in row.coefficients.items():
                (above if coefficient > 0 else below).setdefault(term, []).append(row)
        # A term that is bounded on one side only can always satisfy its rows.
        loose = above.keys() ^ below.keys()
        if loose:
            rows = [row for row in rows if loose.isdisjoint(row.coefficients)]
            continue
        if not above:
            break
        term = min(above, key=lambda term: len(above[term]) * len(below[term]))
        rows = [row for row in rows if row.coefficients and term not in row.coefficients]
        spend(len(above[term]) * len(below[term]))
        rows += [a.cancelled_with(b, term) for a in above[term] for b in below[term]]
    return False
