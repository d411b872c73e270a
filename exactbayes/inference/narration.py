"""The steps of a derivation, each made from what the engine has just worked out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy

from exactbayes.algebra.assumptions import Assumptions
from exactbayes.algebra.book_form import with_factorials, with_sides_apart
from exactbayes.algebra.conditions import FALSE, TRUE, AllOf, Whole
from exactbayes.algebra.indexed import Summation
from exactbayes.algebra.integral import Integral
from exactbayes.algebra.kernel import Kernel
from exactbayes.algebra.node import ONE, Expr, Symbol, depends, free_symbols, walk
from exactbayes.algebra.span import stretches
from exactbayes.algebra.tidy import tidy
from exactbayes.display.steps import DensityOf, Formula, Phrase, Step, phrase
from exactbayes.families.density import Density, propriety_of
from exactbayes.families.distribution import Distribution
from exactbayes.families.recognition import collected
from exactbayes.integration.changes import Change
from exactbayes.integration.routine import Integration, Route

if TYPE_CHECKING:
    from exactbayes.inference.joint import Elimination, Joint
    from exactbayes.inference.variable import Variable

_MOST_PRUNED = 12


def conditions_on(
    kernel: Kernel, symbols: Collection[Symbol], known: Assumptions | None = None
) -> Expr | None:
    """The conditions on these unknowns, without any that the rest imply."""
    kept = [c for c in kernel.conditions if depends(c, *symbols)]
    for condition in list(kept) if len(kept) <= _MOST_PRUNED else ():
        others = Assumptions(c for c in kept if c != condition)
        if not isinstance(condition, Whole) and (
            known.plus(*others.conditions) if known else others
        ).holds(condition):
            kept.remove(condition)
    return AllOf(*kept) if kept else None


def kernel_of(joint: Joint) -> Formula:
    """The joint as far as it depends on its unknowns, with like terms gathered."""
    finite = Kernel.where(*(condition for _, condition in joint.deferred or ()))
    moving = (joint.kernel * finite).split(*joint.symbols)[0]
    if len(joint.symbols) == 1:
        moving = collected(moving, joint.symbols[0], joint.known)
    known = joint.inside
    return Formula(
        joint.name,
        "∝",
        with_factorials(moving.formula, known),
        conditions_on(moving, joint.symbols, joint.known),
    )


def bayes_rule(joint: Joint, prior: Kernel, likelihood: Kernel) -> list[Step]:
    if not joint.data or not joint.unknowns:
        why = phrase("The joint density is the product of the priors.")
        return [Step("multiply", (kernel_of(joint),), why)] if len(joint.unknowns) > 1 else []
    factors = (f for kernel in (prior, likelihood) for f in sympy.Mul.make_args(kernel.formula))
    product = sympy.Mul(*(factor for factor in factors if factor is not ONE), evaluate=False)
    both = Formula(
        joint.name, "∝", product, conditions_on(joint.kernel, joint.symbols, joint.known)
    )
    why = phrase("The posterior is proportional to prior times likelihood.")
    dropped = phrase(
        "Factors without {} go into the constant, and exponents add up.", joint.symbols
    )
    steps, kernel = [Step("Bayes' rule", (both,), why)], kernel_of(joint)
    if kernel.right != product.doit(deep=False):
        steps.append(Step("drop constants and collect powers", (kernel,), dropped))
    return steps


def excluded_by_data(x: Symbol, failure: Expr) -> Step:
    why = (
        "The prior has infinite mass where {}, since the integral over {} diverges there. "
        "The data rule that out."
    )
    return Step("propriety", (), phrase(why, failure, x))


def _form(integration: Integration) -> Phrase:
    x, (piece, *others) = integration.variable, integration.pieces
    if others:
        return phrase(
            "In {} it is a sum of {} terms, each with a known integral", x, len(others) + 1
        )
    if piece.member is None:
        return phrase(
            "In {} it is a Beta kernel times an exponential, whose integral is Kummer's function", x
        )
    change = piece.change
    subject = phrase("In {}", x if change is None else Formula(change.new, "=", change.new_formula))
    cut = ", cut to the range" if piece.route is Route.TRUNCATED else ""
    return phrase("{} it is the kernel of {}{}", subject, piece.member, cut)


def eliminated(before: Joint, found: Elimination, after: Joint) -> list[Step]:
    x, integration = found.unknown.symbol, found.integration
    rule = f"{'sum' if found.unknown.is_discrete else 'integrate'} out {x.name}"
    lines = [kernel_of(after)] if after.unknowns else []
    if integration is None:
        return [
            Step(rule, tuple(lines), phrase("Add the terms for its {} values.", len(found.terms)))
        ]
    if len(integration.pieces) == 1:
        (piece,) = integration.pieces
        known = before.known.plus(piece.mass.condition, piece.finite_if)
        kind = Summation if piece.span.is_discrete else Integral
        total = sympy.Expr.__new__(
            kind, piece.kernel.formula, x, piece.span.lower, piece.span.upper
        )
        value = (
            piece.mass.factors()
            / before.kernel.factors().refined(known.plus(piece.span.surely_contains(x))).split(x)[1]
        ).tidied()
        lines.insert(
            0,
            Formula(
                total, "=", value.formula, None if piece.finite_if is TRUE else piece.finite_if
            ),
        )
    return [Step(rule, tuple(lines), phrase("{}.", _form(integration)))]


def infinite_integral(integration: Integration | None, name: DensityOf) -> Phrase:
    assert integration
    return phrase("in {}, {}", integration.variable, propriety_of(integration, name).reason)


def infinite_where(x: Symbol, failure: Expr, joint: Joint) -> Phrase:
    involved = [u for u in joint.unknowns if depends(failure, u.symbol)]
    if len(involved) == 1 and involved[0].is_discrete:
        y = involved[0].symbol
        own = tuple(c for c in (*joint.kernel.conditions, failure) if free_symbols(c) == {y})
        spans = [stretch.span for stretch in stretches(own, y, True, joint.known)]
        if len(spans) == 1 and spans[0].count == 1:
            return phrase(
                "{} has infinite mass, since the integral over {} diverges there",
                Formula(y, "=", spans[0].lower),
                x,
            )
    return phrase("the integral over {} is infinite where {}", x, failure)


def propriety(finite_if: Expr | None, reason: Phrase) -> Step:
    if finite_if is None:
        return Step("propriety", (), phrase("Whether it is proper is undecided: {}.", reason))
    if finite_if in (TRUE, FALSE):
        return Step(
            "propriety", (), phrase("It is {}: {}.", "proper" if finite_if else "improper", reason)
        )
    return Step(
        "propriety", (), phrase("It is proper if {}: {}.", with_sides_apart(finite_if), reason)
    )


def change_of_variable(change: Change, jacobian: Expr, after: Joint) -> Step:
    solved = Formula(change.old, "=", change.old_formula)
    why = phrase("With {}, {}.", Formula(change.new, "=", change.new_formula), solved)
    if not change.new_span.is_discrete:
        why = phrase("{} The density is multiplied by the Jacobian, {}.", why, jacobian)
    return Step("change of variable", (kernel_of(after),), why)


def folding(changes: Sequence[Change], after: Joint) -> Step:
    solved = (Formula(change.old, "=", change.old_formula) for change in changes)
    why = phrase(
        "Each {} comes from {} or {}. Their densities add up, each times its Jacobian.",
        changes[0].new,
        *solved,
    )
    return Step("change of variable", (kernel_of(after),), why)


def with_priors_changed(
    step: Step, change: Change, involved: Sequence[Variable], before: Joint
) -> Step:
    """The same step, first showing what becomes of the priors alone."""
    prior = Kernel.product(variable.kernel for variable in involved)
    symbols = (change.new, *(x for v in involved for x in v.symbols if x != change.old))
    known = before.known.plus(prior.condition)
    changed = change.applied_to(prior, known).split(*symbols)[0]
    first = Formula(DensityOf(symbols), "∝", changed.formula)
    return replace(
        step,
        formulas=(
            first,
            *(f for f in step.formulas if len(before.unknowns) > len(symbols) or before.data),
        ),
    )


def _completed_square(joint: Joint, integration: Integration) -> list[Step]:
    """Where the family writes its density with a square (x - centre)^2 that the kernel lacks."""
    x, (piece, *others) = integration.variable, integration.pieces
    if others or piece.change or piece.member is None:
        return []
    known = joint.inside.plus(piece.member.domain())
    standard = Kernel.of(piece.member.density_formula(x), known).split(x)[0].formula
    squares = [
        part.base
        for part in walk(standard)
        if part.is_Pow and part.exp == 2 and part.base.is_Add and depends(part, x)
    ]
    if not squares or piece.kernel.formula.has(squares[0] ** 2):
        return []
    why = phrase("A quadratic in {} is a multiple of {}, plus a constant.", x, squares[0] ** 2)
    return [Step("complete the square", (Formula(joint.name, "∝", standard),), why)]


def recognised(
    joint: Joint, integration: Integration, law: Distribution, prior: type | None
) -> list[Step]:
    x, name = joint.symbols[0], joint.name
    subject = phrase("{} | {}", x, joint.data) if joint.data else x
    if law.parameters and not joint.data and joint.steps[-1].rule == "prior":
        return []
    if not isinstance(law, Density):
        steps = [
            *_completed_square(joint, integration),
            Step("recognise", (Formula(subject, "~", law),), phrase("{}.", _form(integration))),
        ]
    elif integration.is_closed and integration.finite_if is not FALSE:
        constant = Formula(name, "=", tidy(law.density_formula(x)), law.span().surely_contains(x))
        steps = [Step("normalise", (constant,), phrase("{}.", _form(integration)))]
    else:
        kind = "sum" if law.is_discrete else "integral"
        steps = [
            Step(
                "normalise",
                (),
                phrase(
                    "No family has this kernel, so the {} over {} is left to numerics.", kind, x
                ),
            )
        ]
    is_about_data = not all(depends(fact, x) and fact.args for fact in joint.data)
    is_cut = any(p.route in (Route.TRUNCATED, Route.SPECIAL) for p in integration.pieces)
    if is_cut and is_about_data and prior and issubclass(prior, Distribution) and prior.parameters:
        why = phrase(
            "The observations cut the support to {}, which no {} distribution has, "
            "so that prior is not conjugate.",
            law.span().surely_contains(x),
            prior.__name__,
        )
        steps.append(Step("conjugacy", (), why))
    return steps


def left_to_numerics(core: Joint) -> Step:
    why = phrase("No closed form takes out {}, so that is left to numerics.", core.symbols)
    verb = "sum" if all(unknown.is_discrete for unknown in core.unknowns) else "integrate"
    return Step(f"{verb} numerically", (kernel_of(core),), why)
