"""Exhibits of single rows."""

import numpy as np
import pandas as pd

from analysis.explanations.profiles import LABELS
from analysis.figures import bars as lists
from analysis.figures import search
from analysis.figures.gallery import as_png, strip
from study.data.preprocessing import TablePreprocessor
from study.fitting.explain import shapley_values
from study.reporting.panels.base import NotAvailable, Opened, Panel
from study.reporting.panels.prototypes import cell_texts, stored_fit, with_prototypes
from study.storage.keys import KEY, FitKey
from study.wording import hint
from trainables.core.images import as_images

MAX_FEATURES = 15


class Unexplained(NotAvailable):
    """No Shapley values are stored for a row, but they can be computed."""


def multiplicity(opened: Opened) -> Panel:
    opened.trial()
    curve, epsilon = opened.results.multiplicity, opened.results.summary["multiplicity"]["epsilon"]
    caption = (
        "Ambiguity is the share of rows on which some model within ε of the best differs from the recommended one; "
        "discrepancy is that of the most different model. Both are lower bounds. The dashed line is the chosen ε."
    )
    return Panel("multiplicity", "Disagreement by ε", caption, curve, search.multiplicity_chart(curve, epsilon))


def disputed(opened: Opened) -> Panel:
    opened.trial()
    if (table := opened.results.cases).empty:
        raise NotAvailable("The close-to-optimum models agree on every row. A larger ε, or more trials, may find some.")
    caption = "Agreement is the share of the solutions' held-out predictions that name the predicted class."
    return Panel("cases", "Rows on which good models disagree", caption, table.dropna(axis=1, how="all"))


def find_row(opened: Opened, name: str) -> int:
    """By its ID, or else its line."""
    data = opened.study.folder.data
    for names in (data.names, data.rows["line"].astype("str")):
        if len(found := np.flatnonzero(names.iloc[: data.n_study_rows] == name.strip())):
            return int(found[0])
    raise NotAvailable(f"No row has the ID or line {name!r}. {hint(name, data.names.iloc[: data.n_study_rows])}")


def _holder(opened: Opened, row: int) -> tuple[FitKey, int]:
    """The first fit that held the row out, and the row's place among those that it held out."""
    folds = opened.study.folder.folds("search")[0]
    return FitKey(0, int(folds[row]), 0), int((folds[:row] == folds[row]).sum())


def resembled(opened: Opened, trial: int, row: int) -> Panel:
    data, (key, place) = opened.study.folder.data, _holder(opened, row)
    fit = stored_fit(
        opened, with_prototypes(opened, trial), key, "decoded", "prototype_labels", "neighbours", "distances"
    )
    near, distances, classes = fit.arrays["neighbours"][place], fit.arrays["distances"][place], np.array(data.classes)
    labels = classes[fit.arrays["prototype_labels"][near]]
    names = [f"{label} #{number}" for label, number in zip(labels, near, strict=True)]
    title, predicted = (
        f"The prototypes that {data.names[row]} resembles",
        opened.study.records[trial].predicted[0, 0, row],
    )
    caption = (
        f"Its class is {data.rows['label'][row]}. Trial {trial} held it out in fold {key.fold + 1}, and predicted "
        f"{classes[predicted]}. Distances are in the model's own space; the nearest comes first."
    )
    if isinstance(fit.preprocessor, TablePreprocessor):
        values = pd.concat([data.features.iloc[[row]], fit.preprocessor.show(fit.arrays["decoded"][near])])
        table = cell_texts(values).set_axis(["this row", *names]).T.reset_index(names="feature")
        chart = lists.bars(pd.DataFrame({"": distances}, names), "distance", ".3~g")
        return Panel("resembled", title, caption, table, chart)
    assert data.images is not None
    images = [data.images[row], *as_images(fit.arrays["decoded"][near], data.images.shape[1:])]
    texts = ["this image", *(f"{name}, at {distance:.3g}" for name, distance in zip(names, distances, strict=True))]
    table = pd.DataFrame({"prototype": near, "label": labels, "distance": distances})
    return Panel("resembled", title, caption, table, picture=as_png(strip(images, texts)))


def shapley(opened: Opened, trial: int, row: int, kind: str, compute: bool = False) -> Panel:
    """Stored values, or with `compute` new ones from the stored model, which for a network needs torch."""
    study, (key, _) = opened.study, _holder(opened, row)
    stored = study.gather(
        "shapley", [batch for batch in study.batches_of("explain") if batch.trial == trial], ["row", "profile"]
    )
    table = stored[(stored["row"] == row) & (stored["profile"] == kind) & (stored[KEY] == list(key)).all(axis=1)]
    if table.empty:
        if not compute:
            raise Unexplained(
                f"Trial {trial} has no stored Shapley values for this row; see explain_trials and explain.rows."
            )
        table = _computed(opened, trial, row, kind)
    table = table[["feature", "value", "error"]].sort_values("value", key=abs, ascending=False, ignore_index=True)
    meaning = "raises the model's cost at the true class" if kind == "shap_cost" else "supports the predicted class"
    caption = f"A positive value {meaning}, against background rows from the training part."
    chart = lists.bars(
        table.head(MAX_FEATURES).set_index("feature")[["value"]].set_axis([""], axis=1), LABELS[kind], ".3~g"
    )
    return Panel("shapley", f"Shapley values of {study.folder.data.names[row]}", caption, table, chart)


def _computed(opened: Opened, number: int, row: int, kind: str) -> pd.DataFrame:
    folder, trial, (key, _) = opened.study.folder, opened.study.trials[number], _holder(opened, row)
    data, fit = folder.data, stored_fit(opened, number, key)
    model = folder.manifest.family(trial.model).restore(fit.arrays, trial.params)
    training = fit.preprocessor.transform(data, np.flatnonzero(folder.folds("search")[0] != key.fold))
    own, rng = fit.preprocessor.transform(data, np.array([row]))[:], np.random.default_rng(row)
    found = shapley_values(
        model, fit.preprocessor.feature_of, own, data.labels[[row]], training, folder.spec.explain, rng
    )
    values, errors = found.values_and_errors(kind)
    return pd.DataFrame({"feature": opened.study.features, "value": values[0], "error": errors[0]})
