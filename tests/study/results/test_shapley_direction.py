"""Shapley values towards a class."""

import numpy as np
import pytest

import study
from study.results.shapley_direction import favoured_class
from tests.study.results.helpers import small_table

pytestmark = pytest.mark.slow
ROWS = small_table(30, seed=2)


@pytest.mark.parametrize("profile", ["shap_out", "shap_cost"])
def test_high_values_of_a_marker_speak_for_the_class_that_has_them(small, profile):
    explanation = small.explanation(profile, towards="1")
    assert np.corrcoef(explanation.data[:, 0], explanation.values[:, 0])[0, 1] > 0.7


@pytest.mark.parametrize("profile", ["shap_out", "shap_cost"])
def test_what_speaks_for_one_of_two_classes_speaks_against_the_other(small, profile):
    for_one = small.model().explain(ROWS, profile, towards="1").values
    assert small.model().explain(ROWS, profile, towards="0").values == pytest.approx(-for_one, abs=1e-9)


def test_the_values_lead_from_the_backgrounds_share_of_the_class_to_the_rows_prediction(small):
    model = small.model()
    explanation = model.explain(ROWS, background=ROWS[:10], towards="1")
    is_one = model.predict(ROWS) == "1"
    assert explanation.base_values == pytest.approx(is_one[:10].mean())
    assert explanation.base_values + explanation.values.sum(axis=1) == pytest.approx(is_one.astype(float))


@pytest.mark.parametrize(("name", "message"), [("d", "no 'd'"), ("a", "shap_cost")])
def test_an_unknown_class_and_shap_out_of_three_classes_are_refused(name, message):
    with pytest.raises(study.StudyError, match=message):
        favoured_class(name, ("a", "b", "c"), "shap_out")


@pytest.mark.slow
def test_the_documented_plots_of_shap_draw(small):
    import matplotlib.pyplot as plt
    import shap

    for plot in (shap.plots.bar, shap.plots.beeswarm):
        axes = plot(small.explanation(towards="1"), show=False)
        assert "x0" in [label.get_text() for label in axes.get_yticklabels()]
        plt.close("all")
