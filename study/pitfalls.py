"""Warnings about data that would make a study's figures mislead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from study.dataset import Dataset
from study.errors import listed
from study.spec import Spec


def pitfalls(data: Dataset, spec: Spec) -> Iterator[str]:
    """One sentence for each that applies."""
    features, labels = data.features.iloc[: data.size], pd.Series(data.labels[: data.size])
    few_values = features.loc[:, features.nunique() <= data.size / 5]
    if leaks := [n for n, column in few_values.items() if labels.groupby(column, dropna=False).nunique().max() == 1]:
        yield f"Each of these features gives the class away; --drop any that was derived from it: {listed(leaks)}."

    fingerprints = pd.util.hash_pandas_object(data.features, index=False)
    own = fingerprints.iloc[: data.size]
    repeated = int((pd.Series(data.groups).groupby([own, labels]).nunique() - 1).sum())
    if repeated > data.size / 100:
        yield f"{repeated} rows repeat another. If they are copies, scores are too high, since copies cross folds."
    if shared := int(fingerprints.iloc[data.size :].isin(own).sum()):
        yield f"{shared} test rows equal a row of the study. If they are copies, the test score is too high."

    if spec.group is not None:
        groups = data.rows["group"]
        if data.groups.max() + 1 == data.size:
            yield "Every row is in a group of its own, so --group has no effect; see group_pattern."
        if known := int(groups.iloc[data.size :].isin(groups.iloc[: data.size]).sum()):
            yield f"{known} test rows belong to groups that are in the study, so the test score may be too high."

    unit = "rows" if spec.group is None else "groups"
    if rare := np.array(data.classes)[pd.Series(data.groups).groupby(labels).nunique() < spec.folds].tolist():
        yield f"Classes with fewer {unit} than there are folds, whose scores are rough: {listed(rare)}."
    spellings = pd.Series(data.classes)
    if alike := spellings[spellings.str.casefold().duplicated(keep=False)].tolist():
        yield f"Classes that differ only in case were kept apart: {listed(alike)}."
    if sparse := features.columns[features.isna().mean() > 0.5].tolist():
        yield f"Features that are missing in most rows: {listed(sparse)}."
