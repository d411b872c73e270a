"""Where a function of several real variables is greatest."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.conditions import AtMost
from exactbayes.algebra.node import INFINITY, Binder, Compiled, Expr, Symbol, depends
from exactbayes.errors import UnsupportedError
from exactbayes.numerics.enclosure import Real

if TYPE_CHECKING:
    from exactbayes.algebra.evaluation import Evaluation


class Supremum(Binder):
    """Of the body from lower to upper. It stands only in a JointMaximiser or a Group."""

    label = "sup"

    @classmethod
    def in_sympy(cls, body: Expr, variable: Symbol, lower: Expr, upper: Expr) -> Expr:
        return sympy.Function(cls.label, real=True)(sympy.Lambda(variable, body), lower, upper)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        raise UnsupportedError("The place of a joint maximum can be evaluated, but not its height.")


class JointMaximiser(Supremum):
    """The value of its variable at the joint maximum. Its body is a Supremum over each other."""

    label = "argmax"
    headroom = 200

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        from exactbayes.algebra.integrand.limits import with_values
        from exactbayes.algebra.plane.ascent import global_maximum

        def found(point: tuple[Real, ...]) -> Real:
            prec = evaluation.require_enclosures()
            body, *own = with_values(self, evaluation, variables, point)
            ranges = [tuple(own)]
            while type(body) is Supremum:
                body, *own = body.args
                ranges.append(tuple(own))
            in_order = tuple(sorted(ranges, key=lambda limits: str(limits[0])))
            place, is_proved = global_maximum(body, in_order, prec + -prec % 64)
            evaluation.is_estimate |= not is_proved
            return place[self.variable]

        return found


def joint_maximiser(body: Expr, ranges: Mapping[Symbol, tuple[Expr, Expr]]) -> dict[Symbol, Expr]:
    """Each coordinate of the point at which a density or a likelihood is greatest, as a lazy node.

    It is proved if the body is evidently log-concave, and is otherwise an estimate. Evaluation
    raises UnsupportedError if the supremum is not attained, or is attained more than once.

    >>> from exactbayes.algebra.elementary import Exp
    >>> from exactbayes.algebra.evaluation import Evaluation
    >>> from exactbayes.algebra.node import symbol
    >>> x, y = symbol("x"), symbol("y")
    >>> found = joint_maximiser(x**3 * Exp(-2 * x - y), {x: (0, INFINITY), y: (1, INFINITY)})
    >>> float(Evaluation(53).value(found[x])), Evaluation(53).value(found[y])
    (1.5, 1)
    """
    box = {}
    for name, ends in ranges.items():
        lower, upper = ends = tuple(sympy.Integer(e) if isinstance(e, int) else e for e in ends)
        if depends(lower, *ranges):
            body, lower = body * AtMost(lower, name), -INFINITY
        if depends(upper, *ranges):
            body, upper = body * AtMost(name, upper), INFINITY
        box[name] = lower, upper
    found = {}
    for name in box:
        profile = body
        for other in box:
            profile = profile if other == name else Supremum(profile, other, *box[other])
        found[name] = JointMaximiser(profile, name, *box[name])
    return found
