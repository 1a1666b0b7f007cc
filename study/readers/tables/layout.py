"""Find the table among the lines of a file: its header, its rows, and what surrounds them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.tables.files import Line
from study.readers.tables.header import is_likely_header, is_surely_header
from study.readers.tables.numbers import is_number
from study.wording import joined

MAX_LINES_IN_NOTE = 10
_SUMMARY_WORD = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    """The cells of a table, without what surrounds it in its file.

    Attributes
    ----------
    header : list of str
        One cell a column. All are empty if the table has no header.
    columns : list of tuple of str
        Each column's cells, one a row.
    line_numbers : list of int
        Where each row stands in the file.
    """

    header: list[str]
    columns: list[tuple[str, ...]]
    line_numbers: list[int]


def find_grid(file_name: str, lines: Sequence[Line], options: TableOptions, notes: list[str]) -> Grid:
    """Find the table in a file's lines. Whatever is skipped or guessed is added to `notes`."""
    if not lines:
        raise StudyError(f"{file_name} is empty")
    width = _usual_width(lines)
    table_lines = _without_surroundings(file_name, lines, width, notes)

    top = table_lines[0]
    if _starts_with_header(file_name, table_lines, options, notes):
        header = top.cells
        body = [line for line in table_lines if line.cells != header]  # files that were joined repeat their header
    else:
        header = [""] * width
        body = list(table_lines)
    if not body:
        raise StudyError(f"{file_name} has a header but no rows")

    columns = _split_into_columns(file_name, body, width)
    header = _align_header(file_name, Line(top.number, header), columns)
    used = _between_margins(header, columns)
    return Grid(header[used], columns[used], [line.number for line in body])


def _usual_width(lines: Sequence[Line]) -> int:
    """The commonest number of cells in a line. The larger wins a tie."""
    lines_by_width = Counter(len(line.cells) for line in lines)
    return max(lines_by_width, key=lambda width: (lines_by_width[width], width))


def _count_filled(line: Line) -> int:
    return len(line.cells) - line.cells.count("")


def _without_surroundings(file_name: str, lines: Sequence[Line], width: int, notes: list[str]) -> Sequence[Line]:
    """Skip titles and comments above the table, and totals and footnotes below it. At least one line stays."""
    usually_filled = sorted(map(_count_filled, lines))[len(lines) // 2]
    start = 0
    while start < len(lines) - 1 and _is_above_table(lines, start, width, usually_filled):
        start += 1
    stop = len(lines)
    while stop > start + 1 and _is_below_table(lines, start, stop - 1, usually_filled):
        stop -= 1

    skipped = [str(line.number) for line in (*lines[:start], *lines[stop:])]
    if skipped:
        numbers = joined(skipped, MAX_LINES_IN_NOTE)
        notes.append(f"Lines above or below the table in {file_name} were skipped: {numbers}.")
    return lines[start:stop]


def _is_above_table(lines: Sequence[Line], position: int, width: int, usually_filled: int) -> bool:
    """Whether the line at `position` is a title or a comment, given that all before it are."""
    line = lines[position]
    filled = _count_filled(line)
    has_table_width = len(line.cells) == width
    if has_table_width and filled > 1 and any(map(is_number, line.cells)):
        return False  # a row of data, however many gaps it has
    if filled <= usually_filled / 2:
        return True
    # A title may hold delimiters, and so be as full as a row. Then only the header below it gives it away.
    return not has_table_width and is_surely_header(lines[position + 1].cells, lines[position + 2 :])


def _is_below_table(lines: Sequence[Line], start: int, position: int, usually_filled: int) -> bool:
    """Whether the line at `position` is a comment, a footnote or a total of the table that begins at `start`."""
    line = lines[position]
    first_cell = next(cell for cell in line.cells if cell)
    if first_cell.startswith("# "):
        return True
    if _count_filled(line) == 1 and usually_filled > 1 and not is_number(first_cell):
        return True
    if _SUMMARY_WORD.fullmatch(first_cell):
        # A word such as `average` that other rows hold too is one of the table's values.
        rows_above = lines[start + 1 : position]
        return not any(first_cell in row.cells for row in rows_above)
    return False


def _starts_with_header(file_name: str, lines: Sequence[Line], options: TableOptions, notes: list[str]) -> bool:
    """Whether the table's first line is its header. A guess that may surprise the user is added to `notes`."""
    if options.header is not None:
        return options.header
    top, *body = lines
    # A user who gives names expects no header, so it takes more to find one.
    is_header = is_surely_header if options.names else is_likely_header
    if is_header(top.cells, body):
        if sum(map(is_number, top.cells)) >= len(top.cells) / 2:
            notes.append(f"Line {top.number} of {file_name} was read as its header; see --set table.header=false.")
        return True
    if not options.names:
        notes.append(f"{file_name} was read as having no header line; --set table.header=true says that it has one.")
    return False


def _split_into_columns(file_name: str, body: Sequence[Line], width: int) -> list[tuple[str, ...]]:
    """Turn rows into `width` columns. A row may end in further cells only if they are empty."""
    for line in body:
        if len(line.cells) < width or any(line.cells[width:]):
            raise StudyError(
                f"{file_name}, line {line.number} has {len(line.cells)} cells, but most lines have {width}. Mend it, "
                "or name the delimiter, as in --set table.delimiter=tab."
            )
    rows = (line.cells[:width] for line in body)
    return list(zip(*rows, strict=True))


def _align_header(file_name: str, header: Line, columns: Sequence[Sequence[str]]) -> list[str]:
    """Give the header exactly one cell a column."""
    width = len(columns)
    cells = header.cells
    if len(cells) == width - 1 and any(columns[-1]):
        cells = ["", *cells]  # as R writes it: the names of the rows have no header
    has_name_without_column = any(cells[width:])
    has_column_without_name = any(any(column) for column in columns[len(cells) :])
    if has_name_without_column or has_column_without_name:
        raise StudyError(
            f"{file_name}: the header on line {header.number} has {len(cells)} cells, but the rows have {width}"
        )
    padding = [""] * (width - len(cells))
    return cells[:width] + padding


def _between_margins(header: Sequence[str], columns: Sequence[Sequence[str]]) -> slice:
    """The columns from the first to the last that has a name or a cell."""
    if not any(header):
        return slice(None)  # without a header only its position names a column, so the empty ones count
    used = [position for position, column in enumerate(columns) if header[position] or any(column)]
    return slice(used[0], used[-1] + 1)
