"""What a study of several families says about them."""

import shutil

import pytest

import study
from study.results.topics.families import NoAgreement
from study.storage.folder import StudyFolder
from tests.helpers.studies import resume
from tests.study.results.helpers import check_statement

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def results(rivals):
    return study.load(rivals)


def test_a_shift_matters_to_all_and_a_spread_to_the_forest_only(results):
    found = results.findings["families"]
    assert [shared.features for shared in found.to_all] == [("x0",)]
    assert [(shared.features, shared.models) for shared in found.to_one_only] == [(("spread",), ("forest",))]
    assert found.doubtful == ()
    check_statement(found)


def test_a_family_that_only_guesses_is_left_out(results):
    assert results.findings["families"].left_out == ("sklearn.dummy:DummyClassifier",)
    assert set(results.family_features["model"]) == {"gmlvq", "logistic", "forest"}


def test_families_that_are_not_close_to_optimum_are_compared_but_have_no_part_in_the_verdicts(results):
    assert results.trials.query("close_to_optimum")["model"].tolist() == ["forest"]
    assert results.summary["verdicts"]["trials"] == 1


def test_the_cost_of_prototypes_is_what_gmlvq_scores_under_the_forest(results):
    found = results.findings["prototype_cost"].found
    accuracy = results.trials.set_index("model")["accuracy"]
    assert (found.model, found.other_model, found.verdict) == ("gmlvq", "forest", "costs")
    assert (found.trials, found.other_trials) == (1, 3)
    assert found.cost == pytest.approx(accuracy["forest"] - accuracy["gmlvq"], abs=0.005)
    check_statement(results.findings["prototype_cost"])


def test_another_epsilon_changes_nothing(results):
    assert results.at(0.5).summary["families"] == results.summary["families"]


def test_the_report_compares_them_and_says_whose_prototypes_it_shows(rivals):
    page = (rivals / "report.html").read_text()
    assert 'alt="What each family relies on"' in page
    assert "a random forest has neither prototypes nor a matrix" in page
    assert 'alt="The prototypes of trial 0, repeat 1, fold 1"' in page


def test_without_the_test_of_each_family_nothing_is_said_of_their_features(rivals, tmp_path):
    copy = shutil.copytree(rivals, tmp_path / "copy")
    found = resume(copy, verdict_trials=0).summary["families"]
    assert StudyFolder(copy).spec.verdict_trials == 0
    assert (found["reason"], found["all"]) == (NoAgreement.NOT_TESTED, [])


def test_a_study_of_one_family_compares_nothing(small):
    assert small.summary["families"] is None
    assert small.families.empty
