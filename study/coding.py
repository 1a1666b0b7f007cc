"""Imputing, coding and scaling, fitted on the training rows of one split and stored as JSON."""

import json
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from trainables.pixels import Shape


@dataclass(frozen=True)
class ColumnCoding:
    """input = (value − mean) · factor, so that the column has total variance 1, or is 0 if it is constant.

    A number column has one input, and `median` fills its gaps. A text column has an indicator for each of
    its `levels`, where "" is a gap; a level that training never saw has every indicator off.
    """

    name: str
    mean: list[float]
    factor: float
    median: float | None = None
    levels: list[str] | None = None

    @classmethod
    def fit(cls, column: pd.Series) -> "ColumnCoding":
        median, levels = None, None
        if column.dtype == np.float64:
            values = column.to_numpy()
            known = values[~np.isnan(values)]
            median = float(np.median(known)) if len(known) else 0.0
        else:
            levels = sorted(column.fillna("").unique())
        raw = _raw(column, median, levels)
        factor = 1 / float(np.sqrt(raw.var(axis=0).sum())) if np.ptp(raw, axis=0).any() else 0.0
        return cls(str(column.name), raw.mean(axis=0).tolist(), factor, median, levels)

    def apply(self, column: pd.Series) -> Floats:
        return np.asarray((_raw(column, self.median, self.levels) - self.mean) * self.factor)

    def invert(self, inputs: Floats) -> pd.Series:
        """In the column's own units: a number, or the category with the largest indicator."""
        raw = inputs / (self.factor or np.inf) + self.mean
        return pd.Series(raw[:, 0] if self.levels is None else np.array(self.levels)[raw.argmax(axis=1)])


@dataclass(frozen=True)
class Coding:
    """The coding of every feature, in order."""

    columns: tuple[ColumnCoding, ...]

    @classmethod
    def fit(cls, features: pd.DataFrame) -> "Coding":
        return cls(tuple(ColumnCoding.fit(column) for _, column in features.items()))

    def to_json(self) -> str:
        return json.dumps([asdict(column) for column in self.columns])

    def apply(self, features: pd.DataFrame) -> Floats:
        """(rows, inputs)."""
        return np.hstack([column.apply(features[column.name]) for column in self.columns])

    def invert(self, inputs: Floats) -> pd.DataFrame:
        """(rows, inputs) as a table again."""
        feature_of = self.feature_of
        return pd.DataFrame({own.name: own.invert(inputs[:, feature_of == n]) for n, own in enumerate(self.columns)})

    @property
    def feature_of(self) -> Ints:
        """(inputs,): the feature behind each input."""
        return np.repeat(np.arange(len(self.columns)), [len(column.mean) for column in self.columns])

    @property
    def inputs(self) -> list[str]:
        """A key for each input, by which the inputs of different fits are matched."""
        return [f"{place} {level}" for place, column in enumerate(self.columns) for level in column.levels or [""]]


@dataclass(frozen=True)
class PatchCoding:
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


def read_coding(text: str) -> Coding | PatchCoding:
    stored = json.loads(text)
    if isinstance(stored, dict):
        return PatchCoding(tuple(stored["shape"]), stored["patches"])
    return Coding(tuple(ColumnCoding(**column) for column in stored))


def _raw(column: pd.Series, median: float | None, levels: list[str] | None) -> Floats:
    if levels is None:
        values = column.to_numpy(float)
        return np.where(np.isnan(values), median or 0.0, values)[:, None]
    positions = pd.Index(levels).get_indexer(pd.Index(column.fillna("")))
    return np.asarray(positions[:, None] == np.arange(len(levels)), float)
