"""Panels of the rows on which close-to-optimum models disagree."""

import pandas as pd

from analysis.figures.bars import bars
from analysis.figures.search import multiplicity_chart
from analysis.figures.style import NEUTRAL, UNSETTLED
from study.reporting.panels.base import NotAvailable, Panel, StudyView


def multiplicity(view: StudyView) -> Panel:
    """How ambiguity and discrepancy grow with ε."""
    view.require_trials()
    curve = view.results.multiplicity
    assert view.snapshot.selection is not None
    chart = multiplicity_chart(curve, view.snapshot.selection.epsilon)
    caption = (
        "Ambiguity is the share of rows on which some model within ε of the best differs from the recommended one; "
        "discrepancy is that of the most different model. Both are lower bounds. The dashed line is the chosen ε."
    )
    return Panel("multiplicity", "Disagreement by ε", caption, curve, chart)


def disputed(view: StudyView) -> Panel:
    """The rows whose class depends on the choice of model. It names rows, so it is not for the report."""
    view.require_trials()
    table = view.results.cases
    if table.empty:
        raise NotAvailable("The close-to-optimum models agree on every row. A larger ε, or more trials, may find some.")
    caption = (
        "A row is listed if it was disputed in at least one repeat. Predicted is the class that the good models name "
        "most often over all repeats, and agreement is their share that names it. From epsilon on, a model that "
        "disputes the row counts as good."
    )
    # A row's position in the study would be taken for its line in the file.
    shown = table.drop(columns="row").dropna(axis=1, how="all")
    return Panel("cases", "Rows on which good models disagree", caption, shown)


def by_class(view: StudyView) -> Panel:
    """How many rows of each class are disputed."""
    view.require_trials()
    n_rows = pd.Series(view.data.class_sizes)
    n_disputed = view.results.cases["label"].value_counts().reindex(n_rows.index, fill_value=0)
    counts = pd.DataFrame({"disputed": n_disputed, "all good models agree": n_rows - n_disputed})
    chart = bars(counts, "rows of the class", "d", stacked=True, colours=(UNSETTLED, NEUTRAL))
    caption = "Models that agree on a row may all be wrong."
    return Panel("disputed-by-class", "Where good models disagree", caption, counts.reset_index(names="label"), chart)
