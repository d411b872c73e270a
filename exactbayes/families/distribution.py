"""`Distribution`: what users ask of any distribution, written once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from typing import Any, TypeVar

import sympy

from exactbayes.algebra.conditions import FALSE, AllOf, AtMost, Condition
from exactbayes.algebra.elementary import base_and_exponent, power, sqrt
from exactbayes.algebra.node import (
    HALF,
    NOT_FINITE,
    ONE,
    UNDEFINED,
    ZERO,
    Expr,
    Symbol,
    free_symbols,
)
from exactbayes.algebra.tidy import tidy
from exactbayes.display.shown import Shown
from exactbayes.display.steps import Call, Phrase, Steps, phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ImproperError, ModelError
from exactbayes.families.law import Law, by_cases, log_probability
from exactbayes.families.parameters import Parameter
from exactbayes.families.summary_steps import with_last_step
from exactbayes.families.support import Support
from exactbayes.values.conversion import is_vector, to_scalar
from exactbayes.values.inquiry import Inquiry
from exactbayes.values.scope import Requirement, Scope, scope_of
from exactbayes.values.value import Value

D = TypeVar("D", bound="Distribution")


class Distribution(Shown, Law):
    """The distribution of one variable. Its methods have SciPy's names, and give Values.

    >>> eb.Beta(2, 3).cdf(0.5).expr
    11/16
    """

    def _bind(self, *given: object) -> None:
        """For a family's __init__: converts the parameters, in order, and checks them."""
        pairs = zip(self.parameters, given, strict=True)
        self._set(args=tuple(self._checked(parameter, value) for parameter, value in pairs))
        self._require(self.constraint())
        if not all(arg.is_Rational for arg in self.args):
            # An answer accepts every parameter's symbols, even those that it is free of.
            self._set(
                scope=self.scope | Scope((), frozenset().union(*map(free_symbols, self.args)))
            )

    def _checked(self, parameter: Parameter, given: object) -> Expr:
        """One argument as an expression. Its domain joins the conditions."""
        name = f"{type(self).__name__}'s {parameter.name}"
        value = to_scalar(given, name)
        if hasattr(given, "scope"):
            self._set(scope=self.scope | scope_of(given))
        condition = parameter.domain.holds_for(value)
        if condition is FALSE or (
            condition is not ONE and self.scope.known.holds(condition) is False
        ):
            raise ModelError(
                f"{name} must be {parameter.domain.description}, not {to_text(value)}."
            )
        self._require(condition)
        return value

    def _require(self, condition: Expr) -> None:
        if condition is FALSE:
            needed = self.general().constraint() if self.parameters else condition
            wording = to_text(needed).replace("·", "")
            raise ModelError(f"{self} is not a distribution: it needs {wording}.")
        if condition is not ONE:
            needed_by = phrase("{}", type(self).__name__)
            self._set(scope=self.scope.requiring(condition, ModelError, needed_by))

    def _value(
        self, formula: Expr, scope: Scope | None = None, reason: Phrase | None = None
    ) -> Value:
        scope = scope or self.scope
        if scope.requirements:
            formula = scope.known.refined(formula)
        return Value.of(formula, scope, self.origin.steps, reason)

    def require_proper(self) -> None:
        """Raises ImproperError unless there are probabilities to speak of."""

    def _each(self, given: object, method: str, formula: Callable[[Expr], Expr]) -> Any:
        """A Value for one argument, and a list of them for a vector."""
        self.require_proper()
        if is_vector(given):
            return [self._each(entry, method, formula) for entry in _in_order(given, "x")]
        x = self._point(given, "x")
        value = self._value(formula(x), self.scope | scope_of(given))
        return value.answering(Inquiry(self, method, (x,)))

    def _point(self, given: object, name: str) -> Expr:
        return to_scalar(given, name)

    def _probability(self, given: object, name: str) -> Value:
        self.require_proper()
        p = to_scalar(given, name)
        valid = AllOf(AtMost(ZERO, p), AtMost(p, ONE))
        if valid is FALSE:
            raise ModelError(f"{name} must be between 0 and 1, not {to_text(p)}.")
        scope = (self.scope | scope_of(given)).requiring(valid, ModelError, phrase("A probability"))
        return self._value(p, scope)

    def _each_quantile(self, given: object, method: str, formula: Callable[[Expr], Expr]) -> Any:
        if is_vector(given):
            return [self._each_quantile(p, method, formula) for p in _in_order(given, "p")]
        share = self._probability(given, "p")
        p = share.formula
        # An end of the support moves where a parameter's value takes all the mass from it.
        may_be_an_end = p in (ZERO, ONE) or bool(free_symbols(p))
        inquiry = Inquiry(self, method, (p,), is_generic=may_be_an_end)
        return self._value(formula(p), share.scope).answering(inquiry)

    def _level(self, given: object) -> Value:
        if is_vector(given):
            raise ModelError("The level must be a single number, not a list.")
        return self._probability(given, "The level")

    def _summary(self, value: Value, method: str) -> Value:
        inquiry = Inquiry(self, method, is_generic=method == "mode")
        return with_last_step(value, self, method).answering(inquiry)

    def _moment(self, formula: Callable[[], Expr]) -> Value:
        self.require_proper()
        found = formula()
        may_diverge = any(part in NOT_FINITE for part in _outcomes(found))
        return self._value(found, reason=self.divergence_reason() if may_diverge else None)

    def divergence_reason(self) -> Phrase:
        """Why a moment is infinite or undefined."""
        from exactbayes.families.expectation import tail_reason

        return tail_reason(self)

    def pdf(self, x: object) -> Any:
        """The density at x; for a discrete distribution, the same as `pmf`."""
        return self._each(x, "pdf", self.density_at)

    def pmf(self, x: object) -> Any:
        """P(X = x), of a discrete distribution."""
        if not self.is_discrete:
            name = type(self).__name__ if self.parameters else "This distribution"
            raise ModelError(f"{name} is not discrete, so it has no pmf; see pdf and prob.")
        return self.pdf(x)

    def logpdf(self, x: object) -> Any:
        return self._each(x, "logpdf", self.log_density_at)

    def logpmf(self, x: object) -> Any:
        self.pmf([])
        return self.logpdf(x)

    def cdf(self, x: object) -> Any:
        """P(X <= x)."""
        return self._each(x, "cdf", self.below)

    def sf(self, x: object) -> Any:
        """P(X > x)."""
        return self._each(x, "sf", self.above)

    def logcdf(self, x: object) -> Any:
        return self._each(x, "logcdf", lambda at: log_probability(self.below(at), self.above(at)))

    def logsf(self, x: object) -> Any:
        return self._each(x, "logsf", lambda at: log_probability(self.above(at), self.below(at)))

    def quantile(self, p: object) -> Any:
        """The least x with cdf(x) >= p."""
        return self._each_quantile(p, "quantile", lambda below: self.quantile_at(below, 1 - below))

    ppf = quantile

    def isf(self, p: object) -> Any:
        """The least x with sf(x) <= p."""
        return self._each_quantile(p, "isf", lambda above: self.quantile_at(1 - above, above))

    def median(self) -> Value:
        median: Value = self.quantile(HALF)
        return median

    def interval(self, level: object = 0.95) -> tuple[Value, Value]:
        """The central interval, with (1 - level)/2 in each tail."""
        tail = (1 - self._level(level)) / 2
        return self.quantile(tail), self.isf(tail)

    def hdi(self, level: object = 0.95) -> list[tuple[Value, Value]]:
        """The highest-density set, as a list of intervals. Counts that tie are all included.

        >>> [(lower, upper)] = eb.Beta(30, 12).hdi(0.95)
        >>> lower.digits(6), upper.digits(6)
        (Decimal('0.578065'), Decimal('0.844841'))
        """
        from exactbayes.families.hdi import highest_set

        mass = self._level(level)
        if mass.formula is ZERO:
            raise ModelError("The level of a highest-density set must be above 0.")
        intervals, scope = highest_set(self, mass.formula), mass.scope
        return [
            (self._value(lower, scope), self._value(upper, scope)) for lower, upper in intervals
        ]

    def mean(self) -> Value:
        return self._summary(self._moment(self.mean_formula), "mean")

    def var(self) -> Value:
        return self._summary(self._moment(self.variance_formula), "var")

    def std(self) -> Value:
        spread = self._moment(lambda: by_cases(self.variance_formula(), self._square_root))
        return self._summary(spread, "std")

    def sd(self) -> Value:
        """The same as `std`."""
        return self.std()

    def _square_root(self, variance: Expr) -> Expr:
        """The squares of positive symbolic factors come out from under the root."""
        powers = map(base_and_exponent, sympy.Mul.make_args(variance))
        is_positive = self.scope.known.is_positive
        outside = sympy.Mul(
            *(
                power(b, k / 2)
                for b, k in powers
                if free_symbols(b) and k.is_even and is_positive(b)
            )
        )
        return outside * sqrt(variance / outside**2)

    def moment(self, order: int) -> Value:
        """E[X^order]."""
        k = to_scalar(order, "The order")
        if not k.is_Integer or k < 0:
            raise ModelError(
                f"The order must be a whole number from 0, not {to_text(k)}; see expect."
            )
        return self._moment(lambda: self.moment_formula(int(k)) if k else ONE)

    def mode(self) -> Value:
        """Where the density is greatest; of several such counts, the least."""
        self.require_proper()
        found = self.mode_formula()
        is_shared = UNDEFINED in _outcomes(found)
        mode = self._value(found, reason=phrase("no one point is highest") if is_shared else None)
        return self._summary(mode, "mode")

    def entropy(self) -> Value:
        """In nats."""
        return self._moment(self.entropy_formula)

    def expect(self, function: object) -> Value:
        """The mean of a function of the variable, given as text or as a SymPy expression.

        >>> eb.Beta(2, 3).expect("x/(1 - x)")
        1
        """
        from exactbayes.families.expectation import function_and_variable

        formula, x = function_and_variable(self, function)
        return self._moment(lambda: self.expectation(formula, x, self.scope.known))

    def prob(self, event: str) -> Value:
        """The probability of an event about the variable.

        >>> eb.Binomial(4, 1/2).prob("1 <= y < 4")
        7/8
        """
        from exactbayes.families.expectation import function_and_variable

        if not isinstance(event, str):
            raise ModelError(f'An event is written as text, such as "x > 0"; {event!r} is not.')
        holds, x = function_and_variable(self, event)
        if not (isinstance(holds, Condition) or holds in (ZERO, ONE)):
            raise ModelError(f"prob needs an event such as {to_text(holds)} > 0, not a quantity.")
        own = self.origin.variable.name
        is_another = self.origin.source and x.name not in (own, own.rstrip("'"), "x")
        if free_symbols(holds) and (is_another or x not in free_symbols(holds)):
            raise ModelError(f"Write the event in terms of {own}, which is the variable here.")
        self.require_proper()
        return self._value(self.expectation(holds, x, self.scope.known))

    @property
    def params(self) -> dict[str, Any]:
        """By canonical name."""
        pairs = zip(self.parameters, self.args, strict=False)
        return {parameter.name: self._value(value) for parameter, value in pairs}

    @property
    def support(self) -> Support:
        return Support.of(self.span(), self.scope)

    @property
    def kernel(self) -> Value:
        """The density without its constant factors and its support."""
        from exactbayes.families.recognition import kernel_formula

        return Value.of(kernel_formula(self), self.scope, self.origin.steps)

    @property
    def conditions(self) -> tuple[Requirement, ...]:
        """What must hold of its symbols."""
        return self.scope.requirements

    @property
    def is_proper(self) -> bool | None:
        """None where that is undecided, or depends on symbols; `steps()` says which."""
        return None if any(c.error is ImproperError for c in self.conditions) else True

    def steps(self) -> Steps:
        """How it was derived."""
        return self.origin.steps

    @property
    def open_names(self) -> frozenset[Symbol]:
        """Those that `subs` accepts."""
        return self.scope.names.union(*map(free_symbols, self.formulas()))

    def subs(self, **values: object) -> Distribution:
        """With values for some symbols. Its conditions are checked, and those left are carried."""
        if self.origin.source:
            return self.origin.source.subs(values)
        given = self.scope.values_for(values, *self.formulas())
        scope = self.scope.given(given)
        changed: Distribution = self.substituted(given)  # type: ignore[assignment]
        return changed.derived(scope, self.origin)

    def given(self, *names: str, **values: object) -> Distribution:
        """Of a posterior marginal: the conditional with these other unknowns held fixed."""
        if not self.origin.source:
            raise ModelError("given needs a distribution that came from a model.")
        return self.origin.source.given(names, values)

    def as_family(self, family: type[D]) -> D:
        """The same distribution as a member of another family.

        >>> eb.Uniform(0, 1).as_family(eb.Beta)
        Beta(1, 1)
        """
        from exactbayes.families.recognition import as_family

        return as_family(self, family)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """The density, on matplotlib Axes, which it returns."""
        from exactbayes.families.plotting import plot_distribution

        return plot_distribution(self, ax, **options)

    def sample(self, size: int, seed: object = None) -> Any:
        """Random draws, as a NumPy array."""
        from exactbayes.families.sampling import sample

        return sample(self, size, seed)

    def to_scipy(self) -> Any:
        """As a frozen SciPy distribution, in double precision."""
        from exactbayes.families.scipy_bridge import to_scipy

        return to_scipy(self)

    def shown(self) -> object:
        pairs = zip(self.parameters, self.args, strict=True)
        written = tuple((p.name if p.is_keyword else "", tidy(value)) for p, value in pairs)
        return Call(type(self).__name__, written)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        return _comparable(self.args, self.scope) == _comparable(other.args, other.scope)

    def __hash__(self) -> int:
        return hash(type(self).__name__)


def _in_order(vector: Any, name: str) -> Any:
    if isinstance(vector, Mapping | Set):
        raise ModelError(f"{name} must be a number or a list, not a {type(vector).__name__}.")
    return vector


def _comparable(args: tuple[Any, ...], scope: Scope) -> list[Any]:
    from exactbayes.algebra.vectors import entries, length

    def comparable(arg: Any) -> Any:
        if isinstance(arg, tuple) or length(arg) is not None:
            return _comparable(arg if isinstance(arg, tuple) else entries(arg), scope)
        return Value.of(arg, scope) if hasattr(arg, "is_Atom") else arg

    return [comparable(arg) for arg in args]


def _outcomes(expr: Expr) -> list[Expr]:
    """The branches of any If at the top."""
    found: list[Expr] = []
    by_cases(expr, lambda branch: found.append(branch) or branch)  # type: ignore[func-returns-value]
    return found
