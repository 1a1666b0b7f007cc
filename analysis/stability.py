"""How far profiles agree: between folds, between kinds, and feature by feature."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from analysis.arrays import Floats, Ints

SPREAD = (0.05, 0.95)


@dataclass(frozen=True)
class Correlation:
    """The mean of many Spearman coefficients and their 5 to 95% range, NaN if none is defined.

    The coefficients are not independent: the range is variation within one data set, not a confidence
    interval. `undefined` counts those left out because a profile was constant.
    """

    spearman: float
    low: float
    high: float
    pairs: int
    undefined: int

    @classmethod
    def of(cls, coefficients: Floats) -> "Correlation":
        defined = coefficients[~np.isnan(coefficients)]
        if not len(defined):
            return cls(np.nan, np.nan, np.nan, 0, len(coefficients))
        low, high = np.quantile(defined, SPREAD)
        return cls(float(defined.mean()), float(low), float(high), len(defined), len(coefficients) - len(defined))


def ranks(profiles: Floats) -> Floats:
    """Mid-ranks along the last axis, 1 for the largest value. A constant profile has none: NaN.

    Values that differ only by rounding error, as those of two copies of a column do, are ties.
    """
    largest = np.abs(profiles).max(axis=-1, keepdims=True)
    rounded = np.round(profiles / np.where(largest > 0, largest, 1), 9)
    return np.where(np.ptp(rounded, axis=-1, keepdims=True) > 0, rankdata(-rounded, axis=-1), np.nan)


def spearman(profiles: Floats) -> Floats:
    """(k, features) -> (k, k), NaN where either profile is constant."""
    centred = ranks(profiles) - (profiles.shape[1] + 1) / 2
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    return np.asarray(np.clip(unit @ unit.T, -1, 1))


def stability(profiles: Floats, repeats: Ints, folds: Ints) -> Correlation:
    """Over the pairs of fits (rows of `profiles`) from different folds of the same repeat.

    Such pairs share no held-out row, and their figure does not depend on the number of repeats.
    """
    paired = (repeats[:, None] == repeats) & (folds[:, None] < folds)
    return Correlation.of(spearman(profiles)[paired])


def agreement(first: Floats, second: Floats) -> Correlation:
    """Between two kinds of profile, each (fits, features), within each fit."""
    return Correlation.of(np.array([spearman(np.stack(pair))[0, 1] for pair in zip(first, second, strict=True)]))


def rank_range(profiles: Floats) -> Floats:
    """(3, features): each feature's median rank over the fits, and the 5 to 95% range of its ranks."""
    ranked = ranks(profiles)
    ranked = ranked[~np.isnan(ranked[:, 0])]
    if not len(ranked):
        return np.full((3, profiles.shape[1]), np.nan)
    return np.stack(
        [
            np.median(ranked, axis=0),
            np.quantile(ranked, SPREAD[0], axis=0, method="lower"),
            np.quantile(ranked, SPREAD[1], axis=0, method="higher"),
        ]
    )
