"""What a worker does with a job: train, score and explain its fits, and return the batch's files."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis import profiles, scores
from analysis.arrays import Floats, Ints
from study.coding import Coding, PatchCoding
from study.dataset import Dataset
from study.jobs import FitPlan, Job
from study.measuring import Measured, watcher
from study.scoring import MEASURES
from study.seeds import Stream, generator, sample
from study.spec import Explain
from study.store import FitKey, batch_files
from trainables.contract import Arrays, Fitted, Model, Problem
from trainables.families import FAMILIES
from trainables.pixels import Pixels


@dataclass(frozen=True)
class Split:
    """A fit's rows, coded as its training part dictates."""

    plan: FitPlan
    coding: Coding | PatchCoding
    training: Problem
    rows: Floats | Pixels
    labels: Ints

    @classmethod
    def of(cls, data: Dataset, job: Job, plan: FitPlan) -> "Split":
        coding = data.coding(plan.training) if job.stored is None else job.stored[plan.key].coding
        problem = Problem(data.coded(coding, plan.training), job.labels[plan.training], plan.seed)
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
        self.shuffled = job.batch.purpose == "shuffle"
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
            measured = Measured.of(model, split.plan, split.training, split.rows)
            measures |= measured.diversity(self.data.first_groups)
            self.models[split.plan.key] = arrays = dict(model.arrays())
            if not self.shuffled:
                arrays["assigned"] = measured.assigned(self.data.size)
                self._add("prototypes", split, label=classes[model.prototype_labels], **measured.prototypes())
            if len(split.rows):
                predicted = model.classify(measured.held_out)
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

    def explain(self, split: Split, model: Model, settings: Explain) -> None:
        """Record a fit's Shapley and PFI profiles, and its Shapley values unless the labels are shuffled."""
        names, feature_of = self.data.features.columns, split.coding.feature_of
        rng = generator(split.plan.seed, Stream.SHAPLEY)
        background = split.training.rows[sample(len(split.training.rows), settings.background, rng)]
        picked = sample(len(split.rows), settings.rows, rng)
        pairs = None if len(names) <= settings.exact_features else settings.pairs
        shapley = model.shapley(split.rows[picked], split.labels[picked], background, feature_of, pairs, rng)
        games = {
            "shap_cost": (shapley.cost, shapley.cost_error),
            "shap_out": (shapley.out, shapley.out_error),
        }
        for kind, (values, errors) in games.items():
            self._profile(split, kind, np.abs(values).mean(axis=0), np.linalg.norm(errors, axis=0) / len(errors))
            if not self.shuffled:
                cells = {
                    "row": split.plan.held_out[picked].repeat(len(names)),
                    "feature": np.tile(names, len(picked)),
                }
                self._add("shapley", split, profile=kind, **cells, value=values.ravel(), error=errors.ravel())

        rng = generator(split.plan.seed, Stream.PFI)
        picked = sample(len(split.rows), settings.pfi_rows, rng)
        labels = split.labels[picked]

        def loss(rows: Floats) -> float:
            return float(
                np.mean(model.cost(rows, labels) if settings.pfi_score == "cost" else model.predict(rows) != labels)
            )

        rises = pd.DataFrame(
            profiles.permutation_importance(
                loss, split.rows[picked], split.training.rows, feature_of, settings.pfi_repeats, rng
            )
        )
        self._profile(split, "pfi", rises.mean().to_numpy(), rises.sem().to_numpy())

    def _profile(self, split: Split, kind: str, values: Floats, errors: Floats | float = 0.0) -> None:
        self._add("profiles", split, profile=kind, feature=self.data.features.columns, value=values, error=errors)

    def _add(self, table: str, split: Split, **columns: Any) -> None:
        self.tables[table].append(pd.DataFrame({**split.plan.key._asdict(), **columns}))


def run_job(data: Dataset, job: Job) -> dict[str, bytes]:
    """The files of the job's batch. They depend on nothing but the arguments."""
    record, family = Record(data, job), FAMILIES[job.trial.model]
    splits = [Split.of(data, job, plan) for plan in job.fits]
    models: list[Model | None] = []
    if job.stored is not None:
        models += [family.restore(job.stored[plan.key].arrays, job.trial.params, job.device) for plan in job.fits]
    else:
        outcomes = family.train([split.training for split in splits], job.trial.params, job.device)
        for split, fitted in zip(splits, outcomes, strict=True):
            record.score(split, fitted)
            models.append(fitted.model)
    for split, model in zip(splits, models, strict=True):
        if job.explain is not None and model is not None:
            record.explain(split, model, job.explain)
    return record.files()
