"""The rows that the spec keeps or drops by value."""

from dataclasses import replace

import pandas as pd

from study.config.spec import Spec
from study.data.names import column_name, spelling
from study.errors import StudyError
from study.readers.tables.column_types import FEW_VALUES
from study.readers.tables.numbers import as_text
from study.readers.tables.table import Table
from study.wording import hint, listed


def chosen_rows(table: Table, spec: Spec, notes: list[str], test: bool) -> Table:
    """Values match whatever their case and spaces; `NA` matches any gap. A test table need not have each one."""
    kept, omitted = pd.Series(True, table.frame.index), []
    for field, rules in (("keep_rows", spec.keep_rows), ("drop_rows", spec.drop_rows)):
        for reference, values in rules.items():
            if test and column_name(list(table.frame.columns), reference) is None:
                notes.append(f"{table.name} has no column {reference!r}, so {field} leaves out none of its rows.")
                continue
            name = table.column(reference, field)
            cells, wanted = (
                as_text(own, spec.table.missing).fillna("NA")
                for own in (table.frame[name], pd.Series(values, dtype="str"))
            )
            spelled = cells.map(spelling)
            for value in () if test else wanted[~wanted.map(spelling).isin(spelled)]:
                raise StudyError(f"{field}: {name!r} has no value {value!r}. {hint(value, cells.unique())}")
            going = kept & (spelled.isin(wanted.map(spelling)) == (field == "drop_rows"))
            # The report repeats this, and the values of a column that has many may be IDs.
            named = listed(wanted) if cells.nunique() <= FEW_VALUES else "a listed value"
            omitted.append(f"{going.sum():,} whose {name!r} is {'not ' * (field == 'keep_rows')}{named}")
            kept &= ~going
    if omitted and not kept.any():
        raise StudyError(f"keep_rows and drop_rows leave no row of {table.name}")
    return replace(table.rows(kept), omitted=tuple(omitted)) if omitted else table
