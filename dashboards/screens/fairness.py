"""Fairness: whom the selected trial serves worse."""

import streamlit as st

from analysis.fairness.attribute import RATES
from dashboards.controls import Context
from dashboards.widgets import say, show
from study.metrics.fairness import FAIRNESS_GAP
from study.metrics.registry import label_of
from study.reporting.panels import fairness, search


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    at_epsilon = context.at_epsilon
    trial = context.trial  # it may be None: the lack of a sensitive column is the better reason to give
    say("finding", fairness.finding(at_epsilon, trial))

    groups = fairness.of_trial(at_epsilon, trial).groups
    rates = [rate for rate in RATES if groups[rate].notna().any()]
    attribute = st.selectbox("Groups", groups["attribute"].unique().tolist())
    show(fairness.within_classes, view, trial=trial, attribute=attribute)
    rate = st.selectbox("Rate", rates, format_func=label_of)
    show(fairness.by_group, view, trial=trial, attribute=attribute, rate=rate)
    show(fairness.gaps, at_epsilon, trial=trial)
    if fairness.of_trial(at_epsilon, trial).n_test_rows:
        show(fairness.gaps_on_test_rows, view)

    show(fairness.across_front, view, fold_table=True)
    if view.results.trials[FAIRNESS_GAP.name].notna().any():
        show(search.front, at_epsilon, axes=(view.score, FAIRNESS_GAP.name), chosen=trial, fold_table=True)
    show(fairness.representation, view, trial=trial, attribute=attribute, fold_table=True)
