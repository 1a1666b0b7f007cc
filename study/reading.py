"""From the user's tables to a checked `Dataset`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from study.builtin import BUILTIN, TARGET, builtin_frame
from study.columns import holds_numbers, identifies_rows, typed
from study.dataset import Dataset
from study.errors import StudyError, hint, listed
from study.spec import Spec, TableOptions
from study.tables import Table, from_frame, read_table
from study.values import as_text, is_number

MOST_CLASSES = 100
MOST_INPUTS = 2000
MOST_CELLS = 250_000_000  # of all the fits of a trial together, which is 2 GB


@dataclass(frozen=True)
class Roles:
    """Column names."""

    columns: tuple[str, ...]
    target: str
    features: tuple[str, ...]
    numeric: tuple[str, ...]
    sensitive: tuple[str, ...]
    group: str | None
    identifier: str | None


def read_dataset(
    spec: Spec, data: str | pd.DataFrame, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Roles]:
    """Read the study's rows and its test rows. What the user should know is added to `notes`."""
    table, target = _open(spec, data, notes)
    table = _labelled(table, target, spec.table, notes)
    labels = as_text(table.frame[target], spec.table.missing)
    classes = _classes(labels, target)
    roles = _roles(table, target, spec, notes)
    parts = [_part(table, roles, labels, spec, test=False)]
    _check_size(parts[0][0], spec)
    if test is not None:
        held = read_table(test, spec.table, notes)
        require_columns(held, roles, target)
        held = _labelled(held, target, spec.table, notes)
        parts.append(_part(held, roles, _test_labels(held, target, classes, spec.table), spec, test=True))
    features, rows, sensitive = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    rows.insert(0, "row", np.arange(len(rows)))
    return Dataset(features, rows, sensitive, classes), roles


def require_columns(table: Table, roles: Roles, *more: str) -> None:
    """Check that another table has the study's features, and the columns `more`."""
    if table.headless and tuple(table.frame.columns) != roles.columns:
        raise StudyError(
            f"{table.name} has no header line. That needs a study whose table has none either, and the same "
            f"{len(roles.columns)} columns in the same order."
        )
    if absent := [name for name in (*more, *roles.features) if name not in table.frame.columns]:
        raise StudyError(f"{table.name} lacks columns of the study: {listed(absent)}")


def _open(spec: Spec, data: str | pd.DataFrame, notes: list[str]) -> tuple[Table, str]:
    target = spec.target
    if isinstance(data, str) and data in BUILTIN:
        table, target = from_frame(data, builtin_frame(data), notes), target or TARGET
    elif isinstance(data, str) and data.isidentifier() and not Path(data).exists():
        raise StudyError(f"there is no file or built-in data set {data!r}. {hint(data, BUILTIN)}")
    else:
        table = read_table(data, spec.table, notes)
    if target is None:
        raise StudyError(f"--target must name the column of classes. {table.name} has {listed(table.frame, 12)}.")
    return table, table.column(target, "target")


def _labelled(table: Table, target: str, options: TableOptions, notes: list[str]) -> Table:
    known = as_text(table.frame[target], options.missing).notna()
    if not known.any():
        raise StudyError(f"no row of {table.name} has a value for {target!r}")
    if not known.all():
        notes.append(
            f"Rows without {target!r} were left out of {table.name}: {(~known).sum()}, the first at "
            f"{table.unit} {known.idxmin()}."
        )
    return table.rows(known)


def _classes(labels: pd.Series, target: str) -> tuple[str, ...]:
    counts = labels.value_counts()
    if len(counts) < 2:
        raise StudyError(f"the target {target!r} has a single class, {counts.index[0]!r}; a study needs two or more")
    if len(counts) > MOST_CLASSES or 2 * (counts == 1).sum() > len(labels):
        raise StudyError(
            f"the target {target!r} has {len(counts)} different values in {len(labels)} rows, so it does not look "
            f"like classes (the limit is {MOST_CLASSES}). Name another column, or cut this one into classes."
        )
    return tuple(sorted(counts.index, key=lambda name: (len(name) if name.isdecimal() else np.inf, name)))


