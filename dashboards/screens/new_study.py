"""New study: from a table to a queued run, in four steps."""

import itertools
import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from dashboards.running import queue
from dashboards.running.estimate import estimated_seconds, in_words
from dashboards.running.request import MODELS, DryRun, Reading, Request, dry_run, image_columns, read_cells
from dashboards.running.workspace import inside
from dashboards.screens.links import STUDIES, go_to
from dashboards.screens.tables import choose_reading, choose_table
from dashboards.widgets import digest, draw_table, explain, say
from study.config.parsing import merged
from study.errors import StudyError
from study.readers.remarks import Remark
from study.reporting.console.data_check import HEADINGS
from study.reporting.glossary import terms_in
from study.wording import joined, listed
from trainables.registry import FAMILIES

_Value = TypeVar("_Value")

PREVIEW_ROWS = 5
PREVIEW_COLUMNS = 30
MAX_LISTED_CLASSES = 20
TEST_SHARES = {None: "None", 0.2: "A fifth of the people", 0.33: "A third of the people"}
FLAGS_ON_THIS_PAGE = (
    "Advice that starts with -- is for the command line. Here, --drop is “Columns to leave out”, --group is “the "
    "column that names the person”, and --sheet is under “If the file is misread”."
)
PRESETS = {
    "quick": "A first look. It does not tell whether another sample would show the same.",
    "standard": "All the answers.",
    "thorough": "A longer search and firmer figures, for a paper.",
}


def draw(place: Path) -> None:
    """Draw the screen. Each step appears once the one before it is done."""
    say("heading", "1. Your table")
    say("text", "It needs a row for each sample, a column with the class of each, and columns of measurements.")
    file = choose_table(place, "new")
    if file is None:
        return
    version = (file, inside(place, file).stat().st_mtime_ns)
    key = f"new-{digest(file)}"  # the choices for one file mean nothing for another
    reading = choose_reading(key)
    cells = _remembered("cells", (version, reading), lambda: read_cells(place, file, reading))
    say("caption", f"{len(cells):,} rows and {cells.shape[1]:,} columns. This is the beginning:")
    st.dataframe(cells.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS], hide_index=True, placeholder="")

    say("heading", "2. Its columns")
    request = _choose_roles(file, reading, cells, key)
    if request is None:
        return

    say("heading", "3. What the study would read")
    request = replace(request, mends=_accepted_mends(key))
    with st.spinner("Checking the table"):
        checked = _remembered("dry run", (version, repr(request)), lambda: dry_run(place, request))
    _draw_dry_run(checked, key)

    say("heading", "4. The models, and how long to search")
    _draw_start(place, request, checked, key)


def _remembered(name: str, inputs: Hashable, compute: Callable[[], _Value]) -> _Value:
    """Compute a value again only when its inputs have changed. A session keeps one of each name."""
    if st.session_state.get(name, (None,))[0] != inputs:
        st.session_state[name] = (inputs, compute())
    value: _Value = st.session_state[name][1]
    return value


def _choose_roles(file: str, reading: Reading, cells: pd.DataFrame, key: str) -> Request | None:
    names = cells.columns.tolist()
    of_images = image_columns(cells)
    if of_images:
        say("absent", f"{listed(of_images)} names images, and is left out. Images are studied from the command line.")
    target = st.selectbox("The column of classes, such as the diagnosis", names, None, key=f"{key}-target", width=420)
    if target is None:
        return None
    others = [name for name in names if name != target]
    classes = sorted(cells[target].dropna().astype("str").str.strip().replace("", None).dropna().unique())

    left, right = st.columns(2, gap="large")
    with left:
        kept: list[str] = []
        if 2 < len(classes) <= MAX_LISTED_CLASSES:
            kept = st.multiselect("Only these classes", classes, placeholder="All", key=f"{key}-kept-{target}")
        positive = None
        if len(kept or classes) == 2:
            label = "The class that you look for, such as the disease"
            positive = st.selectbox(
                label, kept or classes, None, placeholder="The rarer", key=f"{key}-{target}-positive"
            )
        identifier = st.selectbox(
            "The column that names each row", others, None, placeholder="Any that looks so", key=f"{key}-id"
        )
        label = "If a person has several rows: the column that names the person"
        group = st.selectbox(label, others, None, placeholder="Each row is another person", key=f"{key}-group")
    with right:
        label = "Groups that should be served alike, such as the sexes"
        sensitive = st.multiselect(label, others, placeholder="None", key=f"{key}-sensitive")
        label = "The models may use those columns as features too. Without this tick, they are left out"
        sensitive_as_features = bool(sensitive) and st.checkbox(label, key=f"{key}-as-features")
        drop = st.multiselect("Columns to leave out", others, placeholder="None", key=f"{key}-drop")
        test_share = st.selectbox("Set aside for a final test", TEST_SHARES, 0, TEST_SHARES.__getitem__, f"{key}-test")
        takes_logarithms = st.checkbox("Take logarithms, as is usual for concentrations", key=f"{key}-log")
    return Request(
        file,
        target,
        reading,
        kept_classes=tuple(kept),
        positive=positive,
        id=identifier,
        group=group,
        sensitive=tuple(sensitive),
        sensitive_as_features=sensitive_as_features,
        drop=tuple(drop),
        takes_logarithms=takes_logarithms,
        test_share=test_share,
    )


