"""Give the feature columns of a table their types, and refuse to guess where a wrong guess would go unseen."""

import contextlib
import itertools
import json
import re
import shlex
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.tables.numbers import as_text, is_number
from study.readers.tables.table import Table
from study.wording import listed

LARGEST = 1e100
FEW_VALUES = 10
DOUBTFUL_GAPS = ("none", "-", "--", "\N{EN DASH}", "\N{EM DASH}")
_INFINITE = re.compile(r"(?i)[+-]?(inf(inity)?|∞)")
_BELOW_LIMIT = re.compile(r"(?i)(<|below )? ?(l?lo[dq]|dl)|b[dq]l|blq|n\.? ?d\.?|not detected")


def is_typed(column: pd.Series) -> bool:
    """Whether the source gave numbers, not text."""
    return pd.api.types.is_numeric_dtype(column)


def holds_numbers(table: Table, name: str, options: TableOptions) -> bool:
    """Whether a column is meant as numbers, even if some cells are not. Codes such as 1, 2, 3, 4a are text."""
    if is_typed(table.frame[name]):
        return True
    found = table.numbers(name, options)
    odd = [cell for cell, value in zip(found.cells, found.likeliest, strict=True) if np.isnan(value)]
    words = {cell for cell in odd if not is_number(cell)}
    if not words or len(words) == len(found.cells):
        return len(words) < len(found.cells)
    if all(_INFINITE.fullmatch(word) or _BELOW_LIMIT.fullmatch(word) for word in words):
        return True
    numbers = [cell for cell in found.cells if cell not in words]
    codes = len(numbers) <= FEW_VALUES and all(cell.isdecimal() for cell in numbers)
    return len(numbers) >= len(words) and not codes


def rough_numbers(table: Table, name: str, options: TableOptions) -> Floats:
    """The values of those rows that plainly have one."""
    if is_typed(column := table.frame[name]):
        values: Floats = column.to_numpy(np.float64, na_value=np.nan)
    else:
        found = table.numbers(name, options)
        values = found.by_row(found.likeliest)
    values = _decoded(values, options)
    return values[np.isfinite(values)]


def typed(
    table: Table, names: Sequence[str], numeric: Collection[str], options: TableOptions, notes: list[str]
) -> pd.DataFrame:
    """The named columns: float for those in `numeric`, text for the rest, NaN for gaps."""
    numeric, columns = set(numeric), {}
    readings = _readings(table, [name for name in names if name in numeric], options)
    shown = _shown(readings.values()) or table.expected
    _check_marks(table, readings, options, notes)
    _note_doubtful_gaps(table, list(readings), options, notes)
    for name in names:
        if name not in numeric:
            columns[name] = as_text(table.frame[name], options.missing).array
            continue
        if name in readings:
            values = table.numbers(name, options).by_row(_choose(table, name, readings[name], shown, options, notes))
        else:
            values = table.frame[name].to_numpy(np.float64, na_value=np.nan)
        columns[name] = values = _decoded(values, options)
        if (wild := np.abs(values) > LARGEST).any():
            value = values[wild][0]
            fault = (
                _not_a_number([f"{value:g}"], options) if np.isinf(value) else f"{value:g} is too large to compute with"
            )
            raise StudyError(f"{table.place(table.frame.index[wild][0], name)}: {fault}")
    return pd.DataFrame(columns, table.frame.index)


def check_logged(table: Table, features: pd.DataFrame, logged: Sequence[str]) -> None:
    for name in logged:
        if (negative := features[name] < 0).any():
            raise StudyError(
                f"log: {table.place(negative.idxmax(), name)}: {features[name][negative].iloc[0]:g} has no logarithm"
            )


def decimal_mark(table: Table, numeric: Sequence[str], options: TableOptions) -> str | None:
    """The decimal mark that the table's cells show, if they show one and only one."""
    return _shown(_readings(table, numeric, options).values())


def _decoded(values: Floats, options: TableOptions) -> Floats:
    """With the numbers that stand for a gap, or for a value below a limit, replaced however they were written."""
    for codes, meaning in ((options.missing, np.nan), (options.below_limit, 0.0)):
        for code in codes:
            with contextlib.suppress(ValueError):
                values = np.where(values == float(code), meaning, values)
    return values


