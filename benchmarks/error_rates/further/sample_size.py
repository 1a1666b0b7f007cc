"""The learning curve and the instability of predictions, against models of other samples from the same population."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from analysis.clinical.instability import mean_over_people
from analysis.clinical.panels import ScoredModel
from analysis.performance.auc import auc
from benchmarks.error_rates.designs import DESIGNS, Design, leading
from benchmarks.error_rates.further.memory import (
    POPULATION_SEED,
    MemoryFolder,
    WholeModel,
    holds,
    population_of,
)
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MIN_COVERAGE
from study.fitting.jobs import FitPlan, plan_whole
from study.fitting.stages.clinical.bootstrap import Bootstrap
from study.fitting.stages.clinical.learning_curve import SHARES, FewerPeople
from study.results.topics.clinical.further import held_out_by_rows
from study.results.topics.clinical.instability import MIN_MODELS, instability_of
from study.results.topics.clinical.learning_curve import HALF
from study.results.topics.scores import FRESH, TEST
from study.storage.class_scores import scores_in
from study.storage.folder import StudyFolder
from study.storage.keys import Batch

NOISE = Design("noise, 100 people", 100, leading())
WITH_SIGNAL = [design for design in DESIGNS if design.name in ("60 people", "wide", "grouped rows")]
TRAINING_SHARE = 0.8  # of five folds
LEVEL = 0.05


class _HalfOfThePeople(FewerPeople):
    """The only share that the claim rests on."""

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return [fit for fit in super().plan(folder, batch) if SHARES[fit.key.seed] == HALF]


class _Refits(WholeModel):
    """Models of the first quarter, the first half and all of a table's people, each scored on the population."""

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        whole = plan_whole(folder)
        people = folder.data.groups
        return [
            replace(whole, key=whole.key._replace(seed=step), training=np.flatnonzero(people <= share * people.max()))
            for step, share in enumerate((0.25, 0.5, 1))
        ]


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in (NOISE, *WITH_SIGNAL):
        yield from curve_lines(design, seeds)
    for design in WITH_SIGNAL:
        yield from instability_lines(design, seeds)


def curve_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    """The true gains are means over fresh samples, since the claim is about a size of sample."""
    population = population_of(design)
    halved = []
    true_areas = []
    for seed in seeds:
        folder = MemoryFolder(design.draw(seed), seed=seed)
        half, whole = (held_out_by_rows(folder, folder.scores(stage)) for stage in (_HalfOfThePeople(), WholeModel()))
        halved.append(ScoredModel.against(half[FRESH], whole[FRESH]))
        true_areas.append(_true_curve(design, seed, population))
    last_gains, next_gains = np.diff(true_areas).T

    is_noise = not any(design.shifts)
    truth = 0.0 if is_noise else float(last_gains.mean())
    covered = [holds(found.difference, -truth) for found in halved]
    yield Line("interval of the gain", design.name, f"{truth:.3f}", covered, low=MIN_COVERAGE)
    is_rising = [found.is_worse for found in halved]
    next_gain = "no gain" if is_noise else f"twice as many gain {next_gains.mean():.3f}"
    yield Line("more people would probably help", design.name, next_gain, is_rising, high=LEVEL if is_noise else None)


def instability_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    """The truth compares the refitted and calibrated models of successive tables, on the population."""
    population = population_of(design)
    differences, disagreements, models = [], [], []
    for seed in seeds:
        folder = MemoryFolder(design.draw(seed), population, seed=seed)
        found = instability_of(folder, [folder.scores(Bootstrap(), number) for number in range(MIN_MODELS)])
        differences.append(mean_over_people(found.differences, folder.data.groups))
        disagreements.append(mean_over_people(found.disagreements, folder.data.groups))
        models.append(held_out_by_rows(folder, folder.scores(WholeModel()))[TEST])

    pairs = list(itertools.pairwise(models))
    difference = np.mean([np.abs(one.probabilities - other.probabilities).sum(axis=-1) / 2 for one, other in pairs])
    disagreement = np.mean([one.predicted != other.predicted for one, other in pairs])
    yield Line("difference in probability", design.name, f"{difference:.3f}", differences)
    yield Line("disagreement in class", design.name, f"{disagreement:.3f}", disagreements)


def _true_curve(design: Design, seed: int, population: pd.DataFrame) -> list[float]:
    """The AUC after half as many people as a fold trains on, after as many, and after twice as many."""
    doubled = design.draw(seed + POPULATION_SEED + 1, round(2 * TRAINING_SHARE * design.n_people))
    folder = MemoryFolder(doubled, population, seed=seed)
    labels = folder.data.labels[folder.data.n_study_rows :]
    by_step = folder.scores(_Refits()).groupby("seed")
    return [auc(labels, log_softmax(scores_in(scores, folder.data), axis=1)) for _, scores in by_step]
