"""Walk through folders, and tell from a name what a file is and which official split it belongs to."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from study.storage.folder import LOCK, MANIFEST

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm")
SPLIT_OF_WORD = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "eval": "val",
    "test": "test",
    "testing": "test",
    "t10k": "test",  # MNIST's name for its 10,000 test images
}
LITTER = ("__macosx", "thumbs.db", "desktop.ini")
MAX_DEPTH = 8


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def words(name: str) -> list[str]:
    """Split a name into its runs of letters and of digits, in lower case.

    Examples
    --------
    >>> words("t10k-Images-idx3-ubyte")
    ['t10k', 'images', 'idx3', 'ubyte']
    """
    return re.findall(r"t10k|idx\d|[a-z]+|\d+", name.lower())


def split_of(name: str) -> str | None:
    """Return the official split that a file's or a folder's name speaks of: train, val, test or None.

    Examples
    --------
    >>> split_of("seg_Training"), split_of("contest")
    ('train', None)
    """
    for word in words(name):
        if word in SPLIT_OF_WORD:
            return SPLIT_OF_WORD[word]
    return None


def legible(name: str) -> str:
    """Return a file's name as text that can be stored and printed, whatever bytes it is made of."""
    return os.fsencode(name).decode(errors="backslashreplace")


def folder_entries(folder: Path) -> list[Path]:
    """Return what a folder holds, by name, without what operating systems and notebooks leave there.

    A study's folder counts as empty, so that its pictures are never taken for data.
    """
    entries = sorted(folder.iterdir(), key=lambda path: path.name)
    names = {path.name for path in entries}
    if LOCK in names or {MANIFEST, "batches"} <= names:
        return []
    return [path for path in entries if not path.name.startswith(".") and path.name.lower() not in LITTER]


def files_under(folder: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    """Yield the files in a folder and in up to `depth` levels of folders below it, by name."""
    for entry in folder_entries(folder):
        if not entry.is_dir():
            yield entry
        elif depth > 0:
            yield from files_under(entry, depth - 1)


def images_under(folder: Path, depth: int = MAX_DEPTH) -> list[Path]:
    """Return the image files among `files_under`."""
    return [path for path in files_under(folder, depth) if is_image(path)]


def subfolders_holding(folder: Path, files: Iterable[Path]) -> list[Path]:
    """Return the direct subfolders of `folder` that hold any of the files, however deep."""
    subfolders = set()
    for parent in {path.parent for path in files}:
        if folder in parent.parents:
            subfolders.add(folder / parent.relative_to(folder).parts[0])
    return sorted(subfolders)
