"""The cost of prototypes, on predictions whose truth is known."""

import numpy as np
import pytest

from analysis.performance.family_scores import BestOf, prototype_cost
from analysis.performance.score_intervals import ScoredRows

ROWS = ScoredRows(np.arange(100) % 2, np.arange(100), balanced=False)


def best_of(correct):
    return BestOf.among(ROWS, correct, int(correct.mean(axis=1).argmax()), 5, np.random.default_rng(0))


def trials(count, accuracy, seed):
    return (np.random.default_rng(seed).random((count, 100)) < accuracy).astype(float)


def test_a_side_gains_nothing_by_having_more_trials_of_the_same_accuracy():
    raw = []
    corrected = []
    for seed in range(8):
        one, many = trials(1, 0.7, seed), trials(50, 0.7, seed + 100)
        raw.append(many.mean(axis=1).max() - one.mean())
        corrected.append(prototype_cost(ROWS, best_of(one), best_of(many)).cost)
    assert np.mean(raw) > 0.07
    assert np.mean(corrected) == pytest.approx(0, abs=0.035)


def test_errors_that_both_models_make_do_not_widen_the_interval():
    correct = trials(1, 0.7, seed=0)
    alike = prototype_cost(ROWS, best_of(correct), best_of(correct))
    unrelated = prototype_cost(ROWS, best_of(correct), best_of(trials(1, 0.7, seed=1)))
    assert alike.cost == 0
    assert alike.high - alike.low < (unrelated.high - unrelated.low) / 4


def test_the_best_of_many_guesses_does_not_beat_chance():
    assert [best_of(trials(50, accuracy, seed=0)).beats_chance for accuracy in (0.5, 0.8)] == [False, True]
