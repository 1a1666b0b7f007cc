"""Panels of a trial's prototypes: what they look like, and how they developed in training."""

import numpy as np
import pandas as pd

from analysis.figures.prototypes import epoch_chart, value_chart
from study.data.dataset import Dataset
from study.metrics.prototypes import DAVIES_BOULDIN
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.stored_fits import FIRST_FIT, NotStored, stored_fit, trial_with_prototypes
from study.reporting.prototype_pictures import picture
from study.results.topics.prototypes import prototype_table
from study.storage.keys import Batch

MAX_FEATURES = 20
MAX_PROTOTYPES = 50


def finding(view: StudyView, trial: int | None = None) -> str:
    """Say how many of a trial's prototypes are live, and how diverse they are."""
    trial = view.trial(trial)
    why_none = view.family_of(trial).missing.get("prototypes")
    if why_none:
        return f"Trial {trial} has nothing to show here: {why_none}."

    figures = view.snapshot.rows[trial]
    n_prototypes = figures["prototypes_per_class"] * len(view.data.classes)
    live = f"In trial {trial}, on average {figures['live_prototypes']:.3g} of {n_prototypes} prototypes are live."
    if np.isnan(figures["coverage"]):
        return f"{live} They explain {figures['explained']:.0%} of the variance within classes."
    return (
        f"{live} They cover {figures['coverage']:.0%} of their classes, "
        f"where random rows cover {figures['random_coverage']:.0%}."
    )


def decoded(view: StudyView, trial: int | None = None, real_rows: bool = True) -> Panel:
    """The prototypes of a trial's first fit, as users know their rows.

    With `real_rows`, the nearest training row stands beside each. Without, the panel holds no row of the data.
    """
    trial = trial_with_prototypes(view, trial)
    if not real_rows and view.family_of(trial).real_prototypes:
        raise NotAvailable("This model's prototypes are training images.")
    batch = Batch("search", trial)
    prototypes = prototype_table(view.snapshot, [batch], first=True)
    if prototypes.empty:
        raise NotStored(trial)
    columns = ["prototype", "label", "pruned", "rows", "recurrence"]
    if real_rows:
        columns += ["nearest_row", "nearest_id"]
    prototypes = prototypes[columns]

    name = f"prototypes-{trial}"
    title = f"The prototypes of trial {trial}"
    caption = "Of the first fold. A prototype that is pruned or wins no row is crossed out."
    fit = stored_fit(view, trial, FIRST_FIT, ["decoded"])
    shown = fit.preprocessor.show(fit.arrays["decoded"])
    if not isinstance(shown, pd.DataFrame):
        return Panel(name, title, caption, prototypes, picture=picture(view.snapshot, batch, real_rows))

    names = list(map(prototype_name, prototypes["label"], prototypes["prototype"]))
    values = shown.set_axis(names)
    prototypes = prototypes.set_axis(names)
    caption += " Values in features that the model ignores mean little."
    if len(values.columns) > MAX_FEATURES or len(prototypes) > MAX_PROTOTYPES:
        caption += " Only the leading features and prototypes are drawn."
    table = _value_table(view.data, values, prototypes, real_rows)
    chart = value_chart(_value_cells(view, trial, values, prototypes["rows"]))
    return Panel(name, title, caption, table, chart, wide=True)


def prototype_name(label: str, number: int) -> str:
    """Return a name such as `ill #0`."""
    return f"{label} #{number}"


def cell_texts(values: pd.DataFrame, digits: int = 6) -> pd.DataFrame:
    """Return numbers and categories as text, so that they can share a column."""

    def as_text(cell: str | float) -> str:
        if isinstance(cell, str):
            return cell
        if np.isnan(cell):
            return ""
        rounded = float(f"{cell:.{digits}g}")
        return f"{rounded:.15g}"  # 1230 rather than 1.23e+03

    return values.map(as_text)


def _value_table(data: Dataset, values: pd.DataFrame, prototypes: pd.DataFrame, real_rows: bool) -> pd.DataFrame:
    """Return a row for each feature and a column for each prototype, perhaps followed by one for its nearest row."""
    texts = cell_texts(values)
    columns = {"feature": ["(row)", "(training rows won)", "(recurrence)", *values.columns]}
    for name, prototype in zip(prototypes.index, prototypes.to_dict("records"), strict=True):
        rows_won = "pruned" if prototype["pruned"] else str(prototype["rows"])
        recurrence = "" if np.isnan(prototype["recurrence"]) else f"{prototype['recurrence']:.0%}"
        columns[name] = ["", rows_won, recurrence, *texts.loc[name]]
        if real_rows:
            row = prototype["nearest_row"]
            row_texts = cell_texts(data.features.iloc[[row]]).iloc[0]
            columns[f"nearest to {name}"] = [data.names[row], "", "", *row_texts]
    table = pd.DataFrame(columns)
    if real_rows:
        return table
    return table.iloc[1:]  # the first line would name the nearest rows


def _value_cells(view: StudyView, trial: int, values: pd.DataFrame, rows_won: pd.Series) -> pd.DataFrame:
    """Return the cells of `value_chart`, for the leading features and the prototypes that win the most rows."""
    numbers = view.data.study_features.select_dtypes("number")
    deviations = numbers.std()
    standardised = (values[numbers.columns] - numbers.mean()) / deviations.where(deviations > 0)
    standardised = standardised.reindex(columns=values.columns).astype(float)  # categories get no colour

    features = _leading_features(view, trial, standardised)
    is_drawn = rows_won.rank(method="first", ascending=False) <= MAX_PROTOTYPES
    texts = cell_texts(values[features], digits=3)
    cells = []
    for feature in features:
        for prototype in rows_won.index[is_drawn]:
            cell = {
                "prototype": prototype,
                "live": rows_won[prototype] > 0,
                "feature": feature,
                "value": texts.loc[prototype, feature],
                "standardised": standardised.loc[prototype, feature],
            }
            cells.append(cell)
    return pd.DataFrame(cells)


def _leading_features(view: StudyView, trial: int, standardised: pd.DataFrame) -> list[str]:
    """Rank by the trial's first kind of profile, or if it has none, by how far the prototypes differ."""
    profiles = list(view.snapshot.search_profiles(trial).values())
    if profiles:
        importance = pd.Series(profiles[0].values.mean(axis=0), index=standardised.columns)
    else:
        importance = standardised.std()
    return list(importance.sort_values(ascending=False, kind="stable").index[:MAX_FEATURES])


def epochs(view: StudyView, trial: int | None = None, curve: str = DAVIES_BOULDIN.label) -> Panel:
    """A learning curve for each of a trial's fits. `curve` is one of `analysis.figures.prototypes.EPOCH_PANELS`."""
    caption = "One line a fit."
    if curve == DAVIES_BOULDIN.label:
        trial = trial_with_prototypes(view, trial)
        caption += " Lower means tighter, better separated clusters."
    else:
        trial = view.trial(trial)
    table = view.folder.table(Batch("search", trial), "epochs")
    if table is None:
        raise NotStored(trial)
    subject = curve.capitalize() if curve.islower() else curve
    return Panel(f"epochs-{trial}", f"{subject} by epoch in trial {trial}", caption, table, epoch_chart(table, curve))
