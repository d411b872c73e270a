"""Reading a sampler's output: which variable each set of draws is of, and how it was rounded."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

from exactbayes.algebra.node import free_symbols_of, symbol
from exactbayes.checks.densities import names_around
from exactbayes.checks.draws.monte_carlo import Chains
from exactbayes.errors import DataError, ModelError
from exactbayes.families.distribution import Distribution
from exactbayes.families.vector import VectorDistribution
from exactbayes.language import canonical_name
from exactbayes.values.conversion import is_vector

_LOOKED_AT = 1000
_DOUBLE = (2.0**-48, 1e-300)
_SINGLE = (2.0**-22, 1e-37)
"""A relative error of a few roundings, and where numbers underflow."""


@dataclass(frozen=True)
class Rounding:
    """How far storing a draw can have moved it, judging by the digits that the draws have."""

    places: int
    digits: int
    binary: tuple[float, float]

    @staticmethod
    def of(chains: Chains) -> Rounding:
        distinct = list(dict.fromkeys(draw for chain in chains for draw in chain))
        some = distinct[:: 1 + len(distinct) // _LOOKED_AT]
        shown = [Decimal(repr(draw)).normalize(Context(prec=20)).as_tuple() for draw in some]
        places = max(0, *(-int(number.exponent) for number in shown))
        binary = _SINGLE if array("f", some).tolist() == some else _DOUBLE
        return Rounding(places, max(len(number.digits) for number in shown), binary)

    def at(self, x: float) -> float:
        """Either the places or the significant digits may have been fixed."""
        if math.isinf(x):  # A quantile may be past the largest double.
            return 0.0
        last = math.floor(math.log10(abs(x))) + 1 - self.digits if x else -self.places
        relative, least = self.binary
        return max(10.0 ** max(last, -self.places) / 2, relative * abs(x), least)


def by_variable(target: Any, draws: Any) -> Iterator[tuple[str, Distribution, Chains]]:
    """One entry for each number that was drawn; a vector gives one for each component."""
    for name, values in _by_name(target, draws).items():
        law = target if isinstance(target, Distribution) else target[name]
        if isinstance(law, VectorDistribution):
            for k, column in enumerate(_components(values, name, law.size), 1):
                yield _checked(f"{name}[{k}]", law.component(k), column)
        else:
            yield _checked(name, law, values)


def _by_name(target: Any, draws: Any) -> dict[str, Any]:
    if not isinstance(target, Distribution) and not hasattr(target, "unknowns"):
        raise ModelError("check_draws needs a Distribution or a Posterior.")
    own = [target.origin.variable.name] if isinstance(target, Distribution) else target.unknowns
    if not (isinstance(draws, Mapping) or hasattr(draws, "columns")):
        if len(own) != 1:
            raise DataError('Say which variable the draws are of, as in {"theta": draws}.')
        return {own[0]: draws}
    # Stan's own columns, such as lp__, are no variables.
    named = {str(name): values for name, values in draws.items() if not str(name).endswith("__")}
    if not named:
        raise DataError("There are no draws.")
    if not isinstance(target, Distribution):
        return named
    named = {n: v for n, v in named.items() if canonical_name(n) in own} or named
    if len(named) > 1 or any(n not in own and symbol(n) in names_around(target) for n in named):
        raise DataError(f"The distribution is that of {own[0]}, so it needs the draws of {own[0]}.")
    return named


def _components(values: Any, name: str, size: int) -> list[Any]:
    """From draws × components, or chains × draws × components."""
    rows = _as_list(values, name)
    if is_vector(rows[0]) and is_vector(_as_list(rows[0], name)[0]):
        return list(zip(*(_components(chain, name, size) for chain in rows), strict=True))
    if not all(is_vector(row) and len(row) == size for row in rows):
        raise DataError(f"Each draw of {name} must have {size} components, on the last axis.")
    return list(zip(*rows, strict=True))


def _checked(name: str, law: Any, values: Any) -> tuple[str, Distribution, Chains]:
    if not isinstance(law, Distribution):
        raise ModelError(f"{name} is no single variable: give the draws of each under its name.")
    if not law.is_numeric:
        free = free_symbols_of(law.formulas())
        raise ModelError(f"{name} depends on {', '.join(sorted(map(str, free)))}; give values.")
    law.require_proper()
    return name, law, _chains(values, name)


def _chains(values: Any, name: str) -> Chains:
    rows = _as_list(values, name)
    chains = [_as_list(row, name) for row in rows] if is_vector(rows[0]) else [rows]
    if all(len(chain) == 1 for chain in chains):  # One column.
        chains = [[chain[0] for chain in chains]]
    if len(chains) > max(map(len, chains)):
        raise DataError(
            f"The draws of {name} have {len(chains):,} chains of {len(chains[0])}. "
            "Give chains × draws, and each variable under its own name."
        )
    try:
        numbers = [[*map(float, chain)] for chain in chains]
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"The draws of {name} must be numbers, or chains of numbers.") from None
    for chain in numbers:
        for position, draw in enumerate(chain, 1):
            if not math.isfinite(draw):
                raise DataError(f"Draw {position} of {name} is {draw}.")
    return numbers


def _as_list(values: Any, name: str) -> list[Any]:
    if not is_vector(values) or isinstance(values, Mapping | set | frozenset):
        raise DataError(f"The draws of {name} must be a sequence, in the order drawn.")
    items: list[Any] = values.tolist() if hasattr(values, "tolist") else list(values)
    if not items:
        raise DataError(f"There are no draws of {name}.")
    return items
