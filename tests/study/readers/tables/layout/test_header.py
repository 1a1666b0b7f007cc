"""Tell a header from a first row."""

import pytest

from study.readers.tables.layout.header import column_names, is_likely_header, is_surely_header
from study.readers.tables.lines import Line

BODY = [Line(number, [str(number), "2.5", "ab"[number % 2]]) for number in range(2, 8)]


@pytest.mark.parametrize(
    ("cells", "likely", "surely"),
    [
        pytest.param(["u", "v", "y"], True, True, id="words above all numbers"),
        pytest.param(["u", "400", "a"], True, False, id="a word above one column of numbers"),
        pytest.param(["400", "402", "y"], True, False, id="a new word above categories"),
        pytest.param(["1", "2.5", "a"], False, False, id="a row"),
        pytest.param(["NA", "?", "a"], False, False, id="a row with gaps"),
    ],
)
def test_a_header_differs_from_the_rows_below_it(cells, likely, surely):
    assert is_likely_header(cells, BODY) == likely
    assert is_surely_header(cells, BODY) == surely


def test_the_column_numbers_that_pandas_writes_are_a_header():
    body = [Line(2, ["5", "6", "7"]), Line(3, ["8", "9", "7"])]
    assert is_likely_header(["0", "1", "2"], body)


def test_a_table_without_a_header_keeps_its_first_row(read):
    reading = read("1 A11  0.5\n2 A12 1.5\n1 A11 2\n2 A12 3\n", target=1)
    assert reading.schema.headless
    assert reading.data.features["column 3"].tolist() == [0.5, 1.5, 2, 3]
    assert reading.noted("no header", "table.header=true")


def test_numbers_can_name_columns(read):
    reading = read("400,402,y\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n")
    assert reading.schema.features == ("400", "402")
    assert reading.noted("table.header=false")


def test_empty_and_repeated_names_become_distinct():
    names, made_up = column_names(["Unnamed: 0", "dose  µg", "dose µg", ""], notes=[])
    assert names == ["column 1", "dose µg", "dose µg (column 3)", "column 4"]
    assert made_up == {"column 1", "column 4"}
