"""The findings in a few words each."""

import copy

import pytest

from study.reporting.console.brief import brief_findings


@pytest.fixture
def summary(view):
    return copy.deepcopy(view.summary)


def test_each_score_is_named_with_its_rows(summary):
    summary["corrected"] = {"accuracy": 0.8, "score_low": 0.7, "score_high": 0.9}
    summary["confirmation"] = {"accuracy": 0.7}
    summary["test"] = {"accuracy": 0.6, "unseen": {"accuracy": 0.5}}
    assert brief_findings(summary)["Accuracy"] == [
        "corrected 0.800 (0.70 to 0.90)",
        "fresh splits 0.700",
        "test rows 0.600",
        "those not in the study 0.500",
    ]


def test_the_scores_are_those_of_the_first_objective(summary):
    summary["objectives"] = ["balanced_accuracy"]
    lines = brief_findings(summary)
    assert "Accuracy" not in lines
    assert lines["Balanced"][0].split()[1] == f"{summary['corrected']['balanced_accuracy']:.3f}"
    assert lines["Yardsticks"][0] == "majority 0.500"


def test_withheld_verdicts_give_their_reason_and_no_feature(summary):
    summary["verdicts"]["reason"] = "too few rows"
    assert brief_findings(summary)["Important"] == ["no verdict: too few rows"]


def gap(attribute, measure, verdict="detected", beyond_case_mix=True):
    cells = {"attribute": attribute, "measure": measure, "verdict": verdict}
    return cells | {"beyond_case_mix": beyond_case_mix, "positive": "ill"}


def test_only_detected_gaps_are_named(summary):
    summary["fairness"]["gaps"] = [
        gap("sex", "accuracy", "not detected", beyond_case_mix=False),
        gap("site", "accuracy"),
        gap("site", "equalised_odds"),
    ]
    summary["fairness"]["test"] = None
    assert brief_findings(summary)["Fairness"] == ["gaps beyond case mix by site"]


def test_test_rows_that_could_not_be_tested_do_not_confirm_that_there_is_no_gap(summary):
    summary["fairness"]["gaps"] = [gap("sex", "accuracy", "not detected", beyond_case_mix=False)]
    summary["fairness"]["test"] = {"gaps": [gap("sex", "accuracy", "not estimable", beyond_case_mix=False)]}
    assert brief_findings(summary)["Fairness"] == [
        "no gap shown beyond case mix",
        "on test rows, too few people to test",
    ]


def test_case_mix_and_test_rows_are_named_apart(summary):
    summary["fairness"]["gaps"] = [gap("sex", "demographic_parity", beyond_case_mix=False)]
    summary["fairness"]["test"] = {"gaps": [gap("sex", "accuracy")]}
    assert brief_findings(summary)["Fairness"] == [
        "no gap shown beyond case mix",
        "may be only case mix: predicted 'ill' by sex",
        "on test rows, gaps beyond case mix by sex",
    ]


def test_a_line_with_nothing_to_say_is_left_out(summary):
    all_labels = set(brief_findings(summary))
    summary["fairness"] = None
    summary["yardsticks"] = {}
    assert all_labels - set(brief_findings(summary)) == {"Fairness", "Yardsticks"}
