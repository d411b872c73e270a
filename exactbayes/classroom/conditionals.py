"""A prior that is written as a Density, as distributions to draw from one after another."""

from __future__ import annotations

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import Symbol, free_symbols_of
from exactbayes.display.text import to_text
from exactbayes.errors import UnsupportedError
from exactbayes.families.catalogue import integrate_by_families
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.recognition import distribution_from
from exactbayes.inference.network import Network
from exactbayes.inference.unknown import Unknown
from exactbayes.inference.variable import Variable
from exactbayes.values.scope import Scope


def conditionals(variable: Variable, network: Network) -> list[tuple[Symbol, Distribution]]:
    """Each of its unknowns, with its distribution given its parents and those listed before it.

    The last is integrated out first: the one that is nearest to a named family.
    """
    parents = (
        v for v in network.variables if v is not variable and v.symbols & variable.kernel.symbols
    )
    known = network.known.plus(*(c for parent in parents for c in parent.kernel.conditions))
    known = variable.plate.inside(known) if variable.plate else known
    kernel, left, found = variable.kernel, list(variable.unknowns), []

    def given_the_rest(unknown: Unknown) -> Assumptions:
        return known.plus(*kernel.split(unknown.symbol)[1].conditions)

    while left:
        integrals = {
            x: integrate_by_families(kernel, x.symbol, x.is_discrete, given_the_rest(x))
            for x in reversed(left)
        }
        last = min(integrals, key=lambda x: integrals[x].route)
        law = distribution_from(integrals[last], kernel, given_the_rest(last))
        if isinstance(law, Density) and (
            real := free_symbols_of(law.formulas()) & real_names(network)
        ):
            raise UnsupportedError(
                f"Given {to_text(tuple(sorted(real, key=str)))}, the prior of {last.symbol.name} "
                "is no named family, so draws from it are out of reach."
            )
        found.append((last.symbol, law.derived(Scope.assuming(given_the_rest(last)), law.origin)))
        kernel = integrals[last].mass * Kernel.where(*kernel.split(last.symbol)[1].conditions)
        left.remove(last)
    return found[::-1]


def real_names(network: Network) -> set[Symbol]:
    """Those of the continuous variables, and of their elements."""
    names = set()
    for variable in network.variables:
        if variable.law is None:
            names |= {x.symbol for x in variable.unknowns if not x.is_discrete}
        elif not variable.law.is_discrete:
            names |= {*variable.names, *variable.symbols}
    return names
