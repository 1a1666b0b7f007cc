"""The rules by which a study answers the two claims of Panda, Kaden and Villmann (2025). The thresholds are ours."""

from collections.abc import Sequence

import numpy as np

from analysis.arrays import Floats
from analysis.explanations.variance_sources import shares

MIN_MOVED_BETWEEN_TRIALS = 0.3
MIN_MOVED_BETWEEN_FITS = 1 / 3  # beyond what sampling the explanation moves
MIN_SPEARMAN = {"yes": 0.8, "partly": 0.5, "no": -np.inf}


def mean_shares(profiles: Floats) -> Floats:
    """Return a trial's strategy: each feature's share of the importance, averaged over the fits (fits, features)."""
    return np.asarray(shares(profiles).mean(axis=0))


def strategies_differ(between_trials: float, between_fits: float, by_sampling: float) -> str | None:
    """Answer whether equally accurate solutions use different strategies.

    Two fits of one trial can differ much by the luck of their rows alone, so only a difference between two trials'
    means counts as "yes". But that luck may also be what flips a fit from one feature to its near-copy, so "no" needs
    the single fits to agree too.

    Parameters
    ----------
    between_trials, between_fits : float
        The largest part of the importance that two trials, and two single fits, give to different features.
    by_sampling : float
        The same for two explanations of one fit.

    Returns
    -------
    "yes", "no" or None
        None if single fits differ and trials do not.

    Examples
    --------
    >>> strategies_differ(0.5, 0.6, 0.05), strategies_differ(0.1, 0.2, 0.05), strategies_differ(0.1, 0.6, 0.05)
    ('yes', 'no', None)
    """
    if between_trials >= MIN_MOVED_BETWEEN_TRIALS:
        return "yes"
    if between_fits - by_sampling < MIN_MOVED_BETWEEN_FITS:
        return "no"
    return None


def stands_in(correlations: Sequence[float]) -> str:
    """Answer whether a profile stands in for Shapley values, from its mean Spearman correlation with each game.

    Examples
    --------
    >>> stands_in([0.9, 0.85]), stands_in([0.9, 0.6]), stands_in([0.4, 0.6])
    ('yes', 'partly', 'no')
    """
    lowest = min(correlations)
    return next(answer for answer, least in MIN_SPEARMAN.items() if lowest >= least)
