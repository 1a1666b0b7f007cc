"""Panels of the learning curve and of the instability of predictions, and their sentences of the methods text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.figures import further_models
from analysis.figures.style import short
from study.fitting.stages.clinical import bootstrap
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.clinical.instability import PredictionInstability
from study.results.topics.clinical.learning_curve import LearningCurve
from study.wording import joined

MAX_DRAWN_ROWS = 500
BAND_EDGES = np.linspace(0, 1, 6)
BANDS = [f"{low:.1f} to {low + BAND_EDGES[1]:.1f}" for low in BAND_EDGES[:-1]]


def learning_curve(view: StudyView) -> Panel:
    """The AUC by the number of training people."""
    view.require_trials()
    curve = view.snapshot.topic(LearningCurve)
    if curve.withheld is not None:
        raise NotAvailable(f"There is no learning curve: {curve.withheld}.")
    table = curve.table
    chart = further_models.auc_by_size(table.assign(series="", size=table["people"]), "training people")
    caption = (
        "The recommended settings, trained on a share of each fold's people and scored on the same held-out people. "
        "The bars are 95% intervals, and the dashed line is guessing. The table has the paired difference from all."
    )
    return Panel("learning_curve", "Learning curve", caption, table, chart)


def instability(view: StudyView) -> Panel:
    """The range of each row's probabilities. The table is by bands of probability, so that it shows no row."""
    view.require_trials()
    found = view.snapshot.topic(PredictionInstability)
    if found.withheld is not None:
        raise NotAvailable(f"The instability of predictions is not measured: {found.withheld}.")
    rows = found.table.dropna(subset="difference").sort_values("probability")
    positive = view.summary["performance"]["positive"]
    [of_what] = ["the row's own class"] if positive is None else short([positive], longest=30)
    drawn = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, MAX_DRAWN_ROWS).round().astype(int))]
    caption = (
        f"Each line is one row, from its lowest to its highest probability among those of the {found.n_models} "
        "bootstrap models that did not learn from it. Stable predictions would keep to the dashed line."
    )
    if len(drawn) < len(rows):
        caption += f" {len(drawn)} rows are drawn, evenly by rank."
    chart = further_models.spread_of_probabilities(drawn, of_what)
    return Panel("instability", "Instability of predictions", caption, _by_band(rows), chart)


def sample_size_methods(view: StudyView) -> Iterator[str]:
    """Yield a sentence for each of the two that the study has."""
    found = view.snapshot.topic(PredictionInstability)
    if found.withheld is None:
        yield (
            f"For the instability of predictions (after Riley and Collins 2023), preprocessing, fitting and a "
            f"calibration in {bootstrap.FOLDS} folds were repeated on {found.n_models} bootstrap samples of each "
            "class's people, and every two models were compared on the people whom both samples lacked."
        )
    curve = view.snapshot.topic(LearningCurve)
    if curve.withheld is None:
        shares = joined([f"{share:.0%}" for share in curve.by_share])
        yield f"For the learning curve, each fold's model was also trained on random shares of its people ({shares})."


def _by_band(rows: pd.DataFrame) -> pd.DataFrame:
    band = pd.cut(rows["probability"], BAND_EDGES.tolist(), labels=BANDS, include_lowest=True)
    by_band = rows.groupby(band, observed=True)
    table = by_band.agg(rows=("row", "size"), difference=("difference", "mean"), disagreement=("disagreement", "mean"))
    return table.reset_index().astype({"probability": "str"})
