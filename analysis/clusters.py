"""Clusters of columns that are near-copies of each other."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from analysis.arrays import Floats, Ints


def association(features: pd.DataFrame) -> Floats:
    """(features, features), from 0 to 1.

    It is |Spearman| between numbers, Cramér's V between text columns, and the correlation ratio of the ranks
    between one of each. All three are the root mean square of the canonical correlations. A missing number
    takes the middle rank, and missing text is a category.
    """
    blocks = [_standardised(column) for _, column in features.items()]
    widths = np.array([block.shape[1] for block in blocks])
    starts, inputs = np.cumsum(widths) - widths, np.hstack(blocks)
    shared = np.add.reduceat(np.add.reduceat(np.square(inputs.T @ inputs), starts, axis=0), starts, axis=1)
    spans = shared.diagonal().round()
    return np.asarray(np.sqrt(shared / np.minimum.outer(spans, spans).clip(min=1)).clip(max=1))


def clusters(features: pd.DataFrame, least: float) -> list[Ints]:
    """The positions of each set of two or more columns whose every pair has at least that association."""
    if features.shape[1] < 2:
        return []
    tree = linkage(squareform(1 - association(features), checks=False), "complete")
    cluster_of = fcluster(tree, 1 - least + 1e-9, "distance")
    found = [np.flatnonzero(cluster_of == cluster) for cluster in pd.unique(cluster_of)]
    return [members for members in found if len(members) > 1]


def _standardised(column: pd.Series) -> Floats:
    """A block B for which BBᵀ projects onto the ways in which the column varies."""
    if pd.api.types.is_numeric_dtype(column):
        ranks = (column.rank() - (column.count() + 1) / 2).fillna(0).to_numpy()
        return np.asarray(ranks[:, None] / (np.linalg.norm(ranks) or 1))
    indicators = pd.get_dummies(column.fillna("")).to_numpy(float)
    return np.asarray((indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0)))
