"""Terms made from other terms. A term gives a function's model on whichever patch it is handed."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from fractions import Fraction

from exactbayes.numerics.enclosure import Exact, Real
from exactbayes.numerics.quadrature import scaled
from exactbayes.numerics.quadrature.gamma_models import log_gamma_of, polygamma_of
from exactbayes.numerics.quadrature.patch import Patch, Polynomial
from exactbayes.numerics.quadrature.scaled import (
    Scaled,
    bounds,
    from_log,
    plain,
    sign_on,
    signed_log,
)
from exactbayes.numerics.taylor_model import TaylorModel, TooWide

Term = Callable[[Patch], Scaled]
Sign = Callable[[Patch], int | None]
"""The sign throughout the patch, apart from single points; None where it may change."""

_MOST_REMEMBERED = 2000
_TOLERATED_LOSS = 24
_LARGEST_EXPANDED_POWER = 16


def _constant(patch: Patch, value: Real) -> Scaled:
    return Scaled(None, TaylorModel.constant(value, patch.bits))


def number(value: Exact) -> Term:
    return lambda patch: Scaled() if value == 1 else _constant(patch, value)


def polynomial(exact: Polynomial) -> Term:
    return lambda patch: Scaled(None, patch.model(exact))


def polynomial_product(factors: Sequence[Polynomial]) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        negatives, logarithm = patch.log_product(factors)
        return from_log(patch, -1 if negatives % 2 else 1, logarithm)

    return evaluate


def once(term: Term) -> Term:
    """For a term that may be asked about the same patch many times."""

    def evaluate(patch: Patch) -> Scaled:
        if term not in patch.memo:
            before = patch.open_branches
            patch.memo[term] = term(patch), patch.open_branches - before
        entry: tuple[Scaled, int] = patch.memo[term]
        found, open_branches = entry
        patch.open_branches += open_branches
        return found

    return evaluate


def remembered(term: Term) -> Term:
    """For a costly term that other functions will ask about the same intervals."""
    memory: dict[tuple[Exact, Exact], tuple[Patch, Scaled | None]] = {}

    def evaluate(patch: Patch) -> Scaled:
        key = patch.lower, patch.upper
        entry = memory.get(key)
        if entry is None or entry[0].bits < patch.bits:
            own = Patch(*key, patch.bits + patch.bits // 16, patch.work)
            try:
                entry = own, term(own)
            except TooWide:
                entry = own, None
            own.memo.clear()
            if len(memory) >= _MOST_REMEMBERED:
                memory.clear()
            memory[key] = entry
        notes, found = entry
        patch.absorb(notes)
        if found is None:
            raise TooWide
        return Scaled(*(model and model.with_bits(patch.bits) for model in found))

    return evaluate


def add(terms: Sequence[Term]) -> Term:
    return lambda patch: scaled.add(patch, [term(patch) for term in terms])


def repeated(term: Term, count: Exact) -> Term:
    return term if count == 1 else multiply([term, number(count)])


def multiply(terms: Sequence[Term]) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        parts = []
        for term in terms:
            parts.append(term(patch))
            if parts[-1].is_zero:
                return parts[-1]
        return scaled.product(patch, parts)

    return evaluate


def exp(term: Term) -> Term:
    return lambda patch: scaled.exp(patch, term(patch))


def log(term: Term) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        sign, logarithm = signed_log(patch, term(patch))
        if sign < 0:
            raise TooWide
        return Scaled(None, logarithm)

    return evaluate


def small_power(base: Term, exponent: int) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        value = base(patch) if exponent > 0 else scaled.reciprocal(patch, base(patch))
        return scaled.product(patch, [value] * abs(exponent))

    return evaluate


def power(logged: Term | None, base: Term, exponent: Term, whole: int | None) -> Term:
    """`logged` is a form of the base that serves away from its zeros; `whole`, a whole exponent."""
    is_expandable = whole is not None and 0 < whole <= _LARGEST_EXPANDED_POWER

    def evaluate(patch: Patch) -> Scaled:
        value = None
        if logged:
            with suppress(TooWide):
                value = logged(patch)
        value = value or base(patch)
        if is_expandable and not value.is_steady:
            return scaled.product(patch, [value] * (whole or 0))
        try:
            sign, logarithm = signed_log(patch, value)
        except TooWide:
            return scaled.power_bound(patch, value, plain(patch, exponent(patch)))
        if sign < 0 and whole is None:
            raise TooWide
        if whole != 1:
            logarithm = -logarithm if whole == -1 else logarithm * plain(patch, exponent(patch))
        return from_log(patch, sign if whole and whole % 2 else 1, logarithm)

    return evaluate


def product_power(factors: Sequence[Polynomial], exponent: Exact) -> Term:
    """All at once, unless one of the polynomials has a root on the patch."""
    whole = exponent.numerator if exponent.denominator == 1 else None

    def one_by_one(patch: Patch) -> Scaled:
        if exponent < 0:
            raise TooWide
        bases = ((polynomial_product([factor]), polynomial(factor)) for factor in factors)
        return multiply([power(*base, number(exponent), whole) for base in bases])(patch)

    return first_of(power(None, polynomial_product(factors), number(exponent), whole), one_by_one)


def sum_of_logs(factors: Sequence[Polynomial]) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        negatives, logarithm = patch.log_product(factors)
        if negatives:
            raise TooWide
        return Scaled(None, logarithm)

    return evaluate


def first_of(fast: Term, general: Term) -> Term:
    """Two forms of one function."""

    def evaluate(patch: Patch) -> Scaled:
        try:
            return fast(patch)
        except TooWide:
            return general(patch)

    return evaluate


def better_of(usual: Term, other: Term) -> Term:
    """Two forms of one difference. The second is tried where the first loses bits."""

    def evaluate(patch: Patch) -> Scaled:
        first = usual(patch)
        if first.loss < _TOLERATED_LOSS:
            return first
        with suppress(TooWide):
            return min(first, other(patch), key=scaled.uncertainty)
        return first

    return evaluate


def gamma(argument: Term, line: Polynomial | None, exponent: int) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        logarithm = log_gamma_of(patch, plain(patch, argument(patch)), line)
        return Scaled(logarithm if exponent > 0 else -logarithm)

    return evaluate


def polygamma(order: int, argument: Term) -> Term:
    return lambda patch: Scaled(None, polygamma_of(patch, order, plain(patch, argument(patch))))


def sign_of(term: Term, exact: Polynomial | None) -> Sign:
    return lambda patch: patch.sign(exact) if exact else sign_on(patch, term(patch))


def by_side(side: Sign, above: Sign, below: Sign) -> Sign:
    def evaluate(patch: Patch) -> int | None:
        found = side(patch)
        return None if found is None else above(patch) if found >= 0 else below(patch)

    return evaluate


def holds(sign: Sign, accepted: Collection[int]) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        found = sign(patch)
        if found is None:
            patch.open_branches += 1
            return Scaled(None, TaylorModel([1], 1, -1, patch.bits))
        return Scaled() if found in accepted else _constant(patch, 0)

    return evaluate


def negation(condition: Term) -> Term:
    return choice(condition, number(0), number(1))


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        sign = sign_on(patch, condition(patch))
        if sign is not None:
            return then(patch) if sign else otherwise(patch)
        first, second = (plain(patch, branch(patch)) for branch in (then, otherwise))
        return Scaled(None, scaled.either(patch, first, second))

    return evaluate


def absolute(term: Term, exact: Polynomial | None) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        value = term(patch)
        sign = patch.sign(exact) if exact else sign_on(patch, value)
        if value.factor is None or (sign is not None and sign >= 0):
            return value
        if sign:
            return Scaled(value.log, -value.factor)
        patch.open_branches += 1
        return Scaled(value.log, TaylorModel.constant(abs(bounds(value.factor)), patch.bits))

    return evaluate


def floor(term: Term, line: Polynomial | None) -> Term:
    def evaluate(patch: Patch) -> Scaled:
        values = bounds(plain(patch, term(patch)))
        if values.magnitude() > patch.bits:
            raise TooWide
        first, last = values.fixed_point(0)[0], values.upper().fixed_point(0)[0]
        if line:
            numerators, bottom = patch.in_u(line)
            first = math.floor(Fraction(numerators[0], bottom))
            if None not in [patch.sign(line.plus(-step)) for step in (first, first + 1)]:
                return _constant(patch, first)
        elif first == last:
            return _constant(patch, first)
        patch.open_branches += 1
        return _constant(patch, values.hull(values - 1))

    return evaluate
