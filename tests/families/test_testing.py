"""The helpers for other libraries' tests, and the table command that writes their fixtures."""

import csv
import io
import json
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactbayes as eb
from exactbayes.cli import main
from exactbayes.testing import assert_close, reference, ulp_error

UNIT = {"lower": 0, "upper": 1}


@given(st.floats(1e-320, 0.9), st.integers(0, 9))
def test_ulps_count_neighbouring_doubles(x, steps):
    assert ulp_error(x + steps * math.ulp(x), eb.Uniform, "cdf", x, **UNIT) == pytest.approx(
        steps, abs=1
    )
    assert ulp_error(math.nextafter(x, 1), eb.Uniform, "cdf", x, **UNIT) == 1


def test_floats_are_read_as_binary():
    decimal = float(eb.Binomial(10**8, 0.3).cdf(29_950_000))
    assert 10_000 < ulp_error(decimal, eb.Binomial, "cdf", 29_950_000, n=10**8, p=0.3) < 20_000
    assert ulp_error(decimal, "Binomial", "cdf", 29_950_000, n=10**8, p="0.3") <= 0.5
    single = np.float32(0.1)
    assert reference(eb.Uniform, "cdf", single, **UNIT) == Fraction(float(single))


def test_answers_that_are_not_finite():
    assert ulp_error(math.nan, eb.Cauchy, "mean", loc=0, scale=1) == 0
    assert ulp_error(math.inf, eb.StudentT, "var", df=2) == 0
    assert ulp_error(1e308, eb.StudentT, "var", df=2) == math.inf
    assert ulp_error(-math.inf, eb.Normal, "logcdf", -40.0, mean=0, sd=1) == math.inf
    assert ulp_error(0.0, eb.Uniform, "cdf", -1.0, **UNIT) == 0


def test_assert_close():
    assert_close(0.0, eb.Normal, "cdf", -50.0, mean=0, sd=1, rtol=1e-15)
    assert_close(0.5 + 2**-52, eb.Uniform, "mean", ulps=2, **UNIT)
    with pytest.raises(AssertionError, match=r"Uniform\(lower=0, upper=1\).mean\(\).*2 ulps"):
        assert_close(0.5 + 2**-52, eb.Uniform, "mean", ulps=1, **UNIT)
    with pytest.raises(AssertionError, match="relative error of 0.02"):
        assert_close(0.51, eb.Uniform, "mean", rtol=0.01, **UNIT)
    with pytest.raises(AssertionError):
        assert_close(math.nan, eb.Uniform, "mean", rtol=1, **UNIT)


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        ((0.5, eb.Uniform(0, 1), "mean"), {}, "parameters apart"),
        ((0.5, "Unifrom", "mean"), UNIT, "Did you mean Uniform"),
        ((0.5, "Reals", "mean"), {}, "no family"),
        ((0.5, eb.Uniform, "cfd", 1), UNIT, "Did you mean cdf"),
        ((0.5, eb.Uniform, "cdf"), UNIT, "one input"),
        ((0.5, eb.Uniform, "cdf", [0.1]), UNIT, "one number at a time"),
        ((0.5, eb.Uniform, "mean"), {"lower": 0}, "upper"),
        (("0.5", eb.Uniform, "mean"), UNIT, "one float"),
        ((0.5, eb.Uniform, "mean"), {"ulps": 1, "rtol": 1, **UNIT}, "not both"),
    ],
)
def test_misuse(arguments, keywords, words):
    with pytest.raises(eb.ModelError, match=words):
        assert_close(*arguments, **keywords)


def test_table_as_csv(capsys):
    assert main(["table", "Beta(2, 200)", "sf", "0.1", "1/2", "--digits", "40"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    for row, x in zip(rows, (Fraction(1, 10), Fraction(1, 2)), strict=True):
        expected = (1 - x) ** 200 * (1 + 200 * x)
        assert abs(Fraction(Decimal(row["value"])) / expected - 1) < Fraction(1, 10**39)
        assert float(row["nearest_double"]) == float(expected)
        assert (Fraction(row["input"]), row["inputs_read_as"]) == (x, "decimal")


def test_table_as_json_from_doubles(capsys):
    assert main(["table", "Uniform(-0.3, 1)", "cdf", "-1e-1", "--binary", "--format", "json"]) == 0
    table = json.loads(capsys.readouterr().out)
    expected = (Fraction(-0.1) + Fraction(0.3)) / (1 + Fraction(0.3))
    assert table["inputs_read_as"] == "binary" and table["rows"][0]["is_proved"] is True
    assert abs(Fraction(Decimal(table["rows"][0]["value"])) - expected) < Fraction(1, 10**30)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["3", "cdf", "1"], "no distribution"),
        (["Beta(a, 2)", "cdf", "0.5"], "depends on a"),
        (["Beta(1, 2)", "cdf"], "one input"),
        (["Beta(1, 2)", "quantile", "0.5", "2"], "between 0 and 1"),
        (["Beta(1, 2)", "cdf", "1e-400", "--binary"], "range of a double"),
    ],
)
def test_a_refused_table_writes_nothing(capsys, arguments, words):
    assert main(["table", *arguments]) == 2
    written = capsys.readouterr()
    assert not written.out and words in " ".join(written.err.split())
