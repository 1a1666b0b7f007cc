"""What becomes of a file's pixels, and of files that are damaged."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from study.errors import StudyError
from study.readers.images import decoding
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes, save_image
from tests.study.readers.images.samples import (
    ALL,
    FIRST_EIGHT,
    GREY,
    IMAGES,
    LABELS,
    LAST_FOUR,
    assert_holds,
    assert_noted,
    image_named,
    read,
    save_splits,
)


@pytest.fixture
def classes(tmp_path):
    save_classes(tmp_path, IMAGES, LABELS)
    return tmp_path


SAME_PICTURE = {
    "deep.png": Image.fromarray(GREY[0].astype(np.uint16) * 257),
    "float.tif": Image.fromarray(GREY[0].astype(np.float32) / 255),
    "colour.bmp": Image.fromarray(GREY[0]).convert("RGB"),
    "palette.gif": Image.fromarray(GREY[0]).convert("P"),
}


@pytest.mark.parametrize("name", SAME_PICTURE)
def test_depth_and_palettes_keep_what_the_image_shows(classes, name):
    SAME_PICTURE[name].save(classes / "0" / name)
    np.testing.assert_array_equal(image_named(read(classes), f"0/{name}"), IMAGES[0])


def test_an_image_is_turned_upright_as_its_exif_says(classes):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # turn clockwise
    Image.fromarray(np.rot90(GREY[0])).save(classes / "0/turned.png", exif=exif)
    np.testing.assert_array_equal(image_named(read(classes), "0/turned.png"), IMAGES[0])


def test_transparent_pixels_become_mid_grey(classes):
    is_stroke = IMAGES[0] > 100
    black = np.zeros_like(IMAGES[0])
    opacity = np.where(is_stroke, 255, 0).astype(np.uint8)
    Image.fromarray(np.dstack([black, opacity])).save(classes / "0/clear.png")
    np.testing.assert_array_equal(image_named(read(classes), "0/clear.png"), np.where(is_stroke, 0, 128))


def test_only_the_first_frame_is_read_and_a_note_names_the_file(classes):
    Image.fromarray(GREY[0]).save(classes / "0/stack.tif", save_all=True, append_images=[Image.fromarray(GREY[1])])
    notes = []
    np.testing.assert_array_equal(image_named(read(classes, notes=notes), "0/stack.tif"), IMAGES[0])
    assert_noted(notes, "first frame", " 1 ", "'0/stack.tif'")


def test_damaged_files_are_left_out_and_named(classes):
    (classes / "0/cut.png").write_bytes((classes / "0/00.png").read_bytes()[:90])
    (classes / "0/empty.jpg").touch()
    notes = []
    assert_holds(read(classes, notes=notes), ALL)
    assert_noted(notes, "Damaged", "2 ('0/cut.png', '0/empty.jpg')")


def test_damaged_files_shift_no_label_in_either_split(tmp_path):
    save_splits(tmp_path, ("train", "train", "test"))
    (tmp_path / "train/0/0.png").touch()
    (tmp_path / "test/0/0.png").touch()
    assert_holds(read(tmp_path), FIRST_EIGHT, LAST_FOUR)


def test_a_file_of_floats_beyond_the_usual_range_is_refused_by_name(classes):
    Image.fromarray(GREY[0].astype(np.float32) - 500).save(classes / "0/hounsfield.tif")
    with pytest.raises(StudyError, match=r"hounsfield\.tif .*images\.black"):
        read(classes)


@pytest.fixture
def mixed_sizes(tmp_path):
    """Four colour images of 128 × 96, and a grey one of 10 × 10."""
    save_classes(tmp_path, *bars(4, (96, 128, 3)))
    save_image(tmp_path / "0/small.png", np.full((10, 10, 1), 77, np.uint8))
    return tmp_path


def test_all_images_take_the_commonest_shape_reduced(mixed_sizes):
    notes = []
    dataset = read(mixed_sizes, notes=notes)
    assert dataset.images.shape == (5, 48, 64, 3)
    assert (image_named(dataset, "0/small.png") == 77).all()
    assert_noted(notes, "2 sizes", "64 × 48")


def test_the_size_suits_the_model_that_takes_the_fewest_pixels(mixed_sizes):
    assert read(mixed_sizes, model=["panvae", "gmlvq"]).images.shape == (5, 24, 32, 3)


def test_the_options_set_the_size_and_the_channels(mixed_sizes):
    assert read(mixed_sizes, images={"size": 100, "channels": 1}).images.shape == (5, 100, 100, 1)


def test_images_decoded_into_a_temporary_file_are_the_same(mixed_sizes, monkeypatch):
    in_memory = read(mixed_sizes).images
    monkeypatch.setattr(decoding, "MAX_BYTES_IN_MEMORY", 0)
    in_file = read(mixed_sizes).images
    np.testing.assert_array_equal(in_file, in_memory)


def test_images_over_the_limit_are_refused_with_the_settings_that_help(classes, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_BYTES", IMAGES.size - 1)
    with pytest.raises(StudyError, match=r"images\.size or images\.sample"):
        read(classes)
