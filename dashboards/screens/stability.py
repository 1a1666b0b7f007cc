"""Stability: which features matter, and how far the explanations agree between samples, folds and trials."""

from functools import partial

import streamlit as st

from analysis.explanations.profiles import KINDS, LABELS
from analysis.figures.folds import MAX_FEATURES
from dashboards.controls import Context
from dashboards.panels import show
from dashboards.screens.fits import choose_position
from dashboards.widgets import menu, on_request
from study.reporting.panels import class_profiles, features, stability
from study.reporting.panels.base import StudyView
from study.results.topics.explanations.class_profiles import default_trial, has_them

DEFAULT_PROFILE = "pfi"  # every kind of model has it


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    trial = context.require_trial()
    view.require_features()

    context.say_findings("reproducibility", "orderings")
    show(stability.in_another_sample, view)
    context.say_findings("features")
    show(features.reliance, context.at_epsilon)
    profiled = trial if has_them(view.snapshot, trial) else default_trial(view.snapshot)
    if profiled is not None:
        show(class_profiles.by_class, view, trial=profiled)

    context.say_findings("stability", "stand_in")
    on_request("The selected trial, fold by fold", partial(_draw_folds, view, trial))
    on_request("Ranks among the good models, and clusters", partial(_draw_ranks, context.at_epsilon))
    on_request("Stability against chance", partial(show, stability.against_chance, context.at_epsilon))
    on_request("Why explanations vary", partial(_draw_variation, context))


def _draw_folds(view: StudyView, trial: int) -> None:
    n_features = len(view.snapshot.features)

    def ranks_from(first: int) -> str:
        return f"{first + 1} to {min(first + MAX_FEATURES, n_features)}"

    with st.container(horizontal=True):
        repeat = choose_position("Repeat", view.spec.repeats)
        seed = choose_position("Seed", view.spec.seeds)
        first_rank = 0
        if n_features > MAX_FEATURES:
            first_rank = menu("Features, by rank", "first_rank", range(0, n_features, MAX_FEATURES), words=ranks_from)
    show(stability.folds, view, trial=trial, repeat=repeat, seed=seed, first_rank=first_rank)


def _draw_ranks(view: StudyView) -> None:
    """Offer the kinds of profile that some close-to-optimum trial has."""
    kinds = [kind for kind in KINDS if view.snapshot.solutions(kind)] or [DEFAULT_PROFILE]
    show(features.ranks, view, profile=menu("Profile", "profile", kinds, DEFAULT_PROFILE, LABELS.__getitem__))
    show(features.clusters, view)


def _draw_variation(context: Context) -> None:
    context.say_findings("variation")
    show(stability.variation, context.at_epsilon)
    context.say_findings("strategies")
    show(stability.strategies, context.at_epsilon)
