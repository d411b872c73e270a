"""The verdict on an integral over two variables, in words."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from exactbayes.algebra.convergence import Convergence
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.node import INFINITY, Binder, Symbol, free_symbols
from exactbayes.algebra.plane.envelopes import convergence_over_groups
from exactbayes.algebra.plane.reading import ROUGH_BITS, Part, rough_parts, with_inner_sum_smoothed
from exactbayes.errors import LimitError, UnsupportedError
from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.decision import verdict
from exactbayes.numerics.plane.lattice import verdict_on_double_sum, verdict_on_sum
from exactbayes.numerics.plane.verdict import UNDECIDED, Divergence, Verdict


def double_convergence(node: Binder) -> Convergence:
    """Of Integral(Integral(body, y, ...), x, ...), in every direction; or of a sum of integrals.

    >>> from exactbayes.algebra.integral import Integral
    >>> from exactbayes.algebra.node import symbol
    >>> a, b = symbol("a"), symbol("b")
    >>> node = Integral(Integral(1 / (1 + a + b) ** 2, b, 0, INFINITY), a, 0, INFINITY)
    >>> double_convergence(node).reason
    'falls only like a^-2 as a -> oo and b -> oo'
    """
    if unset := free_symbols(node):
        return Convergence(None, f"depends on {', '.join(sorted(map(str, unset)))}")
    if node.has(Group):
        return convergence_over_groups(node)
    return _by_parts(node, verdict_on)


def double_sum_convergence(node: Summation) -> Convergence | None:
    """Of an infinite sum whose term is a multiple of another sum; None for any other.

    >>> from exactbayes.algebra.node import symbol
    >>> m, n = symbol("m"), symbol("n")
    >>> def over_pairs(term):
    ...     return Summation(Summation(term, n, 1, INFINITY), m, 1, INFINITY)
    >>> [double_sum_convergence(over_pairs((m + n**2) ** -k)).is_finite for k in (1, 2)]
    [False, True]
    """
    if (twin := with_inner_sum_smoothed(node)) is None:
        return None
    return _by_parts(twin, lambda part: verdict_on_double_sum(part.formula, part.ranges))


def _by_parts(node: Binder, judge: Callable[[Part], Verdict]) -> Convergence:
    try:
        parts = rough_parts(node)
    except (LimitError, UnsupportedError) as error:
        return Convergence(None, f"is out of reach ({str(error).rstrip('.')})")
    verdicts = [(part, judge(part)) for part in parts]
    return described([pair for pair in verdicts if not pair[1].is_finite])


def verdict_on(part: Part) -> Verdict:
    if part.is_line:
        return UNDECIDED
    return (verdict_on_sum if part.is_sum else verdict)(part.formula, part.ranges)


def described(doubtful: list[tuple[Part, Verdict]]) -> Convergence:
    """From the parts that were not shown to be finite."""
    if not doubtful:
        return Convergence(True, "falls fast enough in every direction")
    reasons: dict[int, str] = {}
    possible: list[set[int]] = []
    for part, found in doubtful:
        constant = Evaluation(ROUGH_BITS).enclosure(part.constant)
        sign = constant.is_positive - constant.is_negative
        possible.append({sign * own for own in found.open_signs})
        reasons |= {sign * place.sign: _reason(place, part.names) for place in found.divergences}
    signs = set().union(*possible)
    if not reasons or (len(doubtful) > 1 and len(signs) > 1):  # The parts might cancel.
        return Convergence(None, "is of a form whose fall in every direction is not decided here")
    if {-1, 1} <= reasons.keys():
        return Convergence(False, f"is positive and {reasons[1]}, and negative and {reasons[-1]}")
    reason = next(iter(reasons.values()))
    if signs in ({1}, {-1}):
        return Convergence(False, reason, signs.pop() * INFINITY)
    return Convergence(None, f"{reason}, and its part of the other sign is undecided")


def _reason(place: Divergence, names: tuple[Symbol, Symbol]) -> str:
    moves = [(name, end) for name, end in zip(names, place.ends, strict=True) if end is not None]
    where = " and ".join(f"{name} -> {_shown(end)}" for name, end in moves)
    where = f"as {where}" if where else "near an end of the inner range"
    if place.power is None or isinstance(place.power, float) and place.power < 0:
        return f"has infinite mass {where}"
    if place.power >= 0:
        return f"{'grows' if place.power else 'does not fall'} {where}"
    name = next(name for name, end in moves if math.isinf(end))
    return f"falls only like {name}^{_shown(place.power)} {where}"


def _shown(number: Exact | float) -> str:
    if isinstance(number, float) or Fraction(number).denominator > 100:
        return f"{float(number):.6g}".replace("inf", "oo")
    return str(number)
