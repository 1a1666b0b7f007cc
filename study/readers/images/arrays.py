"""Images held in arrays: IDX files, .npz, .npy with their labels, and one .npy a class, as QuickDraw has."""

import gzip
import math
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.errors import StudyError
from study.readers.images.listing import LABEL, NAME, SPLITS, Listing, Part, entries, legible, split_of, words
from study.readers.limits import MAX_CLASSES
from study.readers.tables.numbers import as_text
from study.wording import listed

MAX_CHANNELS = 16
IDX = re.compile(r"(?i).*idx\d-ubyte(\.gz)?")
LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
IMAGE_WORDS = {"x", "image", "images", "data"}
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def is_array(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz") or IDX.fullmatch(path.name) is not None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, LookupError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        cause = "it holds Python objects, such as strokes, or no array" if "pickle" in str(error) else error
        raise StudyError(f"{path} is damaged or not an array of numbers: {cause}") from None


def unpacked(path: Path) -> bytes:
    with _reading(path):
        return gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()


def read_array(path: Path) -> NDArray[Any]:
    """A .npy file, which is mapped, or an IDX file."""
    with _reading(path):
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, mmap_mode="r"))
        content = unpacked(path)
        shape = np.frombuffer(content, ">u4", content[3], 4)
        return np.frombuffer(content, _IDX_TYPES[content[2]], offset=4 + shape.nbytes).reshape(shape)


def stack(values: NDArray[Any], name: str) -> NDArray[Any]:
    """With the axes (images, height, width, channels)."""
    given = values.shape
    if values.ndim == 2 and (side := math.isqrt(given[1])) >= 16 and side**2 == given[1]:
        values = values.reshape(-1, side, side)
    if values.ndim == 3:
        values = values[..., None]
    if values.ndim == 4 and values.shape[1] < min(values.shape[2:]):
        values = np.moveaxis(values, 1, 3)
    if values.ndim != 4 or values.shape[3] > MAX_CHANNELS or values.dtype.kind not in "buif" or not values.size:
        raise StudyError(
            f"{name} holds {values.dtype} of the shape {given}. Images are numbers of the shape (images, height, "
            f"width), with up to {MAX_CHANNELS} channels as a further axis. Give a table as CSV or Parquet."
        )
    return values


def _split(name: str) -> str:
    return split_of(name) or "train"


def _holds_labels(name: str) -> bool:
    return name.removesuffix(".npy") == "arr_1" or not LABEL_WORDS.isdisjoint(words(name))


def _labels(values: NDArray[Any], name: str, count: int) -> NDArray[Any]:
    given = values.shape
    if values.ndim == 2 and given[1] == 1:
        values = values[:, 0]
    elif values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        values = values.argmax(axis=1)
    if values.shape != (count,):
        raise StudyError(f"{name} has the shape {given}, but {count} images need one label each")
    return as_text(pd.Series(values.astype(str), dtype="str"), ()).fillna("").to_numpy()


def _paired(title: str, arrays: Mapping[str, NDArray[Any]], notes: list[str]) -> Listing:
    """From named arrays: for each split, one of images and one of labels."""
    parts = {}
    for split in dict.fromkeys(_split(name) for name, values in arrays.items() if values.ndim > 1):
        own = [name for name in arrays if _split(name) == split]
        labels = [name for name in own if _holds_labels(name)]
        images = [name for name in own if name not in labels and arrays[name].ndim > 1]
        if (len(images), len(labels)) != (1, 1):
            break
        stacked = stack(arrays[images[0]], f"{images[0]} of {title}")
        count = len(stacked)
        columns = {
            NAME: [f"{images[0]}[{place}]" for place in range(count)],
            LABEL: _labels(arrays[labels[0]], f"{labels[0]} of {title}", count),
        }
        parts[split] = Part.of(title, columns, [(stacked, place) for place in range(count)])
    else:
        if parts:
            return Listing.of_splits(parts, notes)
    raise StudyError(
        f"{title} holds {listed(arrays, 8)}. It needs one array of images and one of labels, with names such as "
        "x and y, or train_images, train_labels, test_images and test_labels."
    )


def _archive(path: Path) -> dict[str, NDArray[Any]]:
    with _reading(path), path.open("rb") as file:
        return dict(np.load(file))


def file_listing(path: Path, notes: list[str]) -> Listing:
    """An .npz file, or a file of images with the labels beside it. Training images bring their test images."""
    if path.suffix.lower() == ".npz":
        return _paired(path.name, _archive(path), notes)

    def kin(name: str) -> list[str]:
        telling = (*LABEL_WORDS, *IMAGE_WORDS, *SPLITS, "idx1", "idx3", "gz")
        return [word for word in words(name) if word not in telling]

    own = _split(path.name)
    beside = [p for p in entries(path.parent) if is_array(p) and kin(p.name) == kin(path.name)]
    beside = [p for p in beside if own in ("train", _split(p.name))]
    if not any(_holds_labels(p.name) for p in beside):
        raise StudyError(
            f"{path.name} has no labels beside it, named like y.npy for x.npy. "
            "If each file is a class, give the folder."
        )
    return folder_listing(path.name, beside, (), notes)


def folder_listing(title: str, files: Sequence[Path], classes: Sequence[str], notes: list[str]) -> Listing:
    """Arrays of images with arrays of labels, or else one array a class."""
    files = [path for path in files if path.suffix != ".gz" or path.with_suffix("") not in files]
    if archives := [path for path in files if path.suffix.lower() == ".npz"]:
        if len(files) > 1:
            raise StudyError(f"{title} holds several arrays; give one .npz file, such as {archives[0]}")
        return file_listing(archives[0], notes)
    names = {legible(path.stem).removeprefix("full_numpy_bitmap_"): path for path in files}
    names = {name: path for name, path in names.items() if name in classes} or names
    if len(names) > MAX_CLASSES:
        raise StudyError(f"{title} has {len(names)} classes; the limit is {MAX_CLASSES}. See images.classes.")
    arrays = {name: read_array(path) for name, path in names.items()}
    labelled = any(_holds_labels(name) and np.prod(values.shape[1:]) <= MAX_CLASSES for name, values in arrays.items())
    if labelled or all(map(split_of, names)):
        return _paired(title, {path.name: arrays[name] for name, path in names.items()}, notes)
    stacks = {name: stack(values, names[name].name) for name, values in arrays.items()}
    counts = {name: len(values) for name, values in arrays.items()}
    if all(values.shape[1:] == (784,) for values in arrays.values()) and len(set(counts.values())) > 1:
        counts = dict.fromkeys(counts, min(counts.values()))
        notes.append(f"As is usual for QuickDraw, each class has as many drawings: its first {min(counts.values()):,}.")
    cells = [(name, place) for name, count in counts.items() for place in range(count)]
    columns = {NAME: [f"{name}[{place}]" for name, place in cells], LABEL: [name for name, _ in cells]}
    return Listing(Part.of(title, columns, [(stacks[name], place) for name, place in cells]))


def unlabelled(path: Path) -> Part:
    """The one array of images in a file."""
    arrays = _archive(path) if path.suffix.lower() == ".npz" else {path.name: read_array(path)}
    names = [
        name for name, values in arrays.items() if len(arrays) == 1 or (values.ndim > 1 and not _holds_labels(name))
    ]
    if len(names) != 1:
        raise StudyError(f"{path.name} must hold one array of images; it has {listed(arrays, 8)}")
    values = arrays[names[0]]
    if (values.ndim == 3 and values.shape[2] <= 4) or (values.ndim == 2 and values.shape[0] == values.shape[1]):
        raise StudyError(f"{path.name} has the shape {values.shape} of a single image; give it a first axis of images")
    stacked = stack(values, path.name)
    places = range(len(stacked))
    return Part.of(path.name, {NAME: [f"{names[0]}[{place}]" for place in places]}, [(stacked, p) for p in places])
