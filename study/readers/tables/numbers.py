"""What the cells of a column mean: numbers, text or gaps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from study.config.spec import TableOptions
from study.data.names import as_name

# Gaps in any column, in lower case.
GAPS = ("", "na", "n/a", "nan", "?", "#n/a", "<na>", "null")
# Gaps in a column of numbers. Among text, the further ones may be real answers.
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

DECIMAL_MARKS = (".", ",")
OTHER_MARK = {".": ",", ",": "."}  # where one is the decimal mark, the other may mark thousands
_THOUSANDS_SPACERS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
_UNITS = "%$€£"
_MAX_WHOLE_FLOAT = 1e15  # beyond this, a float's last digits may not be those that were typed


def _number_pattern(mark: str) -> str:
    """The regular expression for a number with that decimal mark."""
    in_thousands = rf"[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}{_THOUSANDS_SPACERS}][0-9]{{3}})+"
    whole_part = rf"(?:{in_thousands}|[0-9]+)"
    digits = rf"(?:{whole_part}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    exponent = r"(?:[eE][+-]?[0-9]+)?"
    return rf"[+-]?{digits}{exponent}"


_NUMBER = {mark: re.compile(_number_pattern(mark)) for mark in DECIMAL_MARKS}
_ANY_NUMBER = re.compile(rf"[{_UNITS}]?(?:{_number_pattern('.')}|{_number_pattern(',')})\s?[{_UNITS}]?")
# For `str.translate`: the decimal mark becomes a point, and the marks between thousands go.
_TO_PYTHON = {mark: str.maketrans(mark, ".", OTHER_MARK[mark] + _THOUSANDS_SPACERS) for mark in DECIMAL_MARKS}


def cell_text(cell: object, decimal: str | None = None) -> str:
    """Spell a typed cell as text. A whole number gets no decimal mark, and any other gets `decimal` or a point."""
    if not isinstance(cell, float):
        return str(cell).strip()
    if cell.is_integer() and abs(cell) < _MAX_WHOLE_FLOAT:
        return str(int(cell))
    return repr(float(cell)).replace(".", decimal or ".")


def is_number(cell: str) -> bool:
    """Tell whether a cell spells a number, with either decimal mark and perhaps a unit.

    Examples
    --------
    >>> [is_number(cell) for cell in ("1.5", "1.200,5", "12 %", "4a")]
    [True, True, True, False]
    """
    return _ANY_NUMBER.fullmatch(cell.replace("−", "-")) is not None


def is_gap(cell: str) -> bool:
    """Tell whether a cell would be a gap in a column of numbers."""
    return cell.lower() in NUMBER_GAPS


def as_text(column: pd.Series, missing: Sequence[str]) -> pd.Series:
    """Read a column's cells as names.

    A categorical column holds names that are no cells, such as those of folders. They stay as they are.

    Parameters
    ----------
    column : Series
        Cells of any type.
    missing : sequence of str
        The cells that are gaps, beside the usual `GAPS`.

    Returns
    -------
    Series of str
        The names, with NaN for gaps.

    Examples
    --------
    >>> as_text(pd.Series(["1.0", "n/a", "left", "-9"]), missing=["-9"]).tolist()
    ['1', nan, 'left', nan]
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str").mask(column == "")
    codes, distinct = pd.factorize(column)
    names = [_name_or_gap(cell_text(cell), missing) for cell in distinct.tolist()]
    names.append(None)  # for the code −1, which pandas gives to its own gaps
    return pd.Series(pd.array(names, "str").take(codes), column.index, name=column.name)


def _name_or_gap(cell: str, missing: Sequence[str]) -> str | None:
    if cell.lower() in GAPS or cell in missing:
        return None
    name = as_name(cell)
    return None if name in missing else name


@dataclass(frozen=True)
class NumberColumn:
    """A column of text, read as numbers. Each distinct cell is read only once.

    Attributes
    ----------
    cells : list of str
        The distinct cells that are no gaps.
    by_mark : dict of str to (cells,) float array
        Their values under each decimal mark that fits them all. If no mark does, their values under every mark,
        with NaN for the cells that it does not fit.
    codes : (rows,) int array
        Each row's position in `cells`, or −1 for a gap.
    gaps : frozenset of str
        The gaps as they were spelled, in lower case.
    """

    cells: list[str]
    by_mark: dict[str, Floats]
    codes: Ints
    gaps: frozenset[str]

    @classmethod
    def parse(cls, column: pd.Series, options: TableOptions) -> "NumberColumn":
        """Read a column of text with the user's gaps, detection limits and decimal mark."""
        below_limit = {cell.lower() for cell in options.below_limit}
        missing = {cell.lower() for cell in options.missing}
        gaps = {*NUMBER_GAPS, *missing} - below_limit

        distinct_codes, distinct = pd.factorize(column)
        distinct_cells: list[str] = distinct.tolist()
        kept = [position for position, cell in enumerate(distinct_cells) if cell.lower() not in gaps]
        cells = [distinct_cells[position] for position in kept]
        renumbered = np.full(len(distinct_cells) + 1, -1)  # the last is for the code −1
        renumbered[kept] = np.arange(len(kept))

        marks = (options.decimal,) if options.decimal else DECIMAL_MARKS
        return cls(
            cells=cells,
            by_mark=_values_by_mark(_bare_numbers(cells, below_limit), marks),
            codes=renumbered[distinct_codes],
            gaps=frozenset(gaps.intersection(map(str.lower, distinct_cells))),
        )

    @property
    def likeliest(self) -> Floats:
        """(cells,): the values under the mark that fits the most cells."""
        return min(self.by_mark.values(), key=lambda values: int(np.isnan(values).sum()))

    @property
    def words(self) -> list[str]:
        """The cells that have no likeliest value and are no number under the other mark either."""
        unread = np.flatnonzero(np.isnan(self.likeliest))
        return [self.cells[position] for position in unread if not is_number(self.cells[position])]

    def by_row(self, values: Floats) -> Floats:
        """Spread the (cells,) values over the (rows,) of the column, with NaN for gaps."""
        return np.append(values, np.nan)[self.codes]


def _bare_numbers(cells: Sequence[str], below_limit: set[str]) -> list[str | None]:
    """The cells with a plain minus, and without a unit that all share. None stands for a value below the limit."""
    bare = [None if cell.lower() in below_limit else cell.replace("−", "-") for cell in cells]
    for unit in _UNITS:
        if all(cell is None or unit in cell for cell in bare):
            bare = [None if cell is None else cell.replace(unit, "").strip() for cell in bare]
    return bare


def _values_by_mark(cells: Sequence[str | None], marks: Sequence[str]) -> dict[str, Floats]:
    """See `NumberColumn.by_mark`."""
    by_mark = {}
    for mark in marks:
        if all(cell is None or _NUMBER[mark].fullmatch(cell) for cell in cells):
            by_mark[mark] = np.array([_value(cell, mark) for cell in cells])
    if not by_mark:
        for mark in marks:
            by_mark[mark] = np.array([_value_or_nan(cell, mark) for cell in cells])
    return by_mark


def _value(cell: str | None, mark: str) -> float:
    """The value of a cell that the mark is known to fit."""
    return 0.0 if cell is None else float(cell.translate(_TO_PYTHON[mark]))


def _value_or_nan(cell: str | None, mark: str) -> float:
    fits = cell is None or _NUMBER[mark].fullmatch(cell)
    return _value(cell, mark) if fits else np.nan
