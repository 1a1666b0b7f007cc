"""Split a text file into lines of cells, and find its delimiter."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import check_extent
from study.readers.tables.files import Line, read_bytes
from study.readers.tables.numbers import is_number

# The first wins a tie. Commas come last, since they also occur inside the numbers of files that use the others.
DELIMITERS = ("\t", ";", "|", ",")
SPACE = " "
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000
# Any text has spaces, so another delimiter wins if its lines are at least this share as even as with spaces.
MIN_EVENNESS_AGAINST_SPACES = 0.85
_DELIMITER_BY_WORD = {"tab": "\t", "space": SPACE}


def read_delimited(path: Path, options: TableOptions) -> tuple[list[Line], str]:
    """Read the lines of a delimited file. Return them with the delimiter, which is guessed unless it is given."""
    text = _read_text(path, options.encoding or "utf-8")
    check_extent(path.name, rows=text.strip().count("\n"))
    if options.delimiter:
        delimiter = _DELIMITER_BY_WORD.get(options.delimiter, options.delimiter)
    else:
        delimiter = guess_delimiter(text)
    widest = max((len(line.cells) for line in _sample(text, delimiter)), default=0)
    check_extent(path.name, columns=widest)
    return list(_split(text, delimiter, strict_for=path.name)), delimiter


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


def _read_text(path: Path, encoding: str) -> str:
    advice = (
        f"{path.name} is not text in {encoding}. Name its encoding: Excel on Windows writes CSV files that need "
        "--encoding cp1252, and Unicode text that needs --encoding utf-16."
    )
    try:
        text = read_bytes(path).decode(encoding)
    except UnicodeError:
        raise StudyError(advice) from None
    if "\0" in text:
        raise StudyError(advice)
    return text.removeprefix("\N{BYTE ORDER MARK}")


def _sample(text: str, delimiter: str) -> list[Line]:
    """The first lines, without one that is cut short."""
    lines = list(itertools.islice(_split(text[:SAMPLE_CHARACTERS], delimiter), SAMPLE_LINES))
    if len(text) > SAMPLE_CHARACTERS and len(lines) > 1:
        return lines[:-1]
    return lines


def _split(text: str, delimiter: str, strict_for: str | None = None) -> Iterator[Line]:
    """Yield the lines that are not empty.

    With a file's name in `strict_for`, a fault in the quoting is an error. Without one it only ends the lines, since
    a delimiter that is merely tried may be the wrong one.
    """
    raw_lines: Iterable[str] = io.StringIO(text, newline=None)
    if delimiter == SPACE:
        raw_lines = (line.strip().replace("\t", SPACE) for line in raw_lines)
    reader = csv.reader(raw_lines, delimiter=delimiter, skipinitialspace=True, strict=strict_for is not None)
    number = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield Line(number, cells)
            number = reader.line_num + 1  # a quoted cell may span several lines
    except csv.Error as error:
        if strict_for is not None:
            raise StudyError(
                f"{strict_for}, line {number}: a quotation mark is not closed properly ({error})"
            ) from None
