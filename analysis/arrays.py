"""The array types that cross module boundaries, and ways to go through large arrays in blocks."""

import math
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Classes: TypeAlias = NDArray[np.int8]  # class numbers, of which a study has at most 100
Cell = TypeVar("Cell", bound=np.generic)

BLOCK_CELLS = 4_000_000  # about how many values of a large array are in memory at once


class Rows(Protocol):
    """Preprocessed rows: an array (rows, inputs), or a store that gives one for a slice, a mask or positions."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: Any, /) -> Floats: ...


def blocks(rows: Rows, cells: int = BLOCK_CELLS) -> list[slice]:
    """Return slices that cover the rows, each with about `cells` values. Without rows there is still one slice."""
    cells_per_row = max(1, rows[:1].size)
    rows_per_block = max(1, cells // cells_per_row)
    starts = range(0, max(1, len(rows)), rows_per_block)
    return [slice(start, start + rows_per_block) for start in starts]


def by_block(function: Callable[[Floats], NDArray[Cell]], rows: Rows, cells: int = BLOCK_CELLS) -> NDArray[Cell]:
    """Return `function(rows[:])` without having all the rows in memory. The function must treat each row alone."""
    return np.concatenate([function(rows[block]) for block in blocks(rows, cells)])


def feature_blocks(n_features: int, n_inputs: int, cells: int) -> list[Ints]:
    """Divide the features into runs, so that a run's rows of an (inputs, inputs) matrix hold about `cells` values."""
    n_blocks = min(n_features, math.ceil(n_inputs**2 / cells))
    return np.array_split(np.arange(n_features), n_blocks)


def block_starts(widths: Ints) -> Ints:
    """Return the position at which each block starts, when blocks of these widths lie side by side."""
    return np.cumsum(widths) - widths


def block_sums(matrix: Floats, row_starts: Ints, column_starts: Ints) -> Floats:
    """Return the sum of each block of a matrix that is cut before the given rows and columns."""
    summed_over_rows = np.add.reduceat(matrix, row_starts, axis=0)
    return np.add.reduceat(summed_over_rows, column_starts, axis=1)
