"""The people of each class, and the flow of rows. No trial needs to run for either."""

import numpy as np
import pandas as pd
import pytest

import study
from tests.helpers.studies import FORMAT_1, planted, run_here

WARD = pd.DataFrame(
    {
        "age": [45, 41, 49, 43, 47, 42, 48, 44, 46, np.nan, 70, 61, 69, 62, 68, 63, 67, 64, 66, 65],
        "sex": list("ffffffffmm" + "fffmmmmmmm"),
        "smoker": [1, 0] * 10,
        "y": ["well"] * 10 + ["ill"] * 10,
    }
)


@pytest.fixture
def prepare(tmp_path):
    return lambda data, **fields: run_here(tmp_path, stop_after=0, data=data, target="y", **fields)


def test_numbers_get_quartiles_and_categories_counts(prepare):
    people = prepare(WARD, sensitive="sex").people
    assert people.columns.tolist()[2:] == ["ill (n = 10)", "well (n = 10)", "All classes (n = 20)"]
    assert people.iloc[:, :4].to_numpy().tolist() == [
        ["sex = f", "n (%)", "3 (30%)", "8 (80%)"],
        ["sex = m", "n (%)", "7 (70%)", "2 (20%)"],
        ["age", "median (quartiles)", "65.5 (63.2 to 67.8)", "45.0 (43.0 to 47.0)"],
        ["age", "missing, n (%)", "0 (0%)", "1 (10%)"],
        ["smoker = 1", "n (%)", "5 (50%)", "5 (50%)"],
    ]


def test_a_person_with_many_rows_counts_once(prepare):
    rows = WARD.assign(person=range(20)).iloc[[0] * 30 + list(range(20))]
    people = prepare(rows, group="person").people.set_index(["characteristic", "statistic"])["well (n = 10)"]
    assert people["rows", "count"] == "40"
    assert people["age", "median (quartiles)"] == "45.0 (43.0 to 47.0)"


def test_the_quartiles_of_four_people_are_not_shown(prepare):
    assert prepare(WARD, test=WARD[-4:]).people.loc[0, ["characteristic", "Test rows (n = 4)"]].tolist() == ["age", ""]


def test_a_wide_table_is_described_by_its_clearest_features(prepare):
    table = planted(0, 0, 40).join(planted(1, 3, 40, seed=1).drop(columns="y").add_prefix("more "))
    characteristics = prepare(table).people["characteristic"]
    assert len(characteristics) == 10
    assert characteristics[0] == "more x0"


def test_the_flow_accounts_for_every_row(prepare):
    rows = pd.concat([WARD, WARD[:2], WARD[:3].assign(y=None), WARD[:4].assign(y="QC")])
    flow = prepare(rows, drop_rows={"y": "QC"}, duplicates="drop", test=0.2).row_flow
    assert flow.to_numpy().tolist() == [
        ["Read", 29],
        ["Left out: rows whose 'y' is 'QC'", 4],
        ["Left out: rows without a class", 3],
        ["Left out: rows that repeat an earlier one", 2],
        ["Held back as test rows", 4],
        ["In the study", 16],
    ]


def test_a_test_table_has_a_flow_of_its_own(prepare):
    flow = prepare(WARD, test=pd.concat([WARD[:5], WARD[:1].assign(y=None)])).row_flow
    assert flow["rows"].tolist() == [20, 20, 6, 1, 5]


def test_a_folder_of_the_first_format_does_not_guess_what_was_read():
    assert study.load(FORMAT_1).row_flow["step"][0] == "In the study"
