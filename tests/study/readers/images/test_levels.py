"""Which values of an array stand for black and white."""

import numpy as np
import pytest
from PIL import Image

import study
from study.errors import StudyError
from tests.study.readers.images.samples import ALL, GREY, IMAGES, LABELS, assert_holds, assert_noted, read, save_archive


@pytest.fixture
def twelve_bits(tmp_path):
    return save_archive(tmp_path, x=(GREY * (4095 / 255)).round().astype(np.uint16), y=LABELS)


def test_twelve_bit_images_get_a_note_that_names_the_remedy(twelve_bits):
    notes = []
    read(twelve_bits, notes=notes)
    assert_noted(notes, "images.white", "4095")


def test_a_given_white_restores_twelve_bit_images(twelve_bits):
    assert_holds(read(twelve_bits, images={"white": 4095}), ALL)


def test_values_a_little_outside_their_range_do_not_change_it(tmp_path):
    values = GREY / 255
    values[1, 0, 0] = -0.001
    values[8, 0, 0] = 1.02
    archive = save_archive(tmp_path, x_train=values[:8], y_train=LABELS[:8], x_test=values[8:], y_test=LABELS[8:])
    expected = IMAGES.copy()
    expected[1, 0, 0] = 0
    expected[8, 0, 0] = 255
    np.testing.assert_array_equal(read(archive).images, expected)


def test_test_images_take_the_study_s_range(tmp_path):
    bright = np.maximum(GREY[8:], 128)  # alone, these would pass for values from 0 to 1
    archive = save_archive(tmp_path, x=GREY / 127.5 - 1, y=LABELS, x_test=bright / 127.5 - 1, y_test=LABELS[8:])
    np.testing.assert_array_equal(read(archive).images[12:, ..., 0], bright)


def test_test_images_in_another_range_are_refused(tmp_path):
    archive = save_archive(tmp_path, x=GREY / 255, y=LABELS, x_test=GREY.astype(float), y_test=LABELS)
    with pytest.raises(StudyError, match="the study's from 0 to 1"):
        read(archive)


def test_values_in_no_usual_range_are_refused(tmp_path):
    with pytest.raises(StudyError, match="from -500"):
        read(save_archive(tmp_path, x=GREY - 500.0, y=LABELS))


@pytest.fixture
def standardised(tmp_path):
    """Images in which black is −2 and white is 3."""
    return save_archive(tmp_path, x=GREY / 51 - 2, y=LABELS)


@pytest.mark.parametrize("options", [{}, {"white": 3}])
def test_standardised_arrays_are_refused_without_both_levels(standardised, options):
    with pytest.raises(StudyError, match=r"images\.black and images\.white"):
        read(standardised, images=options)


def test_both_levels_restore_standardised_arrays(standardised):
    assert_holds(read(standardised, images={"black": -2, "white": 3}), ALL)


def test_a_note_gives_the_share_of_pixels_that_were_cut_off(standardised):
    notes = []
    read(standardised, notes=notes, images={"black": -2, "white": 0})
    assert_noted(notes, "6% of the pixels")  # each image's bright patch, which is one of 16


def save_in_depths(folder, whites):
    """Save the images in class folders, in turn with each of these values for white."""
    for number, (image, label) in enumerate(zip(GREY, LABELS, strict=True)):
        white = whites[number % len(whites)]
        values = image if white == 255 else (image * (white / 255)).round().astype(np.uint16)
        (folder / str(label)).mkdir(exist_ok=True)
        Image.fromarray(values).save(folder / str(label) / f"{number}.png")
    return folder


def test_twelve_bits_among_eight_are_named_and_a_given_white_spares_the_eight(tmp_path):
    notes = []
    read(save_in_depths(tmp_path, [255, 4095]), notes=notes)
    assert_noted(notes, "6 images", "images.white=4095")
    assert_holds(read(tmp_path, images={"white": 4095}), ALL)


def test_twelve_bits_among_sixteen_are_warned_of(tmp_path):
    notes = []
    read(save_in_depths(tmp_path, [65_535, 4095]), notes=notes)
    assert_noted(notes, "6 are nearly black", "6 are bright")


def test_eight_bits_among_sixteen_need_no_word(tmp_path):
    notes = []
    assert_holds(read(save_in_depths(tmp_path, [65_535, 255]), notes=notes), ALL)
    assert notes == []


@pytest.mark.slow
def test_new_images_of_twelve_bits_are_warned_of_and_read_as_set(pictured, tmp_path):
    model = study.load(pictured[0]).model()
    folders = {white: tmp_path / str(white) for white in (255, 4095)}
    for white, folder in folders.items():
        folder.mkdir()
        save_in_depths(folder, [white])
    notes = []
    model.predict_table(folders[4095], on_note=notes.append)
    assert_noted(notes, "nearly black", "images.white=4095")

    as_set = model.predict_table(folders[4095], settings={"images": {"white": 4095}}, on_note=notes.append)
    assert as_set.equals(model.predict_table(folders[255], on_note=notes.append))
