"""Panels of how good the models are."""

import numpy as np
import pandas as pd

from analysis.figures.bars import ranges
from analysis.figures.style import CHOSEN, NEUTRAL, ON_TEST_ROWS
from study.metrics.registry import label_of
from study.reporting.panels.base import Panel, StudyView
from study.results.topics.scores import TEST, UNSEEN, Scored, Scores

COLOURS = {"this study": CHOSEN, "on test rows": ON_TEST_ROWS, "yardstick": NEUTRAL}
PLAIN_NAMES = {"majority class": "always naming the largest class"}


def at_a_glance(view: StudyView) -> Panel:
    """The recommended model's corrected score and any on test rows, beside those of the yardsticks."""
    model = view.family_of(view.trial()).title
    scores = view.snapshot.topic(Scores)
    assert scores.corrected is not None
    on_test_rows = scores.unseen or scores.test

    def line(name: str, series: str, scored: Scored) -> dict[str, object]:
        low, high = scored.interval or (np.nan, np.nan)
        return {"name": name, "series": series, "value": scored.scores[view.score], "low": low, "high": high}

    lines = [line(f"the chosen model: {model}", "this study", scores.corrected)]
    if on_test_rows is not None:
        lines.append(line("the same on the test rows", "on test rows", on_test_rows.scored))
    for yardstick in scores.yardsticks:
        lines.append(line(PLAIN_NAMES.get(yardstick.name, yardstick.name), "yardstick", yardstick.on_splits))
    table = pd.DataFrame(lines)
    caption = "Dots are estimates, and lines their 95% intervals. Overlap does not tell whether two models differ."
    chart = ranges(table, label_of(view.score), COLOURS)
    return Panel("scores", "The chosen model beside ordinary ones", caption, table.drop(columns="series"), chart)


def against_yardsticks(view: StudyView) -> Panel:
    """The score of each model on each set of rows, with its interval."""
    view.require_trials()
    table = view.results.scores
    is_yardstick = table["model"].isin(list(view.summary["yardsticks"]))
    is_test = table["rows"].isin([TEST, UNSEEN])
    lines = pd.DataFrame(
        {
            "name": table["model"] + ", on " + table["rows"],
            "value": table[view.score],
            "low": table["score_low"],
            "high": table["score_high"],
            "series": np.select([is_yardstick, is_test], ["yardstick", "on test rows"], "this study"),
        }
    )
    chart = ranges(lines, label_of(view.score), COLOURS)
    caption = (
        "Lines are 95% intervals, from resampling people. A raw score by which a trial was chosen is too high, and "
        "has none; only test rows are free of every choice. All models are scored on the same people, so whether "
        "two lines overlap does not tell whether the models differ."
    )
    if table.loc[is_yardstick, "score_low"].isna().all() and is_yardstick.any():
        caption += " An earlier version stored these yardsticks without their predictions, so they have no interval."
    return Panel("scores", "The models against the yardsticks", caption, table, chart)
