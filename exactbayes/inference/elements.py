"""Elements and totals of unknown vectors, as scalar unknowns of their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from exactbayes.algebra.conditions import TRUE, AllOf, AtMost
from exactbayes.algebra.indexed import LargestOver, OverIndex, SmallestOver, Summation
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import Expr, Symbol, depends, free_symbols, free_symbols_of
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import rebuilt, substitute
from exactbayes.algebra.tidy import tidy, with_sums_split
from exactbayes.algebra.vectors import Element
from exactbayes.display.steps import phrase
from exactbayes.display.text import to_text
from exactbayes.errors import ModelError, UnsupportedError
from exactbayes.inference.observations import Observations
from exactbayes.inference.plates import Plate
from exactbayes.inference.samples import Sample
from exactbayes.inference.unknown import element_symbol
from exactbayes.inference.unrolling import MOST_UNROLLED
from exactbayes.inference.variable import Variable


class Scalars:
    """Rewrites expressions without unknown vectors, and gathers the variables that takes."""

    def __init__(self, observations: Observations, expressions: Sequence[Expr]) -> None:
        self._observations, self._network = observations, observations.network
        self._elements: dict[tuple[Plate, Expr], set[Symbol]] = {}
        self._statistics: dict[Expr, Expr] = {}
        self.scope = observations.scope
        self.variables: list[Variable] = []
        self._refuse_elements_of_unknown_length(expressions)
        for variable in self._free_samples(free_symbols_of(expressions)):
            self._name_statistics(variable, expressions)
        self.expressions = [self._rewritten(expr) for expr in expressions]
        self._require_distinct_indices()
        found = [self._at_index(*key, wanted) for key, wanted in self._elements.items()]
        self.variables += [variable for _, each in found for variable in each]
        self.correction = Kernel.product(kernel for kernel, _ in found)
        """Swaps a plate's integrated term at each such index for the term with its unknowns."""

    @property
    def has_elements(self) -> bool:
        return bool(self._elements)

    def _refuse_elements_of_unknown_length(self, expressions: Sequence[Expr]) -> None:
        for y, plate in self._network.plates.items():
            uses = (use for expr in expressions for use in _uses(expr, y))
            if plate.size in self._network.unknowns and any(isinstance(u, Element) for u in uses):
                raise UnsupportedError(f"{y.name} has an unknown length, so ask for its sum.")

    def _free_samples(self, names: frozenset[Symbol]) -> Iterator[Variable]:
        """The unknown vectors among these that no datum, and no other vector in play, bears on."""
        network = self._network
        vectors = [v for v in network.variables if v.plate and v.unknowns and v.names[0] in names]
        parents = {v: network.ancestry(v.kernel.symbols - v.symbols) for v in vectors}
        for variable in vectors:
            is_parent = any(variable in above for above in parents.values())
            is_child = any(parent.plate for parent in parents[variable])
            if not (is_parent or is_child or variable in self._observations.informed):
                yield variable

    def _name_statistics(self, variable: Variable, expressions: Sequence[Expr]) -> None:
        (y,), plate = variable.names, variable.plate
        assert plate
        uses = list(dict.fromkeys(use for expr in expressions for use in _uses(expr, y)))
        statistics = [use for use in uses if not isinstance(use, Element)]
        # One may hide in a total, as in sum(x - x[1]).
        inner = (use for total in statistics for use in _uses(with_sums_split(total), y))
        apart = list(dict.fromkeys(use for use in (*uses, *inner) if isinstance(use, Element)))
        if not statistics or any(depends(element, plate.index) for element in apart):
            return
        known = self._network.known
        found = Sample(variable, plate, apart, known).named(statistics)
        if found and plate.size in self._network.unknowns:
            # Nothing can be required of an unknown, so each of its values must do.
            sides = (
                AtMost(plate.first, plate.size)
                for s in statistics
                if s.has(LargestOver, SmallestOver)
            )
            valid = AllOf(found.needs, *sides, *(new.law.domain() for new in found.variables))
            found = replace(found, needs=TRUE) if known.plus(variable.domain).holds(valid) else None
        if found:
            self.scope = self.scope.requiring(
                found.needs, UnsupportedError, phrase("The derivation")
            )
            self._statistics |= {s: value for s, value in found.values.items() if value != s}
            self.variables += found.variables

    def _rewritten(self, expr: Expr) -> Expr:
        network = self._network
        latent = [y for y in free_symbols(expr) if y in network.plates and network.is_latent(y)]
        if not latent:
            return expr
        if expr in self._statistics:
            return tidy(self._rewritten(self._statistics[expr]))
        if isinstance(expr, Element) and expr.args[0] in latent:
            return self._element(*expr.args)
        if not isinstance(expr, OverIndex):
            return rebuilt(expr, [self._rewritten(arg) for arg in expr.args])
        if isinstance(expr, Summation) and expr.upper in network.unknowns:
            expr = self._to_the_greatest_length(expr)
        count = expr.upper - expr.lower
        if not count.is_Integer or count > MOST_UNROLLED:
            raise UnsupportedError(f"The distribution of {to_text(expr)} is out of reach.")
        return self._rewritten(expr.written_out())

    def _to_the_greatest_length(self, total: Summation) -> OverIndex:
        """Draws past an unknown length do no harm where nothing is known of them."""
        network, is_drawn = self._network, AtMost(total.variable, total.upper)
        most = network.known.constant_ends(total.upper)[1]
        plates = {network.plates.get(y) for y in free_symbols(total)}
        if most is None or plates & self._observations.plate_factors.keys():
            return total
        whole: OverIndex = Summation.unfolded(is_drawn * total.body, *total.limits[:2], int(most))
        return whole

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
        if index != plate.index and plate.size not in self._network.unknowns:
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


def _uses(expr: Expr, y: Symbol) -> Iterator[Expr]:
    """The vector's own elements, and the outermost sums, products and extremes that hold it."""
    if isinstance(expr, OverIndex) or (isinstance(expr, Element) and expr.args[0] == y):
        yield from [expr] if depends(expr, y) else []
    else:
        yield from (use for arg in expr.args for use in _uses(arg, y))
