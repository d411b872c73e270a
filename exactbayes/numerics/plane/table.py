"""A costly smooth function of one position, interpolated wherever it is asked for often.

The line is cut into panels that widen away from zero. A panel answers its first few questions
directly, and then from a Chebyshev polynomial of just the degree that they need. The error of a
polynomial is estimated: 4 times its last few coefficients, and 3 times the error of its values.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple

from exactbayes.numerics.plane.arithmetic import Arithmetic, Number, Rounded
from exactbayes.numerics.plane.formula import Demand

Function = Callable[[Number, Demand], Rounded]
"""Its value is nan where it cannot be had."""

_LEAST_DEGREE, _MOST_DEGREE = 4, 64
_VALUES_PER_MISS = 4
"""A panel buys this many values for its polynomial with each question that it has to pass on."""
_LEBESGUE, _CAUTION = 3, 4
_NEAR_ZERO = 2


@lru_cache(maxsize=8)
def _cosines(arithmetic: Arithmetic) -> list[Number]:
    """Of k pi / _MOST_DEGREE, once round the circle."""
    found = [arithmetic.of(k) for k in (1, 0, -1)]
    while len(found) <= _MOST_DEGREE:
        halved = [arithmetic.sqrt((1 + c) / 2) for c in found[:-1]]
        found = [*halved, arithmetic.of(0), *(-c for c in reversed(halved))]
    return found + found[-2:0:-1]


class _Fit(NamedTuple):
    coefficients: list[Number]
    truncation: Number
    noise: Number
    bits: int
    """Those that its values were asked for."""

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def is_settled(self, bits: int) -> bool:
        return bool(self.truncation <= 2 * self.noise or self.truncation * 2**bits <= 1)

    def serves(self, bits: int) -> bool:
        return self.is_settled(bits) and (self.bits >= bits or self.noise * 2**bits <= 1)

    def at(self, u: Number) -> Rounded:
        """By Clenshaw's recurrence."""
        near, far, twice = 0, 0, 2 * u
        for coefficient in self.coefficients[:0:-1]:
            near, far = coefficient + twice * near - far, near
        return self.coefficients[0] + u * near - far, self.truncation + self.noise


def _fitted(found: Sequence[Rounded], bits: int, arithmetic: Arithmetic) -> _Fit:
    """From the values at cos(k pi / degree), for k = 0 to the degree."""
    degree, cosines = len(found) - 1, _cosines(arithmetic)
    values, stride = [value for value, _ in found], _MOST_DEGREE // degree
    values[0], values[-1] = values[0] / 2, values[-1] / 2
    rows = (
        (cosines[j * k * stride % len(cosines)] for k in range(degree + 1))
        for j in range(degree + 1)
    )
    series = [2 * arithmetic.total(map(mul, row, values)) / degree for row in rows]
    series[0], series[-1] = series[0] / 2, series[-1] / 2
    noise = _LEBESGUE * max(error + abs(value) * arithmetic.epsilon for value, error in found)
    return _Fit(series, _CAUTION * sum(map(abs, series[-2 - degree // 16 :])), noise, bits)


class _Panel:
    def __init__(self, lower: float, upper: float) -> None:
        self.lower, self.upper = lower, upper
        self.fit: _Fit | None = None
        self.halves: tuple[_Panel, _Panel] | None = None
        self.misses = 0

    def halve(self) -> None:
        middle = (self.lower + self.upper) / 2
        self.halves = _Panel(self.lower, middle), _Panel(middle, self.upper)


class Table:
    """It is to be used inside its arithmetic's context. No panel spans a landmark."""

    def __init__(
        self, function: Function, landmarks: Sequence[float], arithmetic: Arithmetic
    ) -> None:
        self._function, self._landmarks, self._arithmetic = function, landmarks, arithmetic
        self._roots: dict[tuple[float, float], _Panel] = {}
        self._known: dict[Number, tuple[int, Rounded]] = {}

    def at(self, position: Number, demand: Demand) -> Rounded:
        panel, of = self._root(float(position)), self._arithmetic.of
        while True:
            if (fit := panel.fit) and fit.serves(demand.bits):
                lower, upper = of(panel.lower), of(panel.upper)
                return fit.at(((position - lower) + (position - upper)) / (upper - lower))
            if panel.halves:
                panel = panel.halves[float(position) >= panel.halves[0].upper]
            elif self._is_known(position, demand.bits) or not self._is_improved(panel, demand):
                return self._value(position, demand)

    def _root(self, position: float) -> _Panel:
        """Their edges are 0, 2, 6, 14, ... on each side."""
        far = 2.0 ** math.frexp(abs(position) + _NEAR_ZERO)[1]
        lower, upper = far / 2 - _NEAR_ZERO, far - _NEAR_ZERO
        lower, upper = (lower, upper) if position >= 0 else (-upper, -lower)
        for mark in self._landmarks:
            if lower < mark < upper:
                lower, upper = (mark, upper) if mark <= position else (lower, mark)
        return self._roots.setdefault((lower, upper), _Panel(lower, upper))

    def _is_known(self, position: Number, bits: int) -> bool:
        asked, (_, error) = self._known.get(position, (-1, (0, 1)))
        return bool(asked >= bits or error * _LEBESGUE * 2**bits <= 1)

    def _value(self, position: Number, demand: Demand) -> Rounded:
        if not self._is_known(position, demand.bits):
            self._known[position] = demand.bits, self._function(position, demand)
        return self._known[position][1]

    def _is_improved(self, panel: _Panel, demand: Demand) -> bool:
        """Takes the panel's next step, if it has been missed often enough to be worth that."""
        fit, of, degree = panel.fit, self._arithmetic.of, _LEAST_DEGREE
        if fit is not None:
            degree = fit.degree if fit.is_settled(demand.bits) else 2 * fit.degree
        if degree > min(_MOST_DEGREE, max(demand.bits, 32) * 4 // 3):
            panel.halve()
            return True
        if panel.misses * _VALUES_PER_MISS < degree:
            panel.misses += 1
            return False
        lower, upper = of(panel.lower), of(panel.upper)
        cosines = _cosines(self._arithmetic)[: _MOST_DEGREE + 1 : _MOST_DEGREE // degree]
        found = []
        for cosine in cosines:
            found.append(self._value((lower * (1 - cosine) + upper * (1 + cosine)) / 2, demand))
            if not abs(found[-1][0]) < self._arithmetic.infinity:
                panel.halve()
                return True
        panel.fit = _fitted(found, demand.bits, self._arithmetic)
        return True
