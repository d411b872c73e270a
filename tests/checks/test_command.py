"""exactbayes check, and the files that it reads."""

import json
import re
from pathlib import Path

import pytest

from exactbayes.cli import main

COIN = "model:\n  theta ~ Beta(a, b)\n  y ~ Binomial(n, theta)\nobserve: y\n"
RIGHT = COIN + "claims:\n  theta | y ~ Beta(a + y, b + n - y)\n"
WRONG = COIN + "claims:\n  mean(theta) = y/n\n"
KERNEL = "theta^(a + y - 1) * (1 - theta)^(b + n - y - 1)"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **files):
        for name, content in files.items():
            raw = content if isinstance(content, bytes) else content.encode()
            Path(f"{name}.txt").write_bytes(raw)
        return main(["check", *arguments]), capsys.readouterr().out

    return run


def findings(out):
    return re.findall(r"^(\w+)\.txt:?(\d*): (\w+):", out, re.MULTILINE)


def statuses(run, text):
    return [status for _, _, status in findings(run("a.txt", a=text)[1])]


def test_the_exit_status(run):
    assert run("a.txt", a=RIGHT)[0] == 0
    assert run("a.txt", "b.txt", b=WRONG)[0] == 1
    assert run("a.txt", "missing.txt")[0] == 2
    assert run("missing.txt", "b.txt")[0] == 1


def test_one_unreadable_file_or_line_does_not_stop_the_rest(run):
    broken = COIN + "claims:\n  mean(theta) = (a +\n  mean(theta) = (a + y)/(a + b + n)\n"
    _, out = run(
        ".",
        a=b"\xff\xfe\x00",
        b=broken,
        c="x" * 10**6,
        d="",
        e="model: 1 ~\nclaims: x = 1",
        f=RIGHT,
    )
    assert findings(out) == [
        ("a", "", "error"),
        ("b", "6", "error"),
        ("b", "7", "proved"),
        ("c", "", "error"),
        ("d", "", "error"),
        ("e", "", "error"),
        ("f", "6", "proved"),
    ]


def test_json(run):
    (found,) = json.loads(run("a.txt", "--format", "json", a=WRONG)[1])
    assert (found["file"], found["line"], found["status"]) == ("a.txt", 6, "refuted")
    assert sorted(found["counterexample"]) == ["a", "b", "n", "y"]


def test_the_instructors_model_overrides_a_students(run):
    cheat = "model: theta ~ Beta(1, 1)\nassume: a == b\nclaims: mean(theta) = 1/2\n"
    assert run("b.txt", b=cheat)[0] == 0
    assert run("--model", "a.txt", "b.txt", a=COIN)[0] == 1


def test_densities_are_named_as_in_a_book(run):
    claims = [
        "p(theta) ∝ theta^(a - 1) * (1 - theta)^(b - 1)",
        "p(y | theta) = binomial(n, y) * theta^y * (1 - theta)^(n - y)",
        "L(theta) ∝ theta^y * (1 - theta)^(n - y)",
        "p(y) = binomial(n, y) * beta(a + y, b + n - y)/beta(a, b)",
        f"p(theta | y) ∝ {KERNEL}",
        "E[theta | y] = (a + y)/(a + b + n)",
    ]
    assert statuses(run, COIN + "claims:\n" + "\n".join(claims)) == ["proved"] * len(claims)
    assert "true of the prior" in run("a.txt", a=COIN + "claims: E[theta] = a/(a + b)")[1]


@pytest.mark.parametrize("observed", ["y = 7, n = 10", "y=7; n=10;", "y = 7\n n = 10"])
def test_questions_about_data_that_have_values(run, observed):
    claims = [
        "P(y = 7) = 1/11",
        "P(y = 7 | y) = 1",
        "p(y = 3 | t) = 120 * t^3 * (1 - t)^7",
        "t | y = 7 ~ Beta(8, 4)",
        "π(t) ∝ 1",
        "f(t | y) ∝ t^7 * (1 - t)^3",
        "Var[t | y] = 8*4/(12^2 * 13)",
    ]
    text = f"model: t ~ Beta(1, 1); y ~ Binomial(n, t)\nobserve: {observed}\nclaims:\n"
    assert statuses(run, text + "\n".join(claims)) == ["proved"] * len(claims)


def test_one_value_is_a_list_where_the_model_needs_one(run):
    model = "model: r ~ Gamma(2, rate=1); y[i] ~ Poisson(r)\nobserve: y = 3\n"
    assert statuses(run, model + "claims: r ~ Gamma(5, rate=2)") == ["proved"]


def test_assumptions_bear_on_claims(run):
    mode = COIN + "claims: mode(theta) = (a + y - 1)/(a + b + n - 2)\n"
    assert statuses(run, mode) == ["refuted"]
    assert statuses(run, mode + "assume: a > 1, b > 1") == ["proved"]


def test_data_and_rounded_answers(run):
    model = "model: r ~ Gamma(2, rate=1); y[i] ~ Poisson(r)\nobserve: y = 3, 1, 4\nclaims:\n"
    claims = "sd(r) = sqrt(10)/4 ≈ 0.79\nsd(r) = sqrt(10)/4 ≈ 0.78\nmean(r) = (2 + sum(y))/4"
    assert statuses(run, model + claims) == ["proved", "refuted", "proved"]


def test_a_derivation_is_held_to_what_it_says_it_derives(run):
    steps = "steps:\n p(theta | y) ∝ p(y | theta) * p(theta)\n ∝ 2*{0}\n ∝ {0}\n"
    assert statuses(run, COIN + steps.format(KERNEL)) == ["proved", "proved"]
    assert statuses(run, COIN + steps.format("theta^y")) == ["refuted", "proved"]
    normalised = f"steps:\n p(theta | y) ∝ {KERNEL}\n p(theta | y) = {KERNEL}/beta(a, b)"
    assert statuses(run, COIN + normalised) == ["proved", "refuted"]
    mean = "steps:\n mean(theta) = (a + y)/(a + b + n)\n = 1 - (b + n - y)/(a + b + n)"
    assert statuses(run, COIN + mean) == ["proved", "proved"]


def test_steps_need_no_model(run):
    text = "wrt: t\nassume: t > 0\nsteps:\n  3*sqrt(t^2)\n\n  ∝ t  # fine\n  ∝ 1\n"
    assert findings(run("a.txt", a=text)[1]) == [("a", "6", "proved"), ("a", "7", "refuted")]


@pytest.mark.parametrize(
    "saved",
    [
        RIGHT.replace("\n", "\r\n").encode("utf-8-sig"),
        RIGHT.replace("\n", "\r"),
        RIGHT.replace("  ", "\t").replace("claims", "Claims").rstrip(),
        RIGHT.replace("theta", "θ").replace("-", "−").replace(" ", "\u00a0"),
    ],
    ids=["windows", "carriage returns", "tabs", "pasted"],
)
def test_files_as_people_save_them(run, saved):
    assert findings(run("a.txt", a=saved)[1]) == [("a", "6", "proved")]


def test_the_page_shows_what_is_printed(run):
    page = (Path(__file__).parents[2] / "docs" / "checking.md").read_text(encoding="utf-8")
    file, shown = re.search(
        r"```\n(# homework.*?)```.*?homework.txt\n(.*?)```", page, re.S
    ).groups()
    assert run("homework.txt", homework=file) == (1, shown)
