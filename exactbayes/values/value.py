"""`Value`: one exact answer, and as many of its digits as are wanted."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

from exactbayes.algebra.conditions import AtMost, Equal, Less
from exactbayes.algebra.elementary import Absolute, Floor, power
from exactbayes.algebra.node import HALF, INFINITY, NOT_FINITE, UNDEFINED, Expr, exact, free_symbols
from exactbayes.algebra.substitution import replaced, substitute
from exactbayes.algebra.sympy_form import to_sympy
from exactbayes.algebra.tidy import is_same
from exactbayes.algebra.vectors import Length
from exactbayes.display.shown import Shown
from exactbayes.display.steps import Phrase, Steps
from exactbayes.errors import ExactBayesError, LimitError, ModelError, PrecisionError
from exactbayes.numerics import backend
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.rounding import bits_for, decimal_bounds, nearest_decimal, nearest_float
from exactbayes.values.closed_form import simplest
from exactbayes.values.conversion import is_vector, to_expr, to_scalar
from exactbayes.values.frozen import Frozen
from exactbayes.values.in_numpy import InNumPy
from exactbayes.values.inquiry import Inquiry
from exactbayes.values.refinement import Outcome, refine
from exactbayes.values.scope import NO_SCOPE, Requirement, Scope, scope_of

T = TypeVar("T")

MOST_DIGITS = 10_000
_NO_STEPS = Steps()
_MINUS_INFINITY = -INFINITY


class Value(Shown, Frozen, InNumPy):
    """An exact number, or a formula in symbols.

    >>> third = eb.Value("1/3")
    >>> third.digits(5)
    Decimal('0.33333')
    >>> (eb.Value("sqrt(x)") + third).subs(x=2).digits(20)
    Decimal('1.7475468957064283821')
    """

    formula: Expr
    """The expression in the package's own nodes. `expr` is the same in SymPy's spelling."""
    scope: Scope
    reason: Phrase | None
    """Why it is `oo` or `nan`, if it is."""
    _steps: Steps
    _outcomes: list[Outcome[Any]]
    _inquiry: Inquiry | None

    def __init__(self, number: object) -> None:
        self._set(**vars(Value.of(to_scalar(number, "A Value"), scope_of(number))))

    @staticmethod
    def of(
        formula: Expr,
        scope: Scope = NO_SCOPE,
        steps: Steps = _NO_STEPS,
        reason: Phrase | None = None,
        inquiry: Inquiry | None = None,
    ) -> Value:
        """From the engine's own expression."""
        value = object.__new__(Value)
        if formula is NOT_FINITE[-1]:  # SymPy's 1/0
            formula = UNDEFINED
        elif formula.is_Add or formula.is_Mul:
            formula = _absorbed_by_infinity(formula)
        value._set(
            formula=formula,
            scope=scope,
            reason=reason,
            _steps=steps,
            _outcomes=[],
            _inquiry=inquiry,
        )
        return value

    def answering(self, inquiry: Inquiry) -> Value:
        """The same, knowing its question, which `subs` puts again where the formula may fail."""
        if not (self.scope.names or self.scope.requirements):
            return self
        return Value.of(self.formula, self.scope, self._steps, self.reason, inquiry)

    @cached_property
    def expr(self) -> Expr:
        """The SymPy expression: a closed form where there is one."""
        return to_sympy(self.simplest_formula)

    @cached_property
    def simplest_formula(self) -> Expr:
        return simplest(self.formula)

    @property
    def conditions(self) -> tuple[Requirement, ...]:
        """What must hold of its symbols."""
        return self.scope.requirements

    def steps(self) -> Steps:
        """How it was derived."""
        return self._steps

    def subs(self, **values: object) -> Value:
        """With values for some symbols. Its conditions are checked, and those left are carried.

        >>> eb.Beta("a", "b").mean().subs(a=1, b=3)
        1/4
        """
        given = self.scope.values_for(values, self.formula)
        scope = self.scope.given(given)
        formula = substitute(self.formula, given)
        formula = scope.known.refined(formula) if free_symbols(formula) else formula
        inquiry = self._inquiry and self._inquiry.after(given)
        changed = Value.of(formula, scope, self._steps, self.reason, inquiry)
        if not inquiry or not (inquiry.is_generic or changed.formula is UNDEFINED):
            return changed
        fresh = inquiry.answer(Value.of)
        return Value.of(fresh.formula, scope | fresh.scope, fresh._steps, fresh.reason, inquiry)

    def digits(self, count: int) -> Decimal:
        """Correctly rounded to this many significant digits; a tie goes to the even digit."""
        count = _digit_count(count)
        if self.formula in NOT_FINITE:
            return Decimal(str(float(self)))
        return self._answer(bits_for(count), lambda x: nearest_decimal(x, count), f"{count} digits")

    def bounds(self, count: int) -> tuple[Decimal, Decimal]:
        """Two decimals of this many digits that it lies between, even where `digits` refuses.

        >>> eb.Value("pi").bounds(3)
        (Decimal('3.14'), Decimal('3.15'))
        """
        count = _digit_count(count)
        if self.formula in NOT_FINITE:
            return self.digits(count), self.digits(count)
        return decimal_bounds(self.enclosed(bits_for(count) + 4), count)

    @property
    def is_proved(self) -> bool:
        """Whether every error behind its digits is bounded, rather than estimated."""
        if not self._outcomes and not free_symbols(self.formula) and self.formula not in NOT_FINITE:
            self.enclosed(16)
        return not any(outcome.is_estimate for outcome in self._outcomes)

    def enclosed(self, bits: int) -> Real:
        """An enclosure with this many good bits, or the best that the limit on precision allows."""

        def is_narrow(number: Real) -> bool | None:
            return not isinstance(number, Enclosure) or number.accuracy() >= bits or None

        return self.refined(bits, is_narrow).number

    def refined(self, bits: int, accept: Callable[[Real], T | None]) -> Outcome[T]:
        """Raises the precision until `accept` has an answer. Earlier work is used again."""
        if not self._outcomes and (free := free_symbols(self.formula)):
            names = ", ".join(sorted(name.name for name in free))
            raise ModelError(f"This depends on {names}; give values with subs to get a number.")
        for earlier in self._outcomes[-1:]:
            answer = accept(earlier.number)
            if answer is not None:
                return Outcome(answer, earlier.number, earlier.is_estimate, earlier.prec)
        outcome = refine(self.formula, bits, accept)
        self._outcomes[:] = [*(o for o in self._outcomes if o.is_estimate)][:1] + [outcome]
        return outcome

    def _answer(self, bits: int, accept: Callable[[Real], T | None], wanted: str) -> T:
        outcome = self.refined(bits, accept)
        if outcome.answer is None:
            lower, upper = decimal_bounds(outcome.number, 12)
            raise PrecisionError(
                f"Could not pin down {wanted} within the limit of {outcome.prec} bits of working "
                f"precision. The value lies between {lower} and {upper}; it may be exactly zero, "
                "or exactly on a tie. bounds(n) gives what is known."
            )
        return outcome.answer

    def shown(self) -> object:
        from exactbayes.values.presentation import presented

        return presented(self)

    def __float__(self) -> float:
        if self.formula in NOT_FINITE:
            return float(self.formula)
        return self._answer(53, nearest_float, "the nearest double")

    def __int__(self) -> int:
        whole = math.floor(abs(self))
        return -whole if whole and self < 0 else whole

    __trunc__ = __int__

    def __floor__(self) -> int:
        if self.formula in NOT_FINITE:
            raise ModelError(f"{self.formula} has no whole part.")
        floor = Value.of(Floor(self.formula))
        rough = Enclosure.of(0 if floor.formula.is_Integer else self.enclosed(4), 16)
        bits = 4 + min(max(0, rough.magnitude()), bits_for(MOST_DIGITS))
        return floor._answer(
            bits, lambda x: None if isinstance(x, Enclosure) else int(x), "an integer"
        )

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __round__(self, places: int | None = None) -> int | Decimal:
        """To a whole number, or to a Decimal with so many places; a tie goes to the even digit."""
        if places is None:
            raised = abs(self) + HALF
            whole: int = math.floor(raised)
            whole -= whole % 2 == 1 and raised == whole
            return -whole if whole and self < 0 else whole
        _digit_count(abs(places) or 1)
        sign, digits, _ = Decimal(round(self * Value(10) ** places)).as_tuple()
        return Decimal((sign, digits, -places))

    def __format__(self, specification: str) -> str:
        from exactbayes.values.presentation import formatted

        return formatted(self, specification) if specification else str(self)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def _sympy_(self) -> Expr:
        return self.expr

    def _mpmath_(self, prec: int, rounding: str) -> object:
        if self.formula in NOT_FINITE:
            return float(self)

        def rounded(number: Real) -> backend.Float | None:
            ends = Enclosure.of(number, prec + 64)
            low, high = (backend.rounded(end, prec, rounding) for end in (ends.lo, ends.hi))
            return low if low == high else None

        return backend.as_mpmath(self._answer(prec, rounded, f"{prec} bits"))

    def _combined(self, other: object, combine: Callable[[Expr, Expr], Expr]) -> Value:
        operand = _operand(other)
        if operand is None:
            return NotImplemented  # type: ignore[no-any-return]
        return Value.of(combine(self.formula, operand), self.scope | scope_of(other))

    def __add__(self, other: object) -> Value:
        return self._combined(other, operator.add)

    def __sub__(self, other: object) -> Value:
        return self._combined(other, operator.sub)

    def __mul__(self, other: object) -> Value:
        return self._combined(other, operator.mul)

    def __truediv__(self, other: object) -> Value:
        return self._combined(other, operator.truediv)

    def __pow__(self, other: object) -> Value:
        return self._combined(other, power)

    def __floordiv__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: Floor(a / b))

    def __mod__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: a - b * Floor(a / b))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: b - a)

    def __rtruediv__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: b / a)

    def __rfloordiv__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: Floor(b / a))

    def __rmod__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: b - a * Floor(b / a))

    def __rpow__(self, other: object) -> Value:
        return self._combined(other, lambda a, b: power(b, a))

    def __neg__(self) -> Value:
        return Value.of(-self.formula, self.scope)

    def __pos__(self) -> Value:
        return self

    real, imag = property(__pos__), 0

    def __abs__(self) -> Value:
        return Value.of(Absolute(self.formula), self.scope)

    def __eq__(self, other: object) -> bool:
        operand = _operand(other)
        if operand is None:
            return NotImplemented
        if self.formula == operand or {self.formula, operand} & set(NOT_FINITE):
            return bool(self.formula == operand)
        gap = self.formula - operand
        if free_symbols(gap):
            lengths = _known_lengths(self.scope | scope_of(other))
            return is_same(replaced(self.formula, lengths), replaced(operand, lengths))
        return Value.of(gap).sign() == 0

    def __hash__(self) -> int:
        # Equal values must hash alike, and only for plain rationals is that cheap to ensure.
        simplest = self.simplest_formula
        if simplest in (INFINITY, -INFINITY):
            return hash(float(simplest))
        return hash(Fraction(exact(simplest))) if simplest.is_Rational else 0

    def sign(self) -> int:
        """-1, 0 or 1."""
        if self.formula in (INFINITY, _MINUS_INFINITY):
            return 1 if self.formula is INFINITY else -1

        def sign(number: Real) -> int | None:
            ends = Enclosure.of(number, 64)
            return ends.is_positive - ends.is_negative or (0 if ends.is_point else None)

        return self._answer(30, sign, "the sign of the difference")

    def _compared(self, other: object, compare: type[Less | AtMost], side: int) -> bool:
        operand = _operand(other)
        if operand is None:
            return NotImplemented  # type: ignore[no-any-return]
        condition = compare(*(self.formula, operand)[::side])
        if condition.is_Number:
            return bool(condition)
        if not free_symbols(condition):
            return Value.of(-condition.gap).sign() in compare.accepts
        verdict = (self.scope | scope_of(other)).known.holds(condition)
        if verdict is None:
            raise ModelError(f"Whether {Value.of(condition)} depends on the symbols' values.")
        return verdict

    def __lt__(self, other: object) -> bool:
        return self._compared(other, Less, 1)

    def __le__(self, other: object) -> bool:
        return self._compared(other, AtMost, 1)

    def __gt__(self, other: object) -> bool:
        return self._compared(other, Less, -1)

    def __ge__(self, other: object) -> bool:
        return self._compared(other, AtMost, -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Value.of, (self.formula, self.scope, self._steps, self.reason, self._inquiry)


numbers.Real.register(Value)  # `pytest.approx` says that anything else is unequal.


def _absorbed_by_infinity(formula: Expr) -> Expr:
    """A sum or product of an infinity and finite numbers, which SymPy cannot know the sign of."""
    first, *rest = formula.args
    if not (first is INFINITY or first is _MINUS_INFINITY) or free_symbols(formula):
        return formula
    return first if formula.is_Add else first * Value.of(formula.func(*rest)).sign()


def _known_lengths(scope: Scope) -> dict[Expr, Expr]:
    """From conditions such as len(y) == n."""
    equations = (r.condition.args for r in scope.requirements if isinstance(r.condition, Equal))
    pairs = (pair for sides in equations for pair in (sides, sides[::-1]))
    return {length: size for length, size in pairs if isinstance(length, Length) and size.is_Atom}


def _operand(other: object) -> Expr | None:
    if isinstance(other, str) or is_vector(other):
        return None
    try:
        return to_expr(other)
    except ExactBayesError:
        return None


def _digit_count(count: int) -> int:
    if not isinstance(count, numbers.Integral) or count < 1:
        raise ModelError(f"The number of digits must be a whole number from 1, not {count!r}.")
    if count > MOST_DIGITS:
        raise LimitError(f"The limit is {MOST_DIGITS:,} digits.")
    return operator.index(count)
