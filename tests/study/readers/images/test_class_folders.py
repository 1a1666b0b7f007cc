"""One folder a class, with and without official splits."""

import numpy as np
import pytest

from study.errors import StudyError
from tests.helpers.studies import save_classes, save_image
from tests.study.readers.images.samples import (
    ALL,
    FIRST_EIGHT,
    IMAGES,
    LABELS,
    LAST_FOUR,
    assert_holds,
    assert_noted,
    read,
    save_splits,
)


@pytest.fixture
def patients(tmp_path):
    """A folder in which each class has a folder for each of three patients."""
    for number in ALL:
        save_image(tmp_path / str(LABELS[number]) / f"p{number // 4}" / f"{number}.PNG", IMAGES[number])
    return tmp_path


def test_the_folder_inside_a_class_can_be_the_group(patients):
    notes = []
    dataset = read(patients, notes=notes, group="subfolder")
    assert_holds(dataset, ALL)
    groups = dict(zip(dataset.rows["id"], dataset.rows["group"], strict=True))
    assert groups == {f"{LABELS[number]}/p{number // 4}/{number}.PNG": f"p{number // 4}" for number in ALL}
    assert notes == []


def test_folders_inside_the_classes_get_a_note_if_they_have_no_role(patients):
    notes = []
    read(patients, notes=notes)
    assert_noted(notes, "'p0'", "--group subfolder")


def test_other_files_in_a_class_are_left_out_and_named(patients):
    (patients / "1/notes.txt").touch()
    notes = []
    assert_holds(read(patients, notes=notes), ALL)
    assert_noted(notes, "1 ('1/notes.txt')")


@pytest.mark.parametrize(
    "split_names", [("train", "train", "test"), ("Training", "Training", "val"), ("train", "val", "test")]
)
def test_the_last_official_split_is_held_out(tmp_path, split_names):
    save_splits(tmp_path, split_names)
    assert_holds(read(tmp_path), FIRST_EIGHT, LAST_FOUR)


@pytest.mark.parametrize("form", ["{split}ing_set/{label}", "seg_{split}/seg_{split}/{label}", "{label}/{split}"])
def test_splits_under_other_names_are_never_the_classes(tmp_path, form):
    for number in ALL:
        split = "train" if number in FIRST_EIGHT else "test"
        save_image(tmp_path / form.format(split=split, label=LABELS[number]) / f"{number}.png", IMAGES[number])
    assert_holds(read(tmp_path), FIRST_EIGHT, LAST_FOUR)


def test_a_folder_beside_the_splits_is_left_out_and_named(tmp_path):
    save_splits(tmp_path, ("train", "test", "spare"))
    notes = []
    assert_holds(read(tmp_path, notes=notes), range(4), range(4, 8))
    assert_noted(notes, "'spare'")


def test_a_test_folder_without_classes_is_left_out_and_named(tmp_path):
    save_classes(tmp_path / "train", IMAGES, LABELS)
    save_image(tmp_path / "test/0.png", IMAGES[0])
    notes = []
    assert_holds(read(tmp_path, notes=notes), ALL)
    assert_noted(notes, "'test'")


def test_two_folders_for_one_split_are_refused(tmp_path):
    save_splits(tmp_path, ("train", "test_a", "test_b"))
    with pytest.raises(StudyError, match="'test_a', 'test_b'"):
        read(tmp_path)


@pytest.mark.parametrize("classes", [("train", "bus"), ("NA", "null"), ("1.0", "1")])
def test_a_folder_s_name_is_its_class_whatever_it_says(tmp_path, classes):
    save_classes(tmp_path, IMAGES, np.array(classes)[LABELS])
    assert_holds(read(tmp_path), ALL, classes=classes)


def test_images_without_class_folders_are_refused(tmp_path):
    save_image(tmp_path / "a.png", IMAGES[0])
    with pytest.raises(StudyError, match="one subfolder a class"):
        read(tmp_path)
