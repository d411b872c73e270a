"""A distribution as one of SciPy's, frozen."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import Whole
from exactbayes.algebra.node import free_symbols_of
from exactbayes.display.optional import needing
from exactbayes.errors import UnsupportedError
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.heights import listed_masses
from exactbayes.families.mixture import Mixture
from exactbayes.families.transformed import Transformed
from exactbayes.values.functions import binary
from exactbayes.values.numeric import require_numeric
from exactbayes.values.value import Value

with needing("SciPy", "scipy"):
    import numpy as np
    from scipy import stats

_NAMED: dict[str, Callable[..., Any]] = {
    "Bernoulli": stats.bernoulli,
    "Beta": stats.beta,
    "BetaBinomial": lambda n, a, b: stats.betabinom(int(n), a, b),
    "BetaPrime": lambda a, b, scale: stats.betaprime(a, b, scale=scale),
    "Binomial": lambda n, p: stats.binom(int(n), p),
    "Categorical": lambda p: _listed(range(1, len(p) + 1), p),
    "Cauchy": stats.cauchy,
    "ChiSquared": stats.chi2,
    "Dirichlet": stats.dirichlet,
    "DiscreteUniform": lambda lower, upper: stats.randint(int(lower), int(upper) + 1),
    "Exponential": lambda rate: stats.expon(scale=1 / rate),
    "Gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "Geometric": stats.geom,
    "Hypergeometric": lambda *counts: stats.hypergeom(*map(int, counts)),
    "InverseGamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "Laplace": stats.laplace,
    "LogNormal": lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)),
    "Lomax": lambda shape, scale: stats.lomax(shape, scale=scale),
    "Multinomial": lambda n, p: stats.multinomial(int(n), p),
    "NegativeBinomial": stats.nbinom,
    "Normal": stats.norm,
    "Pareto": lambda shape, minimum: stats.pareto(shape, scale=minimum),
    "Poisson": stats.poisson,
    "StudentT": stats.t,
    "Uniform": lambda lower, upper: stats.uniform(lower, upper - lower),
    "Weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
}


def to_scipy(dist: Distribution) -> Any:
    """SciPy's own family where it has one; otherwise a wrapper that asks `dist` for each value."""
    require_numeric(free_symbols_of(dist.formulas()), "to_scipy")
    dist.require_proper()
    if isinstance(dist, Choice):
        return _listed([float(value) for value in dist.values], listed_masses(dist))
    if type(dist).__name__ in _NAMED:
        return _NAMED[type(dist).__name__](*map(_as_double, dist.params.values()))
    lower, upper = (float(Value.of(end)) for end in (dist.span().lower, dist.span().upper))
    if dist.is_discrete and not _takes_whole_values(dist):
        raise UnsupportedError(f"SciPy's counts are whole numbers, and those of {dist} may not be.")
    kind = _Discrete if dist.is_discrete else _Continuous
    return kind(dist, a=lower, b=upper, name=type(dist).__name__)()


def _as_double(parameter: Value | list[Value]) -> Any:
    if isinstance(parameter, list):
        return [*map(_as_double, parameter)]
    double = float(parameter)
    if math.isinf(double) or (not double and parameter):
        raise UnsupportedError(f"SciPy works in doubles, and {parameter} is beyond their range.")
    return double


def _listed(values: Any, masses: list[float]) -> Any:
    return stats.rv_discrete(values=(list(values), masses))()


def _takes_whole_values(dist: Distribution) -> bool:
    if isinstance(dist, Choice):
        return all(value.formula.is_Integer for value in dist.values)
    if isinstance(dist, Transformed):
        u = dist.dummy()
        is_whole = Assumptions([Whole(u)]).is_whole(dist.forward(u))
        return bool(is_whole) and _takes_whole_values(dist.base)
    inner = dist.components if isinstance(dist, Mixture) else [getattr(dist, "base", None)]
    return all(_takes_whole_values(part) for part in inner if part is not None)


def _asking(method: str) -> Callable[..., Any]:
    def asked(self: _Wrapper, points: Any) -> Any:
        answer = getattr(self.exact, method)
        return np.vectorize(lambda x: float(answer(binary(float(x)))), otypes=[float])(points)

    return asked


class _Wrapper:
    """The hooks that SciPy's base classes leave to a subclass."""

    def __new__(cls, *_: Any, **__: Any) -> Any:
        return object.__new__(cls)

    def __init__(self, exact: Distribution, **options: Any) -> None:
        self.exact = exact
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        """SciPy freezes a distribution by constructing it again from these."""
        return {**super()._updated_ctor_param(), "exact": self.exact}  # type: ignore[misc]

    _cdf, _sf, _ppf, _isf = map(_asking, ("cdf", "sf", "quantile", "isf"))

    def _munp(self, order: Any) -> float:
        return float(self.exact.moment(int(order)))

    def _stats(self, moments: str = "mv") -> tuple[float | None, ...]:
        mean = float(self.exact.mean()) if "m" in moments else None
        return mean, float(self.exact.var()) if "v" in moments else None, None, None

    def _rvs(self, size: Any = None, random_state: Any = None) -> Any:
        seed = int.from_bytes(random_state.bytes(16))
        return self.exact.sample(int(np.prod(size)), seed).reshape(size)


class _Continuous(_Wrapper, stats.rv_continuous):  # type: ignore[misc]
    _pdf, _logpdf = map(_asking, ("pdf", "logpdf"))


class _Discrete(_Wrapper, stats.rv_discrete):  # type: ignore[misc]
    _pmf, _logpmf = map(_asking, ("pmf", "logpmf"))
