"""Give the feature columns of a table their types, and refuse to guess where a wrong guess would go unseen."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from study.errors import StudyError
from study.spec import TableOptions
from study.tables import Table
from study.values import as_text, is_number, number_cells, read_numbers

LARGEST = 1e100
FEW_VALUES = 10


def holds_numbers(column: pd.Series, missing: Sequence[str]) -> bool:
    """Whether a column is meant as numbers, even if some cells are not. Codes such as 1, 2, 3, 4a are text."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    distinct = number_cells(column, missing).unique()[:1000]
    numbers = [cell for cell in distinct if is_number(cell)]
    if len(numbers) == len(distinct):
        return len(numbers) > 0
    codes = len(numbers) <= FEW_VALUES and all(cell.isdecimal() for cell in numbers)
    return 2 * len(numbers) >= len(distinct) and not codes


def typed(
    table: Table, names: Sequence[str], numeric: Collection[str], options: TableOptions, notes: list[str]
) -> pd.DataFrame:
    """The named columns: float for those in `numeric`, text for the rest, NaN for gaps."""
    columns, readings = {}, {}
    for name in names:
        column = table.frame[name]
        if name not in numeric:
            columns[name] = as_text(column, options.missing)
        elif pd.api.types.is_numeric_dtype(column):
            columns[name] = column.astype(float)
        else:
            readings[name] = _readings(table, name, options)
    shown = _shown(readings.values()) or table.expected
    for name, by_mark in readings.items():
        columns[name] = _choose(table, name, by_mark, shown, notes).reindex(table.frame.index)
    codes = [float(code) for code in options.missing if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", code)]
    for name in numeric:
        columns[name] = values = columns[name].mask(columns[name].isin(codes))
        if (wild := values.abs() > LARGEST).any():
            raise StudyError(
                f"{table.place(wild.idxmax(), name)}: {values[wild].iloc[0]:g} is too large to compute with"
            )
    return pd.DataFrame({name: columns[name] for name in names}, table.frame.index)


def _readings(table: Table, name: str, options: TableOptions) -> dict[str, pd.Series]:
    """The column's values under each decimal mark that fits all its cells."""
    cells = number_cells(table.frame[name], options.missing)
    attempts = {mark: read_numbers(cells, mark) for mark in options.decimal or ".,"}
    if fitting := {mark: values for mark, values in attempts.items() if values.notna().all()}:
        return fitting
    odd = min((values.isna() for values in attempts.values()), key=lambda mask: int(mask.sum()))
    cell = table.frame[name].loc[cells[odd].index[0]]
    if is_number(cell):
        raise StudyError(
            f"{table.place(odd.idxmax(), name)}: {cell!r} has another decimal mark or unit than the other numbers"
        )
    raise StudyError(
        f"{table.place(odd.idxmax(), name)}: {cell!r} is not a number, as the column's other cells are. Correct it, "
        "list it in table.missing, list the column in table.text, or --drop the column."
    )


def decimal_mark(table: Table, numeric: Collection[str], options: TableOptions) -> str | None:
    """The decimal mark that the table's cells show, if they show one and only one."""
    written = [name for name in numeric if not pd.api.types.is_numeric_dtype(table.frame[name])]
    return _shown(_readings(table, name, options) for name in written)


def _shown(readings: Iterable[dict[str, pd.Series]]) -> str | None:
    marks = {mark for by_mark in readings if len(by_mark) == 1 for mark in by_mark}
    return marks.pop() if len(marks) == 1 else None


def _choose(table: Table, name: str, by_mark: dict[str, pd.Series], shown: str | None, notes: list[str]) -> pd.Series:
    """Where both marks fit and disagree, as for 1,234, follow the mark that the other columns show."""
    if len(by_mark) == 1 or by_mark["."].equals(by_mark[","]):
        return next(iter(by_mark.values()))
    differing = by_mark["."].index[by_mark["."] != by_mark[","]][0]
    cell, place = table.frame[name].loc[differing], table.place(differing, name)
    if "," not in cell and (table.delimiter is None or (shown is None and table.delimiter != ";")):
        # A workbook's numbers come with points. Semicolons are the habit where a thousand is written 1.000.
        return by_mark["."]
    if shown is None:
        raise StudyError(
            f"{place}: {cell!r} could be {by_mark['.'].loc[differing]:g} or {by_mark[','].loc[differing]:g}. "
            "Set table.decimal to '.' or ','."
        )
    if shown not in cell:
        notes.append(f"{place}: {cell!r} was read as {by_mark[shown].loc[differing]:g}; see table.decimal.")
    return by_mark[shown]
