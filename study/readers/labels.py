"""What a study knows of each row beside its features: its class, ID, group and sensitive columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.fairness.groups import banded
from study.config.spec import Spec, TableOptions
from study.data.names import known_name, respelled
from study.data.schema import LeftOut, Schema
from study.errors import StudyError
from study.readers.class_spellings import merged_number_notes, unify_spellings
from study.readers.limits import MAX_CLASSES
from study.readers.lost_cells import gaps_in_groups, keeping_advice, rows_without_class
from study.readers.row_choice import choose_rows
from study.readers.tables.cells import FEW_VALUES, GAPS, as_text, is_number
from study.readers.tables.columns.column_types import (
    holds_numbers,
    read_columns,
    refuse_negative_values,
)
from study.readers.tables.table import Table
from study.wording import listed

MAX_FRACTIONAL_CLASSES = 2 * FEW_VALUES  # grades such as 2.5 can be classes, but more of them are a measurement
MAX_COLUMNS_IN_ERROR = 12


class RowFrames(NamedTuple):
    """The rows of one table, as the frames of a `Dataset`."""

    features: pd.DataFrame
    rows: pd.DataFrame
    sensitive: pd.DataFrame
    covariates: pd.DataFrame


def stack_rows(parts: Sequence[RowFrames]) -> RowFrames:
    """Put the test rows below the study's, and number them all."""
    features = pd.concat([part.features for part in parts], ignore_index=True)
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    sensitive = pd.concat([part.sensitive for part in parts], ignore_index=True)
    covariates = pd.concat([part.covariates for part in parts], ignore_index=True)
    rows.insert(0, "row", np.arange(len(rows)))
    return RowFrames(features, rows, sensitive, covariates)


def target_column(table: Table, asked: str | None) -> str:
    """Return the table's name for the column of classes that the user asked for."""
    if asked is None:
        columns = listed(table.frame.columns, MAX_COLUMNS_IN_ERROR)
        raise StudyError(f"--target must name the column of classes. {table.name} has {columns}.")
    return table.find_column(asked, "target")


def keep_labelled_rows(table: Table, target: str, spec: Spec, notes: list[str], test: bool = False) -> Table:
    """Keep the rows that the spec chooses and that have a class, and put the class's name in the target column."""
    table = choose_rows(table, spec, notes, test)
    labels = read_labels(table, target, spec, notes)
    has_label = labels.notna()
    if not has_label.any():
        advice = keeping_advice(table, target, ~has_label, spec.table)
        raise StudyError(f"no row of {table.name} has a value for {target!r}.{advice}")
    if has_label.all():
        frame = table.frame.copy(deep=False)
    else:
        frame = table.frame[has_label]
        table = replace(table, left_out=(*table.left_out, LeftOut(int((~has_label).sum()), "without a class", test)))
        notes += rows_without_class(table, target, has_label, spec.table)
    frame[target] = labels[has_label]
    return replace(table, frame=frame)


def read_labels(table: Table, target: str, spec: Spec, notes: list[str]) -> pd.Series:
    """Read each row's class, before the spec's `classes` merge any. A row without a class gets NaN."""
    if spec.threshold:
        return _cut_at_threshold(table, target, spec, notes)
    column = table.frame[target]
    named_in_spec: set[str] = set().union(*spec.classes.values())
    rules = spec.table.of_column(target)
    named_gaps = [name for name in named_in_spec if name.lower() in GAPS]  # a class that is called NA
    labels = as_text(column, rules.model_copy(update={"not_missing": (*rules.not_missing, *named_gaps)}))
    if isinstance(column.dtype, pd.CategoricalDtype) or rules.kind == "code":
        return labels  # such as the names of folders, where `a` and `A` may well be two letters
    if all(is_number(label) or label == "." for label in labels.dropna().unique()):
        labels = labels.mask(labels == ".")  # how SAS and Stata write a gap
    notes += merged_number_notes(column, target)
    return unify_spellings(labels, target, "class", notes, exact=named_in_spec)


