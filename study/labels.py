"""What a study knows of each row beside its features: its class, ID, group and sensitive columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from study.columns import typed
from study.errors import StudyError, listed
from study.roles import Roles
from study.spec import Spec, TableOptions
from study.tables import Table
from study.values import as_text

MOST_CLASSES = 100


def target_column(table: Table, asked: str | None) -> str:
    if asked is None:
        raise StudyError(f"--target must name the column of classes. {table.name} has {listed(table.frame, 12)}.")
    return table.column(asked, "target")


def labelled(table: Table, target: str, options: TableOptions, notes: list[str]) -> Table:
    known = as_text(table.frame[target], options.missing).notna()
    if not known.any():
        raise StudyError(f"no row of {table.name} has a value for {target!r}")
    if not known.all():
        notes.append(
            f"Rows without {target!r} were left out of {table.name}: {(~known).sum()}, the first at "
            f"{table.unit} {known.idxmin()}."
        )
    return table.rows(known)


def find_classes(labels: pd.Series, target: str) -> tuple[str, ...]:
    counts = labels.value_counts()
    if len(counts) < 2:
        raise StudyError(f"the target {target!r} has a single class, {counts.index[0]!r}; a study needs two or more")
    if len(counts) > MOST_CLASSES or 2 * (counts == 1).sum() > len(labels):
        raise StudyError(
            f"the target {target!r} has {len(counts)} different values in {len(labels)} rows, so it does not look "
            f"like classes (the limit is {MOST_CLASSES}). Name another column, or cut this one into classes."
        )
    return tuple(sorted(counts.index, key=lambda name: (len(name) if name.isdecimal() else np.inf, name)))


def split_roles(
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


def known_labels(table: Table, target: str, classes: Sequence[str], options: TableOptions) -> pd.Series:
    labels = as_text(table.frame[target], options.missing)
    # Files in the C4.5 tradition end each test row with a full stop.
    labels = labels.where(labels.isin(classes), labels.str.removesuffix("."))
    if (unknown := ~labels.isin(classes)).any():
        raise StudyError(
            f"{table.place(unknown.idxmax(), target)}: {labels[unknown].iloc[0]!r} is not among the study's "
            f"classes, {listed(classes)}"
        )
    return labels