def _check_marks(table: Table, readings: dict[str, dict[str, Floats]], options: TableOptions, notes: list[str]) -> None:
    """One cell such as 7,4 must not turn a column of 7.281 into thousands, and columns of the rarer mark are named."""
    marks = {name: next(iter(by_mark)) for name, by_mark in readings.items() if len(by_mark) == 1}
    columns = {mark: [name for name in marks if marks[name] == mark] for mark in ".,"}
    for name, mark in () if options.decimal else marks.items():
        cells, other = table.numbers(name, options).cells, ",."[mark == ","]
        supported = len(columns[mark]) > 1 + len(columns[other])
        if not supported and sum(other in own and mark not in own for own in cells) > sum(mark in own for own in cells):
            cell, place = _first(table, name, next(n for n, own in enumerate(cells) if mark in own), options)
            raise StudyError(
                f"{place}: {cell!r} would make each {other!r} in the column a thousands mark. Correct it, or "
                f"confirm with --set table.decimal={mark}"
            )
    if all(columns.values()):
        mark = min(",.", key=lambda own: len(columns[own]))
        notes.append(f"Unlike the other columns, {listed(columns[mark])} were read with the decimal mark {mark!r}.")


def _note_doubtful_gaps(table: Table, names: Sequence[str], options: TableOptions, notes: list[str]) -> None:
    """Among numbers, `-` and `none` may mean 0."""
    doubtful = set(DOUBTFUL_GAPS) - set(map(str.lower, (*options.missing, *options.below_limit)))
    found = {name: own for name in names if (own := doubtful & table.numbers(name, options).gaps)}
    if found:
        notes.append(
            f"Cells such as {listed(sorted(set().union(*found.values())))} were read as gaps in {listed(found)}. If "
            "they mean 0, list them in table.below_limit."
        )


def _readings(table: Table, numeric: Sequence[str], options: TableOptions) -> dict[str, dict[str, Floats]]:
    """For each column that is still text, its distinct cells' values under each decimal mark that fits them all."""
    readings, kinds = {}, table.frame.dtypes.to_dict()
    for name in (name for name in numeric if not pd.api.types.is_numeric_dtype(kinds[name])):
        found = table.numbers(name, options)
        readings[name] = {mark: values for mark, values in found.by_mark.items() if not np.isnan(values).any()}
        if not readings[name]:
            cell, place = _first(table, name, int(np.isnan(found.likeliest).argmax()), options)
            other = f"{cell!r} has another decimal mark or unit than the other numbers. Correct it."
            odd = [own for own in itertools.compress(found.cells, np.isnan(found.likeliest)) if not is_number(own)]
            raise StudyError(f"{place}: {other if is_number(cell) else _not_a_number(odd, options)}")
    return readings


def _not_a_number(cells: Sequence[str], options: TableOptions) -> str:
    def setting(field: str, known: Sequence[str]) -> str:
        return "--set " + shlex.quote(f"table.{field}={json.dumps([*known, *cells[:5]], ensure_ascii=False)}")

    gap, zero = setting("missing", options.missing), setting("below_limit", options.below_limit)
    if _INFINITE.fullmatch(cells[0]):
        return f"{cells[0]!r} is infinite. {gap} reads it as a gap; or --drop the column."
    return (
        f"{cells[0]!r} is not a number, as the column's other cells are. {gap} reads it as a gap, and {zero} as 0. Or "
        "list the column in table.text, or --drop it."
    )


def _first(table: Table, name: str, code: int, options: TableOptions) -> tuple[str, str]:
    """One of a column's distinct cells, and where it first stands."""
    found = table.numbers(name, options)
    return found.cells[code], table.place(table.frame.index[found.codes == code][0], name)


def _shown(readings: Iterable[dict[str, Floats]]) -> str | None:
    marks = {mark for by_mark in readings if len(by_mark) == 1 for mark in by_mark}
    return marks.pop() if len(marks) == 1 else None


def _choose(
    table: Table, name: str, by_mark: dict[str, Floats], shown: str | None, options: TableOptions, notes: list[str]
) -> Floats:
    """Where both marks fit and disagree, as for 1,234, follow the mark that the other columns show."""
    if len(by_mark) == 1 or np.array_equal(by_mark["."], by_mark[","]):
        return next(iter(by_mark.values()))
    differing = int((by_mark["."] != by_mark[","]).argmax())
    cell, place = _first(table, name, differing, options)
    if "," not in cell and (table.delimiter is None or (shown is None and table.delimiter != ";")):
        # A workbook's numbers come with points. Semicolons are the habit where a thousand is written 1.000.
        return by_mark["."]
    if shown is None:
        raise StudyError(
            f"{place}: {cell!r} could be {by_mark['.'][differing]:g} or {by_mark[','][differing]:g}. "
            "Name the decimal mark: --set table.decimal=. or --set table.decimal=,"
        )
    if shown not in cell:
        notes.append(f"{place}: {cell!r} was read as {by_mark[shown][differing]:g}; see --set table.decimal.")
    return by_mark[shown]
