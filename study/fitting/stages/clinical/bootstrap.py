"""The recommended trial, with its preprocessing and calibration, on samples of the people drawn with replacement."""

import numpy as np

from analysis.arrays import Ints
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import folds_within, people_by_stratum
from study.fitting.jobs import FitPlan
from study.fitting.stages.base import Shortlist
from study.fitting.stages.clinical.base import ScoringStage
from study.seeds import Stream, generator, seed_of
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, FitKey
from trainables.core.family import Family

FOLDS = 3  # of the cross-validation that calibrates a sample's model
WHOLE_SAMPLE = FOLDS  # the `fold` in the key of that model's own fit
MIN_PEOPLE_A_CLASS = 10  # a sample holds about two thirds of them, and each fold needs some


class Bootstrap(ScoringStage):
    """Tells how much a prediction depends on the sample.

    A batch is one sample. It is cross-validated for its calibration, and its model scores the people whom it lacks.
    """

    name = "bootstrap"
    adds = "the instability of its predictions"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended, number) for number in range(spec.bootstraps)]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        assert batch.shuffle is not None
        data = folder.data
        if not can_be_resampled(data):
            return []
        rng = generator(folder.spec.seed, Stream.INSTABILITY, batch.shuffle)
        sample = _draw_rows(data, rng)
        # All copies of a person share a fold, or the calibration would judge the model on rows that it knows.
        fold_of = folds_within(data.labels[sample], data.groups[sample], FOLDS, rng)
        splits = [(sample[fold_of != fold], sample[fold_of == fold]) for fold in range(FOLDS)]
        splits.append((sample, np.setdiff1d(np.arange(data.n_study_rows), sample)))
        if any(len(held_out) == 0 or len(np.unique(data.labels[training])) < 2 for training, held_out in splits):
            return []

        fits = []
        for fold, (training, held_out) in enumerate(splits):
            seed = seed_of(folder.spec.seed, Stream.INSTABILITY, batch.shuffle, fold)
            fits.append(FitPlan(FitKey(0, fold, 0), seed, training, held_out))
        return fits

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return super().tables(family, data) if can_be_resampled(data) else set()

    def n_parts(self, spec: Spec) -> int:
        return FOLDS + 1


def can_be_resampled(data: Dataset) -> bool:
    """Whether at least two classes have `MIN_PEOPLE_A_CLASS` people each."""
    return int((data.people_by_class >= MIN_PEOPLE_A_CLASS).sum()) >= 2


def _draw_rows(data: Dataset, rng: np.random.Generator) -> Ints:
    """Draw as many people of each class as it has. A row comes as often as its person was drawn."""
    drawn = [rng.choice(people, len(people)) for people in people_by_stratum(data.study_labels, data.groups)]
    times_drawn = np.bincount(np.concatenate(drawn), minlength=data.groups.max() + 1)
    return np.arange(data.n_study_rows).repeat(times_drawn[data.groups])
