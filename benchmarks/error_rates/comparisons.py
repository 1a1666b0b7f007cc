"""How often `study.compare` is wrong about the difference between two studies of the same people and splits.

The truth is the difference between the two studies' refitted models on a large fresh sample. The first study searches
GMLVQ. The second is one of logistic regression, which is about as good, or one that lacks a real feature.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.arrays import Floats
from analysis.performance.diversity_cost import paired_cost
from benchmarks.error_rates.designs import DESIGNS
from benchmarks.error_rates.lines import Claim, Line, Outcomes, lines_by_claim
from benchmarks.error_rates.searches import Setting, Table, draw_splits, fit_logistic, population_of, run_search

TRUTH = "the two refitted models on new people"
RIVALS = {"logistic regression": slice(None), "the same without a real feature": slice(1, None)}


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in DESIGNS:
        yield from lines_by_claim(design.name, (outcomes(Setting(design), seed) for seed in seeds))


def outcomes(setting: Setting, seed: int) -> Outcomes:
    """Compare one table's search with each rival, on the search's fresh splits."""
    search = run_search(setting, seed)
    rng = np.random.default_rng([seed, 1])
    _, fresh_splits = (draw_splits(setting, search.table, rng) for _ in range(2))  # as the search drew them
    population = population_of(setting.design)

    for rival, columns in RIVALS.items():
        table = replace(search.table, inputs=search.table.inputs[:, columns])
        refitted = fit_logistic(setting, table, np.empty(0, np.int64))
        true_score = np.mean(refitted.predict(population.inputs[:, columns]) == population.labels)
        truth = true_score - search.true_scores[setting.score]

        correct = _held_out_correct(setting, table, fresh_splits)
        found = paired_cost(table.scored_by(setting.score), correct, search.confirmation.correct)
        claim = Claim(f"the difference's interval covers, against {rival}", TRUTH, low=0.92)
        yield claim, bool(found.low <= truth <= found.high)


def _held_out_correct(setting: Setting, table: Table, splits: Sequence[np.ndarray]) -> Floats:
    correct = np.zeros(len(table.labels))
    for held_out in splits:
        predicted = fit_logistic(setting, table, held_out).predict(table.inputs[held_out])
        correct[held_out] += (predicted == table.labels[held_out]) / setting.repeats
    return correct
