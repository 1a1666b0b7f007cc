"""Twelve small images, the file formats that publishers use, and a check that a data set holds those images."""

import numpy as np

from study.config.spec import Spec
from study.readers.images.downloads import IDX_FILES
from study.readers.load import read_dataset
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes

IMAGES, LABELS = bars(12, (16, 16, 1))
GREY = IMAGES[..., 0]
ALL = range(12)
FIRST_EIGHT = range(8)
LAST_FOUR = range(8, 12)


def read(data, test=None, notes=None, **fields):
    """The data set of a source. What the reader tells the user is added to `notes`."""
    test = None if test is None else str(test)
    dataset, _ = read_dataset(Spec.parse(fields), str(data), test, [] if notes is None else notes)
    return dataset


def assert_holds(dataset, study, test=(), classes=("0", "1")):
    """The data set has these of IMAGES, each with its label and on its side of the split, and the test images last."""
    pixels = [image.tobytes() for image in dataset.images]
    found = zip(pixels, dataset.rows["label"], dataset.rows["test"], strict=True)
    expected = [(IMAGES[number].tobytes(), classes[LABELS[number]], number in test) for number in (*study, *test)]
    assert sorted(found) == sorted(expected)
    assert dataset.rows["test"].is_monotonic_increasing


def assert_noted(notes, *facts):
    """Exactly one of the notes names all these facts, such as a count, a file or a setting."""
    matching = [note for note in notes if all(fact in note for fact in facts)]
    assert len(matching) == 1, notes


def image_named(dataset, name):
    position = dataset.rows["id"].tolist().index(name)
    return dataset.images[position]


def save_archive(folder, **arrays):
    path = folder / "set.npz"
    np.savez(path, **arrays)
    return path


def save_splits(folder, split_names):
    """Save a third of the images under each of three names, in class folders."""
    for third, split_name in enumerate(split_names):
        numbers = slice(4 * third, 4 * third + 4)
        save_classes(folder / split_name, IMAGES[numbers], LABELS[numbers], prefix=third)


def idx_bytes(array):
    unsigned_byte = 8
    prefix = bytes([0, 0, unsigned_byte, array.ndim])
    return prefix + np.array(array.shape, ">u4").tobytes() + array.astype(np.uint8).tobytes()


def idx_files():
    """The content of MNIST's four files by name, with eight images to train on and four to test."""
    arrays = (GREY[:8], LABELS[:8], GREY[8:], LABELS[8:])
    return {name: idx_bytes(array) for name, array in zip(IDX_FILES, arrays, strict=True)}


def drawings(count):
    images, _ = bars(count, (28, 28, 1), seed=count)
    return images


def quickdraw_bytes(count):
    """A file of `drawings`, with its data at byte 80 as in the official files."""
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({count}, 784), }}".ljust(69) + "\n"
    return b"\x93NUMPY\x01\x00F\x00" + header.encode() + drawings(count).tobytes()
