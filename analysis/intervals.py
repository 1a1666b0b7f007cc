"""Confidence intervals, and corrections for many tests."""

from statistics import NormalDist

import numpy as np
import scipy  # its parts load on first use, and checking a request needs none

from analysis.arrays import Floats, Ints

Z = NormalDist().inv_cdf(0.975)  # the half-width of a 95% interval, in standard errors


def wilson(rates: Floats, counts: Ints | Floats) -> tuple[Floats, Floats]:
    """Compute Wilson's 95% score interval of each rate.

    A mean of values from 0 to 1 varies at most as a proportion does, so the intervals are wide enough for it too.

    Parameters
    ----------
    rates : array
        Proportions, or means of values from 0 to 1.
    counts : array of the same shape
        The number of independent observations behind each rate.

    Returns
    -------
    low, high : arrays of the same shape
        The ends of the intervals.

    Examples
    --------
    >>> low, high = wilson(np.array([7 / 20]), np.array([20]))
    >>> print(low.round(3), high.round(3))
    [0.181] [0.567]
    """
    shrinkage = Z**2 / counts.clip(min=1)
    variance = (rates * (1 - rates)).clip(min=0)
    centre = rates + shrinkage / 2
    half_width = np.sqrt(shrinkage * variance + shrinkage**2 / 4)
    low = (centre - half_width) / (1 + shrinkage)
    high = (centre + half_width) / (1 + shrinkage)
    return low.clip(0, 1), high.clip(0, 1)


def clopper_pearson(rates: Floats, counts: Ints, miss_rate: float) -> tuple[Floats, Floats]:
    """Compute Clopper and Pearson's interval of each rate. Unlike Wilson's, it keeps a high level for few people too.

    Parameters
    ----------
    rates : array
        Proportions, or means of values from 0 to 1.
    counts : array of the same shape
        The number of independent observations behind each rate.
    miss_rate : float
        How often an interval may miss the truth: 0.05 gives 95% intervals.

    Returns
    -------
    low, high : arrays of the same shape
        The ends of the intervals.

    Examples
    --------
    >>> low, high = clopper_pearson(np.array([7 / 20, 1]), np.array([20, 3]), 0.05)
    >>> print(low.round(3), high.round(3))
    [0.154 0.292] [0.592 1.   ]
    """
    hits = rates * counts
    misses = counts - hits
    low = scipy.special.betaincinv(hits, misses + 1, miss_rate / 2)
    high = scipy.special.betaincinv(hits + 1, misses, 1 - miss_rate / 2)
    return np.where(hits <= 0, 0, low), np.where(misses <= 0, 1, high)


def holm(p_values: Floats) -> Floats:
    """Adjust p-values for the number of tests by Holm's step-down method.

    Parameters
    ----------
    p_values : array of shape (tests,)
        NaN stands for a test that was not made, and that does not count.

    Returns
    -------
    array of shape (tests,)
        The adjusted p-values, with NaN in the same places.

    Examples
    --------
    >>> holm(np.array([0.04, np.nan, 0.01, 0.03])).tolist()
    [0.06, nan, 0.03, 0.06]
    """
    n_tests = np.count_nonzero(~np.isnan(p_values))
    ascending = p_values.argsort()[:n_tests]  # NaN sorts last
    tests_remaining = np.arange(n_tests, 0, -1)
    scaled = p_values[ascending] * tests_remaining
    adjusted = np.full(len(p_values), np.nan)
    adjusted[ascending] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted
