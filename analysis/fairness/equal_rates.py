"""The test of whether groups have the same rate.

Shuffling the groups among people is exact if people differ in nothing but luck. But one who has many rows has a
steadier mean than one who has a single row. So each group is weighed by its own spread, anew in every shuffle (Chung
and Romano 2013). That in turn trusts a small group that happens to have no error, which is what `UNSEEN_SQUARES` and
the second, χ² p-value guard against.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use, and checking a request needs none

from analysis.arrays import Floats, Ints
from analysis.fairness.rates import Members, Moments

SHUFFLES = 1999
FEW_SHUFFLES = 299  # enough where the χ² p-value is above `FAR_FROM_SIGNIFICANT`, since no shuffle can lower it
FAR_FROM_SIGNIFICANT = 0.1
MIN_TESTED_PEOPLE = 5  # in a smaller group, one person's luck would decide
# By the rule of three, a group may by chance lack three people who are as far from its rate as can be.
UNSEEN_SQUARES = 3
MIN_SQUARES = 1e-9  # a group that cannot vary then has a large weight, not an infinite one
ROUNDING = 1e-6  # a shuffle whose statistic is this near to the real one reaches it


@dataclass(frozen=True)
class RateTest:
    """The p-value of the test, and the groups' rates (FEW_SHUFFLES, groups) under chance."""

    p_value: float
    shuffled_rates: Floats


def compare_rates(members: Members, values: Floats, variances: Floats, rng: np.random.Generator) -> RateTest:
    """Test whether the groups of at least `MIN_TESTED_PEOPLE` differ in the mean of their members' values.

    Parameters
    ----------
    members : Members
        The people of each group.
    values : array of shape (rows,)
        Shares of predictions, or what is left of those beyond an expected share.
    variances : array of shape (rows,)
        p(1 − p), where p is the share that the row is expected to have if the groups are equal. No share varies more.
    rng : Generator
        The source of the shuffles.

    Returns
    -------
    RateTest
        Its p-value is the larger of the shuffles' and the χ² distribution's, or NaN without two groups to test.

    Examples
    --------
    >>> members = Members.from_rows(np.repeat([0, 1], 20), 2, people=np.arange(40))
    >>> correct = np.repeat([1.0, 1, 0], [20, 10, 10])
    >>> compare_rates(members, correct, np.full(40, 0.75 * 0.25), np.random.default_rng(0)).p_value < 0.01
    True
    """
    is_tested = members.counts >= MIN_TESTED_PEOPLE
    if is_tested.sum() < 2:
        return RateTest(np.nan, members.shuffled_moments(values, FEW_SHUFFLES, rng).rates)

    counts = members.counts[is_tested]
    real = members.moments(values).among(is_tested)
    # This also tells how far beyond all the shuffles a gap lies, which an adjustment for many tests must know.
    from_chi_square = _chi_square_p_value(real, counts, members.rates(variances)[is_tested])

    n_shuffles = FEW_SHUFFLES if from_chi_square > FAR_FROM_SIGNIFICANT else SHUFFLES
    shuffled = members.shuffled_moments(values, n_shuffles, rng)
    pooled_variance = members.pooled_rate(variances)
    real_statistic = _studentised_spread(real, counts, pooled_variance)
    shuffled_statistics = _studentised_spread(shuffled.among(is_tested), counts, pooled_variance)
    share_reaching = float(np.mean(shuffled_statistics >= real_statistic - ROUNDING))
    return RateTest(max(share_reaching, from_chi_square), shuffled.rates[:FEW_SHUFFLES])


def _studentised_spread(moments: Moments, counts: Ints, variance: float) -> Floats:
    """Sum the squared distances of the groups' rates from their common rate, each in its own standard errors."""
    # A group's own squares alone would give a lucky small group a huge weight, and drown real gaps in the shuffles.
    squares = np.clip(counts * variance, moments.squares, moments.squares + UNSEEN_SQUARES)
    weights = _precisions(squares, counts)
    return np.asarray((weights * _deviations(moments.rates, weights) ** 2).sum(axis=-1))


def _chi_square_p_value(moments: Moments, counts: Ints, variances: Floats) -> float:
    """Compare the like sum with the χ² distribution, with each group's spread as large as it may well be."""
    squares = np.minimum(counts * variances, moments.squares + UNSEEN_SQUARES)
    weights = _precisions(squares, counts)
    # The correction for continuity: how much nearer to the common rate half a person would bring the group.
    half_a_person = 0.5 / counts * (1 - weights / weights.sum())
    distances = (np.abs(_deviations(moments.rates, weights)) - half_a_person).clip(min=0)
    return float(scipy.special.chdtrc(len(counts) - 1, (weights * distances**2).sum()))


def _precisions(squares: Floats, counts: Ints) -> Floats:
    """Return one over the variance of each group's rate."""
    return np.asarray(counts**2 / squares.clip(min=MIN_SQUARES))


def _deviations(rates: Floats, weights: Floats) -> Floats:
    """Return each of the rates (..., groups) less their weighted mean."""
    return np.asarray(rates - np.average(rates, axis=-1, weights=weights, keepdims=True))
