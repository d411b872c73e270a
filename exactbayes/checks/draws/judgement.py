"""A sampler's output against the exact distribution."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

from exactbayes.algebra.vectors import exact_datum
from exactbayes.checks.draws.reading import by_variable
from exactbayes.checks.draws.summaries import Sample, Statistic
from exactbayes.checks.verdict import Verdict
from exactbayes.display.steps import Lines, Phrase, Table, phrase
from exactbayes.errors import ModelError

FEWEST_EFFECTIVE_DRAWS = 100


@dataclass(frozen=True, repr=False)
class DrawsVerdict(Verdict):
    """The verdict of a statistical test: never "proved", and "refuted" at a stated risk.

    >>> eb.check_draws(eb.Beta(2, 3), [0.2, 0.4, 1.5]).counterexample
    {'x': Fraction(3, 2)}
    """

    statistics: tuple[Statistic, ...] = ()
    effective_draws: float = 0
    """The fewest, over the variables, of independent draws that the chains are worth."""
    false_alarm_rate: float = 0
    """How often, at most, draws from a right sampler are meant to be refuted."""

    def shown(self) -> object:
        rows = tuple((s.variable, s.name, *_shown(s)) for s in self.statistics)
        header = ("variable", "statistic", "exact", "draws", "MC error")
        return Lines((super().shown(), Table(header, rows))) if rows else super().shown()

    def plain_data(self) -> dict[str, Any]:
        return super().plain_data() | {
            "statistics": [*map(asdict, self.statistics)],
            "effective_draws": self.effective_draws,
            "false_alarm_rate": self.false_alarm_rate,
        }


def check_draws(target: Any, draws: object, false_alarm_rate: float = 0.001) -> DrawsVerdict:
    """Holds draws against a Distribution or a Posterior: their mean, sd and quantiles.

    `draws` is a sequence in the order drawn, or chains × draws, or a dict of either by name.

    >>> import random
    >>> source = random.Random(1)
    >>> draws = [source.betavariate(2, 3) for _ in range(2000)]
    >>> eb.check_draws(eb.Beta(2, 3), draws).status, eb.check_draws(eb.Beta(2, 4), draws).status
    ('consistent', 'refuted')
    """
    if not isinstance(false_alarm_rate, Real | Decimal) or not 0 < float(false_alarm_rate) < 1:
        raise ModelError("false_alarm_rate must be a number between 0 and 1, such as 0.001.")
    rate = float(false_alarm_rate)
    samples = [Sample(*variable) for variable in by_variable(target, draws)]
    for sample in samples:
        if (stray := sample.stray()) is not None:
            why = phrase(
                "a draw of {} is {}, outside its support", sample.name, Decimal(repr(stray))
            )
            return DrawsVerdict(
                "refuted", why, {sample.name: exact_datum(stray)}, false_alarm_rate=rate
            )
    found = {sample: tuple(sample.statistics()) for sample in samples}
    slowest = min(samples, key=lambda sample: sample.worth)
    concluded = partial(
        DrawsVerdict,
        statistics=sum(found.values(), ()),
        effective_draws=slowest.worth,
        false_alarm_rate=rate,
    )
    risk = phrase("a right sampler fails this test at most 1 time in {}", round(1 / Fraction(rate)))
    for sample, statistics in found.items():
        # Bonferroni's bound holds however the statistics depend on one another.
        if against := _evidence_against(sample, statistics, rate / len(samples)):
            return concluded("refuted", phrase("for {}, {}; {}", sample.name, against, risk))
    if slowest.worth < FEWEST_EFFECTIVE_DRAWS:
        why = phrase(
            "the draws of {} are worth about {} independent ones, and the test needs {}: "
            "the chains are short, mix slowly or disagree",
            *(slowest.name, round(slowest.worth), FEWEST_EFFECTIVE_DRAWS),
        )
        return concluded("undecided", why)
    for sample in samples:
        if sample.is_coarse:
            why = phrase("the draws of {} have too few digits to show its spread", sample.name)
            return concluded("undecided", why)
    why = phrase("every statistic is within its Monte Carlo error; {}", risk)
    return concluded("consistent", why)


def _evidence_against(
    sample: Sample, statistics: tuple[Statistic, ...], rate: float
) -> Phrase | None:
    """With too few draws to estimate an error, only a bound that needs none is used."""
    if sample.worth < FEWEST_EFFECTIVE_DRAWS:
        median, p_value = sample.far_out()
        why = phrase("half of the draws lie beyond {}, far out in a tail", _short(median))
        return why if p_value < rate else None
    worst = min(statistics, key=lambda statistic: statistic.p_value, default=None)
    if worst is None or worst.p_value >= rate / len(statistics):
        return None
    return phrase("the {} is {}, but the draws give {} ± {}", worst.name, *_shown(worst))


def _shown(statistic: Statistic) -> tuple[Decimal, ...]:
    """With enough digits to show a difference of one error."""
    exact, error = statistic.exact, statistic.error
    digits = min(17, max(4, _short(exact).adjusted() - _short(error).adjusted() + 1))
    return _short(exact, digits), _short(statistic.estimate, digits), _short(error, 2)


def _short(number: float, digits: int = 4) -> Decimal:
    return Decimal(f"{number:.{digits}g}")
