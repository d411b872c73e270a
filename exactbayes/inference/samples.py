"""Statistics of independent draws, as unknowns with distributions of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import TRUE, AtMost
from exactbayes.algebra.elementary import Exp, Log, sqrt
from exactbayes.algebra.indexed import ForAll, ProductOver, Summation
from exactbayes.algebra.node import HALF, ONE, Expr, Symbol, depends, symbol, walk
from exactbayes.algebra.substitution import replaced, substitute
from exactbayes.algebra.tidy import with_sums_split
from exactbayes.algebra.vectors import Element
from exactbayes.display.steps import Step
from exactbayes.display.text import to_text
from exactbayes.families.distribution import Distribution
from exactbayes.families.exponential import Exponential
from exactbayes.families.gamma import Gamma
from exactbayes.families.normal import Normal
from exactbayes.inference import model_steps
from exactbayes.inference.extremes import law_of_extreme
from exactbayes.inference.grouping import law_of_term
from exactbayes.inference.plates import Plate
from exactbayes.inference.summaries import statistics_in
from exactbayes.inference.totals import law_of_total
from exactbayes.inference.unknown import Unknown
from exactbayes.inference.variable import Variable


@dataclass(frozen=True)
class Statistics:
    values: dict[Expr, Expr]
    """Each in terms of plainer ones, or of the new unknowns and the elements set apart."""
    variables: tuple[Variable, ...]
    needs: Expr = TRUE
    """Of the sample's size."""


@dataclass(frozen=True)
class Sample:
    """An unknown vector whose elements are independent given the unknowns outside its plate."""

    variable: Variable
    plate: Plate
    apart: Sequence[Expr]
    """The elements that are wanted by themselves. The new unknowns are statistics of the rest."""
    known: Assumptions

    def named(self, statistics: Sequence[Expr]) -> Statistics | None:
        """None unless these sums, products or extremes have a joint distribution in closed form."""
        needs_every_element = any(statistic.has(ForAll) for statistic in statistics)
        if needs_every_element or (self.apart and not self._is_alike):
            return None
        if len(statistics) == 1 and (found := self._single(statistics[0])):
            return found
        split = {statistic: with_sums_split(statistic) for statistic in statistics}
        plain = statistics_in(sympy.Tuple(*split.values()), self._name)
        is_new = len(plain) == 1 and plain != list(statistics)
        found = self._single(plain[0]) if is_new else None
        found = found or (self._of_normal(plain) if plain else None)
        # The parts stay to be replaced, as sum(x + y) has one for each of two samples.
        return found and replace(found, values=split | found.values)

    @property
    def _name(self) -> Symbol:
        return self.variable.names[0]

    @property
    def _is_alike(self) -> bool:
        return not depends(self.variable.kernel.expr, self.plate.index)

    @property
    def _rest(self) -> Plate:
        return replace(self.plate, size=self.plate.size - len(self.apart))

    def _term(self, statistic: Expr) -> Expr | None:
        """At the plate's own index, if it is of one element at a time, over all of them."""
        own = {Element(self._name, statistic.variable): self.variable.at}
        term = replaced(statistic.body, own)
        is_whole = statistic.limits[1:] == self.plate.limits[1:]
        has_vector = any(isinstance(p, Element) and p.args[0].is_Symbol for p in walk(term))
        return term if is_whole and not (has_vector or depends(term, statistic.variable)) else None

    def _with_apart(self, statistic: Expr, of_rest: Expr) -> Expr:
        terms = (substitute(statistic.body, {statistic.variable: e.args[1]}) for e in self.apart)
        return statistic.combine(of_rest, *terms)

    def _symbol(self, statistic: Expr | str) -> Symbol:
        whole = symbol(f"other_{self._name.name}") if self.apart else self._name
        if isinstance(statistic, str):
            return symbol(f"{statistic}({whole.name})")
        return symbol(to_text(substitute(statistic, {self._name: whole})))

    def _unknown(
        self, x: Symbol, law: Distribution, describe: Callable[..., Step], needs: Expr
    ) -> Variable:
        # A Gamma that the model did not name should not win a tie against a chi-square.
        is_named = not isinstance(law, Gamma) or isinstance(self.variable.law, Gamma | Exponential)
        unknown = Unknown(x, law.is_discrete, law if is_named else None)
        kernel = law.kernel_at(x, self.known.plus(needs))
        return Variable((x,), law, x, kernel, (unknown,), steps=(describe(x, law),))

    def _at_least(self, count: int) -> Expr:
        return AtMost(self.plate.first + count - 1, self._rest.size)

    def _single(self, statistic: Expr) -> Statistics | None:
        needs = self._at_least(1) if self.apart else TRUE
        term, known = self._term(statistic), self.known.plus(needs)
        if term is None or self.known.holds(needs) is False:
            return None
        inside = self.plate.inside(known)
        if isinstance(statistic, Summation | ProductOver):
            is_product = isinstance(statistic, ProductOver)
            if is_product and not inside.plus(self.variable.kernel.condition).is_positive(term):
                return None
            change = Log if is_product else sympy.Add
            # The logarithm of a uniform has no name, but its negative has.
            for sign in (ONE, -ONE):
                each = law_of_term(self.variable, sign * change(term), inside)
                if law := each and law_of_total(each, self._rest, known):
                    body = sign * change(statistic.body)
                    x = self._symbol(Summation.unfolded(body, *statistic.limits))
                    value = Exp(sign * x) if is_product else sign * x
                    variable = self._unknown(x, law, model_steps.total, needs)
                    return Statistics(
                        {statistic: self._with_apart(statistic, value)}, (variable,), needs
                    )
            return None
        each = law_of_term(self.variable, term, inside)
        law = each and law_of_extreme(each, self._rest, type(statistic))
        if not law:
            return None
        x = self._symbol(statistic)
        variable = self._unknown(x, law, model_steps.extreme, needs)
        return Statistics({statistic: self._with_apart(statistic, x)}, (variable,), needs)

    def _of_normal(self, statistics: Sequence[Expr]) -> Statistics | None:
        """The sums of a normal sample and of its squares, through its mean and its variance."""
        law, at, needs = self.variable.law, self.variable.at, self._at_least(2)
        is_normal = isinstance(law, Normal) and self._is_alike
        if not is_normal or self.known.holds(needs) is False:
            return None
        size, (centre, sd) = self._rest.size - self.plate.first + 1, law.args
        mean, variance = self._symbol("mean"), self._symbol("var")
        sums = {at: size * mean, at**2: (size - 1) * variance + size * mean**2}
        if not all(isinstance(s, Summation) and self._term(s) in sums for s in statistics):
            return None
        shape = HALF * (size - 1)
        laws = {mean: Normal.of(centre, sd / sqrt(size)), variance: Gamma.of(shape, shape / sd**2)}
        return Statistics(
            {s: self._with_apart(s, sums[self._term(s)]) for s in statistics},
            tuple(
                self._unknown(*pair, model_steps.of_normal_sample, needs) for pair in laws.items()
            ),
            needs,
        )
