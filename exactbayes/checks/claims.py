"""`check`: reading a claim, and handing it to the judge for its kind."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from exactbayes.algebra.node import UNDEFINED, Symbol, free_symbols, symbol
from exactbayes.algebra.vectors import length
from exactbayes.checks import decimals, reading
from exactbayes.checks.distribution_claims import of_a_distribution
from exactbayes.checks.formulas import judge_formula
from exactbayes.checks.labels import labelled
from exactbayes.checks.verdict import Verdict, weakest
from exactbayes.checks.vocabulary import Vocabulary
from exactbayes.display.steps import phrase
from exactbayes.errors import ModelError
from exactbayes.families.distribution import Distribution
from exactbayes.inference.joint_distribution import JointDistribution
from exactbayes.language import FamilyCall
from exactbayes.language.source import entries_of
from exactbayes.values.conversion import is_vector, to_expr
from exactbayes.values.value import Value


def check(target: object, claim: object, wrt: str | Iterable[str] | None = None) -> Verdict:
    """Judges a claim about a Distribution, a Value, or a list of Values such as an interval.

    The claim, as text or as an object, is a distribution, a density, a kernel after ∝, a formula
    or a number. `wrt` names the variable of a density, where the result does not.

    >>> post = eb.Model("theta ~ Beta(a, b); y ~ Binomial(n, theta)").observe("y")
    >>> eb.check(post["theta"], "∝ theta^(a + y - 1) * (1 - theta)^(b + n - y - 1)").status
    'proved'
    >>> eb.check(post["theta"], "Beta(a + y, b + n)").reason
    'the second parameter should be b + n - y; they differ at a=1, b=2, n=3, y=1'
    """
    variables = tuple(map(symbol, reading.names(wrt)))
    label, pieces = labelled(claim) if isinstance(claim, str) else (None, [claim])
    if isinstance(target, Distribution | JointDistribution):
        return weakest(of_a_distribution(target, each, variables, label) for each in pieces)
    if isinstance(target, Value):
        return weakest(_of_a_value(target, each, variables) for each in pieces)
    if isinstance(target, list | tuple) and target:
        return weakest(_of_each(target, each) for each in pieces)
    advice = ' Ask it a question first, as in post["theta"].' * hasattr(target, "observe")
    raise ModelError(
        f"check needs a Distribution or a Value, not a {type(target).__name__}.{advice}"
    )


def _of_each(targets: Any, claim: Any, where: str = "") -> Verdict:
    if isinstance(claim, reading.Piece):
        where, claim = claim.where, entries_of(claim.text)
    if not is_vector(claim):
        raise ModelError("The result is a list, so the claim must be one, such as [0.21, 0.74].")
    claims = list(claim)
    is_flat = claims and not any(map(_is_a_list, claims))
    if len(targets) == 1 and isinstance(targets[0], tuple) and is_flat:
        return _of_each(targets[0], claims, where)  # A region of one interval.
    if len(claims) != len(targets):
        return Verdict(
            "refuted", phrase("the number of entries is {}, not {}", len(targets), len(claims)), {}
        )
    verdicts = [
        check(target, f"{entry} for {where}" if where and _has_names(target) else entry)
        for target, entry in zip(targets, claims, strict=True)
    ]
    worst = weakest(verdicts)
    if worst.status == "proved":
        return Verdict("proved", phrase("each entry is right"), proviso=worst.proviso)
    position = next(k for k, verdict in enumerate(verdicts, 1) if verdict is worst)
    return replace(worst, why=phrase("for entry {}, {}", position, worst.why))


def _has_names(target: Any) -> bool:
    return not isinstance(target, Value) or bool(target.scope.names or free_symbols(target.formula))


def _is_a_list(claim: object) -> bool:
    return is_vector(entries_of(claim) if isinstance(claim, str) else claim)


def _of_a_value(target: Value, claim: Any, variables: tuple[Symbol, ...]) -> Verdict:
    words = Vocabulary(target.scope, (target.formula,))
    if isinstance(claim, Distribution):
        raise ModelError("The result is a number or a formula, but the claim is a distribution.")
    if isinstance(claim, reading.Piece):
        words = words.assuming(words.condition(claim.where))
        return _of_a_value_in_text(target, claim, words, variables)
    if (text := decimals.as_text(claim)) is not None:
        verdict = check(target, text)
    else:
        verdict = _judged_value(target, words.admitted(to_expr(claim, "The claim")), words, ())
    if verdict.status == "refuted" and decimals.is_nearest_float(target, claim):
        return Verdict("proved", phrase("it is the nearest floating-point number"))
    return verdict


def _of_a_value_in_text(
    target: Value, piece: reading.Piece, words: Vocabulary, variables: tuple[Symbol, ...]
) -> Verdict:
    if printed := decimals.printed_in(piece):
        return words.qualified(decimals.judge_printed(target, printed, words.setting()))
    is_undefined = piece.text in ("nan", "undefined")
    words, term = (words, UNDEFINED) if is_undefined else words.read(piece.in_place)
    if piece.relation != "∝":
        return _judged_value(target, term, words, ())
    if not variables and len(free_symbols(target.formula)) == 1:
        variables = tuple(free_symbols(target.formula))
    if not variables or not set(variables) <= words.names:
        raise ModelError('A claim with ∝ needs one of the result\'s names, as in wrt="theta".')
    return _judged_value(target, term, words, variables)


def _judged_value(
    target: Value, term: Any, words: Vocabulary, variables: tuple[Symbol, ...]
) -> Verdict:
    if isinstance(term, FamilyCall | tuple) or length(term) is not None:
        raise ModelError("The result is one number or formula, and the claim must be too.")
    return words.qualified(judge_formula(target.formula, term, words.setting(term), variables))