def _roles(table: Table, target: str, spec: Spec, notes: list[str]) -> Roles:
    def named(references: Sequence[str], role: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(table.column(reference, role) for reference in references))

    drop, sensitive = named(spec.drop, "drop"), named(spec.sensitive, "sensitive")
    text, keep = named(spec.table.text, "table.text"), named(spec.table.keep, "table.keep")
    group = None if spec.group is None else table.column(spec.group, "group")
    if target in (*drop, *sensitive, group):
        raise StudyError(f"the target {target!r} cannot also be dropped, sensitive or the group")
    others = {target, group, *drop, *(() if spec.sensitive_as_features else sensitive)}
    if (count := len(set(table.frame.columns) - others)) > MOST_INPUTS:
        raise StudyError(f"{table.name} has {count:,} possible features; the limit is {MOST_INPUTS:,}")
    features, numeric, identifiers, empty, mixed = [], [], [], [], []
    for name in table.frame.columns:
        if name in others and name not in sensitive:
            continue
        column, missing = table.frame[name], spec.table.missing
        numbers = name not in text and holds_numbers(column, missing)
        if name not in others:
            cells = (column if numbers else as_text(column, missing)).dropna()
            if cells.empty:
                empty.append(name)
                continue
            if name not in keep and identifies_rows(column, numbers, name in table.unnamed, missing):
                identifiers.append(name)
                continue
            features.append(name)
            if not numbers and name not in text and cells.head(1000).map(is_number).mean() > 0.5:
                mixed.append(name)
        if numbers:
            numeric.append(name)
    if identifiers:
        notes.append(
            f"Left out as IDs, dates or free text: {listed(identifiers)}. table.keep keeps a column; "
            "--group keeps a subject's rows in one fold."
        )
    if empty:
        notes.append(f"Left out as empty: {listed(empty)}.")
    if mixed:
        notes.append(f"Read as categories, since they mix numbers with text: {listed(mixed)}. See table.missing.")
    if not features:
        raise StudyError(f"{table.name} has no column left to use as a feature. {' '.join(notes)}".strip())
    return Roles(
        tuple(table.frame.columns),
        target,
        tuple(features),
        tuple(numeric),
        sensitive,
        group,
        next(iter(identifiers), None),
    )


def _part(
    table: Table, roles: Roles, labels: pd.Series, spec: Spec, test: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """One table's features, rows and sensitive columns. Test rows need only features and a label."""
    sensitive = [name for name in roles.sensitive if name in table.frame.columns]
    names = list(dict.fromkeys([*roles.features, *sensitive]))
    values = typed(table, names, [name for name in names if name in roles.numeric], spec.table)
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
    rows = pd.DataFrame({"test": test, "line": table.frame.index, "id": ids, "group": groups, "label": labels})
    return values[list(roles.features)], rows, values[sensitive]


def _test_labels(table: Table, target: str, classes: Sequence[str], options: TableOptions) -> pd.Series:
    labels = as_text(table.frame[target], options.missing)
    # Files in the C4.5 tradition end each test row with a full stop.
    labels = labels.where(labels.isin(classes), labels.str.removesuffix("."))
    if (unknown := ~labels.isin(classes)).any():
        raise StudyError(
            f"{table.place(unknown.idxmax(), target)}: {labels[unknown].iloc[0]!r} is not among the study's "
            f"classes, {listed(classes)}"
        )
    return labels


def _check_size(features: pd.DataFrame, spec: Spec) -> None:
    distinct = features.nunique(dropna=False)
    if (distinct == 1).all():
        raise StudyError("every feature is constant")
    inputs = int(distinct.where(features.dtypes != np.float64, 1).sum())
    if inputs > MOST_INPUTS:
        raise StudyError(f"the features make {inputs:,} inputs once text is coded; the limit is {MOST_INPUTS:,}")
    if (cells := inputs * len(features) * spec.fits) > MOST_CELLS:
        raise StudyError(
            f"{len(features):,} rows × {inputs:,} inputs × {spec.fits} fits a trial is {cells:,} numbers; the limit "
            f"is {MOST_CELLS:,}. Lower --repeats, --folds or --seeds, or use fewer rows."
        )
