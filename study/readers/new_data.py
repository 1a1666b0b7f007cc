"""Rows or images that a fitted model is asked about, read the way the study's own were."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import as_name, respelled
from study.data.preprocessing import PixelPreprocessor, TablePreprocessor
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.images.load import new_images
from study.readers.labels import read_labels
from study.readers.matching import conform, read_like
from study.readers.tables.column_types import check_logged, typed
from study.readers.tables.numbers import as_text
from study.readers.tables.table import Table
from trainables.core.images import Bytes, Pixels

ColumnRanges: TypeAlias = dict[str, list[float] | list[str]]


@dataclass(frozen=True)
class NewRows:
    """`features` or `images`. `source` says where each row came from, and `labels` is NaN where none is known."""

    source: pd.DataFrame
    labels: pd.Series
    features: pd.DataFrame | None = None
    images: Bytes | None = None
    damaged: int = 0

    @classmethod
    def of(cls, data: Dataset, positions: Ints) -> "NewRows":
        rows = data.rows.iloc[positions]
        if data.images is None:
            return cls(rows[["line", "id"]], rows["label"], features=data.features.iloc[positions])
        return cls(rows[["id"]], rows["label"], images=data.images[positions])

    def coded(self, coding: TablePreprocessor | PixelPreprocessor) -> Floats | Pixels:
        if isinstance(coding, TablePreprocessor):
            assert self.features is not None
            return coding.apply(self.features)
        assert self.images is not None
        return Pixels.from_images(self.images)


def outline(features: pd.DataFrame) -> ColumnRanges:
    """Each column's range or categories: what new rows are checked against."""
    return {
        str(name): [column.min(), column.max()] if column.dtype == np.float64 else sorted(column.dropna().unique())
        for name, column in features.items()
    }


def read_new(
    given: str | pd.DataFrame | NDArray[Any],
    coding: TablePreprocessor | PixelPreprocessor,
    roles: Schema,
    spec: Spec,
    known: Mapping[str, list[float] | list[str]],
    notes: list[str],
) -> NewRows:
    if isinstance(coding, PixelPreprocessor):
        return _images(given, coding, roles, spec, notes)
    if not isinstance(given, str | pd.DataFrame):
        raise StudyError("columns are matched by name, so the rows must be a DataFrame or a table's path")
    table = read_like(roles, given, spec.table, notes)
    if table.frame.empty:
        raise StudyError(f"{table.name} has no rows")
    features = typed(table, roles.features, roles.numeric, spec.table, notes)
    check_logged(table, features, roles.logged)
    features = conform(features, {name: pd.Series(values) for name, values in known.items()}, table.name, notes)
    source = pd.DataFrame({"line": table.frame.index})
    if roles.identifier is not None and roles.identifier in table.frame.columns:
        source["id"] = as_text(table.frame[roles.identifier], ()).array
    source["missing_features"] = features.isna().sum(axis=1).to_numpy()
    return NewRows(source, _labels(table, roles.target, spec), features)


def _labels(table: Table, target: str, spec: Spec) -> pd.Series:
    """As far as they can be read, since a prediction needs none."""
    merged = {as_name(value): name for name, values in spec.classes.items() for value in values}
    if target in table.frame.columns:
        with contextlib.suppress(StudyError):
            return respelled(read_labels(table, target, spec, []), merged).map(lambda label: merged.get(label, label))
    return pd.Series(None, table.frame.index, "str")


def _images(given: object, coding: PixelPreprocessor, roles: Schema, spec: Spec, notes: list[str]) -> NewRows:
    damaged = 0
    if isinstance(given, str):
        names, images, damaged = new_images(given, coding.shape, roles, spec, notes)
    else:
        images = np.asarray(given)
        images = images[..., None] if images.ndim == 3 else images
        if images.dtype != np.uint8 or images.shape[1:] != coding.shape or not len(images):
            raise StudyError(
                f"images must be a path, or a uint8 array of the shape (images, {', '.join(map(str, coding.shape))}); "
                f"got {images.dtype} of the shape {images.shape}"
            )
        names = list(map(str, range(len(images))))
    return NewRows(pd.DataFrame({"id": names}), pd.Series(None, range(len(names)), "str"), None, images, damaged)
