"""Panels that explain one row, by a fit of a trial's search that held it out."""

import math

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.explanations.profiles import LABELS
from analysis.figures.bars import bars
from analysis.figures.gallery import as_png, strip
from analysis.figures.sheets import with_heat
from analysis.figures.style import COLOURS
from study.data.preprocessing import PixelPreprocessor
from study.fitting.explain import shapley_values
from study.fitting.stored_models import model_of
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.stored_fits import stored_fit, trial_with_prototypes
from study.reporting.prototype_cells import Cells, cell_texts, number_text, prototype_name, with_numbers
from study.results.topics import prototype_values
from study.storage.keys import KEY, Batch, FitKey
from study.wording import counted, in_prose

MAX_FEATURES = 15
THREE_DIGITS = ".3~g"  # in D3's notation
DISTANCE_LINE = "(distance)"


class Unexplained(NotAvailable):
    """A row's Shapley values or heat map are not stored, but can be computed."""


def fit_that_held_out(view: StudyView, row: int, repeat: int = 0, seed: int = 0) -> FitKey:
    """Return that fit of a search."""
    return FitKey(repeat, int(view.folder.folds("search")[repeat, row]), seed)


def training_rows_of(view: StudyView, key: FitKey) -> Ints:
    """Return the positions of the rows that a fit of a search learned from."""
    return np.flatnonzero(view.folder.folds("search")[key.repeat] != key.fold)


def predicted_class(view: StudyView, trial: int, key: FitKey, row: int) -> str:
    """Return the class that the fit gave to a row that it held out."""
    return str(view.data.classes[view.snapshot.records[trial].predicted[key.repeat, key.seed, row]])


def votes(view: StudyView, row: int) -> Panel:
    """What each close-to-optimum trial predicted for the row, in each repeat."""
    trials = list(dict.fromkeys([view.trial(), *view.snapshot.close]))
    numbers = np.stack([view.snapshot.records[trial].predicted[..., row] for trial in trials])
    positions, repeats, seeds = np.indices(numbers.shape).reshape(3, -1)
    table = pd.DataFrame(
        {
            "case": view.data.names[row],
            "trial": np.array(trials)[positions],
            "repeat": repeats + 1,
            "fold": view.folder.folds("search")[repeats, row] + 1,
            "seed": seeds + 1,
            "predicted": np.array(view.data.classes)[numbers.ravel()],
        }
    )
    counts = pd.crosstab("repeat " + table["repeat"].astype("str"), table["predicted"])
    totals = [f"{count} say {name!r}" for name, count in table["predicted"].value_counts().items()]
    caption = (
        f"Its class is {view.data.rows['label'][row]!r}. The recommended trial and the good models held it out in "
        f"{counted(len(table), 'fit')}, of which {in_prose(totals)}. Each repeat trains on other rows."
    )
    counts = counts.reindex(index=[f"repeat {repeat + 1}" for repeat in range(view.spec.repeats)])
    if len(view.data.classes) <= len(COLOURS):  # so that a class has the colour that it has in the latent map
        counts = counts.reindex(columns=view.data.classes, fill_value=0)
    chart = bars(counts.rename_axis(index=None, columns=None), "fits that predict each class", "d", stacked=True)
    return Panel("votes", f"What the good models say of {view.data.names[row]}", caption, table, chart)


def nearest_prototypes(view: StudyView, trial: int, row: int, repeat: int = 0, seed: int = 0) -> Panel:
    """The row beside the prototypes that it resembles most."""
    trial = trial_with_prototypes(view, trial)
    data = view.data
    classes = np.array(data.classes)
    key = fit_that_held_out(view, row, repeat, seed)
    fit = stored_fit(view, trial, key, ["decoded", "prototype_labels", "assigned", "neighbours", "distances"])

    # A fit stores neighbours only for the rows that it held out, in their order.
    place = int((view.folder.folds("search")[repeat, :row] == key.fold).sum())
    nearest = fit.arrays["neighbours"][place]
    distances = fit.arrays["distances"][place]
    labels = classes[fit.arrays["prototype_labels"][nearest]]
    names = list(map(prototype_name, labels, nearest))

    predicted = predicted_class(view, trial, key, row)
    title = f"The prototypes that {data.names[row]} resembles"
    caption = (
        f"Its class is {data.rows['label'][row]!r}. Trial {trial} held it out in {key.in_words}, and predicted "
        f"{predicted!r}. The prototypes' numbers hold for that fit alone. Distances are in the model's own space; the "
        "nearest comes first."
    )
    if labels[0] != predicted:
        caption += " A network weighs all of its prototypes, and so need not follow the nearest."

    shown_row = data.show(np.array([row]))
    if isinstance(shown_row, pd.DataFrame):
        caption += " A prototype is shown as the mean of the training rows of its class that it wins, if it wins any."
        values = prototype_values.of_split(view.snapshot, Batch("search", trial), key, fit)
        prototype_texts = Cells.of_prototypes(values[values["prototype"].isin(nearest)]).texts(digits=4)
        texts = pd.concat([cell_texts(shown_row), prototype_texts.loc[names]])
        texts.insert(0, DISTANCE_LINE, ["", *(number_text(distance, digits=4) for distance in distances)])
        texts.insert(0, "(case or fit)", [data.names[row], *[f"trial {trial}, {key.in_words}"] * len(names)])
        table = texts.set_axis(["this row", *names]).T.reset_index(names="feature")
        chart = bars(pd.DataFrame({"": distances}, index=names), "distance", THREE_DIGITS)
        return Panel("resembled", title, caption, table, chart, sheet=with_numbers(table, data, [DISTANCE_LINE]))

    if data.kind.pixel_inputs:
        shown_prototypes = fit.preprocessor.show(fit.arrays["decoded"][nearest])
    else:
        caption += " A prototype is shown by the training image nearest to it."
        shown_prototypes = data.show(stored_fit(view, trial, key, ["nearest_rows"]).arrays["nearest_rows"][nearest, 0])
    image_captions = [f"{name}, at {distance:.3g}" for name, distance in zip(names, distances, strict=True)]
    images = strip([*shown_row, *np.asarray(shown_prototypes)], ["this image", *image_captions])
    table = pd.DataFrame({"prototype": nearest, "label": labels, "distance": distances})
    table = table.assign(case=data.names[row], trial=trial)
    return Panel("resembled", title, caption, table, picture=as_png(images))


