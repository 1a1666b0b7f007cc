"""Read a sheet of a workbook as lines of cells."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from study.config.spec import TableOptions
from study.errors import StudyError
from study.readers.limits import check_extent
from study.readers.remarks import Remark
from study.readers.tables.cells import cell_text
from study.readers.tables.formats.files import read_bytes
from study.readers.tables.lines import Line, Lines
from study.wording import counted, hint, listed

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STRAY_CELL_ADVICE = ". A stray cell far from the table may be the cause: Ctrl+End leads to it."
SAVE_AGAIN = "Open it in a spreadsheet program and save it, which computes them."
# A cell with a formula and no value. One of the type `str` is left out, since its result may well be the empty text.
UNCOMPUTED_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, options: TableOptions, notes: list[str], transposed: bool = False) -> Lines:
    """Read the sheet that the options name, or else the visible one with the most cells that are not empty.

    Cells that are merged across several cases give their value to each. Cases are rows, or if `transposed` columns.
    """
    try:
        with _open(path) as book:
            sheets = [book.get_sheet_by_name(name) for name in _candidates(path.name, book, options.sheet, notes)]
            filled_sheets = [sheet for sheet in sheets if sheet.height > 0]
            if not filled_sheets:
                return Lines.from_lines([])
            chosen = filled_sheets[0]
            if len(filled_sheets) > 1:
                chosen = max(filled_sheets, key=_count_filled)
                notes.append(f"Sheet {chosen.name!r}, the largest of {path.name}, was read; --sheet picks another.")
            rows = _rows_by_number(path.name, chosen, options.decimal)
            n_spread = _spread_merged_cells(rows, chosen, transposed)
    except CalamineError as error:
        advice = STRAY_CELL_ADVICE if "limit" in str(error) else ""
        raise StudyError(f"{path.name} is not a readable workbook: {error}{advice}") from None
    if _has_uncomputed_formulas(path):
        notes.append(Remark(f"{path.name} has formulas without results, which read as gaps. {SAVE_AGAIN}"))
    if n_spread:
        notes.append(f"In {path.name}, the value of {counted(n_spread, 'merged cell')} was given to all that it spans.")
    return Lines.from_lines(Line(number, rows[number]) for number in sorted(rows))


def sheet_names(path: Path) -> Sequence[str]:
    """The names of all the sheets of a workbook that has been read before."""
    with _open(path) as book:
        return book.sheet_names


def _open(path: Path) -> CalamineWorkbook:
    return CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))


def _has_uncomputed_formulas(path: Path) -> bool:
    """A library that writes a workbook computes nothing, and the reader cannot tell such a cell from an empty one."""
    content = io.BytesIO(read_bytes(path))
    if not zipfile.is_zipfile(content):
        return False
    with zipfile.ZipFile(content) as archive:
        sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        return any(UNCOMPUTED_FORMULA.search(archive.read(name)) for name in sheets)


def _candidates(file_name: str, book: CalamineWorkbook, asked: str | None, notes: list[str]) -> Sequence[str]:
    """The names of the sheets that may hold the table."""
    names = book.sheet_names
    if asked is None:
        hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
        if hidden:
            notes.append(f"Hidden sheets of {file_name} were not read: {listed(hidden)}. --sheet picks one.")
        return [name for name in names if name not in hidden]
    if asked in names:
        return [asked]
    if len(names) > 1:
        raise StudyError(f"{file_name} has no sheet {asked!r}. {hint(asked, names)}")
    notes.append(f"{file_name} has no sheet {asked!r}, so its only one, {names[0]!r}, was read.")
    return names


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, Sequence[object]]]:
    """Each row that is not empty, with its number. One stray cell can make a sheet a million rows high."""
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if row.count("") < len(row):
            yield number, row


def _count_filled(sheet: CalamineSheet) -> int:
    return sum(len(row) - row.count("") for _, row in _filled_rows(sheet))


def _rows_by_number(file_name: str, sheet: CalamineSheet, decimal: str | None) -> dict[int, list[str]]:
    """The cells as text, from the sheet's first column on, so that columns keep their numbers."""
    check_extent(file_name, columns=sheet.width)
    assert sheet.start is not None
    _, first_column = sheet.start
    margin = [""] * first_column
    rows = {}
    for number, row in _filled_rows(sheet):
        rows[number] = margin + [cell_text(cell, decimal) for cell in row]
    check_extent(file_name, rows=len(rows) - 1)
    return rows


def _spread_merged_cells(rows: dict[int, list[str]], sheet: CalamineSheet, transposed: bool) -> int:
    """Copy each merged cell along the cases, and count those. Copied the other way, a title would pass for a header."""
    n_spread = 0
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        first_row = rows.get(top + 1, [])
        if left >= len(first_row) or not first_row[left]:
            continue
        if transposed:
            is_title = first_row.count("") == len(first_row) - 1
            spanned = [] if is_title else [(first_row, column) for column in range(left + 1, right + 1)]
        else:
            spanned = [(rows[number], left) for number in range(top + 2, bottom + 2) if number in rows]
        for row, column in spanned:
            if column < len(row):
                row[column] = first_row[left]
        n_spread += bool(spanned)
    return n_spread
