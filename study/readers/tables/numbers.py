"""What the cells of a column mean: numbers, text or gaps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from study.config.spec import TableOptions
from study.data.names import as_name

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
_NUMBER = {mark: re.compile(pattern) for mark, pattern in _PATTERNS.items()}
_PLAIN = {mark: str.maketrans(mark, ".", other + _SPACERS) for mark, other in (".,", ",.")}
_ANY_NUMBER = re.compile(rf"[{_UNITS}]?(?:{_PATTERNS['.']}|{_PATTERNS[',']})\s?[{_UNITS}]?")


def cell_text(cell: object, decimal: str | None = None) -> str:
    """A typed cell as text, whole numbers without a decimal mark."""
    if isinstance(cell, float):
        return (
            str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else repr(float(cell)).replace(".", decimal or ".")
        )
    return str(cell).strip()


def is_number(cell: str) -> bool:
    """Whether a cell spells a number with either decimal mark."""
    return _ANY_NUMBER.fullmatch(cell.replace("−", "-")) is not None


def is_gap(cell: str) -> bool:
    return cell.lower() in NUMBER_GAPS


def as_text(column: pd.Series, missing: Sequence[str]) -> pd.Series:
    """The cells as names, NaN for gaps.

    A categorical column holds names that are no cells, such as those of folders. They stay as they are.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str").mask(column == "")
    codes, distinct = pd.factorize(column)
    names = [
        None if cell.lower() in GAPS or cell in missing or (name := as_name(cell)) in missing else name
        for cell in map(cell_text, distinct.tolist())
    ]
    return pd.Series(pd.array([*names, None], "str").take(codes), column.index, name=column.name)


@dataclass(frozen=True)
class Numbers:
    """A column of text, read as numbers.

    `cells` are its distinct cells that are no gaps, and `by_mark` their values under each decimal mark that fits
    them all, or else under both, with NaN for those that it does not fit. `codes` gives each row's cell, or −1.
    """

    cells: list[str]
    by_mark: dict[str, Floats]
    codes: Ints
    gaps: frozenset[str]  # as they were spelled, in lower case

    @classmethod
    def of(cls, column: pd.Series, options: TableOptions) -> "Numbers":
        codes, distinct = pd.factorize(column)
        every: list[str] = distinct.tolist()
        gaps = {*NUMBER_GAPS, *map(str.lower, options.missing)} - set(zeros := [*map(str.lower, options.below_limit)])
        kept = [place for place, cell in enumerate(every) if cell.lower() not in gaps]
        cells = [every[place] for place in kept]
        plain = [None if cell.lower() in zeros else cell.replace("−", "-") for cell in cells]
        for unit in _UNITS:  # a sign that all cells share
            if all(cell is None or unit in cell for cell in plain):
                plain = [cell and cell.replace(unit, "").strip() for cell in plain]
        marks = options.decimal or ".,"
        fitting = [mark for mark in marks if all(cell is None or _NUMBER[mark].fullmatch(cell) for cell in plain)]
        by_mark = {mark: np.array([_value(cell, mark, bool(fitting)) for cell in plain]) for mark in fitting or marks}
        renumbered = np.full(len(every) + 1, -1)
        renumbered[kept] = np.arange(len(kept))
        return cls(cells, by_mark, renumbered[codes], frozenset(gaps.intersection(map(str.lower, every))))

    @property
    def likeliest(self) -> Floats:
        """The cells' values under the mark that fits the most of them."""
        return min(self.by_mark.values(), key=lambda values: int(np.isnan(values).sum()))

    def by_row(self, values: Floats) -> Floats:
        return np.append(values, np.nan)[self.codes]


def _value(cell: str | None, mark: str, fits: bool) -> float:
    if cell is None:
        return 0.0
    return float(cell.translate(_PLAIN[mark])) if fits or _NUMBER[mark].fullmatch(cell) else np.nan
