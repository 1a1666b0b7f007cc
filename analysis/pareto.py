"""The Pareto front."""

import numpy as np

from analysis.arrays import Floats, Mask


def on_front(scores: Floats) -> Mask:
    """Which rows of (trials, objectives) no other row dominates. Higher is better; a row with NaN is off."""
    scored = ~np.isnan(scores).any(axis=1)
    dominated = [((scores >= row).all(axis=1) & (scores > row).any(axis=1)).any() for row in scores]
    return np.asarray(scored & ~np.array(dominated, dtype=bool))
