"""Label tables: one row an image, with a column of file names."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from study.columns import holds_numbers
from study.errors import StudyError, listed
from study.image_listing import SUFFIXES, Listing, Part, files_under, is_image
from study.spec import ImageOptions, Spec
from study.tables import Table

SEARCH_DEPTH = 2


def file_columns(table: Table) -> list[str]:
    """The columns in which most cells end like the name of an image."""
    text: pd.DataFrame = table.frame.head(200).select_dtypes("str")
    return [str(name) for name, cells in text.items() if cells.str.lower().str.endswith(SUFFIXES).mean() > 0.5]


def table_listing(table: Table, home: Path, spec: Spec, notes: list[str]) -> Listing | None:
    """The images that a table names, or None if the table is itself the data. `home` is the table's folder."""
    if spec.images.column is not None:
        return Listing(
            table_part(table, table.column(spec.images.column, "images.column"), home, spec, notes), None, None
        )
    dropped = {table.column(name, "drop") for name in spec.drop}
    column = next((name for name in file_columns(table) if name not in dropped), None)
    if column is None:
        return None
    roles = {table.column(name, "a role") for name in (spec.target, spec.group, *spec.sensitive) if name is not None}
    others = [name for name in table.frame.columns if name not in {column, *roles, *dropped}]
    root = _root(home, spec)
    if spec.images == ImageOptions() and (
        any(_measures(table.frame[name], spec) for name in others)
        or not any(_located(table.frame[column].head(200).tolist(), root))
    ):
        notes.append(f"{table.name} was read as a table. To study the images in it, set images.column={column}.")
        return None
    if others:
        notes.append(f"The images in {column!r} are the data, so these columns are not used: {listed(others)}.")
    return Listing(table_part(table, column, home, spec, notes), None, None)


def table_part(table: Table, column: str, home: Path, spec: Spec, notes: list[str]) -> Part:
    """The rows whose file is found."""
    root, names = _root(home, spec), table.frame[column].astype("str").fillna("")
    paths = _located(names.tolist(), root)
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


def _root(home: Path, spec: Spec) -> Path:
    root = Path(spec.images.root).expanduser() if spec.images.root else home
    if not root.is_dir():
        raise StudyError(f"images.root: there is no folder {str(root)!r}")
    return root


def _measures(column: pd.Series, spec: Spec) -> bool:
    """Whether a column holds fractions, as measurements do and labels seldom."""
    cells = column.head(200).astype("str")
    return holds_numbers(column, spec.table.missing) and bool(cells.str.contains(r"[.,]\d*[1-9]").any())


def _located(names: Sequence[str], root: Path) -> list[Path | None]:
    """Each file by its path from `root`, or else the only one below it whose path ends so, with any suffix."""
    relative = [PurePosixPath(name.replace("\\", "/")) for name in names]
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
    return [
        path or (known[name][0] if len(known[name]) == 1 else None) for path, name in zip(paths, relative, strict=True)
    ]
