"""The data set that is made of images, and new images for a fitted model."""

import numpy as np
import pandas as pd
import pytest

from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images.load import read_new_images
from study.readers.load import read_dataset
from tests.helpers.studies import save_image
from tests.study.readers.images.samples import ALL, GREY, IMAGES, LABELS, read, save_archive


@pytest.fixture
def archive(tmp_path):
    return save_archive(tmp_path, x=GREY, y=LABELS)


def test_a_feature_is_the_mean_brightness_of_a_patch(archive):
    dataset = read(archive)
    second_patch = IMAGES[:, :4, 4:8]
    assert dataset.features["r1c2"].tolist() == pytest.approx(second_patch.mean(axis=(1, 2, 3)) / 127.5 - 1)


def test_images_that_are_all_the_same_are_refused(tmp_path):
    with pytest.raises(StudyError, match="all the images are the same"):
        read(save_archive(tmp_path, x=np.zeros_like(GREY), y=LABELS))


def test_a_test_image_of_an_unknown_class_is_refused(tmp_path):
    archive = save_archive(tmp_path, x=GREY, y=LABELS, x_test=GREY, y_test=LABELS + 1)
    with pytest.raises(StudyError, match="'2' is not among the study's classes"):
        read(archive)


def test_images_with_fewer_pixels_than_patches_are_refused(archive):
    with pytest.raises(StudyError, match=r"images\.patches = 8"):
        read(archive, images={"size": 4, "patches": 8})


def test_the_target_cannot_be_the_group(archive):
    with pytest.raises(StudyError, match=r"'label'.*group"):
        read(archive, group="label")


@pytest.mark.parametrize(
    ("field", "value"), [("id", "file"), ("sensitive_as_features", True), ("log", "file"), ("duplicates", "drop")]
)
def test_a_field_for_tables_is_refused_by_name(archive, field, value):
    with pytest.raises(StudyError, match=f"{field} needs a table"):
        read(archive, **{field: value})


@pytest.fixture
def read_new(archive):
    """A function that reads new images as a model of the study of `archive` would."""
    spec = Spec.parse({})
    _, schema = read_dataset(spec, str(archive), None, [])
    return lambda source: read_new_images(str(source), (16, 16, 1), schema, spec, [])


@pytest.fixture
def new_files(tmp_path):
    """A folder with two images, a damaged one, and a table that names all three."""
    folder = tmp_path / "new"
    save_image(folder / "a.png", IMAGES[0])
    (folder / "b.png").touch()
    save_image(folder / "deeper/c.png", IMAGES[1])
    pd.DataFrame({"file": ["a.png", "b.png", "deeper/c.png"], "site": "x"}).to_csv(folder / "list.csv", index=False)
    return folder


@pytest.mark.parametrize("source", [".", "list.csv"])
def test_new_images_keep_their_names_and_the_damaged_are_counted(read_new, new_files, source):
    names, images, damaged_count = read_new(new_files / source)
    assert names == ["a.png", "deeper/c.png"]
    np.testing.assert_array_equal(images, IMAGES[:2])
    assert damaged_count == 1


def test_a_single_file_can_be_a_new_image(read_new, new_files):
    names, images, _ = read_new(new_files / "deeper/c.png")
    assert names == ["c.png"]
    np.testing.assert_array_equal(images, IMAGES[1:2])


def test_the_labels_beside_an_array_of_new_images_are_ignored(read_new, archive):
    names, images, _ = read_new(archive)
    assert names == [f"x[{number}]" for number in ALL]
    np.testing.assert_array_equal(images, IMAGES)


@pytest.mark.parametrize("image", [GREY[0], IMAGES[0]], ids=["without channels", "with channels"])
def test_an_array_of_one_new_image_needs_a_first_axis(read_new, tmp_path, image):
    np.save(tmp_path / "one.npy", image)
    with pytest.raises(StudyError, match=r"one\.npy .*single image"):
        read_new(tmp_path / "one.npy")
