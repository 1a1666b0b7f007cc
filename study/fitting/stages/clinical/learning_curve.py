"""The recommended trial on the confirmation's splits, with only some of each split's training people."""

import math

import numpy as np

from analysis.arrays import Ints
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import people_by_stratum
from study.fitting.jobs import FitPlan, plan_stored_splits
from study.fitting.stages.base import Costs, Shortlist
from study.fitting.stages.clinical.base import ScoringStage
from study.seeds import Stream, generator, seed_of
from study.storage.folder import StudyFolder
from study.storage.keys import Batch

SHARES = (0.25, 0.5, 0.75)  # of the training people; the confirmation has them all


class FewerPeople(ScoringStage):
    """Gives the learning curve. In a fit's key, `seed` is the position of its share in `SHARES`."""

    name = "learning_curve"
    adds = "a learning curve"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)] if spec.learning_curve else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        seed = folder.spec.seed
        fits = []
        for whole in plan_stored_splits(folder, Stream.CONFIRM, seeds=[0]):
            rng = generator(seed, Stream.LEARNING_CURVE, whole.key.repeat, whole.key.fold)
            for position, training in enumerate(_nested_samples(folder.data, whole.training, rng)):
                key = whole.key._replace(seed=position)
                fits.append(FitPlan(key, seed_of(seed, Stream.LEARNING_CURVE, *key), training, whole.held_out))
        return fits

    def n_parts(self, spec: Spec) -> int:
        return spec.folds * spec.repeats * len(SHARES)

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.fit * float(np.mean(SHARES))


def _nested_samples(data: Dataset, rows: Ints, rng: np.random.Generator) -> list[Ints]:
    """The rows of each share of every class's people. A larger sample holds the smaller ones."""
    strata = [rng.permutation(people) for people in people_by_stratum(data.labels[rows], data.groups[rows])]
    samples = []
    for share in SHARES:
        kept = np.concatenate([people[: math.ceil(share * len(people))] for people in strata])
        samples.append(rows[np.isin(data.groups[rows], kept)])
    return samples
