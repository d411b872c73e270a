"""Unknown proportions that add up to 1."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import sympy

from exactbayes.algebra.conditions import AllOf, Comparison, Less
from exactbayes.algebra.elementary import Absolute, Largest, Smallest
from exactbayes.algebra.gammas import GammaOf
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol, depends, free_symbols, free_symbols_of
from exactbayes.display.steps import Formula, Step, phrase
from exactbayes.inference.finiteness import with_finite_total
from exactbayes.inference.joint import Joint
from exactbayes.inference.narration import kernel_of

_FEWEST_FOR_GAMMAS = 3


def plain_shapes(kernel: Kernel, components: Sequence[Symbol]) -> dict[Symbol, Expr]:
    """Each component that occurs only as its own power t^(a - 1), with its a."""
    exponents = defaultdict(lambda: ZERO, kernel.powers)
    sides = ((c, set(c.args) - {ZERO, ONE}) for c in kernel.conditions)
    ties = (c for c, rest in sides if len(rest) > 1 or not all(x.is_Symbol for x in rest))
    bases = (base for base in exponents if not base.is_Symbol)
    tangled = free_symbols_of((kernel.logarithm, *exponents.values(), *bases, *ties))
    shapes = {t: exponents[t] + 1 for t in components if t not in tangled}
    return {t: a for t, a in shapes.items() if free_symbols(a).isdisjoint(components)}


def with_free_components(
    joint: Joint, components: Sequence[Symbol], wanted: Collection[Symbol]
) -> tuple[Joint, dict[Symbol, Expr]]:
    """The joint in components that vary freely, and the value of any that the rest fix.

    Components that are not wanted and occur as plain powers go in one Dirichlet integral.
    """
    shapes = {t: a for t, a in plain_shapes(joint.kernel, components).items() if t not in wanted}
    kept = [t for t in components if t not in shapes]
    if not shapes:
        return without_last(joint, components, ONE)
    remainder, total = 1 - sympy.Add(*kept), sympy.Add(*shapes.values())
    constant = sympy.Mul(*map(GammaOf, shapes.values())) / GammaOf(total)
    valid = AllOf(*(Less(ZERO, a) for a in shapes.values()))
    kernel = joint.kernel.split(*shapes)[1] * Kernel.of(constant, joint.known.plus(valid))
    if kept:
        kernel *= Kernel(((remainder, total - 1),), ZERO, (Less(ZERO, remainder),))
    after = replace(
        joint, kernel=kernel, unknowns=tuple(u for u in joint.unknowns if u.symbol not in shapes)
    )
    why = phrase(
        "Over {}, which add up to {}, this is a Dirichlet integral.", tuple(shapes), remainder
    )
    formulas = (
        (Formula(after.name, "∝", kernel.split(*after.symbols)[0].formula),)
        if after.unknowns
        else ()
    )
    return with_finite_total(
        after.noting(Step("integrate out", formulas, why)), valid, next(iter(shapes))
    ), {}


def as_gammas(
    joint: Joint, components: Sequence[Symbol], questions: Sequence[Expr]
) -> Joint | None:
    """Ratios of Dirichlet components are those of independent Gammas, which are easier to combine.

    None unless the questions are about several components, and about their ratios alone.
    """
    wanted = [t for t in components if any(depends(question, t) for question in questions)]
    if len(wanted) < _FEWEST_FOR_GAMMAS or any(_degree(q, wanted) is not ZERO for q in questions):
        return None
    shapes = plain_shapes(joint.kernel, components)
    valid = AllOf(*(Less(ZERO, a) for a in shapes.values()))
    if len(shapes) < len(components) or not joint.inside.holds(valid):
        return None
    others = sympy.Mul(*(GammaOf(a) for t, a in shapes.items() if t not in wanted))
    constant = Kernel.of(others / GammaOf(sympy.Add(*shapes.values())), joint.inside)
    gammas = (Kernel(((t, shapes[t] - 1),), -t, (Less(ZERO, t),)) for t in wanted)
    kernel = Kernel.product([joint.kernel.split(*components)[1], constant, *gammas])
    unknowns = tuple(u for u in joint.unknowns if u.symbol in wanted or u.symbol not in shapes)
    after = replace(joint, kernel=kernel, unknowns=unknowns)
    why = "Only ratios of {} matter, so they may be scaled to be independent Gamma variables."
    return after.noting(Step("rescale", (kernel_of(after),), phrase(why, tuple(wanted))))


def _degree(expr: Expr, components: Sequence[Symbol]) -> Expr | None:
    """The k for which scaling them all by s scales it by s^k, if there evidently is one."""
    if not expr.args:
        return ONE if expr in components else ZERO
    degrees = [_degree(arg, components) for arg in expr.args if arg is not ZERO]
    if None in degrees:
        return None
    if expr.is_Mul or expr.is_Pow:
        return sympy.Add(*degrees) if expr.is_Mul else degrees[0] * expr.exp
    if len(set(degrees)) > 1:
        return None
    if expr.is_Add or isinstance(expr, Largest | Smallest | Absolute):
        return degrees[0]
    return ZERO if isinstance(expr, Comparison) or degrees[0] is ZERO else None


def without_last(
    joint: Joint, components: Sequence[Symbol], total: Expr
) -> tuple[Joint, dict[Symbol, Expr]]:
    values = {components[-1]: total - sympy.Add(*components[:-1])}
    unknowns = tuple(u for u in joint.unknowns if u.symbol != components[-1])
    return replace(
        joint, kernel=joint.kernel.substituted(values, joint.known), unknowns=unknowns
    ), values
