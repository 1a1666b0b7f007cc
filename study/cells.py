"""A text file or a workbook as lines of cells, all still text."""

import csv
import io
import itertools
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from study.errors import StudyError, hint
from study.spec import TableOptions

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = ["utf-8", "windows-1252"]  # in this order, unless the file has a byte-order mark
# Commas come last, since they also occur inside the numbers of files that use the others.
DELIMITERS = ("\t", ";", "|", ",")
SAMPLE = 200

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # its one warning becomes an error of ours


class Line(NamedTuple):
    """The stripped cells of a line that is not empty, and its number in the file."""

    number: int
    cells: list[str]


def read_workbook(path: Path, options: TableOptions, notes: list[str]) -> list[Line]:
    """The lines of the named sheet, or of the one with the most cells."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.sheet is not None and options.sheet not in names:
                raise StudyError(f"{path.name} has no sheet {options.sheet!r}. {hint(options.sheet, names)}")
            sheets = [book.get_sheet_by_name(name) for name in ([options.sheet] if options.sheet else names)]
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise StudyError(f"{path.name} is not a readable workbook: {error}") from None
    if sum(other.height > 0 for other in sheets) > 1:
        notes.append(f"Sheet {sheet.name!r}, the largest of {path.name}, was read; table.sheet picks another.")
    lines = (Line(number, [cell_text(cell) for cell in row]) for number, row in enumerate(rows, 1))
    return [line for line in lines if any(line.cells)]


def cell_text(cell: object) -> str:
    """A typed cell as text, whole numbers without a decimal point."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else repr(float(cell))
    return str(cell).strip()


def read_text(path: Path, options: TableOptions) -> tuple[list[Line], str]:
    """The lines of a delimited file, and its delimiter."""
    named = [options.encoding] if options.encoding else []
    decoded = UnicodeDammit(path.read_bytes(), named, user_encodings=ENCODINGS)
    text = decoded.unicode_markup or ""
    if "\0" in text or (text and decoded.contains_replacement_characters):
        raise StudyError(f"{path.name} is not text. Give a CSV, Excel, ODS or Parquet file, or set table.encoding.")
    given = options.delimiter
    delimiter = {"tab": "\t", "space": " "}.get(given, given) if given else _delimiter(text)
    return list(_lines(text, delimiter, strict_for=path.name)), delimiter


def _lines(text: str, delimiter: str, strict_for: str | None = None) -> Iterator[Line]:
    source = (line.strip().replace("\t", " ") if delimiter == " " else line for line in io.StringIO(text, newline=None))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict_for is not None)
    number = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        if strict_for is not None:
            raise StudyError(
                f"{strict_for}, line {number}: a quotation mark is not closed properly ({error})"
            ) from None


def _delimiter(text: str) -> str:
    """The delimiter that gives the most lines one width of at least two cells; spaces if none does for half."""

    def evenness(delimiter: str) -> float:
        widths = [len(line.cells) for line in itertools.islice(_lines(text, delimiter), SAMPLE)]
        return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 1)

    best = max(DELIMITERS, key=evenness)
    return best if evenness(best) >= min(0.5, evenness(" ")) else " "
