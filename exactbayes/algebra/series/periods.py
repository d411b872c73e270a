"""Terms such as floor(k/3) or "k is even", which are smooth along every q-th value of k."""

from __future__ import annotations

import math
from functools import lru_cache

from exactbayes.algebra.conditions import Whole
from exactbayes.algebra.elementary import Floor
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import ZERO, Binder, Expr, Symbol, walk
from exactbayes.algebra.substitution import rewritten, substitute

_LONGEST_PERIOD = 128


def _line(part: Expr, k: Symbol) -> tuple[Expr, Expr] | None:
    line = slope_and_offset(part.args[0], k) if isinstance(part, Floor | Whole) else None
    return line if line is not None and line[0].is_Rational and line[0] is not ZERO else None


@lru_cache(maxsize=128)
def strands(body: Expr, k: Symbol) -> tuple[Expr, ...]:
    """The body at q k + r for r = 0, ..., q - 1, where that opens its floors; else just itself."""
    slopes = [line[0] for part in walk(body) if (line := _line(part, k))]
    period = math.lcm(*(int(slope.q) for slope in slopes))
    is_rebound = any(part.args[1:2] == (k,) for part in walk(body) if isinstance(part, Binder))
    if not slopes or period > _LONGEST_PERIOD or is_rebound:
        return (body,)

    def opened(part: Expr) -> Expr:
        line = _line(part, k)
        if line is None or not line[0].is_Integer:
            return part
        return line[0] * k + Floor(line[1]) if isinstance(part, Floor) else Whole(line[1])

    return tuple(rewritten(substitute(body, {k: period * k + r}), opened) for r in range(period))
