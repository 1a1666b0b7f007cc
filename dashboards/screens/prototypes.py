"""Prototypes: those of the selected trial, and perhaps of a second one to compare."""

import importlib.util
from collections.abc import Callable, Hashable
from functools import partial

import streamlit as st

from analysis.figures.prototypes import EPOCH_PANELS
from dashboards.controls import TRIAL_MENU_WIDTH, Context, trial_labels
from dashboards.panels import show
from dashboards.screens.fits import choose_position
from dashboards.widgets import menu, on_request, part, say_findings
from study.reporting.panels import latent, prototypes
from study.reporting.panels.base import Panel, StudyView
from study.reporting.panels.images import examples
from study.storage.keys import FitKey

NO_TRIAL = "none"


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    trial = context.require_trial()
    say_findings(prototypes.finding(view, trial))
    if "prototypes" not in view.family_of(trial).missing:
        if trial == view.trial() and view.data.kind.has_features:
            show(prototypes.refitted, view)
        if view.data.kind.has_pictures:
            show(examples.nearest_to_prototypes, view, trial=trial)
    _draw_fits(view, trial)


@part
def _draw_fits(view: StudyView, trial: int) -> None:
    assert view.snapshot.selection is not None
    labels = {NO_TRIAL: "No second trial"} | trial_labels(view.snapshot, view.snapshot.selection)
    with st.container(horizontal=True):
        second = menu("Compare with", "second_trial", labels, words=labels.__getitem__, width=TRIAL_MENU_WIDTH)
        key = FitKey(
            repeat=choose_position("Repeat", view.spec.repeats),
            fold=choose_position("Fold", view.spec.folds),
            seed=choose_position("Seed", view.spec.seeds),
        )
    trials = [trial]
    if second not in (NO_TRIAL, str(trial)):
        trials.append(int(second))
        say_findings(prototypes.finding(view, int(second)))

    for each in trials:  # one under the other, since a gallery or a table of prototypes needs the whole width
        show(prototypes.decoded, view, trial=each, key=key)
    on_request("The latent map", partial(_draw_maps, view, trials))
    on_request("How training went", partial(_draw_epochs, view, trials))


def _draw_maps(view: StudyView, trials: list[int]) -> None:
    method = latent.PCA
    if importlib.util.find_spec("umap"):
        method = menu("Plane of the map", "plane", [latent.PCA, latent.UMAP])
    _side_by_side(latent.latent_map, view, trials, method=method)


def _draw_epochs(view: StudyView, trials: list[int]) -> None:
    _side_by_side(prototypes.epochs, view, trials, curve=menu("By epoch", "curve", EPOCH_PANELS))


def _side_by_side(make: Callable[..., Panel], view: StudyView, trials: list[int], **options: Hashable) -> None:
    """Show the same panel for each trial, in a column each."""
    for column, trial in zip(st.columns(len(trials), gap="large"), trials, strict=True):
        with column:
            show(make, view, fold_table=True, trial=trial, **options)
