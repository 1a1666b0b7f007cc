"""Effects: in which direction each feature goes, how few features would do, and who was studied."""

import streamlit as st

from dashboards.controls import Context
from dashboards.widgets import show
from study.reporting.panels.clinical import few_features
from study.reporting.panels.cohort import beeswarm, effects, people


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    context.require_trial()
    context.say_findings("effects")
    show(effects.differences, context.at_epsilon, fold_table=True)

    if not view.data.kind.has_pictures:
        classes = dict.fromkeys([*beeswarm.leading_classes(view), *view.data.classes])
        towards = st.selectbox("Shapley values towards", list(classes), width=280)
        show(beeswarm.towards_class, view, towards=towards, fold_table=True)

        context.say_findings("panels")
        show(few_features.curve, view, fold_table=True)
        show(few_features.how_often_chosen, view, fold_table=True)

    show(people.by_class, view)
    show(people.flow, view)
