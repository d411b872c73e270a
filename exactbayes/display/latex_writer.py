"""An expression as LaTeX mathematics, set as a book would. It needs amsmath and amssymb."""

from __future__ import annotations

import re
from collections.abc import Sequence

from exactbayes.algebra.conditions import Condition, If
from exactbayes.algebra.elementary import Absolute, Exp, Floor, Log
from exactbayes.algebra.gammas import Choose, Factorial
from exactbayes.algebra.indexed import ForAll, LargestOver, ProductOver, SmallestOver, Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import HALF, INFINITY, ONE, Binder, Expr
from exactbayes.algebra.vectors import Element, Length, Vector
from exactbayes.display.latex_text import GREEK_COMMANDS, as_words
from exactbayes.display.numerals import Scientific
from exactbayes.display.writer import Level, Writer, Written, arguments_of, label_of

_OPERATORS = {"gamma": r"\Gamma", "beta": r"\mathrm{B}", "max": r"\max", "min": r"\min"}
_OPERATORS |= {"exp": r"\exp", "log": r"\log", "Phi": r"\Phi", "atan": r"\arctan", "tan": r"\tan"}
_TALL = re.compile(r"\\(frac|binom|sum|prod|int|begin)(?![a-z])")
_NAME = re.compile(r"([A-Za-z]+)(?:_?([0-9]+)|_([A-Za-z0-9]+))?('*)")


def operator(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)
    return rf"\operatorname{{{_underscored(name)}}}" if is_plain else as_words(name)


def fenced(text: str, left: str = "(", right: str = ")") -> str:
    """Brackets grow only round what is tall; plain ones let a long line break."""
    return rf"\left{left}{text}\right{right}" if _TALL.search(text) else f"{left}{text}{right}"


def _underscored(name: str) -> str:
    return name.replace("_", r"\_")


def _letters(word: str) -> str:
    is_set_as_is = len(word) == 1 or word.isdigit()
    return word if is_set_as_is else GREEK_COMMANDS.get(word, rf"\mathrm{{{word}}}")


def _subscripted(name: str, index: str = "") -> str:
    """theta_1 has a subscript, and odds_ratio is two words."""
    found = _NAME.fullmatch(name)
    if found and not (found[3] and len(found[1]) > 1 and found[1] not in GREEK_COMMANDS):
        own = found[2] or found[3]
        head, marks = _letters(found[1]) + found[4], [_letters(own) if own else "", index]
    else:
        is_plain = re.fullmatch(r"[A-Za-z0-9_]+'*", name)
        head, marks = rf"\mathrm{{{_underscored(name)}}}" if is_plain else as_words(name), [index]
    subscript = ",".join(filter(None, marks))
    return f"{head}_{{{subscript}}}" if subscript else head


