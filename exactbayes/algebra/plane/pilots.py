"""Estimates that only steer a proved search. The integrand is read once for all its arguments."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import lru_cache

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integrand.integration import prepared
from exactbayes.algebra.node import Compiled, Expr, Symbol, free_symbols
from exactbayes.algebra.plane.lowering import lowered, lowered_range
from exactbayes.algebra.plane.reading import costly_constants
from exactbayes.algebra.plane.sketches import Sketch
from exactbayes.algebra.substitution import rewritten
from exactbayes.errors import ExactBayesError
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.plane.arithmetic import DOUBLES
from exactbayes.numerics.plane.chart import Anchor
from exactbayes.numerics.plane.double import MOST_BITS_IN_DOUBLES, WORK_LIMIT
from exactbayes.numerics.plane.formula import X, Y
from exactbayes.numerics.plane.integrand import Integrand, components
from exactbayes.numerics.plane.obstacles import Obstacle, TooSharp
from exactbayes.numerics.plane.sweep import Sweep
from exactbayes.numerics.progress import Work

_TOLERATED_LOSS = 4


class _Pilot(Sketch):
    """Each value is one line of a plane. Where doubles fall short, it is an ordinary Sketch."""

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        ordinary: Compiled = Sketch(*self.args).compile(evaluation, variables)
        prec = evaluation.prec
        is_plain = len(variables) == 1 and free_symbols(self) == set(variables)
        if not is_plain or prec > MOST_BITS_IN_DOUBLES or costly_constants(self):
            return ordinary
        constant = evaluation.function(prepared(self)[0], variables)

        def estimated(point: tuple[Real, ...]) -> Real:
            evaluation.is_estimate = True
            with suppress(Obstacle, ArithmeticError, ExactBayesError):
                x = float(Enclosure.of(point[0], 64))
                first, *rest = (_line(part, x, prec) for part in _plane(self, *variables))
                if (found := sum(rest, first)).accuracy() >= prec - _TOLERATED_LOSS:
                    return found * constant(point)
            return ordinary(point)

        return estimated


def piloted(sketch: Expr) -> Expr:
    return rewritten(sketch, lambda part: _Pilot(*part.args) if type(part) is Sketch else part)


@lru_cache(maxsize=16)
def _plane(node: _Pilot, x: Symbol) -> list[Integrand]:
    _, body, t = prepared(node)
    ranges = (None, None), lowered_range(node.lower, node.upper, {x: X})
    parts = components(lowered(body, {x: X, t: Y}), ranges)
    return [Integrand(part, ranges, is_known_finite=True) for part in parts]


def _line(integrand: Integrand, x: float, prec: int) -> Enclosure:
    with Work("This estimated integral", WORK_LIMIT) as work:
        sweep = Sweep(integrand, prec, DOUBLES, work.spend)
        if (line := sweep.line((Anchor.ORIGIN, x))) is None:
            return Enclosure.of(0, prec)
        scale = round(line.log_mass)
        estimate = sweep.integral(line, scale, 0.0)
        if not 0 < estimate.size < math.inf:
            raise TooSharp
        return sweep.result(estimate, scale, prec)
