"""The panel of held-out rows' Shapley values, turned so that a positive one speaks for a class."""

import numpy as np
import pandas as pd

from analysis.figures.effects import beeswarm
from study.data.names import known_name
from study.data.sensitive import positive_class
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.results.shapley_direction import towards_prediction
from study.results.snapshot import Snapshot
from study.storage.keys import KEY

MAX_FEATURES = 12
MAX_DOTS = 150  # for one feature
MAX_CLASSES = 4  # that get a panel each in the report
MIN_CORRELATION = 0.3  # between a feature's values and its Shapley values, for the table to name a direction


def leading_classes(view: StudyView) -> list[str]:
    """Return the classes whose panels the report shows: the positive one of two, and else the largest."""
    positive = positive_class(view.data, view.spec)
    if positive is not None:
        return [view.data.classes[positive]]
    sizes = view.data.class_sizes
    return sorted(sizes, key=lambda name: -sizes[name])[:MAX_CLASSES]


def towards_class(view: StudyView, towards: str | None = None) -> Panel:
    """Which values of the leading features move the recommended trial's predictions towards a class."""
    if view.data.kind.has_pictures:
        raise NotAvailable("The beeswarm is for the features of a table, not for images.")
    view.require_trials()
    classes = view.data.classes
    label = leading_classes(view)[0] if towards is None else known_name(towards, classes, "towards")
    values = _values_towards(view, label)

    # A feature's level is its percentile among the study's rows. Text has none.
    percentiles = view.data.shown_study_features.select_dtypes("number").rank(pct=True)
    levels = percentiles.reindex(index=values.index, columns=values.columns)
    table = _directions(values, levels, label, classes)

    dots = values.index[np.linspace(0, len(values) - 1, min(len(values), MAX_DOTS)).astype(int)]
    leading = table["feature"].head(MAX_FEATURES).tolist()
    title = f"Shapley value (← against {label} | for {label} →)"
    chart = beeswarm(values.loc[dots, leading], levels.loc[dots, leading], title)

    rows = "held-out rows" if len(classes) == 2 else f"held-out rows that were predicted as {label}"
    caption = (
        f"Each dot is one of {len(dots):,} {rows}, on fresh splits. It shows how much that row's value of the feature "
        f"raises or lowers the chance that the model predicts {label}. Hollow dots are gaps or text. This describes "
        "the model, and is no test: some feature always comes first."
    )
    if len(table) > MAX_FEATURES:
        caption += f" The leading {MAX_FEATURES} of {len(table):,} features are drawn."
    return Panel(f"beeswarm-{classes.index(label)}", f"What speaks for {label}", caption, table, chart)


def _values_towards(view: StudyView, label: str) -> pd.DataFrame:
    """A column for each feature, and a row for each explained row, under its position."""
    snapshot = view.snapshot
    stored = snapshot.cached("shapley values by row", lambda: _stored_values(snapshot))
    if stored is None:
        raise NotAvailable(f"The recommended trial has no Shapley values on fresh splits yet. {LET_IT_FINISH}")
    values, predicted = stored
    is_favoured = (predicted == label).to_numpy()
    if len(view.data.classes) == 2:
        return pd.DataFrame(towards_prediction(values.to_numpy(), is_favoured), values.index, values.columns)
    # What keeps a row in a second class says nothing of whether it would go to this one or to a third.
    if not is_favoured.any():
        raise NotAvailable(f"No explained row was predicted as {label}.")
    return values[is_favoured]


def _stored_values(study: Snapshot) -> tuple[pd.DataFrame, pd.Series] | None:
    """Each row's ShapOut values, from the first fit of the confirmation that explained it; and its class there."""
    batch = study.batch_of("confirm")
    shapley = None if batch is None else study.folder.table(batch, "shapley")
    if batch is None or shapley is None:
        return None
    # The values of one row are stored together, in the order of the features.
    shapley = shapley[shapley["profile"] == "shap_out"]
    n_features = len(study.features)
    explained = shapley.iloc[::n_features][[*KEY, "row"]]
    explained = explained.merge(study.gather("predictions", [batch], []), on=[*KEY, "row"], how="left")
    values = pd.DataFrame(shapley["value"].to_numpy(float).reshape(-1, n_features), explained["row"], study.features)

    is_first = ~values.index.duplicated()
    predicted = pd.Series(explained["predicted"].to_numpy(), values.index)
    return values[is_first].sort_index(), predicted[is_first].sort_index()


def _directions(values: pd.DataFrame, levels: pd.DataFrame, label: str, classes: tuple[str, ...]) -> pd.DataFrame:
    """One row a feature, the largest first, with the class that its high values speak for."""
    # The correlation is taken around the study's median and around 0, so that it holds within one class too.
    centred = levels - 0.5
    sizes = np.sqrt((centred**2).sum() * (values.where(levels.notna()) ** 2).sum())
    correlation = (centred * values).sum() / sizes
    others = classes[1 - classes.index(label)] if len(classes) == 2 else "other classes"
    speaks_for = pd.Series(np.where(correlation > 0, label, others), values.columns, "str")
    table = pd.DataFrame(
        {
            "mean_absolute_value": values.abs().mean(),
            "high_values_speak_for": speaks_for.where(correlation.abs() >= MIN_CORRELATION),
        }
    )
    return table.sort_values("mean_absolute_value", ascending=False, kind="stable").reset_index(names="feature")
