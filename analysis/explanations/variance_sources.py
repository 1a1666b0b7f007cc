"""Where the variation of a profile comes from, and which two solutions differ most."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from analysis.arrays import Floats

SOURCES = ("split", "seed", "settings", "sampling")


@dataclass(frozen=True)
class Variances:
    """Of a profile's shares, summed over the features. `settings` is NaN where there is only one trial."""

    split: float
    seed: float
    settings: float
    sampling: float


def shares(profiles: Floats) -> Floats:
    """Each profile over its absolute sum, which makes the costs of different models comparable."""
    sums = np.abs(profiles).sum(axis=-1, keepdims=True)
    return np.asarray(profiles / np.where(sums > 0, sums, 1))


def variances(by_split: Floats, reseeded: Floats, resampled: Floats, by_trial: Floats) -> Variances:
    """Method-of-moments estimates from shares; one that comes out negative is 0.

    `by_split` (splits, features) holds one fit a split of one trial. `reseeded` holds its first few splits trained
    from other seeds but explained from the same random numbers, and `resampled` those models explained from others.
    `by_trial` (trials, fits, features) holds trials on the same splits and seeds.
    """
    sampling = _half_square(reseeded - resampled)
    seed = _half_square(by_split[: len(reseeded)] - reseeded)
    split = by_split.var(axis=0, ddof=1).sum() - seed - sampling
    settings = np.nan
    if len(by_trial) > 1:
        trials, fits = by_trial.shape[:2]
        centred = by_trial - by_trial.mean(axis=0)
        means = centred.mean(axis=1)
        residual = np.square(centred - means[:, None]).sum() / ((trials - 1) * (fits - 1))
        settings = max(0.0, float(means.var(axis=0, ddof=1).sum() - residual / fits))
    return Variances(max(0.0, float(split)), seed, settings, sampling)


def moved(first: Floats, second: Floats) -> Floats:
    """(first, second): the part of the importance that two profiles of shares give to different features."""
    return np.asarray(cdist(first, second, "cityblock") / 2)


def most_dissimilar(profiles: Floats) -> tuple[int, int]:
    """Positions among two or more profiles of shares."""
    distances = moved(profiles, profiles)
    np.fill_diagonal(distances, -1)
    return divmod(int(distances.argmax()), len(profiles))


def _half_square(differences: Floats) -> float:
    return float(np.square(differences).sum(axis=1).mean() / 2)
