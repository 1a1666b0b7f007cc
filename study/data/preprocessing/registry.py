"""Which preprocessor suits a study's rows, and which one a stored text stands for."""

import json
import math
from collections.abc import Collection

import pandas as pd

from analysis.arrays import Ints
from study.config.data_kinds import COMPONENTS
from study.data.preprocessing.assay import Assay, AssayPreprocessor
from study.data.preprocessing.base import Preprocessor, RawRows
from study.data.preprocessing.embeddings import EmbeddingPreprocessor
from study.data.preprocessing.pixels import PixelPreprocessor
from study.data.preprocessing.table import ColumnTransform, TablePreprocessor
from trainables.core.fit import Params


def fit_preprocessor(
    rows: RawRows,
    training: Ints,
    logged: Collection[str] = (),
    assay: Assay | None = None,
    params: Params | None = None,
) -> Preprocessor:
    """One that has seen only the rows at the positions `training`. The `logged` columns become logarithms.

    `params` are those of a trial, which may say how many components of an embedding its model gets.
    """
    if rows.embeddings is not None:
        n_components = (params or {}).get(COMPONENTS.name, COMPONENTS.default)
        assert isinstance(n_components, int)
        return EmbeddingPreprocessor.fit(rows.embeddings[training], n_components)
    assert rows.features is not None
    if rows.images is not None:
        patches_a_side = math.isqrt(rows.features.shape[1])
        return PixelPreprocessor(rows.images.shape[1:], patches_a_side)
    if assay is not None:
        return AssayPreprocessor.fit_assay(rows.features, training.tolist(), logged, assay)
    return TablePreprocessor.fit(rows.features.iloc[training], logged)


def read_preprocessor(text: str, study_features: pd.DataFrame | None = None) -> Preprocessor:
    """The preprocessor whose `to_json` gave this text. One that fills gaps from neighbours needs the study's rows."""
    stored = json.loads(text)
    if isinstance(stored, list):
        return TablePreprocessor(tuple(ColumnTransform(**column) for column in stored))
    if "axes" in stored:
        return EmbeddingPreprocessor.from_stored(stored)
    if "steps" in stored:
        return AssayPreprocessor.from_stored(stored, study_features)
    return PixelPreprocessor(tuple(stored["shape"]), stored["patches"])
