"""Find the table among the lines of a file: its header, its rows, and what surrounds them."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Ints, Mask
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.remarks import places
from study.readers.tables.cells import is_number
from study.readers.tables.layout.header import is_further_header, is_likely_header, is_surely_header, joined_header
from study.readers.tables.lines import Line, Lines
from study.wording import joined

MAX_LINES_IN_NOTE = 10
MAX_HEADER_LINES = 5
MIN_EMPTY_LINES_BEFORE_STRAYS = 2
QUALTRICS_MARK = '{"ImportId"'  # starts the last line of that tool's header
_SUMMARY_WORD = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    """The cells of a table, without what surrounds it in its file.

    Attributes
    ----------
    header : list of str
        One cell a column. All are empty if the table has no header.
    blocks : list of pyarrow.StringArray
        Each has the cells of some rows, row after row.
    row_numbers : (rows,) int array
        Where each row stands in the file.
    used : range
        The columns from the first to the last that has a name or a cell.
    skipped : tuple of Line
        The titles and further header lines next to the header.
    has_long_header : bool
        Whether there are such further lines.
    """

    header: list[str]
    blocks: list[pa.StringArray]
    row_numbers: Ints
    used: range
    skipped: tuple[Line, ...] = ()
    has_long_header: bool = False


def find_grid(file_name: str, lines: Lines, options: TableOptions, notes: list[str], transposed: bool = False) -> Grid:
    """Find the table in a file's lines. Whatever is skipped or guessed is added to `notes`.

    A file that will be `transposed` has exactly one line of names. Any others that hold words are about the samples.
    """
    lines = _without_named_lines(file_name, lines, options, notes)
    if not lines:
        raise StudyError(f"{file_name} is empty")
    width = _usual_width(lines)
    start, stop = _extent(file_name, lines, width, options.header_line is not None, notes)
    titles = list(lines[max(0, start - MAX_HEADER_LINES) : start])
    lines = lines[start:stop]

    if transposed:
        n_header_lines = int(options.header is not False)
    elif _starts_with_header(file_name, lines, options, notes):
        n_header_lines = 1 if options.header else _count_header_lines(lines)
    else:
        n_header_lines = 0
    header_lines = list(lines[:n_header_lines])
    header = _one_header(file_name, header_lines, options, notes) if header_lines else Line(0, [""] * width)
    body = _without_repeats_of(header_lines, lines[n_header_lines:])
    if not body:
        raise StudyError(f"{file_name} has a header but no rows")

    blocks = _rectangular_blocks(file_name, body, width)
    has_cell = _columns_with_a_cell(blocks, width)
    names = _align_header(file_name, header, has_cell)
    skipped = [line for line in (*titles, *header_lines) if line.number != header.number]
    return Grid(names, blocks, body.numbers, _between_margins(names, has_cell), tuple(skipped), n_header_lines > 1)


def _without_named_lines(file_name: str, lines: Lines, options: TableOptions, notes: list[str]) -> Lines:
    """Leave out the lines that the user named, and all above the header that the user named."""
    is_named = np.isin(lines.numbers, options.skip_lines)
    if is_named.any():
        notes.append(f"table.skip_lines left out {places('line', lines.numbers[is_named])} of {file_name}.")
        lines = lines.where(~is_named)
    if options.header_line is None:
        return lines
    if options.header_line not in lines.numbers:
        raise StudyError(f"table.header_line: line {options.header_line} of {file_name} is empty, or beyond its end")
    return lines[int(np.searchsorted(lines.numbers, options.header_line)) :]


def _usual_width(lines: Lines) -> int:
    """The commonest number of cells in a line. The larger wins a tie."""
    lines_by_width = np.bincount(lines.widths)
    return int(np.flatnonzero(lines_by_width == lines_by_width.max())[-1])


def _extent(file_name: str, lines: Lines, width: int, starts_at_top: bool, notes: list[str]) -> tuple[int, int]:
    """The positions between the titles above the table, and the totals and footnotes below it. One line stays."""
    usually_filled = int(np.sort(lines.n_filled)[len(lines) // 2])
    start = 0
    while not starts_at_top and start < len(lines) - 1 and _is_above_table(lines, start, width, usually_filled):
        start += 1
    stop = _first_stray(lines, start, usually_filled)
    while stop > start + 1 and _is_below_table(lines, start, stop - 1, usually_filled):
        stop -= 1

    skipped = [str(number) for number in (*lines.numbers[:start], *lines.numbers[stop:])]
    if skipped:
        numbers = joined(skipped, MAX_LINES_IN_NOTE)
        notes.append(f"Lines above or below the table in {file_name} were skipped: {numbers}.")
    return start, stop


def _is_above_table(lines: Lines, position: int, width: int, usually_filled: int) -> bool:
    """Whether the line at `position` is a title or a comment, given that all before it are."""
    cells = lines[position].cells
    filled = lines.n_filled[position]
    has_table_width = len(cells) == width
    if has_table_width and filled > 1 and any(map(is_number, cells)):
        return False  # a row of data, however many gaps it has
    if filled <= usually_filled / 2:
        return True
    # A title may hold delimiters, and so be as full as a row. Then only the header below it gives it away.
    return not has_table_width and is_surely_header(lines[position + 1].cells, lines[position + 2 :])


def _first_stray(lines: Lines, start: int, usually_filled: int) -> int:
    """The position from which a few cells, set apart by empty lines, end the file; or else the number of lines."""
    last_full = int(np.flatnonzero(lines.n_filled > usually_filled / 2)[-1])
    for position in range(max(last_full, start + 1) + 1, len(lines)):
        n_empty_above = lines.numbers[position] - lines.numbers[position - 1] - 1
        if n_empty_above >= MIN_EMPTY_LINES_BEFORE_STRAYS:
            may_be_cases = any(_may_be_case(line, lines[start:position]) for line in lines[position:])
            return len(lines) if may_be_cases else position
    return len(lines)


def _may_be_case(line: Line, above: Lines) -> bool:
    """Whether a line has several numbers, or a word beside other cells that the table has too, such as a class."""
    cells = [cell for cell in line.cells if cell]
    words = [cell for cell in cells if not is_number(cell)]
    return len(cells) - len(words) > 1 or (len(cells) > 1 and any(len(above.holding(word)) for word in words))


def _is_below_table(lines: Lines, start: int, position: int, usually_filled: int) -> bool:
    """Whether the line at `position` is a comment, a footnote or a total of the table that begins at `start`."""
    first_cell = next(cell for cell in lines[position].cells if cell)
    if first_cell.startswith("# ") and not is_number(first_cell.removeprefix("# ")):
        return True
    is_set_apart = lines.numbers[position] > lines.numbers[position - 1] + 1
    if lines.n_filled[position] == 1 and usually_filled > 1 and (is_set_apart or not is_number(first_cell)):
        return True
    if _SUMMARY_WORD.fullmatch(first_cell):
        # A word such as `average` that other rows hold too is one of the table's values.
        return len(lines[start + 1 : position].holding(first_cell)) == 0
    return False


def _starts_with_header(file_name: str, lines: Lines, options: TableOptions, notes: list[str]) -> bool:
    """Whether the table's first line is its header. A guess that may surprise the user is added to `notes`."""
    if options.header_line is not None:
        return True
    if options.header is not None:
        return options.header
    top = lines[0]
    # A user who gives names expects no header, so it takes more to find one.
    is_header = is_surely_header if options.names else is_likely_header
    if is_header(top.cells, lines[1:]):
        if sum(map(is_number, top.cells)) >= len(top.cells) / 2:
            notes.append(
                f"Line {top.number} of {file_name} was read as its header; --set table.header=false undoes that."
            )
        return True
    if not options.names:
        notes.append(f"{file_name} was read as having no header line; --set table.header=true says that it has one.")
    return False


