"""Read a column of text as numbers, with the user's gaps, limits of detection and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from study.config.table_options import ColumnOptions
from study.readers.tables.cells import (
    DECIMAL_MARKS,
    LIMIT_SIGN,
    NUMBER_BY_MARK,
    OTHER_MARK,
    SYMBOLS,
    THOUSANDS_SPACERS,
    in_ascii,
    is_gap,
    is_number,
)

# The units of durations. Each is read as a number of its last part, and a cell of three parts always as h:mm:ss.
HOURS_MINUTES_SECONDS = "h:mm:ss"
MINUTES_SECONDS = "mm:ss"
HOURS_MINUTES = "h:mm"
CLOCK_UNITS = (HOURS_MINUTES_SECONDS, MINUTES_SECONDS, HOURS_MINUTES)
DURATION = re.compile(
    r"(?:(?P<days>\d+) days?,? )?(?P<first>\d+):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<rest>[.,]\d+)?"
)

_SHARE_OF_LOWER_LIMIT = {"limit": 1.0, "half": 0.5, "zero": 0.0, "missing": np.nan}
# For `str.translate`: the decimal mark becomes a point, and the marks between thousands go.
_TO_PYTHON = {mark: str.maketrans(mark, ".", OTHER_MARK[mark] + THOUSANDS_SPACERS) for mark in DECIMAL_MARKS}


class _Bare(NamedTuple):
    """What is left of a cell without its sign of a limit and its unit, and what that is multiplied by."""

    digits: str
    factor: float = 1.0


@dataclass(frozen=True)
class NumberColumn:
    """A column of text, read as numbers. Each distinct cell is read only once.

    Attributes
    ----------
    cells : list of str
        The distinct cells that are no gaps.
    by_mark : dict of str to (cells,) float array
        The values of their digits under each decimal mark that fits them all. If no mark does, those under every
        mark, with NaN for the cells that it does not fit.
    factors : (cells,) float array
        What the cells' units and limits multiply those by.
    codes : (rows,) int array
        Each row's position in `cells`, or −1 for a gap.
    gaps : frozenset of str
        The gaps as they were spelled, in lower case.
    """

    cells: list[str]
    by_mark: dict[str, Floats]
    factors: Floats
    codes: Ints
    gaps: frozenset[str]

    @classmethod
    def parse(cls, column: pd.Series, rules: ColumnOptions, decimal: str | None) -> "NumberColumn":
        """Read a column of text by its rules, with the decimal mark if that is known."""
        zeros = {cell.lower() for cell in rules.below_limit}
        missing = {cell.lower() for cell in rules.missing}

        distinct_codes, distinct = pd.factorize(column)
        cells: list[str] = []
        gaps = set()
        renumbered = np.full(len(distinct) + 1, -1)  # the last is for the code −1
        for position, cell in enumerate(distinct.tolist()):
            lower_case = cell.lower()
            if (lower_case in missing or is_gap(cell)) and lower_case not in zeros:
                gaps.add(lower_case)
            else:
                renumbered[position] = len(cells)
                cells.append(cell)

        bare = [_Bare("0", 0.0) if cell.lower() in zeros else _bare(cell, rules) for cell in cells]
        marks = (decimal,) if decimal else DECIMAL_MARKS
        return cls(
            cells=cells,
            by_mark=_values_by_mark(_without_shared_symbol(bare), marks),
            factors=np.array([cell.factor for cell in bare]),
            codes=renumbered[distinct_codes],
            gaps=frozenset(gaps),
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
        """Spread the (cells,) values, times their factors, over the (rows,) of the column, with NaN for gaps."""
        return np.append(values * self.factors, np.nan)[self.codes]


def _bare(cell: str, rules: ColumnOptions) -> _Bare:
    text = in_ascii(cell)
    factor = 1.0
    sign = LIMIT_SIGN.match(text) if rules.limits else None
    if rules.limits and sign is not None:
        text = text[sign.end() :]
        if sign["below"] or rules.limits == "missing":
            factor = _SHARE_OF_LOWER_LIMIT[rules.limits]

    for unit in sorted(rules.unit, key=len, reverse=True):  # so that mg is not taken for g
        if unit in CLOCK_UNITS:
            return _bare_duration(text, unit, factor * rules.unit[unit])
        if text.endswith(unit):
            return _Bare(text.removesuffix(unit).rstrip(), factor * rules.unit[unit])
    return _Bare(text, factor)


def _bare_duration(text: str, unit: str, factor: float) -> _Bare:
    """The whole value goes into the factor, since a duration says nothing of the column's decimal mark."""
    parts = DURATION.fullmatch(text)
    if parts is None or (unit == HOURS_MINUTES_SECONDS and parts["third"] is None):
        return _Bare(text if text == "0" else "")  # any other bare number is in a unit that nobody has named
    fraction = float(parts["rest"].replace(",", ".")) if parts["rest"] else 0.0
    value = 60 * int(parts["first"]) + int(parts["second"])
    if parts["third"] is None:
        return _Bare("1", factor * (value + fraction))
    minutes = 24 * 60 * int(parts["days"] or 0) + value
    seconds = 60 * minutes + int(parts["third"]) + fraction
    return _Bare("1", factor * (seconds / 60 if unit == HOURS_MINUTES else seconds))


def _without_shared_symbol(cells: Sequence[_Bare]) -> list[str]:
    """The cells' digits, without a percent or currency sign that all have."""
    digits = [cell.digits for cell in cells]
    for symbol in SYMBOLS:
        if all(symbol in cell.digits or cell.factor == 0 for cell in cells):
            digits = [text.replace(symbol, "").strip() for text in digits]
    return digits


def _values_by_mark(cells: Sequence[str], marks: Sequence[str]) -> dict[str, Floats]:
    """See `NumberColumn.by_mark`."""
    by_mark = {}
    for mark in marks:
        if all(map(NUMBER_BY_MARK[mark].fullmatch, cells)):
            by_mark[mark] = np.array([_value(cell, mark) for cell in cells])
    if not by_mark:
        for mark in marks:
            fits = NUMBER_BY_MARK[mark].fullmatch
            by_mark[mark] = np.array([_value(cell, mark) if fits(cell) else np.nan for cell in cells])
    return by_mark


def _value(cell: str, mark: str) -> float:
    """The value of a cell that the mark is known to fit."""
    return float(cell.translate(_TO_PYTHON[mark]))
