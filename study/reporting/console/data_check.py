"""What a dry run adds to the account: a line for each column, and then the doubts, the gravest first."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from study.readers.remarks import Remark
from study.reporting.data.columns import FEATURE, ColumnAccount
from study.wording import printable

MAX_PLAIN_FEATURES = 300  # with a line of their own; any with a doubt gets one
MAX_PADDED_WIDTH = 44  # one long name must not push all the other lines apart
TITLES = ("column", "role", "kind", "range or levels", "gaps", "see")
HEADINGS = {
    "leak": "May make every score too high:",
    "doubt": "May make a result mislead:",
    "note": "Done while reading:",
}


def data_check(columns: Sequence[ColumnAccount], remarks: Sequence[Remark]) -> Iterator[str]:
    """Yield the lines. The table refers to the remarks by their numbers."""
    if columns:
        yield ""
        yield from _table(columns)
    last_kind = None
    for number, remark in enumerate(remarks, start=1):
        if remark.kind != last_kind:
            yield ""
            yield HEADINGS[remark.kind]
            last_kind = remark.kind
        yield f"! [{number}] {remark}"
    if not remarks:
        yield ""
        yield "No doubts were found."
    yield ""


def _table(columns: Sequence[ColumnAccount]) -> Iterator[str]:
    plain = [column.name for column in columns if column.role == FEATURE and not column.remarks]
    unlisted = set(plain[MAX_PLAIN_FEATURES:])
    rows = [TITLES, *(_cells(column) for column in columns if column.name not in unlisted)]
    widths = [min(MAX_PADDED_WIDTH, max(map(cell_len, cells))) for cells in zip(*rows, strict=True)]
    for row in rows:
        padded = [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        yield "  ".join(padded).rstrip()
    if unlisted:
        yield f"{len(unlisted):,} more features have no doubts. --write-spec lists them all."


def _cells(column: ColumnAccount) -> tuple[str, ...]:
    gaps = "" if column.gaps is None else f"{column.gaps:,}"
    remarks = " ".join(f"[{number}]" for number in column.remarks)
    return printable(column.name), column.role, column.kind, printable(column.values), gaps, remarks
