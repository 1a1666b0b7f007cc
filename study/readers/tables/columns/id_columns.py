"""Spot the columns that name or date rows instead of describing them.

A column of numbers is left out only where its values speak for that. Its name alone does not, nor that the file is
sorted by it. Where the evidence is weaker, the column stays a feature and gets a warning.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import pdtr

from analysis.arrays import Floats, Ints
from study.config.spec import TableOptions
from study.readers.remarks import Remark
from study.readers.tables.cells import FEW_VALUES
from study.readers.tables.columns.column_types import rough_numbers
from study.readers.tables.columns.dates import are_surely_dates, is_whole_date, may_be_dates
from study.readers.tables.columns.units import mostly_measurements_in_text
from study.readers.tables.columns.wild_values import WIDE_TABLE
from study.readers.tables.table import Table
from study.wording import listed

USUAL_CATEGORIES = 100
MIN_UNIQUE_SHARE = 0.95  # of a counter's values; a few may repeat by mistake
MIN_COUNTER_DENSITY = 0.8  # the share of the numbers in its range that occur
MAX_CHANCE = 1e-4  # that a measurement repeats as seldom as an ID does
MAX_MIDDLE_SHARE = 0.35  # of a measurement's range, for the middle half of its values; IDs spread evenly, to 0.5
MIN_ID_DIGITS = 5
MIN_SUBJECTS = 3
MAX_DOUBTED_IDS = 3  # in a table with more such columns, large whole numbers are its measurements
MAX_WORDS_IN_ID = 2
SAMPLE_CELLS = 1000

# What a column may hold instead of a feature. Each ends the phrase "Left out as".
IDS = "IDs"
DATES = "dates"
FREE_TEXT = "free text"
NUMBERS_IN_TEXT = "text around numbers"
MANY_CATEGORIES = f"having over {USUAL_CATEGORIES} categories"
# These are only doubts, and no reasons to leave a column out.
_SUBJECTS = "subjects"
_RISING = "rising"

# Names that suggest an ID even where its values repeat: `visit_id`, `USUBJID`, `MouseID`; `patient`, `Sample No.`.
_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])id$|^id[^a-z](?!.*(score|scale|level))|^(u?subj|pat|pt|study|[epsu])id$)|[a-z](ID|Id)$"
)
_SUBJECT = r"(patient|subject|subj|participant|person|proband|donor|animal|mouse|rat|sample|case|record|mrn)"
_SUBJECT_NAME = re.compile(rf"(?i){_SUBJECT}[\W_]*(id|no|nr|num|number|code)?\W*")
_SUBJECT_ID_NAME = re.compile(rf"(?i)u?({_SUBJECT}|pt)[\W_]*(id|no|nr|num|number|code)\W*")
# Names that suggest one only where they do not: `Idx`, `row`, `VisitNo`.
_COUNTER_NAME = re.compile(r"(?i:(^|[^a-z])(idx|index|no\.?|nr\.?|number|#|row)$)|[a-z](No|Nr)$")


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
        One of the reasons at the top of this module; or None for a column that looks like a feature.
    """
    if numeric:
        return _suspect_numbers(table, name, rough_numbers(table, name, options))
    return _suspect_text(name, table.text(name, options.of_column(name)))


def _suspect_numbers(table: Table, name: str, values: Floats) -> str | None:
    if len(values) == 0:
        return None
    if are_surely_dates(name, values):
        return DATES
    if not _are_whole(values):
        return None
    distinct = np.unique(values)
    if _is_named_id(name, len(distinct), len(table.frame)):
        is_unmistakable = _SUBJECT_ID_NAME.fullmatch(name) is not None
        return IDS if is_unmistakable or not _looks_measured(values, distinct) else None
    if len(distinct) <= FEW_VALUES or len(distinct) < MIN_UNIQUE_SHARE * len(values):
        return None
    if name in table.unnamed or _density(distinct) == 1:
        return IDS
    suggests_counter = _density(distinct) >= MIN_COUNTER_DENSITY or _COUNTER_NAME.search(name) is not None
    return IDS if suggests_counter and _repeats_too_seldom(values, distinct) else None


def _suspect_text(name: str, column: pd.Series) -> str | None:
    distinct = column.dropna().unique()
    sample: list[str] = distinct[:SAMPLE_CELLS].tolist()
    if sum(map(is_whole_date, sample)) > len(sample) / 2:
        return DATES
    if _is_named_id(name, len(distinct), len(column)):
        return IDS
    hardly_repeats = len(distinct) > FEW_VALUES and len(distinct) > column.count() / 2
    if (hardly_repeats or len(distinct) > USUAL_CATEGORIES) and mostly_measurements_in_text(sample):
        return NUMBERS_IN_TEXT
    if hardly_repeats:
        usual_words = np.median([len(cell.split()) for cell in sample])
        return FREE_TEXT if usual_words > MAX_WORDS_IN_ID else IDS
    if len(distinct) > USUAL_CATEGORIES:
        return MANY_CATEGORIES
    return None


def _has_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _SUBJECT_NAME.fullmatch(name) or _SUBJECT_ID_NAME.fullmatch(name))


def _is_named_id(name: str, n_distinct: int, n_rows: int) -> bool:
    """Whether a column is named like an ID, and has too many values to be categories."""
    return _has_id_name(name) and (n_distinct > FEW_VALUES or n_distinct == n_rows)


