"""exactbayes check: verdicts on the claims and derivations in plain text files."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from exactbayes.checks import Verdict
from exactbayes.cli.check_exercise import Exercise
from exactbayes.cli.check_file import CheckFile, Line
from exactbayes.cli.files import read_text
from exactbayes.cli.output import REFUSED, add_format_option, emit
from exactbayes.display.steps import Lines, phrase
from exactbayes.errors import ExactBayesError, ModelError

REFUTED = 1
"""The exit status where some claim is refuted."""


def add_to(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "check",
        help="judge the claims and derivations in text files",
        description="Prints a verdict for each claim and each step. The exit status is 1 if one is "
        "refuted, otherwise 2 if one could not be read or judged, and otherwise 0.",
        epilog="A file has the sections model:, observe:, claims:, and steps:, wrt:, assume:.",
    )
    parser.add_argument("files", metavar="FILE", nargs="+", help="a file, a folder of them, or -")
    parser.add_argument(
        "--model", metavar="FILE", help="take the model and the assumptions from this file alone"
    )
    add_format_option(parser)
    parser.set_defaults(run=run)


@dataclass(frozen=True)
class Finding:
    """The verdict on one line of a file, or the error that it or the whole file met."""

    file: str
    line: Line | None
    result: Verdict | ExactBayesError

    @property
    def status(self) -> str:
        return self.result.status if isinstance(self.result, Verdict) else "error"

    def shown(self) -> object:
        name = "".join(letter if letter.isprintable() else "?" for letter in self.file)
        place = f"{name}:{self.line.number}" if self.line else name
        if isinstance(self.result, Verdict):
            return phrase("{}: {}", place, self.result)
        return phrase("{}: error: {}", place, str(self.result))

    def plain_data(self) -> dict[str, Any]:
        number, text = (self.line.number, self.line.text.strip()) if self.line else (None, None)
        place = {"file": self.file, "line": number, "text": text}
        if isinstance(self.result, Verdict):
            return place | self.result.plain_data()
        error = {"status": "error", "reason": str(self.result), "error": type(self.result).__name__}
        return place | error


def run(options: Namespace) -> int:
    exercise = options.model and Exercise(CheckFile.read(read_text(options.model)))
    if exercise and exercise.file.model:
        exercise.posterior  # noqa: B018  A fault here is the instructor's, so it stops the run.
    findings: list[Finding] = []
    for path in _paths(options.files):
        for finding in _findings(path, exercise):
            findings.append(finding)
            if options.format == "text":
                emit(finding, "text")
    if options.format != "text":
        emit(Lines(tuple(findings)), options.format)
    statuses = {finding.status for finding in findings}
    return REFUTED if "refuted" in statuses else REFUSED if statuses & {"error", "undecided"} else 0


def _paths(arguments: list[str]) -> Iterator[str]:
    for argument in arguments:
        inside = sorted(Path(argument).glob("*.txt")) if os.path.isdir(argument) else []
        yield from map(str, inside) if inside else [argument]


def _findings(path: str, exercise: Exercise | None) -> list[Finding]:
    try:
        file = CheckFile.read(read_text(path))
        if not (file.claims or file.derivations):
            raise ModelError("There is nothing to check: no claims: and no steps:.")
        exercise = exercise or Exercise(file)
        if file.claims or exercise.file.model:
            exercise.posterior  # noqa: B018  A faulty model is reported once.
    except ExactBayesError as error:
        return [Finding(path, None, error)]
    findings = []
    jobs: list[tuple[tuple[Line, ...], Any]] = [
        ((line,), exercise.on_a_claim) for line in file.claims
    ]
    jobs += [
        (lines, exercise.on_steps)
        for section in file.derivations
        for lines in exercise.derivations(section)
    ]
    for lines, judge in jobs:
        try:
            findings += [Finding(path, line, verdict) for line, verdict in judge(lines)]
        except ExactBayesError as error:
            findings.append(Finding(path, lines[0], error))
    return sorted(findings, key=lambda finding: finding.line or ())
