"""Panels of a trial's prototypes: what they look like, and how they developed in training."""

import numpy as np
import pandas as pd

from analysis.figures.prototypes import epoch_chart, value_chart
from study.data.dataset import Dataset
from study.metrics.prototypes import BASELINE_COLUMN, DAVIES_BOULDIN, ROWS_AS_PROTOTYPES
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.stored_fits import NotStored, stored_fit, trial_with_prototypes
from study.reporting.prototype_cells import MIN_SHARED_ROWS, Cells, cell_texts, prototype_name, with_numbers
from study.reporting.prototype_pictures import picture
from study.results.topics import prototype_values
from study.results.topics.prototypes import Prototypes, prototype_table
from study.storage.keys import FIRST_FIT, Batch, FitKey
from study.storage.trial_scores import all_complete

MAX_FEATURES = 20
MAX_PROTOTYPES = 50
COUNT_LINES = ("(rows averaged)", "(training rows won)")


def finding(view: StudyView, trial: int | None = None) -> str:
    """Say how many of a trial's prototypes are live, and how diverse they are."""
    trial = view.trial(trial)
    why_none = view.family_of(trial).missing.get("prototypes")
    if why_none:
        return f"Trial {trial} has nothing to show here: {why_none}."

    figures = view.snapshot.rows[trial]
    n_prototypes = len(stored_fit(view, trial, FIRST_FIT, ["prototype_labels"]).arrays["prototype_labels"])
    live = f"In trial {trial}, on average {figures['live_prototypes']:.3g} of {n_prototypes} prototypes are live."
    if np.isnan(figures["coverage"]):
        return f"{live} They explain {figures['explained']:.0%} of the variance within classes."
    if figures["coverage"] == 0:
        return f"{live} They span no area: they are too few, or lie too far from the data to be counted."
    covered = f"{live} They cover {figures['coverage']:.0%} of their classes"
    if figures[BASELINE_COLUMN] != ROWS_AS_PROTOTYPES:
        return f"{covered}. This trial was stored without a comparable figure for random rows."
    return f"{covered}, where random rows taken as prototypes cover {figures['random_coverage']:.0%}."


def decoded(view: StudyView, trial: int | None = None, real_rows: bool = True, key: FitKey = FIRST_FIT) -> Panel:
    """The prototypes of one fit of a trial's search, as users know their rows.

    With `real_rows`, the nearest training row stands beside each. Without, the panel holds no row of the data.
    """
    trial = trial_with_prototypes(view, trial)
    caption = "Each fit numbers its own prototypes."
    return _panel(view, Batch("search", trial), key, real_rows, f"prototypes-{trial}", caption)


def refitted(view: StudyView, real_rows: bool = True) -> Panel:
    """As `decoded`, for the recommended trial on all rows: the model that predicts."""
    trial_with_prototypes(view, None)
    batch = view.snapshot.batch_of("refit")
    if batch is None or not all_complete(view.folder.fits(batch)):
        raise NotAvailable("The study has no refitted model: it is not finished, or that fit diverged.")
    return _panel(view, batch, FIRST_FIT, real_rows, "prototype-values", "Of the model that was refitted on all rows.")


def _panel(view: StudyView, batch: Batch, key: FitKey, real_rows: bool, name: str, caption: str) -> Panel:
    trial = batch.trial
    if not real_rows and (view.family_of(trial).real_prototypes or not view.data.kind.has_features):
        raise NotAvailable("This model's prototypes can be shown only by training images.")
    prototypes = prototype_table(view.snapshot, [batch], only=key)
    if prototypes.empty:
        raise NotStored(trial, batch.purpose)
    columns = ["prototype", "label", "pruned", "rows", "recurrence"]
    if real_rows:
        columns += ["nearest_row", "nearest_id"]
    prototypes = prototypes[columns]

    title = f"The prototypes of trial {trial}, {'on all rows' if batch.purpose == 'refit' else key.in_words}"
    if view.folder.manifest.kind.has_pictures:
        is_decoded = view.data.kind.pixel_inputs
        caption += f" A prototype that is pruned or wins no row is {'crossed' if is_decoded else 'left'} out."
        return Panel(name, title, caption, prototypes, picture=picture(view.snapshot, batch, real_rows, key))

    cells = _cells(view, batch, key)
    caption += (
        " Each prototype is shown as the mean of the rows of its class that it wins, after the mean of the whole class."
        " One that wins none is crossed out."
    )
    if view.data.logged:
        caption += " Logged features have geometric means."
    if not real_rows:
        cells = cells.without_few_rows()
        caption += f" A mean of fewer than {MIN_SHARED_ROWS} rows is left blank."
    if len(view.snapshot.features) > MAX_FEATURES or len(cells.rows) > MAX_PROTOTYPES:
        caption += " Only the leading features and prototypes are drawn."
    table = _value_table(view.data, cells, prototypes, real_rows)
    chart = value_chart(_chart_cells(view, trial, cells))
    sheet = with_numbers(table, view.data, counts=COUNT_LINES)
    return Panel(name, title, caption, table, chart, wide=True, sheet=sheet)


