"""A study of three classes that serves both sexes alike, and test rows in which it fails the women of one class."""

import numpy as np
import pandas as pd
import pytest

from study.reporting.panels import fairness
from study.reporting.panels.base import StudyView
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from tests.helpers.studies import FIXED, run_here


def people(count, seed):
    """Two rows a person."""
    rng = np.random.default_rng(seed)
    person = np.arange(count).repeat(2)
    table = pd.DataFrame({"marker": 6.0 * (person % 3), "other": 0.0}) + rng.normal(size=(len(person), 2))
    return table.assign(
        y=np.array(list("abc"))[person % 3],
        sex=np.array(["f", "m"])[person % 2],
        age=rng.integers(20, 80, count)[person],
        person=[f"P{seed}-{number}" for number in person],
    )


def later_people():
    table = people(120, seed=1)
    table.loc[(table["sex"] == "f") & (table["y"] == "b"), "marker"] -= 6
    table.loc[:3, "person"] = None  # the four rows of one woman and one man
    return table


def run(out, test):
    fields = {"target": "y", "sensitive": ["sex", "age"], "group": "person", "compare": [{"sex": "m"}, {"sex": "f"}]}
    return run_here(out, data=people(60, seed=0), test=test, space=FIXED, trials=1, **fields)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("tested")


@pytest.fixture(scope="module")
def tested(out):
    return run(out, later_people())


def test_the_gap_is_found_on_the_test_rows_alone(tested):
    finding = tested.findings["fairness"]
    assert finding.unequal_by == ()
    gap = finding.on_test_rows
    assert (gap.attribute, gap.rate, gap.label, gap.group) == ("sex", "recall", "b", "f")
    assert gap.high < 0


def test_the_recalls_are_those_of_the_refitted_model(tested):
    table = later_people()
    expected = (tested.model().predict(table) == table["y"]).groupby([table["y"], table["sex"]]).mean()
    recalls = tested.group_rates.query("rows == 'test rows' and attribute == 'sex' and rate == 'recall'")
    assert recalls["value"].tolist() == pytest.approx(expected.tolist(), abs=0.005)


def test_a_person_counts_once_and_a_row_without_one_counts_by_itself(tested):
    rates = tested.group_rates.query("rows == 'test rows' and attribute == 'sex' and rate == 'accuracy'")
    assert rates["people"].tolist() == [61, 61]


def test_the_other_tables_hold_no_test_rows(tested):
    assert tested.fairness.query("attribute == 'sex'")["people"].tolist() == [30, 30]
    assert not tested.gaps.duplicated(["attribute", "measure"]).any()
    assert not tested.group_pairs.duplicated(["attribute", "rate", "label", "group", "other"]).any()


def test_test_rows_fall_into_the_studys_bands(tested):
    groups = tested.group_rates.query("attribute == 'age'").groupby("rows")["group"].unique()
    assert groups["test rows"].tolist() == groups["held-out rows"].tolist()


def test_the_compared_groups_are_compared_on_the_test_rows_too(tested):
    gaps = tested.test_gaps.query("measure == 'accuracy'").set_index("attribute")["difference"]
    assert gaps["sex m against sex f"] == pytest.approx(-gaps["sex"])


@pytest.mark.usefixtures("tested")
def test_the_panels_draw_the_test_rows(out):
    view = StudyView(Snapshot(StudyFolder(out)))
    assert fairness.within_classes(view).chart.data["series"].tolist() == ["held-out rows", "test rows"] * 6
    assert "detected" in set(fairness.gaps_on_test_rows(view).chart.data["series"])


def test_a_sensitive_column_that_the_test_rows_lack_is_passed_over(tmp_path):
    results = run(tmp_path, later_people().drop(columns="sex"))
    estimable = results.test_gaps.query("verdict != 'not estimable'")
    assert set(estimable["attribute"]) == {"age"}
