"""Checks that a model's names, data and parameters are what its distributions need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import (
    FALSE,
    TRUE,
    AllOf,
    AnyOf,
    AtMost,
    Equal,
    Less,
    Whole,
    conjuncts,
    negation,
)
from exactbayes.algebra.elementary import base_and_exponent
from exactbayes.algebra.indexed import ForAll, ProductOver
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    NOT_FINITE,
    ONE,
    ZERO,
    Expr,
    Node,
    Symbol,
    depends,
    free_symbols,
    walk,
)
from exactbayes.algebra.signs import NONNEGATIVE
from exactbayes.algebra.span import projected
from exactbayes.algebra.vectors import Element, Length, length
from exactbayes.algebra.witness import witness
from exactbayes.display.steps import phrase
from exactbayes.display.text import to_text
from exactbayes.errors import DataError, ModelError, UnsupportedError, near_miss
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.inference.building import parts_of, symbols_in
from exactbayes.inference.plates import Plate
from exactbayes.inference.program import Program
from exactbayes.inference.variable import Variable
from exactbayes.integration.cases import has_kink
from exactbayes.language import FamilyCall
from exactbayes.values.scope import Requirement

if TYPE_CHECKING:
    from exactbayes.inference.network import Network


def check_names(network: Network) -> None:
    names = network.program.names | network.size_names
    for name, value in network.program.values:
        if name not in names:
            hint = near_miss(name.name, (known.name for known in names))
            raise DataError(f"Neither the model nor the facts mention {name.name}.{hint}")
        if name in network.program.vectors and length(value) is None:
            raise DataError(f"{name.name} has an index in the model, so it needs a list.")
        if name in network.program.owner and value in NOT_FINITE:
            raise DataError(f"{name.name} must be finite, but it is {to_text(value)}.")


def is_of_unknown_length(program: Program, size: Expr) -> bool:
    return any(x in program.owner and not program.is_observed(x) for x in free_symbols(size))


def check_unknown_length(network: Network, plate: Plate) -> None:
    if is_of_unknown_length(network.program, plate.size):
        is_a_length = AllOf(Whole(plate.size), AtMost(plate.first - 1, plate.size))
        if not (plate.size in network.unknowns and network.known.holds(is_a_length)):
            raise UnsupportedError("An unknown length must be one variable, drawn as a count.")


def require_sizes(network: Network) -> None:
    for plate in dict.fromkeys(network.plates.values()):
        size = plate.size
        if is_of_unknown_length(network.program, size):
            if plate.vectors - network.program.owner.keys() or any(
                map(network.program.is_observed, plate.vectors)
            ):
                raise UnsupportedError(
                    f"The length {to_text(size)} is unknown, so no list can go with it. If the "
                    "data show it, observe it too."
                )
            continue
        least = plate.first - 1 if size.is_Number else plate.first
        network.require(AllOf(Whole(size), AtMost(least, size)), DataError, "A number of values")
        for vector in sorted(plate.vectors - network.values.keys(), key=str):
            if vector in network.scope.names:
                network.require(Equal(Length(vector), size), DataError, "The model")


def refuse_lists(network: Network, term: FamilyCall) -> None:
    """A list where one number belongs is most often a forgotten index."""
    for name in symbols_in(term) & network.plates.keys():
        parts = (p for e in parts_of(term) if not isinstance(e, FamilyCall) for p in walk(e))
        uses = [part for part in parts if name in part.args or part == name]
        if uses.count(name) > sum(isinstance(part, Element | Length) for part in uses):
            raise ModelError(f"{name.name} has an index elsewhere, so it needs one here.")


def refuse_lists_as_numbers(expr: Expr, values: Mapping[Symbol, Expr]) -> None:
    for part in walk(expr):
        for arg in part.args[isinstance(part, Element | Length) :]:
            if length(values.get(arg, arg)) is not None:
                name = to_text(arg)
                raise ModelError(f"{name} is a list, so it needs an index here, as in {name}[1].")


def refuse_indexed_scalars(network: Network, expressions: Iterable[Expr]) -> None:
    scalars = {x for v in network.variables if not (v.plate or v.is_vector) for x in v.names}
    for part in (part for expr in expressions for part in walk(expr)):
        if isinstance(part, Element | Length) and part.args[0] in scalars:
            name = part.args[0].name
            raise ModelError(f"{name} is one number. For a list, write {name}[i] in the model.")


def check_data(network: Network, name: Symbol, law: Distribution, plate: Plate | None) -> None:
    written = Element(name, plate.index) if plate else name
    value = network.values.get(name, name)
    is_vector = getattr(law, "is_vector_valued", False) and length(value) is not None
    for part in conjuncts(law.possible(value if is_vector else written)):
        requirement = Requirement(
            plate.for_each(part) if plate else part, DataError, phrase("{}", name)
        )
        for left in conjuncts(requirement.given({name: value})):
            if not free_symbols(left) & network.unknowns.keys():
                network.require(left, DataError, name)
            elif network.known.holds(left) is False:
                raise DataError(
                    f"{name.name} needs {to_text(left)}, which the model's priors rule out."
                )


def restriction(
    network: Network, domain: Expr, law: Distribution, plate: Plate | None, data: tuple[Expr, ...]
) -> Kernel:
    """Sees that the parameters are valid. What remains restricts the unknowns."""
    left, known = [], plate.inside(network.known) if plate else network.known
    for condition in conjuncts(domain):
        if known.holds(condition):
            continue
        _refuse_real_counts(network, condition, law)
        ancestors = network.ancestry(free_symbols(condition))
        own = [
            c
            for c in (*data, *_from_earlier_data(network, ancestors))
            if free_symbols(c) & free_symbols(condition)
        ]
        failure = _failure(network, condition, ancestors, own, known)
        if ancestors and failure is TRUE and all(parent.is_normalised for parent in ancestors):
            names = " and ".join(x.name for x in sorted(free_symbols(condition), key=str))
            raise ModelError(
                f"{type(law).__name__} needs {to_text(condition)}, but the model lets {names} "
                "break that. Use a prior that keeps to it, such as a Truncated one."
            )
        if not ancestors or failure not in (None, TRUE, FALSE):
            _require_of_constants(network, negation(failure), law, plate)
        elif data or failure is not FALSE:
            left.append(condition)
    return Kernel.where(*left)


def _from_earlier_data(network: Network, ancestors: list[Variable]) -> Iterator[Expr]:
    """Once 3 red balls have been drawn, the urn is known to have held that many."""
    names = frozenset().union(*(variable.symbols for variable in ancestors))
    observed = (v for v in network.variables if not v.unknowns and not v.plate)
    others = network.unknowns.keys() - names
    return (c for v in observed for c in v.kernel.conditions if not depends(c, *others))


def _failure(
    network: Network,
    condition: Expr,
    ancestors: list[Variable],
    data: list[Expr],
    known: Assumptions,
) -> Expr | None:
    """What must hold of the constants for the priors to let it fail; None if that is not found."""
    if not ancestors:
        return negation(condition)
    supports = [c for variable in ancestors for c in variable.kernel.conditions]
    unknowns = [(u.symbol, u.is_discrete) for v in reversed(ancestors) for u in v.unknowns]
    failure = projected((*supports, *data, negation(condition)), unknowns, network.scope.known)
    if failure is None and not depends(AllOf(condition, *supports), *network.scope.names):
        return TRUE if witness(negation(condition), known.plus(*data)) else None
    return failure


def _require_of_constants(
    network: Network, condition: Expr, law: Distribution, plate: Plate | None
) -> None:
    for part in conjuncts(condition):
        needed = Requirement(plate.for_each(part) if plate else part, ModelError, phrase("{}", law))
        folded = ForAll(*needed.condition.args) if needed.condition != part else part
        if folded is FALSE:
            raise needed.failure({})
        network.require(folded, ModelError, type(law).__name__)


def _refuse_real_counts(network: Network, condition: Expr, law: Distribution) -> None:
    if not isinstance(condition, Whole) or has_kink(condition.args[0], *network.unknowns):
        return
    for x in free_symbols(condition) & network.unknowns.keys():
        if not network.unknowns[x].is_discrete and not isinstance(
            network.unknowns[x].prior, Choice
        ):
            raise ModelError(
                f"{type(law).__name__} needs a whole number, but the prior of {x.name} is "
                "continuous. Use DiscreteUniform, or Density(kernel, Integers(1, oo))."
            )


def nonzero_constants(likelihood: Kernel, network: Network) -> Iterator[Expr]:
    """A factor such as x^y cancels from the posterior, but at x = 0 it rules out any y > 0."""

    def condition(base: Expr, exponent: Expr, known: Assumptions) -> Expr:
        if isinstance(base, ProductOver) and exponent is ONE:
            each = condition(*base_and_exponent(base.body), known.inside(base))
            return ForAll(each, *base.limits)
        is_plain = all(isinstance(p, Element) or not isinstance(p, Node) for p in walk(base))
        may_vanish = (
            is_plain and known.signs(base) == NONNEGATIVE and known.is_nonnegative(exponent)
        )
        return AnyOf(Less(ZERO, base), AtMost(exponent, ZERO)) if may_vanish else TRUE

    for base, exponent in likelihood.split(*network.unknowns)[1].powers:
        if free_symbols(base) & network.scope.names:
            yield condition(base, exponent, network.known)
