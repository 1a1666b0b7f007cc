"""The rows of each fit as model inputs, and the models that they train."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from analysis.arrays import Ints
from study.data.dataset import Dataset
from study.data.preprocessing.base import Inputs, Preprocessor
from study.fitting.jobs import FitPlan, Job
from trainables.core.protocols import Checkpointer, FittedModel, TrainingData

CHUNK_CELLS = 30_000_000  # of the training rows of fits that are in memory together
KEPT_CELLS = 20_000_000  # of the rows that a worker keeps for later batches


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
        prepared = _prepare(data, plan, job.stored[plan.key].preprocessor)
    elif plan.recurs and not data.kind.pixel_inputs:
        prepared = _prepare_once(data, job, plan)
    else:
        prepared = _prepare(data, plan, data.fit_preprocessor(plan.training, job.trial.params))
    training = TrainingData(prepared.training, job.labels[plan.training], plan.seed)
    return Split(plan, prepared.preprocessor, training, prepared.held_out, job.labels[plan.held_out])


class _Prepared(NamedTuple):
    preprocessor: Preprocessor
    training: Inputs
    held_out: Inputs


def _prepare(data: Dataset, plan: FitPlan, preprocessor: Preprocessor) -> _Prepared:
    training = preprocessor.transform(data, plan.training)
    return _Prepared(preprocessor, training, preprocessor.transform(data, plan.held_out))


def _prepare_once(data: Dataset, job: Job, plan: FitPlan) -> _Prepared:
    """Keep the splits that come first, while there is room. They recur in a cycle, so evicting one gains nothing."""
    settings = [job.trial.params.get(parameter.name) for parameter in data.kind.input_parameters]
    key = (hashlib.sha256(plan.training.tobytes() + plan.held_out.tobytes()).digest(), len(plan.training), *settings)
    kept = data.prepared_splits
    if key not in kept:
        prepared = _prepare(data, plan, data.fit_preprocessor(plan.training, job.trial.params))
        n_inputs = sum(len(split.preprocessor.feature_of) for split in (prepared, *kept.values()))
        if n_inputs * len(data.rows) > KEPT_CELLS:
            return prepared
        kept[key] = prepared
    preprocessor, training, held_out = kept[key]
    return _Prepared(preprocessor, training.copy("K"), held_out.copy("K"))  # a user's model may write to its rows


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
