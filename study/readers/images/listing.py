"""Records of images that have been found but not decoded. Every layout is read into these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from study.readers.images.file_names import legible
from study.readers.tables.table import Table

# The columns of a layout that has no table of its own.
LABEL_COLUMN = "label"
FILE_COLUMN = "file"

# Where one image is: a file, or a position in a stack of the shape (images, height, width, channels).
Source: TypeAlias = Path | tuple[NDArray[Any], int]


@dataclass(frozen=True)
class ListedImages:
    """Some images, and what is known of each.

    Attributes
    ----------
    table : Table
        One row an image.
    sources : sequence of Source
        Where each image is, in the order of the rows.
    name_column : str
        The column of the table that names the images.
    """

    table: Table
    sources: Sequence[Source]
    name_column: str = FILE_COLUMN

    @classmethod
    def from_cells(cls, title: str, cells: Any, sources: Sequence[Source]) -> "ListedImages":
        """List images with a table made of `cells`, which are columns or rows as a DataFrame takes them."""
        return cls(text_table(title, cells), sources)

    @property
    def names(self) -> list[str]:
        return self.table.frame[self.name_column].astype("str").tolist()

    def take(self, positions: Any) -> "ListedImages":
        """Return the images at these positions, which count from 0."""
        table = replace(self.table, frame=self.table.frame.iloc[positions])
        sources = [self.sources[position] for position in positions]
        return replace(self, table=table, sources=sources)

    def with_frame(self, frame: pd.DataFrame) -> "ListedImages":
        """Return the same images with other cells in their table."""
        return replace(self, table=replace(self.table, frame=frame))


@dataclass(frozen=True)
class Listing:
    """All that a layout holds.

    Attributes
    ----------
    study : ListedImages
        The images to study.
    test : ListedImages or None
        The images of an official test split.
    target, group : str or None
        The columns that the layout itself gives these roles. The spec may name others.
    """

    study: ListedImages
    test: ListedImages | None = None
    target: str | None = LABEL_COLUMN
    group: str | None = None

    @classmethod
    def from_splits(
        cls, splits: Mapping[str, ListedImages], notes: list[str], target: str | None = LABEL_COLUMN
    ) -> "Listing":
        """Make a listing of the images under any of the keys train, val and test.

        The last of these is held out, unless it is the only one. So validation images are studied if there are test
        images too, and are the test otherwise.
        """
        present = [splits[split] for split in ("train", "val", "test") if split in splits]
        if len(present) == 1:
            return cls(present[0], None, target)
        if len(present) == 2:
            return cls(present[0], present[1], target)
        notes.append("The validation images joined the training images, since the study makes its own folds.")
        return cls(_joined(splits["train"], splits["val"]), splits["test"], target)


def text_table(title: str, cells: Any) -> Table:
    """Make a table of text whose rows are images, numbered from 1."""
    frame = pd.DataFrame(cells).astype("str").fillna("")
    numbered = frame.set_axis(range(1, len(frame) + 1))
    return Table(legible(title), numbered, unit="image")


def _joined(first: ListedImages, second: ListedImages) -> ListedImages:
    frame = pd.concat([first.table.frame, second.table.frame]).reset_index(drop=True)
    table = text_table(first.table.name, frame)
    return ListedImages(table, [*first.sources, *second.sources], first.name_column)
