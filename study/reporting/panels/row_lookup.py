"""Find the one row that a reader means, or say why there is none."""

import re

import numpy as np

from analysis.arrays import Ints
from study.data.dataset import Dataset
from study.reporting.panels.base import NotAvailable
from study.wording import joined

LINE = re.compile(r"line\s*(\d{1,12})", re.IGNORECASE)


def find_row(data: Dataset, name: str) -> int:
    """Return the position of the study's row that has this ID, is this person's only one, or stands on `line N`.

    A bare number is never a line. It could be a patient's number, and would then open someone else's row.
    """
    name = name.strip()
    for column in ("id", "group"):
        named = np.flatnonzero(data.rows[column] == name)
        if len(named):
            return _only_study_row(data, named, repr(name))

    as_line = LINE.fullmatch(name)
    if as_line is None:
        lack = f"No row has the ID {name!r}" if data.rows["id"].notna().any() else "This study's rows have no IDs"
        raise NotAvailable(f"{lack}. For a line of the file, type such as: line 12")
    line = int(as_line.group(1))
    on_that_line = np.flatnonzero(data.rows["line"] == line)
    if not len(on_that_line):
        raise NotAvailable(f"No row of the study stands on line {line}.")
    return _only_study_row(data, on_that_line, f"Line {line}")


def _only_study_row(data: Dataset, positions: Ints, name: str) -> int:
    in_study = positions[positions < data.n_study_rows]
    if not len(in_study):
        raise NotAvailable(f"{name} is a test row. No fit of the search has seen it, so none can explain it.")
    if len(in_study) > 1:
        lines = [f"line {line}" for line in data.rows["line"].iloc[in_study]]
        raise NotAvailable(f"{name} names {len(in_study)} rows: {joined(lines)}. Type one of those.")
    return int(in_study[0])
