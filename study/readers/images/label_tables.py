"""List the images of label tables, which have one row an image and a column of file names."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from study.config.spec import ImageOptions, Spec
from study.errors import StudyError
from study.readers.images.class_folders import SUBFOLDER_COLUMN
from study.readers.images.file_names import IMAGE_SUFFIXES, images_under, split_of
from study.readers.images.listing import LABEL_COLUMN, ListedImages, Listing
from study.readers.tables.cells import FEW_VALUES
from study.readers.tables.columns.column_types import holds_numbers
from study.readers.tables.columns.id_columns import non_feature_kind
from study.readers.tables.opening import read_table
from study.readers.tables.table import Table
from study.wording import listed

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SEARCH_DEPTH = 2  # levels of folders in which a file is sought that is not where its name says
INSPECTED_ROWS = 200  # enough to tell what a column holds
FRACTION = r"[.,]\d*[1-9]"


def list_label_table(table: Table, home: Path, spec: Spec, notes: list[str]) -> Listing | None:
    """List the images that a table names, unless the table is itself the data.

    Parameters
    ----------
    table : Table
        What the user gave as the data.
    home : Path
        The table's folder, from which its file names start.
    spec : Spec
        Any option under `images` settles that the images are meant.
    notes : list of str
        Receives which way the table was read, where that was a guess.

    Returns
    -------
    Listing or None
        None if the table names no images that exist, or has measurements beside them.
    """
    file_columns = _file_columns(table, spec)
    if not file_columns or spec.features:
        return None
    if spec.images == ImageOptions() and spec.encoder is None:
        column = file_columns[0]
        named = [spec.target, spec.group, spec.site, *spec.covariates, *spec.sensitive, *spec.drop]
        with_role = _existing_columns(table, named)
        unused = [name for name in table.frame.columns if name not in (*file_columns, *with_role)]
        if _look_measured(table, unused, spec) or not _names_existing_files(table, column, home):
            notes.append(f"{table.name} was read as a table. To study the images in it, set images.column={column}.")
            return None
        if unused:
            notes.append(f"The images are the data, not {listed(unused)}. To study those instead, --drop {column}.")
    images = locate_rows(table, _file_column(table, spec), home, spec, notes)
    return Listing(images, target=None)


def list_label_tables(paths: Sequence[Path], spec: Spec, notes: list[str]) -> Listing | None:
    """List a folder's one label table, or its tables for the official splits; None if `paths` has neither.

    A table without the target is neither.
    """
    splits = {}
    for path in paths:
        table = read_table(str(path), spec.table, notes)
        if not _file_columns(table, spec):
            continue
        split = split_of(path.stem) or "train"
        if spec.target is not None and not _existing_columns(table, [spec.target]):
            # Test tables often come without labels, and class folders have these two columns of their own.
            if split == "train" and spec.target not in (LABEL_COLUMN, SUBFOLDER_COLUMN):
                table.find_column(spec.target, "target")  # raises, and names the nearest column
            notes.append(f"{path.name} has no column {spec.target!r}, so it was not used.")
            continue
        if split in splits:
            raise StudyError(f"{str(path.parent)!r} has several label tables; give one as --data, such as {path}")
        splits[split] = locate_rows(table, _file_column(table, spec), path.parent, spec, notes)
    if not splits:
        return None
    return Listing.from_splits(splits, notes, target=None)


def list_further_table(source: str | pd.DataFrame, column: str | None, spec: Spec, notes: list[str]) -> ListedImages:
    """List the test images or new images that a table names, in the study's `column` if the table has that."""
    table = read_table(source, spec.table, notes)
    if column is None or column not in table.frame.columns:
        column = _file_column(table, spec)
    home = Path(source).expanduser().parent if isinstance(source, str) else Path()
    # Its own folder comes before images.root, where the study's images may have the same names.
    return locate_rows(table, column, home, spec, notes, home_first=True)


def locate_rows(
    table: Table, column: str, home: Path, spec: Spec, notes: list[str], home_first: bool = False
) -> ListedImages:
    """Find the file that each row names in `column`, and leave out the rows whose file is not found.

    The names start from `images.root`, or else from `home`. With `home_first`, `images.root` is used only if `home`
    has none of the files.
    """
    root = Path(spec.images.root).expanduser() if spec.images.root else home
    if not root.is_dir():
        raise StudyError(f"images.root: there is no folder {str(root)!r}")
    names = table.frame[column].astype("str").fillna("")
    first_folder = home if home_first else root
    paths = _find_files(names, first_folder, table.name)
    if not any(paths) and first_folder != root:
        paths = _find_files(names, root, table.name)

    is_found = pd.Series([path is not None for path in paths], names.index)
    if not is_found.any():
        raise StudyError(
            f"none of the files that {table.name} names, such as {names.iloc[0]!r}, is in {str(root)!r}; images.root "
            "says where they are"
        )
    missing = names[~is_found]
    if not missing.empty:
        notes.append(
            f"Rows of {table.name} whose image is missing, or has several namesakes, were left out: "
            f"{len(missing)} ({listed(missing, 3)})."
        )
    sources = [path for path in paths if path is not None]
    return ListedImages(table.keep_rows(is_found), sources, column)


