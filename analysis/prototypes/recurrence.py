"""Whether the prototypes of one fit are found again in others.

Two fits share no latent space, but they share the study's rows, so a prototype is known by the rows that are
nearest to it.
"""

import numpy as np

from analysis.arrays import Floats, Ints

RECURS = 0.5  # above this a match is mutual and the only one, since each fit divides the rows


def overlaps(assigned: Ints, owners: Ints, other_assigned: Ints, other_owners: Ints) -> Floats:
    """(prototypes,): the Jaccard index of each one's rows with those of its best match in the other fit.

    `assigned` (rows,) gives each row's prototype, and `owners` each prototype's class. A match has the same class.
    """
    shape = (len(owners), len(other_owners))
    shared = np.bincount(np.ravel_multi_index((assigned, other_assigned), shape), minlength=np.prod(shape))
    shared = shared.reshape(shape)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return np.asarray((shared / either.clip(min=1) * (owners[:, None] == other_owners)).max(axis=1))
