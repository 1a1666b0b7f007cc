"""Answers to a question with several boxes, which forms write as one cell such as `1,2` or `fever;cough`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.remarks import Remark, set_flag
from study.readers.tables.formats.frames import spelled
from study.readers.tables.table import Table

MAX_BOXES = 100
MIN_LISTS = 3  # different ones, for a column of words to be doubted
_SEPARATOR = re.compile(r"\s*[,;|]\s*(?![^(]*\))")  # but not within brackets
_BOX_NUMBERS = re.compile(r"[1-9][0-9]?(\s*[,;|]\s*[1-9][0-9]?)*")


def with_boxes(
    table: Table, options: TableOptions, known: Mapping[str, Sequence[str]] | None, notes: list[str]
) -> tuple[Table, dict[str, tuple[str, ...]]]:
    """Add a column of 0 and 1 for each box of the columns whose kind is `ticks`. Return the boxes of each too.

    The boxes are those that occur, or for new rows those that are `known` from the study.
    """
    boxes_by_column = {}
    added = {}
    for name, rules in options.columns.items():
        if rules.kind != "ticks" or name not in table.frame.columns:
            continue
        cells = table.text(name, options.of_column(name))
        is_blank = spelled(table.frame[name]) == ""  # nothing was ticked, where NA says that nobody knows
        ticked = [set(_SEPARATOR.split(cell)) - {""} for cell in cells.fillna("")]
        occurring = sorted(set().union(*ticked), key=lambda box: (len(box) if box.isdecimal() else np.inf, box))
        if len(occurring) > MAX_BOXES:
            raise StudyError(f"{name!r} has {len(occurring):,} different ticks; the limit is {MAX_BOXES}")
        boxes = tuple(occurring if known is None else known.get(name, ()))
        if set(occurring) - set(boxes):
            notes.append(f"{table.name} has ticks in {name!r} that the study never saw. They count for nothing.")
        for box in boxes:
            has_box = pd.Series([box in row for row in ticked], table.frame.index, float)
            added[f"{name}: {box}"] = has_box.mask(cells.isna() & ~is_blank)
        boxes_by_column[name] = boxes

    taken = [name for name in added if name in table.frame.columns]
    if taken:
        raise StudyError(f"{table.name} has a column {taken[0]!r} already, so no box can get that name")
    if not added:
        return table, boxes_by_column
    return replace(table, frame=pd.concat([table.frame, pd.DataFrame(added)], axis="columns")), boxes_by_column


def tick_lists(cells: Sequence[str]) -> list[str]:
    """Those of a column's distinct cells that list several boxes, if that is what the column seems to hold."""
    if not all(map(_BOX_NUMBERS.fullmatch, cells)):
        return _lists_of_words(cells)
    lists = {cell: [int(box) for box in _SEPARATOR.split(cell)] for cell in cells}
    if any(boxes != sorted(set(boxes)) for boxes in lists.values()):
        return []  # a form writes the boxes in their order, which the digits of measurements do not keep
    several = [cell for cell, boxes in lists.items() if len(boxes) > 1]
    are_halves = all(boxes[1:] in ([], [5]) for boxes in lists.values())
    return [] if are_halves else several


def _lists_of_words(cells: Sequence[str]) -> list[str]:
    """Answers are lists if a few words make all of them, and each word occurs in several."""
    several = [cell for cell in cells if _SEPARATOR.search(cell) and cell[0].isalpha()]
    if len(several) < MIN_LISTS:
        return []
    n_uses = Counter(word for cell in cells for word in _SEPARATOR.split(cell))
    words_recur = sum(count > 1 for count in n_uses.values()) > len(n_uses) / 2
    return several if words_recur and len(n_uses) <= len(cells) else []


def ticks_warning(name: str, example: str, is_numeric: bool) -> Remark:
    """For a column that was read as numbers or as categories, though it may hold ticks."""
    reading = "as numbers with a decimal comma" if is_numeric else "with each combination as a category"
    text = (
        f"{name!r} was read {reading}, but cells such as {example!r} may list the boxes that were ticked. "
        f"{set_flag('table.kind', {name: 'ticks'})} makes a feature of each box."
    )
    return Remark(text, [name], remedy={name: {"kind": "ticks"}})
