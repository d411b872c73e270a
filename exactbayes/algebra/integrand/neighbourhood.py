"""A cdf in a form that holds only close to one place, where it is simpler and cheaper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

import sympy

from exactbayes.algebra.conditions import Comparison
from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.integrand.bulk import over_the_bulk
from exactbayes.algebra.node import ONE, ZERO, Binder, Expr, Symbol, depends, free_symbols, walk
from exactbayes.algebra.plane.sketches import Sampled
from exactbayes.algebra.singularities import critical_parts
from exactbayes.algebra.slopes import slope_if_continuous
from exactbayes.algebra.substitution import rebuilt
from exactbayes.errors import ExactBayesError, ModelError
from exactbayes.numerics.enclosure import Enclosure, Real

Box = dict[Symbol, Enclosure]
"""It holds the values of each symbol."""

_BITS = 64
_REGION_BITS = 24
_SPILL_BITS = 4
_HALVINGS = 4
_ANYTHING = Enclosure.between(None, None, _BITS)


class Neighbourhood:
    """A search's two sides at one place, and the slope of the formula that gave them.

    What is cut from its tails is a constant in that formula, known only to be small. A Newton step
    holds the root for each value of the constant. At each x the true sides agree with one of
    those, so their signs are known on both sides of the step.
    """

    def __init__(self, sides: Sequence[Sampled], x: Symbol, place: Real, bits: int) -> None:
        here = Enclosure.of(place, _BITS)
        self._x, self._region = x, here.widened(here.times_power_of_two(-_REGION_BITS))
        levels = (side(place, bits) for side in sides if not depends(side.expr, x))
        rarity = bits + _SPILL_BITS + max([0, *(-level.magnitude() for level in levels)])
        whole = [with_branches_chosen(side.expr, x, self._region) for side in sides]
        cut = [with_tails_cut(side, x, self._region, bits, rarity) for side in whole]
        if cut != whole:
            cut = [with_branches_chosen(side, x, self._region) for side in cut]
        # The second is for a cdf of whose size the weight's mass was no measure.
        for formulas in dict.fromkeys((tuple(cut), tuple(whole))):
            pairs = zip(formulas, sides, strict=True)
            first, second = (old if new == old.expr else Sampled(new, x) for new, old in pairs)
            self.sides = first(place, bits), second(place, bits)
            if min(side.accuracy() for side in self.sides) >= bits - _SPILL_BITS:
                break
        self.is_estimate = first.is_estimate or second.is_estimate
        self._gap = first.expr - second.expr

    def slope(self, region: Enclosure, bits: int) -> Enclosure | None:
        """Holds it throughout the region, if that can be proved."""
        if not (region.is_above(self._region.lower()) and region.is_below(self._region.upper())):
            return None
        nonzero = nonzero_factors(self._gap, self._x, region)
        if (formula := slope_if_continuous(self._gap, self._x, nonzero)) is None:
            return None
        density = Sampled(formula, self._x)
        try:
            found = density(region, bits)
        except ExactBayesError:
            return None
        return None if density.is_estimate else found


def with_branches_chosen(expr: Expr, x: Symbol, region: Enclosure) -> Expr:
    """Without the choices in x that go one way throughout the region, and any integral's range."""

    def chosen(part: Expr, box: Box) -> Expr:
        if not depends(part, x):
            return part
        part = rebuilt(part, [chosen(arg, inner) for arg, inner in _arguments(part, box)])
        if isinstance(part, Comparison) and (holds := _range(part, box)).is_point:
            return ONE if holds.is_positive else ZERO
        for best in part.args if isinstance(part, Largest | Smallest) else ():
            leads = (part.direction * (best - other) for other in part.args if other != best)
            if all(_range(lead, box).is_positive for lead in leads):
                return best
        return part

    return chosen(expr, {x: region})


def nonzero_factors(expr: Expr, x: Symbol, region: Enclosure) -> set[Expr]:
    """Of the divisors and the like that hold x, those that have no zero wherever they stand."""
    verdicts: dict[Expr, bool] = {}

    def visit(part: Expr, box: Box) -> None:
        for factor in (f for base in critical_parts(part) for f in sympy.Mul.make_args(base)):
            if depends(factor, x) and verdicts.get(factor, True):
                verdicts[factor] = _is_nonzero(factor, box, _HALVINGS)
        for arg, inner in _arguments(part, box):
            if depends(arg, x):
                visit(arg, inner)

    visit(expr, {x: region})
    return {factor for factor, is_nonzero in verdicts.items() if is_nonzero}


def _is_nonzero(expr: Expr, box: Box, halvings: int) -> bool:
    """Where a symbol occurs twice, its range is overestimated: less so in each half."""
    if not _range(expr, box).overlaps(0):
        return True
    if not (box and halvings):
        return False
    name, whole = next(reversed(box.items()))
    halves = (whole.midpoint().hull(end) for end in (whole.lower(), whole.upper()))
    return whole.is_finite and all(_is_nonzero(expr, box | {name: h}, halvings - 1) for h in halves)


def _arguments(expr: Expr, box: Box) -> Iterator[tuple[Expr, Box]]:
    """Each with the box in which it is evaluated."""
    inner = box
    if isinstance(expr, Binder):
        inner = {name: values for name, values in box.items() if name != expr.variable}
        if isinstance(expr, Integral):
            inner[expr.variable] = _range(expr.lower, box).hull(_range(expr.upper, box))
    for position, arg in enumerate(expr.args):
        yield arg, box if position else inner


def _range(expr: Expr, box: Box) -> Enclosure:
    if free_symbols(expr) <= box.keys() and not any(isinstance(p, Binder) for p in walk(expr)):
        with suppress(ModelError):  # It may be in a branch that is not taken.
            function = Evaluation(_BITS).function(expr, tuple(box))
            return Enclosure.of(function(tuple(box.values())), _BITS)
    return _ANYTHING


def with_tails_cut(expr: Expr, x: Symbol, region: Enclosure, prec: int, rarity: int) -> Expr:
    """With each mixture in it as `over_the_bulk` gives it."""
    tags = count(1)

    def cut(part: Expr) -> Expr:
        if not depends(part, x):
            return part
        if not isinstance(part, Binder):
            return rebuilt(part, list(map(cut, part.args)))
        if type(part) is Integral and part.variable != x and depends(part.body, x):
            return over_the_bulk(part, x, region, prec, rarity, next(tags))
        return part

    return cut(expr)
