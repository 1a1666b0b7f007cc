"""A table as inputs: gaps are filled, categories become indicators, and every column gets the same variance."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Mask
from study.data.preprocessing.base import Preprocessor, RawRows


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
        divisor = self.factor or np.inf  # a constant column is always at its mean
        unscaled = inputs / divisor + self.mean
        if self.levels is not None:
            return np.asarray(np.array(self.levels)[unscaled.argmax(axis=1)])
        if self.floor is not None:
            return np.asarray(np.exp(unscaled[:, 0]))
        return np.asarray(unscaled[:, 0])


@dataclass(frozen=True)
class TablePreprocessor(Preprocessor):
    """The transform of every feature, in order. Number columns are treated together, since there may be thousands."""

    columns: tuple[ColumnTransform, ...]

    @classmethod
    def fit(cls, features: pd.DataFrame, logged: Collection[str] = ()) -> "TablePreprocessor":
        """From training rows. The `logged` columns become logarithms."""
        of_numbers = {column.name: column for column in _fit_numbers(features.select_dtypes(np.float64), logged)}
        columns = []
        for name in features.columns.tolist():
            columns.append(of_numbers[name] if name in of_numbers else _fit_text(features[name]))
        return cls(tuple(columns))

    @cached_property
    def feature_of(self) -> Ints:
        widths = [len(column.mean) for column in self.columns]
        return np.repeat(np.arange(len(self.columns)), widths)

    @property
    def input_keys(self) -> list[str]:
        keys = []
        for number, column in enumerate(self.columns):
            keys += [f"{number} {level}" for level in column.levels or [""]]
        return keys

    def transform(self, rows: RawRows, positions: Ints | None = None) -> Floats:
        assert rows.features is not None
        if positions is None:
            return self.apply(rows.features)
        return self.apply(rows.features.iloc[positions])

    def apply(self, features: pd.DataFrame) -> Floats:
        """(rows, inputs)."""
        inputs = np.empty((len(features), len(self.feature_of)))
        first_inputs = np.flatnonzero(np.diff(self.feature_of, prepend=-1))
        number_columns = {}
        for first, column in zip(first_inputs, self.columns, strict=True):
            if column.levels is None:
                number_columns[first] = column
            else:
                inputs[:, first : first + len(column.levels)] = _indicators(features[column.name], column.levels)
        inputs[:, list(number_columns)] = _filled_numbers(features, list(number_columns.values()))

        inputs -= [mean for column in self.columns for mean in column.mean]
        inputs *= np.array([column.factor for column in self.columns])[self.feature_of]
        return inputs

    def category_covariances(self) -> dict[int, Floats]:
        covariances = {}
        for number, column in enumerate(self.columns):
            if len(column.mean) > 1:
                shares = np.array(column.mean)
                covariances[number] = column.factor**2 * (np.diag(shares) - np.outer(shares, shares))
        return covariances

    def show(self, inputs: Floats) -> pd.DataFrame:
        values = {}
        for number, column in enumerate(self.columns):
            values[column.name] = column.invert(inputs[:, self.feature_of == number])
        return pd.DataFrame(values)

    def to_json(self) -> str:
        return json.dumps([vars(column) for column in self.columns])


def input_widths(features: pd.DataFrame) -> pd.Series:
    """How many inputs each column makes."""
    n_levels: pd.Series[int] = features.select_dtypes("str").nunique(dropna=False)
    return n_levels.reindex(features.columns, fill_value=1).astype(int)


def _fit_numbers(numbers: pd.DataFrame, logged: Collection[str]) -> Iterator[ColumnTransform]:
    values = numbers.to_numpy(float)
    floors = np.where(numbers.columns.isin(logged), half_minima(values), np.nan)
    values = logarithms(values, floors)
    medians = column_medians(values)
    values = np.where(np.isnan(values), medians, values)

    varies = np.ptp(values, axis=0) > 0
    factors = np.divide(1, values.std(axis=0), out=np.zeros(len(floors)), where=varies)
    by_column = np.stack([values.mean(axis=0), factors, medians, floors], axis=1).tolist()
    for name, (mean, factor, median, floor) in zip(numbers.columns.tolist(), by_column, strict=True):
        yield ColumnTransform(name, [mean], factor, median, floor=floor if floor > 0 else None)


def _fit_text(column: pd.Series) -> ColumnTransform:
    levels = sorted(column.fillna("").unique())
    shares = _indicators(column, levels).mean(axis=0)
    total_variance = shares @ (1 - shares)
    factor = 1 / float(np.sqrt(total_variance)) if len(levels) > 1 else 0.0
    return ColumnTransform(str(column.name), shares.tolist(), factor, levels=levels)


def _filled_numbers(features: pd.DataFrame, columns: list[ColumnTransform]) -> Floats:
    """(rows, columns), with logarithms taken and gaps filled."""
    names = [column.name for column in columns]
    if names != features.columns.tolist():  # picking columns by name is slow, even if it picks them all
        features = features[names]
    values = features.to_numpy(float)
    values = logarithms(values, np.array([column.floor for column in columns], float))
    medians = [column.median or 0.0 for column in columns]
    return np.where(np.isnan(values), medians, values)


def half_minima(values: Floats) -> Floats:
    """Half the least positive value of each column, or 1 if it has none."""
    least_positive = values.min(axis=0, where=values > 0, initial=np.inf)
    return np.where(np.isinf(least_positive), 1, least_positive / 2)


def column_medians(values: Floats) -> Floats:
    """The median of each column without its gaps, or 0 if it has only gaps."""
    gaps = np.isnan(values)
    if gaps.any():
        return np.asarray(np.nanmedian(np.where(gaps.all(axis=0), 0, values), axis=0))
    if values.size:
        return np.asarray(np.median(values, axis=0))  # the same, in a fraction of the time
    return np.zeros(values.shape[1])


def logarithms(values: Floats, floors: Floats) -> Floats:
    """The values, with logarithms in the columns that have a floor."""
    positive = np.where(values <= 0, floors, values)
    return np.asarray(np.log(positive, out=values.copy(), where=floors > 0))


def _indicators(column: pd.Series, levels: list[str]) -> Mask:
    """(rows, levels)."""
    level_numbers = pd.Index(levels).get_indexer(pd.Index(column.fillna("")))
    return np.asarray(level_numbers[:, None] == np.arange(len(levels)))
