"""Heat maps of predictions and of prototypes. Each picture says in its title whether its maps can be trusted."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.figures.gallery import as_png
from analysis.figures.sheets import COLOURS_IN_WORDS, Group, sheet, with_heat
from study.fitting.maps import PROTOTYPE_MAPS, margin_maps, predicted_classes
from study.fitting.stored_models import model_of
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.reporting.panels.one_row import Unexplained, fit_that_held_out, training_rows_of
from study.reporting.panels.stored_fits import NotStored, stored_fit, trial_with_prototypes
from study.reporting.prototype_cells import prototype_name
from study.results.topics.images.heat_maps import HeatMaps, stored_map
from study.wording import joined
from trainables.core.images import Bytes

MAX_EXAMPLES = 16
MAX_PROTOTYPES = 40


def checks(view: StudyView) -> Panel:
    """The checks of each trial whose maps were checked."""
    _require_maps(view, view.trial())
    table = view.snapshot.topic(HeatMaps).table
    if table.empty:
        raise NotAvailable(f"No heat maps are checked yet. {LET_IT_FINISH}")
    caption = "The checks are on fresh splits. The score is the search's, and its cost is against the recommended."
    return Panel("map-checks", "The checks of the heat maps", caption, table)


def of_predictions(view: StudyView, trial: int | None = None) -> Panel:
    """Some held-out images of each class, with the maps for their predicted classes."""
    trial = view.trial(trial)
    _require_maps(view, trial)
    maps = view.snapshot.topic(HeatMaps)
    if trial not in maps.by_image:
        checked = joined([str(number) for number in maps.by_image]) or "none yet"
        raise NotAvailable(f"Maps are stored for the trials that were checked ({checked}), and not for trial {trial}.")

    stored = maps.by_image[trial]
    stored = stored.assign(label=view.data.rows["label"].to_numpy()[stored["row"]])
    turns = stored.groupby("label").cumcount().sort_values(kind="stable")
    shown = stored.loc[turns.index[:MAX_EXAMPLES]].sort_values("label", kind="stable")
    groups = [_pair(view, entry["row"], entry["predicted"], stored_map(entry)) for entry in shown.to_dict("records")]
    title = f"Heat maps of trial {trial}'s predictions"
    caption = (
        f"{maps.sentence_on(trial)} Each image was held out of training. They were drawn at random within each class, "
        f"and not picked for their maps. {COLOURS_IN_WORDS}"
    )
    picture = as_png(sheet(f"{maps.sentence_on(trial)} {COLOURS_IN_WORDS}", groups))
    table = shown[["label", "predicted", "halves", "hottest_drop", "other_drop"]].reset_index(drop=True)
    return Panel(f"heat-maps-{trial}", title, caption, table, picture=picture)


def of_row(view: StudyView, trial: int, row: int, compute: bool = False, repeat: int = 0, seed: int = 0) -> Panel:
    """One image's map, by the search's fit that held it out. If that takes torch, only `compute` draws it."""
    _require_maps(view, trial)
    data = view.data
    family = view.family_of(trial)
    if family.name in view.folder.manifest.user_models:
        raise NotAvailable(
            "Viewing a study never runs a model of your own. python -m study.predict --maps draws its maps."
        )
    if not compute:
        raise Unexplained("A heat map is drawn on request, since that may have to load a network.")

    key = fit_that_held_out(view, row, repeat, seed)
    fit = stored_fit(view, trial, key)
    model = model_of(family, view.snapshot.trials[trial].params, fit, data, training_rows_of(view, key))
    shown = data.for_maps(np.array([row]))
    predicted = predicted_classes(model, fit.preprocessor, shown)
    [heat] = margin_maps(model, fit.preprocessor, shown, predicted)
    caption = f"{view.snapshot.topic(HeatMaps).sentence_on(trial)} {COLOURS_IN_WORDS}"
    picture = as_png(sheet(caption, [_pair(view, row, data.classes[predicted[0]], heat)]))
    return Panel(
        "heat-map",
        f"The heat map of {data.names[row]}",
        caption,
        pd.DataFrame(heat).rename(columns=str),
        picture=picture,
    )


def of_prototypes(view: StudyView) -> Panel:
    """Where the images nearest to each prototype of the refitted model resemble it."""
    trial = trial_with_prototypes(view, None)
    _require_maps(view, trial)
    batch = view.snapshot.batch_of("refit")
    if batch is None:
        raise NotAvailable(f"The study has no refitted model yet. {LET_IT_FINISH}")
    stored = view.folder.table(batch, PROTOTYPE_MAPS)
    prototypes = view.folder.table(batch, "prototypes")
    if stored is None or prototypes is None:
        raise NotStored(trial, batch.purpose)

    data = view.data
    assert data.images is not None
    prototypes = prototypes[prototypes["rows"] > 0].nlargest(MAX_PROTOTYPES, "rows").sort_values("prototype")
    groups = []
    for prototype in prototypes.to_dict("records"):
        entries = stored[stored["prototype"] == prototype["prototype"]].to_dict("records")
        images = [_most_like(data.images[entry["row"]], stored_map(entry)) for entry in entries]
        labels = [data.rows["label"][entry["row"]] for entry in entries]
        groups.append(Group(prototype_name(prototype["label"], prototype["prototype"]), images, labels))
    verdict = view.snapshot.topic(HeatMaps).sentence_on(trial)
    meaning = "Orange marks the parts of an image that are most like this prototype, and blue those that are least."
    caption = f"{meaning} {verdict} Those checks were made on the maps of predictions, which compare two prototypes."
    table = prototypes[["prototype", "label", "rows"]].reset_index(drop=True)
    picture = as_png(sheet(f"{meaning} {verdict}", groups))
    return Panel("prototype-maps", f"What the prototypes of trial {trial} respond to", caption, table, picture=picture)


def _most_like(image: Bytes, heat: Floats) -> Bytes:
    """The map around its own mean. As it is, nearly all of a prototype's nearest image would speak for it."""
    return with_heat(image, heat - heat.mean())


def _require_maps(view: StudyView, trial: int) -> None:
    if not view.data.kind.has_pictures:
        raise NotAvailable("Heat maps need images.")
    if not view.family_of(trial).draws_maps:
        raise NotAvailable(
            f"Trial {trial} has no heat maps: on pixels they need a gradient. With --encoder every model has them."
        )


def _pair(view: StudyView, row: int, predicted: str, heat: Floats) -> Group:
    assert view.data.images is not None
    image = np.asarray(view.data.images[row])
    label = view.data.rows["label"][row]
    heading = label if label == predicted else f"{label}, wrongly predicted"
    return Group(heading, [image, with_heat(image, heat)], ["", f"for {predicted}"])
