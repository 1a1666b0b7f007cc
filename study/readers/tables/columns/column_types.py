"""Tell columns of numbers from columns of text, and give each its values."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.remarks import Remark
from study.readers.tables.cells import ABOVE_LIMIT_WORD, BELOW_LIMIT_WORD, FEW_VALUES, gives_limit
from study.readers.tables.columns.corrections import corrected, with_codes_replaced
from study.readers.tables.columns.decimal_marks import Readings, check_marks, choose_reading, shown_mark
from study.readers.tables.columns.odd_cells import INFINITE, describe_words, unreadable_cell_error
from study.readers.tables.columns.ticks import tick_lists
from study.readers.tables.columns.wild_warnings import wild_value_warnings
from study.readers.tables.table import Table
from study.wording import listed

MAX_MAGNITUDE = 1e100
MAX_OPEN_ENDS = 2  # of a scale such as <1, 1, 2, >2
DOUBTFUL_GAPS = ("none", "-", "--", "\N{EN DASH}", "\N{EM DASH}")  # among numbers, these may also mean 0


def holds_numbers(table: Table, name: str, options: TableOptions) -> bool:
    """Tell whether a column is meant as numbers, even if some cells are not. Codes such as 1, 2, 3, 4a are text."""
    settings = options.columns.get(name)
    if settings is not None and (settings.kind or settings.unit or settings.limits):
        return settings.kind in (None, "number")
    if name in table.typed:
        return True
    if not table.frame[name].astype("str").str.match("[^A-Za-z]").any():
        return False  # which spares reading a million names one by one

    column = table.numbers(name, options)
    zeros = options.of_column(name).below_limit
    limits = {cell for cell in column.cells if gives_limit(cell) and cell not in zeros}
    words = set(column.words) - limits
    numbers = [cell for cell in column.cells if cell not in words and cell not in limits]
    if not numbers:
        return len(limits) > max(FEW_VALUES, len(words))
    if words and tick_lists(column.cells):
        return False
    stand_for_measurements = all(map(_stands_for_measurement, words))
    if stand_for_measurements and not limits:
        return True
    are_codes = len(numbers) <= FEW_VALUES and len(limits) <= MAX_OPEN_ENDS and all(map(str.isdecimal, numbers))
    return not are_codes and (stand_for_measurements or len(numbers) + len(limits) >= len(words))


def _stands_for_measurement(word: str) -> bool:
    return any(pattern.fullmatch(word) for pattern in (INFINITE, BELOW_LIMIT_WORD, ABOVE_LIMIT_WORD))


def rough_numbers(table: Table, name: str, options: TableOptions) -> Floats:
    """Return the values of those rows that plainly have one. Unlike `read_columns`, this never refuses a column."""
    if name in table.typed:
        values = table.typed[name]
    else:
        numbers = table.numbers(name, options)
        values = numbers.by_row(numbers.likeliest)
    values = corrected(table, name, with_codes_replaced(values, options.of_column(name)), options, notes=[])
    return values[np.isfinite(values)]


def read_columns(
    table: Table, names: Sequence[str], numeric: Collection[str], options: TableOptions, notes: list[str]
) -> pd.DataFrame:
    """Give columns their final values. Refuse a cell that has none, and warn of values that are wild.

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
    number_names = [name for name in names if name in numeric]
    readings = _read_text_columns(table, number_names, options)
    table_mark = shown_mark(table, number_names, readings) or table.expected_mark
    check_marks(table, number_names, readings, options, notes)
    _note_doubtful_gaps(table, list(readings), options, notes)
    _note_high_values_as_zero(table, list(readings), options, notes)

    numbers = np.empty((len(number_names), len(table.frame)))
    for position, name in enumerate(number_names):
        if name in readings:
            cell_values = choose_reading(table, name, readings[name], table_mark, options, notes)
            values = table.numbers(name, options).by_row(cell_values)
        else:
            values = table.typed[name]
        values = with_codes_replaced(values, options.of_column(name))
        numbers[position] = corrected(table, name, values, options, notes)
        _check_magnitude(table, name, numbers[position], options)
    notes += wild_value_warnings(table, dict(zip(number_names, numbers, strict=True)), options)

    index = table.frame.index
    texts = {name: table.text(name, options.of_column(name)).array for name in names if name not in numeric}
    parts = [
        pd.DataFrame(numbers.T, index, pd.Index(number_names, dtype="str"), copy=False),
        pd.DataFrame(texts, index),
    ]
    return pd.concat(parts, axis="columns")[list(names)]


def refuse_negative_values(table: Table, numbers: pd.DataFrame, message: str) -> None:
    """Raise the message, with its `place` and `value` filled in, for the first negative value of some columns."""
    columns, rows = np.nonzero(numbers.to_numpy(float).T < 0)
    if len(rows):
        place = table.place(numbers.index[rows[0]], numbers.columns[columns[0]])
        raise StudyError(message.format(place=place, value=numbers.iloc[rows[0], columns[0]]))


def decimal_mark(table: Table, numeric: Sequence[str], options: TableOptions) -> str | None:
    """Return the decimal mark that the cells of the `numeric` columns show, if they show one and only one."""
    return shown_mark(table, numeric, _read_text_columns(table, numeric, options))


def _read_text_columns(table: Table, numeric: Sequence[str], options: TableOptions) -> dict[str, Readings]:
    """The readings of each `numeric` column that is still text. A column that no mark fits is refused."""
    readings = {}
    for name in numeric:
        if name in table.typed:
            continue
        by_mark = table.numbers(name, options).by_mark
        readings[name] = {mark: values for mark, values in by_mark.items() if not np.isnan(values).any()}
        if not readings[name]:
            raise unreadable_cell_error(table, name, options)
    return readings


def _check_magnitude(table: Table, name: str, values: Floats, options: TableOptions) -> None:
    too_large = np.abs(values) > MAX_MAGNITUDE
    if not too_large.any():
        return
    value = values[too_large][0]
    place = table.place(table.frame.index[too_large][0], name)
    if np.isinf(value):
        raise StudyError(f"{place}: {describe_words(name, [f'{value:g}'], options)}")
    raise StudyError(f"{place}: {value:g} is too large to compute with")


def _note_doubtful_gaps(table: Table, names: Sequence[str], options: TableOptions, notes: list[str]) -> None:
    """Name the columns with gaps that may mean 0, unless the user has said what they mean."""
    spellings: set[str] = set()
    columns = []
    for name in names:
        declared = {cell.lower() for cell in options.of_column(name).missing}
        found = set(DOUBTFUL_GAPS).intersection(table.numbers(name, options).gaps) - declared
        if found:
            spellings |= found
            columns.append(name)
    if columns:
        text = f"Cells such as {listed(sorted(spellings))} were read as gaps in {listed(columns)}."
        notes.append(Remark(f"{text} If they mean 0, list them in table.below_limit.", columns))


def _note_high_values_as_zero(table: Table, names: Sequence[str], options: TableOptions, notes: list[str]) -> None:
    for name in names:
        listed_as_zero = options.of_column(name).below_limit
        high = [cell for cell in listed_as_zero if cell.startswith((">", "≥"))]
        if high and set(high) & set(table.numbers(name, options).cells):
            text = (
                f"table.below_limit makes 0 of {listed(high)} in {name!r}, which are its highest values. Take them off "
                "that list, and --set table.limits=limit reads them as their limits."
            )
            notes.append(Remark(text, [name]))
