"""Covariates and sites: how often the features seem to add what they do not, and whether the intervals hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from analysis.clinical.measures import area_under_roc
from analysis.clinical.sites import auc_of_site_alone
from analysis.performance.auc import CHANCE
from benchmarks.error_rates.designs import TARGET, THREE_REAL, Design, leading, people_of
from benchmarks.error_rates.further.memory import (
    POPULATION_PEOPLE,
    POPULATION_SEED,
    MemoryFolder,
    WholeModel,
    holds,
    population_of,
    true_auc,
)
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MIN_COVERAGE
from study.fitting.jobs import FitPlan
from study.fitting.stages.clinical.covariates import Covariates
from study.fitting.stages.clinical.sites import Sites
from study.results.topics.clinical.covariates import added_value
from study.results.topics.clinical.further import held_out_by_rows
from study.results.topics.clinical.sites import at_unseen_sites
from study.results.topics.scores import FRESH, TEST
from study.storage.class_scores import scores_in
from study.storage.folder import StudyFolder
from study.storage.keys import Batch

LEVEL = 0.05
ECHOES = ["x3", "x4", "x5"]  # the features that follow the age, or the site
SITE_SHARES = (0.5, 0.3, 0.15, 0.05)


@dataclass(frozen=True)
class Case:
    """A design whose `ECHOES` follow a confounder. `is_linked` says whether that has to do with the class."""

    design: Design
    is_linked: bool = True

    def with_age(self, seed: int, n_people: int | None = None) -> pd.DataFrame:
        """Linked, the classes lie one standard deviation apart in age."""
        table = self.design.draw(seed, n_people)
        people = people_of(table)
        age = np.random.default_rng([seed, 1]).normal(size=people.max() + 1)[people]
        if self.is_linked:
            age += (table[TARGET] == "b").to_numpy()
        table[ECHOES] = table[ECHOES].add(2 * age, axis="index")
        return table.assign(age=age)

    def with_sites(self, seed: int) -> pd.DataFrame:
        """Four unequal sites. Linked, the first class has them in the opposite order of size."""
        table = self.design.draw(seed)
        people = people_of(table)
        site = np.random.default_rng([seed, 1]).choice(len(SITE_SHARES), people.max() + 1, p=SITE_SHARES)[people]
        if self.is_linked:
            site = np.where(table[TARGET] == "a", len(SITE_SHARES) - 1 - site, site)
        table[ECHOES] += site[:, None]
        return table.assign(site=site)


COVARIATE_CASES = (
    Case(Design("100 people; the features only echo age", 100, leading())),
    Case(Design("100 people; neither age nor features tell", 100, leading()), is_linked=False),
    Case(Design("100 people; three features add", 100, THREE_REAL)),
    Case(Design("grouped rows; the features only echo age", 60, leading(), max_rows=6)),
)
SITE_CASES = (
    Case(Design("200 people; the features only echo the site", 200, leading())),
    Case(Design("200 people; three real features", 200, THREE_REAL)),
    Case(Design("grouped rows; sites unrelated to the class", 100, THREE_REAL, max_rows=6), is_linked=False),
)


class _OnThePopulation(Sites):
    """The same models, scored on the population."""

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        population = np.arange(folder.data.n_study_rows, len(folder.data.rows))
        return [replace(fit, held_out=population) for fit in super().plan(folder, batch)]


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for case in COVARIATE_CASES:
        yield from covariate_lines(case, seeds)
    for case in SITE_CASES:
        yield from site_lines(case, seeds)


def covariate_lines(case: Case, seeds: Sequence[int]) -> Iterator[Line]:
    """The truth is the gain of the two regressions that are fitted to all rows, on the population."""
    design = case.design
    population = case.with_age(POPULATION_SEED, POPULATION_PEOPLE // design.max_rows)
    gains = []
    truths = []
    for seed in seeds:
        folder = MemoryFolder(case.with_age(seed), population, seed=seed, covariates=["age"])
        scores = folder.scores(Covariates())
        gains.append(added_value(folder, scores[scores["row"] < folder.data.n_study_rows])[FRESH].gain)
        by_model = scores.groupby("with_features")
        alone, together = (true_auc(held_out_by_rows(folder, part)[TEST]) for _, part in by_model)
        truths.append(together - alone)

    do_add = any(design.shifts)
    truth = "they do" if do_add else "they do not"
    yield Line("the features add", design.name, truth, [gain.low > 0 for gain in gains], high=None if do_add else LEVEL)
    covered = [holds(gain, truth) for gain, truth in zip(gains, truths, strict=True)]
    yield Line("interval of the gain", design.name, f"{np.mean(truths):.3f} on average", covered, low=MIN_COVERAGE)


def site_lines(case: Case, seeds: Sequence[int]) -> Iterator[Line]:
    """A site only shifts all its rows, so a model's true AUC there is that on a population without sites."""
    design = case.design
    population = population_of(design)
    warned, tells, covered, singly_covered, within, mixed = [], [], [], [], [], []
    for seed in seeds:
        folder = MemoryFolder(case.with_sites(seed), population, seed=seed, site="site")
        data = folder.data
        found = at_unseen_sites(data, folder.scores(Sites()))
        sites = data.rows["site"].to_numpy()[: data.n_study_rows].astype(np.int64)
        warned.append(auc_of_site_alone(data.study_labels, data.groups, sites, folder.folds("confirm")).low > CHANCE)
        tells.append(found.auc.low > CHANCE)
        within.append(found.auc.value)
        mixed.append(area_under_roc(held_out_by_rows(folder, folder.scores(WholeModel()))[FRESH]).value)

        by_site = folder.scores(_OnThePopulation()).groupby("fold")
        truths = np.array([_true_auc(folder, scores) for _, scores in by_site])
        counts = pd.crosstab(sites, data.study_labels).to_numpy()
        weights = counts.prod(axis=1) / counts.sum(axis=1)
        covered.append(holds(found.auc, float(np.average(truths, weights=weights))))
        singly_covered.append(np.mean([holds(found.auc_at(site), truths[site]) for site in np.flatnonzero(weights)]))

    is_real = any(design.shifts)
    linked = "it does" if case.is_linked else "it does not"
    yield Line("the site predicts the class", design.name, linked, warned, high=None if case.is_linked else LEVEL)
    truth = "it does" if is_real else "it does not"
    yield Line("the model works within sites", design.name, truth, tells, high=None if is_real else LEVEL)
    yield Line("AUC on fresh splits", design.name, "", mixed)
    yield Line("AUC within sites", design.name, "", within)
    yield Line("interval of the AUC within sites", design.name, "on the population", covered, low=MIN_COVERAGE)
    yield Line("interval of one site's AUC", design.name, "on the population", singly_covered, low=MIN_COVERAGE)


def _true_auc(folder: MemoryFolder, scores: pd.DataFrame) -> float:
    first, second = scores_in(scores, folder.data).T
    return float(roc_auc_score(folder.data.labels[scores["row"]], second - first))
