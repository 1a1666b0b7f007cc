"""Images that have been found but not decoded."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from study.tables import Table

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm")
LABEL, NAME = "label", "file"
# The words that mark an official split.
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}


class Stack(NamedTuple):
    """An array (images, height, width, channels), and the values that stand for black and white in it."""

    values: NDArray[Any]
    black: float
    white: float


Source: TypeAlias = Path | tuple[Stack, int]


@dataclass(frozen=True)
class Part:
    """A table with one row an image. `sources` follows its rows, and the column `name` names them."""

    table: Table
    sources: Sequence[Source]
    name: str = NAME

    @classmethod
    def of(cls, title: str, columns: Any, sources: Sequence[Source]) -> "Part":
        frame = pd.DataFrame(columns).astype("str").fillna("")
        return cls(Table(title, frame.set_axis(range(1, len(frame) + 1)), unit="image"), sources)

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
    def of_splits(cls, parts: dict[str, Part], target: str | None = LABEL, group: str | None = None) -> "Listing":
        """From parts under the values of SPLITS. Validation images are studied, unless there are no test images."""
        held = next((split for split in ("test", "val") if split in parts and len(parts) > 1), None)
        first, *others = (parts[split] for split in ("train", "val", "test") if split in parts and split != held)
        if others:
            frame = pd.concat([first.table.frame, others[0].table.frame])
            joined = Part.of(first.table.name, frame.reset_index(drop=True), [*first.sources, *others[0].sources])
            first = replace(joined, name=first.name)
        return cls(first, parts[held] if held else None, target, group)


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in order, without what operating systems and notebooks leave there."""
    litter = ("__macosx", "thumbs.db", "desktop.ini")
    return [folder / name for name in sorted(os.listdir(folder)) if name[0] != "." and name.lower() not in litter]  # noqa: PTH208


def files_under(folder: Path, depth: int = 8) -> Iterator[Path]:
    for entry in entries(folder):
        if not entry.is_dir():
            yield entry
        elif depth:
            yield from files_under(entry, depth - 1)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES
