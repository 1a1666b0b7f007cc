"""Open IDX, .npy and .npz files, and bring their arrays into the shapes of images and of labels."""

import gzip
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.errors import StudyError
from study.readers.tables.cells import as_text

MAX_CHANNELS = 16
MIN_FLATTENED_SIDE = 16  # shorter rows of a square length are more likely a table's than flattened images
IDX_NAME = re.compile(r"(?i).*idx\d-ubyte(\.gz)?")
IDX_DTYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
IDX_PREFIX_BYTES = 4


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz") or IDX_NAME.fullmatch(path.name) is not None


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def unpacked_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked if its name ends in .gz."""
    with _refusing_damage(path):
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content


def read_array(path: Path) -> NDArray[Any]:
    """Read an IDX file, or map a .npy file so that only the images in use are ever read."""
    with _refusing_damage(path):
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, mmap_mode="r"))
        return _parse_idx(unpacked_bytes(path))


def read_archive(path: Path) -> dict[str, NDArray[Any]]:
    """Read all arrays of an .npz file, by name."""
    with _refusing_damage(path), path.open("rb") as file:
        return dict(np.load(file))


def as_image_stack(values: NDArray[Any], name: str) -> NDArray[Any]:
    """Return a view of an array with the axes (images, height, width, channels).

    The array may have its channels first, last or not at all, or hold square grey images flattened.
    `name` is what an error calls it.

    Examples
    --------
    >>> as_image_stack(np.zeros((5, 3, 32, 24)), "x").shape
    (5, 32, 24, 3)
    >>> as_image_stack(np.zeros((5, 784)), "x").shape
    (5, 28, 28, 1)
    """
    stack = values
    if stack.ndim == 2:
        side = math.isqrt(stack.shape[1])
        if side >= MIN_FLATTENED_SIDE and side**2 == stack.shape[1]:
            stack = stack.reshape(-1, side, side)
    if stack.ndim == 3:
        stack = stack[..., None]
    has_channels_first = stack.ndim == 4 and stack.shape[1] < min(stack.shape[2:])
    if has_channels_first:
        stack = np.moveaxis(stack, 1, 3)

    holds_numbers = stack.dtype.kind in "buif" and stack.size > 0
    if stack.ndim != 4 or stack.shape[3] > MAX_CHANNELS or not holds_numbers:
        raise StudyError(
            f"{name} holds {values.dtype} of the shape {values.shape}. Images are numbers of the shape (images, "
            f"height, width), with up to {MAX_CHANNELS} channels as a further axis. Give a table as CSV or Parquet."
        )
    return stack


def as_labels(values: NDArray[Any], name: str, image_count: int) -> NDArray[Any]:
    """Return one label an image, as text, from a vector, a single column or one-hot rows.

    A missing label is the empty text. `name` is what an error calls the array.
    """
    labels = values
    if values.ndim == 2 and values.shape[1] == 1:
        labels = values[:, 0]
    elif values.ndim == 2 and _is_one_hot(values):
        labels = values.argmax(axis=1)
    if labels.shape != (image_count,):
        raise StudyError(f"{name} has the shape {values.shape}, but {image_count} images need one label each")
    cells = pd.Series(labels.astype(str), dtype="str")
    return as_text(cells).fillna("").to_numpy()


def _is_one_hot(rows: NDArray[Any]) -> bool:
    return bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def _parse_idx(content: bytes) -> NDArray[Any]:
    """An IDX file has two zero bytes, a code for the type, the number of axes, their lengths, and then the values."""
    axis_count = content[3]
    shape = np.frombuffer(content, ">u4", count=axis_count, offset=IDX_PREFIX_BYTES)
    dtype = IDX_DTYPES[content[2]]
    values = np.frombuffer(content, dtype, offset=IDX_PREFIX_BYTES + shape.nbytes)
    return values.reshape(shape)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    """Turn the many errors that a damaged file can raise into one that names the file."""
    try:
        yield
    except (ValueError, EOFError, LookupError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error)
        if "pickle" in cause:  # NumPy would advise allow_pickle, which runs whatever code the file holds
            cause = "it holds Python objects, such as strokes, or no array"
        raise StudyError(f"{path} is damaged or not an array of numbers: {cause}") from None
