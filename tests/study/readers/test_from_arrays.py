"""Data as a script has them."""

import numpy as np
import pandas as pd
import pytest

from study.errors import StudyError
from study.prepare import checked_request
from study.readers.from_arrays import without_arrays
from tests.helpers.problems import bars

ROWS = np.random.default_rng(0).normal(size=(40, 3))
LABELS = np.array(["ill", "well"] * 20)


def read(tmp_path, **fields):
    with without_arrays({"out": tmp_path / "study", **fields}) as readable:
        return checked_request(readable)[1].data


def test_arrays_become_the_features_the_classes_the_groups_and_the_test_rows(tmp_path):
    data = read(tmp_path, data=ROWS, target=LABELS, group=np.arange(40) // 2, test=(ROWS[:6] + 1, LABELS[:6]))
    np.testing.assert_array_equal(data.features, np.vstack([ROWS, ROWS[:6] + 1]))
    assert data.rows["label"].tolist() == [*LABELS, *LABELS[:6]]
    assert data.groups.max() == 19


def test_a_frame_keeps_its_names_and_is_not_changed(tmp_path):
    frame = pd.DataFrame(ROWS, columns=list("abc"), index=range(100, 140))
    data = read(tmp_path, data=frame, target=pd.Series(LABELS, frame.index))
    assert data.features.columns.tolist() == frame.columns.tolist() == list("abc")
    assert data.rows["label"].tolist() == LABELS.tolist()


def test_beside_an_array_a_series_is_taken_in_its_order(tmp_path):
    assert read(tmp_path, data=ROWS, target=pd.Series(LABELS)[::-1]).rows["label"].tolist() == LABELS[::-1].tolist()


def test_a_column_that_is_given_as_the_classes_is_no_feature_too(tmp_path):
    frame = pd.DataFrame(ROWS, columns=list("abc")).assign(outcome=LABELS)
    assert read(tmp_path, data=frame, target=frame["outcome"]).features.columns.tolist() == list("abc")


def test_an_array_of_images_is_read_as_images(tmp_path):
    images, labels = bars(24)
    data = read(tmp_path, data=images, target=labels)
    np.testing.assert_array_equal(data.images, images)
    assert data.rows["label"].tolist() == [str(label) for label in labels]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"data": ROWS, "target": LABELS[:-1]}, "one value for each of the 40 rows"),
        ({"data": ROWS[:, 0], "target": LABELS}, "shape"),
        ({"data": "iris", "target": LABELS}, "must be an array"),
        ({"data": pd.DataFrame(ROWS), "target": pd.Series(LABELS)[::-1]}, "another index"),
        ({"data": pd.DataFrame(ROWS), "target": pd.Series(LABELS, range(1, 41))}, "another index"),
        ({"data": np.zeros((40, 8, 8)), "target": LABELS, "group": np.arange(40)}, "takes no group"),
    ],
)
def test_what_does_not_line_up_is_refused(tmp_path, fields, reason):
    with pytest.raises(StudyError, match=reason):
        read(tmp_path, **fields)
