"""A study's search with no trial stopped, in memory. Its figures are stored once, and rules are replayed on them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from analysis.arrays import Classes, Floats, Ints
from analysis.prototypes.diversity import coverage
from study.data.dataset import Dataset
from study.fitting.jobs import FitPlan, plan_folds
from study.metrics.evidence import FitEvidence
from study.metrics.registry import METRICS
from study.prepare import checked_request
from study.search.sampler import Sampler
from study.search.window import Window
from study.seeds import Stream
from study.storage.keys import FitKey, Trial
from trainables.core.family import Family
from trainables.core.fit import TrainingData

TRIALS = 30
FIGURES = ("accuracy", "diversity", "effective_rank", "rank_share")


@dataclass(frozen=True)
class FullSearch:
    """Every fit of every trial, with the defaults of a study of a table.

    Attributes
    ----------
    figures
        (trials, fits, `FIGURES`).
    predicted
        (trials, repeats, rows): the held-out predictions.
    prototypes_per_class
        (trials,).
    labels, people
        (rows,).
    folds
        (repeats, rows): the fold that holds each row out.
    test_accuracy
        (trials,): that of each refitted model on the test rows. Empty if there are none.
    """

    figures: Floats
    predicted: Classes
    prototypes_per_class: Ints
    labels: Ints
    people: Ints
    folds: Ints
    test_accuracy: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def n_splits(self) -> int:
        return self.figures.shape[1]

    @property
    def n_folds(self) -> int:
        return self.n_splits // len(self.folds)


def stored_search(path: Path, study: Mapping[str, Any]) -> FullSearch:
    """The search of the study with those fields. It is run only if the file does not hold it yet."""
    if not path.exists():
        search = run_search(study)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **asdict(search))
    with np.load(path) as arrays:
        return FullSearch(**arrays)


def run_search(study: Mapping[str, Any]) -> FullSearch:
    """The proposals, splits and seeds are those of a study. Only what no choice depends on is left unmeasured."""
    _, request = checked_request(study)
    manifest = request.manifest
    spec = manifest.spec
    data = request.data
    folds = np.array([request.folds["search", repeat] for repeat in range(spec.repeats)])
    plans = [
        plan for repeat in range(spec.repeats) for plan in plan_folds(spec, Stream.SEARCH, repeat, folds[repeat], [0])
    ]
    inputs = [_inputs(data, plan) for plan in plans]

    sampler = Sampler(spec, manifest.spaces, manifest.shape)
    trials = sampler.trials
    gains = {}
    figures = np.empty((TRIALS, len(plans), len(FIGURES)))
    predicted = np.empty((TRIALS, spec.repeats, data.n_study_rows), np.int8)
    for number in range(TRIALS):
        trial = sampler.propose({seen: gains[seen] for seen in Window.for_workers(spec).seen_by(number, gains)})
        for position, plan in enumerate(plans):
            fit = _fit(data, manifest.family(trial.model), trial, plan, *inputs[position])
            figures[number, position] = [_figure(name, fit) for name in FIGURES]
            predicted[number, plan.key.repeat, plan.held_out] = fit.predicted
        gains[number] = figures[number, :, :2].mean(axis=0).round(12).tolist()
    counts = np.array([trial.params["prototypes_per_class"] for trial in trials])
    return FullSearch(figures, predicted, counts, data.study_labels, data.groups, folds, _test_accuracy(data, trials))


def _figure(name: str, fit: FitEvidence) -> float:
    """As a study measures it. Diversity is taken without its random baseline, which costs as much as the fit."""
    if name == "diversity":
        geometry = fit.geometry
        owners = geometry.model.prototype_labels
        covered = coverage(fit.training.rows, fit.training.labels, geometry.points, geometry.training_distances, owners)
        if not np.isnan(covered):
            return covered
    return METRICS[name].compute(fit)


def _test_accuracy(data: Dataset, trials: list[Trial]) -> Floats:
    if not data.n_test_rows:
        return np.empty(0)
    study_rows, test_rows = np.split(np.arange(len(data.rows)), [data.n_study_rows])
    plan = FitPlan(FitKey(0, 0, 0), 0, study_rows, test_rows)
    inputs = _inputs(data, plan)
    fits = [_fit(data, data.kind.family(trial.model), trial, plan, *inputs) for trial in trials]
    return np.array([METRICS["accuracy"].compute(fit) for fit in fits])


def _inputs(data: Dataset, plan: FitPlan) -> tuple[Floats, Floats]:
    """The training rows and the held-out rows, which all trials share."""
    preprocessor = data.fit_preprocessor(plan.training)
    return preprocessor.transform(data, plan.training), preprocessor.transform(data, plan.held_out)


def _fit(data: Dataset, family: Family, trial: Trial, plan: FitPlan, rows: Floats, held_out: Floats) -> FitEvidence:
    training = TrainingData(rows, data.labels[plan.training], plan.seed)
    [fitted] = family.train([training], trial.params, "cpu")
    return FitEvidence(
        model=fitted.model,
        training=training,
        coarse_training=rows,
        coarse_held_out=held_out,
        span=fitted.span,
        held_out=held_out,
        labels=data.labels[plan.held_out],
        groups=np.full(len(held_out), -1),
        n_classes=len(data.classes),
    )
