"""Imputing, coding and scaling, fitted on the training rows of one split and stored as JSON."""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Mask
from trainables.core.images import Shape


@dataclass(frozen=True)
class ColumnTransform:
    """input = (value − mean) · factor, so that the column has total variance 1, or is 0 if it is constant.

    A number column has one input, and `median` fills its gaps. With a `floor`, the value is the natural logarithm,
    and the floor stands in for 0. A text column has an indicator for each of its `levels`, where "" is a gap; a level
    that training never saw has every indicator off.
    """

    name: str
    mean: list[float]
    factor: float
    median: float | None = None
    levels: list[str] | None = None
    floor: float | None = None

    def invert(self, inputs: Floats) -> NDArray[Any]:
        """In the column's own units: a number, or the category with the largest indicator."""
        raw = inputs / (self.factor or np.inf) + self.mean
        if self.levels is not None:
            return np.asarray(np.array(self.levels)[raw.argmax(axis=1)])
        return np.asarray(raw[:, 0] if self.floor is None else np.exp(raw[:, 0]))


@dataclass(frozen=True)
class TablePreprocessor:
    """The coding of every feature, in order. Number columns are treated together, since there may be thousands."""

    columns: tuple[ColumnTransform, ...]

    @classmethod
    def fit(cls, features: pd.DataFrame, logged: Collection[str] = ()) -> "TablePreprocessor":
        coded = {own.name: own for own in _number_codings(features.select_dtypes(np.float64), logged)}
        return cls(tuple(coded.get(name) or _text_coding(features[name]) for name in features.columns.tolist()))

    def to_json(self) -> str:
        return json.dumps([vars(column) for column in self.columns])

    def apply(self, features: pd.DataFrame) -> Floats:
        """(rows, inputs)."""
        starts = np.flatnonzero(np.diff(self.feature_of, prepend=-1))
        raw, numbers = np.empty((len(features), len(self.feature_of))), {}
        for start, own in zip(starts, self.columns, strict=True):
            if own.levels is None:
                numbers[start] = own
            else:
                raw[:, start : start + len(own.levels)] = _indicators(features[own.name], own.levels)
        floors = np.array([own.floor for own in numbers.values()], float)
        values = _logarithms(features[[own.name for own in numbers.values()]].to_numpy(float), floors)
        raw[:, list(numbers)] = np.where(np.isnan(values), [own.median or 0.0 for own in numbers.values()], values)
        raw -= [mean for own in self.columns for mean in own.mean]
        raw *= np.array([own.factor for own in self.columns])[self.feature_of]
        return raw

    def invert(self, inputs: Floats) -> pd.DataFrame:
        """(rows, inputs) as a table again."""
        feature_of = self.feature_of
        return pd.DataFrame({own.name: own.invert(inputs[:, feature_of == n]) for n, own in enumerate(self.columns)})

    @cached_property
    def feature_of(self) -> Ints:
        """(inputs,): the feature behind each input."""
        return np.repeat(np.arange(len(self.columns)), [len(column.mean) for column in self.columns])

    @property
    def inputs(self) -> list[str]:
        """A key for each input, by which the inputs of different fits are matched."""
        return [f"{place} {level}" for place, column in enumerate(self.columns) for level in column.levels or [""]]


@dataclass(frozen=True)
class PixelPreprocessor:
    """Images of `shape` (height, width, channels), cut into `patches` a side. `Pixels` scales their values."""

    shape: Shape
    patches: int

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def feature_of(self) -> Ints:
        """(inputs,): the patch of each value, counted row by row."""
        down, across = (np.arange(side) * self.patches // side for side in self.shape[:2])
        return np.asarray((down[:, None] * self.patches + across).repeat(self.shape[2]))

    @property
    def inputs(self) -> list[str]:
        return list(map(str, range(len(self.feature_of))))

    @property
    def names(self) -> list[str]:
        """`r1c1` is the patch at the top left."""
        places = range(1, self.patches + 1)
        return [f"r{row}c{column}" for row in places for column in places]


def read_preprocessor(text: str) -> TablePreprocessor | PixelPreprocessor:
    stored = json.loads(text)
    if isinstance(stored, dict):
        return PixelPreprocessor(tuple(stored["shape"]), stored["patches"])
    return TablePreprocessor(tuple(ColumnTransform(**column) for column in stored))


def input_widths(features: pd.DataFrame) -> pd.Series:
    """How many inputs each column makes."""
    return features.select_dtypes("str").nunique(dropna=False).reindex(features.columns, fill_value=1).astype(int)


def _number_codings(numbers: pd.DataFrame, logged: Collection[str]) -> Iterator[ColumnTransform]:
    values = numbers.to_numpy(float)
    least = values.min(axis=0, where=values > 0, initial=np.inf)
    floors = np.where(numbers.columns.isin(logged), np.where(np.isinf(least), 1, least / 2), np.nan)
    values = _logarithms(values, floors)
    gaps = np.isnan(values)
    medians = np.nanmedian(np.where(gaps.all(axis=0), 0, values), axis=0) if values.size else floors
    values = np.where(gaps, medians, values)
    factors = np.divide(1, values.std(axis=0), np.zeros(len(floors)), where=np.ptp(values, axis=0) > 0)
    figures = np.stack([values.mean(axis=0), factors, medians, floors], axis=1).tolist()
    for name, (mean, factor, median, floor) in zip(numbers.columns.tolist(), figures, strict=True):
        yield ColumnTransform(name, [mean], factor, median, floor=floor if floor > 0 else None)


def _text_coding(column: pd.Series) -> ColumnTransform:
    levels = sorted(column.fillna("").unique())
    shares = _indicators(column, levels).mean(axis=0)
    factor = 1 / float(np.sqrt(shares @ (1 - shares))) if len(levels) > 1 else 0.0
    return ColumnTransform(str(column.name), shares.tolist(), factor, levels=levels)


def _logarithms(values: Floats, floors: Floats) -> Floats:
    """Of the columns that have a floor."""
    return np.asarray(np.log(np.where(values <= 0, floors, values), values.copy(), where=floors > 0))


def _indicators(column: pd.Series, levels: list[str]) -> Mask:
    return np.asarray(pd.Index(levels).get_indexer(pd.Index(column.fillna("")))[:, None] == np.arange(len(levels)))
