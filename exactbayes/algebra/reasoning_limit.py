"""A limit on the reasoning about signs in one stage of a derivation, where cases may multiply."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from exactbayes.numerics.progress import Work

MOST_REASONING = 500_000
"""One unit is a combination of two inequalities."""

_work: ContextVar[Work | None] = ContextVar("reasoning", default=None)


@contextmanager
def limited_reasoning() -> Iterator[None]:
    """Also a decorator. Within another use, it shares that one's limit."""
    if _work.get():
        yield
        return
    with Work("This derivation", MOST_REASONING, "It splits into too many cases.") as work:
        token = _work.set(work)
        try:
            yield
        finally:
            _work.reset(token)


def spend(units: int) -> None:
    if work := _work.get():
        work.spend(units)