class LatexWriter(Writer):
    words = {
        "oo": r"\infty",
        "pi": r"\pi",
        "pi()": r"3.14159{\ldots}",
        "nan": r"\text{undefined}",
        "...": r"\ldots",
        "<=": r"\le",
        ">=": r"\ge",
        "==": "=",
        "!=": r"\ne",
        "in": r"\in",
        "{": r"\{",
        "}": r"\}",
        "and": r"\text{ and }",
        "or": r"\text{ or }",
        "not": r"\text{not }",
    }

    def name(self, name: str) -> str:
        return _subscripted(name)

    def bracketed(self, text: str) -> str:
        return fenced(text)

    def decimal(self, number: Scientific) -> Written:
        if not number.exponent:
            return Written(number.digits)
        scale = f"10^{{{number.exponent}}}"
        if number.digits == "1":
            return Written(scale, Level.POWER)
        return Written(rf"{number.digits} \times {scale}", Level.PRODUCT)

    def abbreviation(self, first: str, left_out: int, last: str) -> str:
        return rf"{first}\ldots\text{{[{left_out} digits]}}\ldots{last}"

    def product(self, above: Sequence[Written], below: Sequence[Written]) -> Written:
        top = self._side_by_side(above)
        if not below:
            return top
        return Written(rf"\frac{{{top.text}}}{{{self._side_by_side(below).text}}}", Level.PRODUCT)

    def _side_by_side(self, factors: Sequence[Written]) -> Written:
        if len(factors) == 1:
            return factors[0]
        text = ""
        for position, factor in enumerate(factors, 1):
            held = self.held(factor, Level.OPEN if position == len(factors) else Level.PRODUCT)
            is_tight = not (factor.is_bulky or "\\mathrm" in held + text or text.endswith("!"))
            gap = r" \cdot " if held[0].isdigit() else " " if is_tight else r"\, "
            text += (gap if text else "") + held
        return Written(text, Level.OPEN if factors[-1].level is Level.OPEN else Level.PRODUCT)

    def power(self, base: Expr, exponent: Expr) -> Written:
        if exponent is HALF:
            return Written(rf"\sqrt{{{self.text(base)}}}", Level.POWER)
        held = self.text(base, Level.ATOM)
        held = f"{{{held}}}" if "'" in held else held  # A prime is a superscript already.
        return Written(f"{held}^{{{self._small(exponent)}}}", Level.POWER, not exponent.is_Integer)

    def _small(self, expr: Expr) -> str:
        """For an exponent or a limit, where a stacked fraction would be too small to read."""
        return re.sub(r"\\frac\{(\w+)\}\{([0-9]+)\}(?![ \\]*[\w(\\])", r"\1/\2", self.text(expr))

    def mean(self, vector: Expr) -> Written:
        return Written(rf"\overline{{{self.text(vector)}}}")

    def indicator(self, condition: Written) -> Written:
        return Written(r"\mathbf{1}" + fenced(condition.text, "[", "]"), is_bulky=True)

    def among_integers(self, x: str, lower: Expr, upper: Expr) -> str:
        text = rf"{x} \in \mathbb{{Z}}"
        if upper is INFINITY:
            return text if lower is -INFINITY else rf"{text},\ {x} \ge {self.text(lower)}"
        from_below = "" if lower is -INFINITY else rf"{self.text(lower)} \le "
        return rf"{text},\ {from_below}{x} \le {self.text(upper)}"

    def node(self, expr: Expr) -> Written:
        match expr, arguments_of(expr):
            case Element(), (vector, index) if hasattr(vector, "name"):
                return Written(_subscripted(vector.name, self.text(index)))
            case Element(), (vector, index):
                return Written(f"{self.text(vector, Level.ATOM)}_{{{self.text(index)}}}")
            case Vector(), entries:
                return Written(fenced(self.listed(entries)))
            case Exp(), (x,):
                return self._exponential(x)
            case Log(), (x,) if x.is_Symbol or x.is_Integer or isinstance(x, Element):
                return Written(rf"\log {self.text(x)}", Level.OPEN)
            case Absolute(), (x,):
                return Written(fenced(self.text(x), r"\lvert ", r"\rvert "))
            case Floor(), (x,):
                return Written(fenced(self.text(x), r"\lfloor ", r"\rfloor "))
            case Factorial(), (n,):
                return Written(self.text(n, Level.ATOM) + "!", Level.POWER, is_bulky=True)
            case Choose(), (n, k):
                return Written(rf"\binom{{{self.text(n)}}}{{{self.text(k)}}}")
            case If(), _:
                return Written(rf"\begin{{cases}} {self._cases(expr)} \end{{cases}}", Level.SUM)
            case Integral(), (body, x, lower, upper):
                sign = rf"\int_{{{self._small(lower)}}}^{{{self._small(upper)}}}"
                return Written(
                    rf"{sign} {self.text(body, Level.OPEN)}\, d{self.text(x)}", Level.OPEN
                )
            case ((Summation() | ProductOver() | LargestOver() | SmallestOver() | ForAll()), _):
                return self._over_index(expr)
            case Binder(), _ if expr.label in ("root", "argmax"):
                return self._implicit(expr)
            case _, ():
                return Written(as_words(str(expr)))
        return self._function(label_of(expr), [*map(self.text, arguments_of(expr))])

    def _function(self, label: str, arguments: list[str]) -> Written:
        name, separator = _OPERATORS.get(label) or operator(label), ", "
        match label, arguments:
            case "betainc", [a, b, x]:
                name, arguments = f"I_{{{x}}}", [a, b]
            case "polygamma", [order, x]:
                name, arguments = r"\psi" if order == "0" else rf"\psi^{{({order})}}", [x]
            case "hyp1f1", _:
                name, separator = "{}_1F_1", "; "
            case (("gammainc" | "gammaincc"), [a, x]):
                part = (r"\gamma" if label == "gammainc" else r"\Gamma") + fenced(f"{a}, {x}")
                return Written(rf"\frac{{{part}}}{{\Gamma{fenced(a)}}}", Level.PRODUCT)
        return Written(name + fenced(separator.join(arguments)), is_bulky=True)

    def _implicit(self, binder: Expr) -> Written:
        x, body = self.text(binder.variable), self.text(binder.body, Level.OPEN)
        span = rf"{self._small(binder.lower)} \le {x} \le {self._small(binder.upper)}"
        return Written(rf"\operatorname*{{{binder.label}}}_{{{span}}} {body}", Level.OPEN)

    def _exponential(self, x: Expr) -> Written:
        if x is ONE:
            return Written(r"\mathrm{e}")
        if r"\frac" in (exponent := self._small(x)) or len(exponent) > 70:
            return Written(r"\exp" + fenced(self.text(x)), is_bulky=True)
        return Written(rf"\mathrm{{e}}^{{{exponent}}}", Level.POWER, is_bulky=True)

    def _cases(self, expr: Expr) -> str:
        if not isinstance(expr, If):
            return rf"{self.text(expr)} & \text{{otherwise}}"
        condition, then, otherwise = expr.args
        case = rf"{self.text(then)} & \text{{if }} {self.condition(condition).text}"
        return rf"{case} \\ {self._cases(otherwise)}"

    def _over_index(self, binder: Expr) -> Written:
        body, index = binder.body, self.text(binder.variable)
        lower, upper = self._small(binder.lower), self._small(binder.upper)
        is_whole = binder.lower is ONE and isinstance(binder.upper, Length)
        span = index if is_whole else rf"{lower} \le {index} \le {upper}"
        if isinstance(binder, Condition):
            holds = self.held(self.condition(body), Level.COMPARISON)
            return Written(rf"{holds} \text{{ for all }} {span}", Level.AND)
        if isinstance(binder, LargestOver | SmallestOver):
            sign = f"{_OPERATORS[binder.label]}_{{{span}}}"
        else:
            sign = r"\sum" if isinstance(binder, Summation) else r"\prod"
            sign += f"_{{{index}}}" if is_whole else f"_{{{index}={lower}}}^{{{upper}}}"
        return Written(f"{sign} {self.text(body, Level.OPEN)}", Level.OPEN)