def _are_whole(values: Floats) -> bool:
    return values[0].is_integer() and bool((values == np.floor(values)).all())


def _density(distinct: Floats) -> float:
    """The share of the whole numbers in their range that occur."""
    return float(len(distinct) / (distinct[-1] - distinct[0] + 1))


def _looks_measured(values: Floats, distinct: Floats) -> bool:
    """Whether whole numbers repeat, and crowd in the middle of a range that they mostly fill."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    is_peaked = upper - lower < MAX_MIDDLE_SHARE * (distinct[-1] - distinct[0])
    return bool(is_peaked and len(distinct) < MIN_UNIQUE_SHARE * len(values) and _density(distinct) > 0.5)


def _repeats_too_seldom(values: Floats, distinct: Floats) -> bool:
    """Whether a measurement would repeat more often, even one that spreads evenly over the same range."""
    n_possible = distinct[-1] - distinct[0] + 1
    expected_distinct = -n_possible * math.expm1(len(values) * math.log1p(-1 / n_possible))
    expected_repeats = max(0, len(values) - expected_distinct)
    return bool(pdtr(len(values) - len(distinct), expected_repeats) < MAX_CHANCE)


def doubts_about_features(
    table: Table, names: Sequence[str], numeric: Collection[str], options: TableOptions
) -> Iterator[Remark]:
    """Warn of the features among `names` that may name subjects, name rows, or be dates."""
    names_by_doubt = defaultdict(list)
    for name in names:
        if name in numeric:
            doubt = _doubt_about_numbers(name, rough_numbers(table, name, options))
        else:
            counts = table.text(name, options.of_column(name)).value_counts()
            doubt = _SUBJECTS if _has_id_name(name) and len(counts) >= MIN_SUBJECTS and counts.max() > 1 else None
        names_by_doubt[doubt].append(name)

    for name in names_by_doubt[_SUBJECTS][:MAX_DOUBTED_IDS]:
        text = (
            f"{name!r} is a feature, but may name subjects that have several rows each. If so, every score is too "
            "high; give it to --group."
        )
        yield Remark(text, [name], "leak")
    ids = names_by_doubt[IDS]
    if 0 < len(ids) <= MAX_DOUBTED_IDS:
        text = f"Read as features, though they hardly repeat and may be IDs: {listed(ids)}."
        yield Remark(f"{text} If so, give one to --id, or --drop it.", ids)
    for name in names_by_doubt[_RISING][:MAX_DOUBTED_IDS]:
        text = f"The rows are sorted by {name!r}, which was read as a feature. If it only numbers them, --drop it."
        yield Remark(text, [name], "note")
    dates = names_by_doubt[DATES]
    if dates and len(numeric) <= WIDE_TABLE:
        text = f"Read as features, though they may be dates that were stored as numbers: {listed(dates, 20)}."
        yield Remark(f"{text} If so, --drop them.", dates)


def _doubt_about_numbers(name: str, values: Floats) -> str | None:
    if len(values) == 0 or (abs(values[0]) < 10_000 and not values[0].is_integer()):
        return None  # the usual answer, found quickly
    distinct, counts = np.unique(values, return_counts=True)
    if may_be_dates(name, distinct):
        return DATES
    if len(distinct) < MIN_SUBJECTS or not _are_whole(distinct):
        return None
    if len(distinct) >= MIN_UNIQUE_SHARE * len(values):
        if len(distinct) <= FEW_VALUES:
            return None
        if _may_be_ids(values, distinct):
            return IDS
        return _RISING if (np.diff(values) >= 0).all() else None
    return _SUBJECTS if _has_id_name(name) or _numbers_subjects(values, distinct, counts) else None


def _may_be_ids(values: Floats, distinct: Floats) -> bool:
    """Whether numbers that hardly repeat do so too seldom for a measurement, or all have many digits."""
    n_digits = {len(f"{value:.0f}") for value in distinct[[0, -1]]}
    are_round = np.mean(distinct % 10 == 0) > 0.5
    # Random numbers of six digits include a few of five, and the sizes of measurements differ far more.
    spread_evenly = distinct[len(distinct) // 2] - distinct[0] > (distinct[-1] - distinct[0]) / 3
    are_long = max(n_digits) >= MIN_ID_DIGITS if len(n_digits) == 1 else max(n_digits) > MIN_ID_DIGITS and spread_evenly
    have_many_digits = are_long and not are_round
    return bool(have_many_digits or _repeats_too_seldom(values, distinct))


def _numbers_subjects(values: Floats, distinct: Floats, counts: Ints) -> bool:
    """Whether numbers count something of which each has the same number of rows, or a block of rows."""
    if _density(distinct) < MIN_COUNTER_DENSITY or len(distinct) <= MIN_SUBJECTS + 1:
        return False
    have_equal_rows = np.mean(counts == np.median(counts)) >= 0.8 and np.median(counts) > 1
    are_in_blocks = np.count_nonzero(np.diff(values)) == len(distinct) - 1
    if len(distinct) <= FEW_VALUES:
        return bool(have_equal_rows and are_in_blocks)
    return bool(have_equal_rows or (are_in_blocks and distinct[0] in (0, 1) and _density(distinct) == 1))
