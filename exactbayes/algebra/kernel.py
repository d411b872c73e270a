"""A density as its factors and its support, held apart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AllOf,
    AnyOf,
    AtMost,
    Condition,
    Equal,
    If,
    Less,
    conjuncts,
    negation,
)
from exactbayes.algebra.elementary import Absolute, Exp, Log, base_and_exponent, power
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.indexed import ForAll, ProductOver, Summation
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    walk,
)
from exactbayes.algebra.rational import factored, size
from exactbayes.algebra.substitution import replaced, substitute
from exactbayes.algebra.tidy import sum_over, tidy
from exactbayes.algebra.vectors import Data, Element, Vector

_ROWS_PER_LABEL = 10
"""With fewer, writing out each row is quicker."""


@dataclass(frozen=True)
class Kernel:
    """The product of base**exponent over `powers`, times exp(`logarithm`), where `conditions` hold.

    It is zero elsewhere. Every base is >= 0 there, so exponents may be added and multiplied freely.
    """

    powers: tuple[tuple[Expr, Expr], ...] = ()
    logarithm: Expr = ZERO
    conditions: tuple[Expr, ...] = ()

    @staticmethod
    def of(expr: Expr, known: Assumptions) -> Kernel:
        """Reads an expression that is never negative."""
        conditions: list[Expr] = []
        formula = without_conditions(expr, conditions)
        return Kernel.where(*conditions) * _split(formula, known.plus(*conditions))

    @staticmethod
    def where(*conditions: Expr) -> Kernel:
        return Kernel(conditions=conjuncts(AllOf(*conditions)))

    @staticmethod
    def product(kernels: Iterable[Kernel]) -> Kernel:
        exponents: dict[Expr, Expr] = {}
        logarithm, conditions = ZERO, list[Expr]()
        for kernel in kernels:
            for base, exponent in kernel.powers:
                if base.is_Rational and base and base not in exponents and 1 / base in exponents:
                    base, exponent = 1 / base, -exponent
                exponents[base] = exponents.get(base, ZERO) + exponent
            logarithm += kernel.logarithm
            conditions += kernel.conditions
        powers = tuple(pair for pair in exponents.items() if pair[1] is not ZERO)
        return Kernel(powers, logarithm, conjuncts(AllOf(*conditions)))

    @staticmethod
    def common_to(kernels: Sequence[Kernel]) -> Kernel:
        """The factors and conditions that all of them have."""
        first, *rest = kernels
        terms = sympy.Add.make_args(first.logarithm)
        shared = (t for t in terms if all(t in sympy.Add.make_args(k.logarithm) for k in rest))
        return Kernel(
            tuple(pair for pair in first.powers if all(pair in k.powers for k in rest)),
            sympy.Add(*shared),
            tuple(c for c in first.conditions if all(c in k.conditions for k in rest)),
        )

    def without(self, part: Kernel) -> Kernel:
        """With some of its own factors and conditions taken out."""
        conditions = (c for c in self.conditions if c not in part.conditions)
        return self.factors() / part.factors() * Kernel.where(*conditions)

    def __mul__(self, other: Kernel) -> Kernel:
        return Kernel.product((self, other))

    def __truediv__(self, other: Kernel) -> Kernel:
        return self * other.raised(-ONE)

    def raised(self, exponent: Expr) -> Kernel:
        """The factors to a power. The conditions stay as they are."""
        powers = tuple((base, own * exponent) for base, own in self.powers)
        return Kernel(powers, self.logarithm * exponent, self.conditions)

    @property
    def formula(self) -> Expr:
        """Its value where the conditions hold."""
        return sympy.Mul(Exp(self.logarithm), *(power(*pair) for pair in self.powers))

    @property
    def condition(self) -> Expr:
        return AllOf(*self.conditions)

    @property
    def expr(self) -> Expr:
        """Its value everywhere."""
        return ZERO if self.is_zero else If(self.condition, self.formula, ZERO)

    @property
    def log(self) -> Expr:
        return sympy.Add(self.logarithm, *(e * Log(base) for base, e in self.powers))

    @property
    def is_zero(self) -> bool:
        return FALSE in self.conditions or any(
            base is ZERO and exponent.is_Rational and exponent > 0 for base, exponent in self.powers
        )

    @property
    def symbols(self) -> frozenset[Symbol]:
        parts = (self.logarithm, *self.conditions, *(p for pair in self.powers for p in pair))
        return free_symbols_of(parts)

    def nonzero_at(
        self, counts: Sequence[Symbol], known: Assumptions, in_any_case: bool = False
    ) -> Iterator[Expr]:
        """That each factor such as (k - 2)^3 is not 0. `in_any_case`: even if its power may be."""
        for base, exponent in self.powers:
            inner = base.args[0] if isinstance(base, Absolute) else base
            x = next((x for x in counts if free_symbols(inner) == {x}), None)
            line = x and slope_and_offset(inner, x)
            if not line or not (line[1] / line[0]).is_Integer or depends(exponent, *counts):
                continue
            if in_any_case or known.is_positive(exponent):
                yield known.refined(AnyOf(Less(ZERO, base), AtMost(exponent, ZERO)))

    def factors(self) -> Kernel:
        """Without the conditions."""
        return Kernel(self.powers, self.logarithm)

    def tidied(self) -> Kernel:
        powers = tuple((base, tidy(exponent)) for base, exponent in self.powers)
        return Kernel.product([Kernel(powers, tidy(self.logarithm), self.conditions)])

    def with_gammas_cancelled(self, known: Assumptions) -> Kernel:
        """Gamma(N)/N! as 1/N."""
        pairs = (p for p in self.powers if isinstance(p[0], GammaRatio) and p[1].is_Integer)
        gammas = Kernel(tuple(pairs))
        cancelled = tidy(gammas.formula)
        if cancelled == gammas.formula:
            return self
        return self / gammas * _split(cancelled, known.plus(self.condition))

    def refined(self, known: Assumptions) -> Kernel:
        """The factors, without the cases that cannot arise."""
        parts = [Kernel(logarithm=known.refined(self.logarithm))]
        for base, exponent in self.powers:
            parts.append(_reread(base, known.refined(base), known.refined(exponent), known))
        return Kernel.product(parts)

    def split(self, *variables: Symbol) -> tuple[Kernel, Kernel]:
        """The part that depends on the variables, and the constant that multiplies it."""

        def part(moves: bool, logarithm: Expr) -> Kernel:
            powers = (
                pair for pair in self.powers if depends(sympy.Tuple(*pair), *variables) is moves
            )
            conditions = (c for c in self.conditions if depends(c, *variables) is moves)
            return Kernel(tuple(powers), logarithm, tuple(conditions))

        moving, fixed = _parted(self.logarithm, variables)
        return part(True, moving), part(False, fixed)

    def substituted(self, values: Mapping[Symbol, Expr], known: Assumptions) -> Kernel:
        support = Kernel.where(*(substitute(c, values) for c in self.conditions))
        if support.is_zero:
            return support
        known = known.plus(*support.conditions)
        parts = [support, Kernel(logarithm=substitute(self.logarithm, values))]
        for base, exponent in self.powers:
            parts.append(
                _reread(base, substitute(base, values), substitute(exponent, values), known)
            )
        return Kernel.product(parts)

    def with_choices_opened(self, is_wanted: Callable[[Expr], bool], known: Assumptions) -> Kernel:
        """Each base that is a where a wanted condition c holds, and else b, as a^c * b^(1 - c)."""
        parts = [Kernel((), self.logarithm, self.conditions)]
        for base, exponent in self.powers:
            condition = next(filter(is_wanted, _tested_in(base)), None)
            if condition is None:
                parts.append(Kernel(((base, exponent),)))
                continue
            for holds, value in ((condition, TRUE), (negation(condition), FALSE)):
                branch = replaced(base, {condition: value})
                opened = _split(branch, known.plus(holds)).with_choices_opened(is_wanted, known)
                parts.append(opened.raised(exponent * holds))
        return Kernel.product(parts)

    def _by_label(self, index: Symbol, known: Assumptions) -> Kernel:
        """f(t[g[i]]) as the product over k of f(t[k])^(g[i] == k), which needs only plain sums."""
        formula = self.formula
        entry = next((part for part in walk(formula) if _is_labelled(part, index)), None)
        if entry is None:
            return self
        vector, label = entry.args

        def always_holds(condition: Expr) -> bool:
            cases = (replaced(condition, {entry: value}) for value in vector.args)
            return bool(condition.has(entry)) and all(map(known.holds, cases))

        parts = [Kernel.where(*(c for c in self.conditions if not always_holds(c)))]
        for k, value in enumerate(vector.args, 1):
            each = _split(replaced(formula, {entry: value}), known)
            parts.append(each.raised(Equal(label, sympy.Integer(k))))
        return Kernel.product(parts)

    def over(self, limits: tuple[Symbol, Expr, Expr], known: Assumptions) -> Kernel:
        """The product of this kernel over a range of the index."""
        index = limits[0]
        kernel = self._by_label(index, known)
        kernel = kernel.with_choices_opened(lambda condition: depends(condition, index), known)
        parts = [Kernel.where(*(ForAll(condition, *limits) for condition in kernel.conditions))]
        for term in sympy.Add.make_args(kernel.logarithm):
            moving = [factor for factor in sympy.Mul.make_args(term) if depends(factor, index)]
            if any(factor.is_Add for factor in moving):
                parts.append(Kernel(logarithm=sum_over(term, *limits)))
            else:  # A sum of squares stays one, as a person would leave it.
                fixed = (factor for factor in sympy.Mul.make_args(term) if factor not in moving)
                total = Summation(sympy.Mul(*moving), *limits)
                parts.append(Kernel(logarithm=sympy.Mul(*fixed, total)))
        for base, exponent in kernel.powers:
            if not depends(base, index):
                parts.append(Kernel(((base, sum_over(exponent, *limits)),)))
            elif depends(exponent, index):
                parts.append(Kernel(((ProductOver(power(base, exponent), *limits), ONE),)))
            else:
                parts.append(Kernel(((ProductOver(base, *limits), exponent),)))
        return Kernel.product(parts)


def _is_labelled(expr: Expr, index: Symbol) -> bool:
    """Whether it is t[g[i]], for a short list t and a long list g of its positions."""
    if not (isinstance(expr, Element) and isinstance(expr.args[0], Vector)):
        return False
    options, label = expr.args
    labels = label.args[0] if isinstance(label, Element) and label.args[1] == index else None
    if not (isinstance(labels, Data) and len(labels.values) > _ROWS_PER_LABEL * len(options.args)):
        return False
    return bool(labels.is_whole and labels.smallest >= 1 and labels.largest <= len(options.args))


def _tested_in(expr: Expr) -> Iterator[Expr]:
    """The conditions of its Ifs, but not of those that only guard a term of a sum of densities."""
    if isinstance(expr, If):
        yield expr.args[0]
    elif not isinstance(expr, Binder | Blend):
        for arg in expr.args:
            yield from _tested_in(arg)


def _reread(old: Expr, base: Expr, exponent: Expr, known: Assumptions) -> Kernel:
    """base**exponent, where the base may have changed since it was last split."""
    if base == old:
        return Kernel(((base, exponent),))
    is_counted = exponent.is_Rational and exponent > 0
    return (Kernel.of if is_counted else _split)(base, known).raised(exponent)


def _parted(expr: Expr, variables: tuple[Symbol, ...]) -> tuple[Expr, Expr]:
    """A sum as the terms that depend on the variables, and the rest."""
    moving, fixed = [], []
    for term in sympy.Add.make_args(expr):
        present = [x for x in variables if depends(term, x)]
        line = slope_and_offset(term, present[0]) if len(present) == 1 else None
        if line:
            moving.append(line[0] * present[0])
            fixed.append(line[1])
        else:
            (moving if present else fixed).append(term)
    return sympy.Add(*moving), sympy.Add(*fixed)


def without_conditions(expr: Expr, conditions: list[Expr]) -> Expr:
    """The formula of a product, with the conditions that it vanishes outside moved to the list."""
    if expr.is_Mul:
        return sympy.Mul(*(without_conditions(factor, conditions) for factor in expr.args))
    if isinstance(expr, Condition) or expr is ZERO:
        conditions.append(expr)
        return ONE
    if isinstance(expr, If) and ZERO in expr.args[1:]:
        condition, then, otherwise = expr.args
        conditions.append(condition if otherwise is ZERO else negation(condition))
        return without_conditions(then + otherwise, conditions)
    return expr


def _split(expr: Expr, known: Assumptions) -> Kernel:
    """The factors of an expression that is never negative."""
    if expr is ONE:
        return Kernel()
    if isinstance(expr, Exp):
        return Kernel(logarithm=expr.args[0])
    if isinstance(expr, Absolute):
        return _split_absolute(expr.args[0], known)
    if expr.is_Add:
        coefficient, factors = factored(expr)
        is_whole = len(factors) == 1 and factors[0][1] == 1 and factors[0][0].is_Add
        # Multiplying out the terms of a mixture would hide them.
        if not is_whole and all(size(base) <= size(expr) for base, _ in factors):
            return _split_product([(coefficient, 1), *factors], known)
    if expr.is_Mul and ((-expr).is_Mul or base_and_exponent(-expr)[1] is not ONE):
        return _split_product([(factor, 1) for factor in expr.args], known)
    base, exponent = base_and_exponent(expr)
    if exponent is ONE:
        return Kernel(((expr, ONE),))
    return (_split_absolute if exponent.is_even else _split)(base, known).raised(exponent)


def _split_absolute(expr: Expr, known: Assumptions) -> Kernel:
    coefficient, factors = factored(expr)
    parts = [_split(abs(coefficient), known)]
    for base, exponent in factors:
        direction = known.direction(base)
        part = _split(direction * base, known) if direction else Kernel(((Absolute(base), ONE),))
        parts.append(part.raised(sympy.Integer(exponent)))
    return Kernel.product(parts)


def _split_product(factors: list[tuple[Expr, int]], known: Assumptions) -> Kernel:
    """Factors of known sign come apart. What is left must then be >= 0 too."""
    parts: list[Kernel] = []
    unsigned: list[tuple[Expr, int]] = []
    sign = 1
    for factor, whole in factors:
        base, exponent = base_and_exponent(factor)
        if not exponent.is_Integer:  # Its base is >= 0 by definition.
            parts.append(_split(factor, known).raised(sympy.Integer(whole)))
        elif (exponent * whole) % 2 == 0:
            parts.append(_split_absolute(base, known).raised(exponent * whole))
        elif direction := known.direction(base):
            sign *= direction
            parts.append(_split(direction * base, known).raised(exponent * whole))
        else:
            unsigned.append((base, exponent * whole))
    if len(unsigned) == 1:
        base, exponent = unsigned[0]
        alone = (
            _split(sign * base, known) if (sign * base).is_Add else Kernel(((sign * base, ONE),))
        )
        parts.append(alone.raised(exponent))
    elif unsigned or sign < 0:
        parts.append(Kernel(((sympy.Mul(sign, *(power(*pair) for pair in unsigned)), ONE),)))
    return Kernel.product(parts)
