"""Random draws, in double precision, from NumPy's Generator."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from exactbayes.algebra.node import Expr, Symbol, free_symbols_of, rational
from exactbayes.errors import LimitError, ModelError, UnsupportedError
from exactbayes.families.arrays import Array, Columns, evaluated, np
from exactbayes.families.choice import POSITION, Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.heights import listed_masses, roughly
from exactbayes.families.inversion import Inversion
from exactbayes.families.mixture import Mixture
from exactbayes.families.transformed import Transformed
from exactbayes.families.truncated import Truncated
from exactbayes.values.conversion import to_expr
from exactbayes.values.numeric import require_numeric, whole_number
from exactbayes.values.value import Value

Shape = tuple[int, int]

MOST_DRAWS = 100_000_000
_LARGEST_RATE = 1e11
_LEAST_KEPT = 0.05
_MOST_REDRAWS = 2_000
_MOST_TABLES = 50


def _poisson(g: Any, size: Shape, rate: Array) -> Array:
    """NumPy's draws go wrong at huge rates, where a Normal's cdf is off by under 1e-6."""
    is_huge = rate > _LARGEST_RATE
    if not is_huge.any():
        return g.poisson(rate, size)
    counts = g.poisson(np.minimum(rate, _LARGEST_RATE), size)
    return np.where(is_huge, g.normal(rate, rate**0.5, size).round(), counts)


def _failures(g: Any, size: Shape, r: Array, odds: Array) -> Array:
    return _poisson(g, size, g.standard_gamma(r, size) * odds)


def _odds(g: Any, size: Shape, a: Array, b: Array) -> Array:
    return g.standard_gamma(a, size) / g.standard_gamma(b, size)


def _whole(numbers: Array) -> Array:
    if not np.all(abs(numbers) < 2**63):
        raise OverflowError("a count is too large")
    return numbers.astype(np.int64)


_NAMED: dict[str, Callable[..., Array]] = {
    "Bernoulli": lambda g, size, p: g.random(size) < p,
    "Beta": lambda g, size, a, b: g.beta(a, b, size),
    "BetaBinomial": lambda g, size, n, a, b: g.binomial(_whole(n), g.beta(a, b, size)),
    "BetaNegativeBinomial": lambda g, size, r, a, b: _failures(g, size, r, _odds(g, size, b, a)),
    "BetaPrime": lambda g, size, a, b, scale: scale * _odds(g, size, a, b),
    "Binomial": lambda g, size, n, p: g.binomial(_whole(n), p, size),
    "Cauchy": lambda g, size, loc, scale: loc + scale * g.standard_cauchy(size),
    "ChiSquared": lambda g, size, df: g.chisquare(df, size),
    "DiscreteUniform": lambda g, size, a, b: g.integers(_whole(a), _whole(b), size, endpoint=True),
    "Exponential": lambda g, size, rate: g.standard_exponential(size) / rate,
    "Gamma": lambda g, size, shape, rate: g.standard_gamma(shape, size) / rate,
    "Geometric": lambda g, size, p: 1 + np.floor(g.standard_exponential(size) / -np.log1p(-p)),
    "Hypergeometric": lambda g, size, population, successes, draws: g.hypergeometric(
        _whole(successes), _whole(population - successes), _whole(draws), size
    ),
    "InverseGamma": lambda g, size, shape, scale: scale / g.standard_gamma(shape, size),
    "Laplace": lambda g, size, loc, scale: g.laplace(loc, scale, size),
    "LogNormal": lambda g, size, mean, sd: g.lognormal(mean, sd, size),
    "Lomax": lambda g, size, shape, scale: scale * g.pareto(shape, size),
    "NegativeBinomial": lambda g, size, r, p: _failures(g, size, r, (1 - p) / p),
    "Normal": lambda g, size, mean, sd: g.normal(mean, sd, size),
    "Pareto": lambda g, size, shape, minimum: minimum * (1 + g.pareto(shape, size)),
    "Poisson": _poisson,
    "StudentT": lambda g, size, df, loc, scale: loc + scale * g.standard_t(df, size),
    "Uniform": lambda g, size, lower, upper: g.uniform(lower, upper, size),
    "Weibull": lambda g, size, shape, scale: scale * g.weibull(shape, size),
}
"""Short cuts. A family that is not here is drawn through a table of its density."""


def sample(dist: Distribution, size: int, seed: object) -> Array:
    """Integers for a count, and one row for each draw of a vector."""
    size = whole_number(size, "The size", 0)
    if size * getattr(dist, "size", 1) > MOST_DRAWS:
        raise LimitError(f"A sample is limited to {MOST_DRAWS:,} numbers.")
    require_numeric(free_symbols_of(dist.formulas()), "A sample")
    dist.require_proper()
    found = Sampler(seed).draws(dist, (size, 1), {})
    if np.isnan(found).any():
        raise UnsupportedError(f"Draws from {dist} do not fit in double precision.")
    return as_given(found, dist.is_discrete)


def as_given(draws: Array, is_discrete: bool) -> Array:
    """As users get them: a column as a flat array, and counts as integers where they fit."""
    draws = draws[:, 0] if draws.shape[1] == 1 else draws
    fits = is_discrete and np.all((draws == np.floor(draws)) & (abs(draws) < 2**63))
    return draws.astype(np.int64 if fits else float)


class Sampler:
    """One stream of random numbers, and the tables that were made for it."""

    def __init__(self, seed: Any) -> None:
        try:
            self.generator = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise ModelError(
                f"The seed must be a whole number from 0, or a NumPy Generator, not {seed!r}."
            ) from None
        self._tables: dict[tuple[object, ...], Inversion] = {}

    def draws(self, law: Any, shape: Shape, columns: Columns) -> Array:
        """Doubles, with nan where the parameters are not valid. A vector fills its row."""
        try:
            with np.errstate(all="ignore"):
                return np.asarray(self._draws(law, shape, columns), dtype=float)
        except (OverflowError, ValueError) as error:
            if isinstance(error, ModelError):
                raise
            raise LimitError(f"NumPy cannot draw from {law}: {error}.") from error

    def _draws(self, law: Any, shape: Shape, columns: Columns) -> Array:
        name = type(law).__name__
        if name in _NAMED:
            return self._named(law, shape, columns)
        if isinstance(law, Choice):
            if law.is_numeric:
                masses = np.array(listed_masses(law))
                position = self.generator.choice(law.count, shape, p=masses / masses.sum())
                return evaluated(law.args[0], {})[0, position]
            weights = [law.weight_at(rational(k + 1)) for k in range(law.count)]
            chosen = self._chosen(weights, shape, columns)
            return evaluated(law.value_at(POSITION), {**columns, POSITION: chosen + 1})
        if name == "Categorical":
            return 1 + self._chosen(law.shares, shape, columns)
        if name in ("Dirichlet", "Multinomial"):
            return self._vector(law, shape[0], columns)
        if isinstance(law, Mixture):
            chosen = self._chosen(law.args[0], shape, columns)
            parts = [self._draws(part, shape, columns) for part in law.args[1]]
            return np.select([chosen == k for k in range(len(parts))], parts, np.nan)
        if isinstance(law, Transformed):
            u = law.dummy()
            return evaluated(law.forward(u), {**columns, u: self.draws(law.base, shape, columns)})
        if isinstance(law, Truncated) and (
            not law.is_numeric
            or law.args[0].is_proper
            and law.base == law.args[0]
            and roughly(Value.of(law.kept)) > _LEAST_KEPT
        ):
            return self._redrawn(law, shape, columns)
        return self._tabulated(law, shape, columns)

    def _tabulated(self, law: Distribution, shape: Shape, columns: Columns) -> Array:
        """Through a table of its density, for each set of values that its symbols have."""
        names = sorted(free_symbols_of(law.formulas()), key=str)
        if not names:
            return self._table(law, {}).draws(self.generator, shape)
        cells = np.stack([np.broadcast_to(columns[x], shape).ravel() for x in names], axis=1)
        found = np.full(len(cells), np.nan)
        points = np.unique(cells[np.isfinite(cells).all(axis=1)], axis=0)
        if len(points) > _MOST_TABLES:
            raise UnsupportedError(
                f"A Density that is no named family is drawn through a table for each value of "
                f"{', '.join(map(str, names))}, which is limited to {_MOST_TABLES} tables."
            )
        for point in points:
            rows = (cells == point).all(axis=1)
            values = dict(zip(names, map(to_expr, point.tolist()), strict=True))
            found[rows] = self._table(law, values).draws(self.generator, (rows.sum(),))
        return found.reshape(shape)

    def _table(self, law: Any, values: dict[Symbol, Expr]) -> Inversion:
        key = type(law), law.args, *values.values()
        if key not in self._tables:
            self._tables[key] = Inversion(law.substituted(values) if values else law)
        return self._tables[key]

    def _named(self, law: Distribution, shape: Shape, columns: Columns) -> Array:
        draw = _NAMED[type(law).__name__]
        args = [evaluated(arg, columns) for arg in law.args]
        is_valid = evaluated(law.domain(), columns) == 1
        for arg in args:
            is_valid = is_valid & np.isfinite(arg)
        if is_valid.all():
            return draw(self.generator, shape, *args)
        found, is_valid = np.full(shape, np.nan), np.broadcast_to(is_valid, shape)
        valid = (np.broadcast_to(arg, shape)[is_valid] for arg in args)
        found[is_valid] = draw(self.generator, is_valid.sum(), *valid)
        return found

    def _chosen(self, weights: Any, shape: Shape, columns: Columns) -> Array:
        """Positions from 0, in proportion to the weights."""
        totals = list(itertools.accumulate(evaluated(weight, columns) for weight in weights))
        target = self.generator.random(shape) * totals[-1]
        return sum((target >= total for total in totals[:-1]), 0 * target)

    def _vector(self, law: Any, rows: int, columns: Columns) -> Array:
        shares = np.broadcast_to(evaluated(law.args[-1], columns), (rows, law.size))
        if law.is_discrete:
            trials = _whole(np.ravel(evaluated(law.args[0], columns)))
            return self.generator.multinomial(trials, shares / shares.sum(axis=1, keepdims=True))
        # Gamma(a) is Gamma(a + 1) U^(1/a); in logarithms, small shapes do not underflow.
        logs = np.log(self.generator.standard_gamma(shares + 1))
        logs -= self.generator.standard_exponential(shares.shape) / shares
        parts = np.exp(logs - logs.max(axis=1, keepdims=True))
        return parts / parts.sum(axis=1, keepdims=True)

    def _redrawn(self, law: Truncated, shape: Shape, columns: Columns) -> Array:
        """Each draw that falls outside is made again, with the parameters of its own cell."""
        base, *ends = law.args
        used = free_symbols_of(law.formulas())
        found = np.full(shape, np.nan)
        rows = np.arange(shape[0])
        for _ in range(_MOST_REDRAWS):
            own = {x: _rows_of(columns[x], rows) for x in used}
            lower, upper = (evaluated(end, own) for end in ends)
            tried, held = self.draws(base, (len(rows), shape[1]), own), found[rows]
            found[rows] = np.where(
                np.isnan(held) & (lower <= tried) & (tried <= upper), tried, held
            )
            rows = rows[(np.isnan(found[rows]) & ~np.isnan(tried)).any(axis=1)]
            if not len(rows):
                return found
        raise LimitError(
            f"Drawing from {law} is limited to {_MOST_REDRAWS:,} tries, and its range is so far "
            "out in a tail that some draws missed it every time."
        )


def _rows_of(values: Array, rows: Array) -> Array:
    return values[rows] if np.ndim(values) and len(values) > 1 else values
