"""Which files of a folder count, and what they are called."""

import numpy as np

from tests.helpers.studies import save_classes, save_image
from tests.study.readers.images.samples import ALL, IMAGES, LABELS, assert_holds, image_named, read


def test_what_operating_systems_leave_is_ignored_without_a_note(tmp_path):
    save_classes(tmp_path, IMAGES, LABELS)
    for name in ("0/.DS_Store", "0/._1.png", "1/Thumbs.db"):
        (tmp_path / name).touch()
    notes = []
    assert_holds(read(tmp_path, notes=notes), ALL)
    assert notes == []


def test_the_pictures_of_a_study_inside_the_data_are_no_class(tmp_path):
    save_classes(tmp_path, IMAGES, LABELS)
    save_image(tmp_path / "runs/a/pictures/recommended.png", IMAGES[0])
    (tmp_path / "runs/a/.study.lock").touch()
    assert_holds(read(tmp_path), ALL)


def test_a_file_s_name_need_not_be_utf8(tmp_path):
    save_classes(tmp_path, IMAGES, LABELS)
    (tmp_path / "0/00.png").rename(tmp_path / "0/caf\udce9.png")
    dataset = read(tmp_path)
    assert_holds(dataset, ALL)
    np.testing.assert_array_equal(image_named(dataset, "0/caf\\xe9.png"), IMAGES[0])
