"""Dates as text, and as the numbers that programs store for them."""

import re

import numpy as np

from analysis.arrays import Floats
from study.readers.tables.cells import FEW_VALUES

MIN_SERIAL_DAY = 10_000  # a spreadsheet's number for any date after 1927 is larger
MAX_ROUND_SHARE = 0.5  # of days that end in 0; amounts of money mostly do
DAYS_A_YEAR = 365
# The numbers that stand for 1990 to 2040: a spreadsheet's days, and the seconds of Unix and of SPSS.
SERIAL_RANGES = ((32_874, 51_136), (6.3e8, 2.21e9), (1.285e10, 1.443e10))
# The days of R, Stata and SAS for 2000 to 2030. Measurements are often of this size, so they must also span few years.
SMALL_SERIALS = (10_957, 25_568)
MAX_SMALL_SERIAL_YEARS = 6

_DATE_NAME = re.compile(r"(?i:(^|[^a-z])(date|datum|dob|timestamp)($|[^a-z])|_dt$|dtc$|birthda(te|y))|[a-z]Date$")
_SPAN_NAME = re.compile(r"(?i)days|weeks|months|years|since|until")  # days_since_date is no date
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE_FORMS = (
    r"\d{4}(?P<year_first>[-/.])\d\d?(?P=year_first)\d\d?",  # 2024-01-31
    r"\d\d?(?P<year_last>[-/.])\d\d?(?P=year_last)(\d\d){1,2}",  # 31.01.2024 or 1/31/24
    rf"\d\d?\.?[- ]?{_MONTH},?[- ]?(\d\d){{1,2}}",  # 31-Jan-24
    rf"{_MONTH} \d\d?,? \d{{4}}",  # Jan 31, 2024
)
_TIME_OF_DAY = r"[ T]\d\d?:\d\d.*"
_WHOLE_DATE = re.compile(rf"({'|'.join(_DATE_FORMS)})({_TIME_OF_DAY})?", re.IGNORECASE)
_PART_OF_DATE = re.compile(rf"\d\d?\.?[- ]{_MONTH}|{_MONTH}[- ]\d\d", re.IGNORECASE)  # 1-Mar, Mar-15
_DATE_IN_DIGITS = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])")  # 20240131


def is_whole_date(cell: str) -> bool:
    """Tell whether a cell gives a day, a month and a year."""
    return _WHOLE_DATE.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    """Tell whether a cell is a date, perhaps without its day or its year."""
    return is_whole_date(cell) or _PART_OF_DATE.fullmatch(cell) is not None


def are_surely_dates(name: str, values: Floats) -> bool:
    """Whether numbers are dates by their digits, or by their size together with their column's name."""
    if _DATE_NAME.search(name) and np.median(values) > MIN_SERIAL_DAY:
        return True
    if values[0] < 19_000_000 or (values % 1).any():
        return False
    distinct = np.unique(values)
    return len(distinct) > 1 and all(_DATE_IN_DIGITS.fullmatch(f"{value:.0f}") for value in distinct)


def may_be_dates(name: str, distinct: Floats) -> bool:
    """Whether a column's distinct numbers, in order, are like those that a program stores for dates."""
    if len(distinct) <= FEW_VALUES:
        return False
    least = distinct[0]
    greatest = distinct[-1]
    are_whole = not (distinct % 1).any()
    if _DATE_NAME.search(name) and not _SPAN_NAME.search(name) and are_whole and greatest - least > DAYS_A_YEAR:
        return True
    if any(first <= least and greatest <= last for first, last in SERIAL_RANGES):
        return bool(greatest > 1e6 or np.mean(distinct % 10 == 0) < MAX_ROUND_SHARE)
    first, last = SMALL_SERIALS
    spans_few_years = greatest - least <= MAX_SMALL_SERIAL_YEARS * DAYS_A_YEAR
    return bool(are_whole and first <= least and greatest <= last and spans_few_years)
