"""The methods text states what ran, and nothing else. Its product is prose, so here the tests read prose."""

import pytest

from study.reporting.panels.base import StudyView
from study.reporting.paper.methods_text import methods
from tests.study.reporting.views import view_of


@pytest.mark.parametrize(
    "fact",
    [
        "6 of GMLVQ",
        "3-fold cross-validation, repeated 2 times",
        "within 0.2 of the best",
        "cross-validated again on fresh splits",
        "30 test rows",
        "gradient boosting",
        "Shapley values were exact",
        "19 shuffles of the labels",
        "by sex were measured",
        "ill as the positive class",
    ],
)
def test_a_step_is_stated_only_by_a_study_that_took_it(view, begun, fact):
    assert fact in methods(view)
    assert fact not in methods(begun)


def test_the_default_epsilon_is_cited_only_where_it_holds(begun):
    at_another_epsilon = StudyView(begun.snapshot.at(0.5))
    assert "Nadeau and Bengio" in methods(begun)
    assert "Nadeau and Bengio" not in methods(at_another_epsilon)


@pytest.mark.slow
@pytest.mark.parametrize(
    "fact",
    [
        "1 of ProtoVAE",
        "36 grey images of 8 × 8",
        "16 patches",
        "sampled from 2 antithetic",
        "leading principal components",
    ],
)
def test_an_image_study_states_what_a_table_study_does_not(pictured, view, fact):
    assert fact in methods(view_of(pictured[0]))
    assert fact not in methods(view)
