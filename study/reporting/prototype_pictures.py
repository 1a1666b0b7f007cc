"""The prototypes of an image study's trials, as PNG files."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from analysis.figures.gallery import Tile, as_png, gallery
from analysis.figures.sheets import Group, sheet
from study.config.space import varying
from study.reporting.prototype_cells import prototype_name
from study.results.snapshot import Snapshot
from study.results.topics.prototypes import prototype_table
from study.storage.folder import PICTURES
from study.storage.keys import FIRST_FIT, Batch, FitKey

RECOMMENDED_PICTURE = "recommended.png"
MAX_PROTOTYPES_IN_SHEET = 60


def write_pictures(snapshot: Snapshot) -> None:
    """Write one for each trial on the front, and one for the refitted model. Those of an earlier front go."""
    folder = snapshot.folder
    if not folder.manifest.kind.has_pictures or snapshot.selection is None:
        return
    pictures = folder.path / PICTURES
    for stale in [*pictures.glob("trial-[0-9]*.png"), pictures / RECOMMENDED_PICTURE]:
        stale.unlink(missing_ok=True)

    batches = {f"trial-{number:04d}.png": Batch("search", number) for number in snapshot.selection.front}
    refit = snapshot.batch_of("refit")
    if refit is not None:
        batches[RECOMMENDED_PICTURE] = refit
    for name, batch in batches.items():
        content = picture(snapshot, batch)
        if content is not None:
            folder.write(f"{PICTURES}/{name}", content)


def picture(snapshot: Snapshot, batch: Batch, real_rows: bool = True, key: FitKey = FIRST_FIT) -> bytes | None:
    """Draw the prototypes of one fit of the batch, if it has any.

    With `real_rows`, the nearest training images stand beside them.
    """
    folder = snapshot.folder
    if "prototypes" in folder.manifest.family(snapshot.trials[batch.trial].model).missing:
        return None
    if not folder.manifest.kind.pixel_inputs:  # no picture can be made of an embedding
        return nearest_images(snapshot, batch, key) if real_rows else None
    fit = folder.stored_fits(folder.part_with(batch, key), only=["decoded"]).get(key)
    if fit is None:
        return None
    decoded = np.asarray(fit.preprocessor.show(fit.arrays["decoded"]))

    prototypes = prototype_table(snapshot, [batch], only=key)
    tiles = []
    for label in folder.data.classes:
        for prototype in prototypes[prototypes["label"] == label].to_dict("records"):
            nearest = None
            if real_rows:
                [nearest] = np.asarray(folder.data.show(np.array([prototype["nearest_row"]])))
            is_live = prototype["rows"] > 0
            nearest_label = folder.data.rows["label"].iloc[prototype["nearest_row"]]
            image = decoded[prototype["prototype"]]
            tiles.append(Tile(label, image, nearest, is_live, _caption(prototype), nearest_label))
    return as_png(gallery(_title(snapshot, batch, key), tiles))


def nearest_images(snapshot: Snapshot, batch: Batch, key: FitKey = FIRST_FIT) -> bytes | None:
    """Draw the training images nearest to each live prototype of one fit of the batch, if that stored them."""
    data = snapshot.folder.data
    fit = snapshot.folder.stored_fits(snapshot.folder.part_with(batch, key), only=["nearest_rows"]).get(key)
    if fit is None or not fit.arrays:
        return None
    prototypes = prototype_table(snapshot, [batch], only=key)
    shown = prototypes[prototypes["rows"] > 0].nlargest(MAX_PROTOTYPES_IN_SHEET, "rows").sort_values("prototype")
    groups = []
    for prototype in shown.to_dict("records"):
        rows = fit.arrays["nearest_rows"][prototype["prototype"]]
        heading = f"{prototype_name(prototype['label'], prototype['prototype'])}: wins {prototype['rows']} images"
        if not math.isnan(prototype["recurrence"]):
            heading += f", and recurs in {prototype['recurrence']:.0%} of the other fits"
        groups.append(Group(heading, list(np.asarray(data.show(rows))), data.rows["label"].iloc[rows].tolist()))
    title = f"{_fit_in_words(snapshot, batch, key)}. Each prototype's nearest training images, with their true classes."
    return as_png(sheet(title, groups))


def _caption(prototype: dict[Hashable, Any]) -> str:
    caption = "pruned" if prototype["pruned"] else str(prototype["rows"])
    if not math.isnan(prototype["recurrence"]):
        caption += f" | {prototype['recurrence']:.0%}"
    return f"#{prototype['prototype']}\n{caption}"


def _title(snapshot: Snapshot, batch: Batch, key: FitKey) -> str:
    return f"{_fit_in_words(snapshot, batch, key)}. Under each: its number; training rows won | recurrence."


def _fit_in_words(snapshot: Snapshot, batch: Batch, key: FitKey) -> str:
    trial = snapshot.trials[batch.trial]
    searched = varying(snapshot.folder.manifest.spaces[trial.model])
    model = ", ".join([trial.model, *(f"{name} {trial.params[name]}" for name in searched)])
    fit = "refitted on all rows" if batch.purpose == "refit" else key.in_words
    return f"Trial {trial.number}, {fit}: {model}"
