"""Overview: the findings, the warnings, the scores, and the progress of a run."""

import time
from functools import partial
from typing import NamedTuple

import streamlit as st

from dashboards import loading
from dashboards.controls import Context
from dashboards.widgets import download_button, say, show
from study.reporting.panels import families, scores
from study.reporting.report import report
from study.results.snapshot import Snapshot
from study.storage.folder import REPORT

POLL_SECONDS = 5
NANOSECONDS_A_SECOND = 1e9


class Progress(NamedTuple):
    """How much of the present step is done, from 0 to 1, and the same in words."""

    share: float
    text: str


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    if not view.snapshot.finished:
        _follow_run(view.snapshot, loading.last_changes(view.folder.path), time.monotonic())
    context.say_findings("features", "reproducibility", "accuracy", "performance", "maps")
    say("warning", *context.at_epsilon.summary["warnings"])

    trial = context.require_trial()
    show(scores.against_yardsticks, view)
    if view.summary["families"]:
        context.say_findings("prototype_cost", "families")
        show(families.scores, view, fold_table=True)
        show(families.features, view, fold_table=True)
    say("title", "Further findings")
    context.say_findings("search", "diversity", "orderings", "stability", "strategies", "stand_in")
    context.say_findings("cases", "fairness", "costs")
    say("caption", f"Selected: {view.describe_trial(trial)}")
    download_button("The report, a draft of the paper", partial(report, context.at_epsilon), REPORT)


@st.fragment(run_every=POLL_SECONDS)
def _follow_run(snapshot: Snapshot, changes_when_drawn: loading.Changes, drawn_at: float) -> None:
    """Show the progress, and draw the whole page again once the folder has changed."""
    changes = loading.last_changes(snapshot.folder.path)
    # Without the pause, a folder that changes all the time would never let the page be drawn to its end.
    if changes != changes_when_drawn and time.monotonic() - drawn_at > POLL_SECONDS / 2:
        st.rerun()
    progress = progress_of(snapshot)
    quiet_seconds = time.time() - max(changes) / NANOSECONDS_A_SECOND
    st.progress(progress.share, f"{progress.text} The folder last changed {_duration(quiet_seconds)} ago.")


def progress_of(snapshot: Snapshot) -> Progress:
    """Return the progress of the search, or once that is done, of the batches that follow it."""
    n_trials = len(snapshot.trials)
    n_wanted = snapshot.folder.spec.trials or 0
    if n_trials != n_wanted:
        return Progress(n_trials / n_wanted, f"The search has run {n_trials} of {n_wanted} trials.")
    n_done, n_later = snapshot.later_progress
    share = n_done / n_later if n_later else 1.0
    return Progress(share, f"The search is done, and {n_done} of the {n_later} batches that follow it have run.")


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 0):.0f} s"
    return f"{seconds / 60:,.0f} min"
