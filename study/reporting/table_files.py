"""A table as a file for the user, in which their text stays text."""

import io
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from study.errors import StudyError
from study.readers.tables.numbers import is_number
from study.storage.safe_write import write_file
from study.wording import printable

MAX_SHEET_ROWS = 1_048_575  # below the header
MAX_SHEET_COLUMNS = 16_384
FORMULA_START = re.compile(r"[=+@\t\r-].", re.DOTALL)
TEXT_TYPES: Any = ["str", "object"]
LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after a row's end they would be its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "-": "-{}",  # two would be a dash
    "×": r"$\times$",
}


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the table in the format of the path's suffix, and say so on standard output."""
    suffix = path.suffix.lower()
    write_file(path, TABLE_FORMATS[suffix](table))
    print(f"Wrote {len(table)} rows to {path}")
    if suffix == ".csv" and table.select_dtypes(TEXT_TYPES).map(_looks_like_formula).any(axis=None):
        print("Text that a spreadsheet would run as a formula got a leading apostrophe; the other formats add none.")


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
        return file.getvalue()


def _write_as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Left to itself, XlsxWriter would take some text for a formula, an array formula or a link."""
    if not text:
        return 0  # XlsxWriter's sign of success, so the cell stays blank
    return sheet.write_string(row, column, text, *style)


def _as_latex(table: pd.DataFrame) -> bytes:
    """Make a tabular for the booktabs package."""
    alignment = "".join("r" if pd.api.types.is_any_real_numeric_dtype(dtype) else "l" for dtype in table.dtypes)
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _latex_row(table.columns),
        r"\midrule",
        *(_latex_row(row) for row in _gaps_as_none(table).to_numpy()),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return ("\n".join(lines) + "\n").encode()


def _latex_row(cells: Iterable[object]) -> str:
    return " & ".join(_latex_cell(cell) for cell in cells) + r" \\"


def _latex_cell(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        four_digits = float(f"{cell:.4g}")
        number = f"{four_digits:.15g}"  # 12350 rather than 1.235e+04
        return "$" + number.replace("e-", r"\mathrm{e}{-}") + "$"
    return printable(str(cell)).translate(str.maketrans(LATEX_ESCAPES))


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
    ".tex": _as_latex,
    ".parquet": _as_parquet,
    ".json": _as_json,
}
