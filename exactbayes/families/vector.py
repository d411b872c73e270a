"""Vector parameters, and distributions of vectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Set
from functools import cached_property
from typing import Any, NoReturn

import sympy

from exactbayes.algebra.conditions import FALSE, AllOf
from exactbayes.algebra.node import Expr, free_symbols
from exactbayes.algebra.substitution import decided
from exactbayes.algebra.tidy import tidy
from exactbayes.algebra.vectors import Element, entries, length
from exactbayes.display.steps import Call
from exactbayes.errors import DataError, ModelError, UnsupportedError
from exactbayes.families.distribution import Distribution
from exactbayes.families.parameters import Parameter
from exactbayes.values.conversion import is_vector, to_expr, to_scalar
from exactbayes.values.scope import scope_of
from exactbayes.values.value import Value


def checked_vector(owner: Distribution, parameter: Parameter, given: object, least: int) -> Expr:
    """A vector of at least so many entries, each in the parameter's domain."""
    vector = to_expr(given, parameter.name)
    if (length(vector) or 0) < least:
        raise ModelError(
            f"{type(owner).__name__}'s {parameter.name} must be a list of {least} or more numbers."
        )
    before = held = owner.scope | scope_of(given)
    uses = Counter(x for entry in entries(vector) for x in free_symbols(entry))
    for position, entry in enumerate(entries(vector), 1):
        # Holding each against all the others would take time that grows with their square.
        is_apart = all(uses[x] == 1 for x in free_symbols(entry))
        owner._set(scope=before if is_apart else held)
        owner._checked(Parameter(f"{parameter.name}[{position}]", parameter.domain), entry)
        held |= owner.scope
    owner._set(scope=held)
    return vector


def total_of(vector: Expr) -> Expr:
    return sympy.Add(*entries(vector))


class VectorParameter(Distribution):
    """Its last parameter is a vector of known length."""

    takes_vectors = True

    @cached_property
    def shares(self) -> tuple[Expr, ...]:
        return entries(self.args[-1])

    @property
    def size(self) -> int:
        return len(self.shares)

    def _bind_chances(self, *given: object) -> None:
        """For parameters that end in probabilities, which must add up to 1."""
        pairs = zip(self.parameters, given[:-1], strict=False)
        scalars = [self._checked(parameter, value) for parameter, value in pairs]
        self._set(args=(*scalars, checked_vector(self, self.parameters[-1], given[-1], 1)))
        condition = decided(self.constraint())
        if condition is FALSE:
            raise ModelError(
                f"{type(self).__name__}'s p must add up to 1, "
                f"not {Value.of(total_of(self.args[-1]))}. Write a third as '1/3'."
            )
        self._require(condition)

    def domain(self) -> Expr:
        scalars = zip(self.parameters, self.args[:-1], strict=False)
        return AllOf(
            *(parameter.domain.holds_for(value) for parameter, value in scalars),
            *map(self.parameters[-1].domain.holds_for, self.shares),
            self.constraint(),
        )

    @property
    def params(self) -> dict[str, Any]:
        return super().params | {self.parameters[-1].name: list(map(self._value, self.shares))}

    def shown(self) -> object:
        written = (*map(tidy, self.args[:-1]), tuple(map(tidy, self.shares)))
        return Call(type(self).__name__, tuple(("", value) for value in written))


class VectorDistribution(VectorParameter):
    """The distribution of a vector. A summary is a list, with an entry for each component."""

    is_vector_valued = True

    def marginal(self, share: Expr) -> Distribution:
        """The distribution of the component that has this entry of the vector parameter."""
        raise NotImplementedError

    def covariance_formula(self, first: Expr, second: Expr) -> Expr:
        """Of two different components, given their entries of the vector parameter."""
        raise NotImplementedError

    def elements(self, x: Expr) -> list[Expr]:
        if length(x) not in (None, self.size):
            raise DataError(f"{self} has {self.size} components, not {length(x)}.")
        return [Element(x, k) for k in range(1, self.size + 1)]

    def component(self, k: int) -> Distribution:
        """The distribution of component k, counted from 1.

        >>> eb.Dirichlet([1, 2, 3]).component(2)
        Beta(2, 4)
        """
        position = to_scalar(k, "The component")
        if not (position.is_Integer and 1 <= position <= self.size):
            raise ModelError(f"The components are numbered from 1 to {self.size}, not {k}.")
        marginal = self.marginal(self.shares[int(position) - 1])
        return marginal.derived(self.scope, self.origin.without_source())

    def _by_component(self, summary: Callable[[Distribution], Any]) -> Any:
        return [summary(self.component(k)) for k in range(1, self.size + 1)]

    def _at_vector(self, given: Any, formula: Callable[[Expr], Expr]) -> Any:
        if not is_vector(given) or isinstance(given, Mapping | Set):
            raise ModelError(f"{self} needs a list of {self.size} values.")
        items = list(given)
        if all(map(is_vector, items)):
            return [self._at_vector(item, formula) for item in items]
        return self._value(formula(to_expr(items, "x")), self.scope | scope_of(items))

    def pdf(self, x: object) -> Any:
        """The density at a vector, or at each of a list of vectors."""
        return self._at_vector(x, self.density_at)

    def logpdf(self, x: object) -> Any:
        return self._at_vector(x, self.log_density_at)

    def mean(self) -> Any:
        return self._by_component(Distribution.mean)

    def var(self) -> Any:
        return self._by_component(Distribution.var)

    def std(self) -> Any:
        return self._by_component(Distribution.std)

    def moment(self, order: int) -> Any:
        return self._by_component(lambda component: component.moment(order))

    def median(self) -> Any:
        return self._by_component(Distribution.median)

    def interval(self, level: object = 0.95) -> Any:
        return self._by_component(lambda component: component.interval(level))

    def cov(self) -> list[list[Value]]:
        """The covariance matrix, by rows.

        >>> eb.Multinomial(4, [0.5, 0.5]).cov()
        [[1, -1], [-1, 1]]
        """
        variances = self.var()
        return [
            [
                variances[j] if j == k else self._value(self.covariance_formula(first, second))
                for k, second in enumerate(self.shares)
            ]
            for j, first in enumerate(self.shares)
        ]

    def _of_one_number(self, *_: object, **__: object) -> NoReturn:
        raise UnsupportedError(
            f"That is a question about one number, and {self} is a vector; ask a component(k)."
        )

    cdf = sf = logcdf = logsf = quantile = ppf = isf = hdi = expect = prob = _of_one_number
