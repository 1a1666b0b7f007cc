"""Cases: the rows on which good models disagree, and why one row got its class."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import streamlit as st

from analysis.explanations.profiles import GAMES, LABELS
from dashboards import address, loading
from dashboards.controls import Context
from dashboards.panels import draw_panel, show
from dashboards.widgets import draw_menu, menu, on_request, part, say, saying_why_not
from study.reporting.panels import disagreement, one_row
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.images import heat_maps
from study.reporting.panels.row_lookup import find_row

MAX_LISTED_ROWS = 200
ROW = "row"  # in the address: the position of the row, since its ID should not enter the browser's history
FIT_MENU_WIDTH = 380  # pixels


class Voter(NamedTuple):
    """One of the fits that held a row out."""

    trial: int
    repeat: int
    seed: int

    def __str__(self) -> str:
        return f"{self.trial}-{self.repeat + 1}-{self.seed + 1}"


def draw(context: Context) -> None:
    """Draw the screen."""
    trial = context.require_trial()
    context.say_findings("cases")
    show(disagreement.disputed, context.at_epsilon)
    say("heading", "One case")
    _draw_one_row(context, trial)
    on_request("Disagreement by margin", partial(show, disagreement.multiplicity, context.at_epsilon))


@part
def _draw_one_row(context: Context, trial: int) -> None:
    view = context.view
    row = _choose_row(context)
    show(one_row.votes, context.at_epsilon, row=row)

    voter = _choose_voter(context.at_epsilon, trial, row)
    fit = {"trial": voter.trial, "row": row, "repeat": voter.repeat, "seed": voter.seed}
    show(one_row.nearest_prototypes, view, fold_table=False, **fit)
    if view.data.kind.has_pictures:
        _show_once_asked(heat_maps.of_row, view, "Draw its heat map", **fit)
    if view.data.kind.has_features:
        game = menu("Kind of Shapley value", "game", GAMES[::-1], words=LABELS.__getitem__)
        _show_once_asked(one_row.shapley, view, "Compute them now", game=game, **fit)


def _choose_row(context: Context) -> int:
    """The menu and the box always agree on the row. If the box names none, no row is shown."""
    data = context.view.data
    box_key = f"lookup-{context.name}"
    disputed: list[int] = context.at_epsilon.results.cases["row"].head(MAX_LISTED_ROWS).tolist()
    listed = disputed or [0]
    typed = st.session_state.get(box_key, "").strip()

    def pick_from_menu(position: str) -> None:
        st.session_state[box_key] = ""
        address.choose(ROW, position)

    row: int | None = None
    refusal = None
    try:
        row = find_row(data, typed) if typed else _row_in_address(data.n_study_rows, default=listed[0])
        address.choose(ROW, row)
    except NotAvailable as reason:
        refusal = reason

    labels = {str(each): f"{rank}. {data.names[each]}" for rank, each in enumerate(listed, start=1)}
    with st.container(horizontal=True):
        title = "The most disputed" if disputed else "The first row"
        draw_menu(title, ROW, labels, str(row) if row in listed else None, pick_from_menu)
        st.text_input("Or any row, by its ID or as: line 12", key=box_key, width=300)
    if refusal is not None:
        raise refusal
    assert row is not None
    return row


def _row_in_address(n_rows: int, default: int) -> int:
    asked = address.chosen(ROW)
    if asked is None:
        return default
    if not asked.isdecimal() or len(asked) > len(str(n_rows)) or int(asked) >= n_rows:
        raise NotAvailable("The address names a row that this study does not have.")
    return int(asked)


def _choose_voter(view: StudyView, trial: int, row: int) -> Voter:
    """Offer every fit of the selected trial, and for each class that those never predict, a good model that does."""

    def prediction(voter: Voter) -> str:
        key = one_row.fit_that_held_out(view, row, voter.repeat, voter.seed)
        return one_row.predicted_class(view, voter.trial, key, row)

    voters = [Voter(trial, repeat, seed) for repeat in range(view.spec.repeats) for seed in range(view.spec.seeds)]
    predicted = set(map(prediction, voters))
    for vote in loading.panel(one_row.votes, view, row=row).table.drop_duplicates("predicted").to_dict("records"):
        if vote["predicted"] not in predicted:
            voters.append(Voter(vote["trial"], vote["repeat"] - 1, vote["seed"] - 1))

    def words(voter: Voter) -> str:
        seed = f", seed {voter.seed + 1}" if view.spec.seeds > 1 else ""
        return f"Trial {voter.trial}, repeat {voter.repeat + 1}{seed}: says {prediction(voter)}"

    return menu("Look into the fit", "fit", voters, words=words, width=FIT_MENU_WIDTH)


def _show_once_asked(make: Callable[..., Panel], view: StudyView, button: str, **options: Hashable) -> None:
    """Show what is stored. What must be computed can take long, so it waits for a click, and then stays."""
    asked: set[Hashable] = st.session_state.setdefault("computed", set())
    request = (make.__name__, view.folder.path, *(value for name, value in options.items() if name != "game"))
    with saying_why_not():
        try:
            with st.spinner():
                panel = loading.panel(make, view, compute=request in asked, **options)
            draw_panel(panel, view, options)
        except one_row.Unexplained as reason:
            say("absent", str(reason))
            st.button(button, on_click=asked.add, args=(request,))
