"""An expression as a function from a patch of its variable to a Taylor model on it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sympy

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.cdf_forms import by_complements, without_moving_shape
from exactbayes.algebra.conditions import Comparison, Condition, Connective, If, Not
from exactbayes.algebra.elementary import (
    Absolute,
    Exp,
    Floor,
    Largest,
    Log,
    Power,
    Smallest,
)
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import OverIndex, Summation
from exactbayes.algebra.integrand import cdfs
from exactbayes.algebra.integrand import operations as on
from exactbayes.algebra.integrand.loops import read_loop
from exactbayes.algebra.integrand.lowest_terms import holds_loop
from exactbayes.algebra.integrand.operations import Term
from exactbayes.algebra.integrand.rows import Constant, NoModel, Numbers, Row
from exactbayes.algebra.node import (
    Binder,
    Expr,
    Node,
    Symbol,
    depends,
    free_symbols,
    rational,
    walk,
)
from exactbayes.algebra.singularities import HIGHEST_POLYGAMMA, derivative_family
from exactbayes.algebra.slopes import positive_positions, slope_of
from exactbayes.algebra.special import Expm1, Kummer, Log1p, NormalCdf, Polygamma
from exactbayes.algebra.substitution import replaced
from exactbayes.algebra.vectors import Element
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.numerics.enclosure import Real
from exactbayes.numerics.taylor_model import TooWide

_LARGEST_PLAIN_POWER = 4
_MOST_KINKS = 3
_MOST_TERMS_SEARCHED = 100


class Reading(NamedTuple):
    function: Term
    is_crude: bool
    """It holds a special function of which only the range is known: enough for a bound."""


@lru_cache(maxsize=128)
def reading(expr: Expr, variable: Symbol) -> Reading:
    """Raises NoModel."""
    reader = Reader(variable)
    return Reading(reader.term(expr, {}, True), reader.is_crude)


def is_searchable(expr: Expr, variable: Symbol) -> bool:
    """Whether a maximum or a level set is worth proving: an estimate of a long sum is far quicker.

    Raises NoModel.
    """
    sums = (part for part in walk(expr) if isinstance(part, Summation) and depends(part, variable))
    lengths = (part.upper - part.lower for part in sums if not _is_over_data(part))
    is_long = any(length.is_Integer and length > _MOST_TERMS_SEARCHED for length in lengths)
    return not is_long and not reading(expr, variable).is_crude


def _is_over_data(loop: OverIndex) -> bool:
    return any(isinstance(part, Element) and depends(part, loop.variable) for part in walk(loop))


@lru_cache(maxsize=64)
def _shared(part: Expr, variable: Symbol, in_logs: bool) -> Reading:
    """One for every expression that holds this part: f and x*f pass over the data once."""
    reader = Reader(variable)
    return Reading(on.remembered(reader.read(part, {}, in_logs)), reader.is_crude)


class Reader:
    """`in_logs` says that a term is a factor of something whose logarithm will be taken."""

    def __init__(self, variable: Symbol) -> None:
        self.variable, self.numbers = variable, Numbers(variable)
        self.is_crude = False
        self._common: dict[tuple[Expr, bool], Term] = {}
        self._free: dict[Expr, frozenset[Symbol]] = {}
        self._differentiating: set[tuple[object, ...]] = set()

    def term(self, expr: Expr, row: Row, in_logs: bool = False) -> Term:
        if expr not in self._free:
            self._free[expr] = free_symbols(expr)
        if not self._free[expr].isdisjoint(row):
            return self.read(expr, row, in_logs)
        if (expr, in_logs) not in self._common:
            self._common[expr, in_logs] = on.once(self._rowless(expr, in_logs))
        return self._common[expr, in_logs]

    def _rowless(self, expr: Expr, in_logs: bool) -> Term:
        if not (isinstance(expr, OverIndex | Exp | Power) and holds_loop(expr, self.variable)):
            return self.read(expr, {}, in_logs)
        shared = _shared(expr, self.variable, in_logs and isinstance(expr, Power))
        self.is_crude |= shared.is_crude
        return shared.function

    def _terms(self, args: Iterable[Expr], row: Row, in_logs: bool = False) -> list[Term]:
        return [self.term(arg, row, in_logs) for arg in args]

    def read(self, expr: Expr, row: Row, in_logs: bool) -> Term:
        numbers, args = self.numbers, expr.args
        if not numbers.varies(expr):
            return Constant(numbers, expr, row)
        is_power = expr.is_Pow or isinstance(expr, Power)
        if not (in_logs and is_power) and (exact := numbers.polynomial(expr, row)):
            return on.polynomial(exact)
        if expr.is_Add and isinstance(1 - expr, Condition):  # Exactly zero where it holds.
            return on.negation(self.term(1 - expr, row))
        if expr.is_Add:
            merged = _over_one_denominator(expr, self.variable)
            if merged is not None:
                return self.term(merged, row, in_logs)
            direct = on.add(self._terms(args, row))
            if (other := by_complements(expr)) is None:
                return direct
            return on.better_of(direct, on.add(self._terms(sympy.Add.make_args(other), row)))
        if expr.is_Mul:
            # Conditions come first: where one fails, the other factors may be undefined.
            factors = sorted(args, key=lambda factor: not isinstance(factor, Condition))
            return on.multiply(self._terms(factors, row, in_logs))
        if is_power:
            return self._power(args[0], args[1], row, in_logs)
        match expr:
            case Blend():
                return on.add(self._terms(args, row))
            case Exp():
                return on.exp(self.term(args[0], row))
            case Expm1():
                return on.add([on.exp(self.term(args[0], row)), on.number(-1)])
            case Log() | Log1p():
                return on.log(self._logged(args[0] if type(expr) is Log else 1 + args[0], row))
            case Absolute():
                return on.absolute(self.term(args[0], row), numbers.polynomial(args[0], row, 2))
            case Floor():
                return on.floor(self.term(args[0], row), numbers.polynomial(args[0], row, 1))
            case Largest() | Smallest():
                rest = type(expr)(*args[1:])
                sign = self._sign(expr.direction * (args[0] - rest), row)
                return on.choice(on.holds(sign, {0, 1}), *self._terms((args[0], rest), row))
            case If():
                return on.choice(self.term(args[0], row), *self._terms(args[1:], row, in_logs))
            case Comparison():
                return on.holds(self._sign(-expr.gap, row), expr.accepts)
            case Not():
                return on.negation(self.term(args[0], row))
            case Connective():
                parts = self._terms(args, row)
                if expr.decisive:
                    return on.negation(on.multiply(list(map(on.negation, parts))))
                return on.multiply(parts)
            case GammaRatio():
                return on.multiply(
                    [
                        on.gamma(self.term(x, row), numbers.polynomial(x, row, 1), k)
                        for x, k in expr.gammas(*args)
                    ]
                )
            case Polygamma() if args[0].is_Integer and 0 <= args[0] <= HIGHEST_POLYGAMMA:
                return on.polygamma(int(args[0]), self.term(args[1], row))
            case OverIndex():
                return read_loop(self, expr, row)
        if isinstance(expr, Binder | Condition) or not isinstance(expr, Node):
            raise NoModel(expr.label)
        return self._special(expr, row, in_logs)

    def _logged(self, expr: Expr, row: Row) -> Term:
        """A term whose logarithm is about to be taken."""
        exact = self.numbers.polynomial(expr, row, 2)
        return on.polynomial_product([exact]) if exact else self.term(expr, row, True)

    def _sign(self, expr: Expr, row: Row) -> on.Sign:
        """Exact for a polynomial, and for one on each side of the kink of an abs, max or min."""
        found = (p for p in walk(expr) if isinstance(p, Absolute | Largest | Smallest | Binder))
        kinks = list(dict.fromkeys(part for part in found if self.numbers.varies(part)))
        if 0 < len(kinks) <= _MOST_KINKS and not any(isinstance(p, Binder) for p in kinks):
            kink = kinks[-1]
            first, *others = kink.args
            rest = type(kink)(*others) if others else -first
            gap = kink.direction * (first - rest) if others else first
            sides = (self._sign(replaced(expr, {kink: side}), row) for side in (first, rest))
            return on.by_side(self._sign(gap, row), *sides)
        return on.sign_of(self.term(expr, row), self.numbers.polynomial(expr, row, 2))

    def _power(self, base: Expr, exponent: Expr, row: Row, in_logs: bool) -> Term:
        exact = self.numbers.exact(exponent, row)
        whole = exact.numerator if exact is not None and exact.denominator == 1 else None
        if whole == 0:
            return on.number(1)
        if whole and abs(whole) <= _LARGEST_PLAIN_POWER and not in_logs:
            return on.small_power(self.term(base, row), whole)
        logged = self.numbers.polynomial(base, row, 2)
        return on.power(
            logged and on.polynomial_product([logged]),
            self.term(base, row, True),
            self.term(exponent, row),
            whole,
        )

    def _special(self, node: Node, row: Row, in_logs: bool) -> Term:
        kind = type(node)
        if isinstance(node, Element):
            position = self.numbers.exact(node.args[1], row)
            if position is None:
                raise NoModel("list")
            return self.term(Element(node.args[0], rational(position)), row, in_logs)
        if (plain := without_moving_shape(node, self.variable)) is not node:
            return self.term(plain, row, in_logs)
        family = derivative_family(node, self.variable)
        rise: cdfs.Rise | None = cdfs.normal_rise if kind is NormalCdf else None
        exact = [self.numbers.exact(arg, row) for arg in node.args]
        if kind is Kummer and exact[0] and exact[1]:
            rise = cdfs.kummer_rise(exact[0], exact[1])
        if rise is None and family not in self._differentiating:
            self._differentiating.add(family)
            with suppress(UnsupportedError):
                slope = self.term(slope_of(node, self.variable), row, True)
                rise = cdfs.rise_by(slope)
            self._differentiating.remove(family)
        self.is_crude |= rise is None

        def enclose(values: Iterable[Real], prec: int) -> Real:
            arguments = (value if e is None else e for e, value in zip(exact, values, strict=True))
            try:
                return kind.enclose(*arguments, prec=prec)
            except ModelError:
                raise TooWide from None

        arguments = self._terms(node.args, row)
        return cdfs.special(enclose, arguments, rise, positive_positions(node), in_logs)


@lru_cache(maxsize=256)
def _over_one_denominator(expr: Expr, variable: Symbol) -> Expr | None:
    """1 - 1/(1 + u) as u/(1 + u), which keeps its digits however small u is."""
    constant, rest = expr.as_coeff_Add()
    scale, inverse = rest.as_coeff_Mul()
    if constant != 0 and inverse.is_Pow and inverse.exp == -1 and inverse.base.is_Add:
        top = constant * inverse.base + scale
        if depends(top, variable) and top.as_coeff_Add()[0] == 0:
            return top * inverse
    return None