def _file_columns(table: Table, spec: Spec) -> list[str]:
    """`images.column`, or else the columns that are not dropped and in which most cells end like an image's name."""
    if spec.images.column is not None:
        return [table.find_column(spec.images.column, "images.column")]
    dropped = _existing_columns(table, spec.drop)
    candidates = [name for name in table.frame.columns.tolist() if name not in dropped and name not in table.typed]
    return [name for name in candidates if holds_image_names(table.frame[name])]


def _file_column(table: Table, spec: Spec) -> str:
    """The one column that names the images. Without exactly one, the user must choose."""
    columns = _file_columns(table, spec)
    if len(columns) != 1:
        fault = f"names images in {listed(columns)}" if columns else "has no column of image files"
        raise StudyError(f"{table.name} {fault}; images.column says which holds the study's images")
    return columns[0]


def holds_image_names(column: pd.Series) -> bool:
    if column.dtype != "str":
        return False
    cells = column.array[:INSPECTED_ROWS].tolist()
    image_count = sum(str(cell).lower().endswith(IMAGE_SUFFIXES) for cell in cells)
    return image_count > len(cells) / 2


def _existing_columns(table: Table, references: Iterable[str | None]) -> list[str]:
    """The names of those of the columns that the table has. A reference is a name or a number."""
    names = []
    for reference in references:
        if reference:
            with contextlib.suppress(StudyError):
                names.append(table.find_column(reference, "column"))
    return names


def _look_measured(table: Table, names: Sequence[str], spec: Spec) -> bool:
    """Whether columns look measured: one has fractions, or two have many values. An age alone does not."""
    columns = []
    for name in names:
        if holds_numbers(table, name, spec.table) and not non_feature_kind(table, name, True, spec.table):
            columns.append(table.frame[name])
    if any(_has_fractions(column) for column in columns):
        return True
    return sum(column.nunique() > FEW_VALUES for column in columns) > 1


def _has_fractions(column: pd.Series) -> bool:
    cells = column.head(INSPECTED_ROWS).astype("str")
    return bool(cells.str.contains(FRACTION).any())


def _names_existing_files(table: Table, column: str, home: Path) -> bool:
    first_names = table.frame[column].head(INSPECTED_ROWS)
    return any(_find_files(first_names, home, table.name))


def _find_files(names: pd.Series, root: Path, table_name: str) -> list[Path | None]:
    """Find each file by its path from `root`, or else as the only image below it whose path ends so, with any suffix.

    A name that fits no file, or several, gives None.
    """
    relative_paths = [PurePosixPath(name.replace("\\", "/")) for name in names.fillna("")]
    paths = [_if_file(root / relative) for relative in relative_paths]
    if all(paths):
        return paths
    by_ending = _images_by_ending(root)
    split = split_of(table_name)
    for position, relative in enumerate(relative_paths):
        if paths[position] is None:
            paths[position] = _only_match(by_ending.get(relative, []), root, split)
    return paths


def _if_file(path: Path) -> Path | None:
    return path if path.is_file() else None


def _images_by_ending(root: Path) -> dict[PurePosixPath, list[Path]]:
    """The images below `root` under each ending of their paths: `a/b.png` is under `a/b.png`, `a/b`, `b.png`, `b`."""
    by_ending = defaultdict(list)
    for path in images_under(root, SEARCH_DEPTH):
        parts = path.relative_to(root).parts
        for start in range(len(parts)):
            ending = PurePosixPath(*parts[start:])
            by_ending[ending].append(path)
            by_ending[ending.with_suffix("")].append(path)
    return by_ending


def _only_match(namesakes: list[Path], root: Path, split: str | None) -> Path | None:
    """The one file that a name can mean. For the table of a `split`, the folders of the other splits come second."""
    if split is not None:
        in_split = [path for path in namesakes if split_of(str(path.parent.relative_to(root))) == split]
        namesakes = in_split or namesakes
    return namesakes[0] if len(namesakes) == 1 else None
