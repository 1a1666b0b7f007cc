"""Where the variation of a profile comes from, and which two solutions differ most."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from analysis.arrays import Floats

SOURCES = ("split", "seed", "settings", "sampling")


@dataclass(frozen=True)
class Variances:
    """The variance of a profile's shares that each source causes, summed over the features.

    Attributes
    ----------
    split : float
        From the choice of the training rows.
    seed : float
        From the random numbers of training.
    settings : float
        From the choice of the trial. It is NaN where there is only one trial.
    sampling : float
        From the random numbers with which a model is explained.
    """

    split: float
    seed: float
    settings: float
    sampling: float


def shares(profiles: Floats) -> Floats:
    """Divide each profile (..., features) by its absolute sum, which makes the costs of different models comparable."""
    sums = np.abs(profiles).sum(axis=-1, keepdims=True)
    return np.asarray(profiles / np.where(sums > 0, sums, 1))


def variances(by_split: Floats, reseeded: Floats, resampled: Floats, by_trial: Floats) -> Variances:
    """Divide the variance of a profile among its sources, by the method of moments.

    All four arguments hold `shares`.

    Parameters
    ----------
    by_split : array of shape (splits, features)
        One fit for each split, all of one trial.
    reseeded : array of shape (some splits, features)
        The first few of those splits, trained from other seeds but explained from the same random numbers.
    resampled : array of shape (some splits, features)
        The models of `reseeded`, explained from other random numbers.
    by_trial : array of shape (trials, fits, features)
        Several trials on the same splits and seeds.

    Returns
    -------
    Variances
        The estimates. One that comes out negative is 0.

    Examples
    --------
    Profiles that depend on the split alone:

    >>> by_split = np.array([[1.0, 0.0], [0.0, 1.0]])
    >>> variances(by_split, by_split, by_split, np.stack([by_split, by_split]))
    Variances(split=1.0, seed=0.0, settings=0.0, sampling=0.0)
    """
    sampling = _variance_within_pairs(reseeded, resampled)
    seed = _variance_within_pairs(by_split[: len(reseeded)], reseeded)
    total = by_split.var(axis=0, ddof=1).sum()
    split = max(0.0, float(total - seed - sampling))
    return Variances(split=split, seed=seed, settings=_variance_between_trials(by_trial), sampling=sampling)


def moved(first: Floats, second: Floats) -> Floats:
    """Measure the part of the importance that two profiles give to different features.

    Parameters
    ----------
    first, second : arrays of shape (profiles, features)
        Profiles of `shares`. Their numbers may differ.

    Returns
    -------
    array of shape (first profiles, second profiles)
        Half the sum of the absolute differences, from 0 to 1.

    Examples
    --------
    >>> moved(np.array([[0.5, 0.5, 0.0]]), np.array([[0.25, 0.5, 0.25]])).item()
    0.25
    """
    return np.asarray(cdist(first, second, "cityblock") / 2)


def most_dissimilar(profiles: Floats) -> tuple[int, int]:
    """Return the positions of the two that differ most among two or more profiles of shares (profiles, features)."""
    distances = moved(profiles, profiles)
    np.fill_diagonal(distances, -1)  # so that even equal profiles give two different positions
    return divmod(int(distances.argmax()), len(profiles))


def _variance_within_pairs(first: Floats, second: Floats) -> float:
    """Estimate the variance of one draw from pairs of independent draws, whose difference has twice that variance."""
    squared_distances = np.square(first - second).sum(axis=1)
    return float(squared_distances.mean() / 2)


def _variance_between_trials(by_trial: Floats) -> float:
    """Estimate the trials' component in a two-way analysis of variance of (trials, fits, features)."""
    if len(by_trial) < 2:
        return np.nan
    n_trials, n_fits = by_trial.shape[:2]
    without_fit_effects = by_trial - by_trial.mean(axis=0)
    trial_effects = without_fit_effects.mean(axis=1)
    residuals = without_fit_effects - trial_effects[:, None]
    residual_variance = np.square(residuals).sum() / ((n_trials - 1) * (n_fits - 1))
    variance_of_effects = trial_effects.var(axis=0, ddof=1).sum()
    return max(0.0, float(variance_of_effects - residual_variance / n_fits))
