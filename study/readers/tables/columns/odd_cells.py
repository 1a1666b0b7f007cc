"""The error for a cell that keeps a column from being numbers. Each setting that it advises gives the right value."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.remarks import set_flag
from study.readers.tables.cells import ABOVE_LIMIT_WORD, BELOW_LIMIT_WORD, SYMBOLS, gives_limit, is_number
from study.readers.tables.columns.dates import is_date
from study.readers.tables.columns.decimal_marks import locate_cell
from study.readers.tables.columns.units import unit_of
from study.readers.tables.numbers import CLOCK_UNITS, DURATION, HOURS_MINUTES, MINUTES_SECONDS
from study.readers.tables.table import Table
from study.wording import listed

MAX_CELLS_IN_REMEDY = 5
INFINITE = re.compile(r"(?i)[+-]?(inf(inity)?|∞)")
_CODE = re.compile(r"[A-Z]{1,2}[0-9][0-9.]*[A-Za-z]?")  # such as E11.9


def unreadable_cell_error(table: Table, name: str, options: TableOptions) -> StudyError:
    """The error for the first cell of a column that has no value."""
    column = table.numbers(name, options)
    first_unread = int(np.isnan(column.likeliest).argmax())
    for symbol in SYMBOLS:
        lacks_symbol = [symbol not in cell for cell in column.cells]
        if 0 < sum(lacks_symbol) < len(lacks_symbol) / 2 and not column.words:
            first_unread = lacks_symbol.index(True)  # the rarer spelling is the fault
    cell, place = locate_cell(table, name, first_unread, options)
    rules = options.of_column(name)
    clock = next((unit for unit in rules.unit if unit in CLOCK_UNITS), None)
    if clock is not None and (is_number(cell) or DURATION.fullmatch(cell)):
        if is_number(cell):
            return StudyError(f"{place}: {cell!r} is a bare number among durations. Write it as {clock}.")
        flag = set_flag("table.unit", {name: MINUTES_SECONDS})
        return StudyError(
            f"{place}: {cell!r} has two parts, but other durations there have three. If it gives minutes and seconds, "
            f"{flag} reads it; for hours and minutes, the unit is {HOURS_MINUTES}."
        )
    if is_number(cell) or (rules.limits and gives_limit(cell)):
        return StudyError(f"{place}: {cell!r} has another decimal mark or unit than the other numbers. Correct it.")
    return StudyError(f"{place}: {describe_words(name, column.words, options)}")


def describe_words(name: str, words: Sequence[str], options: TableOptions) -> str:
    """Say that the first of a column's `words` is no number, and with which settings those like it can be read."""
    first = words[0]
    known_units = options.of_column(name).unit
    kind = _kind_of_word(first, known_units)
    alike = [word for word in words if _kind_of_word(word, known_units) == kind]
    shown = alike[:MAX_CELLS_IN_REMEDY]
    as_gap = set_flag("table.missing", [*options.missing, *shown])
    match kind:
        case "infinite":
            return f"{first!r} is infinite. {as_gap} reads it as a gap; or --drop the column."
        case "limit":
            return _describe_limits(alike)
        case "unit":
            return _describe_units(name, alike, options)
        case "code":
            as_codes = set_flag("table.kind", {name: "code"})
            return f"{first!r} is not a number. If the column holds codes, such as diagnoses, {as_codes} reads them so."
        case "bracketed":
            return f"{first!r} is not a number. If it is negative, write it with a minus; or else without brackets."
        case "date":
            return (
                f"{first!r} is a date among numbers. A spreadsheet may have made it of an entry such as 1.5 or 3-4. "
                f"Correct it, or {as_gap} reads it as a gap."
            )
        case "below limit":
            as_zero = set_flag("table.below_limit", [*options.below_limit, *shown])
            return (
                f"{first!r} is not a number, as the column's other cells are. If it means too little to detect, "
                f"{as_zero} reads it as 0. Otherwise {as_gap} reads it as a gap."
            )
        case "above limit":
            return (
                f"{first!r} is not a number, as the column's other cells are. Write the limit in its place, as in "
                f">90. Or {as_gap} reads it as a gap, which loses that the value is high."
            )
    return (
        f"{first!r} is not a number, as the column's other cells are. {as_gap} reads it as a gap. If it means 0, list "
        "it in table.below_limit. Or list the column in table.text, or --drop it."
    )


def _kind_of_word(word: str, known_units: Collection[str]) -> str:
    if INFINITE.fullmatch(word):
        return "infinite"
    if gives_limit(word):
        return "limit"
    if BELOW_LIMIT_WORD.fullmatch(word):
        return "below limit"
    if ABOVE_LIMIT_WORD.fullmatch(word):
        return "above limit"
    if is_date(word):
        return "date"
    if _CODE.fullmatch(word):
        return "code"
    if word.startswith("(") and is_number(word.strip("()")):
        return "bracketed"
    unit = unit_of(word)
    if unit is not None:
        return "limit" if word.startswith(("<", ">", "≤", "≥")) and unit in known_units else "unit"
    return "word"


def _describe_limits(words: Sequence[str]) -> str:
    text = f"{words[0]!r} is not a number but a limit of detection. --set table.limits=limit reads each as its limit."
    if any(word.startswith(("<", "≤")) for word in words):
        text += " In place of `limit`, `half` reads <0.4 as 0.2 and `zero` as 0; under both, >90 is 90."
    return text


def _describe_units(name: str, words: Sequence[str], options: TableOptions) -> str:
    known = options.of_column(name).unit
    units = list(dict.fromkeys([*known, *(unit_of(word) or "" for word in words)]))
    if len(units) == 1:
        flag = set_flag("table.unit", {name: units[0]})
        return f"{words[0]!r} has more than a number. If {units[0]!r} changes no value, {flag} strips it."
    factors = ", ".join(f"{unit}: {known.get(unit, 'FACTOR')}" for unit in units[:MAX_CELLS_IN_REMEDY])
    return (
        f"{words[0]!r} is in one of several units, {listed(units)}. Give table.unit what each is multiplied by, as in "
        f"{{{name}: {{{factors}}}}}."
    )
