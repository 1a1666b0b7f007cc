"""Decide what each column of a table is for."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from study.config.spec import Spec, TableOptions
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.limits import MAX_INPUTS
from study.readers.tables.column_types import decimal_mark, holds_numbers, rough_numbers
from study.readers.tables.id_columns import IDS, MANY, suspicion
from study.readers.tables.numbers import as_text
from study.readers.tables.table import Table
from study.wording import listed

NAMED = 20  # columns in a note


def assign_roles(table: Table, target: str, spec: Spec, notes: list[str]) -> Schema:
    def named(references: Collection[str], role: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(table.column(reference, role) for reference in references))

    drop, sensitive = named(spec.drop, "drop"), named(spec.sensitive, "sensitive")
    text, keep = {*named(spec.table.text, "table.text"), *table.categorical}, named(spec.table.keep, "table.keep")
    group = None if spec.group is None else table.column(spec.group, "group")
    identifier = None if spec.id is None else table.column(spec.id, "id")
    if target in (*drop, *sensitive, group, identifier):
        raise StudyError(f"the target {target!r} cannot also be dropped, sensitive, the group or the ID")
    selecting = named([*spec.keep_rows, *spec.drop_rows], "keep_rows")
    unused = {name: "selects the rows" for name in selecting if as_text(table.frame[name], ()).nunique(False) == 1}
    unused |= dict.fromkeys(drop, "dropped") | dict.fromkeys(
        () if spec.sensitive_as_features else sensitive, "sensitive"
    )
    unused |= {name: role for name, role in ((identifier, "ID"), (group, "group")) if name is not None}
    candidates = [name for name in table.frame.columns if name != target and name not in unused]
    if len(candidates) > MAX_INPUTS:
        raise StudyError(f"{table.name} has {len(candidates):,} features; the limit is {MAX_INPUTS:,}. --drop some.")

    numeric = {name for name in {*candidates, *sensitive} - text if holds_numbers(table, name, spec.table)}
    left_out = defaultdict(list)
    for name in candidates:
        if reason := _unfit(table, name, name in numeric, name in keep, spec.table):
            left_out[reason].append(name)
    for reason, names in left_out.items():
        remedy = "" if reason == "empty" else " --set table.keep=COLUMN keeps one."
        remedy += " If it names subjects, give it to --group." * (reason in (IDS, MANY) and _repeats(table, names))
        notes.append(f"Left out as {reason}: {listed(names, NAMED)}.{remedy}")
    unfit = {name for names in left_out.values() for name in names}
    features = [name for name in candidates if name not in unfit]
    worded = [name for name in features if name not in numeric and name not in text]
    if mixed := [name for name in worded if _mixed(table, name, spec.table)]:
        notes.append(
            f"Read as categories, since they mix numbers with text: {listed(mixed, NAMED)}. If that text stands for a "
            "gap, list it in table.missing."
        )
    if not features:
        raise StudyError(f"{table.name} has no column left to use as a feature. {' '.join(notes)}".strip())
    numbers = [name for name in dict.fromkeys([*features, *sensitive]) if name in numeric]
    if identifier is None:
        unique = max(left_out[IDS], key=lambda name: table.frame[name].nunique(), default=None)
        fallback = group if spec.group_pattern else None
        identifier = unique or _dropped_id(table, drop, spec.table) or fallback
    return Schema(
        tuple(table.frame.columns),
        target,
        tuple(features),
        tuple(numbers),
        sensitive,
        group,
        identifier,
        table.headless,
        decimal_mark(table, numbers, spec.table),
        logged=_logged(table, [name for name in features if name in numeric], spec, notes),
        unused=unused,
        omitted=table.omitted,
    )


def _unfit(table: Table, name: str, numeric: bool, kept: bool, options: TableOptions) -> str | None:
    """Why a column is no feature, if it is none."""
    column = table.frame[name]
    if (column if numeric else as_text(column, options.missing)).isna().all():
        return "empty"
    return None if kept else suspicion(table, name, numeric, options)


def _repeats(table: Table, names: Sequence[str]) -> bool:
    return any(not as_text(table.frame[name], ()).dropna().is_unique for name in names)


def _mixed(table: Table, name: str, options: TableOptions) -> bool:
    """Whether half of a text column's rows, or of its distinct cells, are numbers."""
    found = table.numbers(name, options)
    numbers = ~np.isnan(found.likeliest)
    return bool(numbers.any() and max(numbers.mean(), numbers[found.codes[found.codes >= 0]].mean()) >= 0.5)


def _dropped_id(table: Table, drop: Sequence[str], options: TableOptions) -> str | None:
    """An ID that the user dropped as no feature still names the rows."""
    unique = (name for name in drop if table.frame[name].is_unique)
    return next((n for n in unique if suspicion(table, n, holds_numbers(table, n, options), options) == IDS), None)


def _logged(table: Table, numeric: Sequence[str], spec: Spec, notes: list[str]) -> tuple[str, ...]:
    if spec.log == ("all",) and "all" not in table.frame.columns:
        if signed := [name for name in numeric if (rough_numbers(table, name, spec.table) < 0).any()]:
            notes.append(f"Columns with negative values got no logarithm: {listed(signed, NAMED)}.")
        return tuple(sorted(set(numeric) - set(signed)))
    names = {table.column(reference, "log") for reference in spec.log}
    if others := names - set(numeric):
        raise StudyError(f"log: {listed(sorted(others))} must be a feature of numbers")
    return tuple(sorted(names))
