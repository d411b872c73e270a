"""Several finite counts that an event or a question ties together, as one count of cases.

The rest of the joint sees them only through a few statistics. A case is one set of values of
those, and its weight is the total over the combinations that give it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import sympy

from exactbayes.algebra.conditions import AllOf
from exactbayes.algebra.elementary import Exp, Log, base_and_exponent, power
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import (
    ONE,
    Expr,
    Symbol,
    depends,
    free_symbols,
    fresh_symbol,
    symbol,
    walk,
)
from exactbayes.algebra.span import Span
from exactbayes.algebra.substitution import rebuilt, replaced
from exactbayes.algebra.tally import MOST_IN_A_TERM, standing_for, tally
from exactbayes.algebra.vectors import Data, Element
from exactbayes.display.steps import Step, phrase
from exactbayes.inference.joint import Joint, impossible
from exactbayes.inference.numeric_core import count_of
from exactbayes.inference.unknown import Unknown

_FEWEST_TIED, _FEWEST_IN_A_NETWORK = 3, 8
_MOST_VALUES = 200
_MOST_CASES = 5000


def is_a_large_network(joint: Joint) -> bool:
    """Of finite counts alone. Its formulas would double with each that is summed out."""
    if len(joint.unknowns) < _FEWEST_IN_A_NETWORK or not joint.kernel.symbols <= set(joint.counts):
        return False
    return all(count_of(unknown, joint) for unknown in joint.unknowns)


def with_counts_tabulated(
    joint: Joint, questions: Sequence[Expr], held: Collection[Symbol]
) -> tuple[Joint, list[Expr]]:
    """Unchanged unless every weight and statistic is a rational, and the cases are few enough."""
    asked = (q.args[1] if isinstance(q, Element) else q for q in questions)
    counts = set(joint.counts).difference(asked, held)
    ties = [free_symbols(expr) & counts for expr in (*questions, *joint.kernel.conditions)]
    ties += [frozenset(counts)] if is_a_large_network(joint) else []
    tied = set().union(*(tie for tie in ties if len(tie) >= _FEWEST_TIED))
    near = [x for x in joint.linked_to(tied).symbols if x in counts] if tied else []
    ranges = {x: values for x in near if (values := _values_of(x, joint))}
    if not any(len(tie & ranges.keys()) >= _FEWEST_TIED for tie in ties):
        return joint, list(questions)
    statistics: dict[Expr, Symbol] = {}

    def is_own(expr: Expr) -> bool:
        return free_symbols(expr) <= ranges.keys() and not any(map(_is_irrational, walk(expr)))

    def marked(expr: Expr) -> Expr:
        """With a placeholder for each largest part that holds nothing but those counts."""
        if not depends(expr, *ranges):
            return expr
        if is_own(expr):
            return standing_for(expr, statistics.setdefault(expr, symbol(f"·{len(statistics)}")))
        if expr.is_Add or expr.is_Mul:
            own = [arg for arg in expr.args if is_own(arg)]
            others = (marked(arg) for arg in expr.args if arg not in own)
            return expr.func(marked(expr.func(*own)), *others)
        return rebuilt(expr, [marked(arg) for arg in expr.args])

    moving, fixed = joint.kernel.split(*ranges)
    own = Kernel(
        tuple(pair for pair in moving.powers if is_own(power(*pair))),
        conditions=tuple(filter(is_own, moving.conditions)),
    )
    rest = moving.without(own)
    parts = sympy.Tuple(
        sympy.Tuple(*(sympy.Tuple(*map(marked, pair)) for pair in rest.powers)),
        marked(rest.logarithm),
        marked(AllOf(*rest.conditions)),
        *map(marked, questions),
    )
    factors = [*own.conditions, *(power(*pair) for pair in own.powers)]
    weights = tally(ranges, factors, list(statistics))
    if weights is None or len(weights) > _MOST_CASES:
        return joint, list(questions)
    if not weights:
        raise impossible()
    case, rows = fresh_symbol("case", joint.kernel.expr, *questions), sorted(weights)

    def column(name: str, values: Sequence[object]) -> Expr:
        data = Data(name, values)  # type: ignore[arg-type]
        return Element(data, case if len(set(values)) > 1 else ONE)

    columns = {
        marker: column(f"statistic{k + 1}", [row[k] for row in rows])
        for k, marker in enumerate(statistics.values())
    }
    powers, logarithm, condition, *new_questions = replaced(parts, columns)
    kernel = Kernel.product(
        [
            fixed,
            Kernel.where(Span(ONE, len(rows) * ONE, True).contains(case), condition),
            Kernel(((column("weight", [weights[row] for row in rows]), ONE),)),
            Kernel(tuple(map(tuple, powers)), logarithm),
        ]
    )
    unknowns = (*(u for u in joint.unknowns if u.symbol not in ranges), Unknown(case, True))
    why = phrase(
        "Go through the values of {}. Those that agree in all that the rest needs of them make one "
        "case, and their weights add up. That leaves {} cases.",
        tuple(ranges),
        len(rows),
    )
    tabulated = replace(joint, kernel=kernel, unknowns=unknowns)
    return tabulated.noting(Step("enumerate", (), why)), new_questions


def _is_irrational(part: Expr) -> bool:
    exponent = base_and_exponent(part)[1]
    is_root = exponent.is_Rational and not exponent.is_Integer
    return is_root or isinstance(part, Exp | Log) or part is sympy.pi


def _values_of(x: Symbol, joint: Joint) -> list[int] | None:
    """Every value that it may have, if they are few."""
    unknown = joint.unknown(x)
    if count_of(unknown, joint) is None:  # Its range may follow from a parent's.
        narrow = (c for c in joint.kernel.conditions if len(free_symbols(c)) < MOST_IN_A_TERM)
        joint = replace(joint, kernel=Kernel.where(*narrow)).linked_to([x]).with_ranges_of_counts()
    if (count_of(unknown, joint) or _MOST_VALUES + 1) > _MOST_VALUES:
        return None
    spans = joint.own_spans(unknown)
    return [int(span.lower) + k for span in spans for k in range(span.count or 0)]
