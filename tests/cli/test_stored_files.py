"""The files of an earlier release keep their meaning. Those under stored/ are never edited."""

import json
from pathlib import Path

import pytest

from exactbayes.cli import main

FIRST = Path(__file__).parent / "stored" / "0.1.0"


def test_a_model_with_its_data(capsys):
    data = ["--data", str(FIRST / "counts.csv"), "--column", "y=count"]
    assert main(["solve", str(FIRST / "model.txt"), *data, "--ask", "lambda"]) == 0
    # The shape is 2 + 3 + 5, and the rate 1/2 + 3/2 + 2.
    assert capsys.readouterr().out == "lambda ~ Gamma(10, rate=4)\n"


def test_a_check_file(capsys):
    assert main(["check", str(FIRST / "check.txt"), "--format", "json"]) == 1
    statuses = {found["line"]: found["status"] for found in json.loads(capsys.readouterr().out)}
    assert statuses == {11: "proved", 12: "proved", 13: "refuted", 15: "proved", 16: "proved"}


@pytest.mark.parametrize(
    ("name", "options"), [("table.csv", []), ("table.json", ["--binary", "--format", "json"])]
)
def test_a_table_is_written_as_before(name, options, capsys):
    assert main(["table", "Beta(2, 200)", "sf", "0.1", "1/2", "--digits", "20", *options]) == 0
    assert capsys.readouterr().out == (FIRST / name).read_text(encoding="utf-8")
