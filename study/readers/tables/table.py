"""A table whose columns have names but no roles yet, and how to get one from a file or a DataFrame."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from study.config.spec import TableOptions
from study.data.names import column_name
from study.data.schema import LeftOut
from study.errors import StudyError
from study.readers.limits import check_extent
from study.readers.tables.delimited import read_delimited
from study.readers.tables.files import Line, read_bytes, read_workbook
from study.readers.tables.header import column_names
from study.readers.tables.layout import find_grid
from study.readers.tables.numbers import NumberColumn, cell_text
from study.wording import hint

# A file with any other suffix is read as delimited text.
PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".bz2", ".xz")
UNREAD_SUFFIXES = (*ARCHIVE_SUFFIXES, ".sav", ".dta", ".sas7bdat", ".rds", ".mat", ".feather", ".pdf")


@dataclass(frozen=True)
class Table:
    """Named columns, and what is known of their source.

    Attributes
    ----------
    name : str
        What messages call the source.
    frame : DataFrame
        Columns of text, or of numbers where the source typed them. The index locates each row in the source.
    unit : str
        What the index counts, such as "line".
    delimiter : str or None
        None unless the source is a text file.
    expected_mark : str or None
        The decimal mark to assume where no cell shows one.
    categorical : frozenset of str
        The columns that the source typed as categories.
    unnamed : frozenset of str
        The columns that the header left without a name.
    headless : bool
        Whether the source has no header at all.
    left_out : tuple of LeftOut
        The rows that it no longer has.
    """

    name: str
    frame: pd.DataFrame
    unit: str = "row"
    delimiter: str | None = None
    expected_mark: str | None = None
    categorical: frozenset[str] = frozenset()
    unnamed: frozenset[str] = frozenset()
    headless: bool = False
    left_out: tuple[LeftOut, ...] = ()

    @cached_property
    def _number_columns(self) -> dict[str, NumberColumn]:
        """A cache that is no field, so that `replace` does not hand it on to a table with other rows."""
        return {}

    def numbers(self, name: str, options: TableOptions) -> NumberColumn:
        """Read a column of text as numbers. It is read once, with the options that it is first asked with."""
        if name not in self._number_columns:
            self._number_columns[name] = NumberColumn.parse(self.frame[name], options)
        return self._number_columns[name]

    def find_column(self, reference: str, role: str) -> str:
        """Find the column that a user means.

        Parameters
        ----------
        reference : str
            The column's name, or its number from 1.
        role : str
            The setting that asks for the column. The error names it, if there is no such column.

        Returns
        -------
        str
            The column's name as the table spells it.
        """
        names = list(self.frame.columns)
        name = column_name(names, reference)
        if name is not None:
            return name
        advice = f"It has {len(names)} columns." if reference.strip().isdecimal() else hint(reference, names)
        raise StudyError(f"{role}: {self.name} has no column {reference!r}. {advice}")

    def keep_rows(self, keep: pd.Series) -> "Table":
        """Keep only the rows for which `keep` is true."""
        return replace(self, frame=self.frame[keep])

    def with_names(self, given: Sequence[str], notes: list[str]) -> "Table":
        """Give the user's names to the columns of a table that has no header."""
        if not self.headless:
            raise StudyError(
                f"table.names is for a table without a header, but {self.name} has one; see --set table.header=false"
            )
        width = self.frame.shape[1]
        if len(given) != width:
            raise StudyError(f"table.names has {len(given)} names, but {self.name} has {width} columns")
        names, _ = column_names(given, notes)
        return replace(self, frame=self.frame.set_axis(names, axis=1))

    def place(self, label: object, column: object) -> str:
        """Say for a message where the cell with that index label and column stands in the source."""
        return f"{self.name}, {self.unit} {label}, column {column!r}"


def read_table(source: str | pd.DataFrame, options: TableOptions, notes: list[str]) -> Table:
    """Read a file, or take a DataFrame.

    Parameters
    ----------
    source : str or DataFrame
        The path of delimited text, a workbook or a Parquet file, any of which may be gzipped; or the table itself.
    options : TableOptions
        What looking at the file cannot tell.
    notes : list of str
        What the user should know is added to it.

    Returns
    -------
    Table

    Examples
    --------
    >>> _ = Path("ward.csv").write_text("Ward 3\\ndose;outcome\\n1,5;ill\\n2;well\\n")
    >>> read_table("ward.csv", TableOptions(), notes=[]).frame["dose"].to_dict()
    {3: '1,5', 4: '2'}
    """
    if isinstance(source, pd.DataFrame):
        return from_frame("the DataFrame", source, notes, options.decimal)
    path = Path(source).expanduser()
    if path.is_dir():
        raise StudyError(f"{source!r} is a folder, not a table")
    if not path.is_file():
        raise StudyError(f"there is no file {source!r}")

    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in UNREAD_SUFFIXES:
        raise StudyError(f"{path.name} is of a kind that is not read. Unpack it, or save it as CSV, Excel or Parquet.")
    if suffix in PARQUET_SUFFIXES:
        return _from_parquet(path, notes)
    if suffix in WORKBOOK_SUFFIXES:
        return _from_lines(path.name, read_workbook(path, options, notes), options, notes)
    lines, delimiter = read_delimited(path, options)
    return replace(_from_lines(path.name, lines, options, notes), delimiter=delimiter)


def from_frame(name: str, source: pd.DataFrame, notes: list[str], decimal: str | None = None) -> Table:
    """Make a table of a DataFrame. Columns of numbers keep their type, and all others become text.

    A named index becomes a column. Numbers among text are spelled with the mark `decimal`, so that they read back.
    """
    check_extent(name, *source.shape)
    if any(level is not None and level not in source.columns for level in source.index.names):
        source = source.reset_index(allow_duplicates=True)
    names, unnamed = column_names([str(label) for label in source.columns], notes)

    columns = {}
    categorical = set()
    for label, (_, column) in zip(names, source.items(), strict=True):
        if isinstance(column.dtype, pd.CategoricalDtype):
            categorical.add(label)
        if pd.api.types.is_any_real_numeric_dtype(column):
            columns[label] = column.array
        else:
            cells = column.astype(object).map(lambda cell: cell_text(cell, decimal), na_action="ignore")
            columns[label] = cells.astype("str").fillna("").array
    frame = pd.DataFrame(columns, pd.RangeIndex(1, len(source) + 1))
    return Table(name, frame, categorical=frozenset(categorical), unnamed=unnamed)


def _from_parquet(path: Path, notes: list[str]) -> Table:
    content = io.BytesIO(read_bytes(path))
    try:
        metadata = pyarrow.parquet.read_metadata(content)
        check_extent(path.name, metadata.num_rows, metadata.num_columns)  # before it fills the memory
        return from_frame(path.name, pd.read_parquet(content), notes)
    except (ValueError, OSError) as error:
        raise StudyError(f"{path.name} is not a readable Parquet file: {error}") from None


def _from_lines(name: str, lines: Sequence[Line], options: TableOptions, notes: list[str]) -> Table:
    grid = find_grid(name, lines, options, notes)
    names, unnamed = column_names(grid.header, notes)
    columns = {label: pd.array(cells, "str") for label, cells in zip(names, grid.columns, strict=True)}
    frame = pd.DataFrame(columns, pd.Index(grid.line_numbers), copy=False)
    if any(grid.header):
        return Table(name, frame, unit="line", unnamed=unnamed)
    return Table(name, frame, unit="line", headless=True)
