"""`Results`, through which users get everything."""

import numpy as np
import pandas as pd
import pytest

import study
from study.reporting.catalogue import TABLES
from tests.helpers.studies import FIXED, patients, run_here

pytestmark = pytest.mark.slow


def ruin_table(table):
    for name in table.select_dtypes(float):
        table.loc[:, name] = -1.0
    del table[table.columns[0]]
    table.index.name = "ruined"


def ruin_values(value):
    """Empty every dict and list, from the innermost on."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            ruin_values(item)
        value.clear()


@pytest.fixture(scope="module")
def untouched(finished):
    return study.load(finished)


def test_scaling_a_column_of_the_trials_leaves_the_front_as_it_was(finished, untouched):
    results = study.load(finished)
    trials = results.trials
    trials["accuracy"] *= 100
    pd.testing.assert_frame_equal(results.front(), untouched.front())


def test_changing_the_tables_changes_nothing_that_follows(finished, untouched):
    results = study.load(finished)
    for name in TABLES:
        ruin_table(getattr(results, name))
    ruin_table(results.front())

    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(results, name), getattr(untouched, name), obj=name)
    assert results.summary == untouched.summary
    assert results.at(0).summary == untouched.at(0).summary


@pytest.mark.parametrize("name", ["summary", "findings", "warnings"])
def test_changing_a_dict_or_list_changes_nothing_that_follows(small_folder, small, name):
    results = study.load(small_folder)
    ruin_values(getattr(results, name))
    assert repr(getattr(results, name)) == repr(getattr(small, name))  # NaN does not equal itself
    assert results.at(0).summary == small.at(0).summary


def test_every_table_of_the_results_can_be_exported(small):
    public = [name for name in dir(small) if not name.startswith("_")]
    assert {name for name in public if isinstance(getattr(small, name), pd.DataFrame)} == set(TABLES)


def test_another_epsilon_changes_the_close_trials_but_not_the_recommendation(two_strategies):
    narrow = two_strategies.at(0).summary
    assert two_strategies.summary["close_to_optimum"]["trials"] == [1, 0]
    assert narrow["close_to_optimum"]["trials"] == [1]
    assert narrow["recommended"] == two_strategies.summary["recommended"]


def test_an_epsilon_above_one_is_refused(small):
    with pytest.raises(study.StudyError, match="from 0 to 1"):
        small.at(1.5)


def test_given_names_and_merged_classes_reach_the_results(tmp_path):
    table = patients()
    table["diagnosis"] = np.where(table["diagnosis"] == "ill", table.index % 2 + 1, 0)
    path = tmp_path / "patients.csv"
    table[["code", "marker", "b", "diagnosis"]].to_csv(path, index=False, header=False)
    columns = {"table": {"names": ["who", "m", "b", "stage"]}, "target": "stage", "drop": "who"}

    results = run_here(tmp_path / "study", data=path, test=path, classes={"ill": ["1.0", 2]}, space=FIXED, **columns)

    assert results.summary["data"] == {"rows": 90, "features": ["m", "b"], "classes": {"0": 60, "ill": 30}}
    assert results.summary["test"]["accuracy"] > 0.8
    assert set(results.predictions["id"]) == set(table["code"])
