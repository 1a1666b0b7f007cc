"""Stability: which features matter, and how far the explanations agree between samples, folds and trials."""

import streamlit as st

from analysis.explanations.profiles import KINDS, LABELS
from dashboards.controls import Context
from dashboards.widgets import show
from study.reporting.panels import class_profiles, features, stability
from study.results.snapshot import Snapshot
from study.results.topics.explanations.class_profiles import default_trial, has_them

DEFAULT_PROFILE = "pfi"  # every kind of model has it


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    at_epsilon = context.at_epsilon
    trial = context.require_trial()
    view.require_features()

    context.say_findings("reproducibility", "orderings")
    show(stability.in_another_sample, view, fold_table=True)

    context.say_findings("stability", "stand_in")
    with st.container(horizontal=True):
        repeat = _choose_position("Repeat", view.spec.repeats)
        seed = _choose_position("Seed", view.spec.seeds)
    show(stability.folds, view, trial=trial, repeat=repeat, seed=seed, fold_table=True)

    context.say_findings("features")
    show(features.reliance, at_epsilon, fold_table=True)
    show(features.ranks, at_epsilon, profile=_choose_profile(at_epsilon.snapshot))
    show(features.clusters, at_epsilon)
    profiled = trial if has_them(view.snapshot, trial) else default_trial(view.snapshot)
    if profiled is not None:
        show(class_profiles.by_class, at_epsilon, trial=profiled, fold_table=True)
    show(stability.against_chance, at_epsilon, fold_table=True)

    context.say_findings("variation")
    show(stability.variation, at_epsilon, fold_table=True)

    context.say_findings("strategies")
    show(stability.strategies, at_epsilon, fold_table=True)


def _choose_position(label: str, count: int) -> int:
    """The reader counts from 1, and the code from 0."""
    if count == 1:
        return 0
    return st.selectbox(label, range(1, count + 1), width=140) - 1


def _choose_profile(snapshot: Snapshot) -> str:
    """Offer the kinds that some close-to-optimum trial has."""
    default_first = dict.fromkeys([DEFAULT_PROFILE, *KINDS])
    kinds = [kind for kind in default_first if snapshot.solutions(kind)]
    return st.selectbox("Profile", kinds or [DEFAULT_PROFILE], format_func=LABELS.__getitem__, width=280)
