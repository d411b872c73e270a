"""What follows from what is known: signs, wholeness and conditions.

The reasoning is sound but not complete, and its work is bounded: "not shown" is always allowed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

import sympy

from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AtMost,
    Comparison,
    Condition,
    Connective,
    Equal,
    If,
    Less,
    Not,
    Whole,
    conjuncts,
)
from exactbayes.algebra.elementary import Absolute, Floor, Largest, Smallest, base_and_exponent
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import Choose, Factorial
from exactbayes.algebra.indexed import ForAll, OverIndex
from exactbayes.algebra.inequalities import Inequality, is_contradictory
from exactbayes.algebra.linear import polynomial, quadratic_coefficients, slope_and_offset
from exactbayes.algebra.node import (
    INFINITY,
    NOT_FINITE,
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
from exactbayes.algebra.rational import simplified
from exactbayes.algebra.reasoning_limit import spend
from exactbayes.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    Signs,
    bounds_on,
    signs_by_form,
)
from exactbayes.algebra.substitution import decided, rebuilt, substitute
from exactbayes.algebra.tidy import sum_over
from exactbayes.algebra.vectors import Data, Element, Length, Vector
from exactbayes.numerics.enclosure import Enclosure

_MOST_CASE_SPLITS = 3
_FEW_CONDITIONS = 12
_COST_OF_A_SIGN = 10


class Assumptions:
    """Conditions that are taken to hold. A ForAll speaks of every element of its vectors."""

    def __init__(
        self, conditions: Iterable[Expr] = (), splits: int = _MOST_CASE_SPLITS, depth: int = 0
    ) -> None:
        """`depth` counts the binders that it is inside."""
        parts = (part for condition in conditions for part in conjuncts(condition))
        self.conditions: tuple[Expr, ...] = tuple(dict.fromkeys(parts))
        self._stated = frozenset(self.conditions)
        self._splits, self._depth = splits, depth
        self._signs: dict[Expr, Signs] = {}

    def plus(self, *conditions: Expr) -> Assumptions:
        more = Assumptions((*self.conditions, *conditions), self._splits, self._depth)
        return self if more.conditions == self.conditions else more

    def without(self, *variables: Symbol) -> Assumptions:
        return Assumptions(c for c in self.conditions if free_symbols(c).isdisjoint(variables))

    def inside(self, binder: Binder) -> Assumptions:
        """What is known in the binder's body."""
        x, is_index = binder.variable, isinstance(binder, OverIndex)
        within = AtMost if is_index else Less
        # What is known of the binder as a whole would lead back to its body, and so on for ever.
        kept = (c for c in self.conditions if not (depends(c, x) or c.has(binder)))
        outside = Assumptions(kept, depth=self._depth + 1)
        ends = within(binder.lower, x), within(x, binder.upper)
        return outside.plus(*ends, Whole(x) if is_index else TRUE)

    def is_positive(self, expr: Expr) -> bool:
        return self.signs(expr) <= {1}

    def is_nonnegative(self, expr: Expr) -> bool:
        return self.signs(expr) <= NONNEGATIVE

    def direction(self, expr: Expr) -> int:
        """1 if it is never negative, -1 if it is never positive, and 0 if neither is shown."""
        signs = self.signs(expr)
        return 1 if -1 not in signs else -1 if 1 not in signs else 0

    def sign(self, expr: Expr) -> int | None:
        """None unless only one is possible."""
        signs = self.signs(expr)
        return min(signs) if len(signs) == 1 else None

    def signs(self, expr: Expr) -> Signs:
        """The signs that the expression may have."""
        if expr.is_Rational:
            return frozenset({(expr.p > 0) - (expr.p < 0)})
        if expr not in self._signs:
            spend(_COST_OF_A_SIGN + 2 * len(expr.args))
            self._signs[expr] = ANY  # What a question that leads back to itself is told.
            for narrowed in self._narrowings(expr):
                self._signs[expr] &= narrowed
                if len(self._signs[expr]) <= 1:
                    break
        return self._signs[expr]

    def holds(self, condition: Expr) -> bool | None:
        """True or False where that follows, and None otherwise."""
        if condition in (TRUE, FALSE) or condition in self._stated:
            return condition is not FALSE
        if isinstance(condition, Comparison):
            if not condition.has_finite_sides:
                return self._holds_at_infinity(condition)
            signs = self.signs(-condition.gap)
            return (
                True if signs <= condition.accepts else None if signs & condition.accepts else False
            )
        if isinstance(condition, Connective):
            verdicts = {self.holds(part) for part in condition.args}
            decisive = bool(condition.decisive)
            return decisive if decisive in verdicts else None if None in verdicts else not decisive
        if isinstance(condition, Not):
            verdict = self.holds(condition.args[0])
            return None if verdict is None else not verdict
        if isinstance(condition, ForAll):
            return self.inside(condition).holds(condition.body) or None
        if isinstance(condition, Whole) and self.is_whole(condition.args[0]):
            return True
        return {TRUE: True, FALSE: False}.get(decided(condition))

    def _holds_at_infinity(self, comparison: Comparison) -> bool | None:
        """Of `a if c else b` against an infinite bound: it holds if it does for both branches."""
        for position, side in enumerate(comparison.args):
            if isinstance(side, If):
                other = comparison.args[1 - position]
                cases = ((branch, other)[:: 1 - 2 * position] for branch in side.args[1:])
                verdicts = {self.holds(comparison.func(*case)) for case in cases}
                return verdicts.pop() if len(verdicts) == 1 else None
        return None

    def is_whole(self, expr: Expr) -> bool:
        if expr.is_Number:
            return bool(expr.is_Integer)
        if isinstance(expr, Floor | Condition | Length):
            return True
        if expr in self._wholes or (self._general and Whole(expr) in self._instances(expr)):
            return True
        if isinstance(expr, OverIndex):
            return self.inside(expr).is_whole(expr.body)
        if isinstance(expr, Element):
            vector = expr.args[0]
            if isinstance(vector, Vector):
                return all(map(self.is_whole, vector.args))
            return isinstance(vector, Data) and vector.is_whole
        base, exponent = base_and_exponent(expr)
        if exponent is not ONE:
            return self.is_whole(base) and self.is_whole(exponent) and self.is_nonnegative(exponent)
        keeps_whole = If | Largest | Smallest | Absolute | Factorial | Choose
        is_closed = expr.is_Add or expr.is_Mul or isinstance(expr, keeps_whole)
        return is_closed and all(map(self.is_whole, expr.args))

    def refined(self, expr: Expr) -> Expr:
        """The expression without the cases that cannot arise."""
        if not expr.args:
            return expr
        if isinstance(expr, Condition):
            verdict = self.holds(expr)
            if verdict is not None:
                return TRUE if verdict else FALSE
        if isinstance(expr, Binder):
            return expr
        if isinstance(expr, If):
            condition = self.refined(expr.args[0])
            if condition in (TRUE, FALSE):
                return self.refined(expr.args[1 if condition is TRUE else 2])
        expr = rebuilt(expr, [self.refined(arg) for arg in expr.args])
        if isinstance(expr, Absolute) and self.direction(expr.args[0]):
            return self.direction(expr.args[0]) * expr.args[0]
        if isinstance(expr, Floor) and self.is_whole(expr.args[0]):
            return expr.args[0]
        if isinstance(expr, Largest | Smallest):
            kept = list(expr.args)
            for arg in expr.args:
                rivals = (other for other in kept if other != arg)
                if any(self.is_nonnegative(expr.direction * (other - arg)) for other in rivals):
                    kept.remove(arg)
            return expr.func(*kept)
        return expr

    def nonzero(self, expr: Expr) -> Expr:
        """The condition that it is not 0, as an inequality that signs can be read from."""
        return Less(ZERO, self.refined(Absolute(expr)))

    def without_signed_factors(self, condition: Expr) -> Expr:
        """0 < u/n as 0 < u, where n is positive. Any other condition stays as it is."""
        if not isinstance(condition, Less | AtMost) or not condition.gap.is_Mul:
            return condition
        if ZERO not in condition.args:
            return condition
        return condition.func(ZERO, sympy.Mul(*(self.sign(f) or f for f in condition.gap.args)))

    def _narrowings(self, expr: Expr) -> Iterator[Signs]:
        """Ever more costly reasons why a sign is impossible."""
        if expr in NOT_FINITE:
            yield {INFINITY: POSITIVE, -INFINITY: NEGATIVE}.get(expr, ANY)
            return
        yield signs_by_form(expr, self)
        if not free_symbols(expr):
            yield _signs_of_number(expr)
        if len(self.conditions) > _FEW_CONDITIONS:
            terms = frozenset(Inequality.of(expr, False).coefficients)
            yield self._signs_given(expr, self._rows_by_terms.get(terms, []))
        yield self._signs_by_elimination(expr)
        if expr.is_Add:
            as_product = simplified(expr)
            if as_product != expr:
                yield self.signs(as_product)
            if self._splits:
                yield self._signs_by_cases(expr)

    @cached_property
    def _wholes(self) -> set[Expr]:
        return {condition.args[0] for condition in self.conditions if isinstance(condition, Whole)}

    @cached_property
    def _general(self) -> list[ForAll]:
        return [condition for condition in self.conditions if isinstance(condition, ForAll)]

    def _instances(self, expr: Expr) -> list[Expr]:
        """Each ForAll, stated at the indices in the expression."""
        indices = {p.args[1] for p in walk(expr) if isinstance(p, Element)} if self._general else ()
        return [substitute(c.body, {c.variable: at}) for c in self._general for at in indices]

    def _rows(self, fact: Expr) -> list[Inequality]:
        # A fact about a total asks for the total's sign, which goes one binder deeper again.
        if isinstance(fact, ForAll) and isinstance(fact.body, Less | AtMost) and self._depth < 2:
            total = sum_over(fact.body.gap, *fact.args[1:])
            return [Inequality.of(total, False)]
        if not (isinstance(fact, Comparison) and fact.has_finite_sides):
            return []
        gap = fact.gap
        if isinstance(fact, Equal):
            return [Inequality.of(gap, False), Inequality.of(-gap, False)]
        if isinstance(fact, Less) and self.is_whole(gap):
            return [Inequality.of(gap - 1, False)]
        return [Inequality.of(gap, isinstance(fact, Less))]

    @cached_property
    def _own_rows(self) -> list[Inequality]:
        return [row for fact in self.conditions for row in self._rows(fact)]

    @cached_property
    def _rows_by_terms(self) -> dict[frozenset[Expr], list[Inequality]]:
        """Among many conditions, those on just the same terms often settle a sign at once."""
        found: dict[frozenset[Expr], list[Inequality]] = {}
        for row in self._own_rows:
            found.setdefault(frozenset(row.coefficients), []).append(row)
        return found

    def _signs_by_elimination(self, expr: Expr) -> Signs:
        pool = self._own_rows + [row for fact in self._instances(expr) for row in self._rows(fact)]
        rows: list[Inequality] = []
        pending = list(Inequality.of(expr, False).coefficients)
        seen = set(pending)
        while pending:
            term = pending.pop()
            found = [row for row in pool if term in row.coefficients]
            pool = [row for row in pool if term not in row.coefficients]
            if not term.is_Symbol:
                found += [row for fact in self._known_of(term) for row in self._rows(fact)]
            rows += found
            new = list(dict.fromkeys(t for row in found for t in row.coefficients if t not in seen))
            seen.update(new)
            pending += new
        return self._signs_given(expr, rows)

    def _signs_given(self, expr: Expr, rows: list[Inequality]) -> Signs:
        trials = {
            1: [Inequality.of(expr, True)],
            -1: [Inequality.of(-expr, True)],
            0: [Inequality.of(expr, False), Inequality.of(-expr, False)],
        }
        possible = self._signs[expr]
        return frozenset(s for s in possible if not is_contradictory(rows + trials[s]))

    def _known_of(self, term: Expr) -> list[Expr]:
        signs = self.signs(term)
        compare = AtMost if 0 in signs else Less
        facts = [] if -1 in signs else [compare(ZERO, term)]
        return facts + ([] if 1 in signs else [compare(term, ZERO)]) + bounds_on(term, self)

    @cached_property
    def _for_cases(self) -> Assumptions:
        return Assumptions(self.conditions, self._splits - 1, self._depth)

    def _signs_by_cases(self, expr: Expr) -> Signs:
        """An extreme is one of its arguments, a parabola stays on one side of its vertex, and a
        line lies between its end values."""
        inner = self._for_cases
        for term in expr.args:
            coefficient, part = term.as_coeff_Mul()
            if isinstance(part, Largest | Smallest | If):
                options = part.args[1:] if isinstance(part, If) else part.args
                cases = [inner.signs(expr - term + coefficient * option) for option in options]
                return frozenset().union(*cases)
        curved = (term for term in expr.args if not term.as_coeff_Mul()[1].is_Symbol)
        for x in sorted(free_symbols_of(curved), key=str):
            by_degree = polynomial(expr, x) or {0: ZERO}
            if max(by_degree) == 2 and inner.sign(by_degree[2]):
                a, b, c = quadratic_coefficients(by_degree)
                at_vertex = inner.signs(simplified(4 * a * c - b**2))
                if -1 not in at_vertex:
                    return inner.signs(a) | (at_vertex & {0})
            line, ends = slope_and_offset(expr, x), self.constant_ends(x)
            if line and not line[0].is_Number and None not in ends:
                left, right = (inner.signs(substitute(expr, {x: end})) for end in ends)
                both = left | right
                is_inner = all(self.signs(x - end).isdisjoint({0}) for end in ends)
                if {-1, 1} <= both:
                    return ANY
                return both - {0} if is_inner and 0 not in left & right else both
        return ANY

    def constant_ends(self, x: Symbol) -> tuple[Expr | None, Expr | None]:
        """The tightest numbers that a symbol is stated to lie between."""
        rows = [row for row in self._own_rows if row.coefficients.keys() == {x}]
        ends = [(r.coefficients[x] > 0, -ONE * r.constant / r.coefficients[x]) for r in rows]
        return (
            max((end for is_lower, end in ends if is_lower), default=None),
            min((end for is_lower, end in ends if not is_lower), default=None),
        )


def _signs_of_number(expr: Expr) -> Signs:
    if any(isinstance(part, Binder) and not isinstance(part, OverIndex) for part in walk(expr)):
        return ANY  # An integral or a root is too costly to evaluate in passing.
    evaluation = Evaluation(80)
    value = Enclosure.of(evaluation.value(expr), 80)
    if evaluation.is_estimate:
        return ANY
    possible = {1: value.upper().is_positive, -1: value.lower().is_negative, 0: value.overlaps(0)}
    return frozenset(sign for sign, is_possible in possible.items() if is_possible)