def _count_header_lines(lines: Lines) -> int:
    for position, line in enumerate(lines[:MAX_HEADER_LINES]):
        if line.cells[0].startswith(QUALTRICS_MARK):
            return position + 1
    count = 1
    while count < min(MAX_HEADER_LINES, len(lines)) and is_further_header(lines[count].cells, lines[count + 1 :]):
        count += 1
    return count


def _one_header(file_name: str, header_lines: list[Line], options: TableOptions, notes: list[str]) -> Line:
    """Of several lines, the one that the user named, or else the first with the most names that differ."""
    if len(header_lines) == 1:
        return header_lines[0]
    chosen = header_lines[0]
    if options.header_line is None:
        chosen = max(header_lines, key=lambda line: (len(set(line.cells) - {""}), -line.cells.count("")))
    notes.append(
        f"{file_name} has a header of several lines ({places('line', [line.number for line in header_lines])}). The "
        f"names are those of line {chosen.number}; table.header_line picks another, and --set table.header=true "
        "makes cases of the lines below it."
    )
    above = [line.cells for line in header_lines if line.number < chosen.number]
    return Line(chosen.number, joined_header(chosen.cells, above))


def _without_repeats_of(header_lines: list[Line], body: Lines) -> Lines:
    """Files that were joined repeat their header."""
    is_kept = np.ones(len(body), bool)
    for header in header_lines:
        for position in body.holding(max(header.cells, key=len)).tolist():
            is_kept[position] &= body[position].cells != header.cells
    return body.where(is_kept)


