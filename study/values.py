"""What the cells of a column mean: numbers, text or gaps."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from study.cells import cell_text

GAPS = ("", "na", "n/a", "nan", "?", "#n/a", "<na>", "null")
# Among text these may be real answers.
NUMBER_GAPS = (
    *GAPS,
    "none",
    "missing",
    "n.a.",
    "-",
    "--",
    "\N{EN DASH}",
    "\N{EM DASH}",
    ".",
    "#div/0!",
    "#value!",
)
_SPACERS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
_UNITS = "%$€£"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACERS}][0-9]{{3}})+|[0-9]+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ANY_NUMBER = re.compile(rf"[{_UNITS}]?(?:{_PATTERNS['.']}|{_PATTERNS[',']})\s?[{_UNITS}]?")


def is_number(cell: str) -> bool:
    """Whether a cell spells a number with either decimal mark."""
    return _ANY_NUMBER.fullmatch(cell.replace("−", "-")) is not None


def is_gap(cell: str) -> bool:
    return cell.lower() in NUMBER_GAPS


def as_text(column: pd.Series, missing: Sequence[str]) -> pd.Series:
    """The cells as names, NaN for gaps. `1.0` is `1`, as it would be after a trip through a spreadsheet.

    A categorical column holds names that are no cells, such as those of folders. They stay as they are.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str").mask(column == "")
    if pd.api.types.is_numeric_dtype(column):
        column = column.astype(object).map(cell_text, na_action="ignore").astype("str")
    names = column.str.normalize("NFC").str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", r"\1", regex=True)
    return names.mask(column.str.lower().isin(GAPS) | column.isin(missing) | names.isin(missing))


def number_cells(column: pd.Series, missing: Sequence[str]) -> pd.Series:
    """The cells that are not gaps, without a percent or currency sign that all of them share."""
    cells = column[~(column.isna() | column.str.lower().isin(NUMBER_GAPS) | column.isin(missing))]
    cells = cells.str.replace("−", "-")
    for unit in _UNITS:
        if len(cells) and unit in cells.iloc[0] and cells.str.contains(unit, regex=False).all():
            cells = cells.str.replace(unit, "", regex=False).str.strip()
    return cells


def read_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """The cells' values with that decimal mark, NaN for those that are not such numbers."""
    valid = cells[cells.str.fullmatch(_PATTERNS[decimal])]
    plain = valid.str.replace(rf"[^0-9eE+\-{decimal}]", "", regex=True).str.replace(",", ".")
    return pd.Series(np.array(plain.tolist(), float), valid.index).reindex(cells.index)
