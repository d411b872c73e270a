from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactbayes.cli.data_file import read_columns
from exactbayes.cli.files import read_text
from exactbayes.errors import DataError

X, Y = [Fraction(-86, 100), Fraction(1, 2)], [53, 1257]


def read(text, **options):
    columns = read_columns(text, {"x": "x", "y": "y"}, bare="y", **options)
    return {variable: column.values for variable, column in columns.items()}


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n-0.86,53\n0.5,1257\n",
        "x,y\r\n-0.86,53\r\n0.5,1257",
        "x,y\r-0.86,53\r0.5,1257",
        "sep=;\nx;y\n-0,86;53\n0,5;1.257\n",
        "x;y\n-0.86;53\n0.5;1257\n",
        "x\ty\n−0.86\t53\n5e-1\t1 257\n",
        '"x", "y"\n"-0.86", "53"\n"50%","1,257"\n',
        " Y , X \n\n53,-.86\n,\n1257.0,1/2\n\n",
        'y\nDoses, 2024\n\nnote,x,y,\n"two\nlines, too",-0.86,53,\n,0.5,1257,\n',
        "   x     y\n-0.86    53\n 0.5   1257\n",
    ],
)
def test_every_way_of_saving_gives_the_same_numbers(text):
    assert read(text) == {"x": X, "y": Y}


@pytest.mark.parametrize("text", ["53\n1257\n", "53,\n\n1257,\n", "Counts of y\nY\n53\n1257"])
def test_one_column(text):
    assert read(text) == {"y": Y}


def test_letter_case_separates_names_that_need_it():
    columns = read_columns("n,Y\n5,1\n", {"N": "N", "n": "n", "y": "y"})
    assert {variable: column.values for variable, column in columns.items()} == {"n": [5], "y": [1]}


@pytest.mark.parametrize(("mark", "value"), [(".", 1234), (",", Fraction(1234, 1000))])
def test_an_option_settles_the_decimal_mark(mark, value):
    assert read("y\n1,234\n", decimal_mark=mark) == {"y": [value]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y\n5\n1,234\n", "Row 3, column y: 1,234 could have"),
        ("x;y\n1;1.234\n", "Row 2, column y: 1.234 could have"),
        ("x;y\n1,5;2\n2,5;3.5\n", "Row 3, column y: 3.5 has the other decimal mark"),
        ("x,y\n1,2\n\n3,\n", "Row 4, column y: the cell is empty"),
        ('y\n1\n""\n2\n', "Row 3, column y: the cell is empty"),
        ("x,y\nNA,2\n", "Row 2, column x: NA is not a number"),
        ("NA\n2\n", "Row 1, column 1: NA is neither"),
        ("x,y\n1,5,2\n", "Row 2 has 3 cells and the header has 2"),
        ("a x y\n1 2 3\n4 5\n", "Row 3 has 2 cells"),
        ("day,y\nMon,1\nTotal,1\n", "Row 3 .Total. looks like a summary"),
        ("day,y\nMon,1\nTotal count,1\n", "Row 3 .Total count. looks like a summary"),
        ("day,y\nMon,1\nMedian,1\n", "Row 3 .Median. looks like a summary"),
        ("y\tz\n1.234\t2,5\n", "Row 2, column y: 1.234 could have"),
        ('y,note\n1,"open\n2,b\n', "Row 2 cannot be read"),
        ("y,Y ,y\n1,2,3\n", "columns 1 and 3 both match y"),
        ("4\ny\n5\n", "Row 1 has data"),
        ("53,57\n66,67\n", "several columns"),
        ("day,yy\n1,2\n", r"the file has day, yy\. Did you mean yy\?"),
        ("y\n1e999999999\n", "not a number"),
        ("x,y\n", "no data"),
        ("", "empty"),
    ],
)
def test_what_is_ambiguous_or_missing_is_named(text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_files(tmp_path):
    path = tmp_path / "counts.csv"
    with pytest.raises(DataError, match="Cannot read"):
        read_text(path)
    path.write_text("y\n1", encoding="utf-8-sig")
    assert read(read_text(path)) == {"y": [1]}
    path.write_text("y\n1", encoding="utf-16")
    with pytest.raises(DataError, match="UTF-8"):
        read_text(path)
    assert read(read_text(path, "utf-16")) == {"y": [1]}


@settings(max_examples=max(300, settings().max_examples))
@given(
    st.sampled_from(["", "y\n", "x,y\n", "y;x\n"]), st.text('xy012.,;e-/%" \t\r\n\0', max_size=20)
)
def test_any_text_is_read_whole_or_refused(header, body):
    with suppress(DataError):
        (count,) = {len(values) for values in read(header + body).values()}
        if header and not set(body) & set('xy"'):
            assert count == sum(any(map(str.isdigit, line)) for line in body.splitlines())


@pytest.mark.parametrize("text", ["y\n５３\n－０．５\n", "# Exported, today\nsep=;\n53\n-0.5\n"])
def test_full_width_digits_and_comments(text):
    assert read_columns(text, {"y": "y"}, bare="y")["y"].values == [53, -0.5]


def test_a_spreadsheet_error_is_no_comment():
    with pytest.raises(DataError, match="Row 1"):
        read_columns("#N/A\n53\n", {"y": "y"}, bare="y")