def _cut_at_threshold(table: Table, target: str, spec: Spec, notes: list[str]) -> pd.Series:
    """Name the band in which each row's measurement lies."""
    column = table.frame[target]
    if isinstance(column.dtype, pd.CategoricalDtype):
        table = replace(table, frame=column.astype("str").to_frame())
    if not holds_numbers(table, target, spec.table) and as_text(column, spec.table.of_column(target)).notna().any():
        raise StudyError(f"threshold needs numbers in the target, {target!r}; classes merges labels")
    measurements = read_columns(table, [target], [target], spec.table, notes)[target]
    return banded(measurements, spec.threshold).astype("str")


def final_labels(tables: Sequence[Table], target: str, spec: Spec) -> tuple[tuple[str, ...], list[pd.Series]]:
    """Merge labels as the spec's `classes` say, and find the study's classes.

    Parameters
    ----------
    tables : sequence of Table
        What `keep_labelled_rows` returned for the study's rows, and then for any test rows.
    target : str
        The column of classes.
    spec : Spec

    Returns
    -------
    classes : tuple of str
        The classes of the study's rows, in order. A test row of another class is refused.
    labels : list of Series
        For each table, each row's class.
    """
    study_labels = tables[0].frame[target]
    study_spellings = study_labels.unique().tolist()
    test_labels = [respelled(table.frame[target], study_spellings) for table in tables[1:]]
    unmerged = [study_labels, *test_labels]

    class_by_label = _class_by_label(spec, pd.concat(unmerged).unique().tolist())
    merged = [labels.replace(class_by_label) for labels in unmerged]
    classes = find_classes(merged[0], target)
    for table, labels in zip(tables, merged, strict=True):
        unknown = ~labels.isin(classes)
        if unknown.any():
            raise StudyError(
                f"{table.place(unknown.idxmax(), target)}: {labels[unknown].iloc[0]!r} is not among the study's "
                f"classes, {listed(classes)}"
            )
    return classes, merged


def _class_by_label(spec: Spec, labels: Sequence[str]) -> dict[str, str]:
    """The class of each label that the spec's `classes` list, under the data's spelling of that label."""
    class_by_label: dict[str, str] = {}
    for class_name, values in spec.classes.items():
        for value in values:
            label = known_name(value, labels, "classes")
            if label in class_by_label and class_by_label[label] != class_name:
                raise StudyError(f"classes: {value!r} is listed for two classes")
            class_by_label[label] = class_name
    return class_by_label


def find_classes(labels: pd.Series, target: str) -> tuple[str, ...]:
    """Return the distinct labels in order, and refuse a target that does not look like classes.

    Examples
    --------
    >>> find_classes(pd.Series(["10", "other", "9"] * 2), "grade")
    ('9', '10', 'other')
    """
    counts = labels.value_counts()
    if len(counts) < 2:
        raise StudyError(f"the target {target!r} has a single class, {counts.index[0]!r}; a study needs two or more")
    too_many = len(counts) > MAX_CLASSES
    mostly_unique = (counts == 1).sum() > len(labels) / 2
    if too_many or mostly_unique or sum(map(_is_fraction, counts.index)) > MAX_FRACTIONAL_CLASSES:
        raise StudyError(
            f"the target {target!r} has {len(counts)} different values in {len(labels)} rows, so it does not look "
            f"like classes (the limit is {MAX_CLASSES}). Name another column, or cut a measurement into classes, as "
            "--set threshold=10 does."
        )
    return tuple(sorted(counts.index, key=_class_order))


def _is_fraction(label: str) -> bool:
    return is_number(label) and not label.lstrip("-").isdecimal()


def _class_order(label: str) -> tuple[float, str]:
    """Whole numbers come first, the shorter before the longer, and then all other names."""
    return (len(label) if label.isdecimal() else np.inf, label)


