"""Which preprocessor suits a study's rows, and which one a stored text stands for."""

import json
import math
from collections.abc import Collection

from analysis.arrays import Ints
from study.data.preprocessing.base import Preprocessor, RawRows
from study.data.preprocessing.pixels import PixelPreprocessor
from study.data.preprocessing.table import ColumnTransform, TablePreprocessor


def fit_preprocessor(rows: RawRows, training: Ints, logged: Collection[str] = ()) -> Preprocessor:
    """One that has seen only the rows at the positions `training`. The `logged` columns become logarithms."""
    assert rows.features is not None
    if rows.images is None:
        return TablePreprocessor.fit(rows.features.iloc[training], logged)
    patches_a_side = math.isqrt(rows.features.shape[1])
    return PixelPreprocessor(rows.images.shape[1:], patches_a_side)


def read_preprocessor(text: str) -> Preprocessor:
    """The preprocessor whose `to_json` gave this text."""
    stored = json.loads(text)
    if isinstance(stored, dict):
        return PixelPreprocessor(tuple(stored["shape"]), stored["patches"])
    return TablePreprocessor(tuple(ColumnTransform(**column) for column in stored))
