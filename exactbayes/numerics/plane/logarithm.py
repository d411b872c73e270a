"""An integrand as gate * weight * exp(log), in a form that neither overflows nor cancels."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from exactbayes.numerics.enclosure import Exact
from exactbayes.numerics.plane.formula import (
    ONE,
    ZERO,
    Formula,
    Op,
    absolute,
    choice,
    exp,
    log,
    log_of_gamma,
    product,
    rebuilt,
    rewritten,
    size_of,
    step,
    subformulas,
    total,
)
from exactbayes.numerics.plane.polynomials import expanded, over_one_denominator
from exactbayes.numerics.plane.signs import Box, normal_difference
from exactbayes.numerics.plane.tails import NORMAL_MASS

_HIGHEST_WEIGHT_POWER = 8
_RUNGS_PER_GAMMA = 12


@dataclass(frozen=True)
class Factored:
    gate: Formula
    """0, 1 or -1. Where it is 0 the rest may be undefined."""
    weight: Formula
    """The slowly varying factors that may change sign."""
    log: Formula

    @cached_property
    def inner_integrals(self) -> int:
        """How many of them multiply, counting repeats."""
        powers = dict(self.log.terms())
        parts = (part for part in subformulas(self.weight, self.log) if part.is_inner_integral)
        return math.ceil(sum(size_of(powers.get(part, 1)) for part in parts))


def split_at(logs: Formula, index: int) -> tuple[Formula, Formula]:
    """The terms that hold this variable, and the others."""
    moving = total((term, c) for term, c in logs.terms() if index in term.variables)
    return moving, logs - moving


def factored(body: Formula, box: Box, has_weight: bool = True) -> Factored:
    gates, weights, rest = [], [], []
    if (body := box.settled(body)) == ZERO:
        return Factored(ZERO, ONE, ZERO)
    for base, power in body.factors():
        sign = box.sign(base)
        if base.op is Op.STEP:
            gates.append((base, 1))
        elif has_weight and not sign and _is_weight(base, power):
            weights.append((base, power))
        else:
            rest.append((base, power))
            if power % 2 == 1:
                gates.append((ONE * sign if sign else step(base) * 2 - 1, 1))
    logs = total((log_of_size(base, box), power) for base, power in rest)
    return Factored(product(gates), product(weights), logs)


def _is_weight(base: Formula, power: Exact) -> bool:
    is_low = power.denominator == 1 and 0 < power <= _HIGHEST_WEIGHT_POWER
    return is_low and not _can_overflow(base)


def _can_overflow(formula: Formula) -> bool:
    if formula.op in (Op.LOG, Op.LOG_GAMMA, Op.STEP):
        return False
    if formula.special is not None:
        return not formula.special.is_slowly_varying
    is_steep = (
        formula.op is Op.PRODUCT and max(map(size_of, formula.numbers)) > _HIGHEST_WEIGHT_POWER
    )
    return is_steep or formula.op is Op.EXP or any(map(_can_overflow, formula.args))


def log_of_size(formula: Formula, box: Box) -> Formula:
    """log |formula|, as a sum of as many terms as its structure allows."""
    factors = formula.factors()
    if factors != [(formula, 1)]:
        return total((log_of_size(base, box), power) for base, power in factors)
    match formula.op:
        case Op.EXP:
            return with_logs_opened(formula.args[0], box)
        case Op.ABS:
            return log_of_size(formula.args[0], box)
        case Op.IF:
            return choice(formula.args[0], *(log_of_size(arg, box) for arg in formula.args[1:]))
        case Op.SPECIAL:
            return Formula(Op.LOG_SPECIAL, formula.args, special=formula.special)
        case Op.SUM if formula.args:
            if (opened := _log_of_sum(formula, box)) is not None:
                return opened
    sign = box.sign(formula)
    return log(formula * sign if sign else absolute(formula))


def with_logs_opened(formula: Formula, box: Box) -> Formula:
    def opened(part: Formula) -> Formula:
        is_of_positive = part.op is Op.LOG and box.sign(part.args[0]) > 0
        return log_of_size(part.args[0], box) if is_of_positive else part

    return rewritten(formula, opened)


def _log_of_sum(formula: Formula, box: Box) -> Formula | None:
    terms = formula.terms()
    if all(box.sign(term) * c > 0 for term, c in terms):
        if _can_overflow(formula):
            logs = (log_of_size(term * c, box) for term, c in terms)
            return Formula(Op.LOG_SUM, tuple(logs))
        return None
    if (ends := normal_difference(formula)) is not None and box.sign(formula) > 0:
        scale = log(ONE * size_of(formula.numbers[0]))
        return Formula(Op.LOG_SPECIAL, ends, special=NORMAL_MASS) + scale
    if len(terms) == 2 and formula.offset:  # 1 - p, where p is a quotient
        combined = over_one_denominator(formula)
        if combined != formula:
            return log_of_size(combined, box)
    return None


def gamma_groups(logs: Formula) -> dict[Formula, dict[Exact, Exact]]:
    """The log-Gamma terms by the moving part of their argument: each shift with its coefficient."""
    groups: dict[object, tuple[list[Formula], dict[Exact, Exact]]] = {}
    for term, coefficient in logs.terms():
        if term.op is Op.LOG_GAMMA:
            shift = dict(term.args[0].terms()).get(ONE, 0)
            moving = term.args[0] - shift
            # One polynomial may be written in several ways.
            polynomial = expanded(moving) if moving.variables <= {0, 1} else None
            key = frozenset(polynomial.items()) if polynomial else moving
            forms, shifts = groups.setdefault(key, ([], {}))
            forms.append(moving)
            shifts[shift] = shifts.get(shift, 0) + coefficient
    return {
        min(forms, key=lambda form: len(form.terms())): shifts for forms, shifts in groups.values()
    }


def with_gammas_paired(logs: Formula) -> Formula:
    """Log-Gammas whose arguments differ by constants, as differences that do not cancel."""
    terms = [(term, c) for term, c in logs.terms() if term.op is not Op.LOG_GAMMA]
    for moving, shifts in gamma_groups(logs).items():
        least = min(shifts)
        start = moving + least
        terms.append((log_of_gamma(start), sum(shifts.values())))
        steps = {shift - least: c for shift, c in shifts.items() if shift != least}
        is_whole = all(n.denominator == 1 for n in (*steps, *steps.values()))
        if steps and is_whole and max(steps) <= _RUNGS_PER_GAMMA * len(steps):
            # Gamma(x + n) / Gamma(x) has the factor x + k for each k below n.
            counts = accumulate(steps.get(n, 0) for n in range(int(max(steps)), 0, -1))
            terms.append((Formula(Op.LOG_LADDER, (start,), tuple(counts)[::-1]), 1))
        else:
            terms += [(Formula(Op.LOG_RISING, (start,), offset=n), c) for n, c in steps.items()]
    return total(terms)


def _with_components_gated(part: Formula) -> Formula:
    """A mixture's component may be undefined outside its own support."""

    def gated(logs: Formula) -> Formula:
        inside = (term.args[0] for term, c in logs.terms() if term.op is Op.LOG and c > 0)
        gate = product((test, 1) for test in inside if test.op is Op.STEP)
        return choice(gate, logs, log(ZERO))

    return rebuilt(part, list(map(gated, part.args))) if part.op is Op.LOG_SUM else part


