import itertools

import numpy as np
import pytest
from numpy.random import default_rng

from analysis.performance.multiplicity import multiplicity, votes

REFERENCE = 2


def brute_force(predicted, good_trials, folds):
    """Return the disputed (repeat, row) pairs, and the most changes that one model makes, summed over the splits."""
    _, n_repeats, n_seeds, _ = predicted.shape
    disputed = set()
    most_changes = 0
    for repeat, fold in itertools.product(range(n_repeats), np.unique(folds)):
        rows = np.flatnonzero(folds[repeat] == fold)
        reference = predicted[REFERENCE, repeat, 0]
        changes = []
        for trial, seed in itertools.product(good_trials, range(n_seeds)):
            changed_rows = [row for row in rows if predicted[trial, repeat, seed, row] != reference[row]]
            disputed |= {(repeat, row) for row in changed_rows}
            changes.append(len(changed_rows))
        most_changes += max(changes)
    return disputed, most_changes


@pytest.mark.parametrize("seed", range(5))
def test_multiplicity_equals_brute_force(seed):
    predicted = (default_rng(seed).random((5, 2, 2, 30)) < 0.1).astype(np.int8)
    behind = np.array([0.02, 0, 0.05, 0.02, 0.1])
    folds = default_rng(seed).integers(0, 3, (2, 30))
    found = multiplicity(predicted, REFERENCE, behind, folds)

    assert found.curve["epsilon"].tolist() == [0, 0.02, 0.1]
    for point in found.curve.itertuples():
        good_trials = {REFERENCE, *np.flatnonzero(behind <= point.epsilon)}
        disputed, most_changes = brute_force(predicted, good_trials, folds)
        assert point.trials == len(good_trials)
        assert point.ambiguity == len(disputed) / folds.size
        assert point.discrepancy == most_changes / folds.size
        assert set(np.flatnonzero(found.onset <= point.epsilon)) == {row for _, row in disputed}


def test_votes_are_shares_of_all_the_predictions_of_a_row():
    predicted = np.array([[[0, 1], [0, 1]], [[0, 1], [1, 1]]])
    assert votes(predicted, classes=3).tolist() == [[0.75, 0.25, 0], [0, 1, 0]]
