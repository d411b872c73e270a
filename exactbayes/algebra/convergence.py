"""Whether a sum or an integral is finite, and why."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.conditions import FALSE, TRUE, Condition
from exactbayes.algebra.node import INFINITY, UNDEFINED, Compiled, Expr, Symbol, free_symbols
from exactbayes.errors import UnsupportedError

if TYPE_CHECKING:
    from exactbayes.algebra.evaluation import Evaluation


@dataclass(frozen=True)
class Convergence:
    """The verdict on a sum or an integral, from its asymptotics."""

    is_finite: bool | None
    """Whether it converges absolutely. None: undecided, or it depends on free symbols."""
    reason: str
    """What the summand or integrand does, to follow its name: "falls like N^-2"."""
    limit: Expr = UNDEFINED
    """Where it diverges: oo, -oo, or nan if both signs have infinite mass."""
    condition: Expr | None = None
    """Where it depends on free symbols, and this is known: exactly when it is finite."""


class DivergesTo(Condition):
    """DivergesTo(total, sign): it is sign * oo. It is decided once no symbol is free."""

    label = "diverges"

    @classmethod
    def fold(cls, total: Expr, sign: Expr) -> Expr | None:
        if free_symbols(total):
            return None
        limit = total.convergence().limit if hasattr(total, "convergence") else total
        return TRUE if limit is sign * INFINITY else FALSE

    @classmethod
    def in_sympy(cls, total: Expr, sign: Expr) -> Expr:
        return sympy.Eq(sympy.Function("diverges_to")(total), sign, evaluate=False)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        raise UnsupportedError("Convergence cannot be decided inside another sum or integral.")


class Converges(Condition):
    """Its argument, a sum or an integral, is finite. It is decided once no symbol is free."""

    label = "converges"

    @classmethod
    def fold(cls, total: Expr) -> Expr | None:
        if not hasattr(total, "convergence"):
            return TRUE if total.is_finite is not False and total is not UNDEFINED else FALSE
        if free_symbols(total):
            return None
        verdict = total.convergence()
        if verdict.is_finite is None:
            raise UnsupportedError(
                f"Whether the {total.label} converges could not be decided: it {verdict.reason}."
            )
        return TRUE if verdict.is_finite else FALSE

    @classmethod
    def in_sympy(cls, total: Expr) -> Expr:
        # SymPy would decide a comparison with oo at once, and wrongly.
        return sympy.Eq(sympy.Function("converges")(total), 1, evaluate=False)

    def compile(self, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
        raise UnsupportedError("Convergence cannot be decided inside another sum or integral.")
