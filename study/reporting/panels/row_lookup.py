"""Find the one row that a reader means, or say why there is none."""

import re

import numpy as np

from analysis.arrays import Ints
from study.data.dataset import Dataset
from study.reporting.panels.base import NotAvailable
from study.wording import joined

LINE = re.compile(r"(line\s*)?(\d{1,12})", re.IGNORECASE)


def find_row(data: Dataset, name: str) -> int:
    """Return the position of the study's row that has this ID, or that stands on `line N`.

    A bare number is a line only if no row has an ID. Or else a mistyped ID would open someone else's row.
    """
    name = name.strip()
    has_ids = bool(data.rows["id"].notna().any())
    with_that_id = np.flatnonzero(data.rows["id"] == name)
    if len(with_that_id):
        return _only_study_row(data, with_that_id, repr(name))

    as_line = LINE.fullmatch(name)
    if as_line is not None and (as_line.group(1) or not has_ids):
        line = int(as_line.group(2))
        on_that_line = np.flatnonzero(data.rows["line"] == line)
        if not len(on_that_line):
            raise NotAvailable(f"No row of the study stands on line {line}.")
        return _only_study_row(data, on_that_line, f"Line {line}")

    if not has_ids:
        raise NotAvailable("This study's rows have no IDs. Type a line of the file, such as: line 12")
    raise NotAvailable(f"No row has the ID {name!r}. For a line of the file, type such as: line 12")


def _only_study_row(data: Dataset, positions: Ints, name: str) -> int:
    in_study = positions[positions < data.n_study_rows]
    if not len(in_study):
        raise NotAvailable(f"{name} is a test row. No fit of the search has seen it, so none can explain it.")
    if len(in_study) > 1:
        lines = [f"line {line}" for line in data.rows["line"].iloc[in_study]]
        raise NotAvailable(f"{name} names {len(in_study)} rows: {joined(lines)}. Type one of those.")
    return int(in_study[0])