def _rectangular_blocks(file_name: str, body: Lines, width: int) -> list[pa.StringArray]:
    """Give each row `width` cells. A row may end in further cells only if they are empty."""
    blocks = []
    start = 0
    for chunk in body.cells.chunks:
        rows = slice(start, start + len(chunk))
        start = rows.stop
        is_faulty = body.widths[rows] < width
        if not is_faulty.any() and (body.widths[rows] > width).any():
            chunk = pc.list_slice(chunk, 0, width)
            is_faulty = _is_filled(chunk.flatten(), width).sum(axis=1) < body.n_filled[rows]
        if is_faulty.any():
            line = body[rows.start + int(is_faulty.argmax())]
            raise StudyError(
                f"{file_name}, line {line.number} has {len(line.cells)} cells, but most lines have {width}. Mend it, "
                "or name the delimiter, as --set table.delimiter=tab does."
            )
        if len(chunk):
            blocks.append(chunk.flatten())
    return blocks


def _is_filled(block: pa.StringArray, width: int) -> Mask:
    """(rows, columns)."""
    return np.asarray(pc.binary_length(block).to_numpy().reshape(-1, width) > 0)


def _columns_with_a_cell(blocks: list[pa.StringArray], width: int) -> Mask:
    return np.asarray(np.any([_is_filled(block, width).any(axis=0) for block in blocks], axis=0))


def _align_header(file_name: str, header: Line, has_cell: Mask) -> list[str]:
    """Give the header exactly one cell a column."""
    width = len(has_cell)
    cells = header.cells
    if len(cells) == width - 1 and has_cell[-1]:
        cells = ["", *cells]  # as R writes it: the names of the rows have no header
    has_name_without_column = any(cells[width:])
    has_column_without_name = has_cell[len(cells) :].any()
    if has_name_without_column or has_column_without_name:
        raise StudyError(
            f"{file_name}: the header on line {header.number} has {len(cells)} cells, but the rows have {width}"
        )
    padding = [""] * (width - len(cells))
    return cells[:width] + padding


def _between_margins(header: list[str], has_cell: Mask) -> range:
    if not any(header):
        return range(len(header))  # without a header only its position names a column, so the empty ones count
    used = np.flatnonzero(has_cell | [bool(name) for name in header])
    return range(used[0], used[-1] + 1)


def transposed_grid(grid: Grid) -> Grid:
    """Make a row of each column but the first, which gives the header. The old header becomes the first column."""
    n_lines = len(grid.row_numbers)
    width = len(grid.header)
    cells = pa.concat_arrays([pa.array(grid.header, pa.string()), *grid.blocks])
    by_column = np.arange(len(cells)).reshape(n_lines + 1, width).T
    names, *samples = grid.used
    header = cells.take(by_column[names]).to_pylist()
    blocks = [cells.take(by_column[samples].ravel())]
    return Grid(header, blocks, np.array(samples, np.int64) + 1, range(n_lines + 1))
