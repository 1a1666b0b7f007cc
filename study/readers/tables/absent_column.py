"""What to tell a user who names a column that the table lacks. Often the name is there, in another layout."""

from collections.abc import Sequence

import pandas as pd

from study.readers.tables.cells import cell_text
from study.readers.tables.lines import Line
from study.wording import hint

INSPECTED_ROWS = 5


def advice_on_absent_column(
    reference: str, role: str, frame: pd.DataFrame, skipped: Sequence[Line], is_joined: bool
) -> str:
    """Return a sentence or two. A table that `is_joined` was transposed, or given a sample sheet, already."""
    if reference.strip().isdecimal():
        return f"It has {frame.shape[1]} columns."
    nearest = hint(reference, frame.columns.tolist())
    if is_joined:
        return f"{nearest} --samples FILE joins a sheet with more columns."

    wanted = reference.strip().casefold()
    first_column = frame.iloc[:, 0].astype("str")
    starts = [line.number for line in skipped if line.cells[0].casefold() == wanted]
    starts += frame.index[first_column.str.casefold() == wanted].tolist()
    if starts:
        return f"That name starts line {starts[0]}. If each column is a sample, add --transpose."

    top = frame.head(INSPECTED_ROWS)
    top_lines = [Line(number, list(map(cell_text, row))) for number, row in zip(top.index, top.to_numpy(), strict=True)]
    for line in (*skipped, *top_lines):
        if sum(cell.casefold() == wanted for cell in line.cells) == 1:
            return f"Line {line.number} has that name; --set table.header_line={line.number} makes it the header."

    if role == "target" and _is_matrix(frame):
        return (
            f"{nearest} If the classes are in a sample sheet, give that to --samples; and if each column is a sample, "
            "add --transpose."
        )
    return nearest


def _is_matrix(frame: pd.DataFrame) -> bool:
    """Whether names in the first column are followed mostly by columns of numbers."""
    is_typed = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    return not is_typed[0] and sum(is_typed) > len(is_typed) / 2
