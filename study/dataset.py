"""The rows of a study, with each column in its role."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Ints


@dataclass(frozen=True)
class Dataset:
    """Frames with the same rows: first those of the study, then any test rows.

    `rows` has `row` (the position), `test`, `line` (in the source), `id`, `group` and `label`.
    """

    features: pd.DataFrame
    rows: pd.DataFrame
    sensitive: pd.DataFrame
    classes: tuple[str, ...]

    @cached_property
    def size(self) -> int:
        """The number of rows that are not test rows."""
        return int((~self.rows["test"]).sum())

    @property
    def own_features(self) -> pd.DataFrame:
        """The features without the test rows."""
        return self.features.iloc[: self.size]

    @cached_property
    def labels(self) -> Ints:
        """The class number of every row, test rows included."""
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(self.rows["label"])), np.int64)

    @cached_property
    def groups(self) -> Ints:
        """The group number of each row of the study."""
        names = self.rows["group"].iloc[: self.size]
        return np.arange(self.size) if names.isna().all() else np.asarray(pd.factorize(names)[0], np.int64)

    @property
    def class_sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.labels[: self.size]).tolist(), strict=True))

    def difference(self, other: "Dataset") -> str | None:
        """What differs between two data sets, if anything that affects a study does."""
        parts = {
            "features": (self.own_features, other.own_features),
            "test rows": (self.features.iloc[self.size :], other.features.iloc[other.size :]),
            "labels": (self.rows[["label"]], other.rows[["label"]]),
            "groups": (self.rows[["group"]], other.rows[["group"]]),
            "sensitive columns": (self.sensitive, other.sensitive),
        }
        return next((part for part, (a, b) in parts.items() if not (a.equals(b) or (a.empty and b.empty))), None)
