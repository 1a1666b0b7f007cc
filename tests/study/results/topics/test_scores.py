import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import study
from analysis.performance.score_intervals import ScoredRows, cross_validation_interval, held_out_interval
from study.storage.folder import StudyFolder
from tests.helpers.studies import FIXED, planted, run_here


def interval_in(entry):
    return pytest.approx((entry["score_low"], entry["score_high"]))


def four_rows_a_person(n_people, seed):
    """Each person's rows are near-copies, so that they are right or wrong together."""
    table = planted(2, 1, n_people, seed)[["x0", "x1", "y"]].assign(person=[f"{seed}-{n}" for n in range(n_people)])
    table = table.loc[table.index.repeat(4)].reset_index(drop=True)
    return table.assign(x0=table["x0"] + np.arange(len(table)) * 1e-9)


@pytest.fixture(scope="module")
def grouped(tmp_path_factory):
    data = {"data": four_rows_a_person(60, seed=0), "test": four_rows_a_person(30, seed=1), "target": "y"}
    objectives = ["balanced_accuracy", "diversity"]
    return run_here(tmp_path_factory.mktemp("grouped"), **data, group="person", space=FIXED, objectives=objectives)


def test_logistic_regression_scores_as_in_scikit_learn_on_the_same_splits(three_markers_folder, three_markers):
    table = planted(3, 1.5)
    splits = PredefinedSplit(StudyFolder(three_markers_folder).folds("search")[0])
    model = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(model, table.drop(columns="y"), table["y"], cv=splits).mean()
    assert three_markers.summary["yardsticks"]["logistic regression"]["accuracy"] == pytest.approx(expected)


def test_the_majority_class_scores_a_half_on_equal_classes(three_markers):
    majority = three_markers.summary["yardsticks"]["majority class"]
    assert majority["accuracy"] == 0.5
    assert majority["test"]["accuracy"] == 0.5


def test_gradient_boosting_finds_the_markers(three_markers):
    assert three_markers.summary["yardsticks"]["gradient boosting"]["accuracy"] > 0.8


def test_test_rows_that_are_not_in_the_study_are_scored_apart(three_markers):
    unseen = three_markers.predictions.query("purpose == 'refit' and row >= 320")
    finding = three_markers.findings["accuracy"]
    assert (finding.test.n_rows, finding.unseen.n_rows) == (70, 50)
    assert finding.unseen.value == pytest.approx((unseen["label"] == unseen["predicted"]).mean())


def test_test_rows_that_are_all_new_are_scored_once(small):
    assert small.findings["accuracy"].test.n_rows == 20
    assert small.findings["accuracy"].unseen is None


def test_the_correction_for_the_search_lowers_the_best_score(three_markers):
    finding = three_markers.findings["accuracy"]
    assert finding.corrected_low < finding.corrected < finding.best


def test_markers_beat_chance_and_noise_does_not(three_markers, noise):
    assert three_markers.summary["beats_chance"] is True
    assert noise.summary["beats_chance"] is False


def test_the_table_has_each_model_on_each_of_its_sets_of_rows(three_markers):
    assert three_markers.scores["rows"].value_counts().to_dict() == {
        "search splits": 6,
        "fresh splits": 1,
        "test rows": 4,
        "test rows not in the study": 1,
    }


@pytest.mark.parametrize(("purpose", "key"), [("confirm", "confirmation"), ("refit", "test")])
def test_an_interval_counts_people_and_not_rows(grouped, purpose, key):
    one_row_each = grouped.predictions.query("purpose == @purpose").sort_values("row")[::4]
    correct = (one_row_each["label"] == one_row_each["predicted"]).to_numpy(float)
    people = ScoredRows(np.arange(len(correct)) % 2, np.arange(len(correct)), balanced=True)
    if purpose == "refit":
        expected = held_out_interval(people, correct)
    else:
        expected = cross_validation_interval(people, correct, people.score(correct), folds=3)
    assert (expected.low, expected.high) == interval_in(grouped.summary[key])


def test_the_error_bar_of_a_trial_is_a_little_above_the_binomial_error_of_its_people(grouped):
    trial = grouped.trials.iloc[0]
    binomial = np.sqrt(trial["accuracy"] * (1 - trial["accuracy"]) / 60)
    assert 1.05 < trial["accuracy_error"] / binomial < 1.35
    assert trial["score_error"] == trial["balanced_accuracy_error"]


def test_test_rows_that_do_not_name_their_people_get_no_interval(tmp_path):
    test = four_rows_a_person(10, seed=1).drop(columns="person")
    results = run_here(tmp_path, data=four_rows_a_person(20, 0), test=test, target="y", group="person", space=FIXED)
    assert results.summary["test"]["score_low"] is None
    assert results.findings["accuracy"].test.interval is None


def test_a_yardsticks_interval_comes_from_its_own_predictions(three_markers_folder, three_markers):
    table = planted(3, 1.5)
    splits = PredefinedSplit(StudyFolder(three_markers_folder).folds("search")[0])
    model = make_pipeline(StandardScaler(), LogisticRegression())
    correct = cross_val_predict(model, table.drop(columns="y"), table["y"], cv=splits) == table["y"].to_numpy()
    rows = ScoredRows(table["y"].to_numpy(), np.arange(300), balanced=False)
    expected = cross_validation_interval(rows, correct.astype(float), correct.mean(), folds=3)
    assert (expected.low, expected.high) == interval_in(three_markers.summary["yardsticks"]["logistic regression"])


def test_a_yardstick_has_an_interval_on_the_test_rows(three_markers):
    expected = stats.binomtest(35, 70).proportion_ci(method="wilson")
    found = three_markers.summary["yardsticks"]["majority class"]["test"]
    assert (found["score_low"], found["score_high"]) == pytest.approx((expected.low, expected.high), abs=0.003)  # by t


def test_yardsticks_stored_without_predictions_keep_an_error_but_get_no_interval(
    three_markers_folder, three_markers, tmp_path
):
    folder = shutil.copytree(three_markers_folder, tmp_path / "study")
    file = folder / "batches/yardsticks-0000/yardsticks.parquet"
    pd.read_parquet(file).drop(columns=["rows", "predicted"]).to_parquet(file)
    found = study.load(folder).summary["yardsticks"]["logistic regression"]
    with_predictions = three_markers.summary["yardsticks"]["logistic regression"]
    assert found["score_error"] == pytest.approx(with_predictions["score_error"])
    assert found["test"]["accuracy"] == with_predictions["test"]["accuracy"]
    assert found["score_low"] is None
    assert found["test"]["score_low"] is None


def test_the_corrected_score_is_the_recommended_trials_and_not_the_bests(two_strategies):
    summary = two_strategies.summary
    assert summary["best"]["accuracy"] > summary["recommended"]["accuracy"] + 0.1
    assert summary["corrected"]["accuracy"] == pytest.approx(summary["recommended"]["accuracy"], abs=0.01)
