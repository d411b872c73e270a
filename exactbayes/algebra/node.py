"""The base of our own expression nodes, and the symbols between them.

SymPy holds the sums, products and small powers. Everything else is a Node, because SymPy's own
functions evaluate eagerly (gamma(10**6), 2**10**9) and compare numbers in floating point. A Node
is inert: it folds only what is cheap and certain, and it knows how to enclose its own value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import sympy

from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Exact, Real

if TYPE_CHECKING:
    from exactbayes.algebra.evaluation import Evaluation

Expr: TypeAlias = Any
"""A SymPy expression of Add, Mul, small Pow, Rational, pi, infinities, symbols and Nodes."""
Symbol: TypeAlias = Any
Compiled: TypeAlias = Callable[[tuple[Real, ...]], Real]
"""An expression as a function of its variables' values."""

ZERO: Expr = sympy.S.Zero
ONE: Expr = sympy.S.One
HALF: Expr = sympy.S.Half
INFINITY: Expr = sympy.S.Infinity
UNDEFINED: Expr = sympy.S.NaN
NOT_FINITE = (INFINITY, -INFINITY, UNDEFINED, sympy.S.ComplexInfinity)

FOLD_BITS = 64
"""A node with rational arguments becomes a rational on sight only if that is this short."""


def symbol(name: str) -> Symbol:
    """The real symbol of this name. What else is known of it is held in `Assumptions`."""
    return sympy.Symbol(name, real=True)


def unprimed(name: Symbol) -> Symbol:
    """The variable that a later batch, or a prediction, is a copy of."""
    return symbol(name.name.rstrip("'"))


def fresh_symbol(name: str, *taken_in: Expr) -> Symbol:
    """A symbol called `name`, with primes added until it occurs nowhere in the expressions."""
    taken = {part for expr in taken_in for part in walk(expr) if part.is_Symbol}
    while symbol(name) in taken:
        name += "'"
    return symbol(name)


def rational(number: Exact) -> Expr:
    if number.denominator == 1:
        return sympy.Integer(number.numerator)
    return sympy.Rational.from_coprime_ints(number.numerator, number.denominator)


def exact(number: Expr) -> Exact:
    """A SymPy Rational as an int or a Fraction."""
    return int(number.p) if number.q == 1 else Fraction(int(number.p), int(number.q))


def bit_size(number: Exact) -> int:
    return number.numerator.bit_length() + number.denominator.bit_length() - 1


def walk(expr: Expr) -> Iterator[Expr]:
    """Every subexpression, parents first."""
    pending = [expr]
    while pending:
        part = pending.pop()
        yield part
        pending.extend(part.args)


class Node(sympy.Expr):  # type: ignore[misc]
    """A function of real arguments. A subclass defines `enclose`, and whichever others apply."""

    is_commutative = True
    is_number = False  # Keeps SymPy from trying floating point on it.

    label: ClassVar[str] = ""
    """Its name in text, where it is shown as label(arguments)."""
    tests_first_argument: ClassVar[bool] = False
    """Whether its first argument is a condition that it tests, rather than a number."""
    headroom: ClassVar[int] = 40_000
    """How many bits beyond those asked for it can afford, when digits cancel."""

    def __new__(cls, *args: Expr | int) -> Any:
        args = tuple(sympy.Integer(arg) if isinstance(arg, int) else arg for arg in args)
        folded = cls.fold(*args)
        if folded is None and all(arg.is_Rational for arg in args):  # type: ignore[union-attr]
            value = cls.exact(*map(exact, args), bits=FOLD_BITS)
            folded = None if value is None else rational(value)
        return sympy.Expr.__new__(cls, *args) if folded is None else folded

    @classmethod
    def fold(cls, *args: Any, **_: Any) -> Expr | None:
        """A simpler expression that is equal wherever this one is defined, if that is cheap."""
        return None

    @classmethod
    def exact(cls, *args: Any, **bits: Any) -> Exact | None:
        """exact(*rationals, bits): the value, if it is a rational of at most about `bits` bits."""
        return None

    @classmethod
    def enclose(cls, *args: Any, **prec: Any) -> Real:
        """enclose(*reals, prec): bounds on the value, for all arguments within theirs."""
        raise NotImplementedError

    @classmethod
    def in_sympy(cls, *args: Any, **_: Any) -> Expr:
        """SymPy's own spelling, unevaluated, given the arguments in that spelling."""
        raise NotImplementedError

    def partial(self, position: int) -> Expr:
        """The derivative by the argument at this position."""
        raise UnsupportedError(f"The derivative of {self.label} is out of reach.")

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        """Overridden where not every argument is a number to evaluate first."""
        arguments = [evaluation.function(arg, variables) for arg in self.args]
        kind, apply = type(self), evaluation.apply
        return lambda point: apply(kind, [argument(point) for argument in arguments])

    @property
    def free_symbols(self) -> set[Symbol]:
        return set(free_symbols(self))

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"

    def _eval_derivative(self, variable: Symbol) -> Expr:
        moving = [k for k, arg in enumerate(self.args) if variable in free_symbols(arg)]
        return sympy.Add(*(self.partial(k) * derivative(self.args[k], variable) for k in moving))


class Binder(Node):
    """A node over (body, variable, lower, upper), in whose body the variable is bound."""

    @property
    def body(self) -> Expr:
        return self.args[0]

    @property
    def variable(self) -> Symbol:
        return self.args[1]

    @property
    def lower(self) -> Expr:
        return self.args[2]

    @property
    def upper(self) -> Expr:
        return self.args[3]

    @property
    def limits(self) -> tuple[Symbol, Expr, Expr]:
        return self.variable, self.lower, self.upper

    def with_body(self, body: Expr) -> Expr:
        return type(self)(body, *self.args[1:])


def free_symbols(expr: Expr) -> frozenset[Symbol]:
    """The symbols that the value depends on. Nodes remember theirs."""
    if not expr.args:
        return frozenset((expr,)) if expr.is_Symbol else frozenset()
    if not isinstance(expr, Node):
        return _free_in_arithmetic(expr)
    if "free" not in expr.__dict__:
        parts = [free_symbols(arg) for arg in expr.args]
        if isinstance(expr, Binder):
            parts[:2] = [parts[0] - parts[1]]
        expr.__dict__["free"] = frozenset().union(*parts)
    found: frozenset[Symbol] = expr.__dict__["free"]
    return found


@lru_cache(maxsize=8192)
def _free_in_arithmetic(expr: Expr) -> frozenset[Symbol]:
    """SymPy's own classes have no room for a memory."""
    return free_symbols_of(expr.args)


def free_symbols_of(exprs: Iterable[Expr]) -> frozenset[Symbol]:
    return frozenset().union(*map(free_symbols, exprs))


def depends(expr: Expr, *variables: Symbol) -> bool:
    return not free_symbols(expr).isdisjoint(variables)


def derivative(expr: Expr, variable: Symbol) -> Expr:
    """d expr / d variable, without the simplifying that SymPy's diff attempts."""
    if not depends(expr, variable):
        return ZERO
    if expr.is_Symbol:
        return ONE
    if expr.is_Add:
        return sympy.Add(*(derivative(term, variable) for term in expr.args))
    if expr.is_Mul:
        factors = expr.args
        return sympy.Add(
            *(
                sympy.Mul(*factors[:k], derivative(factor, variable), *factors[k + 1 :])
                for k, factor in enumerate(factors)
                if depends(factor, variable)
            )
        )
    if expr.is_Pow:
        return expr.exp * expr.base ** (expr.exp - 1) * derivative(expr.base, variable)
    return expr._eval_derivative(variable)
