"""What a study makes of each column of its table: a record for each, from which the dry run's table is drawn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from study.data.dataset import Dataset
from study.data.schema import Schema
from study.readers.remarks import Remark
from study.readers.tables.numbers import CLOCK_UNITS
from study.wording import joined

FEATURE = "feature"
MAX_LEVELS = 4
MAX_LEVEL_LENGTH = 16


@dataclass(frozen=True)
class ColumnAccount:
    """One column, in the study's rows.

    Attributes
    ----------
    name, role
        Its role is `FEATURE`, another one such as `class`, or why it was left out.
    kind, values, gaps
        Whether it holds numbers or categories, their range or levels, and how many rows have none. A column that was
        not read has "", "" and None.
    remarks
        The numbers, from 1, of the remarks that are about it.
    """

    name: str
    role: str
    kind: str = ""
    values: str = ""
    gaps: int | None = None
    remarks: tuple[int, ...] = ()


def describe_columns(roles: Schema, data: Dataset, remarks: Sequence[Remark]) -> list[ColumnAccount]:
    """A record for each column of the table, in its order. Images have none."""
    if data.kind.has_pictures:
        return []
    remarks_by_column = defaultdict(list)
    for number, remark in enumerate(remarks, start=1):
        for name in remark.columns:
            remarks_by_column[name].append(number)

    summaries: dict[str, tuple[str, str, int]] = {}
    for frame in (data.covariates, data.sensitive, data.features):
        summaries |= _summaries(frame.iloc[: data.n_study_rows], roles)
    rows = data.rows.iloc[: data.n_study_rows]
    summaries[roles.target] = _of_categories(rows["label"])
    if roles.site is not None:
        summaries[roles.site] = _of_categories(rows["site"])
    for naming, column in ((roles.identifier, "id"), (roles.group, "group")):
        if naming is not None:  # its values may identify people, so they are only counted
            summaries[naming] = "name", f"{rows[column].nunique():,} different", int(rows[column].isna().sum())

    role_of_column = _roles(roles)
    accounts = []
    for name in roles.columns:
        kind, values, gaps = summaries.get(name, ("", "", None))
        role = role_of_column.get(name, "left out")  # format 1 does not say why
        accounts.append(ColumnAccount(name, role, kind, values, gaps, tuple(remarks_by_column[name])))
    return accounts


def _roles(roles: Schema) -> dict[str, str]:
    role_of_column = {name: f"left out: {reason}" for name, reason in roles.not_features.items()}
    role_of_column |= roles.unused
    if roles.identifier is not None and roles.identifier != roles.group:
        role_of_column[roles.identifier] = "ID"
    for name in roles.features:
        role_of_column[name] = f"{FEATURE}, sensitive" if name in roles.sensitive else FEATURE
    role_of_column[roles.target] = "class"
    return role_of_column


def _summaries(frame: pd.DataFrame, roles: Schema) -> dict[str, tuple[str, str, int]]:
    """The kind, the values and the gaps of each column. Numbers are taken together, since there may be thousands."""
    numbers = frame.select_dtypes(np.float64)
    logged = set(roles.logged)
    summaries = {}
    for name, least, greatest, count in zip(numbers, numbers.min(), numbers.max(), numbers.count(), strict=True):
        kind = "number, log" if name in logged else "number"
        unit = roles.units.get(str(name), "")
        if unit in CLOCK_UNITS:
            unit = "s"
        values = f"{least:.6g} to {greatest:.6g} {unit}".rstrip() if count else ""
        summaries[str(name)] = kind, values, len(frame) - count
    for name in frame.columns.difference(numbers.columns):
        summaries[name] = _of_categories(frame[name])
    return summaries


def _of_categories(column: pd.Series) -> tuple[str, str, int]:
    levels = [_shortened(str(level)) for level in column.value_counts().index]
    return "category", joined(levels, MAX_LEVELS), int(column.isna().sum())


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_LEVEL_LENGTH else text[: MAX_LEVEL_LENGTH - 1] + "…"