def shapley(
    view: StudyView, trial: int, row: int, game: str, compute: bool = False, repeat: int = 0, seed: int = 0
) -> Panel:
    """The row's Shapley values. If none are stored, `compute` makes them, which for a network needs torch."""
    view.require_features()
    key = fit_that_held_out(view, row, repeat, seed)
    table = _stored_shapley(view, trial, key, row, game)
    if table.empty and view.snapshot.trials[trial].model in view.folder.manifest.user_models:
        raise NotAvailable(
            f"Trial {trial} has no stored Shapley values for this row, and viewing a study never runs a model of "
            "your own. A run with a larger explain_trials or explain.rows adds them."
        )
    if table.empty and not compute:
        raise Unexplained(
            f"Trial {trial} has no stored Shapley values for this row; see explain_trials and explain.rows."
        )
    if table.empty:
        table = _computed_shapley(view, trial, key, row, game)

    title = f"Shapley values of {view.data.names[row]}"
    meanings = {
        "shap_cost": f"speaks against its true class, {view.data.rows['label'][row]!r}",
        "shap_out": f"speaks for {predicted_class(view, trial, key, row)!r}, the predicted class",
    }
    caption = (
        f"In trial {trial}, {key.in_words}. A positive Shapley value {meanings[game]}, as compared with rows from "
        "the training part."
    )
    by_size = table.sort_values("value", key=abs, ascending=False, ignore_index=True)
    by_size = by_size.assign(case=view.data.names[row], trial=trial)
    if view.data.images is not None:
        caption += " Positive patches are orange. The checks of the heat maps do not cover these values."
        return Panel("shapley", title, caption, by_size, picture=_over_the_image(view, row, table))
    leading = by_size.head(MAX_FEATURES).set_index("feature")["value"]
    return Panel("shapley", title, caption, by_size, bars(leading.to_frame(""), LABELS[game], THREE_DIGITS))


def _over_the_image(view: StudyView, row: int, table: pd.DataFrame) -> bytes:
    """Colour each patch of the image by its value."""
    [image] = np.asarray(view.data.show(np.array([row])))
    patches = PixelPreprocessor(image.shape, math.isqrt(len(table)))
    values = table.set_index("feature")["value"][patches.names].to_numpy(float)
    heat = values[patches.feature_of].reshape(image.shape)[..., 0]
    return as_png(strip([image, with_heat(image, heat)], ["this image", "its patches' values"]))


def _stored_shapley(view: StudyView, trial: int, key: FitKey, row: int, game: str) -> pd.DataFrame:
    columns = ["feature", "value", "error"]
    batches = [batch for batch in view.snapshot.batches_of("explain") if batch.trial == trial]
    stored = view.snapshot.gather("shapley", batches, ["row", "profile", *columns])
    is_of_fit = (stored[KEY] == list(key)).all(axis=1)
    return stored.loc[is_of_fit & (stored["row"] == row) & (stored["profile"] == game), columns]


def _computed_shapley(view: StudyView, trial: int, key: FitKey, row: int, game: str) -> pd.DataFrame:
    fit = stored_fit(view, trial, key)
    training_rows = training_rows_of(view, key)
    model = model_of(view.family_of(trial), view.snapshot.trials[trial].params, fit, view.data, training_rows)
    training = fit.preprocessor.transform(view.data, training_rows)
    inputs = fit.preprocessor.transform(view.data, np.array([row]))[:]
    labels = view.data.labels[[row]]
    rng = np.random.default_rng(row)
    both_games = shapley_values(model, fit.preprocessor.feature_of, inputs, labels, training, view.spec.explain, rng)
    values, errors = both_games.values_and_errors(game)
    return pd.DataFrame({"feature": view.snapshot.features, "value": values[0], "error": errors[0]})
