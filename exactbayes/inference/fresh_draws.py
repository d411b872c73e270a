"""What a new draw takes with it, and the refusals where the model leaves that unclear."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from exactbayes.algebra.conditions import Equal
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import (
    Expr,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    symbol,
    walk,
)
from exactbayes.algebra.vectors import Element
from exactbayes.display.text import to_text
from exactbayes.errors import UnsupportedError
from exactbayes.inference.building import expressions_in
from exactbayes.inference.program import (
    Program,
    is_random,
    names_of,
    used_by,
)
from exactbayes.language import Statement


def valued_definitions(known: Program, program: Program) -> set[Symbol]:
    """The names, defined with = in the program, that were given a value."""
    sides = (fact.args for fact in known.facts if isinstance(fact, Equal))
    lefts = (left for left, right in sides if not depends(right, *program.owner))
    names = (
        left.args[0] if isinstance(left, Element) and left.args[1].is_Symbol else left
        for left in lefts
    )
    return {name for name in names if name in program.owner and not is_random(program.owner[name])}


def drawn_afresh(name: Symbol, program: Program) -> set[Symbol]:
    """For a new value of a defined number: the draws behind it that are data, not parameters."""
    statement = program.owner[name]
    if is_random(statement) or statement.index is not None:
        return set()
    behind = _behind(name, program)
    draws = {x for x in behind if is_random(program.owner[x])}
    fresh = set(filter(program.is_observed, draws))
    is_valued = name in valued_definitions(program, program)
    if (draws if is_valued else fresh) & program.vectors:
        raise UnsupportedError(f"For a new {name.name}, write it out: {to_text(statement.right)}.")
    if is_valued and not fresh:
        parameters = (_behind(x, program) for x in program.owner if is_random(program.owner[x]))
        fresh = draws.difference(*parameters)
        if len(fresh) != 1 or not _behind(min(fresh), program):
            raise UnsupportedError(
                f"It is not clear what is drawn afresh for a new {name.name}. Give it and those "
                f"variables an index, as in {name.name}[i]."
            )
    return fresh | {x for x in behind - draws if _behind(x, program) & fresh}


def _behind(name: Symbol, program: Program) -> set[Symbol]:
    """The variables that its statement uses, directly or through definitions."""
    used = set(used_by(program.owner[name]) & program.owner.keys()) - {name}
    return used.union(*(_behind(x, program) for x in used if not is_random(program.owner[x])))


def refuse_numbered(statements: Iterable[Statement]) -> None:
    """New values would be numbered from 1 again."""

    def is_bare(expr: Expr, index: Symbol) -> bool:
        inside = () if isinstance(expr, Element | OverIndex) else expr.args
        return expr == index or any(is_bare(arg, index) for arg in inside)

    for each in statements:
        if any(is_bare(expr, each.index) for expr in expressions_in(each.right)):
            raise UnsupportedError(
                f"In {each.where}: {each.index} serves as a number, and a new value has none. "
                f"Write a covariate such as x[{each.index}] in its place."
            )


def refuse_lagged(statements: Iterable[Statement]) -> None:
    """One new value of a series would have no value before it."""
    for each in statements:
        parts = (part for expr in expressions_in(each.right) for part in walk(expr))
        own = (p for p in parts if isinstance(p, Element) and p.args[0] in names_of(each))
        if any(element.args[1] != each.index for element in own):
            name = each.names[0].rstrip("'")
            raise UnsupportedError(
                f"In {each.where}: a new {name} would follow an earlier one. Add a variable for "
                f"it that reads {name}[n], and ask for that."
            )


def refuse_old_groups(program: Program, written: Expr, copied: Collection[Symbol]) -> None:
    """y[2] reads as a new value from the second group, but new draws come with new groups."""
    numbered = (p.args[0] for p in walk(written) if isinstance(p, Element) and p.args[1].is_Number)
    for y in (y for y in numbered if program.is_observed(y)):
        for t in _behind(y, program).intersection(copied) - program.given.keys():
            if is_random(program.owner[t]):
                raise UnsupportedError(
                    f"A new {y.name} comes with a new {t.name}. For one more from the same group, "
                    f"add a variable that is drawn as {y.name} is, and ask for its element."
                )


def refuse_unclear_parents(program: Program, copied: Collection[Symbol]) -> None:
    """A parent that was observed in several batches has no one value for a new child."""
    for y in program.owner.keys() & copied:
        for x in _behind(y, program).difference(copied):
            if program.is_observed(x) and program.is_observed(symbol(f"{x.name}'")):
                raise UnsupportedError(
                    f"{x.name} was observed more than once, so give it together with the new "
                    f"{y.name}, in one call."
                )


def refuse_several_batches(program: Program, question: Expr) -> None:
    """A name means its first batch, which is not what sum(y), or a value given twice, suggests."""
    totals = free_symbols_of(part for part in walk(question) if isinstance(part, OverIndex))
    for name in sorted(free_symbols(question), key=str):
        again = symbol(f"{name.name}'")
        if name in program.vectors:
            is_unclear = name in totals and again in program.vectors
        else:
            first = program.given.get(name)
            is_unclear = program.given.get(again, first) != first
        if is_unclear:
            raise UnsupportedError(
                f"{name.name} came in more than one batch, so it is unclear which is meant. "
                "Give all the data in one call, or write the number itself."
            )
