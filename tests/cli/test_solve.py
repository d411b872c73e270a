import io
import json
import os
import subprocess
import sys

import pytest

from exactbayes.cli import main

COIN = "p ~ Beta(1, 1); y ~ Binomial(10, p)"
COUNTS = "lambda ~ Gamma(2, rate=b); y[i] ~ Poisson(lambda)"


@pytest.fixture
def solve(capsys):
    def run(*arguments):
        status = main(["solve", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        # The posterior is Beta(8, 4), and P(p > 1/2) = P(Binomial(11, 1/2) <= 7) = 1816/2048.
        ("p", " ~ Beta(8, 4)"),
        ("P(p > 1/2)", " = 0.886719"),
        ("Pr(p > 1/2 | y)", " = 0.886719"),
        ("P(p > 1/2 | p > 3/4)", " = 1.00000"),
        ("sf(p, 50%)", " = 0.886719"),
        ("sf(p ∣ y, 0.5)", " = 0.886719"),
        ("p | y", " ~ Beta(8, 4)"),
        ("E[p]", " = 0.666667"),
        ("var(1 - p)", " = 0.0170940"),
        ("mean(predict(y))", " = 6.66667"),
        ("interval(prior(p), level=0.5)", " = (0.250000, 0.750000)"),
        ("mle(p)", " = 0.700000"),
        ("evidence", " = 0.0909091"),
        ("is_conjugate(p)", ": True"),
    ],
)
def test_questions(solve, question, answer):
    result = solve(COIN, "--set", "y=7", "--ask", question, "--digits", 6)
    assert result == (0, question + answer + "\n", "")


def test_with_no_question_it_gives_each_posterior_and_a_summary(solve):
    status, out, _ = solve(COIN, "--set", "y=7")
    assert status == 0
    assert out.startswith("p ~ Beta(8, 4)\n")
    assert ["mean", "0.5", "0.666667"] in [line.split() for line in out.splitlines()]
    assert "mean(p) = 0." + "6" * 19 + "7\n" in solve(COIN, "--set", "y=7", "--digits", 20)[1]


def test_an_entry_that_is_out_of_reach_does_not_stop_the_rest(solve):
    model = "u ~ Flat(); y ~ Binomial(9, expit(u))"
    status, out, _ = solve(model, "--set", "y=0", "--digits", 5)
    assert status == 0
    assert "improper" in out.splitlines()[0]
    assert "mean(u): no answer." in out


def test_a_refused_question_sets_the_status_and_the_others_are_answered(solve):
    status, out, err = solve(COIN, "--set", "y=7", "--ask", "men(p)", "--ask", "mean(p)")
    assert (status, out) == (2, "mean(p) = 2/3\n")
    assert "Did you mean mean?" in err


@pytest.mark.parametrize("counts", ["3,5,1", "[3, 5, 1]", "3,min(5,6),1"])
def test_set_takes_lists(solve, counts):
    out = solve(COUNTS, "--set", f"y={counts}", "--set", "b=1/2", "--ask", "λ")[1]
    assert out == "lambda ~ Gamma(11, rate=7/2)\n"


def test_one_value_is_a_list_where_the_model_needs_one(solve):
    assert solve(COUNTS, "--set", "y=3", "--ask", "λ")[1] == "lambda ~ Gamma(5, rate=b + 1)\n"


def test_steps_in_every_format(solve):
    def shown(format):
        return solve(COIN, "--observe", "y", "--ask", "p", "--steps", "--format", format)[1]

    assert "p^y * (1 - p)^(10 - y)" in shown("text")
    assert "$$" in shown("markdown")
    assert shown("latex").startswith(r"\documentclass")
    data = json.loads(shown("json"))
    assert data["answers"][0]["answer"]["text"] == "Beta(y + 1, 11 - y)"
    assert all(step["rule"] for step in data["steps"])


def test_json_holds_the_digits_and_the_errors(solve):
    asked = ("--ask", "mean(p)", "--ask", "mean(q)")
    status, out, _ = solve(COIN, "--set", "y=7", *asked, "--digits", 4, "--format", "json")
    mean, unknown = json.loads(out)["answers"]
    assert (status, mean["value"], mean["is_proved"]) == (2, "0.6667", True)
    assert unknown["error"] == "ModelError"


def test_files(solve, tmp_path, monkeypatch):
    model, data = tmp_path / "model.txt", tmp_path / "counts.csv"
    model.write_text(COUNTS.replace("~", "∼").replace("; ", "\r\n"), encoding="utf-8-sig")
    data.write_text("Survey\nDay;Count\nMon;3\nTue;5\n", encoding="utf-8-sig")
    status, out, err = solve(model, "--data", data, "--column", "y=count", "--ask", "lambda")
    assert (status, out) == (0, "lambda ~ Gamma(10, rate=b + 2)\n")
    assert "y: 2 values from column Count" in err
    assert "--column y=HEADING" in solve(model, "--data", data)[2]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"3\n5\n")))
    assert solve(model, "--data", "-", "--ask", "lambda")[1] == out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "Cannot read missing.txt"),
        (["p ~ Betta(1, 1)"], "Beta"),
        ([COIN, "--set", "y"], "Write --set y="),
        ([COIN, "--set", "y=1", "--set", "y=2"], "twice"),
        ([COIN, "--set", "y=11"], "11"),
        ([COIN, "--set", "y=seven"], "seven"),
        ([COUNTS, "--set", "y=1,,2"], "y[2]"),
        ([COIN, "--column", "y=count"], "--data"),
        ([COIN, "--ask", "quantile(p)"], "quantile(X, p)"),
        ([COIN, "--ask", "mean(prior(p) | p > 1/2)"], "no | can follow"),
        ([COIN, "--ask", "P(p > 1/2 | y) - P(p > 3/4)"], "ends after its conditions"),
        (["-", "--data", "-"], "standard input"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(solve, arguments, message):
    status, out, err = solve(*arguments)
    assert (status, out) == (2, "")
    assert err.startswith("exactbayes: ")
    assert message in err


def test_as_a_module_on_an_ascii_console():
    command = [sys.executable, "-m", "exactbayes", "solve", COIN, "--set", "y=7", "--steps"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"propto" in done.stdout


@pytest.mark.parametrize("more", [(), ("--ask", "mean(p)"), ("--digits", 3)])
def test_it_says_once_that_the_data_miss_an_unknown(solve, more):
    _, out, err = solve("p ~ Beta(1, 1); y ~ Binomial(10, P)", "--set", "y=3", *more)
    assert (out + err).count("do not bear on p") == 1


def test_an_event_about_a_prediction(solve):
    def ask(question):
        return solve(
            "p ~ Beta(1, 1); y ~ Binomial(n, p)", "--set=y=1", "--set=n=1", "--ask", question
        )

    # After one success, two more trials give 0, 1 and 2 successes in the ratio 1 : 2 : 3.
    assert ask("P(predict(y, n=2) >= 1)")[1].endswith("= 5/6\n")
    assert ask("P(0 < predict(y, n=2) < 2)")[1].endswith("= 1/3\n")
    assert ask("P(prior(p) < 1/4)")[1].endswith("= 1/4\n")
    assert "with numbers" in ask("P(predict(y) > p)")[2]
