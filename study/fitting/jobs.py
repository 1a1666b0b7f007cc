"""Spell a batch out as a job: everything that a worker needs beside the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.arrays import Ints
from study.config.spec import Explain
from study.data.splits import assign_folds, shuffle_labels
from study.seeds import Stream, generator, seed_of
from study.storage.folder import StoredFit, StudyFolder
from study.storage.keys import Batch, FitKey, Trial


@dataclass(frozen=True)
class FitPlan:
    """One fit: its rows by position, and the seed of its random numbers.

    Its explanation draws from `sampling` instead, if that is given.
    """

    key: FitKey
    seed: int
    training: Ints
    held_out: Ints
    sampling: int | None = None


@dataclass(frozen=True)
class Job:
    """With `stored` fits a job only explains them. Otherwise it trains, and explains if `explain` is given."""

    batch: Batch
    trial: Trial
    fits: tuple[FitPlan, ...]
    labels: Ints
    device: str
    score: str
    explain: Explain | None
    stored: dict[FitKey, StoredFit] | None


def plan_job(folder: StudyFolder, batch: Batch, trial: Trial) -> Job:
    spec, data = folder.spec, folder.data
    labels, rows = data.labels, np.arange(len(data.labels))
    refit = FitPlan(
        FitKey(0, 0, 0), seed_of(spec.seed, Stream.REFIT), rows[: data.n_study_rows], rows[data.n_study_rows :]
    )
    if batch.purpose == "refit":
        fits = [refit]
    elif batch.shuffle is not None:
        rng = generator(spec.seed, Stream.SHUFFLE, batch.shuffle)
        labels = shuffle_labels(data.study_labels, data.groups, rng)
        fits = _fits(folder, Stream.SHUFFLE, batch.shuffle, assign_folds(labels, data.groups, spec.folds, rng), [0])
    elif batch.purpose == "reseed":
        # Explained from the same random numbers as the confirmation's, so that only the training's seed differs.
        first, further = (_fits(folder, Stream.CONFIRM, 0, folder.folds("confirm")[0], [n]) for n in (0, spec.seeds))
        fits = [replace(fit, sampling=partner.seed) for fit, partner in zip(further, first, strict=True)]
    elif batch.purpose == "yardsticks":
        fits = [*_cross_validation(folder, Stream.SEARCH, [0]), *([refit] if len(refit.held_out) else [])]
    else:
        stream = Stream.CONFIRM if batch.purpose == "confirm" else Stream.SEARCH
        fits = _cross_validation(folder, stream, range(spec.seeds))
    if batch.part is not None and batch.size(spec) > 1:
        fits = [fits[batch.part]]
    searched = Batch("search", batch.trial, part=batch.part)
    stored = folder.stored_fits(searched) if batch.purpose in ("explain", "pfi") else None
    explain = spec.explain if batch.explain_key else None
    return Job(batch, trial, tuple(fits), labels, spec.device, spec.objectives[0], explain, stored)


def _cross_validation(folder: StudyFolder, stream: Stream, seeds: Sequence[int]) -> list[FitPlan]:
    by_repeat = enumerate(folder.folds(stream.name.lower()))
    return [fit for repeat, fold_of in by_repeat for fit in _fits(folder, stream, repeat, fold_of, seeds)]


def _fits(folder: StudyFolder, stream: Stream, repeat: int, fold_of: Ints, seeds: Sequence[int]) -> list[FitPlan]:
    return [
        FitPlan(
            FitKey(repeat, fold, seed),
            seed_of(folder.spec.seed, stream, repeat, fold, seed),
            np.flatnonzero(fold_of != fold),
            np.flatnonzero(fold_of == fold),
        )
        for fold in range(folder.spec.folds)
        for seed in seeds
    ]
