"""Rows or images that a fitted model is asked about, read the way the study's own were."""

import contextlib
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Ints
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import as_name, respelled
from study.data.preprocessing.base import Preprocessor
from study.data.preprocessing.pixels import PixelPreprocessor
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.images.load import read_new_images
from study.readers.labels import check_values, read_ids, read_labels
from study.readers.matching import conform, options_like, read_like
from study.readers.study_table import read_sample_sheet
from study.readers.tables.columns.column_types import read_columns
from study.readers.tables.table import Table
from trainables.core.images import Bytes, Shape

ColumnRanges: TypeAlias = dict[str, list[float] | list[str]]


@dataclass(frozen=True)
class NewRows:
    """`features`, or `images` with any `embeddings`.

    `source` says where each row came from, and `labels` is NaN where none is known.
    `damaged` counts the image files that could not be read, and are left out.
    """

    source: pd.DataFrame
    labels: pd.Series
    features: pd.DataFrame | None = None
    images: Bytes | None = None
    damaged: int = 0
    embeddings: NDArray[np.float32] | None = None

    @classmethod
    def from_study(cls, data: Dataset, positions: Ints) -> "NewRows":
        """Some of a study's own rows."""
        rows = data.rows.iloc[positions]
        if data.images is None:
            return cls(rows[["line", "id"]], rows["label"], features=data.features.iloc[positions])
        return cls(rows[["id"]], rows["label"], images=data.images[positions])


def column_ranges(data: Dataset) -> ColumnRanges:
    """Each column's range or categories in the study: what new rows are checked against. Images have none."""
    ranges: ColumnRanges = {}
    if data.images is None:
        for name, column in data.study_features.items():
            if column.isna().all():
                continue  # all its values went to the test rows
            is_number = column.dtype == np.float64
            ranges[str(name)] = [column.min(), column.max()] if is_number else sorted(column.dropna().unique())
    return ranges


def read_new(
    given: str | pd.DataFrame | NDArray[Any],
    preprocessor: Preprocessor,
    schema: Schema,
    spec: Spec,
    ranges: ColumnRanges,
    notes: list[str],
) -> NewRows:
    """Read rows for a model with that preprocessor. Anything doubtful about them is added to `notes`."""
    if isinstance(preprocessor, PixelPreprocessor):
        return read_images_like(given, preprocessor.shape, schema, spec, notes)
    if not isinstance(given, str | pd.DataFrame):
        raise StudyError("columns are matched by name, so the rows must be a DataFrame or a table's path")

    spec = spec.model_copy(update={"table": options_like(schema, spec.table)})
    sample_sheet = read_sample_sheet(spec.samples, given, spec.table, notes)
    table = read_like(schema, given, spec, sample_sheet, notes)
    if table.frame.empty:
        raise StudyError(f"{table.name} has no rows")
    features = read_columns(table, schema.features, schema.numeric, spec.table, notes)
    check_values(table, features, schema, spec)
    notes += preprocessor.caveats(features)
    known_values = {name: pd.Series(values) for name, values in ranges.items()}
    features = conform(features, known_values, table.name, notes)

    source = pd.DataFrame({"line": table.frame.index})
    if schema.identifier is not None and schema.identifier in table.frame.columns:
        source["id"] = read_ids(table, schema.identifier, spec.table).array
    source["missing_features"] = features.isna().sum(axis=1).to_numpy()
    return NewRows(source, _known_labels(table, schema.target, spec), features)


def _known_labels(table: Table, target: str, spec: Spec) -> pd.Series:
    """The rows' classes as far as they can be read, since a prediction needs none."""
    renamed = {as_name(value): name for name, values in spec.classes.items() for value in values}
    if target in table.frame.columns:
        with contextlib.suppress(StudyError):
            labels = respelled(read_labels(table, target, spec, []), renamed)
            return labels.map(lambda label: renamed.get(label, label))
    return pd.Series(None, table.frame.index, "str")


def read_images_like(given: object, shape: Shape, schema: Schema, spec: Spec, notes: list[str]) -> NewRows:
    """Read images from a path, or take an array, in the shape that the study's had."""
    if isinstance(given, str):
        names, images, damaged = read_new_images(given, shape, schema, spec, notes)
    else:
        images = _image_array(given, shape)
        names = [str(number) for number in range(len(images))]
        damaged = 0
    labels = pd.Series(None, range(len(names)), "str")
    return NewRows(pd.DataFrame({"id": names}), labels, images=images, damaged=damaged)


def _image_array(given: object, shape: Shape) -> Bytes:
    images = np.asarray(given)
    if images.ndim == 3:
        images = images[..., None]  # grey images need no axis of channels
    if images.dtype != np.uint8 or images.shape[1:] != shape or not len(images):
        raise StudyError(
            f"images must be a path, or a uint8 array of the shape (images, {', '.join(map(str, shape))}); "
            f"got {images.dtype} of the shape {images.shape}"
        )
    return images
