"""A kernel as a short sum of simpler ones: its mixture components, or its pieces between kinks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import Blend
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, AtMost, Condition, Less, negation
from exactbayes.algebra.elementary import Absolute, Floor, Largest, Smallest
from exactbayes.algebra.indexed import LargestOver, SmallestOver, Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ONE, ZERO, Binder, Expr, Symbol, depends, walk
from exactbayes.algebra.substitution import replaced

MOST_TERMS = 128
"""The longest sum of kernels that is written out."""

_HIGHEST_POWER = 24

Signed: TypeAlias = tuple[int, Kernel]


def one_level_of_cases(kernel: Kernel, x: Symbol, known: Assumptions) -> list[Signed] | None:
    """Signed kernels that add up to this one, or None if it does not come apart."""
    return _by_terms(kernel, x, known) or by_kink(kernel, x, known)


def _by_terms(kernel: Kernel, x: Symbol, known: Assumptions) -> list[Signed] | None:
    sums = [
        (base, exponent)
        for base, exponent in kernel.powers
        if depends(base, x) and exponent.is_Integer and 0 < exponent <= _HIGHEST_POWER
    ]
    # A line such as 1 - t belongs to a family as it is; other sums come apart first.
    for base, exponent in sorted(sums, key=lambda pair: _is_line(pair[0], x)):
        terms = _terms_of(base)
        signs = [known.direction(term) for term in terms]
        is_own_factor = _is_line(base, x) and -1 in signs and exponent > 1
        if len(terms) < 2 or not all(signs) or is_own_factor:
            continue
        kernels = [Kernel.of(sign * term, known) for sign, term in zip(signs, terms, strict=True)]
        rest = kernel / Kernel(((base, exponent if len(terms) == 2 else ONE),))
        if len(terms) > 2:
            return [(sign, rest * part) for sign, part in zip(signs, kernels, strict=True)]
        return [
            (
                signs[0] ** k * signs[1] ** int(exponent - k),
                rest
                * Kernel.of(sympy.binomial(exponent, k), known)
                * (kernels[0].raised(ONE * k) if k else Kernel())
                * (kernels[1].raised(exponent - k) if exponent - k else Kernel()),
            )
            for k in range(int(exponent), -1, -1)
        ]
    return None


def _is_line(base: Expr, x: Symbol) -> bool:
    return base.is_Add and all(t.as_coeff_Mul()[1] == x for t in base.args if depends(t, x))


def _terms_of(base: Expr) -> list[Expr]:
    if isinstance(base, Blend):
        return list(base.args)
    if isinstance(base, Summation):
        count = base.upper - base.lower + 1
        if count.is_Integer and count <= MOST_TERMS:
            return list(sympy.Add.make_args(base.written_out()))
    return list(sympy.Add.make_args(base))


def by_kink(kernel: Kernel, x: Symbol, known: Assumptions) -> list[Signed] | None:
    parts = (kernel.logarithm, *(part for pair in kernel.powers for part in pair))
    kink = next(filter(None, (_innermost_kink(part, x) for part in parts)), None)
    if kink is None:
        return None
    found = []
    for holds, value in _branches(kink, x):
        if known.holds(holds) is not False:
            case, here = Kernel.where(*kernel.conditions, holds), known.plus(holds)
            case *= Kernel(logarithm=replaced(kernel.logarithm, {kink: value}))
            for pair in kernel.powers:
                base, exponent = (replaced(part, {kink: value}) for part in pair)
                if base is ZERO and not (exponent.is_Rational and exponent > 0):
                    return None
                case *= Kernel.of(base, here).raised(exponent)
            found.append((1, case))
    return found


def smooth_pieces(
    function: Expr, variables: Sequence[Symbol], known: Assumptions
) -> Iterator[tuple[Expr, Expr]]:
    """Disjoint regions, each with the function's formula there. A `floor` stays as it is."""
    kinks = ((kink, x) for x in variables if (kink := _innermost_kink(function, x)))
    kink, x = next(kinks, (None, None))
    if kink is None:
        yield TRUE, function
        return
    for holds, value in _branches(kink, x):
        if known.holds(holds) is not False:
            inner = smooth_pieces(replaced(function, {kink: value}), variables, known.plus(holds))
            yield from ((AllOf(holds, region), formula) for region, formula in inner)


def has_kink(formula: Expr, *variables: Symbol) -> bool:
    """Whether the formula may jump or bend sharply in these, inside sums too."""
    kinks = Condition | Absolute | Largest | Smallest | Floor | LargestOver | SmallestOver
    return any(isinstance(p, kinks) and depends(p, *variables) for p in walk(formula))


def _innermost_kink(expr: Expr, x: Symbol) -> Expr | None:
    if not depends(expr, x) or isinstance(expr, Binder):
        return None
    if isinstance(expr, Condition):
        return expr
    inner = next(filter(None, (_innermost_kink(arg, x) for arg in expr.args)), None)
    return inner or (expr if isinstance(expr, Absolute | Largest | Smallest) else None)


def _branches(kink: Expr, x: Symbol) -> list[tuple[Expr, Expr]]:
    """Disjoint conditions that cover everything, each with the kink's value there."""
    if isinstance(kink, Condition):
        return [(kink, TRUE), (negation(kink), FALSE)]
    if isinstance(kink, Absolute):
        inside = kink.args[0]
        return [(Less(inside, ZERO), -inside), (AtMost(ZERO, inside), inside)]
    first = next(arg for arg in kink.args if depends(arg, x))
    rest = kink.func(*(arg for arg in kink.args if arg != first))
    wins = AtMost(ZERO, kink.direction * (first - rest))
    return [(wins, first), (negation(wins), rest)]
