"""Confidence intervals, and corrections for many tests."""

from statistics import NormalDist

import numpy as np

from analysis.arrays import Floats, Ints

Z = NormalDist().inv_cdf(0.975)


def wilson(rates: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """95% intervals. A mean of values from 0 to 1 varies at most as a proportion does, so they are wide enough."""
    pull = Z**2 / counts.clip(min=1)
    centre, half = rates + pull / 2, np.sqrt(pull * (rates * (1 - rates)).clip(min=0) + pull**2 / 4)
    return ((centre - half) / (1 + pull)).clip(0, 1), ((centre + half) / (1 + pull)).clip(0, 1)


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment over those that are not NaN."""
    order = p_values.argsort()[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
