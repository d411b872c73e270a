"""Questions as text: P(N > 100), mean(N), interval(predict(y), 0.9)."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from exactbayes.errors import ModelError, near_miss
from exactbayes.families.catalogue import exported
from exactbayes.inference.posterior import Posterior
from exactbayes.language.functions import FUNCTION_NAMES
from exactbayes.language.source import between_commas, entries_of, quoted
from exactbayes.language.syntax import Parser, Tree

_OF_A_DISTRIBUTION = {
    **dict.fromkeys(("mean", "var", "sd", "median", "mode", "entropy"), ("X",)),
    **dict.fromkeys(("pdf", "pmf", "logpdf", "logpmf"), ("X", "x")),
    **dict.fromkeys(("cdf", "sf", "logcdf", "logsf"), ("X", "x")),
    **dict.fromkeys(("quantile", "isf"), ("X", "p")),
    **dict.fromkeys(("interval", "hdi"), ("X", "level")),
    "moment": ("X", "order"),
    "as_family": ("X", "Family"),
}
_OF_THE_POSTERIOR = {
    **dict.fromkeys(("prior", "predict", "mle", "shrinkage", "is_conjugate"), ("X",)),
    **dict.fromkeys(("evidence", "likelihood", "is_proper", "summary"), ()),
    "P": ("event",),
    "joint": ("X", "Y"),
}
_QUESTIONS: dict[str, tuple[str, ...]] = {**_OF_A_DISTRIBUTION, **_OF_THE_POSTERIOR}
"""Each with the arguments that it takes."""
_SYNONYMS = {"Pr": "P", "prob": "P", "E": "mean", "Var": "var", "std": "sd", "ppf": "quantile"}
_SYNONYMS |= {"SD": "sd", "f": "p", "pi": "p"}
_METHODS = {"sd": "std", "P": "prob"}
_DEFAULT_LEVEL = "0.95"
_ARGUMENT = re.compile(r"[-−\d.][\d\s.eE/%−+-]*")


def answer(post: Posterior, question: str) -> object:
    """An expression that is no question stands for its posterior.

    As in a book, P(theta > 1 | y, z < 2) may have conditions after a bar, the data among them.
    """
    asked, *after_the_bar = re.split("[|∣]", question.partition("#")[0].strip(), maxsplit=1)
    if after_the_bar:
        asked, conditions = _without_conditions(asked, *after_the_bar)
        if re.search(r"\bprior\(", asked):
            raise ModelError("prior(...) is before anything is known, so no | can follow it.")
        post = post.given(*map(str.strip, conditions))
    parser = Parser(asked)
    return _Asking(post, parser.source.text).answer(parser.whole_text())


def _without_conditions(before: str, after: str) -> tuple[str, list[str]]:
    """A number at the end is no condition, but an argument: quantile(theta | y, 0.9)."""
    if sum(map(before.count, "([")) == sum(map(before.count, ")]")):
        return before, between_commas(after)
    Parser(before + after)  # Brackets that do not match are reported in their place.
    if entries_of("[" + after) is None:
        raise ModelError("A question ends after its conditions, as in P(p > 1/2 | y).")
    conditions = between_commas(after[:-1])
    if conditions and _ARGUMENT.fullmatch(conditions[-1].strip()):
        before += ", " + conditions.pop()
    return before + after[-1], conditions


class _Asking:
    def __init__(self, post: Posterior, text: str) -> None:
        self._post = post
        self._text: Callable[[Tree], str] = lambda tree: text[tree.start : tree.end]

    def answer(self, tree: Tree) -> Any:
        name, arguments = _SYNONYMS.get(tree.text, tree.text), tree.parts
        if tree.kind == "element" and self._is_a_moment(*tree.parts):
            name, arguments = _SYNONYMS[tree.parts[0].text], tree.parts[1:]
        elif not self._is_a_question(tree, name):
            return self._post[self._text(tree)]
        if name == "p":
            name = "joint" if len(arguments) > 1 else "P"
            if len(arguments) == 1 and arguments[0].kind in ("name", "element"):
                return self.answer(arguments[0])
        if name not in _QUESTIONS:
            raise ModelError(
                f"There is no question {quoted(name)}.{near_miss(name, _QUESTIONS)} "
                f"The questions are {', '.join(_QUESTIONS)}."
            )
        if name in _OF_A_DISTRIBUTION:
            return self._of_a_distribution(name, arguments)
        return self._of_the_posterior(name, arguments)

    def _is_a_moment(self, sign: Tree, index: Tree) -> bool:
        """As in E[theta], and unlike the element E[1]."""
        return sign.text in ("E", "Var", "SD") and index.kind != "number"

    def _is_a_question(self, tree: Tree, name: str) -> bool:
        if tree.kind == "name":
            return _QUESTIONS.get(name) == () and name not in self._post.model.symbols
        return tree.kind == "call" and (name in _QUESTIONS or name not in FUNCTION_NAMES)

    def _of_a_distribution(self, name: str, arguments: tuple[Tree, ...]) -> Any:
        texts = [self._text(a.parts[0] if a.kind == "keyword" else a) for a in arguments]
        if _QUESTIONS[name][-1] == "level" and len(texts) == 1:
            texts.append(_DEFAULT_LEVEL)
        _check_count(name, texts)
        inner = arguments[0]
        distribution = self.answer(inner) if _is_derived(inner) else self._post[texts[0]]
        if name == "as_family":
            return distribution.as_family(_family(texts[1]))
        return getattr(distribution, _METHODS.get(name, name))(*texts[1:])

    def _of_the_posterior(self, name: str, arguments: tuple[Tree, ...]) -> Any:
        keywords = [a for a in arguments if name == "predict" and a.kind == "keyword"]
        texts = [self._text(argument) for argument in arguments if argument not in keywords]
        if name == "joint" and len(texts) > 1:
            return self._post[tuple(texts)]
        _check_count(name, texts)
        if name == "P" and any(map(_is_derived, arguments[0].walk())):
            return self._about_a_derived(arguments[0])
        if name == "prior":
            return self._post.before_data[texts[0]]
        if name == "is_proper":
            return self._post.is_proper
        constants = {keyword.text: self._text(keyword.parts[0]) for keyword in keywords}
        return getattr(self._post, _METHODS.get(name, name))(*texts, **constants)

    def _about_a_derived(self, event: Tree) -> Any:
        """P(predict(y) >= 3): the call stands for the variable of its own distribution."""
        calls = list(filter(_is_derived, event.walk()))
        call, names = calls[0], [tree for tree in event.walk() if tree.kind == "name"]
        if len(calls) > 1 or any(not call.start <= name.start < call.end for name in names):
            raise ModelError(
                f"Compare one {call.text}(...) with numbers, as in P(2 < {self._text(call)} <= 5)."
            )
        before, after = replace(event, end=call.start), replace(event, start=call.end)
        return self.answer(call).prob(f"{self._text(before)} x {self._text(after)}")


def _is_derived(tree: Tree) -> bool:
    return tree.kind == "call" and tree.text in ("prior", "predict")


def _family(name: str) -> Any:
    families = exported()
    if name not in families:
        raise ModelError(f"There is no family {quoted(name)}.{near_miss(name, families)}")
    return families[name]


def _check_count(name: str, arguments: list[str]) -> None:
    if len(arguments) != len(_QUESTIONS[name]):
        raise ModelError(f"Write this question as {name}({', '.join(_QUESTIONS[name])}).")
