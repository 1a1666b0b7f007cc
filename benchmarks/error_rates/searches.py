"""A small search of GMLVQ on one table of a design, in memory, with the truth about the model that it ends with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from analysis.arrays import Floats, Ints
from analysis.performance.score_intervals import ScoredRows
from analysis.performance.scores import balanced_accuracy, corrected_error, recalls
from analysis.performance.selection import Selection, select
from benchmarks.error_rates.designs import TARGET, Design, people_of
from study.data.preprocessing.table import TablePreprocessor
from study.data.splits import assign_folds
from study.metrics.evidence import FitEvidence
from study.metrics.registry import metrics_named
from trainables.core.fit import Params, TrainingData
from trainables.lvq.family import GMLVQ_FAMILY

SCORES = ("accuracy", "balanced_accuracy")
POPULATION = 20_000  # people
POPULATION_SEED = 99_999
TEST_SEEDS = 10_000_000  # added to a table's seed
STEPS = 60  # about 140 would reach convergence
FOUR_TRIALS: tuple[Params, ...] = (
    {"prototypes_per_class": 1, "logdet_weight": 0.0},
    {"prototypes_per_class": 1, "logdet_weight": 0.1},
    {"prototypes_per_class": 1, "logdet_weight": 1.0},
    {"prototypes_per_class": 2, "logdet_weight": 0.1},
)


@dataclass(frozen=True)
class Setting:
    """A design, and how its tables are studied. The search goes by the first of the `scores`."""

    design: Design
    folds: int = 3
    repeats: int = 1
    trials: Sequence[Params] = FOUR_TRIALS
    scores: tuple[str, ...] = ("accuracy",)

    @property
    def score(self) -> str:
        return self.scores[0]


@dataclass(frozen=True)
class Table:
    """Rows as model inputs, with each one's class number and person."""

    inputs: Floats
    labels: Ints
    people: Ints

    def scored_by(self, score: str) -> ScoredRows:
        return ScoredRows(self.labels, self.people, balanced=score == "balanced_accuracy")


@dataclass(frozen=True)
class CrossValidation:
    """Each row's share of correct predictions; and the scores as a study reports them, with their errors by split."""

    correct: Floats
    scores: dict[str, float]
    errors_over_splits: dict[str, float]


@dataclass(frozen=True)
class Search:
    """All that a study would know of one table, and each refitted model's true scores."""

    table: Table
    trials: list[CrossValidation]
    figures: pd.DataFrame
    selection: Selection
    confirmation: CrossValidation
    logistic: CrossValidation
    test_table: Table
    test_correct: Floats
    true_scores: dict[str, float]
    true_scores_of_best: dict[str, float]
    true_scores_of_logistic: dict[str, float]


