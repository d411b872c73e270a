"""New draws of a model's variables, under primed names: a prediction, or more data."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from exactbayes.algebra.conditions import Equal
from exactbayes.algebra.indexed import OverIndex
from exactbayes.algebra.node import (
    ONE,
    Expr,
    Symbol,
    depends,
    free_symbols,
    free_symbols_of,
    symbol,
    walk,
)
from exactbayes.algebra.substitution import replaced, rewritten, substitute
from exactbayes.algebra.vectors import Element, Length, length
from exactbayes.errors import DataError, UnsupportedError, near_miss
from exactbayes.inference.building import expressions_in, mapped
from exactbayes.inference.fresh_draws import (
    drawn_afresh,
    refuse_lagged,
    refuse_numbered,
    refuse_old_groups,
    refuse_unclear_parents,
    valued_definitions,
)
from exactbayes.inference.plates import find_plates
from exactbayes.inference.program import (
    Program,
    is_random,
    names_of,
    read_at_index,
    read_values,
    seen_name,
    used_by,
)
from exactbayes.inference.validity import is_of_unknown_length
from exactbayes.language import Statement
from exactbayes.values.conversion import to_data


@dataclass(frozen=True)
class _Copy:
    statements: tuple[Statement, ...]
    renamed: dict[Symbol, Symbol]
    sizes: frozenset[Symbol]
    """The old names of the lengths of its vectors."""


def with_more(program: Program, more: Program) -> Program:
    """With more known. A variable that was observed before is observed again, afresh."""
    again = _observed_again(program, more)
    if not again:
        return program.joined(more)
    subjects = (
        again | (more.given.keys() & program.owner.keys()) | valued_definitions(more, program)
    )
    copy = _copied(program, subjects, more.given)
    for statement in program.statements:
        for name in free_symbols_of(_aggregates(statement)) & more.given.keys() & program.vectors:
            raise UnsupportedError(
                f"In {statement.where}: a summary of {name.name} would change with each batch. "
                "Give all the data at once, or write that summary as a number."
            )
    refuse_numbered(copy.statements)
    refuse_unclear_parents(program, copy.renamed)
    seen = {
        seen_name(name): seen_name(new) for name, new in copy.renamed.items() if name in subjects
    }
    renamed = copy.renamed | seen
    values: dict[Symbol, Expr] = {renamed.get(name, name): value for name, value in more.values}
    has_lists = any(name in program.vectors for name in more.given)
    for old, new in copy.renamed.items():
        # What the new batch leaves out is as before: the same exposures, the same trials.
        is_kept = old in program.vectors or (old in copy.sizes and not has_lists)
        if is_kept and old in program.given and old not in program.owner:
            values.setdefault(new, program.given[old])
    indexed = [name for each in copy.statements if each.index for name in names_of(each)]
    for name in (*indexed, *map(seen_name, indexed)):
        if name in values and length(values[name]) is None:
            values[name] = to_data([values[name]], name.name)
    symbolic = frozenset(renamed.get(name, name) for name in more.symbolic)
    facts = tuple(substitute(fact, renamed) for fact in more.facts)
    return program.joined(Program(copy.statements, tuple(values.items()), symbolic, facts))


def _observed_again(program: Program, more: Program) -> set[Symbol]:
    """Those that new values or facts are about, where that cannot add to what is known."""
    summaries = [f for f in program.facts if isinstance(f, Equal) and f.has(OverIndex)]
    settled = (program.given.keys() | free_symbols_of(summaries)) & program.owner.keys()
    stated = {side for fact in summaries for side in fact.args if side.has(OverIndex)}
    subjects = more.given.keys() | more.symbolic
    for fact in more.facts:
        about = free_symbols(fact) & program.owner.keys()
        is_restated = isinstance(fact, Equal) and not stated.isdisjoint(fact.args)
        subjects |= about if is_restated or about <= program.given.keys() else set()
    again = valued_definitions(more, program) & valued_definitions(program, program)
    return (subjects & settled) | again


def predicting(
    program: Program, written: Expr, constants: Mapping[str, object]
) -> tuple[Program, Expr]:
    """With new, unobserved draws of the variables in an expression, and that in their names.

    A vector's bare name is one new element. Under a sum or an index, it is a whole new vector.
    """
    values, names = read_values(constants), free_symbols(written) & program.owner.keys()
    seen = program.given.keys() | program.symbolic | free_symbols_of(program.facts)
    copy = _copied(program, names & seen or names, values)
    renamed = copy.renamed
    for constant in values.keys() - renamed.keys():
        hint = near_miss(constant.name, (known.name for known in renamed))
        raise DataError(f"The new draw does not depend on a constant {constant.name}.{hint}")
    new_values = {renamed[old]: value for old, value in values.items()}
    statements = copy.statements
    if any(isinstance(part, OverIndex | Element) for part in walk(written)):
        refuse_old_groups(program, written, renamed)
        design, before = copy.sizes | program.vectors, program.given | find_plates(program)[1]
        if design.isdisjoint(values):  # As many as before, with the same covariates.
            kept = design & renamed.keys() & before.keys() - program.owner.keys()
            new_values |= {renamed[old]: before[old] for old in kept}
    else:
        refuse_numbered(statements)
        refuse_lagged(statements)
        statements = tuple(_as_single(each, set(renamed.values())) for each in statements)
        for size in copy.sizes & values.keys() - free_symbols_of(_rights(program.statements)):
            raise DataError(f"This is one new value, so {size.name} has no part. Ask for a sum.")
    more = Program(statements, tuple(new_values.items()))
    return program.joined(more), substitute(written, renamed)


def _as_single(statement: Statement, new: set[Symbol]) -> Statement:
    def rule(part: Expr) -> Expr:
        is_own = isinstance(part, Element) and part.args[1] == statement.index
        return part.args[0] if is_own and part.args[0] in new else part

    right = mapped(statement.right, lambda expr: rewritten(expr, rule))
    return replace(statement, index=None, bounds=None, right=right)


def _copied(program: Program, subjects: Iterable[Symbol], changed: Collection[Symbol]) -> _Copy:
    """The subjects and all that is theirs alone.

    That is whatever shares their index, and every step between them and a changed constant.
    """
    constants = {name for name in changed if name not in program.owner}
    plates = find_plates(replace(program, values=()))[0]
    copied, sizes = set(subjects), {}
    copied.update(*(drawn_afresh(name, program) for name in copied))
    for statement in reversed(program.statements):
        if copied.intersection(names_of(statement)):
            copied.update(names_of(statement), read_at_index(statement))
            copied.update(x for x in _used(statement) if _follows(x, constants, program))
            if statement.index is not None and plates[names_of(statement)[0]].size.is_Symbol:
                sizes[statement] = plates[names_of(statement)[0]].size
    for size in (size for size in sizes.values() if is_of_unknown_length(program, size)):
        raise UnsupportedError(
            f"It is unclear whether new values come with a new {size.name}. Add variables for them."
        )
    renamed = {name: _primed(name, program) for name in copied.union(sizes.values())}

    def copy(statement: Statement) -> Statement:
        # A covariate that is centred on its mean stays centred on the mean of the old values.
        swaps = renamed | {part: part for part in _aggregates(statement)}
        first = statement.bounds[0] if statement.bounds else ONE
        fixed = statement.bounds if program.vectors.isdisjoint(changed) else None
        return replace(
            statement,
            names=tuple(renamed[name].name for name in names_of(statement)),
            bounds=(first, renamed[sizes[statement]]) if statement in sizes else fixed,
            right=mapped(statement.right, lambda expr: replaced(expr, swaps)),
        )

    originals = (each for each in program.statements if copied.intersection(names_of(each)))
    return _Copy(tuple(map(copy, originals)), renamed, frozenset(sizes.values()))


def _aggregates(statement: Statement) -> list[Expr]:
    """Its sums, extremes and lengths that are the same at every index."""
    parts = (part for expr in expressions_in(statement.right) for part in walk(expr))
    whole = (part for part in parts if isinstance(part, OverIndex | Length))
    return [part for part in whole if not depends(part, statement.index)]


def _used(statement: Statement) -> frozenset[Symbol]:
    hidden = dict.fromkeys(_aggregates(statement), symbol("·aggregate"))
    shown = mapped(statement.right, lambda expr: replaced(expr, hidden))
    return used_by(replace(statement, right=shown)) - set(hidden.values())


def _follows(name: Symbol, constants: set[Symbol], program: Program) -> bool:
    """Whether it is one of the constants, or is defined through one."""
    if name not in program.owner or is_random(program.owner[name]):
        return name in constants
    return any(_follows(used, constants, program) for used in _used(program.owner[name]))


def _primed(name: Symbol, program: Program) -> Symbol:
    name = symbol(name.name + "'")
    return _primed(name, program) if name in program.names or name in program.given else name


def _rights(statements: Iterable[Statement]) -> list[Expr]:
    return expressions_in(tuple(statement.right for statement in statements))
