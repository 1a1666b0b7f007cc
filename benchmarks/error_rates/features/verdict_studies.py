"""A small study without files, for the error rates of verdicts.

Its trials share their folds, the close-to-optimum ones are tested, and the simplest of those is confirmed on fresh
folds, all as in a whole study. The search is left out: the trials are given.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.explanations import verdicts
from analysis.explanations.reliance import Reliance, total
from analysis.performance.score_intervals import ScoredRows, is_above_chance
from analysis.performance.scores import balanced_accuracy, corrected_error, recalls
from benchmarks.error_rates.designs import PERSON, TARGET
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import assign_folds
from study.fitting.jobs import plan_folds
from study.fitting.reliance import Questions, Scrambled, measure_reliance
from study.fitting.split import Split
from study.seeds import Stream, generator
from trainables.core.protocols import FittedModel, Params, TrainingData
from trainables.registry import FAMILIES


def as_dataset(table: pd.DataFrame) -> Dataset:
    rows = pd.DataFrame({"test": False, "group": table.get(PERSON), "label": table[TARGET]})
    features = table.drop(columns=[TARGET, PERSON], errors="ignore")
    return Dataset(features, rows, pd.DataFrame(index=table.index), tuple(sorted(table[TARGET].unique())))


class SmallStudy:
    """The study of one table. `trials` has the parameters of each trial, the simplest first."""

    def __init__(self, data: Dataset, spec: Spec, trials: Sequence[Params]) -> None:
        self.data = data
        self.spec = spec
        self.trials = trials
        self.questions = Questions.for_data(data, spec.explain)
        self.splits = self._splits(Stream.SEARCH)
        self.models = [self._fit(params, self.splits) for params in trials]

    @cached_property
    def close(self) -> list[int]:
        """The trials within ε of the best."""
        accuracies = np.empty((len(self.trials), len(self.splits)))
        for trial, number in np.ndindex(accuracies.shape):
            split = self.splits[number]
            predicted = self.models[trial][number].predict(split.held_out[:])
            accuracies[trial, number] = np.mean(predicted == split.held_out_labels)
        means = accuracies.mean(axis=1)
        error_of_best = corrected_error(accuracies[means.argmax()], self.spec.folds)
        epsilon = self.spec.epsilon or max(error_of_best, 1 / self.data.n_study_rows)
        return np.flatnonzero(means >= means.max() - epsilon).tolist()

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the study prints verdicts at all."""
        splits = self._splits(Stream.CONFIRM)
        by_split = []
        correct = np.zeros(self.data.n_study_rows)
        for split, model in zip(splits, self._fit(self.trials[self.close[0]], splits), strict=True):
            predicted = model.predict(split.held_out[:])
            by_split.append(recalls(split.held_out_labels, predicted, len(self.data.classes)))
            correct[split.plan.held_out] += (predicted == split.held_out_labels) / self.spec.repeats
        rows = ScoredRows(self.data.labels, self.data.groups, balanced=True)
        return is_above_chance(rows, correct, balanced_accuracy(np.array(by_split)), self.spec.folds)

    def judged(self) -> pd.DataFrame:
        """The verdict and the evidence of each feature and cluster, with its `features`."""
        table = verdicts.judge([total([reliance for reliance, _ in fits]) for fits in self._measured])
        names = self.data.features.columns.to_numpy(object)
        return table.assign(features=[set(names[members]) for members in self.questions.feature_sets])

    def judged_by_fold(self) -> list[str]:
        """The verdicts that a folder of format 1 would give."""
        pfi = []
        p_values = []
        for fits in self._measured:
            for split, (_, scrambled) in zip(self.splits, fits, strict=True):
                of_cost = scrambled.of_loss("cost", len(self.questions.feature_sets))
                pfi.append(of_cost.by_repeat.mean(axis=1))
                p_values.append(of_cost.p_values(self.data.groups[split.plan.held_out[scrambled.drawn]]))
        return verdicts.judge_by_fold(np.array(pfi), np.array(p_values), self.questions.n_features, self.spec.folds)

    def reliance_on(self, population: Dataset, n_people: int) -> list[Reliance]:
        """The reliance of each close-to-optimum trial's fits on that many new people, all in one bundle."""
        population_size = population.groups.max() + 1
        one_bundle = np.zeros(population_size, np.int64)
        questions = replace(self.questions, is_conditional=False, people=population.groups, bundles=one_bundle)
        settings = self.spec.explain.model_copy(update={"pfi_repeats": 1, "pfi_rows": population.n_study_rows})
        drawn = generator(self.spec.seed, Stream.SAMPLE).choice(population_size, n_people, replace=False)

        by_trial: dict[int, list[Reliance]] = {trial: [] for trial in self.close}
        for number, people in enumerate(np.array_split(drawn, len(self.splits))):
            split = self.splits[number]
            rows = np.flatnonzero(np.isin(population.groups, people))
            inputs = split.preprocessor.transform(population, rows)
            plan = replace(split.plan, held_out=rows)
            split = replace(split, plan=plan, held_out=inputs, held_out_labels=population.labels[rows])
            for trial, found in by_trial.items():
                reliance, _ = measure_reliance(split, self.models[trial][number], settings, plan.seed, questions)
                found.append(reliance)
        return [total(fits) for fits in by_trial.values()]

    @cached_property
    def _measured(self) -> list[list[tuple[Reliance, Scrambled]]]:
        """By close-to-optimum trial and by fit."""
        return [
            [
                measure_reliance(split, model, self.spec.explain, split.plan.seed, self.questions)
                for split, model in zip(self.splits, self.models[trial], strict=True)
            ]
            for trial in self.close
        ]

    def _splits(self, stream: Stream) -> list[Split]:
        data = self.data
        splits = []
        for repeat in range(self.spec.repeats):
            rng = generator(self.spec.seed, Stream.SPLIT, stream, repeat)
            fold_of = assign_folds(data.labels, data.groups, self.spec.folds, rng)
            for plan in plan_folds(self.spec, stream, repeat, fold_of, seeds=[0]):
                preprocessor = data.fit_preprocessor(plan.training)
                inputs = preprocessor.transform(data)
                training = TrainingData(inputs[plan.training], data.labels[plan.training], plan.seed)
                splits.append(Split(plan, preprocessor, training, inputs[plan.held_out], data.labels[plan.held_out]))
        return splits

    def _fit(self, params: Params, splits: list[Split]) -> list[FittedModel]:
        family = FAMILIES[self.spec.model[0]]
        outcomes = family.train([split.training for split in splits], {**self.spec.space, **params}, "cpu")
        models = [fitted.model for fitted in outcomes if fitted.model is not None]
        assert len(models) == len(splits), "a fit diverged"
        return models
