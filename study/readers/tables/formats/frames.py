"""Make tables of DataFrames and Parquet files, whose columns have types."""

import io
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from study.errors import StudyError
from study.readers.limits import check_extent, check_memory
from study.readers.tables.cells import cell_text
from study.readers.tables.formats.files import read_bytes
from study.readers.tables.layout.header import column_names
from study.readers.tables.table import Table

PARQUET_SUFFIXES = (".parquet", ".pq")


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
            columns[label] = spelled(column, decimal).array
    frame = pd.DataFrame(columns, pd.RangeIndex(1, len(source) + 1))
    return Table(name, frame, categorical=frozenset(categorical), unnamed=unnamed)


def spelled(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """A column of any type as text, with "" for its gaps."""
    cells = column.astype(object).map(lambda cell: cell_text(cell, decimal), na_action="ignore")
    return cells.astype("str").fillna("")


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a Parquet file, unless it is too large."""
    content = io.BytesIO(read_bytes(path))
    try:
        metadata = pyarrow.parquet.read_metadata(content)
        check_extent(path.name, metadata.num_rows, metadata.num_columns)
        check_memory(path.name, n_cells=metadata.num_rows * metadata.num_columns, n_bytes=0)
        return pd.read_parquet(content)
    except (ValueError, OSError) as error:
        raise StudyError(f"{path.name} is not a readable Parquet file: {error}") from None
