"""Performance: the recommended model's probabilities and decisions."""

import streamlit as st

from dashboards.controls import Context
from dashboards.widgets import show
from study.reporting.panels.clinical import confounders, performance, sample_size


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    context.require_trial()
    context.say_findings("performance", "calibration")
    show(performance.measures, view)

    test = bool(view.data.n_test_rows) and st.toggle("Draw the test rows in place of fresh splits")
    show(performance.roc, view, test=test, fold_table=True)
    show(performance.precision_recall, view, test=test, fold_table=True)
    show(performance.confusion, view, test=test, fold_table=True)
    show(performance.calibration, view, test=test, fold_table=True)
    if len(view.data.classes) == 2:
        show(performance.decision_curve, view, test=test, fold_table=True)

    if view.spec.covariates:
        context.say_findings("covariates")
        show(confounders.covariates, view)
    if view.spec.site:
        context.say_findings("sites")
        show(confounders.sites, view)

    context.say_findings("instability", "learning_curve")
    show(sample_size.instability, view, fold_table=True)
    show(sample_size.learning_curve, view, fold_table=True)
