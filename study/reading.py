"""From the user's tables to a checked `Dataset`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from study.builtin import BUILTIN, TARGET, builtin_frame
from study.columns import typed
from study.dataset import Dataset
from study.errors import StudyError, hint, listed
from study.matching import conform, read_like
from study.roles import MOST_INPUTS, Roles, assign_roles
from study.spec import Spec, TableOptions
from study.tables import Table, from_frame, read_table
from study.values import as_text

MOST_CLASSES = 100
MOST_CELLS = 250_000_000  # of all the fits of a trial together, which is 2 GB


def read_dataset(
    spec: Spec, data: str | pd.DataFrame, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Roles]:
    """Read the study's rows and its test rows. What the user should know is added to `notes`."""
    table, target = _open(spec, data, notes)
    table = _labelled(table, target, spec.table, notes)
    labels = as_text(table.frame[target], spec.table.missing)
    classes = _classes(labels, target)
    roles = assign_roles(table, target, spec, notes)
    parts = [_part(table, roles, labels, spec, notes, test=False)]
    _check_size(parts[0][0], spec)
    if test is not None:
        held = _labelled(read_like(roles, test, spec.table, notes, target), target, spec.table, notes)
        features, rows, sensitive = _part(
            held, roles, _test_labels(held, target, classes, spec.table), spec, notes, test=True
        )
        parts.append((conform(features, parts[0][0], "the test table", notes), rows, sensitive))
    features, rows, sensitive = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    rows.insert(0, "row", np.arange(len(rows)))
    return Dataset(features, rows, sensitive, classes), roles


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


def _part(
    table: Table, roles: Roles, labels: pd.Series, spec: Spec, notes: list[str], test: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """One table's features, rows and sensitive columns. Test rows need only features and a label."""
    sensitive = [name for name in roles.sensitive if name in table.frame.columns]
    names = list(dict.fromkeys([*roles.features, *sensitive]))
    values = typed(table, names, [name for name in names if name in roles.numeric], spec.table, notes)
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
