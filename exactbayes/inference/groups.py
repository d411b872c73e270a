"""A plate's own unknown that has no closed form, as an integral or a sum for each group of data."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace

from exactbayes.algebra.conditions import Equal
from exactbayes.algebra.group_integral import GroupIntegral, GroupSum
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import INFINITY, ONE, Expr, Symbol, depends
from exactbayes.algebra.substitution import rewritten
from exactbayes.errors import UnsupportedError
from exactbayes.inference.joint import Joint
from exactbayes.inference.numeric_core import count_of, is_lazy, nested_total
from exactbayes.inference.unknown import Unknown
from exactbayes.inference.variable import Variable


def is_for_groups(joint: Joint, shared: Sequence[Unknown]) -> bool:
    """Whether what is left of a plate's own unknowns is beyond the routes that prove digits."""
    if not all(unknown.is_discrete for unknown in joint.unknowns):
        return bool(shared)
    is_one_under_a_real = len(joint.unknowns) == len(shared) == 1 and not shared[0].is_discrete
    return is_one_under_a_real and joint.is_surely_proper and not count_of(joint.unknowns[0], joint)


def group_likelihood(
    joint: Joint, variables: Sequence[Variable], events: Sequence[Expr], outside: Set[Symbol]
) -> Kernel:
    """The total over the joint's unknowns, given those outside the plate."""
    from exactbayes.algebra.plane.maximum import Supremum

    owned = {x for variable in variables for x in variable.symbols}
    apart = Kernel.product(v.kernel for v in variables if not v.kernel.symbols & owned)
    variables = [variable for variable in variables if variable.kernel.symbols & owned]
    joint = replace(joint, kernel=joint.kernel.without(apart))
    shared = joint.kernel.symbols & outside
    (own, *others), names = joint.unknowns, sorted(x.name for x in shared)
    if len(shared) > 1 or others:
        left = ", ".join(x.name for x in joint.symbols)
        raise UnsupportedError(
            f"{left} {'have' if others else 'has'} no closed form, which leaves an integral at "
            f"every index inside those over {', '.join(names)}. Numerical integration reaches one "
            "unknown at each index under one shared unknown. A conjugate prior would help."
        )
    for variable in variables:
        if not variable.is_normalised:
            raise UnsupportedError(
                f"{own.symbol.name} has no closed form, and the total of the Density of "
                f"{variable.names[0].name} is not known. A named family for it would help."
            )
    # A probability is at most 1. A density's mean over the prior is at most its greatest value.
    densities = (v for v in variables if not v.unknowns and not v.law.is_discrete)
    likelihood = Kernel.product(variable.kernel for variable in densities).expr
    gone = owned - {own.symbol}
    has_ceiling = not depends(likelihood, *gone) and not any(e.has(Equal) for e in events)

    def marked(part: Expr) -> Expr:
        if not (is_lazy(part) and part.variable == own.symbol and shared):
            return part
        ceiling = ONE if likelihood is ONE else Supremum(likelihood, *part.limits)
        kind = GroupSum if own.is_discrete else GroupIntegral
        return kind(*part.args, *shared, ceiling if has_ceiling else INFINITY)

    return apart * Kernel.of(rewritten(nested_total(joint, ONE), marked), joint.known)
