"""Expressions as formulas, with each sum or product over data written out by distinct rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import sympy

from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import AllOf, AnyOf, AtMost, Equal, If, Less, Not, Whole
from exactbayes.algebra.data_rows import distinct_rows
from exactbayes.algebra.elementary import Absolute, Exp, Floor, Largest, Log, Power, Smallest
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.indexed import ForAll, OverIndex, ProductOver, Summation
from exactbayes.algebra.node import (
    NOT_FINITE,
    Expr,
    Node,
    Symbol,
    exact,
    free_symbols,
    rational,
)
from exactbayes.algebra.special import (
    Atan,
    Expm1,
    IncompleteBeta,
    Kummer,
    Log1p,
    LowerGamma,
    NormalCdf,
    Polygamma,
    UpperGamma,
)
from exactbayes.algebra.substitution import rewritten, substitute
from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane import formula as f
from exactbayes.numerics.plane import tails
from exactbayes.numerics.plane.formula import CONSTANT_BITS, ONE, Formula, Op, Range, Special
from exactbayes.numerics.plane.inner_integral import inner_integral
from exactbayes.numerics.plane.polynomials import affine

Meanings = Mapping[Symbol, Formula]

MOST_ROWS = 3_000
_ENOUGH_BITS = CONSTANT_BITS - 32
_COST_OF_A_SUM_OR_INTEGRAL = 15_000


def _power(base: Formula, exponent: Formula) -> Formula:
    return base**exponent.offset if exponent.is_number else f.exp(exponent * f.log(base))


def _all(*parts: Formula) -> Formula:
    return f.product((part, 1) for part in parts)


def _sum(*parts: Formula) -> Formula:
    return f.total((part, 1) for part in parts)


_BUILDERS: dict[type, Callable[..., Formula]] = {
    sympy.Add: _sum,
    Blend: _sum,
    sympy.Mul: _all,
    sympy.Pow: _power,
    Power: _power,
    Exp: f.exp,
    Log: f.log,
    Expm1: lambda x: f.exp(x) - 1,
    Log1p: lambda x: f.log(x + 1),
    Absolute: f.absolute,
    Largest: f.largest,
    Smallest: lambda *parts: -f.largest(*(-part for part in parts)),
    Less: lambda left, right: f.step(right - left),
    AtMost: lambda left, right: f.step(right - left, at_zero=1),
    Equal: lambda left, right: f.step(right - left, 1) * f.step(left - right, 1),
    Not: lambda holds: f.step(-holds, at_zero=1),
    AllOf: _all,
    AnyOf: lambda *parts: f.step(_sum(*parts)),
}
_SPECIALS: dict[type, Special] = {
    IncompleteBeta: Special(
        IncompleteBeta.enclose,
        tails.log_beta_tail,
        40,
        is_probability=True,
        switches=(f.variable(2), f.variable(3)),
    ),
    LowerGamma: Special(
        LowerGamma.enclose,
        tails.log_lower_gamma,
        25,
        is_probability=True,
        switches=(f.variable(1),),
    ),
    UpperGamma: Special(
        UpperGamma.enclose,
        tails.log_upper_gamma,
        25,
        is_probability=True,
        switches=(f.variable(1),),
    ),
    NormalCdf: Special(
        NormalCdf.enclose,
        tails.log_normal_cdf,
        4,
        is_probability=True,
        is_positive=True,
        is_normal_cdf=True,
    ),
    Kummer: Special(Kummer.enclose, is_positive=True),
    Polygamma: Special(Polygamma.enclose, is_slowly_varying=True),
    Atan: Special(Atan.enclose, cost=60, is_slowly_varying=True),
}


def lowered(expr: Expr, meanings: Meanings) -> Formula:
    """Every free symbol has a meaning: a variable, or a number."""
    if expr.is_Rational:
        return f.number(exact(expr))
    if expr in meanings:
        return meanings[expr]
    symbols = free_symbols(expr)
    if not symbols or expr.is_Symbol:
        return _constant(expr)
    if isinstance(expr, If):
        condition = lowered(expr.args[0], meanings)
        if condition.is_number:
            return lowered(expr.args[1 if condition.offset else 2], meanings)
        return _choice(condition, *(lowered(branch, meanings) for branch in expr.args[1:]))
    if isinstance(expr, OverIndex) and not set(NOT_FINITE) & {expr.lower, expr.upper}:
        used = (name for name in meanings if free_symbols(name) <= symbols)
        return _written_out(expr, tuple((name, meanings[name]) for name in used))
    if isinstance(expr, GammaRatio):
        logs = ((f.log_of_gamma(lowered(x, meanings)), k) for x, k in expr.gammas(*expr.args))
        return f.exp(f.total(logs))
    if isinstance(expr, Group):
        special, shared = as_special(expr, meanings)
        return Formula(Op.SPECIAL, (lowered(shared, meanings),), special=special)
    if type(expr) in _BUILDERS:
        return _BUILDERS[type(expr)](*(lowered(arg, meanings) for arg in expr.args))
    if type(expr).compile is Node.compile:
        special = _SPECIALS.get(type(expr)) or Special(expr.enclose)
        args = tuple(lowered(arg, meanings) for arg in expr.args)
    else:
        names = tuple(sorted(symbols, key=str))
        special, args = _whole_node(expr, names), tuple(lowered(name, meanings) for name in names)
    if all(arg.is_number for arg in args):
        numbers: list[Real] = [arg.offset for arg in args]
        if type(expr).compile is Node.compile:
            return f.approximately(Evaluation(CONSTANT_BITS).apply(type(expr), numbers))
        return f.approximately(Evaluation(CONSTANT_BITS).function(expr, names)(tuple(numbers)))
    if isinstance(expr, Floor) or expr.label == "whole":
        raise UnsupportedError(
            f"An estimated integral cannot hold {expr.label} of an unknown: it has too many jumps."
        )
    return Formula(Op.SPECIAL, args, special=special)


def lowered_range(lower: Expr, upper: Expr, meanings: Meanings) -> Range:
    low, high = (None if end in NOT_FINITE else lowered(end, meanings) for end in (lower, upper))
    return low, high


def as_special(node: Group, meanings: Meanings) -> tuple[Special, Symbol]:
    """As a function of its shared unknown; and that unknown."""
    shared = free_symbols(node.shared)
    others = {name: meanings[name] for name in meanings if name in free_symbols(node) - shared}
    if len(shared) != 1 or not all(meaning.is_number for meaning in others.values()):
        raise UnsupportedError(
            f"The {node.label} over {node.variable.name} is out of reach here: "
            "it does not depend on just one unknown."
        )
    (name,) = shared
    return _group_special(node, name, frozenset(others.items())), name


@lru_cache(maxsize=1024)
def _group_special(
    node: Group, shared: Symbol, others: frozenset[tuple[Symbol, Formula]]
) -> Special:
    meanings, t = {**dict(others), shared: f.X}, node.variable
    lower, upper = lowered_range(node.lower, node.upper, meanings)
    body = lowered(without_whole(node.body, t), {**meanings, t: f.Y})
    if not isinstance(node, Summation):
        return inner_integral(body, (lower, upper))
    # Rounding would decide a tie in any other comparison.
    tests = (p.args[0] for p in f.subformulas(body) if p.op is Op.STEP and 1 in p.variables)
    is_plain = all((affine(test) or ())[:2] in ((0, 1), (0, -1)) for test in tests)
    if not (is_plain and lower and lower.is_number) or upper:
        return _whole_node(substitute(node.total, _numbers(others)), (shared,))
    return inner_integral(body, (f.number(math.ceil(lower.offset)), upper), is_sum=True)


def _numbers(pairs: Iterable[tuple[Symbol, Formula]]) -> dict[Symbol, Expr]:
    return {name: rational(meaning.offset) for name, meaning in pairs}


def without_whole(body: Expr, k: Symbol) -> Expr:
    """A term of a sum, as a function of a real k."""
    return rewritten(body, lambda part: sympy.S.One if part == Whole(k) else part)


@lru_cache(maxsize=512)
def _constant(expr: Expr) -> Formula:
    """With more bits where it cancels. What all of those cannot tell from zero is zero."""
    for prec in (CONSTANT_BITS, 4 * CONSTANT_BITS, 16 * CONSTANT_BITS):
        value = Evaluation(prec).value(expr)
        if not isinstance(value, Enclosure) or value.is_point or value.accuracy() > _ENOUGH_BITS:
            break
    return f.approximately(value)


def _choice(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    if otherwise == f.ZERO:
        return condition * then
    return (
        f.step(-condition, 1) * otherwise
        if then == f.ZERO
        else f.choice(condition, then, otherwise)
    )


@lru_cache(maxsize=64)
def _whole_node(node: Expr, names: tuple[Symbol, ...]) -> Special:
    """A node that evaluates its own arguments, as a function of its free symbols."""

    def enclose(*point: Real, prec: int) -> Real:
        return Evaluation(prec).function(node, names)(point)

    return Special(enclose, cost=_COST_OF_A_SUM_OR_INTEGRAL)


@lru_cache(maxsize=64)
def _written_out(node: OverIndex, pairs: tuple[tuple[Symbol, Formula], ...]) -> Formula:
    meanings = dict(pairs)
    first, last = (lowered(end, meanings) for end in (node.lower, node.upper))
    if not (first.is_number and last.is_number):
        raise UnsupportedError(f"The range of a {node.label} may not depend on a real unknown.")
    rows = distinct_rows(node.body, node.variable, int(first.offset), int(last.offset))
    if len(rows.counted) > MOST_ROWS:
        raise LimitError(
            f"An estimated integral or maximum is limited to {MOST_ROWS:,} distinct observations; "
            f"there are {len(rows.counted):,}."
        )
    parts = []
    for row, count in rows.counted:
        entries = dict(zip(rows.symbols, map(f.number, row), strict=True))
        parts.append((lowered(rows.body, {**meanings, **entries}), count))
    if isinstance(node, Summation):
        return f.total(parts)
    if isinstance(node, ProductOver | ForAll):
        return f.product(parts) if parts else ONE
    return _BUILDERS[node.combine](*(part for part, _ in parts))
