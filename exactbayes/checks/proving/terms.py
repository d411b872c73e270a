"""Sums of terms, each a rational function times powers whose exponents are not whole numbers.

Two terms combine if their exponents differ by whole numbers. Exponents are only ever added, or
multiplied by whole numbers, which is valid for a base of any sign wherever the powers are defined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy

from exactbayes.algebra.elementary import Exp, power
from exactbayes.algebra.node import ONE, ZERO, Expr
from exactbayes.algebra.rational import simplified

E = Exp(ONE)
_MOST_TERMS = 48
_LARGEST_MULTIPLIED_OUT = 8


class OutOfReach(Exception):
    """The rewriting gives up, which proves nothing."""


@dataclass(frozen=True)
class Term:
    coefficient: Expr
    powers: Mapping[Expr, Expr] = field(default_factory=dict)
    """The exponent of each base. The base E holds what is inside exp."""

    @property
    def expr(self) -> Expr:
        return sympy.Mul(self.coefficient, *(power(*pair) for pair in self.powers.items()))


Sum = tuple[Term, ...]
UNIT: Sum = (Term(ONE),)


class Quotient(NamedTuple):
    top: Sum
    bottom: Sum = UNIT

    @staticmethod
    def of(coefficient: Expr) -> Quotient:
        return Quotient(() if coefficient is ZERO else (Term(coefficient),))

    @property
    def expr(self) -> Expr:
        top, bottom = (sympy.Add(*(term.expr for term in terms)) for terms in self)
        return top / bottom


class Arithmetic:
    """`normal` puts an exponent into normal form, and `spend` counts the work."""

    def __init__(self, normal: Callable[[Expr], Expr], spend: Callable[[], None]) -> None:
        self._normal, self._spend = normal, spend

    def term(self, coefficient: Expr, powers: Iterable[tuple[Expr, Expr]]) -> Term:
        """With like bases merged, and whole powers moved into the coefficient."""
        self._spend()
        groups: dict[Expr, list[Expr]] = {}
        for base, exponent in powers:
            groups.setdefault(base, []).append(exponent)
        kept = {}
        for base, exponents in groups.items():
            exponent = self._normal(sympy.Add(*exponents))
            if exponent is ZERO or (exponent.is_Integer and base != E):
                coefficient *= power(base, exponent)
            elif base is not ONE:
                kept[base] = exponent
        return Term(simplified(coefficient), kept)

    def times(self, a: Term, b: Term, whole: int = 1) -> Term:
        """a * b^whole."""
        raised = ((base, exponent * whole) for base, exponent in b.powers.items())
        return self.term(a.coefficient * power(b.coefficient, whole), (*a.powers.items(), *raised))

    def gathered(self, terms: Iterable[Term]) -> Sum:
        groups: list[tuple[Term, list[Expr]]] = []
        for term in terms:
            for leader, coefficients in groups:
                if term.powers == leader.powers:
                    coefficients.append(term.coefficient)
                    break
                ratio = self.times(term, leader, -1)
                if not ratio.powers:
                    coefficients.append(ratio.coefficient)
                    break
            else:
                groups.append((Term(ONE, term.powers), [term.coefficient]))
        if len(groups) > _MOST_TERMS:
            raise OutOfReach
        totals = ((simplified(sympy.Add(*parts)), leader) for leader, parts in groups)
        return tuple(Term(total, leader.powers) for total, leader in totals if total is not ZERO)

    def multiple(self, a: Sum, b: Sum) -> Term | None:
        """The term t with a = t * b, if there is one."""
        for candidate in b if len(a) == len(b) else ():
            ratio = self.times(a[0], candidate, -1)
            if not self.gathered((*a, *self._expanded((Term(-ONE),), (ratio,), b))):
                return ratio
        return None

    def sum(self, parts: Iterable[Quotient]) -> Quotient:
        top: Sum = ()
        bottom = UNIT
        for part in parts:
            ratio = UNIT[0] if bottom == part.bottom else self.multiple(bottom, part.bottom)
            if ratio is None:
                top = (*self._expanded(top, part.bottom), *self._expanded(part.top, bottom))
                bottom = self._expanded(bottom, part.bottom)
            else:
                top = (*top, *self._expanded(part.top, (ratio,)))
        return self._reduced(self.gathered(top), bottom)

    def product(self, parts: Iterable[Quotient]) -> Quotient:
        tops, bottoms = zip(*parts, strict=True)
        return self._reduced(self._expanded(*tops), self._expanded(*bottoms))

    def raised(self, base: Quotient, whole: int) -> Quotient:
        if len(base.top) == 1 and base.bottom == UNIT:
            return Quotient((self.times(UNIT[0], base.top[0], whole),))
        if abs(whole) > _LARGEST_MULTIPLIED_OUT:
            raise OutOfReach
        return self.product([base if whole > 0 else Quotient(base.bottom, base.top)] * abs(whole))

    def _expanded(self, *factors: Sum) -> Sum:
        first, *rest = [factor for factor in factors if factor != UNIT] or [UNIT]
        for factor in rest:
            first = self.gathered(self.times(a, b) for a in first for b in factor)
        return first

    def _reduced(self, top: Sum, bottom: Sum) -> Quotient:
        if not bottom:
            raise OutOfReach
        if bottom == UNIT or not top:
            return Quotient(top)
        if len(bottom) == 1:
            return Quotient(tuple(self.times(term, bottom[0], -1) for term in top))
        ratio = self.multiple(top, bottom)
        return Quotient(top, bottom) if ratio is None else Quotient((ratio,))