def for_doubles(logs: Formula) -> Formula:
    """With log(c + x) read as log c + log1p(x/c) where a variable may multiply its error."""
    multiplied = {arg for part in subformulas(logs) if part.op is Op.PRODUCT for arg in part.args}

    def guarded(part: Formula) -> Formula:
        if part.op is not Op.LOG or part not in multiplied or part.args[0].op is not Op.SUM:
            return part
        inside = part.args[0]
        if inside.offset <= 0:
            return part
        return Formula(Op.LOG1P, (inside / inside.offset - 1,)) + log(ONE * inside.offset)

    return rewritten(with_gammas_paired(rewritten(logs, _with_components_gated)), guarded)


def for_decimals(logs: Formula) -> Formula:
    """With logarithms merged into one: decimals hardly overflow, and each logarithm is slow."""
    terms, inside = [], dict[Formula, Exact]()
    for term, coefficient in with_gammas_paired(rewritten(logs, _with_components_gated)).terms():
        if term.op is Op.LOG_SUM:
            term = Formula(Op.LOG, (total((exp(arg), 1) for arg in term.args),))
        if term.op is Op.LOG and coefficient.denominator == 1:
            inside[term.args[0]] = inside.get(term.args[0], 0) + coefficient
        else:
            terms.append((term, coefficient))
    if inside:
        merged = Formula(Op.PRODUCT, tuple(inside), tuple(inside.values()))
        terms.append((Formula(Op.LOG, (merged,)), 1))
    return total(terms)
