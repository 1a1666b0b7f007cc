"""Warnings about data that would make a study's figures mislead."""

import itertools
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import spelling
from study.readers.tables.column_types import FEW_VALUES
from study.readers.tables.numbers import is_number
from study.wording import listed

SEPARATED_ROWS = 15  # in each of two classes


def pitfalls(data: Dataset, spec: Spec) -> Iterator[str]:
    """One sentence for each that applies."""
    features, labels = data.study_features, pd.Series(data.study_labels)
    distinct = features.nunique(dropna=False)
    if data.images is None and (leaks := _leaks(features, distinct, labels)):
        yield f"These features give a class away; --drop or --group any that is no real predictor: {listed(leaks)}."

    own = pd.util.hash_pandas_object(features, index=False)
    repeated = int((pd.Series(data.groups).groupby([own, labels]).nunique() - 1).sum())
    if repeated:
        yield (
            f"Rows that repeat another: {repeated:,}. If they are copies, they cross folds and scores are too high."
            + " --set duplicates=drop leaves them out." * (data.images is None)
        )
    if shared := int(data.repeated_in_test.sum()):
        yield (
            f"{shared} test rows equal a row of the study. If they are copies, the test score is too high; "
            "quote that of the others."
        )

    grouped = data.rows["group"].notna().any()
    if not grouped and data.images is None and (subjects := _subjects(data.rows.iloc[: data.n_study_rows])):
        yield (
            f"The IDs suggest several rows from each of {subjects[0]} subjects. If so, scores are too high; give their "
            f"column to --group, with --set 'group_pattern={subjects[1]}'."
        )
    if not grouped and data.images is None:
        ids = data.rows["id"].iloc[: data.n_study_rows]
        if again := int(ids.dropna().duplicated().sum()):
            yield f"{again:,} rows repeat an ID. If it names a subject, scores are too high; give it to --group."
        held = data.rows["id"].iloc[data.n_study_rows :].dropna()
        if (both := int(held.isin(ids).sum())) and not _counts_from_one(held):
            yield f"{both:,} test rows have an ID that is in the study, so the test score may be too high."
    if grouped:
        groups = data.rows["group"].map(spelling, na_action="ignore")
        if data.groups.max() + 1 == data.n_study_rows:
            yield "Every row is in a group of its own, so --group has no effect; see group_pattern."
        if known := int(groups.iloc[data.n_study_rows :].isin(groups.iloc[: data.n_study_rows]).sum()):
            yield f"{known} test rows belong to groups that are in the study, so the test score may be too high."

    unit = "groups" if grouped else "rows"
    if len(data.classes) > FEW_VALUES and all(map(is_number, data.classes)):
        yield (
            f"Each of the target's {len(data.classes)} numbers is a class, and their order counts for nothing. If they "
            "are a measurement, cut it with --set threshold=NUMBER."
        )
    if rare := np.array(data.classes)[pd.Series(data.groups).groupby(labels).nunique() < spec.folds].tolist():
        yield f"Classes with fewer {unit} than there are folds, whose scores are rough: {listed(rare)}."
    if alike := _alike(data.classes):
        yield f"Classes that are spelled almost alike were kept apart: {listed(alike)}. The spec's classes merges them."
    if data.images is None:
        yield from _columns(features, distinct)


def _columns(features: pd.DataFrame, distinct: pd.Series) -> Iterator[str]:
    text: pd.DataFrame = features.select_dtypes("str")
    for name, column in text.items():
        if alike := _alike(column.dropna().unique().tolist()):
            yield f"Categories of {name!r} that are spelled almost alike were kept apart: {listed(alike)}."
    if constant := features.columns[distinct == 1].tolist():
        yield f"Constant features always rank last, which makes rankings look stabler; --drop {listed(constant)}."
    if sparse := features.columns[features.isna().mean() > 0.5].tolist():
        yield f"Features that are missing in most rows: {listed(sparse)}."


def _alike(names: Sequence[str]) -> list[str]:
    keys = pd.Index([spelling(unicodedata.normalize("NFKC", name)).rstrip(".") for name in names])
    return list(itertools.compress(names, keys.duplicated(keep=False)))


def _counts_from_one(ids: pd.Series) -> bool:
    """Such IDs only number a file's lines."""
    return any(ids.tolist() == [str(start + n) for n in range(len(ids))] for start in (0, 1))


def _subjects(rows: pd.DataFrame) -> tuple[int, str] | None:
    """Where IDs such as `m7_2` share a first part only within a class: the number of such parts, and their pattern."""
    for mark in "_-":
        parts = rows["id"].str.extract(pattern := f"(.*){mark}", expand=False)
        repeats = max(FEW_VALUES, rows["label"].nunique()) < parts.nunique() <= 0.75 * len(rows)
        if repeats and parts.notna().all() and rows["label"].groupby(parts).nunique().max() == 1:
            return parts.nunique(), pattern
    return None


def _separates(numbers: pd.DataFrame, labels: pd.Series) -> list[str]:
    """Number columns in which no two classes overlap, where there are too many rows for that to be luck."""
    if np.sort(np.bincount(labels))[-2] < SEPARATED_ROWS:
        return []
    by_class = numbers.groupby(labels)
    lows, highs = (np.sort(ends.to_numpy(), axis=0) for ends in (by_class.min(), by_class.max()))
    return list(itertools.compress(numbers.columns, np.ravel((highs[:-1] < lows[1:]).all(axis=0))))


def _leaks(features: pd.DataFrame, distinct: pd.Series, labels: pd.Series) -> list[str]:
    """Features whose size, values or gaps fix the class or mark one class, or text features that jointly do."""
    few_values = features.loc[:, distinct <= len(labels) / 2]
    leaks = _separates(features.select_dtypes("number"), labels)
    gaps = features.loc[:, distinct > len(labels) / 2].isna()
    for name, column in (*few_values.items(), *gaps.loc[:, gaps.any()].items()):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        counts = np.zeros((codes.max() + 1, labels.max() + 1))
        np.add.at(counts, (codes, labels.to_numpy()), 1)
        pure = counts == counts.sum(axis=1, keepdims=True)
        if pure.any(axis=1).all() or (pure & (counts == counts.sum(axis=0)) & (counts >= 5)).any():
            leaks.append(str(name))
    text: pd.DataFrame = few_values.select_dtypes("str")
    if leaks or text.empty:
        return list(dict.fromkeys(leaks))
    combinations = labels.groupby(pd.util.hash_pandas_object(text, index=False)).nunique()
    return list(text.columns) if len(combinations) <= len(labels) / 5 and combinations.max() == 1 else []
