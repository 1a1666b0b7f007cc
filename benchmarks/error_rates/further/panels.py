"""Panels of few features. A panel's truth is the AUC, on the population, of the one that all rows choose and fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from analysis.clinical.panels import ScoredModel, smallest_not_worse
from analysis.performance.auc import CHANCE
from benchmarks.error_rates.designs import DESIGNS, Design, leading
from benchmarks.error_rates.further.memory import (
    MemoryFolder,
    WholeModel,
    holds,
    population_of,
    true_auc,
)
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MIN_COVERAGE
from study.fitting.stages.clinical.panels import Panels, panel_sizes
from study.results.topics.clinical.further import held_out_by_rows
from study.results.topics.scores import FRESH, TEST

NOISE = Design("noise, 60 × 2,000", 60, leading(among=2000))
WITH_SIGNAL = [design for design in DESIGNS if design.name in ("wide", "three classes", "grouped rows")]
LEVEL = 0.05


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    yield from noise_lines(NOISE, seeds)
    for design in WITH_SIGNAL:
        yield from design_lines(design, seeds)


def noise_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    """Features that were chosen on all rows would give AUCs near 1 here."""
    by_table = [_panels(MemoryFolder(design.draw(seed), seed=seed))[0] for seed in seeds]
    for size in by_table[0]:
        yield Line(f"AUC of a panel of {size}", design.name, str(CHANCE), [found[size].auc.value for found in by_table])
    is_named = [smallest_not_worse(found) is not None for found in by_table]
    yield Line("a panel is named", design.name, "none beats guessing", is_named, high=LEVEL)


def design_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    population = population_of(design)
    covered = defaultdict(list)
    wrongly_worse, sizes, losses = [], [], []
    for seed in seeds:
        found, truths, of_whole = _panels(MemoryFolder(design.draw(seed), population, seed=seed))
        covered["every AUC"].append(np.mean([holds(found[size].auc, truths[size]) for size in found]))
        covered["every difference"].append(
            np.mean([holds(found[size].difference, truths[size] - of_whole) for size in found])
        )
        wrongly_worse.append(any(found[size].is_worse and truths[size] >= of_whole for size in found))
        named = smallest_not_worse(found)
        if named is not None:
            covered["the named panel's AUC"].append(holds(found[named].auc, truths[named]))
            covered["the named panel's difference"].append(holds(found[named].difference, truths[named] - of_whole))
            sizes.append(named)
            losses.append(truths[named] - of_whole)

    for name, outcomes in covered.items():
        yield Line(f"interval of {name}", design.name, "on the population", outcomes, low=MIN_COVERAGE)
    yield Line("some panel is called worse", design.name, "it is not", wrongly_worse, high=LEVEL)
    yield Line("size of the named panel", design.name, "", sizes)
    yield Line("true difference of the named panel", design.name, "", losses)


def _panels(folder: MemoryFolder) -> tuple[dict[int, ScoredModel], dict[int, float], float]:
    """By size, what the study finds and the true AUC; and that of the whole model. Truths need a population."""
    whole = held_out_by_rows(folder, folder.scores(WholeModel()))
    found = {}
    truths = {}
    scores = folder.scores(Panels())
    for size in panel_sizes(folder.data):
        panel = held_out_by_rows(folder, scores[scores["size"] == size])
        found[size] = ScoredModel.against(panel[FRESH], whole[FRESH])
        truths[size] = true_auc(panel[TEST]) if TEST in panel else np.nan
    return found, truths, true_auc(whole[TEST]) if TEST in whole else np.nan