def run_search(setting: Setting, seed: int) -> Search:
    """Search, confirm and refit as a study does."""
    design = setting.design
    table = coded(design, design.draw(seed))
    rng = np.random.default_rng([seed, 1])
    search_splits = draw_splits(setting, table, rng)
    fresh_splits = draw_splits(setting, table, rng)

    trials, figures, selection = _search(setting, table, search_splits, rng)

    recommended = setting.trials[selection.recommended]
    confirmed = [fit_gmlvq(setting, recommended, table, held_out, rng).predicted for held_out in fresh_splits]
    by_logistic = [fit_logistic(setting, table, held_out).predict(table.inputs[held_out]) for held_out in search_splits]

    no_rows = np.empty(0, np.int64)
    refitted = {
        trial: fit_gmlvq(setting, setting.trials[trial], table, no_rows, rng).model
        for trial in dict.fromkeys([selection.recommended, selection.best])
    }
    population = population_of(design)
    true_scores = {trial: _scores(population, model.predict(population.inputs)) for trial, model in refitted.items()}
    test_table = coded(design, design.draw(seed + TEST_SEEDS, design.n_people // 2))
    return Search(
        table=table,
        trials=trials,
        figures=figures,
        selection=selection,
        confirmation=_cross_validation(setting, table, fresh_splits, confirmed),
        logistic=_cross_validation(setting, table, search_splits, by_logistic),
        test_table=test_table,
        test_correct=(refitted[selection.recommended].predict(test_table.inputs) == test_table.labels).astype(float),
        true_scores=true_scores[selection.recommended],
        true_scores_of_best=true_scores[selection.best],
        true_scores_of_logistic=_scores(population, fit_logistic(setting, table, no_rows).predict(population.inputs)),
    )


class SearchAlone:
    """A search without the stages that follow it. Any of its trials can be refitted."""

    def __init__(self, setting: Setting, seed: int) -> None:
        self._setting = setting
        self._rng = np.random.default_rng([seed, 1])
        self.table = coded(setting.design, setting.design.draw(seed))
        splits = draw_splits(setting, self.table, self._rng)
        self.trials, self.figures, self.selection = _search(setting, self.table, splits, self._rng)

    def true_score(self, trial: int) -> float:
        """Refit the trial on all rows, and score it on the population."""
        setting = self._setting
        model = fit_gmlvq(setting, setting.trials[trial], self.table, np.empty(0, np.int64), self._rng).model
        population = population_of(setting.design)
        return _scores(population, model.predict(population.inputs))[setting.score]


def _search(
    setting: Setting, table: Table, search_splits: list[Ints], rng: np.random.Generator
) -> tuple[list[CrossValidation], pd.DataFrame, Selection]:
    """Cross-validate each trial, and select by their figures."""
    trials = []
    figures = []
    for number, params in enumerate(setting.trials):
        fits = [fit_gmlvq(setting, params, table, held_out, rng) for held_out in search_splits]
        trials.append(_cross_validation(setting, table, search_splits, [fit.predicted for fit in fits]))
        figures.append({"trial": number, **params, **_figures(setting, trials[-1], fits[0])})
    objectives = metrics_named([setting.score, "diversity"])
    selection = select(pd.DataFrame(figures), objectives, None, len(table.labels))
    return trials, pd.DataFrame(figures), selection


@cache
def _preprocessor(design: Design) -> TablePreprocessor:
    """One for all fits of a design, which halves the time. It has seen none of their rows."""
    return TablePreprocessor.fit(design.draw(POPULATION_SEED, 2000).drop(columns=list(design.fields.values())))


@cache
def population_of(design: Design) -> Table:
    """So many people of the design that a figure on them is the truth."""
    return coded(design, design.draw(POPULATION_SEED, POPULATION))


def coded(design: Design, frame: pd.DataFrame) -> Table:
    """A table of the design as model inputs."""
    labels, _ = pd.factorize(frame[TARGET], sort=True)
    people = people_of(frame)
    return Table(_preprocessor(design).apply(frame), labels, people)


def draw_splits(setting: Setting, table: Table, rng: np.random.Generator) -> list[Ints]:
    """The held-out rows of each fold of each repeat."""
    splits = []
    for _ in range(setting.repeats):
        fold_of = assign_folds(table.labels, table.people, setting.folds, rng)
        splits += [np.flatnonzero(fold_of == fold) for fold in range(setting.folds)]
    return splits


def fit_gmlvq(setting: Setting, params: Params, table: Table, held_out: Ints, rng: np.random.Generator) -> FitEvidence:
    """Train on all rows but those held out."""
    inputs = np.delete(table.inputs, held_out, axis=0)
    training = TrainingData(inputs, np.delete(table.labels, held_out), seed=int(rng.integers(2**32)))
    is_wide = table.inputs.shape[1] > len(table.inputs)
    defaults = {"max_steps": STEPS, **(GMLVQ_FAMILY.wide_defaults if is_wide else {})}
    [fitted] = GMLVQ_FAMILY.train([training], {**defaults, **params}, "cpu")
    assert fitted.model is not None
    return FitEvidence(
        model=fitted.model,
        training=training,
        coarse_training=inputs,
        coarse_held_out=table.inputs[held_out],
        span=fitted.span,
        held_out=table.inputs[held_out],
        labels=table.labels[held_out],
        groups=np.full(len(held_out), -1),
        n_classes=len(setting.design.class_shares),
    )


def fit_logistic(setting: Setting, table: Table, held_out: Ints) -> LogisticRegression:
    """The yardstick, on all rows but those held out."""
    model = LogisticRegression(max_iter=2000, class_weight="balanced" if setting.score == SCORES[1] else None)
    return model.fit(np.delete(table.inputs, held_out, axis=0), np.delete(table.labels, held_out))


def _cross_validation(setting: Setting, table: Table, splits: list[Ints], predicted: list[Ints]) -> CrossValidation:
    correct = np.zeros(len(table.labels))
    accuracies = []
    by_class = []
    for held_out, classes in zip(splits, predicted, strict=True):
        labels = table.labels[held_out]
        correct[held_out] += (classes == labels) / setting.repeats
        accuracies.append(np.mean(classes == labels))
        by_class.append(recalls(labels, classes, len(setting.design.class_shares)))
    scores = [np.mean(accuracies), balanced_accuracy(np.array(by_class))]
    by_split = [np.array(accuracies), np.nanmean(by_class, axis=1)]
    return CrossValidation(
        correct,
        {name: round(float(score), 12) for name, score in zip(SCORES, scores, strict=True)},
        {name: corrected_error(values, setting.folds) for name, values in zip(SCORES, by_split, strict=True)},
    )


def _figures(setting: Setting, trial: CrossValidation, first_fit: FitEvidence) -> dict[str, float]:
    """What the selection goes by. Diversity takes as long as a fit, so only the first is measured."""
    return {
        **trial.scores,
        "error_over_splits": trial.errors_over_splits[setting.score],
        "complexity": GMLVQ_FAMILY.complexity,
        "diversity": first_fit.diversity.diversity,
        "effective_rank": first_fit.effective_rank,
        "rank_share": first_fit.effective_rank / first_fit.span,
    }


def _scores(table: Table, predicted: Ints) -> dict[str, float]:
    by_class = recalls(table.labels, predicted, int(table.labels.max()) + 1)
    return dict(zip(SCORES, [float(np.mean(predicted == table.labels)), float(by_class.mean())], strict=True))
