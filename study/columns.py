"""Give the feature columns of a table their types, and refuse to guess where a wrong guess would go unseen."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.spec import TableOptions
from study.tables import Table
from study.values import as_text, is_number, number_cells, read_numbers

LARGEST = 1e100
FEW_VALUES = 10
MOST_LEVELS = 100
_ID = re.compile(r"(?i:(^|[^a-z])id$|^id[^a-z])|[a-z](ID|Id)$")
_COUNTER = re.compile(r"(?i)(^|[^a-z])(idx|index|no\.?|nr\.?|number|#|patient|subject|sample|case|row|mrn)$")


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


def typed(table: Table, names: Sequence[str], numeric: Collection[str], options: TableOptions) -> pd.DataFrame:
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
    shown = {mark for by_mark in readings.values() if len(by_mark) == 1 for mark in by_mark}
    for name, by_mark in readings.items():
        columns[name] = _choose(table, name, by_mark, shown).reindex(table.frame.index)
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


def _choose(table: Table, name: str, by_mark: dict[str, pd.Series], shown: set[str]) -> pd.Series:
    """Where both marks fit and disagree, as for 1,234, follow the mark that the other columns show."""
    if len(by_mark) == 1 or by_mark["."].equals(by_mark[","]):
        return next(iter(by_mark.values()))
    differing = by_mark["."].index[by_mark["."] != by_mark[","]][0]
    cell = table.frame[name].loc[differing]
    if table.decimal == "." and "," not in cell and shown != {","}:
        return by_mark["."]
    if len(shown) == 1:
        return by_mark[next(iter(shown))]
    raise StudyError(
        f"{table.place(differing, name)}: {cell!r} could be {by_mark['.'].loc[differing]:g} or "
        f"{by_mark[','].loc[differing]:g}. Set table.decimal to '.' or ','."
    )


def identifies_rows(column: pd.Series, numeric: bool, unnamed: bool, missing: Sequence[str]) -> bool:
    """Whether a column names rows or subjects instead of describing them. Gaps and stray cells do not hide that."""
    name = str(column.name)
    if not numeric:
        values = as_text(column, missing).dropna()
    elif pd.api.types.is_numeric_dtype(column):
        values = column.dropna().astype(float)
    else:
        cells = number_cells(column, missing)
        values = read_numbers(cells, ",") if cells.str.contains(",").any() else read_numbers(cells, ".")
        values = values.dropna()
    if numeric and (values % 1 != 0).any():
        return False
    distinct = values.nunique()
    if _ID.search(name) and (distinct > FEW_VALUES or distinct == len(column)):
        return True
    if distinct <= FEW_VALUES:
        return False
    if not numeric:
        return distinct > MOST_LEVELS or 2 * distinct > len(values)
    counts_up = values.is_monotonic_increasing and np.ptp(values) < 2 * distinct
    unique = distinct >= 0.95 * len(values)
    return bool(unique and (unnamed or _COUNTER.search(name) or counts_up or np.ptp(values) == distinct - 1))
