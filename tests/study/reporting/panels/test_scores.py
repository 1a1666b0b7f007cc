"""The models against the yardsticks."""

import numpy as np
import pytest
from scipy import stats

from study.reporting.panels import scores
from tests.study.reporting.views import view_of


@pytest.fixture
def lines(view):
    return scores.against_yardsticks(view).chart.data.set_index("name")


def test_the_yardsticks_are_told_from_the_study(view, lines):
    models = view.results.scores["model"].to_numpy()
    yardsticks = set(models[lines["series"] == "yardstick"])
    assert yardsticks == {"majority class", "logistic regression", "gradient boosting"}


def test_a_score_over_splits_has_the_interval_of_nadeau_and_bengio(view, lines):
    accuracies = view.results.fits.query("purpose == 'confirm'")["accuracy"]
    error = np.sqrt((1 / 6 + 1 / 2) * accuracies.var())  # six splits, each of which holds out half as many as it trains
    low, high = stats.t.interval(0.95, 5, accuracies.mean(), error)
    line = lines.loc["recommended trial, on fresh splits"]
    assert (line["low"], line["high"]) == pytest.approx((low, min(high, 1)))


@pytest.mark.slow
def test_a_perfect_score_still_has_an_interval(pictured):
    lines = scores.against_yardsticks(view_of(pictured[0])).chart.data.set_index("name")
    line = lines.loc["best trial, corrected for the search, on search splits"]
    assert line["value"] == 1
    assert line["low"] == pytest.approx(36 / (36 + 1.96**2), abs=1e-4)  # Wilson's, for 36 of 36
