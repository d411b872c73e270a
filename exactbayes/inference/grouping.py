"""A question about several unknowns, put in fewer: one new unknown for each of its parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.conditions import Condition
from exactbayes.algebra.elementary import Largest, Smallest
from exactbayes.algebra.node import Expr, Symbol, depends, free_symbols, fresh_symbol, walk
from exactbayes.errors import UnsupportedError
from exactbayes.families.bernoulli import Bernoulli
from exactbayes.families.choice import Choice
from exactbayes.families.distribution import Distribution
from exactbayes.families.expectation import probability
from exactbayes.families.recognition import distribution_from
from exactbayes.inference.change_of_variable import each_changed, folded
from exactbayes.inference.elimination import eliminate
from exactbayes.inference.extremes import with_extreme_named
from exactbayes.inference.joint import Joint
from exactbayes.inference.variable import Variable
from exactbayes.integration.routine import Route
from exactbayes.values.scope import Scope

_MOST_FAILURES = 6
_MOST_COMBINED = 12


def by_groups(joint: Joint, question: Expr) -> tuple[Joint, Expr]:
    """f(a1, a2) < g(b1, b2) becomes u < v, where u and v have distributions in closed form."""
    pending = [x for x in joint.symbols if depends(question, x)]
    while pending:
        group = set(joint.linked_to(pending[:1]).symbols)
        pending = [x for x in pending if x not in group]
        others = set(joint.symbols) - group
        parts = _parts_in(question, group, others)
        if len(parts) == 1 and len(free_symbols(parts[0]) & group) > 1 and others:
            new = fresh_symbol("u", joint.kernel.expr, question, *joint.symbols)
            if smaller := _in_one_unknown(joint, parts[0], new, others):
                joint, question = smaller, _with_part_named(question, parts[0], new, group)
    return joint, question


def _parts_in(expr: Expr, group: set[Symbol], others: set[Symbol]) -> list[Expr]:
    """The largest parts that hold the group's unknowns and no others."""
    if not depends(expr, *group):
        return []
    if not depends(expr, *others):
        return [expr]
    moving = [arg for arg in expr.args if depends(arg, *group)]
    if (expr.is_Add or expr.is_Mul) and not any(depends(arg, *others) for arg in moving):
        return [expr.func(*moving)]
    return list(dict.fromkeys(part for arg in moving for part in _parts_in(arg, group, others)))


def _with_part_named(expr: Expr, part: Expr, new: Symbol, group: set[Symbol]) -> Expr:
    if expr == part or not depends(expr, *group):
        return new if expr == part else expr
    moving = [arg for arg in expr.args if depends(arg, *group)]
    if (expr.is_Add or expr.is_Mul) and expr.func(*moving) == part:
        return expr.func(new, *(arg for arg in expr.args if arg not in moving))
    return expr.func(*(_with_part_named(arg, part, new, group) for arg in expr.args))


def _in_one_unknown(joint: Joint, part: Expr, new: Symbol, others: set[Symbol]) -> Joint | None:
    return next(reduced_to(joint, part, new, others, Route.CHANGED), None)


def reduced_to(
    joint: Joint, function: Expr, new: Symbol, others: set[Symbol], worst: Route
) -> Iterator[Joint]:
    """Each way to have new = function(...) and the others, with the rest gone in closed form."""
    for after in each_changed(joint, new, function):
        try:
            rest = eliminate(after, keep={new, *others}, worst=worst)
        except UnsupportedError:
            continue
        if len(rest.unknowns) == len(others) + 1:
            yield rest


def _named(joint: Joint, function: Expr, new: Symbol) -> Joint | None:
    """With new for the function's unknowns, if it is in a named family given the rest."""
    if isinstance(function, Largest | Smallest):
        return with_extreme_named(joint, function, new)
    x, *more = free_symbols(function) & set(joint.symbols)
    found = _in_one_unknown(joint, function, new, set(joint.symbols) - {x, *more})
    if not (found or more or joint.unknown(x).is_discrete):
        found = folded(joint, x, new, function)
    is_named = found and found.integration(found.unknown(new)).route is Route.NAMED
    return found if is_named else None


def law_of_term(variable: Variable, term: Expr, known: Assumptions) -> Distribution | None:
    """Of a function of one variable, given its parents, if that is in a named family."""
    x, law, known = variable.at, variable.law, known.without(variable.at)
    if term == x or not variable.is_normalised or isinstance(law, Choice):
        return law if term == x else None
    if isinstance(term, Condition):
        chance = probability(law, term, x, known)
        return None if chance is None else Bernoulli.of(chance)
    new, given = fresh_symbol("u", variable.kernel.expr, term), Scope.assuming(known)
    found = _named(Joint(variable.kernel, variable.unknowns, given), term, new)
    if found is None or found.scope != given:
        return None
    return distribution_from(found.integration(found.unknown(new)), found.kernel, known)


def with_parts_named(joint: Joint, question: Expr, whole: Symbol) -> tuple[Joint, Expr]:
    """x^2 + y^2 becomes u + v, and a*b/(c*d) becomes u*v, where u and v have known laws.

    A part that is the whole question is called `whole`.
    """
    tried: set[Expr] = set()
    while len(tried) < _MOST_FAILURES:
        parts = _replaceable_parts(question, joint)
        part = next((part for part in parts if part not in tried), None)
        if part is None:
            break
        name = fresh_symbol("u", joint.kernel.expr, question, whole, *joint.symbols)
        new = whole if part == question else name
        if smaller := _named(joint, part, new):
            gone = set(joint.symbols) - set(smaller.symbols)
            joint, question = smaller, _with_part_named(question, part, new, gone)
        else:
            tried.add(part)
    return joint, question


def _replaceable_parts(question: Expr, joint: Joint) -> Iterator[Expr]:
    """Extremes, squares, and pairs of terms or factors, whose unknowns occur nowhere else."""
    uses = Counter(part for part in walk(question) if part in joint.symbols)

    def candidates(expr: Expr) -> Iterator[Expr]:
        is_extreme = isinstance(expr, Largest | Smallest)
        if len(uses) > _MOST_COMBINED and not is_extreme:
            return
        if is_extreme or (
            expr.is_Pow and expr.exp.is_even and not joint.inside.direction(expr.base)
        ):
            yield expr
        elif (expr.is_Add or expr.is_Mul) and len(uses) > 2:
            moving = (arg for arg in expr.args if depends(arg, *uses))
            yield from (expr.func(*pair) for pair in combinations(moving, 2))

    for expr in reversed(list(walk(question))):
        for part in candidates(expr):
            own = Counter(x for x in walk(part) if x in uses)
            is_suited = isinstance(part, Largest | Smallest) or own.keys().isdisjoint(joint.counts)
            if own and is_suited and all(uses[x] == count for x, count in own.items()):
                yield part


def given_the_rest(joint: Joint, function: Expr, new: Symbol) -> Joint | None:
    """With new = function(several unknowns) for them, if it is named once the rest are fixed.

    So a ratio of two rates has a closed form at each value of a change point.
    """
    symbols = free_symbols(function) & set(joint.symbols)
    if len(symbols) < 2 or len(symbols) == len(joint.symbols):
        return None
    joint = eliminate(joint, keep=symbols, worst=Route.CHANGED)
    return _named(joint, function, new) if set(joint.symbols) - symbols else None
