"""Which layout a folder is taken to have."""

import pandas as pd
import pytest

from study.errors import StudyError
from tests.helpers.studies import save_classes, save_image
from tests.study.readers.images.samples import ALL, IMAGES, LABELS, assert_holds, assert_noted, read


@pytest.fixture
def folders_and_table(tmp_path):
    """A folder whose subfolders and whose table give the images different classes."""
    save_classes(tmp_path, IMAGES, ["part1"] * 6 + ["part2"] * 6)
    table = pd.DataFrame({"image": [f"{number:02d}.png" for number in ALL], "label": LABELS})
    table.to_csv(tmp_path / "labels.csv", index=False)
    return tmp_path


def test_without_a_target_the_classes_are_the_folders_and_a_note_names_the_table(folders_and_table):
    notes = []
    assert read(folders_and_table, notes=notes).class_sizes == {"part1": 6, "part2": 6}
    assert_noted(notes, "'labels.csv'", "--target")


def test_a_named_target_comes_from_the_table(folders_and_table):
    assert_holds(read(folders_and_table, target="label"), ALL)


def test_a_misspelt_target_is_refused_with_the_nearest_column(folders_and_table):
    with pytest.raises(StudyError, match=r"'lable'.*'label'"):
        read(folders_and_table, target="lable")


def test_the_single_folder_that_an_archive_unpacks_into_is_entered(tmp_path):
    save_classes(tmp_path / "set", IMAGES, LABELS)
    dataset = read(tmp_path)
    assert_holds(dataset, ALL)
    assert dataset.rows["id"].iloc[0] == "0/00.png"


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(StudyError, match="holds no images"):
        read(tmp_path)


def test_a_single_image_is_refused(tmp_path):
    save_image(tmp_path / "a.png", IMAGES[0])
    with pytest.raises(StudyError, match=r"a\.png is a single image"):
        read(tmp_path / "a.png")
