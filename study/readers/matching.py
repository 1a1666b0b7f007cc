"""Read further rows, to test on or to predict, the way the study's own table was read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from study.config.spec import TableOptions
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.tables.table import Table, read_table
from study.wording import listed


def read_like(roles: Schema, source: str | pd.DataFrame, options: TableOptions, notes: list[str], *more: str) -> Table:
    """A table with the study's features and the columns `more`, under the study's names."""
    table = read_table(source, options.model_copy(update={"header": not roles.headless}), notes)
    if roles.headless and options.names and table.headless and set(roles.features) <= set(table.frame.iloc[0]):
        table = read_table(source, options.model_copy(update={"header": True}), notes)
    if roles.headless and (table.headless or not set(roles.features) <= set(table.frame.columns)):
        if options.names and not table.headless and not table.frame.columns.str.isdecimal().all():
            raise _lacking(table, roles.features)
        # Only its position names a column, so the class column must be there or plainly absent.
        unlabelled = [name for name in roles.columns if name != roles.target]
        by_width = {len(unlabelled): unlabelled, len(roles.columns): list(roles.columns)}
        if table.frame.shape[1] not in by_width:
            raise StudyError(
                f"the study's table has no header, so {table.name} needs the same {len(roles.columns)} columns in "
                f"the same order; it has {table.frame.shape[1]}"
            )
        table = replace(table, frame=table.frame.set_axis(by_width[table.frame.shape[1]], axis=1))
    if not {*more, *roles.features} <= set(table.frame.columns):
        raise _lacking(table, (*more, *roles.features))
    return replace(table, expected=roles.decimal)


def _lacking(table: Table, needed: Sequence[str]) -> StudyError:
    absent = [name for name in needed if name not in table.frame.columns]
    return StudyError(f"{table.name} lacks columns of the study: {listed(absent)}")


def conform(
    new: pd.DataFrame, known: pd.DataFrame | Mapping[str, pd.Series], name: str, notes: list[str]
) -> pd.DataFrame:
    """`new` with categories spelled as in `known` where only their case differs. Notes what looks foreign."""
    new, unseen, outside = new.copy(), [], []
    for label, own in known.items():
        column = new[label]
        if pd.api.types.is_numeric_dtype(own):
            if 2 * ((column < own.min()) | (column > own.max())).sum() > column.count():
                outside.append(label)
            continue
        spellings = {level.casefold(): level for level in own.dropna().unique()}
        respelled = column.str.casefold().map(spellings).astype("str")
        new[label] = column.where(column.isin(own) | respelled.isna(), respelled)
        if count := int((column.notna() & respelled.isna()).sum()):
            unseen.append(f"{label!r} in {count} of {len(new)} rows")
    if unseen:
        notes.append(f"{name} has categories that the study never saw: {', '.join(unseen[:5])}.")
    if outside:
        notes.append(f"Most values in {name} lie outside the study's range, as with another unit: {listed(outside)}.")
    return new
