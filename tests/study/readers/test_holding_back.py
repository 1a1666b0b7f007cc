"""Test rows that are a share of the data, or are chosen by a column."""

import numpy as np
import pytest

from study import StudyError
from study.config.parsing import read_spec
from study.reporting.paper.methods_text import methods
from tests.helpers.problems import bars
from tests.helpers.studies import FIXED, patients, run_here, save_classes
from tests.study.reporting.views import view_of

TABLE = patients().rename(columns={"diagnosis": "y"})  # 30 are ill, and 60 well


@pytest.fixture
def split(read, tmp_path, monkeypatch):
    """Read a table with that text for `test`."""
    monkeypatch.chdir(tmp_path)

    class Text:
        """The fixture `read` would take a plain string for a file's content."""

        def __init__(self, text):
            self.text = text

        def __str__(self):
            return self.text

    return lambda test, table=TABLE, **fields: read(table, test=Text(test), **fields)


def held_back_rows(reading):
    return reading.data.rows[reading.data.n_study_rows :]


@pytest.mark.parametrize("share", ["0.2", "20%", ".2"])
def test_a_share_is_taken_from_each_class(split, share):
    rows = held_back_rows(split(share))
    assert rows["test"].all()
    assert rows["label"].value_counts().to_dict() == {"well": 12, "ill": 6}


def test_each_row_keeps_its_own_values(split):
    data = split("0.3", sensitive="sex").data
    source = TABLE.set_index("code").loc[data.rows["id"]]
    assert data.features["marker"].tolist() == source["marker"].tolist()
    assert data.sensitive["sex"].tolist() == source["sex"].tolist()
    assert data.rows["label"].tolist() == source["y"].tolist()
    assert data.rows["row"].tolist() == list(range(90))


def test_a_group_is_held_back_whole(split):
    reading = split("0.2", TABLE.assign(person=np.arange(90) // 3), group="person")
    assert held_back_rows(reading)["group"].value_counts().tolist() == [3] * 6


def test_the_draw_follows_the_seed_and_not_the_features(split):
    drawn = [set(held_back_rows(split("0.2", **fields))["id"]) for fields in ({}, {"features": "a"}, {"seed": 1})]
    assert drawn[0] == drawn[1] != drawn[2]


def test_the_study_keeps_someone_of_each_class(split):
    assert split("0.999").data.class_sizes == {"ill": 1, "well": 1}


def test_each_image_keeps_its_class(split, tmp_path):
    save_classes(tmp_path / "images", *bars(20))
    whole = split("0.5", tmp_path / "images", target=None).data
    other = split("0.2", tmp_path / "images", target=None).data
    assert (whole.n_test_rows, other.n_test_rows) == (10, 4)
    assert np.array_equal(whole.images[whole.rows["id"].argsort()], other.images[other.rows["id"].argsort()])


@pytest.mark.parametrize(("test", "wards"), [("ward=North", ["north"]), ("Ward = south, =east", ["south", "=east"])])
def test_a_filter_holds_back_the_rows_with_its_values(split, test, wards):
    reading = split(test)
    assert held_back_rows(reading)["id"].tolist() == TABLE.loc[TABLE["ward"].isin(wards), "code"].tolist()
    assert reading.schema.unused == {"ward": "selects the test rows"}


def test_a_value_may_have_a_comma(split):
    table = TABLE.replace({"north": "Leeds, UK"})
    assert split("ward=Leeds, UK", table).data.n_test_rows == (TABLE["ward"] == "north").sum()


def test_a_filter_that_cuts_through_groups_is_warned_of(split):
    assert split("ward=north", TABLE.assign(person=np.arange(90) // 3), group="person").noted("belong to groups")


def test_a_file_is_a_file_whatever_its_name(split, tmp_path):
    TABLE[:7].to_csv(tmp_path / "ward=north", index=False)
    assert split("ward=north").data.n_test_rows == 7


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("20", "between 0 and 1"),
        ("0.001", "no one"),
        ("wart=north", "Did you mean 'ward'"),
        ("ward=nort", "Did you mean 'north'"),
        ("ward=north,south,=east", "none is left"),
        ("y=ill", "the target"),
    ],
)
def test_what_cannot_be_held_back_is_refused(split, test, message):
    with pytest.raises(StudyError, match=message):
        split(test)


@pytest.mark.parametrize("test", ["0.2", "site=Leeds"])
def test_a_spec_file_does_not_take_them_for_paths(tmp_path, test):
    (tmp_path / "spec.yaml").write_text(f"test: {test}")
    assert read_spec(tmp_path / "spec.yaml") == {"test": test}


@pytest.mark.slow
def test_a_study_scores_its_share_and_says_how_it_was_drawn(tmp_path):
    fields = {"data": TABLE, "target": "y", "test": 0.2, "features": ["marker", "b"], "space": FIXED}
    run_here(tmp_path, stop_after=1, **fields)
    summary = run_here(tmp_path, **fields).summary
    assert (summary["data"]["rows"], summary["test"]["rows"]) == (72, 18)
    assert summary["data"]["features"] == ["b", "marker"]
    assert "random 20% of each class's rows" in methods(view_of(tmp_path))
