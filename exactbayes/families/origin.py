"""Where a distribution came from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from exactbayes.algebra.node import Expr, Symbol, symbol
from exactbayes.display.steps import DensityOf, Steps

if TYPE_CHECKING:
    from exactbayes.families.distribution import Distribution


class Source(Protocol):
    """A question put to a posterior, which can be put again with more held fixed."""

    @property
    def asked(self) -> Expr: ...

    def given(self, names: tuple[str, ...], values: dict[str, object]) -> Distribution: ...

    def subs(self, values: dict[str, object]) -> Distribution: ...


@dataclass(frozen=True)
class Origin:
    """It takes no part in equality."""

    variable: Symbol = symbol("x")
    name: DensityOf | None = None
    steps: Steps = Steps()
    source: Source | None = None

    @property
    def density_name(self) -> DensityOf:
        return self.name or DensityOf((self.variable,))

    def without_source(self) -> Origin:
        return replace(self, source=None)
