"""Tell columns of numbers from columns of text, and give each its values."""

import json
import re
import shlex
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.tables.decimal_marks import Readings, check_marks, choose_reading, locate_cell, shown_mark
from study.readers.tables.numbers import as_text, is_number
from study.readers.tables.table import Table
from study.wording import listed

MAX_MAGNITUDE = 1e100
FEW_VALUES = 10  # so many distinct values may be codes or categories; more look like IDs or measurements
MAX_CELLS_IN_REMEDY = 5
DOUBTFUL_GAPS = ("none", "-", "--", "\N{EN DASH}", "\N{EM DASH}")  # among numbers, these may also mean 0
_INFINITE = re.compile(r"(?i)[+-]?(inf(inity)?|∞)")
_BELOW_LIMIT = re.compile(r"(?i)(<|below )? ?(l?lo[dq]|dl)|b[dq]l|blq|n\.? ?d\.?|not detected")


def holds_numbers(table: Table, name: str, options: TableOptions) -> bool:
    """Tell whether a column is meant as numbers, even if some cells are not. Codes such as 1, 2, 3, 4a are text."""
    if pd.api.types.is_numeric_dtype(table.frame[name]):
        return True
    column = table.numbers(name, options)
    words = set(column.words)
    numbers = [cell for cell in column.cells if cell not in words]
    if not numbers:
        return False
    if all(_INFINITE.fullmatch(word) or _BELOW_LIMIT.fullmatch(word) for word in words):
        return True  # there are no words, or only those that stand for a measurement
    are_codes = len(numbers) <= FEW_VALUES and all(cell.isdecimal() for cell in numbers)
    return len(numbers) >= len(words) and not are_codes


def rough_numbers(table: Table, name: str, options: TableOptions) -> Floats:
    """Return the values of those rows that plainly have one. Unlike `read_columns`, this never refuses a column."""
    column = table.frame[name]
    if pd.api.types.is_numeric_dtype(column):
        values: Floats = column.to_numpy(np.float64, na_value=np.nan)
    else:
        numbers = table.numbers(name, options)
        values = numbers.by_row(numbers.likeliest)
    values = _replace_codes(values, options)
    return values[np.isfinite(values)]


def read_columns(
    table: Table, names: Sequence[str], numeric: Collection[str], options: TableOptions, notes: list[str]
) -> pd.DataFrame:
    """Give columns their final values, and refuse a cell that has none.

    Parameters
    ----------
    table : Table
    names : sequence of str
        The columns to read.
    numeric : collection of str
        Those that hold numbers.
    options : TableOptions
    notes : list of str
        What the user should know is added to it.

    Returns
    -------
    DataFrame
        The named columns: float for those in `numeric`, text for the rest, NaN for gaps. The index is the table's.
    """
    numeric = set(numeric)
    readings = _read_text_columns(table, [name for name in names if name in numeric], options)
    table_mark = shown_mark(readings) or table.expected_mark
    check_marks(table, readings, options, notes)
    _note_doubtful_gaps(table, list(readings), options, notes)

    columns: dict[str, Floats | pd.api.extensions.ExtensionArray] = {}
    for name in names:
        if name not in numeric:
            columns[name] = as_text(table.frame[name], options.missing).array
            continue
        if name in readings:
            cell_values = choose_reading(table, name, readings[name], table_mark, options, notes)
            values = table.numbers(name, options).by_row(cell_values)
        else:
            values = table.frame[name].to_numpy(np.float64, na_value=np.nan)
        values = _replace_codes(values, options)
        _check_magnitude(table, name, values, options)
        columns[name] = values
    return pd.DataFrame(columns, table.frame.index)


def check_logged(table: Table, features: pd.DataFrame, logged: Sequence[str]) -> None:
    """Refuse a negative value in any of the `logged` columns of `features`, which were read from `table`."""
    for name in logged:
        negative = features[name] < 0
        if negative.any():
            value = features[name][negative].iloc[0]
            raise StudyError(f"log: {table.place(negative.idxmax(), name)}: {value:g} has no logarithm")


