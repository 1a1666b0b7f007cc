"""Whether a feature is related to the class at all: by its level, or by its spread."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.effects.differences import differences

N_TESTS = 2  # of the level and of the spread


def association(features: pd.DataFrame, labels: Ints, people: Ints, clusters: Iterable[Sequence[int]] = ()) -> Floats:
    """Test whether each feature, and then each cluster, differs between the classes. No model has a part in it.

    The level is tested as in `differences`, and the spread by the same test of each value's distance from the middle
    rank. Bonferroni's method adjusts the clearer of the two, and a cluster's clearest member.

    Parameters
    ----------
    features : DataFrame
        Columns of numbers or of text.
    labels, people : arrays of shape (rows,)
        The number of each row's class, and of its person.
    clusters : iterable of sequences of int
        The positions of each cluster's features.

    Returns
    -------
    array of shape (features + clusters,)
        The p-values. What cannot be tested has 1.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> labels = np.arange(200) % 2
    >>> features = pd.DataFrame({"level": rng.normal(labels), "spread": rng.normal(0, 1 + 2 * labels)})
    >>> features["noise"] = rng.normal(size=200)
    >>> (association(features, labels, people=np.arange(200)) < 0.01).tolist()
    [True, True, False]
    """
    clearest = differences(features, labels, people)["p_value"].to_numpy(float, copy=True)
    ranks = features.select_dtypes("number").rank()
    if ranks.shape[1]:
        of_spread = differences((ranks - ranks.mean()).abs(), labels, people)["p_value"].to_numpy(float)
        is_number = features.columns.isin(ranks.columns)
        clearest[is_number] = N_TESTS * np.fmin(clearest[is_number], of_spread)
    of_features = np.nan_to_num(clearest, nan=1)
    of_clusters = [len(members) * of_features[list(members)].min() for members in clusters]
    return np.asarray(np.concatenate([of_features, of_clusters]).clip(max=1))
