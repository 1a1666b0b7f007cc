"""Images that have been found but not decoded."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from study.readers.tables.table import Table
from study.storage.folder import LOCK, MANIFEST

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm")
LABEL, NAME = "label", "file"
# The words that mark an official split.
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "eval"), "val"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}


# A file, or a position in an array (images, height, width, channels).
Source: TypeAlias = Path | tuple[NDArray[Any], int]


@dataclass(frozen=True)
class Part:
    """A table with one row an image. `sources` follows its rows, and the column `name` names them."""

    table: Table
    sources: Sequence[Source]
    name: str = NAME

    @classmethod
    def of(cls, title: str, columns: Any, sources: Sequence[Source]) -> "Part":
        frame = pd.DataFrame(columns).astype("str").fillna("")
        return cls(Table(legible(title), frame.set_axis(range(1, len(frame) + 1)), unit="image"), sources)

    def rows(self, positions: Any) -> "Part":
        table = replace(self.table, frame=self.table.frame.iloc[positions])
        return replace(self, table=table, sources=[self.sources[position] for position in positions])


@dataclass(frozen=True)
class Listing:
    """The study's images and those of an official test split, with the layout's own target and group, if any."""

    study: Part
    test: Part | None = None
    target: str | None = LABEL
    group: str | None = None

    @classmethod
    def of_splits(cls, parts: dict[str, Part], notes: list[str], target: str | None = LABEL) -> "Listing":
        """From parts under the values of SPLITS. Validation images are studied, unless there are no test images."""
        held = next((split for split in ("test", "val") if split in parts and len(parts) > 1), None)
        first, *others = (parts[split] for split in ("train", "val", "test") if split in parts and split != held)
        if others:
            notes.append("The validation images joined the training images, since the study makes its own folds.")
            frame = pd.concat([first.table.frame, others[0].table.frame])
            joined = Part.of(first.table.name, frame.reset_index(drop=True), [*first.sources, *others[0].sources])
            first = replace(joined, name=first.name)
        return cls(first, parts[held] if held else None, target)


def words(name: str) -> list[str]:
    return re.findall(r"t10k|idx\d|[a-z]+|\d+", name.lower())


def split_of(name: str) -> str | None:
    """The official split that a file's or a folder's name speaks of, if any."""
    return next((SPLITS[word] for word in words(name) if word in SPLITS), None)


def legible(name: str) -> str:
    """A file's name as text, whatever bytes it is made of."""
    return os.fsencode(name).decode(errors="backslashreplace")


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in order, without studies and without what operating systems and notebooks leave there."""
    litter = ("__macosx", "thumbs.db", "desktop.ini")
    held = sorted(folder.iterdir(), key=lambda path: path.name)
    if any(path.name == LOCK for path in held) or {MANIFEST, "batches"} <= {path.name for path in held}:
        return []
    return [path for path in held if path.name[0] != "." and path.name.lower() not in litter]


def files_under(folder: Path, depth: int = 8) -> Iterator[Path]:
    for entry in entries(folder):
        if not entry.is_dir():
            yield entry
        elif depth:
            yield from files_under(entry, depth - 1)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES
