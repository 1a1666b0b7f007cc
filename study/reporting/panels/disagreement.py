"""Panels of the rows on which close-to-optimum models disagree."""

from analysis.figures.search import multiplicity_chart
from study.reporting.panels.base import NotAvailable, Panel, StudyView


def multiplicity(view: StudyView) -> Panel:
    """How ambiguity and discrepancy grow with ε."""
    view.require_trials()
    curve = view.results.multiplicity
    chart = multiplicity_chart(curve, view.summary["multiplicity"]["epsilon"])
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
    caption = "Agreement is the share of the solutions' held-out predictions that name the predicted class."
    return Panel("cases", "Rows on which good models disagree", caption, table.dropna(axis=1, how="all"))
