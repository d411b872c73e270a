"""An unknown vector that is read across its index, as in theta[g[i]], written out as scalars."""

from __future__ import annotations

from dataclasses import replace

import sympy

from exactbayes.algebra.node import Binder, Expr, Symbol, rational, walk
from exactbayes.algebra.substitution import substitute
from exactbayes.algebra.vectors import Data, Element, Vector
from exactbayes.errors import UnsupportedError
from exactbayes.inference.building import expressions_in, mapped
from exactbayes.inference.plates import find_plates
from exactbayes.inference.program import Program, in_order, is_random, names_of
from exactbayes.inference.unknown import element_symbol
from exactbayes.language import Statement

MOST_UNROLLED = 100


def unrolled(program: Program) -> Program:
    while crossed := read_across(program):
        program = _written_out(program, min(crossed, key=str))
    return program


def read_across(program: Program) -> set[Symbol]:
    latent: set[Symbol] = set()
    for statement in program.statements:
        (name, *_) = names_of(statement)
        if statement.index is not None and not program.is_observed(name):
            parts = (part for expr in expressions_in(statement.right) for part in walk(expr))
            if is_random(statement) or latent.intersection(parts):
                latent.add(name)
    return {
        name
        for statement in program.statements
        for expr in expressions_in(statement.right)
        for name in _read_elsewhere(expr, statement.index) & latent
    }


def _read_elsewhere(expr: Expr, index: Symbol | None) -> set[Symbol]:
    """The vectors that it reads at another index than this one, or in a sum."""
    inner = None if isinstance(expr, Binder) and expr.variable == index else index
    own = {expr.args[0]} if isinstance(expr, Element) and expr.args[1] != index else set()
    return own.union(*(_read_elsewhere(arg, inner) for arg in expr.args))


def _labels_for(program: Program, name: Symbol) -> list[Data]:
    """The lists of numbers, such as g in theta[g[i]], that say which of its elements is meant."""
    parts = (part for expr in program.expressions for part in walk(expr))
    indices = (p.args[1] for p in parts if isinstance(p, Element) and p.args[0] == name)
    lists = (program.given.get(index.args[0]) for index in indices if isinstance(index, Element))
    return [data for data in lists if isinstance(data, Data) and data.values]


def _written_out(program: Program, name: Symbol) -> Program:
    statement, plate = program.owner[name], find_plates(program)[0][name]
    if plate.size.is_Symbol and (labels := _labels_for(program, name)):
        plate = replace(plate, size=rational(max(data.largest for data in labels)))
    if not plate.size.is_Integer or plate.size > MOST_UNROLLED or plate.first != 1:
        raise UnsupportedError(
            f"{name.name} is unknown and is read across its index, so its length must be given, "
            f"and be at most {MOST_UNROLLED}."
        )
    positions = [sympy.Integer(k + 1) for k in range(plate.size)]
    vector = Vector(*(element_symbol(name, k) for k in positions))

    def at(k: Expr) -> Statement:
        values = {statement.index: k, name: vector}
        right = mapped(statement.right, lambda expr: substitute(expr, values))
        names = (element_symbol(name, k).name,)
        return replace(statement, names=names, index=None, bounds=None, right=right)

    scalars = map(at, positions)
    others = [
        replace(
            each,
            right=mapped(each.right, lambda e: substitute(e, {name: vector})),
            bounds=each.bounds
            or ((plate.first, plate.size) if plate.vectors.intersection(names_of(each)) else None),
        )
        for each in program.statements
        if each is not statement
    ]
    whole = replace(statement, index=None, bounds=None, right=vector)
    kept = program.names & program.given.keys()
    statements = in_order([*scalars, whole, *others])
    smaller = replace(program, statements=statements, values=())
    values = tuple(
        pair
        for pair in program.values
        if pair[0] in smaller.names or pair[0] not in kept | {plate.size}
    )
    return replace(smaller, values=values)
