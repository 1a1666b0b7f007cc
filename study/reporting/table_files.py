"""Write files for the user. In a table, their text stays text."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from study.errors import StudyError
from study.readers.tables.numbers import is_number
from study.storage.safe_write import write_file
from study.wording import printable

SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384
_LATEX = {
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


def _risky(cell: object) -> bool:
    """Whether a spreadsheet would run a cell of a CSV file, such as `=1+1`, as a formula."""
    return isinstance(cell, str) and bool(re.match(r"(?s)[=+@\t\r-].", cell)) and not is_number(cell)


def _csv(table: pd.DataFrame) -> bytes:
    def inert(cell: object) -> object:
        return f"'{cell}" if _risky(cell) else cell

    text = {str(name): column.map(inert) for name, column in table.select_dtypes(["str", "object"]).items()}
    return table.assign(**text).to_csv(index=False, header=[str(inert(name)) for name in table.columns]).encode()


def _json(table: pd.DataFrame) -> bytes:
    # Not DataFrame.to_json, which rounds.
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=1, ensure_ascii=False).encode()


def _xlsx(table: pd.DataFrame) -> bytes:
    if len(table) > SHEET_ROWS or table.shape[1] > SHEET_COLUMNS:
        raise StudyError(f"a table of {len(table):,} × {table.shape[1]:,} does not fit a sheet; use .csv or .parquet")
    with io.BytesIO() as file:
        with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
            sheet = writer.book.add_worksheet("Sheet1")
            # Left to itself it would take some text for a formula, an array formula or a link.
            sheet.add_write_handler(
                str, lambda own, row, column, text, *style: own.write_string(row, column, text, *style) if text else 0
            )
            table.to_excel(writer, index=False, freeze_panes=(1, 0))
        return file.getvalue()


def _latex(table: pd.DataFrame) -> bytes:
    """A tabular for the booktabs package, with four significant digits."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"${float(f'{value:.4g}'):.15g}$".replace("e-", r"\mathrm{e}{-}")
        return "" if value is None else printable(str(value)).translate(str.maketrans(_LATEX))

    cells = table.astype(object).where(table.notna(), None).to_numpy()
    head, *body = (" & ".join(map(cell, row)) + r" \\" for row in (table.columns, *cells))
    sides = "".join("r" if pd.api.types.is_any_real_numeric_dtype(kind) else "l" for kind in table.dtypes)
    lines = (rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}")
    return ("\n".join(lines) + "\n").encode()


TABLE_FORMATS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".tex": _latex,
    ".parquet": lambda table: table.to_parquet(index=False),
    ".json": _json,
}


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_file(path, TABLE_FORMATS[path.suffix.lower()](table))
    print(f"Wrote {len(table)} rows to {path}")
    if path.suffix.lower() == ".csv" and table.select_dtypes(["str", "object"]).map(_risky).any(axis=None):
        print("Text that a spreadsheet would run as a formula got a leading apostrophe; the other formats add none.")
