"""By how much one class lies above another: a standardised difference and a fold change, each with its interval.

Each function takes the two classes and each variable's `miss_rate`, which is 0.05 for a 95% interval. It returns
(3, variables): the estimate, and the low and high end. What the data leave undefined is NaN or infinite.
"""

import numpy as np
from scipy import stats

from analysis.arrays import Floats
from analysis.effects.class_means import ClassMeans, DifferenceError, Influences

ROUNDING = 1e-9  # a spread under this share of the difference is none


def standardised_difference(high: ClassMeans, low: ClassMeans, miss_rate: Floats) -> Floats:
    """Cohen's d, over the root of the mean of the two classes' variances. Its error is by the delta method."""
    spread = np.sqrt((high.variance + low.variance) / 2)
    spread = np.where(spread > ROUNDING * (high.mean - low.mean), spread, np.nan)
    difference = (high.mean - low.mean) / spread
    fall_with_variance = difference / (4 * spread**2)
    of_high = high.on_mean.values / spread - fall_with_variance * high.on_variance.values
    of_low = low.on_mean.values / spread + fall_with_variance * low.on_variance.values
    return _with_interval(difference, Influences(high.people, of_high), Influences(low.people, of_low), miss_rate)


def ratio_of_means(high: ClassMeans, low: ClassMeans, miss_rate: Floats) -> Floats:
    """For variables without negative values. The interval is made for the ratio's logarithm."""
    of_high = Influences(high.people, high.on_mean.values / high.mean)
    of_low = Influences(low.people, low.on_mean.values / low.mean)
    return np.exp(_with_interval(np.log(high.mean / low.mean), of_high, of_low, miss_rate))


def ratio_of_geometric_means(high: ClassMeans, low: ClassMeans, miss_rate: Floats) -> Floats:
    """For variables that are natural logarithms."""
    return np.exp(_with_interval(high.mean - low.mean, high.on_mean, low.on_mean, miss_rate))


def difference_of_shares(high: ClassMeans, low: ClassMeans, miss_rate: Floats) -> Floats:
    """Cohen's h, for variables of 0 and 1. Unlike d, it keeps an error if no one in a class has a 1."""
    difference = 2 * np.arcsin(np.sqrt(high.mean)) - 2 * np.arcsin(np.sqrt(low.mean))
    # A person's mean of several rows varies at most as much as one row does.
    half_width = stats.norm.isf(miss_rate / 2) * np.sqrt(1 / high.counts + 1 / low.counts)
    return np.array([difference, difference - half_width, difference + half_width])


def ratio_of_shares(high: ClassMeans, low: ClassMeans, miss_rate: Floats) -> Floats:
    """For variables of 0 and 1. The interval is made for the logarithm, with half a person added to each count."""
    hits = np.array([high.mean * high.counts, low.mean * low.counts]) + 0.5
    totals = np.array([high.counts, low.counts]) + 0.5
    log_shares = np.log(hits / totals)
    centre = log_shares[0] - log_shares[1]
    half_width = stats.norm.isf(miss_rate / 2) * np.sqrt((1 / hits - 1 / totals).sum(axis=0))
    return np.array([high.mean / low.mean, np.exp(centre - half_width), np.exp(centre + half_width)])


def _with_interval(estimate: Floats, of_high: Influences, of_low: Influences, miss_rate: Floats) -> Floats:
    error = DifferenceError.between(of_high, of_low)
    half_width = stats.t.isf(miss_rate / 2, error.degrees_of_freedom) * error.standard_error
    return np.array([estimate, estimate - half_width, estimate + half_width])
