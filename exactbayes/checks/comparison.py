"""The verdict on two expressions: equal, or proportional."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import TRUE, AllOf, conjuncts
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.kernel import without_conditions
from exactbayes.algebra.node import (
    Binder,
    Expr,
    Symbol,
    bit_size,
    depends,
    exact,
    free_symbols,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.signs import is_probability
from exactbayes.algebra.substitution import substitute
from exactbayes.checks.points.sampler import Sampler
from exactbayes.checks.points.trial import Trial
from exactbayes.checks.proving.closed_forms import closed
from exactbayes.checks.proving.proof import definedness, prove
from exactbayes.checks.setting import Setting
from exactbayes.checks.verdict import Verdict, place
from exactbayes.display.steps import phrase

_QUICK_PREC = 64
_MOST_EXTRA_BITS = 1500


@dataclass(frozen=True)
class _Effort:
    first: int
    """How many points are tried before a proof is."""
    points: int
    fewest: int
    """How many points must agree for "consistent"."""
    prec: int


_CLOSED = _Effort(first=6, points=60, fewest=20, prec=400)
_NUMERIC = _Effort(first=1, points=14, fewest=8, prec=128)
_ESTIMATED = _Effort(first=1, points=3, fewest=3, prec=32)


class Comparison:
    """Whether left = right at every admissible point where both are defined.

    With variables, whether left = c * right for a c that is free of them, which is the equation
    left(x) right(x') = left(x') right(x).
    """

    def __init__(
        self, left: Expr, right: Expr, setting: Setting, variables: Sequence[Symbol] = ()
    ) -> None:
        self.setting, self.variables = setting, tuple(variables)
        self._written = setting.measured(left), setting.measured(right)
        self.left, self.right = (closed(unblended(s), setting.known) for s in self._written)
        self._copies: dict[Symbol, Symbol] = {}
        for x in variables:
            taken = (x, left, right, *setting.conditions, *self._copies.values())
            self._copies[x] = fresh_symbol(x.name, *taken)
        self._doubled = setting.with_copies(self._copies)
        self._effort = _effort_for(self.left, self.right)
        self._quick = min(_QUICK_PREC, self._effort.prec)
        self._sides = self._equation(self.right)
        self._trial = self._trial_in(self._doubled)

    def verdict(self) -> Verdict:
        verdict = self._on_the_equation()
        if self.variables and verdict.counterexample is not None:
            why = phrase("the ratio of the two sides changes with {}", self.variables)
            return replace(verdict, why=phrase("{}{}", why, place(verdict.counterexample)))
        if self.variables and verdict and not self._trial.finds_nonzero(self.left, self.right):
            # Zero passes that test against anything, but is proportional only to zero.
            return Comparison(self.left, self.right, self.setting).verdict()
        if self.variables and verdict and _effort_for(self.right) is _CLOSED:
            # The constant must be finite: a factor such as (a > 1) passes that test too.
            refutation = self._trial.lone_zero(self.right, self.left)
            return verdict if refutation is None else refutation
        return verdict

    def is_proved(self) -> bool:
        """By rewriting alone, for sides that are known to be defined and not zero."""
        return not self.is_evidently_wrong() and prove(*self._sides, self._doubled).is_proved

    def is_evidently_wrong(self) -> bool:
        """Whether the first few points show a difference."""
        tally = self._trial.run(self._sides, self._quick, until=2 * self._effort.first)
        return tally.refutation is not None

    def seems_right(self, other: Expr) -> bool:
        """Whether another right side agrees at the points that were tried: enough for a hint."""
        sides = self._equation(self.setting.measured(other))
        return self._trial.agrees(sides, self._sides, 4 * self._effort.first, self._quick)

    def seems_right_where(self, condition: Expr) -> bool:
        if self._trial.is_refuted_where(AllOf(condition, substitute(condition, self._copies))):
            return False
        trial = self._trial_in(self.setting.plus(condition).with_copies(self._copies))
        return trial.agrees(self._sides, self._sides, 8 * self._effort.first, self._quick)

    def seems_rounded(self) -> bool:
        """Of refuted sides."""
        return self._trial.differ_as_if_rounded(self._sides)

    def _equation(self, right: Expr) -> tuple[Expr, Expr]:
        if not self._copies:
            return self.left, right
        return self.left * substitute(right, self._copies), self._second_left * right

    @cached_property
    def _second_left(self) -> Expr:
        return substitute(self.left, self._copies)

    def _trial_in(self, setting: Setting) -> Trial:
        sides = (*self._written, self.left, self.right)
        exprs = dict.fromkeys((*sides, *(substitute(side, self._copies) for side in sides)))
        # Where the left side is 0 at the second point, the equation says little.
        support: list[Expr] = []
        if self._copies:
            without_conditions(self._second_left, support)
        moving = (c for c in conjuncts(AllOf(*support)) if depends(c, *self._copies.values()))
        return Trial(Sampler(setting.plus(*moving), tuple(exprs)), self._effort.points)

    def _on_the_equation(self) -> Verdict:
        """A few points come first: most wrong claims fail there, and no proof is left vacuous."""
        effort, trial, sides = self._effort, self._trial, self._sides
        tally = trial.run(sides, self._quick, until=effort.first)
        if tally.refutation is None:
            attempt = prove(*sides, self._doubled)
            is_trusted = not tally.admissible and self.setting.is_possible
            if (
                attempt.is_proved
                and not tally.doubt
                and (tally.defined or tally.obstacle or is_trusted)
            ):
                return self._proved()
            if not tally.obstacle:
                prec = effort.prec + self._extra_bits()
                tally = trial.run(sides, prec, remainders=_either_tail(attempt.remainder))
        if tally.refutation is not None and effort is _CLOSED:
            trial.simplify_refutation(sides, self._quick)
            simpler = trial.run(sides, self._quick, until=1)
            tally = tally if simpler.refutation is None else simpler
        return tally.verdict(effort.fewest)

    def _extra_bits(self) -> int:
        """A claim that is written to many digits is tested to as many; a lone number, to more."""
        if self._effort is not _CLOSED:
            return 0
        if not any(map(free_symbols, self._sides)):
            return _MOST_EXTRA_BITS
        sizes = (bit_size(exact(part)) for part in walk(self.right) if part.is_Rational)
        return min(max(sizes, default=0), _MOST_EXTRA_BITS)

    def _proved(self) -> Verdict:
        why = phrase("the two sides are {}", "proportional" if self.variables else "equal")
        known = self.setting.known.plus(*definedness(self.left))
        needed = AllOf(*(c for c in definedness(self.right) if not known.holds(c)))
        proviso = None if needed is TRUE else phrase(", but the claim needs {}", needed)
        return Verdict("proved", why, proviso=proviso)


def _effort_for(*sides: Expr) -> _Effort:
    binders = [part for side in sides for part in walk(side) if isinstance(part, Binder)]
    if any(isinstance(binder, Integral) and binder.is_double for binder in binders):
        return _ESTIMATED
    are_loops = all(
        isinstance(b, OverIndex) and not (b.upper - b.lower).is_infinite for b in binders
    )
    return _CLOSED if are_loops else _NUMERIC


def _either_tail(remainder: Expr | None) -> tuple[Expr, ...]:
    """A probability near 1 is told from 1 only by its complement."""
    if remainder is None:
        return ()
    tails = {p: 1 - p.complement() for p in walk(remainder) if is_probability(p)}
    return tuple(dict.fromkeys((remainder, remainder.xreplace(tails))))
