"""How far profiles and matrices agree: between folds, between kinds, and feature by feature."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from analysis.arrays import Floats, Ints

LEVEL = 0.05  # a figure is shown to exceed chance if its p-value is at most this
SPREAD = (0.05, 0.95)  # the quantiles at which a range ends
TIE_DECIMALS = 9  # values tie if they agree this far, as shares of their profile's largest
ROUNDING = 1e-12


@dataclass(frozen=True)
class Similarity:
    """A summary of many coefficients of similarity. Its figures are NaN if no coefficient is defined.

    The coefficients are not independent: the range is variation within one data set, not a confidence interval.

    Attributes
    ----------
    mean : float
        The mean of the defined coefficients.
    low, high : float
        Their 5 to 95% range.
    pairs : int
        Their number.
    undefined : int
        The number of those left out because a profile was constant.
    deviation : float
        The standard deviation of the defined coefficients, NaN if there is only one.
    """

    mean: float
    low: float
    high: float
    pairs: int
    undefined: int
    deviation: float = np.nan

    @classmethod
    def from_coefficients(cls, coefficients: Floats) -> "Similarity":
        """Summarise coefficients (pairs,), among which NaN stands for an undefined one."""
        defined = coefficients[~np.isnan(coefficients)]
        n_undefined = len(coefficients) - len(defined)
        if len(defined) == 0:
            return cls(mean=np.nan, low=np.nan, high=np.nan, pairs=0, undefined=n_undefined)

        low, high = np.quantile(defined, SPREAD)
        return cls(
            mean=float(defined.mean()),
            low=float(low),
            high=float(high),
            pairs=len(defined),
            undefined=n_undefined,
            deviation=float(defined.std(ddof=1)) if len(defined) > 1 else np.nan,
        )


@dataclass(frozen=True)
class Chance:
    """What a figure comes to when the labels are shuffled.

    Attributes
    ----------
    mean, high : float
        Its mean and its highest value over the shuffles, NaN if it is undefined in most of them.
    p_value : float
        The rank of the real figure among the shuffled ones, as a share.
    """

    mean: float = np.nan
    high: float = np.nan
    p_value: float = np.nan

    @classmethod
    def from_shuffles(cls, observed: float, shuffled: Sequence[float]) -> "Chance":
        """Compare a figure with its values under shuffled labels, in a one-sided permutation test.

        Parameters
        ----------
        observed : float
            The figure under the real labels.
        shuffled : sequence of float
            The figure under each shuffle, NaN where it is undefined.

        Returns
        -------
        Chance
            All NaN without shuffles, or if `observed` is NaN.

        Examples
        --------
        >>> Chance.from_shuffles(0.9, [0.0, 0.25, 0.5])
        Chance(mean=0.25, high=0.5, p_value=0.25)
        """
        levels = np.array(shuffled, float)
        if len(levels) == 0 or np.isnan(observed):
            return cls()

        # A shuffle whose profiles are constant has no stability, so it does not reach the observed one.
        n_reaching = (levels >= observed - ROUNDING).sum()
        p_value = float((1 + n_reaching) / (1 + len(levels)))
        defined = levels[~np.isnan(levels)]
        if len(defined) < len(levels) / 2:
            return cls(p_value=p_value)
        return cls(mean=float(defined.mean()), high=float(defined.max()), p_value=p_value)


def ranks(profiles: Floats) -> Floats:
    """Rank the features of each profile, from 1 for the largest value. Tied values share their mean rank.

    Values that differ only by rounding error, as those of two copies of a column do, are ties.

    Parameters
    ----------
    profiles : array of shape (..., features)
        The profiles.

    Returns
    -------
    array of the same shape
        The ranks. A constant profile has none, and is all NaN.

    Examples
    --------
    >>> ranks(np.array([0.3, 0.1 + 0.2, 0.9, 0.0])).tolist()
    [2.5, 2.5, 1.0, 4.0]
    """
    largest = np.abs(profiles).max(axis=-1, keepdims=True)
    scaled = profiles / np.where(largest > 0, largest, 1)
    rounded = np.round(scaled, TIE_DECIMALS)
    varies = np.ptp(rounded, axis=-1, keepdims=True) > 0
    return np.where(varies, rankdata(-rounded, axis=-1), np.nan)


def defined_ranks(profiles: Floats) -> Floats:
    """Return the `ranks` of profiles (fits, features), leaving out the profiles that are constant."""
    ranked = ranks(profiles)
    is_constant = np.isnan(ranked[:, 0])
    return ranked[~is_constant]


def spearman(profiles: Floats) -> Floats:
    """Compute Spearman's rank correlation between each two profiles.

    Parameters
    ----------
    profiles : array of shape (profiles, features)
        The profiles.

    Returns
    -------
    array of shape (profiles, profiles)
        The coefficients, NaN where either profile is constant.

    Examples
    --------
    >>> spearman(np.array([[1.0, 2, 3], [1, 30, 20], [5, 5, 5]]))[0].round(6).tolist()
    [1.0, 0.5, nan]
    """
    unit_ranks = _unit_ranks(profiles)
    return np.asarray(np.clip(unit_ranks @ unit_ranks.T, -1, 1))


def nogueira(profiles: Floats, k: int) -> Floats:
    """Compare the top-k features of each two profiles by the index of Nogueira, Sechidis and Brown (2018).

    For sets of one size, the mean over all pairs is their index of the whole collection.

    Parameters
    ----------
    profiles : array of shape (fits, features)
        The profiles.
    k : int
        A feature is in a profile's set if its rank is at most this.

    Returns
    -------
    array of shape (fits, fits)
        1 for equal sets, and 0 on average for random ones. It is NaN where a set is empty, or both hold everything.

    Examples
    --------
    >>> nogueira(np.array([[4.0, 3, 2, 1], [3, 4, 1, 2], [4, 1, 3, 2]]), k=2)[0].tolist()
    [1.0, 1.0, 0.0]
    """
    n_features = profiles.shape[1]
    in_top = (ranks(profiles) <= k).astype(float)
    sizes = np.where(in_top.any(axis=1), in_top.sum(axis=1), np.nan)
    mean_size = (sizes[:, None] + sizes) / 2
    unshared = mean_size - in_top @ in_top.T
    unshared_by_chance = mean_size * (1 - mean_size / n_features)
    return np.asarray(1 - unshared / np.where(unshared_by_chance > 0, unshared_by_chance, np.nan))


def ccm_cosine(omegas: Sequence[Floats]) -> Floats:
    """Compute the cosine between each two CCMs Λ = ΩᵀΩ, without forming them.

    Parameters
    ----------
    omegas : sequence of arrays of shape (dimensions, inputs)
        Each fit's Ω. All are over the same inputs.

    Returns
    -------
    array of shape (fits, fits)
        Values from 0 to 1.
    """
    n_fits = len(omegas)
    inner_products = np.zeros((n_fits, n_fits))
    for first, second in itertools.combinations_with_replacement(range(n_fits), 2):
        # ⟨AᵀA, BᵀB⟩ = ‖ABᵀ‖²
        inner_product = np.square(omegas[first] @ omegas[second].T).sum()
        inner_products[first, second] = inner_product
        inner_products[second, first] = inner_product
    lengths = np.sqrt(inner_products.diagonal())
    cosines = inner_products / np.outer(lengths, lengths)
    return np.asarray(cosines.clip(max=1))


def between_folds(coefficients: Floats, keys: Ints) -> Similarity:
    """Summarise the similarity of the pairs of fits that come from different folds of the same repeat.

    Such pairs share no held-out row, and their figure does not depend on the number of repeats.

    Parameters
    ----------
    coefficients : array of shape (fits, fits)
        The similarity of each two fits, as from `spearman`, `nogueira` or `ccm_cosine`.
    keys : array of shape (fits, 3)
        The repeat, fold and seed of each fit.

    Returns
    -------
    Similarity
        The summary, in which each pair counts once.
    """
    repeats = keys[:, 0]
    folds = keys[:, 1]
    same_repeat = repeats[:, None] == repeats
    earlier_fold = folds[:, None] < folds
    return Similarity.from_coefficients(coefficients[same_repeat & earlier_fold])


def agreement(first: Floats, second: Floats) -> Similarity:
    """Summarise how well two kinds of profile agree within each fit, by Spearman's rank correlation.

    Parameters
    ----------
    first, second : arrays of shape (fits, features)
        The two kinds of profile of the same fits.

    Returns
    -------
    Similarity
        The summary of one coefficient for each fit.
    """
    correlations = (_unit_ranks(first) * _unit_ranks(second)).sum(axis=1)
    return Similarity.from_coefficients(np.clip(correlations, -1, 1))


def rank_range(profiles: Floats) -> Floats:
    """Find how each feature's rank varies over the fits.

    Parameters
    ----------
    profiles : array of shape (fits, features)
        The profiles. Constant ones are passed over.

    Returns
    -------
    array of shape (3, features)
        The median rank, and the low and the high end of the 5 to 95% range. All are NaN if every profile is constant.
    """
    ranked = defined_ranks(profiles)
    if len(ranked) == 0:
        return np.full((3, profiles.shape[1]), np.nan)
    median = np.median(ranked, axis=0)
    low = np.quantile(ranked, SPREAD[0], axis=0, method="lower")
    high = np.quantile(ranked, SPREAD[1], axis=0, method="higher")
    return np.stack([median, low, high])


def leading_first(profiles: Floats) -> Ints:
    """Return the features of profiles (fits, features) in the order of their median rank, and then of their mean."""
    median_rank = rank_range(profiles)[0]
    return np.lexsort((-profiles.mean(axis=0), median_rank))


def tied_share(profiles: Floats) -> float:
    """Return the share of the features that tie with another, in the median one of profiles (fits, features)."""
    n_tied = []
    for ranked in np.nan_to_num(ranks(profiles)):  # in a constant profile, all features tie
        _, features_per_rank = np.unique(ranked, return_counts=True)
        n_tied.append(features_per_rank[features_per_rank > 1].sum())
    return float(np.median(n_tied) / profiles.shape[1])


def _unit_ranks(profiles: Floats) -> Floats:
    """Return the ranks centred and scaled to length 1, so that the dot product of two rows is their correlation."""
    middle_rank = (profiles.shape[1] + 1) / 2
    centred = ranks(profiles) - middle_rank
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))
