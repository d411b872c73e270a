"""Changes of variable, and the ones worth trying on a kernel that matches no family as it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.elementary import Absolute, Exp, Log, base_and_exponent, power
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.linear import slope_and_offset
from exactbayes.algebra.node import (
    INFINITY,
    ONE,
    ZERO,
    Expr,
    Symbol,
    depends,
    derivative,
    free_symbols,
    fresh_symbol,
    walk,
)
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy


@dataclass(frozen=True)
class Change:
    """A one-to-one map between an old variable and a new one."""

    old: Symbol
    new: Symbol
    old_formula: Expr
    """The old variable in terms of the new."""
    new_formula: Expr
    direction: int
    """0 where it depends on other variables."""
    new_span: Span

    def jacobian(self, known: Assumptions) -> Expr:
        """|d old / d new|; 1 for counts."""
        if self.new_span.is_discrete:
            return ONE
        return known.refined(Absolute(tidy(derivative(self.old_formula, self.new))))

    def applied_to(self, kernel: Kernel, known: Assumptions) -> Kernel:
        """The factors of the kernel in the new variable."""
        known = known.plus(self.new_span.surely_contains(self.new))
        changed = kernel.factors().substituted({self.old: self.old_formula}, known)
        return changed * Kernel.of(self.jacobian(known), known)


def _change(x: Symbol, u: Symbol, span: Span, old: Expr, new: Expr, direction: int) -> Change:
    ends = [tidy(substitute(new, {x: end})) for end in (span.lower, span.upper)][::direction]
    return Change(x, u, old, new, direction, Span(ends[0], ends[1], span.is_discrete))


def to_unit_interval(x: Symbol, u: Symbol, span: Span) -> Change:
    width = span.upper - span.lower
    return Change(x, u, span.lower + width * u, (x - span.lower) / width, 1, Span(ZERO, ONE))


def new_variable(kernel: Kernel, x: Symbol, span: Span) -> Symbol:
    return fresh_symbol("u", kernel.formula, x, span.lower, span.upper)


def shifts_and_scales(kernel: Kernel, x: Symbol, span: Span) -> Iterator[Change]:
    u = new_variable(kernel, x, span)
    lower, upper = span.lower, span.upper
    if not span.is_discrete and lower is not -INFINITY and upper is not INFINITY:
        if (lower, upper) != (0, 1):
            yield to_unit_interval(x, u, span)
    elif lower is not -INFINITY and lower is not ZERO:
        width = INFINITY if upper is INFINITY else upper - lower  # SymPy leaves oo - y[i] as it is.
        yield Change(x, u, u + lower, x - lower, 1, Span(ZERO, width, span.is_discrete))
    elif lower is -INFINITY and upper is not INFINITY:
        yield Change(x, u, upper - u, upper - x, -1, Span(ZERO, INFINITY, span.is_discrete))


def reshapings(kernel: Kernel, x: Symbol, span: Span, known: Assumptions) -> Iterator[Change]:
    """To a power, the exponential or the logarithm of x, where the kernel holds one."""
    u = new_variable(kernel, x, span)
    inner = [*(base for base, _ in kernel.powers if base != x), kernel.logarithm]
    parts = dict.fromkeys(part for expr in inner for part in walk(expr) if depends(part, x))
    degrees = (base_and_exponent(part) for part in parts)
    degrees_of_x = [
        known.direction(k) * k for base, k in degrees if base == x and not depends(k, x)
    ]
    if known.is_nonnegative(span.lower):
        for k in dict.fromkeys(degrees_of_x):
            if k != 1 and known.is_positive(k):
                ends = (
                    e if e in (ZERO, INFINITY) else power(e, k) for e in (span.lower, span.upper)
                )
                yield Change(x, u, power(u, 1 / k), power(x, k), 1, Span(*ends))
        if Log(x) in parts:
            side = -1 if known.is_nonnegative(1 - span.upper) else 1
            yield _change(x, u, span, Exp(side * u), side * Log(x), side)
    lines = [slope_and_offset(part.args[0], x) for part in parts if isinstance(part, Exp)]
    for slope in dict.fromkeys(line[0] for line in lines if line and line[0].is_Rational):
        yield _change(x, u, span, Log(u) / slope, Exp(slope * x), known.direction(slope))
    is_whole_line = (span.lower, span.upper) == (-INFINITY, INFINITY)
    for slope, offset in dict.fromkeys(filter(None, lines)) if is_whole_line else ():
        is_free = free_symbols(slope * x + offset) <= free_symbols(kernel.formula)  # Of indices.
        if is_free and not slope.is_Rational and (sign := known.sign(slope)):  # A symbolic scale.
            old = Log(u) / slope + tidy(-offset / slope)
            yield Change(x, u, old, Exp(slope * x + offset), sign, Span(ZERO, INFINITY))
