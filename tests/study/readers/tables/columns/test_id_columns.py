"""Columns that name or date the rows are no features."""

import numpy as np
import pandas as pd
import pytest

from tests.study.readers.samples import ward, ward_with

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
        pytest.param("entry", np.delete(np.arange(100), np.arange(5, 100, 10)), id="a counter that skips numbers"),
        pytest.param("entry", ROWS * 37 % 91 + 500, id="a counter out of order"),
        pytest.param("No", np.sort(ROWS * 37 % 150), id="a counter's name, and too few repeats"),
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


RNG = np.random.default_rng(0)
PLATELETS = np.sort(RNG.choice(np.arange(120, 4500), 90, replace=False))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        pytest.param("platelets", PLATELETS, id="sorted and unique"),
        pytest.param("age", np.sort(RNG.normal(60, 9, 90).round()), id="sorted with repeats"),
        pytest.param("NO", RNG.permutation(PLATELETS), id="nitric oxide"),
        pytest.param("NO", PLATELETS, id="sorted by nitric oxide"),
        pytest.param("apnoea index", RNG.permutation(PLATELETS), id="an index"),
        pytest.param("SID", RNG.normal(40, 4, 90).round(), id="the strong ion difference"),
        pytest.param("PT", RNG.normal(85, 15, 90).round().clip(max=100), id="the prothrombin time"),
    ],
)
def test_neither_its_order_nor_its_name_alone_costs_a_measurement_its_place(read, name, values):
    assert name in read(ward().assign(**{name: values})).schema.features


@pytest.mark.parametrize(
    ("name", "values", "facts"),
    [
        pytest.param("entry", ROWS**2, ["sorted by 'entry'"], id="rising numbers"),
        pytest.param("ref", RNG.integers(1_000_000, 9_999_999, 90), ["may be IDs", "--id"], id="long numbers"),
        pytest.param("ref", RNG.permutation(150)[:90], ["may be IDs"], id="too few repeats"),
        pytest.param("admitted", RNG.integers(44_000, 45_000, 90), ["dates"], id="a spreadsheet's days"),
        pytest.param("seen", RNG.uniform(44_000, 45_000, 90), ["dates"], id="days with their time"),
        pytest.param("seen", RNG.integers(21_000, 22_000, 90), ["dates"], id="the days of SAS"),
        pytest.param("seen", RNG.integers(1.6e9, 1.7e9, 90), ["dates"], id="the seconds of Unix"),
        pytest.param("birth_date", RNG.integers(-2000, 9000, 90), ["dates"], id="days around 1960"),
        pytest.param("subject", ROWS // 15, ["--group"], id="six subjects"),
        pytest.param("Mouse", [f"m{row % 6}" for row in ROWS], ["--group"], id="six named subjects"),
        pytest.param("Tier", ROWS // 15 + 1, ["--group"], id="subjects under an unknown name"),
        pytest.param("k", RNG.permutation(ROWS // 3), ["--group"], id="subjects out of order"),
    ],
)
def test_weaker_evidence_gives_a_warning_and_keeps_the_feature(read, name, values, facts):
    reading = read(ward().assign(**{name: values}))
    assert name in reading.schema.features
    assert reading.noted(repr(name), *facts)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        pytest.param("salary", RNG.integers(350, 480, 90) * 100, id="round amounts"),
        pytest.param("case", ROWS % 2, id="cases and controls"),
        pytest.param("visit", ROWS % 5 + 1, id="the numbers of visits"),
        pytest.param("peak area", RNG.lognormal(12, 1, 90).round(), id="large measurements"),
    ],
)
def test_ordinary_whole_numbers_are_not_doubted(read, name, values):
    assert not read(ward().assign(**{name: values})).noted(repr(name))
