"""The tail of a term w(k) L(k), where L is a sum of logarithms, as in an entropy.

For every real L and e > 0, L lies between (1 - exp(-e L))/e and (exp(e L) - 1)/e. And exp(e L) is
a product of powers, which has an expansion where the logarithms have none.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy

from exactbayes.algebra.elementary import Exp, Log
from exactbayes.algebra.indexed import ProductOver
from exactbayes.algebra.linear import linear_terms
from exactbayes.algebra.node import ONE, Expr, Symbol, depends, rational
from exactbayes.algebra.series.factors import by_row
from exactbayes.numerics.cells import Expansion
from exactbayes.numerics.enclosure import Enclosure


class LogTail(NamedTuple):
    """From the tails of w exp(-e L), w and w exp(e L). The sign of w must not change."""

    below: Expansion
    level: Expansion
    above: Expansion
    step: Fraction

    def total(self, first: int, last: int | None) -> Enclosure:
        below, level, above = (part.total(first, last) for part in self[:3])
        return (level - below).hull(above - level) / self.step


@lru_cache(maxsize=32)
def nudged(term: Expr, k: Symbol, step: Fraction) -> tuple[Expr, Expr, Expr] | None:
    """The terms of a LogTail, if it has this form. They hold where each factor is positive."""
    for factor in sympy.Mul.make_args(term):
        parts = linear_terms(factor, k) if depends(factor, k) else {}
        if parts and all(part is ONE or isinstance(part, Log) for part in parts):
            logarithm = sympy.Add(
                *(c if x is ONE else c * sympy.Add(*_logs(x.args[0])) for x, c in parts.items())
            )
            weight, exponent = term / factor, rational(step) * logarithm
            return weight * Exp(-exponent), weight, weight * Exp(exponent)
    return None


def _logs(product: Expr) -> Iterator[Expr]:
    rows = by_row(product) if isinstance(product, ProductOver) else ()
    if rows or product.is_Mul:
        for factor, count in rows or ((factor, 1) for factor in product.args):
            yield from (count * part for part in _logs(factor))
    else:
        yield Log(product)
