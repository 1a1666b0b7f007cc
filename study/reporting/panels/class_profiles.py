"""The panel of each class's own relevance profile."""

import pandas as pd

from analysis.figures.classes import share_chart
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.explanations import class_profiles

MAX_FEATURES = 25
FLAT_MARK = "(flat)"


def trial_with_class_profiles(view: StudyView, asked: int | None) -> int:
    """Return the trial asked for, or else the recommended or the best one among those that have class profiles."""
    view.require_trials()
    trial = class_profiles.default_trial(view.snapshot) if asked is None else view.trial(asked)
    if trial is None or not class_profiles.has_them(view.snapshot, trial):
        raise NotAvailable("A profile for each class needs a complete trial of the model lgmlvq.")
    return trial


def by_class(view: StudyView, trial: int | None = None) -> Panel:
    """The share of each feature in the distance to each class's prototypes."""
    trial = trial_with_class_profiles(view, trial)
    table = class_profiles.of_trial(view.snapshot, trial)
    drawn = _leading(table)
    n_features = len(view.snapshot.features)

    caption = (
        f"Each feature's share of the weight in a class's distance, as the mean of {table['fits'].max()} fits; an even "
        f"share is {100 / n_features:.2g}%. A share is high where the class's rows lie close together and other rows "
        "lie elsewhere, so the marker of another class can lead, and a feature in which the class scatters widely "
        "comes last. This describes the model and is no test: noise has leaders too."
    )
    flat_classes = table.loc[table["near_identity"], "label"].unique().tolist()
    if flat_classes:
        caption += (
            f" The matrices of the classes marked {FLAT_MARK} are near the identity, so their profiles say little. "
            "That can happen to a class that is rare or easy to tell apart; a lower space.logdet_weight may help."
        )
        drawn = drawn.rename(columns={label: f"{label} {FLAT_MARK}" for label in flat_classes})
    if len(drawn) < n_features:
        caption += f" The {len(drawn)} of {n_features} features that rank highest in some class are drawn."
    caption += f" {view.describe_trial(trial)}"
    if trial not in view.snapshot.close:
        caption += " It is not close to optimum."
    chart = share_chart(drawn, "relevance")
    return Panel(f"class-profiles-{trial}", "Relevance by class", caption, table, chart, wide=True)


def _leading(table: pd.DataFrame) -> pd.DataFrame:
    """Return (features, classes) for each class's leaders, from the feature with the largest share."""
    ranks = table.groupby("label").cumcount()
    by_best_rank = table.assign(rank=ranks).sort_values(["rank", "relevance"], ascending=[True, False])
    leaders = by_best_rank["feature"].drop_duplicates().head(MAX_FEATURES)
    shares = table.pivot(index="feature", columns="label", values="relevance").loc[leaders, table["label"].unique()]
    order = shares.max(axis="columns").sort_values(ascending=False, kind="stable").index
    return pd.DataFrame(shares.loc[order])
