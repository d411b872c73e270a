"""Estimates of one integral at many arguments, for which its integrand is read only once."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import lru_cache

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.integrand.integration import prepared
from exactbayes.algebra.integrand.limits import constant_and_rest
from exactbayes.algebra.node import Compiled, Expr, Symbol, free_symbols
from exactbayes.algebra.plane.lowering import lowered, lowered_range
from exactbayes.algebra.plane.reading import costly_constants
from exactbayes.algebra.plane.sketches import Sketch, sketched
from exactbayes.algebra.substitution import rewritten
from exactbayes.errors import ExactBayesError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.plane.arithmetic import DOUBLES
from exactbayes.numerics.plane.chart import Anchor
from exactbayes.numerics.plane.double import MOST_BITS_IN_DOUBLES, WORK_LIMIT
from exactbayes.numerics.plane.formula import X, Y
from exactbayes.numerics.plane.integrand import Integrand, components
from exactbayes.numerics.plane.obstacles import Obstacle, TooSharp
from exactbayes.numerics.plane.sweep import Sweep
from exactbayes.numerics.progress import Work
from exactbayes.numerics.quadrature.pieces import binary_size

_TOLERATED_LOSS = 4
_FARTHEST_BITS = 300


class _Pilot(Sketch):
    """Each value is one line of a plane. Where doubles fall short, it is an ordinary Sketch."""

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        ordinary: Compiled = Sketch(*self.args).compile(evaluation, variables)
        prec = evaluation.prec
        is_plain = len(variables) == 1 and free_symbols(self) == set(variables)
        if not is_plain or prec > MOST_BITS_IN_DOUBLES or costly_constants(self):
            return ordinary
        constant = evaluation.function(constant_and_rest(prepared(self)[0], *variables)[0], ())

        def estimated(point: tuple[Real, ...]) -> Real:
            evaluation.is_estimate = True
            (x,) = point
            if isinstance(x, Enclosure) or (x and abs(binary_size(x)) > _FARTHEST_BITS):
                return ordinary(point)
            with suppress(Obstacle, ArithmeticError, ExactBayesError):
                lines = (_line(part, x, prec) for part in _plane(self, *variables))
                found = sum(lines, Enclosure.of(0, prec))
                # A zero may be due to the rounding of x.
                if not found.is_point and found.accuracy() >= prec - _TOLERATED_LOSS:
                    return found * constant(())
            return ordinary(point)

        return estimated


def piloted(expr: Expr) -> Expr:
    """As `sketched`, for a function of one real variable."""

    def single(part: Expr) -> Expr:
        is_single = type(part) is Sketch and not (part.is_double or part.has(Group))
        return _Pilot(*part.args) if is_single else part

    return rewritten(sketched(expr), single)


@lru_cache(maxsize=16)
def _plane(node: _Pilot, x: Symbol) -> list[Integrand]:
    front, body, t = prepared(node)
    ranges = (None, None), lowered_range(node.lower, node.upper, {x: X})
    formula = lowered(constant_and_rest(front, x)[1], {x: X}) * lowered(body, {x: X, t: Y})
    parts = components(formula, ranges)
    return [Integrand(part, ranges, is_known_finite=True) for part in parts]


def _line(integrand: Integrand, x: Exact, prec: int) -> Enclosure:
    """Each arithmetic rounds x for itself, and allows for that."""
    with Work("This estimated integral", WORK_LIMIT) as work:
        sweep = Sweep(integrand, prec, DOUBLES, work.spend)
        if (line := sweep.line((Anchor.ORIGIN, x))) is None:
            return Enclosure.of(0, prec)
        scale = round(line.log_mass)
        estimate = sweep.integral(line, scale, 0.0)
        if not 0 < estimate.size < math.inf:
            raise TooSharp
        return sweep.result(estimate, scale, prec)
