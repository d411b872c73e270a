"""Admissible points at which to test a claim: small ones first, then scattered ones and extremes.

Names take their values one at a time. The candidates for each lie on and around the places where
a condition, or a case in the claim, changes; a candidate is kept only if every condition holds.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from exactbayes.algebra.conditions import Comparison, Equal
from exactbayes.algebra.elementary import Absolute, Largest, Smallest, base_and_exponent
from exactbayes.algebra.indexed import ForAll
from exactbayes.algebra.node import (
    Binder,
    Expr,
    depends,
    free_symbols,
    free_symbols_of,
    walk,
)
from exactbayes.algebra.vectors import Length
from exactbayes.checks.points.pointwise import Point, Pointwise, Slot, Unassigned, Undefined
from exactbayes.checks.setting import Setting
from exactbayes.checks.verdict import Counterexample
from exactbayes.numerics.accumulation import plain
from exactbayes.numerics.enclosure import Enclosure, Exact

_SMALL_ROUNDS = 6
_LONGEST_VECTOR = 120
_SIZES = (1, 2, 3, 0, 1, 4, 5, 7)
_LONG, _LONG_EVERY = 20, 30
_TRIES_PER_POINT = 5
_SMALL_FRACTIONS = [Fraction(*pair) for pair in ((1, 2), (1, 3), (3, 4), (1, 5), (1, 10))]
_NEARBY = Fraction(1, 1000)
_FAR = 60
_SIMPLE = (1, 2, 0, 3, Fraction(1, 2), -1, 4, Fraction(1, 4), Fraction(3, 4), Fraction(-1, 2), 5)
_SIMPLE_ENOUGH = 6

_Test = tuple[Expr, Point]
"""An expression, with the value of the index if it comes from a ForAll."""


class Sampler:
    def __init__(self, setting: Setting, exprs: Sequence[Expr]) -> None:
        self._exprs = exprs = (*exprs, *setting.reported)
        self.setting = setting = setting.about(*exprs)
        self._at = Pointwise(setting, 64)
        self._random = random.Random(0)
        used = (*exprs, *setting.conditions, *setting.sizes.values())
        self._names = sorted(free_symbols_of(used), key=str)
        sizes = setting.sizes.values()
        counts = {name for size in sizes for name in free_symbols(size)} - setting.sizes.keys()
        self._counts = sorted({*counts, *(s for s in sizes if isinstance(s, Length))}, key=str)
        defined = {side for c in setting.conditions if isinstance(c, Equal) for side in c.args}
        self._late = defined | setting.continuous

    def points(self, count: int) -> Iterator[Point]:
        """Up to this many, all different. They are the same on every run."""
        seen: list[Point] = []
        for attempt in range(_TRIES_PER_POINT * count if self._names else 1):
            try:
                point = self._point(attempt)
            except Undefined:
                continue
            if point not in seen:
                seen.append(point)
                yield point
            if len(seen) == count:
                return

    def counterexample(self, point: Point) -> Counterexample:
        """The values by name: of the names in the expressions, and of their vectors' lengths."""
        used = free_symbols_of(self._exprs)
        sizes = self.setting.sizes
        used = used.union(*(free_symbols(sizes[name]) for name in used if name in sizes))
        return {
            name.name: [point[name, k + 1] for k in range(self._at.size(name, point))]
            if name in sizes
            else point[name]
            for name in sorted(used, key=str)
        }

    def admits(self, point: Point) -> bool:
        try:
            return all(self._at.holds(condition, point) for condition in self.setting.conditions)
        except (Unassigned, Undefined):
            return False

    def simpler(self, point: Point, slot: Slot) -> Iterator[Point]:
        """The admissible points that have a simpler number in this one place."""
        now = Fraction(point[slot])
        options: tuple[Exact, ...] = (*_SIMPLE, round(now), now.limit_denominator(10))
        for option in dict.fromkeys(options) if _height(now) > _SIMPLE_ENOUGH else ():
            if _height(option) < _height(now) and self.admits(moved := {**point, slot: option}):
                yield moved

    def nudged(self, point: Point) -> Point:
        """With each value moved a little, if it can be: off any accident such as a == b."""
        for position, slot in enumerate(point):
            step = _NEARBY / (position + 7)
            options = ({**point, slot: point[slot] + side * step} for side in (1, -1))
            if slot not in self._counts:
                point = next(filter(self.admits, options), point)
        return point

    def _point(self, attempt: int) -> Point:
        point: dict[Slot, Exact] = {}
        whole: list[_Test] = [(condition, {}) for condition in self.setting.conditions]
        for count in self._counts:
            self._assign(count, point, whole, attempt)
        tests = [test for condition, _ in whole for test in self._by_element(condition, point)]
        names = [name for name in self._names if name not in self._counts]
        if attempt:
            self._random.shuffle(names)
        for name in sorted(names, key=self._late.__contains__):
            if name in self.setting.sizes:
                size = self._at.size(name, point)
                if size > _LONGEST_VECTOR:
                    raise Undefined
                for index in range(1, size + 1):
                    self._assign((name, index), point, tests, attempt)
            else:
                self._assign(name, point, tests, attempt)
        if not self.admits(point):
            raise Undefined
        return point

    def _by_element(self, condition: Expr, point: Point) -> list[_Test]:
        if isinstance(condition, ForAll):
            try:
                first, last = (self._at.value(end, point) for end in condition.args[2:])
            except Unassigned:
                return [(condition, {})]
            if isinstance(first, int) and isinstance(last, int) and last - first < _LONGEST_VECTOR:
                return [(condition.body, {condition.variable: k}) for k in range(first, last + 1)]
        return [(condition, {})]

    def _assign(
        self, slot: Slot, point: dict[Slot, Exact], tests: list[_Test], attempt: int
    ) -> None:
        name, index = slot if isinstance(slot, tuple) else (slot, None)
        tests = [
            (test, at)
            for test, at in tests
            if depends(test, *free_symbols(name)) and (index in (None, *at.values()) or not at)
        ]
        cases = [*tests, *((expr, {}) for expr in self._exprs)]
        gaps = ((gap, at) for case, at in cases for gap in _gaps(case))
        roots = (
            self._root(gap, slot, {**point, **at})
            for gap, at in gaps
            if depends(gap, *free_symbols(name))
        )
        landmarks = sorted({root for root in roots if root is not None})
        for candidate in self._candidates(landmarks, attempt, len(point), slot in self._counts):
            point[slot] = plain(candidate)  # type: ignore[assignment]
            if all(self._allows(test, {**point, **at}) for test, at in tests):
                return
        raise Undefined

    def _allows(self, condition: Expr, point: Point) -> bool:
        try:
            return self._at.holds(condition, point)
        except Unassigned:
            return True
        except Undefined:
            return False

    def _root(self, gap: Expr, slot: Slot, point: Point) -> Exact | None:
        """Where the gap would be zero, were it linear in the slot."""
        try:
            one, two = (self._at.value(gap, {**point, slot: x}) for x in (1, 2))
        except (Unassigned, Undefined):
            return None
        if not isinstance(one, Enclosure) and not isinstance(two, Enclosure):
            return None if one == two else 1 + Fraction(one) / (one - two)
        root = 1 + one / (Enclosure.of(one, 64) - two)
        is_usable = root.is_finite and root.magnitude() < 64
        return Fraction(float(root)).limit_denominator(100) if is_usable else None

    def _candidates(
        self, landmarks: list[Exact], attempt: int, position: int, is_count: bool
    ) -> list[Exact]:
        draw = self._random
        share = _SMALL_FRACTIONS[(attempt + position) % len(_SMALL_FRACTIONS)]
        between = [low + share * (high - low) for low, high in pairwise(landmarks)]
        step = 1 + (attempt + position) % 2
        beside = [mark // 1 + sign * step for mark in landmarks for sign in (1, -1)]
        last_resorts = [*between, *beside, *landmarks, 0, 1]
        if is_count:
            size = draw.choice(_SIZES[: 3 if attempt < _SMALL_ROUNDS else None]) if attempt else 2
            offsets = [mark + size - 1 for mark in landmarks]
            # Long vectors are costly, so only now and then does a length pass the last landmark.
            is_long = attempt % _LONG_EVERY == _SMALL_ROUNDS + 1
            longest = [max([_LONG, *landmarks]) // 1 + 1] if is_long else []
            return [*(n for n in longest if n <= _LONGEST_VECTOR), size, *offsets, *last_resorts]
        if attempt < _SMALL_ROUNDS:
            wholes: list[Exact] = [1 + (position + k) % 3 for k in range(3)]
            small = [*wholes, share, *between]
            if attempt:
                small += [*beside, -1, 4, 5]
                draw.shuffle(small)
            return [*small, *last_resorts]
        scattered: list[Exact] = [Fraction(draw.randint(-60, 90), 13), draw.randint(-4, 12)]
        scattered += [Fraction(draw.randint(1, 16), 17), *between]
        scattered += [Fraction(draw.randint(-4, 4), 2)]  # (-1)^(2*a) has a value only at halves.
        scattered += [mark + offset for mark in landmarks for offset in scattered[:2]]
        scattered += [
            low // 1 + draw.randint(0, (high - low) // 1) for low, high in pairwise(landmarks)
        ]
        extreme = [mark + offset for mark in landmarks for offset in (0, _NEARBY, -_NEARBY, _FAR)]
        extreme += [_FAR, -_FAR, 0]
        for group in (scattered, extreme):
            draw.shuffle(group)
        is_extreme = attempt % 2 and draw.random() < 0.5
        return [*(extreme if is_extreme else ()), *scattered, *last_resorts]


def _height(number: Exact) -> int:
    return abs(number.numerator) + number.denominator


def _gaps(expr: Expr) -> Iterator[Expr]:
    """The expressions at whose zeros this one changes from one case to another."""
    if isinstance(expr, Comparison):
        yield expr.gap
    elif isinstance(expr, Largest | Smallest):
        yield from (a - b for a, b in pairwise(expr.args))
    elif isinstance(expr, Absolute):
        yield expr.args[0]
    elif not base_and_exponent(expr)[1].is_Integer:  # A root of a square is an absolute value.
        powers = map(base_and_exponent, walk(expr.args[0]))
        yield from (base for base, exponent in powers if exponent == 2 and base.is_Add)
    if not isinstance(expr, Binder):
        for arg in expr.args:
            yield from _gaps(arg)
