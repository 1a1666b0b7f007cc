"""Warnings about data that would make a study's figures mislead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from study.dataset import Dataset
from study.errors import listed
from study.spec import Spec


def pitfalls(data: Dataset, spec: Spec) -> Iterator[str]:
    """One sentence for each that applies."""
    features, labels = data.own_features, pd.Series(data.own_labels)
    if data.images is None and (leaks := _leaks(features, labels)):
        yield f"These features give a class away; --drop or --group any that is no real predictor: {listed(leaks)}."

    own = pd.util.hash_pandas_object(features, index=False)
    repeated = int((pd.Series(data.groups).groupby([own, labels]).nunique() - 1).sum())
    if repeated > data.size / 100:
        yield f"{repeated} rows repeat another. If they are copies, scores are too high, since copies cross folds."
    if shared := int(data.repeated_in_test.sum()):
        yield (
            f"{shared} test rows equal a row of the study. If they are copies, the test score is too high; "
            "quote that of the others."
        )

    grouped = data.rows["group"].notna().any()
    if grouped:
        groups = data.rows["group"]
        if data.groups.max() + 1 == data.size:
            yield "Every row is in a group of its own, so --group has no effect; see group_pattern."
        if known := int(groups.iloc[data.size :].isin(groups.iloc[: data.size]).sum()):
            yield f"{known} test rows belong to groups that are in the study, so the test score may be too high."

    unit = "groups" if grouped else "rows"
    if rare := np.array(data.classes)[pd.Series(data.groups).groupby(labels).nunique() < spec.folds].tolist():
        yield f"Classes with fewer {unit} than there are folds, whose scores are rough: {listed(rare)}."
    spellings = pd.Series(data.classes)
    if alike := spellings[
        spellings.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated(keep=False)
    ].tolist():
        yield f"Classes that are spelled almost alike were kept apart: {listed(alike)}."
    if sparse := features.columns[features.isna().mean() > 0.5].tolist():
        yield f"Features that are missing in most rows: {listed(sparse)}."


def _leaks(features: pd.DataFrame, labels: pd.Series) -> list[str]:
    """Features whose repeated values fix the class or mark exactly one class, or text features that jointly do."""
    few_values = features.loc[:, features.nunique() <= len(labels) / 2]
    leaks = []
    for name, column in few_values.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        counts = np.zeros((codes.max() + 1, labels.max() + 1))
        np.add.at(counts, (codes, labels.to_numpy()), 1)
        pure = counts == counts.sum(axis=1, keepdims=True)
        if pure.any(axis=1).all() or (pure & (counts == counts.sum(axis=0)) & (counts >= 5)).any():
            leaks.append(str(name))
    text: pd.DataFrame = few_values.select_dtypes("str")
    if leaks or text.empty:
        return leaks
    combinations = labels.groupby(pd.util.hash_pandas_object(text, index=False)).nunique()
    return list(text.columns) if len(combinations) <= len(labels) / 5 and combinations.max() == 1 else []
