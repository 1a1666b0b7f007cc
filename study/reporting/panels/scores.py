"""Panels of how good the models are."""

import numpy as np
import pandas as pd
from scipy import stats

from analysis.figures.bars import ranges
from analysis.figures.style import BLUE, GREY
from study.metrics.registry import label_of
from study.reporting.panels.base import Panel, StudyView


def against_yardsticks(view: StudyView) -> Panel:
    """The score of each model on each set of rows, with its interval."""
    view.require_trials()
    table = view.results.scores
    values = table[view.score]

    # A line without an interval of its own gets Student's, from the corrected standard error over its splits.
    n_splits = view.spec.folds * view.spec.repeats
    half_width = stats.t.ppf(0.975, n_splits - 1) * table["score_error"]
    is_yardstick = table["model"].isin(list(view.summary["yardsticks"]))
    lines = pd.DataFrame(
        {
            "name": table["model"] + ", on " + table["rows"],
            "value": values,
            "low": table["score_low"].fillna(values - half_width).clip(lower=0),
            "high": table["score_high"].fillna(values + half_width).clip(upper=1),
            "series": np.where(is_yardstick, "yardstick", "this study"),
        }
    )
    chart = ranges(lines, label_of(view.score), {"this study": BLUE, "yardstick": GREY})
    caption = (
        "Lines are 95% intervals. The best trial's raw score is too high, since it is the best of many; "
        "only test rows are free of every choice."
    )
    return Panel("scores", "The models against the yardsticks", caption, table, chart)
