"""The tail of a term of any form, from its asymptotic expansion: slower, and a last resort."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

from exactbayes.algebra.asymptotics import Approach, Tail, Undecided, Vicinity, behaviour
from exactbayes.algebra.conditions import Whole
from exactbayes.algebra.elementary import Absolute, Floor, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import (
    INFINITY,
    ZERO,
    Expr,
    Symbol,
    depends,
    derivative,
    rational,
    walk,
)
from exactbayes.errors import ExactBayesError
from exactbayes.numerics.enclosure import Enclosure

_BOUND_BITS = 64
_ORDER = 2


class GeneralTail:
    """For a term whose only free symbol is k."""

    def __init__(self, term: Expr, k: Symbol, evaluation: Evaluation) -> None:
        self._term, self._k, self._evaluation = term, k, evaluation
        self._far = Approach(k, INFINITY)
        self._majorant = lru_cache(maxsize=1)(self._new_majorant)
        self._integrals = lru_cache(maxsize=1)(self._new_integrals)

    def _new_majorant(self) -> tuple[Fraction, Vicinity] | None:
        """A power q > 0 such that k**q times the term dies away, and bounds on that product."""
        try:
            leading = behaviour(self._term, self._far)
            decay = -Evaluation(_BOUND_BITS).enclosure(leading.power)
            if leading.exponential < 0 or leading.coefficient is ZERO:
                fall = Fraction(2)
            elif not leading.exponential and decay.is_positive:
                least = decay.fractions()[0]
                fall = min(Fraction(2), (1 + least) / 2 if least > 1 else least / 2)
            else:
                return None
            return fall, Vicinity(self._term * power(self._k, rational(fall)), self._far)
        except Undecided:
            return None

    def peak_and_fall(self, first: int) -> tuple[Enclosure, Fraction] | None:
        """(p, q) with |term| <= p (first/k)**q for k >= first, a power of two."""
        if first < 4 or (majorant := self._majorant()) is None:
            return None
        fall, vicinity = majorant
        values = vicinity.values(first.bit_length() - 1, _BOUND_BITS)
        peak = abs(values).upper() / Enclosure.of(first, _BOUND_BITS) ** fall
        return (peak.upper(), fall) if peak.is_finite else None

    def _new_integrals(self) -> tuple[Tail, Tail] | None:
        if any(isinstance(x, Floor | Whole) and depends(x, self._k) for x in walk(self._term)):
            return None  # The slope would miss its jumps.
        try:
            slope = Absolute(derivative(self._term, self._k))
            return Tail(self._term, self._far, _ORDER), Tail(slope, self._far, _ORDER)
        except (Undecided, ExactBayesError):
            return None

    def total(self, first: int, last: int | None) -> Enclosure:
        """The sum to infinity is the integral, give or take the integral of |slope|."""
        if last is not None or (integrals := self._integrals()) is None:
            return Enclosure.between(None, None, _BOUND_BITS)
        mass, variation = (tail.beyond(first, self._evaluation) for tail in integrals)
        return mass.widened(variation)
