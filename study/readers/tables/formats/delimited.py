"""Split a text file into lines of cells, and find its delimiter."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import Ints
from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import MAX_ROWS, MEBIBYTE, check_extent, check_memory
from study.readers.tables.cells import is_number
from study.readers.tables.formats.files import open_unpacked, unpacked_size
from study.readers.tables.lines import Line, Lines, in_blocks

# The first wins a tie. Commas come last, since they also occur inside the numbers of files that use the others.
DELIMITERS = ("\t", ";", "|", ",")
SPACE = " "
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000
# Any text has spaces, so another delimiter wins if its lines are at least this share as even as with spaces.
MIN_EVENNESS_AGAINST_SPACES = 0.85
BLOCK_CHARACTERS = 2 * MEBIBYTE
_DELIMITER_BY_WORD = {"tab": "\t", "space": SPACE}
_FILLERS = "".join(DELIMITERS) + SPACE + "\n"  # all that a spreadsheet writes for an empty row


def read_delimited(path: Path, options: TableOptions) -> tuple[Lines, str]:
    """Read the lines of a delimited file. Return them with the delimiter, which is guessed unless it is given."""
    n_bytes = unpacked_size(path)
    encoding = options.encoding or "utf-8"
    n_lines = _count_lines(path, encoding)
    check_extent(path.name, rows=n_lines - 1)
    with _open_text(path, encoding) as file:
        beginning = file.read(SAMPLE_CHARACTERS + 1)
    if options.delimiter:
        delimiter = _DELIMITER_BY_WORD.get(options.delimiter, options.delimiter)
    else:
        delimiter = guess_delimiter(beginning)
    widest = max((len(line.cells) for line in _sample(beginning, delimiter)), default=0)
    check_extent(path.name, columns=widest)
    check_memory(path.name, n_cells=n_lines * widest, n_bytes=n_bytes)

    with _open_text(path, encoding) as file:
        return Lines.from_blocks(_split_in_blocks(path.name, file, delimiter)), delimiter


def guess_delimiter(text: str) -> str:
    """Find the delimiter that gives the most lines one width of at least two cells. Spaces must do clearly better.

    Examples
    --------
    >>> guess_delimiter("dose;level\\n1,5;2,5\\n")
    ';'
    """
    samples = {delimiter: _sample(text, delimiter) for delimiter in (*DELIMITERS, SPACE)}
    evenness = {delimiter: _evenness(lines) for delimiter, lines in samples.items()}
    best = max(DELIMITERS, key=lambda delimiter: evenness[delimiter])
    if best == "," and evenness[SPACE] >= evenness[","] and _commas_belong_to_cells(samples[SPACE]):
        return SPACE
    if evenness[best] >= MIN_EVENNESS_AGAINST_SPACES * evenness[SPACE]:
        return best
    return SPACE


def _evenness(lines: Sequence[Line]) -> float:
    """The share of the lines that have the commonest width of two cells or more."""
    lines_by_width = Counter(len(line.cells) for line in lines if len(line.cells) > 1)
    if not lines_by_width:
        return 0.0
    return max(lines_by_width.values()) / len(lines)


def _commas_belong_to_cells(lines: Sequence[Line]) -> bool:
    """Whether, in lines that were split at spaces, each comma is in a number or in quoted text."""
    lower_half = lines[len(lines) // 2 :]  # clear of titles and the header
    for line in lower_half:
        for cell in line.cells:
            was_quoted = SPACE in cell
            if "," in cell and not was_quoted and not is_number(cell):
                return False
    return True


def _open_text(path: Path, encoding: str) -> TextIO:
    return io.TextIOWrapper(open_unpacked(path), "utf-8-sig" if encoding == "utf-8" else encoding)


def _count_lines(path: Path, encoding: str) -> int:
    """Count the lines, without the empty ones if they are too many. Refuse what is no text."""
    advice = (
        f"{path.name} is not text in {encoding}. Name its encoding: Excel on Windows writes CSV files that need "
        "--encoding cp1252, and Unicode text that needs --encoding utf-16."
    )
    n_lines = 0
    try:
        with _open_text(path, encoding) as file:
            while text := file.read(BLOCK_CHARACTERS):
                if "\0" in text:
                    raise StudyError(advice)
                n_lines += text.count("\n")
    except UnicodeError:
        raise StudyError(advice) from None
    if n_lines <= MAX_ROWS + 1:
        return n_lines
    with _open_text(path, encoding) as file:
        return sum(1 for line in file if line.lstrip(_FILLERS))


def _sample(text: str, delimiter: str) -> list[Line]:
    """The first lines that are not empty, without one that is cut short."""
    lines = []
    for number, row in _split(io.StringIO(text[:SAMPLE_CHARACTERS], newline=None), delimiter):
        cells = [cell.strip() for cell in row]
        if any(cells):
            lines.append(Line(number, cells))
        if len(lines) == SAMPLE_LINES:
            break
    if len(text) > SAMPLE_CHARACTERS and len(lines) > 1:
        return lines[:-1]
    return lines


def _split(raw_lines: Iterable[str], delimiter: str, strict_for: str | None = None, first: int = 1) -> Iterator[Line]:
    """Yield the lines, numbered from `first`. Quotation marks may protect a delimiter or a line break.

    With a file's name in `strict_for`, a fault in the quoting is an error. Without one it only ends the lines, since
    a delimiter that is merely tried may be the wrong one.
    """
    if delimiter == SPACE:
        raw_lines = (line.strip().replace("\t", SPACE) for line in raw_lines)
    reader = csv.reader(raw_lines, delimiter=delimiter, skipinitialspace=True, strict=strict_for is not None)
    number = first
    try:
        for row in reader:
            yield Line(number, row)
            number = first + reader.line_num  # a quoted cell may span several lines
    except csv.Error as error:
        if strict_for is not None:
            raise StudyError(
                f"{strict_for}, line {number}: a quotation mark is not closed properly ({error})"
            ) from None


def _split_in_blocks(file_name: str, file: TextIO, delimiter: str) -> Iterator[tuple[Ints, pa.ListArray]]:
    """Let Arrow split the lines at every delimiter, until quotation marks protect one. That is far quicker.

    Arrow's CSV reader would not serve: it takes no lines of other widths, such as titles, and tells no line's number.
    """
    number = 1
    raw_lines: list[str] = []
    while delimiter != SPACE and (raw_lines := file.readlines(BLOCK_CHARACTERS)):
        texts = pa.array(raw_lines, pa.string())
        block = pc.split_pattern(texts, delimiter)
        if '"' in "".join(raw_lines):
            block = _without_quotes(block)
        if block is None:
            break
        yield number + np.arange(len(raw_lines)), block
        number += len(raw_lines)
    yield from in_blocks(_split(itertools.chain(raw_lines, file), delimiter, file_name, number))


def _without_quotes(block: pa.ListArray) -> pa.ListArray | None:
    """The block without the quotation marks around whole cells; or None if it has any others."""
    cells = block.flatten()
    quoted = cells.filter(pc.match_substring(cells, '"'))
    if not pc.all(pc.match_substring_regex(quoted, r'^ *"[^"\n]*"\n?$')).as_py():
        return None
    return pa.ListArray.from_arrays(block.offsets, pc.utf8_trim(cells, ' "\n'))
