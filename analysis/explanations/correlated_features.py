"""Clusters of columns that are near-copies of each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from analysis.arrays import BLOCK_CELLS, Floats, Ints, block_starts, block_sums, feature_blocks

ROUNDING = 1e-9  # lets exact copies reach a threshold of 1


def association(features: pd.DataFrame) -> Floats:
    """Measure how closely each two columns go together, whether they hold numbers or text.

    The measure is |Spearman| between numbers, Cramér's V between text columns, and the correlation ratio of the
    ranks between one of each. All three are the root mean square of the canonical correlations.

    Parameters
    ----------
    features : DataFrame
        A missing number takes the middle rank, and missing text is a category.

    Returns
    -------
    array of shape (features, features)
        Values from 0 to 1. A constant column has 0 everywhere.

    Examples
    --------
    >>> table = pd.DataFrame({"x": [1, 2, 3, 4], "falls": [9, 5, 1, 0], "kind": ["a", "b", "b", "a"]})
    >>> association(table)[0].round(6).tolist()
    [1.0, 1.0, 0.0]
    """
    return np.vstack(list(_association_rows(features)))


def clusters(features: pd.DataFrame, min_association: float) -> list[Ints]:
    """Find sets of two or more columns in which every pair is associated, by complete linkage.

    Parameters
    ----------
    features : DataFrame
        The columns, as for `association`.
    min_association : float
        The association that every pair in a cluster must reach.

    Returns
    -------
    list of arrays
        The positions of each cluster's columns. The clusters are ordered by their first column.

    Examples
    --------
    >>> table = pd.DataFrame({"cm": [150, 160, 170, 180], "age": [30, 60, 20, 40], "m": [1.5, 1.6, 1.7, 1.8]})
    >>> [cluster.tolist() for cluster in clusters(table, 0.9)]
    [[0, 2]]
    """
    threshold = min_association - ROUNDING
    # No cluster reaches beyond the columns that such pairs connect, so a wide table's matrix is never needed whole.
    links = sparse.vstack([sparse.csr_array(rows >= threshold) for rows in _association_rows(features)])
    _, component_of = sparse.csgraph.connected_components(links, directed=False)

    found = []
    for component in _sets_of_several(component_of):
        associations = association(features.iloc[:, component])
        distances = 1 - squareform(associations, checks=False)
        tree = linkage(distances, "complete")
        cluster_of = fcluster(tree, 1 - threshold, "distance")
        found += [component[members] for members in _sets_of_several(cluster_of)]
    return sorted(found, key=lambda members: members[0])


def _sets_of_several(set_of: Ints) -> list[Ints]:
    """From each item's set number, return the positions of the members of each set that has more than one."""
    numbers = np.flatnonzero(np.bincount(set_of) > 1)
    return [np.flatnonzero(set_of == number) for number in numbers]


def _association_rows(features: pd.DataFrame) -> Iterator[Floats]:
    """Yield the association matrix a few rows at a time, each part of shape (some features, features)."""
    bases = [_column_basis(column) for _, column in features.items()]
    all_bases = np.hstack(bases)
    n_inputs = all_bases.shape[1]
    starts = block_starts(np.array([basis.shape[1] for basis in bases]))
    # The trace of a projection is the number of dimensions that it keeps.
    dimensions = np.array([np.square(basis).sum() for basis in bases]).round()

    for part in feature_blocks(len(bases), n_inputs, BLOCK_CELLS):
        part_bases = np.hstack([bases[feature] for feature in part])
        squared_correlations = np.square(part_bases.T @ all_bases)
        if n_inputs > len(bases):  # some text column has an input for each category
            part_starts = starts[part] - starts[part[0]]
            squared_correlations = block_sums(squared_correlations, part_starts, starts)
        n_correlations = np.minimum.outer(dimensions[part], dimensions).clip(min=1)
        yield np.sqrt(squared_correlations / n_correlations).clip(max=1)


def _column_basis(column: pd.Series) -> Floats:
    """Return a matrix B (rows, width) for which BBᵀ projects onto the ways in which the column varies."""
    if pd.api.types.is_numeric_dtype(column):
        ranks = column.rank().to_numpy()
        middle_rank = (np.isfinite(ranks).sum() + 1) / 2
        centred = np.nan_to_num(ranks - middle_rank)
        length = np.linalg.norm(centred) or 1
        return np.asarray(centred[:, None] / length)

    indicators = pd.get_dummies(column.fillna("")).to_numpy(float)
    centred = indicators - indicators.mean(axis=0)
    return np.asarray(centred / np.sqrt(indicators.sum(axis=0)))
