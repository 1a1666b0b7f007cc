"""Tables that have one row an image and a column of file names."""

import numpy as np
import pandas as pd
import pytest

from study.errors import StudyError
from tests.helpers.studies import save_image
from tests.study.readers.images.samples import (
    ALL,
    FIRST_EIGHT,
    IMAGES,
    LABELS,
    LAST_FOUR,
    assert_holds,
    assert_noted,
    read,
)


@pytest.fixture
def scans(tmp_path):
    """A folder that has the images as s0.png to s11.png."""
    for number in ALL:
        save_image(tmp_path / "scans" / f"s{number}.png", IMAGES[number])
    return tmp_path / "scans"


def save_table(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(("data", "test"), [(".", None), ("labels_train.csv", "labels_val.csv")])
def test_tables_for_the_splits_find_their_files_and_name_those_that_are_missing(tmp_path, scans, data, test):
    names = [f"s{number}.png" if number % 2 else f"scans\\s{number}.png" for number in ALL]
    table = pd.DataFrame({"scan": [*names, "lost.png"], "y": [*LABELS, 0], "sex": "f", "who": np.arange(13) // 2})
    table.drop(LAST_FOUR).to_csv(tmp_path / "labels_train.csv", index=False)
    table.loc[LAST_FOUR].to_csv(tmp_path / "labels_val.csv", index=False)
    notes = []

    test_path = None if test is None else tmp_path / test
    dataset = read(tmp_path / data, test_path, notes, target="y", sensitive="sex", group="who")

    assert_holds(dataset, FIRST_EIGHT, LAST_FOUR)
    assert dataset.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert set(dataset.sensitive["sex"]) == {"f"}
    assert_noted(notes, "labels_train.csv", "1 ('lost.png')")


def test_names_may_lack_their_suffix_if_the_column_is_given(scans):
    table = save_table(scans / "stems.csv", scan=[f"s{number}" for number in range(13)], y=[*LABELS, 0])
    assert_holds(read(table, target="y", images={"column": 1}), ALL)


def test_a_name_that_fits_two_files_is_left_out(tmp_path, scans):
    save_image(tmp_path / "others/s11.png", IMAGES[0])
    table = save_table(tmp_path / "labels.csv", scan=[f"s{number}.png" for number in ALL], y=LABELS)
    notes = []
    assert_holds(read(table, notes=notes, target="y"), range(11))
    assert_noted(notes, "1 ('s11.png')")


@pytest.mark.parametrize("root", ["missing", "empty"])
def test_a_root_without_the_files_is_refused(tmp_path, scans, root):
    (tmp_path / "empty").mkdir()
    table = save_table(scans / "labels.csv", scan=[f"s{number}.png" for number in ALL], y=LABELS)
    with pytest.raises(StudyError, match=r"images\.root"):
        read(table, target="y", images={"root": tmp_path / root})


@pytest.mark.parametrize(
    "measured", [{"area": np.arange(12) / 8}, {"age": np.arange(12) * 5 % 17, "bp": np.arange(12) * 7 % 19}]
)
def test_a_table_of_measurements_stays_a_table_though_it_names_images(scans, measured):
    table = save_table(scans / "labels.csv", file=[f"s{number}.png" for number in ALL], **measured, y=LABELS)
    notes = []
    dataset = read(table, notes=notes, target="y")
    assert dataset.images is None
    assert list(dataset.features) == list(measured)
    assert_noted(notes, "images.column=file")


def test_an_age_alone_is_no_reason_to_study_the_table(scans):
    ages = np.arange(12) * 5 % 17
    table = save_table(scans / "labels.csv", file=[f"s{number}.png" for number in ALL], age=ages, y=LABELS)
    notes = []
    assert_holds(read(table, notes=notes, target="y"), ALL)
    assert_noted(notes, "'age'", "--drop file")


@pytest.fixture
def two_file_columns(scans):
    names = [f"s{number}.png" for number in ALL]
    save_table(scans / "labels.csv", mask=names[::-1], image=names, label=LABELS)
    return scans


@pytest.mark.parametrize("source", [".", "labels.csv"])
def test_two_columns_of_files_are_refused(two_file_columns, source):
    with pytest.raises(StudyError, match=r"'mask', 'image'.*images\.column"):
        read(two_file_columns / source, target="label")


@pytest.mark.parametrize("source", [".", "labels.csv"])
def test_the_images_come_from_the_column_that_is_not_dropped(two_file_columns, source):
    assert_holds(read(two_file_columns / source, target="label", drop="mask"), ALL)


@pytest.fixture
def numbered_alike(tmp_path):
    """A folder in which the images of train/ and of test/ both count from 00.png, each with a table."""
    for split, numbers in (("train", FIRST_EIGHT), ("test", LAST_FOUR)):
        names = [f"{position:02d}.png" for position in range(len(numbers))]
        for name, number in zip(names, numbers, strict=True):
            save_image(tmp_path / split / name, IMAGES[number])
        save_table(tmp_path / f"{split}.csv", file=names, y=LABELS[numbers])
    return tmp_path


def test_splits_that_number_their_files_alike_are_kept_apart(numbered_alike):
    assert_holds(read(numbered_alike, target="y"), FIRST_EIGHT, LAST_FOUR)


def test_a_test_table_looks_in_its_own_folder_before_the_root(numbered_alike):
    options = {"root": numbered_alike / "train"}
    dataset = read(numbered_alike / "train.csv", numbered_alike / "test.csv", target="y", images=options)
    assert_holds(dataset, FIRST_EIGHT, LAST_FOUR)


def test_a_test_table_falls_back_on_the_root(tmp_path, scans):
    (tmp_path / "tables").mkdir()
    names = [f"s{number}.png" for number in ALL]
    study = save_table(tmp_path / "tables/a.csv", file=names[:8], y=LABELS[:8])
    test = save_table(tmp_path / "tables/b.csv", file=names[8:], y=LABELS[8:])
    assert_holds(read(study, test, target="y", images={"root": scans}), FIRST_EIGHT, LAST_FOUR)


def test_a_test_table_without_labels_is_not_used(numbered_alike):
    save_table(numbered_alike / "test.csv", file=["00.png", "01.png"], site=["a", "b"])
    notes = []
    assert_holds(read(numbered_alike, notes=notes, target="y"), FIRST_EIGHT)
    assert_noted(notes, "test.csv", "'y'")
