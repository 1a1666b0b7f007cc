"""Choose the decimal mark of each column of numbers, and refuse to guess where a wrong guess would go unseen.

A cell such as 1,234 can be read in two ways that lie a thousandfold apart. Often another cell of its column fits only
one mark. If none does, the other columns have to tell.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from analysis.arrays import Floats
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.tables.numbers import DECIMAL_MARKS, OTHER_MARK
from study.readers.tables.table import Table
from study.wording import listed

# The values of a column's distinct cells, under each decimal mark that fits them all: one mark, or both.
Readings: TypeAlias = dict[str, Floats]


def shown_mark(readings: Mapping[str, Readings]) -> str | None:
    """Return the decimal mark that the columns show, if they show one and only one."""
    marks = set(_forced_marks(readings).values())
    return marks.pop() if len(marks) == 1 else None


def check_marks(table: Table, readings: Mapping[str, Readings], options: TableOptions, notes: list[str]) -> None:
    """Refuse a column whose mark rests on stray cells, and note the columns that have the rarer of two marks."""
    forced = _forced_marks(readings)
    columns_by_mark: dict[str, list[str]] = {mark: [] for mark in DECIMAL_MARKS}
    for name, mark in forced.items():
        columns_by_mark[mark].append(name)

    if not options.decimal:
        for name, mark in forced.items():
            agreeing = len(columns_by_mark[mark]) - 1
            disagreeing = len(columns_by_mark[OTHER_MARK[mark]])
            if agreeing <= disagreeing:
                _refuse_stray_mark(table, name, mark, options)

    if columns_by_mark["."] and columns_by_mark[","]:
        rarer = "." if len(columns_by_mark["."]) < len(columns_by_mark[","]) else ","
        notes.append(
            f"Unlike the other columns, {listed(columns_by_mark[rarer])} were read with the decimal mark {rarer!r}."
        )


def choose_reading(
    table: Table, name: str, readings: Readings, table_mark: str | None, options: TableOptions, notes: list[str]
) -> Floats:
    """Return the values of a column's distinct cells. Where both marks fit and disagree, follow `table_mark`."""
    if len(readings) == 1 or np.array_equal(readings["."], readings[","]):
        return next(iter(readings.values()))

    ambiguous = int((readings["."] != readings[","]).argmax())
    cell, place = locate_cell(table, name, ambiguous, options)
    if "," not in cell and _point_is_decimal(table, table_mark):
        return readings["."]
    if table_mark is None:
        raise StudyError(
            f"{place}: {cell!r} could be {readings['.'][ambiguous]:g} or {readings[','][ambiguous]:g}. "
            "Name the decimal mark: --set table.decimal=. or --set table.decimal=,"
        )
    if table_mark not in cell:
        notes.append(f"{place}: {cell!r} was read as {readings[table_mark][ambiguous]:g}; see --set table.decimal.")
    return readings[table_mark]


def locate_cell(table: Table, name: str, position: int, options: TableOptions) -> tuple[str, str]:
    """Return the distinct cell of a column at that position, and the place where it first stands."""
    numbers = table.numbers(name, options)
    first_row = table.frame.index[numbers.codes == position][0]
    return numbers.cells[position], table.place(first_row, name)


def _forced_marks(readings: Mapping[str, Readings]) -> dict[str, str]:
    """The mark of each column that only one mark fits."""
    return {name: next(iter(by_mark)) for name, by_mark in readings.items() if len(by_mark) == 1}


def _refuse_stray_mark(table: Table, name: str, mark: str, options: TableOptions) -> None:
    """One cell such as 7,4 must not turn a column of cells such as 7.281 into thousands."""
    other_mark = OTHER_MARK[mark]
    cells = table.numbers(name, options).cells
    with_mark = sum(mark in cell for cell in cells)
    with_other_mark_only = sum(other_mark in cell and mark not in cell for cell in cells)
    # Without any decimal mark, it is a cell such as 1,234,567 that shows the other mark to part thousands.
    if 0 < with_mark < with_other_mark_only:
        stray = next(position for position, cell in enumerate(cells) if mark in cell)
        cell, place = locate_cell(table, name, stray, options)
        raise StudyError(
            f"{place}: {cell!r} would make each {other_mark!r} in the column a thousands mark. Correct it, or "
            f"confirm with --set table.decimal={mark}"
        )


def _point_is_decimal(table: Table, table_mark: str | None) -> bool:
    """Whether a cell such as 1.234 can be taken at face value."""
    if table.delimiter is None:
        return True  # a workbook's numbers come with points
    # Semicolons are the habit where a thousand is written 1.000.
    return table_mark is None and table.delimiter != ";"
