"""The intervals of a study whose score is the AUC or the likelihood. The truth is scikit-learn's, on the population."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn import metrics

from analysis.clinical.held_out import HeldOut
from analysis.performance.score_intervals import ScoreInterval
from analysis.performance.selection_bias import corrected_scores
from benchmarks.error_rates.clinical import Case, Sample, true_auc
from benchmarks.error_rates.designs import DESIGNS, Design, leading
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MAX_COVERAGE, MIN_COVERAGE
from benchmarks.error_rates.searches import Setting
from study.metrics.registry import probability_scores

_SHARED = ("60 people", "three classes", "unequal classes", "grouped rows")
SETTINGS = (
    *(Setting(design) for design in DESIGNS if design.name in _SHARED),
    Setting(Design("noise, 100 people", 100, leading())),
)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for setting in SETTINGS:
        yield from setting_lines(setting, seeds)


def setting_lines(setting: Setting, seeds: Sequence[int]) -> Iterator[Line]:
    """The search takes the best of its trials, which leaves more luck to correct than a study's rule does."""
    covered = defaultdict(list)
    for seed in seeds:
        for claim, interval, truth in _intervals(setting, seed):
            covered[claim].append(interval.low <= truth <= interval.high)
    for claim, outcomes in covered.items():
        yield Line(claim, setting.design.name, "on the population", outcomes, MIN_COVERAGE, MAX_COVERAGE)


def _intervals(setting: Setting, seed: int) -> Iterator[tuple[str, ScoreInterval, float]]:
    sample = Sample(Case(setting), seed)
    search_splits = sample.draw_splits()
    trials = [sample.cross_validate(sample.gmlvq(params), search_splits) for params in setting.trials]
    for name, score in probability_scores().items():
        by_trial = [score.of_rows(trial.cross_fitted) for trial in trials]
        best = int(np.argmax([found.score for found in by_trial]))
        rows = by_trial[best].rows
        values = np.stack([found.values for found in by_trial])
        by_rows, by_classes = corrected_scores(
            rows, values, lambda drawn: int(drawn.argmax()), best, setting.folds, sample.rng
        )

        evidence = sample.evidence(sample.gmlvq(setting.trials[best]), sample.draw_splits())
        truth = true_auc(evidence.population) if name == "auc" else _true_likelihood(evidence.population)
        yield f"{name}, corrected", by_classes if rows.balanced else by_rows, truth
        yield f"{name}, fresh splits", score.of_rows(evidence.out_of_fold.cross_fitted).interval(setting.folds), truth
        yield f"{name}, test rows", score.of_rows(evidence.test).interval(folds=1), truth


def _true_likelihood(population: HeldOut) -> float:
    return float(np.exp(-metrics.log_loss(population.labels, population.probabilities[0])))
