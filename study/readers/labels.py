"""What a study knows of each row beside its features: its class, ID, group and sensitive columns."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.fairness.groups import banded
from study.config.spec import Spec
from study.data.names import known_name, respelled, spelling
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.limits import MAX_CLASSES
from study.readers.row_choice import chosen_rows
from study.readers.tables.column_types import FEW_VALUES, check_logged, holds_numbers, typed
from study.readers.tables.numbers import as_text, is_number
from study.readers.tables.table import Table
from study.wording import listed


def target_column(table: Table, asked: str | None) -> str:
    if asked is None:
        raise StudyError(f"--target must name the column of classes. {table.name} has {listed(table.frame, 12)}.")
    return table.column(asked, "target")


def labelled(table: Table, target: str, spec: Spec, notes: list[str], test: bool = False) -> Table:
    """The rows that the spec keeps and that have a class, with its name in the target column."""
    table = chosen_rows(table, spec, notes, test)
    labels = read_labels(table, target, spec, notes)
    if not (known := labels.notna()).any():
        raise StudyError(f"no row of {table.name} has a value for {target!r}")
    if not known.all():
        notes.append(
            f"Rows without {target!r} were left out of {table.name}: {(~known).sum()}, the first at "
            f"{table.unit} {known.idxmin()}."
        )
    frame = table.frame.copy(deep=False) if known.all() else table.frame[known]
    frame[target] = labels[known]
    return replace(table, frame=frame)


def read_labels(table: Table, target: str, spec: Spec, notes: list[str]) -> pd.Series:
    """Each row's class before the spec's `classes` merge any, NaN if it has none."""
    column = table.frame[target]
    if spec.threshold:
        if isinstance(column.dtype, pd.CategoricalDtype):
            table = replace(table, frame=column.astype("str").to_frame())
        if not holds_numbers(table, target, spec.table) and as_text(column, spec.table.missing).notna().any():
            raise StudyError(f"threshold needs numbers in the target, {target!r}; classes merges labels")
        return banded(typed(table, [target], [target], spec.table, notes)[target], spec.threshold).astype("str")
    labels = as_text(column, spec.table.missing)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return labels  # the names of folders, where `a` and `A` may well be two letters
    if all(is_number(name) or name == "." for name in labels.dropna().unique()):
        labels = labels.mask(labels == ".")  # how SAS and Stata write a gap
    return _unified(labels, target, "class", notes, [value for values in spec.classes.values() for value in values])


def final_labels(tables: Sequence[Table], target: str, spec: Spec) -> tuple[tuple[str, ...], list[pd.Series]]:
    """The study's classes, and the labels of its `labelled` table and of any of test rows, as `classes` merges them."""
    own = tables[0].frame[target]
    labels = [own, *(respelled(table.frame[target], own.unique().tolist()) for table in tables[1:])]
    seen, merged = pd.concat(labels).unique().tolist(), dict[str, str]()
    for name, values in spec.classes.items():
        for value in values:
            if merged.setdefault(known_name(value, seen, "classes"), name) != name:
                raise StudyError(f"classes: {value!r} is listed for two classes")
    labels = [each.replace(merged) for each in labels]
    classes = find_classes(labels[0], target)
    for table, each in zip(tables, labels, strict=True):
        if (unknown := ~each.isin(classes)).any():
            raise StudyError(
                f"{table.place(unknown.idxmax(), target)}: {each[unknown].iloc[0]!r} is not among the study's "
                f"classes, {listed(classes)}"
            )
    return classes, labels


def _unified(
    names: pd.Series, column: str, kind: str | None, notes: list[str], exact: Collection[str] = ()
) -> pd.Series:
    """Names that differ only in case or spaces as the commonest of them, unless two of them are among `exact`.

    The note names them as one `kind`. Without a kind they are IDs, which a note must not show.
    """
    alike = defaultdict(list)
    for name in names.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
        alike[spelling(name)].append(name)
    merged = [own for own in alike.values() if len(own) > 1 and sum(name in exact for name in own) < 2]
    if not merged:
        return names
    sets = "; ".join(map(listed, merged[:5])) + f"; and {len(merged) - 5} more" * (len(merged) > 5)
    outcome = f"are one {kind}, named by the first: {sets}" if kind else f"were merged, for {len(merged)} groups"
    notes.append(f"Values of {column!r} that differ only in case or spaces {outcome}.")
    return names.replace({name: own[0] for own in merged for name in own[1:]})


def find_classes(labels: pd.Series, target: str) -> tuple[str, ...]:
    counts = labels.value_counts()
    if len(counts) < 2:
        raise StudyError(f"the target {target!r} has a single class, {counts.index[0]!r}; a study needs two or more")
    fractions = sum(is_number(name) and not name.lstrip("-").isdecimal() for name in counts.index[:MAX_CLASSES])
    if len(counts) > MAX_CLASSES or 2 * (counts == 1).sum() > len(labels) or fractions > 2 * FEW_VALUES:
        raise StudyError(
            f"the target {target!r} has {len(counts)} different values in {len(labels)} rows, so it does not look "
            f"like classes (the limit is {MAX_CLASSES}). Name another column, or cut a measurement into classes, as "
            "in --set threshold=10."
        )
    return tuple(sorted(counts.index, key=lambda name: (len(name) if name.isdecimal() else np.inf, name)))


def split_roles(
    table: Table, roles: Schema, labels: pd.Series, spec: Spec, notes: list[str], test: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """One table's features, rows and sensitive columns. Test rows need only features and a label."""
    sensitive = [name for name in roles.sensitive if name in table.frame.columns]
    names = list(dict.fromkeys([*roles.features, *sensitive]))
    values = typed(table, names, roles.numeric, spec.table, notes)
    check_logged(table, values, roles.logged)
    ids = groups = pd.Series(None, table.frame.index, "str")
    if roles.identifier is not None and roles.identifier in table.frame.columns:
        ids = as_text(table.frame[roles.identifier], ())
    if roles.group is not None and roles.group in table.frame.columns:
        groups = as_text(table.frame[roles.group], ())
        if spec.group_pattern is not None:
            groups = groups.str.extract(spec.group_pattern, expand=False)
        if not test and groups.isna().any():
            fault = "the row has no group" if spec.group_pattern is None else "group_pattern does not match the cell"
            raise StudyError(f"{table.place(groups.isna().idxmax(), roles.group)}: {fault}")
        groups = _unified(groups, roles.group, None, notes)
    rows = pd.DataFrame({"test": test, "line": table.frame.index, "id": ids, "group": groups, "label": labels})
    worded = {name: _unified(values[name], name, "group", notes) for name in sensitive if name not in roles.numeric}
    return values[list(roles.features)], rows, values[sensitive].assign(**worded)
