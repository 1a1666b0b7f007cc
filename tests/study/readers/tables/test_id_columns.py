"""Columns that name or date the rows are no features."""

import numpy as np
import pandas as pd
import pytest

from tests.study.readers.samples import ward_with

ROWS = np.arange(90)


@pytest.mark.parametrize("name", ["Case #", "Lfd", "PatientID"])
@pytest.mark.parametrize("odd_cell", ["5", "", "#VALUE!", "5.0E+00", "4", "5a"])
def test_one_odd_cell_does_not_turn_a_counter_into_a_feature(read, name, odd_cell):
    lines = [f"{name},platelets,Y"]
    for row in range(1, 41):
        counter = odd_cell if row == 5 else row
        label = "b" if row > 20 else "a"
        lines.append(f"{counter},{row * 37 % 101},{label}")
    assert read("\n".join(lines)).schema.features == ("platelets",)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        pytest.param("patient", ROWS // 3, id="repeated numbers"),
        pytest.param("Subject", [f"S{row // 3}" for row in ROWS], id="repeated codes"),
        pytest.param("SUBJID", ROWS // 3 * 37 % 101, id="repeated numbers out of order"),
        pytest.param("PatientNo", ROWS * 37 % 91 * 7, id="unique numbers out of order"),
        pytest.param("entry", ROWS**2, id="rising numbers"),
    ],
)
def test_subject_numbers_are_not_features(read, name, values):
    frame = pd.DataFrame({name: values, "age of patient": ROWS * 7 % 40, "y": ROWS // 45})
    assert read(frame).schema.features == ("age of patient",)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        pytest.param(["2024-01-31", "2024-02-01", "2024-03-09"], "dates", id="year first"),
        pytest.param(["31.01.2024 10:30", "1.2.2024 9:00", "9.3.2024 9:00"], "dates", id="day first"),
        pytest.param(["3-Mar-24", "Jan 5, 2024", "7 May 2023"], "dates", id="named months"),
        pytest.param([20240131, 20240201, 20231224], "dates", id="digits"),
        pytest.param([f"felt dizzy on day {day}" for day in ROWS], "free text", id="sentences"),
    ],
)
def test_dates_and_free_text_are_left_out_and_named(read, cells, reason):
    reading = read(ward_with(cells))
    assert "seen" not in reading.schema.features
    assert reading.noted(f"as {reason}: 'seen'")
