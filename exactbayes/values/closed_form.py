"""Equal forms of an expression: one to read, and one that keeps its digits."""

from __future__ import annotations

from fractions import Fraction

import sympy

from exactbayes.algebra.conditions import Comparison, If
from exactbayes.algebra.elementary import Exp, Log, base_and_exponent
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import HALF, ONE, ZERO, Binder, Expr, Node, free_symbols, walk
from exactbayes.algebra.rational import size
from exactbayes.algebra.root import Root
from exactbayes.algebra.signs import is_probability
from exactbayes.algebra.special import Expm1, Log1p, LowerGamma, NormalCdf
from exactbayes.algebra.substitution import decided, rebuilt, replaced, substitute
from exactbayes.algebra.tidy import EXACT_BITS, canonical, tidy, with_exact_parts

_SMALL = Fraction(1, 1 << 16)


def in_elementary_terms(expr: Expr) -> Expr:
    """Each tail with a small whole shape as the powers and exponentials that it is."""
    if isinstance(expr, Binder):
        return expr
    expr = rebuilt(expr, [in_elementary_terms(arg) for arg in expr.args])
    return expr.elementary() if hasattr(expr, "elementary") else expr


def simplest(expr: Expr, bits: int = EXACT_BITS) -> Expr:
    """The form to show, with rationals of up to so many bits written out."""
    plain = tidy(with_exact_parts(tidy(expr), bits))
    opened = in_elementary_terms(plain)
    if opened == plain:
        return plain
    forms = (tidy(with_exact_parts(form, bits)) for form in (opened, canonical(opened)))
    return min(forms, key=size)


def decided_by_gap(condition: Expr) -> Expr:
    """As `decided`, but what both sides share cancels first, as in 1/2 < 1/2 + 1e-9000."""
    condition = decided(condition)
    if not isinstance(condition, Comparison) or free_symbols(condition):
        return condition
    verdict = decided(type(condition)(ZERO, with_ones_apart(condition.gap, Evaluation(64))))
    return verdict if verdict.is_Number else condition


def with_ones_apart(expr: Expr, evaluation: Evaluation) -> Expr:
    """Whatever is close to 1 as 1 plus the rest, so that the ones cancel and the rest survives."""
    if isinstance(expr, If) and (holds := decided_by_gap(expr.args[0])).is_Number:
        return with_ones_apart(expr.args[1 if holds else 2], evaluation)
    if isinstance(expr, Binder) or getattr(expr, "tests_first_argument", False):
        return expr
    expr = rebuilt(expr, [with_ones_apart(arg, evaluation) for arg in expr.args])
    if free_symbols(expr):
        return expr
    if isinstance(expr, NormalCdf) and _is_small(z := expr.args[0], evaluation):
        size = evaluation.enclosure(z)
        if not size.overlaps(0):
            return HALF + (HALF if size.is_positive else -HALF) * LowerGamma(HALF, z * z / 2)
    if is_probability(expr):
        is_large = evaluation.enclosure(expr).is_above(Fraction(1, 2))
        return 1 - expr.complement() if is_large else expr
    if isinstance(expr, Log):
        return _log(expr.args[0], evaluation)
    base, exponent = base_and_exponent(expr)
    if isinstance(expr, Exp):
        logarithm = expr.args[0]
    elif exponent is not ONE and evaluation.enclosure(base).is_positive:
        logarithm = exponent * _log(base, evaluation)
    else:
        return expr
    return 1 + Expm1(logarithm) if _is_small(logarithm, evaluation) else expr


def with_roots_solved(expr: Expr, evaluation: Evaluation) -> Expr:
    """A continuous tail at its own quantile, as the probability that it was solved for."""
    for root in {part for part in walk(expr) if isinstance(part, Root) and not free_symbols(part)}:
        moving = sympy.Add(*filter(free_symbols, sympy.Add.make_args(root.body)))
        factor, tail = moving.as_coeff_Mul()
        if not is_probability(tail) or any(map(_may_jump, tail.args)):
            continue
        found = evaluation.enclosure(root)
        if found.is_above(evaluation.value(root.lower)) and found.is_below(
            evaluation.value(root.upper)
        ):
            tail, level = substitute(tail, {root.variable: root}), (moving - root.body) / factor
            expr = replaced(expr, {tail: level, tail.complement(): 1 - level})
    return expr


def _may_jump(expr: Expr) -> bool:
    return any(isinstance(part, Node) and free_symbols(part) for part in walk(expr))


def _is_small(expr: Expr, evaluation: Evaluation) -> bool:
    return abs(evaluation.enclosure(expr)).is_below(_SMALL)


def _log(x: Expr, evaluation: Evaluation) -> Expr:
    return Log1p(x - 1) if _is_small(x - 1, evaluation) else Log(x)
