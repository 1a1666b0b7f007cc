"""The rows of a study, with each column in its role."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, Mask
from analysis.fairness.gaps import Attribute
from analysis.fairness.groups import groups
from study.data.preprocessing import PixelPreprocessor, TablePreprocessor
from trainables.core.images import Bytes, Pixels


@dataclass(frozen=True)
class Dataset:
    """Frames with the same rows: first those of the study, then any test rows.

    `rows` has `row` (the position), `test`, `line` (in the source), `id`, `group` and `label`. Where the rows
    are `images` (rows, height, width, channels), the features are patches, and hold their mean brightness.
    """

    features: pd.DataFrame
    rows: pd.DataFrame
    sensitive: pd.DataFrame
    classes: tuple[str, ...]
    images: Bytes | None = None
    logged: tuple[str, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the name of the images' file and maps it, so all workers share one copy."""
        return {**self.__dict__, "images": getattr(self.images, "filename", None) or self.images}

    def __setstate__(self, state: dict[str, Any]) -> None:
        mapped = isinstance(state["images"], str | Path)
        self.__dict__.update(state, images=np.load(state["images"], mmap_mode="r") if mapped else state["images"])

    def coding(self, training: Ints) -> TablePreprocessor | PixelPreprocessor:
        """The coding that those rows dictate."""
        if self.images is None:
            return TablePreprocessor.fit(self.features.iloc[training], self.logged)
        return PixelPreprocessor(self.images.shape[1:], math.isqrt(self.features.shape[1]))

    def coded(self, coding: TablePreprocessor | PixelPreprocessor, positions: Ints) -> Floats | Pixels:
        if isinstance(coding, TablePreprocessor):
            return coding.apply(self.features.iloc[positions])
        assert self.images is not None
        return Pixels(np.asarray(self.images), positions)

    @cached_property
    def n_study_rows(self) -> int:
        """The number of rows that are not test rows."""
        return int((~self.rows["test"]).sum())

    @property
    def study_features(self) -> pd.DataFrame:
        """The features without the test rows."""
        return self.features.iloc[: self.n_study_rows]

    @property
    def study_sensitive(self) -> pd.DataFrame:
        return self.sensitive.iloc[: self.n_study_rows]

    @property
    def study_labels(self) -> Ints:
        return self.labels[: self.n_study_rows]

    @cached_property
    def names(self) -> pd.Series:
        """What each row is called: its ID, or else its line."""
        return self.rows["id"].fillna("line " + self.rows["line"].astype("str"))

    @cached_property
    def labels(self) -> Ints:
        """The class number of every row, test rows included."""
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(self.rows["label"])), np.int64)

    @cached_property
    def groups(self) -> Ints:
        """The group number of each row of the study."""
        names = self.rows["group"].iloc[: self.n_study_rows]
        return np.arange(self.n_study_rows) if names.isna().all() else np.asarray(pd.factorize(names)[0], np.int64)

    @cached_property
    def first_groups(self) -> Ints:
        """Each row's group in the first sensitive column, as a number; −1 where it has none, and for test rows."""
        codes = np.full(len(self.rows), -1)
        for _, column in self.study_sensitive.iloc[:, :1].items():
            codes[: self.n_study_rows] = np.where(column.isna(), -1, groups(column).codes)
        return codes

    @cached_property
    def sensitive_columns(self) -> list[Attribute]:
        """The groups of each sensitive column, for their accuracy."""
        return [
            Attribute.of(groups(own), self.groups, self.study_labels, None) for _, own in self.study_sensitive.items()
        ]

    @cached_property
    def repeated_in_test(self) -> Mask:
        """(test rows,): whether each has the features of a row of the study."""
        fingerprints = pd.util.hash_pandas_object(self.features, index=False)
        return fingerprints.iloc[self.n_study_rows :].isin(fingerprints.iloc[: self.n_study_rows]).to_numpy()

    @property
    def class_sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.study_labels).tolist(), strict=True))

    def difference(self, other: "Dataset") -> str | None:
        """What differs between two data sets, if anything that affects a study does."""
        if self.images is not None and other.images is not None:
            same = self.images.shape == other.images.shape and all(map(np.array_equal, self.images, other.images))
            if not same:
                return "images"
        if self.logged != other.logged:
            return "logged columns"
        parts = {
            "features": (self.study_features, other.study_features),
            "test rows": (self.features.iloc[self.n_study_rows :], other.features.iloc[other.n_study_rows :]),
            "labels": (self.rows[["label"]], other.rows[["label"]]),
            "groups": (self.rows[["group"]], other.rows[["group"]]),
            "sensitive columns": (self.sensitive, other.sensitive),
        }
        return next((part for part, (a, b) in parts.items() if not (a.equals(b) or (a.empty and b.empty))), None)