def _accepted_mends(key: str) -> dict[str, Any]:
    """Say which advice the reader has taken, and offer to take it back."""
    mends: dict[str, Any] = st.session_state.get(f"{key}-mends", {})
    if mends:
        say("text", f"As advised, these columns are read with settings of their own: {listed(mends, 20)}.")
        st.button("Undo that", on_click=st.session_state.pop, args=(f"{key}-mends",))
    return mends


def _draw_dry_run(checked: DryRun, key: str) -> None:
    classes = joined([f"{count:,} {name!r}" for name, count in checked.class_sizes.items()], MAX_LISTED_CLASSES)
    account = f"{checked.size.n_rows:,} rows with {checked.size.n_features:,} features: {classes}."
    if checked.n_test_rows:
        account += f" {checked.n_test_rows:,} more are set aside."
    if checked.rows_left_out:
        account += f" Rows left out: {'; '.join(checked.rows_left_out)}."
    say("finding", account)

    columns = pd.DataFrame(checked.columns).rename(columns={"name": "column", "remarks": "see"})
    columns["see"] = [" ".join(f"[{number}]" for number in numbers) for numbers in columns["see"]]
    draw_table(columns.astype({"gaps": "Int64"}))
    if not checked.remarks:
        say("text", "No doubts were found.")
    numbered = enumerate(checked.remarks, start=1)
    for kind, remarks in itertools.groupby(numbered, lambda entry: entry[1].kind):
        say("title", HEADINGS[kind])
        for number, remark in remarks:
            say("absent" if kind == "note" else "warning", f"[{number}] {remark}")
            if remark.remedy:
                say("caption", f"The button sets: {_remedy_in_words(remark)}")
                st.button(f"Take the advice of [{number}]", on_click=_accept, args=(remark, key))
    if checked.remarks:
        say("caption", FLAGS_ON_THIS_PAGE)


def _remedy_in_words(remark: Remark) -> str:
    """A doubt may name several remedies, and the reader must know which of them the button is."""
    settings = []
    for column, of_column in remark.remedy.items():
        settings += [f"{name} = {value} for {column!r}" for name, value in of_column.items()]
    return joined(settings)


def _accept(remark: Remark, key: str) -> None:
    st.session_state[f"{key}-mends"] = merged(st.session_state.get(f"{key}-mends", {}), remark.remedy)


def _draw_start(place: Path, request: Request, checked: DryRun, key: str) -> None:
    titles = {model: FAMILIES[model].title for model in MODELS}
    models = st.multiselect("Models", MODELS, ["gmlvq"], titles.__getitem__, key=f"{key}-models", width=640)
    explain(terms_in("prototype", *(titles[model] for model in models)), is_open=True)
    if not models:
        return
    times = [in_words(estimated_seconds(checked.size, models, preset)) for preset in PRESETS]
    captions = [f"{time.capitalize()}. {meaning}" for time, meaning in zip(times, PRESETS.values(), strict=True)]
    preset = st.radio("Preset", PRESETS, 1, str.capitalize, key=f"{key}-preset", captions=captions)
    say("caption", "The times are rough, and can be off by a factor of three. A first study takes a little longer.")

    name = st.text_input("The study's name", _free_name(place, request.file), width=420)
    if st.button("Start the study", type="primary"):
        request = replace(request, models=tuple(models), preset=preset)
        dry_run(place, request)  # some models do not suit some tables
        queue.start(place, name.strip(), request)
        go_to(STUDIES, name.strip())


def _free_name(place: Path, file: str) -> str:
    stem = re.sub(r"\W+", "-", Path(file).name.partition(".")[0])[:50].strip("-") or "study"
    for number in itertools.count(1):
        name = stem if number == 1 else f"{stem}-{number}"
        try:
            queue.check_new_name(place, name)
        except StudyError:
            continue
        break
    return name
