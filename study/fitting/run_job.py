"""What a worker does with a job: train, score and explain its fits, and return the batch's files."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, by_block
from analysis.explanations import profiles
from analysis.explanations.correlated_features import clusters
from analysis.explanations.permutation import permutation_importance
from analysis.explanations.profiles import GAMES
from analysis.performance import scores
from study.config.spec import Explain
from study.data.dataset import Dataset
from study.data.preprocessing import PixelPreprocessor, TablePreprocessor
from study.fitting.jobs import FitPlan, Job
from study.fitting.prototype_measures import Measured, shapley_values, watcher
from study.seeds import Stream, generator, sample, seed_of
from study.storage.folder import batch_files
from study.storage.keys import FitKey
from study.storage.trial_scores import MEASURES
from trainables.core.images import Pixels
from trainables.core.protocols import Arrays, Checkpointer, Fitted, FittedModel, TrainingData
from trainables.registry import FAMILIES

CHUNK_CELLS = 30_000_000  # of the training rows of fits that train together


@dataclass(frozen=True)
class Split:
    """A fit's rows, coded as its training part dictates."""

    plan: FitPlan
    coding: TablePreprocessor | PixelPreprocessor
    training: TrainingData
    rows: Floats | Pixels
    labels: Ints

    @classmethod
    def of(cls, data: Dataset, job: Job, plan: FitPlan) -> "Split":
        coding = data.coding(plan.training) if job.stored is None else job.stored[plan.key].coding
        problem = TrainingData(data.coded(coding, plan.training), job.labels[plan.training], plan.seed)
        rows, labels = data.coded(coding, plan.held_out), job.labels[plan.held_out]
        if job.batch.purpose in ("search", "confirm"):
            problem = replace(problem, watch=watcher(problem, rows, labels))
        elif job.batch.purpose == "refit":  # a curve of the test rows would invite choosing an epoch by them
            problem = replace(problem, watch=watcher(problem, rows[:0], labels[:0]))
        return cls(plan, coding, problem, rows, labels)


class Record:
    """The tables and models of a batch, filled fit by fit."""

    def __init__(self, data: Dataset, job: Job) -> None:
        self.data, self.family = data, FAMILIES[job.trial.model].on(images=data.images is not None)
        self.job, self.purpose = job, job.batch.purpose
        self.tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self.models: dict[FitKey, Arrays] = {}

    def files(self) -> dict[str, bytes]:
        return batch_files({name: pd.concat(parts) for name, parts in self.tables.items()}, self.models)

    def score(self, split: Split, fitted: Fitted) -> None:
        """Record a fit, with its predictions, measures and cheap profiles unless it diverged."""
        model, classes = fitted.model, np.array(self.data.classes)
        measures = dict.fromkeys(MEASURES, np.nan)
        recalls = np.full(len(classes), np.nan)
        if model is not None:
            held_out = by_block(model.embed, split.rows)
            self.models[split.plan.key] = dict(model.arrays())
            if len(model.prototypes):
                measures |= self._prototypes(split, Measured.of(model, split.plan, split.training, held_out))
            if len(split.rows):
                predicted = model.classify(held_out)
                recalls = scores.recalls(split.labels, predicted, len(classes))
                measures["accuracy"] = float(np.mean(predicted == split.labels))
                measures["balanced_accuracy"] = scores.balanced_accuracy(recalls[None])
                labels = {"label": classes[split.labels], "predicted": classes[predicted]}
                self._add("predictions", split, row=split.plan.held_out, **labels)
            if "cip" in self.family.profiles:
                rank = profiles.effective_rank(model.omega)
                measures |= {"effective_rank": rank, "rank_share": rank / fitted.span}
                self._profile(split, "cip", profiles.cip(model.omega, split.coding.feature_of))
                self._profile(split, "relevance", profiles.relevance(model.omega, split.coding.feature_of))
        if fitted.history:
            self._add("epochs", split, **{name: [e[name] for e in fitted.history] for name in fitted.history[0]})
        self._add(
            "fits",
            split,
            status=["failed" if model is None else "complete"],
            **measures,
            converged=fitted.converged,
            steps=fitted.steps,
            loss=fitted.loss,
            device=fitted.device,
            recalls=[recalls],
            coding=split.coding.to_json(),
        )

    def _prototypes(self, split: Split, measured: Measured) -> dict[str, float]:
        """Record what the batch's purpose needs of a fit's prototypes, and return their diversity."""
        arrays, labels = self.models[split.plan.key], np.array(self.data.classes)[measured.model.prototype_labels]
        if self.purpose not in ("shuffle", "reseed"):
            arrays["assigned"] = measured.assigned(self.data.n_study_rows)
            self._add("prototypes", split, label=labels, **measured.prototypes())
        if self.purpose == "search":
            arrays |= measured.neighbours() | ({} if any(split.plan.key) else measured.latent_map())
        return measured.diversity(self.data.first_groups)

    def explain(self, split: Split, model: FittedModel, settings: Explain) -> None:
        """Record a fit's PFI and Shapley values, as far as the batch's purpose needs them."""
        seed = split.plan.seed if split.plan.sampling is None else split.plan.sampling
        if self.purpose != "pfi":
            self._shapley(split, model, settings, seed, "profiles")
        self._pfi(split, model, settings, seed, "profiles")
        if self.purpose == "reseed":
            self._shapley(split, model, settings, seed_of(seed, Stream.RESAMPLE), "resampled")
            self._pfi(split, model, settings, seed_of(seed, Stream.RESAMPLE), "resampled")

    def _shapley(self, split: Split, model: FittedModel, settings: Explain, seed: int, table: str) -> None:
        names, feature_of = self.data.features.columns, split.coding.feature_of
        rng = generator(seed, Stream.SHAPLEY)
        picked = sample(len(split.rows), settings.rows, rng)
        rows, labels = split.rows[picked], split.labels[picked]
        shapley = shapley_values(model, feature_of, rows, labels, split.training.rows, settings, rng)
        for kind in GAMES:
            values, errors = shapley.of(kind)
            error = np.linalg.norm(errors, axis=0) / len(errors)
            self._profile(split, kind, np.abs(values).mean(axis=0), error, table)
            if self.purpose in ("confirm", "explain"):
                cells = {
                    "row": split.plan.held_out[picked].repeat(len(names)),
                    "feature": names[np.tile(np.arange(len(names)), len(picked))],
                }
                self._add("shapley", split, profile=kind, **cells, value=values.ravel(), error=errors.ravel())

    def _pfi(self, split: Split, model: FittedModel, settings: Explain, seed: int, table: str) -> None:
        """The profile, and for the fits of the search the tested importance of each feature and cluster."""
        names, judged = self.data.features.columns.to_numpy(object), self.purpose in ("explain", "pfi")
        members = [*np.arange(len(names))[:, None], *(self.clusters if judged else [])]
        rng = generator(seed, Stream.PFI)
        picked = sample(len(split.rows), settings.pfi_rows, rng)
        given = (split.rows[picked], split.labels[picked], split.coding.feature_of, members)
        rises = {
            score: permutation_importance(
                model.loss_increase(score, *given),
                len(picked),
                split.training.rows,
                settings.pfi_repeats,
                copy.deepcopy(rng),
            )
            for score in {settings.pfi_score, *["cost"] * judged}
        }
        by_repeat = pd.DataFrame(rises[settings.pfi_score].by_repeat[: len(names)].T)
        self._profile(split, "pfi", by_repeat.mean().to_numpy(), by_repeat.sem().to_numpy(), table)
        if judged:
            self._add(
                "importance",
                split,
                features=[names[own].tolist() for own in members],
                value=rises["cost"].by_repeat.mean(axis=1),
                p_value=rises["cost"].p_values(self.data.groups[split.plan.held_out[picked]]),
            )

    @cached_property
    def clusters(self) -> list[Ints]:
        """Patches have none: their brightness does not tell whether they show the same."""
        least = self.job.explain and self.job.explain.correlation
        return clusters(self.data.study_features, least) if least and self.data.images is None else []

    def _profile(
        self, split: Split, kind: str, values: Floats, errors: Floats | float = 0.0, table: str = "profiles"
    ) -> None:
        self._add(table, split, profile=kind, feature=self.data.features.columns, value=values, error=errors)

    def _add(self, table: str, split: Split, **columns: Any) -> None:
        self.tables[table].append(pd.DataFrame({**split.plan.key._asdict(), **columns}))


