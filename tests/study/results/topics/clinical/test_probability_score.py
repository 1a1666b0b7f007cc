import numpy as np
import pytest
from sklearn import metrics

import study
from tests.helpers.studies import FIXED, planted, run_here

TEST_ROWS = planted(3, 1, 60, seed=1)
SCIKIT_LEARNS = {
    "auc": metrics.roc_auc_score,
    "likelihood": lambda labels, risk: np.exp(-metrics.log_loss(labels, risk)),
}


@pytest.fixture(scope="module", params=["auc", pytest.param("log_loss", marks=pytest.mark.slow)])
def results(request, tmp_path_factory):
    fields = {"data": planted(3, 1, 90), "test": TEST_ROWS, "target": "y", "yardsticks": True, "verdict_trials": 0}
    fields |= {"space": FIXED | {"max_steps": [1, 60]}, "search": "grid", "explain_trials": 1}
    return run_here(tmp_path_factory.mktemp("study"), **fields, objectives=[request.param, "diversity"])


def score_of(results):
    return results.summary["objectives"][0]


def test_the_best_trial_has_the_highest_score(results):
    assert results.summary["best"]["trial"] == results.trials[score_of(results)].idxmax()


def test_the_log_loss_is_minus_the_logarithm_of_the_likelihood(results):
    np.testing.assert_allclose(results.trials["log_loss"], -np.log(results.trials["likelihood"]))


def test_the_score_on_test_rows_is_scikit_learns(results):
    score = score_of(results)
    risk = results.model().predict_proba(TEST_ROWS.drop(columns="y"))[:, 1]
    found = results.summary["test"]
    assert found[score] == pytest.approx(SCIKIT_LEARNS[score](TEST_ROWS["y"], risk), abs=1e-6)
    assert found["score_low"] < found[score] < found["score_high"]


def test_the_correction_does_not_raise_it(results):
    score = score_of(results)
    assert results.summary["corrected"][score] <= results.summary["recommended"][score] + 1e-9


def test_the_majority_class_scores_as_guessing_does(results):
    assert results.summary["yardsticks"]["majority class"][score_of(results)] == pytest.approx(0.5, abs=0.01)


def test_the_findings_are_in_that_score(results):
    corrected = results.summary["corrected"][score_of(results)]
    assert results.findings["accuracy"].corrected == corrected
    assert f"to be {corrected:.2f}" in results.answers[0].text


def test_as_a_later_objective_the_log_loss_keeps_its_name():
    assert study.Spec.parse({"objectives": ["auc", "log_loss"]}).objectives == ("auc", "log_loss")
