"""The rows of each fit as model inputs, and the models that they train."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from analysis.arrays import Ints
from study.data.dataset import Dataset
from study.data.preprocessing.base import Inputs, Preprocessor
from study.fitting.jobs import FitPlan, Job
from trainables.core.protocols import Checkpointer, FittedModel, TrainingData

CHUNK_CELLS = 30_000_000  # of the training rows of fits that are in memory together


@dataclass(frozen=True)
class Split:
    """Both parts of a fit's rows, through a preprocessor that has seen only the training part."""

    plan: FitPlan
    preprocessor: Preprocessor
    training: TrainingData
    held_out: Inputs
    held_out_labels: Ints


def make_split(data: Dataset, job: Job, plan: FitPlan) -> Split:
    """A stored fit keeps the preprocessor that it was trained with."""
    if plan.key in job.stored:
        preprocessor = job.stored[plan.key].preprocessor
    else:
        preprocessor = data.fit_preprocessor(plan.training, job.trial.params)
    training = TrainingData(preprocessor.transform(data, plan.training), job.labels[plan.training], plan.seed)
    held_out = preprocessor.transform(data, plan.held_out)
    return Split(plan, preprocessor, training, held_out, job.labels[plan.held_out])


def splits_in_chunks(data: Dataset, job: Job) -> Iterator[list[Split]]:
    """A job's splits, as many at a time as fit in memory with ease. Each list is emptied before the next is made."""
    chunk: list[Split] = []
    for plan in job.fits:
        chunk.append(make_split(data, job, plan))
        cells_a_split = len(plan.training) * len(chunk[-1].preprocessor.feature_of)
        is_full = (len(chunk) + 1) * cells_a_split > CHUNK_CELLS
        if is_full or plan is job.fits[-1]:
            yield chunk
            chunk.clear()


def trained_models(data: Dataset, job: Job, checkpointer: Checkpointer | None) -> Iterator[tuple[Split, FittedModel]]:
    """Train the job's trial, and yield each split with its model. A fit that diverges is left out."""
    family = job.family(data)
    for splits in splits_in_chunks(data, job):
        problems = [replace(split.training, checkpointer=checkpointer) for split in splits]
        outcomes = family.train(problems, job.trial.params, job.device)
        for split, fitted in zip(splits, outcomes, strict=True):
            if fitted.model is not None:
                yield split, fitted.model
