"""Panels that compare the model families of one study."""

import numpy as np
import pandas as pd

from analysis.explanations.verdicts import NOT_SHOWN
from analysis.figures.bars import ranges
from analysis.figures.families import effect_grid
from analysis.figures.style import BLUE, GREY
from study.metrics.registry import label_of
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.families import Families

MAX_FEATURES = 20


def scores(view: StudyView) -> Panel:
    """The score of each family's best trial, corrected for its choice."""
    table = _topic(view).table
    lines = pd.DataFrame(
        {
            "name": table["model"] + ", trial " + table["best_trial"].astype(str),
            "value": table["corrected"],
            "low": table["low"],
            "high": table["high"],
            "series": np.where(table["has_prototypes"], "with prototypes", "without"),
        }
    )
    chart = ranges(lines, label_of(view.snapshot.accuracy), {"with prototypes": BLUE, "without": GREY})
    caption = (
        "Each score is corrected for the choice among that family's trials, and has its 95% interval. All are "
        "measured on the same people, so whether two lines overlap does not tell whether the families differ."
    )
    return Panel("families", "The best trial of each family", caption, table, chart)


def features(view: StudyView) -> Panel:
    """How much each family's best trial loses without each feature, and whether that is shown."""
    topic = _topic(view)
    if topic.withheld is not None:
        raise NotAvailable(f"The families' features are not compared: {topic.withheld}.")
    table = topic.features.drop(columns="features")
    n_families = len(topic.compared)
    cells = table.head(MAX_FEATURES * n_families)
    chart = effect_grid(cells.assign(is_shown=cells["conclusion"] != NOT_SHOWN))
    caption = (
        "Each cell is the share of a model's separation of the classes that is lost when the feature is scrambled. "
        "It is bold and starred where that family's own test shows that the feature matters. A missing star is no "
        "evidence that the family does without it."
    )
    if len(cells) < len(table):
        caption += f" The leading {MAX_FEATURES} of {len(table) // n_families} features and clusters are drawn."
    return Panel("family-features", "What each family relies on", caption, table, chart, wide=True)


def _topic(view: StudyView) -> Families:
    view.require_trials()
    topic = view.snapshot.topic(Families)
    if not topic.leaders:
        raise NotAvailable(
            "Comparing families needs complete trials of several, as from --model gmlvq logistic forest."
        )
    return topic
