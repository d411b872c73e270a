"""From a kernel to the distribution that it is proportional to."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar, cast

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.blend import unblended
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ONE, ZERO, Expr, Symbol
from exactbayes.algebra.tidy import tidy
from exactbayes.errors import ExactBayesError, ModelError
from exactbayes.families.choice import Choice
from exactbayes.families.density import Density
from exactbayes.families.distribution import Distribution
from exactbayes.families.mixture import Mixture
from exactbayes.families.transformed import Transformed
from exactbayes.families.truncated import Truncated
from exactbayes.integration.collection import statistics
from exactbayes.integration.routine import Integration, Piece, Route, integrate

D = TypeVar("D", bound=Distribution)


def distribution_from(integration: Integration, kernel: Kernel, known: Assumptions) -> Distribution:
    """The distribution proportional to the kernel that was integrated, which is not all zero."""
    x, pieces = integration.variable, integration.pieces
    common = Kernel.common_to([piece.mass for piece in pieces])
    if integration.finite_if is not FALSE and all(_is_component(p, common, known) for p in pieces):
        if len(pieces) == 1:
            return _named(pieces[0])
        shares: dict[tuple[object, ...], tuple[Distribution, Expr]] = {}
        for piece in pieces:  # Components that are the same go together.
            key = type(piece.member), piece.member and piece.member.args, piece.span, piece.change
            law, share = shares.get(key) or (_named(piece), ZERO)
            shares[key] = law, share + unblended(piece.mass.without(common).expr)
        laws, weights = zip(*shares.values(), strict=True)
        total = sympy.Add(*weights)
        return Mixture.of(tuple(tidy(w / total) for w in weights), laws) if laws[1:] else laws[0]
    if len(pieces) == 1:
        return Density.over(collected(pieces[0].kernel, x, known).expr, x, pieces[0].span)
    spans = [piece.span for piece in pieces]
    span = spans[0].hull(spans[1:], known)
    moving = kernel.split(x)[0]
    inside = known.plus(span.surely_contains(x))
    return Density.over(inside.refined(moving.expr), x, span)


def _is_component(piece: Piece, common: Kernel, known: Assumptions) -> bool:
    """One that exists only for some values of the symbols must be valid for the others too."""
    if piece.member is None or piece.sign < 0:
        return False
    if piece.mass.conditions == common.conditions:
        return True
    valid = AllOf(piece.member.domain(), piece.span.is_filled())
    return bool(known.plus(common.condition).holds(valid))


def _named(piece: Piece) -> Distribution:
    member, change = cast(Distribution, piece.member), piece.change
    if piece.route is Route.TRUNCATED:
        span = change.new_span if change else piece.span
        member = Truncated.of(member, span.lower, span.upper)
    if change is None:
        return member
    return Transformed.by(
        member,
        change.new,
        change.old_formula,
        change.direction,
        piece.span,
        (change.old, change.new_formula),
    )


def collected(kernel: Kernel, x: Symbol, known: Assumptions) -> Kernel:
    """The part that depends on x, with like terms of the exponential gathered."""
    moving = kernel.split(x)[0]
    logarithm = moving.logarithm
    if logarithm.is_Add:
        terms = statistics(logarithm, x, known.plus(moving.condition))
        logarithm = sympy.Add(*(tidy(c) * s for s, c in terms.items() if s is not ONE))
    powers = tuple((base, tidy(exponent)) for base, exponent in moving.powers)
    return Kernel(powers, logarithm, moving.conditions)


def kernel_formula(distribution: Distribution) -> Expr:
    x, known = distribution.dummy(), distribution.scope.known
    if isinstance(distribution, Density):
        return unblended(distribution.unnormalised(x))
    return unblended(collected(distribution.kernel_at(x, known), x, known).formula)


def as_family(distribution: Distribution, family: type[D]) -> D:
    if not (isinstance(family, type) and issubclass(family, Distribution)):
        raise ModelError(f"as_family needs a family such as Beta, not {family!r}.")
    if type(distribution) is family:
        return distribution
    distribution.require_proper()
    x, known, is_discrete = distribution.dummy(), distribution.scope.known, distribution.is_discrete
    is_candidate = family.parameters and not getattr(family, "takes_vectors", False)
    if is_candidate and family.general().is_discrete is is_discrete:
        found = integrate(distribution.kernel_at(x, known), x, is_discrete, known, [family])
        if found.pieces and found.route is Route.NAMED and found.finite_if is TRUE:
            member = cast(D, found.pieces[0].member)
            return member.derived(distribution.scope, distribution.origin.without_source())
    raise ModelError(f"{distribution} is not a member of the {family.__name__} family.")


def is_in_same_family(prior: Distribution, posterior: Distribution) -> bool:
    """Whether one family holds both. Wrappers are compared by what they wrap."""
    ours, theirs = _wrapped(prior), _wrapped(posterior)
    if ours or theirs:
        is_same_wrapper = type(prior) is type(posterior) and len(ours) == len(theirs)
        return is_same_wrapper and all(map(is_in_same_family, ours, theirs))
    if type(prior) is type(posterior):
        return bool(prior.parameters) or isinstance(prior, Choice)
    for law, other in ((prior, posterior), (posterior, prior)):
        with suppress(ExactBayesError):
            if other.parameters and as_family(law, type(other)):
                return True
    return False


def _wrapped(law: Distribution) -> list[Distribution]:
    args = (arg for part in law.args for arg in (part if isinstance(part, tuple) else (part,)))
    return [arg for arg in args if isinstance(arg, Distribution)]
