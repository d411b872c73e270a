"""A sum or an extreme of several counts as one unknown, without listing their combinations."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import sympy

from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    ONE,
    ZERO,
    Expr,
    Symbol,
    depends,
    exact,
    free_symbols,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import replaced, substitute
from exactbayes.algebra.vectors import Data, Element, Vector
from exactbayes.display.steps import Formula, Step, phrase
from exactbayes.errors import LimitError
from exactbayes.inference.elimination import listed_terms
from exactbayes.inference.joint import Joint
from exactbayes.inference.unknown import Unknown

_OPERATIONS: dict[type, Callable[[int, int], int]] = {
    sympy.Add: operator.add,
    Largest: max,
    Smallest: min,
}
_FEWEST_TERMS = 3
_MOST_VALUES = 200
_MOST_PRODUCTS = 300_000


def with_counts_combined(joint: Joint, questions: Sequence[Expr]) -> tuple[Joint, list[Expr]]:
    """For each such, in a question or an event, of counts that are independent given the rest."""
    expressions = (*questions, *joint.kernel.conditions)
    parts = (part for expr in expressions for part in walk(expr) if type(part) in _OPERATIONS)
    for total in dict.fromkeys(parts):
        if len(total.args) >= _FEWEST_TERMS and (found := _as_one(joint, questions, total)):
            return with_counts_combined(*found)
    return joint, list(questions)


def _as_one(
    joint: Joint, questions: Sequence[Expr], total: Expr
) -> tuple[Joint, list[Expr]] | None:
    counts = set(joint.counts)
    parts = [t for t in total.args if len(free_symbols(t)) == 1 and free_symbols(t) <= counts]
    terms = {min(free_symbols(part)): part for part in parts}
    if len(terms) < max(_FEWEST_TERMS, len(parts)):
        return None
    new = fresh_symbol("total", joint.kernel.expr, *questions)
    swap = {total: total.func(new, *(term for term in total.args if term not in parts))}
    questions = [replaced(question, swap) for question in questions]
    conditions = (replaced(condition, swap) for condition in joint.kernel.conditions)
    kernel, tables = joint.kernel.factors() * Kernel.where(*conditions), []
    parents: set[Symbol] = set()
    for x, term in terms.items():
        own, kernel = _apart(kernel, x)
        parents |= own.symbols & counts - {x}
        if len(parents) >= _FEWEST_TERMS:  # The weights would be formulas in all of them.
            return None
        listed = listed_terms(replace(joint, kernel=own), joint.unknown(x), _MOST_VALUES)
        is_tied = own.symbols & {new, *terms} != {x} or any(depends(q, x) for q in questions)
        table = [(substitute(term, {x: k}), weight) for k, weight in listed or ()]
        if is_tied or not table or not all(value.is_Integer for value, _ in table):
            return None
        tables.append(table)
    unknowns = (*(u for u in joint.unknowns if u.symbol not in terms), Unknown(new, True))
    why = phrase("Its weights are built up one term at a time.")
    step = Step("combine", (Formula(new, "=", total.func(*parts)),), why)
    kernel *= _as_kernel(_convolved(tables, _OPERATIONS[type(total)]), new)
    return replace(joint, kernel=kernel, unknowns=unknowns).noting(step), questions


def _apart(kernel: Kernel, x: Symbol) -> tuple[Kernel, Kernel]:
    """As `Kernel.split`, but with p^(x + y) as p^x and p^y."""
    own, rest = kernel.split(x)
    for base, exponent in (pair for pair in own.powers if not depends(pair[0], x)):
        terms = sympy.Add.make_args(exponent)
        fixed = Kernel(((base, sympy.Add(*(term for term in terms if not depends(term, x)))),))
        own, rest = own / fixed, rest * fixed
    return own, rest


def _convolved(
    tables: list[list[tuple[Expr, Expr]]], combine: Callable[[int, int], int]
) -> dict[int, Expr]:
    weights: dict[int | None, Expr] = {None: ONE}
    products = 0
    for table in tables:
        products += len(table) * sum(len(sympy.Add.make_args(w)) for w in weights.values())
        if products > _MOST_PRODUCTS:
            raise LimitError(f"Combining counts is limited to {_MOST_PRODUCTS:,} products.")
        gathered: dict[int, list[Expr]] = {}
        for (so_far, weight), (value, more) in product(weights.items(), table):
            together = int(value) if so_far is None else combine(so_far, int(value))
            terms = (term * more for term in sympy.Add.make_args(weight))
            gathered.setdefault(together, []).extend(terms)
        weights = {value: sympy.Add(*terms) for value, terms in gathered.items()}
    return {value: weight for value, weight in weights.items() if value is not None}


def _as_kernel(weights: dict[int, Expr], x: Symbol) -> Kernel:
    least, most = min(weights), max(weights)
    if most - least > _MOST_PRODUCTS:
        raise LimitError(f"A sum of counts is limited to a range of {_MOST_PRODUCTS:,}.")
    listed: list[Expr] = [weights.get(value, ZERO) for value in range(least, most + 1)]
    is_numeric = all(weight.is_Rational for weight in listed)
    vector = Data("weight", list(map(exact, listed))) if is_numeric else Vector(*listed)
    support = Kernel.where(Span(least * ONE, most * ONE, True).contains(x))
    return support * Kernel(((Element(vector, x - least + 1), ONE),))
