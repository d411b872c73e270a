"""An expression in the notation of models, so that what is printed can be typed back."""

from __future__ import annotations

from collections.abc import Sequence

from exactbayes.algebra.conditions import Condition, If
from exactbayes.algebra.elementary import Exp, Largest
from exactbayes.algebra.gammas import Factorial, GammaRatio
from exactbayes.algebra.indexed import ForAll, LargestOver, OverIndex, SmallestOver
from exactbayes.algebra.node import HALF, INFINITY, ONE, Binder, Expr, walk
from exactbayes.algebra.vectors import Element, Length, Vector
from exactbayes.display.numerals import Scientific
from exactbayes.display.writer import Level, Writer, Written, arguments_of, label_of


def _is_plain(binder: Expr) -> bool:
    """Whether it is the like of sum(y[i], i, ...)."""
    body = binder.body
    return isinstance(body, Element) and not body.args[0].args and body.args[1] == binder.variable


class TextWriter(Writer):
    def __init__(self, whole: Expr | None = None) -> None:
        """`whole` is the expression that the parts to be written belong to."""
        self._ranges: dict[Expr, set[Expr]] = {}
        for part in () if whole is None else walk(whole):
            if isinstance(part, OverIndex) and _is_plain(part):
                self._ranges.setdefault(part.body.args[0], set()).add(part.limits[1:])

    def name(self, name: str) -> str:
        return name

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def decimal(self, number: Scientific) -> Written:
        return Written(number.digits + (f"e{number.exponent}" if number.exponent else ""))

    def abbreviation(self, first: str, left_out: int, last: str) -> str:
        return f"{first}...[{left_out} digits]...{last}"

    def product(self, above: Sequence[Written], below: Sequence[Written]) -> Written:
        if len(above) == 1 and not below:
            return above[0]
        space = " " if any(factor.is_bulky for factor in (*above, *below)) else ""
        top, bottom = (
            f"{space}*{space}".join(self.held(factor, Level.POWER) for factor in side)
            for side in (above, below)
        )
        if below:
            top += f"{space}/{space}" + (self.bracketed(bottom) if len(below) > 1 else bottom)
        return Written(top, Level.PRODUCT)

    def power(self, base: Expr, exponent: Expr) -> Written:
        if exponent is HALF:
            return Written(f"sqrt({self.text(base)})")
        text = f"{self.text(base, Level.ATOM)}^{self.text(exponent, Level.ATOM)}"
        return Written(text, Level.POWER, is_bulky=not exponent.is_Integer or exponent > 9)

    def mean(self, vector: Expr) -> Written:
        return Written(f"mean({self.text(vector)})")

    def indicator(self, condition: Written) -> Written:
        return Written(self.held(condition, Level.ATOM), is_bulky=True)

    def among_integers(self, x: str, lower: Expr, upper: Expr) -> str:
        ends = () if (lower, upper) == (-INFINITY, INFINITY) else (lower, upper)
        return f"{x} in Integers({self.listed(ends)})"

    def node(self, expr: Expr) -> Written:
        if isinstance(expr, Element):
            return Written(f"{self.text(expr.args[0], Level.ATOM)}[{self.text(expr.args[1])}]")
        if isinstance(expr, Vector):
            return Written(f"[{self.listed(expr.args)}]")
        if isinstance(expr, Factorial):
            return Written(self.text(expr.args[0], Level.ATOM) + "!", Level.POWER, is_bulky=True)
        if isinstance(expr, If):
            condition, then, otherwise = expr.args
            holds = self.condition(condition).text
            text = f"{self.text(then, Level.SUM)} if {holds} else {self.text(otherwise)}"
            return Written(text, Level.CHOICE)
        if isinstance(expr, OverIndex):
            return self._over_index(expr)
        if not expr.args:
            return Written(str(expr))
        is_bulky = isinstance(expr, Exp | GammaRatio | Binder)
        return Written(f"{label_of(expr)}({self.listed(arguments_of(expr))})", is_bulky=is_bulky)

    def _over_index(self, binder: Expr) -> Written:
        body = binder.body
        term = self.condition(body).text if isinstance(body, Condition) else self.text(body)
        if self._covers_its_vectors(binder):
            if _is_plain(binder):
                return Written(f"{binder.label}({self.text(body.args[0])})")
        elif isinstance(binder, LargestOver | SmallestOver | ForAll):
            lower, upper = (self.text(end, Level.SUM) for end in binder.args[2:])
            term += f" for {binder.variable.name} in {lower}..{upper}"
        else:
            term += ", " + self.listed(binder.limits)
        return Written(f"{binder.label}({term})", is_bulky=True)

    def _covers_its_vectors(self, binder: Expr) -> bool:
        """Whether the range goes without saying.

        The length of a vector with no values is a constant of the model, which is not at hand.
        A plain sum from 1 to a constant is taken to be of the whole vector, unless the expression
        also sums that vector over another range.
        """
        elements = [
            part.args for part in _outside_binders(binder.body) if isinstance(part, Element)
        ]
        if binder.lower is not ONE or {index for _, index in elements} != {binder.variable}:
            return False
        vectors = {vector for vector, _ in elements}
        if binder.upper == Largest(*map(Length, vectors)):
            return True
        vector = elements[0][0]
        is_only_range = len(self._ranges.get(vector, ())) == 1
        is_count = binder.upper.is_Symbol or binder.upper.is_Integer
        return _is_plain(binder) and vector.is_Symbol and is_count and is_only_range


def _outside_binders(expr: Expr) -> list[Expr]:
    inner = () if isinstance(expr, Binder) else expr.args
    return [expr, *(part for arg in inner for part in _outside_binders(arg))]
