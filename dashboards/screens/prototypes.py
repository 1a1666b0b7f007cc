"""Prototypes: those of the selected trial, and perhaps of a second one beside it."""

import importlib.util
from collections.abc import Callable, Hashable

import streamlit as st

from analysis.figures.prototypes import EPOCH_PANELS
from dashboards.controls import Context
from dashboards.widgets import say, show
from study.reporting.panels import latent, prototypes
from study.reporting.panels.base import Panel, StudyView
from study.reporting.panels.images import examples


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    trial = context.require_trial()
    say("finding", prototypes.finding(view, trial))

    if trial == view.trial() and view.data.kind.has_features:
        show(prototypes.refitted, view, fold_table=True)
    if view.data.kind.has_pictures:
        show(examples.nearest_to_prototypes, view, trial=trial, fold_table=True)

    with st.container(horizontal=True):
        second_trial = _choose_second_trial(view, trial)
        method = _choose_plane()
        curve = st.selectbox("By epoch", EPOCH_PANELS)
    trials = [trial]
    if second_trial is not None:
        trials.append(second_trial)
        say("finding", prototypes.finding(view, second_trial))

    if view.data.kind.has_features or second_trial is not None:
        _side_by_side(prototypes.decoded, view, trials, fold_table=False)
    _side_by_side(latent.latent_map, view, trials, fold_table=True, method=method)
    _side_by_side(prototypes.epochs, view, trials, fold_table=True, curve=curve)


def _choose_second_trial(view: StudyView, first: int) -> int | None:
    others = [number for number in view.snapshot.complete if number != first]
    return st.selectbox("Beside it", others, index=None, format_func="Trial {}".format, placeholder="No second trial")


def _choose_plane() -> str:
    if importlib.util.find_spec("umap"):
        return st.selectbox("Plane of the map", [latent.PCA, latent.UMAP])
    return st.selectbox("Plane of the map", [latent.PCA], help="UMAP needs `pip install 'protostudy[umap]'`.")


def _side_by_side(
    make: Callable[..., Panel], view: StudyView, trials: list[int], *, fold_table: bool, **options: Hashable
) -> None:
    """Show the same panel for each trial, in a column each."""
    for column, trial in zip(st.columns(len(trials)), trials, strict=True):
        with column:
            show(make, view, trial=trial, fold_table=fold_table, **options)
