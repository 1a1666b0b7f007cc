"""Performance: the recommended model's scores, probabilities and decisions."""

from functools import partial

import streamlit as st

from dashboards.controls import Context
from dashboards.panels import show
from dashboards.widgets import menu, on_request, part
from study.reporting.panels import scores
from study.reporting.panels.base import StudyView
from study.reporting.panels.clinical import confounders, performance, sample_size
from study.results.topics.clinical.probabilities import Probabilities
from study.results.topics.scores import FRESH, TEST


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    context.require_trial()
    context.say_findings("performance", "calibration")
    show(performance.measures, view)
    if view.snapshot.topic(Probabilities).withheld is None:  # or else the line above has said why not
        _draw_curves(view)

    if view.spec.covariates:
        context.say_findings("covariates")
        show(confounders.covariates, view)
    if view.spec.site:
        context.say_findings("sites")
        show(confounders.sites, view)
    on_request("Every score, beside ordinary models", partial(_draw_scores, context))
    on_request("Were there enough people?", partial(_draw_sample_size, context))


@part
def _draw_curves(view: StudyView) -> None:
    test = bool(view.data.n_test_rows) and menu("Curves of the", "rows", [FRESH, TEST]) == TEST
    curves = [performance.roc, performance.precision_recall, performance.calibration]
    if len(view.data.classes) == 2:
        curves.append(performance.decision_curve)
    for first in range(0, len(curves), 2):
        for column, curve in zip(st.columns(2, gap="large"), curves[first : first + 2], strict=False):
            with column:
                show(curve, view, test=test)
    show(performance.confusion, view, test=test)


def _draw_scores(context: Context) -> None:
    context.say_findings("accuracy")
    show(scores.against_yardsticks, context.view)


def _draw_sample_size(context: Context) -> None:
    context.say_findings("instability", "learning_curve")
    show(sample_size.instability, context.view)
    show(sample_size.learning_curve, context.view)
