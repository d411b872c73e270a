"""The usual slips, found by making each correction to a wrong formula and testing the result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice

from exactbayes.algebra.conditions import AllOf, Equal, If, Less
from exactbayes.algebra.elementary import Power, power, sqrt
from exactbayes.algebra.gammas import GammaRatio
from exactbayes.algebra.node import (
    NOT_FINITE,
    ZERO,
    Binder,
    Expr,
    Symbol,
    free_symbols,
    free_symbols_of,
    walk,
)
from exactbayes.algebra.substitution import rebuilt, substitute
from exactbayes.algebra.vectors import Length
from exactbayes.checks.comparison import Comparison
from exactbayes.checks.setting import Setting
from exactbayes.display.steps import Phrase, phrase
from exactbayes.errors import ExactBayesError

Correction = tuple[Expr, Phrase]
"""A claim as it might have been meant, and what to say if that is right."""

ROUNDED = phrase("it is within 1%, as if rounded, but only a bare decimal may be rounded")

OTHER_TAIL = phrase("that is one minus the answer, as if from the other tail")
WRONG_SIGN = phrase("the sign is wrong")
RECIPROCAL = phrase("that is the reciprocal: rate for scale, or precision for variance")
SQUARE = phrase("that is the square: variance for sd")
SQUARE_ROOT = phrase("that is the square root: sd for variance")
_MOST_CORRECTIONS = 120
_MOST_NAMES = 8


def first_that_works(comparison: Comparison, corrections: Iterable[Correction]) -> Phrase | None:
    try:
        for corrected, slip in islice(corrections, _MOST_CORRECTIONS):
            if comparison.seems_right(corrected):
                return slip
    except ExactBayesError:  # A correction that is no formula at all, or too much work.
        pass
    return None


def of_a_formula(
    claim: Expr, setting: Setting, variables: Sequence[Symbol] = ()
) -> Iterator[Correction]:
    """Of the whole formula, then of its names, then of its exponents and arguments."""
    if not variables:
        yield 1 - claim, OTHER_TAIL
        yield -claim, WRONG_SIGN
        yield 1 / claim, RECIPROCAL
        yield claim**2, SQUARE_ROOT
        if not claim.is_Number or claim.is_positive:
            yield sqrt(claim), SQUARE
        for step in (1, -1):
            yield claim + step, phrase("it is off by one")
    names = sorted(free_symbols(claim) - {*setting.sizes, *variables}, key=str)[:_MOST_NAMES]
    for a, b in combinations(names, 2):
        yield substitute(claim, {a: b, b: a}), phrase("{} and {} are swapped", a, b)
    for name in names:
        for meant, slip in rescalings(name):
            yield substitute(claim, {name: meant}), phrase("{}: {} should be {}", slip, name, meant)
    for step in (1, -1):
        for part, changed in _with_one_part_moved(claim, step):
            yield changed, phrase("off by one: {} should be {}", part, part + step)


def rescalings(parameter: Expr) -> Iterator[tuple[Expr, str]]:
    """What may have been meant by a parameter that books write in several ways."""
    if not parameter.is_Number or parameter.is_positive:
        yield 1 / parameter, "rate for scale, or the reverse"
        yield power(parameter, 2), "sd for variance"
        yield sqrt(parameter), "variance for sd"


def _with_one_part_moved(expr: Expr, step: int) -> Iterator[tuple[Expr, Expr]]:
    """Each exponent, argument of a Gamma function and sum in turn, with the step added to it."""
    for position, arg in enumerate(expr.args[:1] if isinstance(expr, Binder) else expr.args):
        options = list(_with_one_part_moved(arg, step))
        is_exponent = position == 1 and (expr.is_Pow or isinstance(expr, Power))
        if is_exponent or isinstance(expr, GammaRatio) or (arg.is_Add and not isinstance(expr, If)):
            options.insert(0, (arg, arg + step))
        for part, changed in options:
            yield part, rebuilt(expr, [*expr.args[:position], changed, *expr.args[position + 1 :]])


def rounding(comparison: Comparison) -> Phrase | None:
    is_numeric = not free_symbols(comparison.right)
    return ROUNDED if is_numeric and comparison.seems_rounded() else None


def missing_assumption(comparison: Comparison) -> Phrase | None:
    """For a claim that is right under a condition that was left unsaid."""
    setting, sides = comparison.setting, (comparison.left, comparison.right)
    parts = [part for side in sides for part in walk(side)]
    finite = [p.args[0] for p in parts if isinstance(p, If) and p.args[2] in NOT_FINITE]
    names = sorted(free_symbols_of(sides) - setting.sizes.keys(), key=str)
    unsigned = [Less(ZERO, name) for name in names if not setting.known.is_nonnegative(name)]
    lengths = dict.fromkeys(size for size in setting.sizes.values() if isinstance(size, Length))
    options = [AllOf(*finite), *unsigned[:_MOST_NAMES], AllOf(*unsigned)]
    constants = [name for name in names if name not in comparison.variables][:_MOST_NAMES]
    options += [Equal(length, name) for length in lengths for name in constants]
    for option in dict.fromkeys(options):
        if not option.is_Number and comparison.seems_right_where(option):
            return phrase("it holds where {}, which was not assumed", option)
    return None
