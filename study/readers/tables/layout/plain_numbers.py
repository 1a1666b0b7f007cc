"""Turn a grid of text into a frame, in which the columns that plainly hold numbers are numbers at once.

That spares most of the time and memory of a large table. A column is plain if reading it cell by cell, as `numbers`
does, could give nothing else. All others stay text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Floats, Ints, Mask
from study.config.spec import TableOptions
from study.readers.tables.layout.grid import Grid

PLAIN_GAPS = ("", "NA", "N/A", "NaN", "nan", "?")
EVIDENCE_CELLS = 500_000  # so many of the first cells are searched for a column's decimal mark

# No leading zeros, and no more digits than a float keeps, since the spelling of an ID must not be lost.
_WHOLE = "-?(0|[1-9][0-9]{0,14})"
_PLAIN = {mark: f"^{_WHOLE}([{mark}][0-9]+)?([eE][+-]?[0-9]+)?$" for mark in ".,"}
# 1.234 may be a thousand, and 1,2 two boxes that were ticked.
_DOUBTFUL = {
    ".": r"^-?[1-9][0-9]{0,2}\.[0-9]{3}([eE].*)?$",
    ",": r"^-?[1-9][0-9]{0,2},[0-9]{3}([eE].*)?$|^[1-9][0-9]?,[1-9][0-9]?$",
}


@dataclass(frozen=True)
class TypedFrame:
    """A grid's used columns, and the decimal mark of each that became numbers and showed one."""

    frame: pd.DataFrame
    shown_marks: dict[str, str]


class _Survey(NamedTuple):
    """For each column: whether all its cells are plain numbers or gaps, whether any has the mark, and whether one
    leaves no doubt that it is a decimal mark. And whether any other cell has a comma between digits.
    """

    is_plain: Mask
    has_mark: Mask
    shows_mark: Mask
    has_comma_number: bool


def typed_frame(
    grid: Grid, names: Sequence[str], may_be_typed: Mask, options: TableOptions, point_is_safe: bool
) -> TypedFrame:
    """Make the frame, and empty the grid's list of blocks, so that their memory is free for the numbers.

    Parameters
    ----------
    grid : Grid
    names : sequence of str
        Those of its used columns.
    may_be_typed : (used columns,) bool array
        False for a column whose cells are needed as they are spelled.
    options : TableOptions
    point_is_safe : bool
        Whether 1.234 has a decimal point unless some cell of the table speaks for a comma.
    """
    used = np.array(grid.used)
    mark = options.decimal or _likelier_mark(grid.blocks[0])
    zeros = {cell.lower() for cell in options.below_limit}
    gaps = pa.array([gap for gap in (*PLAIN_GAPS, *options.missing) if gap.lower() not in zeros], pa.string())

    candidates = np.zeros(len(grid.header), bool)
    candidates[used] = may_be_typed
    survey = _survey(grid, candidates, mark, gaps)

    is_settled = options.decimal == "." or (mark == "." and point_is_safe and not survey.has_comma_number)
    is_unambiguous = survey.shows_mark | ~survey.has_mark | is_settled
    is_typed = (survey.is_plain & is_unambiguous)[used]
    numbers, texts = _columns(grid, used[is_typed], used[~is_typed], mark, gaps)

    index = pd.Index(grid.row_numbers)
    labels = pd.Index(names)
    number_frame = pd.DataFrame(numbers.T, index, labels[is_typed], copy=False)
    text_frame = pd.DataFrame(dict(zip(labels[~is_typed], texts, strict=True)), index, copy=False)
    frame = pd.concat([number_frame, text_frame], axis="columns")[labels]
    return TypedFrame(frame, dict.fromkeys(labels[is_typed & survey.shows_mark[used]].tolist(), mark))


def _survey(grid: Grid, candidates: Mask, mark: str, gaps: pa.StringArray) -> _Survey:
    width = len(grid.header)
    is_plain = candidates.copy()
    has_mark = np.zeros(width, bool)
    shows_mark = np.zeros(width, bool)
    has_comma_number = False
    n_seen = 0
    for block in grid.blocks:
        if not is_plain.any():
            break
        is_number = _matches(block, _PLAIN[mark], width)
        others = block.filter((~is_number).ravel())
        is_gap = np.zeros_like(is_number)
        is_gap[~is_number] = pc.is_in(others, gaps).to_numpy(zero_copy_only=False)
        is_plain &= (is_number | is_gap).all(axis=0)
        if (is_plain & ~shows_mark).any():
            with_mark = _by_column(pc.match_substring(block, mark), width) & is_number
            has_mark |= with_mark.any(axis=0)
            if n_seen < EVIDENCE_CELLS:
                shows_mark |= (with_mark & ~_matches(block, _DOUBTFUL[mark], width)).any(axis=0)
        has_comma_number = has_comma_number or bool(pc.any(pc.match_substring_regex(others, "[0-9],[0-9]")).as_py())
        n_seen += len(block)
    return _Survey(is_plain, has_mark, shows_mark, has_comma_number)


def _by_column(flags: pa.BooleanArray, width: int) -> Mask:
    """(rows, columns)."""
    return np.asarray(flags.to_numpy(zero_copy_only=False).reshape(-1, width))


def _matches(block: pa.StringArray, pattern: str, width: int) -> Mask:
    return _by_column(pc.match_substring_regex(block, pattern), width)


def _likelier_mark(block: pa.StringArray) -> str:
    """Only columns with this mark can be plain, so a wrong choice costs time and changes no value."""
    return max(".,", key=lambda mark: int(_matches(block, _PLAIN[mark], 1).sum()))


def _columns(
    grid: Grid, typed: Ints, untyped: Ints, mark: str, gaps: pa.StringArray
) -> tuple[Floats, list[pd.api.extensions.ExtensionArray]]:
    """The values (columns, rows) of the columns at the positions `typed`, and the text of each of the others."""
    width = len(grid.header)
    numbers = np.empty((len(typed), len(grid.row_numbers)))
    pieces: list[list[pa.Array]] = [[] for _ in untyped]
    start = 0
    while grid.blocks:
        block = grid.blocks.pop(0)
        n_rows = len(block) // width
        row_starts = width * np.arange(n_rows)

        cells = block.take((typed[:, None] + row_starts).ravel())
        cells = pc.if_else(pc.is_in(cells, gaps), None, cells)
        if mark != ".":
            cells = pc.replace_substring(cells, mark, ".")
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        numbers[:, start : start + n_rows] = values.reshape(len(typed), n_rows)

        text = block.take((untyped[:, None] + row_starts).ravel()).cast(pa.large_string())
        for position, column in enumerate(pieces):
            column.append(text.slice(position * n_rows, n_rows))
        start += n_rows
        pa.default_memory_pool().release_unused()
    return numbers, [pd.array(pa.concat_arrays(column), "str") for column in pieces]
