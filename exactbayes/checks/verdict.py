"""What a check finds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from exactbayes.display.shown import Shown
from exactbayes.display.steps import Phrase, phrase
from exactbayes.display.text import to_text
from exactbayes.values.value import Value

Status: TypeAlias = Literal["proved", "consistent", "undecided", "refuted"]
Counterexample: TypeAlias = Mapping[str, int | Fraction | list[int | Fraction]]

_BEST_FIRST: tuple[Status, ...] = ("proved", "consistent", "undecided", "refuted")


@dataclass(frozen=True, repr=False)
class Verdict(Shown):
    """The judgement on one claim. It is true if the claim is proved or consistent.

    >>> verdict = eb.check(eb.Beta("a", "b").mean(), "a/b")
    >>> verdict.status, bool(verdict), verdict.counterexample
    ('refuted', False, {'a': 1, 'b': 2})
    """

    status: Status
    why: Phrase
    counterexample: Counterexample | None = None
    """Of a refuted claim: admissible values, by name, at which the two sides differ."""
    slip: Phrase | None = None
    constant: Value | None = None
    """Of a claim with ∝: the factor that it leaves out."""
    digits: int | None = None
    """Of a decimal: the number of significant digits at which it was judged."""
    proviso: Phrase | None = None
    """Of a true claim: the condition that it states, or that it needs to have a value."""

    @property
    def reason(self) -> str:
        return to_text(self.why if self.proviso is None else phrase("{}{}", self.why, self.proviso))

    @property
    def hint(self) -> str:
        """The likely slip; empty if none of the usual ones explains the verdict."""
        return "" if self.slip is None else to_text(self.slip)

    def __bool__(self) -> bool:
        return self.status in ("proved", "consistent")

    def __hash__(self) -> int:
        return hash((self.status, self.why.template))

    def shown(self) -> object:
        said = phrase("{}: {}{}", self.status, self.why, self.proviso or "")
        return said if self.slip is None else phrase("{}. Hint: {}", said, self.slip)

    def plain_data(self) -> dict[str, Any]:
        """Ready for `json.dumps`. Values stay strings, such as "1/3", so that none is rounded."""
        values = {
            name: [*map(to_text, value)] if isinstance(value, list) else to_text(value)
            for name, value in (self.counterexample or {}).items()
        }
        return {
            "status": self.status,
            "reason": self.reason,
            "hint": self.hint or None,
            "counterexample": None if self.counterexample is None else values,
            "constant": None if self.constant is None else to_text(self.constant.formula),
            "digits": self.digits,
        }


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """Of equals, the first."""
    return max(verdicts, key=lambda each: (_BEST_FIRST.index(each.status), bool(each.proviso)))


def undecided(error: Exception) -> Verdict:
    return Verdict("undecided", phrase("{}", str(error).rstrip(".")))


def place(counterexample: Counterexample) -> Phrase:
    """The end of a sentence, such as " at a=1, y=[2, 3]"; nothing if there are no names."""
    settings = tuple(
        phrase("{}=[{}]" if isinstance(value, list) else "{}={}", name, _part(value))
        for name, value in counterexample.items()
    )
    return phrase(" at {}", settings) if settings else phrase("")


def _part(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value
