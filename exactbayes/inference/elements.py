"""Elements and totals of unknown vectors, as scalar unknowns of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from exactbayes.algebra.indexed import OverIndex, Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import Expr, Symbol, depends, free_symbols, symbol, walk
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import rebuilt, replaced, substitute
from exactbayes.algebra.vectors import Element
from exactbayes.display.steps import phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.inference import model_steps
from exactbayes.inference.extremes import law_of_extreme
from exactbayes.inference.grouping import law_of_term
from exactbayes.inference.observations import Observations
from exactbayes.inference.plates import Plate
from exactbayes.inference.totals import law_of_total
from exactbayes.inference.unknown import Unknown, element_symbol
from exactbayes.inference.unrolling import MOST_UNROLLED
from exactbayes.inference.variable import Variable


class Scalars:
    """Rewrites expressions without unknown vectors, and gathers the variables that takes."""

    def __init__(self, observations: Observations, expressions: Sequence[Expr]) -> None:
        self._observations, self._network = observations, observations.network
        self._parts = [part for expr in expressions for part in walk(expr)]
        self._elements: dict[tuple[Plate, Expr], set[Symbol]] = {}
        self._totals: dict[Symbol, Variable] = {}
        self.scope = observations.scope
        self.expressions = [self._rewritten(expr) for expr in expressions]
        self._require_distinct_indices()
        found = [self._at_index(*key, wanted) for key, wanted in self._elements.items()]
        self.variables = [*self._totals.values(), *(v for _, each in found for v in each)]
        self.correction = Kernel.product(kernel for kernel, _ in found)
        """Swaps a plate's integrated term at each such index for the term with its unknowns."""

    def _rewritten(self, expr: Expr) -> Expr:
        network = self._network
        latent = [y for y in free_symbols(expr) if y in network.plates and network.is_latent(y)]
        if not latent:
            return expr
        if isinstance(expr, Element) and expr.args[0] in latent:
            return self._element(*expr.args)
        if not isinstance(expr, OverIndex):
            return rebuilt(expr, [self._rewritten(arg) for arg in expr.args])
        total = self._total(expr, latent[0])
        if total is not None:
            return total
        count = expr.upper - expr.lower
        if not count.is_Integer or count > MOST_UNROLLED:
            raise UnsupportedError(f"The distribution of {to_text(expr)} is out of reach.")
        return self._rewritten(expr.written_out())

    def _element(self, name: Symbol, index: Expr) -> Symbol:
        plate = self._network.plates[name]
        within = Span(plate.first, plate.size, is_discrete=True).contains(index)
        if self.scope.known.holds(within) is False:
            raise ModelError(
                f"{name.name} runs from {plate.first} to {to_text(plate.size)}; "
                f"there is no {to_text(Element(name, index))}."
            )
        if any(
            x in self._network.unknowns or self._network.is_latent(x) for x in free_symbols(index)
        ):
            raise UnsupportedError(f"An unknown index into {name.name} is out of reach.")
        if index != plate.index:
            self.scope = self.scope.requiring(within, ModelError, phrase("The index"))
        self.scope = replace(self.scope, names=self.scope.names | free_symbols(index))
        self._elements.setdefault((plate, index), set()).add(element_symbol(name, plate.index))
        return element_symbol(name, index)

    def _require_distinct_indices(self) -> None:
        """Elements at indices that are written differently are taken to be different unknowns."""
        for (plate, first), (other, second) in combinations(self._elements, 2):
            if plate != other or (first - second).is_Number:
                continue
            if plate.index in (first, second):
                raise UnsupportedError(
                    "A vector's bare name, for any one of its elements, cannot go with a "
                    "particular element or a total. Name the element, as in x[1]."
                )
            apart = self.scope.known.nonzero(first - second)
            self.scope = self.scope.requiring(apart, UnsupportedError, phrase("The derivation"))

    def _total(self, expr: OverIndex, y: Symbol) -> Symbol | None:
        """Only if one sum or extreme is all that is used of y, and no datum bears on y."""
        network, plate = self._network, self._network.plates[y]
        variable = next(v for v in network.variables if v.names == (y,))
        parents = network.ancestry(variable.kernel.symbols - variable.symbols)
        term = replaced(expr.body, {Element(y, expr.variable): variable.at})
        is_plain = expr.limits[1:] == plate.limits[1:] and not depends(term, y, expr.variable)
        if not is_plain or self._parts.count(y) > self._parts.count(expr):
            return None
        if variable in self._observations.informed or any(parent.plate for parent in parents):
            return None
        each = law_of_term(variable, term, plate.inside(network.known))
        if each is None:
            return None
        x = symbol(to_text(expr))
        if isinstance(expr, Summation):
            law, describe = law_of_total(each, plate, network.known), model_steps.total
        else:
            law, describe = law_of_extreme(each, plate, type(expr)), model_steps.extreme
        if law is None:
            return None
        unknown, kernel = Unknown(x, law.is_discrete, law), law.kernel_at(x, network.known)
        self._totals[x] = Variable((x,), law, x, kernel, (unknown,), steps=(describe(x, law),))
        return x

    def _at_index(
        self, plate: Plate, index: Expr, wanted: set[Symbol]
    ) -> tuple[Kernel, list[Variable]]:
        network, factor = self._network, self._observations.plate_factors.get(plate)
        members = [variable for variable in network.ancestry(wanted) if variable.plate == plate]
        if factor and any(variable in factor.variables for variable in members):
            needed = (*members, *factor.variables)
            members = [v for v in network.variables if v.unknowns and v in needed]
        else:
            factor = None
        values = {plate.index: index} | {v.at: element_symbol(v.names[0], index) for v in members}
        known = network.known.plus(*(substitute(c, values) for c in network.known.conditions))
        variables = [
            replace(
                v,
                names=(values[v.at],),
                law=v.law.substituted(values),
                at=values[v.at],
                kernel=v.kernel.substituted(values, known),
                unknowns=(replace(v.unknowns[0], symbol=values[v.at]),),
                plate=None,
            )
            for v in members
        ]
        if factor is None:
            return Kernel(), variables
        priors = Kernel.product(v.kernel.factors() for v in members if v in factor.variables)
        return (factor.each / priors / factor.mass.factors()).substituted(values, known), variables
