"""Which of the listed images a study uses."""

import pickle

import numpy as np
import pytest

from study.errors import StudyError
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes
from tests.study.readers.images.samples import (
    FIRST_EIGHT,
    GREY,
    IMAGES,
    LABELS,
    assert_holds,
    assert_noted,
    read,
    save_archive,
    save_splits,
)


@pytest.fixture
def uneven(tmp_path):
    """An archive with classes of 600, 300 and 7 images, and 150 test images."""
    labels = np.repeat([0, 1, 2], [600, 300, 7])
    study_images, _ = bars(907)
    test_images, _ = bars(150)
    return save_archive(tmp_path, x_train=study_images, y_train=labels, x_test=test_images, y_test=labels[:150])


def test_a_sample_keeps_proportions_rare_classes_and_every_test_image(uneven):
    notes = []
    dataset = read(uneven, notes=notes, images={"sample": 97})
    assert dataset.class_sizes == {"0": 60, "1": 30, "2": 7}
    assert len(dataset.rows) == 97 + 150
    assert_noted(notes, "97 of the 907", "images.sample")


def test_the_same_seed_draws_the_same_sample_and_pickling_keeps_it(uneven):
    first = read(uneven, images={"sample": 97})
    second = read(uneven, images={"sample": 97})
    assert first.difference(pickle.loads(pickle.dumps(second))) is None


def test_another_seed_draws_another_sample(uneven):
    first = read(uneven, images={"sample": 97})
    second = read(uneven, images={"sample": 97}, seed=1)
    assert first.difference(second) == "images"


def test_only_the_chosen_classes_are_kept(tmp_path):
    labels = [*LABELS[:8], 2, 2, 2, 2]
    save_classes(tmp_path, IMAGES, labels)
    assert_holds(read(tmp_path, images={"classes": ["0", "1"]}), FIRST_EIGHT)


def test_a_chosen_class_without_images_is_refused(uneven):
    with pytest.raises(StudyError, match=r"images\.classes.*'9'"):
        read(uneven, images={"classes": ["0", "1", "9"]})


def test_a_single_class_is_refused(tmp_path):
    with pytest.raises(StudyError, match="a single class"):
        read(save_archive(tmp_path, x=GREY, y=np.zeros_like(LABELS)))


def test_files_given_as_the_test_leave_the_study(tmp_path):
    save_splits(tmp_path, ("train", "val", "test"))
    notes = []
    assert_holds(read(tmp_path, tmp_path / "val", notes), range(4), range(4, 8))
    assert_noted(notes, "4 files")


def test_a_study_that_is_its_own_test_is_refused(tmp_path):
    save_classes(tmp_path, IMAGES, LABELS)
    with pytest.raises(StudyError, match="every image"):
        read(tmp_path, tmp_path)
