"""`Posterior`: a model with what was observed, and the questions that can be put to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactbayes.algebra.conditions import TRUE
from exactbayes.algebra.node import Expr, Symbol, free_symbols, symbol
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Vector
from exactbayes.display.shown import Shown
from exactbayes.display.steps import DensityOf, Step, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import (
    ImproperError,
    ModelError,
    UnsupportedError,
    near_miss,
)
from exactbayes.families.distribution import Distribution
from exactbayes.families.recognition import is_in_same_family
from exactbayes.inference import model_steps, narration
from exactbayes.inference.assembly import assemble
from exactbayes.inference.evidence import evidence
from exactbayes.inference.factorisation import Factorisation
from exactbayes.inference.marginals import marginal, vector_marginal
from exactbayes.inference.observations import Observations
from exactbayes.inference.plates import find_plates
from exactbayes.inference.program import Program, read_values
from exactbayes.inference.replicates import predicting, with_more
from exactbayes.language.source import between_commas
from exactbayes.values.frozen import Frozen
from exactbayes.values.inquiry import Inquiry
from exactbayes.values.scope import Requirement
from exactbayes.values.value import Value

if TYPE_CHECKING:
    from exactbayes.inference.model import Model
    from exactbayes.inference.shrinkage import Shrinkage
    from exactbayes.inference.summary import Summary


class Posterior(Shown, Frozen):
    """What `Model.observe` gives.

    >>> post = eb.Model("theta ~ Beta(a, b); y ~ Binomial(n, theta)").observe("y")
    >>> post["theta"]
    Beta(a + y, b + n - y)
    """

    model: Model
    program: Program
    observations: Observations
    _answers: dict[object, Any]

    @staticmethod
    def of(model: Model, program: Program) -> Posterior:
        posterior = object.__new__(Posterior)
        posterior._set(
            model=model, program=program, observations=Observations.of(program), _answers={}
        )
        return posterior

    def _remembered(self, key: object, work: Callable[[], Any]) -> Any:
        if key not in self._answers:
            self._answers[key] = work()
        return self._answers[key]

    def observe(self, /, *facts: str, **values: object) -> Posterior:
        """With more data. A variable that already has its value is observed once more.

        >>> model = eb.Model("p ~ Beta(1, 1); y ~ Binomial(n, p)")
        >>> model.observe(y=3, n=10).observe(y=1, n=5)["p"]
        Beta(5, 12)
        """
        return Posterior.of(self.model, with_more(self.program, self.program.news(facts, values)))

    def given(self, /, *facts: str, **values: object) -> Posterior:
        """Conditional on more about the same variables. Unlike `observe`, it never adds a draw."""
        network, news = self.observations.network, self.program.news(facts, values)
        events = [fact for fact in news.facts if network.expanded(fact) is not TRUE]
        program = self.program.joined(replace(news, facts=tuple(events)))
        return self if program == self.program else Posterior.of(self.model, program)

    @property
    def open_names(self) -> frozenset[Symbol]:
        """Those that `subs` accepts."""
        return self.observations.scope.names

    def subs(self, /, **values: object) -> Posterior:
        """With values for constants, or for data that were left as symbols."""
        given, names = read_values(values), self.open_names
        for name in given.keys() - names:
            hint = near_miss(name.name, (known.name for known in names))
            raise ModelError(f"There is no symbol {name.name} here to give a value to.{hint}")
        return Posterior.of(self.model, self.program.joined(Program((), tuple(given.items()))))

    @property
    def unknowns(self) -> tuple[str, ...]:
        """The names of the random variables that are not observed."""
        variables = self.observations.network.variables
        return tuple(
            name.name
            for v in variables
            if v.unknowns
            for name in v.names
            if not self.program.is_observed(name)
        )

    @property
    def conditions(self) -> tuple[Requirement, ...]:
        """What must hold of the constants and of symbolic data."""
        return self.observations.scope.requirements

    def __getitem__(self, question: str | tuple[str, ...]) -> Any:
        """The distribution of a variable or of an expression; of several, the joint one."""
        if isinstance(question, tuple) and len(question) > 1:
            from exactbayes.inference.joint_distribution import JointDistribution

            return self._remembered(question, lambda: JointDistribution(self, question))
        text = question[0] if isinstance(question, tuple) and question else question
        return self.distribution_of(self.observations.read(text))

    def distribution_of(self, written: Expr) -> Distribution:
        found: Distribution = self._remembered(written, lambda: self._derived(written))
        return found

    def _derived(self, written: Expr) -> Distribution:
        observations = self.observations.reaching([written])
        network = observations.network
        expanded = network.expanded(observations.with_indices(written))
        if not any(x in network.unknowns or network.is_latent(x) for x in free_symbols(expanded)):
            hint = " predict gives that of a new one." if written in self.program.owner else ""
            raise ModelError(
                f"{to_text(written)} is given or constant, so it has no distribution.{hint}"
            )
        if isinstance(expanded, Vector):
            law = vector_marginal(observations, written, expanded)
        else:
            law = marginal(assemble(observations, [written]), written)
        return law.derived(law.scope, replace(law.origin, source=Question(self, written)))

    def prob(self, event: str) -> Value:
        """The posterior probability of an event, which may have conditions after a bar.

        >>> eb.Model("p ~ Beta(1, 1); y ~ Binomial(3, p)").observe(y=3).prob("p > 1/2").expr
        15/16
        """
        from exactbayes.inference.probabilities import posterior_probability

        if isinstance(event, str) and event.count("|") == 1:
            asked, conditions = event.split("|")
            facts = list(map(str.strip, between_commas(conditions)))
            if self._has_bare_vector(asked) and any(map(self._has_bare_vector, facts)):
                raise UnsupportedError(
                    "A vector's bare name is any one element before the bar, but every element "
                    "after it. Name the elements, as in x[1]."
                )
            return self.given(*facts).prob(asked)
        written = self.observations.read(event, "An event")
        chance: Value = self._remembered(
            ("prob", written),
            lambda: posterior_probability(assemble(self.observations, [written]), written),
        )
        return chance.answering(Inquiry(self, "prob", (event,)))

    def _has_bare_vector(self, text: str) -> bool:
        written = self.program.read(text, "An event")
        return bool(self.observations.with_indices(written) != written)

    def predict(self, name: str, /, **constants: object) -> Distribution:
        """The distribution of one new observation, for which constants may have new values.

        An expression such as "sum(y)" or "y[1]" is of a whole new set of them.

        >>> eb.Model("p ~ Beta(1, 1); y ~ Binomial(n, p)").observe(y=3, n=10).predict("y", n=5)
        BetaBinomial(5, 4, 8)
        """
        written = self.program.read(name, "A name")
        self.observations.check_names(written)
        program, new = predicting(self.program, written, constants)
        return Posterior.of(self.model, program).distribution_of(new)

    @cached_property
    def _factorisation(self) -> Factorisation:
        """Of all the unknowns that matter to the data, and of any whose prior is a bare Density."""
        variables = self.observations.network.variables
        vague = [
            u.symbol for v in variables if not v.is_normalised and not v.plate for u in v.unknowns
        ]
        return Factorisation(assemble(self.observations, vague).joint)

    @property
    def is_proper(self) -> bool | None:
        """None where that is undecided, or depends on symbols; `steps()` says which."""
        try:
            found = self._factorisation
            verdict = found.propriety.verdict
        except ImproperError:
            return False
        except UnsupportedError:
            return self.observations.are_proper(self.observations.network.variables) or None
        is_conditional = any(r.error is ImproperError for r in found.core.scope.requirements)
        return None if verdict and is_conditional else verdict

    def evidence(self) -> Value:
        """The probability, or the density, of what was observed.

        >>> eb.Model("p ~ Uniform(0, 1); y ~ Binomial(n, p)").observe("y").evidence()
        1/(n + 1)
        """
        return evidence(self.observations)

    def likelihood(self) -> Value:
        """The probability or density of the observations, as a function of the parameters."""
        from exactbayes.inference.estimates import likelihood_value

        return likelihood_value(self.observations)

    def mle(self, name: str) -> Value:
        """The maximum likelihood estimate of an unknown, or of a constant that has no prior.

        >>> eb.Model("y[i] ~ Poisson(rate)").observe(y=[2, 4, 9]).mle("rate")
        5
        """
        from exactbayes.inference.estimates import mle

        estimate = mle(self.observations, self.observations.read(name, "A name"))
        return estimate.answering(Inquiry(self, "mle", (name,), is_generic=True))

    def shrinkage(self, name: str) -> Shrinkage:
        """The posterior mean as a weighted average of the prior mean and the MLE.

        >>> eb.Model("p ~ Beta(a, b); y ~ Binomial(n, p)").observe("y").shrinkage("p").prior_weight
        (a + b)/(a + b + n)
        """
        from exactbayes.inference.shrinkage import shrinkage

        return shrinkage(self, name)

    @cached_property
    def before_data(self) -> Posterior:
        """The model with the same constants, and nothing observed."""
        own = {
            name: value
            for name, value in self.observations.network.values.items()
            if name not in self.program.owner
        }
        base = Program(self.model.program.statements)
        names = base.names | find_plates(base)[2]
        constants = tuple(pair for pair in own.items() if pair[0] in names)
        return Posterior.of(self.model, base.joined(Program((), constants)))

    def is_conjugate(self, name: str) -> bool:
        """Whether the posterior is in a family that also holds the prior, whatever the data."""
        prior = self.before_data[name]
        if not is_in_same_family(prior, self[name]):
            return False
        # One datum can keep the family by accident, as a count of 0 often does.
        general = Posterior.of(self.model, self.program.with_data_as_symbols())
        return is_in_same_family(prior, general[name])

    def summary(self, level: object = 0.95) -> Summary:
        """A table of each unknown's prior beside its posterior."""
        from exactbayes.inference.summary import summary

        return summary(self, level)

    def steps(self) -> Steps:
        """The derivation: for one unknown its posterior's, and otherwise of each in turn."""
        network, observations = self.observations.network, self.observations
        unknowns = [v for v in observations.informed if v.unknowns] or [
            v for v in network.variables if not observations.is_observed_by_event(v)
        ]
        names = [name for v in unknowns if v.unknowns and not v.plate for name in v.names]
        try:
            if len(names) == 1:
                return self.distribution_of(names[0]).steps()
            found = self._factorisation
            last = found.core.symbols or [e.unknown.symbol for e in found.core.eliminated[-1:]]
            if len(last) == 1 and last[0] in names:
                return self.distribution_of(last[0]).steps()
            verdict = narration.propriety(found.propriety.finite_if, found.propriety.reason)
            return Steps((*found.steps, verdict))
        except (ImproperError, UnsupportedError) as error:
            so_far = model_steps.densities(network.variables, network.unknowns)
            return Steps((*so_far, Step("stop", (), phrase("{}", str(error)))))

    def plot(self, /, *names: str, ax: Any = None, **options: Any) -> Any:
        """Prior, scaled likelihood and posterior together; contours for two unknowns."""
        from exactbayes.inference.plotting import plot_posterior

        return plot_posterior(self, *names, ax=ax, **options)

    def shown(self) -> object:
        given = self.observations.data
        unknowns = tuple(map(symbol, self.unknowns))
        return (
            phrase("Posterior {}", DensityOf(unknowns, given))
            if unknowns
            else phrase("No unknowns, given {}", given)
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Posterior) and self.program == other.program

    def __hash__(self) -> int:
        return hash(self.program)

    def __reduce__(self) -> tuple[Any, ...]:
        return Posterior.of, (self.model, self.program)


@dataclass(frozen=True)
class Question:
    """Where a marginal came from. Asking again is what makes `subs` agree with the derivation."""

    posterior: Posterior
    written: Expr

    @property
    def asked(self) -> Expr:
        """With defined names written out."""
        return self.posterior.observations.network.expanded(self.written)

    def given(self, names: tuple[str, ...], values: dict[str, object]) -> Distribution:
        return self.posterior.given(*names, **values).distribution_of(self.written)

    def subs(self, values: dict[str, object]) -> Distribution:
        indices = {
            x: v for x, v in read_values(values).items() if x in self.posterior.program.indices
        }
        others = {name: value for name, value in values.items() if symbol(name) not in indices}
        written = (
            substitute(self.posterior.observations.with_indices(self.written), indices)
            if indices
            else self.written
        )
        return self.posterior.subs(**others).distribution_of(written)
