"""How large a table may be. docs/tables.md states these limits."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import psutil

from study.data.preprocessing import input_widths
from study.errors import StudyError

MEBIBYTE = 2**20
MAX_BYTES = 512 * MEBIBYTE  # of a file, once unpacked
MAX_ROWS = 1_000_000
MAX_INPUTS = 25_000  # number columns and the indicators of categories
MAX_COLUMNS = MAX_INPUTS + 1000  # with room for those that are no features
MAX_CELLS = 150_000_000  # rows × inputs, of which a fit holds a few copies
MAX_CLASSES = 100
MAX_CATEGORIES = 1000

BYTES_A_CELL = 16  # the least that reading takes beside the file's text: a number in the table, and one in the features
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
TOO_LARGE = "study a sample of its rows, or use a machine with more"


def check_extent(name: str, rows: int = 0, columns: int = 0) -> None:
    """Refuse the source called `name` if it has too many rows or columns. This can be asked before it is read."""
    if rows > MAX_ROWS:
        raise StudyError(f"{name} has {rows:,} rows; the limit is {MAX_ROWS:,}. Study a random sample of them.")
    if columns > MAX_COLUMNS:
        raise StudyError(
            f"{name} has {columns:,} columns; the limit is {MAX_INPUTS:,} features. Leave out those that vary least, "
            "without looking at the classes. If each column is a case, save the table with a line for each."
        )


def check_memory(name: str, n_cells: int, n_bytes: int) -> None:
    """Refuse a source that will not fit, before the system ends this process without a word."""
    needed = n_bytes + BYTES_A_CELL * n_cells
    free = free_memory()
    if needed > free:
        raise StudyError(
            f"reading {name} takes about {needed // MEBIBYTE:,} MiB of memory, but {free // MEBIBYTE:,} MiB are free; "
            f"{TOO_LARGE}"
        )


def free_memory() -> int:
    """The bytes that this process can still get, from the machine or from its container."""
    free: int = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # there is no container, or it has no limit
        free = min(free, int(CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


@contextlib.contextmanager
def refusing_what_does_not_fit() -> Iterator[None]:
    """Turn running out of memory into an error for the user."""
    try:
        yield
    except MemoryError:
        raise StudyError(f"the memory ran out while the data were read; {TOO_LARGE}") from None


def check_features(features: pd.DataFrame) -> None:
    """Refuse features that are all constant, or that make too many inputs once their categories are coded."""
    if all(column.nunique(dropna=False) == 1 for _, column in features.items()):
        raise StudyError("every feature is constant")
    widths = input_widths(features)
    if widths.max() > MAX_CATEGORIES:
        raise StudyError(
            f"{widths.idxmax()!r} has {widths.max():,} categories; the limit is {MAX_CATEGORIES:,}. --drop it, or "
            "merge its rare categories."
        )
    inputs = int(widths.sum())
    if inputs > MAX_INPUTS:
        raise StudyError(
            f"the features make {inputs:,} inputs once text is coded; the limit is {MAX_INPUTS:,}. --drop some."
        )
    cells = inputs * len(features)
    if cells > MAX_CELLS:
        raise StudyError(
            f"{len(features):,} rows × {inputs:,} inputs is {cells:,} numbers; the limit is {MAX_CELLS:,}. Study a "
            "random sample of the rows, or --drop some columns."
        )
