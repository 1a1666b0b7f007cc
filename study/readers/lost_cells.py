"""Say what is lost with the cells that count as gaps in a column of classes or groups, and how to keep it."""

import numpy as np
import pandas as pd

from study.config.spec import TableOptions
from study.readers.remarks import Remark, set_flag
from study.readers.tables.cells import GAPS
from study.readers.tables.formats.frames import spelled
from study.readers.tables.table import Table
from study.wording import counted, listed

MIN_BLANK_SHARE_IF_MERGED = 0.5


def keeping_advice(table: Table, column: str, is_gap: pd.Series, options: TableOptions) -> str:
    """A sentence, after a space, on how to keep the gaps that are words such as NA; or "" if none is."""
    rules = options.of_column(column)
    cells = spelled(table.frame[column][is_gap]).unique().tolist()
    words = sorted(cell for cell in cells if cell.lower() in GAPS and cell.isalpha() and cell not in rules.missing)
    if not words:
        return ""
    earlier = options.columns[column].not_missing if column in options.columns else ()
    flag = set_flag("table.not_missing", {column: [*earlier, *words]})
    return f" {listed(words)} counts as a gap; if it is a name, {flag} keeps it."


def merged_cells_advice(table: Table, column: str) -> str:
    """A sentence, after a space, for a column that is mostly empty below its first cell; or else ""."""
    is_blank = spelled(table.frame[column]) == ""
    if is_blank.iloc[0] or is_blank.mean() < MIN_BLANK_SHARE_IF_MERGED:
        return ""
    flag = set_flag("table.fill_down", {column: True})
    return f" If a value holds for the empty cells below it, as merged cells do, {flag} says so."


def rows_without_class(table: Table, target: str, has_label: pd.Series, options: TableOptions) -> list[Remark]:
    """Count the rows that are left out, and name the columns that have values in no others."""
    text = (
        f"Rows without {target!r} were left out of {table.name}: {(~has_label).sum()}, the first at "
        f"{table.unit} {has_label.idxmin()}."
    )
    lost = _only_in_other_rows(table, target, has_label)
    advice = keeping_advice(table, target, ~has_label, options)
    if not advice and not lost:
        advice = merged_cells_advice(table, target)
    remarks = [Remark(text + advice, [target], "doubt" if advice else "note")]
    if lost:
        text = (
            f"These columns have values only in the rows without {target!r}: {listed(lost)}. If those rows repeat a "
            "record, as REDCap's do, give its column to --id, and --set table.repeats=first (or last) joins them."
        )
        remarks.append(Remark(text, lost))
    return remarks


def _only_in_other_rows(table: Table, target: str, is_kept: pd.Series) -> list[str]:
    kept = is_kept.to_numpy()
    names = []
    for name in table.frame.columns.tolist():
        if name in table.typed:
            has_value = ~np.isnan(table.typed[name])
        else:
            has_value = (table.frame[name] != "").to_numpy()
        if name != target and has_value.any() and not has_value[kept].any():
            names.append(name)
    return names


def gaps_in_groups(table: Table, column: str, is_gap: pd.Series, options: TableOptions) -> list[Remark]:
    """Count the gaps of a sensitive column, whose rows make a group of their own."""
    if not is_gap.any():
        return []
    advice = keeping_advice(table, column, is_gap, options)
    text = (
        f"{column!r} has a gap in {counted(int(is_gap.sum()), 'row')} of {table.name}, which form the group (missing)."
    )
    return [Remark(text + advice, [column], "doubt" if advice else "note")]
