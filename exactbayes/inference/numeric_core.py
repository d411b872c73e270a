"""The sums and integrals that are left when every closed form has been used."""

from __future__ import annotations

import math
from collections.abc import Collection

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import TRUE, AllOf, If, conjuncts
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.kernel import without_conditions
from exactbayes.algebra.node import (
    NOT_FINITE,
    ONE,
    ZERO,
    Expr,
    Symbol,
)
from exactbayes.algebra.reasoning_limit import limited_reasoning
from exactbayes.algebra.span import stretches
from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.inference.joint import Joint, impossible
from exactbayes.inference.unknown import Unknown

MOST_COMBINATIONS = 100_000


def is_lazy(expr: Expr) -> bool:
    """Whether it is an integral, or an infinite sum."""
    is_series = isinstance(expr, Summation) and (
        expr.lower in NOT_FINITE or expr.upper in NOT_FINITE
    )
    return is_series or isinstance(expr, Integral)


@limited_reasoning()
def nested_total(joint: Joint, function: Expr, over: Collection[Symbol] | None = None) -> Expr:
    """The sum or integral of the kernel times the function, left to numerics."""
    unknowns = [u for u in joint.unknowns if over is None or u.symbol in over]
    events: list[Expr] = []
    body = unblended(joint.kernel.formula) * without_conditions(function, events)
    conditions = conjuncts(AllOf(*joint.kernel.conditions, *events))
    counts = {unknown: count_of(unknown, joint) for unknown in unknowns}
    unbounded = [unknown for unknown, count in counts.items() if count is None]
    finite = sorted(count for count in counts.values() if count is not None)
    if len(finite) > 2 and math.prod(finite) > MOST_COMBINATIONS:
        raise LimitError(
            f"The {len(finite)} counts in this question have {math.prod(finite):,} combinations; "
            f"the limit is {MOST_COMBINATIONS:,}."
        )
    if len(unbounded) > 2:
        names = ", ".join(u.symbol.name for u in unbounded)
        raise UnsupportedError(
            f"{len(unbounded)} unknowns are left that have no closed form: {names}. Numerical "
            "integration reaches two. Fixing one of them, or a conjugate prior, would help."
        )
    # Reals go inside counts. Of two reals, the inner is one that the conditions can be solved for.
    unknowns.sort(key=lambda u: (u.is_discrete, _unsolved(conditions, u, joint.known)))
    total = _nested(body, conditions, unknowns, joint.known)
    if total is ZERO and function is ONE:
        raise impossible()
    return total


def count_of(unknown: Unknown, joint: Joint) -> int | None:
    """How many values it has at most, if they are finitely many."""
    counts = [span.count for span in joint.own_spans(unknown)]
    return None if None in counts else sum(filter(None, counts))


def _unsolved(conditions: tuple[Expr, ...], unknown: Unknown, known: Assumptions) -> bool:
    found = stretches(conditions, unknown.symbol, unknown.is_discrete, known)
    return any(stretch.unsolved is not TRUE for stretch in found)


def _nested(
    body: Expr, conditions: tuple[Expr, ...], unknowns: list[Unknown], known: Assumptions
) -> Expr:
    if not unknowns:
        return If(AllOf(*conditions), body, ZERO)
    inner, *outer = unknowns
    x = inner.symbol
    return sympy.Add(
        *(
            _nested(s.span.total(If(s.unsolved, body, ZERO), x), conjuncts(s.guard), outer, known)
            for s in stretches(conditions, x, inner.is_discrete, known)
        )
    )
