"""The lines of a file as cells of text. They lie in Arrow's arrays, which take far less room than Python's lists."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Ints, Mask

BLOCK_CELLS = 250_000  # of the lines that are Python's lists at one time


class Line(NamedTuple):
    """A line: its number in the file, from 1, and its cells."""

    number: int
    cells: list[str]


@dataclass(frozen=True, eq=False)
class Lines(Sequence[Line]):
    """The lines that are not empty, with their cells stripped. A slice shares its memory with the whole.

    Attributes
    ----------
    cells : pyarrow.ChunkedArray
        A list of texts for each line.
    numbers, widths, n_filled : (lines,) int array
        Each line's number in the file, and how many cells it has: all, and those that are not empty.
    """

    cells: pa.ChunkedArray
    numbers: Ints
    widths: Ints
    n_filled: Ints

    @classmethod
    def from_lines(cls, lines: Iterable[Line]) -> "Lines":
        """Collect lines, a block at a time.

        Examples
        --------
        >>> list(Lines.from_lines([Line(1, ["", " "]), Line(2, ["a ", ""])]))
        [Line(number=2, cells=['a', ''])]
        """
        return cls.from_blocks(in_blocks(iter(lines)))

    @classmethod
    def from_blocks(cls, blocks: Iterable[tuple[Ints, pa.ListArray]]) -> "Lines":
        """Collect blocks, each with the numbers of its lines and their cells."""
        chunks = []
        counts = [np.empty((3, 0), np.int64)]
        for numbers, block in blocks:
            cells = pc.utf8_trim_whitespace(block.flatten())
            offsets = block.offsets.to_numpy()
            filled_so_far = np.append(0, np.cumsum(pc.binary_length(cells).to_numpy() > 0))
            n_filled = np.diff(filled_so_far[offsets])
            is_kept = n_filled > 0
            chunks.append(pa.ListArray.from_arrays(block.offsets, cells).filter(is_kept))
            counts.append(np.stack([numbers, np.diff(offsets), n_filled])[:, is_kept])
        numbers, widths, n_filled = np.concatenate(counts, axis=1)
        return cls(pa.chunked_array(chunks, pa.list_(pa.string())), numbers, widths, n_filled)

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> Line: ...

    @overload
    def __getitem__(self, index: slice) -> "Lines": ...

    def __getitem__(self, index: int | slice) -> "Line | Lines":
        if isinstance(index, slice):
            return Lines(self.cells[index], self.numbers[index], self.widths[index], self.n_filled[index])
        return Line(int(self.numbers[index]), self.cells[index].values.to_pylist())

    def __iter__(self) -> Iterator[Line]:
        cells = itertools.chain.from_iterable(chunk.to_pylist() for chunk in self.cells.chunks)
        return map(Line, self.numbers.tolist(), cells)

    def where(self, is_kept: Mask) -> "Lines":
        """Only those lines."""
        if is_kept.all():
            return self
        return Lines(self.cells.filter(is_kept), self.numbers[is_kept], self.widths[is_kept], self.n_filled[is_kept])

    def holding(self, cell: str) -> Ints:
        """The positions of the lines in which that cell occurs."""
        positions = [np.empty(0, np.int64)]
        start = 0
        for chunk in self.cells.chunks:
            matches = pc.indices_nonzero(pc.equal(chunk.flatten(), cell)).to_numpy().astype(np.int64)
            ends = np.cumsum(self.widths[start : start + len(chunk)])
            positions.append(start + np.searchsorted(ends, matches, side="right"))
            start += len(chunk)
        return np.unique(np.concatenate(positions))


def in_blocks(lines: Iterator[Line]) -> Iterator[tuple[Ints, pa.ListArray]]:
    """The lines in the form that `Lines.from_blocks` takes."""
    while True:
        numbers = []
        rows = []
        n_cells = 0
        for number, cells in lines:
            numbers.append(number)
            rows.append(cells)
            n_cells += len(cells) + 1
            if n_cells >= BLOCK_CELLS:
                break
        if not rows:
            return
        yield np.array(numbers), pa.array(rows, pa.list_(pa.string()))
