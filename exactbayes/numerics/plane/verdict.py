"""What is known of whether an integral over two variables is finite."""

from __future__ import annotations

from dataclasses import dataclass

from exactbayes.numerics.enclosure import Exact


@dataclass(frozen=True)
class Divergence:
    sign: int
    """Of the integrand there; 0 if it is not known."""
    ends: tuple[Exact | float | None, Exact | float | None]
    """What each variable tends to; None where it stays, or follows a curve."""
    power: Exact | float | None = None
    """Of the first variable that grows without bound, if the integrand is like one."""


@dataclass(frozen=True)
class Verdict:
    is_finite: bool | None
    divergences: tuple[Divergence, ...] = ()
    open_signs: frozenset[int] = frozenset()
    """The signs that the integrand may have where it was not shown to be finite."""
    edges: frozenset[tuple[int, Exact]] = frozenset()
    """(a variable's index, its value) for the lines between cells, of which nothing was shown."""

    def __add__(self, other: Verdict) -> Verdict:
        """Of two parts of a range, or of two terms that do not cancel."""
        both = {self.is_finite, other.is_finite}
        is_finite = False if False in both else None if None in both else True
        signs = self.open_signs | other.open_signs
        return Verdict(
            is_finite, self.divergences + other.divergences, signs, self.edges | other.edges
        )


FINITE = Verdict(True)
UNDECIDED = Verdict(None, open_signs=frozenset({-1, 1}))