def _cells(view: StudyView, batch: Batch, key: FitKey) -> Cells:
    """Return the values of the classes, and of the prototypes of one fit of the batch."""
    if batch.purpose == "refit":
        values = view.snapshot.topic(Prototypes).values
    else:
        fit = stored_fit(view, batch.trial, key, prototype_values.NEEDED_ARRAYS)
        values = prototype_values.of_split(view.snapshot, batch, key, fit)
    rows = prototype_values.training_rows(view.snapshot, batch, key)
    return Cells.of_prototypes(values).after_classes(prototype_values.of_classes(view.data, rows))


def _value_table(data: Dataset, cells: Cells, prototypes: pd.DataFrame, real_rows: bool) -> pd.DataFrame:
    """Return a row for each feature, and a column for each class, each prototype and perhaps its nearest row."""
    texts = cells.texts(digits=4)
    by_name = {prototype_name(entry["label"], entry["prototype"]): entry for entry in prototypes.to_dict("records")}
    columns = {"feature": ["(row)", "(its class)", *COUNT_LINES, "(recurrence)", *texts.columns]}
    for name, n_rows in zip(texts.index, cells.rows, strict=True):
        prototype = by_name.get(name)
        if prototype is None:  # a class
            columns[name] = ["", "", str(n_rows), "", "", *texts.loc[name]]
            continue
        rows_won = "pruned" if prototype["pruned"] else str(prototype["rows"])
        recurrence = "" if np.isnan(prototype["recurrence"]) else f"{prototype['recurrence']:.0%}"
        columns[name] = ["", "", str(n_rows), rows_won, recurrence, *texts.loc[name]]
        if real_rows:
            row = prototype["nearest_row"]
            row_texts = cell_texts(data.shown_features.iloc[[row]]).iloc[0]
            columns[f"nearest to {name}"] = [data.names[row], data.rows["label"].iloc[row], "", "", "", *row_texts]
    table = pd.DataFrame(columns)
    if real_rows:
        return table
    return table.iloc[2:]  # the first lines would describe the nearest rows


def _chart_cells(view: StudyView, trial: int, cells: Cells) -> pd.DataFrame:
    """Return the cells of `value_chart`, for the leading features and the prototypes that win the most rows."""
    standardised = cells.standardised(view.data)
    features = _leading_features(view, trial, standardised)
    texts = cells.texts(digits=3, features=features)
    n_rows = cells.rows
    is_drawn = n_rows.rank(method="first", ascending=False) <= MAX_PROTOTYPES
    drawn = []
    for feature in features:
        for name in n_rows.index[is_drawn]:
            cell = {
                "prototype": f"{name} (n = {n_rows[name]})",
                "live": n_rows[name] > 0,
                "feature": feature,
                "value": texts.loc[name, feature],
                "standardised": standardised.loc[name, feature],
            }
            drawn.append(cell)
    return pd.DataFrame(drawn)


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
    if view.family_of(trial).name in view.folder.manifest.user_models or "prototypes" in view.family_of(trial).missing:
        table = table.assign(prediction_loss=table["loss"])  # their loss has no other term
    subject = curve.capitalize() if curve.islower() else curve
    return Panel(f"epochs-{trial}", f"{subject} by epoch in trial {trial}", caption, table, epoch_chart(table, curve))