def failed_files(job: Job, classes: int, reason: str) -> dict[str, bytes]:
    """The batch of a job that could not be run."""
    unknown: dict[str, Any] = {
        **dict.fromkeys(MEASURES, np.nan),
        "converged": False,
        "steps": 0,
        "loss": np.nan,
        "device": "",
    }
    unknown |= {"recalls": np.full(classes, np.nan), "coding": "", "reason": reason}
    return batch_files(
        {"fits": pd.DataFrame({**own.key._asdict(), "status": "failed", **unknown} for own in job.fits)}, {}
    )


def run_job(data: Dataset, job: Job, checkpointer: Checkpointer | None = None) -> dict[str, bytes]:
    """The files of the job's batch. They depend on nothing but the data and the job. A lone fit may use the keeper."""
    if job.batch.purpose == "yardsticks":
        from study.fitting.baselines import (
            score_yardsticks,  # scikit-learn is slow to import, and only one batch needs it
        )

        parts = [score_yardsticks(data, plan, job.score == "balanced_accuracy") for plan in job.fits]
        return batch_files({"yardsticks": pd.concat(parts)}, {})
    record = Record(data, job)
    for splits in _chunks(data, job):
        _run(record, job, splits, checkpointer if len(job.fits) == 1 else None)
        splits.clear()  # before the next are coded
    return record.files()


def run_on_cpu(data: Dataset, job: Job, checkpointer: Checkpointer | None = None) -> dict[str, bytes]:
    """For a worker that was granted no GPU, and so need not import torch to look for one."""
    return run_job(data, replace(job, device="cpu"), checkpointer)


def _chunks(data: Dataset, job: Job) -> Iterator[list[Split]]:
    """A job's fits, as many at a time as fit in memory with ease."""
    splits: list[Split] = []
    for plan in job.fits:
        splits.append(Split.of(data, job, plan))
        cells = len(plan.training) * len(splits[-1].coding.feature_of)
        if (len(splits) + 1) * cells > CHUNK_CELLS or plan is job.fits[-1]:
            yield splits
            splits = []


def _run(record: Record, job: Job, splits: list[Split], checkpointer: Checkpointer | None) -> None:
    family = FAMILIES[job.trial.model]
    models: list[FittedModel | None] = []
    if job.stored is not None:
        models += [family.restore(job.stored[own.plan.key].arrays, job.trial.params, job.device) for own in splits]
    else:
        outcomes = family.train(
            [replace(own.training, checkpointer=checkpointer) for own in splits], job.trial.params, job.device
        )
        for split, fitted in zip(splits, outcomes, strict=True):
            record.score(split, fitted)
            models.append(fitted.model)
    for split, model in zip(splits, models, strict=True):
        if job.explain is not None and model is not None:
            record.explain(split, model, job.explain)
