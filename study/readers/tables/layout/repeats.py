"""Tables in which what belongs to one case is spread over several rows."""

from dataclasses import replace

import pandas as pd

from study.config.spec import TableOptions
from study.data.schema import LeftOut
from study.errors import StudyError
from study.readers.tables.formats.frames import spelled
from study.readers.tables.table import Table


def filled_down(table: Table, options: TableOptions) -> Table:
    """Repeat a value in the empty cells below it, in the columns for which the user asks that."""
    names = [name for name, column in options.columns.items() if column.fill_down and name in table.frame.columns]
    if not names:
        return table
    frame = table.frame.copy(deep=False)
    for name in names:
        cells = spelled(frame[name], options.decimal)
        frame[name] = cells.mask(cells == "").ffill().fillna("")
    return replace(table, frame=frame)


def one_row_each(table: Table, identifier: str, options: TableOptions, test: bool = False) -> Table:
    """Merge the rows that share an ID, as `table.repeats` says. Each case keeps the place of its first row."""
    ids = table.text(identifier, options.of_names(identifier))
    if ids.isna().any():
        raise StudyError(f"{table.place(ids.isna().idxmax(), identifier)}: table.repeats needs an ID in every row")

    values = {}
    for name, column in table.frame.items():
        values[name] = column.mask(table.text(str(name), options.of_column(str(name))).isna())
    by_case = pd.DataFrame(values).groupby(ids.to_numpy(), sort=False)
    merged = by_case.first() if options.repeats == "first" else by_case.last()
    text_columns = merged.columns[merged.dtypes == "str"]
    merged = merged.fillna(dict.fromkeys(text_columns, "")).set_axis(ids.index[~ids.duplicated()])

    reason = f"that were merged with another of their {identifier!r}"
    left_out = LeftOut(len(table.frame) - len(merged), reason, test)
    return replace(table, frame=merged, left_out=(*table.left_out, left_out))
