import numpy as np
import pytest
from numpy.random import default_rng

from analysis.performance.selection_bias import bootstrap_scores


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("rows_each", [1, 4])
def test_the_correction_removes_the_luck_of_the_best_guesser(balanced, rows_each):
    people = np.arange(80).repeat(rows_each)
    labels = people % 2
    correct_by_person = default_rng(0).random((40, 30, 80)) < 0.5
    searches = correct_by_person[..., people].astype(float)  # (searches, trials, rows)
    best_accuracies = searches.mean(axis=2).max(axis=1)
    assert best_accuracies.mean() > 0.6

    corrected = []
    for correct in searches:
        corrected.append(bootstrap_scores(correct, labels, people, balanced, default_rng(0)).mean(axis=0))
    assert np.mean(corrected, axis=0) == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize(("balanced", "expected", "tolerance"), [(False, [0.9, 0.5], 0.005), (True, [0.8, 0.8], 0.01)])
def test_the_correction_keeps_the_clear_winner_in_the_chosen_score(balanced, expected, tolerance):
    people = np.arange(400)
    labels = (people < 40).astype(int)
    right_on_the_majority = labels == 0
    right_on_four_in_five = people % 5 > 0
    correct = np.array([right_on_the_majority, right_on_four_in_five], float)
    corrected = bootstrap_scores(correct, labels, people, balanced, default_rng(0))
    assert corrected.mean(axis=0) == pytest.approx(expected, abs=tolerance)
