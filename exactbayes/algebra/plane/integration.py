"""The estimated value of an integral over two variables, or over one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from functools import lru_cache

from exactbayes.algebra.evaluation import Evaluation
from exactbayes.algebra.group_integral import Group, is_over_plane
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.node import Binder, Compiled, Expr, Symbol, free_symbols
from exactbayes.algebra.plane.convergence import described, verdict_on
from exactbayes.algebra.plane.lowering import as_special
from exactbayes.algebra.plane.reading import Part, costly_constants, parts_of
from exactbayes.errors import ImproperError
from exactbayes.numerics.enclosure import Enclosure, Exact, Real
from exactbayes.numerics.plane.double import double_integral, single_integral
from exactbayes.numerics.plane.formula import ZERO, Formula, Range, number
from exactbayes.numerics.plane.inner_integral import enclosed
from exactbayes.numerics.plane.integrand import Integrand
from exactbayes.numerics.plane.verdict import FINITE

Method = Callable[[Integrand, int], Enclosure]

_NARROW_BITS = 12
_GROUP_BITS, _BITS_FOR_A_FLOAT = 38, 61
_SPARE_SERIES_BITS, _PRINTED_BITS = 16, 28
_FARTHEST_BITS = 100_000


class _Best:
    """The most precise estimate so far of one integrand by one method."""

    def __init__(self, integrand: Integrand, method: Method) -> None:
        self._integrand, self._method = integrand, method
        self._found: tuple[int, Enclosure] | None = None
        self._lock = threading.Lock()

    def to(self, prec: int) -> Enclosure:
        found = self._found
        if found is None or found[0] < prec:
            value = self._method(self._integrand, prec)
            found = max(prec, value.accuracy() - 2), value
            with self._lock:
                if self._found is None or self._found[0] < found[0]:
                    self._found = found
        return found[1]


@lru_cache(maxsize=256)
def _best(formula: Formula, ranges: tuple[Range, Range], is_finite: bool, method: Method) -> _Best:
    return _Best(Integrand(formula, ranges, is_finite), method)


def _estimate(part: Part, label: str, method: Method, prec: int, is_finite: bool) -> Real:
    if part.formula == ZERO:
        return 0
    found = FINITE if is_finite else verdict_on(part)
    if found.is_finite is False:
        reason = described([(part, found)]).reason
        raise ImproperError(f"The {label} is not finite: what it adds up {reason}.")
    return _best(part.formula, part.ranges, bool(found.is_finite), method).to(prec)


def compile_estimate(
    node: Binder,
    evaluation: Evaluation,
    variables: tuple[Symbol, ...],
    method: Method,
    is_finite: bool = False,
) -> Compiled:
    """With `is_finite`, the caller vouches that the node converges."""
    constants = [(c, evaluation.function(c, variables)) for c in costly_constants(node)]
    is_finite |= node.has(Group)  # Whoever made it has seen to that.

    def at(given: Mapping[Expr, Exact], prec: int) -> Enclosure:
        result = Enclosure.of(0, prec + 16)
        for part in parts_of(node, tuple(given.items())):
            found = _estimate(part, node.label, method, prec, is_finite)
            result += found * evaluation.value(part.constant)
        return result

    def estimated(point: tuple[Real, ...]) -> Real:
        prec = evaluation.require_enclosures()
        if not node.has(Integral, Group):  # It was asked for the spare bits of a proved series.
            prec = max(prec - _SPARE_SERIES_BITS, min(prec, _PRINTED_BITS))
        evaluation.is_estimate = True
        pairs = zip(variables, point, strict=True)
        values = {name: value for name, value in pairs if name in free_symbols(node)}
        values |= {constant: function(point) for constant, function in constants}
        spans = {name: _ends(value) for name, value in values.items()}
        if None in spans.values():
            return Enclosure.between(None, None, prec)
        given = {name: ends[0] for name, ends in spans.items() if ends}
        result = base = at(given, prec)
        # Over so short a range of each parameter, the integral is taken to be linear in it.
        for name, ends in spans.items():
            if ends and ends[0] != ends[1]:
                change = at(given | {name: ends[1]}, prec).midpoint() - base.midpoint()
                result += change.hull(0)
        return result

    return estimated


def _ends(value: Real) -> tuple[Exact, Exact] | None:
    """None if it is not narrow."""
    if not isinstance(value, Enclosure):
        return value, value
    is_narrow = value.accuracy() >= _NARROW_BITS or (
        value.is_finite and value.magnitude() < -_NARROW_BITS
    )
    return value.fractions() if is_narrow and abs(value.magnitude()) < _FARTHEST_BITS else None


def compile_double(node: Binder, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
    """Of Integral(Integral(body, y, ...), x, ...). The width of a result is an estimate.

    >>> from exactbayes.algebra.elementary import Exp
    >>> from exactbayes.algebra.integral import Integral
    >>> from exactbayes.algebra.node import INFINITY, symbol
    >>> x, y = symbol("x"), symbol("y")
    >>> node = Integral(Integral(Exp(-x - y), y, 0, x), x, 0, INFINITY)
    >>> round(float(compile_double(node, Evaluation(30), ())(())), 8)
    0.5
    """
    method = double_integral if is_over_plane(node) else single_integral
    return compile_estimate(node, evaluation, variables, method)


def compile_line(node: Binder, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
    """Of an integral in one variable. The width of a result is an estimate."""
    return compile_estimate(node, evaluation, variables, single_integral)


def compile_group(node: Group, evaluation: Evaluation, variables: tuple[Symbol, ...]) -> Compiled:
    """From its table, where the shared unknown runs through many values."""
    if _GROUP_BITS < evaluation.prec < _BITS_FOR_A_FLOAT:
        # Most of those bits are a series' or a picture's spare ones. Whoever needs them asks again.
        evaluation.is_estimate = True
        return compile_group(node, Evaluation(_GROUP_BITS), variables)
    if isinstance(node, Integral):
        directly = compile_estimate(node.total, evaluation, variables, single_integral, True)
    else:
        directly = evaluation.function(node.total, variables)
    if len(free_symbols(node.shared).intersection(variables)) != 1:
        return directly

    def looked_up(point: tuple[Real, ...]) -> Real:
        prec = evaluation.require_enclosures()
        evaluation.is_estimate = True
        values = dict(zip(variables, point, strict=True))
        exact = {name: number(v) for name, v in values.items() if not isinstance(v, Enclosure)}
        if not free_symbols(node) <= free_symbols(node.shared).union(exact):
            return directly(point)
        special, shared = as_special(node, exact)
        return (special.rough_log and enclosed(special, values[shared], prec)) or directly(point)

    return looked_up
