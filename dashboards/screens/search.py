"""Search: the front, and how the settings bear on a measure."""

import streamlit as st

from dashboards.controls import Context
from dashboards.widgets import say, show
from study.metrics.registry import label_of, objective_names
from study.reporting.panels import search


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    context.say_findings("search", "diversity", "costs")
    if view.snapshot.trials and not view.snapshot.complete:
        show(search.failed, view)  # without a complete trial, the screen ends at the next line
    trial = context.require_trial()

    trials = view.results.trials
    measures = [name for name in objective_names() if trials[name].notna().any()]
    default_upward, default_across = search.drawn_axes(view, view.spec.objectives)[:2]
    left, right = st.columns(2)
    with left:
        upward = _choose_measure("Upward", measures, default_upward)
    with right:
        across = _choose_measure("Across", measures, default_across)
    show(search.front, context.at_epsilon, axes=(upward, across), chosen=trial)
    say("caption", f"A click on a point selects its trial on every page. {view.describe_trial(trial)}")

    measure = _choose_measure("Measure for the figures below", measures, view.score)
    left, right = st.columns(2)
    with left:
        show(search.space_map, view, measure=measure, fold_table=True)
    with right:
        show(search.history, view, measure=measure, fold_table=True)
    show(search.parameter_importance, view, measure=measure, fold_table=True)
    if view.snapshot.stopped:
        show(search.stopped, view)
    show(search.failed, view)


def _choose_measure(label: str, measures: list[str], default: str) -> str:
    position = measures.index(default) if default in measures else 0
    return st.selectbox(label, measures, position, format_func=label_of)
