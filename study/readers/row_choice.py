"""The rows that the spec keeps or drops by value."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from study.config.spec import Spec
from study.config.table_options import ColumnOptions
from study.data.names import spelling
from study.data.schema import LeftOut
from study.errors import StudyError
from study.readers.tables.cells import FEW_VALUES, as_text
from study.readers.tables.table import Table
from study.wording import hint, listed

ANY_GAP = "NA"


def choose_rows(table: Table, spec: Spec, notes: list[str], test: bool) -> Table:
    """Apply the spec's `keep_rows` and `drop_rows`. The result's `left_out` says how many rows each rule took.

    Values match whatever their case and spaces, and `NA` matches any gap. A table of `test` rows need not have each
    column and value that the rules name.
    """
    kept = pd.Series(True, table.frame.index)
    left_out = []
    for field, rules in (("keep_rows", spec.keep_rows), ("drop_rows", spec.drop_rows)):
        for reference, values in rules.items():
            if test and table.column_named(reference) is None:
                notes.append(f"{table.name} has no column {reference!r}, so {field} leaves out none of its rows.")
                continue
            name = table.find_column(reference, field)
            cells = _with_gaps_named(table.frame[name], spec.table.of_column(name))
            rule_values = _with_gaps_named(pd.Series(values, dtype="str"), spec.table.of_column(name))
            matches = rows_with(table, name, values, spec, None if test else field)
            if field == "keep_rows":
                leaving = kept & ~matches
                verb = "is not"
            else:
                leaving = kept & matches
                verb = "is"
            # The report repeats this, and the values of a column that has many may be IDs.
            shown = listed(rule_values) if cells.nunique() <= FEW_VALUES else "a listed value"
            left_out.append(LeftOut(int(leaving.sum()), f"whose {name!r} {verb} {shown}", test))
            kept &= ~leaving

    if not left_out:
        return table
    if not kept.any():
        raise StudyError(f"keep_rows and drop_rows leave no row of {table.name}")
    return replace(table.keep_rows(kept), left_out=tuple(left_out))


def rows_with(table: Table, name: str, values: Sequence[str], spec: Spec, field: str | None = None) -> pd.Series:
    """Whether each row has one of the values in that column. With the spec's `field`, each value must occur."""
    cells = _with_gaps_named(table.frame[name], spec.table.of_column(name))
    wanted = _with_gaps_named(pd.Series(values, dtype="str"), spec.table.of_column(name))
    spell = str if spec.table.of_column(name).kind == "code" else spelling
    cell_spellings = cells.map(spell)
    wanted_spellings = wanted.map(spell)
    absent = wanted[~wanted_spellings.isin(cell_spellings)].tolist()
    if absent and field is not None:
        raise StudyError(f"{field}: {name!r} has no value {absent[0]!r}. {hint(absent[0], cells.unique())}")
    return cell_spellings.isin(wanted_spellings)


def _with_gaps_named(column: pd.Series, rules: ColumnOptions) -> pd.Series:
    """Where NA is one of the column's values, it stands for that alone."""
    return as_text(column, rules).fillna("" if ANY_GAP in rules.not_missing else ANY_GAP)
