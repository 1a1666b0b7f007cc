"""Panels, in the report's sense, about models of a few features; and their sentences of the methods text."""

from collections.abc import Iterator

from analysis.figures import further_models
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.clinical.panels import Panels
from study.results.topics.scores import FRESH
from study.wording import joined

MAX_DRAWN_FEATURES = 20


def curve(view: StudyView) -> Panel:
    """The AUC by the number of features."""
    table = _panels(view).table
    chart = further_models.auc_by_size(table.assign(series=table["rows"]), "number of features", by_ratio=True)
    caption = (
        "Each fold chose its features from its own training rows, and the last point has all features. The bars are "
        "95% intervals, and the dashed line is guessing. The table has the paired difference from all features."
    )
    return Panel("panels", "Panels of few features", caption, table.drop(columns="features"), chart)


def how_often_chosen(view: StudyView) -> Panel:
    """The share of the folds that chose each feature, by the size of the panel."""
    table = _panels(view).features
    shares = table.pivot_table(index="feature", columns="size", values="share", fill_value=0.0)
    leading = shares.sum(axis="columns").nlargest(MAX_DRAWN_FEATURES).index
    caption = (
        f"The share of the {view.spec.folds * view.spec.repeats} folds that chose each feature, for the "
        f"{len(leading)} that were chosen most. Folds share most of their rows, so another sample would agree less."
    )
    chart = further_models.shares_by_size(shares.loc[leading])
    return Panel("panel_features", "How often each feature was chosen", caption, table, chart, wide=True)


def panels_methods(view: StudyView) -> Iterator[str]:
    """Yield nothing for a study without panels."""
    panels = view.snapshot.topic(Panels)
    if panels.withheld is None:
        sizes = joined([str(size) for size in panels.by_rows[FRESH]])
        yield (
            f"Panels of few features ({sizes}) were chosen within each training fold by forward selection "
            "(orthogonal matching pursuit of the class indicators, with a ridge penalty), fitted with the recommended "
            "settings, and compared with the whole model by the paired difference in AUC, without adjustment for the "
            "number of panels."
        )


def _panels(view: StudyView) -> Panels:
    view.require_trials()
    panels = view.snapshot.topic(Panels)
    if panels.withheld is not None:
        raise NotAvailable(f"There are no panels of few features: {panels.withheld}.")
    return panels
