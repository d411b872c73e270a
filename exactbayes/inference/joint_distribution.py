"""The joint posterior of several unknowns."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactbayes.algebra.blend import unblended
from exactbayes.algebra.node import ONE, Expr, Symbol, free_symbols
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.tidy import tidy
from exactbayes.display.shown import Shown
from exactbayes.display.steps import Steps
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.inference import narration
from exactbayes.inference.assembly import assemble
from exactbayes.inference.change_of_variable import changed
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.factorisation import Factorisation
from exactbayes.inference.finite import likeliest_point
from exactbayes.inference.joint import Joint
from exactbayes.inference.maximisation import greatest
from exactbayes.inference.numeric_core import nested_total
from exactbayes.values.conversion import to_scalar
from exactbayes.values.frozen import Frozen
from exactbayes.values.scope import Requirement
from exactbayes.values.value import Value

if TYPE_CHECKING:
    from exactbayes.inference.posterior import Posterior


class JointDistribution(Shown, Frozen):
    """What `post["a", "b"]` gives.

    >>> model = eb.Model("m ~ Flat(); v ~ Density(1/v, Reals(0, oo)); y ~ Normal(m, var=v)")
    >>> model.observe("y")["m", "v"].kernel
    exp(-(y - m)^2/(2*v)) / v^(3/2)
    """

    posterior: Posterior
    names: tuple[str, ...]
    variables: tuple[Symbol, ...]
    joint: Joint
    """Its unknowns are the variables, and any others that have no closed form."""

    def __init__(self, posterior: Posterior, names: tuple[str, ...]) -> None:
        observations = posterior.observations
        written = [observations.read(name) for name in names]
        assembled = assemble(observations, written, held=[w for w in written if w.is_Symbol])
        joint, variables = assembled.joint, []
        for name, question, as_written in zip(names, assembled.questions, written, strict=True):
            if question not in joint.symbols:
                others = (
                    x
                    for x in joint.symbols
                    if x in question.free_symbols
                    and x not in assembled.questions
                    and x not in variables
                )
                options = (
                    changed(joint, x, as_written, question) for x in others if as_written.is_Symbol
                )
                found = next(filter(None, options), None)
                if found is None:
                    raise UnsupportedError(
                        "A joint distribution is of unknowns by name, "
                        f"and {name} is not a separate one."
                    )
                joint, question = found.joint, as_written
            variables.append(question)
        if len(set(variables)) < len(variables):
            raise ModelError("A joint distribution needs different unknowns.")
        joint = eliminate(joint.linked_to(variables), keep=variables)
        self._set(posterior=posterior, names=names, variables=tuple(variables), joint=joint)

    @cached_property
    def unnormalised(self) -> Expr:
        """In the variables; zero outside the support."""
        others = [x for x in self.joint.symbols if x not in self.variables]
        return nested_total(self._moving, ONE, others)

    @property
    def _moving(self) -> Joint:
        return replace(self.joint, kernel=self.joint.kernel.split(*self.joint.symbols)[0])

    @cached_property
    def _factorisation(self) -> Factorisation:
        return Factorisation(self._moving)

    @property
    def kernel(self) -> Value:
        """The density without its constant factors and its support."""
        is_closed = len(self.joint.symbols) == len(self.variables)
        formula = unblended(self._moving.kernel.formula) if is_closed else self.unnormalised
        scope = self.joint.scope
        return Value.of(
            formula,
            type(scope)(scope.requirements, scope.names.union(self.variables)),
            self.steps(),
        )

    def pdf(self, *point: object) -> Value:
        """The density, or the mass, at one value for each variable."""
        if len(point) != len(self.variables):
            raise ModelError(f"pdf needs {len(self.variables)} values: {', '.join(self.names)}.")
        if any(isinstance(self.joint.unknown(x).prior, Choice) for x in self.variables):
            return self._by_chain_rule(point)
        values = {
            x: to_scalar(value, x.name) for x, value in zip(self.variables, point, strict=True)
        }
        scope = self._factorisation.scope
        return Value.of(
            substitute(self.unnormalised, values) / self._factorisation.total, scope, self.steps()
        )

    pmf = pdf

    def _by_chain_rule(self, point: tuple[object, ...]) -> Value:
        """The values of a Choice form no range to sum over, but each marginal can list them."""
        posterior, result = self.posterior, Value.of(ONE)
        for name, value in zip(self.names, point, strict=True):
            factor: Value = posterior[name].pdf(value)
            result *= factor
            if name == self.names[-1] or (not free_symbols(factor.formula) and not factor):
                break
            posterior = posterior.observe(**{name: value})
        return result

    def __getitem__(self, name: str) -> Distribution:
        marginal: Distribution = self.posterior[name]
        return marginal

    def prob(self, event: str) -> Value:
        return self.posterior.prob(event)

    def mean(self) -> list[Value]:
        return [self[name].mean() for name in self.names]

    def mode(self) -> list[Value]:
        """Where the joint density is greatest."""
        if len(self.joint.symbols) > len(self.variables):
            raise UnsupportedError("A joint mode needs the other unknowns to have closed forms.")
        if any(isinstance(unknown.prior, Choice) for unknown in self.joint.unknowns):
            raise UnsupportedError("A joint mode over a Choice is out of reach; compare its pmf.")
        scope = self._factorisation.scope
        if point := likeliest_point(self.joint):
            return [Value.of(point[x], scope, self.steps()) for x in self.variables]
        best, steps = greatest(self._moving.kernel, [*self.variables], self.variables, scope)
        found = Steps((*self.steps(), *steps))
        return [Value.of(tidy(best[x]), scope, found) for x in self.variables]

    def cov(self) -> list[list[Value]]:
        """The matrix of covariances."""
        means = dict(zip(self.names, self.mean(), strict=True))
        return [
            [
                self[a].var() if a == b else self[f"({a})*({b})"].mean() - means[a] * means[b]
                for b in self.names
            ]
            for a in self.names
        ]

    @property
    def is_proper(self) -> bool | None:
        return self.posterior.is_proper

    @property
    def conditions(self) -> tuple[Requirement, ...]:
        return self.joint.scope.requirements

    def steps(self) -> Steps:
        return Steps(self.joint.steps)

    def subs(self, **values: object) -> JointDistribution:
        return JointDistribution(self.posterior.subs(**values), self.names)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Contours, for two unknowns."""
        return self.posterior.plot(*self.names, ax=ax, **options)

    def shown(self) -> object:
        return narration.kernel_of(self.joint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JointDistribution) and (self.posterior, self.variables) == (
            other.posterior,
            other.variables,
        )

    def __hash__(self) -> int:
        return hash((self.posterior, self.variables))

    def __reduce__(self) -> tuple[Any, ...]:
        return JointDistribution, (self.posterior, self.names)
