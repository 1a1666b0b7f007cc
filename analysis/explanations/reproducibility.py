"""How far another sample would give the same profile, judged by disjoint halves of the one at hand.

The folds of a cross-validation share most of their training rows, so they agree even on noise. Two halves that share
no person are independent samples, only smaller ones.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.explanations.profiles import Profiles
from analysis.explanations.stability import agreement


@dataclass(frozen=True)
class Reproducibility:
    """The Spearman correlation to expect between the profiles of two independent samples, from `halves` to `full`.

    Neither end is right alone. Agreement stays at `halves` where more people cannot help, as when the real features
    already lead and the rest is noise. It reaches `full` where the features differ by degrees. The range is no
    confidence interval: both ends vary from sample to sample.

    Attributes
    ----------
    halves : float
        The mean correlation h between the two halves of a pair. NaN if every pair has a constant profile.
    full : float
        The same, projected to samples of the full size by the formula of Spearman and Brown.
    pairs : int
        The number of pairs behind them.
    """

    halves: float
    full: float
    pairs: int


def half_profiles(pairs: Iterable[Profiles], n_folds: int) -> Floats:
    """Give each half one profile, as a study gives its sample one: the mean over the folds.

    Parameters
    ----------
    pairs : iterable of Profiles
        The fits of each pair of halves, first those of one half and then those of the other.
    n_folds : int
        The number of fits in a half. A pair that has lost one is left out.

    Returns
    -------
    array of shape (pairs, 2, features)
        It is empty if no pair is whole.
    """
    whole = [pair.values for pair in pairs if len(pair.values) == 2 * n_folds]
    return np.array([values.reshape(2, n_folds, -1).mean(axis=1) for values in whole])


def reproducibility(profiles: Floats, growth: float = 2) -> Reproducibility:
    """Estimate how far the ranking of the features would agree with that of another sample of the same size.

    Parameters
    ----------
    profiles : array of shape (pairs, 2, features)
        The profile of each half, for several divisions of the people into two.
    growth : float
        How many times as many rows a fit to the whole sample learns from. With k for this, `full` is
        kh / (1 + (k − 1)h).

    Returns
    -------
    Reproducibility

    Examples
    --------
    >>> found = reproducibility(np.array([[[1.0, 2, 3], [1, 3, 2]]]))
    >>> round(found.halves, 2), round(found.full, 2)
    (0.5, 0.67)
    """
    between_halves = agreement(profiles[:, 0], profiles[:, 1])
    halves = between_halves.mean
    # Halves that disagree have nothing in common for a larger sample to bring out.
    full = growth * halves / (1 + (growth - 1) * halves) if halves > 0 else halves
    return Reproducibility(halves, full, between_halves.pairs)
