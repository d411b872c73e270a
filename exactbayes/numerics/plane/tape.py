"""Formulas run in floating point, each value beside a running estimate of its rounding error.

The estimate is a first-order bound. Where first order does not do, or an operation is undefined
or overflows, the value is nan, and the caller tries a longer arithmetic. An error of 0 promises an
exact value, so whatever may underflow adds `tiny`: a later factor may be huge.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import itemgetter, mul

from exactbayes.errors import ModelError
from exactbayes.numerics.enclosure import Enclosure
from exactbayes.numerics.plane.arithmetic import Arithmetic, Number, Rounded
from exactbayes.numerics.plane.chart import Place
from exactbayes.numerics.plane.formula import Demand, Formula, Op, Range, number, subformulas

Registers = list[Number]
Step = Callable[[Registers, Registers], Rounded]

_COSTS = {Op.EXP: 2, Op.LOG: 3, Op.LOG_SUM: 2, Op.LOG_GAMMA: 6, Op.LOG_RISING: 10}
_LARGEST_SPECIAL_ARGUMENT = 10**400


class Tape:
    """Stage k takes variable k and works out what needs no later one.

    Its last two registers hold the place of the newest variable, and the demand on inner integrals.
    """

    def __init__(
        self, outputs: Sequence[Formula], arithmetic: Arithmetic, ranges: Sequence[Range]
    ) -> None:
        self.arithmetic, count = arithmetic, len(ranges)
        parts = [part for part in subformulas(*outputs) if part.op is not Op.VARIABLE]
        slots = {Formula(Op.VARIABLE, offset=k): k for k in range(count)}
        slots |= {part: count + k for k, part in enumerate(parts)}
        self.outputs = [slots[output] for output in outputs]
        self.costs = [1] * count
        """The work of each stage, in operations on doubles."""
        self._stages: list[list[tuple[int, Step]]] = [[] for _ in range(count + 1)]
        with arithmetic.active():
            for part in parts:
                stage = max(part.variables, default=-1)
                built = _STEPS[part.op](part, [slots[arg] for arg in part.args], arithmetic)
                if part.op is Op.SUM and [arg.op for arg in part.args] == [Op.VARIABLE]:
                    built = _from_an_end(part, ranges[stage], built, arithmetic)
                self._stages[stage].append((slots[part], built))
                self.costs[max(stage, 0)] += _cost(part, arithmetic)
            self._constants = ([arithmetic.nan] * len(slots), [arithmetic.nan] * len(slots))
            self._run(-1, *self._constants)

    def registers(self, demand: Demand | None = None) -> tuple[Registers, Registers]:
        """Fresh room for the values and their errors."""
        return [*self._constants[0], None, demand], self._constants[1].copy()

    def advance(
        self, stage: int, place: Place, given: Rounded, values: Registers, errors: Registers
    ) -> None:
        values[-2], (values[stage], errors[stage]) = place, given
        self._run(stage, values, errors)

    def _run(self, stage: int, values: Registers, errors: Registers) -> None:
        for slot, step in self._stages[stage]:
            try:
                values[slot], errors[slot] = step(values, errors)
            except (ArithmeticError, ValueError):
                values[slot] = errors[slot] = self.arithmetic.nan


def _cost(part: Formula, arithmetic: Arithmetic) -> int:
    if part.special is not None:
        slowness = arithmetic.slowness if part.special.rough_log else 1
        return part.special.cost * slowness * arithmetic.bits // 53
    return (_COSTS.get(part.op, 1) + len(part.numbers) // 4) * arithmetic.slowness


def _sum(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    offset, total = arithmetic.of(part.offset), arithmetic.total
    scales = [arithmetic.of(scale) for scale in part.numbers]
    sizes, epsilon = [abs(scale) for scale in scales], arithmetic.epsilon
    # Each error is at least epsilon times its value, so it covers the product's rounding too.
    own = abs(offset) * epsilon / 2
    if min(sizes, default=1) < 2**-50:  # Its product with an error may underflow.
        own += arithmetic.tiny
    if not slots:
        return lambda v, e: (offset, own)
    if len(slots) == 1:
        (i,), (a,), (size,) = slots, scales, sizes
        return lambda v, e: (a * v[i] + offset, size * e[i] + own)
    if len(slots) == 2:
        (i, j), (a, b), (first, second) = slots, scales, sizes
        return lambda v, e: (a * v[i] + b * v[j] + offset, first * e[i] + second * e[j] + own)
    take = itemgetter(*slots)
    return lambda v, e: (
        total(map(mul, scales, take(v))) + offset,
        sum(map(mul, sizes, take(e))) + own,
    )


def _from_an_end(part: Formula, ends: Range, plain: Step, arithmetic: Arithmetic) -> Step:
    """A multiple of the distance from an end, as 1 - p is, keeps the digits of the place."""
    root, slope = number(-Fraction(part.offset) / part.numbers[0]), arithmetic.of(part.numbers[0])
    if not part.offset or root not in ends:
        return plain
    anchor, epsilon, tiny = ends.index(root), 2 * arithmetic.epsilon, arithmetic.tiny

    def distance(v: Registers, e: Registers) -> Rounded:
        if v[-2][0] != anchor:
            return plain(v, e)
        result = slope * arithmetic.of(v[-2][1])
        return result, abs(result) * epsilon + tiny

    return distance


def _product(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    powers = [int(n) if n.denominator == 1 else arithmetic.of(n) for n in part.numbers]
    factors = [(slot, power, abs(power)) for slot, power in zip(slots, powers, strict=True)]
    roots = [slot for slot, power, _ in factors if not isinstance(power, int)]
    rounding, tiny = arithmetic.epsilon * len(slots), arithmetic.tiny
    zero, quarter = arithmetic.of(0), arithmetic.of(0.25)

    def near_zero(v: Registers, e: Registers) -> Rounded:
        if any(power > 0 and not v[slot] and not e[slot] for slot, power, _ in factors):
            return zero, zero
        log = zero  # Of a bound. A product might underflow on the way.
        for slot, power, _ in factors:
            extreme = abs(v[slot]) + (e[slot] if power > 0 else -e[slot])
            if not extreme > 0:
                raise ArithmeticError
            log += power * arithmetic.log(extreme)
        return zero, 2 * arithmetic.exp(log) + tiny

    def multiplied(v: Registers, e: Registers) -> Rounded:
        result, relative = 1, rounding
        for slot in roots:
            if v[slot] < -e[slot]:
                raise ValueError
            if v[slot] < 0:
                return near_zero(v, e)
        for slot, power, size in factors:
            if not (value := v[slot]):
                return near_zero(v, e)
            factor = value if power == 1 else value**power
            result *= factor
            if -tiny < result < tiny or -tiny < factor < tiny:
                return near_zero(v, e)
            relative += size * e[slot] / abs(value)
        if relative < quarter:
            return result, abs(result) * relative + tiny
        return near_zero(v, e)

    return multiplied


def _exp(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    (i,), exp, epsilon, tiny = slots, arithmetic.exp, arithmetic.epsilon, arithmetic.tiny

    def exponential(v: Registers, e: Registers) -> Rounded:
        result, error = exp(v[i]), e[i]
        if error < 1:
            return result, result * (error + error * error + epsilon) + tiny
        return result, exp(v[i] + error) + tiny

    return exponential


def _log(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    (i,), epsilon = slots, arithmetic.epsilon
    log, shift = (arithmetic.log, 0) if part.op is Op.LOG else (arithmetic.log1p, 1)

    def logarithm(v: Registers, e: Registers) -> Rounded:
        margin = v[i] + shift - e[i]
        if margin > 0:
            result = log(v[i])
            return result, e[i] / margin + abs(result) * epsilon
        if margin or e[i]:
            raise ValueError
        return -arithmetic.infinity, e[i]

    return logarithm


def _log_sum(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    exp, log1p, epsilon = arithmetic.exp, arithmetic.log1p, arithmetic.epsilon
    first, *others = slots
    nothing, tiny = -arithmetic.infinity, arithmetic.tiny

    def log_sum(v: Registers, e: Registers) -> Rounded:
        top, error = v[first], e[first]
        for slot in others:
            low, low_error = v[slot], e[slot]
            if low > top:
                top, error, low, low_error = low, low_error, top, error
            if low != nothing:
                share = exp(low - top)
                top += log1p(share)
                if low_error > 1:
                    share = exp(min(low - top + low_error, share))
                error += share * low_error + abs(top) * epsilon + tiny
        return top, error

    return log_sum


def _log_gamma(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    (i,), epsilon = slots, arithmetic.epsilon

    def log_gamma(v: Registers, e: Registers) -> Rounded:
        x = v[i]
        if not x > 2 * e[i]:
            raise ValueError
        result = arithmetic.log_gamma(x)
        size = abs(result) + x + 1  # It is also about the most that x times the slope can be.
        return result, size * (e[i] / x + 3 * epsilon)

    return log_gamma


def _gamma_difference(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    (i,), epsilon = slots, arithmetic.epsilon
    difference: Callable[[Number, Number], Rounded]
    if part.op is Op.LOG_RISING:
        shape, difference = arithmetic.of(part.offset), arithmetic.log_rising
        slope = shape + 1
    else:
        shape, difference = [int(count) for count in part.numbers], arithmetic.log_ladder
        slope = sum(map(abs, shape))

    def gamma_difference(v: Registers, e: Registers) -> Rounded:
        if not v[i] > 2 * e[i]:
            raise ValueError
        result, size = difference(v[i], shape)
        return result, slope * e[i] / v[i] + 2 * size * epsilon

    return gamma_difference


def _piecewise(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    i = slots[0]
    zero, one, at_zero = (arithmetic.of(value) for value in (0, 1, part.offset))

    def chosen(v: Registers, e: Registers) -> Rounded:
        if v[i] != v[i]:
            raise ValueError
        match part.op:
            case Op.ABS:
                return abs(v[i]), e[i]
            case Op.STEP:
                return one if v[i] > 0 else zero if v[i] else at_zero, zero
            case Op.IF:
                slot = slots[1] if v[i] else slots[2]
            case _:
                slot = max(slots, key=lambda k: v[k] if v[k] == v[k] else arithmetic.infinity)
        return v[slot], e[slot]

    return chosen


def _special(part: Formula, slots: list[int], arithmetic: Arithmetic) -> Step:
    special, prec = part.special, arithmetic.bits
    assert special is not None
    if (rough_log := special.rough_log) is not None:

        def rough(v: Registers, e: Registers) -> Rounded:
            log, error = rough_log(arithmetic, *[(v[slot], e[slot]) for slot in slots], *v[extra])
            return (log, error) if part.op is Op.LOG_SPECIAL else exponential([log], [error])

        exponential = _exp(part, [0], arithmetic)
        extra = slice(-1, None) if part.is_inner_integral else slice(0)
        return rough
    enclose = special.enclose
    assert enclose is not None
    fixed = [arg.offset if arg.is_number else None for arg in part.args]
    tracked = [slot for slot, value in zip(slots, fixed, strict=True) if value is None]

    def enclosed(value: Number, error: Number) -> Enclosure:
        if value and not 1 < abs(value) * 10**200 < _LARGEST_SPECIAL_ARGUMENT:
            raise ArithmeticError
        point = Enclosure.of(Fraction(value), prec)
        return point.widened(Fraction(float(error)))

    def evaluated(v: Registers, e: Registers) -> Rounded:
        moving = (enclosed(v[slot], e[slot]) for slot in tracked)
        arguments = [next(moving) if value is None else value for value in fixed]
        try:
            result = Enclosure.of(enclose(*arguments, prec=prec), prec)
        except ModelError as outside:
            raise ValueError from outside
        if part.op is Op.LOG_SPECIAL:
            if result.is_point and result.overlaps(0):
                return -arithmetic.infinity, arithmetic.of(0)
            result = abs(result).log()
        return arithmetic.of_enclosure(result)

    return evaluated


_STEPS: dict[Op, Callable[[Formula, list[int], Arithmetic], Step]] = {
    Op.SUM: _sum,
    Op.PRODUCT: _product,
    Op.EXP: _exp,
    Op.LOG_SUM: _log_sum,
    Op.LOG_GAMMA: _log_gamma,
    **dict.fromkeys((Op.LOG, Op.LOG1P), _log),
    **dict.fromkeys((Op.LOG_RISING, Op.LOG_LADDER), _gamma_difference),
    **dict.fromkeys((Op.ABS, Op.STEP, Op.IF, Op.MAX), _piecewise),
    **dict.fromkeys((Op.SPECIAL, Op.LOG_SPECIAL), _special),
}
