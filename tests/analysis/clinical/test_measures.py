from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn import calibration, metrics

from analysis.clinical import curves, measures
from analysis.clinical.held_out import HeldOut

N_ROWS = 200


def held_out(n_classes=2, copies=1):
    """Test rows of unequal classes. With `copies`, each person has that many equal rows."""
    rng = np.random.default_rng(0)
    labels = np.maximum(np.arange(N_ROWS) % 4 - (4 - n_classes), 0)
    scores = 1.5 * np.eye(n_classes)[labels] + rng.normal(size=(N_ROWS, n_classes))
    people = np.arange(N_ROWS).repeat(copies)
    log_probabilities = log_softmax(scores[people], axis=1)[None]
    one_fold = np.zeros((1, len(people)), int)
    return HeldOut(labels[people], people, log_probabilities, log_probabilities.argmax(axis=-1), one_fold)


ROWS = held_out()
RISK = ROWS.probabilities[0, :, 1]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_brier_score_equals_scikit_learns(n_classes):
    rows = held_out(n_classes)
    assert measures.brier_score(rows).value == pytest.approx(
        metrics.brier_score_loss(rows.labels, rows.probabilities[0])
    )


def test_the_confusion_matrix_and_the_recalls_equal_scikit_learns():
    rows = held_out(3)
    np.testing.assert_allclose(
        measures.confusion_matrix(rows), metrics.confusion_matrix(rows.labels, rows.predicted[0])
    )
    recalls = [recall.value for recall in measures.recall_by_class(rows)]
    np.testing.assert_allclose(recalls, metrics.recall_score(rows.labels, rows.predicted[0], average=None))


def test_decisions_at_a_threshold_equal_scikit_learns():
    precisions, recalls, _, _ = metrics.precision_recall_fscore_support(ROWS.labels, RISK >= 0.3)
    found = measures.decisions(ROWS, positive=1, threshold=0.3)
    assert [found.specificity.value, found.sensitivity.value] == pytest.approx(recalls)
    assert [found.negative_predictive_value.value, found.positive_predictive_value.value] == pytest.approx(precisions)


def test_a_prevalence_gives_the_predictive_value_of_bayes_rule():
    found = measures.decisions(replace(ROWS, population_shares=np.array([0.99, 0.01])), positive=1, threshold=None)
    true_positives = 0.01 * found.sensitivity.value
    false_positives = 0.99 * (1 - found.specificity.value)
    assert found.positive_predictive_value.value == pytest.approx(true_positives / (true_positives + false_positives))


def test_the_net_benefit_follows_its_definition():
    is_treated = RISK >= 0.2
    expected = np.mean(is_treated & (ROWS.labels == 1)) - np.mean(is_treated & (ROWS.labels == 0)) * 0.2 / 0.8
    at_threshold = curves.decision_curve(ROWS, positive=1).set_index("threshold").loc[0.2]
    assert at_threshold["net_benefit"] == pytest.approx(expected)
    assert at_threshold["treating_all"] == pytest.approx(0.25 - 0.75 * 0.2 / 0.8)


@pytest.mark.parametrize("measure", [measures.area_under_roc, measures.brier_score, measures.slope_of_calibration])
def test_copies_of_a_persons_rows_narrow_no_interval(measure):
    once = measure(ROWS)
    copied = measure(held_out(copies=4))
    assert [copied.low, copied.high] == pytest.approx([once.low, once.high], abs=1e-4)


def test_a_model_is_not_shown_to_differ_from_itself():
    difference = measures.auc_difference(ROWS, ROWS)
    assert difference.low < difference.value == 0 < difference.high


def test_the_area_under_the_drawn_roc_curve_is_the_auc():
    curve = curves.roc_curve(ROWS, 1)
    area = np.trapezoid(curve["sensitivity"], curve["false_positive_rate"])
    assert area == pytest.approx(metrics.roc_auc_score(ROWS.labels, RISK))
    assert area == pytest.approx(measures.area_under_roc(ROWS).value)


def test_the_precision_recall_curve_gives_scikit_learns_average_precision():
    curve = curves.precision_recall_curve(ROWS, 1)
    steps = -np.diff(curve["sensitivity"], append=0)
    assert steps @ curve["precision"] == pytest.approx(metrics.average_precision_score(ROWS.labels, RISK))


def test_the_calibration_curve_equals_scikit_learns():
    observed, probability = calibration.calibration_curve(ROWS.labels, RISK, n_bins=10, strategy="quantile")
    curve = curves.calibration_curve(ROWS, 1)
    np.testing.assert_allclose(curve["observed"], observed)
    np.testing.assert_allclose(curve["probability"], probability)
