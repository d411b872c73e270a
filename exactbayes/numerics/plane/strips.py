"""Divergence over the positive quadrant, from the leading term along one curve.

Take X = x T**p and Y = y T**q, for T large. If no leading terms cancel at (x, y), none do nearby,
so the integrand has the same order on a whole strip of such curves.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import ONE, ZERO, Formula, Op, rewritten
from exactbayes.numerics.plane.logarithm import Factored
from exactbayes.numerics.plane.newton_polygon import Ray
from exactbayes.numerics.plane.polynomials import over_one_denominator

_CANCELLED = 1e-9


class _Unknown(ArithmeticError):
    """Leading terms cancel, or a function is of no kind that is followed here."""


class _Lead(NamedTuple):
    """coefficient * T**degree * log(T)**logs, with a relative error of a power of T or of 1/log T.

    A degree of -oo or oo stands for an exponential. A coefficient of 0 means: at most this large.
    """

    degree: Exact | float
    logs: Exact
    coefficient: Exact | float

    @property
    def order(self) -> tuple[Exact | float, Exact]:
        return self.degree, self.logs

    @property
    def known(self) -> Exact | float:
        if not self.coefficient:
            raise _Unknown
        return self.coefficient

    @property
    def sign(self) -> int:
        return 1 if self.known > 0 else -1


_BOUNDED, _NOTHING = _Lead(0, 0, 0), _Lead(-math.inf, 0, 0)


class Growth(NamedTuple):
    sign: int
    order: Exact | float
    """The integrand is like T**order; oo if it outgrows every power."""


class Strip:
    def __init__(self, ray: Ray, point: tuple[float, float]) -> None:
        self._ray, self._point = ray, point
        self._known: dict[Formula, _Lead] = {}

    def divergence(self, body: Factored) -> Growth | None:
        """How the integrand grows, if that shows its mass on the strip to be infinite."""
        try:
            factor = self._lead(rewritten(body.gate * body.weight, self._branch))
            sign, logs = factor.sign, self._lead(rewritten(body.log, self._branch))
            if logs.order > (0, 1):
                is_certain = logs.sign > 0 and factor.degree > -math.inf
                return Growth(sign, math.inf) if is_certain else None
            order = factor.degree + (logs.known if logs.order == (0, 1) else 0)
        except (ArithmeticError, ValueError):
            return None
        mass = order + sum(self._ray)
        is_level = mass == 0 and not isinstance(mass, float) and factor.logs >= -1
        is_infinite = mass > _CANCELLED or (is_level and not (0, 0) < logs.order < (0, 1))
        return Growth(sign, order) if is_infinite else None

    def _branch(self, part: Formula) -> Formula:
        """Choosing first lets the terms of a branch cancel exactly against others."""
        if part.op is Op.STEP:
            return ONE if self._lead(part.args[0]).sign > 0 else ZERO
        if part.op is Op.ABS:
            return part.args[0] * self._lead(part.args[0]).sign
        if part.op is not Op.MAX:
            return part
        best = part.args[0]
        for other in part.args[1:]:
            best = other if self._lead(other - best).sign > 0 else best
        return best

    def _lead(self, formula: Formula) -> _Lead:
        if formula not in self._known:
            self._known[formula] = self._find(formula)
        return self._known[formula]

    def _find(self, formula: Formula) -> _Lead:
        if formula.op is Op.VARIABLE:
            return _Lead(self._ray[int(formula.offset)], 0, self._point[int(formula.offset)])
        if formula.op is Op.SUM:
            return self._of_sum(formula)
        leads = [self._lead(arg) for arg in formula.args]
        if formula.op is Op.PRODUCT:
            return _product(leads, formula.numbers)
        if formula.op is Op.LOG:
            return self._of_log(formula.args[0], leads[0])
        if formula.op is Op.EXP:
            if leads[0].order <= (0, 0):
                limit = leads[0].known if leads[0].order == (0, 0) else 0
                return _Lead(0, 0, math.exp(limit))
            if leads[0].order > (0, 1):
                return _Lead(leads[0].sign * math.inf, 0, 1.0)
        is_normal_cdf = formula.special is not None and formula.special.is_normal_cdf
        if is_normal_cdf and (leads[0].order <= (0, 0) or leads[0].sign > 0):
            return _BOUNDED
        raise _Unknown

    def _of_sum(self, formula: Formula) -> _Lead:
        terms = [(_Lead(0, 0, 1) if t == ONE else self._lead(t), c) for t, c in formula.terms()]
        if not terms:
            return _NOTHING
        order = max(lead.order for lead, _ in terms)
        if any(lead.degree == order[0] and 0 < order[1] - lead.logs < 1 for lead, _ in terms):
            raise _Unknown  # Its relative error would exceed 1/log T.
        leading = [lead.coefficient * c for lead, c in terms if lead.order == order]
        coefficient = sum(leading)
        if abs(order[0]) == math.inf:  # Exponentials are not ranked among themselves.
            is_clear = min(leading) > 0 or max(leading) < 0
        else:
            share = float(coefficient) / (math.fsum(map(math.fabs, leading)) or 1)
            is_clear = all(leading) and abs(share) > _CANCELLED
        if is_clear:
            return _Lead(*order, coefficient)
        is_exactly_zero = all(leading) and coefficient == 0 and type(coefficient) is not float
        if is_exactly_zero and all(
            lead.order <= (0, 0) or lead.order == (0, 1) for lead, _ in terms
        ):
            return _BOUNDED  # Logarithms of quantities of the same order.
        return _Lead(*order, 0)

    def _of_log(self, inside: Formula, lead: _Lead) -> _Lead:
        if lead.sign < 0 or lead.logs or abs(lead.degree) == math.inf:
            raise _Unknown
        if lead.degree:
            return _Lead(0, 1, lead.degree)
        if math.fabs(lead.coefficient - 1) > _CANCELLED:
            return _Lead(0, 0, math.log(lead.coefficient))
        excess = self._lead(over_one_denominator(inside - 1))
        return excess if excess.order < (0, 0) else _BOUNDED


def _product(leads: list[_Lead], powers: tuple[Exact, ...]) -> _Lead:
    degree: Exact | float = 0
    logs: Exact = 0
    coefficient: Exact | float = 1
    for lead, power in zip(leads, powers, strict=True):
        if power.denominator > 1 and lead.sign < 0:
            raise _Unknown
        degree, logs = degree + lead.degree * power, logs + lead.logs * power
        coefficient *= lead.coefficient if power == 1 else float(lead.coefficient) ** float(power)
    if degree != degree or not math.isfinite(coefficient):
        raise _Unknown
    return _Lead(degree, logs, coefficient)
