"""The array types that cross module boundaries."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Classes: TypeAlias = NDArray[np.int8]  # class numbers, of which a study has at most 100

BLOCK_CELLS = 4_000_000


class Rows(Protocol):
    """Coded rows: an array (rows, inputs), or a store that gives one for a slice, a mask or positions."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: Any, /) -> Floats: ...


def blocks(rows: Rows, cells: int = BLOCK_CELLS) -> list[slice]:
    """Slices of about that many values that cover the rows; one, if there are no rows."""
    size = max(1, cells // max(1, rows[:1].size))
    return [slice(start, start + size) for start in range(0, max(1, len(rows)), size)]


def by_block(function: Callable[[Floats], Floats], rows: Rows, cells: int = BLOCK_CELLS) -> Floats:
    """`function(rows[:])` for one that treats each row alone, without all the rows in memory."""
    return np.concatenate([function(rows[block]) for block in blocks(rows, cells)])
