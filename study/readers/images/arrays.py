"""List images held in arrays: IDX files, .npz, .npy with their labels, and one .npy a class, as QuickDraw has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from study.errors import StudyError
from study.readers.images.array_files import (
    as_image_stack,
    as_labels,
    is_archive,
    is_array_file,
    read_archive,
    read_array,
)
from study.readers.images.file_names import SPLIT_OF_WORD, folder_entries, legible, split_of, words
from study.readers.images.listing import FILE_COLUMN, LABEL_COLUMN, ListedImages, Listing, Source
from study.readers.limits import MAX_CLASSES
from study.wording import listed

LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
IMAGE_WORDS = {"x", "image", "images", "data"}
# The files of one data set differ in these words alone.
ROLE_WORDS = {*LABEL_WORDS, *IMAGE_WORDS, *SPLIT_OF_WORD, "idx1", "idx3", "gz"}
QUICKDRAW_PREFIX = "full_numpy_bitmap_"
QUICKDRAW_PIXELS = 28 * 28
MAX_COLOUR_CHANNELS = 4  # red, green, blue and alpha


def list_array_file(path: Path, notes: list[str]) -> Listing:
    """List an .npz file, or a file of images with its labels beside it. Training images bring their test images."""
    if is_archive(path):
        return _list_labelled_arrays(path.name, read_archive(path), notes)
    files = _files_of_same_set(path)
    if not any(_is_named_like_labels(file.name) for file in files):
        raise StudyError(
            f"{path.name} has no labels beside it, named like y.npy for x.npy. "
            "If each file is a class, give the folder."
        )
    return list_array_files(path.name, files, (), notes)


def list_array_files(title: str, files: Sequence[Path], classes: Sequence[str], notes: list[str]) -> Listing:
    """List files that hold arrays of images and arrays of labels, or else one array a class.

    Parameters
    ----------
    title : str
        What messages call the files together.
    files : sequence of Path
        IDX and .npy files, or a single .npz file.
    classes : sequence of str
        If any files are named for these classes, the other files are not opened.
    notes : list of str
        Receives what the user should know.

    Returns
    -------
    Listing
    """
    files = _without_packed_copies(files)
    archives = [path for path in files if is_archive(path)]
    if archives:
        if len(files) > 1:
            raise StudyError(f"{title} holds several arrays; give one .npz file, such as {archives[0]}")
        return list_array_file(archives[0], notes)

    paths = {legible(path.stem).removeprefix(QUICKDRAW_PREFIX): path for path in files}
    if any(name in classes for name in paths):
        paths = {name: path for name, path in paths.items() if name in classes}
    if len(paths) > MAX_CLASSES:
        raise StudyError(f"{title} has {len(paths)} classes; the limit is {MAX_CLASSES}. See images.classes.")

    arrays = {name: read_array(path) for name, path in paths.items()}
    has_labels = any(_looks_like_labels(name, values) for name, values in arrays.items())
    if has_labels or all(split_of(name) for name in paths):
        by_file_name = {path.name: arrays[name] for name, path in paths.items()}
        return _list_labelled_arrays(title, by_file_name, notes)
    return _list_class_arrays(title, arrays, paths, notes)


def list_unlabelled_array(path: Path) -> ListedImages:
    """List the one array of images in a file. Any labels are ignored."""
    arrays = read_archive(path) if is_archive(path) else {path.name: read_array(path)}
    names = list(arrays) if len(arrays) == 1 else _image_array_names(arrays)
    if len(names) != 1:
        raise StudyError(f"{path.name} must hold one array of images; it has {listed(arrays, 8)}")
    values = arrays[names[0]]
    if _is_single_image(values):
        raise StudyError(f"{path.name} has the shape {values.shape} of a single image; give it a first axis of images")
    stack = as_image_stack(values, path.name)
    columns = {FILE_COLUMN: _image_names(names[0], len(stack))}
    return ListedImages.from_cells(path.name, columns, _sources(stack))


def _list_labelled_arrays(title: str, arrays: Mapping[str, NDArray[Any]], notes: list[str]) -> Listing:
    """List named arrays among which each split has one of images and one of labels."""
    splits_with_images = [_split_or_train(name) for name, values in arrays.items() if values.ndim > 1]
    if not splits_with_images:
        raise _unpaired_error(title, arrays)

    splits = {}
    for split in dict.fromkeys(splits_with_images):
        in_split = {name: values for name, values in arrays.items() if _split_or_train(name) == split}
        image_arrays = _image_array_names(in_split)
        label_arrays = [name for name in in_split if _is_named_like_labels(name)]
        if len(image_arrays) != 1 or len(label_arrays) != 1:
            raise _unpaired_error(title, arrays)
        stack = as_image_stack(arrays[image_arrays[0]], f"{image_arrays[0]} of {title}")
        labels = as_labels(arrays[label_arrays[0]], f"{label_arrays[0]} of {title}", len(stack))
        columns = {FILE_COLUMN: _image_names(image_arrays[0], len(stack)), LABEL_COLUMN: labels}
        splits[split] = ListedImages.from_cells(title, columns, _sources(stack))
    return Listing.from_splits(splits, notes)


def _unpaired_error(title: str, arrays: Mapping[str, NDArray[Any]]) -> StudyError:
    return StudyError(
        f"{title} holds {listed(arrays, 8)}. It needs one array of images and one of labels, with names such as "
        "x and y, or train_images, train_labels, test_images and test_labels."
    )


def _list_class_arrays(
    title: str, arrays: Mapping[str, NDArray[Any]], paths: Mapping[str, Path], notes: list[str]
) -> Listing:
    """List one array of images a class. `arrays` and `paths` have the classes as their keys."""
    stacks = {label: as_image_stack(values, paths[label].name) for label, values in arrays.items()}
    counts = {label: len(values) for label, values in arrays.items()}
    is_quickdraw = all(values.shape[1:] == (QUICKDRAW_PIXELS,) for values in arrays.values())
    if is_quickdraw and len(set(counts.values())) > 1:
        fewest = min(counts.values())
        counts = dict.fromkeys(counts, fewest)
        notes.append(f"As is usual for QuickDraw, each class has as many drawings: its first {fewest:,}.")

    names: list[str] = []
    labels: list[str] = []
    sources: list[Source] = []
    for label, count in counts.items():
        names += _image_names(label, count)
        labels += [label] * count
        sources += _sources(stacks[label], count)
    return Listing(ListedImages.from_cells(title, {FILE_COLUMN: names, LABEL_COLUMN: labels}, sources))


def _image_names(array_name: str, count: int) -> list[str]:
    return [f"{array_name}[{position}]" for position in range(count)]


def _sources(stack: NDArray[Any], count: int | None = None) -> list[Source]:
    """The first `count` images of a stack, or all. Each refers to the whole stack, which decides its levels."""
    return [(stack, position) for position in range(len(stack) if count is None else count)]


def _files_of_same_set(path: Path) -> list[Path]:
    """The array files beside `path` that belong with it: of every split if it is for training, or else of its own."""
    set_words = _words_naming_the_set(path.name)
    split = _split_or_train(path.name)
    files = []
    for file in folder_entries(path.parent):
        if not is_array_file(file) or _words_naming_the_set(file.name) != set_words:
            continue
        if split == "train" or _split_or_train(file.name) == split:
            files.append(file)
    return files


def _words_naming_the_set(name: str) -> list[str]:
    return [word for word in words(name) if word not in ROLE_WORDS]


def _without_packed_copies(files: Sequence[Path]) -> list[Path]:
    """Leave out each .gz file that lies beside its unpacked content."""
    return [path for path in files if path.suffix != ".gz" or path.with_suffix("") not in files]


def _split_or_train(name: str) -> str:
    return split_of(name) or "train"


def _image_array_names(arrays: Mapping[str, NDArray[Any]]) -> list[str]:
    return [name for name, values in arrays.items() if values.ndim > 1 and not _is_named_like_labels(name)]


def _is_named_like_labels(name: str) -> bool:
    is_second_unnamed_array = name.removesuffix(".npy") == "arr_1"  # as `np.savez(file, x, y)` calls it
    return is_second_unnamed_array or not LABEL_WORDS.isdisjoint(words(name))


def _looks_like_labels(name: str, values: NDArray[Any]) -> bool:
    """The name alone does not tell, since a class of images may be called y or target."""
    return _is_named_like_labels(name) and bool(np.prod(values.shape[1:]) <= MAX_CLASSES)


def _is_single_image(values: NDArray[Any]) -> bool:
    if values.ndim == 3:
        return bool(values.shape[2] <= MAX_COLOUR_CHANNELS)
    return values.ndim == 2 and values.shape[0] == values.shape[1]
