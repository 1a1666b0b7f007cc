"""Columns of numbers, and the cells in them that are none."""

import numpy as np
import pandas as pd
import pytest

from tests.study.readers.samples import PLAIN, following


def test_codes_match_by_value_however_they_are_written(read):
    reading = read("u,y\n-1.0,0\n-999.0,1\n2.5,0\n3,1\n", log="all", table={"below_limit": -1, "missing": -999})
    np.testing.assert_array_equal(reading.data.features["u"], [0, np.nan, 2.5, 3])
    assert reading.data.logged == ("u",)


def test_gaps_that_may_mean_zero_are_named(read):
    reading = read("v,y\n-,0\n1,1\n2,0\n-,1\n", log="all")
    np.testing.assert_array_equal(reading.data.features["v"], [np.nan, 1, 2, np.nan])
    assert reading.data.logged == ("v",)
    assert reading.noted("'-'", "'v'", "table.below_limit")


def test_the_remedy_for_odd_cells_works_as_typed(read, refusal):
    text = "u,y\n1.5,a\n[Not Available],b\n2.5,a\nn.d.,b\n3.5,a\n"
    fields = following(refusal(text))
    fields = following(refusal(text, **fields), fields)
    np.testing.assert_array_equal(read(text, **fields).data.features["u"], [1.5, np.nan, 2.5, 0, 3.5])


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("<0.5", "'<0.5' is not a number"),
        ("inf", "'inf' is infinite"),
        ("1e200", "1e+200 is too large"),
        ('"2,25"', "'2,25' has another decimal mark"),
    ],
)
def test_a_cell_without_a_usable_value_is_refused_with_its_place(refusal, cell, cause):
    assert f"line 3, column 'dose µg': {cause}" in refusal(PLAIN.replace("2.25", cell))


def test_an_infinite_value_in_a_frame_is_refused_with_its_place(refusal):
    frame = pd.DataFrame({"u": [1, 2, -np.inf, 3], "y": list("abab")})
    assert "row 3, column 'u': '-inf' is infinite" in refusal(frame)


def test_a_column_that_is_mostly_not_detected_is_still_meant_as_numbers(refusal):
    assert """'table.below_limit=["n.d."]' reads it as 0""" in refusal("u,y\n1,a\nn.d.,b\nn.d.,a\nn.d.,b\n")


def test_a_negative_value_in_a_logged_column_is_refused_with_its_place(refusal):
    assert "line 4, column 'dose µg': -3 has no logarithm" in refusal(PLAIN, log=1)
