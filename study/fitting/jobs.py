"""A batch spelled out as a job: everything that a worker needs beside the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from analysis.arrays import Ints
from analysis.performance.stopping import Bar
from study.config.spec import Explain, Spec
from study.data.dataset import Dataset
from study.seeds import Stream, seed_of
from study.storage.folder import StoredFit, StudyFolder
from study.storage.keys import Batch, FitKey, Trial
from trainables.adapters.user.family import UserModel
from trainables.core.family import Family


@dataclass(frozen=True)
class FitPlan:
    """One fit: its rows by position, and the seed of its random numbers.

    Its explanation draws from the seed `sampling` instead, if that is given. `recurs` tells that other batches have
    the same rows, so that a worker does well to keep them.
    """

    key: FitKey
    seed: int
    training: Ints
    held_out: Ints
    sampling: int | None = None
    recurs: bool = False

    @property
    def explanation_seed(self) -> int:
        """The seed of the rows and shuffles that explain the fit."""
        return self.seed if self.sampling is None else self.sampling


@dataclass(frozen=True)
class Stopping:
    """The `bar` that a trial must clear to go on, the numbers of the `rivals` that set it, and its `objectives`."""

    bar: Bar
    rivals: tuple[int, ...]
    objectives: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    """The work of one batch.

    Attributes
    ----------
    batch, trial, fits
        What to store, the configuration, and the fits to make.
    labels
        The class number of each row, which a stage may have shuffled.
    device, score, explain, objectives
        From the spec.
    stored
        The fits of the trial's search, for a stage that reads them.
    user_model
        What is known of the trial's model, if that is the user's.
    stopping
        For the search of a trial that may be stopped early.
    """

    batch: Batch
    trial: Trial
    fits: tuple[FitPlan, ...]
    labels: Ints
    device: str
    score: str
    explain: Explain
    stored: dict[FitKey, StoredFit]
    user_model: UserModel | None = None
    stopping: Stopping | None = None
    objectives: tuple[str, ...] = ()

    def family(self, data: Dataset) -> Family:
        """The family of the trial's model, as it is on those data."""
        return (
            data.kind.family(self.trial.model)
            if self.user_model is None
            else data.kind.adapted(self.user_model.family())
        )


def by_split(job: Job) -> list[Job]:
    """The job cut into one for each split, with all the seeds of that split."""
    splits = groupby(job.fits, lambda plan: (plan.key.repeat, plan.key.fold))
    return [replace(job, fits=tuple(fits)) for _, fits in splits]


def plan_folds(spec: Spec, stream: Stream, repeat: int, fold_of: Ints, seeds: Sequence[int]) -> list[FitPlan]:
    """The fits of one cross-validation, in which `fold_of` gives the fold that holds each row out."""
    fits = []
    for fold in range(spec.folds):
        training = np.flatnonzero(fold_of != fold)
        held_out = np.flatnonzero(fold_of == fold)
        for seed in seeds:
            key = FitKey(repeat, fold, seed)
            fits.append(FitPlan(key, seed_of(spec.seed, stream, *key), training, held_out))
    return fits


def plan_stored_splits(folder: StudyFolder, stream: Stream, seeds: Sequence[int]) -> list[FitPlan]:
    """The fits of every repeat of the search's or the confirmation's splits."""
    fits = []
    for repeat, fold_of in enumerate(folder.folds(stream.name.lower())):
        fits += plan_folds(folder.spec, stream, repeat, fold_of, seeds)
    return [replace(fit, recurs=True) for fit in fits]


def plan_whole(folder: StudyFolder) -> FitPlan:
    """The fit on all of the study's rows, which holds out the test rows."""
    positions = np.arange(len(folder.data.rows))
    n_study_rows = folder.data.n_study_rows
    seed = seed_of(folder.spec.seed, Stream.REFIT)
    return FitPlan(FitKey(0, 0, 0), seed, positions[:n_study_rows], positions[n_study_rows:])


def plan_splits_and_test(folder: StudyFolder, stream: Stream) -> list[FitPlan]:
    """One fit for each stored split, and the fit on all rows if there are test rows for it to score."""
    fits = plan_stored_splits(folder, stream, seeds=[0])
    if folder.data.n_test_rows:
        fits.append(plan_whole(folder))
    return fits
