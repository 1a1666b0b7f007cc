"""Label tables: one row an image, with a column of file names."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from study.config.spec import ImageOptions, Spec
from study.errors import StudyError
from study.readers.images.listing import SUFFIXES, Listing, Part, files_under, is_image, split_of
from study.readers.tables.column_types import FEW_VALUES, holds_numbers
from study.readers.tables.id_columns import suspicion
from study.readers.tables.table import Table
from study.wording import listed

SEARCH_DEPTH = 2


def file_columns(table: Table, spec: Spec) -> list[str]:
    """`images.column`, or else the columns that are not dropped and in which most cells end like an image's name."""
    if spec.images.column is not None:
        return [table.column(spec.images.column, "images.column")]
    dropped, columns = named_columns(table, spec.drop), []
    for name, column in table.frame.items():
        cells = column.array[:200].tolist() if column.dtype == "str" and name not in dropped else []
        if 2 * sum(str(cell).lower().endswith(SUFFIXES) for cell in cells) > len(cells):
            columns.append(str(name))
    return columns


def file_column(table: Table, spec: Spec) -> str:
    columns = file_columns(table, spec)
    if len(columns) != 1:
        fault = f"names images in {listed(columns)}" if columns else "has no column of image files"
        raise StudyError(f"{table.name} {fault}; images.column says which holds the study's images")
    return columns[0]


def table_listing(table: Table, home: Path, spec: Spec, notes: list[str]) -> Listing | None:
    """The images that a table names, or None if the table is itself the data. `home` is the table's folder."""
    if not (columns := file_columns(table, spec)):
        return None
    if spec.images == ImageOptions():
        used = {*columns, *named_columns(table, [spec.target, spec.group, *spec.sensitive, *spec.drop])}
        others = [name for name in table.frame.columns if name not in used]
        if _measures(table, others, spec) or not any(_located(table.frame[columns[0]].head(200), home, table.name)):
            notes.append(
                f"{table.name} was read as a table. To study the images in it, set images.column={columns[0]}."
            )
            return None
        if others:
            notes.append(f"The images are the data, not {listed(others)}. To study those instead, --drop {columns[0]}.")
    return Listing(table_part(table, file_column(table, spec), [home], spec, notes), None, None)


def table_part(table: Table, column: str, homes: Sequence[Path], spec: Spec, notes: list[str]) -> Part:
    """The rows whose file is found, in the first of `homes` that has any. `images.root` replaces the last."""
    root = Path(spec.images.root).expanduser() if spec.images.root else homes[-1]
    if not root.is_dir():
        raise StudyError(f"images.root: there is no folder {str(root)!r}")
    names = table.frame[column].astype("str").fillna("")
    for home in dict.fromkeys([*homes[:-1], root]):
        if any(paths := _located(names, home, table.name)):
            break
    found = pd.Series([path is not None for path in paths], names.index)
    if not found.any():
        raise StudyError(
            f"none of the files that {table.name} names, such as {names.iloc[0]!r}, is in {str(root)!r}; images.root "
            "says where they are"
        )
    if not found.all():
        notes.append(
            f"Rows of {table.name} whose image is missing, or has several namesakes, were left out: "
            f"{(~found).sum()} ({listed(names[~found], 3)})."
        )
    return Part(table.rows(found), [path for path in paths if path is not None], column)


def named_columns(table: Table, references: Iterable[str | None]) -> list[str]:
    """Those of the columns that the table has."""
    names = []
    for reference in filter(None, references):
        with contextlib.suppress(StudyError):
            names.append(table.column(reference, "column"))
    return names


def _measures(table: Table, names: Sequence[str], spec: Spec) -> bool:
    """Whether columns look measured: one has fractions, or two have many values. An age alone does not."""
    numeric = (name for name in names if holds_numbers(table, name, spec.table))
    numbers = [table.frame[name] for name in numeric if not suspicion(table, name, True, spec.table)]
    fractions = any(column.head(200).astype("str").str.contains(r"[.,]\d*[1-9]").any() for column in numbers)
    return fractions or sum(column.nunique() > FEW_VALUES for column in numbers) > 1


def _located(names: pd.Series, root: Path, title: str) -> list[Path | None]:
    """Each file by its path from `root`, or else the only one below it whose path ends so, with any suffix.

    Where the table's `title` speaks of a split, the folders of the other splits come second.
    """
    relative = [PurePosixPath(name.replace("\\", "/")) for name in names.fillna("")]
    paths = [path if (path := root / name).is_file() else None for name in relative]
    if all(paths):
        return paths
    known = defaultdict(list)
    for path in filter(is_image, files_under(root, SEARCH_DEPTH)):
        parts = path.relative_to(root).parts
        for start in range(len(parts)):
            tail = PurePosixPath(*parts[start:])
            known[tail].append(path)
            known[tail.with_suffix("")].append(path)

    def only(namesakes: list[Path]) -> Path | None:
        own = [path for path in namesakes if split_of(str(path.parent.relative_to(root))) == split_of(title)]
        found = own if own and split_of(title) else namesakes
        return found[0] if len(found) == 1 else None

    return [path or only(known[name]) for path, name in zip(paths, relative, strict=True)]
