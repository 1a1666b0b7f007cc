"""The four answers say what the findings say, and no more."""

import pytest

import study
from study.reporting.glossary import terms_in
from study.results.answers.features import Directions
from study.results.findings.effects import Difference
from study.results.topics.cohort.effects import Use
from study.results.topics.explanations.verdicts import FeatureSet
from tests.helpers.studies import FIXED, FORMAT_1, patients, planted, run_here

JARGON = {"CIP", "PFI", "CCM", "Spearman", "Front", "Shapley value", "Profile", "Ambiguity", "AUC", "Fold"}


def by_code(results):
    return {answer.code: answer for answer in results.answers}


@pytest.fixture(scope="module")
def results(finished):
    return study.load(finished)


def test_the_first_names_the_model_and_its_corrected_score(results):
    summary = results.summary
    text = by_code(results)["model"].text
    assert text.startswith("Use GMLVQ with one prototype")
    assert f"trial {summary['recommended']['trial']}, the simplest of 6" in text
    assert f"get {summary['corrected']['accuracy']:.0%} of new cases right" in text
    assert "On 30 test cases" in by_code(results)["model"].trust


def test_the_second_names_the_planted_feature_with_its_direction(results):
    assert "marker (higher in 'ill')" in by_code(results)["features"].text


def test_the_fourth_counts_the_rows_that_the_table_lists(results):
    assert f"On {len(results.cases)} of the 90 cases" in by_code(results)["people"].text


@pytest.mark.parametrize("folder", ["finished", "format 1"])
def test_an_answer_needs_no_jargon(finished, folder):
    answers = study.load(finished if folder == "finished" else FORMAT_1).answers
    assert {term.name for term in terms_in(*map(str, answers))} & JARGON == set()


def test_on_noise_no_model_is_advised_and_no_feature_named(tmp_path):
    answers = by_code(run_here(tmp_path, data=planted(0, 0, 120), target="y", space=FIXED, trials=1))
    assert answers["model"].text.startswith("Use none")
    assert "x" not in answers["features"].text


@pytest.mark.slow
def test_a_good_score_does_not_hide_a_class_that_is_seldom_recognised(tmp_path):
    table = planted(1, 1.2, 600).iloc[:, [0, 1, -1]]
    rare = table[(table["y"] == 0) | (table.index % 10 == 1)]
    results = run_here(tmp_path, data=rare, target="y", model="logistic", trials=1, verdict_trials=0)
    recall = results.summary["performance"]["recall"]["1"]
    assert recall < 0.6
    assert f"but only about {recall:.0%} of '1'" in by_code(results)["model"].text
    assert "no prototypes" in by_code(results)["diversity"].text


@pytest.mark.slow
def test_a_planted_gap_is_named_with_its_groups_and_a_column_too_small_to_test_is_not(tmp_path):
    table = planted(1, 4, 400)[["x0", "x1", "y"]].assign(ward=["a", "a", "b", "b"] * 100, rare=["u"] * 397 + ["v"] * 3)
    fields = {"target": "y", "sensitive": ["ward", "rare"], "model": "logistic", "trials": 1, "verdict_trials": 0}
    fair = by_code(run_here(tmp_path / "fair", data=table, **fields))["people"]
    assert "not shown to treat people of the same class differently by ward." in fair.text

    table.loc[(table["ward"] == "b") & (table["y"] == 1), "x0"] -= 3
    unfair = by_code(run_here(tmp_path / "unfair", data=table, **fields))["people"]
    assert unfair.text.startswith("It treats people of the same class differently by ward.")
    assert "in group 'a' and" in unfair.text


def test_an_unfinished_study_gives_no_advice_yet(tmp_path):
    fields = {"data": patients(), "target": "diagnosis", "model": "glvq", "trials": 2}
    assert run_here(tmp_path, stop_after=0, **fields).answers == []
    assert run_here(tmp_path, stop_after=1, **fields).answers[0].text.startswith("So far")


@pytest.mark.parametrize(
    ("features", "n_classes", "phrase"),
    [
        ("a", 2, "a (higher in 'ill')"),
        ("a", 3, "a (highest in 'ill')"),
        ("z", 2, "z"),
        ("t", 2, "t ('yes' is more common in 'well')"),
        ("ba", 2, "a with b (higher in 'ill')"),
        ("az", 2, "a (higher in 'ill') with z"),
        ("zca", 2, "a (higher in 'ill') with 2 correlated features"),
    ],
)
def test_a_direction_is_given_only_to_features_that_are_shown_to_have_it(features, n_classes, phrase):
    differing = [("a", None, "ill"), ("b", None, "ill"), ("c", None, "well"), ("t", "yes", "well")]
    directions = Directions([Difference(*entry, Use.MATTERS) for entry in differing], n_classes)
    assert directions.phrase(FeatureSet(tuple(features))) == phrase
