"""Columns that name or date rows instead of describing them."""

import re

import numpy as np
import pandas as pd

from study.config.spec import TableOptions
from study.readers.tables.column_types import FEW_VALUES, rough_numbers
from study.readers.tables.numbers import as_text
from study.readers.tables.table import Table

USUAL_CATEGORIES = 100
IDS, DATES, FREE_TEXT, MANY = "IDs", "dates", "free text", f"having over {USUAL_CATEGORIES} categories"
# Names that mark an ID even where its values repeat, and names that do so only where they do not.
_ID = re.compile(r"(?i:(^|[^a-z])id$|^id[^a-z]|^(u?subj|pat|pt|study|[epsu])id$)|[a-z](ID|Id)$")
_SUBJECT = re.compile(
    r"(?i)(patient|subject|participant|person|donor|animal|mouse|sample|case|record|mrn)"
    r"[\W_]*(id|no|nr|num|number|code)?\W*"
)
_COUNTER = re.compile(r"(?i:(^|[^a-z])(idx|index|no\.?|nr\.?|number|#|row)$)|[a-z](No|Nr)$")
_DATED = re.compile(r"(?i:(^|[^a-z])(date|datum|dob|timestamp)($|[^a-z]))|[a-z]Date$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}|\d\d?\.?[- ]?{_MONTH},?[- ]?(\d\d){{1,2}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?"
)
_DIGITS_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])")
SERIAL_DAYS = 10_000  # a spreadsheet's number for any date after 1927 is larger


def suspicion(table: Table, name: str, numeric: bool, options: TableOptions) -> str | None:
    """What a column holds if it is no feature. Gaps and stray cells do not hide that."""
    named = bool(_ID.search(name) or _SUBJECT.fullmatch(name))
    if not numeric:
        return _of_text(as_text(table.frame[name], options.missing), named)
    values = rough_numbers(table, name, options)
    if len(values) and _DATED.search(name) and np.median(values) > SERIAL_DAYS:
        return DATES
    if not len(values) or (values % 1).any():
        return None
    distinct = np.unique(values)
    if len(distinct) > 1 and all(_DIGITS_DATE.fullmatch(f"{value:.0f}") for value in distinct):
        return DATES
    if named and (len(distinct) > FEW_VALUES or len(distinct) == len(table.frame)):
        return IDS
    counts_up = (np.diff(values) >= 0).all() or np.ptp(values) == len(distinct) - 1
    unique = len(distinct) > FEW_VALUES and len(distinct) >= 0.95 * len(values)
    return IDS if unique and (name in table.unnamed or _COUNTER.search(name) or counts_up) else None


def _of_text(column: pd.Series, named: bool) -> str | None:
    distinct: list[str] = column.dropna().unique().tolist()
    some = distinct[:1000]
    if 2 * sum(_DATE.fullmatch(cell) is not None for cell in some) > len(some):
        return DATES
    if named and (len(distinct) > FEW_VALUES or len(distinct) == len(column)):
        return IDS
    if len(distinct) > FEW_VALUES and 2 * len(distinct) > column.count():
        return FREE_TEXT if np.median([len(cell.split()) for cell in some]) > 2 else IDS
    return MANY if len(distinct) > USUAL_CATEGORIES else None
