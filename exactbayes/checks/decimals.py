"""A printed number, judged at the digits that it shows."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import sympy

from exactbayes.algebra.conditions import AtMost
from exactbayes.algebra.elementary import Absolute, power
from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.node import HALF, NOT_FINITE, ONE, Expr, free_symbols
from exactbayes.checks import slips
from exactbayes.checks.comparison import Comparison
from exactbayes.checks.reading import Piece
from exactbayes.checks.setting import Setting
from exactbayes.checks.verdict import Verdict, place, undecided
from exactbayes.display.steps import Phrase, phrase
from exactbayes.errors import ExactBayesError, LimitError, ModelError
from exactbayes.language import parse_number
from exactbayes.language.numbers import NUMERAL
from exactbayes.numerics.enclosure import Enclosure, Real
from exactbayes.numerics.rounding import bits_for
from exactbayes.values.conversion import is_vector
from exactbayes.values.value import Value

MOST_DIGITS = 1_000
_DOUBLE_BITS = 53
_SIGNED = re.compile(rf"[-+−]?\s*{NUMERAL}")
_TIMES_TEN = re.compile(r"(?<=\d)\s*[*×·]\s*10\s*(?:\^|\*\*)\s*([-+]?\d+|\([-+]?\d+\))$")
_RAISED = re.compile("[⁺⁻⁰¹²³⁴-⁹]+")


@dataclass(frozen=True)
class Printed:
    text: str
    number: Expr
    digits: int
    """How many are significant."""
    last_place: int
    """The power of ten that the last digit counts."""

    @staticmethod
    def read(text: str) -> Printed | None:
        """None unless it is a bare decimal or percentage: an integer is exact."""
        text = _as_typed(text)
        if not _SIGNED.fullmatch(text) or set(text.lower()).isdisjoint(".e%"):
            return None
        number = parse_number(text)
        mantissa, _, exponent = re.sub(r"[_%\s]", "", text.lower()).replace("−", "-").partition("e")
        digits = max(1, len(re.sub(r"\D", "", mantissa).lstrip("0")))
        if digits > MOST_DIGITS or len(exponent) > 12:
            raise LimitError(
                f"A claimed number is limited to {MOST_DIGITS:,} digits, and its exponent to 11."
            )
        places = len(mantissa.partition(".")[2]) + 2 * text.endswith("%")
        return Printed(text, number, digits, int(exponent or 0) - places)

    @property
    def unit(self) -> Expr:
        return power(sympy.Integer(10), self.last_place)

    @property
    def range(self) -> tuple[Expr, Expr]:
        """The centre and radius of what rounds to it. Just below 1.0e-5, the digits are finer."""
        radius = self.unit * HALF
        if re.match(r"[-+]?\s*1(\.0*)?[eE]", self.text):
            outwards = -ONE if self.text.startswith("-") else ONE
            return self.number + outwards * radius * 9 / 20, radius * 11 / 20
        return self.number, radius

    def in_its_style(self, value: Value) -> str:
        """The value, to as many places, or to as many digits if those would show nothing."""
        kind, places = ("%", -self.last_place - 2) if "%" in self.text else ("f", -self.last_place)
        leading = value.digits(self.digits)
        if "e" in self.text.lower() or not 0 <= leading.adjusted() - self.last_place < MOST_DIGITS:
            return str(leading).lower()
        return format(value, f".{places}{kind}")


def _as_typed(text: str) -> str:
    """(0.25), 25 % and 2.5 × 10⁻¹ are all bare decimals."""
    text = _RAISED.sub(lambda raised: "^" + unicodedata.normalize("NFKC", raised[0]), text.strip())
    text = text.replace("−", "-").replace("–", "-")
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    if "." in text:
        text = _TIMES_TEN.sub(lambda times: "e" + times[1].strip("()"), text)
    return re.sub(r"\s+%", "%", text)


def as_text(claim: Any) -> str | None:
    """A Decimal or a floating-point number as it prints. None for anything else."""
    if hasattr(claim, "_mpf_") and not isinstance(claim, sympy.Float):
        return as_text(float(claim)) if _bits(claim) == _DOUBLE_BITS else None
    if isinstance(claim, float) and math.isfinite(claim) and abs(claim) < 1:
        return format(Decimal(repr(float(claim))), "f")  # 1e-05 was typed as 0.00001, or may be.
    is_decimal = isinstance(claim, Decimal) or _bits(claim) is not None
    return str(claim).lower() if is_decimal else None


def _bits(claim: Any) -> int | None:
    """The precision of a binary floating-point number."""
    if isinstance(claim, sympy.Float):
        return int(claim._prec)
    if hasattr(claim, "_mpf_"):
        return max(_DOUBLE_BITS, int(claim._mpf_[3]))
    if getattr(getattr(claim, "dtype", None), "kind", "") == "f" and not is_vector(claim):
        return {2: 11, 4: 24}.get(claim.dtype.itemsize, _DOUBLE_BITS)
    return _DOUBLE_BITS if isinstance(claim, float) else None


def is_nearest_float(truth: Value, claim: Any) -> bool:
    """The last digit that a float prints need not be that of the number which it stands for."""
    bits = _bits(claim)
    if bits is None or free_symbols(truth.formula) or truth.formula in NOT_FINITE:
        return False
    binary = claim if hasattr(claim, "_mpf_") else sympy.Float(float(claim))
    sign, mantissa, exponent, length = getattr(binary, "_mpf_", (0, 0, 0, 0))
    if not mantissa:  # Zero, or not finite.
        return False
    unit = power(sympy.Integer(2), int(exponent))
    number, radius = (-1) ** sign * int(mantissa) * unit, unit * HALF ** (bits + 1 - length)
    return bool(_is_within(truth, number, radius, bits // 3)) and truth.is_proved


def printed_in(piece: Piece) -> Printed | None:
    """The bare decimal that follows = or ≈, if that is what does."""
    printed = None if piece.relation == "∝" else Printed.read(piece.text)
    if piece.relation == "≈" and printed is None:
        raise ModelError(f"Line {piece.row + 1}: only a decimal, such as 0.25, can follow ≈.")
    return printed


def judge_printed(truth: Value, claim: Printed, setting: Setting) -> Verdict:
    """Right if it is within half a unit of its last place, so that a tie may go either way."""
    shown = phrase("at the {} significant digit{} shown", claim.digits, "s" * (claim.digits > 1))
    if claim.number == 0:
        shown = phrase("at the places shown")
    if truth.formula in NOT_FINITE:
        verdict = Verdict("refuted", phrase("it is {}", truth), {})
    elif free_symbols(truth.formula):
        centre, radius = claim.range
        is_near = AtMost(Absolute(truth.formula - centre), radius)
        verdict = Comparison(ONE, is_near, setting).verdict()
        if verdict.counterexample is not None:
            why = phrase("it is {}, which differs{}", truth, place(verdict.counterexample))
            verdict = replace(verdict, why=why)
        elif verdict.status == "proved":
            verdict = Verdict("proved", phrase("it is right {}", shown))
    else:
        try:
            verdict = _of_a_number(truth, claim, shown)
        except ExactBayesError as error:
            verdict = undecided(error)
    return replace(verdict, digits=claim.digits)


def _of_a_number(truth: Value, claim: Printed, shown: Phrase) -> Verdict:
    is_right = _is_within(truth, *claim.range, claim.digits)
    if is_right is None:
        return Verdict("undecided", phrase("the value is too near a rounding tie to tell"))
    if not truth.is_proved:
        if is_right:
            return Verdict("consistent", phrase("it agrees with an estimate {}", shown))
        return Verdict(
            "undecided", phrase("an estimate, not proved, is {}", truth.digits(claim.digits))
        )
    if is_right:
        return Verdict("proved", phrase("it is right {}", shown))
    why = phrase("it is {} {}", claim.in_its_style(truth), shown)
    return Verdict("refuted", why, {}, next(_slips(truth, claim), None))


def _is_within(truth: Value, centre: Expr, radius: Expr, digits: int) -> bool | None:
    def verdict(number: Real) -> bool | None:
        evaluation = Evaluation(number.prec if isinstance(number, Enclosure) else 2 * bits + 64)
        gap: Any = number - evaluation.value(centre)
        excess = abs(gap) - evaluation.value(radius)
        ends = Enclosure.of(excess, 64)
        return False if ends.is_positive else None if ends.upper().is_positive else True

    bits = bits_for(digits) + 8
    return truth.refined(bits, verdict).answer


def _slips(truth: Value, claim: Printed) -> Iterator[Phrase]:
    """Judged on a narrow enclosure of the value, which is enough for a hint."""
    prec = bits_for(claim.digits) + 16
    x, evaluation = Enclosure.of(truth.enclosed(prec), prec), Evaluation(prec)
    claimed, unit = evaluation.enclosure(claim.number), evaluation.enclosure(claim.unit)
    if (abs(x) - abs(claimed)).is_positive and abs(x - claimed).is_below(unit):
        yield phrase("the last digit was cut off, not rounded")
    mistakes = [
        (1 - x, slips.OTHER_TAIL),
        (-x, slips.WRONG_SIGN),
        (x * 100, phrase("that is the percentage, without its %")),
        (x * x, slips.SQUARE),
        (abs(x).sqrt(), slips.SQUARE_ROOT),
        (1 / x, slips.RECIPROCAL),
    ]
    for wrong, slip in mistakes if claim.digits > 1 else ():  # One digit agrees by chance.
        if abs(wrong - claimed).is_below(unit / 2):
            yield slip
