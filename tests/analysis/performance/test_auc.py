import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from analysis.performance.auc import auc, auc_by_row
from analysis.performance.score_intervals import ScoredRows


def scored(n_classes, n_rows=120):
    """Labels of unequal classes, and probabilities with many ties."""
    rng = np.random.default_rng(n_classes)
    labels = np.minimum(np.arange(n_rows) % 5, n_classes - 1)
    scores = np.eye(n_classes)[labels] + rng.normal(size=(n_rows, n_classes))
    return labels, softmax(scores.round(), axis=1).round(12)


def test_of_two_classes_it_equals_scikit_learns():
    labels, probabilities = scored(2)
    assert auc(labels, probabilities) == pytest.approx(roc_auc_score(labels, probabilities[:, 1]))


def test_of_three_it_equals_scikit_learns_mean_of_each_against_the_rest():
    labels, probabilities = scored(3)
    assert auc(labels, probabilities) == pytest.approx(roc_auc_score(labels, probabilities, multi_class="ovr"))


def test_one_class_has_none():
    assert np.isnan(auc(np.zeros(5, int), np.full((5, 2), 0.5)))


def test_a_folds_own_scale_changes_nothing():
    labels, probabilities = scored(2)
    fold_of = np.arange(120) // 40
    by_fold = [roc_auc_score(labels[fold_of == fold], probabilities[fold_of == fold, 1]) for fold in range(3)]
    area, _ = auc_by_row(labels, (probabilities + 10 * fold_of[:, None])[None], fold_of[None])
    assert area == pytest.approx(np.mean(by_fold))


def test_resampling_the_rows_values_gives_delongs_error():
    labels, probabilities = scored(2)
    wins = (np.sign(probabilities[labels == 1, 1, None] - probabilities[labels == 0, 1]) + 1) / 2
    variance = wins.mean(axis=1).var() / wins.shape[0] + wins.mean(axis=0).var() / wins.shape[1]

    area, row_values = auc_by_row(labels, probabilities[None], np.zeros((1, 120), int))
    rows = ScoredRows(labels, np.arange(120), balanced=True)
    assert rows.score(row_values) == pytest.approx(area)
    assert rows.resampling_error(row_values) == pytest.approx(np.sqrt(variance))
