"""Draw a fit's heat maps, and check them."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Floats, Ints, by_block
from analysis.images import map_checks
from study.data.dataset import Dataset
from study.data.encoder.embedded import MappedImages
from study.data.preprocessing.base import Preprocessor
from study.data.splits import folds_within
from study.fitting.jobs import FitPlan, Job
from study.fitting.output import BatchOutput
from study.fitting.split import Split, trained_models
from study.metrics.evidence import Geometry
from study.seeds import Stream, generator, sample, seed_of
from trainables.core.contrasts import Contrast
from trainables.core.protocols import FittedModel

CHECKED_IMAGES = 120  # of a study; with an encoder, those whose patches are kept
N_NEAREST = 4  # training images by which a prototype is shown
MAX_PROTOTYPE_MAPS = 120  # in all, unless there are more prototypes
PROTOTYPE_MAPS = "prototype_maps"


def margin_maps(model: FittedModel, preprocessor: Preprocessor, shown: MappedImages, labels: Ints) -> Floats:
    """(images, height, width): where each image speaks for its label, and against the best of the other classes."""
    contrast = model.margin_contrast(preprocessor.transform(shown)[:], labels)
    return preprocessor.heat_maps(model, shown, contrast)


def checked_rows(data: Dataset, plan: FitPlan) -> Ints:
    """The held-out images on which a fit's maps are checked."""
    if data.embedded is not None:
        return np.intersect1d(plan.held_out, data.embedded.kept_rows)
    return plan.held_out[sample(len(plan.held_out), CHECKED_IMAGES, generator(plan.seed, Stream.MAPS))]


def agreement_of_halves(data: Dataset, job: Job, plan: FitPlan, rows: Ints) -> Floats:
    """For each of those held-out images, how alike two models draw its map that share no training image.

    Both draw it for the image's true class. For the class that each predicts, even models of shuffled labels would
    agree somewhat, since both would point at whatever sets the image apart. If either cannot be fitted, all are NaN.
    """
    training = plan.training
    rng = generator(plan.seed, Stream.MAP_HALVES)
    half_of = folds_within(job.labels[training], data.groups[training], 2, rng)
    plans = []
    for half in range(2):
        plans.append(
            replace(plan, seed=seed_of(plan.seed, Stream.MAP_HALVES, half), training=training[half_of == half])
        )
    if not len(rows) or any(len(np.unique(job.labels[half.training])) < 2 for half in plans):
        return np.full(len(rows), np.nan)

    shown = data.for_maps(rows, job.device)
    fitted = trained_models(data, replace(job, fits=tuple(plans), stored={}), checkpointer=None)
    maps = [margin_maps(model, split.preprocessor, shown, job.labels[rows]) for split, model in fitted]
    return map_checks.agreement(*maps) if len(maps) == 2 else np.full(len(rows), np.nan)


def mean_agreement(data: Dataset, job: Job, plan: FitPlan) -> float:
    """The figure `map_halves` of one fit."""
    by_image = agreement_of_halves(data, job, plan, checked_rows(data, plan))
    return float(by_image.mean()) if len(by_image) else np.nan


def drops_when_hidden(
    data: Dataset, job: Job, split: Split, model: FittedModel, shown: MappedImages, labels: Ints, maps: Floats
) -> tuple[Floats, Floats]:
    """How far each image's margin falls without its map's hottest part, and without the same shape elsewhere."""

    def margins(images: MappedImages) -> Floats:
        inputs = split.preprocessor.transform(images)[:]
        return model.contrast_values(inputs, model.margin_contrast(inputs, labels))

    rng = generator(split.plan.seed, Stream.HIDING)
    without_hottest = np.empty_like(shown.images)
    without_other = np.empty_like(shown.images)
    for position, (image, heat) in enumerate(zip(shown.images, map_checks.in_cells(maps), strict=True)):
        blur = map_checks.blurred(image)
        hottest = map_checks.hottest_part(heat, rng)
        without_hottest[position] = map_checks.with_part_hidden(image, blur, hottest)
        without_other[position] = map_checks.with_part_hidden(image, blur, map_checks.elsewhere(hottest, rng))

    whole = margins(shown)
    hottest_drops = whole - margins(data.as_mapped(without_hottest, job.device))
    other_drops = whole - margins(data.as_mapped(without_other, job.device))
    return hottest_drops, other_drops


def predicted_classes(model: FittedModel, preprocessor: Preprocessor, shown: MappedImages) -> Ints:
    """The class number of each image."""
    return by_block(model.predict, preprocessor.transform(shown))


def record_nearest_images(output: BatchOutput, plan: FitPlan, geometry: Geometry) -> None:
    """Record the training images that are nearest to each prototype, of any class, as (prototypes, images)."""
    nearest = geometry.training_distances.argsort(axis=0, kind="stable")[:N_NEAREST].T
    output.models[plan.key]["nearest_rows"] = plan.training[nearest]


def record_prototype_maps(output: BatchOutput, job: Job, split: Split, model: FittedModel, geometry: Geometry) -> None:
    """Record, for each live prototype's nearest images, where they resemble it."""
    nearest = output.models[split.plan.key]["nearest_rows"]
    live = np.unique(geometry.winners)
    for prototype in live:
        rows = nearest[prototype, : max(1, MAX_PROTOTYPE_MAPS // len(live))]
        contrast = Contrast.of_prototypes(np.full(len(rows), prototype), geometry.model.kept)
        maps = split.preprocessor.heat_maps(model, output.data.for_maps(rows, job.device), contrast)
        output.add(PROTOTYPE_MAPS, split.plan.key, prototype=prototype, row=rows, **as_columns(maps))


def as_columns(maps: Floats) -> dict[str, object]:
    """Maps as the columns of a table: each one's values line by line, and its width."""
    return {"heat": list(maps.reshape(len(maps), -1).astype(np.float32)), "width": maps.shape[2]}
