"""The expansion of each kind of expression."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import lru_cache, reduce

import sympy

from exactbayes.algebra.asymptotics.constants import (
    BOUND_BITS,
    Cancelled,
    Constants,
    KnownSign,
    Undecided,
)
from exactbayes.algebra.asymptotics.expansions import (
    Calculus,
    Expansion,
    Remainder,
    Requirement,
    constant,
)
from exactbayes.algebra.asymptotics.gamma_series import polygamma
from exactbayes.algebra.asymptotics.monomials import LOG_LOG_BOUND, UNIT, Monomial
from exactbayes.algebra.asymptotics.moving_shapes import with_moving_shape
from exactbayes.algebra.blend import Blend
from exactbayes.algebra.cdf_forms import by_complements, has_moving_shape, without_moving_shape
from exactbayes.algebra.conditions import Comparison, Condition, Connective, If, Not
from exactbayes.algebra.data_rows import distinct_rows
from exactbayes.algebra.elementary import Absolute, Exp, Floor, Largest, Log, Power, Smallest, power
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import OverIndex, ProductOver, Summation
from exactbayes.algebra.node import (
    HALF,
    INFINITY,
    NOT_FINITE,
    ONE,
    ZERO,
    Binder,
    Expr,
    Node,
    Symbol,
    depends,
    free_symbols,
    rational,
)
from exactbayes.algebra.singularities import HIGHEST_POLYGAMMA, clamped_positions, derivative_family
from exactbayes.algebra.slopes import slope_of
from exactbayes.algebra.special import (
    Expm1,
    IncompleteBeta,
    Log1p,
    LowerGamma,
    Polygamma,
    UpperGamma,
)
from exactbayes.algebra.substitution import substitute
from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Enclosure

_MOST_ROWS_WRITTEN_OUT = 20_000
_MOST_POLES_PASSED = 100
_FEW_ROWS = 20
_NEAR, _FAR = 32, 256
_AT_MOST_ONE = Expansion((), Remainder(UNIT, lambda _: Enclosure.of(1, BOUND_BITS)))


class Expander(Calculus):
    """Expands expressions in `variable`, which is itself the exact expansion `position` in X."""

    def __init__(
        self, variable: Symbol, position: Expansion, order: int, constants: Constants
    ) -> None:
        super().__init__(order, constants)
        self.variable, self.position = variable, position
        self._expansions = {variable: position}
        self._differentiated: set[tuple[object, ...]] = set()

    def expand(self, expr: Expr, is_whole: bool = False) -> Expansion:
        """A whole integrand is remembered: its verdict and its tail both ask for it."""
        if expr in NOT_FINITE:
            raise Undecided("holds an infinite constant")
        if not depends(expr, self.variable):
            return constant(expr)
        if expr not in self._expansions:
            is_costly = isinstance(expr, OverIndex | Exp | Power) and expr.has(OverIndex)
            is_shared = is_whole or (is_costly and self.constants.loop is None)
            if is_shared:
                known = self.constants.known
                found, requirements = _shared(expr, self.variable, self.position, self.order, known)
                self.requirements += requirements
            else:
                found = self._expand(expr)
            self._expansions[expr] = found
        return self._expansions[expr]

    def pace(self) -> Expansion:
        """The derivative of the variable by X."""
        slopes = ((Monomial(m.power - 1), c * m.power) for m, c in self.position.terms)
        return self.gather(slopes, [])

    def _expand(self, expr: Expr) -> Expansion:
        args, expand = expr.args, self.expand
        other = by_complements(expr) if expr.is_Add else None
        if other is not None and all(map(self._is_over_a_half, args)):
            return self.add(*map(expand, sympy.Add.make_args(other)))
        if expr.is_Add or isinstance(expr, Blend):
            return self.add(*map(expand, args))
        if expr.is_Mul:
            if any(expand(arg) == Expansion() for arg in args if isinstance(arg, Condition)):
                return Expansion()
            return reduce(self.multiply, map(expand, args))
        if expr.is_Pow or isinstance(expr, Power):
            if depends(args[1], self.variable):
                return self.exp(self.multiply(expand(args[1]), self._log(args[0])))
            return self.power(expand(args[0]), args[1])
        match expr:
            case Exp():
                return self.exp(expand(args[0]))
            case Expm1():
                return self.add(self.exp(expand(args[0])), constant(-ONE))
            case Log():
                return self._log(args[0])
            case Log1p():
                return self._log(1 + args[0])
            case Absolute():
                inner = expand(args[0])
                return self.scaled(inner, sympy.Integer(self.sign(inner))) if inner.terms else inner
            case Floor():
                return self.add(expand(args[0]), _AT_MOST_ONE)
            case Largest() | Smallest():
                best = args[0]
                for arg in args[1:]:
                    best = arg if self.sign(expand(arg - best)) == expr.direction else best
                return expand(best)
            case If():
                return expand(args[1] if self._holds(args[0]) else args[2])
            case GammaRatio():
                sign, size = self._signed_log(expr)
                return self.scaled(self.exp(size), sympy.Integer(sign))
            case Polygamma() if args[0].is_Integer and 0 <= args[0] <= HIGHEST_POLYGAMMA:
                return self._polygamma(int(args[0]), args[1])
            case OverIndex():
                return self._loop(expr)
            case Condition():
                return constant(sympy.Integer(self._holds(expr)))
        if isinstance(expr, Node) and not isinstance(expr, Binder):
            return self._special(expr)
        raise Undecided(f"holds an inner {getattr(expr, 'label', 'expression')}")

    def _is_over_a_half(self, term: Expr) -> bool:
        """Whether the limit of a multiple of a cdf is seen to be in its upper half."""
        with suppress(Undecided):
            level = self.limit(self.expand(term.as_coeff_Mul()[1]))
            return self.constants.sign(level - HALF) > 0
        return False

    def _holds(self, condition: Expr) -> bool:
        if isinstance(condition, Comparison):
            return -self.sign(self.expand(condition.gap)) in condition.accepts
        if isinstance(condition, Not):
            return not self._holds(condition.args[0])
        if isinstance(condition, Connective):
            return (any if condition.decisive else all)(map(self._holds, condition.args))
        if depends(condition, self.variable) and not isinstance(condition, OverIndex):
            raise Undecided("holds a condition that never settles")
        return self.sign(self.expand(condition)) > 0

    def _log(self, expr: Expr) -> Expansion:
        sign, size = self._signed_log(expr)
        if sign < 0:
            raise Undecided("takes the logarithm of a negative number")
        return size

    def _signed_log(self, expr: Expr) -> tuple[int, Expansion]:
        """The sign, and log |expr|."""
        if isinstance(expr, GammaRatio):
            parts = [(*self._log_gamma(x), k) for x, k in expr.gammas(*expr.args)]
        elif expr.is_Mul:
            parts = [(*self._signed_log(factor), 1) for factor in expr.args]
        elif expr.is_Pow and expr.exp.is_Integer:
            parts = [(*self._signed_log(expr.base), int(expr.exp))]
        elif (expr.is_Pow or isinstance(expr, Power)) and self.sign(self.expand(expr.args[0])) > 0:
            return 1, self.multiply(self.expand(expr.args[1]), self._log(expr.args[0]))
        elif isinstance(expr, Exp):
            return 1, self.expand(expr.args[0])
        else:
            value = self.expand(expr)
            sign = self.sign(value)
            return sign, self.log(self.scaled(value, sympy.Integer(sign)))
        return self._product(parts)

    def _product(self, logs: list[tuple[int, Expansion, int]]) -> tuple[int, Expansion]:
        sign = math.prod(sign ** (k % 2) for sign, _, k in logs)
        return sign, self.add(*(self.scaled(size, sympy.Integer(k)) for _, size, k in logs))

    def _is_at_or_past_a_pole(self, argument: Expr) -> bool:
        end = self.limit(self.expand(argument))
        if end is -INFINITY or (end.is_Rational and end < -_MOST_POLES_PASSED):
            raise Undecided("holds the Gamma function of a large negative number")
        return end is not INFINITY and self.constants.sign(end) <= 0

    def _log_gamma(self, argument: Expr) -> tuple[int, Expansion]:
        if self._is_at_or_past_a_pole(argument):
            above, factor = self._log_gamma(argument + 1), self._signed_log(argument)
            return self._product([(*above, 1), (*factor, -1)])
        return 1, polygamma(self, -1, self.expand(argument))

    def _polygamma(self, order: int, argument: Expr) -> Expansion:
        if self._is_at_or_past_a_pole(argument):
            step = self.expand(math.factorial(order) * power(-argument, -order - 1))
            return self.add(self._polygamma(order, argument + 1), step)
        return polygamma(self, order, self.expand(argument))

    def _loop(self, loop: OverIndex) -> Expansion:
        if not (loop.lower.is_Integer and loop.upper.is_Integer):
            raise Undecided(f"holds a {loop.label} whose number of terms is not a fixed number")
        if isinstance(loop, Summation | ProductOver) and self.constants.loop is None:
            try:
                return self._all_rows_at_once(loop)
            except Cancelled:
                raise
            except Undecided:
                pass  # The rows differ in kind.
        rows = distinct_rows(loop.body, loop.variable, int(loop.lower), int(loop.upper))
        if len(rows.counted) > _MOST_ROWS_WRITTEN_OUT:
            raise Undecided(f"has over {_MOST_ROWS_WRITTEN_OUT:,} rows that behave differently")
        self.allow_products(len(rows.counted))
        bodies = [
            (substitute(rows.body, dict(zip(rows.symbols, map(rational, row), strict=True))), count)
            for row, count in rows.counted
        ]
        if isinstance(loop, Summation):
            return self.add(*(self.expand(body * count) for body, count in bodies))
        if not isinstance(loop, ProductOver):
            return self.expand(loop.combine(*(body for body, _ in bodies)))
        if any(self.expand(body) == Expansion() for body, _ in bodies):
            return Expansion()
        sign, size = self._product([(*self._signed_log(body), count) for body, count in bodies])
        return self.scaled(self.exp(size), sympy.Integer(sign))

    def _all_rows_at_once(self, loop: OverIndex) -> Expansion:
        """One expansion with the index in its coefficients, which are then summed."""
        inner = Expander(
            self.variable, self.position, self.order, Constants(self.constants.known, loop)
        )
        is_sum = isinstance(loop, Summation)
        row, logs = (inner.expand(loop.body), ZERO) if is_sum else inner._log_apart(loop.body)
        monomials = [m for m, _ in row.terms] + ([row.remainder.monomial] if row.remainder else [])
        if any(depends(c, loop.variable) for m in monomials for c in m.constants()):
            raise Undecided("has rows on different scales")
        symbols = free_symbols(loop).union(*(free_symbols(c) for _, c in self.position.terms))
        is_numeric = symbols == {self.variable}
        rows = loop.upper - loop.lower + 1
        start = _NEAR if rows <= _FEW_ROWS else _FAR
        if is_numeric and not all(holds(start) for holds in inner.requirements):
            raise Undecided("has rows of such different sizes that one bound does not serve")
        count = Enclosure.of(int(rows), BOUND_BITS)
        total = self.gather(
            [(m, Summation(c, *loop.args[1:])) for m, c in row.terms],
            [row.remainder and row.remainder.times(Remainder(UNIT, lambda _: count))],
        )
        self.requirements += inner.requirements
        return total if is_sum else self.scaled(self.exp(total), ONE, Monomial(ZERO, logs * rows))

    def _log_apart(self, expr: Expr) -> tuple[Expansion, Expr]:
        """(log(expr / log(X)**k), k), since log log X is no term of an expansion."""
        whole = self._log(expr)
        if not whole.remainder or whole.remainder.monomial != LOG_LOG_BOUND:
            return whole, ZERO
        value = self.expand(expr)
        k = self.factored(value)[1].log_power
        if not k.is_Rational:
            return whole, ZERO
        return self.log(self.scaled(value, ONE, Monomial(ZERO, -k))), k

    def _special(self, node: Node) -> Expansion:
        """Its limit, less the integral of its derivative from here on."""
        arguments = [self.expand(arg) for arg in node.args]
        for k in clamped_positions(node):
            if self.sign(arguments[k]) <= 0:
                return self.expand(node.func(*node.args[:k], ZERO, *node.args[k + 1 :]))
        if (plain := without_moving_shape(node, self.variable)) is not node:
            return self.expand(plain)
        limits = [self.limit(argument) for argument in arguments]
        family = derivative_family(node, self.variable)
        if family not in self._differentiated:
            self._differentiated.add(family)
            try:
                level = node.func(*limits)
                slope = self.multiply(self.expand(slope_of(node, self.variable)), self.pace())
                change = self.scaled(self.integral_to_infinity(slope), -ONE)
                if level not in NOT_FINITE and not any(arg in NOT_FINITE for arg in level.args):
                    return self.add(constant(level), change)
            except UnsupportedError:
                pass  # It has no derivative.
            except Undecided:
                if any(end in NOT_FINITE for end in limits):
                    raise
            finally:
                self._differentiated.remove(family)
        if isinstance(node, IncompleteBeta | LowerGamma | UpperGamma):
            with suppress(Undecided):
                if has_moving_shape(node, self.variable):
                    return with_moving_shape(self, node)
            return _AT_MOST_ONE
        if any(end in NOT_FINITE for end in limits):
            raise Undecided(f"holds {node.label} of an argument that grows without bound")
        return self._bounded(node, arguments)

    def _bounded(self, node: Node, arguments: list[Expansion]) -> Expansion:
        """No more than that it stays finite, where its arguments do."""
        parts = [self.split(argument)[1:] for argument in arguments]
        drifts = [(level, self.supremum(small)) for level, small in parts]

        def bound(start: int) -> Enclosure:
            ranges = (self.constants.enclosure(c).widened(drift(start)) for c, drift in drifts)
            return abs(Enclosure.of(node.enclose(*ranges, prec=BOUND_BITS), BOUND_BITS)).upper()

        for level, _ in parts:
            self.constants.sign(level)  # Refuses most free symbols, and says which.
            if free_symbols(level) - {self.constants.index}:
                raise Undecided(f"holds {node.label} of a quantity that has no value")
        if not bound(_FAR).is_finite:
            raise Undecided(f"holds {node.label} near a point where it may be infinite")
        return Expansion((), Remainder(UNIT, bound))


@lru_cache(maxsize=256)
def _shared(
    expr: Expr, variable: Symbol, position: Expansion, order: int, known: KnownSign | None
) -> tuple[Expansion, list[Requirement]]:
    """One pass over the data serves every expression that holds this one."""
    expander = Expander(variable, position, order, Constants(known))
    return expander._expand(expr), expander.requirements
