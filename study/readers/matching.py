"""Read further rows, to test on or to predict, the way the study's own table was read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from study.config.spec import Spec, TableOptions
from study.data.names import column_name
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.study_table import with_columns_named
from study.readers.tables.columns.ticks import with_boxes
from study.readers.tables.columns.units import with_units
from study.readers.tables.layout.repeats import filled_down, one_row_each
from study.readers.tables.layout.sample_sheet import join_samples
from study.readers.tables.opening import read_table
from study.readers.tables.table import Table
from study.wording import hint, listed

MAX_COLUMNS_IN_NOTE = 5


def options_like(schema: Schema, options: TableOptions) -> TableOptions:
    """The options with the units that the study found, and with its names for the columns that have settings."""

    def find(reference: str) -> str:
        name = column_name(schema.columns, reference, schema.aliases)
        if name is None:
            raise StudyError(f"table.columns: the study has no column {reference!r}. {hint(reference, schema.columns)}")
        return name

    return with_units(with_columns_named(options, find), schema.units)


def read_like(
    schema: Schema,
    source: str | pd.DataFrame,
    spec: Spec,
    sample_sheet: Table | None,
    notes: list[str],
    *also_needed: str,
) -> Table:
    """Read a table that must have the study's features.

    Parameters
    ----------
    schema : Schema
        That of the study's own table.
    source : str or DataFrame
        A file's path, or the table itself.
    spec : Spec
        Says how to read it. Its options have been through `options_like`.
    sample_sheet : Table or None
        It is joined if the table lacks a column that is needed.
    notes : list of str
        What the user should know is added to it.
    *also_needed : str
        Further columns that the table must have.

    Returns
    -------
    Table
        Its columns have the study's names, and it expects the study's decimal mark.
    """
    options = spec.table
    if schema.headless:
        table = _read_like_headless(schema, source, options, notes)
    else:
        table = _read_in_fitting_layout(schema, source, spec, notes)
    needed = (*also_needed, *schema.features)
    if sample_sheet is not None and not set(needed) <= set(table.frame.columns):
        table = join_samples(table, sample_sheet, schema.identifier, notes, test=True)

    table = filled_down(table, options)
    if options.repeats is not None and schema.identifier is not None:
        _require_columns(table, [schema.identifier])
        table = one_row_each(table, schema.identifier, options, test=True)
    table, _ = with_boxes(table, options, schema.ticked, notes)
    _require_columns(table, needed)
    return replace(table, expected_mark=schema.decimal)


def _read_in_fitting_layout(schema: Schema, source: str | pd.DataFrame, spec: Spec, notes: list[str]) -> Table:
    """Try the study's layout, and then the plain one. Columns are matched by name, so a wrong layout matches none."""
    # Without a class, a case whose results are pending looks like a line of units. So one header line is the rule.
    options = spec.table if schema.has_long_header else _with_header(spec.table, True)
    layouts = [(options, spec.transpose)]
    if options.header_line is not None or spec.transpose:
        layouts.append((options.model_copy(update={"header_line": None}), False))

    def verbatim(names: Sequence[str]) -> Sequence[str]:
        if schema.decimal == ",":
            return names  # there, 1.234 is a thousand
        plain = set(schema.numeric) - set(options.columns)
        return [name for name in names if schema.aliases.get(name, name) not in plain]

    for position, (layout, is_transposed) in enumerate(layouts, start=1):
        is_last = position == len(layouts)
        found: list[str] = []
        try:
            table = _with_study_names(read_table(source, layout, found, is_transposed, verbatim), schema)
        except StudyError:
            if is_last:
                raise
            continue
        if is_last or table.frame.columns.isin([*schema.features, *schema.ticked]).any():
            break
    notes += found
    return table


