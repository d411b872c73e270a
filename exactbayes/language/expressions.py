"""Reading one number, expression or distribution."""

from __future__ import annotations

from collections.abc import Iterable

from exactbayes.algebra.node import Expr, free_symbols
from exactbayes.errors import ModelError
from exactbayes.language.elementwise import evident_vectors
from exactbayes.language.names import canonical_name
from exactbayes.language.scope import Scope, Term
from exactbayes.language.source import quoted
from exactbayes.language.syntax import Parser, Tree


def parse_number(text: str) -> Expr:
    """One number, exactly.

    >>> parse_number("0.1"), parse_number("1/3"), parse_number("2.5%")
    (1/10, 1/3, 1/40)
    """
    scope, tree = _prepared(text, (), ())
    number = scope.read(tree, Scope.number)
    if free_symbols(number):
        raise ModelError(f"{quoted(text)} is not a number.")
    return number


def parse_expression(
    text: str, *, defined: Iterable[str] = (), vectors: Iterable[str] = ()
) -> Expr:
    """A formula, a condition or a list.

    `defined` are the model's variables, which shadow pi and e. Inside sum(...) and its kin, the
    names in `vectors` stand for each of their elements in turn.

    >>> parse_expression("2*3^2 - -2^2 + θ")
    theta + 22
    """
    scope, tree = _prepared(text, defined, vectors)
    return scope.read(tree, Scope.expression)


def parse_term(text: str, *, defined: Iterable[str] = (), vectors: Iterable[str] = ()) -> Term:
    """As `parse_expression`, but the text may also be a FamilyCall or a list of them.

    >>> [part.name for part in parse_term("[Beta(2, 8), Uniform(0, 1)]")]
    ['Beta', 'Uniform']
    """
    scope, tree = _prepared(text, defined, vectors)
    return scope.read(tree, Scope.term)


def _prepared(text: str, defined: Iterable[str], vectors: Iterable[str]) -> tuple[Scope, Tree]:
    parser = Parser(text)
    tree = parser.whole_text()
    all_vectors = {*map(canonical_name, vectors), *evident_vectors([tree])}
    return Scope(parser.source, {*map(canonical_name, defined)}, all_vectors), tree
