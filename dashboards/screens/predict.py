"""Predict: classify the rows of a new table with the study's recommended model."""

from functools import lru_cache, partial
from pathlib import Path

import pandas as pd
import streamlit as st

from dashboards.controls import Context
from dashboards.panels import file_stem
from dashboards.running.queue import check_runs_from_here
from dashboards.running.request import Reading
from dashboards.running.workspace import inside
from dashboards.screens.tables import choose_reading, choose_table
from dashboards.widgets import digest, download_button, draw_table, say
from study.readers.limits import refusing_what_does_not_fit
from study.reporting.panels.base import NotAvailable, StudyView
from study.reporting.table_files import TABLE_FORMATS
from study.wording import joined

TABLE_HEIGHT = 460  # pixels
COLUMNS_IN_WORDS = (
    "Predicted is the model's class. Near a border, the class with the highest probability can be another. The "
    "probabilities hold where the classes are as common as the study assumed. Agreement is the share of the good "
    "models that predict the same. A flag marks a row that is unlike those of the study, so trust it less."
)


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    if view.data.kind.has_pictures:
        raise NotAvailable(
            "Images are classified from the command line: protostudy predict DIR --data FOLDER --to FILE"
        )
    check_runs_from_here(view.folder)
    view.require_trials()
    if not view.snapshot.finished:
        raise NotAvailable("The study can predict once it has finished.")

    say("heading", "Classify new rows")
    say("text", f"The table needs the study's features, under the same names: {joined(view.snapshot.features)}.")
    file = choose_table(context.place, "predict")
    if file is None:
        return
    reading = choose_reading(f"predict-{digest((context.name, file))}", view.spec.transpose)
    path = inside(context.place, file)
    with st.spinner("Predicting"):
        table, notes = _predictions(view, path, path.stat().st_mtime_ns, reading)

    counts = [f"{count:,} as {name!r}" for name, count in table["predicted"].value_counts().items()]
    say("finding", f"Of {len(table):,} rows, trial {view.trial()} classifies {joined(counts, 20)}.")
    say("warning", *notes)
    draw_table(table.dropna(axis="columns", how="all"), TABLE_HEIGHT)
    say("caption", COLUMNS_IN_WORDS)
    stem = file_stem(view, f"predictions for {path.stem}")
    with st.container(horizontal=True):
        for suffix, label in {".csv": "Predictions as CSV", ".xlsx": "Predictions for Excel"}.items():
            download_button(label, partial(TABLE_FORMATS[suffix], table), stem + suffix, is_main=True)


@lru_cache(maxsize=2)
def _predictions(view: StudyView, path: Path, changed_at: int, reading: Reading) -> tuple[pd.DataFrame, list[str]]:
    """`changed_at` is there so that a file that has changed is read again."""
    notes: list[str] = []
    settings = reading.fields() | {"transpose": reading.transpose}  # also if the study's own table was
    with refusing_what_does_not_fit():
        table = view.results.model().predict_table(path, settings=settings, on_note=notes.append)
    return table, notes
