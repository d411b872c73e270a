"""exactbayes table: reference values, as a fixture file for another library's tests."""

from __future__ import annotations

import csv
import json
import math
import re
import sys
from argparse import Namespace
from typing import Any

from exactbayes.algebra.node import NOT_FINITE, Expr, free_symbols
from exactbayes.algebra.vectors import Vector, entries, length
from exactbayes.display.text import to_text
from exactbayes.errors import ModelError
from exactbayes.families.distribution import Distribution
from exactbayes.inference.building import build, mapped
from exactbayes.language import parse_number, parse_term
from exactbayes.language.source import quoted
from exactbayes.testing import METHODS, answer_of
from exactbayes.values.functions import binary
from exactbayes.values.value import Value

_DECIMAL = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def add_to(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "table",
        help="write reference values as CSV or JSON",
        epilog='For example: exactbayes table "Beta(2, 200)" sf 0.1 0.5 --digits 40',
    )
    parser._negative_number_matcher = re.compile(r"-(\.?\d|oo$)")  # Else -1e5 is an option.
    parser.add_argument("distribution", metavar="DISTRIBUTION", help='such as "Beta(2, 200)"')
    parser.add_argument("method", metavar="METHOD", help=f"one of {', '.join(METHODS)}")
    parser.add_argument("inputs", metavar="INPUT", nargs="*", help="one row for each")
    parser.add_argument("--digits", type=int, default=30, help="significant digits (default: 30)")
    parser.add_argument("--format", choices=("csv", "json"), default="csv", help="(default: csv)")
    parser.add_argument(
        "--binary",
        action="store_true",
        help="read each parameter and input as the nearest double, not as an exact decimal",
    )
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    read = _nearest_double if options.binary else lambda number: number
    distribution = build(mapped(parse_term(options.distribution), read))
    if not isinstance(distribution, Distribution):
        raise ModelError(f"{quoted(options.distribution)} is no distribution, as Beta(2, 200) is.")
    heading = {
        "distribution": " ".join(options.distribution.split()),
        "method": options.method,
        "inputs_read_as": "binary" if options.binary else "decimal",
        "digits": options.digits,
    }
    rows = []
    for text in options.inputs or [None]:
        inputs = [] if text is None else [Value.of(read(parse_number(text)))]
        value = answer_of(distribution, options.method, *inputs)
        if text is not None and not _DECIMAL.fullmatch(text):
            text = to_text(parse_number(text))
        rows.append(
            {
                "input": text,
                "value": str(value.digits(options.digits)),
                "nearest_double": repr(float(value)),
                "is_proved": value.is_proved,
            }
        )
    if options.format == "json":
        print(json.dumps({**heading, "rows": rows}, indent=2))
    else:
        writer = csv.DictWriter(sys.stdout, [*heading, *rows[0]], lineterminator="\n")
        writer.writeheader()
        writer.writerows({**heading, **row} for row in rows)
    return 0


def _nearest_double(number: Expr) -> Expr:
    if length(number) is not None:
        return Vector(*map(_nearest_double, entries(number)))
    if free_symbols(number) or number in NOT_FINITE:
        return number
    double = float(Value.of(number))
    if math.isinf(double) or (double == 0 and Value.of(number) != 0):
        raise ModelError(f"{to_text(number)} is beyond the range of a double; leave out --binary.")
    return binary(double).formula
