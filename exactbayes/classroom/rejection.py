"""Rejection sampling: draw from the model, and keep the draws whose data match."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from exactbayes.algebra.node import Symbol, free_symbols
from exactbayes.classroom.comparison import rounded
from exactbayes.classroom.conditionals import real_names
from exactbayes.classroom.matching import chance_of
from exactbayes.classroom.questions import read_event
from exactbayes.classroom.simulation import Simulation, value_of
from exactbayes.display.shown import Shown
from exactbayes.display.steps import Lines, Table, phrase
from exactbayes.errors import ExactBayesError, LimitError, ModelError
from exactbayes.families.arrays import Array, np
from exactbayes.families.sampling import MOST_DRAWS, Sampler, as_given
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.summary import scalar_unknowns
from exactbayes.numerics.progress import Work
from exactbayes.values.frozen import Frozen
from exactbayes.values.value import Value

_FIRST_BATCH = 4096
_NUMBERS_IN_A_BATCH = 2**15


def sampled(post: Posterior, target: int, max_draws: int, seed: object) -> RejectionSample:
    simulation, sampler = Simulation(post), Sampler(seed)
    if min(target, max_draws) * simulation.width > MOST_DRAWS:
        raise LimitError(f"A sample is limited to {MOST_DRAWS:,} numbers. Lower the target.")
    largest = max(16, _NUMBERS_IN_A_BATCH // simulation.width)
    batches, kept, draws = [], 0, 0
    with Work("This sampler", 10 * MOST_DRAWS, "Lower max_draws.") as work:
        while kept < target and draws < max_draws:
            count = min(max(_FIRST_BATCH, 4 * draws), largest, max_draws - draws)
            work.spend(count * simulation.width)
            columns, is_kept = simulation.run(sampler, count)
            rows = np.flatnonzero(is_kept)[: target - kept]
            batches.append({name: column[rows] for name, column in columns.items()})
            kept += len(rows)
            draws += count if kept < target else int(rows[-1]) + 1
    joined = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    return RejectionSample(post, joined, kept, draws, target)


@dataclass(frozen=True, repr=False)
class Estimate(Shown):
    """A simulated mean, with its standard error, and the exact mean that it estimates."""

    value: float
    error: float
    exact: Value

    def __float__(self) -> float:
        return self.value

    def shown(self) -> object:
        return phrase("{} (exact: {})", _with_error(self.value, self.error), rounded(self.exact))


class RejectionSample(Shown, Frozen):
    """What `rejection_sample` gives. Index it by a name or an expression for the kept draws."""

    posterior: Posterior
    kept: int
    draws: int
    """How many were made, up to and including the last one that was needed."""
    target: int
    _columns: Mapping[Symbol, Array]

    def __init__(
        self, post: Posterior, columns: Mapping[Symbol, Array], kept: int, draws: int, target: int
    ) -> None:
        self._set(posterior=post, _columns=columns, kept=kept, draws=draws, target=target)

    @property
    def stopped_short(self) -> bool:
        """Whether `max_draws` came before the target."""
        return self.kept < self.target

    def __len__(self) -> int:
        return self.kept

    def __getitem__(self, question: str) -> Array:
        """A NumPy array, with a row for each kept draw if it is a vector."""
        observations = self.posterior.observations
        written = observations.read(question)
        network = observations.network
        names = free_symbols(network.expanded(observations.with_indices(written)))
        if names.isdisjoint(self._columns):
            raise ModelError(f"{question} is given or constant, so it has no draws.")
        is_discrete = names.isdisjoint(real_names(network))
        return as_given(value_of(observations, written, self._columns), is_discrete)

    @cached_property
    def acceptance_probability(self) -> Value:
        """The exact chance that one draw is kept."""
        return chance_of(self.posterior, [*self._simulation.matches.values()])

    @cached_property
    def _simulation(self) -> Simulation:
        return Simulation(self.posterior)

    def mean(self, question: str) -> Estimate:
        """The mean of the kept draws, beside the exact one."""
        return Estimate(*self._mean(question), self.posterior[question].mean())

    def prob(self, event: str) -> Estimate:
        """The share of the kept draws in which the event holds, beside its exact probability."""
        read_event(self.posterior, event)
        return Estimate(*self._mean(event), self.posterior.prob(event))

    def _mean(self, question: str) -> tuple[float, float]:
        draws = self.scalar_draws(question, 2)
        if draws.min() == draws.max():  # Averaging would round, and pass that off as a spread.
            return float(draws[0]), 0.0
        return float(draws.mean()), float(draws.std(ddof=1)) / math.sqrt(self.kept)

    def scalar_draws(self, question: str, least: int) -> Array:
        draws = self[question]
        if draws.ndim > 1:
            raise ModelError(f"{question} is a vector; ask for an element, such as {question}[1].")
        if self.kept < least:
            raise LimitError(f"This needs {least} or more kept draws. Raise max_draws.")
        return draws

    def plot(self, name: str | None = None, /, ax: Any = None) -> Any:
        """The histogram of the kept draws, under the exact density."""
        from exactbayes.classroom.plotting import plot_sample

        return plot_sample(self, name, ax)

    def shown(self) -> object:
        counts = f"{self.kept:,} of {self.draws:,} draws"
        matched = [match.description for match in self._simulation.matches.values()]
        matched += self.posterior.program.facts
        lines: list[object] = [
            phrase("Kept {}, matching {}.", counts, tuple(matched))
            if matched
            else f"Kept {counts}."
        ]
        if self.stopped_short:
            lines.append(f"It stopped short: max_draws came before the target of {self.target:,}.")
        chance = _or_refusal(lambda: rounded(self.acceptance_probability))
        lines.append(phrase("The exact chance of keeping a draw is {}.", chance))
        rows = tuple(
            (
                self.posterior.observations.read(name),
                _with_error(*self._mean(name)),
                _or_refusal(lambda name=name: rounded(self.posterior[name].mean())),
            )
            for name in (scalar_unknowns(self.posterior) if self.kept > 1 else ())
        )
        header = ("", "simulated mean ± standard error", "exact mean")
        return Lines((*lines, *([Table(header, rows)] if rows else [])))

    def _key(self) -> tuple[object, ...]:
        columns = tuple(column.tobytes() for column in self._columns.values())
        return self.posterior, self.draws, self.target, columns

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RejectionSample) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return RejectionSample, (self.posterior, self._columns, self.kept, self.draws, self.target)


def _or_refusal(work: Any) -> object:
    try:
        return work()
    except ExactBayesError:
        return "out of reach"


def _with_error(value: float, error: float) -> object:
    """The error to two digits, and the value to the same place."""
    if not 0 < error < math.inf:
        return f"{value:g} ± {error:g}"
    spread = Decimal(f"{error:.1e}")
    digits = max(0, Decimal(repr(value)).adjusted() - spread.adjusted() + 1)
    return phrase("{} ± {}", Decimal(f"{value:.{digits}e}"), spread)
