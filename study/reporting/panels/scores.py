"""Panels of how good the models are."""

import numpy as np
import pandas as pd

from analysis.figures.bars import ranges
from analysis.figures.style import BLUE, GREY
from study.metrics.registry import label_of
from study.reporting.panels.base import Panel, StudyView


def against_yardsticks(view: StudyView) -> Panel:
    """The score of each model on each set of rows, with its interval."""
    view.require_trials()
    table = view.results.scores
    is_yardstick = table["model"].isin(list(view.summary["yardsticks"]))
    lines = pd.DataFrame(
        {
            "name": table["model"] + ", on " + table["rows"],
            "value": table[view.score],
            "low": table["score_low"],
            "high": table["score_high"],
            "series": np.where(is_yardstick, "yardstick", "this study"),
        }
    )
    chart = ranges(lines, label_of(view.score), {"this study": BLUE, "yardstick": GREY})
    caption = (
        "Lines are 95% intervals, from resampling people. A raw score by which a trial was chosen is too high, and "
        "has none; only test rows are free of every choice. All models are scored on the same people, so whether "
        "two lines overlap does not tell whether the models differ."
    )
    if table.loc[is_yardstick, "score_low"].isna().all() and is_yardstick.any():
        caption += " An earlier version stored these yardsticks without their predictions, so they have no interval."
    return Panel("scores", "The models against the yardsticks", caption, table, chart)
