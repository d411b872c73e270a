"""A family's parameters and their domains."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Number

from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, AtMost, Less, Whole, positive
from exactbayes.algebra.node import INFINITY, ONE, ZERO, Expr
from exactbayes.errors import ModelError
from exactbayes.values.value import Value


@dataclass(frozen=True)
class Domain:
    """The values that one parameter may take, whatever the others are. It is always finite.

    Its ends are whole numbers, or infinite.
    """

    description: str
    lower: Expr = -INFINITY
    upper: Expr = INFINITY
    is_closed: bool = False
    is_whole: bool = False
    excludes_lower: bool = False

    def holds_for(self, value: Expr) -> Expr:
        if value.is_Rational:
            return TRUE if self._contains(value) else FALSE
        if self is POSITIVE:
            return AllOf(positive(value), Less(value, INFINITY))
        above, below = (
            AtMost if self.is_closed and end.is_finite else Less for end in (self.lower, self.upper)
        )
        above = Less if self.excludes_lower else above
        whole = Whole(value) if self.is_whole else TRUE
        return AllOf(whole, above(self.lower, value), below(value, self.upper))

    def _contains(self, number: Expr) -> bool:
        if self.is_whole and number.q != 1:
            return False
        over = 1 if self.lower is -INFINITY else number.p - self.lower.p * number.q
        under = 1 if self.upper is INFINITY else self.upper.p * number.q - number.p
        least = 0 if self.is_closed else 1
        return bool(over >= max(least, self.excludes_lower) and under >= least)


REAL = Domain("a finite number")
POSITIVE = Domain("positive", ZERO)
NONNEGATIVE = Domain("0 or more", ZERO, is_closed=True)
PROBABILITY = Domain("between 0 and 1", ZERO, ONE, is_closed=True)
SUCCESS_CHANCE = Domain("above 0 and at most 1", ZERO, ONE, is_closed=True, excludes_lower=True)
COUNT = Domain("a whole number from 0", ZERO, is_closed=True, is_whole=True)
INTEGER = Domain("a whole number", is_whole=True)


@dataclass(frozen=True)
class Parameter:
    name: str
    domain: Domain
    is_keyword: bool = False
    """Whether it is written with its name, because books disagree on what comes in its place."""


def is_a_bare_one(given: object) -> bool:
    is_number = isinstance(given, Number)
    return is_number and given == 1


def one_spelling(
    family: str, leading: str, bare: object, spellings: Mapping[str, object]
) -> tuple[str, object]:
    """The one keyword that was given, where books disagree. A bare 1 means the same in all."""
    given = [(name, value) for name, value in spellings.items() if value is not None]
    if bare is None and len(given) == 1:
        return given[0]
    if not given and is_a_bare_one(bare):
        return next(iter(spellings)), 1
    value = "..." if bare is None else Value(bare)
    options = " or ".join(f"{family}({leading}{name}={value})" for name in spellings)
    raise ModelError(
        f"Books disagree on how {family} is written, so say which you mean: {options}."
    )