def _with_study_names(table: Table, schema: Schema) -> Table:
    """Rename the columns that stand under an alias, such as the name that they had in the study's file."""
    present = set(table.frame.columns)
    study_names = set(schema.columns)
    new_names = {}
    for alias, name in schema.aliases.items():
        if alias in present and alias not in study_names and name not in present:
            new_names[alias] = name
            present.add(name)
    if table.key is not None and schema.identifier is not None and schema.identifier not in present:
        new_names.setdefault(table.key, schema.identifier)
    return table.renamed(new_names) if new_names else table


def _read_like_headless(schema: Schema, source: str | pd.DataFrame, options: TableOptions, notes: list[str]) -> Table:
    """The study's table had no header, but this one may have: with the study's names, or as any DataFrame does."""
    features = set(schema.features)
    table = read_table(source, _with_header(options, False), notes)
    if options.names and table.headless and features <= set(table.frame.iloc[0]):
        table = read_table(source, _with_header(options, True), notes)

    if not table.headless:
        if features <= set(table.frame.columns):
            return table
        # Names that differ from the user's are a mistake. The numbers that pandas gives a bare array are no names.
        if options.names and not table.frame.columns.str.isdecimal().all():
            _require_columns(table, schema.features)
    return _name_by_position(table, schema)


def _name_by_position(table: Table, schema: Schema) -> Table:
    """Only its position names a column, so the class column must be there or plainly absent."""
    width = table.frame.shape[1]
    names = list(schema.columns)
    if width != len(names):
        names = [name for name in names if name != schema.target]
    if width != len(names):
        raise StudyError(
            f"the study's table has no header, so {table.name} needs the same {len(schema.columns)} columns in "
            f"the same order; it has {width}"
        )
    return replace(table, frame=table.frame.set_axis(names, axis=1))


def _with_header(options: TableOptions, header: bool) -> TableOptions:
    return options.model_copy(update={"header": header})


def _require_columns(table: Table, needed: Sequence[str]) -> None:
    absent = [name for name in needed if name not in table.frame.columns]
    if absent:
        raise StudyError(f"{table.name} lacks columns of the study: {listed(absent)}")


def conform(
    new: pd.DataFrame, known: pd.DataFrame | Mapping[str, pd.Series], name: str, notes: list[str]
) -> pd.DataFrame:
    """Spell the categories of new rows as the study does, and note what looks foreign to it.

    Parameters
    ----------
    new : DataFrame
        The features of the new rows.
    known : DataFrame or mapping of str to Series
        The study's values of each feature. Its categories, or its least and greatest number, are enough.
    name : str
        What the notes call the new rows.
    notes : list of str
        Unseen categories, and columns that lie mostly outside the study's range, are added to it.

    Returns
    -------
    DataFrame
        A copy of `new`, in which a category that differs from a known one only in case is spelled like it.
    """
    conformed = new.copy()
    unseen = []
    out_of_range = []
    for feature, known_values in known.items():
        column = conformed[feature]
        if pd.api.types.is_numeric_dtype(known_values):
            if _is_mostly_outside(column, known_values):
                out_of_range.append(feature)
            continue
        by_folded_case = {category.casefold(): category for category in known_values.dropna().unique()}
        known_spelling = column.str.casefold().map(by_folded_case).astype("str")
        stays = column.isin(known_values) | known_spelling.isna()
        conformed[feature] = column.where(stays, known_spelling)
        n_unseen = int((column.notna() & known_spelling.isna()).sum())
        if n_unseen:
            unseen.append(f"{feature!r} in {n_unseen} of {len(new)} rows")

    if unseen:
        notes.append(f"{name} has categories that the study never saw: {', '.join(unseen[:MAX_COLUMNS_IN_NOTE])}.")
    if out_of_range:
        notes.append(
            f"Most values in {name} lie outside the study's range, as with another unit: {listed(out_of_range)}."
        )
    return conformed


def _is_mostly_outside(column: pd.Series, known_values: pd.Series) -> bool:
    outside = (column < known_values.min()) | (column > known_values.max())
    return bool(outside.sum() > column.count() / 2)
