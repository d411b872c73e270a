"""Running a model forwards, many times at once, and telling which runs gave what was observed."""

from __future__ import annotations

from exactbayes.algebra.conditions import Equal
from exactbayes.algebra.node import Expr, Symbol, free_symbols, walk
from exactbayes.algebra.vectors import Element
from exactbayes.classroom.conditionals import conditionals, real_names
from exactbayes.classroom.matching import Match, is_an_open_density, match_for
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, ModelError, UnsupportedError
from exactbayes.families.arrays import Array, Columns, evaluated, log_evaluated, np
from exactbayes.families.sampling import Sampler
from exactbayes.inference.observations import Observations
from exactbayes.inference.plates import Plate
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.variable import Variable
from exactbayes.values.numeric import require_numeric


class Simulation:
    def __init__(self, post: Posterior) -> None:
        self._observations = observations = post.observations
        self._network = network = observations.network
        summarised = network.program.symbolic - post.program.symbolic
        require_numeric(observations.scope.names, "A rejection sampler")
        for variable in network.variables:
            self._require_drawable(variable)
        for fact in network.program.facts:
            self._require_possible(fact)
        given = (v for v in network.variables if not v.unknowns and v.names[0] not in summarised)
        self.matches: dict[Variable, Match] = {v: match_for(post, v) for v in given}
        self.width = sum(map(_width, network.variables))
        """How many numbers one run draws."""
        self._conditionals = {
            v: conditionals(v, network)
            for v in network.variables
            if v.unknowns and (v.law is None or is_an_open_density(v))
        }

    def _require_drawable(self, variable: Variable) -> None:
        if variable.plate and variable.plate.size in self._network.unknowns:
            raise UnsupportedError(f"The sampler needs the length of {variable.names[0].name}.")
        name = ", ".join(x.name for x in variable.names)
        if variable.law is None and len(variable.unknowns) < len(variable.names):
            raise UnsupportedError(f"Data from the joint Density of {name} cannot be matched.")
        if not variable.is_normalised and not self._observations.are_proper([variable]):
            raise ImproperError(
                f"The prior of {name} is improper, so nothing can be drawn from it. "
                "Give it a proper prior."
            )
        if not variable.unknowns and not variable.law.is_discrete:
            raise _never_matched(name, f"{name} > 0")

    def _require_possible(self, fact: Expr) -> None:
        network = self._network
        real = real_names(network)
        for part in walk(network.inlined(fact)):
            is_real = isinstance(part, Equal) and free_symbols(part) & real
            if is_real and not network.known.is_whole(part.gap):
                raise _never_matched(to_text(part.args[0]), "a < x < b")

    def run(self, sampler: Sampler, count: int) -> tuple[dict[Symbol, Array], Array]:
        """The unknowns of each run, and whether it is kept.

        A variable is drawn given the observed values of its parents, which are its parents'
        values in any run that is kept.
        """
        columns: dict[Symbol, Array] = {}
        is_kept = np.ones(count, dtype=bool)
        for variable in self._network.variables:
            plate, name = variable.plate, variable.names[0]
            own = {**columns, plate.index: _indices(plate)} if plate else columns
            shape = count, _width(variable)
            if variable in self.matches and is_an_open_density(variable):
                # Such data are not drawn. A coin that has the observed value's probability
                # decides instead whether they would have matched, which comes to the same.
                kernel = variable.kernel
                is_lucky = np.log(sampler.generator.random(shape)) < log_evaluated(
                    kernel.formula, own
                )
                is_kept &= (is_lucky & (evaluated(kernel.condition, own) == 1)).all(axis=1)
                continue
            if variable.law is None:
                for x, law in self._conditionals[variable]:
                    columns[x] = sampler.draws(law, (count, 1), columns)
                    is_kept &= ~np.isnan(columns[x][:, 0])
                continue
            ((_, law),) = self._conditionals.get(variable, [(name, variable.law)])
            draws = sampler.draws(law, shape, own)
            if variable in self.matches:
                statistic = self.matches[variable].statistic
                observed = np.atleast_2d(evaluated(variable.at, own))
                is_kept &= (statistic(draws) == statistic(observed)).all(axis=1)
                continue
            is_kept &= ~np.isnan(draws).any(axis=1)
            if variable.is_vector:
                columns |= {u.symbol: draws[:, [k]] for k, u in enumerate(variable.unknowns)}
            elif plate:
                skipped = np.full((count, int(plate.first) - 1), np.nan)
                columns |= dict.fromkeys(variable.symbols, draws)
                columns[name] = np.concatenate([skipped, draws], axis=1)
            else:
                columns[name] = draws
        for fact in self._network.program.facts:
            is_kept &= (value_of(self._observations, fact, columns) == 1).all(axis=1)
        return columns, is_kept


def value_of(observations: Observations, written: Expr, columns: Columns) -> Array:
    """A row for each run. Over a vector, it has a column for each element."""
    network, indexed = observations.network, observations.with_indices(written)
    elements = (part for part in walk(indexed) if isinstance(part, Element))
    indices = {
        index: _indices(network.plates[vector])
        for vector, index in (element.args for element in elements)
        if vector in network.plates and index in free_symbols(indexed) & network.program.indices
    }
    found = np.atleast_2d(evaluated(network.expanded(indexed), {**columns, **indices}))
    rows = len(next(iter(columns.values()), found))
    return np.broadcast_to(found, (rows, found.shape[1]))


def _indices(plate: Plate) -> Array:
    return np.arange(int(plate.first), int(plate.size) + 1, dtype=float)[None]


def _width(variable: Variable) -> int:
    if variable.plate:
        return int(variable.plate.size - variable.plate.first) + 1
    return int(variable.law.size) if variable.is_vector else len(variable.names)


def _never_matched(name: str, event: str) -> ModelError:
    return ModelError(
        f"{name} is continuous, so no draw would ever match it. A rejection sampler needs "
        f"discrete data, or an event such as {event}."
    )
