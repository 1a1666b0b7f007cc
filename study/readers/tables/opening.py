"""From a file or a DataFrame to a `Table`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import MAX_COLUMNS, MAX_INPUTS, check_extent
from study.readers.tables.formats.delimited import read_delimited
from study.readers.tables.formats.files import check_format, table_suffix
from study.readers.tables.formats.frames import PARQUET_SUFFIXES, from_frame, read_parquet, spelled
from study.readers.tables.formats.statistical import STATISTICAL_FORMATS, read_statistical
from study.readers.tables.formats.workbooks import WORKBOOK_SUFFIXES, read_workbook
from study.readers.tables.layout.grid import Grid, find_grid, transposed_grid
from study.readers.tables.layout.header import column_names
from study.readers.tables.layout.plain_numbers import typed_frame
from study.readers.tables.lines import Line, Lines
from study.readers.tables.table import TRANSPOSED_UNIT, Table

SAMPLE_COLUMN = "sample"  # the name of a transposed table's first column, if its corner is empty

# Given the names of a table's columns, it tells which must stay as they are spelled.
Verbatim: TypeAlias = Callable[[Sequence[str]], Sequence[str]]


def _all_columns(names: Sequence[str]) -> Sequence[str]:
    return names


def read_table(
    source: str | pd.DataFrame,
    options: TableOptions,
    notes: list[str],
    transposed: bool = False,
    verbatim: Verbatim = _all_columns,
) -> Table:
    """Read a file, or take a DataFrame.

    Parameters
    ----------
    source : str or DataFrame
        The path of a file, which may be gzipped; or the table itself. A file of an unknown suffix is read as text.
    options : TableOptions
        What looking at the file cannot tell.
    notes : list of str
        What the user should know is added to it.
    transposed : bool, optional
        Whether the source has a column for each case.
    verbatim : callable, optional
        Picks the columns that must stay text. Others that plainly hold numbers become numbers, which is far quicker.

    Returns
    -------
    Table

    Examples
    --------
    >>> _ = Path("ward.csv").write_text("Ward 3\\ndose;outcome\\n1,5;ill\\n2;well\\n")
    >>> read_table("ward.csv", TableOptions(), notes=[]).frame["dose"].to_dict()
    {3: '1,5', 4: '2'}
    """
    from_grid = partial(_from_grid, options=options, notes=notes, transposed=transposed, verbatim=verbatim)

    def from_typed(name: str, frame: pd.DataFrame) -> Table:
        if transposed:
            return from_grid(name, _grid_of_frame(name, frame, options), delimiter=None)
        return from_frame(name, frame, notes, options.decimal)

    if isinstance(source, pd.DataFrame):
        return from_typed("the DataFrame", source)
    path = _existing_file(source)
    suffix = table_suffix(path)
    if suffix in PARQUET_SUFFIXES:
        return from_typed(path.name, read_parquet(path))
    if suffix in STATISTICAL_FORMATS:
        frame, labels = read_statistical(path, options, notes)
        aliases = {" ".join(label.split()): name for name, label in labels.items()}
        return replace(from_typed(path.name, frame), aliases=aliases, variable_labels=labels)

    if suffix in WORKBOOK_SUFFIXES:
        lines = read_workbook(path, options, notes, transposed)
        delimiter = None
    else:
        lines, delimiter = read_delimited(path, options)
    grid = find_grid(path.name, lines, options, notes, transposed)
    del lines  # the grid shares their memory, and frees it as its cells become numbers
    return from_grid(path.name, grid, delimiter=delimiter)


def _existing_file(source: str) -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        raise StudyError(f"{source!r} is a folder, not a table")
    if not path.is_file():
        raise StudyError(f"there is no file {source!r}")
    check_format(path)
    return path


def _grid_of_frame(name: str, frame: pd.DataFrame, options: TableOptions) -> Grid:
    """A frame as a file would hold it. Its index, unless that only counts, has the names of the features."""
    check_extent(name, *frame.shape)
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=[label or "" for label in frame.index.names], allow_duplicates=True)
    columns = [spelled(column, options.decimal).tolist() for _, column in frame.items()]
    rows = [list(map(str, frame.columns)), *map(list, zip(*columns, strict=True))]
    lines = Lines.from_lines(Line(number, row) for number, row in enumerate(rows))
    return find_grid(name, lines, TableOptions(), notes=[], transposed=True)


def _from_grid(
    name: str,
    grid: Grid,
    delimiter: str | None,
    options: TableOptions,
    notes: list[str],
    transposed: bool,
    verbatim: Verbatim,
) -> Table:
    if transposed:
        grid = _turned(name, grid)
    header = grid.header[grid.used.start : grid.used.stop]
    names, unnamed = column_names(header, notes)
    is_headless = not any(header)
    if is_headless and options.names and len(options.names) == len(names):
        names, _ = column_names(options.names, notes)

    spelled_out = {*verbatim(names), *names[: int(transposed)]}
    may_be_typed = np.array([label not in spelled_out for label in names])
    typed = typed_frame(grid, names, may_be_typed, options, point_is_safe=delimiter != ";")
    return Table(
        name,
        typed.frame,
        unit=TRANSPOSED_UNIT if transposed else "line",
        delimiter=delimiter,
        shown_marks=typed.shown_marks,
        unnamed=frozenset() if is_headless else unnamed,
        headless=is_headless,
        has_long_header=grid.has_long_header,
        skipped=grid.skipped,
        aliases={SAMPLE_COLUMN: names[0]} if transposed else {},
        key=names[0] if transposed else None,
    )


def _turned(name: str, grid: Grid) -> Grid:
    if len(grid.used) < 2:
        raise StudyError(f"--transpose needs a column of names and one for each sample, but {name} has one column")
    if len(grid.row_numbers) > MAX_COLUMNS:
        raise StudyError(
            f"{name} has {len(grid.row_numbers):,} lines; the limit is {MAX_INPUTS:,} features. Leave out those that "
            "vary least, without looking at the classes."
        )
    turned = transposed_grid(grid)
    return replace(turned, header=[turned.header[0] or SAMPLE_COLUMN, *turned.header[1:]])
