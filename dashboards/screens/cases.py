"""Cases: the rows on which good models disagree, and why one row got its class."""

from collections.abc import Callable, Hashable

import streamlit as st

from analysis.explanations.profiles import GAMES, LABELS
from dashboards import loading
from dashboards.controls import Context
from dashboards.widgets import draw_panel, say, show
from study.reporting.panels import disagreement, one_row
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.images import heat_maps

MAX_LISTED_ROWS = 200


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    trial = context.require_trial()
    context.say_findings("cases")
    show(disagreement.multiplicity, context.at_epsilon, fold_table=True)
    show(disagreement.disputed, context.at_epsilon)

    say("title", "One row")
    with st.container(horizontal=True):
        row = _choose_disputed_row(context.at_epsilon)
        typed_name = st.text_input("Or any row, by its ID or line")
        has_features = view.data.kind.has_features
        game = st.selectbox("Shapley game", GAMES[::-1], format_func=LABELS.__getitem__) if has_features else None
    if typed_name.strip():
        row = one_row.find_row(view, typed_name)
    show(one_row.nearest_prototypes, view, trial=trial, row=row)
    if view.data.kind.has_pictures:
        _show_on_request(heat_maps.of_row, view, "Draw its heat map", fold_table=True, trial=trial, row=row)
    if game is not None:
        _show_on_request(one_row.shapley, view, "Compute them now", fold_table=False, trial=trial, row=row, game=game)


def _choose_disputed_row(view: StudyView) -> int:
    """Where no row is disputed, the first one is offered."""
    disputed = view.results.cases["row"].head(MAX_LISTED_ROWS).tolist()
    title = "The most disputed" if disputed else "Row"
    rows: list[int] = disputed or [0]
    labels = {row: f"{rank}. {view.data.names[row]}" for rank, row in enumerate(rows, start=1)}
    return st.selectbox(title, labels, format_func=labels.__getitem__)


def _show_on_request(
    make: Callable[..., Panel], view: StudyView, button: str, fold_table: bool, **options: Hashable
) -> None:
    """Show what is stored. What must be computed can take long, so it waits for a click."""
    try:
        draw_panel(loading.panel(make, view, **options))
    except one_row.Unexplained as reason:
        say("absent", str(reason))
        if st.button(button):
            with st.spinner():
                show(make, view, compute=True, fold_table=fold_table, **options)
    except NotAvailable as reason:
        say("absent", str(reason))
