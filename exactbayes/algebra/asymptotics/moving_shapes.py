"""The leading term of an incomplete beta or gamma function whose shape moves.

It has no derivative to integrate, so each regime has a bound of its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from exactbayes.algebra.asymptotics.constants import Undecided
from exactbayes.algebra.asymptotics.expansions import Expansion, constant
from exactbayes.algebra.elementary import Exp, power
from exactbayes.algebra.gammas import BetaOf, GammaOf
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import INFINITY, ONE, ZERO, Expr, depends, fresh_symbol
from exactbayes.algebra.special import IncompleteBeta, LowerGamma, UpperGamma

if TYPE_CHECKING:
    from exactbayes.algebra.asymptotics.rules import Expander


def with_moving_shape(expander: Expander, tail: Expr) -> Expansion:
    """For a point inside the support. Raises Undecided."""
    count = 2 if isinstance(tail, IncompleteBeta) else 1
    shapes, point = tail.args[:count], tail.args[count:]
    limits = [expander.limit(expander.expand(shape)) for shape in shapes]
    if all(end is not INFINITY and expander.constants.sign(end) > 0 for end in limits):
        # The slope by a shape s is a covariance with log T, so at most sd(log T)/2 < 1 + 1/s.
        moves = ((s - end) * (1 + 1 / s + 1 / end) for s, end in zip(shapes, limits, strict=True))
        return _within(expander, tail.func(*limits, *point), *moves)
    for rule in (_by_series, _by_vanishing_shape):
        if (found := rule(expander, tail)) is not None:
            return found
        if (found := rule(expander, tail.complement())) is not None:
            return expander.add(constant(ONE), expander.scaled(found, -ONE))
    raise Undecided(f"holds {tail.label} with a shape that moves")


def _within(expander: Expander, value: Expr, *errors: Expr) -> Expansion:
    sizes = (expander.expand(error) for error in errors if error is not ZERO)
    rests = (Expansion((), expander.size(size)) for size in sizes)
    return expander.add(expander.expand(value), *rests)


def _by_series(expander: Expander, tail: Expr) -> Expansion | None:
    """Where the ratio of its series' terms hardly changes from the first to the last."""
    if isinstance(tail, IncompleteBeta):
        a, b, x, y = tail.args
        front = power(x, a) * power(y, b) / (a * BetaOf(a, b))
        last_room, change = y, x * (b - 1) / (a + 1)
    elif isinstance(tail, LowerGamma):
        a, x = tail.args
        front, last_room, change = power(x, a) * Exp(-x) / GammaOf(a + 1), ONE, x / (a + 1)
    else:
        return None
    share = change / last_room
    if expander.limit(expander.expand(share)) is not ZERO:
        return None
    # The sum lies between 1/last_room and 1/(last_room - change). Dividing requires share < 1.
    series = _within(expander, ONE, share / (1 - share))
    return expander.multiply(expander.expand(front / last_room), series)


def _by_vanishing_shape(expander: Expander, tail: Expr) -> Expansion | None:
    """The mass away from the end at which a shape s that tends to zero puts nearly all of it."""
    t = fresh_symbol("t", tail)
    if isinstance(tail, IncompleteBeta):
        a, s, x, y = tail.args
        fixed, whole = [a, x, y], BetaOf(a, s)
        level = Integral(power(t, a - 1) / (1 - t), t, ZERO, x)
        error = s * level / y  # 0 <= 1 - (1 - t)**s <= s/y
    elif isinstance(tail, UpperGamma):
        s, x = tail.args
        fixed, whole = [x], GammaOf(s)
        level = Integral(Exp(-t) / t, t, x, INFINITY)
        error = s * (1 + 1 / x**2) / (1 - s)  # For s < 1, |t**s - 1| <= s (t + 1/t).
    else:
        return None
    is_fixed = not any(depends(part, expander.variable) for part in fixed)
    if not is_fixed or expander.limit(expander.expand(s)) is not ZERO:
        return None
    return expander.multiply(expander.expand(1 / whole), _within(expander, level, error))
