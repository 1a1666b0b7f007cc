"""Open a table's file: its bytes, or a workbook's lines of cells."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import MAX_BYTES, check_extent
from study.readers.tables.numbers import cell_text
from study.wording import hint

MEBIBYTE = 2**20


class Line(NamedTuple):
    """A line that is not empty: its number in the file, from 1, and its stripped cells."""

    number: int
    cells: list[str]


def read_bytes(path: Path) -> bytes:
    """Read what a file holds, gzipped or not, but never more than the limit."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            content: bytes = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise StudyError(f"{path.name} is not a whole gzip file: {error}") from None
    if len(content) > MAX_BYTES:
        raise StudyError(
            f"{path.name} is past the limit of {MAX_BYTES // MEBIBYTE} MiB. Save it as Parquet, or study a sample."
        )
    return content


def read_workbook(path: Path, options: TableOptions, notes: list[str]) -> list[Line]:
    """Read the lines of the sheet that the options name, or else of the one with the most cells."""
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path))) as book:
            names = _candidate_sheets(path.name, book.sheet_names, options.sheet, notes)
            sheets = [book.get_sheet_by_name(name) for name in names]
            largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
            check_extent(path.name, largest.height - 1, largest.width)
            rows = largest.to_python(skip_empty_area=False)  # so that lines keep the sheet's numbers
    except CalamineError as error:
        raise StudyError(f"{path.name} is not a readable workbook: {error}") from None
    if sum(sheet.height > 0 for sheet in sheets) > 1:
        notes.append(f"Sheet {largest.name!r}, the largest of {path.name}, was read; --sheet picks another.")

    lines = []
    for number, row in enumerate(rows, start=1):
        cells = [cell_text(cell, options.decimal) for cell in row]
        if any(cells):
            lines.append(Line(number, cells))
    return lines


def _candidate_sheets(file_name: str, names: Sequence[str], asked: str | None, notes: list[str]) -> Sequence[str]:
    """The names of the sheets that may hold the table."""
    if asked is None:
        return names
    if asked in names:
        return [asked]
    if len(names) > 1:
        raise StudyError(f"{file_name} has no sheet {asked!r}. {hint(asked, names)}")
    notes.append(f"{file_name} has no sheet {asked!r}, so its only one, {names[0]!r}, was read.")
    return names
