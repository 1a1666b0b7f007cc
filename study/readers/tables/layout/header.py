"""Tell whether a line is a header, and make column names of its cells.

A header differs from the rows below it. Two kinds of column can show that: in a column of numbers, the top cell is a
word; in a column of categories, the top cell is none of the categories.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from study.readers.tables.cells import ABOVE_LIMIT_WORD, BELOW_LIMIT_WORD, gives_limit, is_gap, is_number
from study.readers.tables.lines import Line
from study.wording import listed

# How much of the table is looked at: about so many cells, within these numbers of rows.
SAMPLE_CELLS = 20_000
MIN_SAMPLE_ROWS = 10
MAX_SAMPLE_ROWS = 200
MIN_NUMBERED_COLUMNS = 3  # a row of data may well read 0, 1
_NO_RESULT = re.compile(r"(?i)pending|not \w+|unknown|cancell?ed|failed|refused|insufficient|ha?emoly[sz]ed|qns|tbd")
_UNNAMED_BY_PANDAS = re.compile(r"Unnamed: \d+")


class _Column(NamedTuple):
    """A cell of the line in question, and a sample of the cells below it that are no gaps."""

    position: int
    top: str
    below: list[str]

    def holds_numbers(self) -> bool:
        return sum(is_number(cell) or gives_limit(cell) for cell in self.below) > len(self.below) / 2

    def holds_categories(self) -> bool:
        """Whether the cells repeat, twice each on average."""
        return bool(self.below) and len(set(self.below)) <= len(self.below) / 2

    def has_word_on_top(self) -> bool:
        has_letter = any(character.isalpha() for character in self.top)
        return has_letter and not is_number(self.top) and not is_gap(self.top)

    def has_result_on_top(self) -> bool:
        """Whether the top cell could be a measurement, though not a plain one."""
        if any(word.fullmatch(self.top) for word in (BELOW_LIMIT_WORD, ABOVE_LIMIT_WORD, _NO_RESULT)):
            return True
        return is_number(self.top) or gives_limit(self.top)

    def top_recurs_in(self, body: Sequence[Line]) -> bool:
        return any(self.position < len(line.cells) and line.cells[self.position] == self.top for line in body)


def is_likely_header(cells: Sequence[str], body: Sequence[Line]) -> bool:
    """Tell whether the line of `cells` is more likely the header of `body` than its first row."""
    number_columns = []
    category_columns = []
    for column in _sample_columns(cells, body):
        if column.holds_numbers():
            number_columns.append(column)
        elif column.holds_categories() and not is_gap(column.top):
            category_columns.append(column)

    if not number_columns and not category_columns:
        return True  # nothing tells, and most tables have a header
    if any(column.has_word_on_top() for column in number_columns):
        return True
    if category_columns and not any(column.top_recurs_in(body) for column in category_columns):
        return True
    return _counts_from_zero(cells)


def is_surely_header(cells: Sequence[str], body: Sequence[Line]) -> bool:
    """Tell whether the line of `cells` has words above most of the columns of numbers in `body`."""
    number_columns = [column for column in _sample_columns(cells, body) if column.holds_numbers()]
    words = sum(column.has_word_on_top() for column in number_columns)
    return words > len(number_columns) / 2


def is_further_header(cells: Sequence[str], body: Sequence[Line]) -> bool:
    """Tell whether a line below the header still belongs to it, as one of units or of a survey's questions does.

    A case whose results all read "pending" has words above the numbers too. But other rows share its class.
    """
    if sum(map(is_number, cells)) > len(cells) / 2:
        return False  # the usual answer, found quickly
    columns = _sample_columns(cells, body)
    number_columns = [column for column in columns if column.holds_numbers()]
    other_columns = [column for column in columns if not column.holds_numbers() and not is_gap(column.top)]
    n_words = sum(column.has_word_on_top() for column in number_columns)
    if n_words == 0 or any(column.has_result_on_top() for column in number_columns):
        return False
    if not other_columns:
        return True
    has_enough_words = n_words > max(1, len(number_columns) / 2)
    return has_enough_words and not any(column.top_recurs_in(body) for column in other_columns)


def joined_header(names: Sequence[str], above: Sequence[Sequence[str]]) -> list[str]:
    """Fill the empty names from the lines above them, and put its heading before a name that occurs twice.

    Examples
    --------
    >>> joined_header(["", "ALT", "AST", "ALT"], above=[["mouse", "Day 1", "", "Day 8"]])
    ['mouse', 'Day 1 ALT', 'AST', 'Day 8 ALT']
    """
    joined = list(names)
    for headings in reversed(above):
        n_uses = Counter(joined)
        heading = ""
        for position, cell in enumerate(headings[: len(joined)]):
            heading = cell or heading  # a heading that spans several columns stands only above the first
            name = joined[position]
            if not name:
                joined[position] = cell
            elif n_uses[name] > 1 and heading:
                joined[position] = f"{heading} {name}"
    return joined


def _sample_columns(cells: Sequence[str], body: Sequence[Line]) -> list[_Column]:
    """Pair each of a line's cells with the first cells below it."""
    n_rows = max(MIN_SAMPLE_ROWS, min(MAX_SAMPLE_ROWS, SAMPLE_CELLS // len(cells)))
    rows = [line.cells for line in body[:n_rows]]
    # As R writes a table, the first column holds the names of the rows and has no cell in the header.
    has_row_names = bool(rows) and len(rows[0]) == len(cells) + 1 and rows[0][-1] != ""
    columns = []
    for position, top in enumerate(cells, start=1 if has_row_names else 0):
        below = [row[position] for row in rows if position < len(row) and not is_gap(row[position])]
        columns.append(_Column(position, top, below))
    return columns


def _counts_from_zero(cells: Sequence[str]) -> bool:
    """Whether the cells read 0, 1, 2 and so on, which is the header that pandas gives to a bare array."""
    filled = [cell for cell in cells if cell]
    return len(filled) >= MIN_NUMBERED_COLUMNS and filled == [str(number) for number in range(len(filled))]


def column_names(header: Sequence[str], notes: list[str]) -> tuple[list[str], frozenset[str]]:
    """Make distinct names of a header's cells. Return them, and the names that were made up for empty cells.

    Examples
    --------
    >>> column_names(["", "dose", "dose"], notes=[])
    (['column 1', 'dose', 'dose (column 3)'], frozenset({'column 1'}))
    """
    names = []
    taken = set()
    made_up = set()
    renamed = []
    for number, cell in enumerate(header, start=1):
        name = " ".join(cell.split())
        if not name or _UNNAMED_BY_PANDAS.fullmatch(name):
            name = f"column {number}"
            made_up.add(name)
        while name in taken:
            name = f"{name} (column {number})"
            renamed.append(name)
        names.append(name)
        taken.add(name)
    if renamed:
        notes.append(f"Columns that repeat a name were renamed: {listed(renamed)}.")
    return names, frozenset(made_up)
