"""The largest or the smallest of several unknowns, as one unknown."""

from __future__ import annotations

from dataclasses import replace

from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.indexed import LargestOver, SmallestOver
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import INFINITY, ONE, Symbol, depends
from exactbayes.families.choice import Choice
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.extreme import Extreme
from exactbayes.families.origin import Origin
from exactbayes.families.recognition import distribution_from
from exactbayes.inference import model_steps
from exactbayes.inference.joint import Joint
from exactbayes.inference.plates import Plate
from exactbayes.inference.unknown import Unknown
from exactbayes.inference.unrolling import MOST_UNROLLED
from exactbayes.integration.routine import Route
from exactbayes.values.scope import Scope

_DIRECTIONS = {LargestOver: 1, SmallestOver: -1}


def law_of_extreme(law: Distribution, plate: Plate, kind: type) -> Distribution | None:
    """Of one draw at each index of the plate, if they have one distribution."""
    count = plate.size - plate.first + 1
    is_alike = not any(depends(formula, plate.index) for formula in law.formulas())
    if kind not in _DIRECTIONS or not is_alike or isinstance(law, Density):
        return None
    is_short = count.is_Integer and count <= MOST_UNROLLED
    has_end = law.is_discrete and law.span().upper is not INFINITY
    if isinstance(law, Choice) or (is_short and has_end):
        return None  # These are listed, and come out as a table.
    return Extreme.among([(law, count)], _DIRECTIONS[kind])


def with_extreme_named(joint: Joint, extreme: Largest | Smallest, new: Symbol) -> Joint | None:
    """With `new` for its arguments, if those are unknowns that are independent given the rest."""
    if not set(extreme.args) <= set(joint.reals) and not set(extreme.args) <= set(joint.counts):
        return None
    draws = []
    for x in extreme.args:
        own, rest = joint.kernel.split(x)
        if own.symbols.intersection(extreme.args) != {x}:
            return None
        own *= Kernel.where(*(c for c in rest.conditions if not depends(c, *extreme.args)))
        found = replace(joint, kernel=own).integration(joint.unknown(x))
        known = joint.known.plus(found.mass.condition)
        if found.route > Route.TRUNCATED or not known.holds(found.finite_if):
            return None
        law = distribution_from(found, own, known).derived(Scope.assuming(known), Origin(x))
        draws.append((law, ONE))
        others = tuple(unknown for unknown in joint.unknowns if unknown.symbol != x)
        joint = replace(joint, kernel=rest * found.mass, unknowns=others)
    law = Extreme.among(draws, extreme.direction).derived(Scope.assuming(joint.inside), Origin(new))
    kernel = joint.kernel * law.kernel_at(new, joint.inside)
    unknowns = (*joint.unknowns, Unknown(new, law.is_discrete, law))
    return replace(joint, kernel=kernel, unknowns=unknowns).noting(model_steps.extreme(new, law))
