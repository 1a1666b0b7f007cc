"""Whether the prototypes of one fit are found again in others.

Two fits share no latent space, but they share the study's rows, so a prototype is known by the rows that are
nearest to it.
"""

import numpy as np

from analysis.arrays import Floats, Ints

RECURS = 0.5  # above this overlap a match is mutual and the only one, since each fit divides the rows


def overlaps(assigned: Ints, owners: Ints, other_assigned: Ints, other_owners: Ints) -> Floats:
    """Match each prototype with the one of the same class in another fit whose rows are most like its own.

    Parameters
    ----------
    assigned : array of shape (rows,)
        Each row's prototype.
    owners : array of shape (prototypes,)
        Each prototype's class.
    other_assigned, other_owners : arrays
        The same for the other fit.

    Returns
    -------
    array of shape (prototypes,)
        The Jaccard index of each prototype's rows with those of its best match.

    Examples
    --------
    >>> one_class = np.array([0, 0])
    >>> overlaps(np.array([0, 0, 0, 0, 1]), one_class, np.array([1, 1, 1, 0, 0]), one_class).tolist()
    [0.75, 0.5]
    """
    shape = (len(owners), len(other_owners))
    pair_of_row = np.ravel_multi_index((assigned, other_assigned), shape)
    intersections = np.bincount(pair_of_row, minlength=np.prod(shape)).reshape(shape)
    unions = intersections.sum(axis=1, keepdims=True) + intersections.sum(axis=0) - intersections
    jaccard = intersections / unions.clip(min=1)
    same_class = owners[:, None] == other_owners
    return np.asarray(np.where(same_class, jaccard, 0.0).max(axis=1))
