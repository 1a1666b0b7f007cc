"""Decide what each column of a table is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from study.columns import FEW_VALUES, decimal_mark, holds_numbers
from study.errors import StudyError, listed
from study.spec import Spec
from study.tables import Table
from study.values import as_text, is_number, number_cells, read_numbers

MOST_INPUTS = 2000
MOST_LEVELS = 100
# Names that mark an ID even where its values repeat, and names that do so only where they do not.
_ID = re.compile(r"(?i:(^|[^a-z])id$|^id[^a-z])|[a-z](ID|Id)$")
_SUBJECT = re.compile(
    r"(?i)(patient|subject|participant|person|donor|animal|mouse|sample|case|record|mrn)"
    r"[\W_]*(id|no|nr|num|number|code)?\W*"
)
_COUNTER = re.compile(r"(?i:(^|[^a-z])(idx|index|no\.?|nr\.?|number|#|row)$)|[a-z](No|Nr)$")


@dataclass(frozen=True)
class Roles:
    """Column names, and how the table was written: without a header, and with which decimal mark, if any shows."""

    columns: tuple[str, ...]
    target: str
    features: tuple[str, ...]
    numeric: tuple[str, ...]
    sensitive: tuple[str, ...]
    group: str | None
    identifier: str | None
    headless: bool
    decimal: str | None
    levels: dict[str, tuple[float, float]] = field(default_factory=dict)  # black and white, by type of image array


def assign_roles(table: Table, target: str, spec: Spec, notes: list[str]) -> Roles:
    def named(references: Sequence[str], role: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(table.column(reference, role) for reference in references))

    drop, sensitive = named(spec.drop, "drop"), named(spec.sensitive, "sensitive")
    text, keep = {*named(spec.table.text, "table.text"), *table.categorical}, named(spec.table.keep, "table.keep")
    group = None if spec.group is None else table.column(spec.group, "group")
    identifier = None if spec.id is None else table.column(spec.id, "id")
    if target in (*drop, *sensitive, group, identifier):
        raise StudyError(f"the target {target!r} cannot also be dropped, sensitive, the group or the ID")
    others = {target, group, identifier, *drop, *(() if spec.sensitive_as_features else sensitive)}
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
        identifier or next(iter(identifiers), None) or _dropped_id(table, drop, spec),
        table.headless,
        decimal_mark(table, numeric, spec.table),
    )


def _dropped_id(table: Table, drop: Sequence[str], spec: Spec) -> str | None:
    """An ID that the user dropped as no feature still names the rows."""
    for name in drop:
        column, missing = table.frame[name], spec.table.missing
        if column.is_unique and identifies_rows(column, holds_numbers(column, missing), name in table.unnamed, missing):
            return name
    return None


def identifies_rows(column: pd.Series, numeric: bool, unnamed: bool, missing: Sequence[str]) -> bool:
    """Whether a column names rows or subjects instead of describing them. Gaps and stray cells do not hide that."""
    name = str(column.name)
    if not numeric:
        values = as_text(column, missing).dropna()
    elif pd.api.types.is_numeric_dtype(column):
        values = column.dropna().astype(float)
    else:
        cells = number_cells(column, missing)
        values = read_numbers(cells, ",") if cells.str.contains(",").any() else read_numbers(cells, ".")
        values = values.dropna()
    if numeric and (values % 1 != 0).any():
        return False
    distinct = values.nunique()
    if (_ID.search(name) or _SUBJECT.fullmatch(name)) and (distinct > FEW_VALUES or distinct == len(column)):
        return True
    if distinct <= FEW_VALUES:
        return False
    if not numeric:
        return distinct > MOST_LEVELS or 2 * distinct > len(values)
    counts_up = values.is_monotonic_increasing or np.ptp(values) == distinct - 1
    unique = distinct >= 0.95 * len(values)
    return bool(unique and (unnamed or _COUNTER.search(name) or counts_up))
