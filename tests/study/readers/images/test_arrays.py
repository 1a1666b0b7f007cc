"""IDX files, .npz and .npy, written small in the form that their publishers give them."""

import gzip

import numpy as np
import pytest

from study.errors import StudyError
from tests.study.readers.images.samples import (
    ALL,
    FIRST_EIGHT,
    GREY,
    IMAGES,
    LABELS,
    LAST_FOUR,
    assert_holds,
    assert_noted,
    drawings,
    idx_files,
    quickdraw_bytes,
    read,
    save_archive,
)


def save_idx_files(folder, suffix):
    """Return the paths of the training images and of the test images."""
    for name, content in idx_files().items():
        (folder / f"{name}{suffix}").write_bytes(gzip.compress(content) if suffix == ".gz" else content)
    return folder / f"train-images-idx3-ubyte{suffix}", folder / f"t10k-images-idx3-ubyte{suffix}"


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_folder_of_idx_files(tmp_path, suffix):
    save_idx_files(tmp_path, suffix)
    assert_holds(read(tmp_path), FIRST_EIGHT, LAST_FOUR)


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_the_idx_file_of_training_images_brings_the_other_three(tmp_path, suffix):
    train, _ = save_idx_files(tmp_path, suffix)
    assert_holds(read(train), FIRST_EIGHT, LAST_FOUR)


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_an_idx_file_can_be_given_as_the_test(tmp_path, suffix):
    train, test = save_idx_files(tmp_path, suffix)
    assert_holds(read(train, test), FIRST_EIGHT, LAST_FOUR)


def test_idx_files_beside_their_packed_copies_count_once(tmp_path):
    save_idx_files(tmp_path, "")
    save_idx_files(tmp_path, ".gz")
    assert_holds(read(tmp_path), FIRST_EIGHT, LAST_FOUR)


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_truncated_idx_file_is_refused_by_name(tmp_path, suffix):
    _, test = save_idx_files(tmp_path, suffix)
    test.write_bytes(test.read_bytes()[:-30])
    with pytest.raises(StudyError, match=r"t10k-images.* is damaged"):
        read(tmp_path)


def save_side_by_side(folder, **arrays):
    for name, values in arrays.items():
        np.save(folder / name, values)
    return folder


WITH_SPLITS = {
    "keras": {"x_train": GREY[:8], "y_train": LABELS[:8], "x_test": GREY[8:], "y_test": LABELS[8:]},
    "medmnist": {
        "train_images": IMAGES[:4],
        "val_images": IMAGES[4:8],
        "test_images": IMAGES[8:],
        "train_labels": LABELS[:4, None],
        "val_labels": LABELS[4:8, None],
        "test_labels": LABELS[8:, None],
    },
}
WITHOUT_SPLITS = {
    "channels first, one-hot": {"X": np.moveaxis(IMAGES, 3, 1) / 255, "y": np.eye(2)[LABELS]},
    "flattened, unnamed": {"arr_0": GREY.reshape(12, -1).astype(np.int64), "arr_1": LABELS.astype(float)},
    "16 bits, labels as text": {"images": GREY.astype(np.uint16) * 257, "labels": LABELS.astype(str)},
    "grey as colour, from -1 to 1": {"images": np.repeat(IMAGES, 3, axis=3) / 127.5 - 1, "labels": LABELS},
}


@pytest.mark.parametrize("save", [save_archive, save_side_by_side])
@pytest.mark.parametrize("form", WITH_SPLITS)
def test_arrays_named_for_their_splits(tmp_path, form, save):
    source = save(tmp_path, **WITH_SPLITS[form])
    assert_holds(read(source), FIRST_EIGHT, LAST_FOUR)


@pytest.mark.parametrize("save", [save_archive, save_side_by_side])
@pytest.mark.parametrize("form", WITHOUT_SPLITS)
def test_one_array_of_images_and_one_of_labels(tmp_path, form, save):
    source = save(tmp_path, **WITHOUT_SPLITS[form])
    assert_holds(read(source), ALL)


@pytest.fixture
def quickdraw(tmp_path):
    for name, count in (("full_numpy_bitmap_The Eiffel Tower", 9), ("cat", 5), ("dog", 7)):
        (tmp_path / f"{name}.npy").write_bytes(quickdraw_bytes(count))
    return tmp_path


def test_quickdraw_gives_as_many_drawings_of_each_class(quickdraw):
    notes = []
    dataset = read(quickdraw, notes=notes)
    assert dataset.class_sizes == {"The Eiffel Tower": 5, "cat": 5, "dog": 5}
    np.testing.assert_array_equal(dataset.images[dataset.rows["label"] == "dog"], drawings(7)[:5])
    assert_noted(notes, "QuickDraw", "first 5")


def test_only_the_chosen_classes_of_quickdraw_are_read(quickdraw):
    assert read(quickdraw, images={"classes": ["dog", "cat"]}).class_sizes == {"cat": 5, "dog": 5}


def test_an_array_without_labels_beside_it_is_refused(quickdraw):
    with pytest.raises(StudyError, match=r"cat\.npy has no labels"):
        read(quickdraw / "cat.npy")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        pytest.param({"x": GREY}, "one array of images and one of labels", id="no labels"),
        pytest.param({"y": LABELS}, "one array of images and one of labels", id="no images"),
        pytest.param({"x": GREY, "y": LABELS[:5]}, r"y of set\.npz .*\(5,\).* 12 images", id="too few labels"),
        pytest.param({"x": np.ones((12, 13)), "y": LABELS}, r"x of set\.npz .*\(12, 13\).* CSV", id="a table"),
        pytest.param({"x": np.array([[1], [2, 3]], object), "y": LABELS}, "Python objects", id="strokes"),
    ],
)
def test_arrays_that_are_not_labelled_images_are_refused(tmp_path, arrays, cause):
    with pytest.raises(StudyError, match=cause):
        read(save_archive(tmp_path, **arrays))
