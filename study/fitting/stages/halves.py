"""The recommended trial on two halves of the people that have no one in common."""

import numpy as np

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import assign_folds, folds_within
from study.fitting.explain import Explainer
from study.fitting.jobs import FitPlan, Job
from study.fitting.output import BatchOutput
from study.fitting.score import record_matrix_profiles
from study.fitting.split import trained_models
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.seeds import Stream, generator, seed_of
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, FitKey
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer

FOLDS = 3  # of the cross-validation within each half
FITS_A_PAIR = 2 * FOLDS
TRAINING_SHARE = (1 - 1 / FOLDS) / 2  # of the study's rows
MIN_PEOPLE_A_CLASS = FITS_A_PAIR  # so that each fit holds one of them out


class Halves(Stage):
    """Tells whether another sample would rank the features alike, and which of them can be ordered.

    A batch is one pair of halves. Each half is cross-validated as if it were the whole study, so nothing that goes
    into its profiles comes from the other. In a fit's key, `repeat` is its half. No model is kept.
    """

    name = "halves"
    explains = True
    needs_features = True
    since_format = 2
    adds = "the reproducibility of its rankings"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended, pair) for pair in range(spec.halves)]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        assert batch.shuffle is not None
        return plan_pair(folder.data, folder.spec.seed, batch.shuffle)

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        train_and_profile(output, job, checkpointer)
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {"profiles"} if can_be_halved(data) else set()

    def n_parts(self, spec: Spec) -> int:
        return FITS_A_PAIR

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.fit * TRAINING_SHARE / costs.training_share + costs.shapley + costs.pfi


def growth(spec: Spec) -> float:
    """How many times as many rows the study's own fits train on. Together they always see twice as many."""
    return max(2, (1 - 1 / spec.folds) / TRAINING_SHARE)


def can_be_halved(data: Dataset) -> bool:
    """Whether at least two classes have `MIN_PEOPLE_A_CLASS` people each."""
    return int((data.people_by_class >= MIN_PEOPLE_A_CLASS).sum()) >= 2


def plan_pair(data: Dataset, seed: int, pair: int) -> list[FitPlan]:
    """The fits of one pair of stratified halves, in which groups stay whole. Too few people give none."""
    if not can_be_halved(data):
        return []
    rng = generator(seed, Stream.HALVES_SPLIT, pair)
    half_of = assign_folds(data.study_labels, data.groups, 2, rng)
    fits = []
    for half in range(2):
        rows = np.flatnonzero(half_of == half)
        fold_of = folds_within(data.labels[rows], data.groups[rows], FOLDS, rng)
        for fold in range(FOLDS):
            fit_seed = seed_of(seed, Stream.HALVES, pair, half, fold)
            fits.append(FitPlan(FitKey(half, fold, 0), fit_seed, rows[fold_of != fold], rows[fold_of == fold]))
    # People who each have rows of several classes can be too uneven to spread over the folds.
    if any(len(fit.held_out) == 0 or len(np.unique(data.labels[fit.training])) < 2 for fit in fits):
        return []
    return fits


def train_and_profile(output: BatchOutput, job: Job, checkpointer: Checkpointer | None = None) -> None:
    """Record every kind of profile for each of the job's fits that does not diverge, and nothing else."""
    family = job.family(output.data)
    for split, model in trained_models(output.data, job, checkpointer):
        record_matrix_profiles(output, family, split, model)
        explainer = Explainer(output, split, model, job.explain, split.plan.explanation_seed)
        explainer.record_shapley()
        explainer.record_pfi()
