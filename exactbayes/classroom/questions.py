"""Reading what is asked of an approximation, in the names of its posterior."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any

from exactbayes.algebra.conditions import FALSE, TRUE, Condition
from exactbayes.algebra.node import Expr
from exactbayes.errors import ModelError
from exactbayes.inference.posterior import Posterior
from exactbayes.values.value import Value


def require_posterior(given: object, function: str) -> None:
    if not isinstance(given, Posterior):
        raise ModelError(
            f"{function} needs a posterior, from Model(...).observe(...), "
            f"not a {type(given).__name__}."
        )


def read_event(posterior: Posterior, text: str) -> Expr:
    written = posterior.observations.read(text, "An event")
    if not _is_event(posterior, written):
        raise ModelError(f"An event is needed here, such as {text} > 0, not a quantity.")
    return written


def _is_event(posterior: Posterior, written: Expr) -> bool:
    inlined = posterior.observations.network.inlined(written)
    return isinstance(inlined, Condition) or inlined in (TRUE, FALSE)


def measures(posterior: Posterior, question: str) -> dict[str, Callable[[Any], Value]]:
    """By label, what to ask of a posterior or of an approximation to it."""
    if _is_event(posterior, posterior.observations.read(question)):
        return {f"P({question})": methodcaller("prob", question)}
    return {
        f"mean({question})": partial(_summary, "mean", question),
        f"sd({question})": partial(_summary, "std", question),
    }


def _summary(method: str, question: str, source: Any) -> Any:
    return getattr(source[question], method)()
