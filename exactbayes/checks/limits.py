"""How large a text to check may be. Past a limit, it is refused before any work is done."""

from __future__ import annotations

from exactbayes.algebra.conditions import Comparison
from exactbayes.algebra.elementary import Absolute, Largest, Smallest
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import Binder, Expr, walk
from exactbayes.algebra.rational import size
from exactbayes.errors import LimitError, ModelError

MOST_CHARACTERS = 20_000
MOST_ASSUMPTIONS = 40
MOST_PARTS = 1_000
MOST_BINDERS = 30
DEEPEST_BINDERS = 3
MOST_TERMS = 10_000
MOST_CASES = 40
MOST_STEPS = 60
MOST_FAMILIES = 20


def require_short(text: object) -> None:
    if not isinstance(text, str):
        raise ModelError(f"Expected text, not {type(text).__name__}.")
    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"A text to check is limited to {MOST_CHARACTERS:,} characters.")


def within_limits(expr: Expr) -> Expr:
    if size(expr) > MOST_PARTS:
        raise LimitError(f"A formula to check is limited to {MOST_PARTS:,} parts.")
    if (
        sum(isinstance(p, Binder) for p in walk(expr)) > MOST_BINDERS
        or _depth(expr) > DEEPEST_BINDERS
    ):
        raise LimitError(
            f"A formula to check is limited to {MOST_BINDERS} sums, products and integrals, "
            f"nested {DEEPEST_BINDERS} deep."
        )
    counts = (part.upper - part.lower for part in walk(expr) if isinstance(part, OverIndex))
    if any(count.is_finite and count.is_Number and count >= MOST_TERMS for count in counts):
        raise LimitError(f"A finite sum or product to check is limited to {MOST_TERMS:,} terms.")
    turns = (p for p in walk(expr) if isinstance(p, Comparison | Largest | Smallest | Absolute))
    if sum(max(1, len(part.args) - 1) for part in turns) > MOST_CASES:
        raise LimitError(
            f"A formula to check is limited to {MOST_CASES} comparisons, with those that "
            "min, max and abs make."
        )
    return expr


def _depth(expr: Expr) -> int:
    return isinstance(expr, Binder) + max(map(_depth, expr.args), default=0)
