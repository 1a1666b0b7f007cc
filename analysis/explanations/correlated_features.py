"""Clusters of columns that are near-copies of each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from analysis.arrays import BLOCK_CELLS, Floats, Ints


def association(features: pd.DataFrame) -> Floats:
    """(features, features), from 0 to 1.

    It is |Spearman| between numbers, Cramér's V between text columns, and the correlation ratio of the ranks
    between one of each. All three are the root mean square of the canonical correlations. A missing number
    takes the middle rank, and missing text is a category.
    """
    return np.vstack(list(_association_rows(features)))


def clusters(features: pd.DataFrame, least: float) -> list[Ints]:
    """The positions of each set of two or more columns whose every pair has at least that association.

    No cluster reaches beyond the columns that such pairs connect, so a wide table's matrix is never needed whole.
    """
    linked = sparse.vstack([sparse.csr_array(rows >= least - 1e-9) for rows in _association_rows(features)])
    found = []
    for connected in _sets(sparse.csgraph.connected_components(linked, directed=False)[1]):
        tree = linkage(1 - squareform(association(features.iloc[:, connected]), checks=False), "complete")
        found += [connected[own] for own in _sets(fcluster(tree, 1 - least + 1e-9, "distance"))]
    return sorted(found, key=lambda members: members[0])


def _sets(set_of: Ints) -> list[Ints]:
    return [np.flatnonzero(set_of == number) for number in np.flatnonzero(np.bincount(set_of) > 1)]


def _association_rows(features: pd.DataFrame) -> Iterator[Floats]:
    blocks = [_standardised(column) for _, column in features.items()]
    widths = np.array([block.shape[1] for block in blocks])
    starts, inputs = np.cumsum(widths) - widths, np.hstack(blocks)
    spans = np.array([np.square(block).sum() for block in blocks]).round()
    for part in np.array_split(np.arange(len(blocks)), min(len(blocks), -(-(widths.sum() ** 2) // BLOCK_CELLS))):
        shared = np.square(np.hstack([blocks[own] for own in part]).T @ inputs)
        if len(blocks) < inputs.shape[1]:
            shared = np.add.reduceat(np.add.reduceat(shared, starts[part] - starts[part[0]], axis=0), starts, axis=1)
        yield np.sqrt(shared / np.minimum.outer(spans[part], spans).clip(min=1)).clip(max=1)


def _standardised(column: pd.Series) -> Floats:
    """A block B for which BBᵀ projects onto the ways in which the column varies."""
    if pd.api.types.is_numeric_dtype(column):
        ranks = column.rank().to_numpy()
        ranks = np.nan_to_num(ranks - (np.isfinite(ranks).sum() + 1) / 2)
        return np.asarray(ranks[:, None] / (np.linalg.norm(ranks) or 1))
    indicators = pd.get_dummies(column.fillna("")).to_numpy(float)
    return np.asarray((indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0)))
