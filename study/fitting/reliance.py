"""Scramble the features of a fit's held-out rows: for permutation importance, and for the evidence of verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.explanations.conditional import RegressionOnOthers, can_condition
from analysis.explanations.correlated_features import clusters
from analysis.explanations.permutation import PermutationResult, permutation_importance
from analysis.explanations.reliance import Reliance, draw_bundles
from study.config.spec import Explain
from study.data.dataset import Dataset
from study.fitting.split import Split
from study.seeds import Stream, generator, sample
from trainables.core.model import LOSSES
from trainables.core.protocols import FittedModel

MARGIN = LOSSES.index("margin")
MAX_SCALE_ROWS = 500  # of the training rows, from which the usual size of a fit's margins is taken


def single_features(n_features: int) -> list[Ints]:
    """Each feature as a set of its own."""
    return [np.array([feature]) for feature in range(n_features)]


@dataclass(frozen=True)
class Questions:
    """What is asked of every fit of a study alike, so that their answers can be added up.

    Attributes
    ----------
    feature_sets
        Each feature, and then each cluster of features.
    n_features
        How many of those are single features.
    is_conditional
        Whether it is also asked what each feature adds to the others.
    people, bundles
        The person of each row, and the bundle of each person.
    """

    feature_sets: list[Ints]
    n_features: int
    is_conditional: bool
    people: Ints
    bundles: Ints

    @classmethod
    def for_data(cls, data: Dataset, settings: Explain) -> Self:
        """The questions for those data."""
        n_features = data.features.shape[1]
        n_people = data.groups.max() + 1
        feature_sets = single_features(n_features)
        is_conditional = False
        if data.kind.clusters_features:
            feature_sets += clusters(data.shown_study_features, settings.correlation)
            is_conditional = n_features > 1 and can_condition(n_people, data.size.n_inputs)
        # Every job must draw the same bundles, and they need only be unrelated to the order of the rows.
        bundles = draw_bundles(n_people, generator(0, Stream.BUNDLE))
        return cls(feature_sets, n_features, is_conditional, data.groups, bundles)

    @property
    def n_tests(self) -> int:
        """How many tests they make, plain and conditional."""
        return len(self.feature_sets) + (self.n_features if self.is_conditional else 0)


@dataclass(frozen=True)
class Scrambled:
    """How each of `LOSSES` rises on the held-out rows at the positions `drawn`, when each set is scrambled."""

    drawn: Ints
    result: PermutationResult

    def of_loss(self, loss: str, n_sets: int) -> PermutationResult:
        """The result for one loss, and that many leading sets."""
        line = LOSSES.index(loss)
        return PermutationResult(self.result.by_repeat[line, :n_sets], self.result.by_row[line, :n_sets])


def scramble(split: Split, model: FittedModel, settings: Explain, seed: int, feature_sets: Sequence[Ints]) -> Scrambled:
    """Give a sample of held-out rows each set's values from training rows."""
    rng = generator(seed, Stream.PFI)
    drawn = sample(len(split.held_out), settings.pfi_rows, rng)
    loss_increase = model.loss_increase(
        split.held_out[drawn], split.held_out_labels[drawn], split.preprocessor.feature_of, feature_sets
    )
    result = permutation_importance(loss_increase, len(drawn), split.training.rows, settings.pfi_repeats, rng)
    return Scrambled(drawn, result)


def measure_reliance(
    split: Split, model: FittedModel, settings: Explain, seed: int, questions: Questions
) -> tuple[Reliance, Scrambled]:
    """One fit's answers to the questions, and the scrambling behind them, which also gives its PFI."""
    all_features = np.arange(questions.n_features)
    scrambled = scramble(split, model, settings, seed, [*questions.feature_sets, all_features])
    lost = scrambled.result.by_row[MARGIN]

    rng = generator(seed, Stream.CONDITIONAL)
    scale = _usual_margin(split, model, rng)
    lost_conditionally = np.empty((0, len(scrambled.drawn)))
    if questions.is_conditional:
        lost_conditionally = _scramble_residuals(split, model, scrambled.drawn, settings.pfi_repeats, rng)

    people = questions.people[split.plan.held_out[scrambled.drawn]]
    reliance = Reliance.from_rows(
        lost[-1] / scale, lost[:-1] / scale, lost_conditionally / scale, people, questions.bundles
    )
    return reliance, scrambled


def _usual_margin(split: Split, model: FittedModel, rng: np.random.Generator) -> float:
    """The root mean square of the training rows' margins. In units of it, models of any family can be compared."""
    drawn = sample(len(split.training.rows), MAX_SCALE_ROWS, rng)
    margins = model.margin(split.training.rows[drawn], split.training.labels[drawn])
    return float(np.sqrt(np.mean(margins**2))) or 1.0


def _scramble_residuals(
    split: Split, model: FittedModel, drawn: Ints, n_repeats: int, rng: np.random.Generator
) -> Floats:
    """(features, rows): the margin lost when a feature is what the others predict plus a training row's residual."""
    feature_of = split.preprocessor.feature_of
    training = split.training.rows[:]
    regression = RegressionOnOthers.fit(training, feature_of)
    rows = split.held_out[drawn]
    predicted = rows - regression.residuals(rows)

    features = single_features(feature_of.max() + 1)
    loss_increase = model.loss_increase(rows, split.held_out_labels[drawn], feature_of, features)
    result = permutation_importance(
        lambda residuals: loss_increase(predicted + residuals),
        len(rows),
        regression.residuals(training),
        n_repeats,
        rng,
    )
    return np.asarray(result.by_row[MARGIN])
