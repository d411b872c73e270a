"""Calls of functions: of numbers, over a vector, and over a range."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy

from exactbayes.algebra.conditions import AtMost, If
from exactbayes.algebra.elementary import Floor, Largest, ceiling
from exactbayes.algebra.node import (
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Binder,
    Expr,
    Symbol,
    depends,
    free_symbols,
    fresh_symbol,
    symbol,
    walk,
)
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Length, Vector
from exactbayes.errors import ModelError, near_miss
from exactbayes.language.elementwise import is_over_a_vector, run_of
from exactbayes.language.functions import (
    CONSTANTS,
    FUNCTION_NAMES,
    FUNCTIONS,
    OVER_A_VECTOR,
    SYNONYMS,
    WITH_FOUR_ARGUMENTS,
    Binding,
)
from exactbayes.language.source import quoted
from exactbayes.language.syntax import Tree

if TYPE_CHECKING:
    from exactbayes.language.scope import Scope

_CAPITAL_LETTERS = {"Gamma": "gamma", "Sigma": "sum", "Pi": "product"}
_INDEX_NAMES = ("i", "j", "k")
_LONGEST_WRITTEN_OUT = 1000


def function_name(scope: Scope, call: Tree) -> str:
    """Γ(x), written with the letter and one argument, is the function and not the family."""
    if len(call.parts) == 1 and not scope.source.text[call.start].isascii():
        return _CAPITAL_LETTERS.get(call.text, call.text)
    return SYNONYMS.get(call.text, call.text)


def call_value(scope: Scope, call: Tree) -> Expr:
    name, parts = function_name(scope, call), call.parts
    scope.budget.charge_terms()
    if name == "pi" and not parts:  # The number, even where the model has a pi of its own.
        return CONSTANTS[name]
    if is_over_a_vector(replace(call, text=name)):
        if parts[0].kind == "each":
            return _over_a_range(scope, name, parts[0].text, *parts[0].parts)
        return _over_a_vector(scope, name, parts[0])
    if name in WITH_FOUR_ARGUMENTS and len(parts) == 4 and parts[1].kind == "name":
        return _over_a_range(scope, name, parts[1].text, parts[0], *parts[2:])
    function = FUNCTIONS.get(name)
    if function is None or len(parts) != (function.arity or max(2, len(parts))):
        raise ModelError(_misuse(name, len(parts)))
    arguments = [scope.number(part) for part in parts]
    if function.grows_fast:
        for argument in arguments:
            scope.budget.check_exponent(argument)
    return function.build(*arguments)


def _misuse(name: str, count: int) -> str:
    if name in FUNCTION_NAMES:
        forms = [f"{name}(y)"] * (name in OVER_A_VECTOR)
        forms += [f"{name}(f, x, lower, upper)"] * (name in WITH_FOUR_ARGUMENTS)
        if name in FUNCTIONS:
            arguments = {1: "x", 2: "a, b", 3: "a, b, x", None: "a, b, ..."}[FUNCTIONS[name].arity]
            forms.append(f"{name}({arguments})")
        return f"Write {' or '.join(forms)}."
    name = quoted(name)
    suggestion = near_miss(name, FUNCTION_NAMES) if len(name) > 2 else ""
    if name == "B":
        suggestion = " Did you mean beta?"
    if count == 1 and not suggestion:
        return f"There is no function {name}. For a product, a * is missing: {name}*(...)."
    misplaced = " A distribution cannot be part of a formula." if name[0].isupper() else ""
    return f"There is no function {name}.{misplaced}{suggestion}"


def _over_a_range(
    scope: Scope, name: str, index: str, body: Tree, lower: Tree, upper: Tree
) -> Expr:
    inner = scope.binding(index, symbol(index))
    term = inner.condition(body) if name == "all" else inner.number(body)
    build = WITH_FOUR_ARGUMENTS.get(name) or OVER_A_VECTOR[name]
    first, last = scope.number(lower), scope.number(upper)
    if name == "integral":
        return _bound(scope, build, term, symbol(index), first, last)
    first, last = _whole_ends(first, last)
    found, count = _bound(scope, build, term, symbol(index), first, last), last - first + 1
    may_be_reversed = any(part.could_extract_minus_sign() for part in sympy.Add.make_args(count))
    if name not in ("sum", "product") or depends(term, symbol(index)) or not may_be_reversed:
        return found
    # A constant term has been multiplied by the count, which is wrong where that is negative.
    loop: Any = build
    if depends(count, *scope.bound.values()):
        return If(AtMost(ZERO, count), found, loop.combine())
    return loop.unfolded(term, symbol(index), first, last)


def _whole_ends(lower: Expr, upper: Expr) -> tuple[Expr, Expr]:
    """An index takes the whole numbers between its ends, and there may be none."""
    lower, upper = (
        end if free_symbols(end) or end in NOT_FINITE else inwards(end)
        for end, inwards in ((lower, ceiling), (upper, Floor))
    )
    is_reversed = (upper - lower).is_Integer and upper - lower < 0
    return lower, lower - 1 if is_reversed else upper


def _over_a_vector(scope: Scope, name: str, body: Tree) -> Expr:
    run = run_of(name, body, scope.vectors, {*scope.defined, *scope.bound})
    # The index takes its name last, when it is known which names the body uses.
    placeholder = symbol(f"index at {body.start}")
    inner = scope.binding(run.written_index, placeholder) if run.written_index else scope
    inner = replace(inner, elements={**scope.elements, **{t.start: placeholder for t in run.whole}})
    term = inner.condition(body) if name == "all" else inner.number(body)
    taken = free_symbols(term)
    free = (symbol(letter) for letter in _INDEX_NAMES if symbol(letter) not in taken)
    index = next(free, fresh_symbol("i", term))
    term = substitute(term, {placeholder: index})
    count = _common_length(scope, [*run.whole, *run.indexed])
    return _bound(scope, OVER_A_VECTOR[name], term, index, ONE, count)


def _common_length(scope: Scope, vectors: list[Tree]) -> Expr:
    """The longest, so that a shorter vector is an error and no entry is passed over."""
    variables = [tree for tree in vectors if tree.text in scope.defined]
    return Largest(*(Length(scope.vector(tree)) for tree in variables or vectors))


def _bound(
    scope: Scope, build: Binding, body: Expr, index: Symbol, lower: Expr, upper: Expr
) -> Expr:
    count = upper - lower + 1
    if count is UNDEFINED:
        raise ModelError("The range starts and ends at the same infinity.")
    copies = 1
    if count.is_Integer and _has_list(body):
        # An inner sum over a list is written out in its turn, once its ends are numbers.
        inner = sum(isinstance(part, Binder) and _has_list(part) for part in walk(body))
        copies = max(1, int(count)) * _LONGEST_WRITTEN_OUT ** min(inner, 2)
    scope.budget.charge_copies(body, copies)
    return build(body, index, lower, upper)


def _has_list(expr: Expr) -> bool:
    return any(isinstance(part, Vector) for part in walk(expr))