def decimal_mark(table: Table, numeric: Sequence[str], options: TableOptions) -> str | None:
    """Return the decimal mark that the cells of the `numeric` columns show, if they show one and only one."""
    return shown_mark(_read_text_columns(table, numeric, options))


def _read_text_columns(table: Table, numeric: Sequence[str], options: TableOptions) -> dict[str, Readings]:
    """The readings of each `numeric` column that is still text. A column that no mark fits is refused."""
    dtypes = table.frame.dtypes.to_dict()
    readings = {}
    for name in numeric:
        if pd.api.types.is_numeric_dtype(dtypes[name]):
            continue
        by_mark = table.numbers(name, options).by_mark
        readings[name] = {mark: values for mark, values in by_mark.items() if not np.isnan(values).any()}
        if not readings[name]:
            raise _unreadable_cell_error(table, name, options)
    return readings


def _unreadable_cell_error(table: Table, name: str, options: TableOptions) -> StudyError:
    """The error for the first cell that keeps a column from being numbers."""
    column = table.numbers(name, options)
    first_unread = int(np.isnan(column.likeliest).argmax())
    cell, place = locate_cell(table, name, first_unread, options)
    if is_number(cell):
        return StudyError(f"{place}: {cell!r} has another decimal mark or unit than the other numbers. Correct it.")
    return StudyError(f"{place}: {_describe_words(column.words, options)}")


def _describe_words(words: Sequence[str], options: TableOptions) -> str:
    """Say that the first of these cells is no number, and with which settings they can be read."""
    shown = words[:MAX_CELLS_IN_REMEDY]
    as_gap = _set_flag("table.missing", [*options.missing, *shown])
    as_zero = _set_flag("table.below_limit", [*options.below_limit, *shown])
    if _INFINITE.fullmatch(words[0]):
        return f"{words[0]!r} is infinite. {as_gap} reads it as a gap; or --drop the column."
    return (
        f"{words[0]!r} is not a number, as the column's other cells are. {as_gap} reads it as a gap, and {as_zero} "
        "as 0. Or list the column in table.text, or --drop it."
    )


def _set_flag(field: str, cells: Sequence[str]) -> str:
    """The flag that sets a field to a list, quoted so that it can be pasted into a shell."""
    return "--set " + shlex.quote(f"{field}={json.dumps(cells, ensure_ascii=False)}")


def _replace_codes(values: Floats, options: TableOptions) -> Floats:
    """Replace the numbers that stand for a gap, or for a value below a limit, however they were written."""
    for codes, meaning in ((options.missing, np.nan), (options.below_limit, 0.0)):
        for code in codes:
            try:
                number = float(code)
            except ValueError:
                continue  # a word, which was matched by its spelling
            values = np.where(values == number, meaning, values)
    return values


def _check_magnitude(table: Table, name: str, values: Floats, options: TableOptions) -> None:
    too_large = np.abs(values) > MAX_MAGNITUDE
    if not too_large.any():
        return
    value = values[too_large][0]
    place = table.place(table.frame.index[too_large][0], name)
    if np.isinf(value):
        raise StudyError(f"{place}: {_describe_words([f'{value:g}'], options)}")
    raise StudyError(f"{place}: {value:g} is too large to compute with")


def _note_doubtful_gaps(table: Table, names: Sequence[str], options: TableOptions, notes: list[str]) -> None:
    """Name the columns with gaps that may mean 0, unless the user has said what they mean."""
    declared = {cell.lower() for cell in (*options.missing, *options.below_limit)}
    doubtful = set(DOUBTFUL_GAPS) - declared
    spellings: set[str] = set()
    columns = []
    for name in names:
        found = doubtful & table.numbers(name, options).gaps
        if found:
            spellings |= found
            columns.append(name)
    if columns:
        notes.append(
            f"Cells such as {listed(sorted(spellings))} were read as gaps in {listed(columns)}. If they mean 0, list "
            "them in table.below_limit."
        )
