"""The changes that a user asks for in a column of numbers, by value."""

import numpy as np

from analysis.arrays import Floats, Mask
from study.config.table_options import ColumnOptions, TableOptions
from study.readers.remarks import Remark, places
from study.readers.tables.cells import in_ascii
from study.readers.tables.table import Table


def with_codes_replaced(values: Floats, rules: ColumnOptions) -> Floats:
    """Replace the numbers that stand for a gap, or for a value below a limit, however they were written."""
    for codes, meaning in ((rules.missing, np.nan), (rules.below_limit, 0.0)):
        for code in codes:
            try:
                number = float(in_ascii(code))
            except ValueError:
                continue  # a word, which was matched by its spelling
            values = np.where(values == number, meaning, values)
    return values


def corrected(table: Table, name: str, values: Floats, options: TableOptions, notes: list[str]) -> Floats:
    """Apply a column's `rescale`, and then its `plausible`. Each says which rows it changed."""
    settings = options.columns.get(name)
    if settings is None:
        return values

    def note(change: str, is_changed: Mask) -> None:
        if is_changed.any():
            where = places(table.unit, table.frame.index[is_changed])
            notes.append(Remark(f"As asked, {name!r} {change} in {table.name}, {where}.", [name], "note"))

    for rule in settings.rescale:
        is_meant = values > (rule.over or 0) if rule.under is None else values < rule.under
        # No float is exactly 0.001, so only a division makes 4.726 of 4726.
        rescaled = values * rule.times if rule.times >= 1 else values / (1 / rule.times)
        values = np.where(is_meant, rescaled, values)
        note(f"was multiplied by {rule.times:g}", is_meant)
    if settings.plausible is not None:
        least, greatest = settings.plausible
        is_outside = (values < least) | (values > greatest)
        values = np.where(is_outside, np.nan, values)
        note(f"has gaps for the values outside {least:g} to {greatest:g}", is_outside)
    return values
