"""The models against the yardsticks."""

import pytest

from study.reporting.panels import scores
from tests.study.reporting.views import view_of


@pytest.fixture
def lines(view):
    return scores.against_yardsticks(view).chart.data.set_index("name")


def test_the_yardsticks_are_told_from_the_study(view, lines):
    models = view.results.scores["model"].to_numpy()
    yardsticks = set(models[lines["series"] == "yardstick"])
    assert yardsticks == {"majority class", "logistic regression", "gradient boosting"}


def test_a_line_is_the_interval_of_the_summary(view, lines):
    confirmation = view.summary["confirmation"]
    line = lines.loc["recommended trial, on fresh splits"]
    assert (line["low"], line["high"]) == (confirmation["score_low"], confirmation["score_high"])


def test_only_the_scores_by_which_trials_were_chosen_have_no_line(lines):
    without = lines.index[lines["low"].isna()]
    assert without.tolist() == ["best trial, on search splits", "recommended trial, on search splits"]


@pytest.mark.slow
def test_a_perfect_score_still_has_an_interval(pictured):
    lines = scores.against_yardsticks(view_of(pictured[0])).chart.data.set_index("name")
    line = lines.loc["recommended trial, corrected for the search, on search splits"]
    assert line["value"] == 1
    assert line["low"] == pytest.approx(0.87, abs=0.02)  # a little under Wilson's 0.90, for 36 of 36
