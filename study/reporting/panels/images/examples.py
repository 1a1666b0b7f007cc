"""Panels of the study's own images: those nearest to each prototype, and those that nearly repeat each other."""

import math

from analysis.figures.gallery import as_png
from analysis.figures.sheets import Group, sheet
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.stored_fits import NotStored, trial_with_prototypes
from study.reporting.prototype_pictures import nearest_images
from study.results.topics.images.near_duplicates import NearDuplicates
from study.results.topics.prototypes import prototype_table
from study.storage.keys import FIRST_FIT, Batch

MAX_PAIRS = 16


def nearest_to_prototypes(view: StudyView, trial: int | None = None) -> Panel:
    """For the refitted model; or for the first fit of another trial's search."""
    if not view.data.kind.has_pictures:
        raise NotAvailable("This needs images. The figure `prototypes` shows a table's nearest rows.")
    trial = trial_with_prototypes(view, trial)
    refit = view.snapshot.batch_of("refit")
    batch = refit if refit is not None and refit.trial == trial else Batch("search", trial)
    picture = nearest_images(view.snapshot, batch)
    if picture is None:
        raise NotStored(trial, batch.purpose)
    table = prototype_table(view.snapshot, [batch], only=FIRST_FIT)[["prototype", "label", "rows", "recurrence"]]
    caption = "Each prototype that wins a row is shown by the training images nearest to it, with their true classes."
    return Panel(
        f"nearest-images-{trial}", f"The prototypes of trial {trial} in pictures", caption, table, picture=picture
    )


def near_duplicates(view: StudyView) -> Panel:
    """Pairs from the closest to the furthest, so that a reader can judge whether the limit suits these images."""
    data = view.data
    pairs = view.snapshot.topic(NearDuplicates).table
    if pairs.empty or data.images is None:
        raise NotAvailable("No near-duplicates were found. They are sought only with --encoder.")
    step = math.ceil(len(pairs) / MAX_PAIRS)
    groups = []
    for pair in pairs.iloc[::step].to_dict("records"):
        images = [data.images[pair["row"]], data.images[pair["other_row"]]]
        groups.append(Group(f"distance {pair['distance']:.2f}", images, [pair["id"], pair["other_id"]]))
    caption = "From the closest pair to the furthest. A distance of 1 is the usual one between two images of a class."
    return Panel(
        "near-duplicates", "Images that nearly repeat another", caption, pairs, picture=as_png(sheet(caption, groups))
    )
