"""Test whether a variable differs between any two classes."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import stats

from analysis.arrays import Floats
from analysis.effects.class_means import ClassMeans, DifferenceError, Influences


def p_values(classes: Sequence[ClassMeans]) -> Floats:
    """Test each variable in each pair of classes, and adjust the clearest pair's p-value by Bonferroni's method.

    A pair's p-value is the larger of two: that of Welch's t-test, and that of a rank-sum test. Welch's alone finds too
    much in a skewed variable or a rare category if one class is small. The rank test alone does so if one class is
    more spread out.

    Parameters
    ----------
    classes : sequence of ClassMeans

    Returns
    -------
    array of shape (variables,)
        NaN for a variable that is constant, or that fewer than two classes have.

    Examples
    --------
    >>> low = ClassMeans.of_rows(np.arange(10.0)[:, None], people=np.arange(10))
    >>> high = ClassMeans.of_rows(np.arange(10.0)[:, None] + 4.5, people=np.arange(10, 20))
    >>> p_values([low, high]).round(3).tolist()
    [0.008]
    """
    ranks, rank_variance = _centred_ranks(classes)
    smallest = np.full(len(rank_variance), np.nan)
    for first, second in itertools.combinations(range(len(classes)), 2):
        of_means = _welch(classes[first], classes[second])
        of_ranks = _rank_sum(ranks[first], ranks[second], rank_variance)
        smallest = np.fmin(smallest, np.maximum(of_means, of_ranks))
    return np.where(rank_variance > 0, (smallest * pair_counts(classes)).clip(max=1), np.nan)


def pair_counts(classes: Sequence[ClassMeans]) -> Floats:
    """Return, for each variable, the number of pairs of classes that both have a mean."""
    n_classes = np.count_nonzero([~np.isnan(sample.mean) for sample in classes], axis=0)
    return np.asarray(n_classes * (n_classes - 1) / 2)


def _welch(first: ClassMeans, second: ClassMeans) -> Floats:
    error = DifferenceError.between(first.on_mean, second.on_mean)
    size = _in_errors(first.mean - second.mean, error.standard_error)
    return np.asarray(2 * stats.t.sf(size, error.degrees_of_freedom))


def _centred_ranks(classes: Sequence[ClassMeans]) -> tuple[list[Influences], Floats]:
    """For each class, what each person adds to its mean rank; and the variance of all ranks."""
    values = np.vstack([sample.by_person for sample in classes])
    is_known = ~np.isnan(values)
    n_known = is_known.sum(axis=0)
    ranks = stats.rankdata(np.where(is_known, values, np.inf), axis=0)  # gaps come last, and shift no other rank
    centred = np.where(is_known, ranks - (n_known + 1) / 2, np.nan)
    variance = np.nansum(np.square(centred), axis=0) / (n_known - 1).clip(min=1)

    ends = np.cumsum([len(sample.people) for sample in classes])
    parts = zip(classes, np.split(centred, ends[:-1]), strict=True)
    return [Influences(sample.people, part / sample.counts) for sample, part in parts], variance


def _rank_sum(first: Influences, second: Influences, rank_variance: Floats) -> Floats:
    """Wilcoxon's test, or among several classes Dunn's. People who are in both classes add their paired differences."""
    error = DifferenceError.between(first, second)
    n_first_alone, n_second_alone, _ = error.counts
    weight_of_unpaired = n_first_alone / first.counts.clip(min=1) ** 2 + n_second_alone / second.counts.clip(min=1) ** 2
    variance = rank_variance * weight_of_unpaired + error.variances[-1]
    difference = np.nansum(first.values, axis=0) - np.nansum(second.values, axis=0)
    return np.asarray(2 * stats.norm.sf(_in_errors(difference, np.sqrt(variance))))


def _in_errors(difference: Floats, error: Floats) -> Floats:
    """The size of a difference in standard errors. Without any error it is infinite, unless it is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(difference == 0, 0, np.abs(difference) / error)
