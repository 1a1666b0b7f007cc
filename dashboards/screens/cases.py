"""Cases: the rows on which good models disagree, and why one row got its class."""

import streamlit as st

from analysis.explanations.profiles import GAMES, LABELS
from dashboards import loading
from dashboards.controls import Context
from dashboards.widgets import draw_panel, say, show
from study.reporting.panels import disagreement, one_row
from study.reporting.panels.base import NotAvailable, StudyView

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
        game = st.selectbox("Shapley game", GAMES[::-1], format_func=LABELS.__getitem__)
    if typed_name.strip():
        row = one_row.find_row(view, typed_name)
    show(one_row.nearest_prototypes, view, trial=trial, row=row)
    _show_shapley(view, trial, row, game)


def _choose_disputed_row(view: StudyView) -> int:
    """Where no row is disputed, the first one is offered."""
    disputed = view.results.cases["row"].head(MAX_LISTED_ROWS).tolist()
    title = "The most disputed" if disputed else "Row"
    rows: list[int] = disputed or [0]
    labels = {row: f"{rank}. {view.data.names[row]}" for rank, row in enumerate(rows, start=1)}
    return st.selectbox(title, labels, format_func=labels.__getitem__)


def _show_shapley(view: StudyView, trial: int, row: int, game: str) -> None:
    """Show the stored values. New ones can take long, so they wait for a click."""
    try:
        draw_panel(loading.panel(one_row.shapley, view, trial=trial, row=row, game=game))
    except one_row.Unexplained as reason:
        say("absent", str(reason))
        if st.button("Compute them now"):
            with st.spinner():
                show(one_row.shapley, view, trial=trial, row=row, game=game, compute=True)
    except NotAvailable as reason:
        say("absent", str(reason))
