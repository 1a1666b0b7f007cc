"""Spell a batch out as a job: everything that a worker needs beside the data."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Ints
from study.batches import Batch, Trial
from study.seeds import Stream, generator, seed_of
from study.spec import Explain
from study.splits import assign_folds, shuffle_labels
from study.store import FitKey, Folder, StoredFit


@dataclass(frozen=True)
class FitPlan:
    """One fit: its rows by position, and the seed of all its random numbers."""

    key: FitKey
    seed: int
    training: Ints
    held_out: Ints


@dataclass(frozen=True)
class Job:
    """With `stored` fits a job only explains them. Otherwise it trains, and explains if `explain` is given."""

    batch: Batch
    trial: Trial
    fits: tuple[FitPlan, ...]
    labels: Ints
    device: str
    explain: Explain | None
    stored: dict[FitKey, StoredFit] | None


def plan_job(folder: Folder, batch: Batch, trial: Trial) -> Job:
    spec, data = folder.spec, folder.data
    labels = data.labels
    if batch.purpose == "refit":
        rows = np.arange(len(labels))
        fits = [FitPlan(FitKey(0, 0, 0), seed_of(spec.seed, Stream.REFIT), rows[: data.size], rows[data.size :])]
    elif batch.shuffle is not None:
        rng = generator(spec.seed, Stream.SHUFFLE, batch.shuffle)
        labels = shuffle_labels(labels[: data.size], data.groups, rng)
        fold_of = assign_folds(labels, data.groups, spec.folds, rng)
        fits = _fits(folder, Stream.SHUFFLE, batch.shuffle, fold_of, seeds=1)
    else:
        stream = Stream.CONFIRM if batch.purpose == "confirm" else Stream.SEARCH
        folds = folder.splits.loc[folder.splits["purpose"] == stream.name.lower(), "fold"].to_numpy()
        by_repeat = enumerate(folds.reshape(spec.repeats, data.size))
        fits = [fit for repeat, fold_of in by_repeat for fit in _fits(folder, stream, repeat, fold_of, spec.seeds)]
    if batch.part is not None:
        fits = [fits[batch.part]]
    stored = folder.stored_fits(Batch("search", batch.trial, part=batch.part)) if batch.purpose == "explain" else None
    return Job(batch, trial, tuple(fits), labels, spec.device, spec.explain if batch.recipe else None, stored)


def _fits(folder: Folder, stream: Stream, repeat: int, fold_of: Ints, seeds: int) -> list[FitPlan]:
    return [
        FitPlan(
            FitKey(repeat, fold, seed),
            seed_of(folder.spec.seed, stream, repeat, fold, seed),
            np.flatnonzero(fold_of != fold),
            np.flatnonzero(fold_of == fold),
        )
        for fold in range(folder.spec.folds)
        for seed in range(seeds)
    ]
