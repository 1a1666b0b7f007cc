"""Stratified, grouped folds and label shuffles."""

import numpy as np
import pandas as pd
import pytest

from study.data.splits import assign_folds, shuffle_labels

UNEQUAL_GROUPS = np.repeat(np.arange(20), np.arange(1, 21))
LARGE_GROUPS = np.repeat(np.arange(20), np.arange(10, 30))


def grouped_folds(seed):
    return assign_folds(UNEQUAL_GROUPS % 2, UNEQUAL_GROUPS, 4, np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_even(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(4), [53, 21, 7, 2]))
    counts = pd.crosstab(assign_folds(labels, np.arange(83), 5, rng), labels).to_numpy()
    assert counts.shape == (5, 4)
    assert np.ptp(counts, axis=0).max() == 1
    assert np.ptp(counts.sum(axis=1)) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_group_stays_in_one_fold(seed):
    assert pd.Series(grouped_folds(seed)).groupby(UNEQUAL_GROUPS).nunique().max() == 1


@pytest.mark.parametrize("seed", range(5))
def test_every_fold_of_groups_has_every_class(seed):
    counts = pd.crosstab(grouped_folds(seed), UNEQUAL_GROUPS % 2).to_numpy()
    assert counts.shape == (4, 2)
    assert counts.min() > 0


def test_every_seed_divides_the_groups_anew():
    partitions = {tuple(pd.factorize(grouped_folds(seed))[0]) for seed in range(5)}
    assert len(partitions) == 5


@pytest.mark.parametrize("size", [1, 4])
def test_a_shuffle_keeps_the_make_up_of_equal_groups_and_unties_it_from_the_rows(size):
    rng = np.random.default_rng(0)
    groups = rng.permutation(200) // size
    labels = rng.integers(0, 2, 200)
    shuffled = shuffle_labels(labels, groups, rng)
    assert sorted(pd.Series(shuffled).groupby(groups).mean()) == sorted(pd.Series(labels).groupby(groups).mean())
    assert 0.4 < np.mean(shuffled == labels) < 0.6


@pytest.mark.parametrize("n_mixed", [0, 1])
def test_groups_of_unequal_size_lose_their_labels_and_stay_as_pure(n_mixed):
    rng = np.random.default_rng(0)
    labels = LARGE_GROUPS % 2
    labels[0] += n_mixed
    shuffles = [shuffle_labels(labels, LARGE_GROUPS, rng) for _ in range(50)]
    assert np.mean(shuffles == labels) == pytest.approx(0.5, abs=0.05)
    for shuffled in shuffles:
        assert (pd.Series(shuffled).groupby(LARGE_GROUPS).nunique() > 1).sum() <= n_mixed
