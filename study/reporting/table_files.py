"""A table as a file for the user, in which their text stays text."""

import io
import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from study.errors import StudyError
from study.readers.tables.cells import is_number
from study.reporting.latex import as_latex
from study.reporting.readable import as_texts, number_formats
from study.storage.safe_write import write_file

MAX_SHEET_ROWS = 1_048_575  # below the header
MAX_SHEET_COLUMNS = 16_384
READABLE_SHEET = "For reading"
MAX_READABLE_CELLS = 200_000  # no one reads a larger table, and a second sheet would double the time to write it
MAX_COLUMN_WIDTH = 60  # characters
LATEX_PAGE_ROWS = 45
FORMULA_START = re.compile(r"[=+@\t\r-].", re.DOTALL)
TEXT_TYPES: Any = ["str", "object"]


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the table in the format of the path's suffix, and say so on standard output."""
    suffix = path.suffix.lower()
    write_file(path, TABLE_FORMATS[suffix](table))
    print(f"Wrote {len(table)} rows to {path}")
    if suffix == ".csv" and table.select_dtypes(TEXT_TYPES).map(_looks_like_formula).any(axis=None):
        print("Text that a spreadsheet would run as a formula got a leading apostrophe; the other formats add none.")
    if suffix == ".tex" and len(table) > LATEX_PAGE_ROWS:
        print("That is more than a page. To let it run on, change tabular to longtable, and use that package.")


def _looks_like_formula(cell: object) -> bool:
    """Whether a spreadsheet would run this cell of a CSV file, as it would `=1+1`."""
    return isinstance(cell, str) and FORMULA_START.match(cell) is not None and not is_number(cell)


def _quote_formula(cell: object) -> object:
    return f"'{cell}" if _looks_like_formula(cell) else cell


def _as_csv(table: pd.DataFrame) -> bytes:
    header = [str(_quote_formula(name)) for name in table.columns]
    quoted = table.copy()
    for name in table.select_dtypes(TEXT_TYPES).columns:
        quoted[name] = table[name].map(_quote_formula)
    return quoted.to_csv(index=False, header=header).encode()


def _as_xlsx(table: pd.DataFrame) -> bytes:
    n_rows, n_columns = table.shape
    if n_rows > MAX_SHEET_ROWS or n_columns > MAX_SHEET_COLUMNS:
        raise StudyError(f"a table of {n_rows:,} × {n_columns:,} does not fit a sheet; use .csv or .parquet")
    with io.BytesIO() as file:
        with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
            sheet = writer.book.add_worksheet("Sheet1")
            sheet.add_write_handler(str, _write_as_text)
            table.to_excel(writer, index=False, freeze_panes=(1, 0))
            if table.size <= MAX_READABLE_CELLS:
                _add_readable_sheet(writer.book, table)
        return file.getvalue()


def _add_readable_sheet(book: Any, table: pd.DataFrame) -> None:
    """The workbook opens at this sheet. Programs read the first, which keeps the columns' names."""
    sheet = book.add_worksheet(READABLE_SHEET)
    sheet.activate()
    sheet.freeze_panes(1, 0)
    formats = number_formats(table)
    with_exponent = book.add_format({"num_format": "0.0E+00"})

    for position, (title, texts) in enumerate(as_texts(table).items()):
        column = table.iloc[:, position]
        holds_numbers = pd.api.types.is_any_real_numeric_dtype(column)
        number_format = formats.get(str(column.name))
        style = book.add_format({"num_format": number_format.for_excel if number_format else "0"})
        title_style = book.add_format({"bold": True, "bottom": 1, "align": "right" if holds_numbers else "left"})
        sheet.set_column(position, position, min(max(map(len, [str(title), *texts])) + 2, MAX_COLUMN_WIDTH))
        _write_as_text(sheet, 0, position, str(title), title_style)
        for row, (cell, text) in enumerate(zip(column, texts, strict=True), start=1):
            if isinstance(cell, float) and not holds_numbers and math.isfinite(cell):
                sheet.write_number(row, position, cell)
            elif holds_numbers and text and math.isfinite(cell):
                is_tiny = number_format is not None and number_format.needs_exponent(cell)
                sheet.write_number(row, position, cell, with_exponent if is_tiny else style)
            else:
                _write_as_text(sheet, row, position, text)


def _write_as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Left to itself, XlsxWriter would take some text for a formula, an array formula or a link."""
    if not text:
        return 0  # XlsxWriter's sign of success, so the cell stays blank
    return sheet.write_string(row, column, text, *style)


def _as_parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False)


def _as_json(table: pd.DataFrame) -> bytes:
    """`DataFrame.to_json` would round the numbers."""
    records = _gaps_as_none(table).to_dict("records")
    return json.dumps(records, indent=1, ensure_ascii=False).encode()


def _gaps_as_none(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).where(table.notna(), None)


# By suffix, the function that gives a file's content.
TABLE_FORMATS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": _as_csv,
    ".xlsx": _as_xlsx,
    ".tex": as_latex,
    ".parquet": _as_parquet,
    ".json": _as_json,
}
