"""The question behind a symbolic answer, so that it can be put again with numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

from exactbayes.algebra.node import Expr, Symbol
from exactbayes.algebra.substitution import substitute

if TYPE_CHECKING:
    from exactbayes.values.value import Value


class Subject(Protocol):
    @property
    def open_names(self) -> frozenset[Symbol]: ...

    def subs(self, **values: object) -> Subject: ...


@dataclass(frozen=True)
class Inquiry:
    """`subject.method(*arguments)`, with values that are yet to be put into both."""

    subject: Subject
    method: str
    arguments: tuple[str | Expr, ...] = ()
    is_generic: bool = False
    """Whether the formula may fail for special values, as a maximum does where all is flat."""
    pending: tuple[Mapping[Symbol, Expr], ...] = ()

    def after(self, values: Mapping[Symbol, Expr]) -> Inquiry:
        return replace(self, pending=(*self.pending, values))

    def answer(self, as_value: Callable[[Expr], Value]) -> Value:
        subject: Any = self.subject
        arguments = self.arguments
        for values in self.pending:
            own = {x.name: as_value(values[x]) for x in values.keys() & subject.open_names}
            subject = subject.subs(**own) if own else subject
            arguments = tuple(a if isinstance(a, str) else substitute(a, values) for a in arguments)
        written = (a if isinstance(a, str) else as_value(a) for a in arguments)
        found: Value = getattr(subject, self.method)(*written)
        return found