def split_roles(table: Table, schema: Schema, labels: pd.Series, spec: Spec, notes: list[str], test: bool) -> RowFrames:
    """Read a table's columns, each in its role.

    Parameters
    ----------
    table : Table
    schema : Schema
        The roles of the columns.
    labels : Series
        Each row's class, from `final_labels`.
    spec : Spec
    notes : list of str
        What the user should know is added to it.
    test : bool
        Whether these are test rows, which need only features, covariates and a label.

    Returns
    -------
    RowFrames
    """
    sensitive_names = [name for name in schema.sensitive if name in table.frame.columns]
    absent = [name for name in schema.covariates if name not in table.frame.columns]
    if absent:
        raise StudyError(f"{table.name} lacks covariates of the study: {listed(absent)}")
    names = list(dict.fromkeys([*schema.features, *sensitive_names, *schema.covariates]))
    numeric = set(schema.numeric)
    values = read_columns(table, names, numeric, spec.table, notes)
    check_values(table, values, schema, spec)
    for name in names:
        if name not in numeric and spec.table.of_column(name).kind != "code":
            notes += merged_number_notes(table.frame[name], name)

    rows = pd.DataFrame(
        {
            "test": test,
            "line": table.frame.index,
            "id": read_ids(table, schema.identifier, spec.table),
            "group": _read_groups(table, schema.group, spec, notes, test),
            "label": labels,
        }
    )
    if schema.site is not None:
        rows["site"] = _read_sites(table, schema.site, spec.table, notes, test)
    sensitive = values[sensitive_names]
    for name in sensitive_names:
        if name in numeric:
            continue
        notes += gaps_in_groups(table, name, values[name].isna(), spec.table)
        if spec.table.of_column(name).kind != "code":
            sensitive[name] = unify_spellings(values[name], name, "group", notes)
    return RowFrames(values[list(schema.features)], rows, sensitive, values[list(schema.covariates)])


def check_values(table: Table, values: pd.DataFrame, schema: Schema, spec: Spec) -> None:
    """Refuse the values of features that their preprocessing cannot take."""
    refuse_negative_values(table, values[list(schema.logged)], "log: {place}: {value:g} has no logarithm")
    if spec.preprocess.normalise is not None:
        message = (
            "preprocess.normalise: {place}: {value:g} is no amount. If it is noise around 0, list it in "
            "table.below_limit; if the column is no part of the assay, give it the transform `none`."
        )
        refuse_negative_values(table, values[list(schema.assayed)], message)


def read_ids(table: Table, column: str | None, options: TableOptions) -> pd.Series:
    """Each row's ID, or only gaps if the table has no such column."""
    if column is None or column not in table.frame.columns:
        return _only_gaps(table)
    return table.text(column, options.of_names(column))


def _read_groups(table: Table, column: str | None, spec: Spec, notes: list[str], test: bool) -> pd.Series:
    """Each row's group, or only gaps if the table has no such column. Only a test row may lack its group."""
    if column is None or column not in table.frame.columns:
        return _only_gaps(table)
    groups = read_ids(table, column, spec.table)
    if not test:
        _refuse_gaps(table, column, groups, "group", spec.table)
    if spec.group_pattern is not None:
        groups = groups.str.extract(spec.group_pattern, expand=False)
        if not test and groups.isna().any():
            raise StudyError(f"{table.place(groups.isna().idxmax(), column)}: group_pattern does not match the cell")
    return groups if spec.table.of_column(column).kind == "code" else unify_spellings(groups, column, None, notes)


def _read_sites(table: Table, column: str, options: TableOptions, notes: list[str], test: bool) -> pd.Series:
    """Each row's site. Test rows need none."""
    sites = read_ids(table, column, options)
    if not test:
        _refuse_gaps(table, column, sites, "site", options)
    return sites if options.of_column(column).kind == "code" else unify_spellings(sites, column, "site", notes)


def _refuse_gaps(table: Table, column: str, names: pd.Series, role: str, options: TableOptions) -> None:
    is_gap = names.isna()
    if is_gap.any():
        advice = keeping_advice(table, column, is_gap, options)
        raise StudyError(f"{table.place(is_gap.idxmax(), column)}: the row has no {role}.{advice}")


def _only_gaps(table: Table) -> pd.Series:
    return pd.Series(None, table.frame.index, "str")
