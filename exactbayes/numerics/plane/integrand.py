"""A formula over a region of the plane, and the coordinates that suit it."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from exactbayes.numerics.plane.concavity import is_concave
from exactbayes.numerics.plane.features import Features, line_features, outer_features, spine
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
    Range,
    X,
    Y,
    product,
    size_of,
    subformulas,
    substituted,
)
from exactbayes.numerics.plane.logarithm import Factored, factored, split_at
from exactbayes.numerics.plane.polynomials import affine
from exactbayes.numerics.plane.signs import Box, bounding_box

_MOST_COMPONENTS = 12


@dataclass(frozen=True)
class Integrand:
    formula: Formula
    ranges: tuple[Range, Range]
    is_known_finite: bool
    """If not, its tails have to be seen to fall, far beyond where they cease to count."""

    @cached_property
    def box(self) -> Box:
        return bounding_box(self.ranges)

    @cached_property
    def body(self) -> Factored:
        """Without its constant factor."""
        whole = factored(self.formula, self.box)
        return Factored(whole.gate, whole.weight, whole.log - self.log_constant)

    @cached_property
    def is_idle(self) -> bool:
        """Whether the integral over Y changes nothing, as in a plain sum over X."""
        return self.ranges[1] == (ZERO, ONE) and 1 not in self.formula.variables

    @cached_property
    def outer_gate(self) -> Formula:
        """The conditions on X alone."""
        return product(pair for pair in self.body.gate.factors() if pair[0].variables == {0})

    @cached_property
    def log_constant(self) -> Fraction:
        return Fraction(dict(factored(self.formula, self.box).log.terms()).get(ONE, 0))

    @cached_property
    def is_unimodal(self) -> bool:
        """Whether the kernel is log-concave on a convex region; then so are its marginals."""
        is_convex = all(affine(end) is not None for end in self.ranges[1] if end)
        return is_convex and self.body.gate.is_number and is_concave(self.body.log, self.box)

    @cached_property
    def features(self) -> tuple[Features, Features]:
        body = self.body
        parts = body.gate, body.weight, body.log
        shape = ONE if self.is_unimodal else body.log
        inner = line_features(parts, shape, Y, self.box)
        ends = [end for end in self.ranges[1] if end]
        return outer_features(parts, shape, ends, inner, self.box), inner


def in_better_order(integrand: Integrand) -> Integrand:
    """With the variable that has more narrow features inside, where each line finds its own."""
    (outer, inner), formula = integrand.ranges, integrand.formula
    is_rectangle = not any(end and end.variables for end in inner)
    is_cheap = all(part.special is None or part.special.rough_log for part in subformulas(formula))
    tabulated = {
        k for part in subformulas(formula) if part.is_inner_integral for k in part.variables
    }
    if integrand.is_unimodal or integrand.is_idle or not (is_rectangle and is_cheap):
        return integrand
    swapped = replace(integrand, formula=substituted(formula, {X: Y, Y: X}), ranges=(inner, outer))
    if tabulated:  # Outside, they are looked up once for each line.
        return integrand if 0 in tabulated else swapped

    def narrow_features(candidate: Integrand) -> int:
        features, (lower, upper) = candidate.features[1], candidate.box.spans[1]
        marks = (point.offset for point in features.landmarks if point.is_number)
        inside = ((lower is None or lower < at) and (upper is None or at < upper) for at in marks)
        return len(features.breaks) + sum(inside)

    return swapped if narrow_features(swapped) > narrow_features(integrand) + 1 else integrand


def recentred(integrand: Integrand) -> Integrand:
    """With Y measured from its spine, so that a ridge or a funnel stays within resolution."""
    if integrand.ranges[1] != (None, None):
        return integrand
    if (centre := spine(integrand.body.log)) is None:
        centre = spine(split_at(integrand.body.log, 0)[0])  # The neck of a funnel.
        if centre is None or not centre.is_number:
            return integrand
    return replace(integrand, formula=substituted(integrand.formula, {Y: Y + centre}))


def components(formula: Formula, ranges: tuple[Range, Range]) -> list[Formula]:
    """A mixture's components apart, so that none is overlooked beside a far wider one."""
    box, choices = bounding_box(ranges), []
    for base, power in formula.factors():
        terms = [term * c for term, c in base.terms()]
        is_mixture = power == 1 and len(terms) > 1 and all(box.sign(term) > 0 for term in terms)
        is_peaked = any(
            part.op in (Op.EXP, Op.STEP)
            or (part.op is Op.PRODUCT and max(map(size_of, part.numbers)) > 2)
            for part in (subformulas(base) if is_mixture else ())
        )
        choices.append([(term, 1) for term in terms] if is_peaked else [(base, power)])
    if math.prod(map(len, choices)) > _MOST_COMPONENTS:
        return [formula]
    return [product(factors) for factors in itertools.product(*choices)]
