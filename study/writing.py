"""Write a table for the user, as CSV, Parquet or JSON."""

import json
import re
import uuid
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from study.errors import StudyError
from study.store import OWN_NAMES, Folder
from study.values import is_number


def _csv(table: pd.DataFrame) -> bytes:
    def inert(cell: object) -> object:
        """A spreadsheet would run a cell such as `=1+1` as a formula; an apostrophe keeps it text."""
        risky = isinstance(cell, str) and re.match(r"(?s)[=+@\t\r-].", cell) and not is_number(cell)
        return f"'{cell}" if risky else cell

    text = {str(name): column.map(inert) for name, column in table.select_dtypes(["str", "object"]).items()}
    if any((table[name].dropna() != column.dropna()).any() for name, column in text.items()):
        print("Text that a spreadsheet would run as a formula got a leading apostrophe; Parquet and JSON add none.")
    return table.assign(**text).to_csv(index=False).encode()


def _json(table: pd.DataFrame) -> bytes:
    # Not DataFrame.to_json, which rounds.
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=1, ensure_ascii=False).encode()


FORMATS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": _csv,
    ".parquet": lambda table: table.to_parquet(index=False),
    ".json": _json,
}


def source_files(source: str) -> list[Path]:
    """What an export could overwrite of a data source: the file, or the tables at the top of the folder."""
    path = Path(source).expanduser().resolve()
    inside = [file for file in sorted(path.iterdir()) if file.suffix.lower() in FORMATS] if path.is_dir() else [path]
    return [file for file in inside if file.is_file()]


def check_target(path: Path, folder: Folder, *inputs: Path) -> None:
    """Refuse an unknown format, and a path whose file is part of the study or one of its sources."""
    if path.suffix.lower() not in FORMATS:
        raise StudyError(f"--to must end in {', '.join(FORMATS)}; got {path.name!r}")
    sources = [*inputs, *map(Path, folder.manifest.sources)]
    if any(path.resolve().is_relative_to(own.resolve()) for own in (*sources, *(folder.path / n for n in OWN_NAMES))):
        raise StudyError(f"--to {str(path)!r} belongs to the study or its data; choose another name")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Replace `path` only once the new file is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{uuid.uuid4().hex}")
    try:
        staged.write_bytes(FORMATS[path.suffix.lower()](table))
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
    print(f"Wrote {len(table)} rows to {path}")
