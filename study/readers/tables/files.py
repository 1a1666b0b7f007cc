"""A text file or a workbook as lines of cells, all still text."""

import csv
import gzip
import io
import itertools
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import MAX_BYTES, check_extent
from study.readers.tables.numbers import cell_text, is_number
from study.wording import hint

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Commas come last, since they also occur inside the numbers of files that use the others.
DELIMITERS = ("\t", ";", "|", ",")
SAMPLE, SAMPLE_CHARACTERS = 200, 2_000_000


class Line(NamedTuple):
    """The stripped cells of a line that is not empty, and its number in the file."""

    number: int
    cells: list[str]


def unpacked(path: Path) -> bytes:
    """What a file holds, gzipped or not."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content: bytes = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise StudyError(f"{path.name} is not a whole gzip file: {error}") from None
    if len(content) > MAX_BYTES:
        raise StudyError(
            f"{path.name} is past the limit of {MAX_BYTES // 2**20} MiB. Save it as Parquet, or study a sample."
        )
    return content


def read_workbook(path: Path, options: TableOptions, notes: list[str]) -> list[Line]:
    """The lines of the named sheet, or of the one with the most cells."""
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(unpacked(path))) as book:
            names = book.sheet_names
            if options.sheet is not None and options.sheet not in names:
                if len(names) > 1:
                    raise StudyError(f"{path.name} has no sheet {options.sheet!r}. {hint(options.sheet, names)}")
                notes.append(f"{path.name} has no sheet {options.sheet!r}, so its only one, {names[0]!r}, was read.")
            sheets = [book.get_sheet_by_name(name) for name in ([options.sheet] if options.sheet in names else names)]
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
            check_extent(path.name, sheet.height - 1, sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise StudyError(f"{path.name} is not a readable workbook: {error}") from None
    if sum(other.height > 0 for other in sheets) > 1:
        notes.append(f"Sheet {sheet.name!r}, the largest of {path.name}, was read; --sheet picks another.")
    lines = (Line(number, [cell_text(cell, options.decimal) for cell in row]) for number, row in enumerate(rows, 1))
    return [line for line in lines if any(line.cells)]


def read_text(path: Path, options: TableOptions) -> tuple[list[Line], str]:
    """The lines of a delimited file, and its delimiter."""
    encoding = options.encoding or "utf-8"
    advice = (
        f"{path.name} is not text in {encoding}. Name its encoding: Excel on Windows writes CSV files that need "
        "--encoding cp1252, and Unicode text that needs --encoding utf-16."
    )
    try:
        text = unpacked(path).decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
    except UnicodeError:
        raise StudyError(advice) from None
    if "\0" in text:
        raise StudyError(advice)
    check_extent(path.name, text.strip().count("\n"))
    given = options.delimiter
    delimiter = {"tab": "\t", "space": " "}.get(given, given) if given else _delimiter(text)
    check_extent(path.name, columns=max((len(line.cells) for line in _sample(text, delimiter)), default=0))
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


def _sample(text: str, delimiter: str) -> list[Line]:
    """The first lines, without one that is cut short."""
    lines = list(itertools.islice(_lines(text[:SAMPLE_CHARACTERS], delimiter), SAMPLE))
    return lines[:-1] if len(text) > SAMPLE_CHARACTERS and len(lines) > 1 else lines


def _delimiter(text: str) -> str:
    """The delimiter that gives the most lines one width of at least two cells. Spaces must do clearly better."""
    samples = {delimiter: _sample(text, delimiter) for delimiter in (*DELIMITERS, " ")}

    def evenness(delimiter: str) -> float:
        widths = [len(line.cells) for line in samples[delimiter]]
        return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 1)

    best = max(DELIMITERS, key=evenness)
    if best == "," and evenness(" ") >= evenness(","):
        rows = samples[" "][len(samples[" "]) // 2 :]
        if all(is_number(cell) for line in rows for cell in line.cells if "," in cell and " " not in cell):
            return " "  # the commas are decimal marks, or in quoted text
    return best if evenness(best) >= 0.85 * evenness(" ") else " "
