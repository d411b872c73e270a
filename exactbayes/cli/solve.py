"""exactbayes solve: a model, what is observed, and questions."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import suppress
from typing import Any

from exactbayes.cli.bindings import DECIMAL_MARKS, Names, given_values
from exactbayes.cli.files import DEFAULT_ENCODING, read_text
from exactbayes.cli.output import REFUSED, add_answer_options, complain, emit, remark
from exactbayes.cli.report import report
from exactbayes.errors import DataError, ExactBayesError
from exactbayes.inference.effort import why_slow
from exactbayes.inference.model import Model
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.summary import Summary, untouched_by_data
from exactbayes.language import parse_model
from exactbayes.values.value import Value


def add_to(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "solve",
        help="derive a posterior and answer questions about it",
        description="With no --ask, it prints the posterior of each unknown and a summary.",
        epilog='Example: exactbayes solve "p ~ Beta(1, 1); y ~ Binomial(10, p)" --set y=7 '
        '--ask "P(p > 1/2)"',
    )
    parser.add_argument("model", metavar="MODEL", help="a file, - for standard input, or the text")
    for option, metavar, purpose in (
        ("--set", "NAME=VALUE", "give data or a constant its value: y=53,57,66"),
        ("--observe", "FACT", 'a name to keep symbolic, an event or a summary: "y < 3"'),
        ("--ask", "QUESTION", '"P(N > 100)", "mean(N)", "interval(N, 0.95)", or just N'),
        ("--column", "NAME=HEADING", "read a variable from a column with another name: y=count"),
    ):
        parser.add_argument(option, metavar=metavar, action="append", default=[], help=purpose)
    parser.add_argument("--data", metavar="FILE", help="a CSV file, or - for standard input")
    parser.add_argument("--decimal", choices=DECIMAL_MARKS, help="the data file's decimal mark")
    parser.add_argument(
        "--encoding", default=DEFAULT_ENCODING, help="of the files (default: UTF-8)"
    )
    parser.add_argument("--plot", metavar="FILE", help="save a picture, such as out.png")
    parser.add_argument(
        "--plot-of", metavar="X", action="append", default=[], help="what to plot; twice: contours"
    )
    add_answer_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    if options.model == options.data == "-":
        raise DataError("Only one of the model and the data can come from standard input.")
    if options.plot_of and not options.plot:
        raise DataError("--plot-of says what goes in the picture; name its file with --plot.")
    text = _model_text(options.model, options.encoding)
    model, names = Model(text), Names(parse_model(text))
    values = given_values(options, names)
    post = model.observe(*options.observe, **values)
    answers = report(
        post,
        options.ask or _usual_questions(post, names, options.digits),
        digits=options.digits,
        with_steps=options.steps,
    )
    if not any(isinstance(entry.result, Summary) for entry in answers.entries):
        for sentence in untouched_by_data(post):
            remark(sentence)
    errors = answers.errors
    is_refused = bool(errors) and (bool(options.ask) or len(errors) == len(answers.entries))
    if options.format == "json" or not is_refused:
        emit(answers, options.format)
    elif len(errors) < len(answers.entries):
        emit(answers.without_errors(), options.format)
    if is_refused:
        for message in dict.fromkeys(map(str, errors)):
            complain(message)
    if options.plot:
        _save_plot(post, options.plot_of, options.plot)
    return REFUSED if is_refused else 0


def _model_text(argument: str, encoding: str) -> str:
    """Every model has a ~ or an =, and few names of files do."""
    is_text = not set("~∼=").isdisjoint(argument) and not os.path.exists(argument)
    return argument if is_text else read_text(argument, encoding)


def _usual_questions(post: Posterior, names: Names, digits: int | None) -> list[str]:
    unknowns = [name for name in post.unknowns if name not in names.indexed]
    if not unknowns:
        return ["evidence()"]
    if digits is None:
        return [*unknowns, "summary()"]
    return [question for name in unknowns for question in _measures(post, name)]


def _measures(post: Posterior, name: str) -> list[str]:
    moments = [name, f"mean({name})", f"sd({name})"]
    with suppress(ExactBayesError):  # Asking the questions reports it.
        law = post[name]
        if isinstance(median := law.median(), Value) and (why := why_slow(median, law)):
            remark(f"The quantiles of {name} are left out: {why}")
            return moments
    return [*moments, f"median({name})", f"interval({name}, 0.95)"]


def _save_plot(post: Posterior, names: list[str], path: str) -> None:
    figure = post.plot(*names).figure
    try:
        figure.savefig(path, dpi=150, bbox_inches="tight")
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot write {path}: {getattr(error, 'strerror', error)}.") from None
