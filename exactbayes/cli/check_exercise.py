"""The model and the assumptions of a check file, under which its claims and steps are judged."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from exactbayes.algebra.node import Symbol, free_symbols, symbol
from exactbayes.checks import Verdict, check, labels, reading
from exactbayes.checks.chains import Chain
from exactbayes.checks.verdict import weakest
from exactbayes.cli.bindings import Names, as_list
from exactbayes.cli.check_file import CheckFile, Line, as_text
from exactbayes.cli.questions import answer
from exactbayes.display.steps import phrase
from exactbayes.errors import ExactBayesError, ModelError
from exactbayes.inference.model import Model
from exactbayes.inference.posterior import Posterior
from exactbayes.language import canonical_name, parse_model
from exactbayes.language.source import between_commas, quoted
from exactbayes.values.scope import Scope
from exactbayes.values.value import Value

_DENSITIES = ("p(", "f(", "pi(", "π(")
_NAMES = re.compile(rf"{reading.NAME.pattern}(\s*,\s*{reading.NAME.pattern})*")
_SETTING = re.compile(r"\s*([^\s=<>!()\[\]]+)\s*=(?!=)(.*)")
_NEXT = re.compile(r";|,(?=\s*\w+\s*=(?!=))")
"""What parts two observations on one line, as in y = 3, 1, 4, n = 3."""
_PRIOR_FOR_POSTERIOR = phrase("that is true of the prior, which is written as in mean(prior(x))")


class Exercise:
    def __init__(self, file: CheckFile) -> None:
        self.file = file
        self._wrt = " ".join(line.text for line in file.wrt).strip() or None
        self._assumed = [line.text.strip() for line in file.assume]

    @cached_property
    def posterior(self) -> Posterior:
        if not self.file.model:
            raise ModelError("Claims need a model: add a section model:, or give --model.")
        text = as_text(self.file.model)
        model, indexed = Model(text), Names(parse_model(text)).indexed
        facts, values = [], {}
        for said in (part for line in self.file.observe for part in _NEXT.split(line.text)):
            if not (setting := _SETTING.fullmatch(said)):
                facts += [said.strip()] if said.strip() else []
            elif (name := canonical_name(setting[1])) in values:
                raise ModelError(f"The section observe: gives {quoted(name)} two values.")
            else:
                value = setting[2].strip()
                values[name] = as_list(value, is_indexed=name in indexed) or value
        return model.observe(*facts, **values)

    def on_a_claim(self, lines: tuple[Line, ...]) -> list[tuple[Line, Verdict]]:
        question, *claims = reading.pieces(as_text(lines))
        if not claims or not question.text:
            raise ModelError(
                "A claim is a question, then ~, = or ∝, then the answer, as in mean(theta) = 1/2; "
                f"not {quoted(lines[0].text)}."
            )
        verdicts = (self._judged(question, claim) for claim in reading.from_the_first(claims))
        return [(lines[0], weakest(verdicts))]

    def derivations(self, lines: tuple[Line, ...]) -> Iterator[tuple[Line, ...]]:
        """Under a model, each line that opens with a name such as p(theta | y) starts afresh."""
        start = 0
        for k, line in enumerate(lines):
            first, *rest = reading.pieces(line.text)
            if k and rest and self._is_a_question(first):
                yield lines[start:k]
                start = k
        yield lines[start:]

    def on_steps(self, lines: tuple[Line, ...]) -> list[tuple[Line, Verdict]]:
        """Under a model, a derivation that opens with p(theta | y) also claims to be that."""
        text, wrt = as_text(lines), self._wrt
        question, *later = reading.pieces(text)
        found, is_a_chain = [], True
        if later and self._is_a_question(question):
            claims = list(reading.from_the_first(later))
            claim = next((claim for claim in claims if not claim.has_a_name), claims[0])
            found = [(claim.row, self._judged(question, claim))]
            is_a_chain = claim is not claims[-1]
            named = reading.symbols(question.subject) & self._unknowns or self._unknowns
            wrt = wrt or " ".join(sorted(x.name for x in named & reading.symbols(claim.text)))
            text = labels.without_the_first(text)
        if is_a_chain:
            found += self._chain(text, wrt).verdicts()
        by_row = {line.number - 1: line for line in lines}
        return [(by_row.get(row, lines[0]), verdict) for row, verdict in found]

    def _chain(self, text: str, wrt: str | None) -> Chain:
        scope = self.posterior.observations.scope if self.file.model else Scope()
        facts = [requirement.condition for requirement in scope.requirements]
        for name in reading.names(wrt):
            if self.file.model and symbol(name) in self._unknowns:
                facts.append(self.posterior[name].span().surely_contains(symbol(name)))
        return Chain(text, wrt, self._assumed, facts, dict(scope.values))

    @cached_property
    def _unknowns(self) -> set[Symbol]:
        return set(map(symbol, self.posterior.unknowns))

    def _is_a_question(self, piece: reading.Piece) -> bool:
        if not self.file.model:
            return False
        is_a_summary = labels.is_a_summary(piece) and reading.symbols(piece.text) & self._unknowns
        return piece.is_a_name or bool(is_a_summary and "(" in piece.text)

    def _judged(self, question: reading.Piece, claim: reading.Piece) -> Verdict:
        text = question.text
        if claim.relation == "~":
            name, _, given = text.partition("|")
            text = f"p({name} | {given})" if given else name
        claim = replace(claim, where=", ".join(filter(None, (claim.where, *self._of_constants))))
        target = self._as_in_a_book(question)
        verdict = self._against(answer(self.posterior, text) if target is None else target, claim)
        if verdict.status == "refuted" and target is None and "|" not in text:
            with suppress(ExactBayesError):
                if self._against(answer(self.posterior.before_data, text), claim):
                    return replace(verdict, slip=_PRIOR_FOR_POSTERIOR)
        return verdict

    def _against(self, target: object, claim: reading.Piece) -> Verdict:
        wrt = None
        if claim.relation == "∝" and isinstance(target, Value):
            wrt = self._wrt or " ".join(self.posterior.unknowns)
        return check(target, claim.alone, wrt)

    @cached_property
    def _of_constants(self) -> list[str]:
        """The assumptions that bear on a claim: those about the model's own constants and data."""
        program = self.posterior.program
        names, vectors = ([x.name for x in group] for group in (program.names, program.vectors))
        own = self.posterior.observations.scope.names - self._unknowns
        used = ((text, reading.condition(text, names, vectors)) for text in self._assumed)
        return [text for text, condition in used if free_symbols(condition) <= own]

    def _as_in_a_book(self, question: reading.Piece) -> object:
        """p(theta) is the prior, p(y) the evidence, and p(y | theta) or L(theta) the likelihood."""
        if not question.is_a_name:
            return None
        post, program = self.posterior, self.posterior.program
        subject, given = reading.symbols(question.subject), question.text.partition("|")[2]
        data = {name for name in program.owner if program.is_observed(name)}
        if not _NAMES.fullmatch(question.subject):
            return self._of_the_data(question, data)
        if not question.text.startswith((*_DENSITIES, "L(")):
            return None
        if question.text[0] == "L" or (subject == data and given):
            likelihood = post.likelihood()
            held = reading.symbols(question.text[1:]) & self._unknowns
            return likelihood if held == free_symbols(likelihood.formula) & self._unknowns else None
        if given or not data:
            return None
        return post.evidence() if subject == data else answer(post.before_data, question.text)

    def _of_the_data(self, question: reading.Piece, data: set[Symbol]) -> object:
        """P(y = 7) and p(y = 3 | theta) come before the data, after which they would be 0 or 1."""
        subject, given = reading.symbols(question.subject), question.text.partition("|")[2]
        held = {symbol(canonical_name(part.strip())) for part in between_commas(given[:-1])}
        is_asked = question.text.startswith((*_DENSITIES, "P(", "Pr(")) and not held & data
        if is_asked and subject & data and subject.isdisjoint({*self._unknowns, symbol("predict")}):
            return answer(self.posterior.before_data, question.text)
        return None
