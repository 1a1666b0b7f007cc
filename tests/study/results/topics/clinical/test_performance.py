import shutil

import numpy as np
import pytest
from sklearn import metrics

import study
from study.errors import StudyError
from study.results.topics.base import Reason
from tests.helpers.studies import FIXED, FORMAT_1, patients, planted, resume, run_here

TEST_ROWS = patients(30, seed=1)


@pytest.fixture(scope="module")
def results(finished):
    return study.load(finished)


def test_the_measures_on_test_rows_are_scikit_learns_of_what_the_model_predicts(results):
    risk = results.model().predict_table(TEST_ROWS)["probability_ill"]
    is_ill = TEST_ROWS["diagnosis"] == "ill"
    found = results.summary["performance"]["test"]
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(is_ill, risk))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(is_ill, risk), abs=1e-6)


def test_those_on_fresh_splits_are_scikit_learns_of_the_exported_probabilities(three_markers):
    table = three_markers.probabilities.query("rows == 'fresh splits'")
    areas = [metrics.roc_auc_score(fold["label"], fold["probability_1"]) for _, fold in table.groupby("fold")]
    found = three_markers.summary["performance"]
    assert found["auc"] == pytest.approx(np.mean(areas))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(table["label"] == "1", table["probability_1"]))
    recalls = metrics.recall_score(table["label"], table["predicted"], average=None)
    assert [found["specificity"], found["sensitivity"]] == pytest.approx(recalls)


def test_the_interval_holds_the_known_auc(three_markers):
    found = three_markers.summary["performance"]
    assert 0.9 < found["auc_low"] < 0.965 < found["auc_high"]  # three shifts of 1.5 allow Φ(2.6 / √2) = 0.967
    assert found["auc_over_logistic_low"] < 0 < found["auc_over_logistic_high"]


def test_noise_gets_no_slope_and_no_useful_thresholds(noise):
    finding = noise.findings["calibration"]
    assert np.isnan(finding.slope.value)
    assert finding.useful_thresholds is None


def test_a_prevalence_and_a_threshold_reach_the_saved_model(tmp_path):
    table = planted(1, 1.5, 120)
    fields = {"data": table, "target": "y", "space": FIXED, "verdict_trials": 0}
    results = run_here(tmp_path / "study", **fields, prevalence=0.05, risk_threshold=0.1)
    results.model().save(tmp_path / "model.safetensors")
    predicted = study.load_model(tmp_path / "model.safetensors").predict_table(table.drop(columns="y"))
    by_class = predicted["probability_1"].groupby(table["y"].to_numpy()).mean()
    assert by_class @ [0.95, 0.05] == pytest.approx(0.05, abs=0.02)
    assert predicted["above_threshold"].equals(predicted["probability_1"] >= 0.1)


def test_a_prevalence_needs_two_classes(tmp_path):
    with pytest.raises(StudyError, match="prevalence needs two classes"):
        run_here(tmp_path, data="iris", prevalence=0.1)


def test_a_folder_of_format_1_has_a_model_with_probabilities_but_no_measures():
    results = study.load(FORMAT_1)
    assert results.summary["performance"]["reason"] == Reason.NO_CLASS_SCORES
    assert results.model()._metadata.calibrated.calibration.slope > 0


@pytest.mark.slow
def test_it_gains_them_when_it_is_run_again(tmp_path):
    results = resume(shutil.copytree(FORMAT_1, tmp_path / "old"))
    recalls = results.summary["performance"]["recall"].values()
    assert np.mean(list(recalls)) == pytest.approx(results.summary["confirmation"]["balanced_accuracy"], abs=0.01)


def test_test_rows_whose_people_are_unknown_get_no_interval(tmp_path):
    table = planted(2, 1, 80).assign(person=[f"P{number % 40}" for number in range(80)])
    fields = {"data": table, "test": planted(2, 1, 30, seed=1), "target": "y", "group": "person"}
    found = run_here(tmp_path, **fields, space=FIXED, verdict_trials=0).performance.query("rows == 'test rows'")
    assert found["low"].isna().all()
    assert found.set_index("measure").loc["auc", "value"] > 0.5
