"""What a worker does with a job: train, score and explain its fits, and return the batch's files."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis import diversity, profiles, scores
from analysis.arrays import Floats, Ints
from study.coding import Coding
from study.dataset import Dataset
from study.jobs import FitPlan, Job
from study.scoring import MEASURES
from study.seeds import Stream, generator
from study.spec import Explain
from study.store import FitKey, batch_files
from trainables.contract import Arrays, Fitted, Model, Problem
from trainables.families import FAMILIES

PFI_ROWS = 2000


@dataclass(frozen=True)
class Split:
    """A fit's rows, coded as its training part dictates."""

    plan: FitPlan
    coding: Coding
    training: Problem
    rows: Floats
    labels: Ints

    @classmethod
    def of(cls, data: Dataset, job: Job, plan: FitPlan) -> "Split":
        training, held_out = data.features.iloc[plan.training], data.features.iloc[plan.held_out]
        coding = Coding.fit(training) if job.stored is None else job.stored[plan.key].coding
        problem = Problem(coding.apply(training), job.labels[plan.training], plan.seed)
        return cls(plan, coding, problem, coding.apply(held_out), job.labels[plan.held_out])


class Record:
    """The tables and models of a batch, filled fit by fit."""

    def __init__(self, data: Dataset, job: Job) -> None:
        self.data, self.family = data, FAMILIES[job.trial.model]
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
            self.models[split.plan.key] = model.arrays()
            measures |= self._diversity(split, model)
            if len(split.rows):
                predicted = model.predict(split.rows)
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

    def explain(self, split: Split, model: Model, settings: Explain, by_row: bool) -> None:
        """Record a fit's Shapley and PFI profiles, and its Shapley values if `by_row`."""
        names, feature_of = self.data.features.columns, split.coding.feature_of
        rng = generator(split.plan.seed, Stream.SHAPLEY)
        background = split.training.rows[_sample(len(split.training.rows), settings.background, rng)]
        picked = _sample(len(split.rows), settings.rows, rng)
        pairs = None if len(names) <= settings.exact_features else settings.pairs
        shapley = model.shapley(split.rows[picked], split.labels[picked], background, feature_of, pairs, rng)
        games = {
            "shap_cost": (shapley.cost, shapley.cost_error),
            "shap_out": (shapley.out, shapley.out_error),
        }
        for kind, (values, errors) in games.items():
            self._profile(split, kind, np.abs(values).mean(axis=0), np.linalg.norm(errors, axis=0) / len(errors))
            if by_row:
                cells = {
                    "row": split.plan.held_out[picked].repeat(len(names)),
                    "feature": np.tile(names, len(picked)),
                }
                self._add("shapley", split, profile=kind, **cells, value=values.ravel(), error=errors.ravel())

        rng = generator(split.plan.seed, Stream.PFI)
        picked = _sample(len(split.rows), PFI_ROWS, rng)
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

    def _diversity(self, split: Split, model: Model) -> dict[str, float]:
        rows, labels, rng = (
            split.training.rows,
            split.training.labels,
            generator(split.plan.seed, Stream.DIVERSITY),
        )
        measured = diversity.measure(rows, labels, model.embed(rows), model.prototypes, model.prototype_labels, rng)
        return {**asdict(measured), "diversity": measured.diversity}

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
        models += [family.restore(job.stored[plan.key].arrays, job.trial.params) for plan in job.fits]
    else:
        outcomes = family.train([split.training for split in splits], job.trial.params, job.device)
        for split, fitted in zip(splits, outcomes, strict=True):
            record.score(split, fitted)
            models.append(fitted.model)
    for split, model in zip(splits, models, strict=True):
        if job.explain is not None and model is not None:
            record.explain(split, model, job.explain, by_row=job.batch.purpose != "shuffle")
    return record.files()


def _sample(count: int, most: int, rng: np.random.Generator) -> Ints:
    return np.sort(rng.permutation(count)[:most])
