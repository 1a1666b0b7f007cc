"""Find images that nearly repeat another, such as two photographs of one object, by their embeddings."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analysis.arrays import BLOCK_CELLS, Floats, Ints

# Two images are near-duplicates if they are closer than this share of the usual distance between two of one class.
MAX_DISTANCE_SHARE = 0.4
COLUMNS = ["row", "other_row", "distance"]


def near_duplicates(embeddings: Floats, labels: Ints) -> pd.DataFrame:
    """Find each image's nearest earlier one, and keep the pairs that are close enough.

    Parameters
    ----------
    embeddings : array of shape (images, width)
    labels : array of shape (images,)
        Their classes. They only set the scale, so a pair may be of two classes.

    Returns
    -------
    DataFrame
        The `row` and the `other_row` of each pair, and their `distance` as a share of the usual one.
    """
    centred = embeddings - embeddings.mean(axis=0)
    class_means = pd.DataFrame(centred).groupby(labels).transform("mean").to_numpy()
    usual_square = 2 * np.mean(np.sum((centred - class_means) ** 2, axis=1))
    lengths = np.sum(centred**2, axis=1)

    nearest = np.zeros(len(centred), np.int64)
    least_squares = np.full(len(centred), np.inf)
    block_size = max(1, BLOCK_CELLS // len(centred))
    for start in range(1, len(centred), block_size):
        rows = np.arange(start, min(start + block_size, len(centred)))
        squares = lengths[rows, None] + lengths[: rows[-1]] - 2 * centred[rows] @ centred[: rows[-1]].T
        squares[rows[:, None] <= np.arange(rows[-1])] = np.inf
        nearest[rows] = squares.argmin(axis=1)
        least_squares[rows] = squares.min(axis=1).clip(min=0)

    shares = np.sqrt(least_squares / max(usual_square, np.finfo(float).tiny))
    rows = np.flatnonzero(shares < MAX_DISTANCE_SHARE)
    return pd.DataFrame(dict(zip(COLUMNS, (rows, nearest[rows], shares[rows]), strict=True)))


def joined_groups(groups: Ints, pairs: pd.DataFrame) -> Ints:
    """Number the groups anew, as one wherever a pair joins them. Pairs with a row beyond `groups` do not count.

    Examples
    --------
    >>> joined_groups(np.array([0, 0, 1, 2]), pd.DataFrame({"row": [3], "other_row": [1]})).tolist()
    [0, 0, 1, 0]
    """
    within = pairs[pairs["row"] < len(groups)]
    n_groups = groups.max() + 1
    links = coo_array((np.ones(len(within)), (groups[within["row"]], groups[within["other_row"]])), (n_groups,) * 2)
    _, joined = connected_components(links, directed=False)
    return np.asarray(joined[groups], np.int64)
