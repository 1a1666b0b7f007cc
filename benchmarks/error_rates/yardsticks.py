"""Whether the intervals of the yardsticks hold their true scores. The fits are those of a study's own stage."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.performance.score_intervals import cross_validation_interval
from benchmarks.error_rates.designs import DESIGNS, Design
from benchmarks.error_rates.features import fitted_profiles
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MAX_COVERAGE, MIN_COVERAGE
from study.config.spec import Spec
from study.fitting.jobs import FitPlan
from study.fitting.stages.yardsticks import Yardsticks
from study.storage.keys import FitKey
from study.storage.trial_scores import scored_rows

SPEC = Spec(folds=3)
POPULATION = 3000  # people
POPULATION_SEEDS = 10_000_000  # added to a table's seed
TRIED = ("60 people", "200 people", "unequal classes", "grouped rows")


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in DESIGNS:
        if design.name in TRIED:
            yield from design_lines(design, seeds)


def design_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    """One line for each yardstick."""
    covered = defaultdict(list)
    for seed in seeds:
        for name, is_covered in _covered(design, seed).items():
            covered[name].append(is_covered)
    for name, outcomes in covered.items():
        yield Line(f"interval of accuracy: {name}", design.name, "on new people", outcomes, MIN_COVERAGE, MAX_COVERAGE)


def _covered(design: Design, seed: int) -> dict[str, bool]:
    """Whether each yardstick's interval holds what it scores, refitted, on a population that is given as test rows."""
    table = design.draw(seed)
    population = design.draw(seed + POPULATION_SEEDS, POPULATION)
    both = fitted_profiles.read(design, pd.concat([table, population], ignore_index=True))
    positions = np.arange(len(both.rows))
    is_test = positions >= len(table)
    both = replace(both, rows=both.rows.assign(test=is_test))

    sample = fitted_profiles.read(design, table)
    plans = fitted_profiles.plan_cross_validation(sample, sample.labels, SPEC, np.random.default_rng(seed))
    plans.append(FitPlan(FitKey(0, 0, 0), seed, positions[~is_test], positions[is_test]))
    files = Yardsticks().run(both, fitted_profiles.job_of(plans, both.labels), None).files()

    rows = scored_rows(sample, "accuracy")
    covered = {}
    for name, fits in pd.read_parquet(io.BytesIO(files["yardsticks.parquet"])).groupby("model", sort=False):
        folds = fits[~fits["test"]]
        predicted = np.empty(len(table))
        predicted[np.concatenate(folds["rows"].tolist())] = np.concatenate(folds["predicted"].tolist())
        correct = (predicted == sample.labels).astype(float)
        interval = cross_validation_interval(rows, correct, folds["accuracy"].mean(), SPEC.folds)
        true_score = fits.loc[fits["test"], "accuracy"].item()
        covered[str(name)] = bool(interval.low <= true_score <= interval.high)
    return covered
