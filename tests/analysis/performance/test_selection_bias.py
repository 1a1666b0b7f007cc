import numpy as np
import pytest
from numpy.random import default_rng

from analysis.performance.score_intervals import ScoredRows
from analysis.performance.selection import Rule
from analysis.performance.selection_bias import bootstrap_scores, corrected_scores


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("rows_each", [1, 4])
def test_the_correction_removes_the_luck_of_the_best_guesser(balanced, rows_each):
    people = np.arange(80).repeat(rows_each)
    rows = ScoredRows(people % 2, people, balanced)
    correct_by_person = default_rng(0).random((40, 30, 80)) < 0.5
    searches = correct_by_person[..., people].astype(float)  # (searches, trials, rows)
    best_accuracies = searches.mean(axis=2).max(axis=1)
    assert best_accuracies.mean() > 0.6

    corrected = []
    for correct in searches:
        corrected.append(bootstrap_scores(rows, correct, np.argmax, default_rng(0)).mean(axis=0))
    assert np.mean(corrected, axis=0) == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize(("balanced", "expected", "tolerance"), [(False, [0.9, 0.5], 0.005), (True, [0.8, 0.8], 0.01)])
def test_the_correction_keeps_the_clear_winner_in_the_chosen_score(balanced, expected, tolerance):
    people = np.arange(400)
    labels = (people < 40).astype(int)
    right_on_the_majority = labels == 0
    right_on_four_in_five = people % 5 > 0
    correct = np.array([right_on_the_majority, right_on_four_in_five], float)
    corrected = bootstrap_scores(ScoredRows(labels, people, balanced), correct, np.argmax, default_rng(0))
    assert corrected.mean(axis=0) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize(("epsilon", "expected"), [(0.2, 0.8), (0.02, 0.9)])
def test_the_corrected_score_is_that_of_the_trial_which_the_rule_recommends(balanced, epsilon, expected):
    people = np.arange(400)
    simple, best = people < 320, people < 360
    rule = Rule(epsilon, tiers=np.array([0, 1]), other_gains=np.empty((2, 0)), flaws=np.zeros(2, int))
    rows = ScoredRows(people % 2, people, balanced)
    corrected = bootstrap_scores(rows, np.array([simple, best], float), rule.choose, default_rng(0))
    assert corrected.mean(axis=0) == pytest.approx([expected, expected], abs=0.005)


def test_draws_that_choose_a_better_trial_do_not_raise_the_score_of_the_chosen_one():
    people = np.arange(400)
    correct = np.array([people < 320, people < 360], float)
    rule = Rule(0.105, tiers=np.array([0, 1]), other_gains=np.empty((2, 0)), flaws=np.zeros(2, int))
    rows = ScoredRows(people % 2, people, balanced=False)
    assert bootstrap_scores(rows, correct, rule.choose, default_rng(0))[:, 0].mean() > 0.82

    accuracy, _ = corrected_scores(rows, correct, rule.choose, chosen=0, folds=5, rng=default_rng(0))

    assert accuracy.score == pytest.approx(0.8)


@pytest.mark.slow
def test_stopped_trials_take_the_luck_out_of_those_that_went_on():
    """Of 30 trials that guess, the five that did best on the first 24 of 60 people go on."""
    rows = ScoredRows(np.arange(60) % 2, np.arange(60), balanced=False)
    rng = default_rng(0)
    with_stopped = []
    without = []
    for _ in range(40):
        correct = rng.integers(0, 2, (30, 60)).astype(float)
        by_start = correct[:, :24].mean(axis=1).argsort()
        correct[by_start[:-5], 24:] = np.nan
        with_stopped.append(bootstrap_scores(rows, correct, np.argmax, rng)[:, 0].mean())
        without.append(bootstrap_scores(rows, correct[by_start[-5:]], np.argmax, rng)[:, 0].mean())
    assert np.mean(without) > 0.5 + 0.025
    assert np.mean(with_stopped) == pytest.approx(0.5, abs=0.025)
