"""The rows of a study, with each column in its role."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Ints, Mask
from analysis.fairness.attribute import Attribute
from analysis.fairness.groups import groups
from analysis.images.near_duplicates import joined_groups
from study.config.data_kinds import MAX_COMPONENTS, DataKind, DataSize, kind_of
from study.data.encoder.embedded import Embedded, MappedImages
from study.data.encoder.frozen import Encoder
from study.data.preprocessing.assay import Assay
from study.data.preprocessing.base import Preprocessor, Shown
from study.data.preprocessing.registry import fit_preprocessor
from study.data.preprocessing.table import input_widths
from trainables.core.fit import Params
from trainables.core.images import Bytes, Shape


@dataclass(frozen=True)
class Dataset:
    """Frames with the same rows: first those of the study, then any test rows.

    `rows` has `row` (the position), `test`, `line` (in the source), `id`, `group`, `label`, and `site` if the spec
    names one. Where the rows are `images` (rows, height, width, channels), the features are patches, and hold their
    mean brightness. `covariates` is empty if there are none. `assay` has any further steps of preprocessing.
    With an `encoder`, the patches only tell equal images apart, and models see what is `embedded`, once that is done.
    """

    features: pd.DataFrame
    rows: pd.DataFrame
    sensitive: pd.DataFrame
    classes: tuple[str, ...]
    images: Bytes | None = None
    logged: tuple[str, ...] = ()
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    assay: Assay | None = None
    encoder: Encoder | None = None
    embedded: Embedded | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the name of the images' file and maps it, so all workers share one copy."""
        state = dict(self.__dict__)
        state.pop("prepared_splits", None)
        if isinstance(self.images, np.memmap):
            state["images"] = self.images.filename
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state["images"], str | Path):
            state["images"] = np.load(state["images"], mmap_mode="r")
        self.__dict__.update(state)

    def in_memory(self) -> "Dataset":
        """The same data, naming no file: for workers on other machines."""
        if self.images is None:
            return self
        return replace(self, images=np.asarray(self.images), encoder=self.encoder and self.encoder.in_memory())

    @property
    def row_shape(self) -> Shape:
        """(features,), or (height, width, channels); with an encoder, the most (components,)."""
        if self.encoder is not None:
            return (min(self.encoder.record.width, MAX_COMPONENTS),)
        return self.features.shape[1:] if self.images is None else self.images.shape[1:]

    @property
    def kind(self) -> DataKind:
        """The kind of these data."""
        return kind_of(self.row_shape, has_encoder=self.encoder is not None)

    @property
    def size(self) -> DataSize:
        """What the spec's defaults depend on."""
        n_inputs = int(input_widths(self.study_features).sum())
        return DataSize(self.kind, self.n_study_rows, self.features.shape[1], n_inputs)

    @property
    def embeddings(self) -> NDArray[np.float32] | None:
        """(rows, width)."""
        return None if self.embedded is None else self.embedded.embeddings

    def fit_preprocessor(self, training: Ints, params: Params | None = None) -> Preprocessor:
        """One that has seen only the rows at those positions, for a trial with those parameters."""
        return fit_preprocessor(self, training, self.logged, self.assay, params)

    @cached_property
    def prepared_splits(self) -> dict[object, Any]:
        """Where this process keeps the model inputs of the splits that many batches share."""
        return {}

    def for_maps(self, positions: Ints, device: str = "cpu") -> MappedImages:
        """Those images, ready for heat maps. That runs the encoder, unless their patches are kept."""
        assert self.images is not None
        images = np.asarray(self.images[positions])
        kept = None if self.embedded is None else self.embedded.patches_of(positions)
        return self.as_mapped(images, device) if kept is None else MappedImages(images, kept)

    def as_mapped(self, images: Bytes, device: str = "cpu") -> MappedImages:
        """The same for any images of the study's size."""
        return MappedImages(images, None if self.encoder is None else self.encoder.patches(images, device))

    def show(self, positions: Ints) -> Shown:
        """Those rows as users know them: their values, or their pictures."""
        return self.shown_features.iloc[positions] if self.images is None else self.images[positions]

    @cached_property
    def n_study_rows(self) -> int:
        """The number of rows that are not test rows."""
        return int((~self.rows["test"]).sum())

    @property
    def n_test_rows(self) -> int:
        """The number of rows that the search never sees."""
        return len(self.rows) - self.n_study_rows

    @property
    def study_features(self) -> pd.DataFrame:
        """The features without the test rows."""
        return self.features.iloc[: self.n_study_rows]

    @cached_property
    def n_distinct(self) -> pd.Series:
        """How many different values each feature has among the study's rows, with a gap as one of them."""
        numbers = self.study_features.select_dtypes(np.float64)
        counts = [len(pd.unique(values)) for values in numbers.to_numpy().T]  # thousands of Series would be slow
        categories: pd.DataFrame = self.study_features.select_dtypes(exclude=np.float64)
        by_name = pd.concat([pd.Series(counts, numbers.columns), categories.nunique(dropna=False)])
        return by_name[self.features.columns].astype(int)

    @cached_property
    def shown_features(self) -> pd.DataFrame:
        """The features to describe rows by, which no fit sees. If fits normalise each sample, so do these."""
        return self.features if self.assay is None else self.assay.normalised(self.features, self.n_study_rows)

    @property
    def shown_study_features(self) -> pd.DataFrame:
        """Those without the test rows."""
        return self.shown_features.iloc[: self.n_study_rows]

    @property
    def study_sensitive(self) -> pd.DataFrame:
        """The sensitive columns without the test rows."""
        return self.sensitive.iloc[: self.n_study_rows]

    @property
    def test_sensitive(self) -> pd.DataFrame:
        """The test rows of those sensitive columns in which they have any value."""
        return self.sensitive.iloc[self.n_study_rows :].dropna(axis="columns", how="all")

    @property
    def study_labels(self) -> Ints:
        """The class numbers without the test rows."""
        return self.labels[: self.n_study_rows]

    @cached_property
    def names(self) -> pd.Series:
        """What each row is called: its ID, or else its line."""
        return self.rows["id"].fillna("line " + self.rows["line"].astype("str"))

    @cached_property
    def labels(self) -> Ints:
        """The class number of every row, test rows included."""
        numbers = pd.Index(self.classes).get_indexer(pd.Index(self.rows["label"]))
        return np.asarray(numbers, np.int64)

    @cached_property
    def groups(self) -> Ints:
        """The group number of each row of the study. Without `--group`, each row is a group of its own."""
        names = self.rows["group"].iloc[: self.n_study_rows]
        numbers = np.arange(self.n_study_rows) if names.isna().all() else pd.factorize(names)[0]
        if self.embedded is not None and self.embedded.are_grouped:
            return joined_groups(numbers, self.embedded.near_duplicates)
        return np.asarray(numbers, np.int64)

    @cached_property
    def test_groups(self) -> Ints:
        """The group number of each test row. One that names no `--group` is a group of its own."""
        numbers, names = pd.factorize(self.rows["group"].iloc[self.n_study_rows :])
        is_alone = numbers < 0
        return np.where(is_alone, len(names) + np.arange(len(numbers)), numbers)

    @cached_property
    def test_people_are_known(self) -> bool:
        """False if people have several rows in the study, and some test row does not say whose it is."""
        has_repeated_people = self.rows["group"].iloc[: self.n_study_rows].dropna().duplicated().any()
        return not (has_repeated_people and self.rows["group"].iloc[self.n_study_rows :].isna().any())

    @cached_property
    def sites(self) -> pd.Categorical | None:
        """The site of each row of the study, if the spec names such a column."""
        return pd.Categorical(self.rows["site"].iloc[: self.n_study_rows]) if "site" in self.rows else None

    @cached_property
    def first_groups(self) -> Ints:
        """Each row's group in the first sensitive column, as a number; −1 where it has none, and for test rows."""
        numbers = np.full(len(self.rows), -1)
        if len(self.sensitive.columns):
            column = self.study_sensitive.iloc[:, 0]
            numbers[: self.n_study_rows] = np.where(column.isna(), -1, groups(column).codes)
        return numbers

    @cached_property
    def sensitive_columns(self) -> list[Attribute]:
        """The groups of each sensitive column, for their accuracy."""
        return [
            Attribute.from_groups(groups(column), self.groups, self.study_labels, None)
            for _, column in self.study_sensitive.items()
        ]

    @cached_property
    def repeated_in_test(self) -> Mask:
        """(test rows,): whether each has the features of a row of the study."""
        fingerprints = pd.util.hash_pandas_object(self.features, index=False)
        of_study = fingerprints.iloc[: self.n_study_rows]
        of_test = fingerprints.iloc[self.n_study_rows :]
        return of_test.isin(of_study).to_numpy()

    @property
    def class_sizes(self) -> dict[str, int]:
        """The number of the study's rows in each class."""
        return dict(zip(self.classes, np.bincount(self.study_labels).tolist(), strict=True))

    @property
    def people_by_class(self) -> Ints:
        """The number of the study's groups, or else rows, that have each class."""
        labels = range(len(self.classes))
        return np.array([len(np.unique(self.groups[self.study_labels == label])) for label in labels])

    def difference(self, other: "Dataset") -> str | None:
        """What differs between two data sets, if anything that affects a study does."""
        if not _same_encoder(self.encoder, other.encoder):
            return "encoder's weights or settings"
        if not _same_images(self.images, other.images):
            return "images"
        if self.logged != other.logged:
            return "logged columns"
        if self.assay != other.assay:
            return "steps under preprocess"
        parts = {
            "features": (self.study_features, other.study_features),
            "test rows": (self.features.iloc[self.n_study_rows :], other.features.iloc[other.n_study_rows :]),
            "labels": (self.rows[["label"]], other.rows[["label"]]),
            "groups": (self.rows[["group"]], other.rows[["group"]]),
            "sensitive columns": (self.sensitive, other.sensitive),
            "covariates": (self.covariates, other.covariates),
            "sites": (self.rows.filter(["site"]), other.rows.filter(["site"])),
        }
        for part, (these, those) in parts.items():
            both_empty = these.empty and those.empty
            if not (both_empty or these.equals(those)):
                return part
        return None


def _same_encoder(this: Encoder | None, that: Encoder | None) -> bool:
    if this is None or that is None:
        return this is that
    return this.record.computes_like(that.record)


def _same_images(these: Bytes | None, those: Bytes | None) -> bool:
    """A table beside images counts as the same here, since its features tell the difference."""
    if these is None or those is None:
        return True
    # Image by image, so that a mapped file is never in memory whole.
    return these.shape == those.shape and all(map(np.array_equal, these, those))
