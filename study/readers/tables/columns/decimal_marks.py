"""Choose the decimal mark of each column of numbers, and refuse to guess where a wrong guess would go unseen.

A cell such as 1,234 can be read in two ways that lie a thousandfold apart. Often another cell of its column fits only
one mark. If none does, the other columns have to tell.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from analysis.arrays import Floats
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.remarks import Remark, places
from study.readers.tables.cells import DECIMAL_MARKS, OTHER_MARK
from study.readers.tables.table import Table
from study.wording import listed

MIN_VALUES_BESIDE_SLIP = 5
MIN_SLIP_RATIO = 20  # of a cell's value with a thousands mark, to the greatest of the others

# The values of a column's distinct cells, under each decimal mark that fits them all: one mark, or both.
Readings: TypeAlias = dict[str, Floats]


def shown_mark(table: Table, names: Sequence[str], readings: Mapping[str, Readings]) -> str | None:
    """Return the decimal mark that the named columns show, if they show one and only one."""
    marks = set(_forced_marks(table, names, readings).values())
    return marks.pop() if len(marks) == 1 else None


def check_marks(
    table: Table, names: Sequence[str], readings: Mapping[str, Readings], options: TableOptions, notes: list[str]
) -> None:
    """Refuse a column whose mark rests on stray cells, and note the columns that have the rarer of two marks."""
    forced = _forced_marks(table, names, readings)
    columns_by_mark: dict[str, list[str]] = {mark: [] for mark in DECIMAL_MARKS}
    for name, mark in forced.items():
        columns_by_mark[mark].append(name)

    if not options.decimal:
        for name, mark in forced.items():
            agreeing = len(columns_by_mark[mark]) - 1
            disagreeing = len(columns_by_mark[OTHER_MARK[mark]])
            if name in readings and agreeing <= disagreeing:
                _refuse_stray_mark(table, name, mark, options)

    if columns_by_mark["."] and columns_by_mark[","]:
        rarer = "." if len(columns_by_mark["."]) < len(columns_by_mark[","]) else ","
        text = f"Unlike the other columns, {listed(columns_by_mark[rarer])} were read with the decimal mark {rarer!r}."
        notes.append(Remark(text, columns_by_mark[rarer]))


def choose_reading(
    table: Table, name: str, readings: Readings, table_mark: str | None, options: TableOptions, notes: list[str]
) -> Floats:
    """Return the values of a column's distinct cells. Where both marks fit and disagree, follow `table_mark`."""
    mark = _choose_mark(table, name, readings, table_mark, options, notes)
    if options.decimal:
        return readings[mark]
    return _with_slips_mended(table, name, readings[mark], mark, options, notes)


def _choose_mark(
    table: Table, name: str, readings: Readings, table_mark: str | None, options: TableOptions, notes: list[str]
) -> str:
    if len(readings) == 1 or np.array_equal(readings["."], readings[","]):
        return next(iter(readings))

    ambiguous = int((readings["."] != readings[","]).argmax())
    cell, place = locate_cell(table, name, ambiguous, options)
    if "," not in cell and _point_is_decimal(table, table_mark):
        return "."
    if table_mark is None:
        raise StudyError(
            f"{place}: {cell!r} could be {readings['.'][ambiguous]:g} or {readings[','][ambiguous]:g}. "
            "Name the decimal mark: --set table.decimal=. or --set table.decimal=,"
        )
    if table_mark not in cell:
        text = f"{place}: {cell!r} was read as {readings[table_mark][ambiguous]:g}; see --set table.decimal."
        notes.append(Remark(text, [name], "note"))
    return table_mark


def _with_slips_mended(
    table: Table, name: str, values: Floats, mark: str, options: TableOptions, notes: list[str]
) -> Floats:
    """Read 4,726 as 4.726 where the column's other values, such as 3.2 to 5.3, leave no doubt; and say so."""
    column = table.numbers(name, options)
    is_ambiguous = np.array([OTHER_MARK[mark] in cell and mark not in cell for cell in column.cells], bool)
    others = np.abs(values[~is_ambiguous])
    if (
        not is_ambiguous.any()
        or not (others % 1).any()
        or len(others) < max(MIN_VALUES_BESIDE_SLIP, is_ambiguous.sum())
    ):
        return values
    sizes = np.abs(values)
    is_far = sizes > MIN_SLIP_RATIO * others.max()
    fits_as_decimal = (others.min() / 2 <= sizes / 1000) & (sizes / 1000 <= 2 * others.max()) & (sizes < 1e6)
    is_slip = is_ambiguous & is_far & fits_as_decimal
    if not is_slip.any():
        return values

    first = int(is_slip.argmax())
    where = places(table.unit, table.frame.index[np.isin(column.codes, np.flatnonzero(is_slip))])
    text = (
        f"{table.name}, {where}: {name!r} has another decimal mark there. {column.cells[first]!r} was read as "
        f"{values[first] / 1000:g}, since its other values are {values[~is_ambiguous].min():g} to "
        f"{values[~is_ambiguous].max():g}. If it means {values[first]:g}, add --set table.decimal={mark}"
    )
    notes.append(Remark(text, [name]))
    return np.where(is_slip, values / 1000, values)


def locate_cell(table: Table, name: str, position: int, options: TableOptions) -> tuple[str, str]:
    """Return the distinct cell of a column at that position, and the place where it first stands."""
    numbers = table.numbers(name, options)
    first_row = table.frame.index[numbers.codes == position][0]
    return numbers.cells[position], table.place(first_row, name)


def _forced_marks(table: Table, names: Sequence[str], readings: Mapping[str, Readings]) -> dict[str, str]:
    """The mark of each of the columns that only one mark fits."""
    forced = {}
    for name in names:
        if name in readings and len(readings[name]) == 1:
            [forced[name]] = readings[name]
        elif name in table.shown_marks:
            forced[name] = table.shown_marks[name]
    return forced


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
