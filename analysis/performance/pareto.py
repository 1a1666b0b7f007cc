"""The Pareto front."""

import numpy as np

from analysis.arrays import Floats, Mask


def on_front(scores: Floats) -> Mask:
    """Which rows of (trials, objectives) no other row dominates. Higher is better; a row with NaN is off."""
    standing = np.asarray(~np.isnan(scores).any(axis=1))
    for place in np.lexsort(-scores.T):  # a row that has fallen beats none that its victor does not
        if standing[place]:
            standing &= ~((scores <= scores[place]).all(axis=1) & (scores < scores[place]).any(axis=1))
    return standing
