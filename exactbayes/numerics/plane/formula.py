"""Formulas in a few numbered variables, light enough to hold a term for each observation.

Like terms and like factors are gathered on construction. An irrational constant is replaced by a
fraction that agrees with it to CONSTANT_BITS bits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.gamma_function import log_gamma

CONSTANT_BITS = 320
_LARGEST_FOLDED_EXP = 500
_LARGEST_FOLDED_POWER_BITS = 1000


class Op(IntEnum):
    VARIABLE = 0
    SUM = 1
    """offset + the sum of number * argument. With no arguments it is a constant."""
    PRODUCT = 2
    """The product of argument ** number."""
    EXP = 3
    LOG = 4
    ABS = 5
    MAX = 6
    STEP = 7
    """1 where the argument is positive, 0 where it is negative, and `offset` at zero."""
    IF = 8
    LOG_GAMMA = 9
    LOG_RISING = 10
    """log Gamma(argument + offset) - log Gamma(argument)."""
    LOG_LADDER = 11
    """The sum of numbers[k] * log(argument + k)."""
    LOG_SUM = 12
    """log(exp(argument) + exp(argument) + ...)."""
    LOG1P = 13
    SPECIAL = 14
    LOG_SPECIAL = 15


Spend = Callable[[float], None]
"""Counts work, and raises LimitError at its limit."""


class Demand(NamedTuple):
    """What an inner integral is asked for: its log to within 2**-bits, with the work counted."""

    bits: int
    spend: Spend


@dataclass(frozen=True)
class Special:
    """A function of which little is known but how to enclose it."""

    enclose: Callable[..., Real] | None
    """enclose(*arguments, prec=bits). None for an inner integral, which is only estimated."""
    rough_log: Callable[..., tuple[Any, Any]] | None = None
    """rough_log(arithmetic, *arguments): its log in floating point. Each comes with its error.

    An inner integral takes a Demand after its one argument.
    """
    cost: int = 300
    """Of one value to the precision of a double, in operations on doubles."""
    is_slowly_varying: bool = False
    is_positive: bool = False
    is_probability: bool = False
    is_normal_cdf: bool = False
    switches: tuple[Formula, ...] = ()
    """It may jump or have a kink where one changes sign. Variable k stands for argument k."""
    shapes: tuple[Formula, ...] = ()
    """Likewise; it may have a narrow feature near the zero of one."""
    digest: int = 0
    """Tells apart the hashes of many that have the same argument."""


class Formula:
    __slots__ = ("_hash", "args", "numbers", "offset", "op", "special", "variables")

    def __init__(
        self,
        op: Op,
        args: tuple[Formula, ...] = (),
        numbers: tuple[Exact, ...] = (),
        offset: Exact = 0,
        special: Special | None = None,
    ) -> None:
        self.op, self.args, self.numbers = op, args, numbers
        self.offset, self.special = offset, special
        own = {int(offset)} if op is Op.VARIABLE else ()
        self.variables: frozenset[int] = frozenset(own).union(*(arg.variables for arg in args))
        # Doubled, because -1 and -2 hash alike and the hash orders the terms.
        digest = [(2 * number.numerator, number.denominator) for number in (offset, *numbers)]
        self._hash: int = hash((int(op), args, special.digest if special else 0, *digest))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not (isinstance(other, Formula) and self._key() == other._key()):
            return False
        # Sharing their parts makes the next comparison of these two shallow.
        self.args, self.numbers = other.args, other.numbers
        return True

    def _key(self) -> tuple[object, ...]:
        return self._hash, self.op, self.offset, self.numbers, self.special, self.args

    def __repr__(self) -> str:
        return f"{self.op.name}{(*self.args, *map(str, (*self.numbers, self.offset)))}"

    @property
    def is_number(self) -> bool:
        """If so, it is `offset`."""
        return self.op is Op.SUM and not self.args

    @property
    def is_inner_integral(self) -> bool:
        return self.special is not None and self.special.enclose is None

    def terms(self) -> list[tuple[Formula, Exact]]:
        """Each term with its coefficient; the constant term is ONE."""
        if self.op is not Op.SUM:
            return [(self, 1)]
        constant = [(ONE, self.offset)] if self.offset else []
        return [*zip(self.args, self.numbers, strict=True), *constant]

    def factors(self) -> list[tuple[Formula, Exact]]:
        """Each base with its exponent, a numeric coefficient among them."""
        if self.op is Op.PRODUCT:
            return list(zip(self.args, self.numbers, strict=True))
        if self.op is Op.SUM and len(self.args) == 1 and not self.offset:
            return [(number(self.numbers[0]), 1), *self.args[0].factors()]
        return [(self, 1)]

    def __add__(self, other: Formula | Exact) -> Formula:
        return total([(self, 1), (_formula(other), 1)])

    def __sub__(self, other: Formula | Exact) -> Formula:
        return total([(self, 1), (_formula(other), -1)])

    def __neg__(self) -> Formula:
        return total([(self, -1)])

    def __mul__(self, other: Formula | Exact) -> Formula:
        return product([(self, 1), (_formula(other), 1)])

    def __truediv__(self, other: Formula | Exact) -> Formula:
        return product([(self, 1), (_formula(other), -1)])

    def __pow__(self, exponent: Exact) -> Formula:
        return product([(self, exponent)])


Range = tuple[Formula | None, Formula | None]
"""None is an infinite end. An end may depend on the variables before its own."""


def number(value: Exact) -> Formula:
    return Formula(Op.SUM, offset=value)


def variable(index: int) -> Formula:
    return Formula(Op.VARIABLE, offset=index)


ZERO, ONE = number(0), number(1)
X, Y = variable(0), variable(1)
"""The outer and the inner variable of an integral."""


def size_of(value: Exact) -> Exact:
    return -value if value < 0 else value


def _formula(value: Formula | Exact) -> Formula:
    return value if isinstance(value, Formula) else number(value)


def approximately(value: Real) -> Formula:
    """A constant, as a fraction or, if it is huge or tiny, as an exponential."""
    if not isinstance(value, Enclosure):
        return number(value)
    if not value.is_finite:
        raise ModelError("A constant in the integrand is infinite or undefined.")
    if value.overlaps(0):
        return ZERO
    if abs(value.magnitude()) > _LARGEST_FOLDED_POWER_BITS:
        return exp(approximately(abs(value).log())) * (1 if value.is_positive else -1)
    return number(value.midpoint().fractions()[0])


def _gathered(op: Op, parts: Mapping[Formula, Exact], offset: Exact = 0) -> Formula:
    kept = sorted((part for part in parts if parts[part]), key=hash)
    if len(kept) == 1 and parts[kept[0]] == 1 and not offset:
        return kept[0]
    if not kept and op is Op.PRODUCT:
        return ONE
    return Formula(op, tuple(kept), tuple(parts[part] for part in kept), offset)


def total(terms: Iterable[tuple[Formula, Exact]]) -> Formula:
    parts: dict[Formula, Exact] = {}
    for formula, scale in terms:
        for term, coefficient in formula.terms():
            more = scale * coefficient
            parts[term] = without_residue(parts[term], more) if term in parts else more
    offset = parts.pop(ONE, 0)
    return _gathered(Op.SUM, parts, offset)


def without_residue(first: Exact, second: Exact) -> Exact:
    """The sum. What is left of rounded constants that cancel would pass for a real term."""
    both = first + second
    if both.denominator.bit_length() < CONSTANT_BITS // 2:
        return both
    return 0 if size_of(both) * 2 ** (CONSTANT_BITS - 32) < size_of(first) else both


def product(factors: Iterable[tuple[Formula, Exact]]) -> Formula:
    parts: dict[Formula, Exact] = {}
    for formula, outer in factors:
        for base, inner in formula.factors() if outer.denominator == 1 else [(formula, 1)]:
            parts[base] = parts.get(base, 0) + inner * outer
    if parts.get(ZERO, 0) > 0:
        return ZERO
    coefficient, exponents = Fraction(1), []
    for base in [base for base in parts if base.is_number or base.op is Op.EXP]:
        power = parts.pop(base)
        if base.op is Op.EXP:
            exponents.append((base.args[0], power))
        elif base == ZERO and power:
            raise ModelError("The integrand divides by zero.")
        elif _is_short_power(base.offset, power):
            coefficient *= Fraction(base.offset) ** power.numerator
        else:
            is_odd = base.offset < 0 and power % 2
            coefficient *= -1 if is_odd else 1
            exponents.append((log(number(size_of(base.offset))), power))
    if exponents:
        exponential = exp(total(exponents))
        if exponential.is_number:
            coefficient *= exponential.offset
        else:
            parts[exponential] = 1
    return total([(_gathered(Op.PRODUCT, parts), coefficient)])


def _is_short_power(base: Exact, power: Exact) -> bool:
    bits = (base.numerator * base.denominator).bit_length()
    is_short = power in (1, -1) or size_of(power) * bits <= _LARGEST_FOLDED_POWER_BITS
    return power.denominator == 1 and is_short


def exp(x: Formula) -> Formula:
    if x.is_number and size_of(x.offset) < _LARGEST_FOLDED_EXP:
        return approximately(Enclosure.of(x.offset, CONSTANT_BITS).exp())
    return Formula(Op.EXP, (x,))


def log(x: Formula) -> Formula:
    if x.is_number and x.offset > 0:
        return approximately(Enclosure.of(x.offset, CONSTANT_BITS).log())
    return x.args[0] if x.op is Op.EXP else Formula(Op.LOG, (x,))


def log_of_gamma(x: Formula) -> Formula:
    if x.is_number and x.offset > 0:
        return approximately(log_gamma(x.offset, CONSTANT_BITS))
    return Formula(Op.LOG_GAMMA, (x,))


def absolute(x: Formula) -> Formula:
    return number(size_of(x.offset)) if x.is_number else Formula(Op.ABS, (x,))


def largest(*args: Formula) -> Formula:
    numbers = [arg.offset for arg in args if arg.is_number]
    parts = {arg for arg in args if not arg.is_number} | (
        {number(max(numbers))} if numbers else set()
    )
    return parts.pop() if len(parts) == 1 else Formula(Op.MAX, tuple(sorted(parts, key=hash)))


def step(x: Formula, at_zero: Exact = 0) -> Formula:
    if x.is_number:
        return number(int(x.offset > 0) if x.offset else at_zero)
    return Formula(Op.STEP, (x,), offset=at_zero)


def choice(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    if condition.is_number:
        return then if condition.offset else otherwise
    return Formula(Op.IF, (condition, then, otherwise))


_BUILDERS: dict[Op, Callable[..., Formula]] = {
    Op.EXP: exp,
    Op.LOG: log,
    Op.LOG_GAMMA: log_of_gamma,
    Op.ABS: absolute,
    Op.MAX: largest,
    Op.IF: choice,
}


def rebuilt(formula: Formula, args: list[Formula]) -> Formula:
    """The same operation on other arguments."""
    if formula.op is Op.SUM:
        return total([*zip(args, formula.numbers, strict=True), (ONE, formula.offset)])
    if formula.op is Op.PRODUCT:
        return product(zip(args, formula.numbers, strict=True))
    if formula.op is Op.STEP:
        return step(args[0], formula.offset)
    if formula.op in _BUILDERS:
        return _BUILDERS[formula.op](*args)
    return Formula(formula.op, tuple(args), formula.numbers, formula.offset, formula.special)


def subformulas(*formulas: Formula) -> list[Formula]:
    """Each distinct part once, after its own parts."""
    found: dict[Formula, None] = {}

    def visit(formula: Formula) -> None:
        if formula not in found:
            for arg in formula.args:
                visit(arg)
            found[formula] = None

    for formula in formulas:
        visit(formula)
    return list(found)


def rewritten(
    formula: Formula,
    rule: Callable[[Formula], Formula],
    known: Mapping[Formula, Formula] | None = None,
) -> Formula:
    """The rule applied to every part, leaves first, but for the parts whose results are known."""
    results = dict(known or {})
    for part in subformulas(formula):
        if part not in results:
            args = [results[arg] for arg in part.args]
            results[part] = rule(part if tuple(args) == part.args else rebuilt(part, args))
    return results[formula]


def substituted(formula: Formula, values: Mapping[Formula, Formula]) -> Formula:
    """With these variables replaced, all at once."""
    return rewritten(formula, lambda part: part, values)
