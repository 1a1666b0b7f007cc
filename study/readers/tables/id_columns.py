"""Spot the columns that name or date rows instead of describing them."""

import re

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from study.config.spec import TableOptions
from study.readers.tables.column_types import FEW_VALUES, rough_numbers
from study.readers.tables.numbers import as_text
from study.readers.tables.table import Table

USUAL_CATEGORIES = 100
MIN_SERIAL_DAY = 10_000  # a spreadsheet's number for any date after 1927 is larger
MIN_UNIQUE_SHARE = 0.95  # of a counter's values; a few may repeat by mistake
MAX_WORDS_IN_ID = 2
SAMPLE_CELLS = 1000

# What a column may hold instead of a feature. Each ends the phrase "Left out as".
IDS = "IDs"
DATES = "dates"
FREE_TEXT = "free text"
MANY_CATEGORIES = f"having over {USUAL_CATEGORIES} categories"

# Names that mark an ID even where its values repeat: `visit_id`, `USUBJID`, `MouseID`; `patient`, `Sample No.`.
_ID_NAME = re.compile(r"(?i:(^|[^a-z])id$|^id[^a-z]|^(u?subj|pat|pt|study|[epsu])id$)|[a-z](ID|Id)$")
_SUBJECT_NAME = re.compile(
    r"(?i)(patient|subject|participant|person|donor|animal|mouse|sample|case|record|mrn)"
    r"[\W_]*(id|no|nr|num|number|code)?\W*"
)
# Names that mark an ID only where its values do not repeat: `Idx`, `row`, `VisitNo`.
_COUNTER_NAME = re.compile(r"(?i:(^|[^a-z])(idx|index|no\.?|nr\.?|number|#|row)$)|[a-z](No|Nr)$")
_DATE_NAME = re.compile(r"(?i:(^|[^a-z])(date|datum|dob|timestamp)($|[^a-z]))|[a-z]Date$")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_FORMS = (
    r"\d{4}(?P<year_first>[-/.])\d\d?(?P=year_first)\d\d?",  # 2024-01-31
    r"\d\d?(?P<year_last>[-/.])\d\d?(?P=year_last)(\d\d){1,2}",  # 31.01.2024 or 1/31/24
    rf"\d\d?\.?[- ]?{_MONTH},?[- ]?(\d\d){{1,2}}",  # 31-Jan-24
    rf"{_MONTH} \d\d?,? \d{{4}}",  # Jan 31, 2024
)
_TIME_OF_DAY = r"[ T]\d\d?:\d\d.*"
_DATE = re.compile(rf"({'|'.join(_DATE_FORMS)})({_TIME_OF_DAY})?", re.IGNORECASE)
_DATE_IN_DIGITS = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])")  # 20240131


def non_feature_kind(table: Table, name: str, numeric: bool, options: TableOptions) -> str | None:
    """Say what a column holds if it is no feature. Gaps and stray cells do not hide that.

    Parameters
    ----------
    table : Table
    name : str
        The column.
    numeric : bool
        Whether it holds numbers.
    options : TableOptions

    Returns
    -------
    str or None
        `IDS`, `DATES`, `FREE_TEXT` or `MANY_CATEGORIES`; or None for a column that looks like a feature.
    """
    if numeric:
        return _suspect_numbers(table, name, rough_numbers(table, name, options))
    return _suspect_text(name, as_text(table.frame[name], options.missing))


def _suspect_numbers(table: Table, name: str, values: Floats) -> str | None:
    if len(values) == 0:
        return None
    if _DATE_NAME.search(name) and np.median(values) > MIN_SERIAL_DAY:
        return DATES
    if (values % 1).any():
        return None  # the rules below are for whole numbers
    distinct = np.unique(values)
    if len(distinct) > 1 and all(_DATE_IN_DIGITS.fullmatch(f"{value:.0f}") for value in distinct):
        return DATES
    if _is_named_id(name, len(distinct), len(table.frame)):
        return IDS
    if _is_counter(table, name, values, len(distinct)):
        return IDS
    return None


def _suspect_text(name: str, column: pd.Series) -> str | None:
    distinct: list[str] = column.dropna().unique().tolist()
    sample = distinct[:SAMPLE_CELLS]
    dates = sum(_DATE.fullmatch(cell) is not None for cell in sample)
    if dates > len(sample) / 2:
        return DATES
    if _is_named_id(name, len(distinct), len(column)):
        return IDS
    hardly_repeats = len(distinct) > FEW_VALUES and len(distinct) > column.count() / 2
    if hardly_repeats:
        usual_words = np.median([len(cell.split()) for cell in sample])
        return FREE_TEXT if usual_words > MAX_WORDS_IN_ID else IDS
    if len(distinct) > USUAL_CATEGORIES:
        return MANY_CATEGORIES
    return None


def _is_named_id(name: str, n_distinct: int, n_rows: int) -> bool:
    """Whether a column is named like an ID, and has too many values to be categories."""
    has_id_name = bool(_ID_NAME.search(name) or _SUBJECT_NAME.fullmatch(name))
    return has_id_name and (n_distinct > FEW_VALUES or n_distinct == n_rows)


def _is_counter(table: Table, name: str, values: Floats, n_distinct: int) -> bool:
    """Whether whole numbers hardly repeat, and their name or their order says that they count the rows."""
    if n_distinct <= FEW_VALUES or n_distinct < MIN_UNIQUE_SHARE * len(values):
        return False
    has_counter_name = name in table.unnamed or _COUNTER_NAME.search(name) is not None
    never_falls = (np.diff(values) >= 0).all()
    skips_no_number = np.ptp(values) == n_distinct - 1
    return bool(has_counter_name or never_falls or skips_no_number)
