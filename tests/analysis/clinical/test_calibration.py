import numpy as np
import pytest
from scipy.special import expit, log_softmax
from sklearn.linear_model import LogisticRegression

from analysis.clinical.calibration import calibrate, calibration_slope
from analysis.clinical.conformal import least_probabilities
from analysis.clinical.out_of_fold import OutOfFold


def shifted(n_rows, prevalence, seed=0):
    """One feature that lies 1.5 higher in the ill, as scores; with the labels, and the true risk."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(n_rows) < prevalence).astype(int)
    feature = rng.normal(size=n_rows) + 1.5 * labels
    risk = expit(1.5 * (feature - 0.75) + np.log(prevalence / (1 - prevalence)))
    return np.column_stack([-7 * feature, 3 + feature]), labels, risk


def cross_validated(scores, labels, population_shares=None):
    rows = np.arange(len(labels))
    return OutOfFold(labels, rows, scores[None], scores.argmax(axis=1)[None], rows[None] % 3, population_shares)


def test_it_recovers_the_true_risk_from_scores_of_any_scale():
    scores, labels, risk = shifted(20_000, 0.2)
    probabilities = np.exp(calibrate(scores[None], labels, np.arange(20_000)).log_probabilities(scores))
    np.testing.assert_allclose(probabilities[:, 1], risk, atol=0.02)


def test_a_prevalence_turns_cases_and_controls_into_the_populations_risk():
    scores, labels, _ = shifted(20_000, 0.5)
    calibration = cross_validated(scores, labels, np.array([0.95, 0.05])).calibration
    of_population, _, risk = shifted(1000, 0.05, seed=1)
    np.testing.assert_allclose(np.exp(calibration.log_probabilities(of_population))[:, 1], risk, atol=0.02)


def test_twenty_people_who_are_separated_give_no_certainty():
    labels = np.arange(20) % 2
    scores = np.eye(2)[labels]
    probabilities = np.exp(calibrate(scores[None], labels, np.arange(20)).log_probabilities(scores))
    assert probabilities.max() == pytest.approx(11 / 12, abs=1e-3)


def test_a_rows_own_class_has_no_part_in_its_cross_fitted_probability():
    scores, labels, _ = shifted(90, 0.5)
    changed = labels.copy()
    changed[0] = 1 - labels[0]
    before = cross_validated(scores, labels).cross_fitted.probabilities[0]
    after = cross_validated(scores, changed).cross_fitted.probabilities[0]
    np.testing.assert_array_equal(before[0], after[0])
    assert not np.allclose(before[1], after[1])


def test_the_slope_is_that_of_a_logistic_regression_on_the_log_odds():
    scores, labels, _ = shifted(300, 0.3)
    log_odds = scores[:, [1]] - scores[:, [0]]
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(log_odds, labels).coef_[0, 0]
    slope, _ = calibration_slope(log_softmax(scores, axis=1)[None], labels, np.arange(300))
    assert slope == pytest.approx(expected, rel=1e-3)


def test_separated_classes_have_no_slope():
    labels = np.arange(20) % 2
    assert np.isnan(calibration_slope(log_softmax(np.eye(2)[labels], axis=1)[None], labels, np.arange(20))).all()


@pytest.mark.parametrize("label", [0, 1])
def test_the_sets_hold_nine_in_ten_of_the_rare_class_and_of_the_common_one(label):
    _, labels, risk = shifted(10_000, 0.1)
    limits = least_probabilities(np.column_stack([1 - risk, risk])[None], labels, np.arange(10_000))
    _, new_labels, new_risk = shifted(50_000, 0.1, seed=1)
    of_true_class = np.column_stack([1 - new_risk, new_risk])[new_labels == label, label]
    assert np.mean(of_true_class >= limits[label]) == pytest.approx(0.9, abs=0.025)
