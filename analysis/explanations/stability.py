"""How far profiles and matrices agree: between folds, between kinds, and feature by feature."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from analysis.arrays import Floats, Ints

SPREAD = (0.05, 0.95)


@dataclass(frozen=True)
class Similarity:
    """The mean of many coefficients and their 5 to 95% range, NaN if none is defined.

    The coefficients are not independent: the range is variation within one data set, not a confidence
    interval. `undefined` counts those left out because a profile was constant.
    """

    mean: float
    low: float
    high: float
    pairs: int
    undefined: int
    deviation: float = np.nan

    @classmethod
    def of(cls, coefficients: Floats) -> "Similarity":
        defined = coefficients[~np.isnan(coefficients)]
        if not len(defined):
            return cls(np.nan, np.nan, np.nan, 0, len(coefficients))
        low, high = np.quantile(defined, SPREAD)
        counts = len(defined), len(coefficients) - len(defined)
        deviation = float(defined.std(ddof=1)) if len(defined) > 1 else np.nan
        return cls(float(defined.mean()), float(low), float(high), *counts, deviation)


@dataclass(frozen=True)
class Chance:
    """A figure under shuffled labels: its mean and its highest value, and the real figure's rank among them."""

    mean: float = np.nan
    high: float = np.nan
    p_value: float = np.nan

    @classmethod
    def of(cls, observed: float, shuffled: Sequence[float]) -> "Chance":
        levels = np.array(shuffled, float)
        if not len(levels) or np.isnan(observed):
            return cls()
        # A shuffle whose profiles are constant has no stability, so it does not reach the observed one.
        p_value = float((1 + (levels >= observed - 1e-12).sum()) / (1 + len(levels)))
        defined = levels[~np.isnan(levels)]
        if 2 * len(defined) < len(levels):
            return cls(p_value=p_value)
        return cls(float(defined.mean()), float(defined.max()), p_value)


def ranks(profiles: Floats) -> Floats:
    """Mid-ranks along the last axis, 1 for the largest value. A constant profile has none: NaN.

    Values that differ only by rounding error, as those of two copies of a column do, are ties.
    """
    largest = np.abs(profiles).max(axis=-1, keepdims=True)
    rounded = np.round(profiles / np.where(largest > 0, largest, 1), 9)
    return np.where(np.ptp(rounded, axis=-1, keepdims=True) > 0, rankdata(-rounded, axis=-1), np.nan)


def defined_ranks(profiles: Floats) -> Floats:
    """The ranks of those profiles that are not constant."""
    ranked = ranks(profiles)
    return ranked[~np.isnan(ranked[:, 0])]


def spearman(profiles: Floats) -> Floats:
    """(k, features) -> (k, k), NaN where either profile is constant."""
    unit = _unit_ranks(profiles)
    return np.asarray(np.clip(unit @ unit.T, -1, 1))


def nogueira(profiles: Floats, k: int) -> Floats:
    """(fits, fits): the index of Nogueira, Sechidis and Brown (2018) for the top-k sets of each two profiles.

    For sets of one size, the mean over all pairs is their index of the whole collection.
    """
    top, features = (ranks(profiles) <= k).astype(float), profiles.shape[1]
    sizes = np.where(top.any(axis=1), top.sum(axis=1), np.nan)
    size = (sizes[:, None] + sizes) / 2
    spread = size * (1 - size / features)
    return np.asarray(1 - (size - top @ top.T) / np.where(spread > 0, spread, np.nan))


def ccm_cosine(omegas: Sequence[Floats]) -> Floats:
    """(fits, fits): the cosine between each two CCMs Λ = ΩᵀΩ, from factors over the same inputs."""
    products = np.zeros((len(omegas), len(omegas)))
    for a, b in itertools.combinations_with_replacement(range(len(omegas)), 2):
        products[a, b] = products[b, a] = np.square(omegas[a] @ omegas[b].T).sum()
    lengths = np.sqrt(products.diagonal())
    return np.asarray((products / np.outer(lengths, lengths)).clip(max=1))


def between_folds(coefficients: Floats, keys: Ints) -> Similarity:
    """Over the pairs of fits from different folds of the same repeat. `keys` (fits, 3) are as in `Profiles`.

    Such pairs share no held-out row, and their figure does not depend on the number of repeats.
    """
    repeats, folds = keys[:, 0], keys[:, 1]
    return Similarity.of(coefficients[(repeats[:, None] == repeats) & (folds[:, None] < folds)])


def agreement(first: Floats, second: Floats) -> Similarity:
    """Spearman between two kinds of profile, each (fits, features), within each fit."""
    return Similarity.of(np.clip((_unit_ranks(first) * _unit_ranks(second)).sum(axis=1), -1, 1))


def rank_range(profiles: Floats) -> Floats:
    """(3, features): each feature's median rank over the fits, and the 5 to 95% range of its ranks."""
    ranked = defined_ranks(profiles)
    if not len(ranked):
        return np.full((3, profiles.shape[1]), np.nan)
    return np.stack(
        [
            np.median(ranked, axis=0),
            np.quantile(ranked, SPREAD[0], axis=0, method="lower"),
            np.quantile(ranked, SPREAD[1], axis=0, method="higher"),
        ]
    )


def tied_share(profiles: Floats) -> float:
    """The share of a profile's features that tie with another, in the median fit."""
    counts = (np.unique(own, return_counts=True)[1] for own in np.nan_to_num(ranks(profiles)))
    return float(np.median([own[own > 1].sum() for own in counts]) / profiles.shape[1])


def _unit_ranks(profiles: Floats) -> Floats:
    centred = ranks(profiles) - (profiles.shape[1] + 1) / 2
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))
