import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from study.storage.folder import StudyFolder
from tests.helpers.studies import planted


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
