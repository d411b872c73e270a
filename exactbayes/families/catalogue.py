"""The families, found among the package's exports."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import Symbol
from exactbayes.families.distribution import Distribution
from exactbayes.families.extreme import Extreme
from exactbayes.families.law import Law
from exactbayes.integration.routine import Integration, integrate


def exported() -> dict[str, Any]:
    """Everything that model text may call, by name."""
    from exactbayes import families

    return {name: getattr(families, name) for name in families.__all__}


@cache
def named_families(is_discrete: bool) -> tuple[type[Distribution], ...]:
    """The scalar families that a kernel may be recognised as, fewest parameters first."""
    named = (kind for kind in exported().values() if getattr(kind, "parameters", ()))
    scalar = (kind for kind in named if not getattr(kind, "takes_vectors", False))
    found = (kind for kind in scalar if kind.general().is_discrete is is_discrete)
    # Of equals, the one whose parameters must be named is the more general: Exponential.
    return tuple(sorted(found, key=lambda f: (len(f.parameters), not f.parameters[-1].is_keyword)))


def candidates(is_discrete: bool, preferred: Iterable[type] = ()) -> list[type[Distribution]]:
    named = named_families(is_discrete)
    return list(dict.fromkeys([*(kind for kind in preferred if kind in named), *named]))


def integrate_by_families(
    kernel: Kernel, x: Symbol, is_discrete: bool, known: Assumptions, like: Law | None = None
) -> Integration:
    """The integration routine, handed every family. A tie goes to that of `like`."""
    families = candidates(is_discrete, [type(like)])
    familiar, unnamed = like.args if like else (), like if isinstance(like, Extreme) else None
    return integrate(kernel, x, is_discrete, known, families, familiar, unnamed)
